"""What a page says about itself: title, publisher and date."""

import re
from datetime import date

from selectolax.lexbor import LexborHTMLParser

from footnoted_tools.reading.document import Document

_DATE_NAMES = ("article:published_time", "datepublished", "citation_publication_date", "dc.date", "date", "pubdate")
_JSON_DATE = re.compile(r'"datePublished"\s*:\s*"([^"]+)"')
_ISO_DAY = re.compile(r"(\d{4})[-/](\d\d)[-/](\d\d)")


def read_metadata(tree: LexborHTMLParser) -> Document:
    """A document that has its metadata and no text yet."""
    meta: dict[str, str] = {}
    for node in tree.css("meta[content]"):
        attributes = node.attributes
        name = attributes.get("property") or attributes.get("name") or attributes.get("itemprop") or ""
        meta.setdefault(name.lower(), " ".join((attributes["content"] or "").split()))
    title_tag = tree.css_first("head > title")
    title = meta.get("og:title") or (" ".join(title_tag.text().split()) if title_tag else "")
    dates = [meta.get(name, "") for name in _DATE_NAMES]
    for script in tree.css('script[type="application/ld+json"]'):
        dates += _JSON_DATE.findall(script.text())
    return Document(
        origin="html",
        title=title[:300],
        readable="",
        markdown="",
        text="",
        publisher=meta.get("og:site_name", "")[:100] or None,
        published=next(filter(None, map(_day, dates)), None),
    )


def _day(text: str) -> str | None:
    found = _ISO_DAY.match(text)
    try:
        return date(*map(int, found.groups())).isoformat() if found else None
    except ValueError:
        return None
