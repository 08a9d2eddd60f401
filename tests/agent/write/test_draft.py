"""Reading a draft: which statements it has, and which labels serve each."""

import pytest

from footnoted.write.draft import parse_draft


def labelled(markdown):
    return [f"{one.in_full} {one.label}".strip() for one in parse_draft(markdown).statements if one.kind != "heading"]


@pytest.mark.parametrize(
    "written",
    [
        "The dam opened in 1974. [E3, E7]",
        "The dam opened in 1974 [E3, E7].",
        "The dam opened in 1974.[E3][E7]",
        "The dam opened in 1974. [E3], [E7].",
        "The dam opened [e3] in 1974 [E7].",
        "The dam opened in 1974 (E3; E7).",
        "The dam opened in 1974. [[E3]]<sup>[E7]</sup>",
        "The dam opened in 1974. [E3，E7]",
        "The dam opened in 1974. \\[E3, E7\\]",
        "The dam opened in 1974.[^E3] 【E7】",
        "The dam *opened* in\n1974.[^1] [E3 and E7]",
        "\ufeff> The dam opened in 1974.\r\n>\r\n> [E3, E7]",
    ],
)
def test_labels_as_models_write_them(written):
    assert labelled(written) == ["The dam opened in 1974. [E3, E7]"]


def test_range_of_labels():
    assert labelled("The dam opened in 1974. [E3-E5]") == ["The dam opened in 1974. [E3, E4, E5]"]


def test_labels_at_the_end_of_a_paragraph_serve_what_is_before_them_and_nothing_after():
    written = "The dam is old. The gates are new. [E1] The wall is dry. It is tall too. [E2] The lake is deep."
    assert labelled(written) == [
        "The dam is old. [E1, E2]",
        "The gates are new. [E1]",
        "The wall is dry. [E2]",
        "It is tall too. [E2]",
        "The lake is deep.",
    ]


def test_working_keeps_its_stars_and_is_not_shared():
    assert labelled("The fee was low. It rose 50% in all. [E1, E2 = (6 - 4) * 100 / 4 * 1]") == [
        "The fee was low. [E1, E2]",
        "It rose 50% in all. [E1, E2 = (6 - 4) * 100 / 4 * 1]",
    ]


def test_conclusion():
    assert labelled("Replace the gates now. [Conclusion: E1, E2]") == ["Replace the gates now. [conclusion: E1, E2]"]


def test_brackets_in_code_are_no_label():
    assert labelled("Read `rows[E1]` or `rows[1]` first. [E2]") == ["Read `rows[E1]` or `rows[1]` first. [E2]"]


def test_signs_inside_a_value_are_no_emphasis():
    assert labelled("It calls __init__ 2*3*4 times. [E1]") == ["It calls __init__ 2*3*4 times. [E1]"]


def test_label_that_is_a_word_of_the_sentence():
    assert labelled("According to [E1], the dam is old.") == ["According to the source, the dam is old. [E1]"]


def test_table_without_its_rule_and_with_bare_labels():
    assert labelled("| Item | Cost | Source |\n| Gates | 41 million | E1 |") == ["Gates, Cost: 41 million [E1]"]


def test_steps_go_on_after_code_that_is_not_indented():
    blocks = parse_draft("1. Stop it:\n```\nstop\n```\n[E1]\n2. Start it again. [E1]").blocks
    assert [(block.kind, block.number) for block in blocks] == [("item", 1), ("code", None), ("item", 2)]


@pytest.mark.parametrize("answer", ["**No.**", "**The board has approved it.**", "Since it is approved, what next?"])
def test_bold_answer_and_question_need_a_label(answer):
    assert labelled(f"{answer}\n\nThe dam is old. [E1]")[0] == answer.strip("*")


@pytest.mark.parametrize(
    ("section", "gaps"),
    [
        ("**Not found**\n\n- The cost", ["The cost"]),
        ("## Not found\n\n### Money\n\n- The cost", ["The cost"]),
        ("## Not found\n\nNone.", []),
    ],
)
def test_forms_of_not_found(section, gaps):
    assert [one.text for one in parse_draft(f"The dam is old. [E1]\n\n{section}").not_found] == gaps


def test_link_keeps_its_address_in_sight():
    assert labelled("See [the plan](https://x.example/p) for it. [E1]") == [
        "See the plan (https://x.example/p) for it. [E1]"
    ]


def test_cells_have_their_headings_and_their_rows_labels():
    written = """\
| Option | Repair | Replace [E9] | Source |
|---|---|---|---|
| Cost | 12 million [E1] | 41 million [E2] | |
| **Life** | 8 years | — | [E3] |
| Start | 2026 [E4] | 2027 | |
"""
    assert labelled(written) == [
        "Cost, Repair: 12 million [E1]",
        "Cost, Replace: 41 million [E2]",
        "Life, Repair: 8 years [E3]",
        "Start, Repair: 2026 [E4]",
        "Start, Replace: 2027 [E9, E4]",
    ]
    assert [len(row) for row in parse_draft(written).blocks[0].rows] == [3] * 4


@pytest.mark.parametrize(
    "written",
    [
        "```sh\nkeyctl rotate\n```\n[E4]",
        "```sh\nkeyctl rotate\n```\n\n[E4]\nThen wait for a day. [E5]",
        "Rotate the key like this: [E4]\n\n```sh\nkeyctl rotate\n```",
        "1. Rotate the key. [E4]\n\n   ```sh\n   keyctl rotate\n   ```",
        "1. Rotate the key. [E4]\n```sh\nkeyctl rotate\n```",
        "1. Rotate the key:\n    ```sh\n    keyctl rotate\n    ```\n    [E4]",
    ],
)
def test_code_has_the_label_under_it_or_that_of_its_introduction(written):
    assert "keyctl rotate [E4]" in labelled(written)


@pytest.mark.parametrize(
    "written", ["Do these in order: [E1]\n\n1. Stop it.\n2. Start it.", "1. Stop it.\n2. Start it.\n\n[E1]"]
)
def test_one_label_can_serve_a_list(written):
    assert labelled(written)[-2:] == ["Stop it. [E1]", "Start it. [E1]"]


def test_item_does_not_take_its_neighbours_label():
    assert labelled("- The dam is old. [E1]\n- The wall is dry.") == ["The dam is old. [E1]", "The wall is dry."]


def test_title_goes_and_sections_come_under_the_topic():
    blocks = parse_draft("# Title\n\n### One\n\nIt is old. [E1]\n\n##### Two\n\nIt is dry. [E2]").blocks
    headings = [(one.level, one.parts[0].text, one.parts[0].label.passages) for one in blocks if one.kind == "heading"]
    assert headings == [(2, "One", ("E1", "E2")), (3, "Two", ("E2",))]


def test_what_was_not_found_is_kept_apart():
    parsed = parse_draft(
        "The dam is old. [E1]\n\n## Not Found\n\n- The earthquake rating\n\n## Cost\n\nIt is high. [E2]"
    )
    assert [one.text for one in parsed.not_found] == ["The earthquake rating"]
    assert [one.text for one in parsed.statements] == ["The dam is old.", "Cost", "It is high."]


def test_a_list_that_is_nested_too_deeply_does_not_end_the_draft():
    steps = "".join(f"{'  ' * level}- Open gate {level} now. [E1]\n" for level in range(12))
    *_, deepest, last = labelled(f"{steps}\nThe dam opened in 1974. [E2]")
    assert deepest.endswith("Open gate 11 now. [E1]")
    assert last == "The dam opened in 1974. [E2]"


@pytest.mark.parametrize("odd", ["\ud83d", "&#xE000;", "&#57345;"])
def test_what_cannot_be_stored_or_is_a_mark_of_ours_moves_no_label(odd):
    assert labelled(f"The dam {odd} is tall. [E1] Its gates are old. [E2]") == [
        "The dam \ufffd is tall. [E1]",
        "Its gates are old. [E2]",
    ]


def test_emphasis_may_be_nested_without_limit():
    assert labelled(f"The dam is {'**' * 1200}tall{'**' * 1200}. [E1]") == ["The dam is tall. [E1]"]


def test_bold_lies_within_its_cell():
    row = parse_draft("| Gate | State |\n|---|---|\n| **North<br>** | Shut **[E1]** |").blocks[0].rows[1]
    assert [(cell.text, cell.bold) for cell in row] == [("North", [(0, 5)]), ("Shut", [])]


def test_each_of_many_lead_ins_has_the_label_below_them():
    statements = parse_draft("**Gates**\n\n" * 1000 + "The dam opened in 1974. [E2]").statements
    assert [one.label.passages for one in statements] == [("E2",)] * 1001
