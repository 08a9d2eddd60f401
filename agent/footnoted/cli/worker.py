"""`research worker`."""

import argparse
import asyncio
import logging
import signal

from footnoted.batch.temporal import require_extra
from footnoted.cli.console import DONE, progress_of
from footnoted.options import Options
from footnoted.settings import Settings
from footnoted_tools.reading.formats import warm_up

_STOPS = (signal.SIGINT, signal.SIGTERM)


def worker(parsed: argparse.Namespace) -> int:
    require_extra()
    own = Options(notes=tuple(parsed.notes), model=parsed.model)
    # The model is settled for each batch, which may name its own.
    settings = Settings.load(Options(notes=own.notes, model="none"))
    # The SDK logs each topic that fails or is handed over with a traceback. The worker says so in a line.
    logging.getLogger("temporalio").setLevel(logging.ERROR)
    asyncio.run(_work(parsed, own, settings))
    return DONE


async def _work(parsed: argparse.Namespace, own: Options, settings: Settings) -> None:
    from footnoted.batch.temporal.connection import connect

    connection = await connect(parsed.temporal, parsed.namespace, parsed.task_queue)
    warm_up()
    # Seconds of imports, which a wrong address need not wait for.
    from footnoted.batch.temporal.working import work

    loop, stopping = asyncio.get_running_loop(), asyncio.Event()

    def stop(*_: object) -> None:
        """A second signal ends the process at once."""
        for number in _STOPS:
            signal.signal(number, signal.SIG_DFL)
        loop.call_soon_threadsafe(stopping.set)

    for number in _STOPS:
        signal.signal(number, stop)
    await work(connection, own, settings, parsed.concurrency, stopping, progress_of(parsed))
