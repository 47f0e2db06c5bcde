"""Building a component from a spec's options, which its signature names and types."""

import contextlib
import functools
import inspect
import typing
from collections import abc
from collections.abc import Callable, Mapping
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple

from swarmkit._errors import SwarmkitError, unknown_name
from swarmkit._problem.signatures import parameter_types, signature
from swarmkit._registry.spec import Spec, format_value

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


class Option(NamedTuple):
    annotation: Any
    default: Any


def options_of(factory: Callable[..., object]) -> Mapping[str, Option]:
    """Return the options that a class or function takes."""
    # Reading them costs as much as a short run. Other callables may change, or be unhashable.
    return _options_of_class(factory) if isinstance(factory, type) else _read_options(factory)


@functools.lru_cache(maxsize=1_000)
def _options_of_class(cls: type) -> Mapping[str, Option]:
    return _read_options(cls)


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
        return (folder or Path()) / Path(value).expanduser()
    raise TypeError(value)
