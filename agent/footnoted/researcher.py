"""Gives each run its record, and stores it before the first request and however the run ends."""

import asyncio
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Self
from weakref import WeakSet

from footnoted.brief import NOT_SAVED, Brief
from footnoted.errors import FootnotedError, Interrupted
from footnoted.gather.prefetch import prefetch
from footnoted.options import Options, checked_topic
from footnoted.run.calls import WRITING, Calls, worth_retrying
from footnoted.run.deadline import Deadline
from footnoted.run.log import Progress, watched
from footnoted.run.record import PIPELINE_VERSION, RunRecord, State
from footnoted.run.reranking import load_ahead
from footnoted.settings import Settings
from footnoted.store.feedback import FeedbackStore
from footnoted.store.options import (
    options_of,
    require_resumable,
    require_sources,
    stored_options,
)
from footnoted.store.runs import RunNotFound, RunStore, load_earlier
from footnoted_tools.errors import StoreError
from footnoted_tools.services import Clock, Services, now
from footnoted_tools.threads import in_thread

if TYPE_CHECKING:
    from footnoted.run_setup import RunSetup


class Researcher:
    """Runs topics with one set of options, over one tools server."""

    def __init__(
        self,
        options: Options,
        settings: Settings | None = None,
        *,
        progress: Progress | None = None,
        clock: Clock = now,
        services: Services | None = None,
        use_feedback: bool = True,
        store: RunStore | None = None,
        asked_at: float | None = None,
        reads_anew: bool = True,
    ) -> None:
        """`services` are shared with their owner, who closes them.

        For a single run, `asked_at` is when its user began to wait, by `time.monotonic`. A run with a stored
        origin does not read anew, and so needs no sources and no earlier run.
        """
        self.interrupted = False
        self._options, self._asked_at = options, asked_at
        self._settings = settings = settings or Settings.load(options)
        if reads_anew:
            require_sources(options, settings)
        self.store = store or RunStore(settings.tools.home)
        follows = options.follow_up if reads_anew else None
        self._earlier = None if follows is None else load_earlier(self.store, follows)
        self._feedback = FeedbackStore(settings.tools.home) if use_feedback else None
        self._progress = progress or (lambda message: None)
        settings.require_trace_destination()
        self._owns_services = services is None
        self._services = services or Services(settings.tools, clock)
        self._setup: RunSetup | None = None
        self._deadlines: WeakSet[Deadline] = WeakSet()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *raised: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        if self._setup:
            self._setup.tracer.close()
        if self._owns_services:
            await self._services.aclose()

    def interrupt(self) -> None:
        """End the runs in progress with what they have."""
        self.interrupted = True
        for deadline in self._deadlines:
            deadline.interrupt()

    async def ask(self, topic: str) -> Brief:
        return await self.run(self.new_record(topic, self._options), self._options, self._progress)

    async def resume(self, record: RunRecord) -> Brief:
        return await self.run(record, options_of(record), self._progress)

    async def finish(self, run_id: str, topic: str) -> Brief:
        """Begins the run with that id, or takes it up. One that has finished is not run again."""
        try:
            record = await in_thread(lambda: self.store.load(run_id))
        except (RunNotFound, StoreError):
            # A store that cannot be used is reported when the run is saved.
            record = self.new_record(topic, self._options, run_id)
        return await self.run(record, self._options, self._progress)

    def new_record(self, topic: str, options: Options, run_id: str | None = None) -> RunRecord:
        stored = stored_options(options, self._settings, self._earlier.run_id if self._earlier else None)
        topic, started_at = checked_topic(topic), self._services.clock()
        return RunRecord(run_id=run_id or secrets.token_hex(6), topic=topic, started_at=started_at, options=stored)

    async def run(
        self, record: RunRecord, options: Options, progress: Progress, on_stored: Callable[[], object] = lambda: None
    ) -> Brief:
        """A record that was loaded from the store goes on where it stopped. It is saved however the run ends.

        The notes and the model are the researcher's own. From `on_stored` on, its id outlives the process.
        """
        with self.store.claim(record.run_id):
            if record.is_saved and (finished := self._reopen(record)):
                return finished
            record.pipeline_version = PIPELINE_VERSION
            deadline, redact = self._deadline(options), self._settings.redact
            keep_call = partial(self.store.log_call, record.run_id)
            calls = Calls(record.calls, on_kept=keep_call, open_to=WRITING if record.origin else None, redact=redact)
            state: State = "failed"
            try:
                await self._save(record)
                on_stored()
                setup = await self._ready_setup(record, options, progress)
                if self._asked_at is None:
                    # The imports are the process's, and must not cost its first run the time limit.
                    deadline.start_now()
                with setup.tracer.run(record.run_id, record.topic), watched(progress, record):
                    record.brief = await setup.research(record, options, calls, deadline, progress)
                state = "interrupted" if deadline.interrupted else "finished"
                return record.brief
            except (Interrupted, asyncio.CancelledError):
                state = "interrupted"
                # Quitting at the plan ends a batch too.
                self.interrupted |= deadline.interrupted
                raise
            except FootnotedError as error:
                record.error = redact(str(error))
                raise
            finally:
                record.state = state
                inherited = record.time_limit_met if record.origin else None
                record.time_limit_met = inherited or (deadline.seconds if deadline.was_met else None)
                if (problem := await self._save(record)) and record.brief:
                    record.brief.limitations.append(f"{NOT_SAVED} {problem}")

    async def rebuild(self, record: RunRecord) -> Brief:
        """From its calls alone. Nothing is stored."""
        options = replace(options_of(record), timeout=None)
        calls, progress = Calls(dict(record.calls), open_to=()), self._progress
        setup = await self._ready_setup(record, options, progress)
        with watched(progress, record):
            return await setup.research(record.reopened(), options, calls, self._deadline(options), progress)

    def _reopen(self, record: RunRecord) -> Brief | None:
        """Returns the brief, if another process has finished the run meanwhile."""
        stored = self.store.load(record.run_id)
        if stored.state != "finished":
            require_resumable(stored, self._settings)
            calls = self.store.calls_of(stored)
            if (origin := stored.origin) and stored.pipeline_version != PIPELINE_VERSION:
                # It may read nothing anew, and the calls that it took over need not fit this pipeline.
                with suppress(RunNotFound):
                    origin = origin if origin.brief else self.store.load(origin.run_id).as_origin()
                    stored.origin = origin.model_copy(update={"is_rebuilt": False})
            stored = stored.reopened()
            stored.calls = worth_retrying(calls) if record.state == "failed" and not record.origin else calls
        vars(record).update(vars(stored))
        return record.brief

    def _deadline(self, options: Options) -> Deadline:
        has_model = self._settings.model and not options.for_assistant
        usual = options.limits.brief_seconds if has_model else options.limits.dossier_seconds
        deadline = Deadline(options.timeout or usual, self._asked_at, 0 if options.timeout else options.limits.replies)
        deadline.interrupted = self.interrupted
        self._deadlines.add(deadline)
        return deadline

    async def _ready_setup(self, record: RunRecord, options: Options, progress: Progress) -> "RunSetup":
        """The imports take a second or more. Meanwhile the local models load, and a single run begins on the web."""
        if self._setup is None:
            settings, services = self._settings, self._services
            has_model = settings.model is not None and not options.for_assistant
            load_ahead(record.topic, services, progress, checker=has_model)
            is_alone = self._asked_at is not None and not record.calls
            early = asyncio.ensure_future(prefetch(record.topic, options, settings, services)) if is_alone else None
            try:
                module = await in_thread(lambda: import_module("footnoted.run_setup"))
            finally:
                # Whatever has not been begun by now, the run begins itself.
                if early:
                    early.cancel()
            self._setup = self._setup or module.RunSetup(settings, services, self._earlier, self._feedback)
        return self._setup

    async def _save(self, record: RunRecord) -> StoreError | None:
        """On a thread, since another process may hold the store. A cancelled run still waits for it."""
        record.is_saved = False
        saving = asyncio.ensure_future(in_thread(lambda: self.store.save(record)))
        try:
            await asyncio.shield(saving)
        except asyncio.CancelledError:
            await asyncio.wait([saving])
            raise
        except StoreError as error:
            return error
        finally:
            record.is_saved = saving.done() and not saving.cancelled() and not saving.exception()
        return None
