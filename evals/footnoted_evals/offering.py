"""Offers a suite's corpus to the product: as a folder of notes, or as a web on loopback."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from footnoted.brief import Source
from footnoted_evals.corpus import CorpusDocument
from footnoted_evals.loopback.web import LoopbackWeb
from footnoted_tools.errors import StoreError
from footnoted_tools.settings import ToolSettings
from footnoted_tools.store import text_hash


@dataclass(frozen=True)
class WebShape:
    hosts: int
    delay: float


@dataclass(frozen=True)
class Offer:
    tools: ToolSettings
    """They reach the corpus and nothing else, whatever the user's own notes and providers are."""
    ids_by_url: Mapping[str, str]

    def document_of(self, source: Source) -> str:
        return self.ids_by_url.get(source.url) or source.name or ""


@contextmanager
def offer(corpus: Sequence[CorpusDocument] | Path, web: WebShape | None, tools: ToolSettings) -> Iterator[Offer]:
    # The loopback web needs no sparing, and its ports serve another corpus the next time.
    tools = replace(tools, notes=(), providers=(), searxng_url=None, proxy=None, host_spacing=0, cache_bytes=0)
    if web is not None:
        assert not isinstance(corpus, Path)
        with LoopbackWeb(corpus, web.hosts, web.delay) as served:
            tools = replace(tools, providers=("searxng",), searxng_url=served.search.url, allow_private_urls=True)
            yield Offer(tools, {served.url_of(document): document.id for document in corpus})
    elif isinstance(corpus, Path):
        yield Offer(replace(tools, notes=(corpus.resolve(),)), {})
    else:
        folder = _as_notes(corpus, tools.home)
        ids = {(folder / _file_name(document)).as_uri(): document.id for document in corpus}
        yield Offer(replace(tools, notes=(folder,)), ids)


def _as_notes(documents: Sequence[CorpusDocument], home: Path) -> Path:
    """Kept under its hash, so that the next run finds its index, and links in stored briefs still open."""
    pages = {_file_name(document): document.as_html() for document in documents}
    folder = home.resolve() / "corpora" / text_hash(repr(pages))[:16]
    try:
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            scratch = Path(tempfile.mkdtemp(dir=folder.parent))
            for name, page in pages.items():
                (scratch / name).write_text(page, encoding="utf-8")
            try:
                scratch.rename(folder)
            except OSError:
                # Another run got there first.
                shutil.rmtree(scratch)
    except OSError as error:
        raise StoreError(
            f"Cannot write to {home} ({error.strerror}). Set RESEARCH_HOME to a writable folder."
        ) from error
    return folder


def _file_name(document: CorpusDocument) -> str:
    readable = "".join(char for char in document.id if char.isascii() and (char.isalnum() or char == "-"))
    return f"{readable[:40]}-{text_hash(document.id)[:8]}.html"
