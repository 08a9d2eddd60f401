"""A report in Markdown, HTML or plain text, as blocks of text with its links marked."""

import re
from dataclasses import dataclass, field, replace
from itertools import islice

from markdown_it import MarkdownIt
from markdown_it.token import Token
from selectolax.lexbor import LexborHTMLParser, LexborNode

from footnoted.verify.repairs import repaired
from footnoted.write.inline import reading_to_the_end
from footnoted_tools.reading.html.parsing import check_markup

# Private-use characters stand for markup in a block's text: a link is OPEN target MIDDLE words CLOSE.
OPEN, MIDDLE, CLOSE, BRACKET = "\ue000", "\ue001", "\ue002", "\ue003"
LINK = rf"{OPEN}(?P<target>[^{MIDDLE}]*){MIDDLE}(?P<words>[^{OPEN}{CLOSE}]*){CLOSE}"
BARE_URL = (
    rf"(?P<bare>\b(?:https?://|file:///|doi: ?(?=10\.))"
    rf"(?:[^\s<>\"()\[\]{OPEN}-{CLOSE}，。；（）【】]|\([^\s()]*\))+(?<![.,;:!?'”]))"
)
COMPUTED = "computed:"
"""A link to this and a formula stands for the working that a brief gives."""
_WORKING = re.compile(r"Computed: ([\d(][^=]{0,300}?) = ")
_PRIVATE = re.compile("[\ue000-\ue004]")
_BLOCKS = frozenset(
    "p div li tr td th dt dd blockquote section article main aside ul ol dl table caption figure figcaption header "
    "footer details summary h1 h2 h3 h4 h5 h6 hr".split()
)
_SKIPPED = frozenset("script style template nav svg button form s del strike".split())
_STYLES = {"strong": "strong", "b": "strong", "em": "em", "i": "em", "code": "code"}
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(?:[\w-]+:.*\n)(?:.*\n){0,60}?---[ \t]*\n")
_FOOTNOTE = re.compile(r"^ {0,3}\[(\^[^\]\s]+|\d+)\]:[ \t]*(.*(?:\n[ \t]+(?!\[\^?\w+\]:)\S.*)*)", re.M)
_NUMBERED_REFERENCE = re.compile(r"(?<!\\)\[(?=[^\[\]^]*?[^\W\d_])([^\[\]]*+)\]\[(\d+)\]")
_FENCED = re.compile(r"^[ \t]*(`{3,}+|~{3,}+).*?^[ \t]*\1", re.M | re.S)
_DEEPEST_IN_QUOTE = 20
_MOST_IN_PHRASE = 30
_WIDEST_TABLE = 50


@dataclass
class ReportBlock:
    """A paragraph, heading, list item, listing or table. Its links are marked in its text, and it has no offsets."""

    text: str = ""
    heading: int = 0
    """Its level, or 0 if it is no heading."""
    number: int | None = None
    """Its number in an ordered list."""
    depth: int = 0
    """How many list items it stands in."""
    ids: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    """Of a table, the header first. All are of one length."""
    styled: list[tuple[str, str]] = field(default_factory=list)
    """Each phrase that is `strong`, `em` or `code`, after that name."""
    is_item: bool = False
    is_code: bool = False
    is_footnote: bool = False
    is_caption: bool = False
    """It only says where the block quote under it comes from, as in a dossier."""
    under_caption: bool = False


def markdown_blocks(text: str, *, has_tags: bool = True) -> list[ReportBlock]:
    """Without `has_tags`, what looks like HTML is text, as it is in a PDF."""
    text = _FRONT_MATTER.sub("", _PRIVATE.sub("", text))
    if not has_tags:
        # Nor is a title that starts with a number a list within its item.
        text = re.sub(r"(?m)^( *(?:\d+\.|-) +\d+)(?=[.)] )", r"\1\\", text)
    listings = iter([found[0] for found in _FENCED.finditer(text)])
    text = repaired(_FENCED.sub(BRACKET, text))
    # Taken out first: Markdown would read `[1][2]` as one link, and a footnote as a link definition.
    definitions = dict(_FOOTNOTE.findall(text))

    def inlined(link: re.Match[str]) -> str:
        address = re.search(BARE_URL, definitions.get(link[2], ""))
        return f"[{link[1]}](<{address[0]}>)" if address else link[0]

    text = _NUMBERED_REFERENCE.sub(inlined, _FOOTNOTE.sub("", text))
    # Indented text is no code in a plain-text report.
    parser = MarkdownIt(options_update={"html": has_tags}).enable(["table", "strikethrough"]).disable("code")
    reading_to_the_end(parser).validateLink = lambda url: True  # type: ignore[method-assign]
    references: dict[str, object] = {}
    tokens = parser.parse(re.sub(BRACKET, lambda _: next(listings), text), references)
    _keep_gaps(tokens)
    blocks = html_blocks(parser.renderer.render(tokens, parser.options, references))
    for label, definition in definitions.items():
        words = " ".join(block.text for block in html_blocks(parser.renderInline(definition, references)))
        blocks.append(ReportBlock(words, ids=[label], is_footnote=True))
    return blocks


def _keep_gaps(tokens: list[Token]) -> None:
    """Markdown numbers a list 1, 2, 3 where it says 1, 3, 4. A citation means the number as it is written."""
    last: dict[int, int] = {}
    for token in tokens:
        if token.type == "ordered_list_open":
            last[token.level + 1] = -1
        elif token.type == "list_item_open" and token.info:
            last[token.level] = max(int(token.info), last[token.level] + 1)
            token.attrSet("value", last[token.level])


def html_blocks(html: str) -> list[ReportBlock]:
    check_markup(html.encode("utf-8", "replace"))
    body = LexborHTMLParser(_PRIVATE.sub("", html)).body
    return _blocks_in(body) if body else []


def without_marks(text: str) -> str:
    text = re.sub(f"{OPEN}[^{MIDDLE}]*{MIDDLE}|[{OPEN}{MIDDLE}{CLOSE}]", "", text)
    return text.replace(f":{BRACKET}/", "://").replace(BRACKET, "[")


def working_in(note: str) -> str | None:
    return "; ".join(_WORKING.findall(note)) or None


def _blocks_in(root: LexborNode) -> list[ReportBlock]:
    blocks = [ReportBlock()]
    # A stack and not recursion, since a page can nest without limit. A string is text to add when it is reached.
    pending: list[tuple[LexborNode | str | None, bool, int]] = [(root, False, 0)]
    numbers: dict[int, int] = {}
    while pending:
        node, in_code, depth = pending.pop()
        if node is None:
            blocks.append(ReportBlock(depth=depth))
        elif isinstance(node, str):
            blocks[-1].text += node
        elif node.tag == "-text":
            text = _text(node)
            blocks[-1].text += text.replace("[", BRACKET).replace("://", f":{BRACKET}/") if in_code else text
        elif node.tag == "ol" and node.attributes.get("class") == "quotes":
            # In an HTML brief, these are the sources' own words. A "[1]" in them cites nothing.
            continue
        elif node.tag == "span" and node.attributes.get("role") == "note":
            # A note inside a sentence, as in an HTML brief, cites its links and claims nothing.
            blocks[-1].text += "".join("".join(_enter(link, blocks, numbers)) for link in node.css("a[href]"))
            if working := working_in(node.text()):
                blocks[-1].text += f"{OPEN}{COMPUTED}{working}{MIDDLE}{CLOSE}"
        elif node.tag == "pre":
            blocks += [ReportBlock(_text(node), depth=depth, is_code=True), ReportBlock(depth=depth)]
        elif node.tag == "table" and (table := _table(node)):
            blocks += [replace(table, depth=depth), ReportBlock(depth=depth)]
        elif node.tag not in _SKIPPED and not _is_hidden(node):
            before, after = _enter(node, blocks, numbers)
            blocks[-1].text += before
            blocks[-1].depth = inner = depth + (node.tag == "li")
            children = [(child, in_code or node.tag == "code", inner) for child in node.iter(include_text=True)]
            pending += [(None if node.tag in _BLOCKS else after, False, depth), *reversed(children)]
    return [replace(one, text=one.text.strip("\n" if one.is_code else None)) for one in blocks if one.text.strip()]


def _enter(node: LexborNode, blocks: list[ReportBlock], numbers: dict[int, int]) -> tuple[str, str]:
    """Opens a block if the element is one, and gives the text that stands for its start and its end."""
    tag, attributes = node.tag or "", node.attributes
    if tag in _BLOCKS:
        # An empty block stays open, so that a paragraph keeps the number and the id of its list item.
        if blocks[-1].text.strip():
            blocks.append(ReportBlock())
        blocks[-1].heading = int(tag[1]) if re.fullmatch(r"h[1-6]", tag) else 0
    blocks[-1].is_caption |= _is_caption(node)
    blocks[-1].under_caption |= tag in _BLOCKS and _is_under_caption(node)
    blocks[-1].is_item |= tag == "li"
    if tag == "li" and (parent := node.parent) and parent.tag == "ol":
        first = attributes.get("value") or parent.attributes.get("start") or "1"
        last = None if attributes.get("value") else numbers.get(parent.mem_id)
        numbers[parent.mem_id] = blocks[-1].number = (
            last + 1 if last is not None else int(first[:9]) if first.isdecimal() else 1
        )
    blocks[-1].ids += [f"#{name}" for name in (attributes.get("id"), attributes.get("name")) if name]
    if tag in _STYLES and _is_phrase(node):
        blocks[-1].styled.append((_STYLES[tag], " ".join(_text(node).split())))
    if tag == "a" and attributes.get("href"):
        return f"{OPEN}{_PRIVATE.sub('', attributes['href'] or '').strip().replace(' ', '%20')}{MIDDLE}", CLOSE
    is_raised = tag == "sup" or re.search(r"vertical-align: ?super", attributes.get("style") or "")
    if is_raised and _is_phrase(node) and re.fullmatch(r"[\d,–\- ]+", node.text()):
        is_power = re.search(r"(?<![\w.,])(?:\d|10|[kcm]?m|ft)$", blocks[-1].text[-4:]) and node.css_first("a") is None
        return ("^", "") if is_power else ("[", "]")
    return "\n" * (tag == "br"), ""


def _text(node: LexborNode) -> str:
    """An entity can spell one of our marks."""
    return _PRIVATE.sub("", node.text())


def _is_phrase(node: LexborNode) -> bool:
    """An element that is left open holds the rest of the page, which would be read again for each."""
    inner = [one.tag for one in islice(node.traverse(), _MOST_IN_PHRASE + 1)]
    return len(inner) <= _MOST_IN_PHRASE and not {"p", "div"}.intersection(inner)


def _is_hidden(node: LexborNode) -> bool:
    """Perplexity lists the sources that it did not use in a hidden span, after its last sentence."""
    return node.tag == "span" and bool(re.search(r"display: ?none", node.attributes.get("style") or ""))


def _table(table: LexborNode) -> ReportBlock | None:
    """None for one that only lays out a page."""
    if any(part.css_first("table, h1, h2, h3") for part in table.iter()):
        return None
    rows: list[list[str]] = []
    spanning: dict[tuple[int, int], str] = {}
    for at, row in enumerate(table.css("tr")):
        cells: list[str] = []
        rows.append(cells)
        for cell in (node for node in row.iter() if node.tag in ("td", "th")):
            while (at, len(cells)) in spanning:
                cells.append(spanning.pop((at, len(cells))))
            text = " ".join(block.text for block in _blocks_in(cell))
            spanning |= {(at + step, len(cells)): text for step in range(1, _span(cell, "rowspan"))}
            # A heading over several columns names each of them.
            cells += [text, *[text * (not at)] * (_span(cell, "colspan") - 1)]
    if (width := max(map(len, rows), default=0)) < 2 or width > _WIDEST_TABLE:
        return None
    if len(rows) > 2 and not any(rows[0]) and len(table.css("tr")[1].css("strong, b")) >= max(width - 1, 2):
        # Markdown must have a header, so a converter adds an empty one above the real one.
        del rows[0]
    # Few word processors mark the header, so the first row is taken for it, unless it cites.
    if table.css_first("th") is None and (len(rows) == 1 or re.search(rf"{OPEN}|\[\^?\d", "".join(rows[0]))):
        rows.insert(0, [])
    rows = [[*cells, *[""] * (width - len(cells))] for cells in rows]
    text = "\n".join("; ".join(filter(None, cells)) for cells in rows)
    return ReportBlock(text, rows=rows, under_caption=_is_under_caption(table))


def _span(cell: LexborNode, name: str) -> int:
    given = cell.attributes.get(name) or ""
    return min(int(given[:4]), _WIDEST_TABLE) if given.isdecimal() else 1


def _is_caption(node: LexborNode) -> bool:
    """A place in bold, its details after commas, and a citation."""
    name, quote = node.first_child, _beside(node, "next")
    if not (node.tag == "p" and name and name.tag == "strong" and quote and quote.tag == "blockquote"):
        return False
    details = name.next.text() if name.next else ""
    return bool(re.match(r", | (?:\[\^[^\]]+\])?$", details)) and bool(
        node.css_first(".cite") or re.search(r" \[\^[^\]]+\]$", node.text())
    )


def _is_under_caption(node: LexborNode) -> bool:
    quote: LexborNode | None = node
    for _ in range(_DEEPEST_IN_QUOTE):
        if quote is None or quote.tag == "blockquote":
            break
        quote = quote.parent
    caption = _beside(quote, "prev") if quote else None
    return caption is not None and _is_caption(caption)


def _beside(node: LexborNode, side: str) -> LexborNode | None:
    """The next or the previous node, past white space."""
    other: LexborNode | None = getattr(node, side)
    return getattr(other, side) if other and other.tag == "-text" and not other.text().strip() else other
