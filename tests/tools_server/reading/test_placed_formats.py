import io
import zipfile
from datetime import date, datetime

import httpx
import pytest
import xlsxwriter
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from footnoted_tools.errors import ToolFailure
from footnoted_tools.reading.formats import read_document
from footnoted_tools.reading.notebooks import masked_notebook
from footnoted_tools.text.outline import outline
from footnoted_tools.text.places import place_at
from footnoted_tools.web.crawl import documents_among
from tests.files import book, canvas, mail, mbox, notebook, presentation, workbook, zipped
from tests.pdfs import pdf, text


def place(document, words):
    start = document.readable.index(words)
    return place_at(document.origin, document.readable, start, start + len(words)).name


def block(document, words):
    start = document.readable.index(words)
    return next(one for one in outline(document.readable) if one.start <= start < one.end)


def header(document, words):
    span = block(document, words).lead_in
    return span and document.readable[slice(*span)]


def test_a_row_keeps_its_number_and_its_header_below_a_title_and_empty_rows():
    rows = [[], [None, "Gate prices"], [None, "Prepared by:", "Ann"], [], [None, "Gate", "Due", "Price"]]
    rows += [[None, "North", date(2024, 3, 5), 0.1 + 0.2], [], [], [None, "South", datetime(2024, 3, 6, 9, 30), 12.0]]  # noqa: DTZ001
    rows += [[], [None, "Prices exclude tax."]]
    document = read_document(workbook({"Prices": rows, "Old": [["Gate", "Price"], ["West", 1]]}, hidden=["Old"]))
    assert "| North | 2024-03-05 | 0.3 |" in document.readable
    assert place(document, "| South | 2024-03-06 09:30 | 12 |") == 'sheet "Prices", row 9'
    assert header(document, "South") == "| Gate | Due | Price |"
    assert block(document, "South").section == ("Prices", "Gate prices")
    assert block(document, "exclude tax").kind == "paragraph"
    assert "West" not in document.readable
    assert document.limitations == ("It has 1 hidden sheet, and only visible sheets are read.",)


def test_merged_names_hold_for_all_their_columns_and_rows():
    rows = [["Output"], ["Site", "Gate", 2023, None, 2024], [None, None, "Plan", "Actual", "Plan", "Actual"]]
    rows += [["Orlen", "North", 1, 2, 3, 4], [None, "South", 5, 6, 7, 8]]
    document = read_document(workbook({"A": rows}, merges=["A1:F1", "A2:A3", "B2:B3", "C2:D2", "E2:F2", "A4:A5"]))
    assert header(document, "South") == "| Site | Gate | 2023 Plan | 2023 Actual | 2024 Plan | 2024 Actual |"
    assert place(document, "| Orlen | South | 5 |") == 'sheet "A", row 5'


def test_a_second_table_has_its_own_header_and_a_group_of_rows_has_none():
    rows = [["Gate", "Price"], ["North", 5], [], ["Spares"], ["Seal", 2], ["Bolt", 1], [], ["Staff"], []]
    rows += [["Name", "Hours"], ["Ann", 30]]
    document = read_document(workbook({"A": rows}))
    assert (header(document, "Bolt"), header(document, "Ann")) == ("| Gate | Price |", "| Name | Hours |")
    assert place(document, "Ann") == 'sheet "A", row 11'


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([["Gate", "Keeper"], ["North", "Ann"], [], ["South", "Bob"], ["West", "Cy"]], "| Gate | Keeper |"),
        ([["Gate", 2024], ["North", 5], ["West", 6]], "| Gate | 2024 |"),
        ([[None, "Cost"], ["North", 5], ["West", 6]], "|  | Cost |"),
        ([["Gate", date(2024, 1, 1), date(2024, 2, 1)], ["West", 6, 7]], "| Gate | 2024-01-01 | 2024-02-01 |"),
        ([["Landlord", "Mira Voss"], ["Tenant", "Ole West"]], None),
        ([["Site:", "Orlen"], ["Gate:", "West"]], None),
        ([["Gate", 10, 20], ["West", 6, 7]], None),
        ([["a", "b", "c"], ["d"], ["Gate", "Cost", "Age", "Use"], ["West", 1, 2, 3]], "| Gate | Cost | Age | Use |"),
    ],
)
def test_which_row_is_the_header(rows, expected):
    assert header(read_document(workbook({"A": rows})), "West") == expected


@pytest.mark.parametrize(
    ("value", "format", "shown"),
    [
        (0.175, {"num_format": "0.0%"}, "17.5%"),
        (-1234.5, {"num_format": "[$£-809]#,##0.00;[Red]-#,##0.00"}, "-£1,234.50"),
        (12.5, {"num_format": '0 "kg"'}, "13 kg"),
        (501, {"num_format": "00000"}, "00501"),
        (1234567, {"num_format": '0.0,,"M"'}, "1234567"),
        (0.00002, {"num_format": "0.00E+00"}, "2e-05"),
        (99, {"font_strikeout": True}, ""),
    ],
)
def test_a_figure_is_read_as_it_is_shown(value, format, shown):
    document = read_document(workbook({"A": [["Gate", "Figure"], ["North", (value, format)]]}))
    assert f"| North | {shown} |" in document.readable


def test_a_formula_with_no_saved_result_is_reported():
    with zipfile.ZipFile(io.BytesIO(workbook({"A": [["Gate", "Sum"], ["North", "=1+1"]]}))) as archive:
        parts = {name: archive.read(name).replace(b"</f><v>0</v>", b"</f><v></v>") for name in archive.namelist()}
    assert read_document(zipped(parts)).limitations == ("No result is saved for 1 formula. Open it and save it again.",)


def test_an_open_document_workbook():
    def row(name, cell):
        return f'<table:table-row><table:table-cell office:value-type="string"><text:p>{name}</text:p></table:table-cell>{cell}</table:table-row>'

    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    rows = row("Gate", '<table:table-cell office:value-type="string"><text:p>Open</text:p></table:table-cell>')
    rows += '<table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>'
    rows += row(
        "North",
        '<table:table-cell office:value-type="percentage" office:value="0.2"><text:p>20%</text:p></table:table-cell>',
    )
    content = f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="A">{rows}</table:table></office:spreadsheet></office:body></office:document-content>'
    parts = {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "META-INF/manifest.xml": "<manifest/>"}
    assert place(read_document(zipped(parts | {"content.xml": content})), "| North | 20% |") == 'sheet "A", row 4'


def test_slides_give_their_text_tables_charts_and_notes():
    def change(slides):
        slides[1].element.set("show", "0")
        table = slides[2].shapes.add_table(2, 2, 0, 0, 100, 100).table
        for cell, words in zip(table.iter_cells(), ("Gate", "Cost", "North", "12"), strict=True):
            cell.text = words
        figures = CategoryChartData()
        figures.categories = ["May", "June"]
        figures.add_series("Flow", (3.5, 4))
        slides[2].shapes.add_chart(XL_CHART_TYPE.LINE, 0, 500, 100, 100, figures)
        run = slides[0].placeholders[1].text_frame.paragraphs[0].add_run()
        run.text = " or never"
        run.font._element.set("strike", "sngStrike")

    slides = [("Plan", "Start in May\n# of gates: 4", "Mind the frost."), ("Draft", "Unused", ""), ("", "", "")]
    document = read_document(presentation(*slides, ("The north gate jams in frost", "", ""), change=change))
    assert (document.title, place(document, "- Start in May\n")) == ("Plan", "slide 1")
    assert block(document, "Mind the frost").section == ("Plan", "Speaker's notes")
    assert (place(document, "North"), header(document, "North")) == ("slide 3", "| Gate | Cost |")
    assert block(document, "| June | 4 |").section == ()
    assert document.readable.endswith("\n\nThe north gate jams in frost")
    assert "Unused" not in document.readable


def test_a_book_is_read_in_the_order_of_its_spine_and_by_its_chapters():
    bodies = {
        "z.xhtml": '<h2>The Flood</h2><p>It rained.</p><h2><a id="dam"/>The Dam</h2><p>They built.</p>',
        "a.xhtml": "<p>They finished.</p>",
    }
    document = read_document(book(bodies, {"z.xhtml": "1. The Flood", "z.xhtml#dam": "2. The Dam"}))
    assert (document.title, document.author) == ("The Orlen", "Ida Marsh")
    assert document.text.split("\n\n") == [
        "# 1. The Flood",
        "It rained.",
        "# 2. The Dam",
        "They built.",
        "# 2. The Dam",
        "They finished.",
    ]
    assert place(document, "They finished") == 'chapter "2. The Dam"'


OFFER = "We offer the gates at 900 crowns each, delivered to the dam before the first frost."
QUOTES = {
    "plain": "Agreed at 840.\n\nOn 5 Mar 2024, at 10:00, Ann Lee <a@b.example> wrote:\n> We offer the gates at 900 crowns each,\n> delivered to the dam before the first frost.\n",
    "outlook": f"Agreed at 840.\n\n-----Original Message-----\nFrom: Ann Lee <a@b.example>\nSent: 5 March 2024\nSubject: Gates\n\n{OFFER}\n",
    "below": f"On 5 Mar 2024, at 10:00, Ann Lee <a@b.example> wrote: \n> {OFFER}\n\nAgreed at 840.\n",
    "html": f"<div>Agreed at 840.</div><div>On 5 Mar 2024, at 10:00, Ann Lee wrote:</div><blockquote><p>{OFFER}</p></blockquote>",
}


@pytest.mark.parametrize("style", QUOTES)
def test_what_a_reply_quotes_is_kept_once_and_never_under_the_replier(style):
    reply = mail(QUOTES[style], "Bob Ray", "7 Mar 2024", "Re: Gates", kind="html" if style == "html" else "plain")
    thread, alone = read_document(mbox(reply, mail(OFFER))), read_document(reply)
    assert thread.readable.count("900 crowns") == alone.readable.count("900 crowns") == 1
    assert (place(thread, "900 crowns"), place(thread, "840")) == ("Ann Lee, 2024-03-05", "Bob Ray, 2024-03-07")
    assert place(alone, "900 crowns").startswith("Ann Lee, 5 Mar")
    assert place(alone, "900 crowns").endswith("quoted by Bob Ray, 2024-03-07")
    assert (alone.title, alone.published, place(alone, "840")) == ("Re: Gates", "2024-03-07", "Bob Ray, 2024-03-07")


def test_attachments_are_read_with_their_own_places_and_the_rest_are_named():
    attached = {
        "prices.xlsx": workbook({"A": [["Gate", "Price"], ["North", 840]]}),
        "terms.pdf": pdf([text(72, 100, "The first page.")], [text(72, 100, "Payment is due in May.")]),
        "site.png": b"\x89PNG\r\n\x1a\n",
        "passwords.txt": b"hunter22",
    }
    document = read_document(mail("See these.", "Jörg Müller", subject="Tore für März", attached=attached))
    assert document.title == "Tore für März"
    assert place(document, "North") == 'Jörg Müller, 2024-03-05, attachment "prices.xlsx", sheet "A", row 2'
    assert place(document, "due in May") == 'Jörg Müller, 2024-03-05, attachment "terms.pdf", p. 2'
    assert document.limitations == ('Could not read 2 attachments: "site.png", "passwords.txt".',)


def test_a_note_that_opens_like_a_message_stays_a_note():
    assert read_document(b"From: Ann\nDate: 5 March\n\nThe gate jams.\n", label="memo.txt").origin == "text"


def test_a_notebook_keeps_prose_code_and_short_output():
    stream = {"output_type": "stream", "name": "stdout", "text": ["\x1b[1m10%\rmean 4.2\n"]}
    figure = {"output_type": "display_data", "data": {"text/plain": "<Figure size 4x3>", "image/png": "AAAA"}}
    log = {"output_type": "stream", "text": "step\n" * 5000 + "loss 0.3"}
    cells = [
        "# Flow\n\n```\nopen",
        ("if x:\n    mean()", stream, figure),
        "Then train it:",
        ("fit(password='hunter22')", log),
    ]
    document = read_document(notebook(*cells))
    assert (document.title, place(document, "if x:\n    mean()")) == ("Flow", "cell 2")
    assert block(document, "```\nmean 4.2\n```").section == ("Flow",)
    assert place(document, "loss 0.3") == "cells 3-4"
    assert len(document.readable) < 1500
    assert not any(word in document.readable for word in ("Figure", "AAAA", "hunter22"))


def test_a_canvas_is_read_by_cards_within_their_groups():
    group = {"type": "group", "label": "Risks", "x": -10, "y": 90, "width": 200, "height": 100}
    nodes = [{"text": "# Frost\nIt stops the work."}, {"text": "Steel is late."}, {"text": "Tea at four."}, group]
    document = read_document(
        canvas(*nodes, edges=[{"fromNode": "1", "toNode": "0", "label": "worsens"}]), label="a.canvas"
    )
    assert place(document, "It stops") == 'card 1, "Frost"'
    assert block(document, "Steel is late. → worsens → Frost").section == ("Risks",)
    assert outline(document.readable)[-1].section == ()


def test_text_cannot_pose_as_a_place():
    document = read_document(notebook(("x = 1\n<!-- at cell 9 -->\n\ny = 2",)))
    assert place(document, "y = 2") == "cell 1"


PYTHON = 'import os\n\n\nclass Gate:\n    """A gate.\n\ndef not_code():\n    """\n\n' + "".join(
    f"    # Why.\n    @logged\n    def {name}(\n        self,\n    ):\n        return {number}\n\n"
    for number, name in enumerate(("open", "close"))
)


@pytest.mark.parametrize(
    ("name", "source", "words", "section", "lines"),
    [
        ("a.py", PYTHON, "return 1", ("Gate", "close"), "lines 17-22"),
        ("a.go", "package a\n\n// Open opens.\nfunc (g *Gate) Open() {\n\tlift()\n}\n", "lift", ("Open",), "lines 3-6"),
        (
            "a.ts",
            "let a = 1\nexport const openGate = async (g) => {\n  lift()\n}\n",
            "lift",
            ("openGate",),
            "lines 2-4",
        ),
        (
            "a.c",
            "#include <a.h>\n\nstatic int *open_gate(int g)\n{\n  lift();\n}\n",
            "lift",
            ("open_gate",),
            "lines 3-6",
        ),
        (
            "a.py",
            "def a(\n    b,\n):\n    x = (\n" + "        1,\n" * 36 + "    )\n    lift()\n",
            "def",
            ("a",),
            "lines 1-3",
        ),
        ("a.rb", "def open\n  lift\nend\n\nX = 1\n", "X = 1", (), "line 5"),
        ("a.toml", "[a]\nx = 1\n\n[tool.gate]\nlift = 2\n", "lift", ("tool.gate",), "lines 4-5"),
        ("run", "#!/bin/sh\nopen_gate() {\n  lift\n}\n", "lift", ("open_gate",), "lines 1-4"),
        ("a.py", "def a():\n" + "    x = 1\n" * 60 + "    lift()\n", "lift", ("a",), "lines 41-62"),
    ],
)
def test_code_is_cut_at_its_definitions(name, source, words, section, lines):
    document = read_document(source.encode(), label=name)
    found = block(document, words)
    assert (found.kind, found.section) == ("code", section)
    assert place_at("code", document.readable, found.start, found.end).name == lines
    kept = [
        document.readable[one.start : one.end].split("\n")[1:-1]
        for one in outline(document.readable)
        if one.kind == "code"
    ]
    assert [line for code in kept for line in code if line] == [line for line in source.split("\n") if line]


@pytest.mark.parametrize(
    ("body", "label", "path", "origin"),
    [
        (b"def a():\n    pass\n", "text/plain; charset=utf-8", "a.py?raw=1", "code"),
        (b"<html><p>def a</p></html>", "text/html", "a.py", "html"),
        (b"The gate is open.", "text/plain", "status.php", "text"),
        (notebook("Flow."), "application/json", "download", "notebook"),
        (mail("Agreed."), "text/plain", "raw", "mail"),
    ],
    ids=range(5),
)
def test_a_fetched_file_goes_by_its_content_and_its_address(body, label, path, origin):
    assert read_document(body, label=label, url=f"https://brack.example/{path}").origin == origin


@pytest.mark.parametrize(
    ("data", "label", "cause"),
    [
        (zipped({"xl/workbook.xml": "<"}), "", "damaged workbook"),
        (zipped({"ppt/presentation.xml": "<"}), "", "damaged presentation"),
        (zipped({"META-INF/container.xml": "<"}), "", "damaged book"),
        (workbook({"A": [[1]]})[:900], "a.xlsx", "damaged workbook"),
        (b'{"cells": [', "a.ipynb", "damaged notebook"),
        (b"[1]", "a.canvas", "damaged canvas"),
        (book({"a": "x"}, {}, **{"META-INF/encryption.xml": '<a><CipherReference URI="text/a"/></a>'}), "", "DRM"),
    ],
    ids=range(7),
)
def test_what_cannot_be_read_is_refused_with_its_cause(data, label, cause):
    with pytest.raises(ToolFailure, match=cause):
        read_document(data, label=label)


def test_a_cell_loses_its_struck_words_and_keeps_its_tick():
    with xlsxwriter.Workbook(data := io.BytesIO()) as saved:
        sheet = saved.add_worksheet()
        struck, bold, signs = map(saved.add_format, [{"font_strikeout": 1}, {"bold": 1}, {"font_name": "Wingdings"}])
        sheet.write_column("A1", ["Alder", "Birch"])
        sheet.write_column("B1", ["ü", "û"], signs)
        sheet.write_rich_string("C1", struck, "90", " 30")
        sheet.write_rich_string("C2", "80", bold, " 20", struck)
    assert "| Alder | ✓ | 30 |\n| Birch | ✗ | 20 |" in read_document(data.getvalue()).readable


@pytest.mark.parametrize(
    ("grid", "order"),
    [
        ([["42%", "17%", "9%"], ["Churn", "Growth", "Margin"]], "42% Churn 17% Growth 9% Margin"),
        ([["Diesel", "Electric"], ["Cheap\nLoud", "Dear\nQuiet"]], "Diesel Cheap Loud Electric Dear Quiet"),
        ([["Churn", "42%"], ["Growth", "17%"]], "Churn 42% Growth 17%"),
        ([["Owner", "Ann"], ["Site", "Orlen"], ["State", "Open"]], "Owner Ann Site Orlen State Open"),
    ],
)
def test_a_slides_values_stay_with_their_labels(grid, order):
    def draw(slides):
        for y, row in enumerate(grid):
            for x, words in enumerate(row):
                slides[0].shapes.add_textbox(x * 2500000, (y + 2) * 700000 - x * 5000, 2000000, 600000).text = words

    assert " ".join(read_document(presentation(("Plan", "", ""), change=draw)).readable.split()).endswith(order)


@pytest.mark.parametrize("kind", ["plain", "html"])
def test_a_journey_is_no_quoted_mail_and_a_quoted_mail_keeps_its_lines(kind):
    own = ["Booked.", "", "From: Leeds", "To: York", "Date: 9 May", "Seat: 42A", "", "Bring lunch.", ""]
    quoted = ["From: Cy Dorn", "Sent: 4 March 2024", "Subject: Trip", "", "Budget: 40 pounds", "Please book it."]
    document = read_document(mail(("<br>" if kind == "html" else "\n").join(own + quoted), kind=kind), label="a.eml")
    assert {place(document, line) for line in own if line} == {"Ann Lee, 2024-03-05"}
    assert all(place(document, line).startswith("Cy Dorn") for line in quoted[-2:])


def test_more_than_a_figure_is_no_quotation():
    document = read_document(mail("Bands:\n> 100 tonnes, 5% off\n"), label="a.eml")
    assert place(document, "> 100 tonnes") == "Ann Lee, 2024-03-05"


def test_a_book_with_no_contents_is_cut_at_its_headings():
    bodies = {
        "a.xhtml": "<h1>Moss</h1><p>It likes shade.</p><h1>Peat</h1><p>It grows.</p>",
        "b.xhtml": "<p>Slowly.</p>",
    }
    document = read_document(book(bodies, {}))
    assert [place(document, words) for words in ("shade", "grows", "Slowly")] == [
        f'chapter "{title}"' for title in ("Moss", "Peat", "Peat")
    ]


def test_a_crawl_follows_links_to_these_formats():
    found = documents_among(["a.xlsx", "a.xls", "a.pptx", "a.epub", "a.ppt", "a.zip"], httpx.URL("https://a.example/"))
    assert [url.path for url in found] == ["/a.xlsx", "/a.xls", "/a.pptx", "/a.epub"]


@pytest.mark.parametrize(
    "header",
    [
        "Content-Type: text/plain; charset*1*=a; charset*=b",
        "Content-Disposition: inline; size*1*=a; size*=b",
        "Cc: " + "(" * 2000,
    ],
    ids=range(3),
)
def test_a_malformed_header_does_not_cost_the_message(header):
    data = f"From: ann@brack.example\nMessage-ID: <1@brack.example>\n{header}\n\nThe north gate jams.\n"
    assert "The north gate jams." in read_document(data.encode(), label="a.eml").readable


def test_an_attachment_is_read_though_its_name_is_in_no_charset():
    data = mail("See the note.", attached={"a.txt": b"The north gate jams."})
    data = data.replace(b'filename="a.txt"', b"filename*=idna''%E9.txt")
    assert "The north gate jams." in read_document(data, label="a.eml").readable


def test_a_presentation_with_a_damaged_part_is_refused():
    data = presentation(("Gates", "The north gate jams.", "")).replace(b"PK\x03\x04", b"PK\x03\x05")
    with pytest.raises(ToolFailure, match="damaged presentation"):
        read_document(b"PK\x03\x04" + data[4:], label="a.pptx")


def test_a_time_that_is_too_long_to_show_is_named():
    with pytest.raises(ToolFailure, match="too large for its format"):
        read_document(workbook({"Hours": [[(1e300, {"num_format": "[h]:mm"})]]}), label="a.xlsx")


def test_a_notebook_that_is_nested_too_deeply_is_not_masked():
    source = "[" * 100_000
    assert masked_notebook(source) == source
