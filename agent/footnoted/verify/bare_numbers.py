"""Finds citations that are numbers and nothing else, as when Gemini's raised numbers are saved as plain text.

"It is safe.1" cites, and "in Phase 2, it" does not. Where that is open, the number stays in its sentence.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import compress

from footnoted.verify.blocks import BARE_URL, LINK, ReportBlock
from footnoted.verify.source_list import SplitReport
from footnoted_tools.text.stopwords import ENGLISH

_NUMBER = r"[1-9]\d{0,2}"
_AFTER_SENTENCE = re.compile(
    rf"(?<=[^\s.][.!?。])[\"”’')\]]*(?P<numbers>{_NUMBER}(?:, ?{_NUMBER})*)(?=\s|$|[,;:)](?!\d))|"
    rf"(?<=[a-z]{{3}}[.!?])[\"”’)]* (?P<spaced>{_NUMBER})(?=$| (?:The|This|These|It|In|A|An|However|But)\b)"
)
_WITHIN_SENTENCE = re.compile(
    rf"(?<=[\w%)\]\"”’'+]) (?P<numbers>{_NUMBER})(?=[,;:)](?!\d)|\.?$|\. | ?[—–] ?[a-z]| \(| (?:and|or|but)\b)|"
    # A number before such a word counts nothing. After a name it may be a part of that.
    rf"(?:\b[a-z-]{{1,60}}|\)|\bal\.) (?P<spaced>{_NUMBER})(?= (?:are|were|have|which|that|where|while|whereas|"
    r"because|although|found|(?:show|suggest|indicate|describe|demonstrate|reveal|provide|confirm|emphasi[sz]e)s)\b)"
)
_SURELY = re.compile(rf"[a-z]{{3}}[\"”)]?\.[\"”]?{_NUMBER}(?= [A-Z]|$)")
_OF_SOURCES = re.compile(r"\b(?:sources?|ref(?:erence)?s?|citations?|snippets?|evidence)\b|^#$", re.I)
_IN_BRACKETS = re.compile(r"\[\^?\d+(?:[,–-] ?\d+)*\]")
_ADDRESS = re.compile(f"{LINK}|{BARE_URL}")
_ABBREVIATED = re.compile(r"\b(?:[Ff]igs?|Nos?|pp?|v|[Vv]ol|[Cc]h|Sec|Art|Eq|approx|ca?|Rs)\.$")
# After these, a number is a name or an amount.
_NUMBERED = frozenset(
    """
    table figure section chapter part page step phase stage level tier type class grade version article item number
    layer line row column round option scope day week month year
    age aged rank ranked score scored reach reached equals times around under above
    below until since approximately roughly nearly almost least plus minus per top
    january february march april may june july august september october november december
    """.split()
)
# These can end a clause, unlike the rest of the small words.
_CLOSING = frozenset("it them itself this these those other too more most much again us not all both".split())
# Sources are numbered as they are first cited, but of several in one place only the first is shown.
_LONGEST_STEP = 12
_SHORTEST_LINE = 4


def with_numbers_bracketed(report: SplitReport) -> dict[int, ReportBlock] | None:
    """The body, with `[2]` for each such citation. None if that is not how this report cites."""
    prose = "\n".join(block.text for block in report.body.values() if not block.is_code)
    listed = {label for label in report.entries if label.isdecimal()}
    masked = _masked(prose)
    marks = len(_SURELY.findall(masked.replace("\n", " A"))) or sum(
        not masked[found.start() - 2].isdigit() for found in _AFTER_SENTENCE.finditer(masked)
    )
    if not listed or marks < len(_IN_BRACKETS.findall(masked)) + len(_ADDRESS.findall(prose)) / 2:
        return None
    finder, body = _Finder(masked, listed), {}
    for position, block in report.body.items():
        if block.rows:
            body[position] = replace(block, rows=finder.in_table(block.rows))
        elif block.is_code or block.heading:
            body[position] = block
        else:
            body[position] = replace(block, text=finder.bracketed(_after_names(block, listed), is_source=True))
    return body if body != report.body else None


def _after_names(block: ReportBlock, listed: Collection[str]) -> str:
    """A number that belonged to a name in bold would be in bold too."""
    text = block.text
    for name in {phrase for style, phrase in block.styled if style == "strong" and phrase.istitle()}:
        cited = rf"(?<={re.escape(name)} ){_NUMBER}(?= (?:is|was|has|are|were|have|which|that|can)\b)"
        text = re.sub(cited, lambda number: f"[{number[0]}]" if number[0] in listed else number[0], text)
    return text


def _masked(text: str) -> str:
    return _ADDRESS.sub(lambda address: "_" * len(address[0]), text)


class _Finder:
    def __init__(self, prose: str, listed: Collection[str]) -> None:
        self._listed, self._highest = listed, 0
        self._small_words = set(re.findall(r"\b[a-z]+\b", prose)) | ENGLISH
        # As "gate" where the report has "gates 3 to 5".
        self._counted = _NUMBERED | set(re.findall(r"\b([a-z]+)s \d+(?:[–-]| to | and )\d", prose))
        # As "Llama 2" in "Llama 2 is".
        self._names = set(re.findall(r"\b([A-Z][\w-]{0,60} \d+)(?= (?!and\b|or\b|but\b)\w|['’]s)", prose))
        self._numbered = Counter(
            word for word, _ in set(re.findall(r"\b([A-Z][\w-]{0,60}) (\d+)(?=\.\d| [a-z]{4})", prose))
        )

    def bracketed(self, text: str, *, is_cell: bool = False, is_source: bool = False) -> str:
        """With `is_source`, numbers that stand alone are citations."""
        if is_source and re.fullmatch(rf"{_NUMBER}(?:[,;]? {_NUMBER}|,{_NUMBER})*", text):
            numbers = re.findall(r"\d+", text)
            return f"[{', '.join(numbers)}]" if all(number in self._listed for number in numbers) else text
        for start, end in reversed(list(self._spans(_masked(text), is_cell))):
            text = f"{text[:start]}[{text[start:end]}]{text[end:]}"
        return text

    def in_table(self, rows: list[list[str]]) -> list[list[str]]:
        # As "Gate 1" above "Gate 2".
        headings = {cell for cell in [*rows[0], *(row[0] for row in rows)] if re.fullmatch(r".+ \d+", cell)}
        names = Counter(cell.rpartition(" ")[0] for cell in headings)
        are_sources = [
            bool(at and _OF_SOURCES.search(name))
            and all(row[at] in self._listed for row in rows[1:] if row[at].isdecimal())
            for at, name in enumerate(rows[0])
        ]

        def is_name(cell: str, row: list[str]) -> bool:
            """As "Python 3" is, in a row that has its sources in a column of their own."""
            if re.fullmatch(r"[A-Z][\w+#-]* \d+", cell) and any(compress(row, are_sources)):
                return not cell.startswith(("Yes ", "No "))
            return cell in headings and names[cell.rpartition(" ")[0]] > 1

        return [
            [
                cell
                if is_name(cell, row) and not is_source
                else self.bracketed(cell, is_cell=True, is_source=is_source)
                for cell, is_source in zip(row, are_sources, strict=True)
            ]
            for row in rows
        ]

    def _spans(self, text: str, is_cell: bool) -> Iterator[tuple[int, int]]:
        candidates = [*_AFTER_SENTENCE.finditer(text), *_WITHIN_SENTENCE.finditer(text)]
        for found in sorted(candidates, key=lambda found: found.end()):
            start, end = found.span("spaced" if found["spaced"] else "numbers")
            numbers = re.findall(r"\d+", text[start:end])
            before, after = text[max(start - 100, 0) : start], text[end : end + 100]
            is_in_turn = int(numbers[0]) <= self._highest + _LONGEST_STEP
            if found.re is not _AFTER_SENTENCE:
                cites = is_in_turn and self._ends_clause(before.rstrip(), numbers[0], after, is_cell)
            elif before[-2:-1].isdigit() and before.endswith("."):
                cites = is_in_turn and self._follows_a_figure(before, after, is_cell)
            else:
                cites = not _ABBREVIATED.search(before.rstrip()) and (is_in_turn or not found["spaced"])
            # A number that the list lacks is a fault to report, where it can be nothing but a citation.
            is_sure = found.re is _AFTER_SENTENCE and _SURELY.match(text, max(start - 4, 0)) and is_in_turn
            if cites and (is_sure or all(number in self._listed for number in numbers)):
                self._highest = max(self._highest, *map(int, numbers))
                yield start, end

    def _follows_a_figure(self, before: str, after: str, is_cell: bool) -> bool:
        """Tells "in 2019.4 The" from "version 3.5 Turbo" and "is 4.5 metres"."""
        following = re.match(r"\s+([A-Z][a-z]*)\b", after)
        if after.strip() and not following:
            return False
        if re.search(r"(?<![\d.,$])(?:1[89]|20)\d\d\.$", before):
            return True
        if not following:
            # A sentence needs its full stop, which a cell or a short line does not.
            return not is_cell and len(before.split()) > _SHORTEST_LINE and not re.search(r"[:=] \S+$", before)
        opener = following[1].lower()
        is_version = re.search(r"[A-Z][\w-]*[ -]?[\d.]+$", before)
        return len(before.split()) > 2 and opener in (ENGLISH if is_version else self._small_words)

    def _ends_clause(self, before: str, number: str, after: str, is_cell: bool) -> bool:
        word = re.split(r"[\s(]", before)[-1]
        is_last = not after.strip(". ")
        goes_on_counting = re.match(r"(?:,|,? and|,? or) \d+(?:[,.;)]|$| and | or )", after)
        # A lead-in may end in any word, as in "The causes are 2:", and a cell may be one word, as in "No 2".
        is_small = word.lower() in ENGLISH - _CLOSING and after != ":" and not (is_cell and word == before == "No")
        if goes_on_counting or is_small or word.lower() in self._counted or "=" in before[-30:]:
            return False
        # Gemini puts a number that ends a sentence after the full stop.
        if after.startswith(".") and not is_cell:
            return False
        if is_last and not is_cell and len(before.split()) < _SHORTEST_LINE - 1:
            return False
        return f"{word} {number}" not in self._names and self._numbered[word] < 2
