import pytest

from footnoted_tools.claims.evidence import excerpts_of
from tests.tools_server.claims.samples import FEES, GATES, GATES_IN_PROSE, PAY, RESULTS, ROUND, SEGMENTS

LIMITS = excerpts_of("The sort buffer defaults to 4 MB. The rebuild buffer defaults to 64 MB.")
RATES = excerpts_of("The margin was 21.4% in 2024 and 22.5% in 2023.")
DATES = excerpts_of("Work on the dam began in 1962. The dam opened in 1974.")


@pytest.mark.parametrize(
    ("claim", "working", "evidence", "shown"),
    [
        ("Revenue rose 9.3% from 2022 to 2024.", "(8140 - 7450) / 7450", RESULTS, "(8,140 - 7,450) / 7,450 = 9.3%"),
        ("Revenue rose 9.3% from 2022 to 2024.", "($8,140 − $7,450) ÷ $7,450 × 100 = 9.3%", RESULTS, "= 9.3%"),
        ("Revenue rose about 9% between 2022 and 2024.", "8140/7450 - 1", RESULTS, "8,140 / 7,450 - 1 = 9.3%"),
        ("Revenue fell by $880 million in 2024.", "9020 - 8140", RESULTS, "9,020 - 8,140 = 880"),
        ("Revenue fell by $0.88 billion in 2024.", "(8140 - 9020) / 1000", RESULTS, "= -0.88"),
        ("Gross margin was 15.1% in 2024.", "1228 / 8140", RESULTS, "1,228 / 8,140 = 15.1%"),
        ("Revenue averaged $8.2 billion from 2022 to 2024.", "(8140 + 9020 + 7450) / 3", RESULTS, "= 8,203.333"),
        ("The number of stores fell by 41 between 2022 and 2024.", "352 - 311", RESULTS, "= 41"),
        ("Ferries made up 55% of net sales in 2024.", "3410 / 6200", SEGMENTS, "= 55.0%"),
        ("Freight and Ports together had net sales of $2,790 million in 2024.", "1950 + 840", SEGMENTS, "= 2,790"),
        ("Freight's operating loss narrowed by $55 million in 2024.", "130 - 75", SEGMENTS, "= 55"),
        ("Freight's operating income improved by $55 million in 2024.", "-75 - (-130)", SEGMENTS, "= 55"),
        ("Ports earned $55 million more operating income than Ferries in 2024.", "440 - 385", SEGMENTS, "= 55"),
        ("The operating margin of Ports was 52% in 2024.", "440 / 840", SEGMENTS, "= 52.4%"),
        ("Repair costs 1.5 million crowns a year.", "12 / 8", GATES, "12 / 8 = 1.5"),
        ("Repair costs 1.5 million crowns a year.", "12 / 8", GATES_IN_PROSE, "12 / 8 = 1.5"),
        ("Replacement lasts five times as long as repair.", "40 / 8", GATES_IN_PROSE, "40 / 8 = 5"),
        ("The port's fees more than tripled from 2018 to 2022.", "130 / 40", FEES, "130 / 40 = 3.25"),
        ("The port's fees rose 225% from 2018 to 2022.", "(130 - 40) / 40", FEES, "= 225.0%"),
        ("The port handles 126 ships a week.", "18 * 7", FEES, "18 * 7 = 126"),
        ("Debt made up a quarter of Pellam's round.", "20 / 80", ROUND, "20 / 80 = 25.0%"),
        ("Pellam raised $60 million in equity.", "80 - 20", ROUND, "80 - 20 = 60"),
        ("Moreau earned $1.38 million more than Tanaka.", "1900000 - 520000", PAY, "= 1,380,000"),
        ("Moreau earned about 3.7 times as much as Tanaka.", "1.9 million / 520,000", PAY, "= 3.654"),
        ("The rebuild buffer's default is 16 times the sort buffer's.", "64 / 4", LIMITS, "= 16"),
        ("The margin fell by 1.1 percentage points in 2024.", "22.5 - 21.4", RATES, "= 1.1 percentage points"),
        ("Work on the dam took 12 years.", "1974 - 1962", DATES, "1974 - 1962 = 12"),
    ],
)
def test_computed_figure_passes_with_its_working(checker, claim, working, evidence, shown):
    finding = checker.check(claim, evidence, working)
    assert finding.supported, finding.reason
    assert finding.calculation.endswith(shown)


@pytest.mark.parametrize(
    ("claim", "working", "evidence", "reason"),
    [
        ("Revenue rose 19.3% from 2022 to 2024.", "(8140 - 7450) / 7450", RESULTS, "gives 9.3%, not 19.3%"),
        ("Revenue rose 21.1% from 2022 to 2024.", "(9020 - 7450) / 7450", RESULTS, "2023"),
        ("Revenue rose by $1,570 million from 2022 to 2024.", "9020 - 7450", RESULTS, "use the figure for 2024"),
        ("Revenue rose 8.5% from 2022 to 2024.", "(8140 - 7450) / 8140", RESULTS, "against where it started, 7,450"),
        ("Revenue rose by $880 million in 2024.", "9020 - 8140", RESULTS, "it fell from 9,020 to 8,140"),
        ("Revenue fell by $880 billion in 2024.", "9020 - 8140", RESULTS, "gives 880 million, not $880 billion"),
        ("Revenue fell by $382 million in 2024.", "1610 - 1228", RESULTS, "is Gross profit"),
        ("Gross margin was 13.6% in 2024.", "1228 / 9020", RESULTS, "9,020 is Revenue for 2023"),
        ("Gross margin was 4.9% in 2024.", "402 / 8140", RESULTS, "402 is Operating income"),
        ("Ferries made up 31% of net sales in 2024.", "1950 / 6200", SEGMENTS, "1,950 is Freight"),
        ("Ferries made up 56% of net sales in 2024.", "3100 / 5500", SEGMENTS, "is for 2023"),
        ("Ferries made up 51% of net sales in 2024.", "385 / 750", SEGMENTS, "Ferries for 2024 is $3,410"),
        ("Ferries earned $55 million more operating income than Ports in 2024.", "440 - 385", SEGMENTS, "below"),
        ("Tanaka's pay exceeded Moreau's by $1.38 million.", "1900000 - 520000", PAY, "below"),
        ("Tanaka earned $1.38 million more than Moreau.", "1900000 - 520000", PAY, "below"),
        ("Tanaka earned about 3.7 times as much as Moreau.", "1900000 / 520000", PAY, "the multiple is"),
        ("The port's fees rose by $170 million from 2018 to 2022.", "130 + 40", FEES, "subtracts nothing"),
        ("The port's fees rose 325% from 2018 to 2022.", "130 / 40", FEES, "subtracts nothing"),
        ("The port's fees fell by $90 million from 2018 to 2022.", "130 - 40", FEES, "it rose"),
        ("Debt made up 75% of Pellam's round.", "(80 - 20) / 80", ROUND, "the share of the rest"),
        ("The margin fell by 1.1% in 2024.", "22.5 - 21.4", RATES, "1.1 percentage points, not 1.1%"),
        ("The margin rose by 1.1 percentage points in 2024.", "22.5 - 21.4", RATES, "it fell"),
    ],
)
def test_wrong_working_is_refused_by_rule(checker, claim, working, evidence, reason):
    finding = checker.check(claim, evidence, working)
    assert (finding.supported, finding.by_rule) == (False, True), finding
    assert reason in finding.reason


@pytest.mark.parametrize(
    ("figure", "working"),
    [
        ("$9,999 million", "9999"),
        ("$9,999 million", "9999 * 8140 / 8140"),
        ("$9,999 million", "8140 + 1859"),
        ("$8,240 million", "8140 + 100"),
        ("$24,420 million", "8140 * 3"),
        ("$16,280 million", "8140 + 8140"),
        ("$8,140 billion", "8140 * 1000"),
        ("$9,368 million", "8140 + 1228"),
        ("$6,912 million", "8140 - 1228"),
        ("$17,160 million", "8140 + 9020"),
        ("$100 million", "8140 / 8140 * 100"),
    ],
)
def test_formula_launders_no_figure(checker, figure, working):
    assert not checker.check(f"Revenue was {figure} in 2024.", RESULTS, working).supported


@pytest.mark.parametrize(
    "working",
    ["__import__('os')", "9 ** 9 ** 9", "8140 / 0", "(8140 - 7450", "1+" * 5000 + "1", "(" * 140 + "1+1", "8140 // 2"],
)
def test_bad_formula_is_refused_with_a_reason(checker, working):
    finding = checker.check("Revenue rose 9.3% from 2022 to 2024.", RESULTS, working)
    assert (finding.supported, finding.by_rule) == (False, True)
    assert finding.reason.startswith("the formula")


@pytest.mark.parametrize(
    ("true", "false", "evidence"),
    [
        ("Revenue rose 9.3% from 2022 to 2024.", "Revenue rose 9.3% from 2022 to 2023.", RESULTS),
        ("Gross profit fell by $382 million in 2024.", "Gross profit rose by $382 million in 2024.", RESULTS),
        ("Ferries made up 55% of net sales in 2024.", "Freight made up 55% of net sales in 2024.", SEGMENTS),
        ("Debt made up 25% of the $80 million round.", "Debt made up 75% of the $80 million round.", ROUND),
    ],
)
def test_one_obvious_operation_needs_no_formula(checker, true, false, evidence):
    assert checker.check(true, evidence).calculation
    assert not checker.check(false, evidence).supported


def test_formula_in_another_language_is_held_to_its_digits(checker):
    claim = "Die Gebühren des Hafens stiegen in diesen Jahren um 225 Prozent."
    assert checker.check(claim, FEES, "(130 - 40) / 40").verdict == "unchecked"
    assert checker.check(claim.replace("225", "325"), FEES, "(130 - 40) / 40").verdict == "contradicted"
    assert checker.check(claim, FEES, "(325 - 100) / 100").reason.startswith("325 in the formula is not in the source")


@pytest.mark.parametrize("base", ["0", "0.0000001"])
def test_a_multiple_of_a_base_that_no_formula_can_hold_is_not_supported(checker, base):
    evidence = excerpts_of(f"| | 2019 | 2020 |\n|---|---|---|\n| Revenue | {base} | 150 |")
    assert not checker.check("Revenue in 2020 was 3 times that of 2019.", evidence).supported
