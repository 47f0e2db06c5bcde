"""From a variant's runs to a verdict: against another variant's, or against a reference."""

import collections
import decimal
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, Self

import attrs
import numpy as np

from swarmkit._arrays import Array
from swarmkit.study._analysis import statistics
from swarmkit.study._analysis.data import Data, Standing
from swarmkit.study._analysis.statistics import NAN, Estimate
from swarmkit.study._storage.records import Quoted

NO_EVIDENCE, NOT_TESTED = "no evidence", "not tested"
# A tiebreak is scaled by this, so that it ranks below every real difference.
_NEGLIGIBLE = 1e-200
# A variant has solved a problem if at least this share of its runs did, and none failed.
_MOST_RUNS = 0.75
# Papers print a mean with at least so many digits.
_PRINTED_DIGITS = 3
_OPPOSITES = {"better": "worse", "worse": "better"}


@attrs.frozen(kw_only=True)
class Comparison:
    """One variant against a baseline or a reference, on one problem and one measure.

    Differences are the variant's value minus the other, seed by seed, and a failed run has the
    worst value. What cannot be worked out is NaN. Intervals have the confidence 1 − `alpha`, and
    are not corrected. Results that were not made here have no pairs, so they are compared as
    groups: a published mean by Welch's test, and runs by the rank-sum test.

    Attributes:
        problem: The name of the problem.
        variant: The name of the variant.
        baseline: The name of the other variant; None for a reference.
        measure: What is compared, such as "fun".
        verdict: "better", "worse" or "no evidence"; "higher" or "lower" if neither way is better.
            Where no test is sound, as against a reference that is a bare number, "not tested".
        p: The p that the verdict rests on, after Holm's (1979) correction.
        solved: Whether there is no evidence of a difference, and both sides solve the problem in
            three of four runs and fail in none. The measure "nfev_to_solve" tells which is faster.
        pairs: How many seeds both sides have a value for; between groups, the runs made here.
        failed: In how many of them the variant's run failed.
        baseline_failed: In how many the other variant's did.
        lower: In how many pairs the variant's value is the lower one.
        higher: In how many it is the higher one.
        median: The variant's median.
        baseline_median: The other side's median.
        median_difference: The median of the differences.
        median_interval: Its confidence interval, from order statistics.
        mean_difference: The mean of the differences.
        mean_interval: Its confidence interval, from Student's t distribution.
        effect: The rank-biserial correlation: −1 if the variant is always lower, 1 if always
            higher.
        p_wilcoxon: The two-sided p of the signed-rank or the rank-sum test (Wilcoxon, 1945).
        p_wilcoxon_holm: The same after Holm's correction.
        p_t: The two-sided p of the paired t-test, or of Welch's between groups.
        p_t_holm: The same after Holm's correction.

    >>> from swarmkit.study import Study
    >>> study = Study("sphere(dim=2)", {"swarm": "pso"}, seeds=6, epochs=5)
    >>> (comparison,) = study.run("out", workers=1, report=False).comparisons(against=1000)
    >>> comparison.verdict, comparison.lower, comparison.p_wilcoxon
    ('better', 6, 0.03125)
    """

    problem: str
    variant: str
    baseline: str | None
    measure: str
    verdict: str
    p: float
    solved: bool
    pairs: int
    failed: int
    baseline_failed: int = 0
    lower: int = 0
    higher: int = 0
    median: float
    baseline_median: float = NAN
    median_difference: float = NAN
    median_interval: tuple[float, float] = (NAN, NAN)
    mean_difference: float
    mean_interval: tuple[float, float]
    effect: float = NAN
    p_wilcoxon: float = NAN
    p_wilcoxon_holm: float = NAN
    p_t: float
    p_t_holm: float = NAN


def mirrored(each: Comparison) -> Comparison:
    """Return a comparison of two variants as the baseline sees it."""
    return attrs.evolve(
        each,
        variant=str(each.baseline),
        baseline=each.variant,
        verdict=_OPPOSITES.get(each.verdict, each.verdict),
        failed=each.baseline_failed,
        baseline_failed=each.failed,
        lower=each.higher,
        higher=each.lower,
        median=each.baseline_median,
        baseline_median=each.median,
        median_difference=-each.median_difference,
        median_interval=(-each.median_interval[1], -each.median_interval[0]),
        mean_difference=-each.mean_difference,
        mean_interval=(-each.mean_interval[1], -each.mean_interval[0]),
        effect=-each.effect,
    )


class Reference(NamedTuple):
    """A bare number; an exact value, with a deviation of 0; or the published mean of some runs."""

    value: float
    deviation: float | None
    runs: float | None

    @classmethod
    def of(cls, stated: Mapping[str, float], measure: str) -> Self:
        """Read it from what `stated_values` returns."""
        return cls(stated[measure], stated.get(f"{measure}.std"), stated.get(f"{measure}.runs"))


class Side(NamedTuple):
    """One side of a comparison: its name, and by seed the value and the standing of each run."""

    name: str | None
    values: dict[int, float]
    standings: dict[int, Standing]

    @classmethod
    def of(cls, data: Data, problem: str, variant: str, measure: str) -> Self:
        cell = problem, variant, measure
        return cls(variant, data.by_seed(*cell), data.standings(*cell))

    def arrays(self, seeds: Iterable[int]) -> tuple[Array, Array]:
        """Return these runs' values, and a row of theirs for each field of `Standing`."""
        values, standings = zip(*((self.values[s], self.standings[s]) for s in seeds), strict=True)
        return np.array(values, dtype=float), np.array(standings, dtype=float).T


@attrs.frozen
class Judge:
    """Compares two sides on one problem and measure.

    Its verdicts only give the direction, until `corrected` has looked at their p.
    """

    problem: str
    measure: str
    better: str | None
    """Either "lower" or "higher", or None if neither way is."""
    alpha: float
    resolution: float = 0.0
    """That of the problem, if the measure is the final value or its error."""
    solvable: bool = False
    """Whether a loss of 0 then means that the known optimum was reached."""

    @classmethod
    def of(cls, data: Data, problem: str, measure: str) -> Self:
        judge = cls(problem, measure, data.better(measure), data.manifest.alpha)
        if not data.is_final(measure):
            return judge
        known = data.problems[problem].optimum is not None
        return attrs.evolve(judge, resolution=data.resolution(problem), solvable=known)

    def paired(self, ours: Side, theirs: Side) -> Comparison:
        """Test the runs of the seeds that both sides have."""
        seeds = [seed for seed in ours.values if seed in theirs.values]
        values, (failed, violations, losses, tiebreaks) = ours.arrays(seeds)
        others, (their_failed, their_violations, their_losses, their_ties) = theirs.arrays(seeds)
        gaps = statistics.differences(losses, their_losses, self.resolution)
        # A violation, and above all a failure, decides a pair by no stated amount.
        for pair in ((violations, their_violations), (failed, their_failed)):
            decisive = statistics.differences(*pair)
            gaps = np.where(decisive != 0, np.copysign(np.inf, decisive), gaps)
        nearer = _NEGLIGIBLE * statistics.differences(tiebreaks, their_ties)
        differences, ranked = self._sign * gaps, self._sign * np.where(gaps == 0, nearer, gaps)
        p_wilcoxon, effect = statistics.signed_rank(ranked)
        p_t, mean = statistics.t_test(differences, self.alpha)
        median = statistics.median_interval(differences, self.alpha)
        return Comparison(
            problem=self.problem,
            variant=str(ours.name),
            baseline=theirs.name,
            measure=self.measure,
            verdict=self._way(effect),
            p=p_wilcoxon,
            solved=self._solve(losses, their_losses) and not (failed.any() or their_failed.any()),
            pairs=len(seeds),
            failed=int(failed.sum()),
            baseline_failed=int(their_failed.sum()),
            lower=int((ranked < 0).sum()),
            higher=int((ranked > 0).sum()),
            median=statistics.median(values),
            baseline_median=statistics.median(others),
            median_difference=median.value,
            median_interval=median.interval,
            mean_difference=mean.value,
            mean_interval=mean.interval,
            effect=effect,
            p_wilcoxon=p_wilcoxon,
            p_t=p_t,
        )

    def unpaired(self, ours: Side, theirs: Side, quoted: Quoted) -> Comparison:
        """Test runs against results from elsewhere, as far as their printed digits allow."""
        values, (failed, violations, losses, _) = ours.arrays(ours.values)
        losses = np.where(violations > 0, np.inf, losses)
        their_losses = np.array([each.loss for each in theirs.standings.values()])
        p_t, mean = self._welch(losses, their_losses, quoted)
        by_means = Comparison(
            problem=self.problem,
            variant=str(ours.name),
            baseline=theirs.name,
            measure=self.measure,
            verdict=self._way(mean.value),
            p=p_t,
            solved=self._solve(losses, their_losses) and not failed.any(),
            pairs=len(losses),
            failed=int(failed.sum()),
            median=statistics.median(values),
            mean_difference=mean.value,
            mean_interval=mean.interval,
            p_t=p_t,
        )
        if quoted.is_mean:
            return by_means
        # Runs that end in the same local optimum would otherwise differ by their rounding alone.
        digits, offset = max(map(_digits, quoted.values)), quoted.optimum
        rounded = np.array([float(f"{loss + offset:.{digits}g}") - offset for loss in losses])
        rounded[losses == 0] = 0
        p, effect = statistics.rank_sum(rounded, their_losses, self.resolution)
        return attrs.evolve(
            by_means,
            verdict=self._way(effect),
            p=p,
            baseline_median=statistics.median(np.array([*theirs.values.values()])),
            median_difference=statistics.median(losses) - statistics.median(their_losses),
            effect=effect,
            p_wilcoxon=p,
        )

    def _welch(self, losses: Array, others: Array, quoted: Quoted) -> tuple[float, Estimate]:
        finite = losses[np.isfinite(losses)]
        ours, theirs = statistics.summarize(finite), statistics.summarize(others)
        spread = theirs.deviation if quoted.deviation is None else quoted.deviation
        if not np.isfinite(spreads := [ours.deviation, spread]).all():
            return NAN, Estimate()
        gap, rounding = ours.mean - theirs.mean, 0.0
        if quoted.is_mean and (printed := quoted.values[0]):
            last_place = decimal.Decimal(repr(printed)).adjusted() + 1 - _digits(printed)
            rounding = 0.5 * 10.0**last_place
        if abs(gap) <= max(rounding, self.resolution):
            gap = 0.0
        counts = [len(finite), quoted.runs]
        p, mean = statistics.welch(self._sign * gap, spreads, counts, self.alpha)
        if len(finite) < len(losses):  # beside failed or infeasible runs, the rest can only lose
            return p if gap > 0 else 1.0, Estimate(self._sign * math.inf)
        return p, mean

    def _solve(self, *sides: Array) -> bool:
        most = (len(losses) and np.mean(losses == 0) >= _MOST_RUNS for losses in sides)
        return self.solvable and all(most)

    @property
    def _sign(self) -> int:
        return -1 if self.better == "higher" else 1

    def _way(self, direction: float) -> str:
        way = "lower" if direction < 0 else "higher"
        if self.better is None:
            return way
        return "better" if way == self.better else "worse"


def between(data: Data, measure: str, cells: Iterable[tuple[str, str, str]]) -> list[Comparison]:
    """For each problem, variant and baseline, compare the two if at least one was run here."""
    found = []
    for problem, *pair in cells:
        judge, quoted = Judge.of(data, problem, measure), data.problems[problem].quoted
        first, second = (Side.of(data, problem, name, measure) for name in pair)
        if not (first.values and second.values) or all(name in quoted for name in pair):
            continue
        if pair[0] in quoted:
            found.append(mirrored(judge.unpaired(second, first, quoted[pair[0]])))
        elif pair[1] in quoted:
            found.append(judge.unpaired(first, second, quoted[pair[1]]))
        elif first.values.keys() & second.values.keys():
            found.append(judge.paired(first, second))
    return _corrected_in_families(data, found)


def to_references(
    data: Data, measure: str, references: Mapping[str, Reference]
) -> list[Comparison]:
    """Compare every variant with the reference of each of these problems."""
    found = [
        _to_reference(data, Judge.of(data, problem, measure), ours, reference)
        for problem, reference in references.items()
        for variant in data.variants
        if (ours := Side.of(data, problem, variant, measure)).values
    ]
    return _corrected_in_families(data, found)


def _to_reference(data: Data, judge: Judge, ours: Side, reference: Reference) -> Comparison:
    value, deviation, runs = reference
    fixed = {  # each run may have had an optimum of its own
        run.seed: Standing(False, 0.0, data.loss(run, judge.measure, value))
        for run in data.records[judge.problem, str(ours.name)]
    }
    if runs:
        quoted = Quoted(values=[value], runs=int(runs), deviation=deviation)
        return judge.unpaired(ours, Side(None, {}, fixed), quoted)
    fixed = dict.fromkeys(ours.values, Standing(False, 0.0, 0.0)) | fixed  # for the failed runs
    each = judge.paired(ours, Side(None, dict.fromkeys(fixed, value), fixed))
    if deviation is None:  # it may be a mean, and no test is sound without its spread
        return attrs.evolve(each, p=NAN, p_wilcoxon=NAN, p_t=NAN)
    if abs(each.effect) == 1:
        return each
    # Most skewed runs lie on one side of their own mean, so ranks alone prove nothing.
    if np.sign(each.mean_difference) != np.sign(each.effect):
        return attrs.evolve(each, p=1.0)
    return each if math.isinf(each.mean_difference) else attrs.evolve(each, p=max(each.p, each.p_t))


def _corrected_in_families(data: Data, comparisons: Iterable[Comparison]) -> list[Comparison]:
    families = collections.defaultdict(list)
    for each in comparisons:
        families[each.problem if data.manifest.correction == "problem" else ""].append(each)
    return [each for family in families.values() for each in corrected(family, data.manifest.alpha)]


def corrected(family: Sequence[Comparison], alpha: float) -> Iterator[Comparison]:
    """Correct each p for the number of comparisons, and keep the verdicts that still hold."""
    columns = np.transpose([(each.p, each.p_wilcoxon, each.p_t) for each in family])
    for each, p, p_wilcoxon, p_t in zip(family, *map(statistics.holm, columns), strict=True):
        each = attrs.evolve(each, p=p, p_wilcoxon_holm=p_wilcoxon, p_t_holm=p_t)
        if p < alpha:
            yield attrs.evolve(each, solved=False)
        else:
            yield attrs.evolve(each, verdict=NOT_TESTED if math.isnan(p) else NO_EVIDENCE)


def _digits(value: float) -> int:
    """Return how many digits a number from elsewhere was printed with."""
    return max(len(decimal.Decimal(repr(value)).normalize().as_tuple().digits), _PRINTED_DIGITS)
