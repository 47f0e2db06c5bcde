"""CMA-ES as optimisers: `cmaes` with its restarts, and the two forms that `auto` runs."""

import math
from typing import Literal, get_args

import attrs
import numpy as np
from attrs.validators import ge, gt, in_, le, optional

import swarmkit
from swarmkit import Array, Child, Mask, Run, Scores, SwarmkitError
from swarmkit_evolution._cmaes_gaussian import default_population, rates
from swarmkit_evolution._cmaes_strategy import START_REGION, Strategy, fold
from swarmkit_local.searches import Box, Multistart

Restarts = Literal["bipop", "ipop", "none"]

_MAX_DOUBLINGS = 9
_MAX_MATRIX_DIM = 4_000

# Convexity is tested every so many generations, and half as often with the small population.
_TEST_EVERY = 6
# A distribution stretched this far is following one valley, whatever its sides look like.
_VALLEY_CONDITION = 3e5
# σ shrinks by these multiples of its learning rate while the median gains, and while it does not.
_SLOW_COOLING, _FAST_COOLING = 0.04, 0.14
_COOLING_WINDOW = 8
# It is left alone where a generation's values differ by fewer noise levels than this.
_ABOVE_NOISE = 30
# The median counts as gaining if it falls, over the window, by this share of its gap to the best.
_LEAST_GAIN = 0.3
_LINE_POINTS = 9

# The large population is by default this many times the usual one.
_DEFAULT_MULTIPLE = 8
# As members of another optimiser, the two forms save time in ways that cost few evaluations. They
# decompose C only when this share of it is new,
_LAZINESS = 0.15
# and double their small population once the parent has made so many evaluations for each variable.
_MANY_EVALS_PER_DIM = 200


@attrs.frozen
class Cmaes(swarmkit.Optimizer):
    """The covariance matrix adaptation evolution strategy, with an active update and restarts.

        x = m + σ·D·√C·z, with z ~ N(0, I)

    The mean m, the step size σ, the scales D and the correlations C are learnt from the ranks of
    each generation, as in Akimoto and Hansen (2020). The restarts follow Hansen (2009).

    Attributes:
        population: The points in a generation of the first run. None means 4 + ⌊3 ln n⌋ for n
            variables.
        sigma: The first step size, as a share of each range.
        restarts: What follows a run that has converged: `ipop` doubles the population, `bipop` also
            gives half the evaluations to short runs with small populations and steps, and `none`
            stops.
        diagonal: Whether to learn no correlations, which takes linear time. None means so above 200
            variables. False takes at most 4,000.

    >>> import swarmkit
    >>> result = swarmkit.minimize("rosenbrock(dim=2)", optimizer="cmaes", max_evals=600, seed=0)
    >>> result.fun < 1e-6
    True
    """

    lockstep = False

    population: int | None = attrs.field(default=None, validator=optional(ge(2)))
    sigma: float = attrs.field(default=0.2, validator=[gt(0), le(1)])
    restarts: Restarts = attrs.field(default="bipop", validator=in_(get_args(Restarts)))
    diagonal: bool | None = None

    @attrs.define(eq=False)
    class _State:
        box: Box
        strategy: Strategy
        doublings: int = 0
        small: bool = False
        """Whether the current run is one of BIPOP's small ones."""
        began: int = 0
        """The evaluations that were spent before the current run."""
        lead: int = 0
        """How many more evaluations the large runs have had than the small ones."""
        allowance: int = 0
        """The most that a small run may spend: half of what the latest large one did."""

    def start(self, run: Run) -> None:
        box, rng = Box.of(run), run.random(self).generator()
        if self.diagonal is False and box.dim > _MAX_MATRIX_DIM:
            raise SwarmkitError(
                f"cmaes(diagonal=false) takes at most {_MAX_MATRIX_DIM:,} variables, not "
                f"{box.dim:,}. Leave the option out."
            )
        point = box.uniform(rng, 1, START_REGION)[0] if run.x0 is None else run.x0[box.free]
        population = self.points_per_epoch(box.dim)
        strategy = Strategy.at(box, point, self.sigma, population, self.diagonal)
        run.remember(self, self._State(box, strategy))
        self.step(run)

    def step(self, run: Run) -> None:
        state = run.recall(self, self._State)
        if state.strategy.done or (state.small and run.nfev[0] - state.began > state.allowance):
            self._next_run(run, state)
        state.strategy.step(run, state.box, run.random(self).generator())
        if state.strategy.done and self.restarts == "none":
            run.stop(message="CMA-ES has converged; allow restarts to search longer.")

    def restart(self, run: Run, where: Mask) -> None:
        if where.any():
            self._next_run(run, run.recall(self, self._State))

    def adopt(self, run: Run, points: Array, scores: Scores, where: Mask) -> None:
        """A point better than any of this run's becomes the mean."""
        state = run.recall(self, self._State)
        if where.any() and state.box.note(points[0, state.box.free], scores[0]):
            state.strategy.move_to(state.box, state.box.best_x)

    def incumbent(self, run: Run) -> tuple[Array, Scores]:
        return run.recall(self, self._State).box.incumbent(run)

    def points_per_epoch(self, dim: int) -> int:
        return self.population or default_population(dim)

    def _next_run(self, run: Run, state: _State) -> None:
        """Choose the next run as in Hansen (2009), "Benchmarking a BI-Population CMA-ES"."""
        box, rng = Box.of(run), run.random(self).generator()
        spent = int(run.nfev[0]) - state.began
        state.began += spent
        if state.small or not state.doublings:  # the first run counts as a small one
            state.lead -= spent
        else:
            state.lead += spent
            state.allowance = spent // 2
        state.small = self.restarts == "bipop" and state.lead > 0

        first, sigma = self.points_per_epoch(box.dim), self.sigma
        if state.small:
            # λ = λ₀·(λ_large / 2λ₀)^(u²) and σ = σ₀·10^(−2v), with u and v uniform in [0, 1]
            growth = 2 ** ((state.doublings - 1) * rng.random() ** 2)
            sigma *= 10 ** (-2 * rng.random())
        else:
            state.doublings = min(state.doublings + (self.restarts != "none"), _MAX_DOUBLINGS)
            growth = 2**state.doublings
        population = int(np.clip(first * growth, first, max(first, box.max_population)))
        point = box.uniform(rng, 1, START_REGION)[0]
        state.box, state.strategy = box, Strategy.at(box, point, sigma, population, self.diagonal)


def _strategy(run: Run, box: Box, start: Array, sigma: float, population: int) -> Strategy:
    strategy = Strategy.at(box, start, sigma, population)
    if isinstance(run, Child):
        strategy.gaussian.laziness = _LAZINESS
    return strategy


def _small_population(run: Run, box: Box, most: float = math.inf) -> int:
    population = default_population(box.dim)
    if isinstance(run, Child) and run.parent.nfev[0] > _MANY_EVALS_PER_DIM * box.dim:
        population = int(min(2 * population, most))
    return max(population, run.batch)


@attrs.define(eq=False)
class AdaptivePopulation:
    """A strategy whose population is large on a rugged landscape, and small on a convex one."""

    strategy: Strategy
    large_population: int
    cooling: bool
    convex_lines: int = 0
    """How many tests in a row found the landscape convex. It takes two to be believed."""
    done: bool = False
    noise: float = 0.0
    """The standard deviation of the values at one point."""

    def step(self, run: Run, box: Box, rng: np.random.Generator) -> None:
        strategy, gaussian = self.strategy, self.strategy.gaussian
        strategy.step(run, box, rng)
        self.done = strategy.done
        if not len(strategy.history):
            return
        convex = self.convex_lines >= 2
        if self.cooling and not convex:
            self._cool(box)
        if self.convex_lines == 1 or gaussian.generation % (_TEST_EVERY * (1 + convex)) == 0:
            self.convex_lines = self.convex_lines + 1 if self._is_convex(run, box, rng) else 0
            convex = self.convex_lines >= 2
            simple = convex or gaussian.condition > _VALLEY_CONDITION
            small = _small_population(run, box, most=self.large_population)
            strategy.population = small if simple else self.large_population
            if convex and run.best.violation is None and not box.integer.any():
                # The bottom of a bowl lies at most about n times the spread of values below them.
                best, median = strategy.history[-1, :, 1].tolist()
                lag = best - float(box.record(run).value)
                self.done |= lag > max(box.dim, 10) * (median - best)

    def _cool(self, box: Box) -> None:
        """Shrink σ. Where ripples hide the trend, ranks are random and it would only drift."""
        recent = self.strategy.history[-_COOLING_WINDOW:, :, 1].tolist()
        (_, before), (best, median) = recent[0], recent[-1]
        if median - best < _ABOVE_NOISE * self.noise:
            return
        flat = len(recent) == _COOLING_WINDOW and before - median < _LEAST_GAIN * (median - best)
        learning = rates(box.dim, self.strategy.population).path
        self.strategy.gaussian.sigma *= 1 - learning * (_FAST_COOLING if flat else _SLOW_COOLING)

    def _is_convex(self, run: Run, box: Box, rng: np.random.Generator) -> bool:
        """Test points on a line across the distribution, with integers held still."""
        gaussian = self.strategy.gaussian
        reach = gaussian.sigma * gaussian.scale * gaussian.shape(rng.standard_normal(box.dim))
        reach[box.integer] = 0
        if not reach.any():
            return False
        first, last = fold(box, gaussian.mean + np.array([reach, -reach]))
        values = box.evaluate(run, np.linspace(first, last, _LINE_POINTS)).value
        values = values / 4  # so nothing overflows
        if not np.isfinite(values).all():
            return False
        bends, rounding = np.diff(values, 2), 4e-14 * np.abs(values).max()
        # Against a constraint, a concave objective has its minimum in one basin just as well.
        concave = run.best.violation is not None and bends.max() <= rounding
        return bool(concave or bends.min() >= -rounding)


@attrs.frozen
class AdaptiveCmaes(Multistart):
    """CMA-ES with a large population, which falls to the usual one wherever a test line is convex.

    A large population averages over local minima, but within one basin it only costs more. Every
    few generations, nine points on a line across the distribution tell which is the case.

    Attributes:
        population: The large population. By default it is 8 times the usual 4 + ⌊3 ln n⌋.
        sigma: The first step size, as a share of each range.
        noise: The standard deviation of the objective's noise. The step size is made to shrink
            only while the values differ by much more than that.

    >>> import swarmkit
    >>> result = swarmkit.minimize(
    ...     "sphere(dim=2)", optimizer="adaptive-cmaes", max_evals=1000, seed=0
    ... )
    >>> result.fun < 1e-6
    True
    """

    population: int | None = attrs.field(default=None, validator=optional(ge(2)))
    sigma: float = attrs.field(default=0.15, validator=[gt(0), le(1)])
    noise: float = attrs.field(default=0.0, validator=ge(0))

    def begin(
        self, run: Run, box: Box, rng: np.random.Generator, start: Array
    ) -> AdaptivePopulation:
        population = self.points_per_epoch(box.dim)
        strategy = _strategy(run, box, start, self.sigma, population)
        return AdaptivePopulation(strategy, population, self.noise < np.inf, noise=self.noise)

    def points_per_epoch(self, dim: int) -> int:
        return self.population or _DEFAULT_MULTIPLE * default_population(dim)


@attrs.frozen
class LocalCmaes(Multistart):
    """CMA-ES with the usual population and small steps, for the basin that it starts in.

    As a member of a run that is already long, it takes twice that population, which saves time.

    Attributes:
        sigma: The first step size, as a share of each range.
        covariance: The first distribution's shape, such as an inverse Hessian: a matrix over the
            variables that are not fixed, in units of their ranges.

    >>> import swarmkit
    >>> result = swarmkit.minimize(
    ...     "sphere(dim=2)", optimizer="local-cmaes", x0=[1, 1], max_evals=400, seed=0
    ... )
    >>> result.fun < 1e-6
    True
    """

    sigma: float = attrs.field(default=0.01, validator=[gt(0), le(1)])
    covariance: Array | None = attrs.field(
        default=None, eq=attrs.cmp_using(np.array_equal), hash=False
    )

    def begin(self, run: Run, box: Box, rng: np.random.Generator, start: Array) -> Strategy:
        strategy = _strategy(run, box, start, self.sigma, _small_population(run, box))
        strategy.patient = not self.race
        if self.covariance is not None:
            try:
                covariance = np.asarray(self.covariance, dtype=float)
            except (TypeError, ValueError):
                covariance = np.empty(0)
            if covariance.shape != (box.dim, box.dim):
                raise SwarmkitError(
                    f"The covariance of local-cmaes must be numbers in the shape "
                    f"{(box.dim, box.dim)}, not {self.covariance!s:.80}."
                )
            strategy.take_shape(box, covariance)
        return strategy
