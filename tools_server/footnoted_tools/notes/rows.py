"""What the index stores of one note. Worker processes import this, so its imports stay light."""

import hashlib
import json
import zlib
from pathlib import PurePath
from typing import NamedTuple

from footnoted_tools.notes.folders import NoteFile
from footnoted_tools.ranking.by_words import date_terms, name_terms, passage_terms, shared_terms
from footnoted_tools.ranking.reranker import heading_lines
from footnoted_tools.reading.files import read_note
from footnoted_tools.text.passages import split_passages
from footnoted_tools.text.properties import with_aliases

KEY_BYTES = 16
_ABOUT = "origin publisher author language published modified page_starts ocr_pages limitations".split()
# The models read less than this of a passage.
_READ_CHARS = 2000


class Rows(NamedTuple):
    """Each is a row of the table of that name, without what says whose it is."""

    notes: tuple[str, int]
    texts: tuple[str, str, bytes, str]
    terms: tuple[str, str, bytes]


def rows_of(file: NoteFile) -> Rows:
    document = read_note(file.path)
    text = document.readable
    title = document.title or PurePath(file.name).stem
    found_by = name_terms(title, file.name, document.publisher, text)
    shared, heading = shared_terms(found_by, text), with_aliases(title, text)
    passages, terms, keys = [], [], []
    for passage in split_passages(text):
        start, end, section, header = passage.start, passage.end, passage.section, passage.header(text)
        context = heading_lines(heading, section, header)
        passages.append((start, end, passage.line, section, context))
        terms.append(" ".join(passage_terms(shared, section, text[start:end], header, document.origin)))
        read = in_context(context, text, start, end).encode(errors="replace")
        keys.append(hashlib.sha256(read).digest()[:KEY_BYTES])
    about, encoded = json.dumps({name: getattr(document, name) for name in _ABOUT}), text.encode()
    return Rows(
        (title, len(text)),
        (hashlib.sha256(encoded).hexdigest(), about, zlib.compress(encoded, 1), json.dumps(passages)),
        (" ".join([*found_by, *date_terms(document.published)]), "\n".join(terms), b"".join(keys)),
    )


def in_context(context: str, text: str, start: int, end: int) -> str:
    """What the embedder and the reranker read."""
    return f"{context}\n{text[start : min(end, start + _READ_CHARS)]}"
