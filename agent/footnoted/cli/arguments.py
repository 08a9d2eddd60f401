"""The arguments of `research`. It imports little, so that `--help` is quick."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from footnoted.cli.batch_arguments import add_batch_arguments
from footnoted.cli.console import is_screen
from footnoted.cli.doctor_arguments import add_doctor_arguments
from footnoted.cli.examples import examples_of
from footnoted.cli.feedback_arguments import add_feedback_arguments
from footnoted.cli.steering import add_steering_options, steering_options
from footnoted.cli.store_arguments import add_store_arguments
from footnoted.cli.worker_arguments import add_worker_arguments
from footnoted.options import LIMITS, Options

# Each is imported only when it is chosen: listing runs should not wait for the MCP SDK.
COMMANDS = {
    "ask": "asking.ask",
    "batch": "batch.batch",
    "doctor": "doctor.command.doctor",
    "runs": "stored.runs",
    "packs": "packs.list_packs",
    "show": "stored.show",
    "verify": "verifying.verify",
    "export": "verifying.export",
    "models": "preparing.models",
    "index": "preparing.index",
    "feedback": "feedback.feedback",
    "resume": "rerunning.resume",
    "replay": "rerunning.replay",
    "store": "store.store",
    "worker": "worker.worker",
}
_WITH_HTML = ("ask", "batch", "show", "resume", "replay")
_OF_ONE_RUN = {
    "show": "Print a stored run again.",
    "resume": "Finish a run that was interrupted or failed, without repeating a call that it finished.",
    "replay": "Rebuild a run's brief from its record, with no network and no model.",
}
_FORMAT_BY_EXTENSION = {".json": "json", ".jsonl": "json", ".html": "html", ".htm": "html"}
_EPILOG = """\
other commands:
  research batch FILE       research each line of a file
  research runs             list stored runs
  research show RUN_ID      print a stored run again
  research resume RUN_ID    finish a run that was interrupted
  research replay RUN_ID    rebuild a run offline, or write it again with another model
  research feedback RUN_ID  correct a run, for later runs on related topics
  research verify FILE      check the citations of any report, or of a bundle
  research export RUN_ID    bundle a run with its sources, in a zip file
  research packs            list stored source packs; `research export PACK_ID` writes one as JSON
  research index DIR        embed a folder of notes, to search it by meaning
  research models           download the local models ahead of time
  research store            see what the data folder holds, delete a run, or prune the cache
  research worker           run the topics of `research batch --temporal`
  research doctor           check the set-up, and say how to fix it

examples:
  research "How does SQLite's WAL mode handle concurrent writers?"
  research "What did we decide about pricing?" --notes ~/notes --no-web
  research "Is it safe?" --url https://example.com/report --no-web -o brief.md
  eval "$(research --completion bash)"

exit codes: 0 done, 1 failed, 2 wrong usage, 3 no evidence, or a citation that does not hold
"""


class _PrintCompletion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, _: object, shell: object, option: object = None) -> None:
        from footnoted.cli.completion import SCRIPTS

        print(SCRIPTS[str(shell)], end="")
        parser.exit()


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    """The first word is a command only if it is exactly a command's name."""
    named = bool(arguments) and arguments[0] in COMMANDS
    command = arguments[0] if named else "ask"
    parser = parser_of(command)
    parsed = parser.parse_intermixed_args(arguments[named:], argparse.Namespace(command=command))
    if command in _WITH_HTML and not (parsed.format or parsed.output) and is_screen(sys.stdout):
        parsed.format = "screen"
    if getattr(parsed, "format", "") is None:
        extension = parsed.output.suffix.lower() if parsed.output else ""
        parsed.format = _FORMAT_BY_EXTENSION.get(extension, "md")
    if getattr(parsed, "format", "") == "html" and (command not in _WITH_HTML or getattr(parsed, "trace", False)):
        parser.error("Only a brief can be written as HTML. Choose md or json, by --format or the extension of -o.")
    return parsed


def add_run_options(parser: argparse.ArgumentParser) -> None:
    """The options that shape a run, wherever its sources come from."""
    parser.add_argument(
        "--model", metavar="NAME|none", help="such as openai:gpt-6-luna; none gives a dossier of quotations"
    )
    parser.add_argument("--strict", action="store_true", help="fail instead of falling back to the dossier")
    parser.add_argument(
        "--depth", choices=list(LIMITS), default="standard", help="how much to read (default: standard)"
    )
    parser.add_argument("--max-words", type=int, metavar="N", help="cap the words of the claims")
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="end with what there is after this long")
    parser.add_argument("--max-tokens", type=int, metavar="N", help="cap the model tokens of a run")
    parser.add_argument("--max-requests", type=int, metavar="N", help="cap the model requests of a run")


def run_options(parsed: argparse.Namespace) -> Options:
    return Options(
        notes=tuple(getattr(parsed, "notes", ())),
        urls=tuple(getattr(parsed, "url", ())),
        web=not getattr(parsed, "no_web", False),
        model=parsed.model,
        strict=parsed.strict,
        depth=parsed.depth,
        max_words=parsed.max_words,
        timeout=parsed.timeout,
        max_tokens=parsed.max_tokens,
        max_requests=parsed.max_requests,
        **steering_options(parsed),
    )


def parser_of(command: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="research" if command == "ask" else f"research {command}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
        epilog=examples_of(command),
    )
    if command == "ask":
        parser.description = "Research a topic, and print a brief in which every sentence cites an exact quote."
        parser.usage, parser.epilog = "research [ask] TOPIC [options]", _EPILOG
        parser.add_argument("topic", nargs="+", metavar="TOPIC", help="a question or a subject")
        parser.add_argument(
            "--completion", action=_PrintCompletion, choices=("bash", "zsh", "fish"), help="print a completion script"
        )
    elif command == "batch":
        add_batch_arguments(parser)
    elif command == "runs":
        parser.description = "List stored runs, newest first."
    elif command == "feedback":
        return add_feedback_arguments(parser)
    elif command == "doctor":
        return add_doctor_arguments(parser)
    elif command == "store":
        return add_store_arguments(parser)
    elif command == "worker":
        return add_worker_arguments(parser)
    elif command == "packs":
        parser.description = "List the source packs that were built through the MCP server, newest first."
    elif command == "export":
        parser.description = "Bundle a run with its source texts in a zip file, or write a source pack as JSON."
        parser.add_argument("run_id", metavar="RUN_ID|PACK_ID", help="an id from `research runs` or `research packs`")
        parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help="the file to write")
        return parser
    elif command == "verify":
        parser.description = "Check each claim of a report against the page that it cites, or check a bundle offline."
        parser.add_argument(
            "file", type=Path, metavar="FILE", help="Markdown, HTML, text, or a zip from `research export`"
        )
        parser.add_argument("--live", action="store_true", help="for a bundle, also read its sources again")
    elif command == "models":
        parser.description = "Download and prepare the local models, for later use offline."
        return parser
    elif command == "index":
        parser.description = "Embed notes, so that they are searched by meaning too. It goes on where it last stopped."
        parser.add_argument("folders", nargs="*", metavar="DIR", help="folders of notes (default: RESEARCH_NOTES)")
        parser.add_argument("-q", "--quiet", action="store_true", help="show no progress")
        return parser
    else:
        parser.description = _OF_ONE_RUN[command]
        parser.add_argument("run_id", metavar="RUN_ID", help="an id from `research runs`, or the start of one")

    if command == "show":
        parser.add_argument("--trace", action="store_true", help="print its steps as a tree, with times and tokens")
    if command == "replay":
        parser.add_argument("--model", metavar="NAME|none", help="write again from the same evidence, as a new run")
    if command in ("ask", "batch"):
        parser.add_argument("--notes", action="append", default=[], metavar="DIR", help="a folder of notes; repeatable")
        parser.add_argument("--url", action="append", default=[], help="a page to read, even with --no-web; repeatable")
        parser.add_argument("--no-web", action="store_true", help="do not search the web")
        add_run_options(parser)
        add_steering_options(parser)
    if command in ("ask", "batch", "verify", "resume", "replay"):
        parser.add_argument("-q", "--quiet", action="store_true", help="show no progress")
    formats = ("md", "json", "html") if command in _WITH_HTML else ("md", "json")
    parser.add_argument("--format", choices=formats, help="default: by the extension of -o, or md")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write the result to a file")
    return parser
