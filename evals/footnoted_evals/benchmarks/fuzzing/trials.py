"""Runs a case in another process, under the readers' memory cap, and says where the time of a slow one went."""

import multiprocessing
import os
import resource
import signal
import time
import traceback
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from multiprocessing.pool import Pool
from types import FrameType

from footnoted_evals.benchmarks.fuzzing.targets import make_case
from footnoted_tools.reading.isolation import MEMORY_BYTES

_TICK = 0.05
_NOTICEABLE = 1.0
_PATIENCE = 60
# Four times the input takes four times as long if time is linear, and sixteen if it is quadratic.
_STEEPEST = 9


@dataclass(frozen=True)
class Outcome:
    kind: str
    """One of read, refused, error, timeout, superlinear and crash."""
    place: str = ""
    seconds: float = 0

    @property
    def is_fault(self) -> bool:
        return self.kind not in ("read", "refused")


class _OutOfTime(BaseException):
    """No reader's `except Exception` may catch it."""


def trial(target: str, seed: int, size: int, seconds: float) -> Outcome:
    """`seconds` is processor time."""

    def attempt(size: int) -> Outcome:
        try:
            return _worker().apply_async(_timed, (target, seed, size, seconds)).get(_PATIENCE + 10 * seconds)
        except multiprocessing.TimeoutError:
            _worker().terminate()
            _worker.cache_clear()
            return Outcome("crash", "C code, which died or hung")

    outcome = attempt(size)
    is_slow = not outcome.is_fault and outcome.seconds > _NOTICEABLE
    # The first attempt may have paid for imports.
    if is_slow and outcome.seconds > (linear := _STEEPEST * attempt(size // 4).seconds):
        return replace(outcome, kind="superlinear") if attempt(size).seconds > max(linear, _NOTICEABLE) else outcome
    return outcome


@cache
def _worker() -> Pool:
    # As for a reader's worker: BLAS would reserve memory for every core.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    return multiprocessing.get_context("spawn").Pool(1, resource.setrlimit, (resource.RLIMIT_AS, (MEMORY_BYTES,) * 2))


def _timed(target: str, seed: int, size: int, seconds: float) -> Outcome:
    case, places, started = make_case(target, seed, size), defaultdict[str, float](float), time.process_time()

    def look(_: int, frame: FrameType | None) -> None:
        places[_place(traceback.walk_stack(frame))] += time.process_time() - started - sum(places.values())
        if sum(places.values()) > seconds:
            raise _OutOfTime

    signal.signal(signal.SIGPROF, look)
    signal.setitimer(signal.ITIMER_PROF, _TICK, _TICK)
    try:
        kind = case.run()
    except _OutOfTime:
        kind = "timeout"
    except Exception as error:  # noqa: BLE001 - this is what is looked for
        frames = list(traceback.walk_tb((error.__context__ or error).__traceback__))
        return Outcome("error", f"{_place(reversed(frames))} {type(error).__name__}: {str(error)[:40]!a}")
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return Outcome(kind, max(places, key=places.__getitem__, default=""), time.process_time() - started)


def _place(frames: Iterable[tuple[FrameType, int]]) -> str:
    """The first that is in the product."""
    for frame, line in frames:
        if (module := frame.f_globals.get("__name__", "")).startswith(("footnoted.", "footnoted_tools.")):
            return f"{module}:{line}"
    return "the checks"
