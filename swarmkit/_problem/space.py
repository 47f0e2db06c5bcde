"""Where a problem's variables may lie, and the box in which optimisers search for them."""

import copy
import itertools
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from swarmkit._arrays import Array, Mask, read_only
from swarmkit._errors import SwarmkitError, unknown_name
from swarmkit._problem.bounds import (
    checked_variable,
    closed,
    entries_of,
    integer_flags,
    labels_in,
    length_of,
    open_sides,
    size_of,
)
from swarmkit._problem.conversion import Row, as_numbers, has_names, in_order, labels_of
from swarmkit._problem.grid import Grid, has_grid
from swarmkit._problem.variables import Block, Choice, Permutation, Real, Variable, index_of

# Bounds count as open if they are this many times the magnitude of x0 apart.
_WIDE_MULTIPLE = 1e3
_WIDE_AT_ZERO = 1e5  # or, as a guess of zero has no magnitude, this far apart
_ROUNDING = 1e-12  # a guess below this share of the width may stand for zero
_FARTHEST = 1e300  # the largest argument of asinh, which keeps the box finite
_LARGEST_INT = 2.0**62  # that is safe in an array of ints
_LARGEST_FACTORIAL = 170  # that a float holds


class Space:
    """The variables of a problem.

    Optimisers see only the box from `lower` to `upper`. For a plain variable that is its bounds.
    A logarithmic one is searched as its logarithm, an open one as asinh of its distance from `x0`,
    a whole number as a real one that is rounded, one with steps by their number, and an ordering
    as a key for each item. `decode` turns points of the box into the values that the objective
    gets, and `encode` does the reverse.

    >>> space = Space({"order": Permutation(3), "speed": (0, 1)})
    >>> space.dim, space.columns
    (4, (slice(0, 3, None), slice(3, 4, None)))
    >>> space.params(space.decode(np.array([0.9, 0.1, 0.4, 0.5])))
    {'order': array([1, 2, 0]), 'speed': 0.5}

    Args:
        bounds: A list of `(low, high)` pairs or variables, a dict that names them, one pair or
            variable, a table with a row for each, or a `scipy.optimize.Bounds`.
        integrality: Marks whole-number variables, as in scipy.
        x0: A guess, which a side that is None or infinite needs. Such a side is searched up to a
            million times the size of the guess away from it.

    Attributes:
        variables: Each variable as a `Real`, `Integer`, `Choice`, `Permutation` or `Binary`.
        names: Their names, or None.
        columns: For each variable, the slice of a point that holds it. A `Permutation` or a
            `Binary` takes `n` columns, and any other variable one.
        dim: The number of columns.
        lower: (dim,): the box's lower corner.
        upper: (dim,): its upper corner.
        width: (dim,): their difference.
        integer: (dim,): marks the columns that `decode` rounds, which an ordering's keys are not.
    """

    def __init__(
        self, bounds: Any, integrality: ArrayLike | None = None, *, x0: Any = None
    ) -> None:
        if isinstance(bounds, Space):
            raise SwarmkitError("These bounds are a Space already; give integrality to Space.")
        entries = entries_of(bounds)
        self.names: tuple[str, ...] | None = tuple(bounds) if isinstance(bounds, Mapping) else None
        self._labels = self.names or labels_in(bounds)
        """The names by which points are matched: a table of bounds may have some too."""
        lengths = list(map(length_of, entries))
        starts = [0, *itertools.accumulate(lengths)]
        self.dim = starts[-1]
        self.columns: tuple[slice, ...] = tuple(map(slice, starts, starts[1:]))
        self._owner = np.repeat(np.arange(len(entries)), lengths)
        """(dim,): the index of each column's variable."""
        self.variables: tuple[Variable, ...] = tuple(entries)  # unchecked, until x0 has been read
        if has_names(integrality, self._labels):
            integrality = in_order(integrality, self._labels, "variable", "integrality")
        flags = integer_flags(integrality, len(entries))
        self._open = np.array([open_sides(entry) for entry in entries])[self._owner].T
        """(2, dim): which lower and which upper sides were left open."""
        self._origin = np.zeros(self.dim)
        if self._open.any() and x0 is not None:
            self._origin = self._numbers(x0, "x0")
            entries = list(map(closed, entries, self._origin[starts[:-1]].tolist(), flags))
        checked: dict[tuple[int, bool], Variable] = {}  # [pair] * 100 has one pair to check
        for entry, start, flag in zip(entries, starts, flags, strict=False):
            if (key := (id(entry), flag)) not in checked:
                checked[key] = checked_variable(entry, self._label(start, whole=True), flag)
        self.variables = tuple(checked[key] for key in zip(map(id, entries), flags, strict=True))
        self._orderings = [
            columns
            for variable, columns in zip(self.variables, self.columns, strict=True)
            if isinstance(variable, Permutation)
        ]
        self._keys = self._marks(Permutation)
        real = self._marks(Real)
        stepped: list[Any] = [*filter(has_grid, self.variables)]
        self._grid = Grid(stepped) if stepped else None
        self._stepped = np.array([*map(has_grid, self.variables)])[self._owner]
        self.integer = read_only(self._stepped | ~(real | self._keys))
        self._continuous = real & ~self._stepped
        self._log = np.array([getattr(v, "log", False) for v in self.variables])[self._owner]
        self._log &= ~self._stepped
        ends = np.array([_ends(v) for v in self.variables], dtype=float)[self._owner]
        self._low, self._high = ends.T.copy()
        indexes = self._marks(Block).any() and not real.any() and abs(ends).max() < _LARGEST_INT
        self._dtype: type = np.intp if indexes else float
        """What the objective gets: ints wherever an array's values can all be ints."""
        self._lay_out(self._open[0] | self._open[1])

    def _marks(self, kind: Any) -> Mask:
        """Mark the columns that belong to variables of a kind."""
        marks: Mask = np.array([isinstance(v, kind) for v in self.variables])[self._owner]
        return marks

    def _lay_out(self, stretched: Mask) -> None:
        """Set the box, with the marked variables on an asinh scale if they are plain reals."""
        self._stretched = stretched & self._continuous & ~self._log
        self._curved = self._stretched | self._log
        self._plain = not (self.integer.any() or self._curved.any() or self._orderings)
        # Half a step beyond each end gives the end values as much room as the others.
        margin = 0.5 * (self.integer & (self._low < self._high))
        ends = self.encode([self._low, self._high])
        if self._grid is not None:
            ends[:, self._stepped] = self._grid.ends
        self.lower: Array = read_only(np.where(self._keys, 0, ends[0] - margin))
        self.upper: Array = read_only(np.where(self._keys, 1, ends[1] + margin))
        self.width: Array = read_only(self.upper - self.lower)
        # Comparing with one number is several times faster than with one for each variable.
        self._walls = [w[0, ...] if (w == w[0]).all() else w for w in (self.lower, self.upper)]
        cube = not any(wall.ndim for wall in self._walls)
        self._cube = (self.lower.item(0), self.upper.item(0)) if cube else None
        """The bounds, if they are the same for every variable."""

    @property
    def _free_reals(self) -> Mask:
        """Marks the variables that can change by any small amount."""
        free: Mask = self._continuous & (self.width > 0)
        return free

    @property
    def _decoder(self) -> Callable[[Array], Array]:
        """`decode` or, where that would only copy the points, the quickest way to do so."""
        return np.ndarray.copy if self._plain else self.decode

    def _wide(self, x0: Array) -> Mask:
        """Mark the plain real variables whose bounds are far wider than the guess is large."""
        width = self._high - self._low
        wide: Mask = width / _WIDE_MULTIPLE > size_of(x0)
        may_be_zero = ((self._low < 0) & (self._high > 0)) | (x0 == self._low) | (x0 == self._high)
        zero = may_be_zero & (abs(x0) <= _ROUNDING * width)
        wide &= ~zero | (width >= _WIDE_AT_ZERO)
        wide &= self._continuous & ~self._curved
        return wide

    def _rescaled(self, x0: Array, wide: Mask | None = None) -> "Space":
        """Return the space in which the `wide` variables are searched around `x0`, as if open."""
        wide = self._wide(x0) if wide is None else wide
        if not wide.any():
            return self
        space = copy.copy(self)
        space._origin = np.where(wide, x0, self._origin)
        space._lay_out(self._stretched | wide)
        return space

    @property
    def _count(self) -> float:
        """How many different points there are."""
        spans = self._high - self._low
        if spans[self._continuous].any():
            return math.inf
        if self._grid is not None:
            spans[self._stepped] = self._grid.counts - 1
        lengths = [min(each.stop - each.start, _LARGEST_FACTORIAL) for each in self._orderings]
        orderings = [float(math.factorial(length)) for length in lengths]
        count: float = math.prod((spans[self.integer] + 1).tolist() + orderings)
        return count

    def _at_open_end(self, x: Array) -> str | None:
        """Return the label of a variable that is as far out as its open side is searched."""
        if self._open.any():
            ends = np.isclose(x, [self._low, self._high], rtol=1e-3, atol=0)
            for index in np.flatnonzero((self._open & ends).any(0)):
                return self._label(int(index))
        return None

    def __repr__(self) -> str:
        named = dict(zip(self.names, self.variables, strict=True)) if self.names else None
        return f"Space({named or list(self.variables)!r})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Space):
            return NotImplemented
        # The same variables are searched in another box if they were open, or are rescaled.
        same_box = np.array_equal([self.lower, self.upper], [other.lower, other.upper])
        return same_box and (self.names, self.variables) == (other.names, other.variables)

    def __hash__(self) -> int:
        return hash((self.names, (self.lower + 0.0).tobytes(), (self.upper + 0.0).tobytes()))

    def inside(self, points: Array) -> Mask:
        """Mark each coordinate of `points`, (..., dim), that lies within the box. NaN does not."""
        inside: Mask = points >= self._walls[0]
        inside &= points <= self._walls[1]
        return inside

    def decode(self, points: Array) -> Array:
        """Return, as a new array, the values that points of the box, (..., dim), stand for.

        They are ints if the space has a `Permutation` or a `Binary` and no real variable.
        """
        if self._orderings and len(self.variables) == 1:  # the usual ordering, several times faster
            return points.argsort(-1, kind="stable")  # type: ignore[return-value]
        values = points.copy()
        if self._plain:
            return values
        values[..., self._log] = np.exp(values[..., self._log])
        if (stretched := self._stretched).any():
            origin = self._origin[stretched]
            values[..., stretched] = origin + size_of(origin) * np.sinh(points[..., stretched])
            # Rounding must not keep a variable from its bound.
            np.copyto(values, self._low, where=stretched & (points <= self.lower))
            np.copyto(values, self._high, where=stretched & (points >= self.upper))
        np.add(np.rint(values), 0.0, out=values, where=self.integer)  # never -0
        if self._grid is not None:
            values[..., self._stepped] = self._grid.decode(points[..., self._stepped])
        for columns in self._orderings:
            values[..., columns] = points[..., columns].argsort(-1, kind="stable")
        np.clip(values, self._low, self._high, out=values)
        return self._typed(values)

    def encode(self, values: ArrayLike) -> Array:
        """Return, as a new array, points of the box that stand for valid values, (..., dim)."""
        given = np.asarray(values)
        points = given.astype(float)
        if self._curved.any():
            points[..., self._log] = np.log(points[..., self._log])
            origin = self._origin[self._stretched]
            with np.errstate(over="ignore"):
                sizes = (points[..., self._stretched] - origin) / size_of(origin)
            points[..., self._stretched] = np.arcsinh(sizes.clip(-_FARTHEST, _FARTHEST))
        if self._grid is not None:
            points[..., self._stepped] = self._grid.encode(points[..., self._stepped])
        for columns in self._orderings:  # an item's key is its place, as a share of the length
            places = given[..., columns].argsort(-1)
            points[..., columns] = (places + 0.5) / places.shape[-1]
        return points

    def _slopes(self, point: Array) -> Array:
        """Return how fast each value changes with its coordinate, which is 0 if it is discrete."""
        slopes: Array = self._continuous.astype(float)
        stretched = self._stretched
        slopes[self._log] = np.exp(point[self._log])
        slopes[stretched] = size_of(self._origin[stretched]) * np.cosh(point[stretched])
        return slopes

    def params(self, values: Array) -> dict[str, Any]:
        """Return one decoded point by name, as floats, ints, chosen options and arrays of ints.

        Without names, each column is a variable of its own: "x0", "x1" and so on.
        """
        numbers = values.tolist()
        if self.names is None:
            return {
                f"x{i}": _native(self.variables[owner], numbers[i])
                for i, owner in enumerate(self._owner.tolist())
            }
        params = {}
        for name, variable, columns in zip(self.names, self.variables, self.columns, strict=True):
            if isinstance(variable, Block):
                params[name] = values[columns].astype(np.intp)
            else:
                params[name] = _native(variable, numbers[columns.start])
        return params

    def _numbers(self, given: Any, role: str) -> Array:
        """Return the numbers, (dim,), of a point given by name, by variable or by column."""
        is_dict = isinstance(given, Mapping) and not isinstance(given, Row)
        if self._labels and (is_dict or has_names(given, self._labels)):
            given = self._flattened(in_order(given, self._labels, "variable", role), role)
        elif is_dict:
            raise SwarmkitError(f"{role} is a dict, but the variables have no names. Give a list.")
        elif labels_of(given) and has_names(given, numbered := [f"x{i}" for i in range(self.dim)]):
            given = in_order(given, numbered, "variable", role)
            if len(self.variables) == self.dim:  # as in a result's table, a choice is its option
                given = self._flattened(given, role)
        elif isinstance(given, Row):
            given = list(given.values())
        elif isinstance(given, list | tuple) and 1 < len(given) == len(self.variables) < self.dim:
            given = self._flattened(list(given), role)
        try:
            numbers = as_numbers(given)
            values = np.array(given if numbers is None else numbers, dtype=float, ndmin=1)
        except (TypeError, ValueError, OverflowError) as error:
            raise SwarmkitError(f"{role} needs one number for each variable: {error}.") from error
        if values.shape != (self.dim,):
            raise SwarmkitError(
                f"{role} has shape {values.shape}, but its length must be {self.dim}: one number "
                f"for each variable from {self._label(0)} to {self._label(self.dim - 1)}."
            )
        return values

    def _flattened(self, parts: list[Any], role: str) -> list[Any]:
        """Return the numbers of a point, given a value for each variable."""
        numbers: list[Any] = []
        for variable, columns, given in zip(self.variables, self.columns, parts, strict=True):
            if isinstance(variable, Block):
                array = as_numbers(given)
                if array is None or array.shape != (variable.n,):
                    raise SwarmkitError(
                        f"{role} needs a list of {variable.n} numbers for variable "
                        f"{self._label(columns.start, whole=True)}, not {given!r:.80}."
                    )
                numbers += array.tolist()
            elif not isinstance(variable, Choice):
                numbers.append(given)
            elif (index := index_of(variable, given)) is not None:
                numbers.append(index)
            else:
                options = map(str, variable.options)
                raise unknown_name(f"option for {self._label(columns.start)}:", given, options)
        return numbers

    def _typed(self, values: Array) -> Array:
        """Return valid values in the type that the objective gets."""
        return values.astype(self._dtype, copy=False)

    def _nearest(self, values: Array) -> Array:
        """Return the valid values that are nearest to some within the bounds."""
        nearest = np.where(self.integer, np.rint(values), values)
        if self._grid is not None:
            nearest[..., self._stepped] = self._grid.nearest(values[..., self._stepped])
        return self._typed(nearest.clip(self._low, self._high))

    def _holds(self, values: Array) -> Mask:
        """Mark those of (points, dim) that are valid values of the variables."""
        valid: Mask = ((self._low <= values) & (values <= self._high)).all(1)
        valid &= (values == np.rint(values))[:, self.integer & ~self._stepped].all(1)
        if self._grid is not None:
            valid &= self._grid.holds(values[:, self._stepped]).all(1)
        for columns in self._orderings:
            items = np.sort(values[:, columns])
            valid &= (items == np.arange(items.shape[1])).all(1)
        return valid

    def _variable_at(self, column: int) -> Variable:
        return self.variables[int(self._owner[column])]

    def _name(self, column: int, whole: bool = False) -> str:
        """Return what a column is called or, with `whole`, the variable that holds it."""
        owner = int(self._owner[column])
        block, columns = isinstance(self.variables[owner], Block), self.columns[owner]
        if self.names is None:
            return f"x[{columns.start}:{columns.stop}]" if block and whole else f"x[{column}]"
        name = self.names[owner]
        return f"{name}[{column - columns.start}]" if block and not whole else name

    def _label(self, column: int, whole: bool = False) -> str:
        """Return that name as an error message has it."""
        name = self._name(column, whole)
        return repr(name) if self.names else name


def _ends(variable: Variable) -> tuple[float, float]:
    if isinstance(variable, Choice):
        return 0, len(variable.options) - 1
    if isinstance(variable, Block):
        return 0, variable.n - 1 if isinstance(variable, Permutation) else 1
    return variable.low, variable.high


def _native(variable: Variable, value: float) -> Any:
    if isinstance(variable, Choice):
        return variable.options[int(value)]
    return value if isinstance(variable, Real) else int(value)
