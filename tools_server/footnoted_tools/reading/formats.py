"""Judges a document's format by its content, and reads it."""

import codecs
import io
import re
import sys
import time
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import cast
from urllib.parse import unquote, urlsplit

from footnoted_tools.errors import FootnotedError, ToolFailure
from footnoted_tools.reading import ocr
from footnoted_tools.reading.code import language_of
from footnoted_tools.reading.document import Document, Part
from footnoted_tools.reading.isolation import pool
from footnoted_tools.reading.screening import script_language
from footnoted_tools.text.charsets import decode

READING_SECONDS = 180.0

_READERS = {
    "html": "footnoted_tools.reading.html:read_html",
    "parts": "footnoted_tools.reading.html.parts:read_parts",
    "pdf": "footnoted_tools.reading.pdf:read_pdf",
    "pdf links": "footnoted_tools.reading.pdf.links:with_links",
    "docx": "footnoted_tools.reading.docx:read_docx",
    "text": "footnoted_tools.reading.text_formats:read_text",
    "sheet": "footnoted_tools.reading.sheets:read_workbook",
    "slides": "footnoted_tools.reading.slides:read_slides",
    "book": "footnoted_tools.reading.epub:read_epub",
    "mail": "footnoted_tools.reading.mail:read_mail",
    "notebook": "footnoted_tools.reading.notebooks:read_notebook",
    "canvas": "footnoted_tools.reading.notebooks:read_canvas",
    "code": "footnoted_tools.reading.code:read_code",
}
# A shorter text is read sooner than a worker starts.
_LONG_TEXT = 250_000
_OCR_SHARE = 0.85
_NO_TIME_FOR_OCR = (
    "It is a scan, and there was no time for OCR. Save it among your notes, or raise RESEARCH_FETCH_TIMEOUT."
)
_HTML_MODULE = "footnoted_tools.reading.html"
_ZIP = (b"PK\x03\x04", b"PK\x05\x06", b"PK\x07\x08")
_ZIP_NAMES = {"xlsx": "sheet", "ods": "sheet", "pptx": "slides", "epub": "book"}
_OLD_OFFICE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
# Each signature is long enough that no text begins with it.
_IMAGE = rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a.{0,8}[\0\x80-\xff]|II\*\0|MM\0\*|RIFF.{4}WEBP|BM.{4}\0{4}"
_NOT_READ = {
    _IMAGE: f"It is an image. {ocr.advice()}",
    rb"\0.{3}ftyp(?:hei|avif|mif1)": "It is an image of a kind that is not read. Save it as PNG or JPEG.",
    rb"ID3[\x02-\x04]|OggS\0|fLaC[\0\x80]|RIFF.{4}(?:WAVE|AVI )|\0.{3}ftyp|\x1aE\xdf\xa3": (
        "It is audio or video. Use a transcript."
    ),
    rb"\x1f\x8b|BZh\d1AY&SY|\xfd7zXZ\0|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a\x07|.{257}ustar(?:\0|  \0)": (
        "It is an archive or a compressed file. Unpack it first."
    ),
    _OLD_OFFICE: "It is an old Word, PowerPoint or Outlook file (.doc, .ppt or .msg). Save it as DOCX, PPTX or EML.",
    rb"\s*\{\\rtf\d": "It is an RTF file. Save it as DOCX, PDF or text.",
    rb"%!PS-Adobe-": "It is a PostScript file. Convert it to PDF.",
}
_ANY_NOT_READ = re.compile(b"|".join(b"(%s)" % signature for signature in _NOT_READ), re.S)
_PDF_HEADER = re.compile(rb"%PDF-[\d.]*")
_PDF_OBJECT = re.compile(rb"\d\s+\d+\s+obj\b")
_BINARY = re.compile(rb"[\x00-\x08]")
_MOST_JUNK = 8192
_HTML_START = re.compile(
    r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.{0,2000}?-->\s*){0,3}<(?:!doctype\s+html|html|head|body)\b", re.I | re.S
)
_TAG = re.compile(r"<[a-z][a-z0-9]*[\s>/]", re.I)
_MAIL_HEADERS = re.compile(rb"(?:From \S+ .*\n)?(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*)+")
# A note can open with "From:" and "Date:" too, but only a mail program writes these.
_OF_MAIL = re.compile(rb"\AFrom |^(?:Message-ID|MIME-Version|Received|Return-Path):", re.I | re.M)
_NOTEBOOK = re.compile(r'\s*\{\s*"(?:cells|metadata|nbformat)"')
# What servers call a source file. With another type, "page.php" is what the script printed.
_CODE_MEDIA = re.compile(r"text/(?:plain|x-|css)|octet-stream|application/x-|script|ya?ml|toml|sql")
Reading = tuple[str, tuple[object, ...]]
"""A format, and the arguments of its reader."""


def read_document(
    data: bytes,
    *,
    label: str = "",
    charset: str | None = None,
    url: str | None = None,
    seconds: float = READING_SECONDS,
) -> Document:
    """`label` is the media type or the file's name. It decides only what the content leaves open.

    This blocks, and any thread may call it. All but short texts are read in a worker process, within `seconds`.
    """
    if ocr.is_installed() and re.match(_IMAGE, data[:512], re.S):
        return replace(_with_ocr(data, seconds, is_image=True, is_fetched=bool(url)), title="")
    format, arguments = _reading(data, label, charset, url)
    if format == "pdf" and ocr.is_installed():
        return _with_ocr(cast(bytes, arguments[0]), seconds, is_image=False, is_fetched=bool(url))
    if format in ("text", "code") and len(data) <= _LONG_TEXT:
        return _here(format, arguments)
    document = _in_worker(format, *arguments, seconds=seconds)
    return replace(document, raw=str(arguments[0])) if format == "html" else document


def _with_ocr(data: bytes, seconds: float, *, is_image: bool, is_fetched: bool) -> Document:
    """Each page of a note has a time limit of its own. Someone is waiting for a file that was fetched."""
    from footnoted_tools.reading.ocr import scans

    until = time.monotonic() + seconds * _OCR_SHARE if is_fetched else None
    nothing = ToolFailure("EMPTY_CONTENT", ocr.NO_TEXT)
    if not (pdf := scans.as_pdf(data, seconds) if is_image else data):
        raise nothing
    try:
        document = _in_worker("pdf", pdf, seconds=seconds)
    except ToolFailure as failure:
        if not (pages := failure.details.get(ocr.SCANS)):
            raise
        if not (recognised := scans.recognised(pdf, pages, until)):
            raise ToolFailure("DOCUMENT_TOO_COMPLEX", _NO_TIME_FOR_OCR, retryable=True) from None
        if not any(recognised.values()):
            raise nothing from None
    else:
        # What was read stands, though its scanned pages could not be.
        try:
            recognised = scans.recognised(pdf, document.unread_scans, until)
        except ToolFailure:
            return document
        if not recognised:
            return document
    return _in_worker("pdf", pdf, recognised, seconds=seconds)


def with_pdf_links(document: Document, data: bytes) -> Document:
    """Puts a PDF's links into its `markdown`. It takes a second reading, which few callers need."""
    return _in_worker("pdf links", document, data[_pdf_start(data) :], seconds=READING_SECONDS)


def read_attachment(data: bytes, name: str, charset: str | None) -> Document:
    """For a reader that is in a worker already."""
    return _here(*_reading(data, name, charset, None))


def _reading(data: bytes, label: str, charset: str | None, url: str | None) -> Reading:
    name = unquote(urlsplit(url).path).rpartition("/")[2] if url else label
    if data.startswith(_ZIP):
        return _zip_format(data, name), (data,)
    if data.startswith(_OLD_OFFICE) and _is_old_workbook(data):
        return "sheet", (data,)
    _refuse_other_formats(data)
    if mail := _as_mail(data, is_labelled=name.lower().endswith((".eml", ".mbox")) or "rfc822" in label):
        return "mail", (mail,)
    if (start := _pdf_start(data)) is not None:
        return "pdf", (data[start:],)
    source = decode(data, charset)
    language = language_of(name) or (None if "." in name else script_language(data))
    if language and not url:
        return "code", (source, language, name)
    if is_html(source, labelled="htm" in label.lower().rpartition(".")[2]):
        return "html", (source, url)
    if name.lower().endswith(".ipynb") or (
        _NOTEBOOK.match(source) and '"nbformat"' in source and '"cell_type"' in source
    ):
        return "notebook", (source,)
    if name.lower().endswith(".canvas"):
        return "canvas", (source,)
    if language and _CODE_MEDIA.search(label) and (language != "php" or "<?" in source):
        return "code", (source, language, name)
    return "text", (source, label)


def _zip_format(data: bytes, name: str) -> str:
    """A damaged zip goes by its name. The Word reader says what any other zip is."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            parts = {part.lower() for part in archive.namelist()}
            kind = archive.open("mimetype").read(100) if "mimetype" in parts else b""
    except (zipfile.BadZipFile, zlib.error, LookupError, ValueError, OSError, RuntimeError, EOFError, OverflowError):
        return _ZIP_NAMES.get(name.rpartition(".")[2].lower(), "docx")
    if b"spreadsheet" in kind or parts & {"xl/workbook.xml", "xl/workbook.bin"}:
        return "sheet"
    return "slides" if "ppt/presentation.xml" in parts else "book" if "meta-inf/container.xml" in parts else "docx"


def _is_old_workbook(data: bytes) -> bool:
    """By the names of its streams. A document or a presentation can have a workbook embedded."""

    def has(*streams: str) -> bool:
        return any(f"{stream}\0".encode("utf-16-le") in data for stream in streams)

    return has("Workbook", "Book", "WORKBOOK") and not has("WordDocument", "PowerPoint Document", "EncryptedPackage")


def _as_mail(data: bytes, *, is_labelled: bool) -> bytes | None:
    """Its parts name their own encodings, unless an editor has saved all of it again."""
    is_saved_again = data.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\n" not in data
    if is_labelled and is_saved_again:
        data = decode(data).encode()
    data = data.lstrip() if is_labelled else data
    headers = _MAIL_HEADERS.match(data[:65536])
    if not headers or not (is_labelled or re.search(rb"(?im)^From:", headers[0])):
        return None
    return data if is_labelled or _OF_MAIL.search(headers[0]) else None


def read_in_parts(title: str, parts: Sequence[Part], url: str, seconds: float) -> Document:
    """This blocks, as `read_document` does."""
    return _in_worker("parts", title, parts, url, seconds=seconds)


def warm_up() -> None:
    """Start a worker and return at once. Call it before waiting for a document's bytes."""
    pool.warm_up(_HTML_MODULE)


def read_text_file(path: Path) -> str:
    """A file that the user named on the command line, however their editor saved it. "-" is standard input."""
    try:
        data = sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
        _refuse_other_formats(data)
        if data.startswith(_ZIP) or _pdf_start(data) is not None:
            kind = "a zip or office file" if data.startswith(_ZIP) else "a PDF"
            raise ToolFailure("UNSUPPORTED_CONTENT", f"It is {kind}. Use an HTML, Markdown or text copy.")
        return decode(data)
    except OSError as error:
        raise FootnotedError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except ToolFailure as failure:
        raise FootnotedError(f"Cannot read {path}. {failure.message}") from failure


def is_text(data: bytes) -> bool:
    """False for a PDF, an office file, and the formats that are known and not read."""
    return not (_ANY_NOT_READ.match(data[:512]) or data.startswith(_ZIP) or _pdf_start(data) is not None)


def is_html(source: str, *, labelled: bool) -> bool:
    """`labelled` is what the media type or file name says; it decides only for a fragment of HTML."""
    return bool(_HTML_START.match(source[:8192]) or (labelled and _TAG.search(source)))


def _here(format: str, arguments: tuple[object, ...]) -> Document:
    module, _, name = _READERS[format].partition(":")
    document: Document = getattr(import_module(module), name)(*arguments)
    return document


def _in_worker(format: str, *arguments: object, seconds: float) -> Document:
    document: Document = pool.run(_READERS[format], *arguments, seconds=seconds)
    return document


def _refuse_other_formats(data: bytes) -> None:
    # Word wraps a DOCX with a password in its old container.
    if data.startswith(_OLD_OFFICE) and "EncryptedPackage".encode("utf-16-le") in data:
        message = "It is a locked Office file: it needs a password. Save a copy without the password."
        raise ToolFailure("UNSUPPORTED_CONTENT", message, details={"reason": "locked"})
    if found := _ANY_NOT_READ.match(data[:512]):
        raise ToolFailure("UNSUPPORTED_CONTENT", list(_NOT_READ.values())[(found.lastindex or 0) - 1])


def _pdf_start(data: bytes) -> int | None:
    """Servers put warnings and blank lines before a PDF, and a text may speak of "%PDF-" or show a whole small one."""
    if (header := _PDF_HEADER.search(data, 0, _MOST_JUNK)) is None:
        return None
    rest = data[header.end() : header.end() + 65536]
    has_objects, is_binary = _PDF_OBJECT.search(rest), _BINARY.search(rest)
    if data[: header.start()].strip():
        is_pdf = has_objects and (is_binary or data[-1024:].rstrip().endswith(b"%%EOF"))
    else:
        is_pdf = has_objects or is_binary or not rest.strip()
    return header.start() if is_pdf else None
