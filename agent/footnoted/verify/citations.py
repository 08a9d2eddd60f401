"""Takes the citations out of a report's text, and leaves a draft's labels in their places."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from footnoted.verify.blocks import BARE_URL, CLOSE, COMPUTED, LINK, MIDDLE, OPEN, without_marks
from footnoted.verify.repairs import DOCUMENT_TYPE
from footnoted.verify.source_list import SplitReport, as_url
from footnoted.write.draft import Statement, sentences_in
from footnoted.write.inline import LABEL_MARK, Label, unmarked
from footnoted_tools.text.stopwords import ENGLISH

_NUMBERS = r"\d{1,4}(?: ?[,;，–-] ?\d{1,4})*"
_CITATION = re.compile(
    rf"{LINK}|{BARE_URL}|\[(?P<footnote>\^[^\[\]\s]+)\]|"
    rf"[\[【](?:sources? |refs?\.? |citation: ?|cite: ?)?(?P<numbers>{_NUMBERS})"
    r"(?:, ?(?:pp?|ch|sec)\. ?[\d–-]+|†[^】\]]{0,40})?[\]】]|"
    r"\((?P<our_mark>conclusion|inference|unchecked|removed by the check|retracted source)\)|"
    # What ChatGPT leaves of a citation when its text is copied.
    r"(?P<lost>\ue200cite[^\ue201]{0,300}\ue201|\bcite(?:turn\d+[a-z]+\d+)+|"
    r":contentReference\[oaicite:\d+\]\{index=\d+\})|"
    # These could be plain text, so they count only if the list of sources has the number.
    rf"(?P<doubtful>(?<!\w)\({_NUMBERS}\)(?=[.,;]|$| (?-i:[A-Z]))|"
    r"(?:(?<=[.,\"”)])|(?<=[a-z]{3}))[⁰¹²³⁴-⁹]{1,4}(?![⁰¹²³⁴-⁹])|"
    r"(?:(?P<raised>(?<=[a-z]{3})|(?<=[a-z]{2}\))|(?<=[\d.]\d)(?<!\b10))|(?<=\b(?:19|20)\d\d))"
    r"\^(?:\d{1,3}\b|\(\d{1,4}(?:[,–-]+\d{1,4})*[,–-]*\)))",
    re.I,
)
_NUMBER_AS_WORDS = re.compile(r"\W*(?:(?:source|ref|link|citation)\W*)?\^?\d{1,3}\W*|\W*\w*citation:.*|\W*", re.I)
_CALLS_IT_A_SOURCE = re.compile(r"\W*(?:source|ref|link|here|citation)\W*", re.I)
_CLOSES_BRACKET = re.compile(rf"(?:(?:[;,]|,? and)? {OPEN}[^{CLOSE}]*{CLOSE}){{0,30}}[)）]")
_ACCORDING_TO = re.compile(rf"(?:According to|As reported (?:by|in)|Per) (?:an? |the )?{LINK}, (?P<next>\w[\w'’-]*)")
# Where a citation stood.
_MARK = "\ue004"
_ASIDE = re.compile(
    rf"[(\[（](?:see(?: also)?|sources?:?|via|per|and|cf\.|e\.g\.|[\s,;{_MARK}])*{_MARK}[\s.]*[)\]）]", re.I
)
# Such a word is no part of a sentence only where it follows one. "It is open source[1]" keeps its last word.
_TRAILER = re.compile(
    rf"(?:(?:^|(?<=[.!?{_MARK}]))[\s(_*—–-]*(?i:(?:data )?(?:sources?|see(?: also)?|via|references?|citations?)):?|"
    rf"\b(?:Sources?|References?):)(?=\s*{_MARK}[\s,;.)_*{_MARK}]*$)"
)
_VALUE = re.compile(rf"(?!see|via)[a-z ]+[\s,;.{_MARK}]+", re.I)
# A citation after a full stop shows that the sentence has ended, whatever stands on either side. Not so "et al.[1]".
_SENTENCE_END = re.compile(
    rf"(?:(?<!\bal)[.!?][\"”’)]* ?{_MARK}+ (?=[A-Z])|(?<=\w{{4}})(?<!approx)\.[\"”’)]*{_MARK}+ (?=[^\W\d]))"
)
_LONGEST_RANGE = 30


@dataclass(frozen=True)
class Reference:
    """What a report cites: an address, with no quote."""

    url: str | None
    """Or the path of a file, as the report gives it."""
    label: str = ""
    """As the report writes it, such as [3]."""
    is_listed: bool = True
    """False for a label that the list of sources lacks."""


class Citations:
    """Gives each reference of one report a passage's label, as a draft has."""

    def __init__(self, report: SplitReport, *, has_raised_numbers: bool) -> None:
        """With `has_raised_numbers`, "old^2" is how a reader gave a raised number, and not the writer's mathematics."""
        self._has_raised_numbers = has_raised_numbers
        self.references: dict[str, Reference] = {}
        self._labels: dict[Reference, str] = {}
        self._report = report
        self._has_numbers = any(map(str.isdecimal, report.entries)) or (has_raised_numbers and "^1" in report.entries)
        self._link_words = Counter(
            link["words"] for block in report.body.values() for link in re.finditer(LINK, block.text)
        )

    def sentences(self, text: str, position: int, *, is_value: bool = False) -> list[Statement]:
        """Citations that stand alone make one statement with no text. As a cell's value, "Data source" is text."""
        labels: list[Label] = []
        # The page does not say "according to this page".
        text = _ACCORDING_TO.sub(
            lambda found: f"{found['next'][0].upper()}{found['next'][1:]}{OPEN}{found['target']}{MIDDLE}{CLOSE}",
            " ".join(text.replace(_MARK, "").split()),
        )

        def marked(found: re.Match[str]) -> str:
            if (label := self._label(found, position)) is None:
                return found[0] if found["words"] is None else found["words"]
            labels.append(label)
            return _MARK if found["words"] is None or self._only_names_it(found) else found["words"] + _MARK

        text = _ASIDE.sub(lambda aside: _MARK * aside[0].count(_MARK), _CITATION.sub(marked, text))
        text = without_marks(text)
        text = text if is_value and _VALUE.fullmatch(text) else _TRAILER.sub("", text)
        text = re.sub(rf"(?<={_MARK})[\s,;–-]+(?={_MARK})", "", text)
        text = re.sub(rf"(?<=[.!?])\s*({_MARK}+)\.", r"\1", text)
        text = re.sub(rf"(?<=[A-Za-z\d%,]) ?({_MARK}+)(?=[A-Za-z]{{2}})", r"\1 ", text)
        if not re.search(rf"[^\s,;.:()_*{_MARK}—–-]", text):
            text = _MARK * len(labels)
        found: list[Statement] = []
        for piece in _SENTENCE_END.sub("\\g<0>\n", text).split("\n"):
            count = piece.count(_MARK)
            found += sentences_in(*unmarked(piece.replace(_MARK, LABEL_MARK), labels[:count]))
            del labels[:count]
        if len(found) > 1 and not found[0].text:
            opening = found.pop(0)
            found[0].label |= opening.label
        return found

    def _label(self, found: re.Match[str], position: int) -> Label | None:
        if found["our_mark"]:
            return Label(is_conclusion=found["our_mark"].lower() in ("conclusion", "inference"))
        if (found["target"] or "").startswith(COMPUTED):
            return Label(working=found["target"].removeprefix(COMPUTED))
        references = list(self._references(found, position))
        for reference in references:
            self.references[self._labels.setdefault(reference, f"E{len(self._labels) + 1}")] = reference
        working = "; ".join(filter(None, (self._report.workings.get(one.label[1:-1]) for one in references))) or None
        return Label(tuple(self._labels[one] for one in references), working) if references else None

    def _references(self, found: re.Match[str], position: int) -> Iterator[Reference]:
        report = self._report

        def listed(label: str) -> Reference:
            return Reference(report.url(label, position), f"[{label}]", label in report.entries)

        if address := found["target"] or found["bare"]:
            if url := as_url(address, report.has_notes):
                yield Reference(url)
            elif address in report.entries:
                yield listed(address)
        elif found["footnote"]:
            yield listed(found["footnote"])
        elif found["lost"] or (found["numbers"] and "†" in found[0] and not self._has_numbers):
            yield Reference(None, "of ChatGPT's")
        elif found["raised"] is not None and not self._has_raised_numbers:
            return
        # Without a numbered list, and for a year or a range such as [0, 1], the brackets are just text.
        elif (numbers := found["numbers"] or found["doubtful"]) and self._has_numbers and numbers[0] != "0":
            for part in re.split(r"[,;]", unicodedata.normalize("NFKC", numbers)):
                if not (ends := re.findall(r"\d+", part)):
                    continue
                first, last = int(ends[0]), int(ends[-1])
                for number in range(first, min(last, first + _LONGEST_RANGE) + 1):
                    if str(number) not in report.entries and f"^{number}" in report.entries:
                        # Word cites a footnote a second time by its number.
                        yield listed(f"^{number}")
                    elif str(number) in report.entries or (found["numbers"] and 0 < number < 1000):
                        yield listed(str(number))

    def _only_names_it(self, link: re.Match[str]) -> bool:
        """Whether a link's words name the source, and are no part of the sentence. In doubt, they are a part."""
        words, text = link["words"].strip(), link.string
        before, after = text[max(link.start() - 24, 0) : link.start()], text[link.end() : link.end() + 24]
        opens = re.search(rf"(?:[(（](?:see (?:also )?|sources?: |e\.g\.,? )?|{CLOSE}(?:[;,]|,? and)? )$", before, re.I)
        in_brackets = opens and _CLOSES_BRACKET.match(text, link.end())
        follows_sentence = re.search(rf"(?:[.!?。][\"”]?|{CLOSE},?|\bSources?:|^[—–-]+)\s*$", before)
        if in_brackets or (follows_sentence and re.match(rf"\.?\s*$|,?\s*{OPEN}", after) and not words.endswith(".")):
            return True
        stands_alone = not (before.strip() or after.strip())
        # As a subject or an object, it has a word after it, or a small one before it.
        previous, following = re.search(r"([A-Za-z]+) $", before), re.match(r" ([a-z]+)", after)
        is_in_sentence = (previous and previous[1].lower() in ENGLISH) or (
            following and (following[1] not in ENGLISH or not before.strip())
        )
        if words.isdecimal():
            return bool(_NUMBER_AS_WORDS.fullmatch(words)) and not (is_in_sentence and before[-1:] in ("", " "))
        if _CALLS_IT_A_SOURCE.fullmatch(words):
            is_habit = not words.islower() or not words.isalpha() or self._link_words[link["words"]] > 1
            return bool(stands_alone or follows_sentence or (is_habit and not is_in_sentence))
        # A site's name, to which ChatGPT adds how many more it used, or a file's.
        name = re.sub(r" ?\+\d+$", "", words.lower())
        is_address = "." in name and name.strip("[]") in link["target"].lower().replace("%20", " ")
        is_address = is_address or bool(re.fullmatch(rf"\S+{DOCUMENT_TYPE}", name))
        return bool(_NUMBER_AS_WORDS.fullmatch(words) or name.startswith("http") or (is_address and not is_in_sentence))
