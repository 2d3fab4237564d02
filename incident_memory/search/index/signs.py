"""One bit for each number of a vector. In a large store they pick the few vectors that are worth multiplying out."""

import numpy as np
from numpy.typing import NDArray

from incident_memory.search.index.arrays import SAMPLE_STEP, Floats, Ints, Mask, sample_of

LEAST_RECORDS = 2_000
"""With fewer, reading every vector is about as quick."""
_FULL_SHORTLIST, _RECORDS_FOR_ONE_MORE = 1_000, 100
_SHARE_OF_A_SMALL_STORE = 1 / 6
_AT_ONCE = 8_192
Signs = NDArray[np.uint64]


def signs_of(vectors: Floats) -> Signs:
    """Whether each number is above its mean. A column a vector; empty for too few vectors."""
    if len(vectors) < LEAST_RECORDS or not vectors.shape[1]:
        return np.zeros((0, 0), np.uint64)
    mean = vectors.sum(axis=0) / max(np.count_nonzero(vectors[:, 0]), 1)  # A record without vectors has zeros.
    blocks = [_packed(vectors[start : start + _AT_ONCE] > mean) for start in range(0, len(vectors), _AT_ONCE)]
    return np.ascontiguousarray(np.concatenate(blocks).T)


def shortlist(signs: Signs, vector: Floats, among: Mask) -> Ints:
    """The rows whose signs differ least from the vector's. Only its larger half of numbers is asked, which say most."""
    sizes = np.abs(vector)
    wanted, asked = _packed(np.array([vector > 0, sizes >= np.sort(sizes)[len(sizes) // 2]]))
    differing, bits = np.zeros(signs.shape[1], np.uint16), np.empty(signs.shape[1], np.uint64)
    for word, own, mask in zip(signs, wanted, asked, strict=True):
        differing += np.bitwise_count(np.bitwise_and(np.bitwise_xor(word, own, out=bits), mask, out=bits))
    sample = sample_of(differing, among)
    length = min(int(len(among) * _SHARE_OF_A_SMALL_STORE), _FULL_SHORTLIST) + len(among) // _RECORDS_FOR_ONE_MORE
    place = length // SAMPLE_STEP
    return np.flatnonzero(among & (differing <= np.partition(sample, place)[place]) if place < len(sample) else among)


def _packed(bits: Mask) -> Signs:
    padding = np.zeros((len(bits), -bits.shape[1] % 64), bool)
    return np.packbits(np.concatenate([bits, padding], axis=1), axis=1).view(np.uint64)
