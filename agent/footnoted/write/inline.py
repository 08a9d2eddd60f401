"""A line of a draft: its plain text, its labels and what is bold in it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import chain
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
_SPELT_MARK = re.compile(r"&#(?:x0*e00[0-2]|0*5734[4-6]);", re.I)
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")
_LONGEST_RANGE = 20


@dataclass(frozen=True)
class Label:
    passages: tuple[str, ...] = ()
    working: str | None = None
    is_conclusion: bool = False

    def __or__(self, other: "Label") -> "Label":
        return merged((self, other))

    def __str__(self) -> str:
        inside = f"{'conclusion: ' * self.is_conclusion}{', '.join(self.passages)}"
        return f"[{inside}{f' = {self.working}' * bool(self.working)}]" if self.passages else ""


def merged(labels: Iterable[Label]) -> Label:
    labels = list(labels)
    passages = dict.fromkeys(chain.from_iterable(label.passages for label in labels))
    workings = dict.fromkeys(label.working for label in labels if label.working)
    return Label(tuple(passages), "; ".join(workings) or None, any(label.is_conclusion for label in labels))


def storable(markdown: str) -> str:
    """A model's reply is JSON, which can spell half of a surrogate pair."""
    return _HALF_A_CHARACTER.sub("\ufffd", printable(markdown))


@cache
def markdown_parser(*disabled: str) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Models indent what belongs to a step by any amount, and fence their code.
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["code", "lheading", *disabled])
    return reading_to_the_end(parser)


def reading_to_the_end(parser: "MarkdownIt") -> "MarkdownIt":
    """At a list that is nested too deeply, markdown-it drops the rest of the text. This reads it as a paragraph."""
    from markdown_it.rules_block import StateBlock, paragraph

    def too_deep(state: StateBlock, start: int, end: int, silent: bool) -> bool:
        # A list and its item are two levels.
        return state.level + 2 >= parser.options.maxNesting and paragraph(state, start, end, silent)

    parser.block.ruler.before("blockquote", "too_deep", too_deep)
    return parser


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
    source = _SPELT_MARK.sub("\ufffd", _MARKS.sub(marked, _OUR_MARKS.sub("", markdown)))
    for token in markdown_parser().parseInline(source)[0].children or []:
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

    return unmarked(re.sub(r"<br ?/?>", " ", printable("".join(pieces))), labels)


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
    text = text.rstrip()
    bold = [(start, min(end, len(text))) for start, end in bold if start < min(end, len(text))]
    return text, list(zip(places, labels, strict=False)), bold


def _ids(written: str) -> tuple[str, ...]:
    found: list[int] = []
    for first, last in re.findall(r"(\d+)(?: ?[–-] ?E(\d+))?", written.upper()):
        found += range(int(first), max(int(first), min(int(last or 0), int(first) + _LONGEST_RANGE)) + 1)
    return tuple(f"E{number}" for number in dict.fromkeys(found))
