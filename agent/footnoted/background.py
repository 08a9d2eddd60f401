"""Runs that outlive the call that started them."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING

from footnoted.errors import FootnotedError
from footnoted.options import Options
from footnoted.record import RunRecord
from footnoted.runs import RunStore
from footnoted.settings import Settings
from footnoted_tools.errors import ToolFailure
from footnoted_tools.services import Services
from footnoted_tools.threads import in_thread

if TYPE_CHECKING:
    from footnoted.researcher import Researcher

OnProgress = Callable[[int, str], Awaitable[None]]
_LOOK_AGAIN = 0.1
_UNSAVED_RUNS = 20


@dataclass
class _Run:
    record: RunRecord
    steps: list[str]
    task: asyncio.Task[None]
    waiters: int = field(default=0)


class BackgroundRuns:
    def __init__(self, options: Options, settings: Settings, services: Services) -> None:
        self.store = RunStore(settings.tools.home)
        self._options, self._settings, self._services = options, settings, services
        self._researcher: Researcher | None = None
        self._runs: dict[str, _Run] = {}
        self._unsaved: dict[str, RunRecord] = {}

    async def start(self, topic: str, options: Options) -> str:
        # Not at start-up, and not on the event loop: the imports take a second.
        module = await in_thread(lambda: import_module("footnoted.researcher"))
        if len(self._runs) >= self._settings.max_runs:
            message = (
                f"{len(self._runs)} runs are in progress, which is this server's limit (RESEARCH_MAX_RUNS). "
                "Try again in a few seconds."
            )
            raise ToolFailure("SERVER_BUSY", message, retryable=True, details={"retry_after_seconds": 5})
        if self._researcher is None:
            self._researcher = module.Researcher(self._options, self._settings, services=self._services)
        researcher, steps = self._researcher, list[str]()
        record = researcher.new_record(topic, options)

        async def run() -> None:
            try:
                # The record keeps the message.
                with suppress(FootnotedError):
                    await researcher.run(record, options, steps.append)
            finally:
                if not record.is_saved:
                    self._unsaved = dict([*self._unsaved.items(), (record.run_id, record)][-_UNSAVED_RUNS:])

        task = asyncio.create_task(run())
        task.add_done_callback(lambda _: self._runs.pop(record.run_id))
        self._runs[record.run_id] = _Run(record, steps, task)
        return record.run_id

    async def wait(self, run_id: str, seconds: float, on_progress: OnProgress) -> RunRecord:
        """The record when the run ends, or after `seconds`. If the last waiter is cancelled, so is the run."""
        loop = asyncio.get_running_loop()
        end = loop.time() + seconds
        if (run := self._runs.get(run_id)) is None:
            # Another process may be running it.
            while (record := await self.load(run_id)).state == "running" and loop.time() < end:
                await asyncio.sleep(min(5 * _LOOK_AGAIN, end - loop.time()))
            return record
        run.waiters += 1
        try:
            told = max(len(run.steps) - 1, 0)
            while True:
                while told < len(run.steps):
                    told += 1
                    await on_progress(told, run.steps[told - 1])
                if run.task.done() or loop.time() >= end:
                    break
                await asyncio.wait([run.task], timeout=min(_LOOK_AGAIN, end - loop.time()))
        except asyncio.CancelledError:
            if run.waiters == 1:
                run.task.cancel()
            raise
        finally:
            run.waiters -= 1
        if run.task.done() and not run.task.cancelled():
            run.task.result()
        return run.record if run.task.done() else run.record.model_copy(update={"state": "running", "brief": None})

    async def load(self, run_id: str) -> RunRecord:
        return self._unsaved.get(run_id) or await in_thread(lambda: self.store.load(run_id))

    async def aclose(self) -> None:
        tasks = [run.task for run in self._runs.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        if self._researcher:
            await self._researcher.aclose()
