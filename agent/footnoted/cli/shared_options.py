"""The options that several commands take, and the kinds of value that they complete.

Even `pathlib` and `Options` are imported late: with them, `research --help` takes a tenth longer.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click

from footnoted.cli.console import is_screen
from footnoted.errors import FootnotedError
from footnoted_tools.text.wording import listed, one_line

if TYPE_CHECKING:
    from pathlib import Path

    from click.shell_completion import CompletionItem

Callback = Callable[..., int]
Decorator = Callable[[Callback], Callback]

BRIEF_FORMATS = ("md", "json", "html", "docx", "pdf", "bibtex")
BINARY_FORMATS = ("docx", "pdf")
_FORMAT_BY_EXTENSION = {
    ".md": "md",
    ".markdown": "md",
    ".txt": "md",
    ".json": "json",
    ".jsonl": "json",
    ".html": "html",
    ".htm": "html",
    ".docx": "docx",
    ".pdf": "pdf",
    ".bib": "bibtex",
}
_FORMAT_NAMES = {"html": "HTML", "docx": "Word", "pdf": "PDF", "bibtex": "BibTeX"}
_RUNS_COMPLETED = 30


class _File(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        """Not checked here: whatever opens the file says what is wrong with it, and what to do."""
        from pathlib import Path

        return Path(value)


FILE = _File()


def above_zero(text: str | int) -> int:
    if not str(text).isdecimal() or int(text) == 0:
        raise click.BadParameter("Give a whole number from 1 up.")
    return int(text)


def collection_names() -> list[str]:
    from footnoted_tools.collection_store import CollectionStore
    from footnoted_tools.settings import data_home

    try:
        return CollectionStore(data_home()).names()
    except FootnotedError:
        return []


def complete_folder(ctx: click.Context, param: click.Parameter, start: str) -> list[CompletionItem]:
    from click.shell_completion import CompletionItem

    if start.startswith("@"):
        return [CompletionItem(f"@{name}") for name in collection_names() if name.startswith(start[1:])]
    return click.Path(file_okay=False).shell_complete(ctx, param, start)


def complete_run_id(ctx: click.Context, param: click.Parameter, start: str) -> list[CompletionItem]:
    from click.shell_completion import CompletionItem

    from footnoted.store.runs import open_store

    try:
        runs = [run for run in open_store().summaries() if run.run_id.startswith(start)]
    except FootnotedError:
        return []
    return [CompletionItem(run.run_id, help=one_line(run.topic)[:70]) for run in runs[:_RUNS_COMPLETED]]


def _complete_from(*words: str) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    return lambda ctx, param, start: [word for word in words if word.startswith(start)]


def combined(*decorators: Decorator) -> Decorator:
    """Several options as one decorator. The help lists them in this order."""
    return lambda callback: functools.reduce(lambda inner, add: add(inner), reversed(decorators), callback)


run_id_argument = click.argument("run_id", shell_complete=complete_run_id)
quiet_option = click.option("-q", "--quiet", is_flag=True, help="Show no progress.")


def notes_option(help: str = "Search this folder of notes, or the collection @NAME.") -> Decorator:
    return click.option(
        "--notes", multiple=True, metavar="DIR", shell_complete=complete_folder, help=f"{help} Repeatable."
    )


def model_option(help: str) -> Decorator:
    return click.option("--model", metavar="NAME|none", shell_complete=_complete_from("none"), help=help)


def output_options(
    formats: Sequence[str] = ("md", "json"),
    *,
    by_extension: Mapping[str, str] | None = None,
    help: str = "Write the result to this file.",
    format_help: str = "",
    may_be_folder: bool = False,
) -> Decorator:
    """Gives the command `output_path` and `format`. A brief that goes to a terminal has the format "screen".

    An unknown extension is refused, unless -o `may_be_folder` or the command has its own table `by_extension`.
    """

    def format_of(path: Path | None) -> str:
        if path is None:
            return "screen" if "html" in formats and is_screen(sys.stdout) else "md"
        extension = path.suffix.lower()
        format = (by_extension or _FORMAT_BY_EXTENSION).get(extension)
        if format is None and extension and not (by_extension or may_be_folder):
            known = [one for one, its in _FORMAT_BY_EXTENSION.items() if its in formats]
            raise click.UsageError(
                f"No format is known for {extension}. End the name in {listed(known, 'or')}, or give --format."
            )
        if format and format not in formats:
            raise only_a_brief_as(format, formats)
        return format or "md"

    def chosen_format(ctx: click.Context, param: click.Parameter, given: str | None) -> str:
        path = ctx.params["output_path"]
        format = given or format_of(path)
        if format in BINARY_FORMATS and not ctx.resilient_parsing:
            _check_binary(format, path)
        return format

    return combined(
        # Eager, so that it is known when the format is chosen.
        click.option("-o", "--output", "output_path", type=FILE, metavar="FILE", is_eager=True, help=help),
        click.option(
            "--format",
            type=click.Choice(formats),
            callback=chosen_format,
            help=f"Default: by the extension of -o, or md.{format_help}",
        ),
    )


def _check_binary(format: str, path: Path | None) -> None:
    import os
    from importlib.util import find_spec

    if path is None or str(path) == "-":
        is_terminal = sys.stdout.isatty()
    else:
        is_terminal = os.path.exists(path) and path.is_char_device() and str(path) != os.devnull
    if is_terminal:
        raise click.UsageError(
            f"A {_FORMAT_NAMES[format]} file cannot be shown in a terminal. Name one, as in: -o brief.{format}"
        )
    if format == "pdf" and find_spec("typst") is None:
        raise FootnotedError(
            "A PDF needs the pdf extra, which is not installed. Choose .docx or .html, or in Footnoted's folder run: "
            "pip install '.[pdf]'"
        )


def only_a_brief_as(format: str, others: Sequence[str] = ("md", "json")) -> click.UsageError:
    return click.UsageError(
        f"Only a brief can be written as {_FORMAT_NAMES[format]}. "
        f"Choose {listed(others, 'or')}, by --format or the extension of -o."
    )


brief_output_options = output_options(BRIEF_FORMATS)

# Goes with `run_options`, which collects these too.
source_options = combined(
    notes_option(),
    click.option("--url", "urls", multiple=True, metavar="URL", help="Read this page, even with --no-web. Repeatable."),
    click.option("--no-web", is_flag=True, help="Do not search the web."),
    click.option("--plan", is_flag=True, help="Show the sub-questions, to accept or edit before any search."),
    click.option(
        "--follow-up", metavar="RUN_ID", shell_complete=complete_run_id, help="Build on the sources of an earlier run."
    ),
    click.option(
        "--include-site", multiple=True, metavar="SITE", help="Read only this site and its subdomains. Repeatable."
    ),
    click.option("--exclude-site", multiple=True, metavar="SITE", help="Send this site no request. Repeatable."),
    click.option(
        "--time-range",
        metavar="day|week|month|year|any",
        shell_complete=_complete_from("day", "week", "month", "year", "any"),
        help="Leave out sources older than this.",
    ),
    click.option("--since", metavar="DATE", help="Leave out sources dated before this: 2025-03-31, 2025-03 or 2025."),
    click.option("--until", metavar="DATE", help="Leave out sources dated after this."),
)

_limit_options = combined(
    model_option("The model that writes, such as openai:gpt-6-luna. With none, you get a dossier of quotations."),
    click.option("--strict", is_flag=True, help="Fail if the model fails, instead of falling back to the dossier."),
    click.option(
        "--depth",
        type=click.Choice(["quick", "standard", "deep"]),
        default="standard",
        help="How much to read. Default: standard.",
    ),
    click.option(
        "--outline", type=FILE, metavar="FILE", help="The sections to write: Markdown headings, or one a line."
    ),
    click.option("--instructions", default="", metavar="TEXT", help="The audience, form and tone of the brief."),
    click.option("--language", metavar="CODE", help="Of the brief, such as de. Default: the topic's."),
    click.option("--max-words", type=int, metavar="N", help="Limit the words of the claims."),
    click.option("--timeout", type=float, metavar="SECONDS", help="End the run after this long, with what it has."),
    click.option("--max-tokens", type=int, metavar="N", help="Limit the model tokens of a run."),
    click.option("--max-requests", type=int, metavar="N", help="Limit the model requests of a run."),
)


def run_options(callback: Callback) -> Callback:
    """Adds the model and the limits. The command gets one `options`, for all that is named like a field of it."""

    @functools.wraps(callback)
    def with_options(*, no_web: bool = False, **given: Any) -> int:
        from footnoted.options import Options
        from footnoted.outline import outline_of

        given["outline"] = outline_of(given["outline"] or ())
        chosen = {name: given.pop(name) for name in Options.__dataclass_fields__ if name in given}
        return callback(options=Options(web=not no_web, **chosen), **given)

    return _limit_options(with_options)
