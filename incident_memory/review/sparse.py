"""Row by row work on sparse matrices, without a loop."""

import numpy as np
from scipy.sparse import csr_array

from incident_memory.search.arrays import Floats, Ints, Mask


def with_values(matrix: csr_array, values: Floats | Mask) -> csr_array:
    return csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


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
