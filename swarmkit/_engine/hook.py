"""The interface of a part that joins in at a run's events, and how its events are found."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, ClassVar, TypeVar

from swarmkit._arrays import Array, Mask
from swarmkit._errors import SwarmkitError
from swarmkit._problem.scores import Scores
from swarmkit._problem.signatures import near_misses, signature

if TYPE_CHECKING:
    from swarmkit._engine.optimizer import Optimizer
    from swarmkit._engine.run import Run

_Method = TypeVar("_Method", bound=Callable[..., None])


def event(method: _Method) -> _Method:
    """Declare an event in a base class of hooks. Its optimiser raises it with `run.emit`.

    >>> import swarmkit
    >>> class CoolingHook(Hook):
    ...     @event
    ...     def cooled(self, run, temperature): ...
    >>> class Cooling(swarmkit.Optimizer):
    ...     def step(self, run):
    ...         run.emit("cooled", 0.5**run.epoch)
    >>> class Show(CoolingHook):
    ...     def cooled(self, run, temperature):
    ...         print(temperature)
    >>> _ = swarmkit.minimize(abs, (0, 1), optimizer=Cooling(), hooks=[Show()], max_epochs=1)
    1.0
    0.5
    """
    vars(method)["declares_event"] = True
    return method


class Hook:
    """A part that is called at a run's events. Override those that you need.

    The events here come with every optimiser. A hook's own fields are frozen settings: it changes
    arrays in place, and keeps what it must remember in `run.state`.

    >>> import swarmkit
    >>> class OnAGrid(Hook):
    ...     def repair(self, run, points):
    ...         points[:] = points.round(1)
    >>> swarmkit.minimize(lambda x: (x[0] - 0.234) ** 2, (0, 1), hooks=[OnAGrid()], seed=0,
    ...                   optimizer="random", max_evals=50).x
    array([0.2])

    Attributes:
        capabilities: What it adds to its optimiser's `capabilities`, such as "multi-objective".
        extra_points: How many points it may add to its optimiser's population, as with `swarm.add`.
    """

    capabilities: ClassVar[frozenset[str]] = frozenset()
    extra_points: int = 0

    def check_optimizer(self, optimizer: Optimizer) -> None:
        """Raise `SwarmkitError` if this hook cannot work with `optimizer`."""

    @event
    def start_run(self, run: Run) -> None:
        """Called once, before the first evaluation, and not again on resuming."""

    @event
    def repair(self, run: Run, points: Array) -> None:
        """Change, in place, the (runs, points, dim) that are about to be evaluated.

        Meanwhile `run.active` marks just the runs that are evaluating.
        """

    @event
    def evaluated(self, run: Run, points: Array, scores: Scores) -> None:
        """Called after each evaluation, whoever proposed the (runs, points, dim). Read-only.

        `run.status` tells which of the points were evaluated, and `run.active` marks just the
        runs that evaluated any.
        """

    @event
    def restart_run(self, run: Run, where: Mask) -> None:
        """Called before the optimiser begins again in the runs that `where` marks.

        Set back whatever state describes the abandoned search.
        """

    @event
    def end_epoch(self, run: Run) -> None:
        """Called after the optimiser's work in each epoch, epoch 0 included."""

    @event
    def finish_run(self, run: Run) -> None:
        """Called once, when every run of the batch has stopped and the results are final."""


def handlers(hooks: Iterable[Hook]) -> dict[str, list[Callable[..., object]]]:
    """Return each event's bound methods in the order listed. Unused events are absent."""
    table: dict[str, list[Callable[..., object]]] = {}
    for hook in hooks:
        for name in _handled(type(hook)):
            table.setdefault(name, []).append(getattr(hook, name))
    return table


def check_events(hook: Hook) -> None:
    """Refuse a hook with a misspelt event, an event with wrong parameters, or no event at all."""
    cls: type = type(hook)  # mypy takes no narrower type for a key of the cache
    events, handled = _declared(cls), _handled(cls)
    families = {name: each for each in [*Hook.__subclasses__(), cls] for name in _declared(each)}
    for name, meant in near_misses(cls, Hook, frozenset(families.keys() - handled)):
        family = families[meant]
        if name in events or not _takes(getattr(hook, name), _declared(family)[meant]):
            continue
        advice = f"Did you mean {meant!r}? If not, start its name with an underscore."
        if meant not in events:
            advice = f"{meant} is an event of {family.__name__}: subclass that."
        raise SwarmkitError(f"{cls.__name__}.{name} would never be called. {advice}")
    if not handled:
        raise SwarmkitError(f"{cls.__name__} overrides none of the events {', '.join(events)}.")
    for name in handled:
        if not _takes(getattr(hook, name), events[name]):
            expected = ", ".join(signature(events[name]).parameters)
            raise SwarmkitError(f"{cls.__name__}.{name} must be a method that takes ({expected}).")


def _takes(method: Callable[..., object], event: Callable[..., None]) -> bool:
    """Tell whether a bound method can be called with an event's arguments."""
    _self, *arguments = signature(event).parameters
    try:
        signature(method).bind(*arguments)
    except TypeError:
        return False
    return True


@functools.lru_cache(maxsize=1_000)
def _declared(cls: type) -> dict[str, Callable[..., None]]:
    return {
        name: member
        for base in reversed(cls.__mro__)
        for name, member in vars(base).items()
        if getattr(member, "declares_event", False)
    }


def _handled(cls: type) -> list[str]:
    """Return the events that a class overrides. A field may have the name of one."""
    return [
        name
        for name, default in _declared(cls).items()
        if (member := getattr(cls, name)) is not default and callable(member)
    ]
