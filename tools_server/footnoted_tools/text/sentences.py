"""Sentence boundaries, as offsets."""

import re
from collections.abc import Iterator
from itertools import pairwise

import sentencex

from footnoted_tools.text.outline import Span

_CODE_SPAN = re.compile(r"`[^`\n]{1,200}`|\]\([^()\s]{1,500}\)|!?\[\[[^\[\]\n]{1,200}\]\]|!(?=\[[^\]\n]{0,200}\]\()")
_BEFORE_A_NAME = (
    "ул вул просп пер пл наб обл пос им ім оз св проф акад доц тов ген англ лат нем фр греч напр ср см рис табл"
)
_BEFORE_A_NUMBER = "стр гл ст кв корп ок тел вып изд род ум п ч т с д"
# sentencex is used with its English rules for every language, since a note mixes them. These dots end nothing either.
_ABBREVIATION = re.compile(
    "|".join(
        [
            r"(?<![\w°])(?:[À-ÖØ-ÞĆČĐİŁŐŘŚŞŠŹŻŽА-ЯЁІЇЄ][\u0300-\u036f]?|[A-Z][\u0300-\u036f])\.",  # An initial.
            r"[а-яёіїє]\.(?=[ ,;)]*[а-яёіїє]|[,;])",
            rf"(?<!\w)(?<!\d )(?i:{'|'.join(_BEFORE_A_NAME.split())}|[гсор]|т\. ?[екн])\.",
            rf"(?<!\w)(?i:{'|'.join(_BEFORE_A_NUMBER.split())})\.(?= ?\d)",
            r"(?<![\w\u064b-\u065f])(?<!\d )[\u0621-\u064a]\.",
            r"[\u0e01-\u0e4e]\.(?=\S| \d)|(?<![\u0e01-\u0e4e])[\u0e01-\u0e4e]{1,3}\.",
            r"(?<!\d)\d\d?\.(?= (?:Januar|Februar|März|Mai|Juni|Juli|Oktober|Dezember|Jahrhunderts?)\b)",
        ]
    )
)
# Curly quotes alone do not make a text worth that search.
_MAY_BE_ABBREVIATED = re.compile(r"[\u00c0-\u1c88]|\d\. [JFMOD]")
# As in ".gitignore" and "asyncio.TaskGroup". A sentence that lost the space after it opens with a plainer word.
_INNER_DOT = re.compile(
    r"(?<![^ (])\.(?=[A-Za-z])|(?<=[a-z\d_]\w)\.(?=[A-Z])(?!(?:The|This|It|In|But|He|She|They|We|A|I) )"
)
_WIDE = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
# sentencex panics on a space of more than one byte, such as the no-break space.
_SPACE = re.compile(r"[^\S ]")
_UNFINISHED = re.compile(r"[A-Za-z\d,]")
_ENCLOSING = re.compile(r"[\"“”«»„'‘’()\[\]•◦▪‣●⁃]")
# Thai has no full stop: a space between two Thai words ends a clause.
_THAI_BREAK = re.compile(r"(?<=[\u0e01-\u0e4e]) +(?=[\u0e01-\u0e4e])")
_BOLD_LINE = re.compile(r"\*\*[^*.]+\*\*")
_ITEM_LABEL = re.compile(r"(?:[\d.]{1,12}|[A-Za-z]|[ivxl]{2,6}|[IVXL]{2,6})\.")
_ANSWER_BOXES = re.compile(r"[^☐☑☒]{0,12}[☐☑☒](?:[^☐☑☒]{1,40}[☐☑☒])+[^☐☑☒]{0,40}|[☐☑☒]")
_TOO_LONG = 450
_THAI_CLAUSE = 90
_WINDOW = 1500
_LONGEST_WRAPPED_LINE = 160
_SHORTEST_WRAPPED_LINE = 40


def sentence_spans(text: str, start: int = 0, end: int | None = None) -> list[Span]:
    """The sentences of `text[start:end]`, without the whitespace around them."""
    spans: list[Span] = []
    for run_start, run_end in unwrapped_lines(text, start, len(text) if end is None else end):
        # Same-length masks, so that offsets hold: a dot in a code span or a link ends nothing.
        run = _CODE_SPAN.sub(lambda code: "X" * len(code[0]), _SPACE.sub(" ", text[run_start:run_end]))
        run = _INNER_DOT.sub("X", run)
        if not run.isascii() and _MAY_BE_ABBREVIATED.search(run):
            run = _ABBREVIATION.sub(lambda short: "X" * len(short[0]), run)
        opened = len(spans)
        for first, last in _split(run):
            piece = run[first:last]
            if stripped := piece.strip():
                first += run_start + len(piece) - len(piece.lstrip())
                last = first + len(stripped)
                # sentencex also breaks before what looks like a list marker, as in "Producer(s)".
                if len(spans) > opened and (
                    _UNFINISHED.match(text, spans[-1][1] - 1) or _is_one_entry(text, spans[-1], stripped)
                ):
                    first = spans.pop()[0]
                spans.append((first, last))
    return spans


def _is_one_entry(text: str, before: Span, following: str) -> bool:
    """An item's label and its first sentence, or a line of a form and the boxes that answer it."""
    start, end = before
    if _ITEM_LABEL.fullmatch(text, start, end) and text.endswith("- ", 0, start):
        return True
    return bool(_ANSWER_BOXES.fullmatch(following)) and not re.search("[☐☑☒]", text[start:end])


def unwrapped_lines(text: str, start: int, end: int) -> Iterator[Span]:
    """Split at the line ends that the author meant, and not at those that only wrap a long line."""
    position, previous = start, ""
    for line in text[start:end].split("\n"):
        if position > start and not _wraps(previous, line.strip()):
            yield start, position - 1
            start = position
        position += len(line) + 1
        previous = line
    yield start, end


def _wraps(written: str, following: str) -> bool:
    if not (line := written.strip()) or not following:
        return False
    # Markdown breaks a line after two spaces, and a label in bold has a line to itself.
    is_broken = written.rstrip("\r").endswith("  ") or _BOLD_LINE.fullmatch(line) or _BOLD_LINE.fullmatch(following)
    # A Chinese, Japanese or Korean character is two columns wide.
    shortest = _SHORTEST_WRAPPED_LINE / 2 if _WIDE.match(line[-1]) else _SHORTEST_WRAPPED_LINE
    is_full = shortest <= len(line) <= _LONGEST_WRAPPED_LINE and not is_broken
    return following[0].islower() or line[-1] in ",，、،" or is_full


def _split(run: str) -> Iterator[Span]:
    for start, end in _boundaries(run):
        if end - start <= _TOO_LONG:
            yield from _thai_clauses(run, start, end)
            continue
        # sentencex keeps a quotation or a bulleted item whole, so one stray mark can swallow a paragraph.
        for first, last in _boundaries(_ENCLOSING.sub(" ", run[start:end])):
            while last < end - start and first < last and run[start + last - 1] in '"“«„‘([':
                last -= 1
            while first > 0 and run[start + first - 1] in '"“«„‘([':
                first -= 1
            yield from _thai_clauses(run, start + first, start + last)


def _boundaries(run: str) -> list[Span]:
    spans: list[Span] = []
    for start, end in _by_sentencex(run):
        # "Yahoo! is a company" goes on after its exclamation mark, and Japanese after the words that it quotes.
        goes_on = run[start : start + 1].islower() and spans and not run[spans[-1][0] : start].rstrip().endswith(".")
        if goes_on or (spans and run.startswith(("」と", "』と", "」って"), start - 1)):
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def _by_sentencex(run: str) -> list[Span]:
    if hasattr(sentencex, "get_sentence_boundaries"):
        return [(one["start_index"], one["end_index"]) for one in sentencex.get_sentence_boundaries("en", run)]
    # Its release in plain Python, for systems with no wheel. It gives no offsets, and its time grows with the square
    # of the text, so it is given a window at a time. A window's last sentence may go on in the next.
    starts, position = [0], 0
    while position < len(run):
        at, window_end = position, position + _WINDOW
        for sentence in list(sentencex.segment("en", run[position:window_end])):
            if sentence and (at := run.index(sentence, at)) > position and at > starts[-1] and run[position:at].strip():
                starts.append(at)
            at += len(sentence)
        position = starts[-1] if window_end < len(run) and starts[-1] > position else window_end
    return list(pairwise([*starts, len(run)]))


def _thai_clauses(run: str, start: int, end: int) -> Iterator[Span]:
    for gap in _THAI_BREAK.finditer(run, start, end):
        if gap.start() - start >= _THAI_CLAUSE and end - gap.end() >= _THAI_CLAUSE / 2:
            yield start, gap.start()
            start = gap.end()
    yield start, end
