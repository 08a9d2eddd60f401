import json
import re
import sqlite3
from contextlib import closing

import pytest

from tests.samples import TOPIC

TOPICS = [TOPIC, "Who won the Vantage Cup?", "What does rye dough need?"]


@pytest.fixture
def batch(cli, dam_notes, tmp_path):
    def run(content, *options):
        (tmp_path / "topics.txt").write_bytes(content)
        return cli("batch", tmp_path / "topics.txt", "--notes", dam_notes, "--no-web", *options)

    return run


@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n\r\n", "utf-8-sig"), ("\r\n", "utf-16")])
def test_batch_prints_json_lines_in_input_order(batch, newline, encoding):
    result = batch(newline.join(TOPICS).encode(encoding), "--format", "json")
    briefs = [json.loads(line) for line in result.out.splitlines()]
    assert result.code == 0
    assert [brief["topic"] for brief in briefs] == TOPICS
    assert [brief["status"] for brief in briefs] == ["answered", "no_evidence", "answered"]


def test_batch_keeps_the_footnotes_of_its_briefs_apart(batch):
    labels = re.findall(r"^\[\^(.+?)\]:", batch("\n".join(TOPICS).encode()).out, re.M)
    assert len(labels) == len(set(labels)) > 1


def test_batch_goes_on_after_a_failed_topic(batch):
    result = batch(f"{'x' * 5000}\n{TOPIC}".encode(), "--format", "json")
    assert result.code == 1
    assert [json.loads(line)["status"] for line in result.out.splitlines()] == ["failed", "answered"]


def test_empty_batch_is_refused(batch):
    assert "holds no topics" in batch(b"\n\n").err


def test_runs_lists_newest_first(ask, cli):
    assert cli("runs", "--format", "json").json == []
    made = [ask("--format", "json", topic=topic).json["run_id"] for topic in TOPICS]
    assert [run["run_id"] for run in cli("runs", "--format", "json").json] == made[::-1]
    assert cli("runs").out.startswith(made[-1])


def test_show_prints_a_run_again_after_its_notes_are_gone(ask, cli, dam_notes):
    printed = ask().out
    (dam_notes / "dam.md").unlink()
    assert cli("show", cli("runs").out[:6]).out == printed


def test_store_of_a_newer_release_is_refused_untouched(ask, cli, home):
    ask()
    with closing(sqlite3.connect(home / "runs.db")) as database:
        database.execute("PRAGMA user_version = 99")
    before, result = (home / "runs.db").read_bytes(), cli("runs")
    assert result.code == 1
    assert "Upgrade Footnoted" in result.err
    assert (home / "runs.db").read_bytes() == before


def test_damaged_store_is_not_shown_as_empty(cli, home):
    home.mkdir()
    (home / "runs.db").write_text("not a database " * 100)
    result = cli("runs", "--format", "json")
    assert (result.code, result.out) == (1, "")
    assert "damaged" in result.err
