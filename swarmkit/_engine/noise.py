"""Noticing that values are noisy, and then choosing a winner, since the lowest was partly luck.

Successive halving (Karnin, Koren and Somekh 2013) narrows the candidates down to one. The minimum
of a quadratic that is fitted around that one takes its place, unless repeats show it to be worse.
The winner is then evaluated afresh, so that its mean owes nothing to the luck that chose it.
"""

import functools
import math
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import attrs
import numpy as np

from swarmkit._arrays import Array
from swarmkit._backends.outcomes import Outcomes
from swarmkit._backends.table import EPOCH, VALUE, Table
from swarmkit._engine.account import Account
from swarmkit._engine.archive import PRIOR_EPOCH, Archiver
from swarmkit._engine.evaluator import Evaluator
from swarmkit._engine.plan import Limits, Plan
from swarmkit._engine.record import StopReason
from swarmkit._engine.smoothing import MAX_SMOOTHED_DIM, smoothed_minimum
from swarmkit._problem.scores import Scores

REPEAT_AT = 0.4
"""The share of a run by which its best point is repeated, which leaves room to act on noise."""
# One point may round differently in batches of different sizes: by this share of its value or,
# near zero, by this share of a typical value or of 1, whichever is less.
_ROUNDING, _ROUNDING_NEAR_ZERO = 1e-9, 1e-13
# Noise is slight below this share of both the value and the range of all values.
_SLIGHT = 1e-4

# The share of the budget that is held back, and its least and greatest number of evaluations.
_SHARE, _LEAST, _MOST = 0.2, 8, 2_000
_WITHOUT_BUDGET = 100
# A job that a later one will continue spends this share of the budget, so that many jobs fit in it.
_SHARE_FOR_A_JOB = 0.002
# This share of those evaluations goes to the winner's mean, and the rest to choosing it.
_SHARE_FOR_ESTIMATE = 0.35
_MAX_CANDIDATES = 32
# Many of the best points may be equal, so this many are looked at for each candidate.
_SEARCHED_PER_CANDIDATE = 20
# The means of these shares of the best points are candidates too: their errors partly cancel.
_AVERAGED_SHARES = (0.03, 0.1, 0.3)
# The fitted minimum and its rival each get this share of the evaluations, if that is so many.
_SHARE_FOR_DUEL, _LEAST_FOR_DUEL = 0.1, 3
# It loses if its mean is higher by so many standard errors. Repeats see far less than a fit does.
_CLEARLY_WORSE = 1.5


class _Diverged(Exception):
    """A resumed run had made other repeats, which now count against its budget."""


class Winner(NamedTuple):
    point: Array
    score: Scores
    stderr: float
    repeats: int
    outcomes: Outcomes


def point_to_repeat(archiver: Archiver) -> Array | None:
    """Return the best point that this run has evaluated itself, if any has a value."""
    rows = archiver.contenders()
    rows = rows[archiver.table.rows[rows, EPOCH] != PRIOR_EPOCH]
    return archiver.table.points[rows[0], : archiver.dim].copy() if len(rows) else None


def shows_noise(archiver: Archiver, repeated: Array | None) -> bool | None:
    """Tell whether any point has had two values. If not, None until `repeated` has come twice."""
    table, dim = _own(archiver), archiver.dim
    values, firsts = _values_and_firsts(table, dim)
    near_zero = _ROUNDING_NEAR_ZERO * min(np.abs(values).max(initial=0), 1.0)
    with np.errstate(over="ignore"):
        if not np.allclose(values, firsts, _ROUNDING, near_zero):
            return True
    if repeated is not None and (table.points[:, :dim] == repeated).all(1).sum() > 1:
        return False
    return None


def is_slight(archiver: Archiver) -> bool:
    """Tell whether noise is too small to matter to the choice, as that of single precision is."""
    values, firsts = _values_and_firsts(_own(archiver), archiver.dim)
    with np.errstate(over="ignore"):
        scale = np.minimum(abs(values), np.ptp(values))
        return bool((abs(values - firsts) <= _SLIGHT * scale).all())


def _reserve(max_evals: int | None, slight: bool) -> int:
    """Return how many evaluations a noisy run holds back for its winner."""
    if max_evals is None:
        return _LEAST if slight else _WITHOUT_BUDGET
    share = _LEAST if slight else int(np.clip(_SHARE * max_evals, _LEAST, _MOST))
    return min(share, max_evals // 2)


def held_back(limits: Limits, slight: bool) -> Limits:
    """Return the limits of a noisy run's search, which leave room for choosing the winner."""
    if limits.max_evals is not None:
        reserved = _reserve(limits.max_evals, slight)
        limits = attrs.evolve(limits, max_evals=limits.max_evals - reserved)
    if limits.max_time is not None:
        limits = attrs.evolve(limits, max_time=limits.max_time * (1 - _SHARE))
    return limits


def choose_winner(evaluator: Evaluator, account: Account, spent_before: int) -> Winner | None:
    """Spend what a stopped run has held back. It had `spent_before` when this call began."""
    while True:
        with suppress(_Diverged):
            return _race(evaluator, account, _allowance(evaluator, account, spent_before))


def _allowance(evaluator: Evaluator, account: Account, spent_before: int) -> int:
    plan, reason, spent = evaluator.plan, account.record.reasons[0], account.record.nfev.item()
    budget, lately = plan.limits.max_evals, spent - spent_before
    count = _reserve(budget, evaluator.state.slight_noise)
    if reason in (StopReason.MAX_TIME, StopReason.CALLBACK):  # the same share of this call's time
        count = min(count, max(round(lately * _SHARE / (1 - _SHARE)), 2))
    if plan.checkpoint and reason == StopReason.CALLBACK:
        return 0  # a pause, after which the run must go on as if there had been none
    if budget is None:
        return count
    if plan.checkpoint and reason == StopReason.MAX_TIME:  # later jobs need the budget
        count = min(count, max(round(_SHARE_FOR_A_JOB * budget), 2))
    return min(count, budget - spent)


def _race(evaluator: Evaluator, account: Account, evaluations: int) -> Winner | None:
    """Spend that many evaluations, and return the winner. None if no point has a value."""
    plan, archiver = evaluator.plan, evaluator.state.archiver
    assert archiver is not None
    sample = functools.partial(_sample, evaluator, account)
    prepare = functools.partial(evaluator.prepare, account)
    duel = int(_SHARE_FOR_DUEL * evaluations)
    if duel < _LEAST_FOR_DUEL or not 0 < plan.space._free_reals.sum() <= MAX_SMOOTHED_DIM:
        duel = 0
    racing = evaluations - max(round(_SHARE_FOR_ESTIMATE * evaluations), 2) - 2 * duel
    count = 1
    while count < _MAX_CANDIDATES and 2 * count * math.log2(2 * count) <= racing:
        count *= 2
    contenders = archiver.contenders()
    ranked = archiver.table.points[contenders, : plan.space.dim]
    ranked_values = archiver.view(constrained=True).scores.value[contenders]
    candidates = _candidates(plan, ranked, prepare, count)
    if not len(candidates) or evaluations < 1:
        return None
    samples = np.empty((2, len(candidates), 0))
    for rounds_left in range(math.ceil(math.log2(len(candidates))), 0, -1):
        repeats = racing // rounds_left // len(candidates)
        racing -= repeats * len(candidates)
        evaluations -= repeats * len(candidates)
        samples = np.concatenate([samples, sample(candidates, repeats)[0]], axis=2)
        kept = _means(samples).argsort()[: math.ceil(len(candidates) / 2)]
        candidates, samples = candidates[kept], samples[:, kept]
    if duel:
        prepare(smoothed := _smoothed(plan, ranked, ranked_values, candidates[0])[None, None])
        rivals = np.vstack([smoothed[0], candidates])
        candidates = rivals[[int(_first_is_worse(sample(rivals, duel)[0]))]]
        evaluations -= 2 * duel
    samples, outcomes = sample(candidates, evaluations)
    values = np.sort(samples[0, 0, np.isfinite(samples[0, 0])])
    if not len(values):
        return None
    return Winner(candidates[0], _means(samples)[0], _stderr(values), len(values), outcomes)


def _own(archiver: Archiver) -> Table:
    return archiver.table.only(archiver.table.rows[:, EPOCH] != PRIOR_EPOCH)


def _values_and_firsts(table: Table, dim: int) -> tuple[Array, Array]:
    """Return the finite values, and beside each the first one that its point gave."""
    valued = table.only(np.isfinite(table.rows[:, VALUE]))
    x, values = np.ascontiguousarray(valued.points[:, -dim:]), valued.rows[:, VALUE]
    _, first, which = np.unique(x.view(f"V{8 * dim}")[:, 0], return_index=True, return_inverse=True)
    return values, values[first[which]]


def _candidates(plan: Plan, ranked: Array, prepare: Callable[[Array], None], count: int) -> Array:
    space = plan.space
    if count == 1 or not len(ranked):
        return ranked[:1]
    shares = _AVERAGED_SHARES[-(count // 2) :]
    means = [ranked[: math.ceil(share * len(ranked))].mean(0) for share in shares]
    prepare(repaired := np.where(space.integer, ranked[0], [means]))
    points = np.vstack([ranked[:1], repaired[0], ranked[1 : _SEARCHED_PER_CANDIDATE * count]])
    first = np.unique(space.decode(points), axis=0, return_index=True)[1]
    chosen: Array = points[np.sort(first)[:count]]
    return chosen


def _smoothed(plan: Plan, ranked: Array, values: Array, point: Array) -> Array:
    """Return `point` with its real variables at the fitted minimum of the points like it."""
    space, reals, moved = plan.space, plan.space._free_reals, point.copy()
    alike = (space.decode(ranked) == space.decode(point))[:, ~reals].all(1)
    if alike.any():
        width = space.width[reals]
        shares = ranked[alike][:, reals] / width
        moved[reals] = width * smoothed_minimum(shares, values[alike], point[reals] / width)
    return moved.clip(space.lower, space.upper)


def _first_is_worse(samples: Array) -> bool:
    """Tell whether the first of two points is clearly worse, or failed to give a value."""
    means = _means(samples)
    with np.errstate(all="ignore"):
        means.value[0] -= _CLEARLY_WORSE * math.hypot(*map(_stderr, np.sort(samples[0])))
    return not (np.isfinite(means.value[0]) and means[0] <= means[1])


def _stderr(values: Array) -> float:
    """Return the standard error of their mean, without squares that could overflow."""
    if (count := len(values)) < 2:
        return math.nan
    excess = values - values[0]
    return math.hypot(*(excess - (excess / count).sum())) / math.sqrt(count * (count - 1))


def _sample(
    evaluator: Evaluator, account: Account, points: Array, repeats: int
) -> tuple[Array, Outcomes]:
    """Return values and violations, as (2, points, repeats), and all that came with them."""
    repeated = np.repeat(points, repeats, axis=0)[None]
    if evaluator.left_path(account, repeated[0]):
        raise _Diverged
    scores, outcomes = evaluator.evaluate(account, repeated, as_given=True)
    violation = np.zeros_like(scores.value) if scores.violation is None else scores.violation
    return np.reshape([scores.value, violation], (2, len(points), repeats)), outcomes


def _means(samples: Array) -> Scores:
    """Average over the repeats that gave a value. Equal values have just that value as a mean."""
    valued = np.isfinite(samples[0])
    counts, least = valued.sum(-1), np.where(valued, samples, np.inf).min(-1)
    with np.errstate(over="ignore", invalid="ignore"):
        # Sorted, since a replay may give the repeats of a point in another order.
        excess = np.sort(np.where(valued, samples - least[..., None], 0)).sum(-1)
    value, violation = np.where(np.isfinite(least), least + excess / np.maximum(counts, 1), np.inf)
    return Scores(value, violation)
