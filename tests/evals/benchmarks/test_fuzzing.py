"""A short run of the fuzzer on fixed seeds. To reproduce a fault: evals/scripts/fuzz_parsers.py --help."""

from dataclasses import replace

import pytest

from footnoted_evals.benchmarks.fuzzing.targets import TARGETS, make_case

SIZE = 2000
COUNTS = dict.fromkeys(TARGETS, 30) | {"draft": 80, "formula": 80, "report": 60, "pdf": 50, "docx": 80, "html": 80}


@pytest.mark.parametrize("target", TARGETS)
def test_any_input_gives_a_result_or_a_refusal(target):
    outcomes = []
    for seed in range(COUNTS[target]):
        try:
            outcomes.append(make_case(target, seed, SIZE).run())
        except Exception as error:
            error.add_note(f"Reproduce with: fuzz_parsers.py {target} --seed {seed} --size {SIZE} --reproduce FILE")
            raise
    # Otherwise the grammar no longer gets past the library, to our own code.
    assert outcomes.count("read") > len(outcomes) / 2


@pytest.mark.parametrize("target", TARGETS)
def test_a_seed_gives_its_own_input_and_always_the_same(target):
    assert make_case(target, 1, SIZE).data == make_case(target, 1, SIZE).data != make_case(target, 2, SIZE).data


def test_a_bug_that_a_reader_passes_off_as_damage_is_a_fault(monkeypatch):
    case = next(case for seed in range(20) if (case := make_case("pptx", seed, SIZE)).sample.is_sound)
    monkeypatch.setattr("footnoted_tools.reading.slides._slide", lambda number, slide: slide.misspelt)
    with pytest.raises(AssertionError, match="a sound file is called damaged"):
        case.run()
    assert replace(case, sample=replace(case.sample, is_sound=False)).run() == "refused"
