"""The values that ARG's options take."""

from collections.abc import Iterable
from typing import Any, Literal, get_args

from swarmkit import SwarmkitError, unknown_name

Phi = Literal[1, 2, "log"]
Metric = Literal["chunk-f1", "f1", "f2", "product", "accuracy", "youden", "kappa", "log-loss"]
Scale = Literal["log", "linear"]
# How weights are found. "surrogate" means tied weights here, and not a model of the loss.
Tying = Literal["exact", "surrogate", "hybrid", "newton", "manual"]
Coarse = Literal["upos", "tag", 1, 2, 3, 4]


def chosen(name: str, value: object, choices: object) -> Any:
    """Return the member of a `Literal` that `value` spells, or None for None."""
    members = {str(member): member for member in get_args(choices)}
    if value is not None and str(value).lower() not in members:
        raise unknown_name(f"{name}:", value, members)
    return members.get(str(value).lower())


def as_list(value: Any) -> list[Any]:
    """An option that takes one value or several."""
    return [value] if isinstance(value, str) or not isinstance(value, Iterable) else list(value)


def names_in(value: object, separator: str) -> list[str]:
    """The names in a list, or in text that has a separator between them."""
    joined = separator.join(map(str, as_list(value)))
    return list(filter(None, map(str.strip, joined.split(separator))))


def require_choice(name: str, value: object, choices: Iterable[str]) -> None:
    if value not in tuple(choices):
        raise SwarmkitError(f"Unknown {name} {value!r}. Choose from: {', '.join(choices)}.")
