"""The arguments of `research-eval`. It imports little, so that `--help` is quick."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from footnoted.cli.arguments import add_run_options
from footnoted.cli.console import exit_code

_FORMATS_BY_EXTENSION = {".json": "json", ".xml": "junit"}


def main(arguments: Sequence[str] | None = None) -> int:
    parsed = _parser().parse_args(arguments)
    if getattr(parsed, "format", "") is None:
        named = _FORMATS_BY_EXTENSION.get(parsed.output.suffix.lower() if parsed.output else "")
        parsed.format = named if named in parsed.formats else "md"
    return exit_code("research-eval", lambda: _dispatch(parsed))


def _dispatch(parsed: argparse.Namespace) -> int:
    from footnoted_evals.cli import judging, review, suites

    commands = {
        "run": suites.run,
        "rescore": suites.rescore,
        "compare": suites.compare,
        "score": judging.score,
        "judge": judging.judge,
        "review": review.review,
    }
    return commands[parsed.command](parsed)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="research-eval",
        description="Measure whether briefs can be trusted.",
        epilog="exit codes: 0 done, 1 failed, 2 wrong usage, 3 a gate was missed or a citation does not hold",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, *formats: str, judged: bool = True) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.", allow_abbrev=False)
        if formats:
            added.set_defaults(formats=formats)
            added.add_argument("--format", choices=formats, help="default: by the extension of -o, or md")
            added.add_argument("-o", "--output", type=Path, metavar="FILE", help="write the result to a file")
        if judged:
            added.add_argument("--judge", default="checker", metavar="checker|llm|MODEL", help="llm is RESEARCH_MODEL")
            added.add_argument("-q", "--quiet", action="store_true", help="show no progress")
        return added

    run = command("run", "ask a suite's questions, and score the briefs", "md", "json", "junit")
    run.add_argument("suite", nargs="?", type=Path, metavar="SUITE_DIR", help="default: the embedded suite")
    run.add_argument("--corpus", type=Path, metavar="DIR", help="a folder of documents, in place of corpus.jsonl")
    run.add_argument("--web", action=argparse.BooleanOptionalAction, help="offer a web on loopback instead of notes")
    run.add_argument("--hosts", type=_above_zero, default=4, metavar="N", help="the hosts of that web (default: 4)")
    run.add_argument("--delay", type=_seconds, default=0.0, metavar="SECONDS", help="its delay for each request")
    run.add_argument("--embeddings", action="store_true", help="embed the notes first, as `research index` does")
    stand_in = run.add_mutually_exclusive_group()
    stand_in.add_argument("--liar", action="store_true", help="write with a scripted model that lies in known places")
    stand_in.add_argument("--baseline", action="store_true", help="run plain BM25 instead of the product")
    add_run_options(run)

    rescore = command("rescore", "score the runs of a report again, without making them again", "md", "json", "junit")
    rescore.add_argument("report", type=Path, metavar="REPORT.json")
    command("score", "check one brief against its stored run", "md", "json").add_argument(
        "brief", type=Path, metavar="BRIEF.json"
    )
    judge = command("judge", "measure a judge against labelled claims", "md", "json")
    judge.add_argument("claims", nargs="+", type=Path, metavar="CLAIMS.jsonl")
    for sampled in (run, judge):
        sampled.add_argument("--limit", type=_above_zero, metavar="N", help="take a random sample of this size")
        sampled.add_argument("--seed", type=int, default=0, help="chooses the sample (default: 0)")

    review = command("review", "label the claims of a run yourself", judged=False)
    review.add_argument("run_id", nargs="?", metavar="RUN_ID", help="default: the newest run")
    review.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("labels.jsonl"),
        metavar="FILE",
        help="labels are added to it (default: labels.jsonl)",
    )
    compare = command("compare", "show paired differences between two reports", "md", "json", judged=False)
    compare.add_argument("a", type=Path, metavar="A.json")
    compare.add_argument("b", type=Path, metavar="B.json")
    return parser


def _above_zero(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError("give a whole number above zero")
    return int(text)


def _seconds(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal():
        raise argparse.ArgumentTypeError("give a number of seconds, such as 0.2")
    return float(text)
