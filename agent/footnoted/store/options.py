"""Sets a stored run up again, to resume it or to replay it."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Any
from urllib.request import url2pathname

from footnoted.errors import RunFailed, UsageError
from footnoted.filters import Filters
from footnoted.options import Options
from footnoted.run.record import RunRecord
from footnoted.settings import ModelSettings, Settings, without_credentials
from footnoted_tools.config import read, read_one
from footnoted_tools.settings import ToolSettings

CARRIERS = "carriers"
"""Among the calls of a run that went to another machine: which services saw what on the way."""


def require_sources(options: Options, settings: Settings) -> None:
    if not (options.web or options.urls or settings.tools.notes or options.follow_up is not None):
        raise UsageError("With --no-web there is nothing to read. Add --notes DIR or --url URL.")


_LATER_OPTIONS = ("for_assistant", "outline", "instructions", "language", "context_tokens", "reasoning")
"""Than the first release."""


def stored_options(options: Options, settings: Settings, follows: str | None) -> dict[str, Any]:
    """All that shapes a run, from the flags or the environment. It holds no key and no address of a service."""
    model = None if options.for_assistant else settings.model
    return {
        **{field.name: getattr(options, field.name) for field in fields(options)},
        **settings.filters.as_options(),
        "notes": [folder.as_uri() for folder in settings.tools.notes],
        "urls": [without_credentials(url) for url in options.urls],
        "follow_up": follows,
        "outline": [*options.outline],
        "providers": [*settings.tools.providers],
        "model": model.name if model else "none",
        "own_server": bool(model and model.base_url),
        "max_tokens": model.max_tokens if model else None,
        "max_requests": model.max_requests if model else None,
        "context_tokens": model.context_tokens if model else None,
        "reasoning": model.reasoning if model else None,
        "local_models": settings.tools.local_models,
        "second_judge": settings.second_judge,
    }


def batch_options(options: Options, settings: Settings) -> dict[str, Any]:
    """What tells one batch from another. A new option or a new default must not lose a batch that is under way."""
    stored = stored_options(options, settings, options.follow_up)
    stored["second_judge"] = read(Settings).get("second_judge", False)
    if not read_one(ToolSettings, "providers") and settings.tools.search.chain:
        stored["providers"] = ["duckduckgo", "wikipedia"]
    return {name: value for name, value in stored.items() if value or name not in _LATER_OPTIONS}


def options_of(record: RunRecord) -> Options:
    stored = {field.name: record.options[field.name] for field in fields(Options) if field.name in record.options}
    values: dict[str, Any] = {name: tuple(one) if isinstance(one, list) else one for name, one in stored.items()}
    # With its host, which a folder on a Windows share has.
    notes = tuple(Path(url2pathname(uri.removeprefix("file:"))) for uri in values.pop("notes", ()))
    return Options(**values, notes=notes)


def settings_of(record: RunRecord, model: str) -> Settings:
    """The run's own notes and filters, with the keys and servers of the environment."""
    options = options_of(record)
    now = Settings.load(Options(model=model, max_tokens=options.max_tokens, max_requests=options.max_requests))
    # The ranking chose what was read next, so it has to be the same.
    local_models = record.options.get("local_models", now.tools.local_models)
    tools = replace(now.tools, notes=tuple(map(Path, options.notes)), local_models=local_models)
    # A run from before the default grew keeps to the services that it began with.
    if tools.search.chain and set(used := record.options.get("providers") or tools.providers) <= set(tools.providers):
        tools = replace(tools, providers=tuple(used))
    return replace(
        now,
        tools=tools,
        filters=Filters.of(options),
        second_judge=bool(record.options.get("second_judge")),
    )


def recorded_model(options: dict[str, Any]) -> ModelSettings | None:
    """For a model that is not asked again."""
    name = options.get("model", "none")
    model = ModelSettings(name, None, None, options.get("max_tokens"), options.get("max_requests"))
    return None if name == "none" else as_started(model, options)


def as_started(model: ModelSettings, options: dict[str, Any]) -> ModelSettings:
    """With another context or reasoning, a run would ask for something else than it has on record."""
    return replace(model, context_tokens=options.get("context_tokens"), reasoning=options.get("reasoning"))


def could_have_started(record: RunRecord, options: Options, settings: Settings) -> bool:
    """A server must not be led to other notes, sites or models than its own by a run that it finds in the store."""
    if record.options.get("for_assistant"):
        options = replace(options, for_assistant=True, plan=record.options["plan"])
    own, stored = stored_options(options, settings, None), record.options
    reach = ("notes", "urls", "model", "own_server", "follow_up", "plan", *settings.filters.as_options())
    is_alike = all((own[name] or None) == (stored.get(name) or None) for name in reach)
    return is_alike and not record.origin and (options.web or not stored.get("web"))


def require_resumable(record: RunRecord, settings: Settings) -> None:
    """The rest of a run must not go to a service that its start was kept from."""
    stored, advice = record.options, f"and run again: research resume {record.run_id}"
    if settings.model and stored.get("own_server") and not settings.model.base_url:
        raise RunFailed(f"Run {record.run_id} used a model server of your own. Set RESEARCH_BASE_URL to it, {advice}")
    if record.origin:
        return
    used = stored.get("providers", settings.tools.providers)
    if stored.get("web") and set(settings.tools.providers) != set(used):
        raise RunFailed(
            f"Run {record.run_id} searched with {', '.join(used)}, and the settings now name "
            f"{', '.join(settings.tools.providers)}. Set RESEARCH_SEARCH or SEARXNG_URL as it was, {advice}"
        )
    for folder in (folder for folder in settings.tools.notes if not folder.is_dir()):
        raise RunFailed(f"Run {record.run_id} reads the notes in {folder}, which is gone. Put it back, {advice}")
