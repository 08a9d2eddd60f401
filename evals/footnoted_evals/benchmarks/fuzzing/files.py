"""Packs a grammar's text as the bytes of a file."""

import io
import re
import zipfile

_FONTS = {"R": "Helvetica", "B": "Helvetica-Bold", "C": "Courier", "W": "Wingdings"}
_SHOWN = re.compile("⟦([^⟦⟧]*)⟧")


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def zipped(text: str) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        parts = {re.sub("[^!-~]", "", name[:100]) or "a": xml for name, xml in _pairs(text)}
        for name, content in parts.items():
            # With no date, so that a seed always gives the same bytes.
            archive.writestr(zipfile.ZipInfo(name), encoded(content))
    return packed.getvalue()


def pdf(text: str) -> bytes:
    """Without a table of its objects, which PDFium makes for itself."""
    codes = {char: ord(char) for char in map(chr, range(32, 127))}
    codes |= zip(sorted(set("".join(_SHOWN.findall(text))) - codes.keys()), range(128, 256), strict=False)
    text = _SHOWN.sub(lambda shown: f"<{bytes(codes.get(char, 63) for char in shown[1]).hex()}>", text)
    objects: list[str] = []

    def add(keys: str, stream: str | None = None) -> str:
        content = f"/Length {len(encoded(stream))}>>\nstream\n{stream}\nendstream" if stream else ">>"
        objects.append(f"{len(objects) + 1} 0 obj\n<<{keys} {content}\nendobj\n")
        return f"{len(objects)} 0 R"

    pairs = " ".join(
        f"<{code:02x}> <{char.encode('utf-16-be', 'surrogatepass').hex()}>" for char, code in codes.items()
    )
    mapping = add("", f"begincmap {len(codes)} beginbfchar {pairs} endbfchar endcmap")
    font = f"/Type /Font /Subtype /Type1 /Encoding /WinAnsiEncoding /ToUnicode {mapping} /BaseFont"
    fonts = " ".join(f"/{name} {add(f'{font} /{base}')}" for name, base in _FONTS.items())
    # It draws itself too.
    form = add("/Subtype /Form /BBox [0 0 99 99]", "0 0 8 8 re S BT /R 10 Tf 12 0 Td (Yes) Tj ET /Form Do")
    resources = add(f"/Font <<{fonts}>> /XObject <</Form {form}>>")
    pages = [
        add(f"/Type /Page /Resources {resources} /Contents {add('', content)} {keys}") for keys, content in _pairs(text)
    ]
    tree = add(f"/Type /Pages /Count {len(pages)} /Kids [{' '.join(pages)}]")
    root, info = add(f"/Type /Catalog /Pages {tree} /AcroForm <</Fields []>>"), add(text.partition("␜")[0])
    return encoded(f"%PDF-1.4\n{''.join(objects)}trailer\n<</Root {root} /Info {info}>>\n%%EOF\n")


def _pairs(text: str) -> list[tuple[str, str]]:
    pieces = text.split("␜")
    return list(zip(pieces[1::2], pieces[2::2], strict=False))
