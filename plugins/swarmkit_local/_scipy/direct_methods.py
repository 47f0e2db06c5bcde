"""scipy's Powell and Nelder–Mead searches, which need no gradients."""

import math
from collections.abc import Callable

import numpy as np

from swarmkit import Array, Probe, Space

# Stands in for infinity. Powell's search cubes differences of values, which must not overflow.
_HUGE = 1e90
# Powell's first directions and the edges of the first simplex, as shares of the ranges.
_FIRST_DIRECTION, _FIRST_EDGE = 0.1, 0.05
# The probe ends a search, so scipy's own limit is put out of reach.
_UNLIMITED = 10**9
_BACK, _AHEAD = np.array(-1.0), np.array(1.0)  # numpy takes 0-d arrays faster than floats


def powell(probe: Probe, space: Space, start: Array, xtol: float = 1e-4) -> None:
    from scipy.optimize import minimize

    if count := int(np.count_nonzero(space.width)):
        # The evaluator keeps points in the box. scipy's own `bounds=` searches each whole line
        # afresh, and so usually ends at a worse point than it began.
        minimize(
            _merit(probe, space, start),
            np.zeros(count),
            method="Powell",
            options={"xtol": xtol, "direc": _FIRST_DIRECTION * np.eye(count), "maxfev": _UNLIMITED},
        )


def nelder_mead(probe: Probe, space: Space, start: Array) -> None:
    from scipy.optimize import minimize

    if count := int(np.count_nonzero(space.width)):
        lower_half = (start - space.lower < space.width / 2)[space.width > 0]
        inwards = np.where(lower_half, _FIRST_EDGE, -_FIRST_EDGE)
        minimize(
            _merit(probe, space, start),
            np.zeros(count),
            method="Nelder-Mead",
            options={
                "initial_simplex": np.vstack([np.zeros(count), np.diag(inwards)]),
                "adaptive": bool(count > 2),
                "xatol": 1e-11,
                "fatol": math.inf,
                "maxfev": _UNLIMITED,
            },
        )


def _merit(probe: Probe, space: Space, start: Array) -> Callable[[Array], float]:
    """Return one number that orders points as scores do, for a move in units of the ranges."""
    free = np.flatnonzero(space.width)
    origin, width = start[free], space.width[free]

    def merit(move: Array) -> float:
        # A move of more than one range ends on the same wall, and could overflow.
        point = moved = origin + np.fmin(np.fmax(move, _BACK), _AHEAD) * width
        if len(free) < len(start):
            point = start.copy()
            point[free] = moved
        sample = probe(point)
        if sample.violation:
            return _HUGE * (2 + math.log1p(min(sample.violation, 1e300)))
        return min(max(sample.value, -_HUGE), _HUGE)

    return merit
