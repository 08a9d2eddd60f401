"""Text to search terms. bm25s's own tokenizer loses "not", "C++" and Chinese.

All text in Latin script gets the English stemmer, whatever its language.
"""

import re
import threading
import unicodedata
from functools import lru_cache
from itertools import chain

from footnoted_tools.text.stopwords import stopwords_for

try:
    from Stemmer import Stemmer
except ImportError:  # It has no wheel for Python 3.15. The same stems come from plain Python.
    import snowballstemmer

    def Stemmer(language: str, cache_size: int) -> object:
        return snowballstemmer.stemmer(language)


# \w leaves out the combining marks of Arabic, Indic and Thai words.
_MARKS = r"\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_LETTERS = rf"[\w{_MARKS}\u0e00-\u0e7f]+"
_UNSPACED = r"\u0e00-\u0e7f\u3005\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_WORD = re.compile(
    rf"(?:(?<![^\W{_UNSPACED}])(?<!-)--?(?=[a-z]))?"
    rf"{_LETTERS}(?:(?:[-.']|(?<=\d),(?=\d{{3}})){_LETTERS})*(?:\+\+|(?<=[cf])#)?"
)
_GRAM_RUN = re.compile(rf"([{_UNSPACED}\uac00-\ud7af]+)")
_UNSPACED_CHAR = re.compile(rf"[{_UNSPACED}]")
_BUDGET_WORD = re.compile(rf"(?:[^\W{_UNSPACED}]++|[{_MARKS}])++")
_LINK_TARGET = re.compile(r"\]\([^()\s]*\)")
_HUMP = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ACCENTS = re.compile(r"[\u0300-\u036f\u064b-\u065f]")
_SAME_LETTER = str.maketrans("łøđı", "lodi")
_DIGITS = {zero + digit: str(digit) for zero in (0x660, 0x6F0, 0x966, 0xE50) for digit in range(10)}
# A pattern that opens with a single character is searched for several times as fast.
_THAI_RUN = re.compile(r"[\u0e01-\u0e4e][\u0e01-\u0e4e]{2,}")
_KOREAN_PARTICLE = re.compile(r"(?<=.)(?:(?:에서|에게|으로|부터|까지|에|로)[는도의]?|[은는이가을를의와과도])$")
# A pair of characters that reaches into a particle or an ending is grammar, and says nothing of the subject.
_GRAMMAR = re.compile("[\u3041-\u309f的是了吗么哪谁]")
# Without a cache of their own, since `word_terms` has one.
_STEMMERS = {
    "latin": Stemmer("english", 0),
    "cyrillic": Stemmer("russian", 0),
    "arabic": Stemmer("arabic", 0),
}
_stemmer_lock = threading.Lock()
_MOST_REMEMBERED = 200_000
_LONGEST_REMEMBERED = 30
_AROUND_A_WORD = ',.;:!?"“”()*'


def words(text: str) -> list[str]:
    """Lower-case words, with identifiers such as `--force-with-lease`, `json_extract` and `c++` kept whole."""
    folded = unicodedata.normalize("NFKC", _LINK_TARGET.sub("]", text)).casefold().replace("’", "'")
    folded = folded.replace("\u00ad", "")
    return _WORD.findall(folded)


def terms(text: str) -> list[str]:
    """Every term of a text, in order."""
    return list(chain.from_iterable(map(_terms_of_piece, text.split())))


class _PieceTerms(dict[str, tuple[str, ...]]):
    """No word reaches over a space, and most of what stands between two spaces has been seen before."""

    def __missing__(self, piece: str) -> tuple[str, ...]:
        if (bare := piece.strip(_AROUND_A_WORD)).isascii() and bare.isalpha():
            found = word_terms(bare.lower())
        else:
            found = tuple(chain.from_iterable(map(word_terms, words(piece))))
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        if len(piece) <= _LONGEST_REMEMBERED:
            self[piece] = found
        return found


_terms_of_piece = _PieceTerms().__getitem__


def camel_case_terms(code: str) -> list[str]:
    """The words within identifiers such as `retryDelay` and `HTTPServer`, which `terms` keeps whole."""
    split = (_HUMP.split(word) for word in re.findall(r"[A-Za-z][A-Za-z\d]*", code))
    return terms(" ".join(part for parts in split if len(parts) > 1 for part in parts))


def key_terms(text: str) -> list[str]:
    """The distinct terms that carry a question or a claim: no function words, unless there is nothing else."""
    found = words(text)
    ignored = stopwords_for(found)
    kept = [term for word in found if word not in ignored for term in word_terms(word) if term not in ignored]
    return list(dict.fromkeys([term for term in kept if not _GRAMMAR.search(term)] or kept or terms(text)))


def short_thai_words(text: str) -> list[str]:
    """Thai is matched by three characters at a time, which a word of two, such as งู, would never meet."""
    return list(
        dict.fromkeys(run[index : index + 2] for run in _THAI_RUN.findall(text) for index in range(len(run) - 1))
    )


def count_words(text: str) -> float:
    """A Chinese, Japanese or Thai character is a third of a word."""
    return len(_BUDGET_WORD.findall(text)) + len(_UNSPACED_CHAR.findall(text)) / 3


def words_spent(text: str) -> float:
    """Of a word limit. It is never less than a count by spaces, which takes a table's bars for words too."""
    return max(count_words(text), len(text.split()))


def without_contractions(text: str) -> str:
    """So that a "not" can be taken out."""
    for short, full in (("can(?:not|['’]t)", "can not"), ("won['’]t", "will not"), ("n['’]t", " not")):
        text = re.sub(rf"{short}\b", full, text)
    return text


@lru_cache(maxsize=_MOST_REMEMBERED)
def word_terms(word: str) -> tuple[str, ...]:
    """A word's stem; for an identifier, the whole of it and then its parts; for CJK and Thai, character n-grams."""
    if word.isascii() and word.isalpha() and word != "cannot":
        return (_stem(word),)
    word = word.translate(_DIGITS)
    if not word.isascii() and _GRAM_RUN.search(word):
        pieces = _GRAM_RUN.split(word)
        return tuple(
            term for index, piece in enumerate(pieces) for term in (_grams(piece) if index % 2 else terms(piece))
        )
    if word == "cannot" or word.endswith("n't"):
        return ("not",)
    word = word.removesuffix("'s")
    if re.fullmatch(r"[\d.,]+", word):
        return (word.replace(",", ""),)
    parts = [part for part in re.split(r"[-._']+", word) if part]
    is_identifier = word.startswith("-") or "_" in word or "." in word
    return (word,) * is_identifier + tuple(_stem(part) for part in parts)


def _grams(run: str) -> list[str]:
    if "\uac00" <= run[-1] <= "\ud7af" and (stem := _KOREAN_PARTICLE.sub("", run)) != run:
        # What looks like a particle may be the second half of a word.
        return [stem[index : index + 2] for index in range(max(1, len(stem) - 1))] + [run] * (len(run) == 2)
    size = 3 if "\u0e00" <= run[0] <= "\u0e7f" else 2
    grams = [run[index : index + size] for index in range(max(1, len(run) - size + 1))]
    # One Han character is often a word.
    return grams + [char for char in run if len(run) > 1 and ("\u3400" <= char <= "\u9fff" or char > "\uffff")]


def _stem(word: str) -> str:
    script = "cyrillic" if "\u0400" <= word[0] <= "\u04ff" else "arabic" if "\u0600" <= word[0] <= "\u06ff" else "latin"
    if not word.isascii():
        # A mark of stress stands apart from its Cyrillic letter, while й is a letter of its own.
        marked = word if script == "cyrillic" else unicodedata.normalize("NFD", word).translate(_SAME_LETTER)
        word = _ACCENTS.sub("", marked) or word
    if script == "arabic" and len(word) > 5:
        # The stemmer misses "and" before "the".
        word = re.sub("^و(?=ال|بال|لل)", "", word)
    with _stemmer_lock:
        return str(_STEMMERS[script].stemWord(word))
