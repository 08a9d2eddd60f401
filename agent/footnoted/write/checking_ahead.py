"""Checks each section while the rest are being written. It only fills the cache of the checker's model."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from footnoted.write.draft import parse_draft
from footnoted.write.evidence import Passages
from footnoted.write.review import MOST_STATEMENTS
from footnoted.write.verdicts import check_statement
from footnoted_tools.claims.loading import CheckerLoader
from footnoted_tools.threads import in_thread


@contextmanager
def checking_ahead(topic: str, passages: Passages, loader: CheckerLoader) -> Iterator[Callable[[str], None]]:
    """Gives the function that takes a section's text. The result of a run does not depend on how far this gets."""
    tasks: list[asyncio.Task[None]] = []

    async def check(body: str) -> None:
        if (checker := loader.loaded) and checker.infer:
            for statement in parse_draft(body).statements[:MOST_STATEMENTS]:
                await in_thread(partial(check_statement, statement, passages, topic, checker))

    try:
        yield lambda body: tasks.append(asyncio.create_task(check(body)))
    finally:
        for task in tasks:
            task.cancel()
