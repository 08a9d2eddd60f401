"""Which worker or page is quickest changes nothing, or a run could not be resumed or replayed."""

import re
import time

import pytest

from footnoted_evals.corpus import CorpusDocument
from tests.briefs import outcome_of
from tests.samples import PAGES, TOPIC
from tests.scripts import asked, at, refusal

JSON = ("--format", "json")
METALS = ("copper", "nickel", "cobalt")
# They share no word with the topic, so only a worker finds them.
WORKS = [
    CorpusDocument(id=f"{metal}{n}", title=f"Works {n}", text=f"Hinge {n} at Brackwater is made of {metal}.")
    for metal in METALS
    for n in range(2)
]


def plans_by_part(exchange):
    questions = [f"What did the Orlen dam inspection find about {part}?" for part in ("gates", "cost", "seepage")]
    return exchange.reply({"questions": [{"question": question} for question in questions]})


def number_of(exchange):
    return ["gates", "cost", "seepage"].index(re.findall(r"\w+", exchange.question)[-1])


def reads_two(exchange):
    if not (results := exchange.tool_results):
        return exchange.call("web_search", query=METALS[number_of(exchange)])
    if len(results) == 1:
        return exchange.call_at_once("fetch_page", *({"url": hit["url"]} for hit in results[0]["results"]))
    return exchange.reply({"ids": [label for label, text in exchange.excerpts.items() if "Hinge" in text]})


def spends_much(exchange):
    if not exchange.tools:
        return exchange.reply({"ids": []})
    query = f"rye {len(exchange.tool_results)}"
    return exchange.reply({"query": query}, tool="web_search", prompt_tokens=4000 + 3000 * number_of(exchange))


def fails(exchange):
    return refusal(501 + number_of(exchange), "No")


@pytest.mark.parametrize("work", [reads_two, spends_much, fails])
def test_the_slowest_worker_makes_no_difference(cli, web_of, use_model, work):
    bolts = [CorpusDocument(id=f"bolt{n}", text=f"Bolt {n} of the Orlen dam is loose.") for n in range(14)]
    web, slow = web_of([*PAGES, *bolts, *WORKS], hosts=1), [0]

    def slowly(exchange):
        time.sleep(0.5 * (number_of(exchange) == slow[0] and not exchange.tool_results))
        return work(exchange)

    use_model(at("plan", plans_by_part, at("work", slowly)))
    given = [argument for page in bolts for argument in ("--url", web.url_of(page))] * (work is reads_two)
    first = cli(TOPIC, *given, "--max-tokens", 70_000, *JSON).json
    slow[0] = 2
    assert outcome_of(cli(TOPIC, *given, "--max-tokens", 70_000, *JSON).json) == outcome_of(first)
    if work is reads_two:
        assert len(first["sources"]) == 20
        assert all(f"/{metal}" in str(first["sources"]) for metal in METALS)


def test_calls_that_come_together_are_numbered_in_their_order(cli, web_of, use_model):
    [site] = web_of([*PAGES, *WORKS], hosts=1).sites
    answer = site.answer
    site.answer = lambda request: (time.sleep(0.3 * request.path.endswith("0")), answer(request))[1]
    model = use_model(at("plan", plans_by_part, at("work", reads_two)))
    brief = cli(TOPIC, *JSON).json
    fetched = asked(model, "work")[-1].tool_results[1:]
    numbers = [int(excerpt["id"][1:]) for result in fetched for excerpt in result["excerpts"]]
    assert len(numbers) == 2
    assert numbers == sorted(numbers)
    assert cli("replay", brief["run_id"], *JSON).json == brief
