"""Bytes to characters. Unicode is known by its form, and chardet tells the other encodings apart.

chardet is not asked about Unicode. Loading it would slow every command, it misreads UTF-8 that has one bad byte, and it
takes Chinese or Japanese in UTF-16 with no byte order mark for binary data. Left to itself, it also misreads short
Western notes, pages that are mostly script, and short pages whose label is right.
"""

import codecs
import re

import webencodings

from footnoted_tools.errors import ToolFailure

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_WESTERN = "cp1252"
# With all of its encodings to choose from, chardet takes English with a few accents for a DOS or Mac text.
_IN_USE = (
    "cp1252 cp1250 cp1251 cp1253 cp1254 cp1255 cp1256 cp1257 cp1258 cp874 iso8859-2 iso8859-5 iso8859-7 koi8-r koi8-u "
    "cp866 gb18030 big5hkscs cp932 euc_jis_2004 cp949"
).split()
# A browser's decoders for these take in more characters than Python's.
_SUPERSETS = {"gbk": "gb18030", "euc_jp": "euc_jis_2004", "x-user-defined": _WESTERN}
_CHARSET = re.compile(r"""charset\s*=\s*["']?\s*([^\s;"']+)""", re.I)
_XML_ENCODING = re.compile(r"""^\s*<\?xml[^>]{0,200}?encoding\s*=\s*["']([^"'>]{1,40})""")
_CONTROL_BYTES = bytes([*range(0x09), *range(0x0E, 0x1B)])
_LONG_ASCII = re.compile(rb"([\x00-\x7f]{20})[\x00-\x7f]+([\x00-\x7f]{20})")
_START_BYTES = 8192
# Fewer bytes beyond ASCII say nothing against a label.
_TELLING_BYTES = 3


def decode(data: bytes, declared: str | None = None) -> str:
    """The text of a file or a page, with `\\n` line ends. `declared` is a server's charset. Binary data is refused."""
    text = _characters(data, declared).replace("\x00", "").removesuffix("\x1a")
    return re.sub(r"(?<!\r)\r+\n", "\n", text).replace("\r", "\n") if "\r" in text else text


def _characters(data: bytes, declared: str | None) -> str:
    for bom, encoding in _BOMS:
        if data.startswith(bom):
            return data.decode(encoding, "replace").lstrip("\ufeff")
    start, label = data[:_START_BYTES], _codec(declared or "")
    controls = len(start) - len(start.translate(None, _CONTROL_BYTES))
    if controls > len(start) / 100 and (wide := _unmarked_utf16(start)):
        return data.decode(wide, "replace")
    if controls > max(2, len(start) // 100):
        raise ToolFailure("UNSUPPORTED_CONTENT", "It is binary data, not text. Use an HTML, Markdown or text copy.")
    if data.isascii():
        return data.decode("iso2022_jp_ext" if re.search(rb"\x1b\$[@B]", data) else "ascii", "replace")
    # Text in another encoding is almost never valid UTF-8, so UTF-8 outranks a label that says otherwise.
    if (text := _as_utf8(data)) is not None:
        return text
    if label.startswith("utf-16") and b" " not in start:
        return data.decode(label, "replace")
    labels = [
        name for name in (label, *map(_codec, _own_labels(start))) if name and not name.startswith(("utf", "iso2022"))
    ]
    # Latin-1 is many servers' default, so any other label comes before it.
    return data.decode(_detect(data, next((name for name in labels if name != _WESTERN), _WESTERN)), "replace")


def _detect(data: bytes, expected: str) -> str:
    """The expected encoding, unless chardet scores another clearly higher: labels are often wrong."""
    import chardet

    # Scripts, markup and English would drown the few words that tell encodings apart.
    sample = _LONG_ASCII.sub(rb"\1 \2", data, count=1000)
    if expected != _WESTERN and sum(byte > 127 for byte in sample[:_START_BYTES]) < _TELLING_BYTES:
        return expected
    found = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=[*_IN_USE, expected], compat_names=False
    )
    scores = {codecs.lookup(one["encoding"]).name: one["confidence"] for one in found if one["encoding"]}
    scores[expected] = 1.25 * scores.get(expected, 0) + 0.01
    return max(scores, key=scores.__getitem__)


def _codec(label: str) -> str:
    """Python's name for what a browser means by a label: to a browser, "ascii" and "latin1" are Windows-1252."""
    found = webencodings.lookup(label.strip("\"' ")) if label.isascii() else None
    if found is None or found.name == "replacement":
        return ""
    name: str = found.codec_info.name
    return _SUPERSETS.get(name, name)


def _own_labels(start: bytes) -> list[str]:
    """What a page says of itself. chardet would see it only in a sample that kept the markup."""
    from selectolax.lexbor import LexborHTMLParser

    markup, labels = start.decode("latin-1"), []
    for meta in LexborHTMLParser(markup).css('meta[charset], meta[http-equiv="content-type" i]'):
        in_content = _CHARSET.findall(meta.attributes.get("content") or "")
        labels += [(meta.attributes.get("charset") or "").rstrip("/"), *in_content]
    return labels + _XML_ENCODING.findall(markup)


def _unmarked_utf16(sample: bytes) -> str | None:
    """The high bytes of one script's characters are more alike than the low bytes."""
    even, odd = sample[::2], sample[1::2]
    is_big_endian = (len(set(even)), odd.count(0)) < (len(set(odd)), even.count(0))
    encoding = "utf-16-be" if is_big_endian else "utf-16-le"
    text = "".join(sample[: len(sample) & ~1].decode(encoding, "replace").split())
    unprintable = sum(not char.isprintable() or char == "\ufffd" for char in text)
    # A stray control byte in plain ASCII would otherwise turn it into Chinese.
    is_narrow = sum(32 <= byte < 127 or byte == 10 for byte in sample) > 0.9 * len(sample)
    return encoding if text and not is_narrow and unprintable <= len(text) / 50 else None


def _as_utf8(data: bytes) -> str | None:
    """A few bad bytes are allowed: pages cut their own summaries in the middle of a character."""
    text = data.decode("utf-8", "replace")
    if "\ufffd" not in text:
        return text
    whole = data.decode("utf-8", "ignore")
    return text if 3 * (len(text) - len(whole)) <= len(whole) - len(whole.encode("ascii", "ignore")) else None
