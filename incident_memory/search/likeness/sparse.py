"""Row by row work on sparse matrices, without a loop."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array

from incident_memory.search.index.arrays import Ints, Mask

_AT_ONCE = 5_000


def in_parts(count: int) -> list[slice]:
    """Working arrays are many times the size of the rows that they are about."""
    return [slice(start, start + _AT_ONCE) for start in range(0, count, _AT_ONCE)]


def with_values(matrix: csr_array | csc_array, values: NDArray[Any]) -> csr_array | csc_array:
    return type(matrix)((values, matrix.indices, matrix.indptr), matrix.shape)


def rows_of(matrix: csr_array) -> Ints:
    """The row of each stored value."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def largest(matrix: csr_array, count: int) -> Mask:
    """Which stored values are among the `count` largest of their row. None may be negative."""
    rows = rows_of(matrix)
    order = np.argsort(rows - matrix.data.astype(float) / (2 * matrix.data.max(initial=1e-9)), kind="stable")
    found = np.zeros(len(rows), bool)
    found[order] = np.arange(len(rows)) - matrix.indptr[rows] < count
    return found
