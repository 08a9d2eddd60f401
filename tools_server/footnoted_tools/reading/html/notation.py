"""Superscripts, subscripts and MathML as characters."""

import re

from selectolax.lexbor import LexborNode

_ATOM = re.compile(r"[-−+]?(?:\d+(?:\.\d+)?|[^\W\d])")
_FORMULA = re.compile(r"[-−+]?(?:\d+[a-zA-Z]|[\w.]+(?: ?[-−+*/×^] ?[\w.()^]+)+)")
_MATHML = {"msup": "{}^{}", "msub": "{}_{}", "msubsup": "{}_{}^{}", "mfrac": "{}/{}", "mroot": "{}^(1/{})"}


def spell_out_notation(root: LexborNode) -> None:
    """Put into characters what position alone shows, or 2<sup>32</sup> would read as 232."""
    if root.css_first("sup, sub, math") is None:
        return
    # Inner elements first.
    for node in reversed(root.css(f"sup, sub, msqrt, {', '.join(_MATHML)}")):
        text, tag = node.text(), node.tag or ""
        if tag == "sup":
            node.replace_with(_superscript(node, text))
        elif tag == "sub":
            if text[:1].isdigit() and node.prev is not None and (node.prev.text() or "")[-1:].isdigit():
                node.insert_before("_")
        elif tag == "msqrt":
            node.replace_with(f"√{_grouped(text)}")
        elif len(parts := [_grouped(child.text()) for child in node.iter()]) == _MATHML[tag].count("{}"):
            node.replace_with(_MATHML[tag].format(*parts))


def _superscript(node: LexborNode, text: str) -> str:
    mark, outer = text.strip(), node.parent
    while outer is not None and outer.tag in ("span", "small", "b", "i"):
        outer = outer.parent
    is_whole_link = outer is not None and outer.tag == "a" and outer.text().strip() == mark
    if mark.startswith("[") or is_whole_link or node.css_first("a[href]") is not None:
        return ""  # A footnote's mark.
    return text.replace(mark, f"^{_grouped(mark)}").lstrip() if _is_exponent(mark) else text


def _is_exponent(text: str) -> bool:
    return len(text) < 80 and bool(_ATOM.fullmatch(text) or _FORMULA.fullmatch(text))


def _grouped(text: str) -> str:
    text = " ".join(text.split())
    return text if _ATOM.fullmatch(text) else f"({text})"
