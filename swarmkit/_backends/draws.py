"""The random generators that a user's code draws from, and new streams for them.

A copy of an objective repeats the draws of every other copy, so each evaluation in a worker, and
each run of a study, reseeds the generators first.
"""

import copy
import dis
import functools
import gc
import hashlib
import importlib
import importlib.util
import pickle
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import CodeType, FrameType, FunctionType, MemberDescriptorType, ModuleType
from typing import Any

import numpy as np

from swarmkit._sources import is_own, operands, used_globals

_KINDS = (np.random.BitGenerator, np.random.RandomState, random.Random)
_ASSIGNMENTS = ("STORE_ATTR", "STORE_GLOBAL", "STORE_DEREF")


class Draws:
    """The generators that some objects hold or use, and the global ones of numpy and `random`.

    Attributes:
        lazy: Whether the code keeps something from its first use, which may be data that it draws.
    """

    def __init__(self, *owners: object) -> None:
        self._global: list[Any] = [np.random.mtrand._rand, vars(random)["_inst"]]
        reached = _reached(owners)
        found = (each for each in reached if issubclass(type(each), _KINDS))
        seedable = (each for each in found if not isinstance(each, random.SystemRandom))
        self.held = [each for each in seedable if each not in self._global]
        self.lazy = bool(self.held) and any(map(_keeps_from_first_use, reached))
        self._salts = [_next_draw(each) for each in self.held]  # so the user's seeds still count

    def reseed_held(self, label: object, spare_unused: bool = False) -> None:
        """With `spare_unused`, the first draws are the user's own, and so alike in every copy."""
        for generator, salt in zip(self.held, self._salts, strict=True):
            if not (spare_unused and _next_draw(generator) == salt):
                _seed(generator, (label, salt))

    def reseed_global(self, label: object) -> None:
        for number, generator in enumerate(self._global):
            _seed(generator, (label, number))

    def state(self) -> bytes:
        """Return what changes with any draw."""
        return pickle.dumps([each.__getstate__() for each in self.held + self._global])

    @contextmanager
    def restored(self) -> Iterator[None]:
        """Leave the generators as they were found."""
        states = pickle.loads(self.state())
        try:
            yield
        finally:
            for generator, state in zip(self.held + self._global, states, strict=True):
                generator.__setstate__(state)


def _next_draw(generator: Any) -> float:
    twin = copy.deepcopy(generator)
    return float(twin.random_raw() if isinstance(twin, np.random.BitGenerator) else twin.random())


def _seed(generator: Any, label: object) -> None:
    digest = hashlib.sha256(repr(label).encode()).digest()
    if isinstance(generator, random.Random):
        generator.seed(digest)
    elif not isinstance(generator, np.random.RandomState):
        generator.__init__(int.from_bytes(digest))  # unlike a new state, this reaches `spawn` too
    elif isinstance(generator._bit_generator, np.random.MT19937):
        generator.seed(np.frombuffer(digest, "<u4"))
    else:
        _seed(generator._bit_generator, label)


def _reached(owners: tuple[object, ...]) -> list[Any]:
    """Return the objects inside the owners, down to their generators."""
    seen, waiting, lazy = {}, list(owners), dict[int, list[str]]()
    while waiting:
        if id(value := waiting.pop()) not in seen:
            seen[id(value)] = value
            parts = _parts(value, lazy)
            waiting += (p for p in parts if gc.is_tracked(p) or issubclass(type(p), _KINDS))
    return list(seen.values())


def _parts(value: Any, lazy: dict[int, list[str]]) -> list[Any]:
    """Return what an object refers to, without straying into libraries.

    `lazy` keeps the `_lazy_attributes` of each class, since data may be many objects of one.
    """
    cls = type(value)
    if cls in (list, tuple, dict):
        return gc.get_referents(value)
    if cls is np.random.Generator:
        return [value.bit_generator]
    if cls is FunctionType:
        made_with = [value.__closure__, value.__defaults__, value.__kwdefaults__, vars(value)]
        return made_with + _globals_of(value)
    if issubclass(cls, type):
        return [*value.__bases__, *vars(value).values()] if _is_own(value.__module__) else []
    # scikit-learn copies an estimator's generator for each fit, which makes it a fixed seed.
    if issubclass(cls, (ModuleType, FrameType, *_KINDS)) or hasattr(cls, "__sklearn_clone__"):
        return []
    if id(cls) not in lazy:
        lazy[id(cls)] = _lazy_attributes(cls) if _is_own(cls.__module__) else []
    # Data drawn on first use must come from the user's stream, to be the same in all workers.
    for name in lazy[id(cls)]:
        with suppress(Exception):
            getattr(value, name)
    return gc.get_referents(value)


def _lazy_attributes(cls: type) -> list[str]:
    """Return the names of its cached properties and of its slots, which may hold such values."""
    kinds = functools.cached_property, MemberDescriptorType
    return [name for name in dir(cls) if isinstance(getattr(cls, name, None), kinds)]


def _globals_of(function: FunctionType) -> list[Any]:
    """Return what a function may read from its module, and from the user's other modules."""
    scope, imported = function.__globals__, list[ModuleType]()
    if not _is_own(scope.get("__name__")):
        named = map(scope.get, function.__code__.co_names)
        return [each for each in named if issubclass(type(each), (np.random.Generator, *_KINDS))]
    for name in filter(is_own, operands(function.__code__, "IMPORT_NAME")):
        with suppress(Exception):  # the function will say what is wrong, if it gets that far
            # Imported now, since that may seed its generators.
            imported += map(importlib.import_module, [name, name.partition(".")[0]])
    return list(used_globals(function, imported).values())


def _keeps_from_first_use(value: Any) -> bool:
    if hasattr(type(value), "cache_info"):
        return _is_own(value.__module__)
    own = type(value) is FunctionType and _is_own(value.__globals__.get("__name__"))
    return own and not value.__name__.endswith("init__") and _tests_and_fills(value.__code__)


@functools.lru_cache(maxsize=1024)
def _tests_and_fills(code: CodeType) -> bool:
    """Tell whether some code tests a variable that outlives the call, and then assigns to it."""
    steps, tested = list(dis.get_instructions(code)), set[str]()
    for at, step in enumerate(steps):
        shared = (each.argval for each in steps[max(at - 4, 0) : at] if "FAST" not in each.opname)
        names = [name for name in shared if isinstance(name, str)]
        if "_IF_" in step.opname and steps[at - 1].opname != "COMPARE_OP":
            tested.update(names)  # `if self.data is None`, but not `if value < self.best`
        fills_table = step.opname == "STORE_SUBSCR" and tested.intersection(names[-2:])
        if fills_table or (step.opname in _ASSIGNMENTS and step.argval in tested):
            return True
    return False


def _is_own(module: Any) -> bool:
    """A module that came by value is in no worker's `sys.modules`."""
    return module not in sys.modules or is_own(module)
