"""Each statistic against a published value, a hand-worked one, or a slow and obvious version."""

import itertools
import math
import statistics as plain

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013
from scipy import stats

from swarmkit.study import Curve, Study, Variant
from swarmkit.study._analysis import statistics
from swarmkit.study._analysis.comparison import Judge, Side, corrected
from swarmkit.study._analysis.data import Standing
from swarmkit_pso import SwarmHook

# Student's sleep data, from "The Probable Error of a Mean".
DRUG_1 = np.array([0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0])
DRUG_2 = np.array([1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4])
# Darwin's differences in the height of maize, as Fisher gives them in "The Design of Experiments".
MAIZE = np.array([49, -67, 8, 16, 6, 23, 28, 41, 14, 29, 56, 24, 75, 60, -48.0])


def judged(pairs, better="lower"):
    def side(values):
        sign = -1 if better == "higher" else 1
        standings = [Standing(False, 0, sign * value) for value in values]
        return Side("v", dict(enumerate(values)), dict(enumerate(standings)))

    judge = Judge("p", "fun", better, 0.05)
    return [*corrected([judge.paired(side(ours), side(theirs)) for ours, theirs in pairs], 0.05)]


def compared(values, others, better="lower"):
    return judged([(values, others)], better)[0]


@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_the_summary_matches_the_standard_librarys(scale):
    values = list(DRUG_1 * scale)
    expected = [f(values) for f in (min, plain.median, plain.mean, max, plain.stdev)]
    assert list(statistics.summarize(np.array(values))) == approx(expected, rel=1e-14, abs=0)


@pytest.mark.parametrize("scale", [1, 1e-200])
def test_students_own_example(scale):
    result = compared(DRUG_1 * scale, DRUG_2 * scale)
    assert result.p_t == approx(0.002833, abs=1e-6)
    assert result.mean_difference / scale == approx(-1.58)
    assert [end / scale for end in result.mean_interval] == approx([-2.4598858, -0.7001142])
    # Nine differences below zero and one tie: two of the 2⁹ patterns of signs are so extreme.
    assert (result.lower, result.higher, result.effect) == (9, 0, -1)
    assert result.p_wilcoxon == approx(2 / 2**9)
    assert result.verdict == "better"


def test_darwins_maize():
    result = compared(MAIZE, np.zeros(15))
    assert result.p_wilcoxon == approx(0.04126, abs=1e-5)
    assert result.p_t == approx(0.0497, abs=1e-4)
    assert result.effect == approx((96 - 24) / 120)
    # For 15 pairs, tables of the sign test give the 4th and the 12th in order.
    assert (result.median_difference, result.median_interval) == (24, (8, 49))
    assert result.verdict == "worse"
    assert compared(MAIZE, np.zeros(15), "higher").verdict == "better"
    assert compared(MAIZE, np.zeros(15), None).verdict == "higher"


def midranks(values):
    return [sum(b < a for b in values) + (sum(b == a for b in values) + 1) / 2 for a in values]


@given(st.lists(st.integers(-3, 3), min_size=1, max_size=9))
def test_wilcoxon_with_ties_matches_a_count_of_all_signs(differences):
    unequal = [each for each in differences if each]
    ranks = midranks([abs(each) for each in unequal])
    seen = abs(sum(math.copysign(rank, each) for rank, each in zip(ranks, unequal, strict=True)))
    sums = [abs(sum(signed)) for signed in itertools.product(*((r, -r) for r in ranks))]
    expected = sum(each >= seen for each in sums) / len(sums)
    assert statistics.signed_rank(np.array(differences, dtype=float))[0] == approx(expected)


@pytest.mark.parametrize("pairs", [16, 31, 120, 501, 600])
def test_equal_differences_give_a_false_verdict_at_most_alpha_of_the_time(pairs):
    """All their ranks are tied, so the test must be the sign test."""
    false = 0.0
    for wins in range(max(0, pairs // 2 - 40), min(pairs, pairs // 2 + 40) + 1):
        p, _ = statistics.signed_rank(np.repeat([1.0, -1.0], [wins, pairs - wins]))
        assert p == approx(stats.binomtest(wins, pairs).pvalue, abs=1e-3 if pairs > 500 else 1e-12)
        false += stats.binom.pmf(wins, pairs, 0.5) * (p < 0.05)
    assert 0.02 < false <= 0.05


@pytest.mark.parametrize("pairs", [20, 51, 501])
def test_wilcoxon_without_ties_matches_scipys_exact_test(pairs):
    differences = np.random.default_rng(pairs).normal(0.1, 1, pairs)
    expected = stats.wilcoxon(differences, method="exact").pvalue
    assert statistics.signed_rank(differences)[0] == approx(
        expected, rel=0.01 if pairs > 500 else 1e-9
    )


def test_holm_by_hand():
    adjusted = statistics.holm([0.01, 0.04, math.nan, 0.03, 0.005, 0.9])
    assert adjusted == approx([0.04, 0.09, math.nan, 0.09, 0.025, 0.9], nan_ok=True)
    assert statistics.holm([0.6, 0.7]) == [1, 1]


def test_the_verdict_is_corrected_for_the_other_comparisons():
    zeros = np.zeros(15)
    first, _ = judged([(MAIZE, zeros), (zeros, zeros)])
    assert (first.p_wilcoxon_holm, first.p_t_holm) == (2 * first.p_wilcoxon, 2 * first.p_t)
    assert first.verdict == "no evidence"


def test_the_regression_on_anscombes_first_set():
    x = np.array([10, 8, 13, 9, 11, 14, 6, 4, 12, 7, 5.0])
    y = np.array([8.04, 6.95, 7.58, 8.81, 8.33, 9.96, 7.24, 4.26, 10.84, 4.82, 5.68])
    assert list(statistics.regression(x, y)) == approx([0.5001, 3.0001, 0.8164, 0.00217], rel=1e-3)
    assert math.isnan(statistics.regression(np.ones(11), y).slope)
    assert statistics.regression(x, np.ones(11)).slope == 0


def test_ranks_and_friedmans_test_by_hand():
    ranked, p = statistics.ranks(np.array([[1, 5, 9], [0.1, 0.3, 0.2], [-3, 0, np.inf], [7, 8, 9]]))
    assert ranked.sum(0).tolist() == [4, 9, 11]
    chi_squared = 12 / (4 * 3 * 4) * (4**2 + 9**2 + 11**2) - 3 * 4 * 4
    assert p == approx(math.exp(-chi_squared / 2))  # its tail with two degrees of freedom
    assert statistics.ranks(np.array([[0.3, 0.1 + 0.2, 0]]))[0].tolist() == [[2.5, 2.5, 1]]
    assert statistics.ranks(np.ones((2, 3)))[1] == 1


@pytest.mark.parametrize(
    ("values", "others", "verdict"),
    [
        ([1], [2], "no evidence"),
        ([3] * 30, [3] * 30, "no evidence"),
        ([0.1 + 0.2] * 30, [0.3] * 30, "no evidence"),
        ([np.inf] * 30, [np.inf] * 30, "no evidence"),
        ([1] * 5, [2] * 5, "no evidence"),
        ([1] * 6, [2] * 6, "better"),
        ([0] * 30, [1e-300] * 30, "better"),
        ([np.inf] * 30, range(30), "worse"),
        ([np.inf, 0], [0, np.inf], "no evidence"),
    ],
)
def test_awkward_samples(values, others, verdict):
    assert compared(values, others).verdict == verdict


@given(st.lists(st.tuples(st.floats(allow_nan=False), st.floats(allow_nan=False)), max_size=16))
def test_any_numbers_give_a_verdict_that_mirrors(pairs):
    values, others = np.array([*pairs, (0, 0)], dtype=float).T
    forward, backward = compared(values, others), compared(others, values)
    assert 0 <= forward.p_wilcoxon <= 1
    assert (forward.p_wilcoxon, forward.effect) == approx((backward.p_wilcoxon, -backward.effect))


def test_evaluations_to_a_target():
    curve = Curve(np.array([20.0, 60, 100]), np.array([5.0, 2, 1]))
    assert [curve.evaluations_to(target) for target in (9, 2, 1.5, 0)] == [20, 60, 100, None]
    assert curve.at(np.array([0, 20, 59, 500])).tolist() == [np.inf, 5, 5, 1]


@attrs.frozen
class Jitter(SwarmHook):
    """The same noise whatever `skip` is, but from other random numbers."""

    skip: int

    def adjust_velocity(self, run, swarm):
        run.random(self).uniform(self.skip)
        swarm.velocity += run.random(self).normal(swarm.velocity.shape[1:])


def test_variants_that_differ_only_by_chance_are_told_apart_at_the_nominal_rate(tmp_path):
    variants = {f"skip {n}": Variant("pso(particles=4)", [Jitter(n)]) for n in (1, 2)}
    trials, seeds = 300, 20
    study = Study("rastrigin(dim=2)", variants, seeds=trials * seeds, epochs=6, traces=False)
    runs = study.run(tmp_path, workers=1, report=False).runs
    first, second = np.array([run.fun for run in runs]).reshape(2, trials, seeds)
    assert (first != second).mean() > 0.8
    alarms = sum(
        compared(a, b).verdict != "no evidence" for a, b in zip(first, second, strict=True)
    )
    assert 5 <= alarms <= 27  # 15 are expected, and 99.8% of such counts lie within these
