"""The statistics, as functions of plain arrays. Infinite values, ties and tiny samples are safe."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from swarmkit._arrays import Array, Integers

# Values this close, relative to their size, differ only by rounding.
TIE = 1e-12
NAN = math.nan
MAX_EXACT_PAIRS = 500
MAX_EXACT_RUNS = 100


class Summary(NamedTuple):
    minimum: float = NAN
    median: float = NAN
    mean: float = NAN
    maximum: float = NAN
    deviation: float = NAN
    """Of the sample, with n − 1."""


class Estimate(NamedTuple):
    """A value and its confidence interval, whose ends are NaN if the sample is too small."""

    value: float = NAN
    interval: tuple[float, float] = (NAN, NAN)


class Line(NamedTuple):
    slope: float = NAN
    intercept: float = NAN
    r: float = NAN
    p: float = NAN


def summarize(values: Array) -> Summary:
    if not len(values):
        return Summary()
    scale = _scale(values)
    with np.errstate(invalid="ignore"):
        deviation = np.std(values / scale, ddof=1) * scale if len(values) > 1 else NAN
    low, high = values.min(), values.max()
    if low == high and deviation > 0:
        deviation = 0.0
    return Summary(*map(float, (low, median(values), mean(values), high, deviation)))


def median(values: Array) -> float:
    with np.errstate(invalid="ignore", over="ignore"):
        return float(np.median(values)) if len(values) else NAN


def mean(values: Array) -> float:
    scale = _scale(values)
    with np.errstate(invalid="ignore"):
        return float(np.mean(values / scale) * scale) if len(values) else NAN


def differences(values: Array, others: Array, resolution: Array | float = 0.0) -> Array:
    """Return values − others, with exact zeros for ties, equal infinities among them."""
    with np.errstate(invalid="ignore", over="ignore"):
        tied = np.isclose(values, others, rtol=TIE, atol=0) | (np.abs(values - others) < resolution)
        return np.where(tied, 0.0, values - others)


def signed_rank(differences: Array) -> tuple[float, float]:
    """Return Wilcoxon's two-sided p and the rank-biserial correlation. Zeros are left out.

    scipy's test is exact only without tied ranks, and its approximation for them claims too much.
    """
    from scipy import stats

    unequal = differences[differences != 0]
    if not len(unequal):
        return 1.0, 0.0
    ranks = np.rint(2 * stats.rankdata(np.abs(unequal))).astype(int)
    ranks //= np.gcd.reduce(ranks)
    total, above = int(ranks.sum()), int(ranks[unequal > 0].sum())
    smaller = min(above, total - above)
    if len(ranks) <= MAX_EXACT_PAIRS:
        tail = _chance_of_at_most(smaller, ranks)
    else:
        tail = float(stats.norm.cdf(smaller + 0.5, total / 2, np.linalg.norm(ranks) / 2))
    return min(2 * tail, 1.0), (2 * above - total) / total


def _chance_of_at_most(limit: int, ranks: Integers) -> float:
    """Return the share of all subsets of the ranks that add up to at most `limit`."""
    ways = np.zeros(limit + 1)
    ways[0] = 1
    reach = 1
    for rank in np.sort(ranks[ranks <= limit]):
        reach = min(reach + rank, limit + 1)
        ways[rank:reach] += ways[: reach - rank]
    return math.ldexp(ways.sum(), -len(ranks))


def rank_sum(values: Array, others: Array, resolution: float) -> tuple[float, float]:
    """Return the two-sided p of the rank-sum test, and the rank-biserial correlation."""
    from scipy import stats

    ranks = dense_ranks(np.concatenate([values, others]), resolution)
    if not ranks.any():
        return 1.0, 0.0
    exact = len(set(ranks)) == len(ranks) and max(len(values), len(others)) <= MAX_EXACT_RUNS
    ours, theirs = np.split(ranks, [len(values)])
    test = stats.mannwhitneyu(ours, theirs, method="exact" if exact else "asymptotic")
    return float(test.pvalue), 2 * float(test.statistic) / (len(values) * len(others)) - 1


def t_test(differences: Array, alpha: float) -> tuple[float, Estimate]:
    """Return the two-sided p of the paired t-test, and the mean difference."""
    summary = summarize(differences)
    if not math.isfinite(summary.deviation):
        return NAN, Estimate(summary.mean)
    # It is Welch's test against a sample with no spread.
    return welch(summary.mean, [summary.deviation, 0], [len(differences), 2], alpha)


def welch(
    gap: float, spreads: list[float], counts: Sequence[float], alpha: float
) -> tuple[float, Estimate]:
    """Return the two-sided p of Welch's (1947) test for a gap between two means, and its interval.

    `spreads` and `counts` are the deviations and the sizes of the two samples.
    """
    from scipy import stats

    if not (scale := max(spreads)):  # t is 0/0 or infinite
        return float(gap == 0), Estimate(gap, (gap, gap))
    variances = np.divide(spreads, scale) ** 2 / counts
    freedom = variances.sum() ** 2 / (variances**2 / np.subtract(counts, 1)).sum()
    error = math.sqrt(variances.sum())
    margin = float(stats.t.isf(alpha / 2, freedom)) * error * scale
    p = 2 * float(stats.t.sf(abs(gap) / scale / error, freedom))
    return p, Estimate(gap, (gap - margin, gap + margin))


def median_interval(differences: Array, alpha: float) -> Estimate:
    """Return the median, with an interval from order statistics that assumes no distribution."""
    from scipy import stats

    test: Any = stats.quantile_test(differences)
    low, high = test.confidence_interval(1 - alpha)
    return Estimate(median(differences), (float(low), float(high)))


def holm(p_values: Sequence[float] | Array) -> list[float]:
    """Return Holm's step-down adjustment. A NaN stands for a test that was not made."""
    p = np.array(p_values, dtype=float)
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    p[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return [float(each) for each in p]


def pairs_needed(tests: int, alpha: float) -> int:
    """With n pairs, Wilcoxon's p is at least 2 / 2ⁿ, and Holm's correction multiplies it."""
    return math.floor(math.log2(2 * tests) - math.log2(alpha)) + 1


def regression(x: Array, y: Array) -> Line:
    """Return the least-squares line through the finite points, if they determine one."""
    from scipy import stats

    finite = np.isfinite(y)
    x, y = x[finite], y[finite]
    if len(x) < 3 or np.ptp(x) == 0:
        return Line()
    scale = _scale(y)
    if np.ptp(y / scale) <= TIE:
        return Line(0.0, float(y[0]))
    fit = stats.linregress(x, y / scale)
    slope, intercept = float(fit.slope) * scale, float(fit.intercept) * scale
    return Line(slope, intercept, float(fit.rvalue), float(fit.pvalue))


def ranks(table: Array) -> tuple[Array, float]:
    """Rank (problems, variants) within each problem; also return the p of Friedman's test."""
    from scipy import stats

    ranked = np.array([stats.rankdata(dense_ranks(row)) for row in table], dtype=float)
    if len(ranked) < 2 or ranked.shape[1] < 3:
        return ranked, NAN
    if np.ptp(ranked) == 0:
        return ranked, 1.0
    return ranked, float(stats.friedmanchisquare(*ranked.T).pvalue)


def dense_ranks(values: Array, resolution: float = 0.0) -> Array:
    """Rank from 0 without gaps. Neighbours that differ by under `resolution` share a rank."""
    order = np.argsort(values)
    counts = np.zeros(len(values))
    rises = differences(values[order[1:]], values[order[:-1]], resolution) != 0
    counts[order[1:]] = np.cumsum(rises)
    return counts


def lexical_ranks(table: Array, resolutions: Sequence[float]) -> Array:
    """Rank rows as `dense_ranks` does: by the first column, its ties by the second, and so on."""
    keys = [dense_ranks(*each) for each in zip(table.T, resolutions, strict=True)]
    return np.unique(np.transpose(keys), axis=0, return_inverse=True)[1].astype(float).ravel()


def _scale(values: Array) -> float:
    """Return a power of two to divide by, since the square of a result like 1e-170 underflows."""
    largest = np.abs(values[np.isfinite(values)]).max(initial=0.0)
    return math.ldexp(1.0, math.frexp(largest)[1] - 1) if largest else 1.0
