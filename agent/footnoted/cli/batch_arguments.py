"""The arguments that `research batch` has beyond those of `research ask`."""

import argparse
from pathlib import Path

AT_ONCE, SUBMITTED_AT_ONCE = 4, 1000


def add_batch_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Research each line of a file. JSON output is one object a line, in input order.\n"
        "After an interruption, the same command goes on where it stopped."
    )
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="one topic a line; - reads standard input")
    add("--concurrency", type=at_least_one, metavar="N", help=f"how many topics run at once (default: {AT_ONCE})")
    add("--restart", action="store_true", help="start anew, even if this batch was interrupted")
    add("--temporal", metavar="ADDRESS", help="hand the topics to `research worker` processes, through Temporal")


def at_least_one(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("give a whole number from 1 up")
    return int(text)
