"""The arguments of `research store`."""

import argparse


def add_store_arguments(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser.description = "See what the data folder holds, delete a run, or prune the cache."
    return parser
