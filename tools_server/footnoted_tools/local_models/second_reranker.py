"""The second reranker, which reads English: does a text answer a query?

It orders real questions' passages better than the first, but takes three times as long, and scores a passage that is
far off the subject nearly as it does a close miss. So it reads only the first one's best, and decides no status.
"""

from collections.abc import Callable

from footnoted_tools.local_models.cache import ModelSource, opened
from footnoted_tools.local_models.deberta import Deberta, DebertaSource

SECOND_RERANKER = ModelSource(
    repository="mixedbread-ai/mxbai-rerank-xsmall-v1",
    revision="b5c6e9da73abc3711f593f705371cdbe9e0fe422",
    sha256={
        "tokenizer.json": "305674b4d785287feecfb5f73f24aa75e9b57c87c579cfe24fbd207987d4b4c4",
        "model.safetensors": "a29bc212faf59c136ad0fd5712ecd2346e7b32c44a25b690625bc9ecebb14b8f",
    },
    megabytes=150,
    layout=1,
)
SECOND_RERANKER_MODEL = DebertaSource(SECOND_RERANKER, "second_reranker.onnx", heads=6)
_QUERY_TOKENS, _TEXT_TOKENS = 64, 224
_LONGEST_TOKEN = 8


class CrossEncoder:
    def __init__(self) -> None:
        self._model = Deberta(SECOND_RERANKER_MODEL)

    def score(self, query: str, text: str) -> float:
        """The log-odds that the text answers the query: about -5 to 5."""
        logits, _ = self._model.run(self._tokens(query, _QUERY_TOKENS), self._tokens(text, _TEXT_TOKENS))
        return float(logits[0])

    def _tokens(self, text: str, most: int) -> list[int]:
        return self._model.tokens(text[: _LONGEST_TOKEN * most])[:most]


def load_cross_encoder(progress: Callable[[str], None]) -> CrossEncoder:
    return opened(SECOND_RERANKER, "second reranker", SECOND_RERANKER_MODEL.prepare, CrossEncoder, progress)
