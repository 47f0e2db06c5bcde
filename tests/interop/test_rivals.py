"""A rival evaluates the points that its library would, and leaves nothing behind."""

import contextlib
import gc
import random
import subprocess
import sys
import threading

import attrs
import numpy as np
import pytest
import scipy.optimize

import swarmkit
from swarmkit import Choice, Integer, Permutation, SwarmkitError
from swarmkit_interop import Rival
from swarmkit_interop._rivals.pymoo import _FOR_ONE, _FOR_SEVERAL

RIVALS = ["pycma", "scipy-de(popsize=4)", "pyswarms", "pymoo(pop_size=10)"]
BOUNDS = [(-3.0, 3.0), (0.1, 0.7), (-40.0, 10.0)]
LOWER, UPPER = np.transpose(BOUNDS)


def bumpy(x):
    return ((x - 0.4) ** 2 + np.sin(3 * x) ** 2).sum(-1)


def two(x):
    return [float(x @ x), float((x - 1) @ (x - 1))]


def points_of(optimizer, function=bumpy, **options):
    options = {"max_evals": 100, "seed": 0} | options
    return swarmkit.minimize(function, BOUNDS, optimizer=optimizer, **options).evaluations.x


def direct_pycma(f, seed):
    import cma

    start = np.random.default_rng(seed).uniform(LOWER, UPPER)
    options = {"bounds": [LOWER, UPPER], "CMA_stds": UPPER - LOWER, "seed": np.nan, "verbose": -9}
    cma.fmin2(f, start, 0.2, options | {"maxfevals": 100})


def direct_scipy(f, seed):
    scipy.optimize.differential_evolution(f, BOUNDS, popsize=4, maxiter=9, tol=0, rng=seed)


def direct_pyswarms(f, seed):
    from pyswarms.single import GlobalBestPSO

    start = np.random.default_rng(seed).uniform(LOWER, UPPER, (20, 3))
    options = {"w": 0.7298, "c1": 1.49618, "c2": 1.49618}
    swarm = GlobalBestPSO(20, 3, options, (LOWER, UPPER), None, "intermediate", init_pos=start)
    swarm.optimize(lambda points: np.array([*map(f, points)]), 5, verbose=False)


def direct_pymoo(f, seed):
    from pymoo.algorithms.soo.nonconvex.ga import GA
    from pymoo.optimize import minimize
    from pymoo.problems.functional import FunctionalProblem

    minimize(FunctionalProblem(3, f, xl=LOWER, xu=UPPER), GA(10), ("n_gen", 10), seed=seed)


@pytest.mark.parametrize(
    ("spec", "direct"),
    [*zip(RIVALS, [direct_pycma, direct_scipy, direct_pyswarms, direct_pymoo], strict=True)],
)
def test_the_points_are_those_of_the_library_called_directly(spec, direct, monkeypatch):
    rival, tasks, theirs = swarmkit.load_registry().algorithm(spec).optimizer, [], []
    solve = type(rival).solve
    monkeypatch.setattr(type(rival), "solve", lambda *given: solve(*tasks.append(given) or given))
    ours = points_of(rival)

    monkeypatch.setattr("logging.config.dictConfig", lambda config: None)
    seed = tasks[0][1].seed
    state = np.random.RandomState(np.random.MT19937(seed)).get_state()
    np.random.set_state(state)  # noqa: NPY002
    direct(lambda x: theirs.append(np.array(x)) or bumpy(x), seed)
    assert np.array_equal(ours, theirs[:100])


@pytest.mark.parametrize("spec", RIVALS)
def test_the_objective_and_the_library_keep_their_own_global_random_numbers(spec):
    def draw():
        return np.random.randn(), random.random()  # noqa: NPY002

    def draws_after_seeding(work):
        np.random.seed(5)  # noqa: NPY002
        random.seed(5)
        return [*work(), draw()]

    def in_a_run():
        drawn = []
        points = points_of(spec, lambda x: drawn.append(draw()) or bumpy(x))
        assert np.array_equal(points, points_of(spec))
        return drawn

    expected = draws_after_seeding(lambda: [draw() for _ in range(100)])
    assert draws_after_seeding(in_a_run) == expected


def test_no_library_is_imported_early_or_leaves_files_or_logging_behind(tmp_path):
    script = """
import logging, sys, swarmkit
swarmkit.load_registry().algorithm("pycma")
assert not {"cma", "optuna", "pymoo", "pyswarms", "scipy", "sklearn"} & sys.modules.keys()
logging.getLogger().addHandler(mine := logging.StreamHandler())
swarmkit.minimize("sphere(dim=2)", optimizer="pyswarms", max_evals=60)
assert (logging.getLogger().handlers, logging.getLogger().level) == ([mine], logging.WARNING)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert not list(tmp_path.iterdir())


def test_pycma_writes_and_prints_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    points_of("pycma")
    assert (list(tmp_path.iterdir()), capsys.readouterr()) == ([], ("", ""))


@pytest.mark.parametrize("spec", RIVALS)
def test_a_run_resumes_on_the_same_path_and_repeats_no_evaluation(spec, tmp_path):
    calls = []
    options = {"checkpoint": tmp_path / "run.npz", "recheck": False}
    for budget in (45, 100):
        resumed = points_of(spec, Counted(calls), max_evals=budget, **options)
    assert np.array_equal(resumed, points_of(spec))
    assert len(calls) == 100


class Counted:
    def __init__(self, calls):
        self.note = calls.append

    def __call__(self, x):
        self.note(None)
        return bumpy(x)

    def __reduce__(self):
        return Counted, ([],)


@pytest.mark.parametrize("spec", RIVALS)
def test_a_guess_on_a_wall_is_handed_to_the_library(spec):
    guess = np.array([3.0, 0.1, 10.0])
    points = points_of(spec, x0=guess, max_evals=8)[1:]
    if spec == "pycma":  # which samples around it
        assert (abs(points.mean(0) - guess) < 0.3 * (UPPER - LOWER)).all()
    else:
        assert points[0] == pytest.approx(guess)


@pytest.mark.parametrize("spec", RIVALS)
def test_failures_fixed_variables_and_whole_numbers(spec):
    def f(x, n, kind, fixed):
        return np.nan if x < 0 else (x - 1) ** 2 + abs(n - 2) + (kind != "b") + fixed

    space = {"x": (-3, 3), "n": Integer(0, 5), "kind": Choice(["a", "b"]), "fixed": (1, 1)}
    result = swarmkit.minimize(f, space, optimizer=spec, target=1.01, max_evals=1000, seed=0)
    assert result.params == {"x": pytest.approx(1, abs=0.1), "n": 2, "kind": "b", "fixed": 1}


@pytest.mark.parametrize("spec", ["scipy-de(popsize=5)", "pymoo(algorithm=de, pop_size=10)"])
def test_a_constraint_is_heeded_and_costs_no_second_evaluation(spec):
    def f(x):
        return swarmkit.Outcome(x @ x, [1 - x.sum()])

    result = swarmkit.minimize(f, [(-3, 3)] * 2, optimizer=spec, max_evals=250, seed=0)
    assert result.fun == pytest.approx(0.5, abs=0.03)
    assert len(np.unique(result.evaluations.x, axis=0)) > 240


@pytest.mark.parametrize("name", sorted((_FOR_ONE | _FOR_SEVERAL).keys() - {"agemoea"}))
def test_each_algorithm_of_pymoo_gives_one_result_for_a_seed(name):
    """AGE-MOEA is left out, since it takes seconds to compile."""
    options = {"optimizer": f"pymoo(algorithm={name.upper()}, pop_size=12)", "seed": 0}
    if name in _FOR_ONE:
        runs = [swarmkit.minimize(bumpy, BOUNDS, max_evals=40, **options) for _ in range(2)]
    else:
        runs = [
            swarmkit.pareto(two, BOUNDS, objectives=2, max_evals=40, **options) for _ in range(2)
        ]
    assert np.array_equal(runs[0].evaluations.x, runs[1].evaluations.x)
    assert runs[0].nfev == 40


@pytest.mark.parametrize(
    ("spec", "options", "cause"),
    [
        ("pycma", {"constraints": lambda x: x[0]}, "pycma does not handle constraints"),
        ("pyswarms", {"bounds": Permutation(4)}, "does not handle permutation"),
        ("pymoo(algorithm=nsga2)", {}, "does not handle a single"),
        ("pymoo(algorithm=nsga)", {}, "Did you mean 'nsga"),
    ],
)
def test_what_a_library_cannot_do_is_refused_before_any_evaluation(spec, options, cause):
    with pytest.raises(SwarmkitError, match=cause):
        swarmkit.minimize(lambda x: 1 / 0, **{"bounds": BOUNDS, **options}, optimizer=spec)


def test_a_missing_library_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "cma", None)
    with pytest.raises(SwarmkitError, match="pip install cma"):
        points_of("pycma")


@attrs.frozen
class Sampling(Rival):
    """Ends after seven points."""

    fails: bool = False

    def solve(self, task):
        for _ in range(7):
            task.value(np.random.uniform(task.lower, task.upper))  # noqa: NPY002
        if self.fails:
            raise ArithmeticError("in the library")


def test_a_library_that_ends_early_begins_again_with_another_seed():
    assert len(np.unique(points_of(Sampling()), axis=0)) == 100


def test_a_library_that_asks_for_no_value_is_named():
    class Idle(Rival):
        def solve(self, task):
            return

    with pytest.raises(SwarmkitError, match=r"Idle\.solve must call task\.value"):
        swarmkit.minimize(bumpy, BOUNDS, optimizer=Idle())


def test_a_library_that_has_changed_since_a_checkpoint_begins_again(tmp_path, monkeypatch):
    options = {"optimizer": "pyswarms", "checkpoint": tmp_path / "run.npz", "seed": 0}
    options["keep_evaluations"] = True
    first = swarmkit.minimize(bumpy, BOUNDS, max_epochs=2, **options)
    monkeypatch.setattr("pyswarms.backend.operators.compute_velocity", lambda *_, **__: 0.01)
    second = swarmkit.minimize(bumpy, BOUNDS, max_epochs=3, **options)
    assert "did not repeat its path" in second.message
    assert second.evaluations.x[60].tolist() == first.x.tolist()


def test_errors_reach_the_caller_and_no_thread_is_left():
    with pytest.raises(ArithmeticError, match="in the library"):
        points_of(Sampling(fails=True))
    with contextlib.suppress(ZeroDivisionError):
        points_of(Sampling(), lambda x: 1 / 0)
    points_of("pyswarms")
    gc.collect()
    for thread in threading.enumerate():
        if thread.name == "swarmkit-rival":
            thread.join(30)
            assert not thread.is_alive()


@pytest.mark.parametrize("points", [3.0, [[1], [2]], [1, 2, 3]])
def test_points_of_another_shape_are_refused_and_not_broadcast(points):
    class Misshapen(Rival):
        def solve(self, task):
            task.evaluate(points)

    with pytest.raises(swarmkit.SwarmkitError, match="rows of 2 variables"):
        swarmkit.minimize("sphere(dim=2)", optimizer=Misshapen(), max_evals=5)


def test_scipy_spends_its_budget_where_a_few_whole_numbers_are_all_infeasible():
    result = swarmkit.minimize(
        sum, [Integer(0, 3)] * 2, constraints=lambda x: 1 + x[0], optimizer="scipy-de", max_evals=45
    )
    assert result.nfev == 45
