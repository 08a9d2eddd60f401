"""An index that has followed edits answers as a new one does, without counting every note again."""

import random

import bm25s
import numpy as np
import pytest

from footnoted_tools.local_models.loading import Loader
from footnoted_tools.notes import ranker, rows
from footnoted_tools.notes.library import Library
from footnoted_tools.notes.search import SearchModels
from footnoted_tools.notes.vector_store import VectorStore
from footnoted_tools.ranking import bm25
from footnoted_tools.ranking.bm25 import Bm25
from footnoted_tools.reading import files
from tests.tools_server.helpers import write

pytestmark = pytest.mark.anyio
WORDS = "gate spillway frost turbine concrete sediment valve inspector".split()


def note(chance):
    sections = [" ".join(chance.choices(WORDS, k=chance.randint(1, 3))) for _ in range(chance.randrange(4))]
    return "# Log\n" + "".join(f"\n## Day {day}\n\n{words}.\n" for day, words in enumerate(sections))


@pytest.fixture
def notes(tmp_path, monkeypatch):
    monkeypatch.setattr(ranker, "_MOST_CHANGED", 0.6)
    chance = random.Random(0)
    return write(tmp_path / "notes", {f"{number}.md": note(chance) for number in range(15)})


def test_the_scores_are_those_of_bm25s(monkeypatch):
    monkeypatch.setattr(bm25, "_CHUNK_ROWS", 7)
    chance = random.Random(0)
    documents = [chance.choices(WORDS, k=chance.choice([1, 5, 3000])) for _ in range(50)]
    (theirs := bm25s.BM25(k1=1.2, b=0.7)).index(documents, show_progress=False)
    assert np.allclose(Bm25.build(documents).scores([*WORDS[:3], "absent"]), theirs.get_scores(WORDS[:3]))
    assert Bm25.build([]).scores(WORDS) is Bm25.build([[]]).scores(WORDS) is None


async def test_edits_rank_as_a_new_index_does(notes, tmp_path, monkeypatch):
    def library(home="home"):
        return Library([notes], tmp_path / home, SearchModels(*[Loader(print, enabled=False)] * 2))

    async def answers(one):
        return [await one.search(query, 50) for query in ("gate frost", "penstok", "PEN valve")]

    chance, saves, save = random.Random(1), [], ranker.Counts.save
    monkeypatch.setattr(ranker.Counts, "save", lambda counts, folder: saves.append(folder) or save(counts, folder))
    write(notes, {"penstock.md": "The penstock leaks."})
    await answers(server := library())
    for step in range(6):
        write(notes, {f"{chance.randrange(20)}.md": note(chance)})
        (notes / ("penstock.md" if step == 1 else f"{chance.randrange(20)}.md")).unlink(missing_ok=True)
        first, second = (server, library())[:: 1 if step % 2 else -1]
        fresh = await answers(library(f"fresh-{step}"))
        assert await answers(first) == await answers(second) == fresh
    assert 2 <= saves.count(saves[0]) <= 3


async def test_an_edit_looks_up_only_its_own_vectors(tools, notes, cli, models, monkeypatch):
    async def search():
        server = tools(notes=(notes,), local_models=True)
        return await server.call("search_docs", query="automobile", rerank=False)

    write(notes, {"5.md": "The car is red."})
    cli("index", notes)
    write(notes, {"0.md": "The loaf rose.", "1.md": ""})
    asked, get = set(), VectorStore.get
    monkeypatch.setattr(VectorStore, "get", lambda store, keys: asked.update(keys) or get(store, keys))
    found = await search()
    assert ([hit["name"] for hit in found["results"]], len(asked)) == (["5.md"], 1)


async def test_a_note_that_is_deleted_before_it_is_read_is_not_blamed_on_permissions(tools, notes, monkeypatch):
    def read(path):
        (notes / "7.md").unlink(missing_ok=True)
        return files.read_note(path)

    monkeypatch.setattr(rows, "read_note", read)
    server = tools(notes=(notes,))
    assert (await server.call("list_docs"))["skipped"] == [{"name": "7.md", "reason": files.GONE}]
    assert (await server.call("list_docs"))["skipped"] == []


def test_a_run_says_that_a_note_was_deleted_after_its_search(cli, notes, monkeypatch):
    def read(library, name, asked_at):
        (notes / "gone.md").unlink(missing_ok=True)
        return real(library, name, asked_at)

    real = Library._read
    monkeypatch.setattr(Library, "_read", read)
    write(notes, {"gone.md": "The penstock leaks.", "kept.md": "The penstock leaks in winter."})
    assert (
        f"Skipped the note gone.md. {files.GONE}"
        in cli("What leaks at the penstock?", "--notes", notes, "--no-web").out
    )
