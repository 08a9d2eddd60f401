"""Marks that change what a page's words say: strokes through them, ticked and empty boxes, and filled-in values."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import replace

from footnoted_tools.reading.pdf.drawings import THIN, Box, Shape, look_of
from footnoted_tools.reading.pdf.words import TICKED, UNTICKED, Style, Word

SYMBOL_FONTS = {
    name: {code + offset: sign for code, sign in zip(codes, signs, strict=True) for offset in (0, 0xF000)}
    for name, codes, signs in (
        ("wingdings2", b"\xa3*RSTQPO", "☐☐☒☒☒☒✓✗"),
        ("wingdings3", b"", ""),
        ("wingdings", b"\xa8opqr\xfe\xfdx\xfc\xfb", "☐☐❑❑❑☒☒☒✓✗"),
        ("dingbats", b"opqr345678", "❑❑❑❑✓✓✗✗✗✗"),
    )
}
"""By a part of the font's name: the signs that its codes stand for."""

_BOXES_OR_BULLETS = frozenset("□❏❐❑❒◻▢")
_TICKS = frozenset("xX✓✔✕✖✗✘×√●•■")
_TICKED_BOXES = str.maketrans(dict.fromkeys("☑⊠⌧🗹🗷", TICKED))
_SIGNS = frozenset("☐☒☑⊠⌧🗹🗷") | _BOXES_OR_BULLETS
_MOST_BOXES, _MOST_LINES = 600, 3000


class _Lines:
    """Finds words by their height on the page."""

    def __init__(self, words: list[Word]) -> None:
        self._words = sorted(words, key=lambda word: word.baseline)
        self._baselines = [word.baseline for word in self._words]

    def between(self, top: float, bottom: float) -> list[Word]:
        return self._words[bisect_left(self._baselines, top) : bisect_left(self._baselines, bottom)]


def without_struck(
    words: list[Word], shapes: list[Shape], struck: list[Box], letters_of: Callable[[Word], list[Word]]
) -> list[Word]:
    """`struck` are the areas of strike-out annotations."""
    thin = [s for s in shapes if s.right - s.left > THIN > s.bottom - s.top or s.address is None][:_MOST_LINES]
    if not thin and not struck:
        return words
    lines, spans = _Lines(words), dict[int, list[tuple[float, float]]]()
    for left, top, right, bottom in struck:
        for word in lines.between(top, bottom + 20):
            if top < word.baseline - 0.3 * word.style.size < bottom and left < word.right and word.left < right:
                spans.setdefault(id(word), []).append((left, right))
    for shape in thin:
        crossed = _crossed(shape, lines)
        for word in crossed if crossed and not _is_painted_over(shape, shapes) else []:
            spans.setdefault(id(word), []).append((shape.left, shape.right))
    if not spans:
        return words
    marked: list[tuple[Word, bool]] = []
    for word in words:
        if id(word) not in spans:
            marked.append((word, False))
            continue
        for letter in letters_of(word):
            middle = (letter.left + letter.right) / 2
            marked.append((letter, any(left < middle < right for left, right in spans[id(word)])))
    return list(_closed_up(marked))


def _crossed(shape: Shape, lines: _Lines) -> list[Word]:
    """A line that strikes words out begins and ends with them. A table's rule or a chart's grid runs on."""
    y = (shape.top + shape.bottom) / 2
    crossed = [
        word
        for word in lines.between(y + 0.8, y + 12)
        if shape.left < word.right and word.left < shape.right and 0.14 < (word.baseline - y) / word.style.size < 0.5
    ]
    if not crossed:
        return []
    size = max(word.style.size for word in crossed)
    overhang = max(min(word.left for word in crossed) - shape.left, shape.right - max(word.right for word in crossed))
    covered = sum(min(word.right, shape.right) - max(word.left, shape.left) for word in crossed)
    fits = overhang < size and covered > 0.45 * (shape.right - shape.left) and shape.bottom - shape.top < size
    return crossed if fits and not look_of(shape).is_white else []


def _is_painted_over(line: Shape, shapes: list[Shape]) -> bool:
    middle = (line.top + line.bottom) / 2
    return any(
        other.left <= line.left + 1
        and line.right - 1 <= other.right
        and other.top + THIN < middle < other.bottom - THIN
        and look_of(other).fill is not None
        for other in shapes[shapes.index(line) + 1 :]
    )


def _closed_up(marked: list[tuple[Word, bool]]) -> Iterator[Word]:
    """The room of what is struck out goes to its neighbour, so that no gap parts the line into cells."""
    kept: Word | None = None
    gone: Word | None = None
    for word, is_struck in marked:
        if is_struck and kept and _follows(kept, word):
            kept.right = word.right
            gone = replace(word, spaced=word.spaced or bool(gone and gone.spaced))
        elif is_struck:
            gone = replace(gone, right=word.right) if gone and _follows(gone, word) else word
        else:
            if gone and _follows(gone, word):
                word.spaced = (word.spaced or gone.spaced) and word.text[0] not in ".,;:)"
                word.left = kept.right if kept and kept.right == gone.right else gone.left
            yield from [kept] if kept else []
            kept, gone = word, None
    yield from [kept] if kept else []


def _follows(word: Word, other: Word) -> bool:
    size = word.style.size
    return abs(other.baseline - word.baseline) < 0.5 * size and -0.5 * size < other.left - word.right < size


def with_ticks(words: list[Word], shapes: list[Shape], text: str) -> list[Word]:
    """Every box, whether a character or a drawing, as ☒ or ☐. `text` is all that the words hold."""
    small = [s for s in shapes if 2 < s.right - s.left < 40 and 2 < s.bottom - s.top < 40]
    squares = [s for s in small if _is_square(s)] + list(_framed(shapes))
    has_signs = not _SIGNS.isdisjoint(text)
    if not (squares or has_signs) or len(small) > 5 * _MOST_BOXES:
        return words
    lines, used = _Lines(words), set[int]()
    signs = [word for word in words if not _SIGNS.isdisjoint(word.text)][:_MOST_BOXES] if has_signs else []
    for word in signs:
        word.text = word.text.translate(_TICKED_BOXES)
        if word.text == UNTICKED or word.text in _BOXES_OR_BULLETS:
            box = Shape(word.left, word.baseline - 0.8 * word.style.size, word.right, word.baseline + 1)
            ticks = [other for other in _inside(box, lines) if other.text in _TICKS]
            if ticks or _has_mark(box, small):
                word.text = TICKED
                used.update(map(id, ticks))
    boxes = list(_drawn_boxes(squares[:_MOST_BOXES], small, lines, used))
    # Alone, these are bullets.
    if any(TICKED in word.text for word in signs):
        for word in signs:
            word.text = UNTICKED + word.text[1:] if word.text[0] in _BOXES_OR_BULLETS else word.text
    return with_values([word for word in words if id(word) not in used], boxes)


def _is_square(shape: Shape) -> bool:
    width, height = shape.right - shape.left, shape.bottom - shape.top
    return 5.5 < height < 24 and 0.8 < width / height < 1.3 and shape.address is not None


def _framed(shapes: list[Shape]) -> Iterator[Shape]:
    """Boxes drawn as four lines, one after the other."""
    for index in range(len(shapes) - 3):
        first = shapes[index]
        if not 5.5 < max(first.right - first.left, first.bottom - first.top) < 24:
            continue
        sides = shapes[index : index + 4]
        level, plumb = [s for s in sides if s.bottom - s.top < THIN], [s for s in sides if s.right - s.left < THIN]
        if len(level) == len(plumb) == 2:
            lefts, tops, rights, bottoms, _ = zip(*sides, strict=True)
            box = Shape(min(lefts), min(tops), max(rights), max(bottoms), first.address)
            spans = [s.right - s.left for s in level] + [s.bottom - s.top for s in plumb]
            if _is_square(box) and min(spans) > 0.7 * (box.bottom - box.top):
                yield box._replace(address=None)


def _drawn_boxes(squares: list[Shape], small: list[Shape], lines: _Lines, used: set[int]) -> Iterator[tuple[str, Box]]:
    found: list[tuple[Shape, bool, bool]] = []
    solid: list[Shape] = []
    for box in sorted(squares, key=lambda box: box.top - box.bottom):
        inside = _inside(box, lines)
        beside = lines.between(box.top + 0.3 * (box.bottom - box.top), box.bottom + 4)
        if any(word.text not in _TICKS for word in inside):
            continue
        ticks = set(map(id, inside))
        if not any(box.bottom - box.top > 0.6 * word.style.size for word in beside if id(word) not in ticks):
            continue
        look = look_of(box) if box.address else None
        if any(_holds(other, box) for other, _, _ in found) or (look and not (look.is_rectangle or look.is_round)):
            continue
        if look and look.fill is not None and look.fill < 200:
            # One in colour is the key to a chart.
            solid += [box] * (look.fill < 60 and look.is_rectangle)
        elif not look or look.is_stroked:
            is_ticked = bool(inside or (look and look.is_rectangle and look.has_slant)) or _has_mark(box, small)
            found.append((box, is_ticked, bool(look and look.is_round)))
            used.update(ticks)
    # Rings are bullets unless one of them is marked.
    has_marked_ring = any(is_ticked and is_round for _, is_ticked, is_round in found)
    for box, is_ticked, is_round in found:
        if has_marked_ring or not is_round:
            yield TICKED if is_ticked else UNTICKED, box[:4]
    for box in solid:
        like = [other for other, _, _ in found if abs(other.bottom - other.top - box.bottom + box.top) < 2.5]
        if any(abs(other.left - box.left) < 2 for other in like) and not any(_holds(other, box) for other in like):
            yield TICKED, box[:4]


def _holds(box: Shape, shape: Shape) -> bool:
    return (
        box.left < (shape.left + shape.right) / 2 < box.right and box.top < (shape.top + shape.bottom) / 2 < box.bottom
    )


def _has_mark(box: Shape, small: list[Shape]) -> bool:
    for shape in small:
        if shape is not box and _holds(box, shape) and shape.right - shape.left < 2.5 * (box.right - box.left):
            look = look_of(shape)
            # A box may be drawn twice: its ground, then its border.
            is_solid = look.fill is not None and look.fill < 160
            is_own = (look.is_rectangle or look.is_round) and not look.has_slant and not is_solid
            if not look.is_white and not is_own and min(shape.right - shape.left, shape.bottom - shape.top) >= THIN:
                return True
    return False


def _inside(box: Shape, lines: _Lines) -> list[Word]:
    return [
        word
        for word in lines.between(box.top + 2, box.bottom + 4)
        if box.left < (word.left + word.right) / 2 < box.right or word.left < (box.left + box.right) / 2 < word.right
    ]


def with_values(words: list[Word], values: list[tuple[str, Box]]) -> list[Word]:
    """Each value as a word where its box is, in the type of its label and drawn next to it."""
    if not values:
        return words
    lines, places = _Lines(words), {id(word): index for index, word in enumerate(words)}
    placed = [(float(index), word) for index, word in enumerate(words)]
    covered = set[int]()
    for value, (left, top, right, bottom) in sorted(values, key=lambda entry: (entry[1][0], entry[1][1])):
        near = lines.between(top + 2, min(bottom + 4, top + 26))
        under = [word for word in near if left - 2 < (word.left + word.right) / 2 < right + 2]
        # The blank to write on, the printed box under a field, or the same value printed there.
        covered.update(
            id(w) for w in under if not w.text.strip("_.…☐☒□") or w.text in value.split() or w.text in _TICKS
        )
        near = [word for word in near if id(word) not in covered]
        if near:
            label = min(near, key=lambda word: max(word.left - right, left - word.right))
            place, baseline = places[id(label)] + (0.25 if label.left < left else -0.25), label.baseline
            style = label.style._replace(bold=False)
            if label.left < left < label.right and label.text.endswith("__"):
                label.text, label.right = label.text.rstrip("_") or "_", left - 0.3 * style.size
        else:
            above = lines.between(top - 60, top + 2)
            over = max(above, key=lambda word: (word.left < right, word.baseline, word.left), default=None)
            style = Style(min(over.style.size if over else 10, max(4, bottom - top)), False, False)
            place, baseline = places[id(over)] + 0.5 if over else len(words), min(bottom, top + 1.1 * style.size)
        end = min(right, left + 0.5 * style.size * len(value)) if value not in (TICKED, UNTICKED) else right
        placed.append((place, Word(value, left, end, baseline, style, True)))
    return [word for _, word in sorted(placed, key=lambda entry: entry[0]) if id(word) not in covered]
