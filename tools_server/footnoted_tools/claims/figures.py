"""The figures in a text, by value: "1,200 million" and "1.2 billion" are the same figure."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal

_SCALES = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "bn": 9, "trillion": 12}
_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SPELLED = {word: value for value, word in enumerate(_UNITS.split())} | {
    word: 20 + 10 * index for index, word in enumerate(_TENS.split())
}
_FIGURE = re.compile(
    rf"(?:(?P<digits>\d{{1,3}}(?: \d{{3}})+\b|\d+(?:[.,]\d+)*)|"
    rf"\b(?P<spelled>(?:{'|'.join(_TENS.split())})-\w+|{'|'.join(_SPELLED)})\b)"
    rf"(?:[ -]?(?P<scale>{'|'.join(_SCALES)})\b)?(?P<percent> ?%| per ?cent\b)?",
    re.I,
)


@dataclass(frozen=True)
class Figure:
    text: str
    value: Decimal | str
    """A string where the digits are not a quantity, as in a version number."""
    percent: bool

    @property
    def digits(self) -> str:
        """What survives translation, where separators and the words for scales change."""
        return "".join(str(int(digit)) for digit in re.findall(r"\d", self.text)).strip("0")

    @property
    def is_incidental(self) -> bool:
        return self.text.lower() == "one"


def figures(text: str) -> list[Figure]:
    found = []
    for match in _FIGURE.finditer(" ".join(unicodedata.normalize("NFKC", text).split())):
        if match["spelled"]:
            value: Decimal | str = Decimal(sum(_SPELLED.get(part, 0) for part in match["spelled"].lower().split("-")))
        else:
            value = _value(match["digits"])
        if match["scale"] and isinstance(value, Decimal):
            value *= 10 ** _SCALES[match["scale"].lower()]
        found.append(Figure(match[0], value, bool(match["percent"])))
    return found


def _value(digits: str) -> Decimal | str:
    plain = re.sub(r"[, ](?=\d{3}(?!\d))", "", digits)
    return Decimal(plain) if re.fullmatch(r"\d+(?:\.\d+)?", plain) else digits
