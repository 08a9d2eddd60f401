import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from inline_snapshot import snapshot

from footnoted_tools.reading.formats import read_document
from footnoted_tools.text.passages import split_passages

MANUAL = """---
title: "The manual"
---
Guide
=====

Opening words.

## Push ##

<!-- A comment. -->
Run it:

```sh
# not a heading

git push
```

--force
:   This option overwrites.

## Limits

| Name | Value |
| --- | --- |
| size | 10 |
"""


def pieces(text):
    return [text[passage.start : passage.end] for passage in split_passages(text)]


def test_passages_carry_their_headings_and_lines():
    assert read_document(MANUAL.encode()).title == "The manual"
    found = [(passage.section, passage.line, MANUAL[passage.start : passage.end]) for passage in split_passages(MANUAL)]
    assert found == snapshot(
        [
            ("Guide", 7, "Opening words."),
            (
                "Guide > Push",
                12,
                """\
Run it:

```sh
# not a heading

git push
```\
""",
            ),
            ("Guide > Push > --force", 21, "This option overwrites."),
            ("Guide > Limits", 27, "| size | 10 |"),
        ]
    )


def test_trailing_spaces_change_nothing():
    spaced = MANUAL.replace("\n", "  \n")
    assert read_document(spaced.encode()).title == "The manual"
    assert [piece.replace("  \n", "\n") for piece in pieces(spaced)] == pieces(MANUAL)


def test_paragraphs_stay_whole():
    paragraphs = [f"Paragraph {number} says this. " * 12 + "It ends." for number in range(9)]
    found = pieces("\n\n".join(paragraphs))
    assert len(found) > 1
    assert [part for piece in found for part in piece.split("\n\n")] == paragraphs


def test_text_without_blank_lines_is_split_between_sentences():
    text = " ".join(f"Sentence number {number} is here." for number in range(400))
    found = pieces(text)
    assert " ".join(found) == text
    assert all(len(piece) <= 2000 and piece.endswith("here.") for piece in found)


def test_a_lead_in_stays_with_what_it_introduces():
    text = "For example:\n\n```\n" + "print(1)\n" * 100 + "```"
    assert pieces(text) == [text]


MARKUP = ["# ", "- ", "1. ", "2. ", "> ", ": ", "|", "---", "===", "```", "<!--", "-->", "\n", "\n", " ", "\t", "Word."]


@settings(deadline=None, database=None, derandomize=True, max_examples=300)
@given(st.lists(st.sampled_from(MARKUP), max_size=30).map("".join))
def test_any_markup_gives_passages_in_order_with_true_lines(text):
    end = 0
    for passage in split_passages(text):
        assert end <= passage.start < passage.end <= len(text)
        assert passage.line == text[: passage.start].count("\n") + 1
        end = passage.end


@pytest.mark.parametrize(("label", "is_kept"), [("Page", False), ("Staff", True), ("Pages printed", True)])
def test_rising_figures_under_the_word_page_are_contents(label, is_kept):
    text = f"{label}\n\n| Cash flows | 37 |\n| Operations | 38 |\n| Balance sheets | 40 |"
    assert any("Operations" in text[one.start : one.end] for one in split_passages(text)) == is_kept


@pytest.mark.parametrize(
    ("unit", "ending"),
    [
        ("Dr. Lee of the U.S. Navy saw the gates, and Mr. Ray did likewise. ", "likewise."),
        ("Затвор № 2 им. Ленина осмотрели сегодня. ", "сегодня."),
        ("他说「闸门坏了。」然后走了。", "走了。"),
        ("and so it went on ", ""),
        ("x", "x"),
    ],
)
def test_a_very_long_line_is_cut_without_finding_each_sentence(unit, ending, monkeypatch):
    monkeypatch.delattr("footnoted_tools.text.pieces.sentence_spans")
    text = unit * (110_000 // len(unit))
    pieces = [text[passage.start : passage.end] for passage in split_passages(text)]
    assert "".join("".join(pieces).split()) == "".join(text.split())
    assert all(piece == piece.strip() and piece.endswith(ending) and 200 < len(piece) <= 2000 for piece in pieces)
