"""A run whose requests fail or are slow says so, and keeps to its limits."""

import asyncio
import threading
import time
from functools import partial
from importlib import import_module
from types import SimpleNamespace

import pytest

from footnoted import research, researcher
from footnoted.run.deadline import Deadline
from footnoted_evals.corpus import CorpusDocument
from footnoted_evals.loopback.model import honest
from footnoted_evals.loopback.server import LoopbackServer, Response
from tests.samples import PAGES, TOPIC
from tests.scripts import at, chooses, plans

JSON = ("--format", "json")


@pytest.mark.parametrize(("status", "expected"), [(503, "blocked"), (404, "not_found")])
def test_a_page_that_is_down_may_hold_the_answer(cli, web_of, status, expected):
    other = CorpusDocument(id="other", title="Find a bakery", text="Rye dough needs a sour starter and a long rise.")
    [site] = web_of([PAGES[0], other], hosts=1).sites
    answer = site.answer
    site.answer = lambda request: Response("", status) if "report" in request.path else answer(request)
    brief = cli(TOPIC, "--url", f"{site.url}/pages/other", *JSON).json
    assert (brief["status"], len(brief["sources"])) == ("no_evidence", 1)
    assert [question["status"] for question in brief["questions"]] == [expected]


@pytest.mark.parametrize(("status", "expected"), [(503, "blocked"), (404, "not_found")])
def test_so_may_it_where_a_researcher_found_nothing(cli, web_of, use_model, status, expected):
    [site] = web_of(PAGES, hosts=1).sites
    answer = site.answer
    site.answer = lambda request: Response("", status) if "gazette" in request.path else answer(request)

    def looks(exchange):
        return exchange.reply({"evidence": []}) if "murals" in exchange.question else chooses(exchange)

    use_model(plans(TOPIC, "Who painted the murals?", otherwise=at("research", looks)))
    brief = cli(TOPIC, *JSON).json
    assert (brief["mode"], brief["questions"][-1]["status"]) == ("brief", expected)


def test_one_failed_search_is_not_nothing_found(cli, web_of):
    search = web_of(PAGES[2:]).search
    answer = search.answer
    search.answer = lambda request: Response("", 500) if request is search.requests[0] else answer(request)
    brief = cli(f"{TOPIC} Who built the Brackwater sluice?", *JSON).json
    assert {question["status"] for question in brief["questions"]} == {"blocked"}


@pytest.mark.parametrize("stalls", ["search", "page"])
def test_a_researchers_request_that_never_came_back_may_hold_the_answer(cli, web_of, use_model, monkeypatch, stalls):
    hinges = CorpusDocument(id="hinges", text="Sluice hinges at Brackwater corroded badly during winter.")
    web = web_of([*PAGES, hinges], hosts=1)
    server = web.search if stalls == "search" else web.sites[0]
    answer, share, run_out = server.answer, Deadline.share, []

    def watched_share(deadline, fraction=1.0):
        run_out.append(partial(asyncio.get_running_loop().call_soon_threadsafe, deadline.expire, 1))
        return share(deadline, fraction)

    def stalling(request):
        if "hinges" in f"{request.path} {request.query}":
            run_out[0]()
            server.stopping.wait()
        return answer(request)

    def work(exchange):
        if exchange.tool_results:
            return exchange.call("fetch_page", url=web.url_of(hinges))
        return exchange.call("web_search", query="hinges")

    server.answer = stalling
    monkeypatch.setattr(Deadline, "share", watched_share)
    use_model(at("research", work))
    brief = cli("Who painted the Orlen dam's murals?", *JSON).json
    assert any("hinges" in f"{request.path} {request.query}" for request in server.requests)
    assert {question["status"] for question in brief["questions"]} == {"blocked"}


def test_a_first_look_that_has_nothing_yet_gets_more_time(cli, dam_web, use_model, monkeypatch):
    answer, share, shares, has_more_time = dam_web.search.answer, Deadline.share, [], threading.Event()

    def short_at_first(deadline, fraction=1.0):
        shares.append(fraction)
        if shares[1:]:
            has_more_time.set()
        return share(deadline, fraction if shares[1:] else 0)

    dam_web.search.answer = lambda request: (has_more_time.wait(10), answer(request))[1]
    monkeypatch.setattr(Deadline, "share", short_at_first)
    use_model(honest)
    brief = cli(TOPIC, *JSON).json
    assert (brief["mode"], brief["status"]) == ("brief", "answered")
    assert not any("stopped early" in limitation for limitation in brief["limitations"])


def test_reading_leaves_time_for_ranking(cli, dam_web, monkeypatch):
    shares, share = [], Deadline.share
    monkeypatch.setattr(Deadline, "share", lambda self, fraction=1.0: shares.append(fraction) or share(self, fraction))
    assert cli(TOPIC).code == 0
    assert max(shares) < 0.9


@pytest.mark.parametrize(("seconds", "usable"), [(20, 17), (360, 355)])
def test_waiting_leaves_time_for_finishing(monkeypatch, seconds, usable):
    monkeypatch.setattr(Deadline, "elapsed", 0)
    assert Deadline(seconds).remaining == usable


def test_the_commands_start_counts_towards_the_deadline(cli, dam_web, monkeypatch):
    monkeypatch.setattr(researcher, "import_module", lambda name: time.sleep(0.3) or import_module(name))
    result = cli(TOPIC, "--timeout", "0.3")
    assert (result.code, result.out) == (1, "")
    assert "time ran out" in result.err


def test_slow_pages_that_were_given_keep_their_room(cli, web_of):
    logs = [CorpusDocument(id=f"log{n}", text=f"The Orlen dam inspection found {n} loose bolts.") for n in range(10)]
    given = [CorpusDocument(id=f"given{n}", text=f"Rye dough number {n} needs a starter.") for n in range(15)]
    web = web_of([*logs, *given], hosts=1)
    answer = web.sites[0].answer
    web.sites[0].answer = lambda request: (time.sleep("given" in request.path), answer(request))[1]
    brief = cli(TOPIC, *(word for page in given for word in ("--url", web.url_of(page))), *JSON).json
    assert len(brief["sources"]) == 20


def test_the_advice_for_a_missing_password_keeps_its_example(cli, start, monkeypatch):
    server = start(LoopbackServer(lambda request: Response(status=401)))
    monkeypatch.setenv("SEARXNG_URL", server.url.replace("//", "//me:hunter2@"))
    told = cli("Who built the Orlen dam?").err
    assert ("https://USER:PASSWORD@HOST" in told, "hunter2" in told) == (True, False)


@pytest.mark.anyio
async def test_the_imports_do_not_count_towards_a_programs_deadline(dam_notes, monkeypatch):
    waited, monotonic = [0], time.monotonic

    def slow_import(name):
        waited[0] = 1000
        return import_module(name)

    monkeypatch.setattr(researcher, "import_module", slow_import)
    monkeypatch.setattr("footnoted.run.deadline.time", SimpleNamespace(monotonic=lambda: monotonic() + waited[0]))
    brief = await research(TOPIC, notes=dam_notes, web=False, timeout=100)
    assert (brief.status, waited) == ("answered", [1000])
