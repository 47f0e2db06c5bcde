"""The default of `least_squares`: descents on the residuals, and `auto` for where they fail."""

import math

import attrs
import numpy as np

import swarmkit
from swarmkit import Array, Mask, Run, Scores, Space
from swarmkit_evolution._auto.auto import Auto
from swarmkit_local import LevenbergMarquardt

# The descents have so many evaluations for each variable to themselves, and then this share of
# all. They ignore constraints and hold integers still, so such problems get fewer.
_DESCENTS, _FEWER_DESCENTS = (100, 0.7), (0, 0.2)
# So often a start keeps the best point, apart from a few variables. Each of those may be the last.
_HOPPING, _LAST_VARIABLE = 0.6, 0.5
# A model's variables are often far smaller than their bounds allow, so starts are drawn up to one
# of these many orders of magnitude nearer to zero. On the scale of a guess, that is the guess.
_ORDERS = (0, 0, 1, 2)


@attrs.define(eq=False)
class _State:
    start: Array
    """Where the current descent began."""
    independent: bool = True
    """Whether that owes nothing to earlier descents."""
    unpolished: bool = False
    """Whether the best point came from elsewhere, and no descent has started there."""


@attrs.frozen
class AutoFit(swarmkit.Optimizer):
    """Descents by `levenberg-marquardt`, which take turns with `auto`.

    The first starts from the guess. Later ones start from random points, from the best point with
    a few variables drawn anew, and from any better point that `auto` finds.

    >>> import swarmkit
    >>> fit = swarmkit.least_squares(lambda x: x**3 - 8, (-5, 5), optimizer=AutoFit(), tol=1e-8)
    >>> fit.x.round(6)
    array([2.])
    """

    lockstep = False
    capabilities = LevenbergMarquardt.capabilities | {"noise", "rescaling"}

    def needs_archive(self, space: Space, max_evals: int | None) -> bool:
        return Auto().needs_archive(space, max_evals)

    def start(self, run: Run) -> None:
        start = _anywhere(run.space, run.random(self).generator(), 0)
        run.remember(self, _State(start if run.x0 is None else run.x0))

    def adopt(self, run: Run, points: Array, scores: Scores, where: Mask) -> None:
        """A descent starts from the best of the guesses, and from any later best point."""
        if not where.any() or run.best[0] < scores[0]:
            return
        state = run.recall(self, _State)
        if run.epoch == 0:
            state.start = points[0].copy()
        else:
            state.unpolished = True

    def step(self, run: Run) -> None:
        state, spent = run.recall(self, _State), int(run.nfev[0])
        suited = run.best.violation is None and not run.space.integer.any()
        head_start, share = _DESCENTS if suited else _FEWER_DESCENTS
        budget = run.max_evals
        if budget is not None and not run.noisy:
            budget = math.ceil((1 - share) * budget)
        auto = run.child(self, "auto", Auto(), max_evals=budget)
        shared = spent - head_start * np.count_nonzero(run.space.width)
        is_due = auto.nfev[0] < (1 - share) * shared
        if auto.active[0] and spent and (is_due or run.noisy):
            before = run.best.copy()
            auto.advance()
            state.unpolished |= bool(run.best[0] < before[0])
        else:
            self._descend(run, state, concludes=suited)

    def _descend(self, run: Run, state: _State, *, concludes: bool) -> None:
        member = LevenbergMarquardt(restarts=False, race=True)
        descent = run.child(self, "descent", member, x0=state.start)
        descent.advance()
        if descent.active[0] or not run.active[0]:
            return
        if state.independent and concludes:
            run.conclude(descent.best_x[0], descent.best[0])
        descent.discard()
        rng, best = run.random(self).generator(), run.best_x[0].copy()
        if state.unpolished:
            state.start, state.independent, state.unpolished = best, False, False
            return
        state.start = _anywhere(run.space, rng, rng.choice(_ORDERS))
        state.independent = rng.random() >= _HOPPING
        if not state.independent:
            kept = rng.permutation(np.flatnonzero(run.space.width))[rng.geometric(_LAST_VARIABLE) :]
            state.start[kept] = best[kept]


def _anywhere(space: Space, rng: np.random.Generator, orders: float) -> Array:
    """Draw a point of the box, and move each real up to so many orders of magnitude towards 0."""
    point, zero = rng.uniform(space.lower, space.upper), np.clip(0, space.lower, space.upper)
    shares = 10 ** (-orders * rng.random(space.dim) * ~space.integer)
    moved: Array = zero + (point - zero) * shares
    return moved
