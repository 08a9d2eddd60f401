"""The checks of `research doctor`. Each provider, the notes and the model get one real call, as a run makes it."""

import asyncio
import os
import shutil
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from typing import Literal

from mcp import Client

from footnoted.errors import FootnotedError, ModelFailure
from footnoted.options import LIMITS, Options
from footnoted.run.deadline import Deadline
from footnoted.run.log import RunLog
from footnoted.run.model import Assignment
from footnoted.run.tools import connected
from footnoted.settings import ModelSettings, Settings, unused_keys
from footnoted.store.feedback import FeedbackStore
from footnoted.store.runs import RunStore
from footnoted.store.tracing import Tracer
from footnoted_tools.errors import SettingsError, ToolFailure
from footnoted_tools.local_models.cache import ModelSource, ModelUnavailable, is_ready, require_runtime
from footnoted_tools.local_models.minilm import EMBEDDER, RERANKER
from footnoted_tools.local_models.nli import NLI
from footnoted_tools.local_models.second_reranker import SECOND_RERANKER
from footnoted_tools.packs.store import PackStore
from footnoted_tools.results import DocList, SearchResults
from footnoted_tools.search_settings import QUICKEST_CURE
from footnoted_tools.server.build import build_server
from footnoted_tools.services import Services
from footnoted_tools.settings import ToolSettings, config_path, data_home, local_models_on
from footnoted_tools.text.wording import by_type, counted, listed, one_line
from footnoted_tools.threads import in_thread

# A subject that an encyclopedia, arXiv and the open web all cover.
_QUERY = "ocean tides"
_NAMED_FILES = 3
_LITTLE_ROOM_MB = 100
# For the passages of a standard run, and the brief.
_AMPLE_CONTEXT = 16_384
_LOCAL_MODELS = {
    "checker": NLI,
    "reranker": RERANKER.source,
    "second reranker": SECOND_RERANKER,
    "embedder": EMBEDDER.source,
}


@dataclass(frozen=True)
class Finding:
    name: str
    status: Literal["ok", "warning", "broken", "skipped"]
    """With a warning, runs still work."""
    detail: str
    """Unless all is well, it holds the next step too."""


def run_checks(options: Options, seconds: float) -> list[Finding]:
    # Even with no usable settings, the keys in the environment are known.
    settings = Settings(ToolSettings(home=Path()))
    try:
        settings = Settings.load(options)
        settings.require_trace_destination()
    except SettingsError as error:
        findings = [Finding("settings", "broken", str(error))]
        findings += [Finding(name, "skipped", "Correct the settings first.") for name in ("search", "model", "notes")]
    else:
        file = config_path()
        origin = f"the environment and {file}" if os.path.exists(file) else f"the environment. There is no {file}"
        findings = [Finding("settings", "ok", f"Read from {origin}.")]
        findings += asyncio.run(_check_services(settings, web=options.web, seconds=seconds))
    # These need one setting each, so they go ahead though another is wrong.
    with suppress(SettingsError):
        findings += _check_local_models(local_models_on())
    with suppress(SettingsError):
        findings.append(_check_data_folder(data_home()))
    return [replace(one, detail=one_line(settings.redact(one.detail))) for one in findings]


async def _check_services(settings: Settings, *, web: bool, seconds: float) -> list[Finding]:
    if settings.model:
        # Before any clock starts, since the import takes seconds.
        await in_thread(lambda: import_module("footnoted.llm.agents"))
    # With the local models off, nothing can start a download.
    services = Services(replace(settings.tools, local_models=False))
    try:
        async with connected(build_server(services, web=web, tools=("web_search", "list_docs"))) as client:
            findings = await asyncio.gather(
                *(_check_provider(client, name, seconds) for name in settings.tools.providers if web),
                _check_model(settings, seconds),
                _check_notes(client, settings, seconds),
            )
    finally:
        await services.aclose()
    unasked = f"Not asked, because of --no-web: {listed(settings.tools.providers)}."
    return (
        _with_the_chain(findings, settings.tools.search.chain)
        if web
        else [Finding("search", "skipped", unasked), *findings]
    )


def _with_the_chain(findings: Sequence[Finding], chain: Sequence[str]) -> list[Finding]:
    """Each service of the chain is tried, but a run needs only one."""
    names = [f"search: {name}" for name in chain]
    if len(names) < 2:
        return [*findings]
    if all(one.status == "broken" for one in findings if one.name in names):
        return [*findings, Finding("search", "broken", f"No service of the chain answered. {QUICKEST_CURE}")]
    return [
        replace(one, status="warning", detail=f"{one.detail} Runs go on with the other services.")
        if one.status == "broken" and one.name in (*names, "search: wikipedia")
        else one
        for one in findings
    ]


async def _check_provider(client: Client, provider: str, seconds: float) -> Finding:
    name, started = f"search: {provider}", time.monotonic()
    try:
        async with asyncio.timeout(seconds):
            reply = await client.call_tool("web_search", {"query": _QUERY, "provider": provider})
    except TimeoutError:
        advice = "Check its address, your network and RESEARCH_PROXY, or raise --timeout."
        return Finding(name, "broken", f"It did not answer in {seconds:g} s. {advice}")
    if reply.is_error:
        return Finding(name, "broken", ToolFailure.from_envelope(reply.structured_content).message)
    found = SearchResults.model_validate(reply.structured_content)
    detail = f'{counted(len(found.results), "result")} for "{_QUERY}" in {time.monotonic() - started:.1f} s.'
    remarks = found.limitations + ["If it covers the open web, check its engines."] * (not found.results)
    return Finding(name, "warning" if remarks else "ok", " ".join([detail, *remarks]))


async def _check_notes(client: Client, settings: Settings, seconds: float) -> Finding:
    if not settings.tools.notes:
        return Finding("notes", "skipped", "No folder is set. To search notes, pass --notes DIR or set RESEARCH_NOTES.")
    folders = listed(settings.tools.notes_as_given)
    try:
        async with asyncio.timeout(seconds):
            reply = await client.call_tool("list_docs", {"limit": 1})
    except TimeoutError:
        return Finding("notes", "warning", f"Reading {folders} took over {seconds:g} s. Run: research index DIR")
    if reply.is_error:
        return Finding("notes", "broken", ToolFailure.from_envelope(reply.structured_content).message)
    notes = DocList.model_validate(reply.structured_content)
    remarks = [f"Skipped {file.name}. {file.reason}" for file in notes.skipped[:_NAMED_FILES]]
    if unnamed := notes.skipped_count - len(remarks):
        remarks.append(f"Skipped {counted(unnamed, 'more file')}.")
    if kinds := by_type(notes.unsupported):
        remarks.append(f"Files of other types are not read ({kinds}). Save them as PDF, DOCX, CSV or text.")
    remarks += notes.incomplete
    if not notes.total:
        return Finding(
            "notes", "broken", " ".join([f"No readable document is in {folders}. Check the path.", *remarks])
        )
    detail = " ".join([f"{counted(notes.total, 'note')} in {folders}.", *remarks])
    return Finding("notes", "warning" if remarks else "ok", detail)


async def _check_model(settings: Settings, seconds: float) -> Finding:
    """A plan is the smallest request that tries the address, the key, the name and typed output."""
    if (model := settings.model) is None:
        detail = "None is set, so a run gives a dossier of quotations. For a written brief, set RESEARCH_MODEL."
        return Finding("model", "skipped", " ".join([detail, *unused_keys()]))
    from footnoted.llm.agents import open_model
    from footnoted.llm.ollama import loaded_context

    today, deadline = datetime.now(UTC).date(), Deadline(seconds)
    with closing(Tracer(replace(settings, send_traces=False))) as tracer:
        log = RunLog(tracer.logfire, lambda message: None, settings.redact)
        try:
            async with open_model(model, LIMITS["quick"], today, deadline, log, tracer.logfire) as opened:
                async with asyncio.timeout(seconds):
                    await opened.plan(Assignment(_QUERY), "the web", [], 1)
                tokens = counted(opened.usage.input_tokens + opened.usage.output_tokens, "token")
        except ModelFailure as failure:
            return Finding("model", "broken", f"{model.name}: {failure}")
        except TimeoutError:
            advice = "Check its server, or raise --timeout."
            if model.is_self_hosted:
                advice += (
                    " It may be loading, thinking (set RESEARCH_REASONING=off) or busy with another request"
                    " (Ollama takes one at a time, unless OLLAMA_NUM_PARALLEL is raised)."
                )
            return Finding("model", "broken", f"{model.name} did not answer in {seconds:g} s. {advice}")
    detail = f"{model.name} made a plan in {deadline.elapsed:.1f} s, with {tokens}."
    remarks = [*log.limitations]
    if model.is_self_hosted:
        if served := await loaded_context(model):
            remarks += _context_remarks(model, served)
        elif not model.context_tokens:
            detail += (
                " Its server does not tell its context. If that is small, raise it (for Ollama, with"
                " OLLAMA_CONTEXT_LENGTH) and set RESEARCH_CONTEXT_TOKENS to it."
            )
        if opened.has_thought and not model.reasoning:
            remarks.append(
                "It thinks before it answers, which takes time and context. To stop that, set RESEARCH_REASONING=off."
            )
    return Finding("model", "warning" if remarks else "ok", " ".join([detail, *remarks]))


def _context_remarks(model: ModelSettings, served: int) -> list[str]:
    found = f"Ollama gives it a context of {served:,} tokens"
    is_fitted = model.context_tokens is not None and model.context_tokens <= served
    if served < _AMPLE_CONTEXT:
        advice = (
            f"Start Ollama with OLLAMA_CONTEXT_LENGTH={_AMPLE_CONTEXT} or more, "
            "and set RESEARCH_CONTEXT_TOKENS to match."
        )
        meanwhile = [] if is_fitted else [f"If memory is short, set RESEARCH_CONTEXT_TOKENS={served}."]
        return [f"{found}, which holds little evidence. {advice}", *meanwhile]
    if model.context_tokens and not is_fitted:
        return [f"{found}, so it may cut a prompt that was fitted to more. Set RESEARCH_CONTEXT_TOKENS={served}."]
    return []


def _check_data_folder(home: Path) -> Finding:
    name = "data folder"
    try:
        with tempfile.TemporaryFile(dir=(existing := _nearest_existing(home)), buffering=0) as probe:
            probe.write(b"probe")
        free = shutil.disk_usage(existing).free // 10**6
        runs = len(RunStore(home).summaries())
        RunStore(home).require_sound()
        FeedbackStore(home).corrections()
        PackStore(home).count()
    except OSError as error:
        advice = "Set RESEARCH_HOME to a writable folder with free space."
        return Finding(name, "broken", f"Cannot write to {home} ({error.strerror}). {advice}")
    except FootnotedError as error:
        return Finding(name, "broken", str(error))
    if free < _LITTLE_ROOM_MB:
        return Finding(name, "warning", f"{home} has only {free} MB free. Make room, as with: research store prune")
    state = f"holds {counted(runs, 'run')}" if existing == home else "will be made by the first run"
    return Finding(name, "ok", f"{home} {state}. {free / 1000:,.1f} GB are free.")


def _check_local_models(enabled: bool) -> list[Finding]:
    if not enabled:
        detail = "RESEARCH_LOCAL_MODELS is off, so ranking and checking go by words alone. Unset it to use them."
        return [Finding("local models", "skipped", detail)]
    try:
        require_runtime()
    except ModelUnavailable as error:
        return [Finding("local models", "warning", f"Ranking and checking go by words alone. {error}")]
    return [_check_local_model(f"local model: {role}", source) for role, source in _LOCAL_MODELS.items()]


def _check_local_model(name: str, source: ModelSource) -> Finding:
    if is_ready(source):
        return Finding(name, "ok", f"{source.repository} is ready.")
    existing = _nearest_existing(source.folder.parent)
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        advice = f"Make {existing} a writable folder, and run: research models"
        return Finding(name, "broken", f"{source.repository} is not ready, and cannot be stored. {advice}")
    state = "is damaged" if os.path.exists(source.folder) else "is not downloaded yet"
    advice = f"It is fetched when first needed ({source.megabytes} MB). To do that now, run: research models"
    return Finding(name, "warning", f"{source.repository} {state}. {advice}")


def _nearest_existing(path: Path) -> Path:
    return next(folder for folder in (path, *path.parents) if os.path.lexists(folder))
