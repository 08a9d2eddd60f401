"""Gives a run its tools, models and trace. These are the slow imports, so a run is stored before they begin."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from importlib import import_module

from footnoted.brief import Brief
from footnoted.feedback.choosing import corrections_for
from footnoted.options import Options
from footnoted.pipeline import research
from footnoted.plan.subject import subject_for
from footnoted.run import Models, Run
from footnoted.run.calls import Calls
from footnoted.run.deadline import Deadline
from footnoted.run.log import Progress, RunLog
from footnoted.run.model import LanguageModel
from footnoted.run.record import RunRecord
from footnoted.run.reranking import Reranking
from footnoted.run.source_filter import SourceFilter
from footnoted.run.stalls import ending_stalls
from footnoted.run.tools import TOOLS_USED, Tools, connected
from footnoted.run.trust import Trust
from footnoted.settings import ModelSettings, Settings
from footnoted.store.feedback import FeedbackStore
from footnoted.store.options import CARRIERS, as_started, recorded_model
from footnoted.store.tracing import Tracer
from footnoted_tools.search_settings import SPECIALISTS
from footnoted_tools.server.build import build_server
from footnoted_tools.services import Services
from footnoted_tools.threads import in_thread


class RunSetup:
    def __init__(
        self, settings: Settings, services: Services, earlier: RunRecord | None, feedback: FeedbackStore | None
    ) -> None:
        self._settings, self._services, self._earlier, self._feedback = settings, services, earlier, feedback
        self.tracer = Tracer(settings)
        self._server = build_server(services, tools=TOOLS_USED, sites=settings.filters.sites)

    async def research(
        self, record: RunRecord, options: Options, calls: Calls, deadline: Deadline, progress: Progress
    ) -> Brief:
        """Sets up the `Run`, and puts it through the pipeline."""
        settings, today, log = self._settings, record.started_at.date(), self._log(record, calls, progress)
        record.subject = subject_for(record.topic, self._earlier)
        notes, search_services = settings.tools.notes, self._search_services(options, calls, log)
        if record.origin and record.stored_origin:
            notes, search_services, record.subject = (), [], record.origin.subject
        async with (
            ending_stalls(calls, record, deadline),
            connected(self._server) as client,
            self._models(record, options, calls, deadline, log) as models,
        ):
            corrections, problem = await in_thread(
                lambda: corrections_for(record, self._earlier, self._feedback, calls)
            )
            if problem:
                log.limit(problem)
            tools = Tools(
                client,
                log,
                record,
                calls,
                notes=notes,
                search_services=search_services,
                specialists=self._specialists(calls) if search_services and models.planner else None,
                filters=SourceFilter(settings.filters, today),
                trust=Trust(corrections, notes),
                with_links=models.planner is not None,
            )
            return await research(Run(record, options, tools, models, deadline, log, corrections, self._earlier))

    def _search_services(self, options: Options, calls: Calls, log: RunLog) -> list[str]:
        sites = self._settings.filters.sites
        usable = [one.label for one in self._services.providers if options.web and sites.can_use(one.name)]
        if not (usable := calls.decided("searches", usable)) and options.web:
            log.limit("The web was not searched: no search provider covers the sites that the filter allows.")
        return usable

    def _specialists(self, calls: Calls) -> dict[str, str]:
        sites, every = self._settings.filters.sites, [*self._services.providers, *self._services.providers_on_request]
        usable = {one.name: one.label for one in every if one.name in SPECIALISTS and sites.can_use(one.name)}
        return calls.decided("specialists", usable)

    def _log(self, record: RunRecord, calls: Calls, progress: Progress) -> RunLog:
        """With what there is to tell before the first step."""
        log = RunLog(self.tracer.logfire, progress, self._settings.redact)
        if calls.decided("sends traces", self._settings.send_traces):
            log.disclose("The tracing service", "the whole trace, with the topic and any passages sent to a model")
        for service, what in calls.outcomes.get(CARRIERS, {}).get("result", []):
            log.disclose(service, what)
        if record.origin:
            log.limit(f"Written again from the evidence of run {record.origin.run_id}. No source was read anew.")
        return log

    @asynccontextmanager
    async def _models(
        self, record: RunRecord, options: Options, calls: Calls, deadline: Deadline, log: RunLog
    ) -> AsyncIterator[Models]:
        services, own = self._services, None if options.for_assistant else self._settings.model
        own = as_started(own, record.options) if own else None
        async with AsyncExitStack() as in_use:

            async def opened(settings: ModelSettings, role: str) -> LanguageModel:
                services.checker.load_ahead(log.report)
                # The import takes seconds, in which a server must go on answering.
                await in_thread(lambda: import_module("footnoted.llm.agents"))
                from footnoted.llm.agents import open_model

                today, spans = record.started_at.date(), self.tracer.logfire
                opening = open_model(settings, options.limits, today, deadline, log, spans, calls, role)
                model = await in_use.enter_async_context(opening)
                log.report_spending(lambda: model.usage)
                return model

            ranking = Reranking(record.topic, services, 2 if options.depth == "deep" else 1, deadline, log, calls)
            in_use.callback(ranking.close)
            planner = writer = None
            planning = recorded_model(record.origin.options) if record.origin else own
            if planning and not record.stored_origin:
                planner = writer = await opened(planning, "planner")
            if record.origin:
                writer = await opened(own, "writer") if own else None
            second_judge = writer if self._settings.second_judge else None
            yield Models(own.name if own else None, planner, writer, second_judge, ranking, services.checker)
