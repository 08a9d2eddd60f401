"""Logfire spans for each step, tool call and model call, written to one JSON Lines file a run."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import logfire
from opentelemetry import context as otel_context
from opentelemetry.sdk.trace import ReadableSpan, SpanProcessor

from footnoted.settings import EXPORT_VARIABLES, Settings
from footnoted.store.runs import TRACE_VERSION, trace_path
from footnoted_tools.store import is_newer


class Tracer:
    def __init__(self, settings: Settings) -> None:
        self._home = settings.tools.home
        self._files = _TraceFiles(settings.redact)
        send = settings.send_traces
        settings.require_trace_destination()
        # The default scrubber erases any text with a word such as "session". Secrets are known, so they go by value.
        scrubbing = logfire.ScrubbingOptions(
            callback=lambda match: match.value, transform_string=lambda found: settings.redact(found.value)
        )
        with _without_variables(() if send else EXPORT_VARIABLES):
            # Local, so that a program that calls `research` keeps its own Logfire set-up.
            self.logfire = logfire.configure(
                local=True,
                send_to_logfire=send and bool(os.environ.get("LOGFIRE_TOKEN")),
                service_name="footnoted",
                service_version="1",
                console=False,
                metrics=False,
                fleet=False,
                # A worker's MCP client passes its span to the server, which Logfire would warn of.
                distributed_tracing=True,
                inspect_arguments=False,
                scrubbing=scrubbing if send else False,
                # A folder with no settings of Logfire's in it, which unlike the data folder can always be read.
                config_dir=Path(__file__).parent,
                data_dir=self._home / "logfire",
                additional_span_processors=[self._files],
                advanced=logfire.AdvancedOptions(pending_spans=False),
            )

    @contextmanager
    def run(self, run_id: str, topic: str) -> Iterator[None]:
        # A trace of its own, even inside a caller's span: spans are sorted into files by trace id.
        outer = otel_context.attach(otel_context.Context())
        trace_id = 0
        try:
            with self.logfire.span("research", run_id=run_id, topic=topic) as span:
                if span.context and not is_newer(path := trace_path(self._home, run_id), TRACE_VERSION):
                    trace_id = span.context.trace_id
                    self._files.paths[trace_id] = path
                    # A resumed run goes through every step again.
                    with suppress(OSError):
                        path.unlink()
                yield
        finally:
            self._files.paths.pop(trace_id, None)
            otel_context.detach(outer)

    def close(self) -> None:
        self.logfire.shutdown(timeout_millis=5000)


class _TraceFiles(SpanProcessor):
    def __init__(self, redact: Callable[[str], str]) -> None:
        self.paths: dict[int, Path] = {}
        self._redact = redact

    def on_end(self, span: ReadableSpan) -> None:
        if span.context and (path := self.paths.get(span.context.trace_id)):
            # The store reports a data folder that cannot be written; a lost trace must not lose the brief too.
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
                with path.open("a", encoding="utf-8", errors="replace") as file:
                    file.write(self._redact(json.dumps(_as_row(span), ensure_ascii=False)) + "\n")


def _as_row(span: ReadableSpan) -> dict[str, Any]:
    start, end = span.start_time or 0, span.end_time or 0
    attributes = span.attributes or {}
    return {
        "format_version": TRACE_VERSION,
        "name": attributes.get("logfire.msg", span.name),
        "span": f"{span.context.span_id:016x}" if span.context else None,
        "parent": f"{span.parent.span_id:016x}" if span.parent else None,
        "start": datetime.fromtimestamp(start / 1e9, UTC).isoformat(),
        "seconds": round((end - start) / 1e9, 3),
        "error": span.status.description,
        "attributes": {name: value for name, value in attributes.items() if not name.startswith(("logfire.", "code."))},
    }


@contextmanager
def _without_variables(names: tuple[str, ...]) -> Iterator[None]:
    hidden = {name: os.environ.pop(name) for name in names if name in os.environ}
    try:
        yield
    finally:
        os.environ.update(hidden)
