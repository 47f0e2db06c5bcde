"""A study as its author gives it, and the checks of the settings that are about all of it."""

import collections
import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self

import attrs

from swarmkit._api.options import MAX_SEEDS, checked_seeds
from swarmkit._engine.algorithm import Algorithm, Before, listed
from swarmkit._engine.hook import Hook
from swarmkit._engine.optimizer import Optimizer
from swarmkit._errors import SwarmkitError, unknown_name
from swarmkit._problem.conversion import real_number, whole_number
from swarmkit._problem.objective import Objective
from swarmkit._problem.problem import Suite
from swarmkit._problem.senses import MAX_SIZE
from swarmkit.study._names import find_name, one_line
from swarmkit.study._storage.records import HYPERVOLUME, INDICATORS

DEFAULT_OPTIMIZER = "adpso"
DEFAULT_SEEDS = 30
MAX_SEED = 2**63 - 1
MAX_EVALS_PER_DIM = 10**9

AnyOptimizer = Optimizer | Algorithm | str
Hooks = Hook | Before | str | Sequence[Hook | Before | str]


class Unstated(str):
    """The default optimiser of a variant, which differs from the same one asked for by name."""


@attrs.frozen
class Variant:
    """One of the things that a study compares: an optimiser and its hooks, or results on file.

    Attributes:
        optimizer: An `Optimizer`, an `Algorithm` or a spec. If it is left out, a variant that has
            an optimiser's name runs that optimiser, and any other runs "adpso".
        hooks: Hooks or their specs.
        grid: Values for each `{name}` in the specs. Every combination becomes a variant.
        published: In place of all those, a CSV file with the columns problem, mean, std and runs.
            They are of errors, unless no optimum is known or the mean is headed "mean value".
        runs: Or a CSV file of someone's runs, with the columns problem, seed, and error or fun.

    >>> from swarmkit.study import Study, Variant
    >>> capped = Variant("pso", ["limit-speed(speed={v})"], grid={"v": [0.1, 0.5]})
    >>> study = Study("sphere(dim=2)", {"capped": capped}, seeds=6, epochs=2)
    >>> study.run("out", workers=1, report=False).runs[-1].variant
    'capped(v=0.5)'
    """

    optimizer: AnyOptimizer = attrs.field(default=Unstated(DEFAULT_OPTIMIZER))
    hooks: Sequence[Hook | Before | str] = ()
    grid: Mapping[str, Sequence[Any]] = attrs.field(factory=dict, kw_only=True)
    published: str | os.PathLike[str] | None = attrs.field(default=None, kw_only=True)
    runs: str | os.PathLike[str] | None = attrs.field(default=None, kw_only=True)


@attrs.frozen
class Case:
    """A problem of a study, with what its results are to be measured against.

    Attributes:
        problem: A `Problem`, a `Suite`, the spec of either, or a function of one point.
        bounds: A function's bounds, as for `minimize`.
        objectives: For a function that returns several values, their count or senses, as for
            `pareto`. A `Problem` declares its own.
        target: A run that gets this low is a success. It is not stopped there.
        reference: What to test every variant against: a value, values by measure, a point to
            evaluate, or the name of an attribute of the problem that holds such a point, such as
            ARG's "manual". For a front, it is a value of the study's indicator, or values by
            indicator.
        grid: Values for each `{name}` in the spec. Every combination becomes a problem.

    >>> from swarmkit.study import Case, Study
    >>> valley = Case(lambda x: abs(x[0] - x[1]), [(-5, 5)] * 2, target=0.1)
    >>> study = Study({"valley": valley}, {"swarm": "pso"}, seeds=2, epochs=5)
    >>> study.run("out", workers=1, report=False).summary("valley", "swarm")["maximum"] < 1
    True
    """

    problem: Objective | Suite
    bounds: Any = None
    objectives: int | Sequence[str] | Mapping[str, str] | None = attrs.field(
        default=None, kw_only=True
    )
    target: float | None = attrs.field(default=None, kw_only=True)
    reference: float | Mapping[str, float] | Sequence[float] | str | None = attrs.field(
        default=None, kw_only=True
    )
    grid: Mapping[str, Sequence[Any]] = attrs.field(factory=dict, kw_only=True)


_Entry = Objective | Suite | Case
Problems = _Entry | Iterable[_Entry] | Mapping[str, _Entry]


@attrs.frozen
class Definition:
    """The fields of a `Study`, whose docstring explains them."""

    problems: Problems
    variants: Mapping[str, Variant | AnyOptimizer]
    seeds: int | Iterable[int] = attrs.field(default=DEFAULT_SEEDS, kw_only=True)
    epochs: int | None = attrs.field(default=None, kw_only=True)
    max_evals: int | None = attrs.field(default=None, kw_only=True)
    evals_per_dim: int | None = attrs.field(default=None, kw_only=True)
    baseline: str | None = attrs.field(default=None, kw_only=True)
    candidate: str | None = attrs.field(default=None, kw_only=True)
    target: float | None = attrs.field(default=None, kw_only=True)
    alpha: float = attrs.field(default=0.05, kw_only=True)
    correction: Literal["study", "problem"] | None = attrs.field(default=None, kw_only=True)
    error_floor: float | None = attrs.field(default=None, kw_only=True)
    indicator: Literal["hypervolume", "igd_plus"] | None = attrs.field(default=None, kw_only=True)
    front_size: int | None = attrs.field(default=None, kw_only=True)
    better: Mapping[str, Literal["higher", "lower"]] = attrs.field(factory=dict, kw_only=True)
    traces: bool = attrs.field(default=True, kw_only=True)
    title: str = attrs.field(default="Study", kw_only=True)
    plugins: Iterable[str | os.PathLike[str]] = attrs.field(default=(), kw_only=True)
    folder: Path = attrs.field(default=Path(), kw_only=True, converter=Path)

    def __attrs_post_init__(self) -> None:
        """Keep what an iterator yields, since a study is read more than once."""
        for name in ("problems", "seeds", "plugins"):
            if isinstance(given := getattr(self, name), Iterator):
                object.__setattr__(self, name, tuple(itertools.islice(given, MAX_SEEDS + 1)))


def check_settings(names: Iterable[str], taken: Sequence[str] = ()) -> None:
    """Refuse a name that is no keyword of `Study`, or is one that the caller sets itself."""
    known = [f.name for f in attrs.fields(Definition) if f.kw_only and f.name not in taken]
    if unknown := [name for name in names if name not in known]:
        raise unknown_name("setting", unknown[0], known)


class Settings(Definition):
    """A definition whose settings are checked, and each in a single form."""

    seeds: list[int]
    plugins: list[Path]

    @classmethod
    def of(cls, study: Definition) -> Self:
        if None not in (study.max_evals, study.evals_per_dim):
            raise SwarmkitError("Give max_evals or evals_per_dim, not both.")
        if not 0 < (alpha := real_number("alpha", study.alpha)) <= 0.5:
            raise SwarmkitError(f"alpha must be above 0 and at most 0.5, not {alpha:g}.")
        if not isinstance(study.traces, bool):
            raise SwarmkitError(f"traces must be true or false, not {study.traces!r:.80}.")
        plugins = listed(study.plugins)
        if not all(isinstance(p, str | os.PathLike) and "\0" not in str(p) for p in plugins):
            raise SwarmkitError(f"plugins must be a list of Python files, not {plugins!r:.80}.")
        fields: dict[str, Any] = attrs.asdict(study, recurse=False) | {
            "alpha": alpha,
            "plugins": [study.folder / path for path in plugins],
            "seeds": _seeds(study.seeds),
            "better": _directions(study.better),
        }
        optional: dict[str, Callable[[str, Any], object]] = {
            "epochs": partial(whole_number, least=0),
            "max_evals": partial(whole_number, least=1),
            "evals_per_dim": partial(bounded, least=1, most=MAX_EVALS_PER_DIM),
            "front_size": partial(bounded, least=1, most=MAX_SIZE),
            "target": real_number,
            "error_floor": partial(real_number, least=0),
            "correction": partial(find_name, names=["study", "problem"]),
            "indicator": _indicator,
        }
        for name, checked in optional.items():
            if fields[name] is not None:
                fields[name] = checked(name, fields[name])
        return cls(**fields)


def _seeds(given: Any) -> list[int]:
    if isinstance(given, str | Mapping):
        raise SwarmkitError(f"seeds must be a count or a list of seeds, not {given!r:.80}.")
    if not (seeds := checked_seeds(given)):
        raise SwarmkitError("The list of seeds is empty.")
    seed, count = collections.Counter(seeds).most_common(1)[0]
    if count > 1:
        raise SwarmkitError(f"The seed {seed} is listed twice, and would count as two runs.")
    if max(seeds) > MAX_SEED:
        raise SwarmkitError(f"A seed is too large: the limit is {MAX_SEED}.")
    return seeds


def bounded(name: str, given: Any, least: int, most: int) -> int:
    if (number := whole_number(name, given, least)) > most:
        raise SwarmkitError(f"{name} is too large: the limit is {most:,}.")
    return number


def _indicator(name: str, given: object) -> str:
    written = str(given).lower().replace("+", "_plus").replace("-", "_")
    return find_name(name, HYPERVOLUME if written == "hv" else written, INDICATORS)


def _directions(given: Any) -> dict[str, str]:
    if isinstance(given, Mapping):
        ways = {one_line(name): str(way).lower() for name, way in given.items()}
        if "fun" not in ways and {*ways.values()} <= {"higher", "lower"}:
            return ways
    raise SwarmkitError(
        'better must be "higher" or "lower" for extra figures, as in better = { f1 = "higher" }, '
        f"not {given!r:.80}."
    )
