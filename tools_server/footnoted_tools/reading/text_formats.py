"""Documents that are text: Markdown, plain text, reStructuredText, CSV and JSON."""

import re
from dataclasses import replace

from footnoted_tools.errors import ToolFailure
from footnoted_tools.reading.delimited import read_delimited
from footnoted_tools.reading.document import Document
from footnoted_tools.reading.json_text import read_json
from footnoted_tools.reading.markdown import front_matter, looks_like_markdown, without_retractions
from footnoted_tools.reading.rst import looks_like_rst, rst_as_blocks
from footnoted_tools.text.outline import opening_heading

MAX_LINES = 1_000_000
MAX_CHARS = 30_000_000
"""Of the result: JSON repeats its keys, and reStructuredText its substitutions."""
_TITLE_CHARS = 32768
_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]{0,40}[mK]")
_LABELS = {
    "markdown": r"\.(?:md|markdown|mdx)|/(?:x-)?markdown",
    "rst": r"\.(?:rst|rest)(?:\.txt)?|[/.](?:x-)?rst",
    "csv": r"[./]csv",
    "tsv": r"\.tsv|/tab-separated-values",
}


def read_text(source: str, label: str) -> Document:
    """`label` is a media type or a file's path. It decides only what the content leaves open."""
    if source.count("\n") > MAX_LINES:
        raise ToolFailure("DOCUMENT_TOO_COMPLEX", f"It has more than {MAX_LINES:,} lines. Split it.")
    label = re.sub(r";\s*[\w-]+=.*", "", label.lower()).strip()
    kind = next((kind for kind, ending in _LABELS.items() if re.search(f"(?:{ending})$", label)), "")
    plain = _TERMINAL_COLOUR.sub("", source)
    document = read_json(plain)
    if document is None and kind not in ("markdown", "rst"):
        document = read_delimited(plain, {"csv": ",", "tsv": "\t"}.get(kind))
    document = document or _read_prose(plain, kind)
    if len(document.readable) > MAX_CHARS:
        raise ToolFailure("DOCUMENT_TOO_COMPLEX", f"Its text comes to more than {MAX_CHARS:,} characters. Split it.")
    return replace(document, raw=source)


def _read_prose(source: str, kind: str) -> Document:
    """Every line stays on its line, so that a citation's line number is the file's."""
    about, text = front_matter(source), source
    if kind == "rst" or (kind != "markdown" and looks_like_rst(source)):
        text = rst_as_blocks(source)
    elif kind == "markdown" or looks_like_markdown(source):
        text = without_retractions(source, unescape=kind == "markdown")
    title = about.title or opening_heading(text[:_TITLE_CHARS])
    return replace(about, title=title, readable=text, markdown=text, text=text)
