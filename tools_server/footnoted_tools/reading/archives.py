"""Workbooks, presentations and books are zips of XML. This opens one within limits."""

import io
import posixpath
import zipfile
import zlib
from typing import Any
from urllib.parse import unquote

from lxml import etree

from footnoted_tools.errors import ToolFailure

MAX_TEXT_BYTES = 128 * 2**20
MAX_INFLATED_BYTES = 512 * 2**20
_TEXT_ENDINGS = (".xml", ".rels", "html", ".htm")
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, LookupError, RuntimeError, OverflowError)


def damaged(kind: str) -> ToolFailure:
    return ToolFailure("UNSUPPORTED_CONTENT", f"It is a damaged {kind}. Open it and save it again.")


class Archive:
    def __init__(self, data: bytes, kind: str) -> None:
        """`kind` is what a message calls it."""
        self._kind = kind
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except ZIP_ERRORS as error:
            raise damaged(kind) from error
        parts = self._zip.infolist()
        if any(part.flag_bits & 1 for part in parts):
            raise ToolFailure("UNSUPPORTED_CONTENT", "It is locked with a password. Save a copy without one.")
        self._parts = {part.filename.replace("\\", "/").lower(): part for part in parts}
        of_text = sum(part.file_size for name, part in self._parts.items() if name.endswith(_TEXT_ENDINGS))
        for size, limit in ((of_text, MAX_TEXT_BYTES), (sum(part.file_size for part in parts), MAX_INFLATED_BYTES)):
            if size > limit:
                message = f"It inflates to more than {limit >> 20} MiB. Split it into smaller files."
                raise ToolFailure("DOCUMENT_TOO_COMPLEX", message)

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._parts

    def read(self, name: str) -> bytes:
        """Empty if there is no such part."""
        if (part := self._parts.get(name.lower())) is None:
            return b""
        try:
            with self._zip.open(part) as stream:
                return stream.read(part.file_size)
        except ZIP_ERRORS as error:
            raise damaged(self._kind) from error

    def xml(self, name: str) -> Any:
        return parse_xml(self.read(name))


def parse_xml(data: bytes) -> Any:
    """As much as can be read. Entities are not expanded."""
    root = etree.fromstring(data, etree.XMLParser(recover=True, resolve_entities=False)) if data.strip() else None
    return etree.Element("none") if root is None else root


def beside(name: str, address: str) -> str:
    """The part that an address in the part `name` leads to."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(name), unquote(address.partition("#")[0]))).lstrip("/")


def attribute(element: Any, name: str, default: str = "") -> str:
    """In whatever namespace."""
    return next((str(value) for key, value in element.items() if key.rpartition("}")[2] == name), default)
