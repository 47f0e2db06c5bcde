"""Specs such as `adpso(particles=80)`, which name components. They are parsed, never evaluated.

spec   = [ package ":" ] name [ "(" option { "," option } ")" ]
option = name "=" value
value  = number | true | false | none | word | quoted text | spec | "[" value { "," value } "]"

A spec that stands as a value is passed on as its text. The signature of the component's class or
function names its options, and gives their types.
"""

import contextlib
import functools
import inspect
import math
import os
import re
import typing
from collections import abc
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple

from swarmkit._errors import SwarmkitError, unknown_name
from swarmkit._problem.signatures import parameter_types, signature

MAX_LENGTH = 10_000
MAX_NESTING = 8

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.+-]*")
_FULL_NAME = re.compile(rf"(?:[\w.+-]+:)?{NAME.pattern}")
# Quoted text has no escapes, so that Windows paths stay whole; a doubled quote stands for one.
_TOKEN = re.compile(r"""\s*("(?:[^"]|"")*+"|'(?:[^']|'')*+'|[()\[\],=]|[^\s()\[\],="']+|\S)""")
_INTEGER = re.compile(r"[+-]?[0-9]{1,100}(_[0-9]{3}){0,30}")
_REAL = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")
_CONSTANTS = {"true": True, "false": False, "none": None}
_CLOSERS = {"[": "]", "(": ")"}

REQUIRED = inspect.Parameter.empty
_WORDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    Path: "a file",
    NoneType: "none",
}
_SEQUENCES = (tuple, list, abc.Sequence, abc.Iterable)


class Spec(NamedTuple):
    """A component's name and the options given for it."""

    name: str
    options: Mapping[str, Any]
    home: Any = None
    """The `Entry` of the preset or component that wrote this spec; None if the user did."""

    @property
    def bare_name(self) -> str:
        """The name without any package before it."""
        return self.name.rpartition(":")[2]

    def __str__(self) -> str:
        listed = ", ".join(f"{key}={format_value(value)}" for key, value in self.options.items())
        return f"{self.name}({listed})" if listed else self.name


def parse_spec(text: str) -> Spec:
    """Read a spec, or say where it goes wrong."""
    if len(text) > MAX_LENGTH:
        raise SwarmkitError(f"A spec of {len(text):,} characters; the limit is {MAX_LENGTH:,}.")
    return _Parser(text).spec()


def format_value(value: Any) -> str:
    """Write a value in the way that `parse_spec` reads it."""
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str | os.PathLike):
        return '"' + str(value).replace('"', '""') + '"'
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(format_value, value))}]"
    return str(value)


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens: list[str] = ["", *reversed(_TOKEN.findall(text.strip()))]

    def spec(self) -> Spec:
        spec = self._with_options(self._name("a name", _FULL_NAME), 0)
        if self._tokens[-1]:
            raise self._expected("the end, or options in round brackets")
        return spec

    def _with_options(self, name: str, depth: int) -> Spec:
        options: dict[str, Any] = {}
        if self._skip("("):
            for _ in self._items(")"):
                key = self._name("the name of an option").replace("-", "_")
                if not self._skip("="):
                    raise self._expected(f"'=' after {key!r}, as options are written name=value")
                if key in options:
                    raise self._error(f"the option {key!r} is given twice")
                options[key] = self._value(depth)
        return Spec(name, options)

    def _items(self, closer: str) -> Iterator[None]:
        """Yield at the start of each item of a list that ends with `closer`."""
        while not self._skip(closer):
            yield
            if not self._skip(",") and self._tokens[-1] != closer:
                raise self._expected(f"',' or '{closer}'")

    def _value(self, depth: int) -> Any:
        token = self._tokens[-1]
        if token in ("", ")", "]", ",", "=", '"', "'"):
            raise self._expected("a closing quote" if token in ('"', "'") else "a value")
        self._tokens.pop()
        nested = self._tokens[-1] == "(" and _FULL_NAME.fullmatch(token)
        if (nested or token in _CLOSERS) and depth == MAX_NESTING:
            raise self._error(f"it is nested too deeply; the limit is {MAX_NESTING}")
        if nested:
            return str(self._with_options(token, depth + 1))
        if token in _CLOSERS:
            return tuple(self._value(depth + 1) for _ in self._items(_CLOSERS[token]))
        if token[0] in "\"'":
            return token[1:-1].replace(token[0] * 2, token[0])
        if _INTEGER.fullmatch(token):
            return int(token)
        if _REAL.fullmatch(token):
            if math.isinf(float(token)):
                raise self._error(f"the number {token:.40} is too large")
            return float(token)
        return _CONSTANTS.get(token.lower(), token)

    def _name(self, what: str, form: re.Pattern[str] = NAME) -> str:
        if not form.fullmatch(self._tokens[-1]):
            raise self._expected(what)
        return self._tokens.pop()

    def _skip(self, token: str) -> bool:
        found = self._tokens[-1] == token
        if found:
            self._tokens.pop()
        return found

    def _expected(self, what: str) -> SwarmkitError:
        found = f"{self._tokens[-1]!r:.40}" if self._tokens[-1] else "the end"
        return self._error(f"expected {what}, but found {found}")

    def _error(self, cause: str) -> SwarmkitError:
        return SwarmkitError(f"Cannot read the spec {self._text!r:.200}: {cause}.")


class Option(NamedTuple):
    annotation: Any
    default: Any


def options_of(factory: Callable[..., object]) -> Mapping[str, Option]:
    """Return the options that a class or function takes."""
    # Reading them costs as much as a short run. Other callables may change, or be unhashable.
    read = _read_options if isinstance(factory, type) else _read_options.__wrapped__
    return read(factory)


@functools.lru_cache(maxsize=1_000)
def _read_options(factory: Callable[..., object]) -> Mapping[str, Option]:
    hints = parameter_types(factory)
    return {
        name: Option(hints[name], parameter.default)
        for name, parameter in signature(factory).parameters.items()
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    }


def build(factory: Callable[..., object], spec: Spec, folder: Path | None = None) -> object:
    """Call `factory` with the spec's options. Relative paths start from `folder`."""
    known = options_of(factory)
    arguments = {}
    for name, value in spec.options.items():
        if name not in known:
            raise unknown_name(f"option of {spec.name}:", name, known)
        try:
            arguments[name] = _convert(value, known[name].annotation, folder)
        except TypeError:
            annotation = known[name].annotation
            if typing.get_origin(annotation) is Literal:
                choices = map(str, typing.get_args(annotation))
                raise unknown_name(f"{name} of {spec.name}:", value, choices) from None
            raise SwarmkitError(
                f"The option {name} of {spec.name} must be {in_words(annotation)}, "
                f"not {format_value(value):.80}."
            ) from None
    for name, option in known.items():
        if option.default is REQUIRED and name not in arguments:
            raise SwarmkitError(f"{spec.name} needs the option {name}: {spec.name}({name}=...).")
    try:
        return factory(**arguments)
    except SwarmkitError:
        raise
    except (ValueError, TypeError) as error:  # attrs' validators raise these
        cause = error.args[0] if error.args else type(error).__name__
        raise SwarmkitError(f"Cannot make {spec!s:.200}: {cause}") from error
    except (LookupError, ArithmeticError, AttributeError, NameError, OSError) as error:
        raise SwarmkitError(f"Cannot make {spec!s:.200}: {error!r}") from error


def in_words(annotation: Any) -> str:
    """Say which values an annotation allows."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Literal:
        return " or ".join(map(str, arguments))
    if origin in (UnionType, typing.Union):
        # Every whole number is a number, so "a whole number or a number" would only puzzle.
        parts = [each for each in arguments if not (each is int and float in arguments)]
        return " or ".join(dict.fromkeys(map(in_words, parts)))
    if (origin or annotation) in _SEQUENCES:
        return "a list"
    return _WORDS.get(annotation, "any value")


def _convert(value: Any, annotation: Any, folder: Path | None) -> Any:
    """Return `value` as the annotated type, or raise `TypeError`."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (UnionType, typing.Union):
        # The type that the value has already comes first, so that 1 and 1.0 stay apart.
        for each in sorted(arguments, key=lambda each: each is not type(value)):
            with contextlib.suppress(TypeError):
                return _convert(value, each, folder)
    elif origin is Literal:
        for choice in arguments:
            if value == choice or str(value).lower() == str(choice).lower():
                return choice
    elif (origin or annotation) in _SEQUENCES:
        uniform = len(arguments) == 1 or arguments[1:] == (...,)
        items = value if isinstance(value, tuple) else (value,)
        return tuple(_convert(item, arguments[0] if uniform else Any, folder) for item in items)
    elif annotation not in _WORDS or type(value) is annotation:
        return value
    elif annotation is float and type(value) is int:
        return float(value)
    elif annotation is int and type(value) is float and value.is_integer():
        return int(value)
    elif annotation is Path and isinstance(value, str):
        return (folder or Path()) / os.path.expanduser(value)  # noqa: PTH111 (it never raises)
    raise TypeError(value)
