"""Whether a topic is close enough to a corrected one for the correction to apply."""

from collections.abc import Collection
from os.path import commonprefix

from footnoted.feedback.correction import Correction
from footnoted_tools.claims.names import names
from footnoted_tools.ranking.tokens import key_terms, terms

# Words that frame a question, or a complaint, on any subject.
_FRAMING = frozenset(
    terms(
        "find found result know known say said show mean work use used using make made need want give take handle "
        "new latest current recent today now best good better way thing kind type mode main overview summary summarise "
        "summarize information detail describe list compare difference example guide miss missed mention nothing "
        "forgot omitted include cover"
    )
)
_LEAST_SHARED = 2
_LEAST_STEM = 5


def subject_terms(text: str) -> list[str]:
    found = key_terms(text)
    return [term for term in found if term not in _FRAMING] or found


def telling_terms(missed: str, topic: str) -> set[str]:
    """The topic's own words are in every source, and show nothing about what was missed."""
    own = set(subject_terms(missed))
    return own.difference(subject_terms(topic)) or own


def applies_to(correction: Correction, topic: str) -> bool:
    """The topic may take up what was corrected, in words that the first topic did not have."""
    about = correction.place.title if correction.place else correction.text
    return are_related(topic, correction.topic) or (
        correction.kind != "missed" and are_related(topic, correction.topic, about)
    )


def are_related(topic: str, earlier: str, about: str = "") -> bool:
    """They share two words of their subject and much of the shorter one, and do not name different things."""
    new, old = set(subject_terms(topic)), {*subject_terms(earlier), *subject_terms(about)}
    only_new, only_old = _lacking(new, old), _lacking(old, new)
    if not (only_new or only_old):
        return bool(new)
    new_names, old_names = _name_terms(topic) & new, _name_terms(earlier) & old
    # "Inspection of the Orlen dam" and "inspection of the Brack dam" share all but what matters.
    if (new_names and new_names <= only_new and only_old) or (old_names and old_names <= only_old and only_new):
        return False
    if new_names & only_new and old_names & only_old and new_names & only_new == only_new:
        return False
    shared, shorter = len(new - only_new), min(len(new), len(old))
    shares_name = bool(new_names - only_new or old_names - only_old)
    if shorter == 1:
        return shared == 1 and shares_name
    return shared >= _LEAST_SHARED and shared >= (0.4 if shares_name else 0.6) * shorter


def share_held(wanted: Collection[str], held: Collection[str]) -> float:
    return 1 - len(_lacking(wanted, held)) / len(wanted) if wanted else 0.0


def _lacking(wanted: Collection[str], held: Collection[str]) -> set[str]:
    return {term for term in wanted if term not in held and not any(_is_variant(term, other) for other in held)}


def _is_variant(one: str, other: str) -> bool:
    """What the stemmer leaves apart: "decide" and "decision", "inspection" and "inspector", "safe" and "safety"."""
    if one[:4] != other[:4] or not (one.isalpha() and other.isalpha()):
        return False
    shorter, longer = sorted((len(one), len(other)))
    return longer - shorter <= 4 and len(commonprefix([one, other])) >= shorter - (shorter >= _LEAST_STEM)  # noqa: RUF071


def _name_terms(text: str) -> set[str]:
    return {term for name in names(text) for term in terms(name)}
