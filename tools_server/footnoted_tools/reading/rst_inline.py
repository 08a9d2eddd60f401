"""reStructuredText's inline marks as Markdown's."""

import re

_MARK = re.compile(
    r"``(?P<literal>[^\s`].{0,500}?)``(?!`)|"
    r"(?:(?<!\w):(?P<role>[a-zA-Z][\w:+.-]{0,40}):)?`(?P<text>[^`]{1,500})`(?P<link>_{0,2})|"
    r" ?\[(?:#[\w-]{0,40}|\*|\d{1,3})\]_|(?P<citation>\[[\w.-]{1,40}\])_|"
    r"\|(?P<substitution>[^\s|][^|\n]{0,60})\|_{0,2}|\\(?P<escaped>.)",
    re.S,
)
_TARGET = re.compile(r"(?<=\s)<([^<>]+)>\Z")
_PROSE_ROLES = frozenset(
    "ref doc term dfn abbr emphasis strong guilabel menuselection title-reference title t sub subscript numref "
    "download index".split()
)


def inline_as_markdown(text: str, substitutions: dict[str, str]) -> str:
    """A mark may span lines, and every line end stays."""

    def convert(mark: re.Match[str]) -> str:
        converted = _converted(mark, substitutions)
        lost = "".join(re.findall(r"\n *", mark[0])[converted.count("\n") :])
        before, space, last = converted.rpartition(" ")
        return before + lost + last if lost and space and "\n" not in converted else converted + lost

    return _MARK.sub(convert, text)


def _converted(mark: re.Match[str], substitutions: dict[str, str]) -> str:
    if mark["literal"]:
        return mark[0] if "`" in mark["literal"] else f"`{mark['literal']}`"
    if mark["substitution"]:
        return substitutions.get(mark["substitution"], mark[0])
    if mark["escaped"]:
        return mark["escaped"].strip(" ")
    if not mark["text"]:
        return mark["citation"] or ""
    role, text, target = (mark["role"] or "").rpartition(":")[2], mark["text"], _TARGET.search(mark["text"])
    if target:
        text = text[: target.start()].rstrip()
    if mark["link"]:
        return f"[{text}]({''.join(target[1].split())})" if target and "://" in target[1] else text.strip("<>")
    if role in ("sup", "superscript"):
        return text if text in ("st", "nd", "rd", "th") else f"^{text}" if text.lstrip("-").isalnum() else f"^({text})"
    if role in ("pep", "rfc") and not target:
        return f"{role.upper()} {text.partition('#')[0]}"
    if role in _PROSE_ROLES:
        return text
    return f"`{text.rpartition('.')[2].lstrip('~') if text.startswith('~') and role != 'file' else text.lstrip('!')}`"
