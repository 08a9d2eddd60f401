"""The properties in a note's front matter. Notes often hold YAML that a strict parser refuses."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from footnoted_tools.text.outline import front_matter_end

SECTION = "Properties"
_FIELD = re.compile(r"""^["']?(\w[\w -]{0,60}?)["']?[ \t]*[:=](.*(?:\n(?:[ \t]+|- ).*)*)""", re.M)
_NAMES = frozenset(("alias", "aliases", "tag", "tags", "keywords"))
# These are shown as a source's details, or only tell a program how to show the note.
_NOT_FACTS = frozenset(
    "title publisher author authors lang language published publishdate pubdate date created modified updated lastmod "
    "lastmodified lastmodifiedat layout permalink slug weight draft cssclass cssclasses publish".split()
)
_LONGEST_LABEL = 80
_MOST_CHARS = 1000


class Property(NamedTuple):
    key: str
    """In lower case, with nothing between its words."""
    value: str
    """As it is written."""
    start: int
    end: int


def properties(text: str) -> Iterator[Property]:
    if not (end := front_matter_end(text)):
        return
    # In TOML, what follows a [table] line is not about the document.
    for field in _FIELD.finditer(text[:end].split("\n[")[0]):
        key = re.sub("[-_ ]", "", field[1].lower())
        yield Property(key, field[2], field.start(), field.start() + len(field[0].rstrip()))


def facts(text: str) -> list[Property]:
    """Those that can be quoted, such as "renewal: 2027-03-01"."""
    return [one for one in properties(text) if one.key not in _NOT_FACTS | _NAMES and re.search(r"\w", one.value)]


def other_names(text: str) -> str:
    """Its aliases and its tags."""
    return " ".join(one.value for one in properties(text) if one.key in _NAMES)[:_MOST_CHARS]


def with_aliases(title: str, text: str) -> str:
    """So that a model which reads a passage knows what else its subject is called."""
    aliases = " ".join(one.value for one in properties(text) if one.key.startswith("alias"))
    names = " ".join(re.findall(r"\w[\w.-]*", aliases))[:_LONGEST_LABEL]
    return f"{title} ({names})" if names else title


def labels(text: str) -> str:
    """The short values, such as a supplier or an author. They say what all of the note is about."""
    values = [one.value for one in [*facts(text), *(one for one in properties(text) if one.key.startswith("author"))]]
    return " ".join(value for value in values if len(value) <= _LONGEST_LABEL)[:_MOST_CHARS]
