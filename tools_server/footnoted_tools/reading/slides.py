"""PowerPoint presentations: each slide's text, tables, charts' figures and speaker's notes."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

from lxml.etree import XMLSyntaxError
from pptx.exc import PythonPptxError
from pptx.package import Package
from pptx.shapes.group import GroupShape

from footnoted_tools.reading.archives import ZIP_ERRORS, Archive, attribute, damaged, parse_xml
from footnoted_tools.reading.delimited import is_header
from footnoted_tools.reading.document import Document
from footnoted_tools.reading.placed import as_words, document_of
from footnoted_tools.reading.slide_order import Box, in_reading_order
from footnoted_tools.text.outline import table_row
from footnoted_tools.text.places import marked
from footnoted_tools.text.wording import counted, one_line
from footnoted_tools.text.words import count_words

_FURNITURE = frozenset(("sldNum", "ftr", "hdr", "dt", "sldImg"))
_NOT_BULLETED = frozenset(("title", "ctrTitle", "subTitle"))
_LONGEST_LABEL = 4
"""In words. A longer title says something, and a heading cannot be quoted."""


def read_slides(data: bytes) -> Document:
    Archive(data, "presentation")
    try:
        # `Presentation()` would refuse a slide show and a template.
        package: Any = Package.open(io.BytesIO(data))
        slides = list(enumerate(package.main_document_part.presentation.slides, 1))
        shown = [(number, slide) for number, slide in slides if slide.element.get("show") not in ("0", "false")]
        parts = {number: _slide(number, slide) for number, slide in shown}
        about = package.core_properties
    except (PythonPptxError, XMLSyntaxError, AttributeError, *ZIP_ERRORS) as error:
        raise damaged("presentation") from error
    limitations = []
    if hidden := len(slides) - len(shown):
        limitations.append(f"It has {counted(hidden, 'hidden slide')}, and only visible slides are read.")
    if empty := [str(number) for number, part in parts.items() if not part]:
        limitations.append(f"Pictures are not read, and there is no text on these slides: {', '.join(empty[:20])}.")
    # The title among its properties is often its template's.
    title = _title(shown[0][1]) if shown else ""
    return document_of(
        "slides", title, filter(None, parts.values()), author=about.author or None, limitations=tuple(limitations)
    )


def _title(slide: Any) -> str:
    title = slide.shapes.title
    return "" if title is None else " ".join(filter(None, map(_words, title.element.iter("{*}p"))))


def _slide(number: int, slide: Any) -> str:
    title = _title(slide)
    blocks = list(_blocks(shape for shape in slide.shapes if shape != slide.shapes.title))
    if title and (not blocks or count_words(title) > _LONGEST_LABEL):
        blocks.insert(0, as_words(title))
    frame = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
    if frame is not None and (notes := [as_words(one_line(line)) for line in frame.text.splitlines() if line.strip()]):
        blocks += ["## Speaker's notes", *notes]
    return marked(f"slide {number}", "\n\n".join(blocks), [title]) if blocks else ""


def _blocks(shapes: Iterable[Any]) -> Iterator[str]:
    """The file has them in the order in which they were drawn."""
    boxes = []
    for shape in shapes:
        if blocks := list(_of_shape(shape)):
            look: Any = next((run.attrib for run in shape.element.iter("{*}rPr")), {})
            across, down = (shape.left or 0, shape.width or 0), (shape.top or 0, shape.height or 0)
            kind = shape.element.xpath("string(*/p:nvPr/p:ph/@type)")
            boxes.append(Box(across, down, blocks, (look.get("sz"), look.get("b", "0"), kind)))
    return (block for box in in_reading_order(boxes) for block in box.blocks)


def _of_shape(shape: Any) -> Iterator[str]:
    placeholder = shape.element.find("*/{*}nvPr/{*}ph")
    role = None if placeholder is None else placeholder.get("type", "body")
    if role in _FURNITURE or shape.element.xpath("*/p:cNvPr[@hidden='1']"):
        return
    if isinstance(shape, GroupShape):
        yield from _blocks(shape.shapes)
    elif getattr(shape, "has_table", False):
        yield from _table(_cells(shape.table), has_header=shape.table.first_row)
    elif getattr(shape, "has_chart", False):
        yield from _chart(shape.chart.element)
    elif (diagram := shape.element.find(".//{*}relIds")) is not None:
        yield from _paragraphs(parse_xml(shape.part.related_part(attribute(diagram, "dm")).blob), is_list=True)
    else:
        yield from _paragraphs(shape.element, is_list=role is not None and role not in _NOT_BULLETED)


def _paragraphs(element: Any, *, is_list: bool) -> Iterator[str]:
    counts: dict[int, int] = {}
    for paragraph in element.iter("{*}p"):
        if not (words := as_words(_words(paragraph))):
            continue
        level = int(next((style.get("lvl", 0) for style in paragraph.iterfind("{*}pPr")), 0))
        numbering = paragraph.find("{*}pPr/{*}buAutoNum")
        counts = {at: count for at, count in counts.items() if at < level + (numbering is not None)}
        if numbering is not None:
            counts[level] = counts.get(level, int(numbering.get("startAt", 1)) - 1) + 1
            yield f"{'   ' * level}{counts[level]}. {words}"
        elif paragraph.find("{*}pPr/{*}buChar") is not None or (is_list and paragraph.find("*/{*}buNone") is None):
            yield f"{'   ' * level}- {words}"
        else:
            yield words


def _words(paragraph: Any) -> str:
    """Without what is struck out."""
    pieces = []
    for run in paragraph:
        style, text = run.find("{*}rPr"), " " if run.tag.endswith("}br") else run.findtext("{*}t") or ""
        look = {} if style is None else style.attrib
        if look.get("strike", "noStrike") == "noStrike":
            # Run together, 10 to the power of 6 would read as 106.
            is_exponent = text[:1].isdigit() and not look.get("baseline", "0").startswith(("0", "-"))
            pieces.append("^" * is_exponent + text)
    return one_line("".join(pieces))


def _cells(table: Any) -> list[list[str]]:
    """A cell that is merged down holds for each of its rows, and a merged name for each of its columns."""
    rows: list[list[str]] = []
    for row in table.rows:
        cells: list[str] = []
        for column, cell in enumerate(row._tr.tc_lst):
            if cell.vMerge and rows and column < len(rows[-1]):
                cells.append(rows[-1][column])
            elif cell.hMerge:
                cells.append(cells[-1] if cells and not rows else "")
            else:
                cells.append(" ".join(filter(None, map(_words, cell.iter("{*}p")))))
        rows.append(cells)
    return rows


def _chart(chart: Any) -> Iterator[str]:
    """The figures that are saved with it, as a table."""

    def points(series: Any, *names: str) -> dict[str, str]:
        found = [point for name in names for point in series.iterfind(f"{{*}}{name}//{{*}}pt")]
        return {point.get("idx"): one_line(point.findtext("{*}v") or "") for point in reversed(found)}

    for title in chart.iterfind("{*}chart/{*}title"):
        yield from _paragraphs(title, is_list=False)
    columns: dict[str, dict[str, str]] = {}
    for number, series in enumerate(chart.iter("{*}ser"), 1):
        categories, is_share = points(series, "cat"), "%" in (series.findtext("{*}val//{*}formatCode") or "")
        values = {
            categories[at]: f"{float(value) * (100 if is_share else 1):.12g}{'%' * is_share}"
            for at, value in reversed(points(series, "val").items())
            if at in categories and value.lstrip("-")[:1].isdigit()
        }
        columns[points(series, "tx").get("0") or f"Series {number}"] = values
    if names := dict.fromkeys(name for column in columns.values() for name in column):
        rows = [[name, *(column.get(name, "") for column in columns.values())] for name in names]
        yield from _table([["", *columns], *rows], has_header=True)


def _table(rows: list[list[str]], *, has_header: bool) -> Iterator[str]:
    rows = [row for row in rows if any(row)]
    # Many leave the header's box unticked, and set the row in bold themselves.
    if len(rows) > 1 and (has_header or is_header(rows[0], rows[1:])):
        rows.insert(1, ["---"] * len(rows[0]))
    if rows:
        yield "\n".join(map(table_row, rows))
