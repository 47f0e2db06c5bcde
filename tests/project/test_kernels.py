"""Results and checkpoints have the same bits with and without the compiled kernels."""

import numpy as np
import pytest

import swarmkit
from swarmkit_benchmarks._functions import FUNCTIONS
from swarmkit_pso import Pso, SwarmHook

REGISTRY = swarmkit.load_registry()
SWARMS = [
    entry.name
    for entry in REGISTRY.entries("optimizer")
    if isinstance(REGISTRY.algorithm(entry.name).optimizer, Pso)
]
PROBLEM = "rastrigin(dim=19, shift=true, spread=1)"
# A fixed variable, a narrow one, and a range that overflows.
ODD_BOUNDS = [(-3, 3), (1, 1), (0, 1e-3), (-8e307, 8e307)]


class Watch(SwarmHook):
    """Shows differences that have not reached the best point yet."""

    def after_move(self, run, swarm):
        run.record("position", swarm.position)
        run.record("velocity", swarm.velocity)
        run.record("best", swarm.best_scores.value)


class PerParticle(SwarmHook):
    def set_coefficients(self, run, swarm):
        swarm.inertia = np.linspace(0.4, 1.2, 20)[None]


def patchy(x):
    return np.where(x[:, 0] > 2, np.nan, np.abs(x[:, :3] - 2.5).sum(-1))


def runs(*problem, seeds=3, **options):
    results = swarmkit.repeat(*problem, seeds=seeds, vectorized=True, **options)
    return [
        part
        for result in results
        for part in (result.x, result.history, result.history_nfev, *result.traces.values())
    ]


def test_the_presets_are_found():
    assert {"pso", "spso", "adpso", "clpso", "cso"} <= set(SWARMS)


@pytest.mark.parametrize("seeds", [1, 3])
@pytest.mark.parametrize("swarm", SWARMS)
def test_a_swarm(swarm, seeds, kernels):
    options = {"optimizer": swarm, "hooks": [Watch()], "max_evals": 1_210, "seeds": seeds}
    kernels.compare(lambda: runs(PROBLEM, **options))


@pytest.mark.parametrize(
    "swarm", ["adpso", "pso(topology=ring, walls=clip)", "pso(inertia=1e60, walls=redraw)"]
)
def test_a_swarm_with_odd_bounds_and_failures(swarm, kernels):
    options = {"optimizer": swarm, "hooks": [PerParticle(), Watch()], "max_epochs": 20}
    kernels.compare(lambda: runs(patchy, ODD_BOUNDS, **options))


@pytest.mark.parametrize("seeds", [1, 3])
@pytest.mark.parametrize("problem", [[PROBLEM], [patchy, ODD_BOUNDS[:3]]], ids=["plain", "odd"])
@pytest.mark.parametrize("swarm", ["pso", "pso(walls=redraw)", "pso(inertia=1e60)"])
def test_a_swarm_without_hooks(swarm, problem, seeds, kernels):
    def points(*hooks):
        options = {"optimizer": swarm, "hooks": hooks, "max_evals": 610, "vectorized": True}
        return [each.evaluations.x for each in swarmkit.repeat(*problem, seeds=seeds, **options)]

    kernels.compare(points)
    np.testing.assert_array_equal(points(), points(Watch()))


def test_a_swarm_under_constraints(kernels):
    kernels.compare(
        lambda: runs("pressure-vessel", optimizer="adpso", hooks=[Watch()], max_epochs=20)
    )


@pytest.mark.parametrize("problem", [[PROBLEM], [patchy, ODD_BOUNDS]], ids=["plain", "odd"])
@pytest.mark.parametrize("optimizer", ["cmaes(sigma=1)", "de", "jso(population=30)", "auto"])
def test_an_evolution(optimizer, problem, kernels):
    options = {"optimizer": optimizer, "max_evals": 600, "seed": 0, "vectorized": True}
    kernels.compare(lambda: [swarmkit.minimize(*problem, **options).evaluations.x])


@pytest.mark.parametrize("function", ["rastrigin", "ackley", "penalized"])
def test_a_function(function, kernels):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(500, 7)) * 10.0 ** rng.integers(-20, 20, (500, 1))
    points[0] = [0.0, -0.0, 0.5, 1.5, -2.5, 1, 5e-324]
    kernels.compare(lambda: [FUNCTIONS[function](dim=7).evaluate(points)])


@pytest.mark.parametrize("function", ["sphere", "rastrigin"])
def test_a_sum_of_any_length(function, kernels):
    rng = np.random.default_rng(0)
    lengths = [*range(1, 70), 1_023, 1_024, 1_025]
    batches = [rng.normal(size=(rows, dim)) for dim in lengths for rows in (1, 40)]
    kernels.compare(lambda: [FUNCTIONS[function](dim=x.shape[1]).evaluate(x) for x in batches])


@pytest.mark.parametrize("first", [False, True], ids=["numpy first", "kernels first"])
@pytest.mark.parametrize("optimizer", ["adpso", "de"])
def test_a_checkpoint_made_one_way_resumes_the_other(optimizer, first, kernels, tmp_path):
    options = {"optimizer": optimizer, "max_evals": 600, "seed": 0}
    whole = swarmkit.minimize(PROBLEM, **options)
    options["checkpoint"] = tmp_path / "run.npz"
    kernels.turn(first)
    assert swarmkit.minimize(PROBLEM, callback=lambda r: r.nit == 9, **options).nfev < 600
    kernels.turn(not first)
    resumed = swarmkit.minimize(PROBLEM, **options)
    assert resumed.evaluations.x.tobytes() == whole.evaluations.x.tobytes()
    assert resumed.history.tobytes() == whole.history.tobytes()
