"""Footnoted against GPT Researcher, as whole processes on one loopback web, and the size of each.

python evals/scripts/benchmark_speed.py SUITE --product FOOTNOTED_ENV --peer PEER_ENV
"""

import argparse
import statistics
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from footnoted.cli.console import DONE, exit_code, tell
from footnoted.errors import UsageError
from footnoted_evals.benchmarks.network_isolation import enter_loopback_only
from footnoted_evals.benchmarks.processes import megabytes_on_disk
from footnoted_evals.benchmarks.speed import Result, SpeedBenchmark
from footnoted_evals.loopback.web import LoopbackWeb
from footnoted_evals.suite import Question, Suite, sample

PARTS = ("dossier", "served", "brief")
NAMES = {
    "peer": "GPT Researcher",
    "dossier": "Dossier from the command",
    "served": "Dossier from a running server",
    "brief": "Brief, every sentence checked",
}


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite", type=Path, help="a folder with questions.jsonl and corpus.jsonl")
    parser.add_argument("--product", type=Path, default=Path(sys.prefix), help="default: this environment")
    parser.add_argument("--peer", type=Path, help="an environment with gpt-researcher; without it there are no ratios")
    parser.add_argument("--limit", type=int, default=12, help="how many questions")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--delay", type=float, default=0.2, help="seconds for each request")
    parser.add_argument("--hosts", type=int, help="default: one for each publisher")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    return parser.parse_args()


def main(parsed: argparse.Namespace) -> int:
    enter_loopback_only()
    suite, product, peer = Suite.load(parsed.suite), parsed.product.absolute(), parsed.peer and parsed.peer.absolute()
    if isinstance(suite.corpus, Path) or not (product / "bin/research").exists():
        raise UsageError("It needs a suite with corpus.jsonl, and as --product an environment with Footnoted in it.")
    answerable = [question for question in suite.questions if question.evidence]
    warm_up, *asked = sample(answerable, parsed.limit + 1, parsed.seed)
    with tempfile.TemporaryDirectory() as scratch, LoopbackWeb(suite.corpus, parsed.hosts, parsed.delay) as web:
        benchmark = SpeedBenchmark(web, product, peer, Path(scratch))
        ways: dict[str, Callable[[Question], Result]] = {
            "peer": benchmark.peer,
            "dossier": benchmark.dossier,
            "served": partial(benchmark.served, warm_up=warm_up),
            "brief": benchmark.brief,
        }
        chosen = ["peer"] * bool(peer) + [name for name in ways if name in parsed.only]
        print_times(in_turn({name: ways[name] for name in chosen}, warm_up, asked), parsed)
    sizes = {"Footnoted": product, "GPT Researcher": peer}
    print("Installed:", "; ".join(f"{name} {megabytes_on_disk(env):,.0f} MB" for name, env in sizes.items() if env))
    return DONE


def in_turn(
    ways: dict[str, Callable[[Question], Result]], warm_up: Question, asked: Sequence[Question]
) -> dict[str, list[Result]]:
    # Not counted: it compiles the bytecode and fills the system's file cache, for all alike.
    for way in ways.values():
        way(warm_up)
    results: dict[str, list[Result]] = {name: [] for name in ways}
    for number, question in enumerate(asked, 1):
        for name, way in ways.items():
            results[name].append(way(question))
        tell(
            f"[{number}/{len(asked)}] " + ", ".join(f"{name} {own[-1].seconds:.2f} s" for name, own in results.items())
        )
    return results


def print_times(results: dict[str, list[Result]], parsed: argparse.Namespace) -> None:
    print("| | Seconds | Times the peer's speed | Network floor | Pages | Gold pages | Recall | Checked | Peak MB |")
    for name, own in results.items():
        ratios = [peer.seconds / one.seconds for peer, one in zip(results.get("peer", []), own, strict=False)]
        cells = [
            f"{statistics.median(one.seconds for one in own):.2f}",
            f"{statistics.median(ratios):.2f} ({min(ratios):.1f} to {max(ratios):.1f})" if ratios else "",
            mean([one.round_trips and one.round_trips * parsed.delay for one in own], 1),
            mean([one.pages for one in own], 1),
            mean([one.gold_pages for one in own], 2),
            mean([one.recall for one in own], 2),
            mean([one.checked for one in own], 1),
            f"{max(one.megabytes or 0 for one in own):.0f}" if own[0].megabytes else "",
        ]
        print(f"| {NAMES[name]} | {' | '.join(cells)} |", flush=True)


def mean(values: Sequence[float | None], digits: int) -> str:
    known = [value for value in values if value is not None]
    return f"{statistics.mean(known):.{digits}f}" if known else ""


if __name__ == "__main__":
    sys.exit(exit_code("benchmark_speed", partial(main, arguments())))
