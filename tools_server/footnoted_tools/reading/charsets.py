"""Bytes to characters."""

import codecs
import re
from itertools import pairwise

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
_WORD = re.compile(r"[^\W\d_]+")
# Latin letters touching Greek, Cyrillic, Hebrew or Arabic ones; or a long run of accented letters.
_IMPOSSIBLE = re.compile(r"[a-zA-Z][\u0370-\u06ff]|[\u0370-\u06ff][a-zA-Z]|[\u00aa-\u024f]{4}")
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

    in_page = _META_CHARSET.search(sample)
    labels = [name for label in (declared, in_page and in_page[1].decode()) if label and (name := _codec(label))]
    # Text in a legacy encoding is almost never valid UTF-8, so UTF-8 outranks a label that says otherwise.
    is_seven_bit = data.isascii() and "iso2022_jp" in labels
    if not is_seven_bit and (text := _decode_as(data, "utf-8")) is not None:
        return text
    # Latin-1 is many servers' default label, so any other label outranks it.
    labels.sort(key=lambda name: name == "cp1252")
    fitting = [name for name in labels if _decode_as(data, name) is not None]
    return data.decode("iso2022_jp" if is_seven_bit else _choose(data, fitting), "replace")


def _unmarked_utf16(sample: bytes) -> str | None:
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) / 4 and min(even, odd) < len(sample) / 50:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _codec(label: str) -> str | None:
    """The legacy encoding that a label names."""
    try:
        name = codecs.lookup(label).name
        b"a".decode(name, "replace")  # Refuses codecs such as base64.
    except (LookupError, ValueError):
        return None
    return None if name.startswith(("utf", "unicode", "raw", "punycode")) else _SUPERSETS.get(name, name)


def _decode_as(data: bytes, encoding: str) -> str | None:
    """A few bad bytes are allowed: pages cut their own summaries in the middle of a character."""
    text = data.decode(encoding, "replace")
    broken = len(text) - len(data.decode(encoding, "ignore")) if "\ufffd" in text else 0
    allowance = 10 if encoding == "utf-8" else 50
    return text if broken * allowance <= len(text) - len(text.encode("ascii", "ignore")) else None


def _looks_western(data: bytes) -> bool:
    """Accented letters stand alone among ASCII ones; Cyrillic, Greek and CJK come in runs."""
    runs = [len(run) for run in _HIGH_BYTES.findall(data)]
    return sum(runs) < 1.8 * len(runs)


def _choose(data: bytes, labels: list[str]) -> str:
    """Nearly any bytes decode under a one-byte label, so a label holds only if the result looks like language."""
    for label in labels:
        if not _is_garbled(data, label) and (label != "cp1252" or _looks_western(data)):
            return label
    if _looks_western(data):
        return "cp1252"
    from charset_normalizer import from_bytes

    guesses = [match.encoding for match in from_bytes(data)]
    return next((guess for guess in guesses if not _is_garbled(data, guess)), [*labels, *guesses, "cp1252"][0])


def _is_garbled(data: bytes, encoding: str) -> bool:
    found = _HIGH_BYTES.search(data)
    start = data.rfind(b" ", 0, found.start()) + 1 if found else 0
    text = data[start : start + 16 * _SAMPLE].decode(encoding, "ignore")
    words = [word for word in _WORD.findall(text) if not word.isascii()]
    return sum(len(word) for word in words if _is_no_word(word)) > 0.4 * sum(map(len, words))


def _is_no_word(word: str) -> bool:
    """Such as marйe, ПриЛиВ or Ïðèëèâ."""
    return bool(_IMPOSSIBLE.search(word)) or any(
        first.islower() and second.isupper() and not (first + second).isascii() for first, second in pairwise(word)
    )
