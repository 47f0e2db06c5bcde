import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import attrs
import matplotlib.pyplot as plt
import numpy as np
import pytest

import swarmkit
from swarmkit import AskTell, Choice, Outcome, Permutation, SwarmkitError
from swarmkit._engine import record

BOUNDS = [(0, 1)] * 3
QUICK = {"objectives": 2, "optimizer": "random", "max_evals": 200, "seed": 0}


def aims(x):
    return x[0] + x[1], 1 - np.sqrt(x[0]) + x[2]


def pareto(function=aims, bounds=BOUNDS, **options):
    return swarmkit.pareto(function, bounds, **QUICK | options)


def undominated(values):
    """The slow, obvious definition."""
    at_least = (values[:, None] <= values[None]).all(-1)
    return ~(at_least & ~at_least.T).any(0)


def same(first, second):
    fields = ("x", "fun", "nfev", "history", "best_epoch")
    return all(np.array_equal(getattr(first, each), getattr(second, each)) for each in fields)


@attrs.frozen
class Declared(swarmkit.Problem):
    space = swarmkit.Space(BOUNDS)
    objectives = ("min", "max")

    def evaluate(self, x):
        return np.column_stack(aims(x.T)) * [1, -1]


@pytest.mark.parametrize("count", [2, 3, 6])
def test_the_front_is_every_feasible_point_that_none_dominates(count):
    def rounded(x):  # with ties, and equal values at different points
        return Outcome(x.round(1), constraints=[1 - x.sum()])

    front = pareto(rounded, [(0, 1)] * count, objectives=count, max_evals=1500, size=5000)
    feasible = front.evaluations.fun[front.evaluations.violation == 0]
    assert np.array_equal(front.fun, np.unique(feasible[undominated(feasible)], axis=0))
    assert np.array_equal(front.x.round(1), front.fun)
    assert np.array_equal(front.history[-1], front.fun.min(0))


def test_size_bounds_the_front_and_keeps_its_ends():
    whole, few = pareto(max_evals=2000), pareto(max_evals=2000, size=5)
    assert len(few) == 5 < len(whole)
    assert np.array_equal(few.fun[[0, -1]], whole.fun[[0, -1]])


def test_values_keep_the_callers_signs():
    low, mixed = pareto(), swarmkit.pareto(Declared(), **QUICK)
    assert np.array_equal(mixed.fun, low.fun * [1, -1])
    assert np.array_equal(mixed.history, low.history * [1, -1])
    assert mixed.objectives == ("min", "max")
    assert mixed.hypervolume([2, -2]) == low.hypervolume([2, 2])
    assert mixed.compromise() == low.compromise()


def test_every_way_to_evaluate_gives_the_same_front(tmp_path):
    plain = pareto()
    assert same(plain, pareto(lambda x: np.column_stack(aims(x.T)), vectorized=True))
    assert same(plain, pareto(lambda x: Outcome(aims(x))))
    assert same(plain, pareto(cache=True))
    assert same(plain, pareto(checkpoint=tmp_path / "run.npz"))
    assert same(plain, pareto(callback=lambda front: None))
    with ThreadPoolExecutor(2) as pool:
        assert same(plain, pareto(executor=pool))
    options = {name: QUICK[name] for name in QUICK if name != "seed"}
    assert same(plain, swarmkit.repeat(aims, BOUNDS, seeds=[3, 0], **options)[1])
    assert same(plain, pickle.loads(pickle.dumps(plain)))
    assert pareto(asynchronous=True).nfev == 200


@pytest.mark.parametrize("count", [1, 2, None])
def test_ask_and_tell_reopened_each_time_give_the_same_front(tmp_path, count):
    options = QUICK | {"max_evals": 24}
    while not (search := AskTell(BOUNDS, checkpoint=tmp_path / "run.npz", **options)).done:
        values = [aims(x) for x in search.ask(count)]
        search.tell(values[0] if count == 1 else values)
    assert same(search.result, pareto(**options))


def test_a_run_killed_in_an_epoch_resumes_and_pays_for_nothing_twice(tmp_path, recorded):
    def dying(x):
        if len(objective.values) == 133 and not killed:
            killed.append(True)
            raise KeyboardInterrupt
        return aims(x)

    objective, killed, path = recorded(dying), [], tmp_path / "run.npz"
    with pytest.raises(KeyboardInterrupt) as caught:
        pareto(objective, checkpoint=path)
    assert undominated(np.array(objective.values)).sum() == len(swarmkit.best_so_far(caught.value))
    assert same(pareto(objective, checkpoint=path), pareto())
    assert len(objective.values) == 203  # three more show that the objective is the same


@pytest.mark.parametrize("change", [{"objectives": ["min", "max"]}, {"size": 7}])
def test_a_checkpoint_of_another_goal_is_refused(tmp_path, change):
    pareto(checkpoint=tmp_path / "run.npz")
    with pytest.raises(SwarmkitError, match=f"its {next(iter(change))} is"):
        pareto(checkpoint=tmp_path / "run.npz", **change)


@pytest.mark.parametrize("bad", [(np.nan, -9), (-9, np.inf), (-np.inf, np.inf), np.nan])
def test_a_point_without_a_finite_value_in_every_objective_stays_off_the_front(bad):
    front = pareto(lambda x: bad if x[0] < 0.5 else aims(x))
    assert front.success
    assert front.x[:, 0].min() >= 0.5
    nothing = pareto(lambda x: bad)
    assert (nothing.x.shape, nothing.fun.shape, nothing.success) == ((0, 3), (0, 2), False)
    assert "finite value in every objective" in nothing.message
    assert nothing.message in repr(nothing)


def test_failures_are_skipped_and_counted():
    front = pareto(lambda x: 1 / 0 if x[0] < 0.9 else aims(x), on_error="skip")
    assert front.nfail == np.isnan(front.evaluations.fun).all(1).sum() > 100
    assert front.x[:, 0].min() >= 0.9
    assert pareto(lambda x: 1 / 0, on_error="skip").evaluations.fun.shape == (200, 2)


def test_without_a_feasible_point_the_front_is_empty_and_says_why():
    front = pareto(constraints=lambda x: 2 - x[0])
    assert (len(front), front.success, front.hypervolume([9, 9])) == (0, False, 0)
    assert front.violation == pytest.approx(1, abs=0.02)
    assert len(front.to_frame()) == 0
    for method in (front.compromise, front.plot):
        with pytest.raises(SwarmkitError, match="No feasible point"):
            method()


@pytest.mark.parametrize("kept", [True, False])
def test_an_earlier_front_is_a_prior(kept):
    earlier = pareto(max_evals=900, keep_evaluations=kept)
    later = pareto(lambda x: (9, 9), prior=earlier, seed=1)
    assert np.array_equal(later.fun, earlier.fun)
    assert np.array_equal(pareto(lambda x: (9, 9), prior=(earlier.x, earlier.fun)).x, earlier.x)
    with pytest.raises(SwarmkitError, match="2 objectives"):
        swarmkit.minimize(sum, BOUNDS, prior=earlier)


def test_patience_waits_for_the_front_and_not_for_one_point():
    front = pareto(patience=6, max_evals=50_000, keep_evaluations=True)
    assert (front.reason, front.nit) == ("patience", front.best_epoch + 6)
    evaluations = front.evaluations
    assert evaluations.epoch[undominated(evaluations.fun)].max() == front.best_epoch


def test_a_huge_front_is_thinned_whoever_reads_it(monkeypatch):
    monkeypatch.setattr(record, "MAX_POINTS", 100)
    options = {"function": lambda x: (x[0], -x[0]), "max_evals": 1000, "size": 5000}
    front = pareto(**options)
    assert 90 < len(front) <= 200
    assert np.array_equal(front.fun.min(0), front.evaluations.fun.min(0))
    assert same(front, pareto(**options, callback=lambda front: None))


def test_hooks_and_children_see_objectives_and_the_front():
    seen = []

    class Watch(swarmkit.Hook):
        def evaluated(self, run, points, scores):
            assert scores[..., 0].objectives.shape == (1, run.objectives)
            assert np.array_equal(scores.value, scores.objectives.sum(-1))
            seen.append(run.front()[1].objectives)

    front = pareto(optimizer="portfolio(members=[random, random])", hooks=[Watch()])
    assert np.array_equal(np.unique(seen[-1], axis=0), front.fun)


def test_hypervolume_and_compromise_by_hand():
    table = {"a": (0, 4), "b": (1, 2), "c": (3, 1), "d": (4, 0), "e": (2, 3)}
    front = pareto(lambda key: table[key], {"key": Choice(list(table))})
    assert [each["key"] for each in front.params] == ["a", "b", "c", "d"]
    assert front.hypervolume([5, 5]) == 1 * 1 + 2 * 3 + 1 * 4 + 1 * 5
    assert front.hypervolume([2, 3]) == 1
    assert [front.compromise(w) for w in (None, [1, 0], [1, 2.5], [0, 1])] == [1, 0, 2, 3]


@pytest.mark.parametrize("penalty", [1e6, 1e10, 1e308])
@pytest.mark.parametrize(("sense", "sign"), [("min", 1), ("max", -1)])
def test_a_penalty_sets_the_scale_of_neither_compromise_nor_plots(penalty, sense, sign):
    table = [(-9, penalty), (0, 4), (1, 2), (3, 1), (4, 0)]
    front = pareto(
        lambda row: (table[row][0], sign * table[row][1]),
        {"row": Choice(range(5))},
        objectives=["min", sense],
    )
    assert [front.compromise(w) for w in (None, [1, 0], [1, 2.5], [0, 1])] == [2, 0, 3, 4]
    pairs, parallel = front.plot(), front.plot("parallel")
    assert np.ptp(pairs.axes[0].get_ylim()) < 5
    assert [abs(float(text.get_text())) for text in parallel.axes[0].texts] == [0, 4, 0, 4]
    assert parallel.axes[0].lines[-1].get_ydata().tolist() == [0.25, 0.5]
    for figure in (pairs, parallel):
        assert figure.legends[0].texts[0].get_text() == "front, except 1 with a huge value"


@pytest.mark.parametrize(
    "second", [[1e4, 1e3, 10, 1, 0], [4, 3, 2, 1e-9, 1e-12], [5, 0], [7]], ids=str
)
def test_a_wide_range_or_a_few_tiny_values_are_no_penalty(second):
    front = pareto(lambda row: (row, second[row]), {"row": Choice(range(len(second)))})
    assert len(front.plot().axes[0].collections[0].get_offsets()) == len(second)


def test_tables_have_the_names_and_text_stays_text():
    names = {"<b>$cost": "min", "speed": "max"}
    bounds = {"order": Permutation(3), "speed": (0, 1)}
    front = pareto(lambda order, speed: (order[0] + speed, speed), bounds, objectives=names)
    assert list(front.to_frame()) == ["<b>$cost", "speed", "order", "x.speed"]
    assert {"<b>$cost", "speed", "x.speed"} < set(front.evaluations.to_frame())
    assert "&lt;b&gt;" in front._repr_html_()
    assert json.loads(json.dumps(front.to_dict()))["fun"] == front.fun.tolist()


@pytest.mark.parametrize(
    ("count", "kind", "panels"),
    [(2, "front", 1), (3, "front", 3), (5, "front", 1), (2, "convergence", 2)],
)
def test_plots(count, kind, panels):
    figure = pareto(lambda x: x, [(0, 1)] * count, objectives=count).plot(kind)
    assert sum(axes.get_visible() for axes in figure.axes) == panels
    plt.close(figure)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"objectives": None}, "how many values"),
        ({"objectives": 1}, "swarmkit.minimize"),
        ({"objectives": 11}, "2 to 10"),
        ({"objectives": 3}, r"must return 3 numbers.*shape \(2,\)"),
        ({"objectives": ["min", "up"]}, "'min' or 'max'"),
        ({"objectives": "min"}, "'min' or 'max'"),
        ({"size": 0}, "size must be"),
        ({"size": 10**6}, "limit is 5,000"),
        ({"target": 1}, "no single target"),
        ({"noisy": True}, "single objective"),
        ({"optimizer": "cmaes"}, "cmaes does not handle several objectives. These do: .*random"),
        ({"optimizer": "portfolio"}, "does not handle several objectives"),
        ({"function": lambda x: aims(x.T), "vectorized": True}, "column_stack"),
        ({"function": Declared(), "bounds": None, "objectives": ["min", "min"]}, "declares"),
    ],
)
def test_bad_input_names_its_cause(options, cause):
    with pytest.raises(SwarmkitError, match=cause):
        pareto(**options)


@pytest.mark.parametrize(
    "call",
    [
        lambda: swarmkit.minimize(aims, BOUNDS),
        lambda: swarmkit.minimize(lambda x: aims(x.T), BOUNDS, vectorized=True),
        lambda: swarmkit.minimize(Declared()),
        lambda: swarmkit.minimize(aims, BOUNDS, objectives=2),
    ],
)
def test_minimize_points_to_pareto(call):
    with pytest.raises(SwarmkitError, match=r"swarmkit\.pareto"):
        call()


@pytest.mark.parametrize("optimizer", ["auto", "mopso"])
def test_repeat_finds_the_fronts_of_a_problem_that_declares_its_objectives(optimizer):
    options = {"optimizer": optimizer, "max_evals": 50, "size": 5}
    (front,) = swarmkit.repeat("zdt1(dim=3)", seeds=1, **options)
    assert same(front, swarmkit.pareto("zdt1(dim=3)", seed=0, **options))


def test_a_problem_with_one_objective_may_use_that_name_for_its_own_ends():
    class Weighted(Declared):
        def evaluate(self, x):
            return super().evaluate(x).sum(1)

    assert swarmkit.minimize(Weighted(), max_evals=50, seed=0).success
