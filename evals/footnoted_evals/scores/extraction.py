"""How close an extracted text is to a page's labelled main content."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

_WORD = re.compile(r"\w+")
_RUN = 4


def word_f1(found: str, truth: str) -> float:
    """F1 of lower-cased word counts, for one page."""
    ours, theirs = (Counter(_WORD.findall(text.lower())) for text in (found, truth))
    size = ours.total() + theirs.total()
    return 2 * (ours & theirs).total() / size if size else 1.0


def run_f1(pages: Sequence[tuple[str, str]]) -> float:
    """F1 of the mean precision and the mean recall of four-word runs, over pairs of found and true text."""
    precisions, recalls = [], []
    for found, truth in pages:
        ours, theirs = _runs(found), _runs(truth)
        shared = (ours & theirs).total()
        precisions += [shared / ours.total()] if ours else []
        recalls += [shared / theirs.total()] if theirs else []
    precision, recall = fmean(precisions or [0]), fmean(recalls or [0])
    return 2 * precision * recall / (precision + recall) if precision else 0.0


def same_title(found: str, truth: str) -> bool:
    """The same words, in any case and with any punctuation."""
    return _WORD.findall(found.casefold()) == _WORD.findall(truth.casefold())


def _runs(text: str) -> Counter[tuple[str, ...]]:
    words = _WORD.findall(text)
    return Counter(tuple(words[start : start + _RUN]) for start in range(max(bool(words), len(words) - _RUN + 1)))
