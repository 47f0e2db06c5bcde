"""The standard errors of a least-squares fit, from differences of the residuals at its end.

With J the Jacobian, m residuals and p variables that the data determine, the covariance is
(JᵀJ)⁻¹ times the sum of squares over m − p.
"""

from typing import NamedTuple

import numpy as np

from swarmkit._arrays import Array, Integers
from swarmkit._blas import one_blas_thread
from swarmkit._engine.account import Account
from swarmkit._engine.evaluator import Evaluator
from swarmkit._engine.plan import Plan
from swarmkit._engine.record import StopReason
from swarmkit._engine.state import State
from swarmkit._problem.space import Space

# The differences are taken twice, if each time takes no more than this share of the budget.
_PASSES, _SHARE_FOR_A_PASS = 2, 1 / 6
# The first step is this share of a variable's size, which is at least that share of its range. It
# is long, so that it still shows a slope in residuals that a simulator has rounded.
_STEP, _LEAST_SIZE = 1e-3, 0.01
# A column's bend is how far its two one-sided slopes differ, as a share of their size. The second
# step aims at the first of these, and a column beyond the second is unknown.
_GOOD_BEND, _WORST_BEND = 1e-5, 0.2
# The second step is no longer than the first, and at least this share of it.
_LEAST_FACTOR = 1e-7
# With columns of length 1, the data say nothing along a direction with a lesser singular value.
# A variable is not determined if it has more than the second share in such directions.
_SINGULAR, _INVOLVED = 1e-8, 1e-4
# A descent stays this share of a range, or less, inside a wall that holds it. A tiny value may lie
# there too, but then its standard error is smaller still.
_ON_WALL = 1e-9


class Uncertainty(NamedTuple):
    """The covariance, (dim, dim), and a sentence on what it lacks."""

    covariance: Array
    remark: str


def reserve(plan: Plan) -> int:
    """Return how many evaluations a fit holds back for its standard errors."""
    each, budget = 2 * int(plan.space._free_reals.sum()), plan.limits.max_evals
    if budget is None or not each:
        return _PASSES * each
    return min(int(_SHARE_FOR_A_PASS * budget / each), _PASSES) * each


def uncertainty(evaluator: Evaluator, account: Account) -> Uncertainty:
    """Spend the evaluations that a stopped fit has held back."""
    plan, state, record = evaluator.plan, evaluator.state, account.record
    space, free = plan.space, np.flatnonzero(plan.space._free_reals)

    def unknown(cause: str) -> Uncertainty:
        return Uncertainty(np.full((space.dim,) * 2, np.nan), f"{cause}, so x_stderr is NaN.")

    if obstacle := _obstacle(plan, account, state):
        return unknown(obstacle)
    point = record.best_x[0].copy()
    residuals = state.details.vector_at(point)
    assert residuals is not None
    width = space.width[free]
    steps = _STEP * np.clip(abs(point[free]), _LEAST_SIZE * width, width)
    columns, bends = np.zeros((len(free), len(residuals))), np.full(len(free), np.inf)
    measured = False
    for _ in range(reserve(plan) // (2 * len(free))):
        points = _neighbours(space, point, free, steps)
        if evaluator.left_path(account, points):  # which may have found a better point
            return uncertainty(evaluator, account)
        scores, outcomes = evaluator.evaluate(account, points[None], as_given=True)
        if outcomes.vectors is None or len(outcomes.vectors) < len(points):
            break
        measured = True
        if scores.violation is not None and scores.violation[np.isfinite(scores.value)].any():
            return unknown("A constraint holds the fit in its place")
        moves = (plan.decoder(points) - plan.decoder(point))[range(len(points)), np.tile(free, 2)]
        new_columns, new_bends = _slopes(outcomes.vectors - residuals, moves)
        better = new_bends < bends
        columns[better], bends[better] = new_columns[better], new_bends[better]
        with np.errstate(divide="ignore"):
            steps = steps * (_GOOD_BEND / new_bends).clip(_LEAST_FACTOR, 1)
    if not measured:
        return unknown("No residuals could be had beside the best point")
    columns[bends > _WORST_BEND] = 0
    return _from_jacobian(space, point, free, columns, residuals)


def _obstacle(plan: Plan, account: Account, state: State) -> str:
    record = account.record
    if not np.isfinite(record.best.value[0]) or record.best[0].violation:
        return "There is no fit"
    if not plan.space._free_reals.any():
        return "No variable is continuous"
    if state.noisy:
        return "The residuals vary from call to call"
    if account.repairs:
        return "A hook repairs the points"
    if plan.checkpoint and record.reasons[0] == StopReason.CALLBACK:
        return "The run is paused"
    if not reserve(plan):
        return "The budget is too small for finite differences"
    return ""


def _neighbours(space: Space, point: Array, free: Integers, steps: Array) -> Array:
    """Return two points for each variable: one on each side or, near a wall, both inside."""
    here = point[free]
    first = np.where(here + steps <= space.upper[free], steps, -2 * steps)
    second = np.where(here - steps >= space.lower[free], -steps, 2 * steps)
    points = np.tile(point, (2 * len(free), 1))
    points[range(len(points)), np.tile(free, 2)] += np.concatenate([first, second])
    return points


def _slopes(changes: Array, moves: Array) -> tuple[Array, Array]:
    """Return the slope, (variables, residuals), of a parabola through each three, and its bend."""
    with np.errstate(all="ignore"):
        (first, second), (a, b) = np.split(changes / moves[:, None], 2), np.split(moves[:, None], 2)
        slopes = (b * first - a * second) / (b - a)
        bends = np.linalg.norm(first - second, axis=1) / np.linalg.norm(slopes, axis=1)
    return slopes, np.fmin(bends, np.inf)


def _from_jacobian(
    space: Space, point: Array, free: Integers, columns: Array, residuals: Array
) -> Uncertainty:
    lengths = np.linalg.norm(columns, axis=1)
    lengths[lengths == 0] = 1
    with one_blas_thread():
        axes, singular, _ = np.linalg.svd(columns / lengths[:, None], full_matrices=False)
        axes, singular = axes[:, singular > _SINGULAR], singular[singular > _SINGULAR]
        inverse = (axes / singular**2) @ axes.T / np.outer(lengths, lengths)
    spare = len(residuals) - len(singular)
    covariance = np.full((space.dim,) * 2, np.nan)
    covariance[np.ix_(free, free)] = inverse * np.sum(residuals**2) / max(spare, 1)

    loose = free[(1 - (axes**2).sum(1) > _INVOLVED**2) | (spare < 1)]
    room = np.minimum(point - space.lower, space.upper - point)
    within_error = room * space._slopes(point) <= np.sqrt(covariance.diagonal())
    held = np.setdiff1d(np.flatnonzero((room <= _ON_WALL * space.width) & within_error), loose)
    covariance[np.r_[loose, held]] = covariance[:, np.r_[loose, held]] = np.nan
    covariance[loose, loose] = np.inf
    remarks = []
    if spare < 1:
        remarks.append("Standard errors are not determined without more residuals than variables.")
    elif len(loose):
        remarks.append(f"These are not determined by the data: {_listed(space, loose)}.")
    if len(held):
        remarks.append(f"These lie on a bound, and have no standard error: {_listed(space, held)}.")
    return Uncertainty(covariance, " ".join(remarks))


def _listed(space: Space, columns: Integers) -> str:
    return ", ".join(map(space._label, columns.tolist()))
