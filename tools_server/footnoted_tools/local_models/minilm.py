"""Two six-layer BERT models that read English: one scores a text against a query, the other embeds a text."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.resources import files
from pathlib import Path

import numpy as np

from footnoted_tools.local_models.cache import ModelSource, opened
from footnoted_tools.local_models.runtime import (
    Array,
    Checkpoint,
    Table,
    in_runtime,
    open_graph,
    open_tokenizer,
    quantized,
)

LAYERS, HIDDEN, HEADS, EPSILON = 6, 384, 12, 1e-12
_START, _SEPARATOR = 101, 102
_QUERY_TOKENS, _TEXT_TOKENS = 64, 224
_DENSE = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "mix": "attention.output.dense",
    "up": "intermediate.dense",
    "down": "output.dense",
}
_NORMS = {"attention_norm": "attention.output.LayerNorm", "output_norm": "output.LayerNorm"}
_TABLES = ("word", "position", "token_type")


@dataclass(frozen=True)
class MiniLmSource:
    source: ModelSource
    role: str
    """Also the name of its graph."""
    prefix: str
    """Of the names in its checkpoint."""


RERANKER = MiniLmSource(
    ModelSource(
        repository="cross-encoder/ms-marco-MiniLM-L6-v2",
        revision="233902d25c440f23af6f7d6e94d2946bac0bee0a",
        sha256={
            "tokenizer.json": "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
            "model.safetensors": "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
        },
        megabytes=90,
        layout=1,
    ),
    role="reranker",
    prefix="bert.",
)
EMBEDDER = MiniLmSource(
    ModelSource(
        repository="sentence-transformers/all-MiniLM-L6-v2",
        revision="1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        sha256={
            "tokenizer.json": "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
            "model.safetensors": "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
        },
        megabytes=90,
        layout=1,
    ),
    role="embedder",
    prefix="",
)


def weights(checkpoint: Checkpoint, model: MiniLmSource) -> Iterator[tuple[str, Array]]:
    """In the order of the weights file."""
    for part in ("weight", "bias"):
        yield f"embedding_norm.{part}", checkpoint[f"{model.prefix}embeddings.LayerNorm.{part}"]
    for layer in range(LAYERS):
        stored = f"{model.prefix}encoder.layer.{layer}"
        for name, source in _DENSE.items():
            yield from quantized(f"{layer}.{name}", checkpoint[f"{stored}.{source}.weight"].T)
            yield f"{layer}.{name}.bias", checkpoint[f"{stored}.{source}.bias"]
        for name, source in _NORMS.items():
            for part in ("weight", "bias"):
                yield f"{layer}.{name}.{part}", checkpoint[f"{stored}.{source}.{part}"]
    for name, source in (("pooler", "bert.pooler.dense"), ("classifier", "classifier")) if model is RERANKER else ():
        yield f"{name}.weight", checkpoint[f"{source}.weight"].T
        yield f"{name}.bias", checkpoint[f"{source}.bias"]


class MiniLm:
    """One text at a time: in 8 bits, a result would depend on the rest of its batch. Threads may share it."""

    def __init__(self, model: MiniLmSource) -> None:
        folder = model.source.folder
        self._session = open_graph(folder / "graph.onnx")
        self._tokenizer = open_tokenizer(folder)
        self._words = Table(folder / "word.npy")
        self._positions, self._types = np.load(folder / "position.npy"), np.load(folder / "token_type.npy")

    def score(self, query: str, text: str) -> float:
        """The reranker's log-odds that the text answers the query: about -11 to 11."""
        first = [_START, *self._tokens(query, _QUERY_TOKENS), _SEPARATOR]
        return float(self._run(first, [*self._tokens(text, _TEXT_TOKENS), _SEPARATOR])[0])

    def embed(self, text: str) -> Array:
        """The embedder's vector, of length one."""
        vector = self._run([_START, *self._tokens(text, _TEXT_TOKENS), _SEPARATOR], [])
        return np.asarray(vector / np.linalg.norm(vector))

    def _run(self, first: list[int], second: list[int]) -> Array:
        embeddings = self._words[first + second] + self._positions[: len(first) + len(second)]
        embeddings[: len(first)] += self._types[0]
        embeddings[len(first) :] += self._types[1]
        with in_runtime():
            return np.ravel(self._session.run(None, {"embeddings": embeddings[None]})[0])

    def _tokens(self, text: str, most: int) -> list[int]:
        # In lower case, "[SEP]" is no longer the separator.
        plain = text[: 8 * most].lower().encode("utf-8", "replace").decode()
        return list(self._tokenizer.encode(plain, add_special_tokens=False).ids[:most])


def load_minilm(model: MiniLmSource, progress: Callable[[str], None]) -> MiniLm:
    return opened(model.source, model.role, partial(_prepare, model), lambda: MiniLm(model), progress)


def _prepare(model: MiniLmSource, downloads: dict[str, Path], folder: Path) -> None:
    checkpoint = Checkpoint(downloads["model.safetensors"])
    with (folder / "weights.bin").open("wb") as file:
        for _, array in weights(checkpoint, model):
            file.write(array.tobytes())
    for name in _TABLES:
        table = checkpoint[f"{model.prefix}embeddings.{name}_embeddings.weight"]
        np.save(folder / f"{name}.npy", table.astype(np.float16) if name == "word" else table)
    shutil.copyfile(downloads["tokenizer.json"], folder / "tokenizer.json")
    (folder / "graph.onnx").write_bytes((files("footnoted_tools.local_models") / f"{model.role}.onnx").read_bytes())
