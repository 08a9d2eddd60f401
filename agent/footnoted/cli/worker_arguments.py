"""The arguments of `research worker`."""

import argparse

from footnoted.batch.temporal import USUAL_ADDRESS
from footnoted.cli.batch_arguments import AT_ONCE, add_queue_arguments, address, at_least_one

_EPILOG = """\
examples:
  research worker --temporal localhost:7233
  research worker --temporal temporal.example:7233 --namespace research --concurrency 8

Keys and servers come from the worker's own settings. For TLS, set TEMPORAL_TLS or TEMPORAL_API_KEY.
Ctrl-C or SIGTERM hands its topics to the other workers.
"""


def add_worker_arguments(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser.description, parser.epilog = "Run the topics that `research batch --temporal` submits.", _EPILOG
    add = parser.add_argument
    add("--temporal", type=address, metavar="ADDRESS", help=f"default: TEMPORAL_ADDRESS, or {USUAL_ADDRESS}")
    add_queue_arguments(parser)
    add("--concurrency", type=at_least_one, default=AT_ONCE, metavar="N", help=f"topics at once (default: {AT_ONCE})")
    add("--model", metavar="NAME|none", help="the model for a batch that names none")
    add("--notes", action="append", default=[], metavar="DIR", help="a copy of notes too large to be sent; repeatable")
    add("-q", "--quiet", action="store_true", help="show no progress")
    return parser
