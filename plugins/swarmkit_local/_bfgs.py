"""A quasi-Newton descent that stays in the box, one iteration a step.

scipy's methods own their loop, so they could not be saved half way. This one's state is arrays.
For its first n iterations it has the limited-memory form, which follows a changing curvature and is
quick at first. A descent that lasts longer is in a narrow valley, which takes a whole matrix. Moves
and gradients are measured in units of each variable's range.
"""

import functools
import math

import attrs
import numpy as np

from swarmkit import Array, Mask, Run
from swarmkit_local._differences import Noise, estimate_gradient, estimate_noise
from swarmkit_local._search import Box, Multistart, one_thread
from swarmkit_local._slsqp import ConstrainedDescent, Slsqp

# A descent is given up when so many iterations gain less than this share of its lag behind
# the best point.
_PATIENCE, _MIN_GAIN = 3, 1e-2
# With `long_steps`, H₀ is this many times the usual sᵀs/sᵀy·I.
_INITIAL_SCALE = 1e4
# Beyond so many variables, H is always kept as pairs. There are between so many of them.
_MAX_DENSE_DIM, _LEAST_MEMORY, _MOST_MEMORY = 200, 20, 100
# While it is, each variable's own curvature is measured every so many iterations, by such a step.
_RESCALE_EVERY, _CURVATURE_STEP = 20, 1e-3
# Curvatures count if they differ by this factor, and as at least that share of their median.
_UNEVEN, _FLATTEST = 30, 1e-3
# Over that step, the gradient's rounding errors come to at most this share of the value.
_GRADIENT_ERROR = 1e-9
# The first trial step, as a share of the range.
_FIRST_MOVE = 0.1
# Gains of up to this many noise levels call for a new estimate. It counts if it is so much less.
_NEAR_NOISE, _NOISE_FALL = 100, 5
# A move below this share of a variable's scale, or a gain below that one of the value, is a stall.
_LEAST_MOVE, _ROUNDING = 1e-9, 1e-14
# A pair teaches H nothing unless the cosine between s and y exceeds this.
_LEAST_COSINE = 1e-10
# So many times, the variables that a direction would push through a wall are held too.
_MAX_HOLDS = 3

_MAX_TRIALS = 12  # in a line search
# It ends when the next length is within this share of the best, or that one in a rough iteration.
_CLOSE, _ROUGHLY_CLOSE = 0.1, 0.5
# If the gradient is given, another iteration costs no more than another trial.
_CLOSE_WITH_GRADIENT = 2.0
# Rough iterations save time, and lose little while a gradient takes at most so many evaluations.
_FEW_VARIABLES = 15
# A batch of trials is no larger than a gradient's, or than this, and spans this factor either way.
_MIN_BATCH_LIMIT, _BATCH_SPAN = 8, 10.0
# Without a bracket, a length grows or shrinks by at most these factors. The last follows a failure.
_MOST_GROWTH, _MOST_SHRINKAGE, _FAILED_SHRINKAGE = 8, 20, 4


@attrs.define(eq=False)
class Descent:
    """BFGS from `x`, on finite differences. It holds integers still and ignores constraints.

    With s a move, y its change of gradient and ρ = 1/sᵀy (Nocedal and Wright 2006):

        H ← (I − ρsyᵀ)·H·(I − ρysᵀ) + ρssᵀ

    Attributes:
        x: The current point, of the box's free variables.
        long_steps: Whether H starts out large. That is quicker in narrow valleys, but may leave
            the basin. Give it by position.
        value: The value at `x`, or None if it is yet to be evaluated.
        done: Whether the descent has converged, or cannot catch up with the best point.
    """

    x: Array
    long_steps: bool
    value: float | None = None
    central: bool = False
    """Central differences cost twice as much, so they begin when forward ones lead no further."""
    gradient: Array | None = None
    move: Array | None = None
    inverse: Array | None = None
    """H, the estimate of the inverse Hessian."""
    pairs: list[Array] = attrs.field(factory=list)
    """In place of H at first, or in many dimensions: the latest moves s, each with its y."""
    gains: list[float] = attrs.field(factory=list)
    done: bool = False
    exact: bool = True
    """Whether the values are trusted to their last digits. If not, their noise is measured."""
    noise: Noise | None = None
    memory: int = 0
    """So many pairs are gathered before H is made a matrix."""
    diagonal: Array | None = None
    """H₀ for the pairs, up to a factor, if the variables' curvatures are uneven."""
    iterations: int = 0

    def step(self, run: Run, box: Box, rng: np.random.Generator) -> None:
        if self.value is None:
            self.value = float(box.evaluate(run, self.x[None]).value[0])
        if not math.isfinite(self.value):
            self.done = True
            return
        if not self.exact and self.noise is None:
            self.noise = estimate_noise(run, box, rng, self.x, self.value)
        self.central |= 2 * box.dim <= run.batch  # they then take no more time
        # Behind a rival, the question is where the descent leads, and not its last digits.
        behind = box.rival is not None and self.value > box.rival.value
        rough = behind and self.noise is None and box.dim <= _FEW_VARIABLES
        axes = None if rough else self.inverse
        gradient = estimate_gradient(run, box, self.x, self.value, axes, self.central, self.noise)
        if self._is_time_to_rescale(run, box):
            self.diagonal = _inverse_curvatures(run, box, self.x, self.value, gradient)
        self.iterations += 1
        with np.errstate(all="ignore"), one_thread(box.dim**2):
            if self.gradient is not None and self.move is not None:
                self._learn(self.move, gradient - self.gradient)
            direction = self._direction(box, gradient)
            rate = float(direction.dot(gradient))
        self.gradient, self.move, gain = gradient, None, 0.0
        if -math.inf < rate < 0:
            line, close = direction * box.width, _ROUGHLY_CLOSE if rough else _CLOSE
            if run.has_gradient:
                close = _CLOSE_WITH_GRADIENT
            x, value = _search_line(run, box, self.x, self.value, line, rate, close)
            gain, move = self.value - value, (x - self.x) / box.width
            if gain > 0:
                self.x, self.value, self.move = x, value, move
        if not self._noise_has_fallen(run, box, rng, gain, self.value):
            self._judge(run, box, gain, self.value)

    def _is_time_to_rescale(self, run: Run, box: Box) -> bool:
        """It costs as much as a gradient by differences, so a given one is better left alone."""
        useful = self.memory > 0 and self.inverse is None and self.noise is None
        affordable = not run.has_gradient and box.dim <= box.max_population
        due = self.iterations % _RESCALE_EVERY == 1
        return useful and affordable and due and not box.integer.all()

    def _noise_has_fallen(
        self, run: Run, box: Box, rng: np.random.Generator, gain: float, value: float
    ) -> bool:
        """Measure the noise again once the gains near it. Often it shrinks with the value."""
        old = self.noise
        if old is None or not gain <= _NEAR_NOISE * old.level < old.value - value:
            return False
        self.noise = estimate_noise(run, box, rng, self.x, value)
        return self.noise.level < old.level / _NOISE_FALL

    def _judge(self, run: Run, box: Box, gain: float, value: float) -> None:
        """Turn to central differences, or stop, when the gains no longer matter."""
        self.gains = [*self.gains[1 - _PATIENCE :], gain]
        lag = value - float(box.record(run).value)
        stalled = self.move is None or (np.abs(self.move) < _LEAST_MOVE * box.scale(self.x)).all()
        if lag > 0 and len(self.gains) >= _PATIENCE and sum(self.gains) < _MIN_GAIN * lag:
            self.done = True
        elif stalled or gain <= max(_ROUNDING * abs(value), self.noise.level if self.noise else 0):
            self.done = self.central or lag > 0
            self.central, self.move = True, None

    def _learn(self, s: Array, y: Array) -> None:
        curvature = s.dot(y)
        if not _LEAST_COSINE * math.sqrt(s.dot(s)) * math.sqrt(y.dot(y)) < curvature < math.inf:
            return
        self.pairs.append(np.array([s, y]))
        if len(s) > _MAX_DENSE_DIM:
            del self.pairs[: -max(self.memory, _LEAST_MEMORY)]
        elif self.inverse is not None or len(self.pairs) > self.memory:
            while self.pairs:
                self._update(*self.pairs.pop(0))

    def _update(self, s: Array, y: Array) -> None:
        curvature = s.dot(y)
        if self.inverse is None:
            scale = _INITIAL_SCALE if self.long_steps else 1
            self.inverse = np.eye(len(s)) * (scale * s @ s / curvature)
        # The update is H + A + Aᵀ, for one matrix A of rank one.
        pulled = self.inverse.dot(y)
        half = ((1 + y.dot(pulled) / curvature) * s / 2 - pulled)[:, None] * (s / curvature)
        self.inverse = self.inverse + half + half.T

    def _direction(self, box: Box, gradient: Array) -> Array:
        """Return −H·gradient over the variables that no wall holds."""
        low, high = self.x <= box.lower, self.x >= box.upper
        against_wall = held = (low & (gradient > 0)) | (high & (gradient < 0))
        for _ in range(_MAX_HOLDS):
            direction = self._newton(box, gradient, held)
            blocked = (low & (direction < 0)) | (high & (direction > 0))
            if not np.count_nonzero(blocked):
                break
            held, direction[blocked] = held | blocked, 0
        if not direction.dot(gradient) < 0:
            self.inverse, self.pairs = None, []
            direction = self._newton(box, gradient, against_wall)
        direction /= max(np.abs(direction).max(), 1.0)
        return direction

    def _newton(self, box: Box, gradient: Array, held: Mask) -> Array:
        gradient = np.where(held, 0.0, gradient)
        if self.inverse is not None:
            product = self.inverse.dot(gradient)
            if np.count_nonzero(held) and np.isfinite(product).all():
                # The inverse of the free variables' part of the Hessian is a Schur complement of H.
                block = self.inverse[np.ix_(held, held)]
                product -= self.inverse[:, held] @ np.linalg.lstsq(block, product[held])[0]
        elif self.pairs:
            product = _two_loops(self.pairs, self.diagonal, gradient)
        else:
            product = _FIRST_MOVE * box.scale(self.x) * gradient / np.abs(gradient).max()
        return np.where(held, 0.0, -product)


def _inverse_curvatures(
    run: Run, box: Box, x: Array, value: float, gradient: Array
) -> Array | None:
    """Return them in proportion, or None unless they are uneven and the objective is convex here.

    They make a descent indifferent to the variables' units.
    """
    real = ~box.integer
    inwards = np.where(x - box.lower < box.width / 2, 1, -1)
    steps = _CURVATURE_STEP * box.scale(x) * inwards
    values = box.evaluate(run, x + np.diag(steps * box.width)[real]).value
    with np.errstate(all="ignore"):
        rises, error = values - value - (steps * gradient)[real], _GRADIENT_ERROR * abs(value)
        bends = np.maximum(rises, error) / steps[real] ** 2
        bends = np.maximum(bends, _FLATTEST * np.sort(bends)[len(bends) // 2])
        if rises.min() < -error or not 0 < _UNEVEN * bends.min() < bends.max() < math.inf:
            return None
        diagonal = np.ones(box.dim)
        diagonal[real] = bends.min() / bends
    return diagonal


def _two_loops(pairs: list[Array], diagonal: Array | None, gradient: Array) -> Array:
    """Return H·gradient by the two-loop recursion of L-BFGS."""
    product, weights = gradient.copy(), []
    for s, y in reversed(pairs):
        weights.append(s @ product / (s @ y))
        product -= weights[-1] * y
    s, y = pairs[-1]
    scale = 1.0 if diagonal is None else diagonal
    product *= scale * (s @ y / (y @ (scale * y)))
    for (s, y), weight in zip(pairs, reversed(weights), strict=True):
        product += (weight - y @ product / (s @ y)) * s
    return product


def _search_line(
    run: Run, box: Box, x: Array, value: float, direction: Array, rate: float, close: float
) -> tuple[Array, float]:
    """Return the best point found along x + t·direction, clipped to the box, and its value.

    `rate` is the slope at t = 0, which is negative, and t = 1 is tried first. A gradient costs n
    evaluations, so it pays to go on until the length is known to the share `close`.
    """
    tried = {0.0: (x.tolist(), value)}
    length = 1.0
    multiples = _multiples(min(run.batch, max(box.dim, _MIN_BATCH_LIMIT)))
    for _ in range(_MAX_TRIALS):
        lengths = length * multiples
        points = (x + lengths[:, None] * direction).clip(box.lower, box.upper)
        if points[0].tolist() in [other for other, _ in tried.values()]:
            break
        values = box.evaluate(run, points).value.tolist()
        tried.update(zip(lengths.tolist(), zip(points.tolist(), values, strict=True), strict=True))
        best, length = _next_length(sorted((t, f) for t, (_, f) in tried.items()), rate)
        if not abs(length - best) > close * best:
            break
    point, value = min(tried.values(), key=lambda trial: trial[1])
    return np.array(point), value


@functools.cache
def _multiples(count: int) -> Array:
    """Return 1, 1/r, r, 1/r², r², … so that a batch brackets the length that is to be tried."""
    places = np.arange(count)
    powers = (places + 1) // 2 * np.where(places % 2, -1, 1)
    return np.array(_BATCH_SPAN ** (powers / max(count // 2, _MIN_BATCH_LIMIT // 2)))


def _next_length(trials: list[tuple[float, float]], rate: float) -> tuple[float, float]:
    """Return the best length so far, and the one to try next."""
    index = min(range(len(trials)), key=lambda i: trials[i][1])
    best, lowest = trials[index]
    if 0 < index < len(trials) - 1:
        (left, high_left), (right, high_right) = trials[index - 1], trials[index + 1]
        guess = _vertex(left, high_left, best, lowest, right, high_right)
        return best, guess if left < guess < right else (best + right) / 2
    # Without a bracket, fit the parabola that has the known value and slope at 0.
    length, reached = trials[max(index, 1)]
    bend = reached - trials[0][1] - rate * length
    guess = -rate * length / (2 * bend) * length if bend > 0 else math.inf
    if index == 0:
        shrinkage = _MOST_SHRINKAGE if math.isfinite(reached) else _FAILED_SHRINKAGE
        return best, min(max(guess, length / shrinkage), length / 2)
    return best, min(guess, _MOST_GROWTH * length)


def _vertex(a: float, fa: float, b: float, fb: float, c: float, fc: float) -> float:
    """Return where the parabola through three points is lowest, or NaN if it has no such place."""
    left, right = (b - a) * (fc - fb), (c - b) * (fa - fb)
    if not 0 < left + right < math.inf:
        return math.nan
    return b + ((c - b) * (right / (left + right)) - (b - a) * (left / (left + right))) / 2


@attrs.frozen
class Bfgs(Multistart):
    """BFGS on finite differences, within the bounds. It holds integers at their starting values.

    Under constraints it is `slsqp`, which is BFGS within sequential quadratic programming.

    The method is as in Nocedal and Wright (2006), "Numerical Optimization", with limited memory
    for the first n iterations, and always beyond 200 variables.

    Attributes:
        long_steps: Whether the inverse Hessian starts out large. That is quicker in narrow
            valleys, but may leave the basin.
        exact: Whether the values can be trusted to their last digits. If not, their noise is
            measured, and the differences are sized by it.

    >>> import swarmkit
    >>> swarmkit.minimize("rosenbrock(dim=3)", optimizer="bfgs", max_evals=500, seed=0).fun < 1e-8
    True
    """

    long_steps: bool = True
    exact: bool = False

    def begin(
        self, run: Run, box: Box, rng: np.random.Generator, start: Array
    ) -> Descent | ConstrainedDescent:
        if run.best.violation is not None:
            return Slsqp(self.exact).begin(run, box, rng, start)
        known = float(box.best.value) if box.best.value < math.inf else None
        memory = min(box.dim, _MOST_MEMORY, box.max_population)
        return Descent(start, self.long_steps, known, exact=self.exact, memory=memory)
