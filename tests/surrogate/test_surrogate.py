"""The surrogate optimiser, as a caller sees it."""

import numpy as np
import pytest

import swarmkit
from swarmkit import Binary, Choice, Integer, Permutation, Real


def minimize(objective, bounds=None, max_evals=40, seed=0, **options):
    return swarmkit.minimize(
        objective, bounds, optimizer="surrogate", max_evals=max_evals, seed=seed, **options
    )


def valley(x):
    return (x[0] + x[1] - 1) ** 2 * 100 + (x[0] - x[1] + 2) ** 2 + 10 * (x[2] - 3) ** 2


def has_no_repeats(result):
    return len(np.unique(result.evaluations.x, axis=0)) == result.nfev


@pytest.mark.parametrize(
    ("shown", "tolerance"),
    [(float, 1e-8), (lambda value: float(f"{value:.3g}"), 1e-5), (np.sqrt, 1e-3)],
    ids=["exact", "three digits", "square root"],
)
def test_it_descends_a_slanted_valley(shown, tolerance):
    result = minimize(lambda x: shown(valley(x)), [(-5, 5)] * 3, 60)
    assert valley(result.x) < tolerance


def test_it_leaves_a_local_minimum():
    def two_wells(x):
        return min(x[0] ** 2, 3 * (x[0] - 4.6) ** 2 - 1)

    # The first point, the middle, is the minimum of the shallower well.
    runs = [minimize(two_wells, [(-5, 5)], 90, seed) for seed in range(5)]
    assert sum(result.fun < -0.999 for result in runs) >= 3


def test_it_searches_mixed_variables():
    def cost(width, count, metal, rate):
        price = {"tin": 2, "zinc": 1, "iron": 0, "gold": 3}[metal]
        return (width - count / 10) ** 2 + (count - 7) ** 2 / 10 + price + np.log(rate / 0.01) ** 2

    metals = Choice(["tin", "zinc", "iron", "gold"])
    bounds = {"width": (-5, 5), "count": Integer(0, 30), "metal": metals}
    result = minimize(cost, bounds | {"rate": Real(1e-5, 1, log=True)}, 70)
    assert result.fun < 0.01
    assert has_no_repeats(result)


@pytest.mark.parametrize("options", [{}, {"batch": 5}, {"asynchronous": True, "batch": 3}])
def test_it_visits_each_point_of_a_small_space_once(options):
    result = minimize(np.sum, [Integer(0, 3), Choice(range(11)), (2, 2)], 100, **options)
    assert result.nfev == 44
    assert has_no_repeats(result)
    assert "Every point" in result.message


@pytest.mark.parametrize(
    ("bounds", "count"),
    [
        (Permutation(1), 1),
        (Permutation(5), 120),
        ([Binary(2), Permutation(3), Choice([1, 2, 3])], 72),
    ],
)
def test_it_visits_each_ordering_and_subset_once(bounds, count):
    result = minimize(lambda x: x @ np.arange(len(x)), bounds, 200, batch=12)
    assert result.nfev == count
    assert has_no_repeats(result)


def test_it_finds_the_best_subset_of_a_sum():
    prices = np.linspace(-1, 1, 12)
    assert minimize(lambda x: x @ prices, Binary(12), 50).x.tolist() == [1] * 6 + [0] * 6


def test_it_meets_a_curved_equality():
    circle = {"type": "eq", "fun": lambda x: x[0] ** 2 + x[1] ** 2 - 1}
    result = minimize(lambda x: x[0] + x[1], [(-2, 3)] * 2, 50, constraints=circle)
    assert result.success
    assert result.fun == pytest.approx(-np.sqrt(2), abs=1e-4)


def test_among_many_equalities_it_models_one_that_is_missed_from_below():
    equalities = {"type": "eq", "fun": lambda x: np.append(np.zeros(40), x.sum() - 1.9)}
    result = minimize(lambda x: x @ x, [(0, 1)] * 2, 15, constraints=equalities)
    assert result.violation < 1e-3


def test_it_follows_inequalities_to_their_corner():
    limits = [lambda x: x[0] ** 2 - x[1], lambda x: x[0] + x[1] - 2]
    result = minimize(
        lambda x: (x[0] - 2) ** 2 + (x[1] - 1) ** 2, [(-5, 5)] * 2, constraints=limits
    )
    assert result.success
    assert result.x == pytest.approx([1, 1], abs=1e-4)


def test_it_learns_where_the_objective_fails():
    def fragile(x):
        if x[0] > -2:
            raise RuntimeError("diverged")
        return np.log1p(np.sum((x - [-3, 1, 1]) ** 2))

    result = minimize(fragile, [(-5, 5)] * 3, 60, on_error="skip")
    assert result.fun < 0.01
    assert result.nfail < 21  # 42 of as many random points would fail


@pytest.mark.parametrize("awkward", [1e308, np.inf, np.nan])
def test_a_huge_penalty_does_not_blind_it(awkward):
    result = minimize(lambda x: awkward if x[0] < 0 else (x - 2) @ (x - 2), [(-5, 5)] * 2, 50)
    assert result.fun < 1e-3


@pytest.mark.parametrize("value", [0.0, np.nan, -np.inf])
def test_it_goes_on_with_nothing_to_learn(value):
    result = minimize(lambda x: value, [(0, 1)] * 2)
    assert result.nfev == 40
    assert has_no_repeats(result)


def test_it_averages_noise():
    rng = np.random.default_rng(0)
    result = minimize(lambda x: (x - 1) @ (x - 1) + rng.normal(), [(-5, 5)] * 2, 80, noisy=True)
    assert np.linalg.norm(np.median(result.evaluations.x[30:60], axis=0) - 1) < 0.5


def test_prior_points_replace_the_initial_design():
    points = np.random.default_rng(0).uniform(-5, 5, (30, 3))
    result = minimize(valley, [(-5, 5)] * 3, 6, prior=(points, [valley(x) for x in points]))
    assert result.fun < 1e-3


def test_after_many_prior_points_it_still_learns_from_each_new_one():
    points = np.random.default_rng(0).uniform(-5, 5, (130, 3))
    result = minimize(valley, [(-5, 5)] * 3, 4, prior=(points, [valley(x) for x in points]))
    assert np.diff(result.history_nfev, prepend=0).tolist() == [1] * 4


def test_a_batch_is_one_epoch_of_different_points():
    result = minimize(valley, [(-5, 5)] * 3, 120, batch=6)
    assert np.bincount(result.evaluations.epoch).tolist() == [6] * 20
    assert has_no_repeats(result)
    assert result.fun < 1e-4


def test_it_proposes_around_pending_points():
    options = {"optimizer": "surrogate", "max_evals": 80, "seed": 0}
    search = swarmkit.AskTell([(-5, 5)] * 3, asynchronous=True, batch=4, **options)
    out = list(search.ask(4))
    while out:
        point = out.pop(0)
        search.tell([valley(point)], points=[point])
        out += [] if search.done else list(search.ask(1))
    assert has_no_repeats(search.result)
    assert search.result.fun < 1e-3


def test_it_improves_on_its_design_with_many_variables():
    result = minimize(lambda x: (x - 1) @ (x - 1), [(-5, 5)] * 60, 110)
    assert result.fun < 0.8 * result.evaluations.fun[:61].min()
