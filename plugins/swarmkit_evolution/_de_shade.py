"""L-SHADE, with its authors' tuned constants, and jSO, as the Minion library has it."""

import math
from typing import ClassVar, Self

import attrs
import numpy as np

from swarmkit import Array, Run, Scores
from swarmkit_evolution._de import (
    Evolution,
    binomial_crossover,
    bounded_size,
    current_to_pbest,
    gains,
    has_collapsed,
    lehmer_mean,
    population_size,
)
from swarmkit_local.searches import Box

_PER_DIM = 18
# The budget for each variable that the authors tuned it on.
_TUNED_EVALS_PER_DIM = 10_000
# On a smaller one, a member is left so many generations, and so many more for each variable.
_GENERATIONS, _GENERATIONS_PER_DIM = 60, 6
_MEMORY = 6
_ELITE_SHARE = 0.11
# The scale of the distributions that F and CR are drawn from.
_SPREAD = 0.1
_LEAST_FACTOR = 1e-9


def first_population(dim: int, budget: float) -> int:
    """Return 18n, or fewer if the budget would then leave too few generations to converge in."""
    size: float = _PER_DIM * dim
    if budget < _TUNED_EVALS_PER_DIM * dim:
        size = min(size, budget / (_GENERATIONS + _GENERATIONS_PER_DIM * dim))
    return bounded_size(size, dim)


@attrs.define(eq=False)
class Shade:
    """A population, with its memories of the settings that have won."""

    first_size: int
    points: Array
    """Sorted from best to worst, once they have scores."""
    scores: Scores | None
    archive: Array
    """Parents that lost to their trials. They keep the differences varied."""
    factors: Array = attrs.field(factory=lambda: np.full(_MEMORY, 0.5))
    """M_F."""
    crossovers: Array = attrs.field(factory=lambda: np.full(_MEMORY, 0.5))
    """M_CR."""
    slot: int = 0
    done: bool = False

    archive_share: ClassVar[float] = 2.6

    @classmethod
    def of(cls, box: Box, rng: np.random.Generator, size: int, progress: float = 0.0) -> Self:
        """Start with the population that a run from `size` has when `progress` of it is spent."""
        points = box.uniform(rng, population_size(size, progress))
        return cls(size, points, None, np.empty((0, box.dim)))

    def step(self, run: Run, box: Box, rng: np.random.Generator, progress: float) -> None:
        """Make one generation, then drop the worst points as `progress` demands."""
        if self.scores is None:
            scores = box.evaluate(run, self.points)
        else:
            scores = self._compete(run, box, rng, self.scores, progress)
        kept = scores.argsort()[: population_size(self.first_size, progress)]
        self.points, self.scores = self.points.take(kept, 0), scores[kept]
        if len(self.archive) > (room := round(self.archive_share * len(kept))):
            self.archive = self.archive.take(rng.permutation(len(self.archive))[:room], 0)
        self.done = has_collapsed(self.points, box)

    def adopt(self, point: Array, score: Scores) -> None:
        """Let an evaluated point take the place of the worst, if it is better."""
        if self.scores is not None and score < self.scores[-1]:
            self.points[-1], self.scores[-1] = point, score
            order = self.scores.argsort()
            self.points, self.scores = self.points[order], self.scores[order]

    def _compete(
        self, run: Run, box: Box, rng: np.random.Generator, scores: Scores, progress: float
    ) -> Scores:
        factor, crossover = self._draw_settings(rng, progress)
        trials = self._trials(box, rng, factor, crossover, progress)
        results = box.evaluate(run, trials)
        (won,) = (results < scores).nonzero()
        if len(won):
            self.archive = np.concatenate([self.archive, self.points.take(won, 0)])
            self._learn(factor[won], crossover[won], gains(scores[won], results[won]))
        # Equal trials replace their parents too, so that the population drifts across plateaus.
        taken = results <= scores
        np.copyto(self.points, trials, where=taken[:, None])
        scores.update(results, taken)
        return scores

    def _draw_settings(self, rng: np.random.Generator, progress: float) -> tuple[Array, Array]:
        """Fᵢ ~ Cauchy(M_F, 0.1), given that it is above 0, and CRᵢ ~ N(M_CR, 0.1); at most 1."""
        size = len(self.points)
        slots = rng.integers(len(self.factors), size=size)
        centre = self.factors[slots]
        least = np.arctan(centre / -_SPREAD)
        angle = least + (np.pi / 2 - least) * rng.random(size)
        factor = centre + _SPREAD * np.tan(angle)
        crossover = self.crossovers[slots] + _SPREAD * rng.standard_normal(size)
        return factor.clip(_LEAST_FACTOR, 1.0), crossover.clip(0.0, 1.0)

    def _elite(self, progress: float) -> tuple[float, float]:
        """Return the share p of points that may be x_pbest, and the weight of the pull to it."""
        return _ELITE_SHARE, 1.0

    def _trials(
        self, box: Box, rng: np.random.Generator, factor: Array, crossover: Array, progress: float
    ) -> Array:
        size, pool = len(self.points), np.concatenate([self.points, self.archive])
        share, weight = self._elite(progress)
        choices = np.array([max(2, round(share * size)), size - 1, len(pool) - 2])
        picks = rng.integers(choices.repeat(size)).reshape(3, size)
        mutants = current_to_pbest(pool, picks, factor, weight, box.lower, box.upper)
        return np.where(binomial_crossover(rng, crossover, box.dim), mutants, self.points)

    def _learn(self, factor: Array, crossover: Array, gains: Array) -> None:
        """Each memory takes the Lehmer mean Σ wS² / Σ wS of the settings that won."""
        # The paper holds M_CR at 0 for good once it gets there. Here it can recover.
        for memory, won in ((self.factors, factor), (self.crossovers, crossover)):
            memory[self.slot] = lehmer_mean(won, gains)
        self.slot = (self.slot + 1) % _MEMORY


@attrs.frozen
class De(Evolution):
    """L-SHADE: differential evolution that adapts its settings while its population shrinks.

        v = x + F·(x_pbest − x) + F·(x_r1 − x_r2)

    Each trial crosses such a mutant with its parent at the rate CR. F and CR are drawn around a
    memory of the values that have won. The population falls linearly over the run, from
    `population` to 4. If it collapses to a point, it is redrawn. Follows Tanabe and Fukunaga
    (2014).

    Attributes:
        population: The first size. None means 18 for each variable. With fewer than 10,000
            evaluations for each, it may be less.
        variables: The indices of the only variables to move, if not all. The others are held at the
            best point so far.

    >>> import swarmkit
    >>> result = swarmkit.minimize("sphere(dim=2)", optimizer="de", max_evals=1000, seed=0)
    >>> result.fun < 1e-3
    True
    """

    @attrs.define(eq=False)
    class _State:
        box: Box
        shade: Shade

    def _first_size(self, dim: int, budget: float) -> int:
        return first_population(dim, budget)

    def _draw(self, box: Box, rng: np.random.Generator, size: int, progress: float) -> Shade:
        return Shade.of(box, rng, size, progress)


_SIZE_FACTOR = 25
# M_F and M_CR at the start. The last of each never changes.
_FACTORS = (0.3, 0.3, 0.3, 0.3, 0.9)
_CROSSOVERS = (0.8, 0.8, 0.8, 0.8, 0.9)
_FIRST_ELITE_SHARE = 0.25  # which halves over the run

# Each schedule gives values by the share of the run up to which they hold.
Schedule = dict[float, float]
_LEAST_CROSSOVER: Schedule = {0.25: 0.7, 0.5: 0.6, math.inf: 0.0}
_LARGEST_FACTOR: Schedule = {0.6: 0.7, math.inf: 1.0}
_ELITE_WEIGHT: Schedule = {0.2: 0.7, 0.4: 0.8, math.inf: 1.2}


@attrs.define(eq=False)
class JsoPopulation(Shade):
    """L-SHADE's population, with settings that are held to a schedule and adapt more slowly."""

    factors: Array = attrs.field(factory=lambda: np.array(_FACTORS))
    crossovers: Array = attrs.field(factory=lambda: np.array(_CROSSOVERS))

    archive_share = 1.0

    def _draw_settings(self, rng: np.random.Generator, progress: float) -> tuple[Array, Array]:
        factor, crossover = super()._draw_settings(rng, progress)
        return (
            np.minimum(factor, _at(_LARGEST_FACTOR, progress)),
            np.maximum(crossover, _at(_LEAST_CROSSOVER, progress)),
        )

    def _elite(self, progress: float) -> tuple[float, float]:
        return _FIRST_ELITE_SHARE * (1 - progress / 2), _at(_ELITE_WEIGHT, progress)

    def _learn(self, factor: Array, crossover: Array, gains: Array) -> None:
        """Each memory goes halfway to the Lehmer mean of the settings that won."""
        if self.slot < len(_FACTORS) - 1:
            for memory, won in ((self.factors, factor), (self.crossovers, crossover)):
                memory[self.slot] = (memory[self.slot] + lehmer_mean(won, gains)) / 2
        self.slot = (self.slot + 1) % len(_FACTORS)


@attrs.frozen
class Jso(Evolution):
    """jSO: L-SHADE with a weighted pull to the elite, from the CEC 2017 competition.

        v = x + w·F·(x_pbest − x) + F·(x_r1 − x_r2)

    The weight w rises from 0.7 to 1.2 over the run, and F and CR are held to a schedule. The
    population falls linearly over the run, from `population` to 4. If it collapses to a point, it
    is redrawn. Follows Brest, Maučec and Bošković (2017).

    Attributes:
        population: The first size. None means 25·√n·ln n for n variables, which suits a budget of
            10,000·n.
        variables: The indices of the only variables to move, if not all. The others are held at the
            best point so far.

    >>> import swarmkit
    >>> result = swarmkit.minimize("sphere(dim=2)", optimizer="jso", max_evals=1000, seed=0)
    >>> result.fun < 1e-3
    True
    """

    @attrs.define(eq=False)
    class _State:
        box: Box
        population: JsoPopulation

    def _first_size(self, dim: int, budget: float) -> int:
        return bounded_size(_SIZE_FACTOR * math.sqrt(dim) * math.log(dim), dim)

    def _draw(self, box: Box, rng: np.random.Generator, size: int, progress: float) -> Shade:
        return JsoPopulation.of(box, rng, size, progress)


def _at(schedule: Schedule, progress: float) -> float:
    return next(value for until, value in schedule.items() if progress < until)
