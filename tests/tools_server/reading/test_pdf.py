import random
import textwrap
from itertools import chain, zip_longest

import pytest

from footnoted_tools.errors import ToolFailure
from footnoted_tools.reading import pdf as reader
from footnoted_tools.reading.pdf import read_pdf
from footnoted_tools.text.outline import outline
from tests.pdfs import IMAGE, lines, pdf, shown, text

ABSTRACT = (
    "We report on the state of the Orlen dam after forty years of service, and on what its owners should do about "
    "the spillway, the gates and the road along its crest before the next great flood comes down the valley."
)
BODY = (
    "The inspection began in March and took eleven weeks. Divers examined the upstream face and found no cracks "
    "wider than a hair. Two of the four gates no longer open fully, because silt has built up behind them and their "
    "hinges have rusted. Seepage through the foundation has been stable since the drains were renewed. The engineers "
    "recommend new gates, a wider spillway and a yearly survey of the crest, and they put the cost of the whole "
    "programme at a little more than the water board has saved for it over the last decade."
)


def read(*pages, **options):
    return read_pdf(pdf(*pages, **options))


def refusal(data):
    with pytest.raises(ToolFailure) as raised:
        read_pdf(data)
    return raised.value


def in_columns(count):
    wrapped = textwrap.wrap(BODY, 96 // count)
    height = -(-len(wrapped) // count)
    return [lines(50 + 520 // count * n, 170, wrapped[n * height : (n + 1) * height]) for n in range(count)]


ORDERS = {
    "column by column": lambda columns: list(chain(*columns)),
    "last column first": lambda columns: list(chain(*reversed(columns))),
    "straight across": lambda columns: list(filter(None, chain(*zip_longest(*columns)))),
    "shuffled": lambda columns: random.Random(1).sample(list(chain(*columns)), sum(map(len, columns))),
}


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("order", ORDERS)
def test_columns_under_a_wide_abstract_read_in_order(count, order):
    head = [text(200, 90, "The Orlen dam at forty", size=18), *lines(50, 120, ABSTRACT, width=110)]
    document = read(head + ORDERS[order](in_columns(count)))
    assert document.readable == f"# The Orlen dam at forty\n\n{ABSTRACT}\n\n{BODY}"
    assert document.title == "The Orlen dam at forty"


def test_a_wide_section_below_columns_comes_after_them():
    below = [text(50, 270, "Summary", font="bold"), *lines(50, 285, ABSTRACT, width=110)]
    assert read([*chain(*in_columns(2)), *below]).readable == f"{BODY}\n\n# Summary\n\n{ABSTRACT}"


def test_a_paragraph_runs_past_margins_and_footnotes_to_the_next_page():
    wrapped = textwrap.wrap(BODY, 60)
    pages = [
        [
            text(50, 40, "Orlen water board"),
            text(400, 40, f"Report, sheet {number + 7}"),
            *lines(50, 100, wrapped[3 * number : 3 * number + 3 if number < 2 else None]),
            text(300, 760, f"- {number + 1} -"),
        ]
        for number in range(3)
    ]
    pages[0].append(text(50, 700, "Paid for by the county.", size=7))
    document = read(*pages)
    assert document.readable == f"Paid for by the county.\n\n{BODY}"
    assert document.page_starts == (0, *(document.readable.index(wrapped[line]) for line in (3, 6)))


def test_chapter_headings_and_repeated_table_headers_are_not_margins():
    def page(number):
        cells = [("Gate", "Opens"), (f"North {number}", "40%"), (f"South {number * 3}", "75%")]
        return [text(50 + 150 * x, 60 + 20 * y, cell) for y, row in enumerate(cells) for x, cell in enumerate(row)]

    assert read(*map(page, range(3))).readable.count("| Gate | Opens |") == 3
    chapters = [[text(50, 60, f"Chapter {n}", size=16), *lines(50, 200, BODY)] for n in (1, 2, 3)]
    assert read(*chapters).readable == "\n\n".join(f"# Chapter {n}\n\n{BODY}" for n in (1, 2, 3))


def test_units_under_each_pages_title_are_not_a_margin():
    titles = ("Balance sheet", "Earnings", "Cash flows")
    pages = [[text(50, 50, one, font="bold"), text(50, 62, "$ in millions"), *lines(50, 200, BODY)] for one in titles]
    assert read(*pages).readable.count("$ in millions") == 3


def test_line_numbers_are_left_out():
    body = lines(80, 200, BODY, width=48)
    assert read([*body, *lines(40, 200, [str(n + 1) for n in range(len(body))])]).readable == BODY


@pytest.mark.parametrize(
    ("first", "second", "joined"),
    [
        ("inspec-", "tion", "inspection"),
        ("long-", "term", "long-term"),
        ("Franco-", "German", "Franco-German"),
        ("state-of-", "the-art", "state-of-the-art"),
        ("COVID-", "19", "COVID-19"),
        ("2019-", "2024", "2019-2024"),
        ("pre-", "and post-flood", "pre- and post-flood"),
        ("https://dam.example/", "report", "https://dam.example/report"),
    ],
)
def test_a_hyphen_at_the_end_of_a_line_goes_unless_it_belongs(first, second, joined):
    page = lines(50, 200, [f"The board has a long-term plan, and paid for the {first}", f"{second} work."])
    assert read(page).readable == f"The board has a long-term plan, and paid for the {joined} work."


@pytest.mark.parametrize(
    ("base", "raised", "expected"),
    [
        ("The counter wraps at 2", "32", "2^32"),
        ("The lake covers 14 km", "2", "km^2"),
        ("The error is 10", "-3", "10^-3"),
        ("The town has 8,935", "2", "8,935[2]"),
        ("The town has 453", "1", "453[1]"),
        ("It was rebuilt in 2019", "4", "2019[4]"),
        ("It was judged safe", "3", "safe[3]"),
        ("It lists net sales", "(1)", "sales[1]"),
        ("The next guess is x", "(2)", "x^((2))"),
        ("It opened on the 21", "st", "21st"),
    ],
)
def test_a_superscript_is_not_glued_to_its_base(base, raised, expected):
    body = text(50, 200, base, then=shown(raised, size=7, rise=4) + shown(" or so."))
    note = text(50, 600, "", then=shown("1", size=5, rise=3) + shown(" An estimate.", size=8))
    assert f"{expected} or so." in read([body, note]).readable


def test_headings_lists_and_code_are_read_back_as_blocks():
    page = [
        text(50, 200, "Manual", size=20),
        text(50, 230, "1 Gates", size=14),
        text(50, 250, "Before opening a gate, see to these things in the order given:"),
        *lines(50, 265, ["•", "", "•"]),
        *lines(68, 265, ["Sound the siren and wait until the river bank below the dam", "is clear.", "Call the town."]),
        text(50, 320, "Commands", font="bold"),
        *lines(50, 340, ["# open it", "gate --open"], font="fixed"),
        text(50, 380, "# of gates: four."),
    ]
    readable = read(page).readable
    assert [(block.kind, readable[block.start : block.end]) for block in outline(readable)] == [
        ("heading", "# Manual"),
        ("heading", "## 1 Gates"),
        ("paragraph", "Before opening a gate, see to these things in the order given:"),
        ("item", "Sound the siren and wait until the river bank below the dam is clear."),
        ("item", "Call the town."),
        ("heading", "### Commands"),
        ("code", "```\n# open it\ngate --open\n```"),
        ("paragraph", "\\# of gates: four."),
    ]


@pytest.mark.parametrize("order", ORDERS)
def test_table_rows_stay_rows(order):
    rows = [("Gate", "Built", "State"), ("North", "1984", "Sound"), ("South", "1991", ""), ("East", "2003", "Rusted")]
    columns = [lines(50 + 120 * n, 200, list(cells)) for n, cells in enumerate(zip(*rows, strict=True))]
    assert read(ORDERS[order](columns)).readable.split("\n") == [
        "| Gate | Built | State |",
        "| --- | --- | --- |",
        "| North | 1984 | Sound |",
        "| South | 1991 |  |",
        "| East | 2003 | Rusted |",
    ]


def printed(*rows):
    cells = [text(50 + 200 * x, 200 + 16 * y, cell) for y, row in enumerate(rows) for x, cell in enumerate(row) if cell]
    return read(cells).readable.split("\n")


def test_a_table_goes_on_past_labels_and_wrapped_names():
    assert printed(
        ("", "2023", "2024"),
        ("Sales", "90", "95"),
        ("Expenses:",),
        ("Wages", "40", "41"),
        ("Rent of the land under the",),
        ("dam", "7", "8"),
    ) == [
        "|  | 2023 | 2024 |",
        "| --- | --- | --- |",
        "| Sales | 90 | 95 |",
        "| Expenses: |  |  |",
        "| Wages | 40 | 41 |",
        "| Rent of the land under the dam | 7 | 8 |",
    ]


def test_rows_under_other_years_are_another_table():
    first, second = [("Costs", "2023", "2024"), ("Wages", "40", "41")], [("Costs", "2013", "2014"), ("Wages", "9", "8")]
    assert printed(*first, ("Ten years before",), *second)[3:7] == [
        "",
        "Ten years before",
        "",
        "| Costs | 2013 | 2014 |",
    ]


def test_two_years_in_bold_head_their_columns():
    years = [text(250, 184, "2023", font="bold"), text(450, 184, "2024", font="bold")]
    columns = [lines(50 + 200 * n, 200, cells) for n, cells in enumerate([["Wages", "Rent"], ["40", "7"], ["41", "8"]])]
    assert read([*years, *chain(*columns)]).readable.startswith("|  | 2023 | 2024 |\n| --- | --- | --- |\n| Wages |")


def test_a_row_of_dashes_is_no_header():
    assert printed(("Fines", "—", "—"), ("Wages", "40", "41")) == ["| Fines | — | — |", "| Wages | 40 | 41 |"]


def test_a_rule_of_underscores_is_no_heading():
    assert "#" not in read([text(50, 100, "_" * 40, font="bold"), *lines(50, 200, BODY)]).readable


@pytest.mark.parametrize("drop", [0, 6], ids=["top", "middle"])
def test_wrapped_cells_stay_in_their_row(drop):
    rows = [("North", ["Opens fully, and was painted", "last year"]), ("South", ["Sticks half way because of", "silt"])]
    page = [
        part
        for n, (name, state) in enumerate(rows)
        for part in (text(50, 200 + 28 * n + drop, name), *lines(150, 200 + 28 * n, state))
    ]
    assert read(page).readable.split("\n") == [f"| {name} | {' '.join(state)} |" for name, state in rows]


def test_a_narrow_no_break_space_parts_words(monkeypatch):
    monkeypatch.setattr("tests.pdfs._WIDE", "ab\xa0\t")
    for space in "\xa0\t":
        assert read([text(50, 200, f"ab{space}ba", font="wide", setting="-4.5 Tc")]).readable == "ab ba"


def test_ligatures_are_spelled_out():
    page = [
        text(50, 200, "The ", then=shown("ﬁ", font="wide") + shown("rst ") + shown("ﬂ", font="wide") + shown("ood."))
    ]
    assert read(page).readable == "The first flood."


def test_a_sign_that_cannot_be_read_leaves_a_trace():
    page = [text(50, 200, "It fell to ", then=shown("\ue001", font="wide") + shown("5 degrees."))]
    assert read(page).readable == "It fell to \ufffd5 degrees."


def test_arabic_is_in_logical_order_with_its_numbers_unturned():
    drawn = "السد آمن منذ "[::-1]
    assert read([text(300, 200, f".2019{drawn}", font="wide")]).readable == "السد آمن منذ 2019."


def test_chinese_lines_join_without_a_space():
    assert read(lines(50, 200, ["大坝检查结果" * 4, "安全。"], font="wide")).readable == "大坝检查结果" * 4 + "安全。"


def test_a_turned_page_reads_upright():
    page = [text(100 + 12 * n, 700, line, turn="0 1 -1 0") for n, line in enumerate(textwrap.wrap(BODY, 90))]
    assert read(page, page_keys="/Rotate 90").readable == BODY


def test_hidden_text_and_watermarks_are_left_out():
    page = [
        text(50, 200, "The dam is sound."),
        text(50, 230, "Invisible.", setting="3 Tr"),
        text(50, 260, "White on white.", setting="1 g"),
        text(50, 900, "Off the page."),
        text(200, 500, "DRAFT", size=60, turn=".7 .7 -.7 .7"),
        "40 480 200 30 re f",
        text(50, 300, "White on black.", setting="1 g"),
    ]
    assert read(page).readable == "The dam is sound.\n\nWhite on black."


def test_an_ocr_layer_is_text():
    document = read([IMAGE, *lines(50, 200, BODY, setting="3 Tr"), text(50, 600, "Received.")])
    assert (document.readable, document.limitations) == (f"{BODY}\n\nReceived.", ())


def test_scanned_pages_are_named_and_keep_their_numbers():
    document = read([IMAGE], lines(50, 200, ABSTRACT), [IMAGE], [IMAGE], lines(50, 200, BODY))
    [limitation] = document.limitations
    assert limitation.startswith("Pages 1, 3–4 of 5 could not be read: each is a scan, or only images.")
    assert document.page_starts == (0, 0, *[document.readable.index(BODY)] * 3)


@pytest.mark.parametrize(
    ("data", "reason", "named"),
    [
        (pdf([IMAGE], [IMAGE]), "scan", "scanned PDF"),
        (pdf([IMAGE, text(50, 780, "Scanned with a phone")]), "scan", "scanned PDF"),
        (pdf(lines(50, 200, BODY), password="secret"), "locked", "needs a password"),
        (pdf([]), "blank", "no text"),
        (pdf(lines(50, 200, BODY))[:300], "damaged", "damaged or incomplete"),
    ],
    ids=["scan", "stamped scan", "locked", "blank", "cut"],
)
def test_what_cannot_be_read_is_named(data, reason, named):
    failure = refusal(data)
    assert (failure.code, failure.details) == ("UNSUPPORTED_CONTENT", {"reason": reason})
    assert named in failure.message


def test_an_owners_password_does_not_stop_reading():
    assert read(lines(50, 200, BODY), password="").readable == BODY


def test_metadata_is_used_unless_a_program_made_it_up():
    page = [text(50, 100, "Dam report", size=20), *lines(50, 200, BODY)]
    given = read(
        page, info="/Title (Orlen) /Author (Water board) /CreationDate (D:20241102) /ModDate (D:20250103120000Z)"
    )
    assert (given.title, given.author, given.published, given.modified) == (
        "Orlen",
        "Water board",
        "2024-11-02",
        "2025-01-03",
    )
    made_up = read(page, info="/Title (Microsoft Word - v3.doc) /Author (admin) /CreationDate (D:20241399)")
    assert (made_up.title, made_up.author, made_up.published) == ("Dam report", None, None)


def test_the_limits_are_stated(monkeypatch):
    assert "10,001 pages, and the limit is 10,000" in refusal(pdf(*[[]] * 10_001)).message
    monkeypatch.setattr(reader, "MAX_CHARS", 100)
    failure = refusal(pdf(lines(50, 200, BODY)))
    assert failure.code == "DOCUMENT_TOO_COMPLEX"
    assert "more than 100 characters" in failure.message


def test_a_fonts_own_raised_digits_do_not_join_the_figure_before_them():
    typst = pytest.importorskip("typst")
    source = (
        "It holds 250#footnote[When it is full.] tonnes, or 10#super[6] grams, at 10#super[−3] bar since "
        '2019#super[1,2].\n\nSee pages 3–17 of 1,200, and #text(number-type: "old-style")[1968].'
    )
    assert read_pdf(typst.compile(source.encode())).readable.split("\n\n")[:2] == [
        "It holds 250[1] tonnes, or 10^6 grams, at 10^−3 bar since 2019[1,2].",
        "See pages 3–17 of 1,200, and 1968.",
    ]


def test_lines_that_are_piled_up_are_all_read():
    page = [text(x, 20 + 2 * line, "gate", size=3) for line in range(380) for x in (50, 150)]
    assert read(page).text.count("gate") == 760
