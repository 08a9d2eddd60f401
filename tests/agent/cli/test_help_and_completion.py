import os
import shlex
import shutil
import subprocess
import sys

import pytest

from footnoted.cli.arguments import COMMANDS, parse
from tests.samples import TOPIC, write_files


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_examples_that_parse(cli, name):
    examples = cli(name, "--help").out.partition("examples:\n")[2].splitlines()
    commands = [shlex.split(line.strip().split("   ")[0])[1:] for line in examples if line.startswith("  research ")]
    assert {parse(words).command for words in commands} == {name}


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (["do"], ["words", "doctor"]),
        (["show", "--tr"], ["words", "--trace"]),
        (["runs", "--tr"], ["words"]),
        (["a topic", "--depth", ""], ["words", "quick", "standard", "deep"]),
        (["a topic", "--depth=q"], ["words", "quick"]),
        (["runs", "--format", "="], ["words", "md", "json"]),
        (["--model", ""], ["words", "none"]),
        (["--no-web", "do"], ["words"]),
        (["doctor", "--notes", ""], ["folders"]),
        (["verify", "-q", "re"], ["files"]),
    ],
)
def test_completion_follows_the_parsers(cli, typed, expected):
    assert [line.split("\t")[0] for line in cli("--complete", *typed).out.splitlines()] == expected


def test_run_ids_are_completed_and_a_damaged_store_is_silent(cli, ask, home):
    run_id = ask("--format", "json").json["run_id"]
    for typed in (["show", run_id[:2]], ["feedback", ""], ["why", "--follow-up", ""]):
        assert cli("--complete", *typed).out == f"words\n{run_id}\t{TOPIC}\n"
    (home / "runs.db").write_text("Not a database. " * 20)
    result = cli("--complete", "show", "")
    assert (result.code, result.out, result.err) == (0, "words\n", "")


@pytest.mark.parametrize(
    ("shell", "script"),
    [
        (
            "bash",
            'eval "$(research --completion bash)"; COMP_WORDS=(research show --tr); COMP_CWORD=2; _research; echo $COMPREPLY',
        ),
        ("fish", "research --completion fish | source; complete -C 'research show --tr'"),
    ],
)
def test_script_completes_in_its_shell(shell, script, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    write_files(tmp_path, {"research": f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m footnoted "$@"\n'})
    (tmp_path / "research").chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run([shell, "-c", script], env=environment, capture_output=True, text=True, check=True)
    assert done.stdout.split()[0] == "--trace"


@pytest.mark.parametrize(
    ("word", "also_banned"), [("--help", {"pydantic", "asyncio"}), ("runs", set()), ("store", set())]
)
def test_quick_commands_import_nothing_heavy(word, also_banned, monkeypatch):
    monkeypatch.delenv("PYDANTIC_DISABLE_PLUGINS", raising=False)
    command = [sys.executable, "-X", "importtime", "-m", "footnoted", word]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip().split(".")[0] for line in report.splitlines()}
    assert "footnoted" in imported
    assert imported & {"rich", "mcp", "logfire", "numpy", "httpx", "pydantic_ai", *also_banned} == set()
