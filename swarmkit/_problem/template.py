"""Placeholders such as `{width:.3f}`, and the input files that are made by filling them in."""

import codecs
import re
import stat
import string
from pathlib import Path
from typing import Any, Self

import attrs
import numpy as np

from swarmkit._errors import SwarmkitError

MAX_TEMPLATE_BYTES = 100_000_000
# To a shell or in a LAMMPS deck, ${name} is a variable of its own.
PLACEHOLDER = re.compile(r"(?<!\$)\{([^\W\d][\w.-]*)(?::([^{}\s]*))?\}")
# Any other file is taken for UTF-8. Bytes that are not, as in Latin-1, pass through unchanged.
_ENCODINGS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_BLANKS = string.whitespace + "\N{BYTE ORDER MARK}"


def items(value: Any) -> list[Any]:
    """Return the numbers of an ordering or a subset, or else the value alone."""
    return value.tolist() if isinstance(value, np.ndarray) and value.ndim == 1 else [value]


def formatted(value: Any, spec: str) -> str:
    try:
        return format(value, spec)
    except ValueError:  # whole numbers and a choice's digits take the formats of real numbers too
        return format(float(value), spec)


@attrs.frozen
class Template:
    """A file's bytes and permissions, both of which its filled copies keep."""

    source: str
    content: bytes
    mode: int

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            status = path.stat()
            if not stat.S_ISREG(status.st_mode):
                raise SwarmkitError(f"The template {path} is not a file.")
            if status.st_size > MAX_TEMPLATE_BYTES:
                raise SwarmkitError(
                    f"The template {path} is too large: the limit is {MAX_TEMPLATE_BYTES:,} bytes. "
                    "Move the lines with variables to a file of their own."
                )
            return cls(str(path), path.read_bytes(), stat.S_IMODE(status.st_mode))
        except OSError as error:
            raise SwarmkitError(f"Cannot read the template {path}: {error.strerror}.") from error

    def fill(self, values: dict[str, Any]) -> tuple[bytes, set[str]]:
        """Return the file with these variables filled in, and the names of those that it has."""
        encoding, used = _ENCODINGS.get(self.content[:2], "utf-8"), set()

        def replace(placeholder: re.Match[str]) -> str:
            name, spec = placeholder.groups("")
            if name not in values:
                return placeholder[0]
            used.add(name)
            try:
                texts = [formatted(item, spec) for item in items(values[name])]
            except (ValueError, TypeError) as error:
                raise SwarmkitError(
                    f"Cannot fill in {placeholder[0]:.80} in {self.source}: {error}."
                ) from None
            return _separator(placeholder).join(texts)

        try:
            text = self.content.decode(encoding, "surrogateescape")
            return PLACEHOLDER.sub(replace, text).encode(encoding, "surrogateescape"), used
        except UnicodeError as error:
            raise SwarmkitError(f"The template {self.source} is damaged: {error}.") from None


def _separator(placeholder: re.Match[str]) -> str:
    """As in a command, several numbers are words of their own if the placeholder is one."""
    text, (start, end) = placeholder.string, placeholder.span()
    neighbours = text[start - 1 : start] + text[end : end + 1]
    return "," if neighbours.strip(_BLANKS) else " "
