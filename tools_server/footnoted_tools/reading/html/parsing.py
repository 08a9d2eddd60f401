"""From markup to the blocks that a reader would see, before any is judged."""

from dataclasses import dataclass

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from footnoted_tools.reading.html.blocks import BlockReader
from footnoted_tools.reading.html.limits import check_markup
from footnoted_tools.reading.html.metadata import (
    Declared,
    find_publisher,
    find_title,
    read_declared,
)
from footnoted_tools.reading.html.notation import spell_out_notation
from footnoted_tools.reading.html.structure import Block, Box
from footnoted_tools.reading.html.visibility import Visibility

_ALMOST_NOTHING = 200


@dataclass(frozen=True)
class ParsedPage:
    tree: LexborHTMLParser
    declared: Declared
    blocks: list[Block]
    boxes: list[Box]
    publisher: str | None
    title: str
    title_at: int | None


def parse_page(html: str, url: str | None) -> ParsedPage:
    markup = html.encode("utf-8", "replace")
    check_markup(markup)
    tree = LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS)
    declared = read_declared(tree)
    blocks, boxes = _visible_blocks(tree)
    publisher = find_publisher(declared, url)
    return ParsedPage(tree, declared, blocks, boxes, publisher, *find_title(declared, blocks, publisher, url))


def _visible_blocks(tree: LexborHTMLParser) -> tuple[list[Block], list[Box]]:
    if (body := tree.body) is None:
        return [], []
    visibility = Visibility(tree, body)
    tree.strip_tags(["script", "style", "svg"], recursive=True)
    _drop_frame(body)
    spell_out_notation(body)
    reader = BlockReader(body, visibility, strict=True)
    if (size := _size(reader.blocks)) < _ALMOST_NOTHING:
        gentle = BlockReader(body, visibility, strict=False)
        prose = [block for block in gentle.blocks if len(block.text) > _ALMOST_NOTHING]
        reader = gentle if _size(prose) > 10 * size else reader
    return reader.blocks, reader.boxes


def _drop_frame(body: LexborNode) -> None:
    """The site's own header and sidebars, which stand beside the <main> that holds the headline."""
    node = body.css_first("main")
    if node is None or node.css_first("h1") is None:
        return
    while (parent := node.parent) is not None and node.tag != "body":
        for sibling in [child for child in parent.iter() if child.tag in ("header", "aside")]:
            if sibling.mem_id != node.mem_id:
                sibling.decompose()
        node = parent


def _size(blocks: list[Block]) -> int:
    return sum(len(block.text) for block in blocks)
