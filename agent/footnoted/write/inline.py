"""A line of a draft: its plain text, its labels and what is bold in it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from footnoted_tools.text.outline import Span
from footnoted_tools.text.wording import printable

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_IDS = r"\^?E\d{1,4}(?:(?: ?[,;&，、；–-] ?| and | )E\d{1,4}){0,30}"
_MARKS = re.compile(
    r"(?P<code>(?<!`)`[^`]+`(?!`))|"
    r"(?P<as_noun>\b(?:according to|per|see) )?(?:<sup>)?(?P<doubled>\[(?=\[))?"
    rf"\\?[\[【] ?(?P<conclusion>(?:conclusion|inference)[:,：]? ?)?(?P<ids>{_IDS})?"
    r"(?: ?= ?(?P<working>[^\[\]\\]{1,300}))? ?\\?[\]】](?(doubled)\])(?:</sup>)?|"
    rf"[(（](?P<in_brackets>{_IDS})[)）]|^(?P<bare>{_IDS})$|"
    # The code numbers the footnotes, so the writer's own would point at the wrong ones.
    r"(?P<footnote>(?<![\w\]`])\[\d{1,3}\]|\[\^\w{1,20}\])|"
    # As in 2*3*4 and __init__, which Markdown would read as emphasis.
    r"(?P<literal>(?<=[a-z\d)])\*(?=[a-z\d(])|(?<!\\)__)",
    re.I,
)
LABEL_MARK, _BOLD_START, _BOLD_END = "\ue000", "\ue001", "\ue002"
_OUR_MARKS = re.compile(f"([{LABEL_MARK}-{_BOLD_END}])")
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")
_LONGEST_RANGE = 20


@dataclass(frozen=True)
class Label:
    passages: tuple[str, ...] = ()
    working: str | None = None
    is_conclusion: bool = False

    def __or__(self, other: "Label") -> "Label":
        working = "; ".join(filter(None, dict.fromkeys((self.working, other.working)))) or None
        passages = tuple(dict.fromkeys(self.passages + other.passages))
        return Label(passages, working, self.is_conclusion or other.is_conclusion)

    def __str__(self) -> str:
        inside = f"{'conclusion: ' * self.is_conclusion}{', '.join(self.passages)}"
        return f"[{inside}{f' = {self.working}' * bool(self.working)}]" if self.passages else ""


def merged(labels: Iterable[Label]) -> Label:
    whole = Label()
    for label in labels:
        whole |= label
    return whole


def storable(markdown: str) -> str:
    """A model's reply is JSON, which can spell half of a surrogate pair."""
    return _HALF_A_CHARACTER.sub("\ufffd", printable(markdown))


@cache
def markdown_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Models indent what belongs to a step by any amount, and fence their code.
    return MarkdownIt("commonmark", {"html": False}).enable("table").disable(["code", "lheading"])


def read_inline(markdown: str) -> tuple[str, list[tuple[int, Label]], list[Span]]:
    """The plain text, each label with its place in that text, and the bold spans."""
    labels: list[Label] = []

    def marked(found: re.Match[str]) -> str:
        if found["footnote"]:
            return ""
        if found["literal"]:
            return "".join(f"\\{char}" for char in found[0])
        ids = found["ids"] or found["in_brackets"] or found["bare"] or ""
        if found["code"] or not (ids or found["conclusion"]):
            return found[0]
        working = " ".join((found["working"] or "").split()) or None
        labels.append(Label(_ids(ids), working, bool(found["conclusion"])))
        return f"{found['as_noun']}the source{LABEL_MARK}" if found["as_noun"] else LABEL_MARK

    pieces, addresses = [], []
    for token in markdown_parser().parseInline(_MARKS.sub(marked, _OUR_MARKS.sub("", markdown)))[0].children or []:
        if token.type in ("link_open", "image"):
            addresses.append(str(token.attrs.get("href") or token.attrs.get("src")))
        if token.type == "code_inline":
            pieces.append(f"`{token.content}`")
        elif token.type in ("link_close", "image"):
            # The address stays in sight, where the check finds it.
            address = addresses.pop()
            pieces.append(f"{token.content} ({address})" * (address not in pieces[-1:]))
        else:
            marks = {"strong_open": _BOLD_START, "strong_close": _BOLD_END, "softbreak": " ", "hardbreak": " "}
            pieces.append(marks.get(token.type, token.content))

    return unmarked(re.sub(r"<br ?/?>", " ", "".join(pieces)), labels)


def unmarked(marked: str, labels: Iterable[Label]) -> tuple[str, list[tuple[int, Label]], list[Span]]:
    """As `read_inline`, for plain text in which `LABEL_MARK` stands for each label."""
    text, places, starts, bold = "", [], [], []
    spaced = re.sub(rf"(?<={LABEL_MARK})[,; ]+(?={LABEL_MARK})", "", " ".join(marked.split()))
    for piece in _OUR_MARKS.split(spaced):
        if piece == LABEL_MARK:
            text = text.rstrip()
            places.append(len(text))
        elif piece == _BOLD_START:
            starts.append(len(text))
        elif piece == _BOLD_END:
            bold += [(starts.pop(), len(text))] if starts else []
        elif text.endswith((".", "!", "?", "。")) and places[-1:] == [len(text)]:
            text += " " * piece[:1].isupper() + piece.lstrip(".。")
        else:
            text += piece if text else piece.lstrip()
    return text.rstrip(), list(zip(places, labels, strict=False)), bold


def _ids(written: str) -> tuple[str, ...]:
    found: list[int] = []
    for first, last in re.findall(r"(\d+)(?: ?[–-] ?E(\d+))?", written.upper()):
        found += range(int(first), max(int(first), min(int(last or 0), int(first) + _LONGEST_RANGE)) + 1)
    return tuple(f"E{number}" for number in dict.fromkeys(found))
