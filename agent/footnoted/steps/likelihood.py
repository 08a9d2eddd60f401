"""How likely each statement is to be evidence, by the trees in selection.json."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from footnoted.steps.signals import Match
from footnoted_tools.ranking.trees import Trees

TREES_FILE = Path(__file__).with_name("selection.json")


def likelihoods(found: Sequence[Match], *, reranked: bool) -> list[float]:
    if not found:
        return []
    names, trees = _fitted("reranked" if reranked else "lexical")
    return list(trees.probability(np.array([[match.signals[name] for name in names] for match in found], dtype=float)))


@cache
def _fitted(kind: str) -> tuple[list[str], Trees]:
    fitted = json.loads(TREES_FILE.read_text())[kind]
    return fitted["signals"], Trees.of(fitted["trees"])
