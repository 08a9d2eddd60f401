"""The baseline: the best sentences by plain BM25, with none of the product's ranking."""

import re
import secrets
import time
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import bm25s
import snowballstemmer

from footnoted.brief import Brief, Citation, Claim, Source, Usage
from footnoted.run.record import Read, RunRecord
from footnoted_evals.corpus import CorpusDocument
from footnoted_evals.scores.evidence import BUDGET_WORDS, cost
from footnoted_tools.errors import ToolFailure
from footnoted_tools.notes.folders import list_notes
from footnoted_tools.reading.files import read_note
from footnoted_tools.services import now
from footnoted_tools.store import text_hash

URL_PREFIX = "corpus:"
_SENTENCE_GAP = re.compile(r"(?<=[.!?])\s+(?=[A-Z0-9\"“(])|\n+")


class _File(CorpusDocument):
    page_starts: tuple[int, ...]


class Baseline:
    def __init__(self, corpus: Sequence[CorpusDocument] | Path) -> None:
        documents = list(_read_folder(corpus)) if isinstance(corpus, Path) else corpus
        self._sentences = [(document, *span) for document in documents for span in _sentence_spans(document.text)]
        self._stemmer = snowballstemmer.stemmer("english")
        self._index = bm25s.BM25()
        indexed = [f"{doc.title} {doc.publisher or ''} {doc.text[start:end]}" for doc, start, end in self._sentences]
        self._index.index([words or [" "] for words in self._tokenize(indexed or [""])], show_progress=False)

    def ask(self, topic: str) -> RunRecord:
        started = time.monotonic()
        record = RunRecord(
            run_id=secrets.token_hex(6), topic=topic, started_at=now(), state="finished", options={"model": "none"}
        )
        sources: dict[str, Source] = {}
        claims: list[Claim] = []
        spent = 0.0
        for document, start, end in self._ranked(topic):
            quote, sha256, url = document.text[start:end], text_hash(document.text), URL_PREFIX + document.id
            spent += cost(quote)
            if spent > BUDGET_WORDS and claims:
                break
            if url not in sources:
                described = {"title": document.title, "retrieved_at": record.started_at, "sha256": sha256}
                sources[url] = Source.model_validate({"id": f"S{len(sources) + 1}", "url": url, **described})
                record.reads.append(Read(url=url, sha256=sha256))
                record.texts[sha256] = document.text
            page = bisect_right(document.page_starts, start) if isinstance(document, _File) else 0
            citation = Citation(source=sources[url].id, quote=quote, start=start, end=end, page=page or None)
            claims.append(Claim(text=quote, support=1.0, verdict="quoted", citations=[citation]))
        record.brief = Brief(
            run_id=record.run_id,
            topic=topic,
            status="answered" if claims else "no_evidence",
            mode="dossier",
            questions=[],
            claims=claims,
            sources=list(sources.values()),
            usage=Usage(seconds=time.monotonic() - started),
        )
        return record

    def _ranked(self, topic: str) -> list[tuple[CorpusDocument, int, int]]:
        known = [word for word in self._tokenize([topic])[0] if word and word in self._index.vocab_dict]
        if not known:
            return []
        scores = self._index.get_scores(known)
        return [
            self._sentences[position] for position in (-scores).argsort(kind="stable")[:100] if scores[position] > 0
        ]

    def _tokenize(self, texts: list[str]) -> list[list[str]]:
        return list(bm25s.tokenize(texts, stopwords="en", stemmer=self._stemmer, return_ids=False, show_progress=False))


def _sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for gap in _SENTENCE_GAP.finditer(f"{text}\n"):
        if text[start : gap.start()].strip():
            yield start, gap.start()
        start = gap.end()


def _read_folder(folder: Path) -> Iterator[CorpusDocument]:
    files = list_notes([folder.resolve()]).files
    # Manuals ship the sources of their pages too, as .txt, and the gold labels name the pages.
    if any(file.name.endswith(".html") for file in files):
        files = [file for file in files if not file.name.endswith(".txt")]
    for file in files:
        with suppress(ToolFailure):
            document = read_note(file.path)
            # The offsets of a PDF's pages count in its readable text.
            text = document.readable if document.page_starts else document.text
            yield _File(id=file.name, title=document.title, text=text, page_starts=document.page_starts)
