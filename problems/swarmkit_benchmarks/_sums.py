"""Sums along rows, whose bits do not depend on how many rows there are."""

import numpy as np

from swarmkit import Array, compiled

# einsum is quicker on rows up to this long. On longer ones, its bits may vary with the row count.
_SHORT_ROW = 1024


def total(terms: Array) -> Array:
    """Add up each row of (points, dim)."""
    sums: Array = _short_sums(terms) if terms.shape[1] <= _SHORT_ROW else terms.sum(-1)
    return sums


@compiled("swarmkit_benchmarks._kernels")
def _short_sums(terms: Array) -> Array:
    sums: Array = np.einsum("pd->p", terms)
    return sums
