"""Splits a report into claims, each with what it cites."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from footnoted.verify.markup import BRACKET, CLOSE, MIDDLE, OPEN, html_blocks, markdown_blocks
from footnoted.verify.source_list import BARE_URL, LINK, as_url, sort_blocks
from footnoted_tools.ranking.tokens import count_words
from footnoted_tools.reading.formats import is_html
from footnoted_tools.reading.sentences import sentence_spans

_CITATION = re.compile(
    rf"{LINK}|{BARE_URL}|\[(?P<footnote>\^[^\]\s]+)\]|[\[【](?P<numbers>\d{{1,4}}(?: ?[,;–-] ?\d{{1,4}})*)[\]】]", re.I
)
_LABEL = re.compile(
    r"\W*(?:(?:source|ref|link|here|citation)\W*\d*|\d{1,3}|\S+\.[a-z]{2,}(?:/\S*)?|https?://\S+|)\W*", re.I
)
# Where a citation stood.
_MARK = "\ue004"
_ASIDE = re.compile(rf"[(\[](?:see(?: also)?|sources?:?|via|per|and|cf\.|[\s,;{_MARK}])*{_MARK}[\s.]*[)\]]", re.I)
_TRAILER = re.compile(rf"\b(?:sources?|see|via|references?):?(?=\s*{_MARK}[\s,;.{_MARK}]*$)", re.I)
_LONGEST_RANGE = 30
_SHORTEST_CLAIM = 4


@dataclass(frozen=True)
class Reference:
    url: str | None
    label: str = ""
    is_listed: bool = True


@dataclass
class ReportClaim:
    text: str
    references: list[Reference]
    nearby: list[Reference] = field(default_factory=list)
    """For a sentence with none of its own, the next in its paragraph: many writers cite once, at the end."""


def read_claims(text: str, path: Path) -> list[ReportClaim]:
    labelled_html = path.suffix.lower() in (".html", ".htm", ".xhtml")
    text = text.replace(_MARK, "")
    report = sort_blocks(html_blocks(text) if is_html(text, labelled=labelled_html) else markdown_blocks(text))
    return [claim for block in report.body for claim in _claims(" ".join(block.text.split()), report.sources)]


def _claims(text: str, sources: Mapping[str, str | None]) -> list[ReportClaim]:
    cited: list[list[Reference]] = []

    def marked(found: re.Match[str]) -> str:
        references = list(_references(found, sources))
        if not references:
            return found[0] if found["words"] is None else found["words"]
        cited.append(references)
        return _MARK if found["words"] is None or _is_label(found) else found["words"] + _MARK

    text = _ASIDE.sub(lambda aside: _MARK * aside[0].count(_MARK), _CITATION.sub(marked, text))
    text = re.sub(rf"(?<={_MARK})[\s,;–-]+(?={_MARK})", "", _TRAILER.sub("", text))
    text = re.sub(rf"(?<=[.!?])\s*({_MARK}+)\.", r"\1", re.sub(f"[{OPEN}{MIDDLE}{CLOSE}]", "", text))
    text = text.replace(f":{BRACKET}/", "://").replace(BRACKET, "[")
    plain, offsets = "", []
    for piece in text.split(_MARK):
        plain = plain.rstrip() + (" " if plain.endswith((".", "!", "?")) and piece[:1].isupper() else "") + piece
        offsets.append(len(plain.rstrip()))

    # A marker belongs to the last sentence that starts before it, whichever side of the full stop it is on.
    spans = sentence_spans(plain)
    claims = [ReportClaim(plain[start:end].rstrip("; "), []) for start, end in spans]
    for offset, references in zip(offsets, cited if claims else [], strict=False):
        owner = claims[max(0, sum(start < offset for start, _ in spans) - 1)]
        owner.references = list(dict.fromkeys([*owner.references, *references]))
    for claim, following in zip(claims[-2::-1], claims[::-1], strict=False):
        claim.nearby = [] if claim.references else following.references or following.nearby
    return [claim for claim in claims if _is_claim(claim)]


def _references(found: re.Match[str], sources: Mapping[str, str | None]) -> Iterator[Reference]:
    if address := found["target"] or found["bare"]:
        if url := as_url(address):
            yield Reference(url)
        elif address in sources:
            yield Reference(sources[address], address)
    elif label := found["footnote"]:
        yield Reference(sources.get(label), f"[{label}]", label in sources)
    # Without a numbered list, and for a year or an index such as [0], the brackets are just text.
    elif found["numbers"] and any(label.isdecimal() for label in sources):
        for part in re.split(r"[,;]", found["numbers"]):
            first, last = (int(re.findall(r"\d+", part)[position]) for position in (0, -1))
            for number in map(str, range(first, min(last, first + _LONGEST_RANGE) + 1)):
                if number in sources or 0 < int(number) < 1000:
                    yield Reference(sources.get(number), f"[{number}]", number in sources)


def _is_label(link: re.Match[str]) -> bool:
    """Its words name the source, and are no part of the sentence."""
    before, after = link.string[: link.start()], link.string[link.end() :]
    in_brackets = re.search(rf"(?:\((?:see |sources?: )?|{CLOSE}[;,] )$", before[-12:], re.I) and re.match(
        rf"\)|[;,] {OPEN}", after
    )
    after_the_sentence = re.search(rf"(?:[.!?{CLOSE}]|sources?:)\s*$", before[-12:], re.I) and re.match(
        rf"\.?\s*(?:$|{OPEN})", after
    )
    return bool(
        _LABEL.fullmatch(link["words"]) or in_brackets or (after_the_sentence and not link["words"].endswith("."))
    )


def _is_claim(claim: ReportClaim) -> bool:
    length = count_words(claim.text)
    return length >= 1 if claim.references else length >= _SHORTEST_CLAIM and not claim.text.endswith(("?", ":", "？"))
