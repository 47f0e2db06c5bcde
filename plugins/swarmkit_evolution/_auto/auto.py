"""The default optimiser: one member after another, each chosen by how the earlier ones went."""

from collections.abc import Iterable
from typing import ClassVar

import attrs
import numpy as np

import swarmkit
from swarmkit import Array, Child, Mask, Permutation, Run, Scores, Space, SwarmkitError
from swarmkit_discrete import Anneal
from swarmkit_evolution._auto.annealing import Annealing, has_blocks, is_worth_caching, reals_of
from swarmkit_evolution._auto.planner import PARTS
from swarmkit_evolution._auto.tuning import TUNING
from swarmkit_evolution._auto.turns import State, Turns
from swarmkit_surrogate import Surrogate

# Looking up repeats takes the archive, which is not kept if it could grow beyond so many numbers.
_MAX_ARCHIVE = 20_000_000


def _parts(given: Iterable[str] | str) -> tuple[str, ...]:
    names = [given] if isinstance(given, str) else list(given)
    for name in names:
        if name not in PARTS:
            raise swarmkit.unknown_name("part of auto", name, PARTS)
    return tuple(part for part in PARTS if part in names)


@attrs.frozen
class Auto(swarmkit.Optimizer):
    """A portfolio of optimisers that needs no settings.

    It tests the objective for noise, ruggedness and groups of variables that can be optimised
    apart, and then shares out the evaluations by how each member has fared. Small budgets and
    asynchronous runs go to `surrogate`. A space with an ordering or a subset goes to `anneal`,
    which takes turns with a descent on any real variables, and on subsets with `ga`.

    Attributes:
        without: What to leave out: any of the members "bfgs", "slsqp", "coordinate-search",
            "adaptive-cmaes", "local-cmaes", "de", "jso", "surrogate", "anneal" and "ga", or
            "grouping".

    >>> swarmkit.minimize("sphere(dim=3)", optimizer=Auto(without=["bfgs"]), seed=0).fun < 1e-8
    True
    """

    lockstep = False
    capabilities = swarmkit.Optimizer.capabilities | {
        "asynchronous",
        "convergence",
        "noise",
        "rescaling",
    }
    _turns: ClassVar[type[Turns]] = Turns

    without: tuple[str, ...] = attrs.field(default=(), converter=_parts)

    def needs_archive(self, space: Space, max_evals: int | None) -> bool:
        return self._is_small(space, max_evals) or self._skips_repeats(space, max_evals)

    def start(self, run: Run) -> None:
        if self._skips_repeats(run.space, _budget(run)):
            run.skip_repeats()
        if self._is_small(run.space, _budget(run)) and not run.has_gradient:
            self._modelling(run)[0] = True
            self._surrogate(run).advance()
        else:
            self._begin_search(run)

    def step(self, run: Run) -> None:
        if annealing := self._annealing(run):
            annealing.make_epoch()
            return
        if not self._modelling(run)[0]:
            self._turns(self, run, self.without).make_epoch()
            return
        surrogate = self._surrogate(run)
        if surrogate.active[0] and self._is_small(run.space, _budget(run)):
            end = surrogate.nfev[0] + TUNING.least_per_epoch(run.space.dim)
            while surrogate.active[0] and surrogate.nfev[0] < end:
                surrogate.advance()
        else:  # the run is being continued under a larger budget
            surrogate.discard()
            self._modelling(run)[0] = False
            self._begin_search(run)

    def propose(self, run: Run, pending: Array) -> Array:
        if self._skips_repeats(run.space, run.max_evals):
            run.skip_repeats()
        self._modelling(run)[0] = True  # which says that all that is known is in the archive
        if self._suits_surrogate(run.space):
            return Surrogate().propose(run, pending)
        if self._anneals(run.space):
            return Anneal().propose(run, pending)
        raise SwarmkitError("auto needs its surrogate for an asynchronous run: leave it in.")

    def restart(self, run: Run, where: Mask) -> None:
        """End the current turn."""
        if not where.any() or self._modelling(run)[0]:
            return
        if annealing := self._annealing(run):
            annealing.member.restart(where)
        else:
            run.recall(self, State).allowance = 0.0

    def adopt(self, run: Run, points: Array, scores: Scores, where: Mask) -> None:
        """The point counts for the current turn. One from before the first starts a descent."""
        if not where.any() or self._modelling(run)[0]:  # the surrogate reads the archive
            return
        if annealing := self._annealing(run):
            annealing.member.offer(points, scores, where)
            return
        state = run.recall(self, State)
        state.box.note(points[0, state.box.free], scores[0])
        if run.epoch == 0 and "descent" in state.schedule.shares:
            state.starts.add_guess(state.box, points[0], scores[0], self._turns.tuning)

    def incumbent(self, run: Run) -> tuple[Array, Scores]:
        # A member has not even begun if the guesses ended the run.
        if not run.active[0] or self._modelling(run)[0]:
            return run.best_x, run.best
        if annealing := self._annealing(run):
            return annealing.member.incumbent()
        state = run.recall(self, State)
        return (run.best_x, run.best) if state.groups else state.box.incumbent(run)

    def _is_small(self, space: Space, max_evals: int | None) -> bool:
        free = int(np.count_nonzero(space.width))
        return self._suits_surrogate(space) and TUNING.is_small(free, max_evals)

    def _skips_repeats(self, space: Space, max_evals: int | None) -> bool:
        if has_blocks(space) and not is_worth_caching(space, max_evals):
            return False
        return not reals_of(space) and (max_evals or 0) * space.dim <= _MAX_ARCHIVE

    def _suits_surrogate(self, space: Space) -> bool:
        ordered = any(isinstance(variable, Permutation) for variable in space.variables)
        return "surrogate" not in self.without and not (ordered and self._anneals(space))

    def _anneals(self, space: Space) -> bool:
        return "anneal" not in self.without and has_blocks(space)

    def _annealing(self, run: Run) -> Annealing | None:
        """Return what makes the epochs, if that is the annealer."""
        annealing = self._anneals(run.space) and not self._modelling(run)[0]
        return Annealing(self, run, self.without) if annealing else None

    def _modelling(self, run: Run) -> Mask:
        """Return the flag that is set while there has been no survey, only the surrogate."""
        return run.state(self, "modelling", False)

    def _surrogate(self, run: Run) -> Child:
        return run.child(self, "surrogate", Surrogate())

    def _begin_search(self, run: Run) -> None:
        if annealing := self._annealing(run):
            annealing.start()
            return
        may_repeat = run.noisy is not False and not self._skips_repeats(run.space, _budget(run))
        run.remember(self, self._turns(self, run, self.without).survey(may_repeat=may_repeat))


def _budget(run: Run) -> int | None:
    """Return the outermost run's budget, which is the one that `needs_archive` was asked about."""
    return _budget(run.parent) if isinstance(run, Child) else run.max_evals
