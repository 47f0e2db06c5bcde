"""What the differential evolutions share: their operators, and the course of a run."""

import abc
import math
from typing import Any, ClassVar, Protocol

import attrs
import numpy as np
from attrs.validators import ge, optional
from numpy.typing import NDArray

import swarmkit
from swarmkit import Array, Mask, Run, Scores, compiled
from swarmkit_local.searches import Box

MIN_POPULATION = 4
_MIN_FIRST_POPULATION = 10
# Points that differ by this share of their size and range together are surely not equal.
_CLEARLY_APART = 1e-14


def bounded_size(wanted: float, dim: int) -> int:
    """Return a first population's size that fits in memory, and is enough to search with."""
    return int(max(min(wanted, Box.max_coordinates / dim), _MIN_FIRST_POPULATION))


def population_size(first: int, progress: float) -> int:
    """N = round(N_init + (N_min − N_init)·progress): linear population size reduction."""
    return round(first + (MIN_POPULATION - first) * min(progress, 1.0))


@compiled("swarmkit_evolution._kernels")
def current_to_pbest(
    pool: Array, picks: NDArray[np.intp], factor: Array, weight: float, lower: Array, upper: Array
) -> Array:
    """Return the mutants v = x + F·(weight·(x_pbest − x) + (x_r1 − x_r2)).

    `pool` is the population followed by its archive. The rows of `picks` choose each x_pbest, then
    x_r1 among the other members, then x_r2 among the rest of the pool.
    """
    size = len(factor)
    x, own = pool[:size], np.arange(size)
    first = (own + 1 + picks[1]) % size
    second = picks[2] + (picks[2] >= np.minimum(own, first))
    second += second >= np.maximum(own, first)
    elite, plus, minus = pool.take(picks[0], 0), pool.take(first, 0), pool.take(second, 0)
    with np.errstate(over="ignore"):  # in a vast box, infinity is just outside like any other
        mutant: Array = x + factor[:, None] * (weight * (elite - x) + (plus - minus))
    # A coordinate that leaves the box goes halfway from its parent to the wall.
    wall = np.minimum(np.maximum(mutant, lower), upper)
    if np.count_nonzero(outside := wall != mutant):
        np.copyto(mutant, x + (wall - x) / 2, where=outside)
    return mutant


def binomial_crossover(rng: np.random.Generator, rates: Array, dim: int) -> Mask:
    """Mark the (trials, dim) that come from the mutant: each at its trial's rate, and one more."""
    crossed = rng.random((len(rates), dim)) < rates[:, None]
    crossed[np.arange(len(rates)), rng.integers(dim, size=len(rates))] = True
    return crossed


def lehmer_mean(values: Array, weights: Array) -> float:
    """Σ w·S² / Σ w·S, which leans towards the larger values. It is 0 where all of them are."""
    total = weights.dot(values)
    return float(weights.dot(values * values) / total) if total > 0 else 0.0


def gains(parents: Scores, trials: Scores) -> Array:
    """Return weights in proportion to each winner's gain, in violation or else in value."""
    with np.errstate(invalid="ignore", over="ignore"):
        gained = parents.value - trials.value
        if parents.violation is not None and trials.violation is not None:
            eased = parents.violation > trials.violation
            gained = np.where(eased, parents.violation - trials.violation, gained)
    largest = gained[gained.argmax()]
    if np.isfinite(largest):  # and then all are
        weights: Array = gained / largest
        return weights
    finite = np.isfinite(gained)
    largest = gained[finite].max() if finite.any() else 1.0
    return np.where(finite, gained / largest, 1.0)


def has_collapsed(points: Array, box: Box) -> bool:
    """Tell whether the points differ by no more than rounding."""
    first, last = points.item(0), points.item(-1, 0)
    if abs(first - last) > _CLEARLY_APART * (abs(first) + box.width.item(0)) and not box.integer[0]:
        return False  # as nearly always, one coordinate of two points settles it
    spread = np.ptp(np.where(box.integer, np.rint(points), points), axis=0)
    return bool((spread <= box.resolution(points[0])).all())


class Population(Protocol):
    done: bool
    """Whether it has collapsed to a point."""

    def step(self, run: Run, box: Box, rng: np.random.Generator, progress: float) -> None: ...
    def adopt(self, point: Array, score: Scores) -> None: ...


@attrs.frozen
class Evolution(swarmkit.Optimizer):
    """A population that shrinks over the run, and is drawn again if it collapses."""

    lockstep = False

    population: int | None = attrs.field(default=None, validator=optional(ge(MIN_POPULATION)))
    variables: tuple[int, ...] = attrs.field(default=(), kw_only=True)

    _State: ClassVar[type[Any]]
    """An attrs class of a `Box` and a population, whose annotations rebuild them on resuming."""

    @abc.abstractmethod
    def _first_size(self, dim: int, budget: float) -> int:
        """Return the default size of the first population."""

    @abc.abstractmethod
    def _draw(self, box: Box, rng: np.random.Generator, size: int, progress: float) -> Population:
        """Return the population that a run from `size` has when `progress` of it is spent."""

    def start(self, run: Run) -> None:
        box, rng = Box.of(run, self.variables), run.random(self).generator()
        size = self.population or self._first_size(box.dim, run.max_evals or math.inf)
        progress = float(run.progress[0])
        population = self._draw(box, rng, size, progress)
        run.remember(self, self._State(box, population))
        population.step(run, box, rng, progress)

    def step(self, run: Run) -> None:
        box, population = self._recall(run)
        if population.done:
            self.start(run)
        else:
            population.step(run, box, run.random(self).generator(), float(run.progress[0]))

    def adopt(self, run: Run, points: Array, scores: Scores, where: Mask) -> None:
        """A point replaces the worst member, if it is better and no copy of the best."""
        box, population = self._recall(run)
        point = points[0, box.free]
        if where.any() and (point != box.best_x).any():
            box.note(point, scores[0])
            population.adopt(point, scores[0])

    def incumbent(self, run: Run) -> tuple[Array, Scores]:
        box, _ = self._recall(run)
        return box.incumbent(run)

    def points_per_epoch(self, dim: int) -> int:
        return self.population or self._first_size(dim, math.inf)

    def _recall(self, run: Run) -> tuple[Box, Population]:
        box, population = attrs.astuple(run.recall(self, self._State), recurse=False)
        return box, population
