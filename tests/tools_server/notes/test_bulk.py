"""A large folder is read by worker processes."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from footnoted_evals.benchmarks.processes import megabytes_by_process
from footnoted_tools.errors import ToolFailure
from footnoted_tools.notes import bulk, rows
from footnoted_tools.reading import files
from tests.tools_server.helpers import write

FILES = {f"{number}.md": f"# Gate {number}\n\nIt jams {'often ' * number}in frost." for number in range(20)}
FILES |= {"page.html": "<html><body><p>The gate jams in frost.</p>", "broken.txt": b"\x1f\x8b"}
ENDLESS = """
def read(file):
    open(f"{file.path}.begun", "w").close()
    while True:
        pass
"""
# It has no `if __name__ == "__main__"`, as a user's script or a notebook need not.
SCRIPT = """
from footnoted_tools.notes import bulk
from footnoted_tools.notes.folders import NoteFile
from endless import read

print("started", flush=True)
bulk.CORES, bulk._LONGEST_SECONDS = 2, 99
list(bulk.read_in_bulk(read, [NoteFile(f"{FOLDER}/{number}", "a.md", "", 2**20) for number in range(20)]))
"""


@pytest.fixture
def search(tools, tmp_path, monkeypatch):
    """With a new index. Also gives the files that this process read."""
    notes, read = write(tmp_path / "notes", FILES), []
    monkeypatch.setattr(rows, "read_note", lambda path: read.append(Path(path).name) or files.read_note(path))
    monkeypatch.setattr(bulk, "CORES", 2)

    async def search(home):
        read.clear()
        found = await tools(notes=(notes,), home=tmp_path / home).call("search_docs", query="jams", top_k=50)
        return found, sorted(read)

    return search


@pytest.mark.anyio
async def test_workers_read_a_large_folder_as_this_process_reads_a_small_one(search, monkeypatch):
    found, read = await search("small")
    assert (len(found["results"]), found["skipped_count"], read) == (21, 1, sorted(FILES))
    monkeypatch.setattr(bulk, "_BYTES_FOR_A_WORKER", 1)
    assert await search("large") == (found, [])


@pytest.mark.anyio
async def test_what_the_workers_fail_on_is_read_here(search, monkeypatch):
    def crash(*given, seconds):
        raise ToolFailure("DOCUMENT_TOO_COMPLEX", "It crashed the reader.")

    expected = await search("small")
    monkeypatch.setattr(bulk, "_BYTES_FOR_A_WORKER", 1)
    monkeypatch.setattr(bulk, "Pool", type("Crashing", (bulk.Pool,), {"run": crash}))
    assert await search("large") == expected


def test_a_batch_hands_back_what_it_had_no_time_for(monkeypatch):
    monkeypatch.setattr(bulk, "_BATCH_SECONDS", -1)
    outcomes, left = bulk.read_batch(str.upper, ["a", "b", "c"])
    assert ([one.result for one in outcomes], left) == (["A"], 2)


@pytest.mark.skipif(sys.platform != "linux", reason="it looks into /proc")
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_script_runs_once_and_leaves_no_worker(tmp_path, how):
    script = write(tmp_path, {"script.py": f"FOLDER = {str(tmp_path)!r}{SCRIPT}", "endless.py": ENDLESS}) / "script.py"
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        wait_until(lambda: len(list(tmp_path.glob("*.begun"))) == 2)
        workers = megabytes_by_process(process.pid, "VmRSS").keys() - {process.pid}
        process.send_signal(how)
        assert (len(workers), process.communicate()[0]) == (2, b"started\n")
    wait_until(lambda: not any(megabytes_by_process(worker, "VmRSS") for worker in workers))


def wait_until(is_so):
    until = time.monotonic() + 60
    while not is_so():
        assert time.monotonic() < until
        time.sleep(0.02)
