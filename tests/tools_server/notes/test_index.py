import asyncio
import os
import shutil
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest

from footnoted_tools.errors import ToolFailure
from footnoted_tools.notes import index, reader, rows
from footnoted_tools.notes.ranker import Counts
from footnoted_tools.reading import files
from tests.tools_server.helpers import write

pytestmark = pytest.mark.anyio


@pytest.fixture
def notes(tmp_path):
    return write(tmp_path / "notes", {"bread.md": "Yeast lifts dough.", "tides.md": "The moon pulls."})


@pytest.fixture
def reads(monkeypatch):
    """The names of the files that have been read from disk."""
    names = []
    monkeypatch.setattr(rows, "read_note", lambda path: names.append(Path(path).name) or files.read_note(path))
    return names


async def texts(server, query):
    return [hit["text"] for hit in (await server.call("search_docs", query=query))["results"]]


async def test_a_second_server_reads_and_builds_nothing(tools, notes, reads, monkeypatch):
    first = await tools(notes=(notes,)).call("search_docs", query="moon")
    monkeypatch.delattr(Counts, "save")
    assert await tools(notes=(notes,)).call("search_docs", query="moon") == first
    assert sorted(reads) == sorted(os.listdir(notes)) == ["bread.md", "tides.md"]


async def test_changed_added_and_removed_files_are_followed(tools, notes, reads):
    server, other = tools(notes=(notes,)), tools(notes=(notes,))
    assert await texts(server, "moon") == await texts(other, "moon") == ["The moon pulls."]
    reads.clear()
    write(notes, {"tides.md": "The sun pulls too."})
    assert (await server.call("read_doc", name="tides.md"))["content"] == "The sun pulls too."
    write(notes, {"new/owls.md": "Owls like the moon."})
    assert await texts(server, "moon") == await texts(other, "moon") == ["Owls like the moon."]
    (notes / "bread.md").unlink()
    assert (await server.error("read_doc", name="bread.md"))["code"] == "DOC_NOT_FOUND"
    assert await texts(other, "yeast") == []
    assert reads == ["tides.md", "owls.md"]


async def test_a_change_that_keeps_the_size_and_the_date_is_seen(tools, notes):
    server, path = tools(notes=(notes,)), notes / "tides.md"
    await texts(server, "moon")
    before = path.stat()
    path.write_text("The tide pulls.")
    # File times move in ticks of the kernel's clock.
    while (path.stat().st_mtime_ns, path.stat().st_ctime_ns > before.st_ctime_ns) != (before.st_mtime_ns, True):
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert await texts(server, "pulls") == ["The tide pulls."]


async def test_calls_that_arrive_together_read_each_file_once(tools, notes, reads):
    server = tools(notes=(notes,))
    assert await asyncio.gather(*(texts(server, "moon") for _ in range(5))) == [["The moon pulls."]] * 5
    assert sorted(reads) == ["bread.md", "tides.md"]


@pytest.mark.parametrize("error", [PermissionError(13, "Permission denied"), RecursionError("hunter2")])
async def test_a_file_that_fails_is_reported_and_retried_until_it_reads(tools, notes, monkeypatch, error):
    def failing_open(path, mode, opener):
        if path.endswith("tides.md"):
            raise error
        return open(path, mode)

    server = tools(notes=(notes,))
    with monkeypatch.context() as patch:
        # Not chmod, which does not stop root.
        patch.setattr(files, "open", failing_open, raising=False)
        patch.setattr(index, "_INSTANT_SECONDS", 60)
        for asked in (server, server, tools(notes=(notes,))):
            found = await asked.call("search_docs", query="moon yeast")
            assert [hit["name"] for hit in found["results"]] == ["bread.md"]
            assert ([file["name"] for file in found["skipped"]], found["skipped_count"]) == (["tides.md"], 1)
            assert "hunter2" not in str(found)
    found = await server.call("search_docs", query="moon")
    assert (len(found["results"]), found["skipped"]) == (1, [])


@pytest.fixture
def held(monkeypatch):
    """Reading tides.md lasts until this is set."""
    release = threading.Event()

    def read(path):
        assert not path.endswith("tides.md") or release.wait(30)
        return files.read_note(path)

    monkeypatch.setattr(rows, "read_note", read)
    yield release
    release.set()


async def test_a_slow_file_does_not_hold_up_the_rest(tools, notes, held, monkeypatch):
    server = tools(notes=(notes,))
    with monkeypatch.context() as patch:
        patch.setattr(reader, "PATIENCE_SECONDS", 0.5)
        found = await server.call("search_docs", query="moon yeast")
    assert ([hit["name"] for hit in found["results"]], found["indexing"]) == (["bread.md"], True)
    assert "still being read" in found["skipped"][0]["reason"]
    held.set()
    found = await server.call("search_docs", query="moon")
    assert (len(found["results"]), found["indexing"], found["skipped"]) == (1, False, [])


def test_the_deadline_leaves_a_brief_from_the_other_notes(cli, notes, held, monkeypatch):
    monkeypatch.setattr(reader, "PATIENCE_SECONDS", 0.3)
    result = cli("What lifts dough?", "--notes", notes, "--no-web", "--timeout", "4")
    assert "Yeast lifts dough." in result.out
    assert "Skipped the note tides.md. It takes long" in result.out


async def test_a_slow_failure_is_reported_every_time_and_never_waited_for_again(tools, notes, held, monkeypatch):
    tries = []

    def fail(path):
        if path.endswith("tides.md"):
            tries.append(path)
            raise ToolFailure("DOCUMENT_TOO_COMPLEX", "Too slow.")
        return files.read_note(path)

    async def skipped(server):
        found = await server.call("search_docs", query="moon")
        return [file["reason"] for file in found["skipped"]], found["indexing"]

    monkeypatch.setattr(index, "_SLOW_SECONDS", 0)
    monkeypatch.setattr(index, "_INSTANT_SECONDS", 0)
    monkeypatch.setattr(index, "_REST", 1e9)
    with monkeypatch.context() as patch:
        patch.setattr(rows, "read_note", fail)
        first = tools(notes=(notes,))
        assert await skipped(first) == await skipped(first) == (["Too slow."], False)
    assert len(tries) == 1
    later = tools(notes=(notes,))
    assert await skipped(later) == (["Too slow."], False)
    held.set()
    async with asyncio.timeout(20):
        while not await texts(later, "moon"):
            await asyncio.sleep(0.01)


def run_sql(statement):
    def damage(path):
        with closing(sqlite3.connect(path)) as database, database:
            database.execute(statement)

    return damage


DAMAGE = {
    "overwritten": ("notes.db", lambda path: path.write_bytes(b"junk" * 999)),
    "cut short": ("notes.db", lambda path: os.truncate(path, 5000)),
    "table lost": ("notes.db", run_sql("DROP TABLE texts")),
    "emptied": ("notes.db", lambda path: path.write_bytes(b"")),
    "not UTF-8": ("notes.db", run_sql("UPDATE notes SET title = CAST(x'ff' AS TEXT)")),
    "bad text": ("notes.db", run_sql("UPDATE texts SET text = x'00'")),
    "bad passages": ("notes.db", run_sql("UPDATE texts SET passages = '[[0,'")),
    "counts zeroed": ("*.npz", lambda path: path.write_bytes(path.read_bytes().replace(b"moon", bytes(4)))),
    "counts emptied": ("*.npz", lambda path: path.write_bytes(b"")),
    "counts cut short": ("*.npz", lambda path: os.truncate(path, 130)),
    "counts lost": ("*.npz", Path.unlink),
}


@pytest.mark.parametrize("kind", DAMAGE)
async def test_a_damaged_index_is_rebuilt_in_place(tools, notes, home, reads, kind):
    await texts(tools(notes=(notes,)), "moon")
    pattern, damage = DAMAGE[kind]
    assert [damage(path) for path in list(home.rglob(pattern))]
    assert await texts(tools(notes=(notes,)), "moon") == ["The moon pulls."]
    reads.clear()
    assert await texts(tools(notes=(notes,)), "moon") == ["The moon pulls."]
    assert reads == []


async def test_a_newer_index_is_left_alone(tools, notes, home):
    await texts(tools(notes=(notes,)), "moon")
    run_sql("PRAGMA user_version = 77")(path := next(home.rglob("notes.db")))
    before = path.read_bytes()
    assert await texts(tools(notes=(notes,)), "moon") == ["The moon pulls."]
    assert path.read_bytes() == before


async def test_an_index_that_is_pruned_between_two_searches_of_a_run_is_not_taken_as_empty(tools, notes, home, cli):
    server = tools(notes=(notes,))
    await texts(server, "moon")
    assert cli("store", "prune", "--all", "--format", "json").json["indexes"] == 1
    found = await server.services.notes.search("moon", 5, refresh=False)
    assert [hit.text for hit in found.results] == ["The moon pulls."]
    assert list(home.rglob("notes.db"))


@pytest.mark.parametrize("whole_folder", [False, True])
async def test_a_ranker_does_not_outlive_its_database(tools, notes, home, whole_folder):
    server = tools(notes=(notes,))
    await texts(server, "moon")
    if whole_folder:
        shutil.rmtree(home)
    else:
        next(home.rglob("notes.db")).unlink()
        server = tools(notes=(notes,))
    write(notes, {"tides.md": "The sun pulls too."})
    assert (await texts(server, "moon"), await texts(server, "sun")) == ([], ["The sun pulls too."])


async def test_notes_are_searched_when_the_data_folder_cannot_be_written(tools, notes, tmp_path):
    (tmp_path / "a file").touch()
    assert await texts(tools(notes=(notes,), home=tmp_path / "a file" / "data"), "moon") == ["The moon pulls."]
