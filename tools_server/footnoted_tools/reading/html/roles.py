"""What an element is for, as far as its tag, ARIA role, class and id say. The words are the web's common ones."""

import re
from collections.abc import Mapping
from functools import lru_cache

from selectolax.lexbor import LexborNode

_WORDS = {
    "content": "content entry story text prose description markdown rich richtext rte wysiwyg copy body",
    "article": "article post blog news articlebody",
    "main": "main primary document",
    "menu": "nav navbar navigation menu menubar megamenu submenu subnav dropdown drawer toolbar topbar skip "
    "navheader navfooter",
    "sidebar": "sidebar aside complementary rail side secondary",
    "widget": "widget module",
    "header": "header masthead head banner hero tagline",
    "footer": "footer foot contentinfo copyright colophon legal disclaimer disclosure",
    "comments": "comment comments disqus respond discussion",
    "message": "message reply answer question thread topic",
    "sharing": "share sharing social follow print like likes sharedaddy",
    "related": "related recommended recommendations recommend similar popular trending latest recent more upsell "
    "recirc teaser next prev previous",
    "advert": "ad ads advert advertisement sponsor sponsored promo promotion affiliate",
    "dialog": "cookie cookies consent gdpr modal popup dialog overlay tooltip popover alertdialog",
    "appeal": "newsletter subscribe subscription signup cta login register optin paywall donate",
    "byline": "meta byline author bio date time timestamp published dateline signature user",
    "caption": "caption figcaption credit credits figure gallery slideshow photo image video",
    "wayfinding": "breadcrumb breadcrumbs pagination pager tags tag categories category toc editsection",
    "controls": "form search filter filters facet facets sort button btn label cart actions",
    "reviews": "review reviews rating testimonial testimonials",
    "card": "card cards item tile grid carousel slider swiper slide",
    "product": "product products price spec specs specification specifications details features",
    "folded": "faq faqs accordion tab tabs tabpanel collapse summary",
    "quotation": "blockquote quote tweet embed",
    "noscript": "noscript",
}
ROLES = (*_WORDS, "body", "<article>", "<main>")
_BITS = {word: 1 << position for position, words in enumerate(_WORDS.values()) for word in words.split()}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_BODY = re.compile(r"(?:article|entry|post|story|blog|news)[-_]*(?:body|content|text)")
# As in "has-sidebar", or a blog's "tag-cookies": these describe the element, and do not name it.
_DESCRIBES = tuple(word + mark for word in "has no not with without is tag category show hide".split() for mark in "-_")
_SECTIONS = frozenset(("section", "sect1", "sect2", "sect3", "chapter"))
_NOTE = re.compile(r"\b(?:(?:foot|side)?notes?|admonition|callout|caution|danger|tip|warning)\b")


def bits_of(*roles: str) -> int:
    return sum(1 << ROLES.index(role) for role in roles)


ROLES_OF_TAGS = _BITS | {
    "article": bits_of("<article>"),
    "main": bits_of("<main>"),
}
_BODY_BIT = bits_of("body")


def roles_of(tag: str, attributes: Mapping[str, str | None]) -> int:
    """One bit for each role that an element's attributes name."""
    roles = _roles_in(classes := attributes.get("class") or "")
    # A manual makes the ids of its sections from their headings, as in id="cookies".
    for name in (
        ("role", "itemprop", "id") if tag in ("div", "ul") and classes not in _SECTIONS else ("role", "itemprop")
    ):
        if names := attributes.get(name):
            roles |= _roles_in(names)
    return roles


def is_part_of_text(node: LexborNode, tag: str, attributes: Mapping[str, str | None], outer_tag: str) -> bool:
    """Whatever its name says: a note in an <aside>, a quotation's <footer>, or a "menu" of dishes."""
    if tag == "aside":
        return bool(_NOTE.search(f"{attributes.get('class')} {attributes.get('role')}"))
    if tag == "footer":
        return outer_tag == "blockquote"
    return attributes.get("class") == "menu" and node.css_first("a, button") is None


@lru_cache(maxsize=20_000)
def _roles_in(names: str) -> int:
    bits = 0
    for name in names[:1000].split():
        bits |= _roles_of_name(name)
    return bits


@lru_cache(maxsize=20_000)
def _roles_of_name(name: str) -> int:
    if name.startswith(_DESCRIBES) or ":" in name or "[" in name:
        return 0
    bits, lower = 0, name.lower()
    for word in _WORD.findall(name):
        bits |= _BITS.get(word.lower(), 0)
    may_be_body = "body" in lower or "content" in lower or "text" in lower
    return bits | _BODY_BIT if may_be_body and _BODY.search(lower) else bits
