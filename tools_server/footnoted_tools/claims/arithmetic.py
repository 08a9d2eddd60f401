"""Does a computed figure follow, by its formula, from the figures that the claim's words name?"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, permutations, product

from footnoted_tools.claims.binding import better_named, fit, in_place_of, is_named, meant_cell
from footnoted_tools.claims.details import Objection, gravest
from footnoted_tools.claims.formulas import BadFormula, Formula, read_formula
from footnoted_tools.claims.mentions import Mention, label_terms, mentions, standard, years_in
from footnoted_tools.claims.operations import MULTIPLE, RATIO, REST, SUM, base_of, is_difference, wrong_operation
from footnoted_tools.claims.quantities import Quantity
from footnoted_tools.text.figures import PERCENT, POINTS, Figure
from footnoted_tools.text.names import names
from footnoted_tools.text.units import Unit

_SCALES = (100.0, 1e3, 1e4, 1e6, 1e9)
_CALENDAR = (4.0, 7.0, 12.0, 24.0, 30.0, 52.0, 60.0, 365.0, 3600.0)
_PERIOD = re.compile(r"\b(?:second|minute|hour|da(?:y|ily)|week|month|quarter|year|annual)", re.I)
_EACH = re.compile(r"\b(?:averag\w+|mean|each|annual\w*|(?:an?|every) (?:hour|day|week|month|year))\b", re.I)
_MOST_TRIALS, _MOST_CANDIDATES, _MOST_CONSTANTS = 200, 8, 3


@dataclass(frozen=True)
class Calculation:
    mention: Mention
    operands: tuple[Quantity, ...]
    shown: str
    doubt: Objection | None = None
    """The figures add up, but the words may mean others."""


def calculate(
    working: str, claim: str, wanted: Sequence[Mention], stated: Sequence[Quantity]
) -> Calculation | Objection:
    """The formula must give one of the wanted figures."""
    try:
        formula = read_formula(working)
    except BadFormula as error:
        return Objection(str(error), is_of_the_formula=True)
    numbers = list(dict.fromkeys(formula.numbers))
    choices: list[list[Quantity | None]] = []
    for number in numbers:
        found = sorted(
            (one for one in stated if _is_written(number, one)), key=lambda one: _rank(one, claim), reverse=True
        )
        choices.append([*found[:_MOST_CANDIDATES], *[None] * _is_constant(number, formula, claim, stated)])
        if not choices[-1]:
            return Objection(
                f"{number:,.12g} in the formula is not in the source; use the source's own figures",
                is_of_the_formula=True,
            )
    objections, doubted = [], []
    for chosen in islice(product(*choices), _MOST_TRIALS):
        operands = {number: one for number, one in zip(numbers, chosen, strict=True) if one}
        for mention in sorted(wanted, key=lambda one: not re.search("[$€£¥%]", one.figure.text)):
            outcome = _trial(formula, operands, mention, claim, stated)
            if isinstance(outcome, Objection):
                objections.append(outcome)
            elif outcome.doubt:
                doubted.append(outcome)
            else:
                return outcome
    if doubted:
        return doubted[0]
    # What is wrong with a figure that adds up says more than that another does not.
    return min(objections, key=lambda objection: objection.reason.startswith("the formula"))


def obvious_calculation(mention: Mention, claim: str, stated: Sequence[Quantity]) -> Calculation | Objection | None:
    """With no formula: one operation, on two figures that the claim's own words pick out."""
    named = [one for one in stated if _is_picked_out(one, mention, claim, stated)]
    if len(named) > _MOST_CANDIDATES or (
        mention.figure.in_words and not mention.figure.units and mention.figure.noun != "time"
    ):
        return None
    objection = None
    for first, second in permutations(named, 2):
        if first.dimension != second.dimension or abs(first.value) == abs(second.value):
            continue
        one, other = (_as_written(quantity) for quantity in (first, second))
        for working in _operations(mention, claim, first, second):
            try:
                formula = read_formula(working.format(one, other))
            except BadFormula:
                # As when the base is zero.
                continue
            operands = {abs(float(one)): first, abs(float(other)): second}
            outcome = _trial(formula, operands, mention, claim, stated)
            if isinstance(outcome, Calculation) and not outcome.doubt:
                return outcome
            fault = outcome if isinstance(outcome, Objection) else outcome.doubt
            if fault and fault.contradicts and not fault.reason.startswith("the formula"):
                objection = objection or replace(fault, is_exact=True)
    return objection


def _operations(mention: Mention, claim: str, first: Quantity, second: Quantity) -> Iterator[str]:
    is_percent = mention.figure.units == PERCENT and not first.is_percent
    if mention.figure.noun in MULTIPLE:
        yield from ["{0} / {1}"] * (base_of(first, second, claim) is second)
    elif is_difference(mention):
        if base_of(first, second, claim) is second and second.value:
            yield "({0} - {1}) / {1}" if is_percent else "{0} - {1}"
    elif is_percent:
        subject = label_terms(mention.before)
        is_part = 0 < first.value < second.value and first.row_terms & subject - second.row_terms
        yield from ["{0} / {1}"] * bool(is_part and not REST.search(mention.before.replace("margin", "")))
    elif SUM.search(claim) and first.is_cell and first.position <= second.position:
        yield "{0} + {1}"


def _is_picked_out(quantity: Quantity, mention: Mention, claim: str, stated: Sequence[Quantity]) -> bool:
    years = years_in(claim)
    if quantity.year and years and quantity.year not in (*years, *[years[0] - 1] * (len(years) == 1)):
        return False
    if not quantity.is_cell:
        is_quoted = any(own.figure.is_faithful_to(quantity.readings[0]) for own in mentions(claim))
        is_dated = bool(quantity.year and quantity.year in years) or quantity.is_baseline or quantity.readings[0].role
        return (
            bool(is_quoted or is_dated or quantity.row_terms & label_terms(claim)) and not quantity.readings[0].is_year
        )
    if quantity.is_percent and not {unit.dimension for unit in mention.figure.units} & {"points"}:
        return False
    is_whole = quantity.is_total and mention.figure.units == PERCENT and not is_difference(mention)
    return is_named(quantity, claim) or is_whole


def _trial(
    formula: Formula, operands: Mapping[float, Quantity], mention: Mention, claim: str, stated: Sequence[Quantity]
) -> Calculation | Objection:
    used = list(operands.values())
    constants = [number for number in formula.numbers if number not in operands]
    if not used or len(constants) > _MOST_CONSTANTS or any(formula.numbers.count(number) > 2 for number in operands):
        return Objection("the formula must work on the source's figures, each at most twice, with few constants")
    try:
        result = _result(formula, operands, mention, claim)
    except BadFormula as error:
        return Objection(str(error))
    value = float(result.value)
    # Operands written in different scales are shown in full, or the working would not add up.
    scales = {(one.dimension, round(abs(one.value) / number, 6)) for number, one in operands.items() if number}
    is_mixed = len(scales) > len({dimension for dimension, _ in scales}) and not constants
    in_full = {number: abs(one.value) for number, one in operands.items() if is_mixed}
    shown = f"{formula.shown(in_full)} = {_shown(result, mention.figure, formula.value(in_full))}"
    claimed = replace(mention.figure, value=abs(mention.value), noun="")
    if not claimed.is_faithful_to(replace(result, value=abs(value))) or (claimed.units == PERCENT) != (
        result.units == PERCENT
    ):
        return Objection(f"the formula gives {_shown(result, None, value)}, not {mention.figure.text}", True)
    is_plain = all(number in _SCALES or number == 1 for number in constants)
    objection = gravest(
        _wrong_year(used, mention, claim),
        _wrong_row(used, mention, claim, [one for one in stated if one.is_cell]),
        _wrong_sentence(used, claim, stated),
        _not_computed(used, mention, claim, stated),
        wrong_operation(formula, used if is_plain else [], mention, claim, value),
    )
    return objection if objection and objection.is_exact else Calculation(mention, tuple(used), shown, objection)


def _result(formula: Formula, operands: Mapping[float, Quantity], mention: Mention, claim: str) -> Figure:
    """By the operands' true sizes, so that it is no matter in which scale the formula writes them."""
    used = list(operands.values())
    constants = set(formula.numbers) - set(operands)
    converts = bool(constants & {*_CALENDAR, 1024.0, 8.0}) and any(one.dimension in ("time", "data") for one in used)
    per = {own.value for own in mentions(claim) if own.before.endswith("per ")}
    values = {number: 1.0 for number in constants if number in _SCALES and number not in per}
    units: dict[str, Unit] = {}
    for number, one in operands.items():
        values[number] = abs(one.value) / (100 if one.is_percent else 1)
        for unit in one.readings[0].units[:1]:
            first = units.setdefault(one.dimension, unit)
            values[number] *= 1 if converts else unit.factor / first.factor
    value = formula.value(values)
    dimensions = {unit.dimension for unit in mention.figure.units} or {"points"} & {f"{mention.figure.noun}s"}
    degrees = _degrees(formula, operands, values, is_ratio="percent" in dimensions)
    if not any(degrees.values()):
        if all(one.is_percent for one in used) and len(used) > 1 and formula.subtracts and "/" not in formula.text:
            return Figure(
                "", 100 * value, units=POINTS if is_difference(mention) or "points" in dimensions else PERCENT
            )
        if dimensions & {"percent", "points"}:
            return Figure("", 100 * value, units=POINTS if "points" in dimensions else PERCENT)
        if dimensions:
            raise BadFormula(f"the formula gives a ratio, not {mention.figure.text}")
        return Figure("", value)
    kept = next((unit for dimension, unit in units.items() if degrees.get(dimension) == 1), None)
    return Figure("", value, units=(kept,) if kept and not (converts and kept.dimension in ("time", "data")) else ())


def _degrees(
    formula: Formula, operands: Mapping[float, Quantity], values: Mapping[float, float], *, is_ratio: bool
) -> dict[str, int]:
    """The power of each dimension in the result, found by doubling its operands. Adding a constant has no power."""
    value = formula.value(values)
    sized = {number: one.dimension for number, one in operands.items() if not one.is_percent}
    # A figure with no unit beside it may share that of the others.
    groupings = [sized, {number: dimension or max(sized.values()) for number, dimension in sized.items()}]
    moves = any(
        not math.isclose(formula.value({**values, number: 1.01 * values[number]}), value) for number in operands
    )
    for dimensions in groupings[:: -1 if is_ratio else 1] if moves and value else []:
        powers = {}
        for dimension in set(dimensions.values()):
            doubled = {number: 2 * values[number] for number in dimensions if dimensions[number] == dimension}
            powers[dimension] = math.log2(abs(formula.value({**values, **doubled}) / value) or 3)
        if all(math.isclose(power, round(power), abs_tol=1e-12) for power in powers.values()):
            return {dimension: round(power) for dimension, power in powers.items()}
    raise BadFormula("the formula must compute from the source's figures, and add only figures of one kind")


def _wrong_year(used: Sequence[Quantity], mention: Mention, claim: str) -> Objection | None:
    dated = [one for one in used if one.year]
    others = {own.year for own in mentions(claim) if own != mention}
    years, have = set(years_in(claim)), {one.year for one in dated if one.year}
    if not dated:
        return None
    if len(dated) == 2 and len(have) == 2 and all(one.is_cell for one in dated):
        first, second = dated
        if first.row_terms != second.row_terms and not (
            is_named(first, claim) and is_named(second, claim) and have <= years
        ):
            return Objection(f"{first.written} is {first.place}, but {second.written} is {second.place}", True)
    if not years:
        return None
    allowed = set(range(min(years), max(years) + 1)) if len(dated) > 2 else set(years)
    if len(years) == 1 and (is_difference(mention) or "average" in claim):
        is_start = re.search(r"\b(?:from|since|than|over|with|versus|against) (?:in |fiscal )?\d{4}", standard(claim))
        allowed |= {max(have)} if is_start else {min(years) - 1}
    if wrong := next((one for one in dated if one.year not in allowed), None):
        # A sentence may leave one of the two years that it compares unsaid.
        is_exact = wrong.is_cell or len(years) > 1 or not years & have
        reason = f"{wrong.written} is for {wrong.year}; use the figure for {max(years - have or years)}"
        return Objection(reason, True, is_exact)
    if len(dated) == len(used) and (unused := years - have - others):
        return Objection(f"its figures are not those for {min(unused)}", True)
    return None


def _wrong_row(used: Sequence[Quantity], mention: Mention, claim: str, cells: Sequence[Quantity]) -> Objection | None:
    ours = [one for one in used if one.is_cell]
    if not ours:
        return None
    said = claim if len(mentions(claim)) == 1 or not mention.lead else mention.lead
    if len({(one.row, one.column_terms) for one in ours}) == 1:
        rival = better_named(ours[0], cells, mention.clause, said)
        return in_place_of(ours[0], rival, said) if rival else None
    covered = frozenset().union(*(one.terms | label_terms(one.caption) for one in ours))
    for one in ours:
        # The words that name the other operands are spoken for.
        taken = frozenset().union(*(other.terms for other in ours if other != one)) - one.terms
        rest = " ".join(word for word in said.split() if not label_terms(word) or not label_terms(word) <= taken)
        rival = better_named(one, [cell for cell in cells if cell not in ours], rest, rest)
        if rival and (
            rival.terms & label_terms(rest) - covered
            or not (RATIO.search(claim) or REST.search(claim) or len(ours) > 2)
        ):
            return in_place_of(one, rival, rest)
    return None


def _wrong_sentence(used: Sequence[Quantity], claim: str, stated: Sequence[Quantity]) -> Objection | None:
    """In prose: another sentence has all the claim's words that the operands' has, more besides, and figures too."""
    if len({one.position for one in used}) > 1 or any(one.is_cell for one in used):
        return None
    said: dict[int, set[str]] = {}
    alike = [one for one in stated if not one.is_cell and one.dimension == used[0].dimension and one.row]
    for one in alike:
        said.setdefault(one.position, set()).update(one.row_terms & label_terms(claim))
    ours, named = said.get(used[0].position, set()), label_terms(" ".join(names(claim)))
    for position, theirs in said.items():
        if (
            theirs > ours
            and (theirs - ours) & named
            and sum(one.position == position for one in alike) >= len(used) > 1
        ):
            return Objection(f"{used[0].written} in the formula is a figure of something else", is_exact=False)
    return None


def _not_computed(
    used: Sequence[Quantity], mention: Mention, claim: str, stated: Sequence[Quantity]
) -> Objection | None:
    """A sentence that simply names a cell must give that cell's figure, whatever a formula comes to."""
    cell = meant_cell(mention, claim, [one for one in stated if one.is_cell])
    if not cell or not is_named(cell, claim) or is_difference(mention) or mention.figure.noun in MULTIPLE:
        return None
    is_sum_of_named = len({one.row_terms for one in used}) == len(used) > 1 and all(
        is_named(one, claim) for one in used
    )
    if is_sum_of_named or mention.figure.per or any(words.search(claim) for words in (SUM, RATIO, REST, _EACH)):
        return None
    if (cell.is_percent and cell.is_change) or len(set(years_in(claim))) > 1:
        return None
    return Objection(f"{cell.place} is {cell.noted} in the table; say what the formula computes", True)


def _is_constant(number: float, formula: Formula, claim: str, stated: Sequence[Quantity]) -> bool:
    """A constant needs a reason, or any figure could be reached."""
    years = years_in(claim)
    span = max(years) - min(years) if years else 0
    counts = {formula.text.count("+") + 1, *([span, span + 1] if span else [])}
    counts |= {int(own.value) for own in mentions(claim) if own.figure.in_words}
    dimensions = {unit.dimension for own in mentions(claim) for unit in own.figure.units}
    return (
        number in (1, *_SCALES, *counts)
        or (number in _CALENDAR and bool(_PERIOD.search(claim)))
        or (number in (8, 1024) and bool({"data", "bits"} & (dimensions | {one.dimension for one in stated})))
    )


def _is_written(number: float, quantity: Quantity) -> bool:
    value = abs(quantity.value)
    scales = (1, 100) if quantity.is_percent else (1, 1e3, 1e6, 1e9, 1e12) if value >= 1e3 else (1,)
    smaller_units = (
        (1e-3, 1e-6, 2**-10) if quantity.dimension in ("data", "length", "mass", "power", "energy", "time") else ()
    )
    return any(math.isclose(number * scale, value, rel_tol=1e-9) for scale in (*scales, *smaller_units))


def _as_written(quantity: Quantity) -> str:
    return f"{quantity.value / quantity.readings[0].scale:.6f}".rstrip("0").rstrip(".")


def _rank(quantity: Quantity, claim: str) -> tuple[bool, bool, tuple[float, ...]]:
    return (quantity.year in years_in(claim), quantity.is_cell, fit(quantity, claim))


def _shown(result: Figure, claimed: Figure | None, plain: float) -> str:
    """In the formula's own scale where the figure agrees, and in full where it does not."""
    value = float(result.value)
    if result.units in (PERCENT, POINTS):
        digits = max(1, -round(math.log10(claimed.step))) if claimed else 1
        return f"{value:,.{digits}f}{'%' if result.units == PERCENT else ' percentage points'}"
    if claimed:
        is_rescaled = any(math.isclose(plain * scale, value) for scale in (1e3, 1e6, 1e9, 1e12))
        value = plain if is_rescaled else value
    scale, word = next(
        ((size, word) for size, word in ((1e9, " billion"), (1e6, " million")) if abs(value) >= size and not claimed),
        (1, ""),
    )
    return f"{value / scale:,.3f}".rstrip("0").rstrip(".") + word
