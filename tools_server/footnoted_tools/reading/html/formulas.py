"""Formulas as text, once each. Pages often hold one three times: drawn, as MathML, and as TeX."""

import re
import unicodedata
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from footnoted_tools.reading import notation

UNREAD = "[formula]"
"""Stands for one that is only drawn, so that its sentence does not read as whole."""
_WRAPPERS = ".katex, .mwe-math-element, mjx-container"
_PICTURES = "img:is(.math, .latex, .tex, [class*=mwe-math], [class^=ql-img]), div.math > p > img"
_TOKENS = frozenset(("mi", "mn", "mo", "ms", "mtext"))
_UNSEEN = frozenset(("annotation", "annotation-xml", "mphantom"))
_ELEMENTS = (
    _TOKENS
    | _UNSEEN
    | set(
        "math menclose mfenced mfrac mlabeledtr mmultiscripts mover mpadded mprescripts mroot mrow mspace msqrt mstyle "
        "msub msubsup msup mtable mtd mtr munder munderover none semantics texatom".split()
    )
)
_INVISIBLE = dict.fromkeys(range(0x2061, 0x2065))
_GLYPH = re.compile(r"mjx-c([0-9A-F]{2,5})\b")
_TEX_STYLE = re.compile(r"\{\\(?:display|text|script)style\b(.*)\}", re.S)
_TEX_SPACING = re.compile(r"(?<!\\)\\[,;:! ]|\\(?:displaystyle|q?quad)\b|% <!\[CDATA\[|%\]\]>")
_DEEPEST = 60


def spell_out_formulas(body: LexborNode) -> None:
    if body.css_first(f"math, script[type^=math], {_WRAPPERS}, {_PICTURES}") is None:
        return
    for script in body.css('script[type^="math/"]'):
        _replace_script(script)
    for selector in (_WRAPPERS, "math"):
        for node in body.css(selector):
            text = _of_wrapper(node)
            # The element stays, since it may be hidden.
            for child in list(node.iter(include_text=True)):
                child.decompose(recursive=False)
            node.insert_child(f" {text} " if node.attributes.get("display") in ("block", "true") else str(text))
    for picture in body.css(_PICTURES):
        picture.replace_with(_tex(picture.attributes.get("alt") or "") or UNREAD)


def _replace_script(script: LexborNode) -> None:
    """MathJax 2 keeps the source in a script, and puts a preview and the drawing before it."""
    while (drawn := script.prev) is not None:
        names = (drawn.attributes.get("class") or "") if drawn.is_element_node else ""
        if not re.search("MathJax|MJXc-display|mjx-chtml", names) and not _parts_drawing(drawn):
            break
        drawn.decompose()
    kind, source = script.attributes.get("type") or "", script.text()
    is_mathml = kind.startswith("math/mml") and source.count("<") < 2000
    math = LexborHTMLParser(source).css_first("math") if is_mathml else None
    text = _tex(source) if math is None else _read(math, 0)
    script.replace_with(f" {text} " if "display" in kind else str(text))


def _parts_drawing(node: LexborNode) -> bool:
    """White space between MathJax's own elements."""
    before = node.prev
    if not node.is_text_node or node.text().strip() or before is None or not before.is_element_node:
        return False
    return "MathJax" in (before.attributes.get("class") or "")


def _of_wrapper(node: LexborNode) -> str:
    if node.tag == "math" and not any(child.is_element_node for child in node.iter()):
        return _tex(node.text() or node.attributes.get("alttext") or "")
    for selector in ("math", "mjx-math, [data-mml-node=math]"):
        if (math := node.css_first(selector)) is not None and (text := _read(math, 0).strip()):
            return text
    for selector, name in (("[alttext]", "alttext"), ("img[alt]", "alt"), ("[data-latex]", "data-latex")):
        if (source := node.css_first(selector)) is not None and (text := _tex(source.attributes[name] or "")):
            return text
    # KaTeX's drawing has stacked figures in no useful order.
    plain = "" if node.css_first(".vlist") is not None else _tex(node.text().strip().strip("$"))
    return plain or node.attributes.get("aria-label") or UNREAD


def _tex(source: str) -> str:
    """As its author wrote it, without what only sets type or would break up a figure."""
    source = source.strip()
    source = styled[1] if (styled := _TEX_STYLE.fullmatch(source)) else source
    source = re.sub(r"\\([%$])", r"\1", _TEX_SPACING.sub(" ", source)).replace("{,}", ",").replace("{.}", ".")
    return " ".join(source.split())


def _name(node: LexborNode) -> str:
    """MathJax 3 names the parts of its drawings after MathML's elements."""
    tag = node.tag or ""
    return (node.attributes.get("data-mml-node") or "" if tag == "g" else tag.removeprefix("mjx-")).lower()


def _operands(node: LexborNode) -> Iterator[LexborNode]:
    pending = list(node.iter())[::-1]
    while pending:
        if _name(child := pending.pop()) in _ELEMENTS:
            yield child
        else:
            pending += reversed(list(child.iter()))


def _token(node: LexborNode) -> str:
    if node.tag in _TOKENS or not (glyphs := node.css("mjx-c, [data-c]")):
        return node.text().translate(_INVISIBLE)
    codes = (
        one.attributes.get("data-c") or "".join(_GLYPH.findall(one.attributes.get("class") or "")[:1]) for one in glyphs
    )
    drawn = "".join(chr(int(code, 16)) for code in codes if re.fullmatch("(?!0?D[89A-F]..$)[0-9A-F]{2,5}", code))
    return unicodedata.normalize("NFKC", drawn or node.text()).translate(_INVISIBLE)


def _read(node: LexborNode, depth: int) -> str:
    name = _name(node)
    if name in _UNSEEN:
        return ""
    if name in _TOKENS or depth > _DEEPEST:
        text = _token(node) if name == "mtext" else _token(node).strip()
        return notation.named(text) if name != "mtext" and len(text) > 1 and text.isalpha() else text
    if name == "mspace":
        return "" if "-" in (node.attributes.get("width") or "") else " "
    operands = list(_operands(node))
    if name == "mtable":
        return notation.matrix([_read(cell, depth + 1).strip() for cell in _operands(row)] for row in operands)
    if node.tag == "mjx-munderover" and operands and operands[-1].tag == "mjx-munder":
        operands[-1:] = _operands(operands[-1])
    parts = [_read(operand, depth + 1) for operand in operands]
    if node.tag != name:
        parts = _in_mathml_order(name, parts, is_svg=node.tag == "g")
    return _built(name, parts, node) if parts else node.text().strip()


def _in_mathml_order(name: str, parts: list[str], *, is_svg: bool) -> list[str]:
    """MathJax has the parts in the order in which it draws them, and the radical sign among them."""
    if name in ("msqrt", "mroot"):
        parts = parts[:-1] if is_svg else [*parts[2:], *parts[:1]] if name == "mroot" else parts[1:]
    elif name == "msubsup" and len(parts) == 3:
        parts = [parts[0], parts[2], parts[1]]
    elif name in ("mover", "munderover") and not is_svg:
        parts = [*parts[1:], *parts[:1]]
    return parts


def _has_bar(node: LexborNode) -> bool:
    if node.tag == "g":
        return any(child.tag == "rect" for child in node.iter())
    is_atop = any("atop" in child.attributes for child in node.iter())
    return not is_atop and not re.fullmatch(r"0+(?:\.0+)?[a-z]*", node.attributes.get("linethickness") or "")


def _built(name: str, parts: list[str], node: LexborNode) -> str:
    match name, parts:
        case "mfrac", [above, below]:
            return notation.fraction(above, below) if _has_bar(node) else f"{above} choose {below}"
        case "msqrt", _:
            return notation.radical(notation.sequence(parts))
        case "mroot", [body, degree]:
            return notation.radical(body, degree)
        case "msup", [base, above]:
            return notation.scripted(base, above=above)
        case "mover", [base, above]:
            return notation.accented(base, above)
        case (("msub" | "munder" | "msubsup" | "munderover"), [base, *scripts]) if len(scripts) < 3:
            return notation.scripted(base, *scripts)
        case "mmultiscripts", _:
            return " ".join(filter(None, parts))
        case "mfenced", _:
            signs = {"open": "(", "separators": ",", "close": ")"} | {k: v or "" for k, v in node.attributes.items()}
            return signs["open"] + signs["separators"][:1].join(parts) + signs["close"]
    return notation.sequence(parts)
