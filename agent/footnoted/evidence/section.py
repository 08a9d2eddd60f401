"""The unbroken text around a place in a source, as pieces that a passage can start and end on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from footnoted.sources import Source, item_marker
from footnoted_tools.text.outline import Block, Span
from footnoted_tools.text.words import count_words

_REACH = 8
"""How many ranked passages are looked at on each side, since a section can be a whole book."""
_LONGEST_LABEL = 6
_LABEL = re.compile(r"[*_]*[^\W\d_].*[^\W_][*_]*|`[^`]+`")


@dataclass(frozen=True)
class Piece:
    """A sentence, a table row or a code block, or a part of a long one."""

    start: int
    end: int
    block: Block
    text: str

    @property
    def span(self) -> Span:
        return self.start, self.end

    @property
    def words(self) -> float:
        return count_words(self.text)

    @property
    def is_prose(self) -> bool:
        return self.block.kind in ("paragraph", "item")

    @property
    def announces(self) -> bool:
        return self.is_prose and self.text.rstrip("*_").endswith((":", "："))

    @property
    def is_label(self) -> bool:
        """A few words on a line of their own that are no sentence: "Warning", or a heading that is not marked."""
        opens = self.block.kind == "paragraph" and self.start == self.block.start
        # In Markdown, the text often follows on the next line of the same paragraph.
        is_alone = self.end == self.block.end or self.text[0] in "*`"
        return opens and is_alone and self.words <= _LONGEST_LABEL and bool(_LABEL.fullmatch(self.text))

    @property
    def is_heading(self) -> bool:
        """A label that names a subject. One plain word may only mark an aside."""
        return self.is_label and (self.words > 1 or "`" in self.text)


class Section:
    """It ends at a heading, at text that is no statement, and at a statement that the user struck."""

    def __init__(self, source: Source, offset: int) -> None:
        self.text, self._page_starts = source.text, source.page_starts
        self.pieces = next((run for run in _runs(source, offset) if run and offset < run[-1].end), [])

    def holds(self, span: Span) -> bool:
        return self.pieces[0].start <= span[0] and span[1] <= self.pieces[-1].end

    def within(self, span: Span) -> list[Piece]:
        return [piece for piece in self.pieces if piece.start < span[1] and span[0] < piece.end]

    def above(self, start: int) -> list[Piece]:
        """The nearest first."""
        return [piece for piece in reversed(self.pieces) if piece.end <= start]

    def below(self, end: int) -> list[Piece]:
        return [piece for piece in self.pieces if piece.start >= end]

    def before(self, start: int) -> Piece | None:
        return next(iter(self.above(start)), None)

    def after(self, end: int) -> Piece | None:
        return next((piece for piece in self.pieces if piece.start >= end), None)

    def changes_subject(self, span: Span) -> bool:
        """Whether a heading that is not marked as one stands there."""
        return any(piece.is_heading for piece in self.within(span))

    def cuts_short(self, span: Span) -> bool:
        """Whether it could pass for a whole list or table, and more of that follows. One item cannot."""
        inside, below = self.within(span), self.below(span[1])
        last = inside[-1].block
        if last.kind == "row":
            return any(one.block.kind == "row" and one.block.lead_in == last.lead_in for one in below[:1])
        items = [piece.block for piece in inside if piece.block.kind == "item"]
        if not items or inside[0].block is last or span[1] > (end := self.end_of_item(items[-1])):
            return False
        return any(one.block.kind == "item" for one in [*below[:1], *self.below(end)[:1]])

    def turns_page(self, start: int, later: int) -> bool:
        return any(start < page_start <= later for page_start in self._page_starts)

    def line_start(self, offset: int) -> int:
        return self.text.rfind("\n", 0, offset) + 1

    def margin(self, block: Block) -> str:
        """What stands before it on its line."""
        return self.text[self.line_start(block.start) : block.start]

    def indent(self, block: Block) -> int:
        return item_marker(self.margin(block))[0]

    def step_number(self, block: Block) -> int:
        """0 for what is no item of a numbered list."""
        marker = item_marker(self.margin(block))[1]
        return int(marker[:-1]) if marker[:-1].isdecimal() else 0

    def procedures(self) -> Iterator[Span]:
        """Each numbered list, from its lead-in to the end of its last step."""
        lists: list[list[Block]] = []
        for block in (piece.block for piece in self.pieces if piece.start == piece.block.start):
            if self.step_number(block):
                steps = next((one for one in reversed(lists) if self.indent(one[0]) == self.indent(block)), None)
                if steps and self._is_next_step(steps[-1], block):
                    steps.append(block)
                else:
                    lists.append([block])
        for steps in lists:
            lead_in = self.before(steps[0].start)
            yield lead_in.start if lead_in and lead_in.is_prose else steps[0].start, self.end_of_item(steps[-1])

    def end_of_item(self, item: Block) -> int:
        """With its code, and all that is indented under it."""
        end = item.end
        while (after := self.after(end)) and (
            after.block.kind == "code" or self.indent(after.block) > self.indent(item)
        ):
            end = after.end
        return end

    def _is_next_step(self, step: Block, later: Block) -> bool:
        """Text may stand between two steps that count on, and writers of Markdown often number every step 1."""
        after = self.after(self.end_of_item(step))
        return self.step_number(later) == self.step_number(step) + 1 or (after is not None and after.block is later)


def _runs(source: Source, offset: int) -> Iterator[list[Piece]]:
    run: list[Piece] = []
    for piece in _pieces(source, offset):
        is_struck = not piece.start <= offset < piece.end and source.is_struck(piece.text)
        if is_struck or (run and _is_parted(run[-1], piece, source.text)):
            yield run
            run = []
        if not is_struck:
            run.append(piece)
    yield run


def _pieces(source: Source, offset: int) -> Iterator[Piece]:
    for passage in source.passages_near(offset, _REACH):
        text = source.text
        for one in source.statements(passage):
            block = next(block for block in passage.blocks if one.start < block.end)
            # A statement can take in the example that it announces, which is a piece of its own here.
            start, end = one.start, min(one.end, block.end)
            if block.kind == "code":
                # A long block comes in parts, of which the first and the last need their fences.
                start = start if text[block.start : start].partition("\n")[2].strip() else block.start
                end = end if text[end : block.end].rpartition("\n")[0].strip() else block.end
            yield Piece(start, end, block, text[start:end])


def _is_parted(piece: Piece, following: Piece, text: str) -> bool:
    """Any words between them, but for a table's header, are a heading, a comment or the like."""
    header = following.block.lead_in if following.block.kind == "row" else None
    end = header[0] if header and header[0] >= piece.end else following.start
    return piece.block.section != following.block.section or any(map(str.isalpha, text[piece.end : end]))
