"""Placed words to stretches of text: spaces, superscripts, accents, ligatures and right-to-left order."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

_RTL = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
RIGHT_TO_LEFT = re.compile(f"(?![\u0660-\u066c\u06f0-\u06f9])[{_RTL}]")
WIDE_GAP = 0.8
"""In ems: more than a space between words, and less than the narrowest gutter."""

_PRESENTATION_FORM = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\u2f00-\u2fd5]")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u200b\ue000-\uf8ff\ufeff\ufffd-\uffff]")
_ACCENTS = dict(
    zip("´`¨ˆ˜ˇ˘˚¯˙˝¸", "\u0301\u0300\u0308\u0302\u0303\u030c\u0306\u030a\u0304\u0307\u030b\u0327", strict=True)
)
# TeX's older fonts draw an accent, then step back and draw its letter. A backtick is left alone: it is usually code.
_LOOSE_ACCENT = re.compile(f"([{''.join(_ACCENTS).replace('`', '')}]|(?<=[a-z])`(?=[aeiou]))([a-zA-Zı])")
# TeX's T1 encoding, which shows through bitmap fonts.
_LIGATURE_CODE = re.compile("(?<=[a-z])[\x1b-\x1f]|[\x1b-\x1f](?=[a-z])")
_NOTE_MARK = re.compile(r"[\d*∗†‡§,–-]+")
_LIGATURE_IN_ORDER = re.compile("ل[اأإآ]|ا?لله")
_MIRRORED = str.maketrans("()[]", ")(][")


class Style(NamedTuple):
    size: float
    bold: bool
    fixed_width: bool


@dataclass(slots=True)
class Word:
    text: str
    left: float
    right: float
    baseline: float
    """It grows down the page."""
    style: Style
    spaced: bool


@dataclass(slots=True)
class Stretch:
    """Words on one line with no wide gap among them: a column's line, or a table's cell."""

    text: str
    left: float
    right: float
    baseline: float
    style: Style
    order: int
    """Its place in the order in which the page is drawn."""


def stretches(words: list[Word]) -> list[Stretch]:
    if any(RIGHT_TO_LEFT.search(word.text) for word in words):
        words = _in_visual_order(words)
    groups: list[list[Word]] = []
    largest, right = words[0], 0.0
    for word in words:
        size = max(word.style.size, largest.style.size)
        on_line = abs(word.baseline - largest.baseline) < 0.62 * size
        if groups and on_line and word.left - right < WIDE_GAP * size and word.left > groups[-1][-1].left - size:
            groups[-1].append(word)
            right = max(right, word.right)
            largest = word if word.style.size > largest.style.size else largest
        else:
            groups.append([word])
            largest, right = word, word.right
    made = (_stretch(group, order) for order, group in enumerate(groups))
    return [stretch for stretch in made if stretch.text]


def _in_visual_order(glyphs: list[Word]) -> list[Word]:
    lines: list[list[Word]] = []
    for glyph in sorted(glyphs, key=lambda glyph: glyph.baseline):
        if not lines or glyph.baseline - lines[-1][len(lines[-1]) // 2].baseline > 0.6 * glyph.style.size:
            lines.append([])
        lines[-1].append(glyph)
    return [glyph for line in lines for glyph in sorted(line, key=lambda glyph: glyph.left + glyph.right)]


def _stretch(words: list[Word], order: int) -> Stretch:
    chars = Counter[Style]()
    for word in words:
        chars[word.style] += len(word.text)
    style = chars.most_common(1)[0][0]
    if len(chars) > 1:
        # In "2^32" the raised figures outnumber their base.
        larger = [other for other in chars if other.size > style.size and 4 * chars[other] >= chars[style]]
        share = 0.85 * chars.total()
        style = Style(
            max([style, *larger]).size,
            sum(count for other, count in chars.items() if other.bold) > share,
            sum(count for other, count in chars.items() if other.fixed_width) > share,
        )
    baseline = next(word.baseline for word in words if word.style.size == style.size)
    is_mixed = any(RIGHT_TO_LEFT.search(word.text) for word in words if not word.text.isascii())
    text = _in_logical_order(words) if is_mixed else _spelled_out(words, style, baseline)
    return Stretch(_cleaned(text), words[0].left, max(word.right for word in words), baseline, style, order)


def _spelled_out(words: list[Word], style: Style, baseline: float) -> str:
    text, raised, before = "", "", None
    for word in words:
        gap = word.left - before.right if before else 0
        space = " " * (gap > 0.17 * style.size or (word.spaced and gap > 0.04 * style.size))
        is_small = word.style.size < 0.9 * style.size
        if is_small and baseline - word.baseline > 0.2 * style.size:
            text += "" if raised else space
            raised += word.text
        else:
            if raised:
                text, raised = _with_superscript(text, raised), ""
                space = " " if text.endswith("]") and word.text[0].isalpha() else space
            is_index = is_small and word.baseline - baseline > 0.1 * style.size and text[-1:].isdigit()
            text += (space or "_" * (is_index and word.text[0].isdigit())) + word.text
        before = word
    return _with_superscript(text, raised) if raised else text


def _with_superscript(text: str, raised: str) -> str:
    """An exponent becomes 2^32, and a footnote's mark [1]: neither may change the number before it."""
    if raised in ("st", "nd", "rd", "th", "er", "e") and text[-1:].isdigit():
        return text + raised
    if not any(char.isalnum() for char in raised) or raised.startswith("["):
        return text + raised
    base = re.split(r"[^\w.,)]", text[-40:])[-1]
    takes_power = re.fullmatch(r"\d{1,2}(?:\.\d+)?|[\d.]*[^\W\d]|[\d.]*(?:[kcmdµμ]m|ft|mi|mc|cos|sin)|.*\)", base)
    if _NOTE_MARK.fullmatch(raised.lstrip("-–")) and not takes_power and raised[0] not in "-–":
        return f"{text}[{raised}]"
    return f"{text}^{raised}" if re.fullmatch(r"[-−–+]?[\w.]+", raised) else f"{text}^({raised})"


def _in_logical_order(glyphs: list[Word]) -> str:
    units: list[str] = []
    right = glyphs[0].left
    for glyph in glyphs:
        if glyph.left - right > 0.17 * glyph.style.size:
            units.append(" ")
        right = max(right, glyph.right)
        # PDFium turns round the letters that one glyph stands for, unless it took them apart itself.
        is_turned = RIGHT_TO_LEFT.search(glyph.text) and not _LIGATURE_IN_ORDER.fullmatch(glyph.text)
        units.append(glyph.text[::-1] if is_turned else glyph.text)
    kinds = "".join(map(_direction, units))
    reads_leftwards = kinds.count("R") >= kinds.count("L")
    # Runs that go against the line's direction are turned round. Numbers read left to right wherever they stand.
    if reads_leftwards:
        _turn_round(units, kinds, r"(?:N[N,]*)?L(?:[LNS,]*[LN])?|N+(?:,N+)*")
    else:
        _turn_round(units, re.sub(r"R[RNS,]*R", lambda run: run[0].lower(), kinds), r"n+(?:,n+)*")
        _turn_round(units, kinds, r"R[RNS,]*R")
    text = "".join(reversed(units) if reads_leftwards else units)
    # Some writers record a bracket's shape, and some its meaning.
    first = re.search(r"[()\[\]]", text)
    is_mirrored = first and first[0] in ")]" and text[first.end() : first.end() + 1].isalnum()
    return text.translate(_MIRRORED) if is_mirrored else text


def _direction(unit: str) -> str:
    if RIGHT_TO_LEFT.search(unit):
        return "R"
    return "N" if unit.isdigit() else "L" if unit.isalpha() else "," if unit in ".,:/-٫٬" else "S"


def _turn_round(units: list[str], kinds: str, pattern: str) -> None:
    for run in re.finditer(pattern, kinds):
        units[run.start() : run.end()] = reversed(units[run.start() : run.end()])


def _cleaned(text: str) -> str:
    if not (text.isascii() and text.isprintable()) or "`" in text:
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
        # Word draws its bullets from the private use area.
        text = re.sub("^[\uf000-\uf0ff\x88]", "•", re.sub("\xad$", "-", text).replace("\xad", ""))
        text = _LIGATURE_CODE.sub(lambda code: ("ff", "fi", "fl", "ffi", "ffl")[ord(code[0]) - 0x1B], text)
        text = _PRESENTATION_FORM.sub(lambda form: unicodedata.normalize("NFKC", form[0]), text)
        text = _LOOSE_ACCENT.sub(lambda pair: pair[2].replace("ı", "i") + _ACCENTS[pair[1]], text)
        text = unicodedata.normalize("NFC", _UNPRINTABLE.sub("", text))
    return " ".join(text.split())
