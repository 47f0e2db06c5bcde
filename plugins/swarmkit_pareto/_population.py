"""Evaluated points, and which of them survive."""

from collections.abc import Callable
from typing import Self

import attrs
import numpy as np
from numpy.typing import NDArray

from swarmkit import Array, Mask, Scores, hypervolume_subset

Indices = NDArray[np.intp]
Choose = Callable[[Array, Array, int], Indices]
"""Given the values of those that survive for sure and of one more front, picks so many of that."""


@attrs.define(eq=False)
class Rows:
    """A record of arrays, which are indexed and joined together along their first axis."""

    def __getitem__(self, index: NDArray[np.intp | np.bool_] | slice) -> Self:
        return type(self)(*(array[index] for array in self._arrays()))

    def __add__(self, other: Self) -> Self:
        return type(self)(*map(np.concatenate, zip(self._arrays(), other._arrays(), strict=True)))

    def _arrays(self) -> tuple[Array, ...]:
        return attrs.astuple(self, recurse=False)


@attrs.define(eq=False)
class Population(Rows):
    """The points, (members, dim), of one run, with their (members, objectives) and violations."""

    points: Array
    values: Array
    violation: Array
    """Infinite for a point that has no value."""

    @classmethod
    def of(cls, points: Array, scores: Scores) -> "Population":
        assert scores.objectives is not None
        violation = 0.0 if scores.violation is None else scores.violation
        valued = np.isfinite(scores.objectives).all(1)
        return cls(points.copy(), scores.objectives.copy(), np.where(valued, violation, np.inf))

    def __len__(self) -> int:
        return len(self.points)

    def __setitem__(self, index: Indices, other: "Population") -> None:
        self.points[index], self.values[index] = other.points, other.values
        self.violation[index] = other.violation

    def scores(self) -> Scores:
        with np.errstate(over="ignore"):
            return Scores(self.values.sum(1), self.violation, self.values)

    def ranks(self) -> Indices:
        """Number the fronts from 0, by constrained domination (Deb and others 2002).

        After the feasible fronts come repeats of an earlier member's values, and then the
        infeasible members by their violation. Each of those has a rank to itself.
        """
        import moocore

        order = np.lexsort((*self.values.T, self.violation))
        values = self.values[order]
        distinct = self.violation[order] == 0
        distinct[1:] &= (values[1:] != values[:-1]).any(1)
        ranks = np.empty(len(self), dtype=np.intp)
        ranks[order] = len(self) + np.arange(len(self))
        if distinct.any():
            ranks[order[distinct]] = moocore.pareto_rank(values[distinct])
        return ranks

    def no_better_than(self, front: Array) -> Mask:
        """Mark the members whose values some row of `front` dominates or equals."""
        return np.asarray((front <= self.values[:, None]).all(-1).any(-1))

    def best(self, size: int, choose: Choose) -> tuple[Indices, Indices]:
        """Return the best `size` and their ranks. `choose` divides the front that does not fit."""
        ranks = self.ranks()
        order = ranks.argsort(kind="stable")
        if size < len(self) and ranks[order[size - 1]] == ranks[order[size]]:
            cut = ranks[order[size]]
            safe, last = order[: (ranks < cut).sum()], np.flatnonzero(ranks == cut)
            chosen = choose(self.values[safe], self.values[last], size - len(safe))
            order = np.concatenate([safe, last[chosen]])
        return order[:size], ranks[order[:size]]

    def survivors(self, size: int, choose: Choose) -> tuple["Population", Indices]:
        """Return those members themselves, and their ranks."""
        best, ranks = self.best(size, choose)
        return self[best], ranks


def normalised(values: Array) -> Array:
    """Scale each objective of finite (points, objectives) to run from 0 to 1."""
    above = values / 2 - values.min(0) / 2  # halved, so that no range overflows
    span = above.max(0)
    scaled: Array = above / np.where(span > 0, span, 1)
    return scaled


def crowding_distance(front: Array) -> Array:
    """Sum, over the objectives, the gap between a point's two neighbours. The ends get infinity.

    This is the measure of Deb, Pratap, Agarwal and Meyarivan (2002).
    """
    values = normalised(front).T
    rows, order = np.arange(len(values))[:, None], values.argsort(kind="stable")
    ordered, gaps = values[rows, order], np.full(values.shape, np.inf)
    gaps[rows, order[:, 1:-1]] = ordered[:, 2:] - ordered[:, :-2]
    distance: Array = gaps.sum(0)
    return distance


def least_crowded(safe: Array, front: Array, count: int) -> Indices:
    """Pick the points of a front with the most room."""
    return (-crowding_distance(front)).argsort(kind="stable")[:count]


def largest_hypervolume(safe: Array, front: Array, count: int) -> Indices:
    """Pick the points of a front that together dominate most."""
    return hypervolume_subset(front, count, quick=True)
