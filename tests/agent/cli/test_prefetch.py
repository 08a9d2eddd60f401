"""The command begins a run's first requests while it imports the rest."""

import threading
from collections import Counter

import pytest

from footnoted import researcher
from footnoted.store.runs import RunStore
from footnoted_evals.loopback.server import LoopbackServer, Response
from tests import samples


@pytest.fixture
def slow_imports(monkeypatch):
    """Holds the import back until a condition is met, and tells whether it was."""

    def hold(condition, seconds=20):
        outcome, real = [], researcher.import_module

        def importing(name):
            waited, pause = 0, threading.Event()
            while not condition() and waited < seconds:
                pause.wait(0.02)
                waited += 0.02
            outcome.append(bool(condition()))
            return real(name)

        monkeypatch.setattr(researcher, "import_module", importing)
        return outcome

    return hold


def test_pages_are_asked_for_before_the_run_starts_and_only_once(cli, dam_web, slow_imports, monkeypatch):
    monkeypatch.setenv("RESEARCH_CACHE_MB", "0")
    usual = cli(samples.TOPIC, "--depth", "quick", "--format", "json").json
    dam_web.forget_requests()
    were_early = slow_imports(lambda: dam_web.fetched() == {"report", "gazette"})
    early = cli(samples.TOPIC, "--depth", "quick", "--format", "json").json
    assert were_early == [True]
    assert early["claims"] == usual["claims"]
    assert len(dam_web.search.requests) == 1
    assert set(Counter(one.path for site in dam_web.sites for one in site.page_requests).values()) == {1}


def test_the_run_is_listed_before_its_first_request(cli, start, home, slow_imports, monkeypatch):
    listed = []

    def answer(request):
        listed.append([(run.topic, run.status) for run in RunStore(home).summaries()])
        return Response("No", 401)

    search = start(LoopbackServer(answer))
    monkeypatch.setenv("SEARXNG_URL", search.url)
    were_early = slow_imports(lambda: listed)
    cli(samples.TOPIC, "--depth", "quick")
    assert were_early == [True]
    assert listed == [[(samples.TOPIC, "running")]]


def test_an_early_failure_is_the_runs_own(cli, start, slow_imports, monkeypatch):
    search = start(LoopbackServer(lambda request: Response("No", 401)))
    monkeypatch.setenv("SEARXNG_URL", search.url)
    slow_imports(lambda: search.requests)
    outcome = cli(samples.TOPIC, "--depth", "quick")
    assert (outcome.code, len(search.requests)) == (1, 1)
    assert "SEARXNG_URL" in outcome.err


@pytest.mark.parametrize("flags", [("--exclude-site", "example.com"), ("--since", "2020"), ("--no-web",)])
def test_nothing_is_guessed_when_the_user_steers(cli, dam_web, dam_notes, slow_imports, flags):
    were_early = slow_imports(lambda: dam_web.search.requests, seconds=0.3)
    assert cli(samples.TOPIC, "--notes", dam_notes, *flags).code == 0
    assert were_early == [False]
