"""What `auto` finds out about a problem: where it fails, its traits and its groups of variables."""

import math
from collections.abc import Callable

import attrs
import numpy as np

from swarmkit import Array, Mask, Run, Scores
from swarmkit_evolution._auto.tuning import Tuning
from swarmkit_local.searches import Box, Noise, estimate_noise

_REMEMBERED_POINTS = 300

_LINE_POINTS = 9

# In the search for groups, each variable moves inwards by a share of its range between these.
_MOVES = (0.1, 0.3)


@attrs.define(eq=False)
class Starts:
    """Where searches should start, and where not. Its points have all the variables of the run."""

    guesses: list[tuple[Array, Scores]] = attrs.field(factory=list)
    """The caller's best points that no descent has started from, the best first."""
    points: Array | None = None
    failed: Mask = attrs.field(factory=lambda: np.empty(0, dtype=bool))
    """Which of `points` gave no value."""

    def note(self, points: Array, values: Array) -> None:
        """Remember which of these evaluated points failed."""
        known = points if self.points is None else np.concatenate([self.points, points])
        self.points = known[-_REMEMBERED_POINTS:]
        self.failed = np.append(self.failed, values == np.inf)[-_REMEMBERED_POINTS:]

    def add_guess(self, box: Box, point: Array, score: Scores, tuning: Tuning) -> None:
        """Keep a point of the caller's, unless it failed or a better one is close to it."""
        self.note(point[None], score.value[None])
        if not score.value < np.inf:
            return
        place = sum(bool(other <= score) for _, other in self.guesses)
        close = [
            box.distance(point[box.free], other[box.free]) < tuning.same_place
            for other, _ in self.guesses
        ]
        if not any(close[:place]):
            worse = [each for each, near in zip(self.guesses, close, strict=True) if not near]
            self.guesses = [*worse[:place], (point.copy(), score), *worse[place:]][: tuning.guesses]

    def drop_guess(self, point: Array) -> None:
        """Start no descent from this point."""
        self.guesses = [guess for guess in self.guesses if (guess[0] != point).any()]

    def draw(self, box: Box, rng: np.random.Generator, region: float, tuning: Tuning) -> Array:
        """Draw a point from the middle `region` of the box, if possible where others had values."""
        for _ in range(tuning.start_candidates):
            point: Array = box.uniform(rng, 1, region)[0]
            if not self._likely_fails(box, point):
                break
            region = (region + 1) / 2
        return point

    def _likely_fails(self, box: Box, point: Array) -> bool:
        if self.points is None or not self.failed.any():
            return False
        gaps = (self.points[:, box.free] - point) / box.width
        return bool(self.failed[np.square(gaps).sum(-1).argmin()])


@attrs.frozen
class Traits:
    noisy: bool
    """Whether random noise is too strong for searches that trust single values."""
    separable: bool = False
    rugged: bool = False
    stochastic: bool = False
    """Whether a point's value changes from one evaluation to the next, however little."""
    noise: Noise | None = None
    """The noise at the design's best point, if longer differences can see through it."""

    def error(self, size: float, *, at_most: bool) -> float:
        """Return the noise level of a value, whether noise is absolute or relative to the value."""
        if self.noise is None:
            return 0.0
        ratio = abs(size / self.noise.value) if self.noise.value else 1.0
        return self.noise.level * (max(ratio, 1) if at_most else min(ratio, 1))


@attrs.frozen
class Survey:
    """A survey of the variables of `box`, which notes the best point. `starts` notes failures."""

    run: Run
    box: Box
    rng: np.random.Generator
    tuning: Tuning
    starts: Starts

    def traits(self, budget: float, *, may_repeat: bool) -> Traits:
        """Sample the box, and make those tests whose answer could change the plan."""
        box, tuning = self.box, self.tuning
        points, values = self._initial_design(budget)
        stochastic = bool(self.run.noisy) or (may_repeat and self._changes(points, values))
        traits, has_reals = Traits(noisy=stochastic, stochastic=stochastic), not box.integer.all()
        if len(values) and has_reals:
            traits = self._with_noise(traits, values)
        if traits.noisy or self.run.best.violation is not None:
            return traits
        affordable = budget > tuning.separable_evals_per_dim * box.dim
        separable = affordable and self._is_separable(traits, points, values)
        rugged = has_reals and not self._has_poles(values) and self._is_rugged(traits)
        return attrs.evolve(traits, separable=separable, rugged=rugged)

    def _initial_design(self, budget: float) -> tuple[Array, Array]:
        """Evaluate a Latin hypercube, and return its points with finite values, and those values.

        Half of it is drawn in towards the centre, which in many dimensions is nearer to an unknown
        optimum than any uniform point is likely to be.
        """
        box, rng, batch = self.box, self.rng, self.run.batch
        least, most = self.tuning.design_size
        count = int(max(min(2 * box.dim + 10, budget / self.tuning.design_parts, most), least))
        count = min(batch * math.ceil(count / batch), max(count, box.max_population))
        strata = rng.permuted(np.tile(np.arange(count), (box.dim, 1)), axis=1).T
        offsets = (strata + rng.random(strata.shape)) / count - 0.5
        offsets[::2] *= rng.uniform(*self.tuning.design_shrink, (len(offsets[::2]), 1))
        points = np.ascontiguousarray(box.lower + box.width * (0.5 + offsets))
        values = box.evaluate(self.run, points).value
        self.starts.note(box.embed(self.run, points), values)
        return points[np.isfinite(values)], values[np.isfinite(values)]

    def _changes(self, points: Array, values: Array) -> bool:
        """Evaluate two points again, and tell whether either value changed."""
        if not len(points):
            return False
        again = self.box.evaluate(self.run, points[:2].copy()).value
        pairs = zip(values[:2].tolist(), again.tolist(), strict=True)
        return not all(abs(old - new) <= self.tuning.rounding * abs(old) for old, new in pairs)

    def _with_noise(self, traits: Traits, values: Array) -> Traits:
        """Measure the noise, and judge it against the spread of the design's values."""
        box, tuning = self.box, self.tuning
        noise = estimate_noise(self.run, box, self.rng, box.best_x, float(box.best.value))
        spread = float(np.sort(values)[len(values) // 2]) - float(values.min())
        if noise.level > tuning.overwhelming_noise * spread:
            return traits  # random noise stays `noisy`, and steps this high are the landscape
        slight = noise.level <= tuning.negligible_noise * spread
        noisy = traits.noisy and not noise.level  # a level of 0 means that it could not be measured
        return attrs.evolve(traits, noisy=noisy, noise=None if slight else noise)

    def _is_separable(self, traits: Traits, points: Array, values: Array) -> bool:
        """Tell whether the objective looks like a sum of functions of one variable each.

        If it is, two points that swap some of their coordinates keep the sum of their values.
        """
        dim = self.box.dim
        if dim == 1:
            return True
        if len(points) < 4:
            return False
        parents = points[:4].reshape(2, 2, dim)
        # Alternate variables part all neighbours, and a random half parts pairs further apart.
        swapped = np.array([np.arange(dim), self.rng.permutation(dim)]) % 2 == 0
        children = np.where(swapped[:, None], parents[:, ::-1], parents).reshape(4, dim)
        before = values[:4].reshape(2, 2).tolist()
        after = self.box.evaluate(self.run, children).value.reshape(2, 2).tolist()
        return all(
            abs(sum(old) - sum(new)) <= self._tolerance(traits, max(map(abs, old)))
            for old, new in zip(before, after, strict=True)
        )

    def _has_poles(self, values: Array) -> bool:
        """Tell whether the design's values soar, as where atoms meet. That zigzags like ripples."""
        if not len(values):
            return False
        lowest, middle, high = np.quantile(values / 2, [0, 0.5, 0.75]).tolist()
        return bool(high - middle > self.tuning.pole_ratio * (middle - lowest))

    def _is_rugged(self, traits: Traits) -> bool:
        """Tell whether the values on a short line near the best point zigzag."""
        box, rng, tuning = self.box, self.rng, self.tuning
        steps = tuning.rugged_reach * box.width * rng.standard_normal(box.dim)
        reach = np.where(box.integer, 0, steps)
        if len(moved := np.flatnonzero(reach)) > tuning.rugged_variables:
            reach[rng.permutation(moved)[tuning.rugged_variables :]] = 0
        # Uneven ends keep the line from evaluating the best point again.
        first, last = np.clip(box.best_x + np.array([reach, -1.1 * reach]), box.lower, box.upper)
        values = box.evaluate(self.run, np.linspace(first, last, _LINE_POINTS)).value
        if not np.isfinite(values).all():
            return False
        tolerance = self._tolerance(traits, float(np.abs(values).max()))
        values = values / 4  # so nothing overflows
        bends = np.diff(values, 2)
        bends = bends[np.abs(bends) > tolerance / 4]
        turns = np.count_nonzero(np.diff(np.diff(values) > 0))
        return bool(turns >= 2 and np.count_nonzero(np.diff(bends > 0)) >= 3)

    def _tolerance(self, traits: Traits, size: float) -> float:
        error = traits.error(size, at_most=True)
        return self.tuning.rounding * size + self.tuning.noise_levels * error


def find_groups(
    run: Run, rng: np.random.Generator, tolerance: Callable[[float], float], max_evals: float
) -> list[list[int]]:
    """Return the run's free variables in groups, with all that stand alone as one group.

    Two sets of variables do not interact if moving both changes the value by the sum of what moving
    each does. This is differential grouping, on sets as in Sun, Kirley and Halgamuge (2018), "A
    Recursive Decomposition Method for Large Scale Continuous Optimization".

    It takes 2n evaluations if all interact, and more with more groups. If `max_evals` do not
    suffice or a value is not finite, there are no groups. `tolerance` gives a value's error.
    """
    box = Box.of(run)
    base, at_base = run.best_x[0, box.free], float(run.best.value[0])
    inwards = np.where(base - box.lower < box.width / 2, 1, -1)
    moved = base + inwards * rng.uniform(*_MOVES, box.dim) * box.scale(base) * box.width
    end = run.nfev[0] + max_evals

    def values(sets: list[list[int]]) -> list[float]:
        points = np.tile(base, (len(sets), 1))
        for point, variables in zip(points, sets, strict=True):
            point[variables] = moved[variables]
        found: list[float] = box.evaluate(run, points).value.tolist()
        return found

    groups: list[tuple[list[int], float]] = []  # each with the value when it is moved
    for variable in range(box.dim):
        alone, *joint = values([[variable], *([*group, variable] for group, _ in groups)])
        if run.nfev[0] > end or not np.isfinite([at_base, alone, *joint]).all():
            return []
        apart, linked, value = [], [], alone
        for (group, own), both in zip(groups, joint, strict=True):
            size = max(abs(at_base), abs(alone), abs(own), abs(both))
            if abs((both - own) - (alone - at_base)) <= tolerance(size):
                apart.append((group, own))
            else:
                linked.append(group)
                value = both
        merged = [*(each for group in linked for each in group), variable]
        groups = [*apart, (merged, values([merged])[0] if len(linked) > 1 else value)]

    singles = [group[0] for group, _ in groups if len(group) == 1]
    found = [singles, *(group for group, _ in groups if len(group) > 1)]
    return [sorted(box.free[group].tolist()) for group in found if group]
