"""Every test runs with a data folder of its own, no keys, and no way off the machine."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from importlib.util import find_spec

import pytest
from hypothesis import settings

from footnoted.cli.main import main
from footnoted_evals.loopback.model import ScriptedModel
from footnoted_evals.loopback.web import LoopbackWeb
from footnoted_tools.local_models.nli import load_nli
from tests import network_guard, samples

settings.register_profile("repeatable", derandomize=True, deadline=None)
settings.load_profile("repeatable")

_USERS_ENVIRONMENT = dict(os.environ)
_SETTINGS = ("RESEARCH_", "SEARXNG_", "OPENAI_", "LOGFIRE_", "OTEL_", "SSL_CERT_")


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("user")
    for name in list(os.environ):
        if name.startswith(_SETTINGS) or name.upper().endswith(("_PROXY", "_API_KEY")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("RESEARCH_HOME", str(folder / "data"))
    monkeypatch.setenv("RESEARCH_LOCAL_MODELS", "off")
    monkeypatch.setenv("RESEARCH_HOST_SPACING", "0")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / "config"))
    return folder / "data"


@pytest.fixture(autouse=True)
def refused_connections(monkeypatch):
    """The product turns a refused connection into a limitation, so the attempt itself must fail the test."""
    attempts = network_guard.install(monkeypatch.setattr)
    yield attempts
    assert not attempts, f"The test reached beyond loopback: {attempts}"


@pytest.fixture
def start():
    """Starts a loopback server, and stops it after the test."""
    with ExitStack() as running:
        yield running.enter_context


@pytest.fixture(scope="session")
def runtime():
    if not find_spec("onnxruntime"):
        pytest.skip("this system has no onnxruntime")


@pytest.fixture(scope="session")
def model_download(runtime):
    """In a process of its own, which the network guard does not cover: this is the one download that tests make."""
    environment = _USERS_ENVIRONMENT | {"RESEARCH_LOCAL_MODELS": "on"}
    done = subprocess.run(
        [sys.executable, "-m", "footnoted", "models"], env=environment, capture_output=True, text=True
    )
    if "could not be downloaded" in done.stderr:
        pytest.skip("the checker's model cannot be downloaded here")
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="session")
def nli(model_download):
    return load_nli(print)


@pytest.fixture
def with_nli(nli, monkeypatch):
    monkeypatch.setenv("RESEARCH_LOCAL_MODELS", "on")
    monkeypatch.setattr("footnoted_tools.claims.loading.load_nli", lambda progress: nli)


@pytest.fixture(params=["lexical", "nli"])
def either_checker(request):
    """Runs a test with the local model, and without it."""
    if request.param == "nli":
        request.getfixturevalue("with_nli")


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def command(capsys):
    """Runs a command's `main` as a shell would."""

    def run(entry, *arguments):
        try:
            code = entry([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
        return Outcome(code, *capsys.readouterr())

    return run


@pytest.fixture
def cli(command):
    return lambda *arguments: command(main, *arguments)


@pytest.fixture
def dam_notes(tmp_path):
    return samples.write_files(tmp_path / "notes", samples.NOTES)


@pytest.fixture
def ask(cli, dam_notes):
    """Researches the sample notes."""
    return lambda *options, topic=samples.TOPIC: cli(topic, "--notes", dam_notes, "--no-web", *options)


@pytest.fixture
def web_of(start, monkeypatch):
    """Serves documents as the web that a run searches."""

    def serve(documents, **options):
        web = start(LoopbackWeb(documents, **options))
        monkeypatch.setenv("SEARXNG_URL", web.search.url)
        monkeypatch.setenv("RESEARCH_ALLOW_PRIVATE_URLS", "true")
        return web

    return serve


@pytest.fixture
def dam_web(web_of):
    return web_of(samples.PAGES)


@pytest.fixture
def use_model(start, monkeypatch):
    """Sets a scripted model as the user's own."""

    def use(script):
        model = start(ScriptedModel(script))
        monkeypatch.setenv("RESEARCH_BASE_URL", model.base_url)
        monkeypatch.setenv("RESEARCH_MODEL", "scripted")
        return model

    return use
