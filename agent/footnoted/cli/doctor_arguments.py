"""The arguments of `research doctor`."""

import argparse
from pathlib import Path


def add_doctor_arguments(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser.description = (
        "Check the settings, each search provider, the model, the notes, the local models and the data folder.\n"
        "It sends one test query to each provider and one to the model, and downloads nothing."
    )
    add = parser.add_argument
    add("--notes", action="append", default=[], metavar="DIR", help="a folder of notes to check; repeatable")
    add("--no-web", action="store_true", help="do not ask the search providers")
    add("--model", metavar="NAME|none", help="the model to check; none asks no model")
    add("--timeout", type=float, default=30, metavar="SECONDS", help="how long to wait for each answer (default: 30)")
    add("--format", choices=("md", "json"), help="default: by the extension of -o, or md")
    add("-o", "--output", type=Path, metavar="FILE", help="write the result to a file")
    return parser
