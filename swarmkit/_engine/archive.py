"""Every evaluation of a run: for optimisers that learn from them, the cache and the result."""

import collections
from typing import Any

import attrs
import numpy as np

from swarmkit._arrays import Array, Integers, Mask, read_only
from swarmkit._backends.outcomes import Outcomes
from swarmkit._backends.table import EPOCH, RUN, STATUS, VALUE, VIOLATION, Table, gathered
from swarmkit._engine.plan import Plan
from swarmkit._problem.scores import Scores
from swarmkit._problem.senses import minimised

PRIOR_EPOCH = -1
MAX_REPEATS = 5_000
# An archive that serves only `run.skip_repeats`, in a run with no budget, is emptied at this size.
MAX_CACHE_NUMBERS = 20_000_000
# One that serves only to choose among noisy values keeps so many of the best, and so many numbers.
_MOST_CONTENDERS, _MOST_CONTENDER_NUMBERS = 10_000, 2_000_000


@attrs.frozen(eq=False)
class Archive:
    """Every evaluation so far, in order, as `run.archive()` returns it. Prior points come first.

    Attributes:
        points: (n, dim), in the search box.
        scores: (n,). NaN and failures have the worst.
        status: (n,): each point's `Status`.
        inequalities: (n, m), met where at most zero. NaN where a point gave none.
        equalities: (n, k), met where zero.
    """

    points: Array
    scores: Scores
    status: Integers
    inequalities: Array
    equalities: Array


class Archiver:
    """Keeps the evaluations of a batch of runs, and finds those of a point that comes again.

    Attributes:
        table: It has each point as the search sees it, then as the objective got it if that
            differs.
        complete: False once some have been dropped, or if a checkpoint had kept none.
        answers: Whether any point may be answered from here, in place of being evaluated.
        skips_repeats: Whether every point that comes again is, and not just the prior ones.
    """

    def __init__(self, plan: Plan, saved: dict[str, Any] | None, complete: bool) -> None:
        self._plan, self.dim, self._plain = plan, plan.space.dim, plan.space._plain
        self._decode, saved = plan.decoder, saved or {}
        self.table = Table(**saved.get("table", {"width": self.dim * (2 - self._plain)}))
        self.complete: bool = saved.get("complete", complete)
        self.skips_repeats: bool = saved.get("skips_repeats", plan.cache)
        uses_prior = plan.prior is not None and not plan.noisy
        self.answers: bool = saved.get("answers", self.skips_repeats or uses_prior)
        self._repeats: dict[str, int] = saved.get("repeats", {})
        """For each run, how many points in a row were answered from the archive."""
        self._row_of = collections.defaultdict[int, dict[bytes, int]](dict)
        self._indexed, self._points_in_space = 0, plan.space._count
        self._contenders = max(min(_MOST_CONTENDERS, _MOST_CONTENDER_NUMBERS // self.dim), 32)

    def add(
        self,
        runs: Integers | int,
        epoch: int,
        points: Array,
        outcomes: Outcomes,
        violation: Array | None,
    ) -> None:
        """Add the points that were evaluated, each for its own one of `runs`."""
        points = points.copy() if self._plain else np.hstack([points, self._decode(points)])
        if outcomes.vectors is not None:  # which could be far larger than all else
            outcomes = attrs.evolve(outcomes, vectors=None)
        self.table.append(points, outcomes, runs, epoch, violation)

    def skip_repeats(self, skip: bool) -> None:
        """Have every point that comes again answered from here, or none."""
        self.answers = self.skips_repeats = skip

    def unknown(self, runs: Integers, points: Array) -> Mask:
        """Mark the points that must be evaluated, and count the others as repeats."""
        keys = self._keys(runs, points)
        unknown = self._find(keys) < 0
        if self.skips_repeats:  # of equal points in one batch, only the first
            first = {key: place for place, key in reversed([*enumerate(keys)])}
            unknown &= np.array([first[key] == place for place, key in enumerate(keys)], bool)
        for run, is_new in zip(map(str, runs.tolist()), unknown.tolist(), strict=True):
            self._repeats[run] = 0 if is_new else self._repeats.get(run, 0) + 1
        return unknown

    def answered(self, runs: Integers, points: Array, unknown: Mask, new: Outcomes) -> Outcomes:
        """Return the outcomes of all those points, given those of the `unknown` ones."""
        rows = self._find(self._keys(runs, points))
        known = np.flatnonzero(rows >= 0), self.table.outcomes(rows[rows >= 0])
        return gathered(len(points), [known, (np.flatnonzero(unknown), new)], new.error)

    def points_left(self, run: int) -> float:
        """Return how many points of the space a run cannot have answered from here."""
        self._index()
        return self._points_in_space - len(self._row_of[run])

    def dead_end(self, run: int) -> str | None:
        """Say why a run can expect no new point, if that is so."""
        if self.points_left(run) <= 0:
            return "Every point of the space has been evaluated."
        if self._repeats.get(str(run), 0) >= MAX_REPEATS + len(self._row_of[run]):
            return "The optimiser proposes only points that have been evaluated."
        return None

    def view(self, constrained: bool) -> Archive:
        """Return the archive of a batch of one."""
        table, cells, plan = self.table, read_only(self.table.rows), self._plan
        values = np.fmin(-cells[:, VALUE] if plan.maximize else cells[:, VALUE], np.inf)
        status = Outcomes(cells[:, VALUE], status=cells[:, STATUS].astype(np.intp)).statuses()
        constraints, objectives = read_only(table.constraints), None
        if plan.goal:
            if (raw := table.outcomes().objectives) is None:
                raw = np.full((table.size, len(plan.names)), np.nan)
            objectives, values = minimised(raw, plan.signs)
        return Archive(
            read_only(table.points[:, : self.dim]),
            Scores(values, cells[:, VIOLATION] if constrained else None, objectives),
            status,
            constraints[:, : table.inequalities or 0],
            constraints[:, table.inequalities or 0 :],
        )

    def contenders(self) -> Integers:
        """Return the rows of a lone run's best points with a value, best first."""
        scores = self.view(constrained=True).scores
        order = scores.argsort()
        return order[np.isfinite(scores.value[order])][: self._contenders]

    def trim(self) -> None:
        """Drop evaluations that nobody has asked to keep, before they fill the memory."""
        plan, table = self._plan, self.table
        if plan.options_need_archive:
            return
        if not plan.needs_archive and table.size > 2 * self._contenders:
            self._keep_only(np.sort(self.contenders()))
        # Runs that step together share an archive, so emptying it would let one affect another.
        unbounded = self.skips_repeats and plan.limits.max_evals is None
        if unbounded and not plan.optimizer.lockstep and table.rows.size > MAX_CACHE_NUMBERS:
            self._keep_only(np.empty(0, np.intp))

    def snapshot(self) -> dict[str, Any]:
        return {
            "table": self.table.settled(),
            "repeats": self._repeats,
            "complete": self.complete,
            "answers": self.answers,
            "skips_repeats": self.skips_repeats,
        }

    def _keep_only(self, rows: Integers) -> None:
        self.table, self.complete, self._indexed = self.table.only(rows), False, 0
        self._row_of.clear()

    def _keys(self, runs: Integers, points: Array) -> list[tuple[int, bytes]]:
        x = np.asarray(self._decode(points), float)
        return list(zip(runs.tolist(), map(np.ndarray.tobytes, x), strict=True))

    def _find(self, keys: list[tuple[int, bytes]]) -> Integers:
        """Return the row that answers each point, or −1."""
        self._index()
        return np.array([self._row_of[run].get(x, -1) for run, x in keys], dtype=np.intp)

    def _index(self) -> None:
        cells, x = self.table.rows, self.table.points[:, -self.dim :]
        while self._indexed < len(cells) and (
            self.skips_repeats or cells[self._indexed, EPOCH] == PRIOR_EPOCH
        ):
            known = self._row_of[int(cells[self._indexed, RUN])]
            known.setdefault(x[self._indexed].tobytes(), self._indexed)
            self._indexed += 1
