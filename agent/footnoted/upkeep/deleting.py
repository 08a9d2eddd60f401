"""Deletes runs, with an eye on what refers to them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from footnoted.errors import FootnotedError
from footnoted.feedback.store import FeedbackStore
from footnoted.runs import RunStore
from footnoted.wording import listed
from footnoted_tools.errors import StoreError


@dataclass(frozen=True)
class Deleted:
    run_ids: list[str]
    source_texts: int
    follow_ups: list[str]
    """They stay, and can no longer be resumed or replayed."""
    corrections: list[str]
    """They were given on these runs, and go on applying."""
    is_compacted: bool


def delete_runs(home: Path, given: Sequence[str], *, force: bool) -> Deleted:
    """All or none. Without `force`, a run that has been followed up goes only together with its follow-ups."""
    store = RunStore(home)
    run_ids = list(dict.fromkeys(map(store.whole_id, given)))
    follow_ups = []
    for run_id in run_ids:
        later = [one for one in store.follow_ups(run_id) if one not in run_ids]
        if later and not force:
            raise FootnotedError(
                f"Run {run_id} was followed up by {listed(later)}, which could not be resumed or replayed without it. "
                "Nothing was deleted. Delete them together, or add --force."
            )
        follow_ups += later
    texts = store.delete(run_ids)
    corrections, is_compacted = [], False
    # The runs are gone by now, and the user has to hear that whatever else fails.
    with suppress(StoreError):
        is_compacted = store.compact()
    with suppress(StoreError):
        corrections = [one.id for one in FeedbackStore(home).corrections() if one.run_id in run_ids]
    return Deleted(run_ids, texts, follow_ups, corrections, is_compacted)
