"""Passages: runs of whole paragraphs within one section. They are what is ranked, and what a writer is shown."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from footnoted_tools.text import properties
from footnoted_tools.text.navigation import navigation
from footnoted_tools.text.outline import DIRECTIVE, Block, Kind, Span, outline
from footnoted_tools.text.pieces import LONGEST_SPLIT_EXACTLY, quotable_spans, rough_runs
from footnoted_tools.text.sentences import sentence_spans, unwrapped_lines
from footnoted_tools.text.words import count_words

SECTION_SEPARATOR = " > "
_TARGET_CHARS = 700
_LONGEST_PARAGRAPH = 2000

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
class Passage:
    blocks: tuple[Block, ...]
    line: int

    @property
    def start(self) -> int:
        return self.blocks[0].start

    @property
    def end(self) -> int:
        return self.blocks[-1].end

    @property
    def section(self) -> str:
        return SECTION_SEPARATOR.join(self.blocks[0].section)

    def header(self, text: str) -> str:
        """The header of the table that the passage starts in."""
        first = self.blocks[0]
        return (
            text[first.lead_in[0] : first.lead_in[1]][:_LONGEST_PARAGRAPH]
            if first.kind == "row" and first.lead_in
            else ""
        )


def split_passages(text: str) -> list[Passage]:
    """Headings, tables of contents, indexes and directives are in none."""
    blocks = [block for whole in outline(text) for block in _of_bounded_size(text, whole)]
    left_out = navigation(text, blocks)
    facts = [Block("item", one.start, one.end, (properties.SECTION,)) for one in properties.facts(text)]
    groups: list[list[Block]] = []
    after_break = True
    for block in [*facts, *blocks]:
        if block.kind == "heading" or block.start in left_out:
            after_break = True
            continue
        if after_break or not _belongs_with(text, groups[-1], block):
            groups.append([])
        groups[-1].append(block)
        after_break = False

    passages, line, counted_to = [], 1, 0
    for group in groups:
        line += text.count("\n", counted_to, group[0].start)
        counted_to = group[0].start
        passages.append(Passage(tuple(group), line))
    return passages


def _belongs_with(text: str, group: list[Block], block: Block) -> bool:
    between = text[group[-1].end : block.start]
    if "<!--" in between or DIRECTIVE.search(between):
        return False
    introduced = text[group[-1].end - 1] in ":："
    room = _LONGEST_PARAGRAPH if introduced else _TARGET_CHARS
    return block.section == group[-1].section and block.end - group[0].start <= room


def _of_bounded_size(text: str, block: Block) -> Iterator[Block]:
    """Plain text often has no blank lines, and is then one block however long it is."""
    if block.end - block.start <= _LONGEST_PARAGRAPH or block.kind in ("code", "row", "heading"):
        yield block
        return
    for start, end in unwrapped_lines(text, block.start, block.end):
        line = replace(block, start=start, end=end)
        for first, last in [(start, end)] if end - start <= _LONGEST_PARAGRAPH else _sentence_runs(text, line):
            yield replace(block, start=first, end=last)


def _sentence_runs(text: str, block: Block) -> list[Span]:
    if block.end - block.start > LONGEST_SPLIT_EXACTLY:
        end = block.start + len((line := text[block.start : block.end]).rstrip())
        return list(rough_runs(text, block.end - len(line.lstrip()), end, _TARGET_CHARS, _LONGEST_PARAGRAPH))
    runs: list[Span] = []
    for first, last in quotable_spans(text, block):
        if runs and last - runs[-1][0] <= _TARGET_CHARS:
            first = runs.pop()[0]
        runs.append((first, last))
    return runs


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
    """Every sentence, list item, table row and code block, in order. One that is too long comes in pieces."""
    found: list[Statement] = []
    for index, block in enumerate(passage.blocks):
        lead_in = _lead_in(text, block)
        spans = quotable_spans(text, block)
        if block.kind in ("row", "code"):
            found += [Statement(start, end, block.kind, lead_in, start) for start, end in spans]
            continue
        for position, (start, end) in enumerate(spans):
            if _ONLY_EMBEDS.fullmatch(text, start, end):
                continue
            context_start = start
            if _POINTS_BACK.match(text, start, end):
                before = spans[position - 1] if position else _closing_sentence(found, passage, index)
                if before and count_words(text[before[0] : before[1]]) <= _LONGEST_CONTEXT:
                    context_start = before[0]
            if end == block.end and text[end - 1] in ":：?？" and (boxes := _boxes(text, passage.blocks[index + 1 :])):
                end = boxes[-1].end
            elif end == block.end and text[end - 1] in ":：":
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


def _boxes(text: str, following: tuple[Block, ...]) -> list[Block]:
    """The options that answer a form's question, if they are short."""
    boxes = list(takewhile(lambda block: text[block.start] in "☐☑☒", following))
    return boxes if boxes and count_words(text[boxes[0].start : boxes[-1].end]) <= _LONGEST_EXAMPLE else []


def _end_of_what_follows(text: str, end: int, following: tuple[Block, ...]) -> int:
    """Take in the example or the whole list that a colon announces, if it is short."""
    announced = following[:1]
    if announced and announced[0].kind in ("item", "row"):
        announced = tuple(block for block in following if block.lead_in == announced[0].lead_in)
    if announced and count_words(text[end : announced[-1].end]) <= _LONGEST_EXAMPLE:
        return announced[-1].end
    return end
