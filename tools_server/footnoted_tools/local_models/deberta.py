"""DeBERTa-v3, which reads two texts together. The weights that its graph reads are made with numpy alone."""

import math
import shutil
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from footnoted_tools.local_models.cache import ModelSource
from footnoted_tools.local_models.runtime import (
    Array,
    Checkpoint,
    Table,
    in_runtime,
    open_graph,
    open_tokenizer,
    quantized,
)

_START, _SEPARATOR = 1, 2
LAYERS, HEAD_SIZE = 12, 64
BUCKETS, MAX_TOKENS, EPSILON = 256, 512, 1e-7
ROTATED = 128
_DENSE = {
    "query": "attention.self.query_proj",
    "key": "attention.self.key_proj",
    "value": "attention.self.value_proj",
    "mix": "attention.output.dense",
    "up": "intermediate.dense",
    "down": "output.dense",
}
_NORMS = {"attention_norm": "attention.output.LayerNorm", "output_norm": "output.LayerNorm"}
_SCALE = 1 / math.sqrt(3 * HEAD_SIZE)
_tokenizer: Any = None
_tokenizer_lock = threading.Lock()


@dataclass(frozen=True)
class DebertaSource:
    source: ModelSource
    graph: str
    """The name of its file in this package."""
    heads: int

    @property
    def hidden(self) -> int:
        return self.heads * HEAD_SIZE

    def prepare(self, downloads: dict[str, Path], folder: Path) -> None:
        """The graph is copied too, because onnxruntime reads weights only from a real file beside it."""
        checkpoint = Checkpoint(downloads["model.safetensors"])
        with (folder / "weights.bin").open("wb") as file:
            for _, array in weights(checkpoint, self):
                file.write(array.tobytes())
        np.save(folder / "embeddings.npy", checkpoint.stored("deberta.embeddings.word_embeddings.weight"))
        shutil.copyfile(downloads["tokenizer.json"], folder / "tokenizer.json")
        (folder / self.graph).write_bytes((files("footnoted_tools.local_models") / self.graph).read_bytes())


class Deberta:
    """One pair at a time: in 8 bits, a score would depend on the rest of its batch. Threads may share it."""

    def __init__(self, model: DebertaSource) -> None:
        folder = model.source.folder
        self._session = open_graph(folder / model.graph)
        self._tokenizer = _shared_tokenizer(folder)
        self._embeddings = Table(folder / "embeddings.npy")

    def tokens(self, text: str) -> list[int]:
        # A page must not be able to end its part of the pair with a "[SEP]" of its own.
        plain = text.encode("utf-8", "replace").decode().replace("[SEP]", " ").replace("[CLS]", " ")
        return list(self._tokenizer.encode(plain, add_special_tokens=False).ids)

    def run(self, first: list[int], second: list[int]) -> tuple[Array, Array]:
        """The logits, and the last layer's view of the pair. With their three marks, the tokens fit in MAX_TOKENS."""
        ids = [_START, *first, _SEPARATOR, *second, _SEPARATOR]
        rows = position_rows(len(ids))
        inputs = {
            "embeddings": self._embeddings[ids],
            "forward": rows,
            "backward": np.roll(rows[::-1], -1),
        }
        with in_runtime():
            logits, state = self._session.run(None, inputs)
        return logits[0], state[0]


def _shared_tokenizer(folder: Path) -> Any:
    """Every DeBERTa-v3 model has the same vocabulary, which takes 120 MB and half a second to load."""
    global _tokenizer
    with _tokenizer_lock:
        _tokenizer = _tokenizer or open_tokenizer(folder)
    return _tokenizer


def weights(checkpoint: Checkpoint, model: DebertaSource) -> Iterator[tuple[str, Array]]:
    """In the order of the weights file."""
    yield "rotation", rotation()
    for part in ("weight", "bias"):
        yield f"embedding_norm.{part}", checkpoint[f"deberta.embeddings.LayerNorm.{part}"]
    positions = checkpoint["deberta.encoder.rel_embeddings.weight"]
    positions = (positions - positions.mean(1, keepdims=True)) / np.sqrt(positions.var(1, keepdims=True) + EPSILON)
    positions = (
        positions * checkpoint["deberta.encoder.LayerNorm.weight"] + checkpoint["deberta.encoder.LayerNorm.bias"]
    )
    for layer in range(LAYERS):
        stored = f"deberta.encoder.layer.{layer}"
        for name, source in _DENSE.items():
            weight, bias = checkpoint[f"{stored}.{source}.weight"].T, checkpoint[f"{stored}.{source}.bias"]
            if name == "query":
                weight, bias = weight * _SCALE, bias * _SCALE
            if name in ("query", "key"):
                projected = (positions @ weight + bias).reshape(2 * BUCKETS, model.heads, HEAD_SIZE)
                yield f"{layer}.{name}.positions", projected.transpose(1, 0, 2)
            if name == "down":
                weight = (rotation() @ weight.reshape(-1, ROTATED, model.hidden)).reshape(weight.shape)
            yield from quantized(f"{layer}.{name}", weight)
            yield f"{layer}.{name}.bias", bias
        for name, source in _NORMS.items():
            for part in ("weight", "bias"):
                yield f"{layer}.{name}.{part}", checkpoint[f"{stored}.{source}.{part}"]
    for name, source in (("pooler", "pooler.dense"), ("classifier", "classifier")):
        yield f"{name}.weight", checkpoint[f"{source}.weight"].T
        yield f"{name}.bias", checkpoint[f"{source}.bias"]


def rotation() -> Array:
    """A Hadamard matrix, which is its own inverse.

    A few inner activations are hundreds of times the rest, and in 8 bits the rest would be lost. Rotating both the
    activations and the weights spreads those few out, and leaves their product as it was.
    """
    matrix: Array = np.ones((1, 1), np.float32)
    while len(matrix) < ROTATED:
        matrix = np.block([[matrix, matrix], [matrix, -matrix]])
    return matrix / math.sqrt(ROTATED)


def position_rows(tokens: int) -> Array:
    """The row of the position table for each distance from 1 - tokens to tokens. Far distances share rows."""
    distance, near = np.arange(1 - tokens, tokens + 1), BUCKETS // 2
    far = (
        np.ceil(np.log(np.maximum(abs(distance), near) / near) / math.log((MAX_TOKENS - 1) / near) * (near - 1)) + near
    )
    bucket = np.where(abs(distance) <= near, distance, np.sign(distance) * far)
    return np.asarray(np.clip(bucket + BUCKETS, 0, 2 * BUCKETS - 1), np.int64)
