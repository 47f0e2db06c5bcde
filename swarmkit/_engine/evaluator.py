"""The one way from points to their scores, whoever proposes them."""

import functools
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from swarmkit._arrays import FLOAT, Array, Integers, Mask, all_marked, read_only
from swarmkit._backends.backend import Backend
from swarmkit._backends.outcomes import Outcomes, Status
from swarmkit._backends.replay import Replay
from swarmkit._backends.table import some_of
from swarmkit._compiled import compiled
from swarmkit._engine.account import Account, as_mask
from swarmkit._engine.archive import PRIOR_EPOCH
from swarmkit._engine.constraints import note_equalities, with_all_constraints
from swarmkit._engine.curves import Curves
from swarmkit._engine.plan import Plan
from swarmkit._engine.record import StopReason
from swarmkit._engine.scoring import Scoring
from swarmkit._engine.state import State
from swarmkit._errors import SwarmkitError
from swarmkit._problem.problem import overrides
from swarmkit._problem.scores import Scores
from swarmkit._problem.space import Space

# Among so few numbers, finding the extremes takes less time than making a mask.
_FEW_NUMBERS = 4_000
_NOTHING = Outcomes(np.empty(0))

Walls = Callable[[Mask], None]


class Evaluator:
    """Evaluates points for a batch of runs and all their children, and keeps their records."""

    def __init__(self, plan: Plan, state: State, backend: Backend) -> None:
        self.plan, self.state, self.scoring = plan, state, Scoring(plan, state.constrained)
        self.curves = Curves(len(state.seeds)) if plan.curves else None
        self._space, self._backend, self._skip = plan.space, backend, plan.execution.skip
        self._every_run = slice(0, len(state.seeds))
        self._noise = state.generators("noise") if overrides(plan.problem, "add_noise") else None
        self._replay = backend if isinstance(backend, Replay) and len(state.seeds) == 1 else None
        self._in_step = not plan.execution.asynchronous
        """Whether a resumed run proposes the journal's points again, until it leaves its path."""

    def evaluate(
        self,
        account: Account,
        points: Array,
        where: Mask | None = None,
        runs: slice | None = None,
        walls: Walls | None = None,
        as_given: bool = False,
    ) -> tuple[Scores, Outcomes]:
        """Return the scores of (runs, points, dim), and the outcomes of those that were admitted.

        Throughout, a mask of (runs, points) that is None stands for all of them.

        Args:
            account: That of the run which proposes them.
            points: They are moved into the box and repaired in place.
            where: Marks the runs, or the (runs, points), that are wanted.
            runs: Picks one run, whose points then cost nothing for the others.
            walls: May move the coordinates that lie outside the box, before they are clipped.
            as_given: For a lone run's points that were repaired before, and must be counted now.
                They pass the cache, and need only be within the caller's whole budget.
        """
        runs, state = runs or self._every_run, self.state
        if not (type(points) is np.ndarray and points.dtype is FLOAT and points.flags.writeable):
            points = np.require(points, float, ["WRITEABLE", "ENSUREARRAY"])
        size, count, dim = points.shape if points.ndim == 3 else (0, 0, 0)
        if size != runs.stop - runs.start or dim != self._space.dim:
            raise SwarmkitError(
                f"run.evaluate takes points of shape (runs, points, dim) = "
                f"({runs.stop - runs.start}, any, {self._space.dim}), not {points.shape}."
            )

        # 1. The budget admits points, which are then moved into the box and repaired.
        if as_given:
            sent = self._within_whole_budget(account, count)
        else:
            wanted = None if where is None else as_mask(where, size, count)
            sent = account.admit(count, wanted, runs)
            self.prepare(account, points, sent, runs, walls)
        replay = self._replay if self._in_step else None
        if replay is not None and replay.has_unused:
            replay.align(points[0])
        rows = new = points.reshape(-1, dim) if sent is None else points[sent]

        # 2. The cache answers those that it knows.
        cache, unknown = state.archiver, None
        if cache is not None and cache.answers and not as_given:
            unknown = cache.unknown(_owners(sent, runs, count), rows)
            new = rows[unknown]
        if replay is not None and self.left_path(account, new):  # which has spent some budget
            return self.evaluate(account, points, sent, runs, as_given=as_given)

        # 3. The backend evaluates the others.
        outcomes = self._backend.evaluate(new) if len(new) else _NOTHING
        if state.constrained or state.early is not None or outcomes.inequalities is not None:
            outcomes = with_all_constraints(state, new, outcomes, self._skip)
        if cache is not None or self._noise:
            owners = _owners(sent, runs, count)
            outcomes = self._noted(owners if unknown is None else owners[unknown], new, outcomes)
            if cache is not None and unknown is not None:
                outcomes = cache.answered(owners, rows, unknown, outcomes)

        # 4. Outcomes become scores, which count for the run and for each that it is inside.
        if sent is None:
            scores = self.scoring.score(outcomes, (size, count))
        else:
            scores = self.scoring.worst((size, count))
            scores[sent] = self.scoring.score(outcomes)
        if len(rows):
            self._enter(account, points, scores, outcomes, sent, unknown, runs)
        if outcomes.error is not None:
            raise outcomes.error
        if unknown is not None:
            account.lineage[0].stop_finished()
            self.stop_at_dead_ends(runs)
        for each in account.lineage:
            each.stop_finished()
        return scores, outcomes

    def prepare(
        self,
        account: Account,
        points: Array,
        sent: Mask | None = None,
        runs: slice | None = None,
        walls: Walls | None = None,
    ) -> None:
        """Move (runs, points, dim) into the box and let hooks repair them, in place."""
        space = self._space
        if (outside := _outside(space, points)) is not None:
            if walls is not None:
                walls(outside)
            if walls is None or _outside(space, points) is not None:
                self._clip(account, points, sent)
        for each in reversed(account.lineage):
            if each.repairs:
                each.repair(points, sent, runs or self._every_run)
                if _outside(space, points) is not None:
                    self._clip(account, points, sent)

    def take_prior(self, account: Account) -> tuple[Array, Scores] | None:
        """Record the prior points for each run, and return them with their scores."""
        prior, size, archiver = self.plan.prior, len(self.state.seeds), self.state.archiver
        if prior is None or archiver is None:
            return None
        points, scores = self._space.encode(prior.x), self.scoring.score(prior.outcomes)
        every = np.zeros(size, dtype=np.intp)
        known = points[None][every], scores[None][every]
        account.record.keep_best(*known)
        for run in range(size):
            archiver.add(run, PRIOR_EPOCH, points, prior.outcomes, scores.violation)
            if prior.outcomes.info:
                owners = np.full(len(points), run)
                self.state.details.note_best(owners, points, prior.outcomes, account.record.best_x)
        return known

    def left_path(self, account: Account, points: Array) -> bool:
        """Record what a resumed run passes over by proposing these, and tell if there is any."""
        if self._replay is None or not (len(points) and self._replay.has_unused):
            return False
        if not len(strays := self._replay.pass_over(points)):
            return False
        self.evaluate(account.lineage[0], strays[None], as_given=True)
        return True

    def stop_at_dead_ends(self, runs: slice) -> None:
        """End the runs whose points all come from the cache, and so would never spend a budget."""
        archiver, record = self.state.archiver, self.state.runs[""]
        for run in range(runs.start, runs.stop):
            if archiver is not None and archiver.answers and (message := archiver.dead_end(run)):
                record.stop(np.arange(len(record.active)) == run, StopReason.EXHAUSTED, message)

    def _within_whole_budget(self, account: Account, count: int) -> Mask | None:
        budget = self.plan.limits.max_evals
        left = count if budget is None else budget - account.record.nfev.item()
        return None if count <= left else np.arange(count)[None] < left

    def _clip(self, account: Account, points: Array, sent: Mask | None) -> None:
        points.clip(self._space.lower, self._space.upper, out=points)
        if not all_marked(~np.isnan(points if sent is None else points[sent])):
            raise SwarmkitError(
                f"The optimiser or a hook proposed a point with NaN in it, in epoch "
                f"{account.record.epoch}. Look for a division by zero or an overflow there."
            )

    def _noted(self, owners: Integers, points: Array, outcomes: Outcomes) -> Outcomes:
        """Add a problem's own noise to new outcomes, and put them in the archive."""
        state = self.state
        if self._noise:
            noisy = outcomes.returned.copy()  # a journal keeps the values without it
            for run in np.unique(owners).tolist():
                if (own := (owners == run) & (outcomes.status == Status.OK)).any():
                    noisy[own] = self.plan.problem.add_noise(noisy[own], self._noise[run])
            field: Any = {"values" if outcomes.objectives is None else "objectives": noisy}
            outcomes = attrs.evolve(outcomes, **field)
        if state.archiver is not None and len(points):
            kept = outcomes
            if outcomes.error is not None:
                (rows,) = outcomes.counted(self._skip).nonzero()
                owners, points, kept = owners[rows], points[rows], some_of(outcomes, rows)
            violation = self.scoring.score(kept).violation if state.constrained else None
            state.archiver.add(owners, state.runs[""].epoch, points, kept, violation)
        return outcomes

    def _enter(
        self,
        account: Account,
        points: Array,
        scores: Scores,
        outcomes: Outcomes,
        sent: Mask | None,
        unknown: Mask | None,
        runs: slice,
    ) -> None:
        """Count the evaluations, keep the best, and tell the hooks."""
        root, shape = account.lineage[0], points.shape[:2]
        answered = paid = sent
        if outcomes.error is not None or outcomes.causes or unknown is not None:
            counted = outcomes.counted(self._skip)
            fresh = counted if unknown is None else counted & unknown
            answered = _spread(counted, sent, shape, False)
            paid = _spread(fresh, sent, shape, False)
            owners = _owners(sent, runs, shape[1])
            for row, cause in enumerate(outcomes.causes):
                if cause and fresh[row]:
                    root.record.note_failure(owners[row], cause)
        if self.curves is not None:
            self.curves.add(scores, paid, root.record.nfev[runs], runs)
        for each in account.lineage:
            # A child counts repeats too, or a converged one would never end.
            if (spent := paid if each is root else answered) is None:
                each.record.keep_best(points, scores, runs.start, shape[1])
            else:
                each.record.nfev[runs] += spent.sum(1)
                each.record.keep_best(points, scores, runs.start)
            if each.announces:
                status = _spread(outcomes.statuses(), sent, shape, Status.NOT_EVALUATED)
                each.announce(points, scores, status, runs)
        if self.plan.limits.tol is not None:
            self.state.agreement.note(scores)
        if outcomes.equalities is not None or outcomes.vectors is not None or outcomes.info:
            rows = points.reshape(-1, points.shape[2]) if sent is None else points[sent]
            self._note_details(_owners(sent, runs, shape[1]), rows, outcomes)

    def _note_details(self, owners: Integers, points: Array, outcomes: Outcomes) -> None:
        state = self.state
        if outcomes.equalities is not None and outcomes.equalities.size:
            note_equalities(state, owners, points, outcomes.equalities)
        if outcomes.vectors is not None or outcomes.info:
            state.details.note_best(owners, points, outcomes, state.runs[""].best_x)
        if outcomes.vectors is not None and not self.plan.fits:
            state.details.note_gradients(points, outcomes.vectors)


def _spread(entries: Any, sent: Mask | None, shape: tuple[int, ...], elsewhere: int) -> Any:
    """Lay out as (runs, points) what has an entry for each point that was sent."""
    if sent is None:
        return entries.reshape(shape)
    spread = np.full(shape, elsewhere, entries.dtype)
    spread[sent] = entries
    return spread


def _owners(sent: Mask | None, runs: slice, count: int) -> Integers:
    """Return the run of each point that is sent."""
    if sent is None:
        return _owners_of_all(runs.start, runs.stop, count)
    owners: Integers = sent.nonzero()[0] + runs.start
    return owners


@functools.lru_cache(maxsize=16)
def _owners_of_all(start: int, stop: int, count: int) -> Integers:
    return read_only(np.arange(start, stop).repeat(count))


@compiled("swarmkit._kernels", lambda space, points: (points, space.lower, space.upper))
def _outside(space: Space, points: Array) -> Mask | None:
    """Mark the (runs, points, dim) that are outside the box or NaN, unless none is."""
    if space._cube and 0 < points.size <= _FEW_NUMBERS:
        low, high = space._cube  # NaN counts as both the least and the greatest number
        if low <= points.item(points.argmin()) and points.item(points.argmax()) <= high:
            return None
    inside = space.inside(points)
    return None if all_marked(inside) else ~inside
