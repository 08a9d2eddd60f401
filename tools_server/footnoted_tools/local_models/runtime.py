"""Running ONNX graphs, and the weights files that they read."""

import asyncio
import atexit
import json
import mmap
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from footnoted_tools.threads import in_thread

Array = NDArray[Any]
Item = TypeVar("Item")
Result = TypeVar("Result")
# Seven bits: with eight, the 16-bit sums of AVX2's integer multiply overflow.
_LARGEST = 63
_ROWS_AT_ONCE = 32
_MOST_THREADS = 4
THREADS = min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, _MOST_THREADS)
_slots = threading.Semaphore(THREADS)
_exiting = threading.Event()
# A run uses its models in bursts, with short gaps between them.
_LINGER_SECONDS = 0.5
_users: list[None] = []
_last_used = -_LINGER_SECONDS
_thread = threading.local()


class Checkpoint:
    """A safetensors file, mapped and not loaded."""

    def __init__(self, path: Path) -> None:
        self._bytes = np.memmap(path, np.uint8, "r")
        self._start = 8 + int.from_bytes(bytes(self._bytes[:8]), "little")
        self._header = json.loads(bytes(self._bytes[8 : self._start]))

    def stored(self, name: str) -> Array:
        entry = self._header[name]
        first, last = (self._start + offset for offset in entry["data_offsets"])
        return self._bytes[first:last].view({"F16": "<f2", "F32": "<f4"}[entry["dtype"]]).reshape(entry["shape"])

    def __getitem__(self, name: str) -> Array:
        return np.asarray(self.stored(name), np.float32)


class Table:
    """A large .npy file, of which a text needs a few rows."""

    def __init__(self, path: Path) -> None:
        self._rows = np.load(path, mmap_mode="r")

    def __getitem__(self, positions: list[int]) -> Array:
        parts = []
        for first in range(0, len(positions), _ROWS_AT_ONCE):
            parts.append(self._rows[positions[first : first + _ROWS_AT_ONCE]])
            # The system maps far more than each row, and the process would soon hold the whole file.
            if sys.platform != "win32":
                self._rows.base.madvise(mmap.MADV_DONTNEED)
        return np.concatenate(parts, dtype=np.float32)


def quantized(name: str, weight: Array) -> Iterator[tuple[str, Array]]:
    scale = np.maximum(abs(weight).max(0), 1e-12) / _LARGEST
    yield f"{name}.weight", np.rint(weight / scale).astype(np.int8)
    yield f"{name}.scale", scale


def open_graph(path: Path) -> Any:
    """It runs on one core. Texts go a quarter faster side by side than each across the cores."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    with in_runtime():
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        # Or each model would keep the memory of its longest text, and plan it anew for each length.
        _share_memory(onnxruntime)
        options.add_session_config_entry("session.use_env_allocators", "1")
        options.enable_mem_pattern = False
        return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


@cache
def _share_memory(onnxruntime: Any) -> None:
    kinds = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    onnxruntime.create_and_register_allocator(onnxruntime.OrtMemoryInfo("Cpu", *kinds), None)


def open_tokenizer(folder: Path) -> Any:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.padding = tokenizer.truncation = None
    return tokenizer.compile()


@contextmanager
def in_runtime() -> Iterator[None]:
    """A daemon thread that is inside onnxruntime when Python exits aborts the process, so the exit waits for it."""
    if _exiting.is_set():
        threading.Event().wait()
    with someone_waiting(), _slots:
        yield


async def side_by_side(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """An item on each core. None is begun after a failure or a cancellation."""
    done: dict[int, Result] = {}
    waiting = iter(enumerate(items))

    async def in_turn() -> None:
        for at, item in waiting:
            done[at] = await in_thread(partial(work, item))

    turns = [asyncio.ensure_future(in_turn()) for _ in range(THREADS)]
    try:
        await asyncio.gather(*turns)
    finally:
        for turn in turns:
            turn.cancel()
    return [done[at] for at in range(len(items))]


def give_way() -> None:
    """Nobody waits for what this thread does with the models."""
    _thread.gives_way = True


@contextmanager
def someone_waiting() -> Iterator[None]:
    global _last_used
    if getattr(_thread, "gives_way", False):
        yield
        return
    _users.append(None)
    try:
        yield
    finally:
        _last_used = time.monotonic()
        _users.pop()


def models_are_wanted() -> bool:
    return bool(_users) or time.monotonic() < _last_used + _LINGER_SECONDS


@atexit.register
def _wait_for_the_runtime() -> None:
    _exiting.set()
    for _ in range(THREADS):
        _slots.acquire(timeout=5)
