"""Runs a case in a reader's worker, under its memory cap, and says where the time of a slow one went."""

import signal
import time
import traceback
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from types import FrameType

from footnoted_evals.benchmarks.fuzzing.targets import make_case
from footnoted_tools.errors import ToolFailure
from footnoted_tools.reading.isolation import pool

_TICK = 0.05
_NOTICEABLE = 1.0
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
            # The pool's own limit is by the clock, and is for a hang in C code.
            outcome: Outcome = pool.run(f"{__name__}:timed", target, seed, size, seconds, seconds=30 * seconds)
        except ToolFailure as failure:
            return Outcome("crash", failure.message)
        return outcome

    outcome = attempt(size)
    is_slow = not outcome.is_fault and outcome.seconds > _NOTICEABLE
    # The first attempt may have paid for imports.
    if is_slow and outcome.seconds > (linear := _STEEPEST * attempt(size // 4).seconds):
        return replace(outcome, kind="superlinear") if attempt(size).seconds > max(linear, _NOTICEABLE) else outcome
    return outcome


def timed(target: str, seed: int, size: int, seconds: float) -> Outcome:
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
