"""`research batch`."""

import argparse
import asyncio
import json
from pathlib import Path

from footnoted.brief import Brief
from footnoted.cli.asking import open_researcher
from footnoted.cli.console import DONE, FAILED, INTERRUPTED, Output, tell
from footnoted.cli.stored import for_screen, stored_texts
from footnoted.errors import FootnotedError, UsageError
from footnoted.render.html import batch_entry, failed_batch_entry
from footnoted.render.markdown import render_markdown
from footnoted.render.text import escaped
from footnoted.steering.review import at_terminal
from footnoted_tools.reading.formats import read_text_file


def batch(parsed: argparse.Namespace) -> int:
    if parsed.plan and not at_terminal():
        raise UsageError("In a batch, --plan needs a terminal, since each topic has a plan of its own. Leave it out.")
    topics, output = _read_topics(parsed.file), Output(parsed.output)

    async def run() -> int:
        failures = 0
        async with open_researcher(parsed) as researcher:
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
