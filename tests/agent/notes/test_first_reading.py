"""The first question to a folder that takes long to read."""

import os
import re
import signal
import threading
import time
from dataclasses import replace

import pytest

from footnoted.gather import indexing
from footnoted.options import LIMITS
from footnoted_tools.notes import reader, rows
from footnoted_tools.reading import files
from tests.agent.server.test_research import call, editor
from tests.samples import FINDING, TOPIC, write_files


@pytest.fixture
def slow(dam_notes, monkeypatch):
    """Reading the folder takes 4 s, and the default deadline is 3 s. Gives the files that were read."""
    write_files(dam_notes, {f"day-{n}.md": f"It rained on day {n}." for n in range(38)})
    monkeypatch.setitem(LIMITS, "standard", replace(LIMITS["standard"], dossier_seconds=3))
    read = []

    def read_slowly(path):
        time.sleep(0.4)
        read.append(path)
        return files.read_note(path)

    monkeypatch.setattr(rows, "read_note", read_slowly)
    return read


def test_reading_shows_progress_and_the_default_deadline_starts_after_it(ask, cli, slow):
    result = ask("--format", "json")
    assert result.code == 0
    assert "time ran out" not in result.out
    assert FINDING in result.json["claims"][0]["text"]
    assert re.search(r"Reading the notes: \d+ of 40 files", result.err)
    assert result.json["usage"]["seconds"] >= 4
    replayed = cli("replay", result.json["run_id"])
    assert (replayed.code, len(slow)) == (0, 40)


def test_index_counts_the_files_as_it_reads(cli, dam_notes, slow, monkeypatch):
    monkeypatch.setattr("footnoted.cli.indexing._REPORT_SECONDS", 0.5)
    result = cli("index", dam_notes)
    assert re.search(r"Reading the notes: [1-9]\d? of 40 files", result.err)
    assert result.out.startswith("Indexed 40 notes")


def test_the_users_timeout_bounds_the_reading_too(ask, slow):
    result = ask("--timeout", "2")
    assert result.code == 1
    assert "Reading the notes: " in result.err
    assert "time ran out (the limit is 2 s)" in result.err


def test_ctrl_c_stops_the_reading_and_keeps_what_was_indexed(ask, slow, monkeypatch):
    read_slowly, once = rows.read_note, threading.Lock()

    def interrupting(path):
        if len(slow) >= 24 and once.acquire(blocking=False):
            os.kill(os.getpid(), signal.SIGINT)
        return read_slowly(path)

    monkeypatch.setattr(rows, "read_note", interrupting)
    assert ask().code == 130
    assert len(slow) < 40
    slow.clear()
    assert ask().code == 0
    assert len(slow) < 40


def test_a_file_that_hangs_does_not_hold_the_run(ask, slow, monkeypatch):
    release = threading.Event()

    def hanging(path):
        assert not path.endswith("bread.md") or release.wait(60)
        return files.read_note(path)

    monkeypatch.setattr(rows, "read_note", hanging)
    monkeypatch.setattr(reader, "PATIENCE_SECONDS", 0.6)
    monkeypatch.setattr(indexing, "STALL_SECONDS", 1.5)
    result = ask()
    release.set()
    assert FINDING in result.out
    assert "Skipped the note bread.md. It takes long" in result.out


@pytest.mark.anyio
async def test_an_editor_gets_its_run_id_while_the_folder_is_read(dam_notes, slow):
    async with editor(dam_notes) as client:
        started = await call(client, "research", topic=TOPIC, wait_seconds=1)
        assert started["status"] == "running"
        assert FINDING in (await call(client, "get_research", run_id=started["run_id"]))["markdown"]
