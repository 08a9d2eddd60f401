"""The options that steer a run."""

import argparse
from typing import Any


def add_steering_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("steering").add_argument
    add("--plan", action="store_true", help="show the sub-questions, to accept or edit before any search")
    add("--follow-up", metavar="RUN_ID", help="build on the sources of an earlier run")
    add("--include-site", action="append", metavar="SITE", help="read only this site and its subdomains; repeatable")
    add("--exclude-site", action="append", metavar="SITE", help="send this site no request; repeatable")
    add("--time-range", metavar="day|week|month|year|any", help="leave out sources dated before the last such period")
    add("--since", metavar="DATE", help="leave out sources dated before this, as in 2025-03-31, 2025-03 or 2025")
    add("--until", metavar="DATE", help="leave out sources dated after this")


def steering_options(parsed: argparse.Namespace) -> dict[str, Any]:
    """Those that were given, as fields of `Options`."""
    names = ("plan", "follow_up", "include_site", "exclude_site", "time_range", "since", "until")
    given = {name: value for name in names if (value := getattr(parsed, name, None)) is not None}
    return {name: tuple(value) if isinstance(value, list) else value for name, value in given.items()}
