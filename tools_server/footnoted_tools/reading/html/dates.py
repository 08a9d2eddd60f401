"""The days on which a page was published and changed. A date that the text only mentions is neither."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date

from selectolax.lexbor import LexborHTMLParser

from footnoted_tools.reading.html.metadata import Declared
from footnoted_tools.reading.html.structure import Block

_PUBLISHED_NAMES = (
    "article:published_time citation_publication_date citation_date datepublished dc.date.issued dcterms.issued "
    "parsely-pub-date sailthru.date pubdate publishdate publish_date publish-date published_time og:published_time "
    "article:published dc.date dcterms.date dcterms.created date"
).split()
_MODIFIED_NAMES = "article:modified_time datemodified og:updated_time dcterms.modified last-modified".split()
_MONTH_NAMES = (
    "january jan januar janvier enero janeiro gennaio januari января",
    "february feb februar février febrero fevereiro febbraio februari февраля",
    "march mar märz mars marzo março maart марта",
    "april apr avril abril aprile апреля",
    "may mai mayo maio maggio mei мая",
    "june jun juni juin junio junho giugno июня",
    "july jul juli juillet julio julho luglio июля",
    "august aug août agosto augustus августа",
    "september sep sept septembre septiembre setembro settembre сентября",
    "october oct oktober octobre octubre outubro ottobre октября",
    "november nov novembre noviembre novembro ноября",
    "december dec dezember décembre diciembre dezembro dicembre декабря",
)
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_FORMS = [
    re.compile(form)
    for form in (
        rf"(?<!\d){_YEAR} ?[-/.年년] ?(?P<month>\d\d?) ?[-/.月월] ?(?P<day>\d\d?)(?!\d)",
        rf"\b(?P<month>[^\W\d]{{3,9}})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? {_YEAR}",
        rf"(?<!\d)(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[ -](?:de |of )?(?P<month>[^\W\d]{{3,10}})\.?,?[ -](?:de )?{_YEAR}",
        rf"(?<![\d.])(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}",
        # With slashes, only where the day cannot be the month.
        rf"(?<!\d)(?P<month>\d\d?)[/-](?P<day>1[3-9]|[23]\d)[/-]{_YEAR}",
        rf"(?<!\d)(?P<day>1[3-9]|[23]\d)[/-](?P<month>\d\d?)[/-]{_YEAR}",
    )
]
_CHANGED = re.compile(r"updated?|modified|edited|revised|reviewed|aktualisiert|mis à jour|actualizado|更新", re.I)
_PUBLISHED = re.compile(r"published|posted|\bby\b|\bdate\b|min read|veröffentlicht|publié|publicado|发布|公開", re.I)
_OF_SOMETHING_ELSE = re.compile(r"joined|since|until|deadline|effective|expires|born|register|start|\bends\b", re.I)
_IN_PATH = re.compile(r"/((?:19|20)\d\d/\d\d/\d\d)/")
_LONGEST_DATELINE = 120


def find_dates(
    declared: Declared, tree: LexborHTMLParser, opening: Sequence[Block], closing: Sequence[Block], url: str | None
) -> tuple[str | None, str | None]:
    """`opening` is the blocks around the title, where a dateline stands. `closing` is those around the text's end."""
    shown = list(_datelines(opening))

    def published() -> Iterator[object]:
        yield from declared.properties("datePublished", of_works=True)
        yield from declared.values(*_PUBLISHED_NAMES)
        yield from declared.properties("datePublished")
        yield from declared.properties("dateCreated", of_works=True)
        yield from _marked(tree, "[itemprop~=datePublished], [itemprop~=dateCreated], time[pubdate], .published")
        yield from (day for day, is_change in shown if not is_change)
        yield from _IN_PATH.findall(url or "")
        # Several would be the dates of a listing's entries.
        if len(tree.tags("time")) == 1 or re.search("article|posting", declared.types):
            yield from (day for day in _marked(tree, "time[datetime]") if (_day(day), True) not in shown)

    def modified() -> Iterator[object]:
        yield from declared.properties("dateModified")
        yield from declared.values(*_MODIFIED_NAMES)
        yield from (day for day, is_change in shown if is_change)
        yield from _marked(tree, "[itemprop~=dateModified], time.updated")
        yield from (day for day, is_change in _datelines(closing) if is_change)

    return _first_day(published()), _first_day(modified())


def _marked(tree: LexborHTMLParser, selector: str) -> Iterator[str]:
    if (node := tree.css_first(selector)) is not None:
        attributes = node.attributes
        yield attributes.get("datetime") or attributes.get("content") or " ".join(node.text()[:500].split())


def _datelines(blocks: Sequence[Block]) -> Iterator[tuple[str, bool]]:
    """Each date on a line that says little else, and whether it is that of a change."""
    label = ""
    for block in blocks:
        line = f"{label} {block.text[:_LONGEST_DATELINE]}"
        label = block.text if len(block.text) < 20 and not any(map(str.isdigit, block.text)) else ""
        if len(block.text) > _LONGEST_DATELINE or block.kind in ("row", "code") or not _has_year(line):
            continue
        if _OF_SOMETHING_ELSE.search(line):
            continue
        start = 0
        for day, found in _days(line):
            is_change = bool(_CHANGED.search(line, start, found.start()))
            is_alone = (
                len(block.text) - len(found[0]) < 35 and not block.text.endswith(".") and block.tag not in ("h1", "h2")
            )
            if is_change or is_alone or (_PUBLISHED.search(line) and not line.endswith(".")):
                yield day, is_change
            start = found.end()


def _first_day(values: Iterable[object]) -> str | None:
    return next(filter(None, map(_day, values)), None)


def _day(value: object) -> str | None:
    return next((day for day, _ in _days(value[:_LONGEST_DATELINE])), None) if isinstance(value, str) else None


def _has_year(text: str) -> bool:
    return "19" in text or "20" in text


def _days(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    for found in sorted((found for form in _FORMS for found in form.finditer(text)), key=lambda found: found.start()):
        month = int(found["month"]) if found["month"].isdecimal() else _MONTHS.get(found["month"].lower(), 0)
        try:
            day = date(int(found["year"]), month, int(found["day"])).isoformat()
        except ValueError:
            continue
        # What a program prints when it has no date.
        if day != "1970-01-01":
            yield day, found
