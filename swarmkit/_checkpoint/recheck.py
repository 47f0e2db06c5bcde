"""Whether the objective and the constraints still give what a checkpoint says that they gave.

No digest can tell an edit that matters from a line for a log, or see the files that a function
reads. So a resumed run evaluates a few of its points again, outside its budget.
"""

from collections.abc import Sequence

import numpy as np

from swarmkit._arrays import Array, Mask
from swarmkit._backends.backend import Backend
from swarmkit._backends.measure import with_constraints
from swarmkit._backends.outcomes import Outcomes
from swarmkit._backends.table import SECONDS, VALUE, Table
from swarmkit._engine.plan import Plan
from swarmkit._engine.record import Record
from swarmkit._engine.scoring import Scoring
from swarmkit._problem.problem import overrides

WITNESSES = 3
"""So many points are checked, or one less if each takes more than `_COSTLY_SECONDS`."""
_COSTLY_SECONDS = 10.0
# A point whose numbers differ is evaluated so many times more, which tells noise from a change.
# If that looks like a change under noise, further repeats rule out that they agreed by chance.
_REPEATS, _FURTHER_REPEATS = 5, 10
# A change lies this many times the range of the repeats outside them.
_BEYOND_NOISE = 3
# A point may round differently in another batch or on another machine: by the first share of its
# value, or by the second in single precision, as long as that is little beside the differences
# between points. Near zero, it may do so by the third share of a typical value.
_DOUBLE, _SINGLE, _NEAR_ZERO = 1e-9, 1e-6, 1e-12


def witnesses(tables: Sequence[Table], plan: Plan) -> Table:
    """Return a few different points with a value, from the earliest of these to the latest."""
    merged = Table(plan.space.dim).with_later(
        table.only(np.isfinite(table.rows[:, VALUE])) for table in tables
    )
    rows = np.sort(np.unique(plan.decoder(merged.points), axis=0, return_index=True)[1])
    spread = np.linspace(0, len(rows) - 1, min(len(rows), WITNESSES)).astype(np.intp)
    return merged.only(rows[spread])


class Recheck:
    """Compares new evaluations with those of the best point and of some witnesses.

    A row of numbers stands for a point: its values, its violation, and its constraints' values.
    NaN stands for what is not known, and infinity for a point that gave no value.
    """

    def __init__(self, plan: Plan, record: Record | None, kept: Table, journal: Table) -> None:
        self._plan, self._scoring = plan, Scoring(plan, constrained=True)
        self._values = len(plan.names) or 1
        table = witnesses([kept, journal], plan)
        points, stored = table.points, self._numbers(table.outcomes())
        if (best := self._best(record, journal)) is not None:
            others = (plan.decoder(points) != plan.decoder(best[0])).any(1)
            row = np.pad(best[1], (0, stored.shape[1] - len(best[1])), constant_values=np.nan)
            points, stored = np.vstack([best[0], points[others]]), np.vstack([row, stored[others]])
        count = WITNESSES - bool((table.rows[:, SECONDS] > _COSTLY_SECONDS).any())
        self._points, self._stored, self._has_best = points[:count], stored[:count], bool(best)
        self._reported = table.reported

    def change(self, backend: Backend, noisy: bool) -> str | None:
        """Say how the problem has changed, if it has. `noisy` tells that it is known to be."""
        if not len(self._points) or (backend.is_caller and not self._plan.constraints):
            return None
        now = self._evaluate(backend, self._points)
        differ = self._differ(now, self._stored)
        if not differ.any():
            return None
        row = int(differ.any(1).argmax())
        more = self._evaluate(backend, self._points[[row] * _REPEATS])
        for column in np.flatnonzero(differ.any(0)):
            if self._differ(more, now[row])[:, column].any():
                repeats = np.append(now[row, column], more[:, column])
                if changed := _is_beyond_noise(self._stored[row, column], repeats):
                    further = self._evaluate(backend, self._points[[row] * _FURTHER_REPEATS])
                    repeats = np.append(repeats, further[:, column])
                    changed = _is_beyond_noise(self._stored[row, column], repeats)
            elif noisy and column < self._values:  # noise that is rare made the best value lucky
                changed = bool(differ[:, column].all())
            else:
                changed, row = True, int(differ[:, column].argmax())
            if changed:
                what = "problem" if column < self._values else "constraints"
                where = "the best point" if row == 0 and self._has_best else "one of its points"
                was = self._stored[row, column]
                return f"its {what} gave {was:.10g} at {where}, not {now[row, column]:.10g}"
        return None

    def _best(self, record: Record | None, journal: Table) -> tuple[Array, Array] | None:
        """Return the best point and its numbers, unless the objective alone did not give those."""
        plan, scores = self._plan, self._scoring.score(outcomes := journal.outcomes())
        if journal.inequalities is None:
            scores.violation = None
        if record is not None and not np.isfinite(record.best.value[0]):
            record = None
        if np.isfinite(scores.value).any():
            top = scores.argmin()
            if record is None or scores[top] < record.best[0]:
                return journal.points[top], self._numbers(outcomes)[top, : self._values + 1]
        if record is None or overrides(plan.problem, "add_noise"):
            return None
        point, best = record.best_x[0], record.best[0]
        if plan.prior is not None and (plan.prior.x == plan.decoder(point)).all(1).any():
            return None
        values = best.value if best.objectives is None else best.objectives
        return point, np.append(values * plan.signs, best.violation or 0.0)

    def _evaluate(self, backend: Backend, points: Array) -> Array:
        if backend.is_caller:
            return self._constraints_alone(points)
        outcomes = backend.evaluate(points)
        if outcomes.error is not None:
            raise outcomes.error
        numbers = np.full((len(points), self._stored.shape[1]), np.inf)
        found = np.nan_to_num(self._numbers(outcomes), nan=np.inf, posinf=np.inf, neginf=-np.inf)
        numbers[:, : found.shape[1]] = found[:, : numbers.shape[1]]
        numbers[np.isinf(numbers[:, 0]), self._values :] = np.nan
        return numbers

    def _constraints_alone(self, points: Array) -> Array:
        """An ask/tell search has no objective to call, but it has its constraints."""
        below, equal = (np.full((len(points), count), np.nan) for count in self._reported)
        unknown = Outcomes(np.zeros(len(points)), below, equal)
        found = with_constraints(unknown, self._plan.constraints, self._plan.decoder(points))
        numbers = self._numbers(found)[:, : self._stored.shape[1]]
        numbers[:, : self._values + any(self._reported)] = np.nan
        return numbers

    def _numbers(self, outcomes: Outcomes) -> Array:
        count = len(outcomes.values)
        values = np.broadcast_to(outcomes.returned.T, (self._values, count)).T
        if outcomes.inequalities is None or outcomes.equalities is None:
            return np.column_stack([values, np.zeros(count)])
        violation = self._scoring.violation(outcomes)
        return np.column_stack([values, violation, outcomes.inequalities, outcomes.equalities])

    def _differ(self, first: Array, second: Array) -> Mask:
        stored = np.where(np.isfinite(self._stored), self._stored, 0)
        typical = np.median(np.abs(stored), axis=0)
        typical[self._values] = 1  # the violation is mostly zero
        with np.errstate(over="ignore", invalid="ignore"):
            size = np.minimum(np.abs(first), np.abs(second))
            single = _SINGLE * np.minimum(size, np.ptp(stored, axis=0))
            differ: Mask = np.abs(first - second) > _DOUBLE * size + single + _NEAR_ZERO * typical
        return differ


def _is_beyond_noise(stored: float, repeats: Array) -> bool:
    values = repeats[np.isfinite(repeats)]
    if len(values) < len(repeats) / 2:  # too few to show how much they vary
        return False
    with np.errstate(over="ignore"):
        margin = _BEYOND_NOISE * np.ptp(values)
        return bool(stored < values.min() - margin or stored > values.max() + margin)
