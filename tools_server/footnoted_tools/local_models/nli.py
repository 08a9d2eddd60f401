"""The NLI model: does a premise entail a hypothesis?"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

from footnoted_tools.local_models.cache import ModelSource, opened
from footnoted_tools.local_models.deberta import MAX_TOKENS, Deberta, DebertaSource
from footnoted_tools.local_models.runtime import Array

# It has two outcomes, entailed or not. On real answers it ranks claims better than DeBERTa-v3-base-mnli-fever-anli.
NLI = ModelSource(
    repository="MoritzLaurer/deberta-v3-base-zeroshot-v2.0",
    revision="8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8",
    sha256={
        "tokenizer.json": "05402ffae6dd382a8491b1d29bfc139bec5d332662e86a026f433ce54c25c202",
        "model.safetensors": "6e8f2af78c828dcbd5243aac40fb87430376f0b8a9c288f4993df3ea3558d557",
    },
    megabytes=380,
    layout=1,
)
NLI_MODEL = DebertaSource(NLI, "nli.onnx", heads=12)
_HYPOTHESIS_TOKENS = 200


@dataclass(frozen=True)
class Inference:
    entailment: float
    """The log of the odds."""
    state: Array = field(repr=False)
    """The last layer's view of the pair, which holds more than the outcome does."""


Infer = Callable[[str, str], Inference]


class Nli:
    def __init__(self) -> None:
        self._model = Deberta(NLI_MODEL)
        self.infer = lru_cache(maxsize=2048)(self._infer)

    def is_name(self, word: str) -> bool:
        """The vocabulary is in order of frequency, and a name is commoner with its capital than without."""
        capital, small = (self._model.tokens(form) for form in (word.capitalize(), word.lower()))
        if len(small) == 1:
            return len(capital) == 1 and capital < small
        # A word that it lacks is a name, unless it is inflected, as "Mitigations" is.
        return len(capital) <= len(small) and not word.endswith(("s", "ing"))

    def _infer(self, premise: str, hypothesis: str) -> Inference:
        second = self._model.tokens(hypothesis)[:_HYPOTHESIS_TOKENS]
        first = self._model.tokens(premise)[: MAX_TOKENS - 3 - len(second)]
        (entailed, not_entailed), state = self._model.run(first, second)
        return Inference(float(entailed - not_entailed), state)


def contradiction(infer: Infer, premise: str, hypothesis: str) -> float:
    """The log of the odds that the premise rules the hypothesis out, which is to entail its denial."""
    opening = hypothesis[:1].lower() if hypothesis[1:2].islower() else hypothesis[:1]
    return infer(premise, f"It is false that {opening}{hypothesis[1:]}").entailment


def load_nli(progress: Callable[[str], None]) -> Nli:
    return opened(NLI, "checker's model", NLI_MODEL.prepare, Nli, progress)
