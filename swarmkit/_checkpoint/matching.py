"""Whether a checkpoint was made with this call's settings and data.

All must be equal, apart from what the run itself changed, such as a counter, a cache or a log. Any
text may be a password, so a file has only digests, apart from names of classes and visible numbers.
"""

import functools
import inspect
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from swarmkit._checkpoint.identity import cell_contents, declared_fields, fingerprint
from swarmkit._engine.algorithm import listed, member_fields, with_members
from swarmkit._engine.optimizer import Optimizer
from swarmkit._engine.plan import Plan
from swarmkit._engine.settings import changed_options, defaults_of, describe, digest
from swarmkit._errors import SwarmkitError
from swarmkit._problem.command import Command
from swarmkit._problem.conversion import as_array
from swarmkit._problem.objective import FunctionProblem
from swarmkit._problem.problem import Problem
from swarmkit._sources import is_own, used_globals

HIDDEN = "digest "
# Data is looked for through so many functions and objects, one inside the other.
_DEPTH, _MOST_ITEMS = 3, 100
# Other libraries' arrays may be lazy, so that reading them would start a computation.
_TABLES = ("DataFrame", "Series", "Tensor")
# Of a larger table, only so many evenly spaced numbers are compared.
_MOST_NUMBERS = 1_000_000
# An exception's text may quote an argument. A shorter one would be found all over by chance.
_CAUSES, _SHORTEST_SECRET = ("causes", "first_failures"), 6

Texts = dict[str, Any]


class Matcher:
    """Describes a call for its checkpoint, and compares it with one that a file describes.

    Attributes:
        parts: The problem, the constraints and the algorithm, piece by piece.
    """

    def __init__(self, plan: Plan, path: Path) -> None:
        self._plan, self._path = plan, path
        self._fixed = _fixed_settings(plan)
        self.parts, self._data = dict(_parts(plan)), _data(plan)
        secrets = _secrets([value for _, value, shown in _pieces(plan) if not shown])
        self._secrets = sorted(secrets, key=len, reverse=True)  # one may be part of another
        self._changing: set[str] = set()
        algorithms = with_members(plan.algorithm)
        components = [part for each in algorithms for part in (each.optimizer, *each.hooks)]
        defaults = defaults_of(plan.problem, *components)
        self._defaults = {name: hidden(text) for name, text in defaults.items()}

    def header(self) -> dict[str, Any]:
        """Return the header's entries, noting what the run has changed so far."""
        now = dict(_parts(self._plan, self._changing)) | _data(self._plan, self._changing)
        before = self.parts | self._data
        self._changing |= {name for name in now | before if now.get(name) != before.get(name)}
        return {
            "settings": self.parts | self._fixed,
            "defaults": self._defaults,
            "data": self._data,
            "changing": sorted(self._changing),
        }

    def compare(self, header: dict[str, Any], seed: int | None) -> None:
        """Refuse a file of other settings, or of other tables of numbers."""
        self._changing = set(header["changing"])
        theirs = header["settings"] | {"seed": header["seed"]}
        ours = self.parts | self._fixed | {"seed": header["seed"] if seed is None else seed}
        for name in ("max_evals", "max_epochs"):  # a larger limit continues the run
            if theirs[name] is not None and (ours[name] or 0) > theirs[name]:
                theirs[name] = ours[name]
        for name in ours | theirs:
            of_problem = name.startswith(("problem", "constraints["))
            if name in self._changing or (of_problem and not self._plan.recheck):
                continue
            if theirs.get(name) != ours.get(name):
                absent = None if name in self._fixed else "left out"
                was, now = str(theirs.get(name, absent)), str(ours.get(name, absent))
                shown = "differs" if HIDDEN in was + now else f"is {was:.200}, not {now:.200}"
                raise self.refusal(f"its {name} {shown}", of_problem)
        # What only one side knows is new: an option at its default, or data for a line of a log.
        if names := self._differing(self._defaults, header["defaults"]):
            raise self.refusal(f"its {names[0]} has another default", of_problem=False)
        if self._plan.recheck and (names := self._differing(self._data, header["data"])):
            raise self.refusal(f"its {names[0]} holds other data", of_problem=True)

    def refusal(self, cause: str, of_problem: bool) -> SwarmkitError:
        keep = "resume it with its own settings, and give that result as another run's prior"
        if of_problem:
            keep = "undo the change or, if its values still hold, pass recheck=False"
        return SwarmkitError(
            f"The checkpoint {self._path} belongs to a run with other settings: {cause}. To keep "
            f"its evaluations, {keep}. To start afresh, give another path."
        )

    def masked(self, value: Any, is_cause: bool = False) -> Any:
        """Return JSON data in whose causes of failure no hidden text is quoted."""
        if isinstance(value, dict):
            return {key: self.masked(item, key in _CAUSES) for key, item in value.items()}
        if isinstance(value, list):
            return [self.masked(item, is_cause) for item in value]
        for secret in self._secrets if is_cause and isinstance(value, str) else ():
            value = value.replace(secret, "***")
        return value

    def _differing(self, ours: Texts, theirs: Texts) -> list[str]:
        shared = (ours.keys() & theirs.keys()) - self._changing
        return sorted(name for name in shared if ours[name] != theirs[name])


def hidden(text: str) -> str:
    """Return what a file holds in place of a description."""
    return HIDDEN + digest(text.encode(errors="backslashreplace"))


def _fixed_settings(plan: Plan) -> Texts:
    """Return the settings that no run can change."""
    limits, space, prior, execution = plan.limits, plan.space, plan.prior, plan.execution
    guesses = plan.guesses[0] if len(plan.guesses) == 1 else plan.guesses
    return {
        "direction": "maximize" if plan.maximize else "minimize",
        "max_evals": limits.max_evals,
        "max_epochs": limits.max_epochs,
        "target": limits.target,
        "patience": limits.patience,
        "bounds": f"{space.dim} variables ({digest(describe(space).encode())})",
        "x0": describe(guesses if len(guesses) else None),
        # These are None at their defaults, as in a file from before they existed.
        "prior": prior and describe([prior.x, prior.outcomes.returned]),
        "objectives": plan.goal and list(plan.goal.senses),
        "size": plan.goal and plan.goal.size,
        "batch": None if execution.batch == 1 or execution.asynchronous else execution.batch,
        "asynchronous": execution.asynchronous or None,
        "cache": plan.cache or None,
        "noisy": plan.noisy or None,
        "constraint_tolerance": plan.constraint_tolerance,
        "traces": plan.traces,
        "tol": limits.tol,
        "jac": plan.has_derivatives or None,
        "kind of answer": None if plan.returns == "value" else plan.returns,
    }


def _parts(plan: Plan, skipped: Any = ()) -> Iterator[tuple[str, str]]:
    for name, value, visible in _pieces(plan):
        if name not in skipped:
            text = describe(value, tables=fingerprint)
            yield name, text if visible else hidden(text)


def _pieces(plan: Plan) -> Iterator[tuple[str, Any, bool]]:
    """Yield the name and value of each piece, and whether the file may show the value."""
    if isinstance(plan.problem, FunctionProblem):
        # A function may be wrapped or renamed, so only its arguments can be compared.
        function = plan.problem.objective.function
        if isinstance(function, Command):
            yield "problem", function.command, False
            for number, (name, template) in enumerate(function._templates().items()):
                yield f"problem's template {number + 1}", [name, template.content], False
            if function.output:
                yield "problem's output", function.output, False
        else:
            yield "problem", "function", True
        yield from _arguments("problem", function, plan.problem.objective.args)
    else:
        yield from _options("problem", plan.problem)
    yield "constraints", [[each.low * 1.0, each.high * 1.0] for each in plan.constraints], True
    for number, constraint in enumerate(plan.constraints):
        yield from _arguments(f"constraints[{number}]", constraint.given, constraint.arguments)
    for number, algorithm in enumerate(with_members(plan.algorithm)):
        member = f"member {number}'s " if number else ""
        yield from _options(f"{member}optimizer", algorithm.optimizer)
        yield f"{member}hooks", [type(hook).__name__ for hook in algorithm.hooks], True
        for place, hook in enumerate(algorithm.hooks):
            yield from _options(f"{member}hooks[{place}]", hook)


def _options(name: str, component: object) -> Iterator[tuple[str, Any, bool]]:
    yield name, type(component).__name__, True
    members = member_fields(component) if isinstance(component, Optimizer) else {}
    shown = {field.name for field in declared_fields(component) or () if field.repr}
    for option, given in changed_options(component).items():
        value = len(listed(given)) if option in members else given
        yield f"{name}.{option}", value, option in shown and isinstance(value, int | float)


def _arguments(name: str, function: object, args: Any) -> Iterator[tuple[str, Any, bool]]:
    for number, value in enumerate(args if isinstance(args, tuple) else [args]):
        yield f"{name}'s args[{number}]", value, False
    if isinstance(function, functools.partial):
        for key, value in (*enumerate(function.args), *function.keywords.items()):
            yield f"{name}'s bound argument {key}", value, False


def _secrets(value: Any, depth: int = 0) -> Iterator[str]:
    """Yield the longer texts among some hidden values, as a message may spell them."""
    if isinstance(value, str) and len(value) >= _SHORTEST_SECRET:
        yield value
        yield repr(value)[1:-1]  # as KeyError and OSError quote it
    elif depth <= _DEPTH:
        inside = value if isinstance(value, list | tuple) else _held_by(value).values()
        for item in itertools.islice(inside, _MOST_ITEMS):
            yield from _secrets(item, depth + 1)


def _data(plan: Plan, skipped: Any = ()) -> Texts:
    """Return digests of the tables of numbers that the problem's code can read.

    One changed entry may spare all the points that a resumed run evaluates again.
    """
    holders: dict[str, Any] = {"problem": plan.problem}
    if isinstance(plan.problem, FunctionProblem):
        holders["problem"] = plan.problem.objective.function
    holders |= {f"constraints[{i}]": each.given for i, each in enumerate(plan.constraints)}
    digests = {}
    for _ in range(_DEPTH):
        holders = _held(holders, skipped)
        for name, value in holders.items():
            if (table := _as_table(value)) is not None:
                sample = table.flat[:: table.size // _MOST_NUMBERS + 1] if table.size else table
                digests[name] = digest(repr(table.shape).encode() + sample.tobytes())
    return digests


def _held(holders: Texts, skipped: Any) -> Texts:
    held = {
        f"{name}'s {key}": value
        for name, holder in holders.items()
        for key, value in _held_by(holder).items()
    }
    return {name: value for name, value in held.items() if name not in skipped}


def _held_by(holder: Any) -> Texts:
    """Return the variables that a user's function names, or the contents of a user's object."""
    if isinstance(holder, functools.partial):
        return _held_by(holder.func)
    if inspect.ismethod(holder):
        return _held_by(holder.__self__)
    if type(holder) is dict and len(holder) <= _MOST_ITEMS:
        return {f"item {digest(repr(key).encode())[:4]}": item for key, item in holder.items()}
    if inspect.isfunction(holder) and is_own(holder.__module__ or "__main__"):
        cells = zip(holder.__code__.co_freevars, holder.__closure__ or (), strict=True)
        defaults = {f"default {i}": each for i, each in enumerate(holder.__defaults__ or ())}
        return used_globals(holder) | {name: cell_contents(cell) for name, cell in cells} | defaults
    if isinstance(holder, Problem) or is_own(type(holder).__module__):
        fields = {f.name: getattr(holder, f.name, None) for f in declared_fields(holder) or ()}
        return fields | dict(getattr(holder, "__dict__", {}))
    return {}


def _as_table(value: Any) -> NDArray[Any] | None:
    """Return the numbers of an array, a data frame, or a list or dict of several numbers."""
    if type(value) in (list, tuple, dict):
        value = list(value.values() if isinstance(value, dict) else value)
        plain = all(isinstance(item, int | float | list | tuple) for item in value)
        if len(value) < 2 or not plain:
            return None
    elif not (isinstance(value, np.ndarray) or type(value).__name__ in _TABLES):
        return None
    return as_array(value)
