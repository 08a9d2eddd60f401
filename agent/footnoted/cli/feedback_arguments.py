"""The arguments of `research feedback`."""

import argparse
from pathlib import Path

_USAGE = """\
research feedback RUN_ID [--wrong CLAIM] [--distrust SOURCE] [--prefer SOURCE] [--missed WHAT] [--reason TEXT]
       research feedback list [RUN_ID] | remove ID... | export [RUN_ID] -o DIR"""
_EPILOG = """\
examples:
  research feedback 7f3a9c                       show the run's claims and sources, with their numbers
  research feedback 7f3a9c --wrong 2 --reason "The tender was withdrawn"
  research feedback 7f3a9c --wrong "41 million crowns"
  research feedback 7f3a9c --distrust gazette.example --prefer S1
  research feedback 7f3a9c --missed "the earthquake rating"
  research feedback 7f3a9c --missed https://water.example/report
  research feedback list --format json
  research feedback remove fb_1c0ffee5
  research feedback export -o my-suite           then: research-eval run my-suite
"""


def add_feedback_arguments(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser.description = "Correct a run. Later runs on related topics apply the correction, and say so."
    parser.usage, parser.epilog = _USAGE, _EPILOG
    parser.add_argument("words", nargs="*", metavar="RUN_ID", help="an id from `research runs`, or the start of one")
    for option, name, meaning in (
        ("--wrong", "CLAIM", "never show this again: a footnote number, or some of the claim's words"),
        ("--distrust", "SOURCE", "never read this: a footnote number, an id such as S1, a URL, a site or a note"),
        ("--prefer", "SOURCE", "read this, and rank it first where it bears on the question"),
        ("--missed", "WHAT", "look for this too: some words, a URL or a note"),
    ):
        parser.add_argument(option, action="append", default=[], metavar=name, help=f"{meaning}; repeatable")
    parser.add_argument("--reason", default="", metavar="TEXT", help="why; shown wherever the correction applies")
    parser.add_argument(
        "--allow-web", action="store_true", help="let the words of --missed go to web search, though the run had notes"
    )
    parser.add_argument("--format", choices=("md", "json"), help="default: by the extension of -o, or md")
    parser.add_argument("-o", "--output", type=Path, metavar="PATH", help="a file for the result; for export, a folder")
    return parser
