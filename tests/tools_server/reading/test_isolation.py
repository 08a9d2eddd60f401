import asyncio
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from footnoted_evals.loopback.server import Response
from footnoted_tools.errors import ToolFailure
from footnoted_tools.reading import formats, isolation
from footnoted_tools.reading.isolation import Pool

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="it needs signals")

READERS = """
import os, pathlib, sys, time

def hang(marker):
    pathlib.Path(marker).write_text(str(os.getpid()))
    time.sleep(60)

def noisy():
    print("from Python", flush=True)
    os.write(1, b"from C")
    return "result"

def input_is_nothing():
    return os.path.samestat(os.fstat(0), os.stat(os.devnull)) and os.read(0, 1) == b""

def read(data):
    if b"crash" in data:
        os.abort()
    hang(pathlib.Path(__file__).with_name("started"))

def imported(*names):
    for name in names:
        __import__(name)
    return list(sys.modules)
"""


@pytest.fixture
def pool(tmp_path, monkeypatch):
    (tmp_path / "unruly.py").write_text(READERS)
    monkeypatch.syspath_prepend(tmp_path)
    own = Pool(memory_bytes=2**29)
    monkeypatch.setattr(formats, "pool", own)
    yield own
    own.close()


def failure(pool, *job, seconds=30):
    with pytest.raises(ToolFailure) as raised:
        pool.run(*job, seconds=seconds)
    return raised.value


def eventually(condition):
    deadline = time.monotonic() + 20
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def hanging_worker(marker):
    return int(eventually(lambda: marker.exists() and marker.read_text()))


def test_a_warmed_worker_serves_one_document_after_another(pool):
    formats.warm_up()
    assert pool.run("os:getpid", seconds=30) == pool.run("os:getpid", seconds=30) != os.getpid()


def test_a_warmed_worker_imports_while_it_is_idle(pool, tmp_path):
    (tmp_path / "early.py").write_text(f"open({str(tmp_path / 'imported')!r}, 'w').close()")
    pool.warm_up("early", "no_such_module")
    eventually((tmp_path / "imported").exists)
    assert "early" in pool.run("unruly:imported", seconds=30)


@pytest.mark.skipif(sys.platform != "linux", reason="it counts threads in /proc")
def test_numpy_starts_no_threads_in_a_worker(pool, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "64")
    pool.run("unruly:imported", formats._HTML_MODULE, "numpy", seconds=30)
    # One reads documents, and one listens to the parent.
    assert len(pool.run("os:listdir", "/proc/self/task", seconds=30)) == 2


@pytest.mark.parametrize(
    ("job", "seconds", "cause"),
    [
        (("time:sleep", 60), 0.3, "took more than 0.3 s"),
        (("os:abort",), 30, "crashed the reader"),
        pytest.param(
            ("builtins:bytearray", 2**30),
            30,
            "more than 512 MB",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="no memory cap"),
        ),
    ],
    ids=["hang", "crash", "memory"],
)
def test_a_worker_that_fails_is_replaced(pool, job, seconds, cause):
    first = pool.run("os:getpid", seconds=30)
    failed = failure(pool, *job, seconds=seconds)
    assert failed.code == "DOCUMENT_TOO_COMPLEX"
    assert cause in failed.message
    assert pool.run("os:getpid", seconds=30) != first


def test_a_readers_bug_reveals_nothing(pool):
    failed = failure(pool, "builtins:int", "secret")
    assert failed.code == "INTERNAL_ERROR"
    assert "secret" not in failed.message


def test_a_worker_that_cannot_start_is_not_blamed_on_the_document(pool, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "gone"))
    pool.warm_up()
    assert "did not start" in failure(pool, "os:getpid").message


@pytest.mark.parametrize(("patience", "workers"), [(60, 1), (0, 2)])
def test_only_a_queue_that_lasts_gets_another_worker(pool, monkeypatch, patience, workers):
    monkeypatch.setattr(isolation, "_USUAL_WORKERS", 2)
    monkeypatch.setattr(isolation, "_SHORT_QUEUE_SECONDS", patience)
    monkeypatch.setattr(isolation, "_SLOW_SECONDS", 5)
    with ThreadPoolExecutor(6) as threads:
        assert len(set(threads.map(lambda _: pool.run("os:getpid", seconds=30), range(6)))) == workers


def test_slow_documents_do_not_hold_up_another(pool, tmp_path, monkeypatch):
    monkeypatch.setattr(isolation, "_USUAL_WORKERS", 2)
    with ThreadPoolExecutor() as threads:
        slow = [threads.submit(failure, pool, "unruly:hang", tmp_path / name) for name in "ab"]
        busy = [hanging_worker(tmp_path / name) for name in "ab"]
        assert pool.run("os:getpid", seconds=20) not in busy
        assert not any(job.done() for job in slow)
        pool.close()


def test_what_a_worker_prints_goes_nowhere(pool, tmp_path, capfd):
    (tmp_path / "sitecustomize.py").write_text("print('at start-up', end='', flush=True)")
    assert pool.run("unruly:noisy", seconds=30) == "result"
    assert capfd.readouterr() == ("", "")


def test_nothing_is_imported_from_the_current_directory(pool, tmp_path, monkeypatch):
    (folder := tmp_path / "downloads").mkdir()
    (folder / "queue.py").write_text("raise SystemExit")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PYTHONPATH", ".")
    monkeypatch.setattr(sys, "path", ["", str(folder), *sys.path])
    assert formats.read_document(b"<html><p>Tides.").readable == "Tides."


def test_a_worker_imports_no_heavy_library(pool):
    readers = {name.partition(":")[0] for name in formats._READERS.values()}
    of_html = {name for name in readers if ".html" in name or name.endswith(".epub")}
    modules = pool.run("unruly:imported", *(readers - of_html), seconds=30)
    assert not {"pydantic", "numpy", "mcp", "httpx", "asyncio"} & set(modules)
    # The HTML reader's trees run on numpy.
    assert not {"pydantic", "mcp", "httpx", "asyncio"} & set(pool.run("unruly:imported", *readers, seconds=30))


@posix_only
def test_a_worker_ignores_ctrl_c_and_an_idle_ones_death_costs_nothing(pool):
    first = pool.run("os:getpid", seconds=30)
    os.kill(first, signal.SIGINT)
    assert pool.run("os:getpid", seconds=30) == first
    os.kill(first, signal.SIGKILL)
    pool._idle[0].process.wait()
    assert pool.run("os:getpid", seconds=30) != first


@posix_only
def test_a_busy_worker_ends_with_a_script_that_has_no_main_guard(pool, tmp_path):
    # The worker holds one end of a named pipe, which closes when it ends.
    os.mkfifo(pipe := tmp_path / "pipe")
    (tmp_path / "holder.py").write_text("import time\ndef hold(path):\n    held = open(path, 'w')\n    time.sleep(60)")
    (script := tmp_path / "script.py").write_text(
        f"from footnoted_tools.reading.isolation import pool\npool.run('holder:hold', {str(pipe)!r}, seconds=60)"
    )
    with subprocess.Popen([sys.executable, script]) as parent, pipe.open() as watched:
        parent.kill()
        started = time.monotonic()
        assert watched.read() == ""
    assert time.monotonic() - started < 30


@pytest.mark.anyio
async def test_the_server_answers_through_a_crash_and_a_hang(pool, tools, site, tmp_path, monkeypatch):
    monkeypatch.setitem(formats._READERS, "pdf", "unruly:read")
    bodies = {"/crash": b"%PDF-1.4\n1 0 obj crash", "/hang": b"%PDF-1.4\n1 0 obj", "/page": b"<html><p>Tides."}
    web = site(lambda request: Response(bodies[request.path]) if request.path in bodies else Response("", 404))
    server = tools()
    assert (await server.error("fetch_page", url=f"{web.url}/crash"))["code"] == "DOCUMENT_TOO_COMPLEX"

    hanging = asyncio.ensure_future(server.error("fetch_page", url=f"{web.url}/hang"))
    await asyncio.to_thread(hanging_worker, tmp_path / "started")
    assert (await server.call("fetch_page", url=f"{web.url}/page"))["content"] == "Tides."
    assert not hanging.done()
    pool.close()
    assert (await hanging)["code"] == "DOCUMENT_TOO_COMPLEX"


def test_library_that_looks_at_stdin_does_not_meet_the_requests(pool):
    """On Windows it would wait for the thread that reads them."""
    assert pool.run("unruly:input_is_nothing", seconds=30)
