import os
import subprocess
import sys

import pytest

from footnoted.cli.start import start

ENTRIES = {
    "research": "footnoted.cli.main",
    "research-mcp": "footnoted.cli.serve",
    "research-eval": "footnoted_evals.cli.main",
}
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="it closes a stream between fork and exec")

# Ctrl-C comes as the first module that is slow to import is looked for.
INTERRUPTING = """
import signal

class Interrupting:
    def find_spec(name, *_):
        if name in ("typing", "click", "asyncio"):
            sys.meta_path.remove(Interrupting)
            signal.raise_signal(signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.modules.pop("typing", None)
sys.meta_path.insert(0, Interrupting)
"""


def run(program, *arguments, closed=(), before=""):
    code = f"import sys\n{before}\nfrom {ENTRIES[program]} import main\nsys.exit(main())"
    return subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        preexec_fn=(lambda: [*map(os.close, closed)]) if closed else None,
    )


@pytest.mark.parametrize("program", ENTRIES)
def test_ctrl_c_during_the_first_imports(program):
    done = run(program, "--help", before=INTERRUPTING)
    assert (done.returncode, done.stdout, done.stderr) == (130, "", f"{program}: Interrupted.\n")


def test_ctrl_c_that_a_library_turns_into_another_error(capsys):
    def fail(cause):
        raise ImportError("The extension did not start") from cause

    assert start("research", lambda: fail(KeyboardInterrupt())) == 130
    assert capsys.readouterr().err == "research: Interrupted.\n"
    with pytest.raises(ImportError):
        start("research", lambda: fail(ValueError()))


@posix_only
@pytest.mark.parametrize(
    ("program", "flag"), [("research", "--help"), ("research-eval", "--help"), ("research-mcp", "--no-web")]
)
def test_closed_stdout_is_a_failure_of_one_line(program, flag):
    done = run(program, flag, closed=[1])
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "is closed" in done.stderr


@posix_only
def test_result_is_not_lost_with_stdout_closed_and_a_file_needs_no_stream(tmp_path):
    done = run("research", "runs", "--format", "json", closed=[1])
    assert done.returncode == 1
    assert done.stderr.startswith("[]\n")
    assert run("research", "runs", "--format", "json", "-o", tmp_path / "runs.json", closed=[0, 1, 2]).returncode == 0
    assert (tmp_path / "runs.json").read_text() == "[]\n"


@posix_only
def test_messages_stay_out_of_the_result_with_stderr_closed():
    done = run("research", "runs", "--no-such-flag", closed=[2])
    assert (done.returncode, done.stdout) == (2, "")


@posix_only
def test_closed_stdin_reads_as_empty():
    done = run("research", "verify", "-", closed=[0])
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "is empty" in done.stderr


def test_messages_are_in_utf_8_whatever_the_code_page(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    assert "--Łódź" in run("research", "runs", "--Łódź").stderr
