"""A run's state as plain data that names no module, and the objects made again from that."""

import collections
import sys
import typing
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

import attrs
import numpy as np
from numpy.typing import NDArray

from swarmkit._arrays import Settled
from swarmkit._errors import SwarmkitError
from swarmkit._problem.scores import Scores
from swarmkit._problem.signatures import parameter_types

_Object = TypeVar("_Object")


class Packed(NamedTuple):
    """A copy of nested data: JSON data that refers to arrays by name."""

    outline: Any
    arrays: dict[str, NDArray[Any]]


@attrs.frozen
class Saved:
    """An attrs object or a named tuple as a file holds it, until its class is known."""

    name: str
    fields: dict[str, Any]
    is_tuple: bool = False

    def revived(self, annotation: Any, holder: type) -> Any:
        """Return the object, which stands where `holder` has that annotation."""
        return _made(_class_of(self, annotation, holder), self.fields)


def pack(data: Any) -> Packed:
    """Copy `data`. An object is kept as the name of its class and its fields."""
    arrays: dict[str, NDArray[Any]] = {}

    def outline(value: Any) -> Any:
        name = f"array{len(arrays)}"
        if isinstance(value, Settled):
            arrays[name] = value.array
            return {"array": name}
        if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            # Sums and products can differ in their last bits with the order in memory.
            arrays[name] = np.array(value, order="K")
            return {"array" if isinstance(value, np.ndarray) else "scalar": name}
        if value is None or isinstance(value, int | float | str):
            return value
        if isinstance(value, Scores):
            return {"scores": outline([value.value, value.violation, value.objectives])}
        if isinstance(value, list):
            return [outline(item) for item in value]
        if saved := _saved(value):
            fields = outline(saved.fields)
            return {"class": saved.name, "fields": fields, "is_tuple": saved.is_tuple}
        if isinstance(value, tuple):
            return {"tuple": [outline(item) for item in value]}
        if isinstance(value, dict) and all(isinstance(key, str) for key in value):
            return {"dict": {key: outline(item) for key, item in value.items()}}
        raise SwarmkitError(
            f"A checkpoint cannot hold {value!r:.80}: keep state as arrays, numbers and strings."
        )

    return Packed(outline(data), arrays)


def _saved(value: Any) -> Saved | None:
    cls = type(value)
    if isinstance(value, Saved):
        return value
    if attrs.has(cls):
        fields = [field for field in attrs.fields(cls) if hasattr(value, field.name)]
        return Saved(cls.__name__, {field.alias: getattr(value, field.name) for field in fields})
    return Saved(cls.__name__, value._asdict(), True) if hasattr(cls, "_asdict") else None


def unpack(packed: Packed) -> Any:
    """Return a new copy of the data that was packed."""

    def fill(outline: Any) -> Any:
        match outline:
            case {"array": name}:
                return packed.arrays[name].copy(order="K")
            case {"scalar": name}:
                return packed.arrays[name][()]
            case {"scores": parts}:
                return Scores(*fill(parts))
            case {"tuple": items}:
                return tuple(fill(items))
            case {"class": name, "fields": fields, "is_tuple": is_tuple}:
                return Saved(name, fill(fields), is_tuple)
            case {"dict": items}:
                return {key: fill(item) for key, item in items.items()}
            case list():
                return [fill(item) for item in outline]
        return outline

    return fill(packed.outline)


def revive(cls: type[_Object], saved: Saved) -> _Object:
    """Return the object of class `cls`, or of a subclass, with the objects inside it.

    Their classes are found by name, among those that the annotations mention and those in the
    module of the class that holds them.
    """
    revived: _Object = _revived(saved, cls, cls)
    return revived


def _revived(value: Any, annotation: Any, holder: type) -> Any:
    if isinstance(value, Saved):
        return value.revived(annotation, holder)
    if isinstance(value, dict):
        return {key: _revived(item, annotation, holder) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_revived(item, annotation, holder) for item in value)
    return value


def _made(cls: type, saved: dict[str, Any]) -> Any:
    hints = parameter_types(cls)
    if not attrs.has(cls):
        return cls(**{name: _revived(item, hints.get(name), cls) for name, item in saved.items()})
    fields = [field for field in attrs.fields(cls) if field.alias in saved]
    values = {
        f: _revived(saved[f.alias], hints.get(f.name, hints.get(f.alias)), cls) for f in fields
    }
    made = cls(**{field.alias: value for field, value in values.items() if field.init})
    for field, value in values.items():  # whatever converters and __attrs_post_init__ did
        object.__setattr__(made, field.name, value)
    return made


def _class_of(saved: Saved, annotation: Any, holder: type) -> type:
    name = saved.name
    neighbour = getattr(sys.modules.get(holder.__module__), name, None)
    for cls in [*classes_in(annotation), *classes_in(neighbour), holder]:
        if cls.__name__ == name:
            return cls
    if saved.is_tuple:
        return collections.namedtuple(name, saved.fields)
    raise SwarmkitError(
        f"The checkpoint holds a {name} inside a {holder.__name__}. To resume, annotate that "
        f"field with the class {name}."
    )


def classes_in(annotation: Any) -> Iterator[type]:
    """Yield the classes that an annotation mentions, however deeply, and their subclasses."""
    if isinstance(annotation, type) and (attrs.has(annotation) or hasattr(annotation, "_asdict")):
        yield annotation
        inner: list[Any] = annotation.__subclasses__()
    else:
        inner = [*typing.get_args(annotation), *filter(None, [typing.get_origin(annotation)])]
    for each in inner:
        yield from classes_in(each)
