"""Each trial, at its smallest."""

import sys

import pytest

from footnoted_evals.suite import EMBEDDED, Suite

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the trials fork, and read /proc")


@pytest.mark.parametrize(
    ("name", "count", "line"),
    [
        ("kills", 1, "| Equal to the undisturbed run when resumed | 1 |"),
        ("failures", 2, "| Tracebacks, and errors with no next step | 0 |"),
        ("clients", 12, "12 calls in"),
    ],
)
def test_a_trial_runs_and_reports(tmp_path, monkeypatch, name, count, line):
    from footnoted_evals.benchmarks import crowd, failures, resilience

    monkeypatch.setattr(failures, "DEADLINE", 4)
    # These two hang on the machine's load, and on a length that a test does not have.
    monkeypatch.setattr(failures, "ALLOWANCE", 60)
    monkeypatch.setattr(crowd, "MOST_GROWTH", 10)
    report = resilience.trial_named(name, local_models=False)(Suite.load(EMBEDDED), tmp_path, count=count)
    assert not report.problems
    assert line in str(report)
