"""Verifies a file as what it is: a bundle, or a report."""

import asyncio
import io
import re
import sys
import zipfile
from contextlib import aclosing, suppress
from dataclasses import replace
from pathlib import Path

from footnoted.errors import FootnotedError, UsageError
from footnoted.run.log import Progress
from footnoted.store.bundles import Bundle, is_bundle, read_bundle
from footnoted.verify.bundle import verify_bundle
from footnoted.verify.claims import Report, read_report
from footnoted.verify.report import verify_report
from footnoted.verify.results import Verification
from footnoted_tools.errors import ToolFailure
from footnoted_tools.reading.files import MAX_PACKED_BYTES
from footnoted_tools.reading.formats import READING_SECONDS, is_text, read_document, with_pdf_links
from footnoted_tools.reading.isolation import pool
from footnoted_tools.reading.own_output import OWN_AUTHOR
from footnoted_tools.services import Services
from footnoted_tools.settings import ToolSettings
from footnoted_tools.text.charsets import decode

_LARGEST_REPORT = 10 * 2**20
_LONG_REPORT = 100_000
_OF_A_DOSSIER = re.compile(r"\.\s+Exact\s+quotations,\s+\d")


def verify_file(path: Path, settings: ToolSettings, progress: Progress, *, live: bool) -> Verification:
    """A path of "-" is standard input. It is read before the event loop starts, which would hold back a Ctrl-C.

    A report may cite files within the notes of `settings`.
    """
    limitations: tuple[str, ...] = ()
    subject: Bundle | Report
    if str(path) == "-" or not is_bundle(path) or _is_office_file(path):
        subject, limitations = report_in(path, has_notes=bool(settings.notes))
    elif settings.notes:
        raise UsageError("A bundle holds its sources, so it takes no --notes. To read them again, use --live.")
    else:
        subject = read_bundle(path)

    async def run() -> Verification:
        async with aclosing(Services(replace(settings, always_live=True))) as services:
            if isinstance(subject, Bundle):
                return await verify_bundle(subject, services, progress, live=live)
            return await verify_report(subject, path, services, progress)

    try:
        found = asyncio.run(run())
    except ToolFailure as failure:
        raise FootnotedError(f"Cannot read the notes. {failure.message}") from failure
    found.limitations += limitations
    return found


def report_in(path: Path, *, has_notes: bool = False) -> tuple[Report, tuple[str, ...]]:
    """With what could not be read of it."""
    try:
        with io.BytesIO(sys.stdin.buffer.read(MAX_PACKED_BYTES + 1)) if str(path) == "-" else path.open("rb") as file:
            data = file.read(MAX_PACKED_BYTES + 1)
        is_plain = is_text(data)
        if len(data) > (limit := _LARGEST_REPORT if is_plain else MAX_PACKED_BYTES):
            raise FootnotedError(f"{path} is larger than {limit >> 20} MiB. Split it, and verify each part.")
        if is_plain:
            return _parsed(decode(data), path, has_notes=has_notes, has_tags=True), ()
        document = read_document(data, label=path.name)
        document = with_pdf_links(document, data) if document.origin == "pdf" else document
        if document.author == OWN_AUTHOR and _OF_A_DOSSIER.search(document.text):
            raise FootnotedError(
                f"{path} is a dossier, and in this format its quotations cannot be told from their captions. "
                "Verify its Markdown, or its bundle: research export RUN_ID -o FILE.zip"
            )
        return _parsed(document.markdown, path, has_notes=has_notes, has_tags=False), document.limitations
    except OSError as error:
        raise FootnotedError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except ToolFailure as failure:
        raise FootnotedError(f"Cannot read {path}. {failure.message}") from failure


def _parsed(text: str, path: Path, *, has_notes: bool, has_tags: bool) -> Report:
    """A long one is read in a worker, under the time and memory caps of any document."""
    arguments = _checked(text, path), path, has_notes, has_tags
    if len(text) <= _LONG_REPORT:
        return read_report(*arguments)
    report: Report = pool.run(f"{read_report.__module__}:read_report", *arguments, seconds=READING_SECONDS)
    return report


def _is_office_file(path: Path) -> bool:
    """It is a zip too. One that is damaged goes by its name."""
    with suppress(zipfile.BadZipFile, OSError, ValueError, NotImplementedError), zipfile.ZipFile(path) as archive:
        return not {"[Content_Types].xml", "word/document.xml", "mimetype"}.isdisjoint(archive.namelist())
    return path.suffix.lower() == ".docx"


def _checked(text: str, path: Path) -> str:
    if not text.strip():
        raise FootnotedError(
            f"{path} is empty, so it has no citations. Give a report in Markdown, HTML, DOCX, PDF or text."
        )
    if text.lstrip().startswith("{") and '"run_id"' in text[:200]:
        raise FootnotedError(
            f"{path} is a brief without its sources. Bundle them with: research export RUN_ID -o FILE.zip"
        )
    return text
