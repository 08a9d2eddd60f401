"""The examples in the docs run, and their links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

from footnoted_evals.cli.main import main as evaluate
from footnoted_evals.loopback.server import LoopbackServer, Response
from tests.samples import write_files

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "SECURITY.md", ROOT / "traces/README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.S)


def test_first_command_of_the_readme_answers_its_question(cli, monkeypatch):
    monkeypatch.chdir(ROOT)
    brief = cli(*shlex.split(blocks("README.md", "sh")[0].rpartition("/research ")[2]), "--format", "json").json
    assert brief["status"] == "answered"
    assert "one repair" in brief["claims"][0]["text"]


def test_python_example_prints_claims(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(blocks("docs/usage.md", "python")[0], {})
    assert "A bundle is not signed" in capsys.readouterr().out


def test_example_suite_runs(command, tmp_path):
    corpus, questions, floors, labels = blocks("docs/evals.md", "json")
    write_files(tmp_path, {"corpus.jsonl": corpus, "questions.jsonl": questions, "floors.json": floors, "l": labels})
    assert command(evaluate, "run", tmp_path).code == 0
    assert command(evaluate, "judge", tmp_path / "l").code == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_files(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
    assert [link for link in re.findall(r"\]\(([^):#]+)[)#]", prose) if not (page.parent / link).exists()] == []


def test_every_setting_is_documented():
    source = "".join(path.read_text() for folder in ("agent", "tools_server") for path in (ROOT / folder).rglob("*.py"))
    settings = set(re.findall(r'"(RESEARCH_[A-Z_]+)"', source))
    for page in ("docs/settings.md", ".env.example"):
        assert settings <= set(re.findall(r"RESEARCH_[A-Z_]+", (ROOT / page).read_text()))


def test_readme_shows_what_verify_prints(cli, start, with_nli, monkeypatch, tmp_path):
    sample = ROOT / "docs/sample"
    page = Response((sample / "dam.html").read_text())
    site = start(LoopbackServer(lambda request: page if request.path == "/dam.html" else Response("", 404)))
    monkeypatch.setenv("RESEARCH_ALLOW_PRIVATE_URLS", "true")
    write_files(tmp_path, {"report.md": (sample / "report.md").read_text().replace(":8000", f":{site.port}")})
    printed = cli("verify", tmp_path / "report.md").out.replace(f":{site.port}", ":8000")
    assert printed.startswith(blocks("README.md", "markdown")[0])
