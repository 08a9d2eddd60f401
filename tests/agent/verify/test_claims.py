"""However a report cites, the same claims and URLs come out."""

from pathlib import Path

import pytest

from footnoted.verify.claims import read_claims, read_report

A, B, C = "https://a.example/dam", "https://b.example/Gate_(water)", "https://c.example/?id=3&p=1"
ONE, TWO = "The dam is 74.5 m tall.", "Its gates cost 41 million."
LIST = f"1. Dam report. {A}\n2. [Gates](<{B}>)\n3. <{C}>\n"


def claims(text, name="report.md"):
    return [(claim.text, [cited.url for cited in claim.references]) for claim in read_claims(text, Path(name))]


@pytest.mark.parametrize(
    "text",
    [
        f"# Dams are big\n\n{ONE}[1] {TWO}[2][3]\n\n## Sources\n\n{LIST}",
        f"{ONE[:-1]} [1]. {TWO[:-1]} [2, 3].\n\n**References:**\n\n{LIST}",
        f"{ONE} [1] {TWO} [2-3]\n\n{LIST}",
        f"{ONE[:-1]}[1].\n{TWO[:-1]} [2]–[3].\n\nSOURCES\n[1] Dam report, {A}.\n[2] {B}\n[3] Costs ({C})\n",
        f'- {ONE}[1]\n- {TWO}[2][3]\n\n[1]: {A}\n[2]: {B} "Gates"\n[3]: <{C}>\n',
        f"{ONE}[^dam] {TWO}[^2][^3]\n\n[^dam]: [Report]({A}#:~:text=x), p. 4\n[^2]: See\n    {B}\n[^3]: {C}\n",
        f"The dam is [74.5 m tall]({A}). Its [gates]({B}) cost [41 million]({C}).",
        f"The dam is [74.5 m tall][dam]. Its [gates][2] cost [41 million][].\n\n[dam]: {A}\n[2]: {B}\n[41 million]: {C}",
        f"{ONE[:-1]} ([Board, 2024]({A})). {TWO[:-1]} ([Gazette, n.d.]({B}); [Ledger]({C})).",
        f"{ONE} [source]({A}) {TWO} [[2]]({B}), [c.example]({C})",
        f"{ONE[:-1]} ({A}).\n\n{TWO} Sources: {B} {C}",
        f"---\ntitle: x\n---\n> **The dam** is 74.5 m tall.<sup>1</sup> {TWO}<sup>2,3</sup>\n\n```\nnot a claim [1]\n```\n\n# Bibliography\n{LIST}",
        f'<html><body><nav><a href="{C}">Go back to the home page</a></nav><h1>Dams</h1><p>{ONE}<sup><a href="#n1">1</a></sup> {TWO}<a href="#n2">[2]</a><a href="#n3">[3]</a></p>'
        f'<ol><li id="n1"><p><a href="#r1">^</a> <a href="{A}">Dam report</a></p><li id="n2">{B}<li id="n3"><a href="{C.replace("&", "&amp;")}">x</a></ol>',
        f"{ONE} ([Dam News][1]) {TWO} ([Gazette][2], [Ledger][3])\n\n[1]: {A}\n[2]: {B}\n[3]: {C}",
        f"{ONE[:-1]} [1, p. 4]. {TWO}【2†L4-L9】[Source 3]\n\n## Works cited\n\n{LIST}",
        f"{ONE}¹ {TWO[:-1]} (2, 3).\n\n## Sources\n\n1. Report\n   - URL: {A}\n2. Gates\n\n   {B}\n3. {C}",
        f"> {ONE}\n>\n> — [Dam News]({A})\n\n{TWO}\n\nSources: {B}, {C}",
        f"{ONE}[1]\n\n**Sources:**\n1. {A}\n\n{TWO}[1][2]\n\n**Sources:**\n1. {B}\n2. {C}",
        f"According to [the board]({A}), the dam is 74.5 m tall.\n\n- {TWO}[2][3]\n\n{LIST}",
    ],
    ids=range(19),
)
def test_styles_of_citation(text):
    assert claims(text) == [(ONE, [A]), (TWO, [B, C])]


def test_code_and_links_within_the_site_are_not_citations():
    text = f"Read `items[1]` from `{A}` as [the guide](guide.md) says in [2024].\n\n## Sources\n\n{LIST}"
    assert claims(text) == [(f"Read items[1] from {A} as the guide says in [2024].", [])]


def test_numbered_claims_are_not_taken_for_a_list_of_sources():
    assert claims(f"1. The dam is [74.5 m tall]({A}).\n2. {TWO} ({B})") == [(ONE, [A]), (TWO, [B])]


def test_text_after_the_sources_is_read_again():
    assert claims(f"## Sources\n\n{LIST}\n## Appendix\n\n{ONE}[1]") == [(ONE, [A])]


def test_table_cell_is_a_claim_with_its_headings():
    assert claims(f"| Dam | Height |\n|---|---|\n| Orlen | 74 m [1] |\n\n[1]: {A}") == [("Orlen, Height: 74 m", [A])]


@pytest.mark.parametrize(
    "above",
    [
        "".join(f"{'  ' * level}- Gate\n" for level in range(12)),
        "┌──┐\n│ a\u2028\u2028 │\n│ b │\n└──┘",
        "[" + "gate " * 20_000,
        "a " + "[" * 5000,
    ],
    ids=["deep list", "box", "open bracket", "brackets"],
)
def test_odd_text_above_a_claim_changes_nothing(above):
    assert claims(f"{above}\n\n{ONE}[1]\n\n## Sources\n\n{LIST}")[-1] == (ONE, [A])


def test_backslashes_before_a_link_that_quotes_its_page():
    text = "([" + "\\" * 80 + f"]x)\n\n{ONE} [source]({A}#:~:text=tall)"
    assert claims(text)[-1] == (ONE, [A])


@pytest.mark.parametrize(("mark", "urls"), [("^(1,)", [A]), ("^(1,,3)", [A, C]), ("¹" * 5000, [])], ids=range(3))
def test_malformed_raised_numbers(mark, urls):
    report = read_report(f"The dam is old{mark}.\n\n## Sources\n\n{LIST}", Path("report.pdf"), has_tags=False)
    assert [cited.url for cited in report.claims[0].references] == urls


def test_a_bare_number_is_doubted_once_however_often_it_comes():
    text = "The gate is safe.1 " + "It was inspected 2, and it held. " * 50 + f"\n\n## Sources\n\n{LIST}"
    assert read_claims(text, Path("report.md"))[-1].doubtful == [("inspected", "2")]


def test_a_statement_with_hundreds_of_citations_is_refused(cli, tmp_path):
    report = tmp_path / "report.md"
    report.write_text(f"{ONE}{''.join(f'[{number}]' for number in range(1, 202))}\n\n## Sources\n\n{LIST}")
    outcome = cli("verify", report)
    assert (outcome.code, outcome.out) == (1, "")
    assert "more than 200 citations. Split it." in outcome.err


@pytest.mark.parametrize("heading", ["Appendix", "Pages visited"])
def test_a_long_list_of_addresses_is_no_such_statement(heading):
    visited = "\n".join(f"https://example.org/{number}" for number in range(230))
    assert (ONE, [A]) in claims(f"The dam is 74.5 m tall ([report]({A})).\n\n## {heading}\n\n{visited}\n")
