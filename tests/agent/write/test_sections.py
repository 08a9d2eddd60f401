"""A report whose sections are written apart, and the user's say in its form."""

import asyncio
import threading

import pytest

from footnoted import research
from footnoted_evals.loopback.model import as_markdown, copied_sentences, honest
from tests.samples import COST, FINDING, SEEPAGE, TOPIC, write_files
from tests.scripts import asked, at, chooses, label_of, limitations, plans, refusal, texts

JSON = ("--format", "json")
SECTIONS = {"The gates": COST, "Seepage": SEEPAGE}


def outlines(exchange):
    outline = [{"heading": heading, "evidence": [label_of(exchange, text)]} for heading, text in SECTIONS.items()]
    return exchange.reply({"questions": [], "outline": outline})


def writes_its_part(exchange):
    text = SECTIONS.get(exchange.section, FINDING)
    return exchange.reply(f"{text} [{label_of(exchange, text)}]")


def by_section(write=writes_its_part):
    return at("research", chooses, at("review", outlines, at("write", write)))


def headings(brief):
    return [block["parts"][0]["text"] for block in brief["layout"] if block["kind"] == "heading"]


@pytest.fixture(autouse=True)
def two_notes(dam_notes):
    write_files(dam_notes, {"dam.md": f"{FINDING} {COST}", "seepage.md": SEEPAGE})


def test_sections_are_written_at_once_from_their_own_evidence_and_the_opening_last(ask, cli, use_model):
    together = threading.Barrier(2, timeout=5)
    model = use_model(by_section(lambda x: (x.section and together.wait(), writes_its_part(x))[1]))
    brief = ask("--depth", "deep", *JSON).json
    *sections, opening = asked(model, "write")
    assert {one.section: len(one.passages) for one in sections} == dict.fromkeys(SECTIONS, 1)
    assert f"## Seepage\n\n{SEEPAGE}" in opening.prompt
    assert (texts(brief), headings(brief), brief["status"]) == ([FINDING, COST, SEEPAGE], [*SECTIONS], "answered")
    assert cli("replay", brief["run_id"], *JSON).json == brief


@pytest.mark.parametrize("depth", ["quick", "standard"])
def test_a_lesser_depth_is_one_call(ask, use_model, depth):
    model = use_model(by_section())
    ask("--depth", depth)
    assert [exchange.section for exchange in asked(model, "write")] == [None]


@pytest.mark.parametrize(("failing", "left"), [("Seepage", [FINDING, COST]), (None, [COST, SEEPAGE])])
def test_a_part_that_fails_is_told_of_and_the_rest_stands(ask, use_model, failing, left):
    use_model(by_section(lambda x: refusal(400, "No") if x.section == failing else writes_its_part(x)))
    brief = ask("--depth", "deep", *JSON).json
    assert (texts(brief), brief["status"]) == (left, "partial")
    assert f"{'A section' if failing else 'The opening answer'} was not written" in limitations(brief)
    assert ask("--depth", "deep", "--strict").code == 1


def test_when_every_section_fails_it_is_a_dossier(ask, use_model):
    use_model(by_section(lambda exchange: refusal(400, "No")))
    assert ask("--depth", "deep", *JSON).json["mode"] == "dossier"


def test_too_few_requests_for_the_sections_make_it_one_call(ask, use_model, tmp_path):
    model = use_model(by_section())
    outline = write_files(tmp_path, {"outline.md": "The gates\nSeepage"}) / "outline.md"
    assert ask("--outline", outline, "--max-requests", 2, *JSON).json["mode"] == "brief"
    [writer] = asked(model, "write")
    assert "Keep to this outline:\n- The gates\n- Seepage" in writer.prompt


def test_the_users_outline_is_kept_and_an_empty_section_is_not_found(ask, use_model, tmp_path):
    def write(exchange):
        return exchange.reply("## Not found\n\n- Fish") if exchange.section == "Fish" else writes_its_part(exchange)

    model = use_model(by_section(write))
    text = "# Memo\n\n## Seepage\nSince when?\n\n## Fish\n\n## The gates\n"
    brief = ask("--outline", write_files(tmp_path, {"outline.md": text}) / "outline.md", "--depth", "quick", *JSON).json
    assert "- Seepage\n  - Since when?\n- Fish" in asked(model, "plan")[0].prompt
    assert (headings(brief), brief["status"]) == (["Seepage", "The gates"], "partial")
    assert [one["text"] for one in brief["questions"] if one["status"] == "not_found"] == ["Fish"]


def test_deep_has_room_for_8000_words_of_evidence_and_a_report_of_2000(ask, dam_notes, use_model):
    trees = "oak ash elm fir yew pine birch beech".split()
    for tree in trees:
        rows = (f"The {tree} gauge number {n} stood at {n + 100} centimetres when the crew came by." for n in range(80))
        write_files(dam_notes, {f"{tree}.md": f"# The {tree} gauges\n\n" + "\n\n".join(rows)})

    def write(exchange):
        lines = [(line, label) for label, text in exchange.passages.items() for line in text.split("\n\n")]
        if exchange.section is None:
            return exchange.reply(as_markdown(copied_sentences(exchange, 1)))
        return exchange.reply("\n\n".join(f"{line} [{label}]" for line, label in lines[:20]))

    model = use_model(plans(*trees, outline=trees, otherwise=at("research", chooses, at("write", write))))
    brief = ask("--depth", "deep", *JSON).json
    seen = {text for exchange in asked(model, "write") for text in exchange.passages.values()}
    assert sum(len(text.split()) for text in seen) > 8000
    assert 2000 < sum(len(text.split()) for text in texts(brief)) < 4000
    assert "cut" not in limitations(brief)


def test_instructions_and_language_reach_the_agents_from_python(dam_notes, use_model):
    german = "Der Austausch der Tore wird 41 Millionen Kronen kosten."
    model = use_model(at("write", lambda x: x.reply(f"{german} [{label_of(x, COST)}]")))
    wishes = {"instructions": "For the board.", "language": "de_DE.UTF-8", "outline": ["Kosten"]}
    brief = asyncio.run(research(TOPIC, notes=[dam_notes], web=False, **wishes))
    assert {claim.text for claim in brief.claims} == {german}
    for exchange in (*asked(model, "plan"), *asked(model, "write")):
        assert "instructions: For the board.\nLanguage of the report: de-DE" in exchange.prompt
    assert "For the board." in asked(model, "research")[0].prompt


def test_a_third_language_is_no_way_round_the_check_unless_it_was_asked_for(ask, use_model):
    use_model(at("write", lambda x: x.reply(f"Der Damm ist sicher und die Tore sind neu. [{label_of(x, COST)}]")))
    assert ask(*JSON).json["mode"] == "dossier"


def test_a_dossier_says_what_it_could_not_heed_and_an_assistant_is_told(ask):
    wishes = ("--instructions", "For the board.", "--language", "de")
    assert "no account of --instructions or --language" in limitations(ask(*wishes, *JSON).json)
    assert "instructions: For the board.\n\nLanguage of the report: de" in ask(*wishes, "--format", "evidence").out


@pytest.mark.parametrize(
    ("option", "value", "advice"),
    [
        ("--language", "German", "such as de"),
        ("--instructions", "x" * 4001, "Shorten them"),
        ("--outline", "missing.md", "missing.md"),
    ],
)
def test_a_wrong_wish_is_refused_before_any_request(ask, use_model, option, value, advice):
    model = use_model(honest)
    result = ask(option, value)
    assert (result.code > 0, advice in result.err, model.requests) == (True, True, [])


def test_english_may_be_asked_for_too(cli, tmp_path, use_model):
    notes = write_files(tmp_path / "de", {"tore.md": "Der Austausch der Tore wird 41 Millionen Kronen kosten."})
    use_model(at("write", lambda exchange: exchange.reply(f"{COST} [E1]")))
    topic = "Was wird der Austausch der Tore kosten?"
    assert texts(cli(topic, "--notes", notes, "--no-web", "--language", "en", *JSON).json) == [COST]


def test_many_sections_keep_to_the_limit_on_tokens(ask, use_model, tmp_path):
    use_model(honest)
    outline = write_files(tmp_path, {"outline.md": "\n".join(f"Part {n}" for n in range(20))}) / "outline.md"
    brief = ask("--outline", outline, "--max-tokens", 6000, *JSON).json
    assert brief["mode"] == "brief"
    assert brief["usage"]["input_tokens"] + brief["usage"]["output_tokens"] < 6000


def test_a_section_that_was_cut_is_not_called_missing_and_a_repeated_heading_is_one(ask, use_model, tmp_path):
    model = use_model(by_section())
    text = "## The gates\nCost\n## Seepage\n## The gates\nAge"
    outline = write_files(tmp_path, {"outline.md": text}) / "outline.md"
    brief = ask("--outline", outline, "--max-words", 30, *JSON).json
    [gates] = (one for one in asked(model, "write") if one.section == "The gates")
    assert "Purpose: Cost; Age" in gates.prompt
    assert (texts(brief), "not_found" in str(brief["questions"])) == ([FINDING, COST], False)


def test_a_section_is_checked_while_the_opening_is_written(ask, use_model, with_nli, nli, monkeypatch):
    reworded, has_checked, was_ahead = f"Reportedly, {SEEPAGE[0].lower()}{SEEPAGE[1:]}", threading.Event(), []

    def infer(premise, hypothesis, real=nli.infer):
        if SEEPAGE[5:25] in hypothesis:
            has_checked.set()
        return real(premise, hypothesis)

    def write(exchange):
        if exchange.section == "Seepage":
            return exchange.reply(f"{reworded} [{label_of(exchange, SEEPAGE)}]")
        if exchange.section is None:
            was_ahead.append(has_checked.wait(10))
        return writes_its_part(exchange)

    monkeypatch.setattr(nli, "infer", infer)
    use_model(by_section(write))
    assert texts(ask("--depth", "deep", *JSON).json) == [FINDING, COST, reworded]
    assert was_ahead == [True]
