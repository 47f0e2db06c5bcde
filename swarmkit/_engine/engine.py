"""What takes a batch of runs through its epochs."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from swarmkit._backends.backend import Backend
from swarmkit._backends.replay import Replay
from swarmkit._engine import noise, uncertainty
from swarmkit._engine.asynchronous import Asynchronous
from swarmkit._engine.derivatives import check_derivatives
from swarmkit._engine.evaluator import Evaluator
from swarmkit._engine.plan import Limits, Plan
from swarmkit._engine.record import StopReason
from swarmkit._engine.run import Run
from swarmkit._engine.state import State
from swarmkit._errors import SwarmkitError

# An optimiser that evaluates nothing would never spend its budget, and so never end.
MAX_IDLE_EPOCHS = 10_000


class Engine:
    """Owns the state of some seeds' runs, and advances it. They begin anew, or from `saved`.

    Call `advance` while the runs are `running`, then `drain`, and then `finish`. An asynchronous
    plan needs a `Replay` as its backend.

    Attributes:
        run: What the optimiser and the hooks see of it.
        record: What the runs have spent and found.
        winner: What a noisy run has chosen, once it has finished.
        uncertainty: What a fit has found of its standard errors by then.
    """

    def __init__(
        self,
        plan: Plan,
        seeds: Sequence[int],
        backend: Backend,
        saved: dict[str, Any] | None = None,
    ) -> None:
        self.plan, self.backend = plan, backend
        state = self.state = State(plan, seeds, saved)
        evaluator = self.evaluator = Evaluator(plan, state, backend)
        self.run = Run(evaluator, plan.algorithm, self._search_limits())
        account = self._account = self.run._account
        self.record = account.record
        self.record.reopen(account.limits.max_evals, account.limits.max_epochs)
        self.winner: noise.Winner | None = None
        self.uncertainty: uncertainty.Uncertainty | None = None

        self._prior = None if saved else evaluator.take_prior(account)
        self._spent_before = int(self.record.nfev[0])
        self._signs = plan.signs if plan.goal or plan.maximize else None
        self._may_be_noisy = plan.notices_noise
        self._between_epochs, self._step = False, plan.optimizer.step
        self._asynchronous: Asynchronous | None = None
        if plan.execution.asynchronous and self.running:
            assert isinstance(backend, Replay)
            assert state.archiver is not None
            self._asynchronous = Asynchronous(evaluator, account, state.archiver, backend)
            self._step = self._asynchronous.step

    @property
    def running(self) -> int:
        """How many runs have not stopped."""
        return self.record.running

    @property
    def can_be_saved(self) -> bool:
        """Whether a lone run could go on from its present state, under these or larger limits."""
        if not self._between_epochs:
            return False
        if self.plan.execution.asynchronous:
            return bool(self.running) or self._asynchronous is None
        # An epoch that a limit cut short must be made again in full.
        return self.record.reasons[0] not in (StopReason.MAX_EVALS, StopReason.MAX_TIME)

    def advance(self) -> None:
        """Make the next epoch, and stop the runs that have reached a limit."""
        account, state = self._account, self.state
        self._between_epochs = False
        if account.open_epoch():
            self._start(self.run)
        else:
            self._step(self.run)
        account.close_epoch()
        if self._may_be_noisy and state.noisy is None:
            self._look_for_noise()
        self.note_history()
        if state.archiver is not None:
            state.archiver.trim()
        if self.record.epoch % MAX_IDLE_EPOCHS == 0:
            self._refuse_idling()
        self._between_epochs = True

    def drain(self) -> None:
        """Record the points that an asynchronous run was still evaluating when it stopped."""
        if self._asynchronous is not None:
            self._asynchronous.drain()
            self._asynchronous = None
            self.note_history()

    def finish(self) -> None:
        """Choose a noisy run's winner or find a fit's errors, and count the journal's rest."""
        self._between_epochs = False
        if self.state.noisy:
            self.winner = noise.choose_winner(self.evaluator, self._account, self._spent_before)
        if self.plan.fits:
            self.uncertainty = uncertainty.uncertainty(self.evaluator, self._account)
        self.count_journal()
        if (winner := self.winner) is not None:
            best_x, owners = self.record.best_x, np.zeros(len(winner.outcomes.values), np.intp)
            best_x[0], self.record.best[0] = winner.point, winner.score
            self.state.details.note_best(owners, best_x[owners], winner.outcomes, best_x)
        self.note_history()

    def count_journal(self) -> None:
        """Record the evaluations that have been made, but that the run has not asked for."""
        if isinstance(self.backend, Replay) and self.run.size == 1:
            self.evaluator.evaluate(self._account, self.backend.unused()[None], as_given=True)

    def note_history(self) -> None:
        """Put the runs' best values and evaluations so far in the row of the present epoch."""
        record, state = self.record, self.state
        lowest = record.lowest
        state.values.put(record.epoch, lowest if self._signs is None else lowest * self._signs)
        state.spent.put(record.epoch, record.nfev)

    def _start(self, run: Run) -> None:
        """Evaluate the guesses, start the optimiser, and offer it the best of what is known."""
        known, guesses = [], run.space.encode(self.plan.guesses)
        if self._prior is not None:
            known.append(self._prior)
            self._account.stop_finished()  # a prior point may have reached the target
        if self._asynchronous is not None:
            if self.running:
                self._asynchronous.begin(run, guesses)
            return
        if len(guesses):
            points = np.tile(guesses, (run.size, 1, 1))
            known.append((points, run.evaluate(points)))
        if self.plan.has_derivatives:
            with run.probe() as probe:
                check_derivatives(self.plan, probe, run.x0, self.state.generators("jac")[0])
        run.optimizer.start(run)
        runs, most = np.arange(run.size), run.optimizer.points_per_epoch(run.space.dim)
        for points, scores in known:
            for places in scores.argsort().T[:most]:
                run.offer(points[runs, places], scores[runs, places])

    def _search_limits(self) -> Limits:
        """Return the limits in the sign of scores, less what a noisy run or a fit holds back."""
        limits = self.plan.limits
        if limits.target is not None and self.plan.maximize:
            limits = attrs.evolve(limits, target=-limits.target)
        if self.state.noisy:
            return noise.held_back(limits, self.state.slight_noise)
        if self.plan.fits and limits.max_evals is not None:
            repeat = self.plan.notices_noise and self.state.noisy is None
            reserved = uncertainty.reserve(self.plan) + repeat
            return attrs.evolve(limits, max_evals=limits.max_evals - reserved)
        return limits

    def _look_for_noise(self) -> None:
        """Repeat the best point once it is time to, and act on what any repeats show."""
        state, archiver = self.state, self.state.archiver
        assert archiver is not None
        if state.repeated is None and self._is_time_to_repeat():
            state.repeated = noise.point_to_repeat(archiver)
            if state.repeated is not None and self._asynchronous is not None:
                self._asynchronous.start(state.repeated)
            elif state.repeated is not None:
                self.evaluator.evaluate(self._account, state.repeated[None, None], as_given=True)
        if state.repeated is not None or self.record.epoch == 0:
            state.noisy = noise.shows_noise(archiver, state.repeated)
        if state.noisy:
            state.slight_noise = noise.is_slight(archiver)
            archiver.skip_repeats(False)
            self._account.set_limits(self._search_limits())
            self._account.stop_finished()
        elif state.noisy is False:
            if self.plan.fits:
                self._account.set_limits(self._search_limits())
            if not (self.plan.needs_archive or archiver.answers):
                state.archiver = None

    def _is_time_to_repeat(self) -> bool:
        account, record, budget = self._account, self.record, self.plan.limits.max_evals
        if self._asynchronous is not None:
            # A run that may try every point of its space has promised to try none twice.
            if not self.running or self.plan.space._count <= (budget or 0):
                return False
        elif not self.running:
            return True
        share = max(account.progress.item(), account.time_spent)
        if budget is not None:  # the next epoch may be as long as this one
            before = self.state.spent.rows.item(record.epoch - 1) if record.epoch else 0
            share += (record.nfev.item() - before) / budget
        return share >= noise.REPEAT_AT

    def _refuse_idling(self) -> None:
        record = self.record
        if record.epoch and self.plan.limits.max_epochs is None:
            idle = self.state.spent.rows[record.epoch - MAX_IDLE_EPOCHS] == record.nfev
            if (idle & record.active).any():
                raise SwarmkitError(
                    f"{type(self.plan.optimizer).__name__} evaluated nothing in "
                    f"{MAX_IDLE_EPOCHS:,} epochs. Its step must call run.evaluate, or run.stop "
                    "when it has finished."
                )
