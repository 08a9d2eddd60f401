"""The arguments of `research worker`."""

import argparse


def add_worker_arguments(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser.description = "Run the topics that `research batch --temporal` submits."
    return parser
