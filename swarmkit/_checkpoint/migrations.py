"""Converting the checkpoints of earlier formats as they are opened. Nothing else knows of them.

Format 1 is that of release 0.1, and format 2 that of 0.2.
"""

import collections
import functools
import json
import typing
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import attrs
import numpy as np

from swarmkit._arrays import Array
from swarmkit._backends.backend import Done
from swarmkit._backends.measure import with_constraints
from swarmkit._backends.outcomes import Outcomes
from swarmkit._backends.serial import Serial
from swarmkit._backends.table import CAUSE, POINT, VALUE, Table
from swarmkit._checkpoint.file import Arrays
from swarmkit._checkpoint.matching import HIDDEN, hidden
from swarmkit._engine.engine import Engine
from swarmkit._engine.plan import Plan
from swarmkit._engine.saved import Packed, Saved, classes_in, pack, unpack
from swarmkit._engine.settings import describe
from swarmkit._problem.objective import FunctionProblem
from swarmkit._problem.signatures import parameter_types, signature

# Format 2 searched bounds around x0 only if they were this far apart.
_WIDE_IN_FORMAT_2 = 1e5
# The fields of built-in components' states that both formats call otherwise. A class is known by
# its name and one more field, since a user's may have the same name.
_RENAMED = {
    ("AdaptivePopulation", "cooling"): {"crowd": "large_population"},
    ("Box", "free"): {"whole": "integer"},
    ("Descent", "bold"): {"bold": "long_steps", "slope": "gradient"},
    ("Schedule", "agenda"): {"stake": "multistart_share"},
    ("State", "record_x"): {"portfolio": "ungrouped"},
}
# The presets `bare-bones` and `hpso-tvac`, known by a hook, have each gained an option since
# format 2. Their runs go on with it.
_GAINED = {"'GaussianSampling'": "optimizer.topology", "'ReinitStalled'": "optimizer.updating"}

Header = dict[str, Any]


def migrated(
    header: Header, arrays: Arrays, log: list[bytes], plan: Plan, parts: dict[str, str]
) -> tuple[Header, Arrays]:
    """Return a file's contents in today's format, given the call's plan and its `Matcher.parts`."""
    if header["version"] == 1:
        header, arrays = _from_format_1(header, arrays, plan, parts)
    elif header["version"] == 2:
        header["settings"] = _gained_since_format_2(parts) | {
            name: hidden(text) if parts.get(name, "").startswith(HIDDEN) else text
            for name, text in header["settings"].items()
        }
    else:
        return header, arrays
    return _from_format_2(header, arrays, log, plan)


def state_in(packed: Packed) -> dict[str, Any] | None:
    """Return a saved state. An object of format 1 stays unnamed until its owner recalls it."""
    state: dict[str, Any] | None = unpack(packed)
    for kept in (state["runs"], state["objects"]) if state else ():
        for key, value in kept.items():
            if isinstance(value, dict) or not value.name:
                kept[key] = _Unnamed("", value if isinstance(value, dict) else value.fields)
    return state


def with_points(journal: Table, plan: Plan, seed: int, state: dict[str, Any] | None) -> Table:
    """Return the journal of an ask/tell file of format 1, which has values without their points.

    Making the last epoch again finds them, and the points that were waiting for a value. An
    optimiser that has changed since then has a subclass that is what it was, and says so by
    `_replays_format = 1`.
    """
    released = plan.optimizer
    for subclass in type(released).__subclasses__():
        if getattr(subclass, "_replays_format", None) == 1:
            released = subclass()
    told = _Told(plan, journal.rows[:, VALUE])
    engine = Engine(attrs.evolve(plan, optimizer=released, noisy=None), [seed], told, state)
    with suppress(_NoMoreValues):
        while engine.running:
            engine.advance()
    return told.journal


def _from_format_1(
    header: Header, arrays: Arrays, plan: Plan, parts: dict[str, str]
) -> tuple[Header, Arrays]:
    """Return the contents as in format 2, but with today's settings if they are the call's."""
    settings, ours = header["settings"], _parts_in_format_1(plan)
    differing = {name: settings[name] for name in ours if settings[name] != ours[name]}
    fixed = {name: value for name, value in settings.items() if name not in ours}
    values = np.concatenate([np.empty(0), *(arrays[f"told{i}"] for i in range(header["told"]))])
    journal = Table(plan.space.dim)
    journal.append(np.full((len(values), plan.space.dim), np.nan), Outcomes(values))
    if (state := unpack(Packed(header["state"], arrays))) is not None:
        state = {
            "runs": {"": state["ledger"]},
            "arrays": state["memory"]["arrays"],
            "objects": state["memory"]["records"],
            "streams": state["memory"]["streams"],
            "traces": state["traces"],
            "values": state["values"] * (-1 if settings["direction"] == "maximize" else 1),
            "spent": state["spent"].astype(np.intp),
        }
    outline, arrays = pack(state)
    return header | {
        "settings": parts | fixed | differing,
        "state": outline,
        "journal": {},
        "rescaled": False,
        "writer": None,
        "changing": [],
    }, arrays | {"journal": journal.rows}


def _parts_in_format_1(plan: Plan) -> dict[str, str]:
    problem = describe(plan.problem)
    if isinstance(plan.problem, FunctionProblem):
        function, args = plan.problem.objective.function, plan.problem.objective.args
        data = [function, *args] if isinstance(function, functools.partial) else list(args)
        problem = f"a function with the args {describe(data)}"
    limits = [[each.low * 1.0, each.high * 1.0, each.arguments] for each in plan.constraints]
    return {
        "problem": problem,
        "optimizer": describe(plan.optimizer),
        "hooks": describe(plan.hooks),
        "constraints": describe(limits),
    }


def _gained_since_format_2(parts: dict[str, str]) -> dict[str, str]:
    members = {name.partition("hooks[")[0]: hook for name, hook in parts.items() if hook in _GAINED}
    options = [member + _GAINED[hook] for member, hook in members.items()]
    return {option: parts[option] for option in options if option in parts}


def _from_format_2(
    header: Header, arrays: Arrays, log: list[bytes], plan: Plan
) -> tuple[Header, Arrays]:
    dim, plain, layout = plan.space.dim, plan.problem.space, header["journal"]
    layout.pop("prior", None)
    layout.pop("from_format_1", None)
    without_points = header["version"] == 1 or np.isnan(arrays["journal"][:, POINT]).any()
    journal = Table(dim, arrays["journal"], **layout)
    if (state := unpack(Packed(header["state"], arrays))) and state.get("archive"):
        del state["archive"]["table"]["size"]
    outline, arrays = pack(_renamed(state))
    rescaled = plan.space._stretched & ~plain._stretched & bool(header["rescaled"])
    rescaled &= plain._high - plain._low >= _WIDE_IN_FORMAT_2
    journal = journal.with_later(_logged_in_format_2(log, header["writer"], dim))
    return header | {
        "state": outline,
        "defaults": {name: hidden(text) for name, text in header["defaults"].items()},
        "data": {},
        "journal": journal.layout(),
        "without_points": bool(without_points),
        "diverged": [],
        "witnesses": {},
        "rescaled": np.flatnonzero(rescaled).tolist(),
    }, arrays | {"journal": journal.rows, "witnesses": Table(dim).rows}


def _renamed(value: Any) -> Any:
    if isinstance(value, Saved):
        return attrs.evolve(value, fields=_fields_of(value.name, _renamed(value.fields)))
    if isinstance(value, dict):
        return {key: _renamed(item) for key, item in value.items()}
    return type(value)(map(_renamed, value)) if isinstance(value, list | tuple) else value


def _fields_of(class_name: str, fields: dict[str, Any]) -> dict[str, Any]:
    names = collections.ChainMap(*(_RENAMED.get((class_name, name), {}) for name in fields))
    return {names.get(name, name): item for name, item in fields.items()}


def _logged_in_format_2(lines: list[bytes], signature: Any, dim: int) -> Iterator[Table]:
    """Its lines have no checksum, and name the cause of each row."""
    for line in lines:
        with suppress(ValueError, TypeError):
            signed, layout, data = json.loads(line)
            causes = layout["causes"]
            cells = np.frombuffer(bytes.fromhex(data), "<f8").reshape(len(causes), -1).copy()
            cells[:, CAUSE] = [bool(cause) * (row + 1) for row, cause in enumerate(causes)]
            if signed == signature:
                yield Table(dim, cells, **layout | {"causes": ["", *causes]})


class _NoMoreValues(BaseException):
    pass


class _Told(Serial):
    """Answers with the told values in turn, and notes the points that they meet."""

    def __init__(self, plan: Plan, values: Array) -> None:
        super().__init__(plan.measure, plan.decoder, skip=False)
        self.journal, self._values = Table(plan.space.dim), values

    def evaluate(self, points: Array, done: Done | None = None) -> Outcomes:
        outcomes = Outcomes(self._values[self.journal.size :][: len(points)])
        told, waiting = np.split(points.copy(), [len(outcomes.values)])
        if self._constraints and len(told):
            outcomes = with_constraints(outcomes, self._constraints, self._decode(told))
        self.journal.append(told, outcomes)
        if len(waiting):
            self.journal.append_waiting(waiting)
            raise _NoMoreValues
        return outcomes


class _Unnamed(Saved):
    """Format 1 has an object as a dict, so that its fields must tell its class."""

    def revived(self, annotation: Any, holder: type) -> Any:
        return _made(annotation, self.fields)


def _made(annotation: Any, value: Any) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(_made(annotation, item) for item in value)
    if not isinstance(value, dict):
        return value
    if typing.get_origin(annotation) is dict:
        annotation = typing.get_args(annotation)[-1]
    elif fitting := [cls for cls in classes_in(annotation) if _takes(cls, value)]:
        cls = min(fitting, key=lambda cls: len(signature(cls).parameters))
        hints, fields = parameter_types(cls), _fields_of(cls.__name__, value)
        return cls(**{name: _made(hints[name], item) for name, item in fields.items()})
    return {name: _made(annotation, item) for name, item in value.items()}


def _takes(cls: type, fields: dict[str, Any]) -> bool:
    return _fields_of(cls.__name__, fields).keys() <= signature(cls).parameters.keys()
