"""Choosing the few points that best stand for a front: hypervolume subset selection."""

import functools

import numpy as np
from numpy.typing import ArrayLike

from swarmkit._arrays import Array, Integers, Mask
from swarmkit._errors import SwarmkitError

# The reference point, where the best value of each objective is 0 and the worst on the front is 1.
_REFERENCE = 1.1
# A point that gains less than this for each unit that it loses does not widen the front's range.
# With more than two objectives such points are far more common, and fronts are sampled more thinly.
_LEAST_TRADE_OFF_OF_TWO, _LEAST_TRADE_OFF = 1e-3, 1e-2
_RESCALINGS = 4
# An objective's best points are cut off if they lie this far from all that have a fair trade-off.
# To tell an arm from stray points takes this share of the subset's size, and at least so many
# points for each dimension of the front.
_FAR, _ARM_SHARE, _LEAST_ARM = 0.1, 0.1, 4
# The most points that stand for a front when its scales are evened out.
_LANDMARKS = 100
# Exact contributions take O(n log n) up to here, and far longer beyond.
_MAX_EXACT_OBJECTIVES = 3
# The last candidates, which get the most careful treatment, as a multiple of the subset's size.
_SHORTLIST = 8
# Limits on the work: tried swaps times the subset's size, and points times directions.
_SWAP_WORK, _MAX_LENGTHS = 100_000, 2**23
_DIRECTIONS_PER_POINT, _QUICK_DIRECTIONS_PER_POINT = 100, 40
_BLOCK = 4_096


def hypervolume_subset(values: ArrayLike, size: int, *, quick: bool = False) -> Integers:
    """Return the sorted indices of `size` points that together have a large hypervolume.

    `pareto` chooses its front with this. The points that contribute least are dropped in turn,
    and then swaps are tried. Beyond three objectives, contributions are estimated along fixed
    directions (Shang, Ishibuchi and Ni 2020). The same values always give the same subset.

    Each objective is scaled to the range of the front, so units do not matter. Dominance-resistant
    points, which are far worse in one objective for next to no gain in another, do not count
    towards that range, and are chosen last. Of the others, the best and the worst in each
    objective stay. Where a huge penalty value or a pole would make a whole arm of the front seem
    resistant, values are replaced by their ranks among points that cover the front evenly.

    Args:
        values: Finite (points, objectives), all minimised, of which none dominates another.
        size: How many to choose. If there are no more than that, all are chosen.
        quick: Leave out the swaps and use fewer directions, as suits a call in every epoch.

    >>> hypervolume_subset([[0, 9], [1, 8], [2, 2], [8, 1], [9, 0]], 3).tolist()
    [0, 2, 4]
    """
    points = np.asarray(values, dtype=float)
    if points.ndim != 2 or points.shape[1] < 2 or not np.isfinite(points).all() or size < 0:
        raise SwarmkitError(
            "hypervolume_subset takes finite values of shape (points, objectives), with two or "
            "more objectives, and a size that is not negative."
        )
    if len(points) <= size or size == 0:
        return np.arange(min(len(points), size))
    points = _scaled(points / 2, size)  # halved, so that no range overflows
    worst = points.max(1)
    inside = np.flatnonzero(worst < _REFERENCE)
    if len(inside) <= size:
        return np.sort(worst.argsort(kind="stable")[:size])
    inside = inside[np.lexsort(points[inside].T[::-1])]
    points = points[inside]
    kept = np.zeros(len(points), dtype=bool)
    kept[_extremes(points)[:size]] = True
    choose = _exact if points.shape[1] <= _MAX_EXACT_OBJECTIVES else _estimated
    return np.sort(inside[choose(points, size, kept, quick)])


def _scaled(points: Array, size: int) -> Array:
    """Map the front to the unit cube, beyond which only stray dominance-resistant points lie."""
    above = points - points.min(0)
    span, fair = _range_of_fair_trade_offs(above)
    with np.errstate(over="ignore"):
        scaled: Array = above / span
    if _hides_an_arm(scaled, fair, size):
        return _evened(points)
    return scaled


def _range_of_fair_trade_offs(above: Array) -> tuple[Array, Integers]:
    """Return the range of the points that none α-dominates (Ikeda and others 2001), and those."""
    import moocore

    varied = above.any(0)
    span, fair = np.where(varied, above.max(0), 1), np.arange(len(above))
    alpha = _LEAST_TRADE_OFF if varied.sum() > 2 else _LEAST_TRADE_OFF_OF_TWO
    for _ in range(_RESCALINGS):
        unit = above[fair] / span
        fair = fair[moocore.is_nondominated(unit + alpha * unit.sum(1)[:, None])]
        if not np.ptp(above[fair], axis=0)[varied].all():
            break
        before, span = span, np.where(varied, above[fair].max(0), 1)
        if (span * _REFERENCE > before).all():
            break
    return span, fair


def _hides_an_arm(scaled: Array, fair: Integers, size: int) -> bool:
    """Tell whether a scale is so coarse that a whole part of the front seems to gain nothing."""
    count = max(int(_ARM_SHARE * size), _LEAST_ARM * (scaled.shape[1] - 1))
    if len(scaled) - len(fair) < count:
        return False
    if (scaled < _REFERENCE).all() and 2 * len(fair) < len(scaled):
        return True
    # In the order of one objective, with ties going to the better in the others.
    order = scaled.sum(1).argsort(kind="stable")
    for best in order[scaled[order].argsort(0, kind="stable")[:count]].T:
        if all(np.abs(scaled[fair] - point).max(1).min() > _FAR for point in scaled[best]):
            return True
    return False


def _evened(points: Array) -> Array:
    """Return each value's place, from 0 to 1, among those of points that cover the front evenly.

    Ranks among all the points would favour the parts in which a search has happened to linger.
    """
    span = np.ptp(points, axis=0)
    unit = (points - points.min(0)) / np.where(span > 0, span, 1)
    landmarks, distance = [], np.full(len(points), np.inf)
    farthest = unit[:, 0].argmin()
    for _ in range(_LANDMARKS):
        landmarks.append(farthest)
        distance = np.minimum(distance, ((unit - unit[farthest]) ** 2).sum(1))
        farthest = distance.argmax()
    places = []
    for values in points.T:
        marks = np.unique([values.min(), *values[landmarks], values.max()])
        places.append(np.interp(values, marks, np.linspace(0, 1, len(marks))))
    return np.column_stack(places)


def _extremes(points: Array) -> Integers:
    """Return the best point in each objective, and then those that mark the end of its range.

    With many objectives, a population that lost the latter would shrink further in every epoch.
    """
    best = np.where(points == points.min(0), points.sum(1)[:, None], np.inf).argmin(0)
    ends = np.where(points <= 1, points, -1).argmax(0)
    return np.concatenate([best, ends])


def _exact(points: Array, size: int, kept: Mask, quick: bool) -> Integers:
    """Choose among sorted points by their exact contributions."""
    everything = np.arange(len(points))
    if quick:
        return _thinned(points, everything, size, kept, 1)
    shortlist = _thinned(points, everything, _SHORTLIST * size, kept)
    chosen = _thinned(points, shortlist, size, kept)
    others = np.random.default_rng(0).permutation(np.setdiff1d(everything, chosen))
    # The first place holds the candidate, which then takes the place of the least contributor.
    trial = np.append(0, chosen)
    for candidate in others[: _SWAP_WORK // size]:
        trial[0] = candidate
        trial[_contributions(points[trial], kept[trial]).argmin()] = candidate
    return trial[1:]


def _thinned(points: Array, alive: Integers, size: int, kept: Mask, parts: int = 4) -> Integers:
    """Drop the least contributors, up to one of so many `parts` of the excess at a time."""
    while (excess := len(alive) - size) > 0:
        least = _contributions(points[alive], kept[alive]).argsort(kind="stable")
        least = least[: max(excess // parts, 1)]
        # Two close points both contribute little, but one must stay: so never drop neighbours.
        alive = np.delete(alive, least[least % 2 == least[0] % 2])
    return alive


def _contributions(points: Array, kept: Mask) -> Array:
    import moocore

    contributions: Array = moocore.hv_contributions(
        points, ref=np.full(points.shape[1], _REFERENCE)
    )
    contributions[kept] = np.inf
    return contributions


def _estimated(points: Array, size: int, kept: Mask, quick: bool) -> Integers:
    """Choose by estimated contributions, first a shortlist from each block of points in turn."""
    alive = np.random.default_rng(0).permutation(len(points))  # so that ties favour no region
    shortlist = _SHORTLIST * size
    while len(alive) > shortlist + 1:
        block, rest = np.split(alive, [max(_BLOCK, 2 * shortlist)])
        block = block[_along_directions(points[block], shortlist, kept[block], _MAX_LENGTHS)]
        alive = np.concatenate([block, rest])
    directions = size * (_QUICK_DIRECTIONS_PER_POINT if quick else _DIRECTIONS_PER_POINT)
    lengths = min(_MAX_LENGTHS, directions * len(alive))
    return alive[_along_directions(points[alive], size, kept[alive], lengths)]


def _along_directions(points: Array, size: int, kept: Mask, lengths: int) -> Mask:
    """Drop the least contributor in turn, and mark the `size` that remain.

    From the reference point r, the region that a point p dominates reaches minⱼ (rⱼ − pⱼ)/wⱼ in
    the direction w. Hypervolume is in proportion to the mean, over directions, of the longest reach
    to the power of the number of objectives. A point contributes by its lead over the second.
    """
    count, objectives = points.shape
    inverse = _inverse_directions(objectives, 1 << (lengths // count).bit_length() >> 1)
    sides = (_REFERENCE - points.T).astype(np.float32)
    reach = inverse[0, :, None] * sides[0]
    for weights, side in zip(inverse[1:], sides[1:], strict=True):
        np.minimum(reach, weights[:, None] * side, out=reach)

    first, second, lead = _leaders(reach, objectives)
    bonus = np.where(kept, np.inf, 0.0)
    # Those that lead nowhere can go all at once.
    idle = np.flatnonzero(~kept & (np.bincount(first, minlength=count) == 0))[: count - size]
    alive = np.ones(count, dtype=bool)
    alive[idle], bonus[idle] = False, np.inf
    for _ in range(count - size - len(idle)):
        stale = np.flatnonzero(~(alive[first] & alive[second]))
        first[stale], second[stale], lead[stale] = _leaders(reach[stale] * alive, objectives)
        least = (np.bincount(first, lead, count) + bonus).argmin()
        alive[least], bonus[least] = False, np.inf
    return alive


def _leaders(reach: Array, power: int) -> tuple[Integers, Integers, Array]:
    """Return the two points that reach farthest in each direction, and the lead of the first."""
    rows, first = np.arange(len(reach)), reach.argmax(1)
    longest = reach[rows, first]
    reach[rows, first] = 0
    second = reach.argmax(1)
    reach[rows, first] = longest
    lead = longest.astype(float) ** power - reach[rows, second].astype(float) ** power
    return first, second, lead


@functools.lru_cache(maxsize=8)
def _inverse_directions(objectives: int, count: int) -> Array:
    """Return 1/w, of shape (objectives, count), for uniform unit vectors w with positive parts."""
    normal = np.abs(np.random.default_rng(0).standard_normal((objectives, count)))
    inverse: Array = (np.linalg.norm(normal, axis=0) / normal).astype(np.float32)
    return inverse
