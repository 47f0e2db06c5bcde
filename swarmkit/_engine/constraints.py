"""What a run learns of its constraints from its outcomes: whether it has any, and their sizes."""

import attrs
import numpy as np

from swarmkit._arrays import Array, Integers
from swarmkit._backends.outcomes import Outcomes, check_reported, uneven_constraints
from swarmkit._backends.table import Table, some_of
from swarmkit._engine.state import State

# After this many points without a value, a function is taken to return no constraints.
MAX_WITHOUT_VALUE = 10_000


class ConstraintsFound(BaseException):
    """The objective's first value came with constraints, which the run's scores have no room for.

    Attributes:
        evaluations: All that the run has made, for the run that takes its place.
        error: What would have ended the run in its last batch.
    """

    def __init__(self, evaluations: Table, error: BaseException | None) -> None:
        self.evaluations, self.error = evaluations, error


def with_all_constraints(state: State, points: Array, outcomes: Outcomes, skip: bool) -> Outcomes:
    """Hold outcomes to the constraints that the first value came with. A failure's are NaN."""
    check_reported(outcomes, state.reported)
    below, equal = (0 if part is None else part.shape[1] for part in outcomes.constraints)
    valued = np.isfinite(outcomes.values).any()
    if state.early is not None and (below + equal or not valued):
        (counted,) = outcomes.counted(skip).nonzero()
        state.early.append(points[counted], some_of(outcomes, counted))
    if below + equal and not state.constrained:
        if state.early is None:
            raise uneven_constraints(below + equal, 0)
        raise ConstraintsFound(state.early, outcomes.error)
    if valued or (state.early is not None and state.early.size > MAX_WITHOUT_VALUE):
        state.early = None
    if valued:
        if any(state.columns) and state.columns != (below, equal):
            raise uneven_constraints(below + equal, sum(state.columns))
        state.reported, state.columns = outcomes.reported, (below, equal)
    elif below + equal < sum(state.columns):
        missing = [np.full((len(outcomes.values), count), np.nan) for count in state.columns]
        return attrs.evolve(outcomes, inequalities=missing[0], equalities=missing[1])
    return outcomes


def note_equalities(state: State, owners: Integers, points: Array, equalities: Array) -> None:
    """Keep what shows whether the tolerance suits the units of each equality."""
    misses = np.abs(equalities)
    if state.equalities is None or state.equalities.shape[2] != misses.shape[1]:
        state.equalities = np.zeros((2, len(state.seeds), misses.shape[1]))
    at_best, largest = state.equalities
    is_best = (points == state.runs[""].best_x[owners]).all(1)
    at_best[owners[is_best]] = misses[is_best]
    np.fmax.at(largest, owners, misses)
