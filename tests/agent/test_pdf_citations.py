import pytest

from footnoted_evals.loopback.server import LoopbackServer, Response
from tests.pdfs import lines, pdf, text
from tests.samples import FINDING, TOPIC

REPORT = pdf(
    [text(50, 200, "Yearly report", size=18), text(50, 240, "The board met four times.")],
    [],
    [text(50, 200, "Inspection", size=14), *lines(50, 240, FINDING, width=50)],
)


@pytest.fixture
def url(start, monkeypatch):
    monkeypatch.setenv("RESEARCH_ALLOW_PRIVATE_URLS", "true")
    site = start(LoopbackServer(lambda request: Response(REPORT) if "download" in request.path else Response("", 404)))
    return f"{site.url}/download?id=7"


def test_a_citation_names_its_page_and_links_to_it(cli, url):
    brief = cli(TOPIC, "--no-web", "--url", url, "--format", "json").json
    citation = brief["claims"][0]["citations"][0]
    assert (citation["quote"], citation["page"], brief["sources"][0]["origin"]) == (FINDING, 3, "pdf")
    assert f'[Yearly report]({url}#page=3), 127.0.0.1, p. 3, "Inspection"' in cli("show", brief["run_id"]).out


def test_verify_checks_a_claim_against_a_pdf(cli, url, tmp_path):
    (tmp_path / "report.md").write_text(f"{FINDING}[1] The mayor has resigned.[1]\n\n## Sources\n\n1. {url}#page=3\n")
    claims = cli("verify", tmp_path / "report.md", "--format", "json").json["claims"]
    assert [claim["verdict"] for claim in claims] == ["supported", "unsupported"]
