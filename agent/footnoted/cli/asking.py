"""`research ask` and `research batch`."""

import argparse
import asyncio
import json
import signal
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from footnoted.brief import Brief
from footnoted.cli.arguments import run_options
from footnoted.cli.console import DONE, FAILED, INTERRUPTED, Output, run_progress_of, tell
from footnoted.cli.stored import for_screen, print_brief, stored_texts
from footnoted.errors import FootnotedError, UsageError
from footnoted.options import checked_topic
from footnoted.pipeline import NO_MODEL
from footnoted.render.html import batch_entry, failed_batch_entry
from footnoted.render.markdown import render_markdown
from footnoted.render.text import escaped
from footnoted.researcher import Researcher
from footnoted.steering.review import at_terminal
from footnoted_tools.reading.formats import read_text_file


def ask(parsed: argparse.Namespace) -> int:
    topic, output = checked_topic(" ".join(parsed.topic)), Output(parsed.output)

    async def run() -> Brief:
        async with _researcher(parsed) as researcher:
            return await researcher.ask(topic)

    brief = asyncio.run(run())
    _warn(brief, parsed)
    return print_brief(brief, parsed.format, output)


def batch(parsed: argparse.Namespace) -> int:
    if parsed.plan and not at_terminal():
        raise UsageError("In a batch, --plan needs a terminal, since each topic has a plan of its own. Leave it out.")
    topics, output = _read_topics(parsed.file), Output(parsed.output)

    async def run() -> int:
        failures = 0
        async with _researcher(parsed) as researcher:
            for number, topic in enumerate(topics, 1):
                if researcher.interrupted:
                    tell(f"research: Interrupted before topic {number} of {len(topics)}.")
                    return INTERRUPTED
                if not parsed.quiet:
                    tell(f"[{number}/{len(topics)}] {topic[:100]}")
                try:
                    output.write(_entry(await researcher.ask(topic), number, parsed.format))
                except FootnotedError as error:
                    failures += 1
                    tell(f"research: Topic {number} failed. {error}")
                    output.write(_failed_entry(topic, error, number, parsed.format))
        return FAILED if failures else DONE

    return asyncio.run(run())


def _entry(brief: Brief, number: int, format: str) -> str:
    if format == "screen":
        return for_screen(brief) + "\n"
    if format == "html":
        return batch_entry(brief, stored_texts(brief), number)
    return (brief.model_dump_json() if format == "json" else render_markdown(brief, prefix=f"{number}-")) + "\n"


def _failed_entry(topic: str, error: FootnotedError, number: int, format: str) -> str:
    if format == "html":
        return failed_batch_entry(topic, str(error), number)
    if format == "json":
        return json.dumps({"topic": topic, "status": "failed", "error": str(error)}, ensure_ascii=False) + "\n"
    if format == "screen":
        # The reader has just seen the error.
        return ""
    return f"# {escaped(topic)}\n\n**Failed.** {escaped(str(error))}\n\n"


def _read_topics(path: Path) -> list[str]:
    text = read_text_file(path)
    topics = [line.strip() for line in text.split("\n") if any(char.isalnum() for char in line)]
    if not topics:
        raise FootnotedError(f"{path} holds no topics. Write one on each line.")
    return topics


def _warn(brief: Brief, parsed: argparse.Namespace) -> None:
    """Someone at a terminal reads the limitations in the brief; with a file or a pipe they would miss them."""
    if parsed.output or parsed.format == "json" or not sys.stdout.isatty():
        for limitation in brief.limitations:
            if limitation != NO_MODEL:
                tell(f"warning: {limitation}")


@asynccontextmanager
async def _researcher(parsed: argparse.Namespace) -> AsyncIterator[Researcher]:
    """The first Ctrl-C ends the run with what it has; the second gives up at once."""
    researcher = Researcher(run_options(parsed), progress=run_progress_of(parsed))
    loop = asyncio.get_running_loop()

    def on_interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        loop.call_soon_threadsafe(researcher.interrupt)

    can_handle = threading.current_thread() is threading.main_thread()
    previous = signal.signal(signal.SIGINT, on_interrupt) if can_handle else None
    try:
        async with researcher:
            yield researcher
    finally:
        if previous is not None:
            signal.signal(signal.SIGINT, previous)
