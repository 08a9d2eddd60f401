"""What a pack holds. The output schemas and the exported JSON are made from these."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from footnoted_tools.results import Untrusted

ID_PREFIX = "pack_"
Depth = Literal["quick", "deep"]
Confidence = Literal["high", "medium", "low"]


class Located(BaseModel):
    """The first field after these is `text[start:end]` of the stored source text, in characters."""

    start: int
    end: int


class Fact(Located):
    fact: str
    confidence: Confidence = Field(description="That it bears on the query and stands alone; not that it is true.")


class Quotation(Located):
    text: str
    context: str


class Number(Located):
    value: str
    unit: str
    context: str


class DatedEvent(Located):
    date: str
    event: str


class Link(Located):
    text: str
    url: str


class Source(BaseModel):
    url: str
    title: str
    domain: str
    retrieved_at: datetime
    published: str | None
    sha256: str = Field(description="Of the stored text, which is the resource pack://{pack_id}/{sha256}.")
    copy_of: str | None = Field(default=None, description="The source with nearly the same text. The two count once.")
    linked_from: str | None = Field(default=None, description="The source whose primary link led here.")
    facts: list[Fact]
    quotes: list[Quotation]
    numbers: list[Number]
    dates: list[DatedEvent]
    primary_links: list[str]
    link_anchors: list[Link]


class Mention(Located):
    text: str
    url: str


class Coverage(BaseModel):
    claim: str
    status: Literal["consistent", "contested", "isolated"]
    mentioned_by: list[str] = Field(description="The URLs of sources that state it, one for each independent site.")
    contested_by: list[str] = Field(description="The same, for those that state otherwise.")
    evidence: list[Mention] = Field(description="What each of those says, in the same order.")


class Pack(Untrusted):
    schema_version: Literal[1] = 1
    pack_id: str
    query: str
    created_at: datetime
    updated_at: datetime
    limitations: list[str]
    abridged: str | None = Field(default=None, description="What this reply leaves out, and how to get it.")
    sources: list[Source]
    coverage_map: list[Coverage]


class ExportedPack(Pack):
    texts: dict[str, str]
    """By sha256."""


class PackSummary(BaseModel):
    pack_id: str
    query: str
    created_at: datetime
    source_count: int


class PackList(BaseModel):
    packs: list[PackSummary]
    total: int


class PackHit(PackSummary):
    score: float
    matches: list[Mention]


class PackHits(Untrusted):
    results: list[PackHit]


class Entry(BaseModel):
    """A source as it is stored, with what it takes to compare it again when another is added."""

    source: Source
    asked_url: str
    """Before redirects."""
    statements: list[tuple[int, int]]
    """The spans that are compared with other sources, the most relevant first."""
    subjects: list[str]
    limitations: list[str]

    def is_at(self, *urls: str) -> bool:
        return not {page_address(self.source.url), page_address(self.asked_url)}.isdisjoint(map(page_address, urls))


class PackRecord(BaseModel):
    pack_id: str
    query: str
    created_at: datetime
    updated_at: datetime
    revision: int = 0
    entries: list[Entry] = []
    coverage_map: list[Coverage] = []
    search_limitations: list[str] = []
    unread: dict[str, str] = {}
    """Why each of these URLs is not a source. Adding it later clears that."""
    coverage_limitations: list[str] = []

    def as_pack(self) -> Pack:
        return Pack(
            pack_id=self.pack_id,
            query=self.query,
            created_at=self.created_at,
            updated_at=self.updated_at,
            limitations=[
                *self.search_limitations,
                *self.coverage_limitations,
                *(f"{url}: {reason}" for url, reason in self.unread.items()),
                *(f"{entry.source.url}: {note}" for entry in self.entries for note in entry.limitations),
            ],
            sources=[entry.source for entry in self.entries],
            coverage_map=self.coverage_map,
        )


def page_address(url: str) -> str:
    return url.strip().partition("#")[0].removesuffix("/")
