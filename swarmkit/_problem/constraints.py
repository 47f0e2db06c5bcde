"""Every accepted form of constraint, as columns that must be at most zero or equal to zero."""

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import attrs
import numpy as np

from swarmkit._arrays import Array
from swarmkit._errors import SwarmkitError
from swarmkit._problem.conversion import as_array, in_words
from swarmkit._problem.objective import Function
from swarmkit._problem.problem import Outcome, Problem, overrides
from swarmkit._problem.space import Space


@attrs.frozen(eq=False)
class Constraint:
    """`low <= function(x) <= high`, as in scipy. Equal limits make an equality."""

    function: Callable[[Array], Any]
    """Maps (points, dim) to (points,) or (points, m)."""
    low: Array = attrs.field(converter=np.asarray)
    high: Array = attrs.field(converter=np.asarray)
    arguments: Any = ()
    """The data that `function` is known to hold, by which a checkpoint tells it from others."""
    given: Any = None
    """The user's own function, if there is one."""

    def split(self, returned: Any, points: int) -> tuple[Array, Array]:
        """Return the inequalities and the equalities in what `function` returned, row by row."""
        values = as_array(returned)
        if values is None or values.shape[:1] != (points,):
            raise SwarmkitError(
                f"A constraint must return numbers for each point: expected shape ({points},) or "
                f"({points}, m), received {in_words(returned, values)}."
            )
        _refuse_booleans([values, returned])
        values = values.astype(float).reshape(points, -1)
        count = values.shape[1]
        if not {self.low.size, self.high.size} <= {1, count}:
            raise SwarmkitError(f"A constraint returned {count} values, unlike its limits.")
        low, high = np.broadcast_to(self.low, count), np.broadcast_to(self.high, count)
        equal = low == high
        above, below = np.isfinite(high) & ~equal, np.isfinite(low) & ~equal
        inequalities = np.hstack([values[:, above] - high[above], low[below] - values[:, below]])
        return inequalities, values[:, equal] - low[equal]


def columns_of(outcome: Outcome, points: int = 1) -> tuple[Array, Array] | tuple[None, None]:
    """Return an outcome's inequalities, (points, m), and equalities, if it has any."""
    parts = []
    for name in ("constraints", "equalities"):
        given = getattr(outcome, name)
        array = as_array(() if given is None else given)
        if array is None:
            raise SwarmkitError(
                f"An Outcome's {name} must be numbers, not {given!r:.80}. Extra outputs go in info."
            )
        _refuse_booleans([array, given])
        if points > 1 and array.size and array.shape[:1] != (points,):
            raise SwarmkitError(
                f"An Outcome's {name} need a row for each point: expected shape ({points}, m), "
                f"received {array.shape}. Join several with np.column_stack."
            )
        parts.append(array.astype(float).reshape(points, array.size // points))
    return (parts[0], parts[1]) if parts[0].size or parts[1].size else (None, None)


def _refuse_booleans(parts: Iterable[Any]) -> None:
    """Look inside lists too, where numpy would turn a True beside a number into a violation."""
    for part in parts:
        if isinstance(part, list | tuple):
            _refuse_booleans(part)
        elif isinstance(part, bool) or getattr(getattr(part, "dtype", None), "kind", "") == "b":
            raise SwarmkitError(
                "Constraints must be numbers, not true or false, which show no way to feasibility. "
                "Give a number that is at most zero where one holds: 1 - x[0] for x[0] >= 1."
            )


def gather_constraints(problem: Problem, given: Any, vectorized: bool) -> tuple[Constraint, ...]:
    """Return the problem's own constraints, then the caller's."""
    own = []
    if overrides(problem, "constraints"):
        own.append(Constraint(problem.constraints, -np.inf, 0.0))
    if overrides(problem, "equalities"):
        own.append(Constraint(problem.equalities, 0.0, 0.0))
    if given is None:
        given = ()
    elif isinstance(given, Mapping | str) or not isinstance(given, Iterable):
        given = [given]
    return (*own, *(_convert(each, problem.space, vectorized) for each in given))


def _convert(given: Any, space: Space, vectorized: bool) -> Constraint:
    kind = str(given.get("type")).lower() if isinstance(given, Mapping) else None
    if kind in ("eq", "ineq") and "fun" in given:
        args = tuple(given.get("args", ()))
        by_point = functools.partial(_by_point, given["fun"], args)
        return Constraint(by_point, 0.0, 0.0 if kind == "eq" else np.inf, args, given["fun"])
    if hasattr(given, "lb") and hasattr(given, "ub"):
        if not np.all(np.less_equal(given.lb, given.ub)):
            raise SwarmkitError(f"A constraint has reversed or NaN limits: {given.lb}, {given.ub}.")
        if np.any(getattr(given, "keep_feasible", False)):
            raise SwarmkitError(
                "keep_feasible is not supported: the objective is called at infeasible points too. "
                "Leave it out, and return NaN where the objective is undefined."
            )
        if hasattr(given, "fun"):
            by_point = functools.partial(_by_point, given.fun, ())
            return Constraint(by_point, given.lb, given.ub, (), given.fun)
        if hasattr(given, "A"):
            matrix = _matrix(given, space)
            return Constraint(functools.partial(_linear, matrix), given.lb, given.ub, matrix)
        return Constraint(np.asarray, given.lb, given.ub)  # Bounds, which limit the point itself
    if not callable(given):
        raise SwarmkitError(
            "A constraint must be a function that is at most zero where it holds, or scipy's "
            f"LinearConstraint, NonlinearConstraint or Bounds, not {given!r}."
        )
    function = Function(given, space)
    batch = function.on_batch if vectorized else functools.partial(_by_point, function.on_point, ())
    return Constraint(batch, -np.inf, 0.0, (), given)


def _by_point(function: Callable[..., Any], args: tuple[Any, ...], x: Array) -> list[Any]:
    return [function(point, *args) for point in x]


def _matrix(given: Any, space: Space) -> Array:
    matrix = np.array(given.A.toarray() if hasattr(given.A, "toarray") else given.A, dtype=float)
    if matrix.shape[1] != space.dim:
        raise SwarmkitError(
            f"A LinearConstraint has {matrix.shape[1]} columns for {space.dim} variables."
        )
    return matrix


def _linear(matrix: Array, x: Array) -> Any:
    # Unlike `x @ matrix.T`, this gives a row the same bits however many rows there are.
    return np.einsum("pd,md->pm", x, matrix)
