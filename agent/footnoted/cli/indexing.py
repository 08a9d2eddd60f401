"""`research index` and `research models`: slow work, done ahead of the searches that gain from it."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import click

from footnoted.cli.command import Command
from footnoted.cli.console import DONE, plain_progress, tell
from footnoted.cli.shared_options import complete_folder, quiet_option
from footnoted.errors import FootnotedError, Interrupted, UsageError
from footnoted_tools.text.wording import by_type, counted

if TYPE_CHECKING:
    from footnoted_tools.results import Indexed
    from footnoted_tools.settings import ToolSettings

_REPORT_SECONDS = 5


@click.command(
    cls=Command,
    epilog="""
    Examples:
      research index ~/notes
      research index ~/notes ~/papers -q
    """,
)
@click.argument("folders", nargs=-1, metavar="[DIR]...", shell_complete=complete_folder)
@quiet_option
def index(folders: tuple[str, ...], quiet: bool) -> int:
    """Embed folders of notes or a collection, @NAME, so that they are searched by meaning too.

    The default is RESEARCH_NOTES. It goes on where it last stopped.
    """
    from footnoted_tools.local_models.cache import ModelUnavailable, require_runtime
    from footnoted_tools.settings import ToolSettings

    settings = ToolSettings.load(notes=folders, argument="DIR")
    if not settings.notes:
        raise UsageError("There is nothing to index. Name a folder of notes, or set RESEARCH_NOTES.")
    no_embeddings = "No embeddings were made, since RESEARCH_LOCAL_MODELS is off."
    if settings.local_models:
        try:
            require_runtime()
        except ModelUnavailable as error:
            settings, no_embeddings = replace(settings, local_models=False), f"No embeddings were made. {error}"
    try:
        indexed = prepare_notes(settings, plain_progress(quiet))
    except KeyboardInterrupt:
        raise Interrupted("Interrupted. What was done is kept, and the same command goes on from there.") from None
    for file in indexed.skipped:
        tell(f"warning: Skipped {file.name}. {file.reason}")
    if unnamed := indexed.skipped_count - len(indexed.skipped):
        tell(f"warning: Skipped {counted(unnamed, 'more file')}.")
    if kinds := by_type(indexed.unsupported):
        tell(f"warning: Files of other types were not read ({kinds}). Save them as PDF, DOCX, CSV or text.")
    if not indexed.passages:
        raise FootnotedError("The folder holds no readable document. Check its path.")
    embedded = no_embeddings if indexed.embedded is None else f"All have embeddings, {indexed.embedded:,} of them new."
    print(f"Indexed {counted(indexed.notes, 'note')} in {counted(indexed.passages, 'passage')}. {embedded}")
    return DONE


def prepare_notes(settings: ToolSettings, progress: Callable[[str], None]) -> Indexed:
    """Indexes and embeds notes ahead of any search, and tells how far that is."""
    from footnoted_tools.reading.ocr import scans
    from footnoted_tools.services import Services

    started = told = 0.0

    def embedded(done: int, total: int) -> None:
        nonlocal started, told
        now = time.monotonic()
        if not started or done == total or now >= told + _REPORT_SECONDS:
            left = f", about {math.ceil((now - started) / done * (total - done) / 60)} min left"
            progress(f"Embedded {done:,} of {counted(total, 'passage')}{left if started and done < total else ''}")
            started, told = started or now, now

    def count_files() -> None:
        while not finished.wait(_REPORT_SECONDS):
            if files := notes.files_read:
                progress(f"Reading the notes: {files[0]:,} of {counted(files[1], 'file')}{scans.progress}")

    notes, finished = Services(settings).notes, threading.Event()
    threading.Thread(target=count_files, daemon=True).start()
    try:
        return notes.prepare(progress, embedded)
    finally:
        finished.set()
        notes.close()


@click.command(
    cls=Command,
    epilog="""
    Examples:
      research models
    """,
)
def models() -> int:
    """Download and prepare the local models, for later use offline."""
    from footnoted_tools.local_models.minilm import EMBEDDER, RERANKER, load_minilm
    from footnoted_tools.local_models.nli import NLI, load_nli
    from footnoted_tools.local_models.second_reranker import SECOND_RERANKER, load_cross_encoder
    from footnoted_tools.settings import local_models_on

    if not local_models_on():
        raise FootnotedError("RESEARCH_LOCAL_MODELS is off, so nothing was downloaded. Unset it first.")
    for model, load in (
        (NLI, load_nli),
        (RERANKER.source, partial(load_minilm, RERANKER)),
        (SECOND_RERANKER, load_cross_encoder),
        (EMBEDDER.source, partial(load_minilm, EMBEDDER)),
    ):
        load(tell)
        print(f"{model.repository} is ready in {model.folder}")
    return DONE
