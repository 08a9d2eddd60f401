"""The trials of resilience by name, each with its number of runs or calls."""

from collections.abc import Callable
from functools import partial

from footnoted_evals.benchmarks import crowd, failures, kills, scaling
from footnoted_evals.benchmarks.stage import Report

COUNTS = {"kills": 100, "failures": 200, "clients": 2000, "workers": 100}


def trial_named(name: str, *, local_models: bool) -> Callable[..., Report]:
    if name == "workers":
        return scaling.trial
    trials = {"kills": kills.trial, "failures": failures.trial, "clients": crowd.trial}
    return partial(trials[name], local_models=local_models)
