"""Bytes to characters."""

import codecs
import re

from footnoted_tools.errors import ToolFailure

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Browsers read these labels as their supersets, so pages rely on it.
_SUPERSETS = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "tis-620": "cp874",
}
_META_CHARSET = re.compile(rb"""<meta[^>]{0,200}?charset\s*=\s*["']?\s*([\w-]+)""", re.I)
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x1a]")
_HIGH_BYTES = re.compile(rb"[\x80-\xff]+")
_SAMPLE = 8192


def decode(data: bytes, declared: str | None = None) -> str:
    """The text of a file or a page, with `\\n` line ends. Binary data is refused."""
    return re.sub(r"\r+\n|\r", "\n", _characters(data, declared)).replace("\x00", "").removesuffix("\x1a")


def _characters(data: bytes, declared: str | None) -> str:
    for bom, encoding in _BOMS:
        if data.startswith(bom):
            return data.decode(encoding, "replace").lstrip("\ufeff")
    sample = data[:_SAMPLE]
    if wide := _unmarked_utf16(sample):
        return data.decode(wide, "replace")
    if len(_CONTROL_BYTES.findall(sample)) > max(2, len(sample) // 100):
        raise ToolFailure("UNSUPPORTED_CONTENT", "It is binary data, not text. Use an HTML, Markdown or text copy.")

    # Text in a legacy encoding is almost never valid UTF-8, so UTF-8 outranks a label that says otherwise.
    as_utf8 = data.decode("utf-8", "replace")
    broken = as_utf8.count("\ufffd")
    if broken * 10 <= len(as_utf8) - len(as_utf8.encode("ascii", "ignore")):
        return as_utf8
    in_page = _META_CHARSET.search(sample)
    for label in (declared, in_page[1].decode() if in_page else None):
        if label and (text := _decode_as(data, label)) is not None:
            return text
    return data.decode(_detect(data), "replace")


def _unmarked_utf16(sample: bytes) -> str | None:
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) / 4 and min(even, odd) < len(sample) / 50:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _decode_as(data: bytes, label: str) -> str | None:
    try:
        name = codecs.lookup(label).name
        name = _SUPERSETS.get(name, name)
        # Latin-1 is many servers' default label, and nearly any bytes decode as it.
        if name.startswith(("utf", "unicode", "raw")) or (name == "cp1252" and not _looks_western(data)):
            return None
        return data.decode(name)
    except (LookupError, ValueError):
        return None


def _looks_western(data: bytes) -> bool:
    """Accented letters stand alone among ASCII ones; Cyrillic, Greek and CJK come in runs."""
    runs = [len(run) for run in _HIGH_BYTES.findall(data)]
    return sum(runs) < 1.8 * len(runs)


def _detect(data: bytes) -> str:
    if _looks_western(data):
        return "cp1252"
    from charset_normalizer import from_bytes

    best = from_bytes(data).best()
    return best.encoding if best else "cp1252"
