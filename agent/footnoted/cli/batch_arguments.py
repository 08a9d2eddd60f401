"""The arguments that `research batch` has beyond those of `research ask`."""

import argparse
from pathlib import Path

from footnoted.batch.temporal import USUAL_QUEUE

AT_ONCE, SUBMITTED_AT_ONCE = 4, 200


def add_batch_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Research each line of a file. JSON output is one object a line, in input order.\n"
        "After an interruption, the same command goes on where it stopped."
    )
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="one topic a line; - reads standard input")
    at_once = f"how many topics run at once (default: {AT_ONCE}; {SUBMITTED_AT_ONCE} are submitted with --temporal)"
    add("--concurrency", type=at_least_one, metavar="N", help=at_once)
    add("--restart", action="store_true", help="start anew, even if this batch was interrupted")
    add("--temporal", type=address, metavar="ADDRESS", help="hand the topics to `research worker`, through Temporal")
    add_queue_arguments(parser)
    add("--cancel", action="store_true", help="with --temporal, stop the topics that an interrupted batch submitted")


def add_queue_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--namespace", metavar="NAME", help="in Temporal (default: TEMPORAL_NAMESPACE, or default)")
    parser.add_argument(
        "--task-queue", metavar="NAME", help=f"in Temporal (default: TEMPORAL_TASK_QUEUE, or {USUAL_QUEUE})"
    )


def address(text: str) -> str:
    """An empty one, as from an unset variable, must not pass for none."""
    if not text.strip():
        raise argparse.ArgumentTypeError("give the Temporal server's HOST:PORT")
    return text.strip()


def at_least_one(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("give a whole number from 1 up")
    return int(text)
