"""Work that a run spares itself, or does ahead, without changing what it finds."""

import asyncio
import threading

import pytest

from footnoted import research
from footnoted.gather import ranking_ahead as ahead
from footnoted_evals.corpus import CorpusDocument
from footnoted_tools.local_models.cache import ModelUnavailable
from footnoted_tools.notes import collected
from footnoted_tools.ranking.reranker import Reranker
from tests import samples
from tests.scripts import at, chooses, plans

IN_CLAUSES = (
    "Did the inspection of the Orlen dam find that the spillway gates no longer open fully, while the divers found "
    "hairline cracks in the east wall of the dam?"
)
CREDIT = CorpusDocument(id="credit", text="The Orlen dam inspection of the spillway gates was led by Brack Marine.")


def test_a_question_whose_clauses_are_met_takes_one_round(cli, web_of):
    web = web_of([*samples.PAGES, CREDIT])
    assert cli(IN_CLAUSES, "--format", "json").json["status"] == "answered"
    assert len(web.search.requests) == 3


def test_an_open_clause_is_followed_up(cli, web_of):
    web = web_of([samples.PAGES[0], CREDIT])
    cli(IN_CLAUSES)
    assert any("Brack Marine" in request.query["q"] for request in web.search.requests)


def test_a_deep_run_keeps_its_rounds(cli, dam_web):
    run_id = cli(IN_CLAUSES, "--depth", "deep", "--format", "json").json["run_id"]
    assert cli("show", run_id, "--trace").out.count("follow up") == 3


def test_a_run_looks_at_the_notes_folder_once(ask, monkeypatch):
    looks, real = [], collected.list_notes
    monkeypatch.setattr(collected, "list_notes", lambda folders: looks.append(folders) or real(folders))
    assert ask(topic=IN_CLAUSES).code == 0
    assert len(looks) == 1


@pytest.mark.anyio
async def test_pages_are_ranked_while_a_slow_one_is_awaited(web_of, monkeypatch):
    pages = [CorpusDocument(id=f"p{number}", text=f"{samples.FINDING} Gate {number} is red.") for number in range(6)]
    web, has_ranked, was_ahead = web_of(pages), threading.Event(), []

    def score(query, text):
        has_ranked.set()
        return len(text) % 7

    def slow_page(document):
        if document.id == "p5":
            was_ahead.append(has_ranked.wait(5))
        return f"<p>{document.text}</p>"

    monkeypatch.setattr(CorpusDocument, "as_html", slow_page)
    monkeypatch.setattr("footnoted_tools.services.load_reranker", lambda progress: Reranker(score))
    monkeypatch.setattr("footnoted_tools.services.load_second_reranker", lambda progress: Reranker(score))
    monkeypatch.setenv("RESEARCH_LOCAL_MODELS", "on")
    early = await research(samples.TOPIC, depth="quick")
    monkeypatch.setattr(ahead, "_rank_as_they_come", lambda *arguments: asyncio.sleep(0))
    assert was_ahead == [True]
    assert len(web.fetched()) == 6
    assert early.claims == (await research(samples.TOPIC, depth="quick")).claims


def test_the_first_look_is_ranked_while_the_model_researches(ask, use_model, monkeypatch):
    has_read_again, was_ahead = threading.Event(), []

    def second(query, text):
        has_read_again.set()
        return 1

    def research_slowly(exchange):
        was_ahead.append(has_read_again.wait(5))
        return chooses(exchange)

    monkeypatch.setattr("footnoted_tools.services.load_reranker", lambda progress: Reranker(lambda *pair: 5))
    monkeypatch.setattr("footnoted_tools.services.load_second_reranker", lambda progress: Reranker(second))
    monkeypatch.setattr("footnoted_tools.claims.loading.load_nli", no_checker)
    monkeypatch.setenv("RESEARCH_LOCAL_MODELS", "on")
    use_model(at("research", research_slowly))
    assert ask("--depth", "quick", "--format", "json").json["mode"] == "brief"
    assert was_ahead == [True]


def no_checker(progress):
    raise ModelUnavailable("Not in this test.")


def test_the_slow_reranker_reads_only_the_eight_that_lead_and_orders_them(cli, tmp_path, monkeypatch):
    notes = {f"{gate}.md": f"The Orlen dam inspection found rust on gate {gate}." for gate in range(10, 30)}
    read_again = []

    def gate_in(text):
        return int(text.removesuffix(".")[-2:])

    def second(query, text):
        read_again.append(gate_in(text))
        return 4 if gate_in(text) == 23 else 1

    first = Reranker(lambda query, text: gate_in(text) / 4)
    monkeypatch.setattr("footnoted_tools.services.load_reranker", lambda progress: first)
    monkeypatch.setattr("footnoted_tools.services.load_second_reranker", lambda progress: Reranker(second))
    monkeypatch.setenv("RESEARCH_LOCAL_MODELS", "on")
    folder = samples.write_files(tmp_path / "gates", notes)
    brief = cli("Where did the inspection find rust?", "--notes", folder, "--no-web", "--format", "json").json
    assert sorted(read_again) == [*range(22, 30)]
    assert brief["claims"][0]["text"] == notes["23.md"]


def test_keywords_load_no_model_of_languages(ask, use_model, monkeypatch):
    identified, long_topic = (
        [],
        f"{samples.TOPIC} " + " ".join(f"Is the gate of bay{n} open to boats?" for n in range(20)),
    )
    monkeypatch.setattr("footnoted_tools.text.languages.identify", lambda text: identified.append(text) or ("en", 1))
    use_model(plans("Orlen dam spillway gates inspection findings report", otherwise=at("research", chooses)))
    assert ask("--format", "json", topic=long_topic).json["mode"] == "brief"
    assert [text for text in identified if "spillway" in text or "bay1" in text] == []
