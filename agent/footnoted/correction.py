"""A correction as it is stored, and as a brief reports it."""

import re
from datetime import datetime
from pathlib import Path
from typing import Literal
from urllib.parse import unquote, urlsplit

from pydantic import BaseModel, Field

from footnoted_tools.addresses import page_key

Kind = Literal["wrong", "distrust", "prefer", "missed"]
_LABELS: dict[Kind, str] = {"wrong": "Wrong", "distrust": "Distrust", "prefer": "Prefer", "missed": "Missed"}


class Place(BaseModel):
    """A page, a note, or a whole site."""

    url: str
    """For a site, a page of it that the run read, if there is one."""
    name: str | None = None
    """A note's path within its folder."""
    collection: str | None = Field(default=None, exclude_if=lambda name: name is None)
    site: str | None = None
    title: str = ""
    sha256: str | None = None

    @property
    def label(self) -> str:
        return self.site or self.name or self.url

    def holds(self, url: str, sha256: str | None = None) -> bool:
        if self.site:
            host = host_of(url)
            return any(f".{one}".endswith(f".{self.site}") for one in (host, host.rpartition(":")[0]))
        # An update of a collection changes the commit in the address of each file.
        given, own = (re.sub("[0-9a-f]{40,64}", "", one) if self.collection else one for one in (url, self.url))
        return page_key(given) == page_key(own) or (sha256 is not None and sha256 == self.sha256)


class Correction(BaseModel):
    format_version: Literal[1] = 1
    id: str = ""
    created_at: datetime
    run_id: str
    topic: str
    kind: Kind
    text: str = ""
    """The wrong claim, or the words for what was missed."""
    statements: list[str] = []
    """The sentences of a wrong claim and of its quotes."""
    place: Place | None = None
    was_evidence: bool = False
    """The corrected run cited it."""
    reason: str = ""
    private: bool = True
    """Its text is never put to a search service."""

    @property
    def subject(self) -> str:
        return self.place.label if self.place else self.text


class AppliedCorrection(BaseModel):
    id: str
    kind: Kind
    subject: str
    reason: str = ""
    effect: str
    removed_evidence: bool = False
    """It took out something that bears on the topic."""


def described(correction: Correction | AppliedCorrection) -> str:
    subject = correction.subject if len(correction.subject) <= 160 else f"{correction.subject[:159]}…"
    return f'{_LABELS[correction.kind]}: "{subject}"' + (f" ({correction.reason})" if correction.reason else "")


def host_of(url: str) -> str:
    """With its port, and without `www.`."""
    try:
        parts = urlsplit(url)
        port = f":{parts.port}" if parts.port not in (None, 80, 443) else ""
    except ValueError:
        return ""
    return (parts.hostname or "").rstrip(".").removeprefix("www.") + port


def path_of(uri: str) -> Path:
    # On Windows the drive follows a slash, and a share keeps the two before its host.
    return Path(re.sub(r"^//(?:/(?=[A-Za-z]:)|(?=/))", "", unquote(uri.removeprefix("file:").partition("#")[0])))
