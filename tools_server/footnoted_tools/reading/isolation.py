"""Runs parsers in worker processes. They can crash, hang or balloon, and PDFium is not thread-safe.

`multiprocessing` would import the user's main script in each worker, and its pools cannot kill one job.
"""

import atexit
import logging
import os
import pickle
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from footnoted_tools.errors import ToolFailure
from footnoted_tools.reading.worker import READY, Reply, Request

MEMORY_BYTES = 2 * 2**30
_USUAL_WORKERS = min(4, max(2, os.cpu_count() or 2))
_MOST_WORKERS = 12
# A document that has taken this long stops counting as one of the usual workers, so the next need not wait for it.
_SLOW_SECONDS = 0.5
# One worker gets through a question's pages before a second has started.
_SHORT_QUEUE_SECONDS = 1.0
# Memory that a long job took is not given back while its process lives.
_RETIRING_SECONDS = 5
_NEXT_STEP = "Use a smaller or simpler copy."
# numpy's BLAS reserves buffers for a thread on every core, which on a large machine would use up the memory cap.
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OPENBLAS", "OMP", "MKL")}

_log = logging.getLogger(__name__)


class _Worker:
    def __init__(self, memory_bytes: int, preload: tuple[str, ...] = ()) -> None:
        script = f"from {__package__}.worker import serve; serve({memory_bytes}, {preload!r})"
        try:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", script],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(_import_path())},
                # Out of the terminal's reach: Ctrl-C is the parent's to handle.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise _cannot_start(error.strerror or "no reason given") from error
        self.ready = False
        self.timed_out = False

    def ask(self, request: Request, seconds: float) -> Reply | None:
        """None if the process died, or was killed at the time limit."""
        requests, replies = self.process.stdin, self.process.stdout
        assert requests is not None
        assert replies is not None
        timer = threading.Timer(seconds, self._time_out)
        timer.daemon = True
        timer.start()
        try:
            # Start-up hooks such as sitecustomize may print before the worker can silence them.
            self.ready = self.ready or READY in iter(replies.readline, b"")
            pickle.dump(request, requests, pickle.HIGHEST_PROTOCOL)
            requests.flush()
            reply: Reply = pickle.load(replies)
        except (OSError, EOFError, pickle.UnpicklingError):
            return None
        finally:
            timer.cancel()
            timer.join()
        return reply

    def _time_out(self) -> None:
        self.timed_out = True
        self.process.kill()

    def stop(self) -> None:
        self.process.kill()
        with suppress(OSError), self.process:
            pass
        self.process.wait()


class Pool:
    """Workers start when they are first needed, and stay for the next document. Any thread may call `run`."""

    def __init__(self, memory_bytes: int = MEMORY_BYTES) -> None:
        self._memory_bytes = memory_bytes
        self._forget_workers()

    def _forget_workers(self) -> None:
        self._changed = threading.Condition()
        self._idle: list[_Worker] = []
        self._busy_since: dict[_Worker, float] = {}
        self._waiting, self._queue_began = 0, 0.0

    def run(self, function: str, *arguments: Any, seconds: float) -> Any:
        """`function` is "module:name", so that only the worker has to import it."""
        deadline = time.monotonic() + seconds
        worker, reply = self._take(deadline), None
        try:
            reply = worker.ask((function, arguments, seconds), deadline - time.monotonic())
        finally:
            self._release(worker, sound=reply is not None and reply[0] != "exhausted" and not worker.timed_out)
        match reply:
            case ("done", result):
                return result
            case ("refused", envelope):
                raise ToolFailure.from_envelope(envelope)
            case ("bug", traceback):
                _log.info("%s failed: %s", function, traceback)
                raise ToolFailure("INTERNAL_ERROR", "The reader failed on it. Use another copy, and report this one.")
        if worker.timed_out:
            raise ToolFailure("DOCUMENT_TOO_COMPLEX", f"Reading it took more than {seconds:.3g} s. {_NEXT_STEP}")
        if not worker.ready:
            raise _cannot_start(f"{Path(sys.executable).name} ended with status {worker.process.returncode}")
        cause = "It is nested too deeply" if reply else "It crashed the reader"
        memory = f"{self._memory_bytes // 2**20:,} MB"
        raise ToolFailure("DOCUMENT_TOO_COMPLEX", f"{cause}, or needs more than {memory} of memory. {_NEXT_STEP}")

    def warm_up(self, *modules: str) -> None:
        """Start a worker, which imports `modules` while it is idle. If none can start, the first document says so."""
        with self._changed, suppress(ToolFailure):
            if not self._idle and not self._busy_since:
                self._idle.append(_Worker(self._memory_bytes, modules))

    def close(self) -> None:
        with self._changed:
            for worker in self._busy_since:
                worker.process.kill()
            while self._idle:
                self._idle.pop().stop()

    def _take(self, deadline: float) -> _Worker:
        with self._changed:
            if not self._waiting:
                self._queue_began = time.monotonic()
            self._waiting += 1
            try:
                while (worker := self._available()) is None:
                    if time.monotonic() > deadline:
                        message = "Too many slow documents are being read at once. Try again in a minute."
                        raise ToolFailure("DOCUMENT_TOO_COMPLEX", message, retryable=True)
                    self._changed.wait(_SLOW_SECONDS / 5)
            finally:
                self._waiting -= 1
            self._busy_since[worker] = time.monotonic()
            return worker

    def _available(self) -> _Worker | None:
        while self._idle:
            if (worker := self._idle.pop()).process.poll() is None:
                return worker
            worker.stop()
        # On a loaded machine a worker is slow to start, and starting more would make that worse.
        usual = sum(
            not worker.ready or time.monotonic() - since < _SLOW_SECONDS for worker, since in self._busy_since.items()
        )
        wanted = _USUAL_WORKERS if time.monotonic() - self._queue_began >= _SHORT_QUEUE_SECONDS else 1
        has_room = usual < wanted and len(self._busy_since) < _MOST_WORKERS
        return _Worker(self._memory_bytes) if has_room else None

    def _release(self, worker: _Worker, *, sound: bool) -> None:
        with self._changed:
            seconds = time.monotonic() - self._busy_since.pop(worker)
            self._changed.notify()
            if sound and seconds < _RETIRING_SECONDS and len(self._idle) < _USUAL_WORKERS:
                self._idle.append(worker)
                return
        worker.stop()


def _import_path() -> list[str]:
    """The parent's, without the current directory, which may be a folder of other people's files."""
    package = str(Path(__file__).parents[2])
    try:
        current = Path.cwd()
    except OSError:
        current = None
    entries = [entry for entry in map(str, sys.path) if os.path.isabs(entry)]
    return [*(entry for entry in entries if entry == package or Path(entry).resolve() != current), package]


def _cannot_start(reason: str) -> ToolFailure:
    message = f"The process that reads documents did not start ({reason}). Check free memory and the installation."
    return ToolFailure("INTERNAL_ERROR", message, retryable=True)


pool = Pool()
atexit.register(pool.close)
if sys.platform != "win32":
    # A forked child must not share its parent's pipes.
    os.register_at_fork(after_in_child=pool._forget_workers)
