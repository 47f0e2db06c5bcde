"""What one run, or one child run, may spend and has spent, and the hooks that hear of it."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

import numpy as np

from swarmkit._arrays import Array, Integers, Mask, all_marked, read_only
from swarmkit._backends.outcomes import Status
from swarmkit._engine.plan import Limits
from swarmkit._engine.record import Record, StopReason
from swarmkit._errors import SwarmkitError
from swarmkit._problem.scores import Scores, read_only_scores, worst_like


class Account:
    """Holds a batch of runs to their limits. A child's points count in its parent's account too.

    Args:
        record: What the runs have spent and found.
        limits: Their `target` is in the sign of scores.
        events: For each event that some hook handles, the function that raises it.
        parent: The account of the run that these are inside.

    Attributes:
        lineage: The accounts that a point counts in, from the outermost run's to this one.
        status: The `Status` of each point that hooks were last shown.
    """

    def __init__(
        self,
        record: Record,
        limits: Limits,
        events: Mapping[str, Callable[..., None]],
        parent: "Account | None" = None,
    ) -> None:
        self.record, self.parent = record, parent
        self.set_limits(limits)
        self.lineage: list[Account] = [*parent.lineage, self] if parent else [self]
        self.repairs, self.announces = "repair" in events, "evaluated" in events
        self.status: Integers = np.empty((len(record.active), 0), dtype=np.intp)
        self._events, self._size = events, len(record.active)
        self._started = time.monotonic()
        # A resumed run finishes its first epoch whatever the time, or it might never get past it.
        self._untimed_epoch = record.epoch + 1 if record.nfev.any() else None

    @property
    def time_spent(self) -> float:
        """The share of `max_time` that has passed, or 0 if there is none."""
        if self.limits.max_time is None:
            return 0.0
        return (time.monotonic() - self._started) / self.limits.max_time

    @property
    def progress(self) -> Array:
        """Each run's larger share, of epochs or of evaluations, spent; with neither, of time."""
        limits = self.limits
        share = self.record.epoch / limits.max_epochs if limits.max_epochs else 0.0
        if limits.max_evals is not None:
            return np.maximum(self.record.nfev / limits.max_evals, share)
        if limits.max_epochs is None:
            share = min(self.time_spent, 1.0)
        return np.full(self._size, share)

    def set_limits(self, limits: Limits, promised: int = 0) -> None:
        """Go on under these limits, with `promised` evaluations kept for points that are out."""
        self.limits = limits
        self._spendable = math.inf if limits.max_evals is None else limits.max_evals - promised

    def open_epoch(self) -> bool:
        """Begin the next epoch, and tell whether it is epoch 0."""
        record = self.record
        if record.begun:
            record.epoch += 1
            return False
        record.begun = True
        if "start_run" in self._events:
            self._events["start_run"]()
        return True

    def close_epoch(self) -> None:
        """End the epoch, and stop the runs that have had enough of them."""
        record, limits = self.record, self.limits
        if "end_epoch" in self._events:
            self._events["end_epoch"]()
        if limits.patience is not None:
            waited = record.epoch - np.array([*map(record.last_improvement, range(self._size))])
            record.stop(waited >= limits.patience, StopReason.PATIENCE)
        if limits.max_epochs is not None and record.epoch >= limits.max_epochs:
            record.stop(True, StopReason.MAX_EPOCHS)

    def stop_finished(self) -> None:
        """End the runs that have reached their target, budget or time, or whose parent has."""
        record, limits = self.record, self.limits
        if limits.target is not None:
            reached = record.best.value <= limits.target
            if record.best.violation is not None:
                reached &= record.best.violation == 0
            record.stop(reached, StopReason.TARGET)
        if limits.max_evals is not None and max(record.nfev.tolist()) >= limits.max_evals:
            record.stop(record.nfev >= limits.max_evals, StopReason.MAX_EVALS)
        timed = limits.max_time is not None and record.epoch != self._untimed_epoch
        if timed and self.time_spent >= 1:
            record.stop(True, StopReason.MAX_TIME)
        if self.parent is not None and self.parent.record.running < self._size:
            record.stop(~self.parent.record.active, StopReason.REQUESTED)

    def admit(self, count: int, wanted: Mask | None, runs: slice) -> Mask | None:
        """Mark the (runs, points) that are wanted, in active runs and within every budget.

        Here and in `wanted`, None stands for all of them.
        """
        record = self.record
        if self._size == 1:  # plain numbers are quicker
            active, most_spent = record.active.item(), record.nfev.item()
        else:
            active, most_spent = all_marked(record.active[runs]), max(record.nfev[runs].tolist())
        affordable = most_spent + count <= self._spendable
        if not (active and affordable):
            admitted = record.active[runs, None].repeat(count, axis=1)
            wanted = admitted if wanted is None else admitted & wanted
        if not affordable and wanted is not None:
            wanted &= wanted.cumsum(1) <= (self._spendable - record.nfev[runs])[:, None]
        return wanted if self.parent is None else self.parent.admit(count, wanted, runs)

    def repair(self, points: Array, admitted: Mask | None, runs: slice) -> None:
        """Let the hooks change the admitted (runs, points, dim) in place."""
        if admitted is None and len(points) == self._size:
            self._events["repair"](points)
        elif admitted is None or admitted.any():
            marked = np.ones(points.shape[:2], dtype=bool) if admitted is None else admitted
            repaired = self._for_every_run(points)
            with self._narrowed(marked.any(1), runs):
                self._events["repair"](repaired)
            points[marked] = repaired[runs][marked]

    def announce(self, points: Array, scores: Scores, status: Integers, runs: slice) -> None:
        """Show the hooks what became of (runs, points, dim)."""
        tried = (status != Status.NOT_EVALUATED).any(1)
        if not tried.any():
            return
        shape = self._size, points.shape[1]
        of_all, status_of_all = worst_like(scores, shape), np.full(shape, Status.NOT_EVALUATED)
        of_all[runs], status_of_all[runs] = scores, status
        self.status = read_only(status_of_all)
        with self._narrowed(tried, runs):
            shown = read_only(self._for_every_run(points))
            self._events["evaluated"](shown, read_only_scores(of_all))

    def _for_every_run(self, points: Array) -> Array:
        """Return a copy with the first axis that hooks expect, even of one run's points."""
        return np.repeat(points, self._size // len(points), axis=0)

    @contextmanager
    def _narrowed(self, evaluating: Mask | np.bool_, runs: slice) -> Iterator[None]:
        """Mark just these runs as active: one that is not evaluating must not notice another."""
        active = self.record.active
        active[:], active[runs] = False, evaluating
        try:
            yield
        finally:
            active[:] = [reason is None for reason in self.record.reasons]


def as_mask(where: Mask, runs: int, count: int) -> Mask | None:
    """Return a new mask of (runs, points) for one that marks either, or None if it marks all."""
    where = np.asarray(where)
    if where.dtype != bool or where.shape not in ((runs,), (runs, count)):
        raise SwarmkitError(f"where must be a boolean array of shape {(runs,)} or {(runs, count)}.")
    if all_marked(where):
        return None
    return where[:, None].repeat(count, axis=1) if where.ndim == 1 else where.copy()
