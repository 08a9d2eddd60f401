import pytest
from inline_snapshot import snapshot

from footnoted_evals.loopback.server import LoopbackServer, Response
from tests.samples import COST, FINDING, PAGES, SEEPAGE, TOPIC

REPLIES = {
    "/report": Response(PAGES[0].as_html()),
    "/gazette": Response(PAGES[1].as_html()),
    "/refuses": Response("No", 403),
    "/wall": Response("<html><title>Just a moment...</title><p>Checking your browser before you go on.</p>"),
    "/paper": Response(b"%PDF-1.7"),
}


@pytest.fixture
def site(start, monkeypatch):
    monkeypatch.setenv("RESEARCH_ALLOW_PRIVATE_URLS", "true")
    return start(LoopbackServer(lambda request: REPLIES.get(request.path, Response("Gone", 404))))


@pytest.fixture
def verify(cli, site, tmp_path):
    def run(text, *options, encoding="utf-8"):
        (tmp_path / "report.md").write_bytes(text.replace("SITE", site.url).encode(encoding))
        return cli("verify", tmp_path / "report.md", *options)

    return run


def verdicts(result):
    return [claim["obstacle"] or claim["verdict"] for claim in result.json["claims"]]


REPORT = f"""# The Orlen dam

{SEEPAGE}[1] Replacing the gates will cost 41 billion crowns.[1] The town plans a festival in June.[1]

The mayor has resigned.[2] Insurers have withdrawn.[3] Nobody knows what comes next.

## Sources

1. SITE/report#top
2. SITE/gone
3. SITE/refuses
"""


def test_summary_comes_first_and_then_the_worst(verify, site, with_nli):
    result = verify(REPORT)
    assert result.code == 3
    assert result.out.replace(f"127.0.0.1:{site.port}", "site") == snapshot("""\
# Verification of report.md

**4 citations do not hold.** Contradicted: 1, unsupported: 1, dead link: 1, blocked page: 1, uncited: 1, supported: 1.

## Contradicted

- Replacing the gates will cost 41 billion crowns.
  - Why: the source says 41 million, not 41 billion
  - Quote: "Replacing the gates will cost 41 million crowns."
  - <http://site/report>

## Unsupported

- The town plans a festival in June.
  - Why: the source says nothing like it
  - <http://site/report>

## Dead link

- The mayor has resigned.
  - Why: site answered HTTP 404. Try another source.
  - <http://site/gone>

## Blocked page

- Insurers have withdrawn.
  - Why: site answered HTTP 403. Try another source.
  - <http://site/refuses>

## Uncited

- Nobody knows what comes next.

## Supported

- Seepage at the Orlen dam has been stable since 2019.
  - <http://site/report>
""")
    assert sorted(request.path for request in site.page_requests) == ["/gone", "/refuses", "/report"]


@pytest.mark.parametrize(("newline", "encoding"), [("\r\n", "utf-8-sig"), ("\r\n", "utf-16"), ("\r", "cp1252")])
def test_file_as_people_save_it_gives_the_same_result(verify, newline, encoding):
    saved = verify(REPORT.replace("\n", newline), "--format", "json", encoding=encoding)
    assert saved.json == verify(REPORT, "--format", "json").json
    assert verdicts(saved) == ["supported", "contradicted", "unsupported", "dead link", "blocked page", "uncited"]


@pytest.mark.parametrize(
    ("text", "expected", "code"),
    [
        (f"{FINDING} {COST} (SITE/report)", ["supported", "supported"], 0),
        (f"{COST} (SITE/gazette, SITE/report)", ["supported"], 0),
        (f"{COST} (SITE/report, SITE/gone)", ["supported", "dead link"], 3),
        (f"{COST} (SITE/gazette, SITE/refuses)", ["unchecked", "blocked page"], 3),
        (f"{COST} (SITE/wall)", ["blocked page"], 3),
        (f"{COST} (SITE/paper)", ["unchecked"], 3),
        (f"{COST} (SITE/paper) {SEEPAGE} (SITE/report)", ["unchecked", "supported"], 0),
        (
            f"{COST} (SITE/report) For more, see [this](SITE/gazette) or [that](SITE/gone).",
            ["supported", "dead link"],
            3,
        ),
        (f"{COST} [source](file:///notes/dam.md)", ["unchecked"], 3),
        (f"{COST}[2]\n\n[1] SITE/report", ["missing source"], 3),
        (f"{COST}[1]\n\nReferences\n[1] A book about dams, 1999.", ["unchecked"], 3),
    ],
    ids=range(11),
)
def test_verdicts_and_exit_code(verify, text, expected, code):
    result = verify(text, "--format", "json")
    assert (verdicts(result), result.code) == (expected, code)


def test_links_go_through_the_guard(verify, site, monkeypatch):
    monkeypatch.delenv("RESEARCH_ALLOW_PRIVATE_URLS")
    assert "RESEARCH_ALLOW_PRIVATE_URLS" in verify(f"{COST} (SITE/report)").out
    assert not site.requests


def test_report_without_citations_is_told_so(verify):
    result = verify(COST)
    assert result.code == 3
    assert "has no citations" in result.out


def test_own_dossier_verifies(cli, dam_web, tmp_path):
    cli(TOPIC, "-o", tmp_path / "brief.md")
    result = cli("verify", tmp_path / "brief.md", "--format", "json")
    assert result.code == 0
    assert verdicts(result)[:2] == ["supported", "supported"]
