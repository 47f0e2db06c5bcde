"""The package's kernels. Each gives the bits of the numpy function of its name."""

import numpy as np
from numpy.typing import NDArray

from swarmkit import Array
from swarmkit_evolution._cmaes_strategy import FARTHEST, MARGIN


def current_to_pbest(
    pool: Array, picks: NDArray[np.intp], factor: Array, weight: float, lower: Array, upper: Array
) -> Array:
    size, dim = len(factor), pool.shape[1]
    mutants = np.empty((size, dim))
    for own in range(size):
        elite, first, second = picks[0, own], (own + 1 + picks[1, own]) % size, picks[2, own]
        second += second >= min(own, first)
        second += second >= max(own, first)
        for d in range(dim):
            x = pool[own, d]
            step = weight * (pool[elite, d] - x) + (pool[first, d] - pool[second, d])
            mutant = x + factor[own] * step
            wall = np.minimum(np.maximum(mutant, lower[d]), upper[d])
            mutants[own, d] = mutant if wall == mutant else x + (wall - x) / 2
    return mutants


def fold(points: Array, lower: Array, upper: Array, width: Array) -> Array:
    folded = points.copy()
    span = 1 + 2 * MARGIN
    for p in range(len(points)):
        for d in range(len(width)):
            share = (points[p, d] - lower[d]) / width[d]
            if abs(share - 0.5) <= 0.5 - MARGIN:
                continue
            along = np.fmin(abs(share + MARGIN), FARTHEST) % (2 * span)
            along = min(along, 2 * span - along)
            depth = min(along, span - along)
            gap = depth * depth / (4 * MARGIN) if depth < 2 * MARGIN else depth - MARGIN
            gap *= width[d]
            folded[p, d] = lower[d] + gap if along < span / 2 else upper[d] - gap
    return folded
