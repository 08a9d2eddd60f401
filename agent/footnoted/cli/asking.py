"""`research ask`, `resume` and `replay`: the commands that make a run and print its brief."""

from __future__ import annotations

import sys
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import TYPE_CHECKING

import click

from footnoted.cli.command import Command
from footnoted.cli.console import ANSWER_IS_NO, DONE, Output, may_redraw, plain_progress, tell
from footnoted.cli.shared_options import (
    BRIEF_FORMATS,
    brief_output_options,
    complete_run_id,
    model_option,
    output_options,
    quiet_option,
    run_id_argument,
    run_options,
    source_options,
)
from footnoted.errors import RunFailed, UsageError

if TYPE_CHECKING:
    from pathlib import Path

    from footnoted.batch.jobs import Runner
    from footnoted.brief import Brief
    from footnoted.options import Options
    from footnoted.researcher import Researcher
    from footnoted.run.log import Progress


def _print_completion_script(ctx: click.Context, param: click.Parameter, shell: str | None) -> None:
    if shell and not ctx.resilient_parsing:
        from footnoted.cli.completion import completer

        print(completer(shell, ctx.command).source(), end="")
        ctx.exit()


@click.command(
    cls=Command,
    epilog="""
    Other commands, each with its own --help:
      research write RUN_ID     Check a draft that you wrote from `--format evidence`.
      research batch FILE       Research each line of a file.
      research runs             List the stored runs.
      research show RUN_ID      Print a stored run again.
      research resume RUN_ID    Finish a run that was interrupted.
      research replay RUN_ID    Replay a run offline, or write it again with another model.
      research feedback RUN_ID  Correct a run, for later runs on related topics.
      research verify FILE      Check the citations of any report, or of a bundle.
      research export RUN_ID    Bundle a run with its sources, in a zip file.
      research packs            List the stored source packs.
      research collection       Keep a copy of a manual or a repository, for --notes @NAME.
      research index DIR        Embed a folder of notes, to search it by meaning.
      research models           Download the local models ahead of time.
      research store            See what the data folder holds, delete a run, or prune the cache.
      research worker           Run the topics of `research batch --temporal`.
      research doctor           Check the set-up, and say how to fix it.

    Examples:
      research "How does SQLite's WAL mode handle concurrent writers?"
      research "What did we decide about pricing?" --notes ~/notes --no-web
      research "Is it safe?" --url https://example.com/report --no-web -o brief.md
      eval "$(research --completion bash)"

    Exit codes: 0 done, 1 failed, 2 wrong usage, 3 no evidence, or a citation that does not hold.
    """,
)
@click.argument("words", metavar="TOPIC", nargs=-1, required=True)
@source_options
@run_options
@quiet_option
@output_options((*BRIEF_FORMATS, "evidence"), format_help=" `evidence` gives labelled passages to write from.")
@click.option(
    "--add-to", metavar="RUN_ID", shell_complete=complete_run_id, help="With --format evidence, add to that run."
)
@click.option(
    "--completion",
    type=click.Choice(["bash", "zsh", "fish"]),
    callback=_print_completion_script,
    is_eager=True,
    expose_value=False,
    help="Print the script that makes Tab complete commands.",
)
def ask(
    words: tuple[str, ...], options: Options, add_to: str | None, quiet: bool, output_path: Path | None, format: str
) -> int:
    """Research a topic, and print a brief in which every sentence cites an exact quote.

    TOPIC is a question or a subject. If it starts with the name of a command, write `research ask TOPIC`.
    """
    start_reader()
    import asyncio

    from footnoted.options import checked_topic

    topic, output = checked_topic(" ".join(words)), Output(output_path)
    if add_to is not None and format != "evidence":
        raise UsageError("--add-to goes with --format evidence. To ask more of a finished brief, use --follow-up.")
    if format == "evidence":
        return _print_evidence(topic, options, add_to, output, quiet=quiet)
    brief = asyncio.run(_research(topic, options, output, quiet=quiet))
    if brief.model is None and not quiet:
        _tell_of_unused_keys(options)
    return print_result(brief, format, output)


def _tell_of_unused_keys(options: Options) -> None:
    """Not in the brief, which is stored and passed on. Nor to someone who chose to have no model."""
    from footnoted.settings import ModelSettings, unused_keys
    from footnoted_tools.config import read_one

    if not (options.model or read_one(ModelSettings, "name")):
        for advice in unused_keys():
            tell(advice)


async def _research(topic: str, options: Options, output: Output, *, quiet: bool) -> Brief:
    progress = run_progress(output, quiet=quiet, prompts=options.plan is True)
    async with open_researcher(options, topic, progress) as researcher:
        return await researcher.ask(topic)


def _print_evidence(topic: str, options: Options, add_to: str | None, output: Output, *, quiet: bool) -> int:
    import asyncio
    from dataclasses import replace

    from footnoted.brief import NOT_SAVED
    from footnoted.drafts import add_evidence, for_assistant, handout_of, handout_to_add_to, shown_passages
    from footnoted.render.handout import render_handout
    from footnoted.store.runs import open_store

    store = open_store()
    if add_to is not None:
        add_to = handout_to_add_to(store.load(add_to)).dossier.run_id
    found = asyncio.run(_research(topic, for_assistant(replace(options, model="none"), topic), output, quiet=quiet))
    for limitation in found.limitations:
        if limitation.startswith(NOT_SAVED):
            raise RunFailed(f"{limitation} Without it, no draft can be checked.")
        tell(f"warning: {limitation}")
    record = store.load(found.run_id)
    gathering = handout_of(record).gatherings[0]
    if add_to is not None:
        record, gathering = add_evidence(store, add_to, record)
    handout = handout_of(record)
    output.write(render_handout(handout.dossier, shown_passages(handout, gathering.labels), options))
    return DONE if gathering.labels else ANSWER_IS_NO


@click.command(
    cls=Command,
    epilog="""
    Examples:
      research resume 7f3a9c
      research resume 7f3a9c -o brief.html
    """,
)
@run_id_argument
@quiet_option
@brief_output_options
def resume(run_id: str, quiet: bool, output_path: Path | None, format: str) -> int:
    """Finish a run that was interrupted or failed, without repeating a call that it finished.

    RUN_ID is an id from `research runs`, or the start of one.
    """
    import asyncio

    from footnoted.researcher import Researcher
    from footnoted.store.options import options_of, settings_of
    from footnoted.store.runs import open_store

    output, record = Output(output_path), open_store().load(run_id)
    options = options_of(record)

    async def run() -> Brief:
        settings = settings_of(record, options.model or "none")
        progress = run_progress(output, quiet=quiet, prompts=options.plan is True)
        async with Researcher(options, settings, progress=progress, reads_anew=not record.stored_origin) as researcher:
            with interruptible(researcher):
                return await researcher.resume(record)

    brief = record.brief if record.state == "finished" and record.brief else asyncio.run(run())
    return print_result(brief, format, output)


@click.command(
    cls=Command,
    epilog="""
    Examples:
      research replay 7f3a9c
      research replay 7f3a9c --model openai:gpt-6-luna
    """,
)
@run_id_argument
@model_option("Write again from the same evidence with this model, as a new run.")
@quiet_option
@brief_output_options
def replay(run_id: str, model: str | None, quiet: bool, output_path: Path | None, format: str) -> int:
    """Give a finished run's brief again, with its quotes checked, and no network or model.

    RUN_ID is an id from `research runs`, or the start of one.
    """
    import asyncio

    from footnoted.replays import replay_run
    from footnoted.store.runs import open_store

    output = Output(output_path)
    brief = asyncio.run(replay_run(open_store(), run_id, model, run_progress(output, quiet=quiet)))
    return print_result(brief, format, output)


def print_result(brief: Brief, format: str, output: Output) -> int:
    """Someone at a terminal reads the limitations in the brief; with a file or a pipe they would miss them."""
    from footnoted.brief import NO_MODEL
    from footnoted.cli.runs import print_brief

    if output.is_named or format == "json" or not sys.stdout.isatty():
        for limitation in brief.limitations:
            if limitation != NO_MODEL:
                tell(f"warning: {limitation}")
    return print_brief(brief, format, output)


def run_progress(output: Output, *, quiet: bool, prompts: bool = False) -> Progress:
    """The live display where there is room for it. `prompts` says that the run will ask about its plan."""
    if quiet or not may_redraw(output):
        return plain_progress(quiet)
    from footnoted.cli.terminal import LiveProgress

    return LiveProgress(prompts=prompts)


def start_reader() -> None:
    """The reader of pages and notes starts on another core, while this process imports the rest."""
    from footnoted_tools.reading.formats import warm_up

    warm_up()


@asynccontextmanager
async def open_researcher(
    options: Options, topic: str | None = None, progress: Progress | None = None
) -> AsyncIterator[Researcher]:
    """`topic` is the one that it will be asked, if that is known."""
    asked_at = time.monotonic() if topic else None
    from footnoted.researcher import Researcher

    researcher = Researcher(options, progress=progress, asked_at=asked_at)
    with interruptible(researcher):
        async with researcher:
            yield researcher


@contextmanager
def interruptible(runner: Runner) -> Iterator[None]:
    """The first Ctrl-C ends the run with what it has; the second gives up at once."""
    import asyncio
    import signal
    import threading

    loop = asyncio.get_running_loop()

    def on_interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        loop.call_soon_threadsafe(runner.interrupt)

    can_handle = threading.current_thread() is threading.main_thread()
    previous = signal.signal(signal.SIGINT, on_interrupt) if can_handle else None
    try:
        yield
    finally:
        if previous is not None:
            signal.signal(signal.SIGINT, previous)
