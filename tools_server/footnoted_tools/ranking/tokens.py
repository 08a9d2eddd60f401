"""Text to search terms. bm25s's own tokenizer loses "not", "C++" and Chinese."""

import re
import threading
import unicodedata
from functools import lru_cache

import Stemmer

from footnoted_tools.ranking.stopwords import stopwords_for

# \w leaves out the combining marks of Arabic, Indic and Thai words.
_LETTERS = r"[\w\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0966-\u0dff\u0e00-\u0e7f]+"
_WORD = re.compile(
    rf"(?:(?<![\w-])--?(?=[a-z]))?{_LETTERS}(?:(?:[-.']|(?<=\d),(?=\d{{3}})){_LETTERS})*(?:\+\+|(?<=[cf])#)?"
)
_UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
_GRAM_RUN = re.compile(rf"([{_UNSPACED}\uac00-\ud7af]+)")
_UNSPACED_CHAR = re.compile(rf"[{_UNSPACED}]")
_BUDGET_WORD = re.compile(rf"[^\W{_UNSPACED}]+")
_LINK_TARGET = re.compile(r"\]\([^()\s]*\)")
_ACCENTS = re.compile(r"[\u0300-\u036f\u064b-\u065f]")
_STEMMERS = {
    "latin": Stemmer.Stemmer("english"),
    "cyrillic": Stemmer.Stemmer("russian"),
    "arabic": Stemmer.Stemmer("arabic"),
}
_stemmer_lock = threading.Lock()


def words(text: str) -> list[str]:
    """Lower-case words, with identifiers such as `--force-with-lease`, `json_extract` and `c++` kept whole."""
    folded = unicodedata.normalize("NFKC", _LINK_TARGET.sub("]", text)).casefold().replace("’", "'")
    return _WORD.findall(folded)


def terms(text: str) -> list[str]:
    """Every term of a text, in order."""
    return [term for word in words(text) for term in word_terms(word)]


def key_terms(text: str) -> list[str]:
    """The distinct terms that carry a question or a claim: no function words, unless there is nothing else."""
    found = words(text)
    ignored = stopwords_for(found)
    kept = [term for word in found if word not in ignored for term in word_terms(word) if term not in ignored]
    return list(dict.fromkeys(kept or terms(text)))


def count_words(text: str) -> float:
    """Length for word limits. A Chinese, Japanese or Thai character is a third of a word."""
    return len(_BUDGET_WORD.findall(text)) + len(_UNSPACED_CHAR.findall(text)) / 3


@lru_cache(maxsize=200_000)
def word_terms(word: str) -> tuple[str, ...]:
    """A word's stem; for an identifier, the whole of it and then its parts; for CJK and Thai, character n-grams."""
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
    size = 3 if "\u0e00" <= run[0] <= "\u0e7f" else 2
    grams = [run[index : index + size] for index in range(max(1, len(run) - size + 1))]
    # One Han character is often a word.
    return grams + [char for char in run if len(run) > 1 and "\u3400" <= char <= "\u9fff"]


def _stem(word: str) -> str:
    script = "cyrillic" if "\u0400" <= word[0] <= "\u04ff" else "arabic" if "\u0600" <= word[0] <= "\u06ff" else "latin"
    if script != "cyrillic" and not word.isascii():
        word = _ACCENTS.sub("", unicodedata.normalize("NFD", word)) or word
    with _stemmer_lock:
        return str(_STEMMERS[script].stemWord(word))
