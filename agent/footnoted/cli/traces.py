"""`research show RUN_ID --trace`."""

import argparse
import json
from contextlib import suppress

from pydantic import ValidationError

from footnoted.cli.console import DONE, Output, tell
from footnoted.errors import FootnotedError, UsageError
from footnoted.render.trace import Span, render_trace, trace_tree
from footnoted.runs import open_store, trace_path
from footnoted.wording import counted

SCHEMA_VERSION = 1


def show_trace(parsed: argparse.Namespace) -> int:
    """A run that failed has no brief, but it has a trace."""
    if parsed.format == "html":
        raise UsageError("A trace has no HTML form. Use --format md or --format json.")
    output, store = Output(parsed.output), open_store()
    run_id = store.load(parsed.run_id).run_id
    path = trace_path(store.path.parent, run_id)
    try:
        lines = path.read_bytes().splitlines()
    except OSError as error:
        raise FootnotedError(f"Cannot read the trace {path} ({error.strerror}). Run the topic again.") from error
    spans = []
    for line in lines:
        with suppress(ValidationError):
            spans.append(Span.model_validate_json(line))
    if not (spans and (roots := trace_tree(spans))):
        raise FootnotedError(f"{path} is damaged, or from a newer release. Upgrade Footnoted, or run the topic again.")
    if unread := len(lines) - len(spans):
        tell(f"warning: Left out {counted(unread, 'damaged line')} of {path}.")
    if all(span.parent for span in spans):
        tell("warning: The run was stopped or is still running, so only the steps that ended are shown.")
    if parsed.format == "json":
        tree = {"schema_version": SCHEMA_VERSION, "run_id": run_id, "spans": [root.model_dump() for root in roots]}
        output.write(json.dumps(tree, indent=2, ensure_ascii=False) + "\n")
    else:
        output.write(render_trace(roots))
    return DONE
