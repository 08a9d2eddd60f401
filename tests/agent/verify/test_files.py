"""A report saved as DOCX, PDF or HTML gives the claims that its Markdown would."""

import pytest

from footnoted.errors import FootnotedError
from footnoted.verify.files import report_in
from tests.pdfs import annotation, lines, pdf, shown, text
from tests.tools_server.word import docx, paragraph, run

A, B = "https://a.example/dam", "https://b.example/gates"
EXPECTED = [("The dam is tall.", A), ("Its gates are old, and they jam.", B)]
RAISED = '<w:vertAlign w:val="superscript"/>'


@pytest.fixture
def cited(tmp_path):
    def read(name, data):
        (tmp_path / name).write_bytes(data)
        claims = report_in(tmp_path / name)[0].claims
        return [(claim.text, *(one.url for one in claim.references)) for claim in claims if claim.references]

    return read


def linked(words, url):
    return f"""<w:fldSimple w:instr='HYPERLINK "{url}"'>{run(words)}</w:fldSimple>"""


def test_word_footnotes(cited):
    marks = [f'<w:r><w:footnoteReference w:id="{id}"/></w:r>' for id in (2, 3)]
    notes = f'<w:footnote w:id="2">{paragraph(f"Lee, {A}.")}</w:footnote><w:footnote w:id="3">{paragraph(linked("Gates", B))}</w:footnote>'
    body = paragraph("The dam is tall.", marks[0], " Its gates are old", marks[1], ", and they jam.")
    assert cited("report.docx", docx(body, footnotes=notes)) == EXPECTED


def test_word_hyperlinks(cited):
    body = paragraph("The dam is tall (", linked("News", A), "). Its ", linked("gates", B), " are old, and they jam.")
    assert cited("report.docx", docx(body)) == EXPECTED


@pytest.mark.parametrize("gap", ["", " "])
def test_word_raised_numbers(cited, gap):
    body = paragraph(
        "The dam is tall.", run("1", RAISED), f" Its gates are old{gap}", run("2", RAISED), ", and they jam."
    )
    sources = paragraph("Works cited") + paragraph(f"1. 4. Dams, {A}") + paragraph("2. ", linked("Gates", B))
    assert cited("report.docx", docx(body + sources)) == EXPECTED


def test_pdf_raised_numbers(cited):
    def raised(number):
        return shown(number, size=6, rise=4)

    rest = f"{raised('1')} {shown(' Its gates are old')} {raised('2')} {shown(', and they jam.')}"
    page = [
        text(72, 100, "The dam is tall.", then=rest),
        text(72, 140, "References"),
        *lines(72, 170, [f"1. {A}", f"2. {B}"]),
    ]
    assert cited("report.pdf", pdf(page)) == EXPECTED


def test_pdf_links(cited):
    # Each letter of this font is 6 points wide.
    words = "The dam is tall (News). Its gates are old, and they jam."
    links = [
        annotation("Link", 72 + 6 * words.index(word), 103, 6 * len(word), 12, f"/A << /S /URI /URI ({url}) >>")
        for word, url in (("News", A), ("gates", B))
    ]
    assert cited("report.pdf", pdf([text(72, 100, words, font="fixed")], annotations=links)) == EXPECTED


def test_html_from_google_docs(cited):
    page = f"""<html><p>The dam is tall.<span style="vertical-align:super">1</span> Its gates are old <sup>2</sup>, and they jam.
    <h4>Works cited</h4><ol><li><a href="https://www.google.com/url?q={A}&amp;sa=D">Dam</a><li>{B}</ol>"""
    assert cited("report.html", page.encode()) == EXPECTED


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("report.docx", b"PK\x03\x04 cut short", "damaged Word"),
        ("report.pdf", b"%PDF-1.7", "damaged or incomplete PDF"),
        ("report.rtf", b"{\\rtf1 a}", "Save it as DOCX"),
    ],
)
def test_file_that_cannot_be_read_names_the_cause(cli, tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    result = cli("verify", tmp_path / name)
    assert (result.code, message in result.err, result.out) == (1, True, "")


def test_pdf_footnote_whose_mark_is_only_a_link(cited):
    page = [
        text(72, 100, "The revenue of the dam was 2501", font="fixed"),
        text(72, 400, f"1 Accounts, {A}", font="fixed"),
    ]
    links = [annotation("Link", x, y, 6, 12, "/Dest [0 /Fit]") for x, y in ((72 + 6 * 30, 103), (72, 403))]
    assert cited("report.pdf", pdf(page, annotations=links)) == [("The revenue of the dam was 250", A)]


def test_word_footnote_cited_again_by_its_number(cited):
    body = paragraph(
        "It is tall.", '<w:r><w:footnoteReference w:id="2"/></w:r>', " Its flow is 250", run("1", RAISED), "."
    )
    saved = docx(body, footnotes=f'<w:footnote w:id="2">{paragraph(A)}</w:footnote>')
    assert cited("report.docx", saved) == [("It is tall.", A), ("Its flow is 250.", A)]


def test_a_long_report_is_read_under_a_time_limit(cited, monkeypatch):
    monkeypatch.setattr("footnoted.verify.files._LONG_REPORT", 10)
    report = f"The dam is tall.[1] Its gates are old, and they jam.[2]\n\n1. {A}\n2. {B}\n".encode()
    assert cited("report.md", report) == EXPECTED
    monkeypatch.setattr("footnoted.verify.files.READING_SECONDS", 0.001)
    with pytest.raises(FootnotedError, match=r"Cannot read .*report\.md\. Reading it took more than"):
        cited("report.md", report * 1000)


def test_markup_that_would_multiply_is_refused(cited):
    with pytest.raises(FootnotedError, match="too many formatting tags unclosed"):
        cited("report.html", "".join(f"<p><font size={size}>a</p>" for size in range(5000)).encode())
