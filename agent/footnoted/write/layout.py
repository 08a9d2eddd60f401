"""Puts a checked draft together again without what failed, so that what is left still reads as a whole."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from footnoted.brief import Block, Claim, Part
from footnoted.write.draft import DraftBlock, Statement
from footnoted.write.verdicts import Checked
from footnoted_tools.text.passages import points_back

FURTHER_EVIDENCE = "More from the sources"
"""Stands for a heading that failed."""
Outcomes = Mapping[Statement, Sequence[Checked]]
"""What is shown in each statement's place: itself, its repair, or nothing if it failed. One that is no key was cut."""


def laid_out(blocks: Sequence[DraftBlock], outcomes: Outcomes) -> tuple[list[Claim], list[Block]]:
    page = _Page(outcomes)
    layout = [page.block(block) for block in _with_content(blocks, outcomes)]
    return page.claims, layout


def _with_content(blocks: Sequence[DraftBlock], outcomes: Outcomes) -> list[DraftBlock]:
    """A heading or a lead-in goes when all that it heads has gone, and so does a list or a table."""

    def has_claim(some: Iterable[DraftBlock]) -> bool:
        return any(one.citations for block in some for part in block.statements for one in outcomes.get(part, ()))

    in_cited_list: set[DraftBlock] = set()
    for is_list, run in groupby(blocks, lambda block: block.kind != "heading" and block.level > 0):
        if is_list and has_claim(items := list(run)):
            in_cited_list.update(items)

    def stays(position: int, block: DraftBlock) -> bool:
        if block.statements and not any(one in outcomes for one in block.statements):
            return False
        if block.kind == "heading":
            return has_claim(_headed(blocks, position))
        if block.level:
            return block in in_cited_list
        heads_more = block.kind == "paragraph" and block.parts[-1].introduces and has_claim(_headed(blocks, position))
        # Code that failed leaves a gap under the sentence that announces it.
        is_announced = block.kind == "code" and has_claim(blocks[position - 1 : position])
        return has_claim([block]) or heads_more or is_announced

    return [block for position, block in enumerate(blocks) if stays(position, block)]


def _headed(blocks: Sequence[DraftBlock], position: int) -> Iterator[DraftBlock]:
    head = blocks[position]
    for block in (blocks[at] for at in range(position + 1, len(blocks))):
        if block.kind == "heading" and (head.kind != "heading" or block.level <= head.level):
            return
        if head.kind != "heading" and not block.level:
            yield from [block] * (block is blocks[position + 1])
            return
        yield block


@dataclass
class _Page:
    outcomes: Outcomes
    claims: list[Claim] = field(default_factory=list)
    section: str = ""

    def block(self, block: DraftBlock) -> Block:
        shown = Block(kind=block.kind, level=block.level, number=block.number, language=block.language)
        if block.kind == "heading":
            self.section = next((one.statement.text for one in self.outcomes.get(block.parts[0], ())), FURTHER_EVIDENCE)
            shown.parts = [Part(text=self.section)]
        elif block.kind == "table":
            shown.rows = self._rows(block.rows)
        else:
            shown.parts = self._parts([one for one in block.parts if one in self.outcomes])
        return shown

    def _parts(self, statements: Sequence[Statement]) -> list[Part]:
        """A gap is marked only where the reader would otherwise be misled."""
        parts: list[Part] = []
        is_after_gap = False
        for statement in statements:
            for checked in self.outcomes[statement]:
                parts += [Part(is_removed=True)] * (is_after_gap and points_back(checked.statement.text))
                parts.append(self._part(checked))
                is_after_gap = False
            is_after_gap = not self.outcomes[statement]
        is_missed = is_after_gap and (not parts or statements[-1].introduces)
        return parts + [Part(is_removed=True)] * is_missed

    def _rows(self, rows: Sequence[Sequence[Statement]]) -> list[list[Part]]:
        """A row goes with its heading."""
        header, *body = rows
        kept = [row for row in body if self.outcomes.get(row[0], not row[0].text) and any(map(self._is_there, row))]
        return [[self._cell(cell) for cell in row] for row in [header, *kept]]

    def _is_there(self, statement: Statement) -> bool:
        return statement in self.outcomes

    def _cell(self, statement: Statement) -> Part:
        if not self._is_there(statement):
            return Part(text="—" * bool(statement.text))
        return next(map(self._part, self.outcomes[statement]), Part(is_removed=True))

    def _part(self, checked: Checked) -> Part:
        if not checked.citations:
            return Part(text=checked.statement.text, bold=checked.statement.bold)
        self.claims.append(checked.claim(self.section))
        return Part(claim=len(self.claims) - 1, bold=checked.statement.bold)
