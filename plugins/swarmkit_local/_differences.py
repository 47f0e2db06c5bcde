"""Finite differences, taken in batches and never beyond a wall, in units of each variable's range.

`estimate_noise` tells how long their steps must be. `estimate_gradient` serves our own descent,
whose state can be saved, and `Differences` serves scipy's methods, which want constraints too.
"""

import contextlib
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from swarmkit import Array, Probe, Run, Space
from swarmkit_local._search import Box, one_thread

# Noise is measured on lines of these lengths, as shares of the ranges, until enough values differ.
_LENGTHS = (1e-5, 1e-3, 3e-2)
_PLACES = np.array([0.0, 0.13, 0.31, 0.47, 0.68, 0.83, 1.0])
_MIN_DISTINCT = 5
_DEGREE = 3

# The difference step, as a share of a variable's size: about the root of the rounding error.
_STEP = 1e-8
_CENTRAL_STEP = 1e-7
# A size counts as at least the first share of the variable's scale. No step exceeds the second.
_LEAST_SIZE, _MAX_STEP = 0.01, 1e-4
# Along the Hessian's axes, steps run from this multiple on the steepest to that on flat ones.
_SHORTEST, _LONGEST = 0.03, 100.0
# With the noise level ε and the curvature f'', a step is at least so many times √(ε/f'').
_NOISY_STEP, _NOISY_CENTRAL_STEP = 2.0, 20.0
_MAX_NOISY_STEP = 0.03
# Where noise asks for steps longer than this, a forward difference would mostly show curvature.
_MAX_FORWARD_STEP = 1e-5

# For scipy, this stands in for infinity, on which line searches would do arithmetic.
_HUGE = 1e30
# Asking about the same point spends no evaluations, so the budget would never end such a loop.
_MAX_REPEATS = 100
# Each pass's difference step, as a share of a variable's size, and whether it is central.
_PASSES = ((1.5e-8, False), (6e-6, True), (1e-8, True))
# There a size is at least the range over the first of these, and a step at most over the second.
_SIZES_IN_RANGE, _STEPS_IN_RANGE = 100, 1_000

UNLIMITED = 10**9
"""The probe ends a search, so scipy's own limits are put out of reach."""


class Noise(NamedTuple):
    """The error of the values near some point, as `estimate_noise` returns it.

    Attributes:
        level: Its standard deviation.
        step: The best step for a forward difference, as a share of the ranges.
        value: The objective's value at that point.
    """

    level: float
    step: float
    value: float


def estimate_noise(run: Run, box: Box, rng: np.random.Generator, x: Array, value: float) -> Noise:
    """Measure the noise near `x`, whose value is known, with 6, 12 or 18 evaluations.

    The level is 0 where nothing can be said: on a plateau, or among values that are not finite.

    It is what a cubic cannot explain of the values on a short line, as in Moré and Wild (2011),
    "Estimating Computational Noise". The points are unevenly spaced, because rounded values at even
    spaces can lie on a polynomial exactly.

    >>> import swarmkit
    >>> from swarmkit_local.searches import Box
    >>> class Show(swarmkit.Optimizer):
    ...     lockstep = False
    ...     def step(self, run):
    ...         box, rng = Box.of(run), run.random(self).generator()
    ...         noise = estimate_noise(run, box, rng, np.array([0.5]), 0.5)
    ...         print(1e-4 < noise.level < 1e-2)
    >>> error = np.random.default_rng(0).normal
    >>> _ = swarmkit.minimize(lambda x: x[0] + error(0, 1e-3), (0, 1), optimizer=Show(),
    ...                       max_epochs=0, seed=0)
    True

    Args:
        run: The run that pays for the evaluations.
        box: Its free variables. Integers are held still.
        rng: Draws the direction of the line.
        x: A point of the box.
        value: The objective's value there.
    """
    inwards = np.where(x - box.lower < box.width / 2, 1, -1) * ~box.integer
    direction = inwards * rng.uniform(0.1, 1, box.dim) * box.scale(x) * box.width
    for length in _LENGTHS:
        points = x + length * _PLACES[1:, None] * direction
        values = np.append(value, box.evaluate(run, points).value) / 4  # so nothing overflows
        if not np.isfinite(values).all() or len(np.unique(values)) >= _MIN_DISTINCT:
            break
    if not np.isfinite(values).all() or not (rise := float(np.ptp(values))):
        return Noise(0.0, 0.0, value)
    _, (squares,), *_ = np.polyfit(_PLACES, (values - values[0]) / rise, _DEGREE, full=True)
    relative = math.sqrt(squares / (len(_PLACES) - _DEGREE - 1))
    # h = 2·√(ε/f''), taking the slope to change by its own size over the range.
    return Noise(4 * relative * rise, 2 * math.sqrt(relative * length), value)


def estimate_gradient(
    run: Run,
    box: Box,
    x: Array,
    value: float,
    inverse: Array | None,
    central: bool,
    noise: Noise | None,
) -> Array:
    """Return the gradient at `x`. It is zero along integers, and where values are not finite.

    It is the caller's own, if there is one. Otherwise, given the inverse Hessian, the differences
    follow its axes. Along a variable, the steep sides of a narrow valley would drown the slope of
    its floor. Steps grow with the `noise`, as in Moré and Wild (2012), "Estimating Derivatives of
    Noisy Simulations".
    """
    if run.has_gradient:
        with run.probe() as probe:
            if (given := probe.gradient(box.embed(run, x[None])[0])) is not None:
                return given[box.free] * box.width
    (real,) = (~box.integer).nonzero()
    below, above = ((x - box.lower) / box.width)[real], ((box.upper - x) / box.width)[real]
    scale = box.scale(x)[real]
    size = np.maximum((np.abs(x) / box.width)[real], _LEAST_SIZE * scale)
    exact_steps = np.minimum((_CENTRAL_STEP if central else _STEP) * size, _MAX_STEP)
    multiple = _NOISY_CENTRAL_STEP if central else _NOISY_STEP
    least = min(multiple / _NOISY_STEP * noise.step, _MAX_NOISY_STEP) if noise else 0.0
    central = central or least > _MAX_FORWARD_STEP
    steps = np.maximum(exact_steps, least * scale)

    # Only variables that are clear of the walls can be moved along the axes.
    room, axes = np.minimum(below, above), None
    (inner,) = (room > max(_LONGEST * exact_steps.max(initial=0), least)).nonzero()
    if inverse is not None and len(inner) > 1 and np.isfinite(inverse).all():
        with one_thread(inverse.size):
            variances, axes = np.linalg.eigh(inverse.take(real[inner], 0).take(real[inner], 1))
        lengths = np.sqrt(np.maximum(variances, 1e-300))
        stretch = np.minimum(np.maximum(_SHORTEST * lengths / lengths[0], _SHORTEST), _LONGEST)
        steps[inner] = stretch * np.sqrt(np.einsum("v,va->a", exact_steps[inner] ** 2, axes**2))
        if noise:
            most = min(room[inner].min(), _MAX_NOISY_STEP)
            wanted = np.minimum(multiple * math.sqrt(noise.level) * lengths, most)
            steps[inner] = np.maximum(steps[inner], wanted)

    def values(lengths: Array) -> Array:
        found = np.full(len(real), np.inf)
        for first in range(0, len(real), box.max_population):
            rows = np.arange(first, min(first + box.max_population, len(real)))
            if run.active[0]:
                moves = np.zeros((len(rows), box.dim))
                moves[rows - first, real[rows]] = 1
                if axes is not None:  # only in few dimensions, so all the rows are here
                    moves[inner[:, None], real[inner]] = axes.T
                found[rows] = box.evaluate(run, x + moves * lengths[rows, None] * box.width).value
        return found

    if central:
        ahead, behind = np.minimum(steps, above), -np.minimum(steps, below)
        first, second = values(ahead), values(behind)
    else:
        ahead, behind = np.where(steps <= above, steps, -steps), np.zeros(len(steps))
        first, second = values(ahead), np.full(len(real), value)
    gradient = np.zeros(box.dim)
    with np.errstate(all="ignore"):
        along = (first - second) / (ahead - behind)
        gradient[real] = np.where(np.isfinite(along), along, 0.0)
        if axes is not None:
            gradient[real[inner]] = np.einsum("va,a->v", axes, gradient[real[inner]])
    return gradient


class Differences:
    """One column each for the value, the inequalities and the equalities, around `start`.

    Only real variables move, and a `move` measures each in units of its range. Each column is
    divided by the length of its gradient at `start`, so the caller's units do not matter. `step`
    is the difference step as a share of a variable's size, and `least_step` as one of its range.
    """

    def __init__(
        self,
        probe: Probe,
        space: Space,
        start: Array,
        step: float,
        central: bool,
        least_step: float,
    ) -> None:
        self._probe, self._start, self._step, self._central = probe, start, step, central
        self._least_step = min(least_step, _MAX_NOISY_STEP)
        self._free = np.flatnonzero((space.width > 0) & ~space.integer)
        self._width = space.width[self._free]
        self._walls = space.lower[self._free], space.upper[self._free]
        self.lower, self.upper = ((wall - start[self._free]) / self._width for wall in self._walls)
        self.origin: Array = np.zeros(len(self._free))

        self._here, self._repeats, self._inequalities = self.origin, 0, 0
        self._row: Array = self._rows(start[None])[0]
        self.inequalities = slice(1, 1 + self._inequalities)
        self.equalities = slice(self.inequalities.stop, None)
        self._jacobian: Array | None = None
        self._offset, self.units = np.zeros_like(self._row), np.ones_like(self._row)
        self.usable = False
        if len(self._free) and np.isfinite(self._row).all():
            self._measure_units()

    def values(self, move: Array) -> Array:
        """Return (columns,). What is not a number counts as very bad."""
        return self._scaled(self._raw_values(move))

    def trial_values(self, move: Array) -> Array:
        """Return the same, without forgetting the point that the method is at."""
        return self._scaled(self._rows(self.point(move)[None])[0])

    def jacobian(self, move: Array) -> Array:
        """Return (columns, variables)."""
        jacobian = self._raw_jacobian(move)
        with np.errstate(over="ignore"):
            scaled: Array = jacobian / self.units[:, None]
        return scaled.clip(-_HUGE, _HUGE)

    def point(self, move: Array) -> Array:
        point = self._start.copy()
        point[self._free] = np.clip(point[self._free] + move * self._width, *self._walls)
        return point

    def _measure_units(self) -> None:
        lengths = np.hypot.reduce(self._raw_jacobian(self.origin), axis=1, initial=0.0)
        self._offset[0], self.units = self._row[0], np.where(lengths > 0, lengths, 1.0)
        self.usable = bool(lengths.any())

    def _scaled(self, row: Array) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            scaled: Array = np.fmax(np.fmin((row - self._offset) / self.units, _HUGE), -_HUGE)
        return scaled

    def _raw_values(self, move: Array) -> Array:
        self._repeats += 1
        if self._repeats > _MAX_REPEATS or not np.isfinite(move).all():
            raise Stalled
        if (move != self._here).any():
            self._here, self._jacobian, self._repeats = move.copy(), None, 0
            self._row = self._rows(self.point(move)[None])[0]
        return self._row

    def _raw_jacobian(self, move: Array) -> Array:
        """Take differences for all the variables in one batch, never beyond a wall."""
        row = self._raw_values(move)
        if self._jacobian is not None:
            return self._jacobian
        point, (lower, upper) = self.point(move), self._walls
        if (given := self._given(point)) is not None:
            in_ranges: Array = given[:, self._free] * self._width
            self._jacobian = in_ranges
            return in_ranges
        x, count = point[self._free], len(self._free)
        size = np.maximum(np.abs(x), self._width / _SIZES_IN_RANGE)
        step = np.minimum(self._step * size, self._width / _STEPS_IN_RANGE)
        step = np.maximum(step, self._least_step * self._width)
        if self._central:
            ends = np.array([np.minimum(x + step, upper), np.maximum(x - step, lower)])
        else:
            ends = np.where(x + step <= upper, x + step, x - step)[None]
        points = np.tile(point, (len(ends), count, 1))
        points[:, np.arange(count), self._free] = ends
        rows = self._rows(points.reshape(-1, len(point))).reshape(len(ends), count, -1)
        other, other_rows = (ends[1], rows[1]) if self._central else (x, row)
        with np.errstate(all="ignore"):
            jacobian = (rows[0] - other_rows).T / ((ends[0] - other) / self._width)
        self._jacobian = np.ascontiguousarray(np.where(np.isfinite(jacobian), jacobian, 0.0))
        return self._jacobian

    def _rows(self, points: Array) -> Array:
        samples = self._probe.many(points)
        self._inequalities = len(samples[0].inequalities)
        return np.array([[each.value, *each.inequalities, *each.equalities] for each in samples])

    def _given(self, point: Array) -> Array | None:
        """Return the caller's own derivatives, unless constraints call for differences anyway."""
        gradient = self._probe.gradient(point) if len(self._row) == 1 else None
        return None if gradient is None else gradient[None]


class Stalled(Exception):
    """The method stands still, or has asked for a point that is not a number, so it is over."""


def in_passes(
    method: Callable[[Differences], None],
    probe: Probe,
    space: Space,
    start: Array,
    least_step: float = 0.0,
    kind: type[Differences] = Differences,
    passes: int = len(_PASSES),
) -> None:
    """Go as far as cheap forward differences lead, then on with central ones.

    A long central step bears with a little noise, and a short one with a sharp bend.
    `least_step`, a share of the ranges, is the shortest forward step that the noise allows.
    """
    for step, central in _PASSES[:passes]:
        longer = _NOISY_CENTRAL_STEP / _NOISY_STEP if central else 1
        model = kind(probe, space, start, step, central, least_step * longer)
        if model.usable:
            with contextlib.suppress(Stalled):
                method(model)
        if np.isfinite(probe.best.value):
            start = probe.best_x.copy()
