"""Makes a draft of a report: its sentences and cells, each with what it cites."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from footnoted.brief import BlockKind
from footnoted.verify.bare_numbers import with_numbers_bracketed
from footnoted.verify.blocks import CLOSE, OPEN, ReportBlock, html_blocks, markdown_blocks, without_marks
from footnoted.verify.citations import Citations, Reference
from footnoted.verify.repairs import with_files_linked, without_terminal_codes
from footnoted.verify.source_list import split_off_sources
from footnoted.write.draft import DraftBlock, Statement, share_labels, table_of
from footnoted.write.inline import Label, merged
from footnoted_tools.errors import ToolFailure
from footnoted_tools.reading.formats import is_html
from footnoted_tools.text.sentences import sentence_spans
from footnoted_tools.text.words import count_words

_POINTER = re.compile(
    r"(?:for (?:more|details|further|background)\b(?:(?: \w+)?\W*$|.*(?:\b(?:see|read|visit|consult|refer)\b|:$))|"
    r"(?:see|read|visit|learn) (?:also|more|the)\b|"
    r"\((?:code from the source|adapted and unchecked)\))",
    re.I,
)
_SOURCE_COLUMN = re.compile(
    r"(?:\w+ )?(?:sources?|ref(?:erence)?s?\.?|citations?|links?|urls?|snippets?)(?:\(s\))?(?: ids?(?:\(s\))?)?|#|",
    re.I,
)
_WITHIN_SENTENCE = re.compile(r"\b([^\W\d]+) \[(\d+)\]")
_SHORTEST_CLAIM = 4
_LONGEST_POINTER = 12
_MOST_CITED = 200


@dataclass
class ReportClaim:
    """A sentence or a cell of the report, before it is checked."""

    statement: Statement
    references: list[Reference]
    nearby: list[Reference] = field(default_factory=list)
    """For one with none of its own, those of its paragraph, row or lead-in: many writers cite only once."""
    is_quotation: bool = False
    doubtful: list[tuple[str, str]] = field(default_factory=list)
    """Each bare number that was taken for a citation but may be the sentence's own, after the word before it."""

    @property
    def text(self) -> str:
        return self.statement.in_full

    @property
    def is_pointer(self) -> bool:
        """As in "See the manual". Its link should work, but there is nothing to support."""
        return bool(_POINTER.match(self.text)) and count_words(self.text) <= _LONGEST_POINTER


@dataclass
class ParsedBlock:
    """A block of the report. Each cell of a table is a list of statements, and any other block is one such cell."""

    source: ReportBlock
    rows: list[list[list[Statement]]]

    @property
    def kind(self) -> BlockKind:
        block = self.source
        if block.is_code or block.heading:
            return "code" if block.is_code else "heading"
        return "table" if block.rows else "item" if block.is_item else "paragraph"


@dataclass
class Report:
    blocks: list[ParsedBlock]
    claims: list[ReportClaim]
    has_bare_numbers: bool = False


def read_claims(text: str, path: Path) -> list[ReportClaim]:
    return read_report(text, path).claims


def read_report(text: str, path: Path, has_notes: bool = False, has_tags: bool = True) -> Report:
    """`has_tags` is false for the Markdown of a PDF or a Word file, where what looks like a tag is text."""
    text = without_terminal_codes(text)
    if has_tags and is_html(text, labelled=path.suffix.lower() in (".html", ".htm", ".xhtml")):
        blocks = html_blocks(text)
    else:
        blocks = markdown_blocks(with_files_linked(text) if has_notes else text, has_tags=has_tags)
    split = split_off_sources(blocks, has_notes=has_notes)
    bracketed = with_numbers_bracketed(split)
    citations = Citations(split, has_raised_numbers=not has_tags)
    drafted = list(_drafted(_unbroken(bracketed or split.body, is_often_broken=bool(bracketed)), citations))
    _lend_citations(drafted)
    report = Report([], [], bool(bracketed))
    for source, block, sentences in drafted:
        rows = _in_sentences(block.rows, sentences) or [[block.parts]]
        report.blocks.append(ParsedBlock(source, rows))
        within: dict[str, dict[tuple[str, str], None]] = {}
        for word, n in _WITHIN_SENTENCE.findall(" ".join([source.text, *chain(*source.rows)])) if bracketed else []:
            within.setdefault(f"[{n}]", {})[word, n] = None
        for one in (one for row in rows for cell in row for one in cell):
            cited = [citations.references[label] for label in one.label.passages]
            if one.is_label_borrowed or one.kind == "heading":
                # These may be lent a whole list of addresses.
                del cited[_MOST_CITED:]
            own, nearby = ([], cited) if one.is_label_borrowed else (cited, [])
            doubtful = [pair for cite in own for pair in within.get(cite.label, ())]
            if _is_claim(claim := ReportClaim(one, own, nearby, source.under_caption, doubtful)):
                if len(own) > _MOST_CITED:
                    # Each would be shown with the whole statement, and the result would grow with the square.
                    problem = f'The statement "{one.text[:40]}" has more than {_MOST_CITED} citations. Split it.'
                    raise ToolFailure("DOCUMENT_TOO_COMPLEX", problem)
                report.claims.append(claim)
    return report


_Sentences = dict[Statement, list[Statement]]
"""Those of each cell of a table."""
_Drafted = tuple[ReportBlock, DraftBlock, _Sentences]


def _unbroken(body: dict[int, ReportBlock], *, is_often_broken: bool) -> dict[int, ReportBlock]:
    """A page's end breaks a sentence in two, and so does Gemini, at the first styled word after a citation."""
    joined: dict[int, ReportBlock] = {}
    last = -1
    for position, block in body.items():
        above = joined.get(last)
        if above and not any(one.heading or one.rows or one.is_code or one.under_caption for one in (above, block)):
            is_open = re.search(r"[^\W\d][,(\"“]?$", above.text[-3:]) and not (block.is_item or block.is_caption)
            was_cut = re.search(r"\d\]\W[^\n]*$" if is_often_broken else r"\.\[\d+\] [^\n.]*$", above.text[-600:])
            if is_open and (was_cut or (block.text[0].islower() and count_words(above.text[-300:]) > _LONGEST_POINTER)):
                joined[last] = replace(above, text=f"{above.text} {block.text}", styled=above.styled + block.styled)
                continue
        joined[last := position] = block
    return joined


def _drafted(body: dict[int, ReportBlock], citations: Citations) -> Iterator[_Drafted]:
    of_the_quote = Label()
    for position, block in body.items():
        if block.is_code:
            yield block, DraftBlock("code", block.depth, [Statement(block.text, "code")]), {}
        elif block.under_caption:
            # An address or a number in brackets is the source's own text here, and no citation.
            for line in block.text.split("\n")[1:] if block.rows else [block.text]:
                text = " ".join(without_marks(line).split())
                parts = [Statement(text[start:end], label=of_the_quote) for start, end in sentence_spans(text)]
                yield replace(block, rows=[]), DraftBlock("paragraph", 0, parts), {}
        elif block.rows:
            rows, sentences = _table(block.rows, citations, position)
            yield block, DraftBlock("table", block.depth, rows=rows), sentences
        elif parts := citations.sentences(block.text, position):
            if block.is_caption:
                # Its own citation comes last. An address before that is a part of a title.
                of_the_quote = Label(parts[-1].label.passages[-1:])
                parts = [Statement(" ".join(one.text for one in parts))]
            is_bold = ("strong", " ".join(one.text for one in parts)) in block.styled
            for one in parts:
                is_title = block.heading or block.is_caption or (is_bold and not parts[-1].text.endswith((".", "。")))
                one.kind, one.introduces = "heading" if is_title else one.kind, one.text.endswith((":", "："))
            kind: BlockKind = "heading" if block.heading else "item" if block.is_item else "paragraph"
            yield block, DraftBlock(kind, block.heading or block.depth, parts), {}


def _table(texts: list[list[str]], citations: Citations, position: int) -> tuple[list[list[Statement]], _Sentences]:
    sentences: _Sentences = {}
    rows: list[list[Statement]] = []
    for written in texts:
        rows.append([])
        for column, text in enumerate(written):
            is_source = bool(column and len(rows) > 1 and _SOURCE_COLUMN.fullmatch(rows[0][column].text or "-"))
            parts = citations.sentences(text, position, is_value=not is_source)
            cell = Statement(" ".join(one.text for one in parts), label=merged(one.label for one in parts))
            if is_source and cell.label.passages:
                is_only_links = not re.search(r"[^\W\d]", re.sub(f"{OPEN}[^{CLOSE}]*{CLOSE}|https?:\\S+", "", text))
                cell.text *= not is_only_links
            sentences[cell] = parts if cell.text else []
            rows[-1].append(cell)
    header, *body = rows
    for row in body:
        # What a row cites at either end, or in a cell of its own, is meant for all of it.
        alone = merged(Label(cell.label.passages) for cell in row if not cell.text)
        ends = Label(
            row[0].label.passages + row[-1].label.passages * (sum(bool(one.label.passages) for one in row) == 1)
        )
        has_values = any(cell.text for cell in row[1:])
        for column, cell in enumerate(row):
            if cell.text and (column or not has_values):
                shared = Label() if cell.label.passages else ends | Label(header[column].label.passages)
                cell.label |= alone | shared
    return table_of(rows) if body else rows, sentences


def _in_sentences(rows: list[list[Statement]], sentences: _Sentences) -> list[list[list[Statement]]]:
    """A cell may hold several, each with a citation of its own."""

    def parts_of(whole: Statement) -> list[Statement]:
        if len(parts := sentences[whole]) < 2 or whole.cell is None:
            return [whole]
        taken = {label for one in parts for label in one.label.passages}
        shared = Label(tuple(label for label in whole.label.passages if label not in taken))
        for one in parts:
            one.kind, one.cell = "cell", whole.cell.model_copy(update={"value": one.text})
            one.label |= Label() if whole.is_label_borrowed else shared
            one.borrow(whole.label)
        return parts

    return [[parts_of(cell) for cell in row] for row in rows]


def _lend_citations(drafted: list[_Drafted]) -> None:
    """First those that are plainly meant for other statements, which then count as their own. Then, as in any draft,
    the nearest."""
    above: DraftBlock | None = None
    lead_in = Label()
    for _, block, _ in drafted:
        lenders, borrowers = lead_in, block
        if above and block.parts and not block.parts[0].text:
            # A line that only names a source is the citation of the paragraph or the table above it.
            lenders, borrowers, block.parts = block.parts[0].label, above, []
            for one in above.parts[-1:]:
                one.label |= lenders
            lead_in = _for_what_follows(above)
        elif block.kind not in ("item", "table"):
            lenders, lead_in = Label(), _for_what_follows(block)
        if not any(one.label.passages for one in borrowers.parts):
            for one in borrowers.parts[-1:]:
                one.label |= lenders
        for one in (cell for row in borrowers.rows[1:] for cell in row if cell.kind != "heading"):
            if lenders.passages and (one.is_label_borrowed or not one.label.passages):
                one.label, one.is_label_borrowed = one.label | lenders, False
        above = block if block.statements and block.kind != "code" else above
    share_labels([block for _, block, _ in drafted if block.statements and block.kind != "code"])


def _for_what_follows(block: DraftBlock) -> Label:
    """What a lead-in, a heading or a table's title cites is for the list or the table under it."""
    if block.kind == "item" or not block.parts:
        return Label()
    last = block.parts[-1]
    is_title = last.kind == "heading" or re.match(r"Table \d", block.parts[0].text)
    return Label(last.label.passages) if last.introduces or is_title else Label()


def _is_claim(claim: ReportClaim) -> bool:
    one = claim.statement
    if claim.references:
        return bool(one.text.strip("-–—−.… "))
    if one.kind in ("heading", "code"):
        return False
    is_figure = one.cell is not None and (bool(claim.nearby) or any(map(str.isdigit, one.text)))
    is_long = count_words(one.text) >= _SHORTEST_CLAIM and not one.text.endswith(("?", ":", "？", "："))
    return is_long or (is_figure and bool(one.text.strip("-–—−.… ")))
