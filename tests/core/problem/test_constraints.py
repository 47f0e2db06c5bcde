import pickle

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, NonlinearConstraint

import swarmkit
from swarmkit import Scores, SwarmkitError
from swarmkit.testing._trial import same

BOUNDS = [(-5, 5)] * 3


def sphere(x):
    return (x * x).sum(-1)


def test_the_best_feasible_point_wins(any_run, recorded):
    f = recorded(sphere)
    result = swarmkit.minimize(f, BOUNDS, constraints=[lambda x: 1 - x[0]], **any_run)
    assert (result.success, result.violation) == (True, 0)
    assert result.fun == min(sphere(x) for x in f.points if x[0] >= 1) > min(f.values)


@pytest.mark.parametrize(
    "constraints",
    [
        lambda x: [1 - x[0]],
        LinearConstraint([[1, 0, 0]], lb=1),
        [NonlinearConstraint(lambda x: x[0], 1, np.inf)],
        {"type": "ineq", "fun": lambda x, least: x[0] - least, "args": (1,)},
    ],
)
def test_every_form_of_an_inequality_gives_the_same_run(constraints):
    options = {"optimizer": "pso", "max_evals": 400, "seed": 0}
    expected = swarmkit.minimize(
        sphere, BOUNDS, constraints=[lambda x: 1 - x[:, 0]], vectorized=True, **options
    )
    assert same(swarmkit.minimize(sphere, BOUNDS, constraints=constraints, **options), expected)


def test_an_equality_is_met_at_the_constrained_optimum():
    line = LinearConstraint([[1, 1, 0, 0, 0]], 2, 2)
    result = swarmkit.minimize(sphere, [(-5, 5)] * 5, constraints=line, max_evals=1000, seed=0)
    assert result.success
    assert result.fun == pytest.approx(2, abs=1e-6)
    assert abs(result.x[0] + result.x[1] - 2) <= 1e-8


def test_an_equality_is_met_or_reported(any_run):
    line = LinearConstraint([[1, 1, 0]], 2, 2)
    result = swarmkit.minimize(sphere, BOUNDS, constraints=line, **any_run)
    miss = abs(result.x[0] + result.x[1] - 2)
    assert result.violation == pytest.approx(miss, abs=2e-8)
    assert result.success == (miss <= 1e-8)


def test_an_impossible_constraint_reports_the_least_violation(any_optimizer):
    options = {"optimizer": any_optimizer, "seed": 0, "callback": lambda r: r.violation < 2.05}
    result = swarmkit.minimize(sphere, BOUNDS, constraints=lambda x: 7 - x[0], **options)
    assert not result.success
    assert "No feasible point" in result.message
    assert result.violation == pytest.approx(2, abs=0.05)


def test_a_nan_constraint_is_not_met(any_run):
    def constraint(x):
        return np.nan if x[0] < 1 else -1

    assert swarmkit.minimize(sphere, BOUNDS, constraints=constraint, **any_run).x[0] >= 1


def test_a_target_needs_a_feasible_point():
    result = swarmkit.minimize(
        sphere, BOUNDS, constraints=lambda x: 3 - x[0], target=8, max_evals=500, seed=0
    )
    assert (result.nfev, result.success) == (500, False)


def test_named_variables_reach_constraints_by_name():
    result = swarmkit.minimize(
        lambda a, b: a + b,
        {"a": (0, 5), "b": (0, 5)},
        constraints=lambda a, b: 4 - a * b,
        max_evals=300,
        seed=0,
    )
    assert result.params == pytest.approx({"a": 2, "b": 2}, abs=1e-2)


@pytest.mark.parametrize(
    ("constraint", "message"),
    [
        ("x > 1", "must be a function"),
        (lambda x: None, "must return numbers"),
        (lambda x: x[0] >= 1, "true or false"),
        (lambda x: [x[0] >= 1, x[1] - 2], "true or false"),
        (lambda x: [pickle.loads(pickle.dumps(x[:1] >= 1)), x[1:2]], "true or false"),
        (LinearConstraint([[1, 1]], 0, 1), "2 columns for 3"),
        (LinearConstraint([[1, 1, 0]], 0, 1, keep_feasible=True), "return NaN"),
        (NonlinearConstraint(lambda x: x[0], 2, 1), "reversed"),
        (NonlinearConstraint(lambda x: x, [0, 0], [1, 1]), "3 values"),
    ],
)
def test_a_faulty_constraint_is_explained(constraint, message):
    with pytest.raises(SwarmkitError, match=message):
        swarmkit.minimize(sphere, BOUNDS, constraints=constraint)


def test_scores_rank_by_violation_and_then_by_value():
    scores = Scores(np.array([1.0, 9, 5, 0, 5]), np.array([2.0, 0, 0, 3, 0]))
    assert scores.argsort().tolist() == [2, 4, 1, 0, 3]
    assert (scores.argmin(), scores.argmax()) == (2, 3)
    assert (scores < scores[1]).tolist() == [False, False, True, False, True]
    assert (scores <= scores[2]).tolist() == [False, False, True, False, True]


def test_the_tolerance_is_for_equalities_only():
    options = {"constraints": lambda x: 5.05 - x[0], "constraint_tolerance": 0.1, "seed": 0}
    assert not swarmkit.minimize(sphere, BOUNDS, max_evals=500, **options).success


def test_a_constraints_value_may_have_axes_of_length_one():
    options = {"optimizer": "pso", "max_evals": 60, "seed": 0}
    plain, nested = (
        swarmkit.minimize(np.sum, [(-3, 3)] * 2, constraints=constraint, **options)
        for constraint in (lambda x: x @ x - 1, lambda x: np.array([[[x @ x - 1]]]))
    )
    assert nested.x.tolist() == plain.x.tolist()
