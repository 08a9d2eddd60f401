"""Ticks, fields, strike-outs and margins: what a page says besides its running text."""

import textwrap

import pytest

from footnoted_tools.reading.pdf import read_pdf
from tests.pdfs import annotation, lines, pdf, shown, stroke, text

PROSE = (
    "The inspection began in March and took eleven weeks. Divers examined the upstream face and found no cracks "
    "wider than a hair. Two of the four gates no longer open fully, because silt has built up behind them and their "
    "hinges have rusted. Seepage through the foundation has been stable since the drains were renewed."
)
OPTIONS = [text(70, 200, "The gate is safe to use"), text(70, 214, "The gate is out of order")]
ANSWER = "☐ The gate is safe to use\n\n☒ The gate is out of order"
BOXES = ["50 591 9 9 re S", "50 577 9 9 re S"]


def read(*pages, **options):
    return read_pdf(pdf(*pages, **options)).readable


def four_sides(y):
    corners = [(50, y), (59, y), (59, y - 9), (50, y - 9), (50, y)]
    return [stroke(*corners[n : n + 2]) for n in range(4)]


def ring(x, y, r):
    k = 0.55 * r
    quarters = [(r, k, k, r, 0, r), (-k, r, -r, k, -r, 0), (-r, -k, -k, -r, 0, -r), (k, -r, r, -k, r, 0)]
    curves = (" ".join(f"{one[n] + x} {one[n + 1] + y}" for n in (0, 2, 4)) + " c" for one in quarters)
    return f"{x + r} {y} m {' '.join(curves)}"


@pytest.mark.parametrize(
    "boxes",
    [
        pytest.param([*BOXES, stroke((50, 215), (59, 206)), stroke((50, 206), (59, 215))], id="cross"),
        pytest.param([*BOXES, stroke((51, 210), (54, 214), (61, 204))], id="tick"),
        pytest.param([*BOXES, "52 579 5 5 re f"], id="filled in"),
        pytest.param([BOXES[0], "50 577 9 9 re B"], id="solid"),
        pytest.param([*BOXES, text(51.5, 214, "X", size=9)], id="letter"),
        pytest.param(["1 g 50 591 9 9 re f 50 577 9 9 re f 0 g", *BOXES, text(51, 214, "x")], id="ground"),
        pytest.param([*four_sides(201), *four_sides(215), text(51, 214, "x")], id="four lines"),
        pytest.param([f"{ring(55, 595, 4.5)} S", f"{ring(55, 581, 4.5)} S", f"{ring(55, 581, 2)} f"], id="rings"),
        pytest.param([text(50, 200, "¨", font="symbols"), text(50, 214, "þ", font="symbols")], id="symbol font"),
        pytest.param([text(50, 200, "q", font="symbols"), text(50, 214, "ý", font="symbols")], id="shadowed"),
    ],
)
@pytest.mark.parametrize("boxes_first", [True, False])
def test_boxes_are_ticked_or_empty(boxes, boxes_first):
    assert read(boxes + OPTIONS if boxes_first else OPTIONS + boxes) == ANSWER


def test_a_box_may_be_ticked_with_a_pen():
    assert read([*BOXES, *OPTIONS], annotations=[annotation("Ink", 50, 215, 11, 10)]) == ANSWER


@pytest.mark.parametrize("flags", [0, 1 << 15], ids=["check boxes", "radio buttons"])
def test_a_forms_boxes_are_ticked_or_empty(flags):
    fields = [
        annotation("Widget", 50, y, 10, 10, f"/FT /Btn /Ff {flags} /T (box{y}) /V /{state} /AS /{state}")
        for y, state in ((201, "Off"), (215, "Yes"))
    ]
    assert read([*BOXES, *OPTIONS], annotations=fields) == ANSWER


def test_a_box_after_its_words_is_not_given_to_the_next():
    page = [text(50, 200, "Open"), "100 591 9 9 re S", text(101, 200, "x"), text(125, 200, "Shut"), "170 591 9 9 re S"]
    assert read([*page, text(50, 300, "Signed by the keeper.")]).startswith("Open ☒ Shut ☐")


@pytest.mark.parametrize("shape", ["50 592 7 7 re f", "1 0 0 rg 50 591 9 9 re B 0 g", f"{ring(55, 595, 3)} S"])
def test_bullets_and_a_charts_key_are_no_boxes(shape):
    assert read([shape, OPTIONS[0]]) == "The gate is safe to use"


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("/FT /Tx /V (Ada Orlen)", "Keeper: Ada Orlen"),
        ("/FT /Ch /Ff 131072 /Opt [[(1) (Ada)] [(2) (Ben)]] /V (2)", "Keeper: Ben"),
        ("/FT /Ch /Ff 2097152 /Opt [(Ada) (Ben) (Cy)] /V [(Ada) (Cy)]", "Keeper: Ada, Cy"),
        ("/FT /Tx", "Keeper: ________"),
        ("/FT /Tx /F 2 /V (hidden)", "Keeper: ________"),
        ("/FT /Tx /Ff 8192 /V (password)", "Keeper: ________"),
    ],
)
def test_a_fields_value_stands_by_its_label(keys, expected):
    field = annotation("Widget", 88, 204, 120, 16, f"/T (keeper) {keys}")
    page = [text(50, 200, "Keeper: ________"), text(50, 240, "Return this by May.")]
    assert read(page, annotations=[field]) == f"{expected}\n\nReturn this by May."


def test_text_typed_onto_a_page_is_read():
    typed = annotation("FreeText", 100, 204, 120, 16, "/Contents (Ada Orlen)")
    assert read([text(50, 200, "Keeper:")], annotations=[typed]) == "Keeper: Ada Orlen"


# Each letter is 6 points wide, so "ninety" runs from 80 to 116.
NOTICE = text(50, 200, "Give ninety thirty days.", font="fixed")


@pytest.mark.parametrize(
    ("drawn", "added"),
    [
        ([stroke((80, 197), (116, 197))], []),
        (["80 594.5 36 0.6 re f"], []),
        ([stroke((80, 196), (116, 196)), stroke((80, 198), (116, 198))], []),
        ([], [annotation("StrikeOut", 80, 202, 36, 11, "/QuadPoints [80 601 116 601 80 590 116 590]")]),
        ([], [annotation("Line", 79, 199, 38, 4)]),
    ],
    ids=["line", "bar", "double", "annotation", "pen"],
)
def test_struck_out_words_are_dropped(drawn, added):
    assert read([NOTICE, *drawn], annotations=added) == "Give thirty days."


def test_a_correction_may_touch_what_it_replaces():
    assert read([text(50, 200, "Give 9030 days.", font="fixed"), stroke((80, 197), (92, 197))]) == "Give 30 days."


def test_a_sentence_goes_on_past_a_struck_out_line():
    wrapped = textwrap.wrap(PROSE, 60)
    page = [*lines(50, 200, wrapped, font="fixed"), stroke((50, 209), (50 + 6 * len(wrapped[1]), 209))]
    assert read(page) == " ".join(wrapped[:1] + wrapped[2:])


@pytest.mark.parametrize(
    "drawn",
    [
        stroke((80, 201.5), (116, 201.5)),
        stroke((20, 197), (500, 197)),
        f"{stroke((80, 197), (116, 197))} 1 g 40 580 300 40 re f 0 g",
    ],
    ids=["underline", "grid", "painted over"],
)
def test_other_lines_strike_nothing(drawn):
    assert read([drawn, NOTICE]) == "Give ninety thirty days."


@pytest.mark.parametrize(("x", "first", "every"), [(40, 121, 1), (520, 1, 1), (40, 5, 5)])
def test_line_numbers_in_either_margin_are_left_out(x, first, every):
    body = lines(80, 200, PROSE, width=48)
    numbers = [text(x, 200 + 12 * n, str(first + n), size=8) for n in range(0, len(body), every)]
    assert read([*body, *numbers]) == PROSE


def test_numbered_rows_keep_their_numbers():
    faults = ["the gate did not answer the first call", "the pump ran dry for over a minute"] * 3
    page = [*lines(50, 200, [str(n) for n in range(1, 7)]), *lines(90, 200, faults)]
    assert f"| 6 | {faults[-1]} |" in read(page)


def test_a_page_number_under_a_short_page_is_left_out():
    pages = [[*lines(50, 200 + 9 * n, PROSE), text(300, 300 + 40 * n, str(n + 12))] for n in range(3)]
    assert read(*pages) == "\n\n".join([PROSE] * 3)


@pytest.mark.parametrize(
    ("first", "second", "joined"),
    [("high-", "voltage", "high-voltage"), ("fast-", "growing", "fast-growing"), ("mainte-", "nance", "maintenance")],
)
def test_a_compound_keeps_its_hyphen_where_no_words_are_broken(first, second, joined):
    assert f" {joined} " in read(lines(50, 200, [f"The board has a plan, and paid for the {first}", f"{second} work."]))


def test_a_document_that_breaks_words_is_taken_to_have_broken_another():
    page = lines(
        50, 200, ["The spillway is old, and the board wants a new spill-", "way. It has also asked for a cat-", "walk."]
    )
    assert read(page).endswith("a catwalk.")


def test_figures_printed_over_each_other_are_not_shuffled():
    def letters(x, word):
        return [text(x + 6 * n, 200, letter, font="fixed") for n, letter in enumerate(word)]

    page = [
        text(50, 200, "In", font="fixed"),
        *letters(68, "2022,"),
        *letters(90, "3,350"),
        text(126, 200, "sued.", font="fixed"),
    ]
    assert read(page) == "In 2022, 3,350 sued."


def test_a_sliver_before_a_comma_is_no_space():
    assert read([text(50, 200, "In 2019", then=shown(" , it rose."))]) == "In 2019, it rose."


def test_a_field_at_no_finite_place_is_left_out():
    far = "9" * 45 + ".0"
    field = f"<< /Type /Annot /Subtype /Widget /T (a) /FT /Btn /AS /Yes /Rect [0 0 {far} {far}] >>"
    assert read([text(50, 100, "The north gate jams.")], annotations=[field]) == "The north gate jams."
