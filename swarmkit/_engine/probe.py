"""One run's objective as a plain function, for methods that own their loop, such as scipy's."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from swarmkit._arrays import Array
from swarmkit._engine.account import Account
from swarmkit._engine.evaluator import Evaluator
from swarmkit._problem.details import derivatives
from swarmkit._problem.scores import Scores, worst_like

_NONE = np.empty(0)


class _Spent(BaseException):
    """Leaves a search. It is no `Exception`, so that the search cannot swallow it."""


class Sample(NamedTuple):
    """The result of one evaluation by a `Probe`.

    >>> Sample(2.5, 0.3, inequalities=np.array([0.3, -1.0]), equalities=np.empty(0)).violation
    0.3

    Attributes:
        value: The objective's value as a score: lower is better, and NaN has become infinity.
        violation: The sum of the amounts by which the point misses the constraints.
        inequalities: Their values, which are at most zero where they are met.
        equalities: Their values, which are zero where they are met.
    """

    value: float
    violation: float
    inequalities: Array
    equalities: Array


class Probe:
    """Evaluates single points of one run. Get one from `run.probe`, in a `with` statement.

    When the run stops or the probe's own `max_evals` is spent, the next call leaves the `with`
    block quietly. The search then returns nothing, so read its result from the probe.

    >>> import scipy.optimize, swarmkit
    >>> class Powell(swarmkit.Optimizer):
    ...     lockstep = False
    ...     def step(self, run):
    ...         with run.probe() as probe:
    ...             start = run.best_x[0]
    ...             scipy.optimize.minimize(lambda x: probe(x).value, start, method="Powell")
    >>> result = swarmkit.minimize(lambda x: (x[0] - 1) ** 2, (-5, 5), optimizer=Powell(),
    ...                            max_evals=15)
    >>> result.x.round(3), result.nfev
    (array([1.]), 15)

    Attributes:
        nfev: How many points the probe has evaluated.
        best_x: (dim,): the best of them or, before any, the run's best point.
        best: The `Scores` of the best of them, which is infinite before any.
        residuals: (n, m): in `least_squares`, those of the latest call's points. A point that
            failed, or was answered by the cache, has NaN. Otherwise it is None.
    """

    def __init__(
        self, evaluator: Evaluator, account: Account, index: int, max_evals: int | None
    ) -> None:
        self._plan, self._details = evaluator.plan, evaluator.state.details
        self._evaluator, self._account, record = evaluator, account, account.record
        self._runs = slice(index, index + 1)
        self._max_evals = max_evals
        self.nfev = 0
        self.residuals: Array | None = None
        self.best_x: Array = record.best_x[index].copy()
        self.best: Scores = worst_like(record.best, (1,))[0]
        self._latest = np.empty((0, len(self.best_x))), worst_like(record.best, (1, 0))

    @property
    def points(self) -> Array:
        """(n, dim): the points of the latest call, as they were evaluated."""
        return self._latest[0]

    @property
    def scores(self) -> Scores:
        """(n,): their scores, which are the worst for any that the budget left out."""
        return self._latest[1][0]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        return isinstance(error, _Spent) and error.args[0] is self

    def __call__(self, x: Array) -> Sample:
        """Evaluate `x`, of shape (dim,), once it is moved into the box and repaired."""
        return self.many([x])[0]

    def many(self, x: Array | Sequence[Array]) -> list[Sample]:
        """Evaluate the rows of `x`, (points, dim), as one batch, which an executor can share."""
        room = len(x) if self._max_evals is None else self._max_evals - self.nfev
        if not len(x):
            return []
        if room <= 0 or not self._account.record.active[self._runs.start]:
            raise _Spent(self)
        points = np.array(x[:room], float)
        scores, outcomes = self._evaluator.evaluate(self._account, points[None], None, self._runs)
        self._latest = points, scores
        self.nfev += (count := len(outcomes.values))
        if self._plan.fits:
            self.residuals = outcomes.vectors
            if self.residuals is None:
                self.residuals = np.full((count, self._residual_count), np.nan)
        values: list[float] = scores.value[0].tolist()
        if scores.violation is None:  # plain numbers are several times quicker than scores
            samples = [Sample(value, 0.0, _NONE, _NONE) for value in values]
            top = values.index(min(values))
            improved = values[top] < self.best.value
        else:
            # Until some point has had a value, the constraints may be unknown.
            raw = [np.empty((count, 0)) if part is None else part for part in outcomes.constraints]
            samples = list(map(Sample, values, scores.violation[0].tolist(), *raw))
            top = int(scores.argmin()[0])
            improved = scores[0, top] < self.best
        if improved:
            self.best_x, self.best = points[top].copy(), scores[0, top]
        if count < len(x):
            raise _Spent(self)
        return samples

    def gradient(self, x: Array) -> Array | None:
        """Return the score's gradient at `x` by the caller's `jac`. None if it gives none there.

        With `jac=True`, `x` is evaluated unless it is the best point or one of the last few.
        """
        if self._plan.fits or not self._plan.has_derivatives:
            return None
        if self._plan.jac is None and self._details.vector_at(x) is None:
            self(x)
        return self._derivatives(x, (self._plan.space.dim,))

    def jacobian(self, x: Array) -> Array | None:
        """Return the same for the residuals of `least_squares`, as (m, dim)."""
        if not (self._plan.fits and self._plan.has_derivatives):
            return None
        return self._derivatives(x, (self._residual_count, self._plan.space.dim))

    def _derivatives(self, point: Array, shape: tuple[int, ...]) -> Array | None:
        """Return the caller's in the box and the sign of scores, unless they are not finite."""
        plan, jac = self._plan, self._plan.jac
        found = self._details.vector_at(point) if jac is None else None
        self._evaluator.state.njev += jac is not None or found is not None
        if jac is not None:
            x = plan.decoder(point)
            try:
                returned = jac.on_batch(x[None]) if jac.vectorized else jac.on_point(x)
            except Exception:
                if plan.execution.skip:
                    return None
                raise
            found = derivatives(returned, shape, plan.space)
        if found is None:
            return None
        with np.errstate(all="ignore"):
            found = np.where(plan.space._continuous, found * plan.space._slopes(point), 0.0)
        return found * plan.signs if np.isfinite(found).all() else None

    @property
    def _residual_count(self) -> int:
        known = self._details.vector
        return 1 if known is None else len(known)
