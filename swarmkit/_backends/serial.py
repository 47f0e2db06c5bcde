"""The backends that call the objective in this thread."""

import collections
import math
from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np

from swarmkit._arrays import Array
from swarmkit._backends.backend import PROMPTLY_SAVED, Backend, Done
from swarmkit._backends.measure import Measure, answer_of, batch_outcomes, joined, with_constraints
from swarmkit._backends.outcomes import Outcomes
from swarmkit._backends.table import Piece, gathered

# Reporting a point takes microseconds, so points are reported together for this many seconds.
_REPORT_SECONDS = 2e-4


def serial(measure: Measure, decode: Callable[[Array], Array], skip: bool) -> Backend:
    """Return the backend that suits the objective.

    Where failures are skipped, even a vectorized one gets single points. Else a failure would not
    show its point, and finding that would take more evaluations than the budget has.
    """
    if measure.on_batch is None or skip:
        return _PointByPoint(measure, decode, skip)
    return _Vectorized(measure, decode, skip)


class Serial(Backend):
    """Points that are started wait in a queue, and `wait` evaluates the first."""

    def __init__(self, measure: Measure, decode: Callable[[Array], Array], skip: bool) -> None:
        self._on_batch: Any = measure.on_batch
        self._on_point, self._constraints = measure.on_point, measure.constraints
        self._names, self._decode, self._skip, self._reported = measure.names, decode, skip, 0
        self._queue = collections.deque[tuple[Array, int, Done]]()

    def start(self, points: Array, done: Done) -> None:
        self._queue.extend((point, row, done) for row, point in enumerate(points))

    def wait(self) -> None:
        point, row, done = self._queue[0]
        outcomes = self.evaluate(point[None])
        self._queue.popleft()
        done(slice(row, row + 1), outcomes)

    def running(self) -> list[Array]:
        return [point for point, _, _ in self._queue]

    def cancel(self) -> list[Array]:
        cancelled = self.running()
        self._queue.clear()
        return cancelled


class _Vectorized(Serial):
    """A batch is one call, which succeeds or fails as a whole."""

    def evaluate(self, points: Array, done: Done | None = None) -> Outcomes:
        x, count, began = self._decode(points), len(points), perf_counter()
        try:
            outcomes = batch_outcomes(self._on_batch(x), count, self._names)
            if self._constraints:  # the objective may have overwritten x
                outcomes = with_constraints(outcomes, self._constraints, self._decode(points))
        except BaseException as error:
            return Outcomes.failure(error, count, (perf_counter() - began) / count)
        outcomes.seconds = (perf_counter() - began) / count
        if done is not None:
            done(slice(None), outcomes)
        return outcomes


class _PointByPoint(Serial):
    """Makes a call for each point, but checks what a stretch of calls gave in one go."""

    def evaluate(self, points: Array, done: Done | None = None) -> Outcomes:
        x, objective = self._decode(points), self._on_point
        constraints, names = self._constraints, self._names
        pieces: list[Piece] = []
        row, fatal = 0, None
        while row < len(x) and fatal is None:
            answers: list[Any] = []
            returned: list[list[Any]] = [[] for _ in constraints]
            times, failures = [perf_counter()], []
            delay = 0.0 if self._reported < PROMPTLY_SAVED else _REPORT_SECONDS
            report_at = math.inf if done is None else times[0] + delay
            try:
                for point in x[row:]:
                    answer = objective(point.copy() if constraints else point)
                    if names or not isinstance(answer, float):
                        answer = answer_of(answer, names)  # now, so that a mistake costs one call
                    if constraints:
                        for rows, constraint in zip(returned, constraints, strict=True):
                            rows.extend(constraint.function(point[None].copy()))
                    times.append(now := perf_counter())
                    answers.append(answer)
                    if now >= report_at:
                        break
            except BaseException as error:
                failure = Outcomes.failure(error, 1, perf_counter() - times[-1])
                failures.append(failure.skipped() if self._skip else failure)
            valued = [self._checked(x[row:], answers, returned, times)] if answers else []
            for outcomes in valued + failures:
                start, row, fatal = row, row + len(outcomes.values), outcomes.error
                pieces.append((slice(start, row), outcomes))
                if done is not None and fatal is None:
                    self._reported += row - start
                    done(*pieces[-1])
        if len(pieces) == 1 and fatal is None:
            return pieces[0][1]
        return gathered(len(x), pieces, fatal)

    def _checked(
        self, x: Array, answers: list[Any], returned: list[list[Any]], times: list[float]
    ) -> Outcomes:
        """Return the outcomes of the first points of `x`, which gave these answers."""
        count, outcomes, ends = len(answers), joined(answers, self._names), np.array(times)
        outcomes.seconds = ends[1 : count + 1] - ends[:count]
        if not self._constraints:
            return outcomes
        kept = [rows[:count] for rows in returned]
        return with_constraints(outcomes, self._constraints, x[:count], kept)
