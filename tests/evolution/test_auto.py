import numpy as np
import pytest
from scipy.optimize import LinearConstraint

import swarmkit
from swarmkit import Choice, Integer, Real

DIM = 8
BOX = [(-5, 5)] * DIM
CENTRE = np.random.default_rng(0).uniform(-3, 3, DIM)
TURN = np.linalg.qr(np.random.default_rng(1).normal(size=(DIM, DIM)))[0]


def turned(x):
    return (x - CENTRE) @ TURN


def ellipsoid(x, power=3):
    return turned(x) ** 2 @ np.logspace(0, power, DIM)


def run(function, bounds=BOX, seed=0, **options):
    return swarmkit.minimize(function, bounds, vectorized=True, seed=seed, **options)


# Each budget is too small for CMA-ES alone, or else the part that a descent cannot do is tested.
@pytest.mark.parametrize(
    ("function", "budget"),
    [
        pytest.param(lambda x: 1000 + ellipsoid(x, 8), 800, id="narrow valley"),
        pytest.param(lambda x: 1000 + np.abs(turned(x)).sum(-1), 8000, id="creases"),
        pytest.param(lambda x: 1000 + np.floor(ellipsoid(x)), 8000, id="steps"),
        pytest.param(
            lambda x: np.where(x[:, 0] > CENTRE[0] + 0.1, np.nan, 1000 + ellipsoid(x)),
            8000,
            id="partly NaN",
        ),
    ],
)
def test_it_solves_one_basin(function, budget):
    assert run(function, max_evals=budget, target=1000 + 1e-7).success


@pytest.mark.parametrize(
    ("spec", "budget"),
    [
        ("rastrigin(dim=10, shift=true)", 2500),
        ("schwefel(dim=10, shift=true)", 2500),
        ("rosenbrock(dim=10, shift=true, rotate=true)", 20_000),
        ("ackley(dim=10, shift=true, rotate=true)", 20_000),
        ("rastrigin(dim=1, shift=true)", 200),
        ("sphere(dim=1000, shift=true)", 6000),
    ],
)
def test_it_solves_standard_functions(spec, budget):
    problem = swarmkit.problem(spec)
    assert swarmkit.minimize(
        problem, max_evals=budget, target=problem.optimum + 1e-7, seed=0
    ).success


def test_many_basins_with_no_trend_get_many_descents():
    wells = np.random.default_rng(2).uniform(-4, 4, (30, DIM))

    def landscape(x):
        return (((x[:, None] - wells) ** 2).sum(-1) + np.linspace(0, 3, 30)).min(-1)

    assert sum(run(landscape, seed=seed, target=1e-8).success for seed in range(4)) >= 3


def test_limited_memory_follows_a_valley_in_many_dimensions():
    weights = np.logspace(0, 2, 300)

    def chained(x):
        return (x - 1) ** 2 @ weights + (np.diff(x) ** 2).sum(-1)

    assert run(chained, [(-5, 5)] * 300, max_evals=40_000, target=1e-6).success


def test_a_descent_slides_along_walls():
    beyond = 2.5 * CENTRE
    hessian = TURN @ np.diag(np.logspace(0, 2, DIM)) @ TURN.T
    result = run(lambda x: (((x - beyond) @ hessian) * (x - beyond)).sum(-1), max_evals=500)
    slope, held = hessian @ (result.x - beyond), np.abs(result.x) == 5
    assert held.any()
    assert (slope * result.x)[held].max() < 0
    assert np.abs(slope[~held]).max() < 1e-4


def test_it_gets_below_the_noise():
    rng = np.random.default_rng(0)
    result = run(lambda x: ellipsoid(x, 0) + rng.normal(size=len(x)), max_evals=5000)
    assert ellipsoid(result.x, 0) < 0.5


@pytest.mark.parametrize("function", [ellipsoid, lambda x: np.floor(ellipsoid(x))])
def test_a_budget_too_large_for_the_surrogate_beats_random_search(function):
    def median(optimizer):
        runs = [run(function, seed=s, optimizer=optimizer, max_evals=250) for s in range(7)]
        return np.median([result.fun for result in runs])

    assert median("auto") < median("random") / 2


def test_mixed_and_fixed_variables():
    def cost(rate, depth, kind, fixed, share):
        penalty = {"a": 0.6, "b": 0, "c": 0.3}[kind] * (1 + share)
        return (
            (np.log10(rate) + 3) ** 2 + (depth - 7) ** 2 / 50 + penalty + (share - depth / 20) ** 2
        )

    bounds = {
        "rate": Real(1e-6, 1, log=True),
        "depth": Integer(1, 12),
        "kind": Choice(["a", "b", "c"]),
        "fixed": (2, 2),
        "share": (0, 1),
    }
    result = swarmkit.minimize(cost, bounds, max_evals=1000, target=1e-10, seed=0)
    assert result.success
    assert (result.params["depth"], result.params["kind"], result.params["fixed"]) == (7, "b", 2)


def test_coupled_integers():
    goal = np.rint(5 * CENTRE)
    result = run(lambda x: ellipsoid(x - goal + CENTRE, 2), [Integer(-30, 30)] * DIM, target=1e-9)
    assert result.x.tolist() == goal.tolist()


# The published optima, to the digits that are usually quoted.
@pytest.mark.parametrize(
    ("name", "optimum"),
    [("pressure-vessel", 6059.714), ("tension-spring", 0.012665), ("welded-beam", 1.724852)],
)
def test_the_designs(name, optimum):
    for seed in range(2):
        assert swarmkit.minimize(name, max_evals=50_000, target=1.001 * optimum, seed=seed).success
    assert swarmkit.problem(name).optimum == pytest.approx(optimum, rel=3e-5)


def test_an_equality():
    equality = LinearConstraint([1, 1, 0, 0, 0], 2, 2)
    result = run(lambda x: (x * x).sum(-1), BOX[:5], constraints=equality, max_evals=300)
    assert result.success
    assert result.fun == pytest.approx(2, abs=1e-6)


@pytest.mark.parametrize("limit", [{"max_epochs": 30}, {"max_time": 60, "target": 1e-8}])
def test_it_needs_no_budget_of_evaluations(limit):
    assert run(ellipsoid, **limit).fun <= 1e-8


@pytest.mark.parametrize("spec", ["rastrigin(dim=10, rotate=true)", "welded-beam"])
def test_epochs_are_short_and_points_come_in_batches(spec, monkeypatch):
    problem, batches = swarmkit.problem(spec), []
    evaluate = type(problem).evaluate
    monkeypatch.setattr(
        type(problem), "evaluate", lambda self, x: batches.append(len(x)) or evaluate(self, x)
    )
    result = swarmkit.minimize(problem, max_evals=8000, seed=0)
    assert np.diff(result.history_nfev).max() < 700
    assert batches.count(1) < 0.3 * result.nfev


def test_a_guess_in_the_right_basin_is_used():
    problem = swarmkit.problem("rastrigin(dim=10, shift=true, rotate=true)")
    assert swarmkit.minimize(problem, x0=problem.optimum_x + 0.03, max_evals=400, seed=0).fun < 1e-8


@pytest.mark.parametrize("spec", ["rastrigin(dim=2, rotate=true)", "pressure-vessel"])
def test_resuming_in_any_kind_of_turn_changes_nothing(spec, tmp_path):
    options = {"max_evals": 9000, "seed": 1}
    unbroken = swarmkit.minimize(spec, **options)
    for pause in [*range(0, unbroken.nit, unbroken.nit // 15), None]:
        resumed = swarmkit.minimize(
            spec, checkpoint=tmp_path / "run", callback=lambda r, at=pause: r.nit == at, **options
        )
    assert resumed.history_nfev.tolist() == unbroken.history_nfev.tolist()
    assert resumed.history.tolist() == unbroken.history.tolist()


def test_a_budget_of_a_few_gradients_is_spent_on_them():
    result = swarmkit.minimize(
        lambda x: ((x - 1.3) ** 2).sum(), [(-5, 5)] * 30, max_evals=100, seed=0
    )
    assert result.fun < 1e-6


def test_bounds_that_stand_for_none_do_not_set_the_scale():
    def valley(x):
        return 100 * (x[1] - x[0] ** 2) ** 2 + (1 - x[0]) ** 2

    assert swarmkit.minimize(valley, [(-1e10, 1e10)] * 2, x0=[0, 0], seed=0).fun < 1e-10
