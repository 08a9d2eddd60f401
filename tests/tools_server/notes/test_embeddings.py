"""How embeddings are made and kept. The models are stand-ins."""

import shutil
import sqlite3
import threading
from contextlib import closing

import anyio
import pytest

from footnoted_evals.cli.main import main as evaluate
from footnoted_tools.local_models.cache import ModelUnavailable
from footnoted_tools.local_models.runtime import someone_waiting
from footnoted_tools.notes.vector_store import VectorStore
from tests.tools_server.helpers import write

pytestmark = pytest.mark.anyio
FILES = {f"filler/{number}.md": f"# Filler\n\nLoaf {number} rose in oven {number + 100}." for number in range(39)}
FILES["garage.md"] = "# Garage\n\nThe car is red."


@pytest.fixture
def notes(tmp_path):
    return write(tmp_path / "notes", FILES)


@pytest.fixture
def search(tools, notes, models):
    """As a new one-shot process does."""

    async def search(query="automobile", folder=notes, **arguments):
        server = tools(notes=(folder,), local_models=True)
        return await server.call("search_docs", query=query, **{"rerank": False} | arguments)

    return search


@pytest.fixture
def server(tools, notes, models):
    return tools(notes=(notes,), local_models=True, long_lived=True)


def names(found):
    return [hit["name"] for hit in found["results"]]


async def settled(server, query="automobile"):
    with anyio.fail_after(30):
        while (found := await server.call("search_docs", query=query, rerank=False))["indexing"]:
            await anyio.sleep(0.7)
    return found


async def test_one_shot_search_uses_embeddings_but_never_makes_them(search, cli, notes, models):
    before = await search()
    assert (before["results"], before["rankers"], before["indexing"], models.loads) == ([], ["bm25"], False, [])
    done = cli("index", notes)
    assert done.out == "Indexed 40 notes in 40 passages. All have embeddings, 40 of them new.\n"
    assert "Embedded 40 of 40 passages" in done.err
    after = await search()
    assert (names(after), after["rankers"]) == (["garage.md"], ["bm25", "embeddings"])


async def test_only_what_changed_is_embedded_again(search, cli, notes, models, tmp_path):
    cli("index", notes)
    moved = shutil.move(notes, tmp_path / "moved")
    (moved / "garage.md").rename(moved / "shed.md")
    assert names(await search(folder=moved)) == ["shed.md"]
    write(moved, {"shed.md": FILES["garage.md"] + "\n\n## Tyres\n\nThey are worn."})
    models.embedded.clear()
    cli("index", moved)
    assert models.embedded == ["Garage > Tyres\nThey are worn."]


async def test_interrupted_index_goes_on_and_half_the_vectors_do_not_count(search, cli, notes, models, monkeypatch):
    put, lexical = VectorStore.put, await search("loaf oven")

    def interrupted(store, records):
        put(store, records)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(VectorStore, "put", interrupted)
        stopped = cli("index", notes)
    assert (stopped.code, "goes on from there" in stopped.err) == (130, True)
    assert await search("loaf oven") == lexical
    assert "24 of them new" in cli("index", notes).out
    assert len(models.embedded) == 40


async def test_passage_without_a_vector_ranks_as_it_will_with_one(search, cli, notes):
    cli("index", notes)
    write(notes, {"new.md": "The car is a red car."})
    partial = await search("red car")
    cli("index", notes)
    whole = await search("red car")
    assert (names(partial), partial["rankers"]) == (["new.md", "garage.md"], ["bm25", "embeddings"])
    assert [hit["score"] for hit in partial["results"]] == pytest.approx(
        [hit["score"] for hit in whole["results"]], abs=0.005
    )


@pytest.mark.parametrize(
    ("damage", "lost"),
    [
        (None, 40),
        ("DROP TABLE vectors", 40),
        ("UPDATE vectors SET record = zeroblob(388) WHERE rowid <= 9", 9),
    ],
)
async def test_damaged_store_is_made_again(search, cli, notes, home, damage, lost):
    cli("index", notes)
    shutil.rmtree(home / "indexes")
    path = VectorStore(home).path
    if damage:
        with closing(sqlite3.connect(path)) as database, database:
            database.execute(damage)
    else:
        path.write_bytes(b"rubbish" * 1000)
    assert names(await search("car")) == ["garage.md"]
    assert f" {lost} of them new" in cli("index", notes).out
    assert names(await search()) == ["garage.md"]


async def test_a_newer_store_is_left_alone(search, cli, notes, home):
    cli("index", notes)
    shutil.rmtree(home / "indexes")
    with closing(sqlite3.connect(path := VectorStore(home).path)) as database:
        database.execute("PRAGMA user_version = 99")
    before, found, refused = path.read_bytes(), await search("car"), cli("index", notes)
    assert (names(found), refused.code) == (["garage.md"], 1)
    assert all("Upgrade Footnoted" in said for said in (found["limitations"][0], refused.err))
    assert "Left alone" in cli("store", "prune", "--all", "--embeddings").out
    assert path.read_bytes() == before


async def test_embeddings_are_pruned_only_when_asked_and_unused(search, cli, notes, home):
    def pruned(*options):
        return cli("store", "prune", *options, "--format", "json").json["embeddings"]

    cli("index", notes)
    assert pruned("--all", "--embeddings", "--dry-run") == 40
    assert pruned("--all") == 0
    assert " 0 of them new" in cli("index", notes).out
    write(notes, {"garage.md": "# Garage\n\nThe car is blue."})
    cli("index", notes)
    (newer := home / "indexes/v99-notes").mkdir()
    assert pruned("--embeddings") == 0
    newer.rmdir()
    assert pruned("--embeddings") == 1
    assert " 0 of them new" in cli("index", notes).out
    assert names(await search()) == ["garage.md"]


@pytest.mark.parametrize("size", [0, 1000, 40 * 388])
async def test_damaged_matrix_is_made_again(search, cli, notes, home, size):
    cli("index", notes)
    whole = await search()
    (matrix,) = home.glob("indexes/*/vectors-*")
    matrix.write_bytes(b"\x3f" * size)
    assert await search() == whole


async def test_later_searches_do_not_read_the_store(search, cli, notes, monkeypatch):
    cli("index", notes)
    monkeypatch.delattr(VectorStore, "get")
    assert names(await search()) == ["garage.md"]


async def test_server_answers_first_and_then_embeds_and_follows_edits(server, notes, models):
    models.may_embed.clear()
    first = await server.call("search_docs", query="car", rerank=False)
    assert (names(first), first["indexing"], first["still_reading"]) == (["garage.md"], True, False)
    models.may_embed.set()
    assert names(await settled(server)) == ["garage.md"]
    await server.call("save_note", name="clinic.md", text="The doctor is in.")
    assert names(await settled(server, "physician")) == ["clinic.md"]


async def test_two_servers_share_the_work(server, tools, notes, models):
    both = [server, tools(notes=(notes,), local_models=True, long_lived=True)]
    for each in both:
        await each.call("search_docs", query="car")
    assert [names(await settled(each)) for each in both] == [["garage.md"]] * 2
    assert sum(text.startswith("Filler") for text in models.embedded) == 39


async def test_background_gives_way_and_stops_with_the_server(server, models):
    with someone_waiting():
        await server.call("search_docs", query="car", rerank=False)
        working = [thread for thread in threading.enumerate() if thread.name == "embedding"]
        await anyio.sleep(0.8)
        assert any(thread.is_alive() for thread in working)
        server.services.notes.close()
        for thread in working:
            thread.join(10)
        assert (models.embedded, any(thread.is_alive() for thread in working)) == ([], False)


async def test_server_says_why_it_makes_no_embeddings(server, models):
    models.failure = ModelUnavailable("No network.")
    found = await settled(server, "car")
    assert (names(found), found["limitations"]) == (["garage.md"], ["No embeddings are being made. No network."])


async def test_store_that_cannot_be_written_leaves_search_by_words(server, cli, notes, home):
    write(home, {"embeddings": "a file in the way"})
    found = await settled(server, "car")
    assert (names(found), "RESEARCH_HOME" in found["limitations"][0]) == (["garage.md"], True)
    failed = cli("index", notes)
    assert (failed.code, "RESEARCH_HOME" in failed.err) == (1, True)


def test_index_says_what_is_wrong(cli, notes, models, tmp_path, monkeypatch):
    (tmp_path / "empty").mkdir()
    assert cli("index").code == 2
    assert "given by DIR" in cli("index", tmp_path / "nowhere").err
    assert "no readable document" in cli("index", tmp_path / "empty").err
    models.failure = ModelUnavailable("No network.")
    offline = cli("index", notes)
    assert (offline.code, offline.out, "words only. No network." in offline.err) == (1, "", True)
    monkeypatch.setenv("RESEARCH_LOCAL_MODELS", "off")
    assert "No embeddings were made" in cli("index", notes).out


def test_evals_can_embed_first(command, models, tmp_path):
    write(
        tmp_path,
        {
            "corpus.jsonl": '{"id": "a", "title": "Garage", "text": "The car is red."}',
            "questions.jsonl": '{"id": "q", "question": "Which car is red?", "evidence": [{"doc": "a", "text": ""}]}',
        },
    )
    assert command(evaluate, "run", tmp_path, "--embeddings", "--web").code == 2
    assert command(evaluate, "run", tmp_path, "--embeddings").code == 0
    assert models.embedded[0] == "Garage\nThe car is red."
    assert len(models.embedded) > 1, "the run embedded no query"
