"""The arguments of `research store`."""

import argparse
from pathlib import Path

ACTIONS = {
    "check": "read every run, pack and correction, and report any damage",
    "delete": "delete runs, with the source texts that only they used",
    "prune": "empty the page cache, and remove unused indexes and leftovers",
}
INDEX_DAYS = 30
_USAGE = """\
research store [check] [--format md|json] [-o FILE]
       research store delete RUN_ID... [--force]
       research store prune [--older-than DAYS | --all] [--embeddings] [--dry-run]"""
_EXAMPLES = """\
examples:
  research store                           where the data folder is, and what it holds
  research store check                     exits with 3 if anything is damaged
  research store delete 7f3a9c 1c0ffe
  research store prune
  research store prune --older-than 7      keep the pages and indexes that were used this week
  research store prune --all --embeddings --dry-run
"""


def add_store_arguments(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser.description = "See what the data folder holds, check it, delete a run, or prune the cache."
    actions = "".join(f"  {action:<8}{meaning}\n" for action, meaning in ACTIONS.items())
    parser.usage, parser.epilog = _USAGE, f"actions:\n{actions}\n{_EXAMPLES}"
    parser.add_argument("action", nargs="?", choices=list(ACTIONS), help="without one, show what the folder holds")
    parser.add_argument("run_ids", nargs="*", metavar="RUN_ID", help="an id from `research runs`, or the start of one")
    parser.add_argument("--force", action="store_true", help="delete: even a run that has been followed up")
    age = parser.add_mutually_exclusive_group()
    age.add_argument(
        "--older-than",
        type=float,
        metavar="DAYS",
        help=f"prune: pages and indexes unused for this long (default: every page, and indexes after {INDEX_DAYS})",
    )
    age.add_argument("--all", action="store_true", help="prune: every page and every index")
    parser.add_argument(
        "--embeddings", action="store_true", help="prune: also those that no remaining index needs; slow to make again"
    )
    parser.add_argument("--dry-run", action="store_true", help="prune: only say what would go")
    parser.add_argument("--format", choices=("md", "json"), help="default: by the extension of -o, or md")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write the result to a file")
    return parser
