"""optuna's own tests for samplers, and what a study may do to ours."""

import math
import pickle

import moocore
import numpy as np
import optuna
import pytest
from optuna.testing import pytest_samplers

from swarmkit_interop import OptunaSampler


class TestAsOptunaDoes(
    pytest_samplers.BasicSamplerTestCase,
    pytest_samplers.RelativeSamplerTestCase,
    pytest_samplers.MultiObjectiveSamplerTestCase,
):
    @pytest.fixture
    def sampler(self):
        return lambda: OptunaSampler(seed=0)


def point(trial):
    return trial.suggest_float("x", -5, 5), trial.suggest_float("y", -5, 5)


def bowl(trial):
    x, y = point(trial)
    return (x - 1) ** 2 + 5 * (y + x) ** 2


def optimized(objective, trials, sampler=None, **options):
    study = optuna.create_study(sampler=sampler or OptunaSampler(seed=0), **options)
    study.optimize(objective, trials, catch=ArithmeticError)
    return study


def test_every_kind_of_parameter_is_maximised():
    def objective(trial):
        misses = [
            math.log10(trial.suggest_float("rate", 1e-6, 1, log=True)) + 2,
            trial.suggest_float("share", -0.3, 0.9, step=0.1) - 0.6,
            math.log2(trial.suggest_int("width", 1, 512, log=True) / 8),
            trial.suggest_int("depth", 1, 31, step=5) / 5 - 2.2,
            trial.suggest_categorical("kind", [None, math.nan, "good"]) != "good",
        ]
        return -sum(miss**2 for miss in misses)

    best = optimized(objective, 50, direction="maximize").best_params
    rest = {"share": pytest.approx(0.6), "width": 8, "depth": 11, "kind": "good"}
    assert best == {"rate": pytest.approx(0.01, rel=0.1), **rest}


def test_the_best_branch_of_a_conditional_space_is_refined():
    def objective(trial):
        if trial.suggest_categorical("model", ["flat", "deep"]) == "flat":
            return 1 + trial.suggest_float("c", 0, 1)
        layers = range(trial.suggest_int("layers", 1, 3))
        misses = [(trial.suggest_float(f"width{i}", 0, 2) - 0.7) ** 2 for i in layers]
        return sum(misses) + abs(len(layers) - 2) / 2

    study = optimized(objective, 50)
    assert study.best_value < 1e-4


@pytest.mark.parametrize("ending", [ArithmeticError, optuna.TrialPruned])
def test_it_leaves_a_region_where_trials_fail_or_are_pruned(ending):
    def objective(trial):
        trial.report(value := bowl(trial), 0)
        if trial.params["x"] < 0:
            raise ending
        return value

    study = optimized(objective, 35)
    assert sum(trial.params["x"] < 0 for trial in study.trials[10:]) < 6
    assert study.best_value < 0.05


def test_it_learns_from_trials_that_end_between_their_suggestions():
    def objective(trial):
        if (x := trial.suggest_float("x", -5, 5)) < 0:
            raise optuna.TrialPruned
        return (x + 1) ** 2 + trial.suggest_float("y", -5, 5) ** 2

    assert sum(trial.params["x"] < 0 for trial in optimized(objective, 40).trials[10:]) < 10


def test_it_learns_from_pruned_trials_alone():
    def objective(trial):
        trial.report(-bowl(trial), 0)
        raise optuna.TrialPruned

    study = optimized(objective, 30, direction="maximize")
    assert max(trial.intermediate_values[0] for trial in study.trials) > -0.3


@pytest.mark.parametrize("by_function", [False, True])
def test_a_constraint_is_heeded(by_function):
    def objective(trial):
        x, y = point(trial)
        if not by_function:
            trial.set_constraint("sum", 2 - x - y)
        return x**2 + y**2

    function = (lambda trial: [2 - sum(trial.params.values())]) if by_function else None
    study = optimized(objective, 30, OptunaSampler(seed=0, constraints_func=function))
    assert study.best_value == pytest.approx(2, abs=0.02)


def test_a_branch_without_the_constraint_is_feasible():
    def objective(trial):
        if trial.suggest_categorical("limited", [True, False]):
            trial.set_constraint("least", 1 - (z := trial.suggest_float("z", -5, 5)))
            return 1 + z**2
        return bowl(trial)

    assert optimized(objective, 40).best_value < 0.01


def test_two_objectives_give_the_whole_front():
    def objective(trial):
        x, y = point(trial)
        return x**2 + y**2, -((x - 2) ** 2) - y**2

    study = optimized(objective, 40, directions=["minimize", "maximize"])
    front = np.array([trial.values for trial in study.best_trials]) * [1, -1]
    assert moocore.hypervolume(front, ref=[4, 4]) > 0.9 * 40 / 3  # the true front's is 40/3


def test_a_reopened_study_goes_on_as_if_unbroken():
    storage = optuna.storages.InMemoryStorage()
    first = optimized(bowl, 12, storage=storage, study_name="a")
    sampler = pickle.loads(pickle.dumps(first.sampler))
    reopened = optimized(bowl, 4, sampler, storage=storage, study_name="a", load_if_exists=True)
    assert [t.params for t in reopened.trials] == [t.params for t in optimized(bowl, 16).trials]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("step", [0.1, 1e-9])
def test_another_samplers_trials_are_all_used(step):
    def objective(trial):
        return abs(trial.suggest_float("x", 0, 1, step=step) - 0.3)

    study = optimized(objective, 12, optuna.samplers.RandomSampler(0))
    study.sampler = OptunaSampler(seed=0)
    study.optimize(objective, 5)
    assert study.best_value < 0.02


def test_a_new_range_and_a_new_parameter_are_searched():
    def changed(trial):
        x, y = trial.suggest_float("x", 0, 20), trial.suggest_float("y", -5, 5)
        return (x - 12) ** 2 + y**2 + (trial.suggest_float("z", 0, 5) - 1) ** 2

    study = optimized(lambda trial: bowl(trial) - 100, 12)
    study.optimize(changed, 35)
    assert min(trial.value for trial in study.trials[12:]) < 0.01


def test_workers_with_one_seed_get_different_points_until_there_are_no_more():
    def ask(study):
        trial = study.ask()
        return trial, (trial.suggest_int("a", 0, 4), trial.suggest_int("b", 0, 4))

    storage = optuna.storages.InMemoryStorage()
    options = {"storage": storage, "study_name": "a", "load_if_exists": True}
    workers = [optuna.create_study(sampler=OptunaSampler(seed=0), **options) for _ in range(4)]
    points = []
    for _ in range(8):
        for study, (trial, (a, b)) in zip(workers, [*map(ask, workers)], strict=True):
            study.tell(trial, a + b)
            points.append((a, b))
    assert len(set(points[:25])) >= 23


def test_threads_infinite_values_and_hyperband():
    def objective(trial):
        trial.report(value := bowl(trial), 1)
        if trial.should_prune():
            raise optuna.TrialPruned
        return math.inf if trial.params["y"] > 2 else value

    pruner = optuna.pruners.HyperbandPruner(1, 9)
    study = optuna.create_study(sampler=OptunaSampler(seed=0), pruner=pruner, study_name="a")
    study.optimize(objective, 30, n_jobs=3)
    assert optuna.trial.TrialState.FAIL not in {trial.state for trial in study.trials}
    assert study.best_value < 5
