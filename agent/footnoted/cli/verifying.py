"""`research verify` and `export`."""

import argparse
import asyncio
from dataclasses import replace
from pathlib import Path

from footnoted.bundles import Bundle, is_bundle, read_bundle, write_bundle
from footnoted.cli.console import ANSWER_IS_NO, DONE, Output, progress_of, tell
from footnoted.cli.stored import stored_brief
from footnoted.errors import FootnotedError
from footnoted.render.verification import render_verification
from footnoted.verify.bundle import verify_bundle
from footnoted.verify.claims import read_claims
from footnoted.verify.findings import Verification
from footnoted.verify.report import verify_report
from footnoted.wording import counted, listed
from footnoted_tools.config import Config
from footnoted_tools.reading.formats import read_text_file
from footnoted_tools.services import Services
from footnoted_tools.settings import ToolSettings

_LARGEST_REPORT = 10 * 2**20


def verify(parsed: argparse.Namespace) -> int:
    path, output, progress = parsed.file, Output(parsed.output), progress_of(parsed)
    services = Services(replace(ToolSettings.load(Config.load()), always_live=True))
    subject = read_bundle(path) if str(path) != "-" and is_bundle(path) else read_claims(_report_text(path), path)

    async def run() -> Verification:
        try:
            if isinstance(subject, Bundle):
                return await verify_bundle(subject, services, progress, live=parsed.live)
            return await verify_report(subject, services, progress)
        finally:
            await services.aclose()

    found = asyncio.run(run())
    if parsed.output or parsed.format == "json":
        for warning in [*found.problems, *found.limitations]:
            tell(f"warning: {warning}")
    output.write(
        found.model_dump_json(indent=2) + "\n" if parsed.format == "json" else render_verification(found, path.name)
    )
    return DONE if found.holds else ANSWER_IS_NO


def export(parsed: argparse.Namespace) -> int:
    Output(parsed.output)
    brief, record = stored_brief(parsed.run_id)
    write_bundle(Bundle(brief, record.texts), parsed.output)
    if notes := [source.name for source in brief.sources if source.name]:
        tell(f"warning: The bundle holds these notes of yours in full, with their paths: {listed(notes)}")
    tell(f"Bundled {counted(len(brief.sources), 'source')}. To check the bundle: research verify {parsed.output}")
    return DONE


def _report_text(path: Path) -> str:
    if path.is_file() and path.stat().st_size > _LARGEST_REPORT:
        raise FootnotedError(f"{path} is larger than {_LARGEST_REPORT >> 20} MiB. Split it, and verify each part.")
    text = read_text_file(path)
    if not text.strip():
        raise FootnotedError(f"{path} is empty, so it has no citations. Give a report in Markdown, HTML or text.")
    if text.lstrip().startswith("{") and '"run_id"' in text[:200]:
        raise FootnotedError(
            f"{path} is a brief without its sources. Bundle them with: research export RUN_ID -o FILE.zip"
        )
    return text
