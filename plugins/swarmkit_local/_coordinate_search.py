"""A global search along each variable in turn, which solves separable problems outright."""

import math

import attrs
import numpy as np
from attrs.validators import ge, le
from numpy.typing import NDArray

from swarmkit import Array, Run, Scores
from swarmkit_local._search import Box, Multistart

_GRID_SHARE = 0.2
# Each round is one batch, with up to this many points of each sort.
_BRACKETS, _INTERVALS = 3, 2
# Differences below this share of the range, or of a typical value, are not worth a trial.
_NEGLIGIBLE = 1e-9
# A wide bracket may be deeper than its parabola, by this share of the height of its sides.
_SLACK = 0.5
# An interval is judged by how easily it could beat the best value by this share of a typical one.
_WANTED_GAIN = 0.02


@attrs.define(eq=False)
class Sweep:
    """A line search along each variable of `order`. It moves the box's best point.

    A step searches one variable, by the moves of Brent-STEP (Baudiš and Pošík 2015).

    Attributes:
        order: The indices of the box's variables that are still to be searched.
        effort: The most evaluations for one variable.
        done: Whether every variable has been searched.
    """

    order: NDArray[np.intp]
    effort: int
    done: bool = False

    def step(self, run: Run, box: Box, rng: np.random.Generator) -> None:
        """Search the next variable."""
        index, self.order = int(self.order[0]), self.order[1:]
        self.done = not len(self.order)
        base, integer = box.best_x.copy(), bool(box.integer[index])
        places = np.rint(base[[index]]) if integer else base[[index]]
        merits = _merits(box.best[None], reference := box.best)
        lower, upper, width = box.lower[index], box.upper[index], box.width[index]
        least_gap = (1.5 if integer else 0) / width + _NEGLIGIBLE
        if integer and width <= self.effort:
            fresh = np.arange(lower + 0.5, upper)
        else:
            count = max(int(_GRID_SHARE * self.effort), 2)
            grid = lower + width * (np.arange(count) + rng.random()) / count
            fresh = np.append(np.minimum(grid, upper), [lower, upper])
        while run.active[0]:
            if integer:
                fresh = np.rint(fresh.clip(lower + 0.5, upper - 0.5))
            fresh = np.setdiff1d(fresh, places)[: self.effort + 1 - len(places)]
            if not len(fresh):
                break
            points = np.tile(base, (len(fresh), 1))
            points[:, index] = fresh
            found = _merits(box.evaluate(run, points), reference)
            places, merits = np.append(places, fresh), np.append(merits, found)
            order = places.argsort()
            places, merits = places[order], merits[order]
            shares = _propose((places - lower) / width, merits, least_gap, run.batch)
            fresh = lower + width * shares


def _merits(scores: Scores, reference: Scores) -> Array:
    """Return the violations if the line starts from an infeasible point, else feasible values."""
    if scores.violation is None:
        return scores.value
    if reference.violation:
        return scores.violation
    return np.where(scores.violation > 0, np.inf, scores.value)


def _propose(x: Array, merits: Array, least_gap: float, batch: int) -> Array:
    """Return the next places to try, from sorted ones in [0, 1] and their merits."""
    finite = merits[np.isfinite(merits)] / 2  # halved, so that differences cannot overflow
    if len(x) < 3 or not len(finite) or finite.min() == finite.max():
        return np.empty(0)
    f = np.clip(merits / 2, finite.min(), finite.max())
    f = (f - finite.min()) / (finite.max() - finite.min())
    gaps = np.maximum(np.diff(x), 1e-18)
    typical = float(np.sort(f)[len(f) // 3]) or 1.0

    # The parabola through each three neighbours is f + tilt·d + bend·d², at d from the middle one.
    slopes = np.diff(f) / gaps
    bend = np.diff(slopes) / (gaps[:-1] + gaps[1:])
    tilt = slopes[:-1] + bend * gaps[:-1]
    brackets = np.flatnonzero((slopes[:-1] <= 0) & (slopes[1:] >= 0) & (bend > 0))
    shift = -tilt[brackets] / (2 * bend[brackets])
    drop = bend[brackets] * shift**2
    slack = _SLACK * bend[brackets] * gaps[brackets] * gaps[brackets + 1]
    bound = f[brackets + 1] - drop - slack
    open_ = (np.abs(shift) > _NEGLIGIBLE) & (bound < -_NEGLIGIBLE * typical)
    vertices = (x[brackets + 1] + shift)[open_][bound[open_].argsort()[:_BRACKETS]]

    # STEP: the curvature that a parabola over the interval needs to get below the best value.
    roots = np.sqrt(f + _WANTED_GAIN * typical)
    wide = np.flatnonzero(gaps > least_gap)
    curvatures = ((roots[:-1] + roots[1:]) / gaps)[wide]
    easiest = wide[curvatures.argsort()[: max(_INTERVALS, batch - len(vertices))]]
    return np.append(vertices, x[easiest] + gaps[easiest] / 2)


@attrs.frozen
class CoordinateSearch(Multistart):
    """A global line search along each variable in turn, which solves separable problems.

    Each line gets a grid, and then the two moves of Brent-STEP (Baudiš and Pošík 2015): to the
    vertex of a parabola, and into the interval that most easily could hide a better value.

    Attributes:
        evals_per_dim: The most evaluations for one variable's line, from 4 to 100,000.

    >>> import swarmkit
    >>> result = swarmkit.minimize(
    ...     "rastrigin(dim=3, shift=true)", optimizer="coordinate-search", max_evals=300, seed=0
    ... )
    >>> result.fun < 1e-8
    True
    """

    evals_per_dim: int = attrs.field(default=100, validator=[ge(4), le(100_000)])

    def begin(self, run: Run, box: Box, rng: np.random.Generator, start: Array) -> Sweep:
        if not box.best.value < math.inf:
            box.best_x = start
            box.evaluate(run, start[None])
        return Sweep(rng.permutation(box.dim), self.evals_per_dim)
