"""What each run of a batch has spent and found, and whether it goes on."""

import enum

import attrs
import numpy as np

from swarmkit._arrays import Array, Integers, Mask, read_only
from swarmkit._compiled import compiled
from swarmkit._problem.scores import Scores
from swarmkit._problem.space import Space

MAX_POINTS = 20_000
"""Each time that so many more points have come, a front that has grown larger is thinned."""
_LEAST_BACKLOG = 500


class StopReason(enum.StrEnum):
    """Why a run ended. Each member equals its name in lower case.

    >>> import swarmkit
    >>> swarmkit.minimize("sphere(dim=2)", target=0.01, seed=0).reason
    <StopReason.TARGET: 'target'>

    Attributes:
        MAX_EVALS: The budget is spent.
        MAX_EPOCHS: The last epoch is done.
        MAX_TIME: The time is up.
        TARGET: A feasible point reached the target.
        PATIENCE: The best point did not improve for that many epochs.
        CONVERGED: Independent searches kept agreeing to within `tol`.
        CALLBACK: The callback asked to stop.
        REQUESTED: An optimiser or a hook called `run.stop`.
        EXHAUSTED: Repeated points were not evaluated again, and no new one came.
        INTERRUPTED: An exception, or Ctrl-C, cut the run short.
    """

    MAX_EVALS = "max_evals"
    MAX_EPOCHS = "max_epochs"
    MAX_TIME = "max_time"
    TARGET = "target"
    PATIENCE = "patience"
    CONVERGED = "converged"
    CALLBACK = "callback"
    REQUESTED = "requested"
    EXHAUSTED = "exhausted"
    INTERRUPTED = "interrupted"


_MESSAGES = {
    StopReason.MAX_EVALS: "The evaluations are spent; raise max_evals to search longer.",
    StopReason.MAX_EPOCHS: "The last epoch is done; raise max_epochs to search longer.",
    StopReason.MAX_TIME: "The time is up; raise max_time to search longer.",
    StopReason.TARGET: "The target was reached.",
    StopReason.PATIENCE: "The best value stopped improving; raise patience to wait longer.",
    StopReason.CONVERGED: "Independent searches kept agreeing on the best value, to within tol.",
    StopReason.CALLBACK: "The callback asked to stop.",
    StopReason.REQUESTED: "The optimiser or a hook asked to stop.",
    StopReason.INTERRUPTED: "The run was interrupted.",
}
_IN_PROGRESS = "The run is in progress."
_PAUSES = StopReason.MAX_EVALS, StopReason.MAX_EPOCHS, StopReason.MAX_TIME, StopReason.CALLBACK


@attrs.define(eq=False)
class Record:
    """Every array has a leading run axis and is only ever changed in place."""

    epoch: int
    active: Mask
    nfev: Integers
    best_x: Array
    best: Scores
    best_epoch: Integers
    last_epoch: Integers
    reasons: list[str | None]
    messages: list[str]
    begun: bool = True
    """Whether epoch 0 has been started."""
    nfail: Integers = attrs.Factory(lambda self: np.zeros_like(self.nfev), takes_self=True)
    first_failures: list[str] = attrs.Factory(lambda self: [""] * len(self.nfev), takes_self=True)
    remarks: list[str] = attrs.Factory(list)
    """What components have added to every run's message."""

    @classmethod
    def blank(cls, space: Space, best: Scores) -> "Record":
        """Return the record of runs that have not begun, given the worst score for each."""
        runs = len(best.value)
        return cls(
            epoch=0,
            active=np.ones(runs, dtype=bool),
            nfev=np.zeros(runs, dtype=np.intp),
            best_x=np.tile(space.lower + space.width / 2, (runs, 1)),
            best=best,
            best_epoch=np.zeros(runs, dtype=np.intp),
            last_epoch=np.zeros(runs, dtype=np.intp),
            reasons=[None] * runs,
            messages=[_IN_PROGRESS] * runs,
            begun=False,
        )

    @property
    def running(self) -> int:
        """How many runs have not stopped."""
        return self.reasons.count(None)

    @property
    def lowest(self) -> Array:
        """What a result's history shows of each run."""
        return self.best.value

    def last_improvement(self, run: int) -> int:
        """Return the epoch in which a run last found something better."""
        return int(self.best_epoch[run])

    def keep_best(self, points: Array, scores: Scores, first: int = 0, spent: int = 0) -> None:
        """Keep the best of (runs, points, dim) where it is a record. The runs start at `first`.

        Each of them is counted `spent` evaluations.
        """
        best, best_x, best_epoch = self.best, self.best_x, self.best_epoch
        if scores.violation is None and scores.objectives is None:
            values, nfev, epoch = scores.value, self.nfev, self.epoch
            _keep_values(points, values, first, spent, epoch, nfev, best.value, best_x, best_epoch)
            return
        top = scores.argmin()
        found, runs = scores[np.arange(len(top)), top], slice(first, first + len(top))
        self.nfev[runs] += spent
        (better,) = (found < best[runs]).nonzero()
        if len(better):
            places = first + better
            best_x[places], best[places] = points[better, top[better]], found[better]
            best_epoch[places] = self.epoch

    def note_failure(self, run: int, cause: str) -> None:
        self.nfail[run] += 1
        self.first_failures[run] = self.first_failures[run] or cause

    def reopen(self, max_evals: int | None, max_epochs: int | None) -> None:
        """Let the runs go on that were paused, or whose limit has since been raised."""
        for run, reason in enumerate(self.reasons):
            reached = []
            if max_evals is not None and self.nfev[run] >= max_evals:
                reached.append(StopReason.MAX_EVALS)
            if max_epochs is not None and self.epoch >= max_epochs:
                reached.append(StopReason.MAX_EPOCHS)
            if reason in _PAUSES and reason not in reached:
                self.active[run], self.reasons[run], self.messages[run] = True, None, _IN_PROGRESS
                if reached:
                    self.stop(np.arange(len(self.active)) == run, reached[0])

    def stop(self, where: Mask | bool, reason: StopReason, message: str | None = None) -> None:
        """End the marked runs. One that has ended already keeps its first reason."""
        for index in (self.active & where).nonzero()[0]:
            self.active[index] = False
            self.last_epoch[index] = self.epoch
            self.reasons[index] = reason.value
            self.messages[index] = message or _MESSAGES[reason]


@attrs.define(eq=False)
class NonDominated:
    """One run's feasible points, from which the dominated ones are removed now and then.

    When that happens does not affect what remains, so reading the front never changes a run.
    """

    objectives: int
    rows: Array
    """The epoch, the objectives and the point. Only the first `size` rows count."""
    size: int = 0
    sifted: int = 0
    """How many of the first rows are known not to dominate each other."""
    added: int = 0

    def add(self, epoch: int, objectives: Array, points: Array) -> None:
        start, self.size = self.size, self.size + len(points)
        if self.size > len(self.rows):
            self.rows = np.resize(self.rows, (2 * self.size, self.rows.shape[1]))
        new = self.rows[start : self.size]
        new[:, 0], new[:, 1 : 1 + self.objectives] = epoch, objectives
        new[:, 1 + self.objectives :] = points
        self.added += len(points)
        if self.added >= MAX_POINTS:
            self.added = 0
            self._thin()
        elif self.size > 2 * self.sifted + _LEAST_BACKLOG:
            self.front()

    def front(self) -> tuple[Integers, Array, Array]:
        """Return the epochs, objectives and points of the front, oldest first, as views."""
        if self.sifted < self.size:
            import moocore

            values = self.rows[: self.size, 1 : 1 + self.objectives]
            # Of points with equal values the first stays, whenever the others came.
            first = np.sort(np.unique(values, axis=0, return_index=True)[1])
            self._keep(first[moocore.is_nondominated(values[first])])
        rows = read_only(self.rows[: self.size])
        values, points = rows[:, 1 : 1 + self.objectives], rows[:, 1 + self.objectives :]
        return rows[:, 0].astype(np.intp), values, points

    def _thin(self) -> None:
        """Keep each objective's best point, and others at even steps along the first objective."""
        values = self.front()[1]
        if len(values) > MAX_POINTS:
            steps = np.linspace(0, len(values) - 1, MAX_POINTS - self.objectives).astype(np.intp)
            self._keep(np.union1d(values[:, 0].argsort(kind="stable")[steps], values.argmin(0)))

    def _keep(self, rows: Integers) -> None:
        self.rows = self.rows[rows]  # a new array, so that views which were handed out stay true
        self.size = self.sifted = len(rows)


@attrs.define(eq=False)
class ParetoRecord(Record):
    """Keeps each run's front beside the one point that the order of `Scores` calls best."""

    fronts: list[NonDominated] = attrs.field(kw_only=True)
    ideal: Array = attrs.field(kw_only=True)
    """(runs, objectives): the lowest feasible value of each objective."""

    @classmethod
    def beside(cls, record: Record) -> "ParetoRecord":
        """Return a blank record that keeps fronts as well."""
        assert record.best.objectives is not None
        ideal, dim = record.best.objectives.copy(), record.best_x.shape[1]
        fronts = [NonDominated(len(row), np.empty((0, 1 + len(row) + dim))) for row in ideal]
        return cls(**attrs.asdict(record, recurse=False), fronts=fronts, ideal=ideal)

    @property
    def lowest(self) -> Array:
        return self.ideal

    def last_improvement(self, run: int) -> int:
        epochs = self.fronts[run].front()[0]
        return int(epochs[-1]) if len(epochs) else super().last_improvement(run)

    def keep_best(self, points: Array, scores: Scores, first: int = 0, spent: int = 0) -> None:
        super().keep_best(points, scores, first, spent)
        assert scores.objectives is not None
        feasible = scores.objectives[..., 0] < np.inf
        if scores.violation is not None:
            feasible &= scores.violation == 0
        for row in np.flatnonzero(feasible.any(1)):
            values, ideal = scores.objectives[row, feasible[row]], self.ideal[first + row]
            self.fronts[first + row].add(self.epoch, values, points[row, feasible[row]])
            np.minimum(ideal, values.min(0), out=ideal)


@compiled("swarmkit._kernels")
def _keep_values(
    points: Array,
    values: Array,
    first: int,
    spent: int,
    epoch: int,
    nfev: Integers,
    best_values: Array,
    best_x: Array,
    best_epoch: Integers,
) -> None:
    if len(points) == 1:  # plain numbers spare a lone run a tenth of its epoch
        nfev[first] = nfev.item(first) + spent
        place = values.argmin()
        if (lowest := values.item(place)) < best_values.item(first):
            best_x[first], best_values[first], best_epoch[first] = points[0, place], lowest, epoch
        return
    nfev += spent
    top = values.argmin(1)
    found = values[np.arange(len(top)), top]
    (better,) = (found < best_values).nonzero()
    best_x[better], best_values[better] = points[better, top[better]], found[better]
    best_epoch[better] = epoch
