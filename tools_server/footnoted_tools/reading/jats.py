"""A journal article in JATS XML, as the HTML that the usual reader takes: sections, lists, tables and formulas."""

import re
from html import escape
from html.entities import name2codepoint
from xml.etree.ElementTree import Element, ParseError, fromstring

from footnoted_tools.reading.document import Part

_AS_HTML = {
    **{name: name for name in "table thead tbody tfoot tr th td sup sub".split()},
    # A JATS paragraph may hold tables and lists, which would end an HTML one.
    **dict.fromkeys("p caption title fig table-wrap table-wrap-foot fn boxed-text disp-formula".split(), "div"),
    "list-item": "li",
    "def-list": "dl",
    "term": "dt",
    "def": "dd",
    "disp-quote": "blockquote",
    "preformat": "pre",
    "code": "pre",
    "monospace": "code",
    "italic": "em",
    "bold": "b",
    "strike": "s",
    **{name: name for name in "math mrow mi mn mo mtext msup msub msubsup mfrac msqrt mroot".split()},
}
_LEFT_OUT = frozenset(
    "ref-list object-id graphic inline-graphic media supplementary-material annotation annotation-xml alt-text "
    "permissions sec-meta kwd-group".split()
)
_NUMBERS = re.compile(r"[\d\s,–-]+")


def read_jats(xml: str) -> tuple[list[Part], list[Part]] | None:
    """The abstract and the body, either of which may be absent. None if it is not an article."""
    if "<!ENTITY" in xml:
        return None
    # The DTD, which is never loaded, defines these.
    xml = re.sub(
        r"&(\w+);", lambda name: f"&#{name2codepoint[name[1]]};" if name[1] in name2codepoint else name[0], xml
    )
    try:
        root = fromstring(xml.strip())
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
        article = next(root.iter("article"), None)
        return None if article is None else (_abstract(article), _body(article))
    except (ParseError, RecursionError):
        return None


def _abstract(article: Element) -> list[Part]:
    # One that has a type is a teaser, or a summary for lay readers.
    found = sorted(article.findall("front/article-meta/abstract"), key=lambda one: "abstract-type" in one.attrib)
    return [Part("Abstract", "".join(_html(child, 1) for child in one if child.tag != "title")) for one in found[:1]]


def _body(article: Element) -> list[Part]:
    body = article.find("body")
    if body is None or not "".join(body.itertext()).strip():
        return []
    opens_with_heading = len(body) and body[0].tag == "sec" and body[0].findtext("title")
    parts = [Part("" if opens_with_heading else "Main text", _inside(body, 0))]
    return parts + [Part("Tables and figures", _inside(group, 1)) for group in article.findall("floats-group")]


def _inside(element: Element, depth: int) -> str:
    pieces, before = [escape(element.text or "")], element.text or ""
    for child in element:
        html = _html(child, depth)
        # A reference's number must not run on from a word or a figure.
        if child.tag == "xref" and _NUMBERS.fullmatch(html) and re.search(r"[\w.%)]$", before):
            html = f" [{html}]"
        pieces += [html, escape(child.tail or "")]
        before = child.tail or ""
    return "".join(pieces)


def _html(element: Element, depth: int) -> str:
    name = element.tag
    if name in _LEFT_OUT or _is_footnote_mark(element):
        return ""
    if name == "sec":
        level, title = min(depth + 1, 6), element.find("title")
        heading = "" if title is None else f"<h{level}>{_inside(title, depth)}</h{level}>"
        return heading + "".join(_html(child, depth + 1) for child in element if child.tag not in ("title", "label"))
    if name in ("fig", "table-wrap"):
        return _with_caption(element, depth)
    if name == "alternatives":
        forms = (_html(child, depth) for child in sorted(element, key=lambda child: child.tag == "tex-math"))
        return next(filter(None, forms), "")
    if name == "tex-math":
        return escape((element.text or "").rpartition(r"\begin{document}")[2].partition(r"\end{document}")[0])
    if name in ("label", "break"):
        return f"{_inside(element, depth)} "
    tag = ("ol" if element.get("list-type") == "order" else "ul") if name == "list" else _AS_HTML.get(name)
    spans = "".join(f' {span}="{escape(element.attrib[span])}"' for span in ("rowspan", "colspan") if element.get(span))
    return f"<{tag}{spans}>{_inside(element, depth)}</{tag}>" if tag else _inside(element, depth)


def _with_caption(element: Element, depth: int) -> str:
    """The label and the caption are one paragraph, which a quoted row can then be shown with."""
    label = "".join(_inside(one, depth) for one in element.findall("label")).strip().rstrip(".:")
    words = " ".join(
        _inside(one, depth) for caption in element.findall("caption") for one in list(caption) or [caption]
    )
    rest = "".join(_html(child, depth) for child in element if child.tag not in ("label", "caption"))
    return f"<div>{': '.join(filter(None, (label, words)))}</div><div>{rest}</div>"


def _is_footnote_mark(element: Element) -> bool:
    """Raised, it would be read as an exponent."""
    if element.tag == "sup":
        return element.find("xref") is not None
    return element.tag == "xref" and (element.find("sup") is not None or element.get("ref-type") in ("fn", "table-fn"))
