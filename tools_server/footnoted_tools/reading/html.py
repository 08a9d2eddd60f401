"""The main content of an HTML page."""

import re
from dataclasses import replace

from selectolax.lexbor import LexborHTMLParser, LexborNode

from footnoted_tools.reading.document import Document
from footnoted_tools.reading.html_blocks import HtmlBlock, read_blocks, spell_out_notation
from footnoted_tools.reading.html_metadata import read_metadata

_NEVER_TEXT = (
    "script, style, template, svg, iframe, object, canvas, video, audio, select, textarea, button, dialog, "
    "s, del, strike, rt, rp, annotation, .sr-only, .visually-hidden, .screen-reader-text, a.headerlink"
)
_MAYBE_HIDDEN = '[hidden], [aria-hidden="true"], [style*="none" i], [style*="hidden" i], [style*="line-through" i]'
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden|line-through", re.I)
_FURNITURE = (
    "nav, footer, aside:not(.footnote), form, noscript, body > header, [role=navigation], [role=banner], "
    "[role=contentinfo], [role=complementary], [role=search], [role=dialog]"
)
_FURNITURE_NAME = re.compile(
    r"(?:^|[\s_-])(?:nav|navbar|navigation|navheader|navfooter|menu|breadcrumbs?|sidebar|footer|masthead|tagline|toc|"
    r"cookies?|consent|banner|popup|modal|newsletter|subscribe|share|sharing|social|related|promo|advert|ads?|"
    r"pagination|editsection)(?:$|[\s_-])",
    re.I,
)
_SPACE = re.compile(r"\s+")
_MOSTLY_LINKS = 0.75
_ALMOST_NOTHING = 200


def extract_html(html: str, url: str | None = None) -> Document:
    """Read a page's main content. `url` makes the links in `.markdown` absolute."""
    tree = LexborHTMLParser(html.encode("utf-8", "replace").decode())
    metadata = read_metadata(tree)
    blocks: list[HtmlBlock] = []
    if (body := tree.body) is not None:
        _remove_invisible(body)
        spell_out_notation(body)
        _remove_furniture(body)
        everything = read_blocks(_content_root(body), url)
        blocks = [block for block in everything if not _is_navigation(block)]
        if _length(blocks) < min(_ALMOST_NOTHING, _length(everything) / 10):
            blocks = everything
    heading = next((block.text for block in blocks if block.kind == "heading"), "")
    return replace(
        metadata,
        title=metadata.title or heading,
        readable=_lay_out(blocks, markdown=False),
        markdown=_lay_out(blocks, markdown=True),
        text="\n\n".join(block.text for block in blocks),
    )


def _remove_invisible(body: LexborNode) -> None:
    _remove(body.css(_NEVER_TEXT))
    _remove([node for node in body.css(_MAYBE_HIDDEN) if node.tag != "body" and _is_hidden(node)])


def _is_hidden(node: LexborNode) -> bool:
    attributes = node.attributes
    return (
        ("hidden" in attributes and attributes["hidden"] != "until-found")
        or attributes.get("aria-hidden") == "true"
        or bool(_HIDING_STYLE.search(attributes.get("style") or ""))
    )


def _remove_furniture(body: LexborNode) -> None:
    # Ids are not judged: manuals make them from headings, as in id="cookies".
    named = [
        node
        for node in body.css("div[class], section[class], ul[class], header[class], table[class]")
        if _FURNITURE_NAME.search(node.attributes["class"] or "")
    ]
    # Some sites wrap the whole page in a form, or in a class such as "has-sidebar".
    most = _text_size(body) / 2
    _remove([node for node in body.css(_FURNITURE) + named if not _holds_content(node, most)])


def _holds_content(node: LexborNode, most: float) -> bool:
    if node.css_first("main, [role=main]") is not None:
        return True
    size = _text_size(node)
    return size > max(most, _ALMOST_NOTHING) and size - sum(map(_text_size, node.css("a"))) > size / 2


def _remove(nodes: list[LexborNode]) -> None:
    # Detached, not freed: a later node in the list may lie inside an earlier one.
    for node in nodes:
        node.decompose(recursive=False)


def _content_root(body: LexborNode) -> LexborNode:
    root = body
    for selector, share in (("main, [role=main]", 0.2), ("article, [itemprop=articleBody]", 0.6)):
        largest = max(root.css(selector)[:50], key=_text_size, default=None)
        if largest is not None and _text_size(largest) >= share * _text_size(root):
            root = largest
    return root


def _text_size(node: LexborNode) -> int:
    return len(node.text(strip=True))


def _is_navigation(block: HtmlBlock) -> bool:
    return block.kind in ("paragraph", "row") and block.link_chars > _MOSTLY_LINKS * len(_SPACE.sub("", block.text))


def _length(blocks: list[HtmlBlock]) -> int:
    return sum(len(block.text) for block in blocks)


def _lay_out(blocks: list[HtmlBlock], *, markdown: bool) -> str:
    """Blocks in the notation that `outline` reads back."""
    parts: list[str] = []
    previous: HtmlBlock | None = None
    for block in blocks:
        if previous is not None:
            parts.append("\n" if _follows_closely(previous, block) else "\n\n")
        body = block.markdown if markdown else block.text
        prefix = " " * (block.indent - len(block.marker)) + block.marker
        margin = " " * block.indent
        if block.kind == "heading":
            parts.append(f"{'#' * block.level} {body}")
        elif block.kind == "code":
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`{3,}", body))])
            # A quote of code keeps the page's own whitespace; a Markdown renderer needs the margin.
            code = margin + body.replace("\n", f"\n{margin}") if markdown else body
            parts.append(f"{prefix}{fence}\n{code}\n{margin}{fence}")
        elif block.kind == "row":
            parts.append(f"{margin}| {body} |")
            if block.header_cells:
                parts.append(f"\n{margin}|{' --- |' * block.header_cells}")
        else:
            parts.append(prefix + body.replace("\n", f"\n{margin}"))
        previous = block
    return "".join(parts)


def _follows_closely(previous: HtmlBlock, block: HtmlBlock) -> bool:
    if block.kind == "row":
        return previous.kind == "row" and previous.table == block.table
    if block.marker.startswith(":"):
        return previous.kind == "term"
    return bool(block.marker and previous.marker) and previous.kind == "paragraph"
