"""Another library's optimiser as one of ours: under a run's budget, bounds, seed and checkpoint."""

import abc
import functools
import importlib.util
import weakref
from typing import ClassVar

import attrs
import numpy as np
from numpy.typing import ArrayLike

import swarmkit
from swarmkit import Array, Mask, Run
from swarmkit_interop._rivals.loop import Evaluate, Loop

# Few libraries survive NaN or infinity. This value's square is still finite.
_FAILED = 1e150
_SEEDS = 2**31

# A run's state must be plain data, so its live loop is kept beside it.
_LOOPS = weakref.WeakKeyDictionary[Run, Loop]()


@attrs.frozen(eq=False)
class Task:
    """A box and a function to minimise in it, as `Rival.solve` gets them.

    Variables whose bounds are equal are left out. A point outside the box gets the value of the
    nearest one inside, and a point that fails gets a huge, finite value.

    Attributes:
        lower: (dim,): the box's lower corner.
        upper: (dim,): its upper corner.
        integer: (dim,): marks the variables that are rounded before they are evaluated.
        x0: (dim,): a point to start from, or None.
        seed: For the library's random numbers. The global generators are seeded with it already.
        objectives: How many objectives there are.
        constrained: Whether there are constraints.
        evaluate: Takes (points, dim), and returns (points, objectives + 1): the objectives, and
            last the total violation of the constraints, which is zero where they are met.
    """

    lower: Array
    upper: Array
    integer: Mask
    x0: Array | None
    seed: int
    objectives: int
    constrained: bool
    evaluate: Evaluate

    @property
    def bounds(self) -> list[tuple[float, float]]:
        """A pair for each variable."""
        return list(zip(self.lower.tolist(), self.upper.tolist(), strict=True))

    def value(self, x: ArrayLike) -> float:
        """Return the value of one point, (dim,)."""
        return float(self.evaluate(x)[0, 0])


@attrs.define(eq=False)
class Attempt:
    """One call of `solve`. Its seed and the values that it was told make the library's state again.

    Attributes:
        told: Its first `count` rows are the values. It doubles in length as it fills.
        latest: The last point among those, which shows whether a replay took the same path.
    """

    seed: int
    x0: Array | None
    told: Array
    count: int = 0
    latest: Array | None = None

    def add(self, points: Array, values: Array) -> None:
        end = self.count + len(values)
        if end > len(self.told):
            self.told = np.resize(self.told, (2 * end, values.shape[1]))
        self.told[self.count : end] = values
        self.count, self.latest = end, points[-1]


class Rival(swarmkit.Optimizer):
    """The base of an optimiser that another library carries out. A subclass needs only `solve`.

    An epoch is one of the library's batches of points, or `points_per_epoch` single points.

    >>> import scipy.optimize
    >>> class Direct(Rival):
    ...     def solve(self, task):
    ...         scipy.optimize.direct(task.value, task.bounds)
    >>> swarmkit.minimize("sphere(dim=2)", optimizer=Direct(), max_evals=50).nfev
    50

    Attributes:
        uses_global_generators: Whether the library may draw from the global generators of numpy
            or `random`. They are then seeded for it, and put back whenever it wants a value.
    """

    lockstep = False
    # A library's own operators for orderings and subsets would do better than our encoding.
    capabilities = frozenset({"real", "integer", "choice", "single-objective"})
    uses_global_generators: ClassVar[bool] = True
    _package: ClassVar[str] = ""

    def __attrs_pre_init__(self) -> None:
        """Say what to install if a library is missing, without the time that importing it takes."""
        if (package := self._package) and importlib.util.find_spec(package) is None:
            raise swarmkit.SwarmkitError(f"This optimiser needs {package}: pip install {package}")

    @abc.abstractmethod
    def solve(self, task: Task) -> object:
        """Run the library, with no limit of its own. If it ends early, it is given another seed."""

    def start(self, run: Run) -> None:
        x0 = None  # for a restart
        if run.epoch == 0:
            x0 = run.best_x[0].copy() if np.isfinite(run.best.value[0]) else run.x0
        self._begin(run, x0)
        self.step(run)

    def step(self, run: Run) -> None:
        if not run.space.width.any():
            run.evaluate(run.space.lower[None, None])
            return
        loop = _LOOPS.get(run) or self._resumed(run)
        if loop.points is None:
            self._begin(run, None)
            loop = self._resumed(run)
            if loop.points is None:
                raise swarmkit.SwarmkitError(
                    f"{type(self).__name__}.solve must call task.value or task.evaluate."
                )
        attempt = run.recall(self, Attempt)
        for _ in range(self.points_per_epoch(run.space.dim)):
            if (points := loop.points) is None or not run.active[0]:
                return
            values = _values(run, points)
            attempt.add(points, values)
            loop.tell(values)
            if len(points) > 1:
                return

    def _begin(self, run: Run, x0: Array | None) -> None:
        seed = int(run.random(self).integers((), _SEEDS)[0])
        run.remember(self, Attempt(seed, x0, np.empty((0, run.objectives + 1))))
        _LOOPS.pop(run, None)

    def _resumed(self, run: Run) -> Loop:
        """Start the library, and tell it again all that it was told in the present attempt."""
        attempt, space = run.recall(self, Attempt), run.space
        free = space.width > 0
        task = functools.partial(
            Task,
            lower=space.lower[free],
            upper=space.upper[free],
            integer=space.integer[free],
            x0=None if attempt.x0 is None else attempt.x0[free],
            seed=attempt.seed,
            objectives=run.objectives,
            constrained=run.best.violation is not None,
        )
        seed = attempt.seed if self.uses_global_generators else None
        loop = _LOOPS[run] = Loop(lambda evaluate: self.solve(task(evaluate=evaluate)), seed)
        count, latest = 0, np.empty(0)
        while loop.points is not None and count + len(loop.points) <= attempt.count:
            first, latest = count, loop.points[-1]
            count += len(loop.points)
            loop.tell(attempt.told[first:count])
        if attempt.latest is not None and not np.array_equal(latest, attempt.latest, True):
            run.remark("The library did not repeat its path, so it began again at the best point.")
            self._begin(run, run.best_x[0].copy())
            return self._resumed(run)
        return loop


def _values(run: Run, points: Array) -> Array:
    """Evaluate a library's points, and return what `Task.evaluate` promises."""
    free = run.space.width > 0
    if points.shape[1:] != (free.sum(),):
        raise swarmkit.SwarmkitError(
            f"The task takes rows of {free.sum()} variables, not the shape {points.shape}."
        )
    whole = np.tile(run.space.lower, (1, len(points), 1))
    whole[..., free] = points
    # A library may propose NaN after a failure, which is then one more failure.
    scores = run.evaluate(whole, ~np.isnan(whole.max(-1)))[0]
    values = np.zeros((len(points), run.objectives + 1))
    values[:, :-1] = scores.value[:, None] if scores.objectives is None else scores.objectives
    if scores.violation is not None:
        values[:, -1] = scores.violation
    return np.where(np.isinf(values), np.sign(values) * _FAILED, values)
