"""What a search with several objectives is after: the sense of each, and the size of the front."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import attrs
import numpy as np

from swarmkit._arrays import Array
from swarmkit._errors import SwarmkitError
from swarmkit._problem.conversion import whole_number
from swarmkit._problem.problem import Problem

MAX_OBJECTIVES = 10
DEFAULT_SIZE, MAX_SIZE = 100, 5_000
_SENSES = {"min": "min", "minimize": "min", "max": "max", "maximize": "max"}


@attrs.frozen
class Goal:
    """The front that is wanted. Without `senses`, those that the problem declares apply."""

    senses: Any = None
    """As the caller gave them, and after `checked` a tuple of "min" and "max"."""
    size: int = DEFAULT_SIZE
    names: tuple[str, ...] = ()

    @property
    def signs(self) -> Array:
        """The factors that turn the caller's values into ones to minimise, and back."""
        return np.array([-1.0 if sense == "max" else 1.0 for sense in self.senses])

    def checked(self, problem: Problem | None) -> "Goal":
        """Return the goal with a sense and a name for each of the problem's objectives."""
        declared = getattr(problem, "objectives", None)
        given = declared if self.senses is None else self.senses
        if given is None:
            raise SwarmkitError(
                "Say how many values the objective returns: objectives=2, or objectives=['min', "
                "'max']. A Problem declares that as its attribute objectives."
            )
        asked = _senses(given)
        senses = asked if declared is None else _senses(declared)
        is_a_count = not isinstance(given, list | tuple | Mapping)  # which says nothing of senses
        if asked != senses and not (is_a_count and len(asked) == len(senses)):
            raise SwarmkitError(
                f"The problem declares objectives={declared!r}, not {given!r}. Leave that "
                "argument out."
            )
        named = [each for each in (given, declared) if isinstance(each, Mapping)]
        names = tuple(map(str, named[0] if named else (f"f{i}" for i in range(len(senses)))))
        if len(named) == 2 and any(a != b and a in named[1] for a, b in zip(*named, strict=True)):
            raise SwarmkitError(f"The problem has its objectives in the order {list(named[1])}.")
        size = whole_number("size", self.size, 1)
        if size > MAX_SIZE:
            raise SwarmkitError(f"size is too large: the limit is {MAX_SIZE:,}.")
        return Goal(senses, size, names)


def declared_senses(problem: Problem) -> tuple[str, ...] | None:
    """Return the senses of a problem with several objectives, or else None.

    A problem with one objective is free to use the name `objectives` for something else.
    """
    with suppress(SwarmkitError):
        return _senses(getattr(problem, "objectives", None))
    return None


def minimised(objectives: Array, signs: Array) -> tuple[Array, Array]:
    """Return (points, objectives) in the sign of scores, and each point's sum of them.

    A point with a NaN or an infinity in any objective gets the worst value in all.
    """
    valued = np.isfinite(objectives).all(-1, keepdims=True)
    signed = np.where(valued, objectives * signs, np.inf)
    with np.errstate(over="ignore"):
        return signed, signed.sum(-1)


def _senses(given: Any) -> tuple[str, ...]:
    listed = isinstance(given, list | tuple | Mapping | str)
    count = len(given) if listed else whole_number("objectives", given, 1)
    words = given.values() if isinstance(given, Mapping) else given
    if listed and not all(isinstance(word, str) and word.lower() in _SENSES for word in words):
        raise SwarmkitError(
            f"objectives must be a count, or a list of 'min' or 'max' for each, not {given!r:.80}."
        )
    if not 2 <= count <= MAX_OBJECTIVES:
        raise SwarmkitError(
            f"A front needs from 2 to {MAX_OBJECTIVES} objectives, not {count:,}. For one "
            "objective, call swarmkit.minimize."
        )
    return tuple(_SENSES[word.lower()] for word in words) if listed else ("min",) * count
