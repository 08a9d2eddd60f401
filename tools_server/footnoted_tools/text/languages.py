"""Which language a text is in."""

import threading
from functools import cache
from typing import Any

from footnoted_tools.text.stopwords import ENGLISH, english_share, stopwords_for
from footnoted_tools.text.words import words

# On one sentence, the full list of the model confuses a language with its dialects.
_LANGUAGES = (
    "ar bg bn ca cs da de el en es et fa fi fr he hi hr hu id it ja ko lt lv nl no pl pt ro ru sk sl sv ta th tr uk "
    "ur vi zh"
)
FUNCTION_WORD_SHARE = 0.15
"""Prose has at least this share of its language's function words."""
_loading = threading.Lock()


def language_of(text: str) -> str:
    """An ISO 639-1 code. A few ASCII keywords count as English."""
    found = words(text)
    plain = all(word.isascii() for word in found) and stopwords_for(found) >= ENGLISH
    # A foreign name does not change the language of the sentence around it.
    if english_share(found) >= 0.25 and len(ENGLISH.intersection(found)) >= 3 and stopwords_for(found) >= ENGLISH:
        return "en"
    # The model takes a second to load, which plain English should not cost.
    if not found or (plain and (len(found) < 6 or english_share(found) >= FUNCTION_WORD_SHARE)):
        return "en"
    language, confidence = identify(text)
    return "en" if plain and confidence < 0.9 else language


def reads_as_english(text: str, *, short: bool = False) -> bool:
    """With `short`, a few words in Latin letters are given the benefit of the doubt."""
    found = words(text)
    latin = sum(word.isascii() for word in found) >= 0.8 * len(found)
    if latin and ((english_share(found) >= 0.2 and "the" in found) or (short and len(found) < 8)):
        return True
    return language_of(text) == "en"


def looks_foreign(text: str) -> bool:
    """A guess that needs no model. Code, tables and lists of English words pass."""
    found = words(text)
    if (listed := stopwords_for(found)) >= ENGLISH:
        if english_share(found) >= FUNCTION_WORD_SHARE:
            # A Chinese sentence is one word.
            return sum(len(word) for word in found if not word.isascii()) > 0.3 * sum(map(len, found))
    elif sum(word in listed and len(word) > 1 for word in found) >= FUNCTION_WORD_SHARE * len(found):
        return True
    return sum(len(word) for word in found if not word.isascii()) > 0.15 * sum(map(len, found))


def identify(text: str) -> tuple[str, float]:
    with _loading:
        identifier = _identifier()
    language, confidence = identifier.classify(text)
    return str(language), float(confidence)


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(_LANGUAGES.split())
    return identifier
