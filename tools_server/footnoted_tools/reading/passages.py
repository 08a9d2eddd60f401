"""Passages: runs of whole paragraphs within one section. They are what is ranked, and what a writer is shown."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from footnoted_tools.reading.outline import Block, Span, outline
from footnoted_tools.reading.sentences import sentence_spans, unwrapped_lines

SECTION_SEPARATOR = " > "
_TARGET_CHARS = 700
_LONGEST_PARAGRAPH = 2000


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
    groups: list[list[Block]] = []
    after_heading = True
    for whole in outline(text):
        if whole.kind == "heading":
            after_heading = True
            continue
        for block in _of_bounded_size(text, whole):
            if after_heading or not _belongs_with(text, groups[-1], block):
                groups.append([])
            groups[-1].append(block)
            after_heading = False

    passages, line, counted_to = [], 1, 0
    for group in groups:
        line += text.count("\n", counted_to, group[0].start)
        counted_to = group[0].start
        passages.append(Passage(tuple(group), line))
    return passages


def _belongs_with(text: str, group: list[Block], block: Block) -> bool:
    introduced = text[group[-1].end - 1] in ":："
    room = _LONGEST_PARAGRAPH if introduced else _TARGET_CHARS
    return block.section == group[-1].section and block.end - group[0].start <= room


def _of_bounded_size(text: str, block: Block) -> Iterator[Block]:
    """Plain text often has no blank lines, and is then one block however long it is."""
    if block.end - block.start <= _LONGEST_PARAGRAPH or block.kind in ("code", "row"):
        yield block
        return
    for start, end in unwrapped_lines(text, block.start, block.end):
        for first, last in [(start, end)] if end - start <= _LONGEST_PARAGRAPH else _sentence_runs(text, start, end):
            yield replace(block, start=first, end=last)


def _sentence_runs(text: str, start: int, end: int) -> list[Span]:
    runs: list[Span] = []
    for first, last in sentence_spans(text, start, end):
        if runs and last - runs[-1][0] <= _TARGET_CHARS:
            first = runs.pop()[0]
        runs.append((first, last))
    return runs
