"""The visible words of a PDF page, each with its place and type, as PDFium reports them."""

import ctypes
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise, repeat
from typing import Any, NamedTuple

import pypdfium2_raw as pdfium

from footnoted_tools.reading.pdf.annotations import read_annotations
from footnoted_tools.reading.pdf.drawings import TURNS, Box, Shape, drawn, objects_of, rules_of, unchecked, upright
from footnoted_tools.reading.pdf.marks import SYMBOL_FONTS, with_ticks, with_values, without_struck
from footnoted_tools.reading.pdf.words import RIGHT_TO_LEFT, Rule, Style, Word

_BOLD = re.compile(r"bold|black|heavy|demi|medi(?!um)|(?:cm|sf|ec)(?:ss)?bx|cmb\d|(?:libertine|biolinum)[to][bz]", re.I)
_FIXED_WIDTH = re.compile(r"courier|mono(?!type)|nimbusmon|consol|menlo|code(?:pro|-)|(?:cm|sf|ec|tx)\w{0,2}tt", re.I)
_PIECE = re.compile(r"\S+")
# A fraction is one, so that its upper half is not taken for a mark.
_NUMBER = re.compile(r"[-−–+]?[0-9]++(?:[-−–,][0-9]++)*+(?:[/⁄][0-9]+)?")
_GARBLE = re.compile(r"[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_MARGIN = 0.2
_MOST_BACKDROPS = 2000
_PICTURES = (pdfium.FPDF_PAGEOBJ_IMAGE, pdfium.FPDF_PAGEOBJ_FORM)
_INVISIBLE = (pdfium.FPDF_TEXTRENDERMODE_INVISIBLE, pdfium.FPDF_TEXTRENDERMODE_CLIP)

_object_at = unchecked(pdfium.FPDFText_GetTextObject)
_origin_at = unchecked(pdfium.FPDFText_GetCharOrigin)
_box_at = unchecked(pdfium.FPDFText_GetLooseCharBox)
_ink_at = unchecked(pdfium.FPDFText_GetCharBox)
_matrix_at = unchecked(pdfium.FPDFText_GetMatrix)
_size_of = unchecked(pdfium.FPDFTextObj_GetFontSize)
_font_of = unchecked(pdfium.FPDFTextObj_GetFont)
_mode_of = unchecked(pdfium.FPDFTextObj_GetTextRenderMode, ctypes.c_int)
_colour_of = unchecked(pdfium.FPDFPageObj_GetFillColor, ctypes.c_int)


@dataclass
class PageWords:
    directions: list[list[Word]]
    """The words that run each way, turned upright; the commonest direction first."""
    middle: tuple[float, float] = (0, 0)
    """The baselines between which text is too far from the edges to be a header or a footer."""
    is_picture: bool = False
    """Images cover the page, and there is no text but for a stamp or a page number."""
    is_garbled: bool = False
    rules: list[Rule] = field(default_factory=list)
    """The level lines among the words of the first direction."""


class _Run(NamedTuple):
    style: Style
    turn: int
    invisible: bool
    white: bool
    signs: dict[int, str] | None
    """What the codes of a symbol font stand for."""


_Found = tuple[Word, _Run, tuple[float, float], int]
"""A word, how it is drawn, where it begins on the unturned page, and the index of its first character."""


def read_page(page: Any, form: Any) -> PageWords:
    text_page = pdfium.FPDFText_LoadPage(page)
    try:
        return _PageReader(page, text_page).read(form)
    finally:
        pdfium.FPDFText_ClosePage(text_page)


class _PageReader:
    def __init__(self, page: Any, text_page: Any) -> None:
        self._page, self._text_page = page, text_page
        self._rect, self._matrix = pdfium.FS_RECTF(), pdfium.FS_MATRIX()
        self._x, self._y, self._size = ctypes.c_double(), ctypes.c_double(), ctypes.c_float()
        self._to_rect = ctypes.byref(self._rect)
        self._colour = [ctypes.c_uint() for _ in range(4)]
        self._to_colour = list(map(ctypes.byref, self._colour))
        self._to_matrix, self._to_size = ctypes.byref(self._matrix), ctypes.byref(self._size)
        self._fonts: dict[int, tuple[bool, bool, dict[int, str] | None]] = {}
        self._runs: dict[tuple[object, ...], _Run | None] = {}
        self._objects = objects_of(page)
        pdfium.FPDF_GetPageBoundingBox(page, self._rect)
        self._bounds = (self._rect.left, self._rect.bottom, self._rect.right, self._rect.top)

    def read(self, form: Any) -> PageWords:
        text = self._characters()
        if len(_GARBLE.findall(text)) > max(20, 0.4 * len(text)):
            return PageWords([], is_garbled=True)
        owners = list(map(_object_at, repeat(self._text_page), range(len(text))))
        found = self._untangled(list(self._words(text, owners)), owners)
        drawings = list(drawn(self._objects, set(owners)))
        shown = [entry for entry in found if not entry[1].invisible and not entry[1].white]
        if shown and len(shown) < len(found):
            found = _without_hidden(found, drawings)
        by_turn, chars = defaultdict(list), Counter[int]()
        for word, run, _, _ in found:
            by_turn[run.turn].append(word)
            chars[run.turn] += len(word.text)
        has_ocr = any(entry[1].invisible for entry in found)
        is_picture = chars.total() < 60 and not has_ocr and self._pictured_share(drawings) > (0.7 if found else 0.2)
        turns = [turn for turn, _ in chars.most_common()] or [0]
        turn, added = turns[0], read_annotations(self._page, form)
        shapes = [Shape(*upright(box, turn), at) for kind, box, at in drawings if kind == pdfium.FPDF_PAGEOBJ_PATH]
        marks = shapes + [Shape(*upright(box, turn)) for box in added.strokes]
        starts: dict[int, int] = {}

        def letters_of(word: Word) -> list[Word]:
            starts.update({} if starts else {id(entry[0]): entry[3] for entry in found})
            return self._letters(word, starts[id(word)], turn)

        words = without_struck(by_turn[turn], marks, [upright(box, turn) for box in added.struck], letters_of)
        words = with_ticks(words, marks, "".join([word.text for word in words]))
        by_turn[turn] = with_values(words, [(value, upright(box, turn)) for value, box in added.values])
        _, top, _, bottom = upright(self._bounds, turn)
        margin = _MARGIN * (bottom - top)
        directions = [by_turn[turn] for turn in turns if by_turn[turn]]
        return PageWords(directions, (top + margin, bottom - margin), is_picture, rules=rules_of(shapes))

    def _characters(self) -> str:
        count = max(0, pdfium.FPDFText_CountChars(self._text_page))
        buffer = (ctypes.c_ushort * (2 * count + 1))()
        units = pdfium.FPDFText_GetText(self._text_page, 0, count, buffer) - 1 if count else 0
        # The text leaves some characters out, and then its offsets are not those of the characters.
        if units == count:
            text = "".join(map(chr, buffer[:count]))
        else:
            codes = map(pdfium.FPDFText_GetUnicode, repeat(self._text_page), range(count))
            text = "".join(chr(code) if code <= 0x10FFFF else "\ufffd" for code in codes)
        # PDFium's two marks for a hyphen at the end of a line.
        return text.replace("\ufffe", "-").replace("\x02", "-")

    def _words(self, text: str, owners: list[int | None]) -> Iterator[_Found]:
        runs: dict[int | None, _Run | None] = {}
        by_glyph = bool(RIGHT_TO_LEFT.search(text))
        left, bottom, right, top = self._bounds
        to_x, to_y = ctypes.byref(self._x), ctypes.byref(self._y)
        raised = set() if by_glyph else set(self._raised_figures(text, owners))
        for start, end in self._glyphs(text) if by_glyph else _pieces(text, owners, raised):
            if (owner := owners[start]) and owner not in runs:
                runs[owner] = self._run(owner, start)
            if (run := runs.get(owner)) is None:
                continue
            _origin_at(self._text_page, start, to_x, to_y)
            x, y = self._x.value, self._y.value
            if not (left - 5 <= x <= right + 5 and bottom - 5 <= y <= top + 5):
                continue
            cosine, sine = TURNS[run.turn]
            begins, ends = x * cosine + y * sine, self._far_edge(end - 1, run.turn)
            if not math.isfinite(ends):
                continue
            spaced = not by_glyph and text[start - 1 : start] in (" ", "\t", "\xa0")
            written = text[start:end].translate(run.signs) if run.signs else text[start:end]
            ends = ends if ends > begins else begins
            baseline, style = x * sine - y * cosine, run.style
            if start in raised:
                baseline, style = baseline - 0.35 * style.size, style._replace(size=round(0.65 * style.size, 1))
            yield Word(written, begins, ends, baseline, style, spaced), run, (x, y), start

    def _raised_figures(self, text: str, owners: list[int | None]) -> Iterator[int]:
        """A font's own raised digits have the size, the baseline and the codes of plain ones. Only their ink tells."""
        edges = [ctypes.c_double() for _ in range(4)]
        to_edges, to_x, to_y = list(map(ctypes.byref, edges)), ctypes.byref(self._x), ctypes.byref(self._y)

        def ink(index: int) -> tuple[float, float]:
            """Its lowest and its highest point above the baseline."""
            _ink_at(self._text_page, index, *to_edges)
            _origin_at(self._text_page, index, to_x, to_y)
            return edges[2].value - self._y.value, edges[3].value - self._y.value

        for number in _NUMBER.finditer(text):
            last = number.end() - 1
            low, high = ink(last)
            if not low > 0.45 * (height := high - low) > 0:
                continue
            if not (owner := owners[last]) or not (run := self._run(owner, last)) or run.turn or run.signs:
                continue
            for index in reversed(range(*number.span())):
                # A plain dash is off the baseline too.
                if ink(index)[0] <= height * (0 if text[index] == "," else 0.45 if text[index].isdigit() else 0.9):
                    break
                yield index

    def _untangled(self, found: list[_Found], owners: list[int | None]) -> list[_Found]:
        """PDFium sorts a line's glyphs by place, which shuffles two figures that are printed overlapping."""
        tangles = [
            index
            for index, (first, second) in enumerate(pairwise(entry[0] for entry in found))
            if first.left <= second.left < (first.left + first.right) / 2 and first.baseline == second.baseline
        ]
        order = {address: index for index, address in enumerate(self._objects)} if tangles else {}
        done = 0
        for index in tangles:
            start, end, baseline = index, index + 2, found[index][0].baseline
            while start > done and not found[start][0].spaced and found[start - 1][0].baseline == baseline:
                start -= 1
            while end < len(found) and not found[end][0].spaced and found[end][0].baseline == baseline:
                end += 1
            if index < done or len({owners[entry[3]] for entry in found[start:end]}) < 3:
                continue
            as_drawn, done = sorted(found[start:end], key=lambda entry: order.get(owners[entry[3]] or 0, 0)), end
            if as_drawn != found[start:end]:
                as_drawn[0][0].spaced = found[start][0].spaced
                for (before, *_), (word, *_) in pairwise(as_drawn):
                    word.spaced = word.left < before.left
                found[start:end] = as_drawn
        return found

    def _letters(self, word: Word, start: int, turn: int) -> list[Word]:
        edges = [word.left, *(self._far_edge(start + index, turn) for index in range(len(word.text)))]
        return [
            Word(letter, left, right, word.baseline, word.style, word.spaced and index == 0)
            for index, (letter, (left, right)) in enumerate(zip(word.text, pairwise(edges), strict=True))
        ]

    def _glyphs(self, text: str) -> Iterator[tuple[int, int]]:
        """PDFium's order of right-to-left text cannot be relied on, so each glyph is placed by itself."""
        start = 0
        for _, sharing in groupby(range(len(text)), key=self._glyph_box):
            end = start + len(list(sharing))
            unmapped = pdfium.FPDFText_HasUnicodeMapError(self._text_page, start) and not text[start].isascii()
            if not unmapped and not pdfium.FPDFText_IsGenerated(self._text_page, start):
                yield start, end
            start = end

    def _glyph_box(self, index: int) -> bytes:
        _box_at(self._text_page, index, self._to_rect)
        return bytes(self._rect)

    def _far_edge(self, index: int, turn: int) -> float:
        rect = self._rect
        _box_at(self._text_page, index, self._to_rect)
        return float(rect.right if turn == 0 else (rect.top, -rect.left, -rect.bottom)[turn - 1])

    def _run(self, address: int, index: int) -> _Run | None:
        """None for text that is no part of the reading: a slanted watermark, or text of no size."""
        owner, matrix = ctypes.c_void_p(address), self._matrix
        _matrix_at(self._text_page, index, self._to_matrix)
        _size_of(owner, self._to_size)
        mode, font = _mode_of(owner), _font_of(owner)
        has_colour = mode == pdfium.FPDF_TEXTRENDERMODE_FILL and _colour_of(owner, *self._to_colour)
        colour = tuple([part.value for part in self._colour]) if has_colour else (0, 0, 0, 255)
        # Some programs draw each letter as an object of its own.
        key = (font, mode, colour, self._size.value, bytes(matrix)[:16])
        if key in self._runs:
            return self._runs[key]
        size = abs(self._size.value) * math.hypot(matrix.c, matrix.d)
        quarters = math.atan2(matrix.b, matrix.a) / (math.pi / 2) + 2 * (self._size.value < 0)
        if not 0 < size < 1e6 or not math.isfinite(quarters) or abs(quarters - round(quarters)) > 0.15:
            return None
        # A bitmap font keeps its scale in its glyphs.
        is_bitmap = size < 2
        size = max(size, self._glyph_height(index)) if is_bitmap else size
        is_bold, is_fixed_width, signs = self._face(font)
        style = Style(max(0.5, round(size, 1)), is_bold, is_fixed_width)
        run = _Run(style, round(quarters) % 4, mode in _INVISIBLE or colour[3] == 0, min(colour[:3]) > 250, signs)
        if not is_bitmap:
            self._runs[key] = run
        return run

    def _glyph_height(self, index: int) -> float:
        _box_at(self._text_page, index, self._to_rect)
        height = abs(self._rect.top - self._rect.bottom)
        return float(height) if height < 1e6 else 0

    def _face(self, font: int) -> tuple[bool, bool, dict[int, str] | None]:
        if font not in self._fonts:
            buffer = ctypes.create_string_buffer(256)
            pdfium.FPDFFont_GetBaseFontName(ctypes.cast(font, pdfium.FPDF_FONT), buffer, len(buffer))
            name = buffer.value.decode("latin-1").rpartition("+")[2]
            plain = re.sub(r"[\W_]", "", name.lower())
            signs = next((signs for part, signs in SYMBOL_FONTS.items() if part in plain), None)
            self._fonts[font] = bool(_BOLD.search(name)), bool(_FIXED_WIDTH.search(name)), signs
        return self._fonts[font]

    def _pictured_share(self, drawings: list[tuple[int, Box, int]]) -> float:
        left, bottom, right, top = self._bounds
        own = set(self._objects)
        covered = sum(
            (box[2] - box[0]) * (box[3] - box[1]) for kind, box, at in drawings if kind in _PICTURES and at in own
        )
        return float(covered / max(1e-6, (right - left) * (top - bottom)))


def _without_hidden(found: list[_Found], drawings: list[tuple[int, Box, int]]) -> list[_Found]:
    """Invisible text over an image is its OCR, and white text needs a backdrop. Other such text is hidden."""
    images = [box for kind, box, _ in drawings if kind in _PICTURES]
    backdrops = [box for _, box, _ in drawings]
    return [
        (word, run, (x, y), start)
        for word, run, (x, y), start in found
        if not (run.invisible or run.white)
        or len(drawings) > _MOST_BACKDROPS
        or any(box[0] <= x <= box[2] and box[1] <= y <= box[3] for box in (images if run.invisible else backdrops))
    ]


def _pieces(text: str, owners: Sequence[object], raised: set[int]) -> Iterator[tuple[int, int]]:
    """Words, cut round what is raised, and where the text object changes: there the type may change too."""
    if raised:
        owners = [(owner, index in raised) for index, owner in enumerate(owners)]
    for match in _PIECE.finditer(text):
        start, end = match.span()
        if owners[start] == owners[end - 1] and not raised:
            yield start, end
            continue
        for _, sharing in groupby(owners[start:end]):
            yield start, (start := start + len(list(sharing)))
