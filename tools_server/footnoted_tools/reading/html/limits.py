"""Refuses markup that the parser would spend minutes or gigabytes on, before it is parsed."""

import re
from collections import Counter, defaultdict
from itertools import accumulate

from footnoted_tools.errors import ToolFailure

MAX_TAGS = 2_000_000
MAX_DEPTH = 8192
_MAX_REOPENED = 1_000_000
_HARMLESS = 2000
_TAG = re.compile(r"<(/?[a-zA-Z][^\s/<>]{0,40})")
_NOT_MARKUP = re.compile(r"<(script|style)\b.*?(?:</\1|\Z)|<!--.*?(?:-->|\Z)", re.I | re.S)
_EMPTY = frozenset(
    "area base br col embed hr img input link meta param source track wbr "
    "circle ellipse line mspace path polygon polyline rect stop use".split()
)
_ENDED_BY_THE_NEXT = frozenset("a dd dt li option p td th tr".split())
_SCOPES = ("dl", "ol", "table", "ul")
_FORMATTING = "b big code em font i nobr s small strike strong tt u".split()
_FORMATTING_TAG = re.compile(rf"<(?:{'|'.join(_FORMATTING)})\s[^<>]*".encode(), re.I)
# Old pages have a few dozen, inside table cells, which end them.
_USUAL_FORMATTING = 200


def check_markup(html: bytes) -> None:
    count = html.count(b"<")
    if count > MAX_TAGS:
        raise _refusal(f"has more than {MAX_TAGS:,} tags")
    # Most pages have too few tags to be deep, and too few kinds of formatting to multiply.
    if count > _HARMLESS and (count > MAX_DEPTH or len(_FORMATTING_TAG.findall(html)) > _USUAL_FORMATTING):
        _check_closely(html, count)


def _check_closely(markup: bytes, count: int) -> None:
    html = markup.decode("latin-1")
    tags = " ".join(_TAG.findall(html)).lower().split()
    uses = Counter(tags)
    # The parser opens each distinct unclosed one again in every later paragraph.
    unclosed = sum(max(0, uses[name] - uses[f"/{name}"]) for name in _FORMATTING)
    if unclosed * count > _MAX_REOPENED and _distinct_formatting(markup, unclosed) * count > _MAX_REOPENED:
        raise _refusal("leaves too many formatting tags unclosed")
    steps = {tag: -1 if tag[0] == "/" else tag not in _EMPTY for tag in uses}
    levels = list(accumulate(map(steps.__getitem__, tags), initial=0))
    # Counting is quick and overestimates, so it only says when to look closely.
    if max(levels) - min(levels) > MAX_DEPTH and _is_too_deep(_TAG.findall(_NOT_MARKUP.sub("", html).lower())):
        raise _refusal(f"nests its elements more than {MAX_DEPTH:,} deep")


def _distinct_formatting(markup: bytes, unclosed: int) -> int:
    distinct = min(unclosed, len(set(_FORMATTING_TAG.findall(markup))))
    return distinct if distinct > _USUAL_FORMATTING else 0


def _is_too_deep(tags: list[str]) -> bool:
    stack: list[str] = []
    open_at: defaultdict[str, list[int]] = defaultdict(list)
    for tag in tags:
        name = tag.removeprefix("/")
        if open_at[name] and (tag != name or (name in _ENDED_BY_THE_NEXT and _in_scope(name, open_at))):
            for _ in range(len(stack) - open_at[name][-1]):
                open_at[stack.pop()].pop()
        if tag == name and name not in _EMPTY:
            open_at[name].append(len(stack))
            stack.append(name)
            if len(stack) > MAX_DEPTH:
                return True
    return False


def _in_scope(name: str, open_at: defaultdict[str, list[int]]) -> bool:
    return all(open_at[scope][-1] < open_at[name][-1] for scope in _SCOPES if open_at[scope])


def _refusal(problem: str) -> ToolFailure:
    return ToolFailure("DOCUMENT_TOO_COMPLEX", f"Its HTML {problem}. Use a text, Markdown or PDF copy.")
