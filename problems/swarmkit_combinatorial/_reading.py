"""What the readers of instance files share."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

import attrs
import numpy as np

from swarmkit import Array, Problem, SwarmkitError
from swarmkit.files import read_text

MAX_BYTES = 50_000_000
_LARGEST_NUMBER = 1e100

_Contents = TypeVar("_Contents")


class Line(NamedTuple):
    number: int
    text: str

    def numbers(self) -> Array:
        try:
            numbers = np.array(self.text.split(), dtype=float)
        except ValueError:
            numbers = np.array([np.nan])
        if not (abs(numbers) <= _LARGEST_NUMBER).all():
            raise self.unlike("finite numbers with spaces between them and a point for decimals")
        return numbers

    def unlike(self, expected: str) -> SwarmkitError:
        return SwarmkitError(
            f"Line {self.number} should have {expected}, but is {self.text!r:.60}."
        )


def read(path: Path, kind: str, parse: Callable[[list[Line]], _Contents]) -> _Contents:
    """Return what `parse` makes of the lines that are not blank, or say what is wrong.

    A comment runs from # to the end of its line.
    """
    if path.suffix == ".gz":
        raise SwarmkitError(f"{path} is compressed. Unpack it first, as gunzip does.")
    lines = read_text(path, max_bytes=MAX_BYTES).split("\n")
    texts = (line.partition("#")[0].strip() for line in lines)
    try:
        return parse([Line(number, text) for number, text in enumerate(texts, 1) if text])
    except SwarmkitError as error:
        raise SwarmkitError(f"Cannot read the {kind} file {path}. {error}") from None


def take_from_file(problem: Problem, **sizes: int) -> None:
    """Set a problem's options to its file's sizes, unless the caller asked for others."""
    cls: type = type(problem)
    for name, size in sizes.items():
        if (given := getattr(problem, name)) not in (size, attrs.fields_dict(cls)[name].default):
            raise SwarmkitError(f"The file has {name}={size}, not {given}. Leave that option out.")
        object.__setattr__(problem, name, size)
