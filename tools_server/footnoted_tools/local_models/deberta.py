"""The weights of DeBERTa-v3-base as `nli.onnx` reads them, made from a checkpoint with numpy alone."""

import math
from collections.abc import Iterator

import numpy as np

from footnoted_tools.local_models.runtime import Array, Checkpoint, quantized

LAYERS, HIDDEN, HEADS, HEAD_SIZE, INNER = 12, 768, 12, 64, 3072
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


def weights(checkpoint: Checkpoint) -> Iterator[tuple[str, Array]]:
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
                projected = (positions @ weight + bias).reshape(2 * BUCKETS, HEADS, HEAD_SIZE)
                yield f"{layer}.{name}.positions", projected.transpose(1, 0, 2)
            if name == "down":
                weight = (rotation() @ weight.reshape(-1, ROTATED, HIDDEN)).reshape(INNER, HIDDEN)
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
