"""Reads a run's trace back from its file."""

from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from footnoted.errors import FootnotedError
from footnoted.render.trace import Node, Span, trace_tree
from footnoted.wording import counted


def read_trace(path: Path) -> tuple[list[Node], list[str]]:
    """Its roots, and a warning for each way in which it is not whole."""
    try:
        lines = path.read_bytes().splitlines()
    except OSError as error:
        raise FootnotedError(f"Cannot read the trace {path} ({error.strerror}). Run the topic again.") from error
    spans, warnings = [], []
    for line in lines:
        with suppress(ValidationError):
            spans.append(Span.model_validate_json(line))
    if not (spans and (roots := trace_tree(spans))):
        raise FootnotedError(f"{path} is damaged, or from a newer release. Upgrade Footnoted, or run the topic again.")
    if unread := len(lines) - len(spans):
        warnings.append(f"Left out {counted(unread, 'damaged line')} of {path}.")
    if all(span.parent for span in spans):
        warnings.append("The run was stopped or is still running, so only the steps that ended are shown.")
    return roots, warnings
