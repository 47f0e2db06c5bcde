"""What `auto` does with orderings and subsets.

It anneals, and now and then descends on any real variables. On subsets, a greedy search and a
genetic algorithm have their turns first: the one ends easy problems early, and the other's
crossovers pass barriers that no single move does.
"""

import math
from typing import NamedTuple

import attrs
import numpy as np

from swarmkit import Binary, Child, Optimizer, Permutation, Real, Run, Space
from swarmkit_discrete import Anneal, Ga
from swarmkit_local import Bfgs, Slsqp
from swarmkit_local.searches import ConstrainedDescent

# The shares of the run at which a descent starts from the best point, and the most that one takes.
_DESCENTS_AT = (0.05, 0.25, 0.5, 0.75, 0.9, 0.96)
_DESCENT_SHARE = 0.05
# A descent is not worth starting with fewer evaluations for each real variable, nor going on after
# the second number of them.
_LEAST_EVALS_PER_REAL, _MOST_EVALS_PER_REAL = 4, 300
# The annealer repeats a point only in a space that is small beside the budget. Looking each up
# in the archive takes time, which matters little if evaluations are few.
_POINTS_PER_EVALUATION, _FEW_EVALUATIONS = 100, 2_000


class Stage(NamedTuple):
    """A member's turn, which lasts until it stalls."""

    name: str
    member: Optimizer
    patience: float = math.inf
    """The evaluations for each bit that may pass without an improvement."""
    until: float = math.inf
    """The share of the run by which it must end."""


_FROZEN = 1e-300  # a temperature at which nothing worse is accepted
_ANNEALING = Stage("anneal", Anneal())
_FOR_SUBSETS = (
    Stage("greedy", Anneal(temperature=(_FROZEN, _FROZEN)), patience=10),
    Stage("ga", Ga(), patience=20, until=0.6),
    _ANNEALING,
)


def has_blocks(space: Space) -> bool:
    """Tell whether a space has an ordering or a subset."""
    return any(issubclass(kind, (Permutation, Binary)) for kind in set(map(type, space.variables)))


def reals_of(space: Space) -> tuple[int, ...]:
    """Return the columns of the real variables that are neither fixed nor held to steps."""
    free = (space.width > 0) & ~space.integer
    return tuple(
        columns.start
        for variable, columns in zip(space.variables, space.columns, strict=True)
        if isinstance(variable, Real) and free[columns.start]
    )


def is_worth_caching(space: Space, max_evals: int | None) -> bool:
    """Tell whether the run should look up repeats, beyond what the annealer remembers itself."""
    orderings = sum(math.lgamma(v.n + 1) for v in space.variables if isinstance(v, Permutation))
    log_points = orderings + np.log(space.width[space.integer].clip(1)).sum()
    budget = max_evals or _FEW_EVALUATIONS
    return budget <= _FEW_EVALUATIONS or log_points <= math.log(_POINTS_PER_EVALUATION * budget)


@attrs.frozen
class Annealing:
    """Makes the epochs of `owner` in a run."""

    owner: object
    run: Run
    without: tuple[str, ...]

    @property
    def member(self) -> Child:
        """The run of the stage that is under way."""
        stage = self._stage
        return self.run.child(self.owner, stage.name, stage.member)

    def start(self) -> None:
        """Begin a stage at the best point so far, unless it is `ga`, which needs variety."""
        self.member.advance()
        if self._stage.name != "ga":
            self._offer_best()
        if not self.member.active[0] and self.run.active[0]:
            self.run.stop(message="The space has only one point.")

    def make_epoch(self) -> None:
        run = self.run
        done = run.state(self.owner, "descents", 0)
        due = np.searchsorted(_DESCENTS_AT, run.progress[0], side="right")
        if done[0] < due and (descent := self._descent()):
            descent.advance()
            if descent.active[0] or not run.active[0]:
                return
            descent.discard()
            self._offer_best()
        elif self._has_stalled():
            self.member.discard()
            run.state(self.owner, "stage", 0)[0] += 1
            self.start()
        elif self.member.active[0]:
            self.member.advance()
        else:  # it ended with this run, which has since been given more evaluations
            self.member.discard()
            self.start()
        done[0] = due  # which falls again if the run is continued under a larger budget

    @property
    def _stage(self) -> Stage:
        # Noise that is noticed later must not change what the stages' numbers stand for.
        began_noisy = self.run.state(self.owner, "began_noisy", bool(self.run.noisy))[0]
        subsets = self.run.space.integer.all() and not began_noisy
        stages = _FOR_SUBSETS if subsets else (_ANNEALING,)
        kept = [stage for stage in stages if stage.name not in self.without]
        return kept[int(self.run.state(self.owner, "stage", 0)[0])]

    def _has_stalled(self) -> bool:
        stage, member = self._stage, self.member
        if self.run.noisy:  # the earlier stages trust single values
            return stage is not _ANNEALING
        idle = member.nfev[0] * (member.epoch - member.best_epoch[0]) / (member.epoch + 1)
        return bool(
            idle > stage.patience * self.run.space.dim or self.run.progress[0] > stage.until
        )

    def _offer_best(self) -> None:
        if self.member.active[0]:  # it has not even begun if the guesses took the whole budget
            self.member.offer(self.run.best_x.copy(), self.run.best.copy())

    def _descent(self) -> Child | None:
        """Return the descent that is under way, or a new one if any can be of use."""
        run, space = self.run, self.run.space
        reals = reals_of(space)
        allowance = _MOST_EVALS_PER_REAL * len(reals)
        if run.max_evals is not None:
            allowance = min(allowance, int(_DESCENT_SHARE * run.max_evals))
        if run.noisy or allowance <= _LEAST_EVALS_PER_REAL * len(reals):
            return None
        member: Optimizer
        if run.best.violation is None:
            name, member = "bfgs", Bfgs(restarts=False, variables=reals)
        elif np.count_nonzero(~space.integer) <= ConstrainedDescent.max_dim:
            name, member = "slsqp", Slsqp(restarts=False)
        else:
            return None
        if name in self.without or not np.isfinite(run.best.value[0]):
            return None
        return run.child(self.owner, name, member, max_evals=allowance, x0=run.best_x[0].copy())
