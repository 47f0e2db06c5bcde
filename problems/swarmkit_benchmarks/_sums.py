"""Sums along rows, whose bits do not depend on how many rows there are."""

import numpy as np

from swarmkit import Array, compiled

# einsum is quicker on rows up to this long. On longer ones, its bits may vary with the row count.
_SHORT_ROW = 1024


def total(terms: Array) -> Array:
    """Add up each row of (points, dim)."""
    points, dim = terms.shape
    sums = np.empty(points)  # a kernel fills an array sooner than it returns one
    if dim <= _SHORT_ROW:
        _short_sums(terms, sums)
    else:
        terms.sum(-1, out=sums)
    return sums


@compiled("swarmkit_benchmarks._kernels")
def _short_sums(terms: Array, sums: Array) -> None:
    np.einsum("pd->p", terms, out=sums)
