"""What optimisers and hooks are handed: a batch of runs that step together."""

import collections
import functools
from collections.abc import Iterable
from typing import Any, TypeVar

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from swarmkit._arrays import Array, Integers, Mask, read_only
from swarmkit._engine.account import Account
from swarmkit._engine.algorithm import Algorithm
from swarmkit._engine.archive import Archive, Archiver
from swarmkit._engine.evaluator import Evaluator, Walls
from swarmkit._engine.hook import handlers
from swarmkit._engine.optimizer import Optimizer
from swarmkit._engine.plan import Limits
from swarmkit._engine.probe import Probe
from swarmkit._engine.random import Stream, one_run
from swarmkit._engine.record import ParetoRecord, Record, StopReason
from swarmkit._engine.saved import Saved, revive
from swarmkit._engine.settings import describe
from swarmkit._engine.state import Series
from swarmkit._errors import SwarmkitError
from swarmkit._problem.scores import Scores, read_only_scores

_Record = TypeVar("_Record")

# A study traces so many first epochs, and later ones at an interval that few hooks share.
_TRACED_IN_FULL, _TRACED_EVERY = 100, 7


class Run:
    """What optimisers and hooks are handed: a batch of runs, one for each seed, that step together.

    Arrays have a first axis of runs. Points are in the coordinates of the search box, from
    `space.lower` to `space.upper`, and lower scores are better. The arrays below are read-only
    views that change as the runs go on, so copy what is to be kept.

    >>> import swarmkit
    >>> class Show(swarmkit.Hook):
    ...     def end_epoch(self, run):
    ...         print(run.epoch, run.nfev, run.best_x.shape)
    >>> _ = swarmkit.repeat("sphere(dim=5)", seeds=3, optimizer="pso(particles=10)",
    ...                     hooks=[Show()], max_epochs=1)
    0 [10 10 10] (3, 5)
    1 [20 20 20] (3, 5)

    Attributes:
        size: The number of runs.
        problem: The `Problem`.
        space: Its `Space`.
        optimizer: The `Optimizer`.
        hooks: Its hooks, in order.
        x0: (dim,): the caller's first guess, or None. The core evaluates and offers every guess.
        batch: How many points can be evaluated at once, and so are worth proposing together.
        has_gradient: Whether the caller gave `jac`, so that a probe's `gradient` has an answer.
        has_residuals: Whether this is `least_squares`, so that a probe has `residuals`.
        tol: The caller's tolerance for `conclude`, or None.
        objectives: How many objectives there are. With several, scores have `objectives`.
        front_size: How many points the caller wants on the front; 1 for a single objective.
        active: (runs,): marks the runs that have not stopped.
        nfev: (runs,): the evaluations that each has spent.
        best_x: (runs, dim): the best point so far or, before any, the centre of the box.
        best: (runs,): its `Scores`.
        best_epoch: (runs,): the epoch in which it was found.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        algorithm: Algorithm,
        limits: Limits,
        parent: Account | None = None,
        path: str = "",
    ) -> None:
        plan, state = evaluator.plan, evaluator.state
        self.size = len(state.seeds)
        self.problem = plan.problem
        self.space = plan.space
        self.optimizer = algorithm.optimizer
        self.hooks = algorithm.hooks
        self.x0 = plan.space.encode(plan.guesses[0]) if len(plan.guesses) else None
        self.batch = plan.execution.batch
        self.has_gradient = plan.has_derivatives and not plan.fits
        self.has_residuals = plan.fits
        self.tol = plan.limits.tol
        self.objectives = len(plan.names) or 1
        self.front_size = plan.goal.size if plan.goal else 1

        self._plan, self._state, self._evaluator, self._path = plan, state, evaluator, path
        self._keys = _keys([algorithm.optimizer, *algorithm.hooks], path)
        self._optimizers_key = self._keys[id(algorithm.optimizer)]
        self._steps = parent is not None or not plan.execution.asynchronous
        """Whether the optimiser makes epochs. One that only proposes learns from the archive."""
        self._streams: dict[str, Stream] = {}
        self._children: dict[str, Child] = {}
        self._handlers = handlers(algorithm.hooks)
        blank = Record.blank(self.space, evaluator.scoring.worst((self.size,)))
        record = state.runs.setdefault(path, ParetoRecord.beside(blank) if plan.goal else blank)
        events = {event: functools.partial(self.emit, event) for event in self._handlers}
        self._record, self._account = record, Account(record, limits, events, parent)

        self.active = read_only(record.active)
        self.nfev = read_only(record.nfev)
        self.best_x = read_only(record.best_x)
        self.best_epoch = read_only(record.best_epoch)
        self.best = read_only_scores(record.best)

    @property
    def max_evals(self) -> int | None:
        """Each run's budget, if it has one."""
        return self._account.limits.max_evals

    @property
    def max_epochs(self) -> int | None:
        """The last epoch, if one is set."""
        return self._account.limits.max_epochs

    @property
    def epoch(self) -> int:
        """The current epoch, which all active runs share."""
        return self._record.epoch

    @property
    def progress(self) -> Array:
        """Each run's larger share, of epochs or of evaluations, spent; with neither, of time."""
        return self._account.progress

    @property
    def tracing(self) -> bool:
        """Whether traces that take time are wanted now. A long study wants only some epochs'."""
        if not (self._plan.traces and self._plan.curves):
            return self._plan.traces
        return self.epoch <= _TRACED_IN_FULL or self.epoch % _TRACED_EVERY == 0

    @property
    def noisy(self) -> bool | None:
        """Whether values are noisy. It is None until the caller or a repeated point has told."""
        return self._state.noisy

    @property
    def status(self) -> Integers:
        """During the event `evaluated`, the `Status` of each of its (runs, points)."""
        return self._account.status

    def evaluate(
        self, points: Array, where: Mask | None = None, *, walls: Walls | None = None
    ) -> Scores:
        """Score (runs, points, dim), which are first clipped and repaired in place.

        `where` marks the runs, or the (runs, points), that are wanted. The others, those of
        stopped runs and those past the budget are not evaluated, and get the worst score.
        If any coordinates lie outside the box, `walls` gets a mask of them before they are
        clipped, and may move them in another way.
        """
        return self._evaluator.evaluate(self._account, points, where, None, walls)[0]

    def unscored(self, points: int) -> Scores:
        """Return the worst scores, of shape (runs, points), for state that has seen no value."""
        return self._evaluator.scoring.worst((self.size, points))

    def probe(self, index: int | None = None, max_evals: int | None = None) -> Probe:
        """Return the objective of the run `index`, or the only one, as a function of points."""
        return Probe(self._evaluator, self._account, one_run(index, self.size), max_evals)

    def archive(self) -> Archive:
        """Return every evaluation so far, to an optimiser whose `needs_archive` is true."""
        if self.size > 1:
            raise SwarmkitError("An optimiser that reads the archive must set lockstep = False.")
        return self._archiver().view(self._state.constrained)

    def front(self, index: int | None = None) -> tuple[Array, Scores]:
        """Return the feasible points, (n, dim), that none so far dominates, and their scores.

        They are those of the run `index`, or the only one, read-only and oldest first.
        """
        if not isinstance(self._record, ParetoRecord):
            raise SwarmkitError("Only a run with several objectives has a front: use run.best_x.")
        _, objectives, points = self._record.fronts[one_run(index, self.size)].front()
        violation = None if self.best.violation is None else np.zeros(len(points))
        return points, Scores(objectives.sum(1), violation, objectives)

    def skip_repeats(self) -> None:
        """From now on, answer a repeated point from the archive, as `cache=True` does.

        So that a run without `max_evals` cannot fill the memory, its archive is then emptied
        whenever it holds 20 million numbers. That is not done for a `lockstep` optimiser, or if
        the caller's options need every evaluation.
        """
        archiver = self._archiver()
        if not self.noisy:
            archiver.skip_repeats(True)

    def remark(self, text: str) -> None:
        """Add a sentence to the message of every run's result, once."""
        if text not in (remarks := self._state.runs[""].remarks):
            remarks.append(text)

    def incumbent(self) -> tuple[Array, Scores]:
        """Return a copy of the optimiser's best points and scores since its latest restart."""
        points, scores = self.optimizer.incumbent(self) if self._steps else (self.best_x, self.best)
        return points.copy(), scores.copy()

    def offer(self, points: Array, scores: Scores, where: Mask | None = None) -> None:
        """Hand the optimiser an evaluated point for each run, (runs, dim), to `adopt`."""
        if points.shape != self.best_x.shape or scores.value.shape != (self.size,):
            raise SwarmkitError(
                f"run.offer takes points of shape {self.best_x.shape} and scores of shape "
                f"({self.size},), not {points.shape} and {scores.value.shape}."
            )
        if self._steps:
            self.optimizer.adopt(self, points, scores, self._among_active(where))

    def restart(self, where: Mask | None = None) -> None:
        """Have the optimiser begin again. The best-ever record stays."""
        where = self._among_active(where)
        if self._steps:
            if where.any():
                self.emit("restart_run", where)
            self.optimizer.restart(self, where)

    def stop(self, where: Mask | None = None, message: str | None = None) -> None:
        """End the marked runs, or all of them, with a message for their results."""
        self._record.stop(self._among_active(where), StopReason.REQUESTED, message)

    def conclude(self, point: Array, score: Scores) -> None:
        """Report the best point, (dim,), of a search that has ended and began apart from others.

        Given `tol`, the outermost run ends once such searches keep agreeing with its best point.
        """
        if self.tol is not None:
            agreement, record = self._state.agreement, self._state.runs[""]
            agreement.add(point, score, record.best_x[0], self.space)
            if agreement.is_reached(record.best_x[0], record.best[0], self.space, self.tol):
                record.stop(True, StopReason.CONVERGED)

    def state(self, owner: object, name: str, initial: ArrayLike) -> NDArray[Any]:
        """Return `owner`'s array `name`, to change in place. It is checkpointed.

        The first call gives each run a copy of `initial`, whose type it keeps: start from 0 for
        a count and from 0.0 for a real number.
        """
        key = f"{self._key(owner)}.{name}"
        arrays = self._state.arrays
        if key not in arrays:
            one = np.asarray(initial)
            if one.dtype.hasobject:
                raise SwarmkitError(f"The state {name!r} must be numbers, not {initial!r}.")
            arrays[key] = np.repeat(one[None], self.size, axis=0)
        array: NDArray[Any] = arrays[key]
        return array

    def remember(self, owner: object, record: object) -> None:
        """Keep an attrs object as `owner`'s state, for more than a few arrays.

        It is checkpointed, so its fields are arrays, `Scores`, numbers, strings, None, named
        tuples, attrs objects whose classes the annotations name, and lists, tuples and
        string-keyed dicts of those. They may be replaced freely.
        """
        if not attrs.has(type(record)):
            raise SwarmkitError(f"run.remember takes an attrs object, not {record!r:.80}.")
        self._state.objects[self._key(owner)] = record

    def recall(self, owner: object, cls: type[_Record]) -> _Record:
        """Return the object of class `cls` that `owner` last gave to `remember`."""
        key = self._key(owner)
        if (kept := self._state.objects.get(key)) is None:
            raise SwarmkitError(f"{type(owner).__name__} has no {cls.__name__} to recall yet.")
        if isinstance(kept, Saved):
            kept = self._state.objects[key] = revive(cls, kept)
        record: _Record = kept
        return record

    def random(self, owner: object) -> Stream:
        """Return `owner`'s own random numbers."""
        key = self._key(owner)
        if key not in self._streams:
            self._streams[key] = Stream(self._state.generators(key), self._record.active)
        return self._streams[key]

    def child(
        self,
        owner: object,
        place: int | str,
        algorithm: Algorithm | Optimizer,
        *,
        max_evals: int | None = None,
        max_epochs: int | None = None,
        x0: Array | None = None,
    ) -> "Child":
        """Return the run of another optimiser that `owner` keeps at `place`. It is checkpointed.

        The first call makes it, and later ones must name the same algorithm. The limits and
        `x0`, a point (dim,) to start from, are those of the latest call.
        Children at two places share no state and no random numbers.
        """
        path = f"{self._key(owner)}[{place}]/"
        if path not in self._children:
            self._children[path] = Child(self, place, algorithm, path)
        child = self._children[path]
        child._go_on(max_evals, max_epochs, self.x0 if x0 is None else x0)
        return child

    def record(self, name: str, values: ArrayLike) -> None:
        """Note this epoch's `values`, of shape (runs, ...), for `result.traces[name]`."""
        if isinstance(values, Scores):
            raise SwarmkitError(f"The trace {name!r} needs numbers: record the scores' value.")
        shape = np.shape(values) or (self.size,)
        if shape[0] != self.size:
            raise SwarmkitError(f"The trace {name!r} needs a first axis of runs, not {shape}.")
        traces = self._state.traces
        if name not in traces:
            traces[name] = Series(np.empty((0, *shape)))
        traces[name].put(self.epoch, values)

    def handles(self, event: str) -> bool:
        """Tell whether any hook overrides the event, so that work for an unused one is spared."""
        return event in self._handlers

    def emit(self, event: str, *args: object) -> None:
        """Call `event(run, *args)` on each hook that overrides it, in the order listed."""
        if event not in self._handlers:
            return
        for handler in self._handlers[event]:
            if handler(self, *args) is not None:
                raise SwarmkitError(
                    f"{getattr(handler, '__qualname__', event)} returned a value, which would have "
                    "no effect. A hook changes arrays in place, and ends a run with run.stop."
                )

    def _among_active(self, where: Mask | None) -> Mask:
        if where is None:
            return self.active.copy()
        if np.asarray(where).dtype != bool:
            raise SwarmkitError(f"where must be a boolean mask of the runs, not {where!r:.80}.")
        return self.active & where

    def _key(self, owner: object) -> str:
        """Name an optimiser or a hook by class and occurrence, and its parts by their settings."""
        if owner is self.optimizer:  # most often, and `id` takes time
            return self._optimizers_key
        return self._keys.get(id(owner)) or self._path + describe(owner)

    def _archiver(self) -> Archiver:
        if (archiver := self._state.archiver) is None:
            raise SwarmkitError("This run keeps no archive: have needs_archive return True.")
        return archiver

    def _finish(self) -> None:
        for child in self._children.values():
            child._finish()
        self.emit("finish_run")


class Child(Run):
    """The run of an optimiser inside another's, as `run.child` returns it.

    It has its own state, random numbers, hooks, epochs, budget, best point and end. Its points go
    to the same evaluator and count for its parent too, and it stops when its parent does. Its
    traces appear in the result as "PLACE/NAME".

    >>> import swarmkit
    >>> from swarmkit_evolution import De
    >>> class Islands(Optimizer):
    ...     def step(self, run):
    ...         for island in range(3):
    ...             run.child(self, island, De()).advance()
    >>> swarmkit.minimize("sphere(dim=2)", optimizer=Islands(), max_evals=500, seed=0).nfev
    500

    Attributes:
        parent: The run that this one is inside.
    """

    def __init__(
        self, parent: Run, place: object, algorithm: Algorithm | Optimizer, path: str
    ) -> None:
        if isinstance(algorithm, Optimizer):
            algorithm = Algorithm(algorithm)
        if not isinstance(getattr(algorithm, "optimizer", None), Optimizer):
            raise SwarmkitError(
                f"run.child takes an optimiser, or an Algorithm that is one of its owner's "
                f"options, not {algorithm!r:.80}."
            )
        if parent.size > 1 and not algorithm.optimizer.lockstep:
            raise SwarmkitError(
                f"{type(algorithm.optimizer).__name__} handles one run at a time, so the "
                "optimiser that runs it must set lockstep = False."
            )
        self.parent = parent
        self._place = place
        super().__init__(parent._evaluator, algorithm, Limits(), parent._account, path)

    @property
    def progress(self) -> Array:
        """The share of its own limits that is spent or, if it has none, its parent's progress."""
        if self.max_evals is None and self.max_epochs is None:
            return self.parent.progress
        return np.minimum(super().progress, 1)

    def advance(self) -> None:
        """Make the child's next epoch, starting with epoch 0, unless it has ended."""
        account = self._account
        account.stop_finished()
        if self._record.running:
            if account.open_epoch():
                self.optimizer.start(self)
            else:
                self.optimizer.step(self)
            account.close_epoch()

    def discard(self) -> None:
        """Forget this child, so that its place can begin again. Its random numbers go on."""
        self._finish()
        del self.parent._children[self._path]
        for kept in (self._state.runs, self._state.arrays, self._state.objects):
            for key in [key for key in kept if key.startswith(self._path)]:
                del kept[key]

    def offer(self, points: Array, scores: Scores, where: Mask | None = None) -> None:
        """Hand the child evaluated points, which count for its best too. It must have begun."""
        if not self._record.begun:
            raise SwarmkitError("A child takes offers once it has made epoch 0: call advance.")
        offered = self.unscored(1)
        offered.update(scores[:, None], self._among_active(where)[:, None])
        self._record.keep_best(points[:, None], offered)
        super().offer(points, scores, where)

    def record(self, name: str, values: ArrayLike) -> None:
        self.parent.record(f"{self._place}/{name}", values)

    def _go_on(self, max_evals: int | None, max_epochs: int | None, x0: Array | None) -> None:
        self.x0, account = x0, self._account
        if (max_evals, max_epochs) != (account.limits.max_evals, account.limits.max_epochs):
            account.set_limits(Limits(max_evals, max_epochs))
        if self._record.running < self.size:
            self._record.reopen(max_evals, max_epochs)
        account.stop_finished()


def _keys(components: Iterable[object], path: str) -> dict[int, str]:
    keys, seen = {}, collections.Counter[str]()
    for component in components:
        name = type(component).__name__
        keys[id(component)] = f"{path}{name}#{seen[name]}"
        seen[name] += 1
    return keys
