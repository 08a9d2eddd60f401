import pytest

from footnoted_tools.claims.checker import Checker
from footnoted_tools.claims.evidence import excerpts_of

PAGE = """# Orlen dam

The dam was completed in 1962. It stands 74 metres tall. Visitors can park by the north gate.

Most of the sensors were replaced in 2020. The board may raise the wall by two metres. Seepage rose after the flood.
The spillway is not safe in a storm. New gates will cost 41 million crowns.
"""


@pytest.fixture(params=["lexical", "nli"])
def check(request):
    checker = Checker(request.getfixturevalue("nli").infer if request.param == "nli" else None)
    return lambda claim, text=PAGE: checker.check(claim, excerpts_of(text))


@pytest.mark.parametrize(
    "claim",
    [
        "The Orlen dam was completed in 1962.",
        "The dam stands about 243 feet tall.",
        "The dam, completed in 1962, stands 74 metres tall.",
        "The dam was completed in 1962. New gates will cost 41 million crowns.",
    ],
)
def test_supported(check, claim):
    assert check(claim).verdict == "supported"


@pytest.mark.parametrize(
    ("claim", "reason"),
    [
        ("New gates will cost 41 billion crowns.", "the source says 41 million, not 41 billion"),
        ("The spillway is safe in a storm.", "the source says no where it does not"),
        ("The dam was not completed in 1962.", "it says no where the source does not"),
        ("Seepage fell after the flood.", 'the source says "rose", not "fell"'),
        ("The board will raise the wall by two metres.", 'the source only says "may"'),
        ("All of the sensors were replaced in 2020.", 'the source says "most", not "all"'),
        ("The dam was completed in 1962 by Hydrocorp.", "the name Hydrocorp is not in the quote"),
        ("The dam was completed in 1962. It stands 90 metres tall.", "the source says 74 metres, not 90 metres"),
        ("Penguins dive deep.", "the source says nothing like it"),
    ],
)
def test_not_supported_with_the_reason(check, claim, reason):
    finding = check(claim)
    assert (finding.supported, finding.reason) == (False, reason)
    assert finding.score < 0.5


@pytest.mark.parametrize(
    ("claim", "evidence"),
    [
        ("The laser draws 5 MW.", "The laser draws 5 mW."),
        ("The link carries 100 MB/s.", "The link carries 100 Mb/s."),
        ("Run ls -R to list them.", "Run ls -r to list them."),
        ("The dose is 5 mg.", "The dose is 5 mg/kg."),
        ("The rent is 90 crowns a month.", "The rent is 90 crowns per week."),
        ("Unemployment rose by 5%.", "Unemployment rose to 5%."),
        ("The dam leaks badly.", "# Common myths\n\n- The dam leaks badly."),
        ("The dam leaks badly.", "The dam leaks badly. That claim is false."),
        ("The dam leaks badly.", "The dam leaks badly? Nobody has measured it."),
        ("The dam will close in May.", "If the vote fails, the dam will close in May."),
    ],
)
def test_same_words_with_another_meaning(check, claim, evidence):
    assert not check(claim, evidence).supported


def test_sentence_is_found_in_a_long_page(check):
    filler = "".join(f"The crew checked valve {number} of the dam and wrote it in the log. " for number in range(3000))
    text = f"{filler}\n\nDivers found cracks in the east wall.\n\n{filler}"
    finding = check("Cracks were found in the east wall by divers.", text)
    assert finding.supported
    assert excerpts_of(text)[finding.excerpts[0]].text == "Divers found cracks in the east wall."


GERMAN = "Die Strecke ist 11,5 Kilometer lang und wurde nach vier Jahren eröffnet."


@pytest.mark.parametrize(
    ("claim", "evidence", "verdict"),
    [
        (GERMAN, GERMAN, "supported"),
        (GERMAN.replace("wurde", "wurde nicht"), GERMAN, "unchecked"),
        (GERMAN.replace("11,5", "17,5"), GERMAN, "contradicted"),
        ("The line is 11.5 kilometres long.", GERMAN, "unchecked"),
        ("The line was opened after 4 years.", GERMAN, "unchecked"),
        ("The line is about 7 miles long.", GERMAN, "unchecked"),
        ("Die neuen Tore werden 41 Millionen Kronen kosten.", PAGE, "unchecked"),
        (
            "Die neuen Tore werden 580 Millionen Kronen kosten.",
            "The new gates will cost 41 million crowns.",
            "contradicted",
        ),
        ("Zaporę ukończono w 1962 roku.", PAGE, "unchecked"),
        ("Die Tore kosten 41 Milliarden Kronen.", "Die Tore kosten 41 Millionen Kronen.", "contradicted"),
        ("新闸门将耗资4100万克朗。", PAGE, "unchecked"),
    ],
)
def test_other_languages_get_no_false_support_and_no_false_rejection(check, claim, evidence, verdict):
    assert check(claim, evidence).verdict == verdict


@pytest.mark.parametrize(
    ("claim", "supported"),
    [
        ("Construction of the dam finished in 1962.", True),
        ("The spillway is dangerous during a storm.", True),
        ("The sensors replaced the wall in 2020.", False),
        ("The dam was completed in 2020.", False),
    ],
)
def test_model_sees_what_words_alone_cannot(nli, claim, supported):
    assert Checker(nli.infer).check(claim, excerpts_of(PAGE)).supported == supported
