"""The kinds of variable that a space is made of."""

import itertools
from collections.abc import Iterable
from typing import Any

import attrs
import numpy as np

from swarmkit._errors import SwarmkitError
from swarmkit._problem.conversion import whole_number

MAX_DIM = 100_000
MAX_OPTIONS = 1_000_000


@attrs.frozen
class Real:
    """A number from `low` to `high`.

    >>> from swarmkit import Space
    >>> space = Space({"rate": Real(1e-4, 1, log=True)})
    >>> space.decode(space.lower + space.width / 2).round(6).tolist()
    [0.01]

    Attributes:
        low: The least value.
        high: The greatest value.
        log: Whether to search its logarithm, which gives each order of magnitude equal attention.
        step: If given, the only values are `low`, `low + step` and so on, up to `high`.
    """

    low: float
    high: float
    log: bool = False
    step: float | None = None


@attrs.frozen
class Integer:
    """A whole number from `low` to `high`, both included.

    >>> from swarmkit import minimize
    >>> minimize(lambda n: abs(n - 6.8), {"n": Integer(1, 9)}, seed=0).params
    {'n': 7}

    Attributes:
        low: The least value.
        high: The greatest value.
        log: Whether to give each order of magnitude equal attention.
        step: The only values are `low`, `low + step` and so on, up to `high`.
    """

    low: int
    high: int
    log: bool = False
    step: int = 1


def _listed(options: Iterable[Any]) -> tuple[Any, ...]:
    # A set has no fixed order, so the same seed would not give the same result.
    if isinstance(options, str | bytes | set | frozenset) or not isinstance(options, Iterable):
        raise SwarmkitError(f"Choice takes a list of options, not {options!r}.")
    listed = tuple(itertools.islice(options, MAX_OPTIONS + 1))
    if len(listed) > MAX_OPTIONS:
        raise SwarmkitError(
            f"A Choice has too many options; the limit is {MAX_OPTIONS:,}. For a range of whole "
            "numbers, give swarmkit.Integer(low, high)."
        )
    return listed


def _equal(first: Any, second: Any) -> bool:
    """Compare two options. They may be arrays or tables, whose `==` gives no single answer."""
    if first is second:
        return True
    if type(first) is type(second) and isinstance(first, list | tuple):
        return len(first) == len(second) and all(map(_equal, first, second))
    if getattr(first, "ndim", 0) or getattr(second, "ndim", 0):
        return hasattr(first, "ndim") and hasattr(second, "ndim") and np.array_equal(first, second)
    try:
        return bool(first == second)
    except (TypeError, ValueError):  # such as dicts that hold arrays
        return False


@attrs.frozen
class Choice:
    """One of a list of options. In arrays it is the option's index.

    >>> from swarmkit import minimize
    >>> minimize(lambda word: len(word), {"word": Choice(["three", "one"])}, seed=0).params
    {'word': 'one'}

    Attributes:
        options: Any objects, at most 1,000,000. Their order means nothing.
    """

    options: tuple[Any, ...] = attrs.field(converter=_listed)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Choice):
            return NotImplemented
        same_types = [*map(type, self.options)] == [*map(type, other.options)]
        return same_types and _equal(self.options, other.options)

    def __hash__(self) -> int:
        return len(self.options)  # the options themselves need not be hashable


def index_of(choice: Choice, option: Any) -> int | None:
    """Return an option's index, or None. Of equal ones, such as 1, 1.0 and True, its type's."""
    options = choice.options
    equal = [index for index, each in enumerate(options) if _equal(each, option)]
    itself = [index for index in equal if options[index] is option]
    of_its_type = [index for index in equal if type(options[index]) is type(option)]
    return next(iter(itself + of_its_type + equal), None)


def _length(n: Any, variable: Any) -> int:
    kind = type(variable).__name__
    if isinstance(n, Iterable) and not isinstance(n, str) and getattr(n, "shape", None) != ():
        raise SwarmkitError(
            f"{kind} takes the number of items, not {n!r:.80}. Give {kind}(len(items)), and pick "
            "the items by the array that the objective gets."
        )
    if (length := whole_number(f"The length of a {kind}", n, 1)) > MAX_DIM:
        raise SwarmkitError(f"{kind}({length:,}) is too long; the limit is {MAX_DIM:,}.")
    return length


@attrs.frozen
class Permutation:
    """An ordering of `n` items: an array that holds each of the ints 0 to n − 1 once.

    In the search box each item has a key from 0 to 1, and the ordering lists the items by rising
    key (random keys, Bean 1994). So every continuous optimiser can search orderings.

    >>> from swarmkit import minimize
    >>> minimize(lambda order: order @ [1, 2, 3, 4], Permutation(4), seed=0).x
    array([3, 2, 1, 0])

    Attributes:
        n: The number of items, at most 100,000.
    """

    n: int = attrs.field(converter=attrs.Converter(_length, takes_self=True))  # type: ignore[misc]


@attrs.frozen
class Binary:
    """A subset of `n` items: an array of ints, with 1 for an item that is in it and else 0.

    In the search box each item has a number from −0.5 to 1.5, which is rounded.

    >>> from swarmkit import minimize
    >>> minimize(lambda taken: taken @ [2, -1, -3, 4], Binary(4), seed=0).x
    array([0, 1, 1, 0])

    Attributes:
        n: The number of items, at most 100,000.
    """

    n: int = attrs.field(converter=attrs.Converter(_length, takes_self=True))  # type: ignore[misc]


Block = Permutation | Binary
"""The variables whose value is an array, and which so take several columns of a point."""
Variable = Real | Integer | Choice | Block
