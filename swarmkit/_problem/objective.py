"""Calling users' functions, and checking what they return."""

from collections.abc import Callable, Iterator, Sequence
from types import FunctionType
from typing import Any, Literal

import attrs
import numpy as np

from swarmkit._arrays import FLOAT, Array
from swarmkit._errors import SwarmkitError
from swarmkit._problem.command import Command
from swarmkit._problem.conversion import as_numbers, has_names, in_order, in_words
from swarmkit._problem.details import with_gradient, with_residuals
from swarmkit._problem.problem import Outcome, Problem
from swarmkit._problem.signatures import signature
from swarmkit._problem.space import Space
from swarmkit._problem.variables import Block, Choice, Integer, Variable

Objective = Callable[..., Any] | Problem | str
Returns = Literal["value", "value and gradient", "residuals"]

_SEVERAL = (
    " If these are the residuals of a fit, call swarmkit.least_squares. If they are several "
    "objectives, call swarmkit.pareto, or in the shell add --objectives."
)


@attrs.frozen
class Function:
    """A user's function, with the way in which it wants to be called."""

    function: Callable[..., Any]
    space: Space
    args: tuple[Any, ...] = ()
    vectorized: bool = False
    returns: Returns = "value"

    def __attrs_post_init__(self) -> None:
        """Refuse a function that no point could be passed to. A wrapper may pass on anything."""
        function, names = self.function, self.space.names
        if not isinstance(function, FunctionType) or vars(function):
            return
        point = () if names else (None,)
        try:
            signature(function).bind(*point, *self.args, **dict.fromkeys(names or ()))
        except TypeError as error:
            raise SwarmkitError(
                f"Cannot call {function.__name__}: {error}. Variables with names are passed by "
                "those names, and variables without names as one array."
            ) from None

    @property
    def is_bare(self) -> bool:
        """Whether `on_point` and `on_batch` would only pass their argument on."""
        called_bare = not (self.space.names or self.args or isinstance(self.function, Command))
        return called_bare and self.returns == "value"

    def on_point(self, x: Array) -> Any:
        if self.space.names:
            returned = self.function(*self.args, **self.space.params(x))
        elif isinstance(self.function, Command):  # which gets a choice's option, and not its index
            returned = self.function(list(self.space.params(x).values()))
        else:
            returned = self.function(x, *self.args)
        return self._read(returned, x)

    def on_batch(self, x: Array) -> Any:
        if not self.space.names:
            return self._read(self.function(x, *self.args), x)
        rows = [self.space.params(point) for point in x]
        columns = {
            name: np.fromiter((row[name] for row in rows), _column_type(variable))
            for name, variable in zip(self.space.names, self.space.variables, strict=True)
        }
        return self._read(self.function(*self.args, **columns), x)

    def _read(self, returned: Any, x: Array) -> Any:
        if self.returns == "value":
            return returned
        if self.returns == "residuals":
            return with_residuals(returned, x)
        return with_gradient(returned, x, self.space)


def _column_type(variable: Variable) -> np.dtype[Any]:
    """Return a type for an array of a variable's values that changes none of them."""
    if isinstance(variable, Block):
        return np.dtype((np.intp, (variable.n,)))
    if not isinstance(variable, Choice):
        return np.dtype(int if isinstance(variable, Integer) else float)
    uniform = {type(option) for option in variable.options} in ({int}, {float}, {bool}, {str})
    return np.array(variable.options).dtype if uniform else np.dtype(object)


@attrs.frozen
class FunctionProblem(Problem):
    """The problem that a function and its bounds make."""

    objective: Function

    @property
    def space(self) -> Space:
        return self.objective.space

    def evaluate(self, x: Array) -> Array:
        if self.objective.vectorized:
            return one_value_each(self.objective.on_batch(x), len(x))
        return np.array([one_value(self.objective.on_point(point)) for point in x])


def one_value_each(returned: Any, count: int) -> Array:
    """Return an objective's answer for `count` points as a new array of shape (count,)."""
    if type(returned) is np.ndarray and returned.dtype is FLOAT and returned.shape == (count,):
        return returned.copy()
    values = as_numbers(returned)
    if values is None or values.shape not in ((count,), (count, 1)):
        several = values is not None and values.ndim == 2 and count in values.shape
        raise SwarmkitError(
            f"The objective must return one number for each point: expected shape ({count},), "
            f"received {in_words(returned, values)}.{_SEVERAL if several else ''}"
        )
    return values.reshape(count)


def one_value(returned: Any) -> float:
    """Return an objective's answer for one point."""
    if isinstance(returned, float):
        return returned
    value = as_numbers(returned)
    if value is None or value.size != 1:
        advice = "" if value is None else f" It returned {returned!r:.80}.{_SEVERAL}"
        if isinstance(returned, tuple) and len(returned) == 2 and np.ndim(returned[1]):
            advice += " If the second is the gradient, pass jac=True."
        raise SwarmkitError(
            f"The objective must return one number: expected shape (), "
            f"received {in_words(returned, value)}.{advice}"
        )
    return float(value.item())


def by_name(returned: Any, names: Sequence[str]) -> Any:
    """Put labelled values of objectives, for one point or many, in the order of `names`."""
    if isinstance(returned, float) or (type(returned) is np.ndarray and not returned.dtype.names):
        return returned
    if isinstance(returned, Outcome):
        return attrs.evolve(returned, value=by_name(returned.value, names))
    if type(returned) in (list, tuple) or isinstance(returned, Iterator):
        items = [each if isinstance(each, float) else by_name(each, names) for each in returned]
        return tuple(items) if isinstance(returned, tuple) else items
    if not has_names(returned, names):
        return returned
    columns = as_numbers(in_order(returned, names, "objective", "The answer"))
    if columns is None:
        raise SwarmkitError(f"Each objective needs a number for each point, not {returned!r:.80}.")
    return columns.T


def vector_each(returned: Any, count: int, objectives: int) -> Array:
    """Return the answer of several objectives for `count` points, as a new array."""
    values = as_numbers(returned)
    if values is None or values.shape != (count, objectives):
        transposed = values is not None and values.shape == (objectives, count)
        raise SwarmkitError(
            f"The objective must return {objectives} numbers for each point: expected shape "
            f"({count}, {objectives}), received {in_words(returned, values)}."
            f"{' Join the objectives with np.column_stack.' if transposed else ''}"
        )
    return values


def vector(returned: Any, objectives: int) -> Array:
    """Return the answer of several objectives for one point. A lone NaN marks a failure."""
    values = as_numbers(returned)
    if values is not None and values.size == 1 and not np.isfinite(values).any():
        return np.full(objectives, values.item())
    if values is None or values.size != objectives:
        raise SwarmkitError(
            f"The objective must return {objectives} numbers, one for each of its objectives: "
            f"received {in_words(returned, values)}."
        )
    return values.reshape(objectives)
