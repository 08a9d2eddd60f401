"""The NLI model: does a premise entail a hypothesis?"""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.resources import files
from pathlib import Path

import numpy as np

from footnoted_tools.local_models import deberta
from footnoted_tools.local_models.cache import ModelSource, opened
from footnoted_tools.local_models.runtime import THREADS, Array, Checkpoint, in_runtime, open_graph

NLI = ModelSource(
    repository="MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
    revision="6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
    sha256={
        "tokenizer.json": "05402ffae6dd382a8491b1d29bfc139bec5d332662e86a026f433ce54c25c202",
        "model.safetensors": "06d6fd89edd4f97816831626daafbdb0b029cf63bae8edc0bccab1d64e2e7707",
    },
    megabytes=380,
    layout=1,
)
_START, _SEPARATOR = 1, 2
_HYPOTHESIS_TOKENS = 200


@dataclass(frozen=True)
class Inference:
    entailment: float
    contradiction: float
    """Each is the log of the odds against the other two outcomes."""
    state: Array = field(repr=False)
    """The last layer's view of the pair, which holds more than the three outcomes do."""


def prepare(downloads: dict[str, Path], folder: Path) -> None:
    """The graph is copied too, because onnxruntime reads weights only from a real file beside it."""
    checkpoint = Checkpoint(downloads["model.safetensors"])
    with (folder / "weights.bin").open("wb") as file:
        for _, array in deberta.weights(checkpoint):
            file.write(array.tobytes())
    np.save(folder / "embeddings.npy", checkpoint.stored("deberta.embeddings.word_embeddings.weight"))
    shutil.copyfile(downloads["tokenizer.json"], folder / "tokenizer.json")
    (folder / "nli.onnx").write_bytes((files("footnoted_tools.local_models") / "nli.onnx").read_bytes())


class Nli:
    def __init__(self, folder: Path) -> None:
        from tokenizers import Tokenizer

        self._session = open_graph(folder / "nli.onnx", THREADS)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self._embeddings = np.load(folder / "embeddings.npy", mmap_mode="r")
        self.infer = lru_cache(maxsize=2048)(self._infer)

    def _infer(self, premise: str, hypothesis: str) -> Inference:
        """One pair at a time: in 8 bits, a score would depend on the rest of its batch."""
        second = self._tokens(hypothesis)[:_HYPOTHESIS_TOKENS]
        first = self._tokens(premise)[: deberta.MAX_TOKENS - 3 - len(second)]
        ids = [_START, *first, _SEPARATOR, *second, _SEPARATOR]
        rows = deberta.position_rows(len(ids))
        inputs = {
            "embeddings": self._embeddings[ids].astype(np.float32),
            "forward": rows,
            "backward": np.roll(rows[::-1], -1),
        }
        with in_runtime():
            logits, state = self._session.run(None, inputs)
        entailment, neutral, contradiction = logits[0]
        return Inference(
            float(entailment - np.logaddexp(neutral, contradiction)),
            float(contradiction - np.logaddexp(entailment, neutral)),
            state[0],
        )

    def _tokens(self, text: str) -> list[int]:
        # A page must not be able to end the premise with a "[SEP]" of its own.
        plain = text.encode("utf-8", "replace").decode().replace("[SEP]", " ").replace("[CLS]", " ")
        return list(self._tokenizer.encode(plain, add_special_tokens=False).ids)


def load_nli(progress: Callable[[str], None]) -> Nli:
    return opened(NLI, "checker's model", prepare, lambda: Nli(NLI.folder), progress)
