"""Sets up what runs share, and gives each run its record."""

import asyncio
import os
import secrets
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, closing
from dataclasses import asdict
from datetime import date
from importlib import import_module
from typing import Self

from footnoted.author import Author
from footnoted.brief import Brief
from footnoted.deadline import Deadline
from footnoted.errors import FootnotedError, Interrupted, UsageError
from footnoted.feedback.applying import Feedback
from footnoted.feedback.store import FeedbackStore
from footnoted.journal import Journal, Progress, watched
from footnoted.options import Depth, Options, checked_topic
from footnoted.pipeline import run_pipeline
from footnoted.record import RunRecord
from footnoted.runs import RunStore
from footnoted.settings import Settings, without_credentials
from footnoted.steering.course import Course
from footnoted.steering.earlier import load_earlier
from footnoted.steering.screen import Screen
from footnoted.steps.checking import Checking
from footnoted.steps.gather import Reach
from footnoted.steps.ranking import Ranking
from footnoted.tools import TOOLS_USED, Tools, connected
from footnoted.tracing import Tracer
from footnoted_tools.errors import StoreError
from footnoted_tools.server import build_server
from footnoted_tools.services import Clock, Services, now
from footnoted_tools.threads import in_thread

Folder = str | os.PathLike[str]


async def research(
    topic: str,
    *,
    notes: Folder | Iterable[Folder] = (),
    url: str | Iterable[str] = (),
    urls: Iterable[str] = (),
    web: bool = True,
    no_web: bool = False,
    model: str | None = None,
    strict: bool = False,
    depth: Depth = "standard",
    max_words: int | None = None,
    timeout: float | None = None,
    max_tokens: int | None = None,
    max_requests: int | None = None,
    include_site: str | Iterable[str] = (),
    exclude_site: str | Iterable[str] = (),
    time_range: str | None = None,
    since: str | date | None = None,
    until: str | date | None = None,
    plan: bool | str | Iterable[str] = False,
    follow_up: str | None = None,
    progress: Progress | None = None,
) -> Brief:
    """Research a topic and store the run. The keywords are the options of the `research` command.

    "No evidence" is returned as a brief with that status. Where the command would exit with 1 or 2, this raises
    `FootnotedError`.
    """
    options = Options(
        notes=(notes,) if isinstance(notes, str | os.PathLike) else tuple(notes),
        urls=(*([url] if isinstance(url, str) else url), *urls),
        web=web and not no_web,
        model=model,
        strict=strict,
        depth=depth,
        max_words=max_words,
        timeout=timeout,
        max_tokens=max_tokens,
        max_requests=max_requests,
        include_site=(include_site,) if isinstance(include_site, str) else tuple(include_site),
        exclude_site=(exclude_site,) if isinstance(exclude_site, str) else tuple(exclude_site),
        time_range=time_range,
        since=None if since is None else str(since),
        until=None if until is None else str(until),
        plan=plan if isinstance(plan, bool) else tuple(plan.splitlines() if isinstance(plan, str) else plan),
        follow_up=follow_up,
    )
    topic = checked_topic(topic)
    async with Researcher(options, progress=progress) as researcher:
        return await researcher.ask(topic)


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
    ) -> None:
        """`services` are shared with their owner, who closes them."""
        self.interrupted = False
        self._options = options
        self._settings = settings = settings or Settings.load(options)
        if not (options.web or options.urls or settings.tools.notes or options.follow_up is not None):
            raise UsageError("With --no-web there is nothing to read. Add --notes DIR or --url URL.")
        self.store = RunStore(settings.tools.home)
        self._earlier = None if options.follow_up is None else load_earlier(self.store, options.follow_up)
        self._feedback = FeedbackStore(settings.tools.home) if use_feedback else None
        self._progress = progress or (lambda message: None)
        self._tracer = Tracer(settings)
        self._owns_services = services is None
        self._services = services or Services(settings.tools, clock)
        self._server = build_server(self._services, tools=TOOLS_USED, sites=settings.filters.sites)
        self._deadlines: set[Deadline] = set()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *raised: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        self._tracer.close()
        if self._owns_services:
            await self._services.aclose()

    def interrupt(self) -> None:
        """End the runs in progress with what they have."""
        self.interrupted = True
        for deadline in self._deadlines:
            deadline.interrupt()

    async def ask(self, topic: str) -> Brief:
        return await self.run(self.new_record(topic, self._options), self._options, self._progress)

    def new_record(self, topic: str, options: Options) -> RunRecord:
        stored = asdict(options) | {
            "notes": [folder.as_uri() for folder in self._settings.tools.notes],
            "urls": [without_credentials(url) for url in options.urls],
            "model": self._settings.model.name if self._settings.model else "none",
            "follow_up": self._earlier and self._earlier.run_id,
            **self._settings.filters.as_options(),
        }
        topic, started_at = checked_topic(topic), self._services.clock()
        return RunRecord(run_id=secrets.token_hex(6), topic=topic, started_at=started_at, options=stored)

    async def run(self, record: RunRecord, options: Options, progress: Progress) -> Brief:
        """The record is saved however the run ends. The notes and the model are the researcher's own."""
        limits = options.limits
        deadline = Deadline(
            options.timeout or (limits.brief_seconds if self._settings.model else limits.dossier_seconds)
        )
        deadline.interrupted = self.interrupted
        with self.store.claim(record.run_id):
            self._save(record)
            self._deadlines.add(deadline)
            record.state = "failed"
            try:
                with self._tracer.run(record.run_id, record.topic), watched(progress, record):
                    record.brief = await self._brief(record, options, deadline, progress)
                record.state = "interrupted" if deadline.interrupted else "finished"
                return record.brief
            except (Interrupted, asyncio.CancelledError):
                record.state = "interrupted"
                # Quitting at the plan ends a batch too.
                self.interrupted |= deadline.interrupted
                raise
            except FootnotedError as error:
                record.error = self._settings.redact(str(error))
                raise
            finally:
                self._deadlines.discard(deadline)
                if (problem := self._save(record)) and record.brief:
                    record.brief.limitations.append(f"This run was not saved. {problem}")

    async def _brief(self, record: RunRecord, options: Options, deadline: Deadline, progress: Progress) -> Brief:
        settings = self._settings
        journal = Journal(self._tracer.logfire, progress, settings.redact)
        if settings.send_traces:
            journal.disclose("The tracing service", "the whole trace, with the topic and any passages sent to a model")
        sites, screen = settings.filters.sites, Screen(settings.filters, record.started_at.date())
        searches = [one.label for one in self._services.providers if options.web and sites.can_use(one.name)]
        if options.web and not searches:
            journal.limit("The web was not searched: no search provider covers the sites that the filter allows.")
        reach = Reach(
            bool(settings.tools.notes), searches, Course(record, options, self._earlier, settings.tools.notes)
        )
        scale = 2 if options.depth == "deep" else 1
        with closing(Ranking(record.topic, self._services.reranker, scale, deadline, journal)) as ranking:
            async with connected(self._server) as client, self._author(options, deadline, journal) as author:
                second_judge = author if settings.second_judge else None
                checking = Checking(record.topic, self._services.checker, second_judge, deadline, journal)
                feedback = await in_thread(lambda: Feedback(record, reach.course, self._feedback, journal))
                tools = feedback.screened(Tools(client, journal, record, screen))
                brief = await run_pipeline(
                    record, options, reach, tools, author, ranking, checking, feedback, deadline, journal
                )
        screen.report_in(brief)
        feedback.report_in(brief, options)
        brief.model = settings.model.name if settings.model else None
        if checking.checker:
            brief.checker = record.checker = checking.checker.name + f" + {brief.model}" * bool(
                checking.second_opinions
            )
        return brief

    def _save(self, record: RunRecord) -> StoreError | None:
        record.is_saved = False
        try:
            self.store.save(record)
        except StoreError as error:
            return error
        record.is_saved = True
        return None

    @asynccontextmanager
    async def _author(self, options: Options, deadline: Deadline, journal: Journal) -> AsyncIterator[Author | None]:
        model = self._settings.model
        if model is None:
            yield None
            return
        journal.report(f"Planning with {model.name}")
        self._services.checker.load_ahead()
        # The import takes seconds, in which a server must go on answering.
        await in_thread(lambda: import_module("footnoted.llm.agents"))
        from footnoted.llm.agents import open_author

        today = self._services.clock().date()
        async with open_author(model, options.limits, today, deadline, journal, self._tracer.logfire) as author:
            journal.report_spending(lambda: author.usage)
            yield author
