import json
import time

import pytest

from footnoted_evals.loopback.model import honest
from footnoted_evals.loopback.server import LoopbackServer, Response
from footnoted_tools.local_models.nli import NLI
from tests.samples import write_files
from tests.scripts import refusal, steps

RESULTS = {"results": [{"url": "https://sea.example/tides", "title": "Tides", "content": "Twice a day."}]}


@pytest.fixture
def doctor(cli):
    """The exit code, and each check by its name."""

    def run(*options):
        result = cli("doctor", "--format", "json", *options)
        assert result.json["ok"] == (result.code == 0)
        return result.code, {check["name"]: (check["status"], check["detail"]) for check in result.json["checks"]}

    return run


@pytest.fixture
def searxng(start, monkeypatch):
    def use(response):
        server = start(LoopbackServer(lambda request: response))
        monkeypatch.setenv("SEARXNG_URL", server.url)
        return server

    return use


def test_working_set_up_passes_and_stores_no_run(doctor, searxng, use_model, dam_notes, cli):
    search, model = searxng(Response.json(RESULTS)), use_model(honest)
    code, checks = doctor("--notes", dam_notes)
    assert code == 0
    assert [name for name, (status, _) in checks.items() if status != "ok"] == ["local models"]
    assert checks["notes"][1].startswith("2 notes")
    assert (len(search.requests), steps(model)) == (1, ["plan"])
    assert cli("runs", "--format", "json").json == []


def test_no_web_asks_no_provider(cli, searxng, home):
    search = searxng(Response.json(RESULTS))
    result = cli("doctor", "--no-web")
    assert (result.code, search.requests, home.exists()) == (0, [], False)
    assert "skipped  search\n" in result.out
    assert result.out.endswith("No check failed.\n")


def test_each_provider_is_judged_on_its_own(doctor, searxng, start, monkeypatch):
    searxng(Response("Forbidden", 403))
    monkeypatch.setenv("RESEARCH_SEARCH", "searxng,tavily")
    monkeypatch.setenv("RESEARCH_TAVILY_URL", start(LoopbackServer(lambda request: Response.json(RESULTS))).url)
    code, checks = doctor()
    assert (code, checks["search: searxng"][0], checks["search: tavily"][0]) == (1, "broken", "ok")
    assert "json" in checks["search: searxng"][1].lower()


def test_refused_keys_are_named_and_never_printed(doctor, use_model, start, monkeypatch, home):
    brave = start(LoopbackServer(lambda request: Response("Bad key brave-secret-1 \x1b[2J", 422)))
    settings = f'search = "brave"\nbrave_url = "{brave.url}"\nbrave_api_key = "brave-secret-1"\napi_key = "sk-secret-2"'
    write_files(home.parent, {"config/footnoted/config.toml": settings})
    use_model(lambda exchange: refusal(401, "Incorrect API key: sk-secret-2"))
    code, checks = doctor()
    assert (code, checks["search: brave"][0], checks["model"][0]) == (1, "broken", "broken")
    assert "RESEARCH_API_KEY" in checks["model"][1]
    assert [word for word in ("secret-", "u001b") if word in json.dumps(checks)] == []


def test_silent_model_is_given_up_on(doctor, use_model):
    use_model(lambda exchange: time.sleep(0.6) or honest(exchange))
    code, checks = doctor("--no-web", "--timeout", "0.2")
    assert (code, checks["model"][0]) == (1, "broken")
    assert "did not answer in 0.2 s" in checks["model"][1]
    assert "OLLAMA_NUM_PARALLEL" in checks["model"][1]


@pytest.mark.parametrize(
    ("name", "value"),
    [("RESEARCH_SEND_TRACES", "on"), ("RESEARCH_MAX_TOKENS", "sk-in-the-wrong-place"), ("RESEARCH_NOTES", "nowhere")],
)
def test_wrong_setting_is_named_and_the_folder_still_checked(doctor, monkeypatch, name, value):
    monkeypatch.setenv("GROQ_API_KEY", "sk-in-the-wrong-place")
    monkeypatch.setenv(name, value)
    code, checks = doctor("--no-web")
    assert (code, checks["settings"][0], checks["data folder"][0]) == (1, "broken", "ok")
    assert name in checks["settings"][1]
    assert "wrong-place" not in checks["settings"][1]


@pytest.mark.parametrize(("file", "advice"), [("data", "Set RESEARCH_HOME"), ("data/runs.db", "move it away")])
def test_unusable_data_folder_is_broken(doctor, home, file, advice):
    write_files(home.parent, {file: "Not a folder, and not a database. " * 10})
    code, checks = doctor("--no-web")
    assert (code, checks["data folder"][0]) == (1, "broken")
    assert advice in checks["data folder"][1]


@pytest.mark.usefixtures("runtime")
def test_missing_local_models_are_not_downloaded(doctor, monkeypatch, tmp_path, dam_notes):
    monkeypatch.setenv("RESEARCH_LOCAL_MODELS", "on")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    NLI.folder.mkdir(parents=True)
    code, checks = doctor("--no-web", "--notes", dam_notes)
    assert (code, checks["local model: reranker"][0]) == (0, "warning")
    assert "is damaged" in checks["local model: checker"][1]
    assert [path for path in (tmp_path / "cache").rglob("*") if path.is_file()] == []


def test_folder_with_nothing_readable_is_broken(doctor, tmp_path):
    code, checks = doctor("--no-web", "--notes", write_files(tmp_path, {"plan.odt": "x"}))
    assert (code, checks["notes"][0]) == (1, "broken")
    assert "1 .odt" in checks["notes"][1]
