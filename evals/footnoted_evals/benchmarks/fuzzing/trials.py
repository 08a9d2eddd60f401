"""Runs a case in another process, under the readers' memory cap, and says where the time of a slow one went."""

import multiprocessing
import os
import resource
import signal
import time
import traceback
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from multiprocessing.pool import Pool
from types import FrameType

from footnoted_evals.benchmarks.fuzzing.targets import make_case
from footnoted_tools.reading.isolation import MEMORY_BYTES

_TICK = 0.05
_NOTICEABLE = 0.5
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


def trials(target: str, seeds: range, size: int, seconds: float) -> Iterator[tuple[int, Outcome]]:
    """`seconds` is the processor time for one input."""
    while seeds:
        outcomes = _worker().imap(partial(_trial, target, size=size, seconds=seconds), seeds)
        try:
            for seed in seeds:
                seeds = seeds[1:]
                yield seed, outcomes.next(_PATIENCE + 30 * seconds)
        except multiprocessing.TimeoutError:
            _worker().terminate()
            _worker.cache_clear()
            yield seed, Outcome("crash", "C code, which died or hung")


@cache
def _worker() -> Pool:
    # As for a reader's worker: BLAS would reserve memory for every core.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    return multiprocessing.get_context("spawn").Pool(1, resource.setrlimit, (resource.RLIMIT_AS, (MEMORY_BYTES,) * 2))


def _trial(target: str, seed: int, size: int, seconds: float) -> Outcome:
    outcome = _timed(target, seed, size, seconds)
    if outcome.is_fault or outcome.seconds < _NOTICEABLE:
        return outcome
    linear = max(_NOTICEABLE, _STEEPEST * _timed(target, seed, size // 4, seconds).seconds)
    # Once more, since the first run may have paid for imports.
    is_steep = outcome.seconds > linear and _timed(target, seed, size, seconds).seconds > linear
    return replace(outcome, kind="superlinear") if is_steep else outcome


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
