"""Cuts what is too long to quote, such as a transcript with no full stops or a long log, into pieces."""

import re
from collections.abc import Iterator

from footnoted_tools.text.outline import Block, Span, outline
from footnoted_tools.text.sentences import sentence_spans, unwrapped_lines
from footnoted_tools.text.words import count_words

_LONGEST_SENTENCE = 150
"""In words. A row or a block of code may be as long."""
_LONGEST_UNFINISHED = 60
"""Words that no stop ends are seldom one sentence."""
_PIECE_WORDS = 45
LONGEST_SPLIT_EXACTLY = 100_000
"""In characters. To find every sentence of a longer line would take seconds, so it is cut into `rough_runs`."""
_FINISHED = re.compile(r"[.!?:。！？：؟।|][\"'”’»)\]*_`]*\Z")
# The best places to cut come first. Each match is the gap between two pieces.
_GAPS = [
    re.compile(gap)
    for gap in (
        r"\n\s*\n\s*",
        r"(?<=[.!?])\s+|(?<=[。！？])|(?<!\s)\s++(?=[•◦▪‣●])",
        r"(?<=[;|])\s+|(?<=；)",
        r"(?<=,)\s+|(?<=[，、])",
        r"\n\s*",
        r"\s+",
    )
]
# Few abbreviations are this long. The group is the gap between the two sentences.
_PLAIN_END = re.compile(
    r"[.!?。！？](?:(?<=[^\W\dA-Z]{5}[.!?])[\"”’)]?(?= +[\"“]?[A-ZÀ-ÞА-Я])|(?<=[。！？])(?![」』”）]))( *)(?=\S)"
)
_LAST_PLAIN_END = re.compile(f".+{_PLAIN_END.pattern}", re.S)
_CODE_GAPS = [_GAPS[0], *_GAPS[-2:]]


def quotable_spans(text: str, block: Block) -> list[Span]:
    """A block's sentences, or the whole of a row or of code. One that is too long comes in pieces."""
    spans: list[Span] = []
    for start, end in _wholes(text, block):
        if not _is_too_long(text[start:end], block):
            spans.append((start, end))
        elif block.kind == "code":
            code = text[text.index("\n", start) : text.rindex("\n", start, end)]
            first = text.index("\n", start) + len(code) - len(code.lstrip())
            spans += _pieces(text, first, first + len(code.strip()), _CODE_GAPS)
        else:
            spans += _pieces(text, start, end, _GAPS)
    return spans


def rough_runs(text: str, start: int, end: int, usual: int, longest: int) -> Iterator[Span]:
    """Runs of sentences of about the `usual` size. They end where a sentence plainly does, if one does."""
    while end - start > longest:
        found = _LAST_PLAIN_END.match(text, start, start + usual) or _PLAIN_END.search(text, start, start + longest)
        last, following = found.span(1) if found else _cut(text, start + usual // 3, start + usual, _GAPS)
        yield start, last
        start = following
    yield start, end


def may_be_cut_at(text: str, offset: int) -> bool:
    """Whether it lies between two words of something that is too long to quote whole."""
    if re.fullmatch(r"[A-Za-z\d]{2}", text[max(offset - 1, 0) : offset + 1]):
        return False
    around = [block for block in outline(text) if block.start < offset < block.end]
    lines = (line for block in around for line in unwrapped_lines(text, block.start, block.end))
    if any(start < offset < end and end - start > LONGEST_SPLIT_EXACTLY for start, end in lines):
        return True
    return any(
        start < offset < end and _is_too_long(text[start:end], block)
        for block in around
        for start, end in _wholes(text, block)
    )


def _wholes(text: str, block: Block) -> list[Span]:
    is_one = block.kind in ("row", "code")
    return [(block.start, block.end)] if is_one else sentence_spans(text, block.start, block.end)


def _is_too_long(whole: str, block: Block) -> bool:
    # Few are long enough to need counting.
    if len(whole) < 2 * _LONGEST_UNFINISHED:
        return False
    is_finished = block.kind in ("row", "code") or _FINISHED.search(whole[-10:])
    return count_words(whole) > (_LONGEST_SENTENCE if is_finished else _LONGEST_UNFINISHED)


def _pieces(text: str, start: int, end: int, gaps: list[re.Pattern[str]]) -> Iterator[Span]:
    size = int((end - start) * _PIECE_WORDS / count_words(text[start:end]))
    while end - start > 1.3 * size:
        last, following = _cut(text, start + size // 3, start + size, gaps)
        yield start, last
        start = following
    yield start, end


def _cut(text: str, earliest: int, latest: int, gaps: list[re.Pattern[str]]) -> Span:
    """The last gap of the best kind. A script with no spaces may have none."""
    for gap in gaps:
        if found := list(gap.finditer(text, earliest, latest)):
            last, following = found[-1].span()
            while text[last - 1].isspace():
                last -= 1
            while text[following].isspace():
                following += 1
            return last, following
    return latest, latest
