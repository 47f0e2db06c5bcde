"""What every general optimiser must bear, with any warning counted as a failure.

Random search is the control: where it could pass too, a test would show nothing of the search.
"""

import subprocess
import sys

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import swarmkit
import swarmkit.testing
from swarmkit import Choice, Integer

pytestmark = pytest.mark.filterwarnings("error")

OPTIMIZERS = ["auto", "cmaes", "de"]
NEEDLE = np.array([0.6, -0.3, 0.2])  # it meets the constraint below


def distance(x):
    return ((x - NEEDLE) ** 2).sum(-1)


# Each has its minimum at the needle, and tells nothing but what a search can follow there.
ODD_VALUES = {
    "near overflow": lambda x: 1e308 * (distance(x) / 16 - 1.5),
    "near underflow": lambda x: 1e-300 * distance(x),
    "mostly NaN": lambda x: np.where(distance(x) < 0.5, distance(x), np.nan),
    "mostly flat": lambda x: np.minimum(distance(x), 0.5),
    "unbounded": lambda x: np.where(distance(x) < 1e-4, -np.inf, distance(x)),
}
UNEVEN = [(0, 1e-12), (1e9, 1e9 + 1), (-1e150, 1e150), Integer(-(10**9), 10**9)]
constrained = pytest.mark.parametrize(
    "constraints", [(), lambda x: x[:, 1] - x[:, 0]], ids=["free", "bound"]
)


def solve(objective, optimizer, bounds=((-1, 1),) * 3, **options):
    options = {"optimizer": optimizer, "vectorized": True, "max_evals": 600, "seed": 0} | options
    return swarmkit.minimize(objective, bounds, **options)


@pytest.mark.parametrize("optimizer", [*OPTIMIZERS, "random"])
@pytest.mark.parametrize("name", ODD_VALUES)
@constrained
def test_odd_values_lead_where_chance_does_not(optimizer, name, constraints):
    result = solve(ODD_VALUES[name], optimizer, constraints=constraints)
    assert result.nfev == 600
    assert (distance(result.x) < 1e-4) == (optimizer != "random")


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize(
    "objective",
    [lambda x: 0 * x[:, 0], lambda x: np.nan * x[:, 0], lambda x: 1e308 * np.sin(50 * x.sum(-1))],
    ids=["flat", "all NaN", "huge jumps"],
)
@constrained
def test_with_nothing_to_follow_it_spends_the_budget_on_new_points(
    optimizer, objective, constraints
):
    result = solve(objective, optimizer, constraints=constraints)
    assert result.nfev == 600
    assert len(np.unique(result.evaluations.x, axis=0)) > 500


@pytest.mark.parametrize("optimizer", [*OPTIMIZERS, "random"])
def test_uneven_ranges_are_searched_alike(optimizer):
    def shares(x):
        return ((x - [0, 1e9, 0, 0]) / [1e-12, 1, 1e150, 1e9] - 0.3) ** 2

    result = solve(lambda x: shares(x).sum(-1), optimizer, UNEVEN, max_evals=900)
    assert (result.fun < 1e-4) == (optimizer != "random")


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize(
    ("bounds", "points", "best"),
    [
        ([(2, 2), Integer(3, 3)], 1, [2, 3]),
        ([Integer(3, 3)], 1, [3]),
        ([Choice(["a", "b"])], 2, [0]),
    ],
)
def test_spaces_of_one_or_two_points(optimizer, bounds, points, best):
    result = solve(lambda x: x.sum(-1), optimizer, bounds, noisy=False)
    assert (result.success, result.x.tolist()) == (True, best)
    assert result.nfev == (points if optimizer == "auto" else 600)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_the_units_of_the_objective_do_not_matter(optimizer, scale):
    def bowl(x):
        return scale * ((x - 0.3) ** 2).sum(-1)

    result = solve(bowl, optimizer, [(-1, 1)] * 2, max_evals=1500)
    assert result.x == pytest.approx([0.3, 0.3], abs=1e-6)


@pytest.mark.parametrize("optimizer", [*OPTIMIZERS, "random"])
def test_hooks_suit_it(optimizer):
    restarts = []

    class Listen(swarmkit.Hook):
        def restart_run(self, run, where):
            restarts.append(run.epoch)

    options = {"optimizer": optimizer, "max_evals": 900, "seed": 0}
    patience = 1 if optimizer == "auto" else 8  # auto soon begins a new search by itself
    hooks = ["local-search(every=5)", f"restart(patience={patience})", Listen()]
    assert swarmkit.minimize("quadric(dim=4, shift=true)", hooks=hooks, **options).fun < 1e-8
    assert restarts


@pytest.mark.parametrize(
    "spec", ["cmaes(diagonal=true)", "bbob(function=21, dim=3)", "tension-spring"]
)
def test_conformance(spec):
    swarmkit.testing.check(spec)


def test_loading_the_plugins_imports_neither_scipy_nor_ioh():
    code = (
        "import sys, swarmkit_benchmarks, swarmkit_evolution, swarmkit_local;"
        "print({'scipy', 'ioh'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("optimizer", ["auto", "cmaes"])
def test_the_number_of_threads_changes_no_bit(optimizer):
    def history(threads):
        with threadpool_limits(threads):
            spec = "quadric(dim=150, shift=true)"
            return swarmkit.minimize(spec, optimizer=optimizer, max_evals=800, seed=0).history

    assert history(1).tolist() == history(2).tolist()
