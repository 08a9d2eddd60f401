"""Embeddings in 8 bits, a quarter of their size. A cosine moves by about 0.001."""

import numpy as np

from footnoted_tools.local_models.minilm import HIDDEN
from footnoted_tools.local_models.runtime import Array

RECORD = np.dtype([("scale", "<f4"), ("values", "i1", HIDDEN)])
"""A scale of zero stands for a vector that is not made yet."""
# Small enough to stay in the processor's cache once it is widened to floats.
_CHUNK = 512


def packed(vector: Array) -> bytes:
    values = np.rint(vector * (127 / abs(vector).max()))
    return np.array((1 / np.linalg.norm(values), values), RECORD).tobytes()


def similarities(records: Array, query: Array) -> Array:
    """The cosine of each record with the query; NaN where there is no vector."""
    values, scales = records["values"], records["scale"]
    products = np.empty(len(records), np.float32)
    for start in range(0, len(records), _CHUNK):
        # Not `@`: BLAS would start a thread for each core, and round differently with their number.
        products[start : start + _CHUNK] = np.einsum("ij,j", values[start : start + _CHUNK].astype(np.float32), query)
    return np.where(scales > 0, products * scales, np.nan)
