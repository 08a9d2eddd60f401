"""Statements: the stretches of a passage that can be quoted, each with what it needs to be clear on its own."""

import re
from dataclasses import dataclass

from footnoted_tools.ranking.tokens import count_words
from footnoted_tools.reading.outline import Block, Kind, Span
from footnoted_tools.reading.passages import Passage
from footnoted_tools.reading.sentences import sentence_spans

_POINTS_BACK = re.compile(
    # A sentence can be read without what its "But" answers, unless a pronoun follows.
    r"\W*(?:(?:but|and|so|yet|however|also),? )?"
    r"(?:(?:thus|hence|therefore|instead|otherwise|consequently|then|likewise|"
    r"for example|for instance|in other words|as a result|in (?:this|that) case|because of this)\b|"
    r"(?:this|that|these|those|such|they|their|he|his|she|her|its|the (?:latter|former))\b|"
    r"it\b(?! is \w+ (?:to|that)\b))",
    re.I,
)
_ONLY_EMBEDS = re.compile(r"(?:!\[\[[^\[\]\n]+\]\]\s*)+")
_LONGEST_CONTEXT = 45
_LONGEST_EXAMPLE = 60


@dataclass(frozen=True, slots=True)
class Statement:
    start: int
    end: int
    kind: Kind
    lead_in: str
    """Words of the source that stand apart from it: a list's opening, a table's header, a defined term."""
    context_start: int
    """Where a quote should start: earlier than `start` when the sentence leans on the one before it."""


def statements(text: str, passage: Passage) -> list[Statement]:
    """Every sentence, list item, table row and code block, in order."""
    found: list[Statement] = []
    for index, block in enumerate(passage.blocks):
        lead_in = _lead_in(text, block)
        if block.kind in ("row", "code"):
            found.append(Statement(block.start, block.end, block.kind, lead_in, block.start))
            continue
        spans = sentence_spans(text, block.start, block.end)
        for position, (start, end) in enumerate(spans):
            if _ONLY_EMBEDS.fullmatch(text, start, end):
                continue
            context_start = start
            if _POINTS_BACK.match(text, start, end):
                before = spans[position - 1] if position else _closing_sentence(found, passage, index)
                if before and count_words(text[before[0] : before[1]]) <= _LONGEST_CONTEXT:
                    context_start = before[0]
            if end == block.end and text[end - 1] in ":：":
                end = _end_of_what_follows(text, end, passage.blocks[index + 1 :])
            found.append(Statement(start, end, block.kind, lead_in, context_start))
    return found


def points_back(sentence: str) -> bool:
    return bool(_POINTS_BACK.match(sentence))


def _lead_in(text: str, block: Block) -> str:
    if block.lead_in and block.kind == "row":
        return text[block.lead_in[0] : block.lead_in[1]]
    if block.lead_in and (sentences := sentence_spans(text, *block.lead_in)):
        opening = text[sentences[-1][0] : sentences[-1][1]]
        if opening[-1] not in ".!?。" and count_words(opening) <= _LONGEST_CONTEXT:
            return opening
    # A term that is an id, as in a list of requirements, explains nothing.
    return block.term if sum(map(str.isdigit, block.term)) < max(8, len(block.term) / 2) else ""


def _closing_sentence(found: list[Statement], passage: Passage, index: int) -> Span | None:
    between_paragraphs = index > 0 and passage.blocks[index].kind == passage.blocks[index - 1].kind == "paragraph"
    return (found[-1].start, found[-1].end) if found and between_paragraphs else None


def _end_of_what_follows(text: str, end: int, following: tuple[Block, ...]) -> int:
    """Take in the example or the whole list that a colon announces, if it is short."""
    announced = following[:1]
    if announced and announced[0].kind in ("item", "row"):
        announced = tuple(block for block in following if block.lead_in == announced[0].lead_in)
    if announced and count_words(text[end : announced[-1].end]) <= _LONGEST_EXAMPLE:
        return announced[-1].end
    return end
