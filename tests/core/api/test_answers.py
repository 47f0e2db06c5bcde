"""A result is right, counts every call and every told value, or says why it is no success."""

import collections
import inspect
import itertools
import pickle
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import scipy.optimize

import swarmkit
from swarmkit import AskTell, Binary, Choice, Integer, Outcome, Permutation, StopReason
from swarmkit._engine import archive, record

BOUNDS = [(-4, 4)] * 2


def bowl(x):
    return ((x - 1) ** 2).sum(-1)


# Arguments that could be read in two ways


@pytest.mark.parametrize("guess", [[-1.2, 1], [2, 0], np.array([-1.2, 1])])
def test_a_guess_of_two_variables_is_not_taken_for_the_bounds_of_one(guess):
    with pytest.raises(swarmkit.SwarmkitError, match=r"For a guess, write x0=\["):
        swarmkit.minimize(scipy.optimize.rosen, guess)


@pytest.mark.parametrize(("bounds", "x0"), [((0, 2), None), ([(0, 2)], None), ([0, 2], 0.5)])
def test_the_bounds_of_one_variable_may_be_a_pair(bounds, x0):
    assert swarmkit.minimize(bowl, bounds, x0=x0, max_evals=1).x.shape == (1,)


@pytest.mark.parametrize("switch", ["maximize", "vectorized", "traces", "progress", "noisy"])
def test_a_word_is_not_taken_for_true(switch, tmp_path):
    options = {"seeds": 1, "optimizer": "pso", "max_evals": 20, "checkpoint": tmp_path}
    with pytest.raises(swarmkit.SwarmkitError, match=f"{switch} must be True or False"):
        swarmkit.repeat(bowl, BOUNDS, **options, **{switch: "no"})
    for true in (np.True_, 1, True):  # which all resume one checkpoint
        assert swarmkit.repeat(bowl, BOUNDS, **options, **{switch: true})[0].nfev == 20


# Values and their points


@pytest.mark.parametrize("checkpoint", [False, True])
def test_a_shuffled_batch_keeps_each_value_with_its_point(checkpoint, tmp_path):
    options = {"optimizer": "de", "max_evals": 150, "seed": 0}
    search = AskTell(BOUNDS, checkpoint=tmp_path / "run.npz" if checkpoint else None, **options)
    rng = np.random.default_rng(0)
    while not search.done:
        points = rng.permutation(search.ask())
        search.tell(bowl(points), points=points)
    expected = swarmkit.minimize(bowl, BOUNDS, **options).evaluations
    assert search.result.evaluations.to_frame().fun.tolist() == expected.fun.tolist()


def test_points_that_went_through_text_are_found():
    search = AskTell(BOUNDS, optimizer="pso", max_epochs=0, seed=0)
    points = search.ask()
    read = np.array([[float(f"{value:.13g}") for value in point] for point in points[::-1]])
    search.tell(bowl(points[::-1]), points=read)
    assert search.result.fun == bowl(search.result.x)


Aims = collections.namedtuple("Aims", "gain cost")


@pytest.mark.parametrize("form", [Aims, dict, lambda **aims: Outcome(pd.Series(aims), [-1])])
def test_named_objectives_are_matched_by_name_however_they_come(form):
    options = {"objectives": {"cost": "min", "gain": "max"}, "max_evals": 30, "seed": 0}
    front = swarmkit.pareto(lambda x: form(gain=9 * x[0], cost=x[0]), [(0, 1)], **options)
    search = AskTell([(0, 1)], **options)
    while not search.done:
        search.tell([form(gain=9 * x[0], cost=x[0]) for x in search.ask()])
    swapped = options | {"objectives": {"gain": "max", "cost": "min"}, "max_evals": 1}
    later = swarmkit.pareto(
        lambda x: form(gain=9 * x[0], cost=x[0]), [(0, 1)], prior=front, **swapped
    )
    for x, fun in [(front.x, front.fun), (search.result.x, search.result.fun)]:
        assert fun.tolist() == (x * [1, 9]).tolist()
    assert later.fun.tolist() == (later.x * [9, 1]).tolist()


@pytest.mark.parametrize("told", [lambda value: value, lambda value: Outcome(value, [value - 9])])
@pytest.mark.parametrize("epochs", [0, 2])
def test_each_told_value_counts_at_once(told, epochs):
    search = AskTell(BOUNDS, optimizer="pso", max_evals=200, seed=0)
    for _ in range(epochs):
        search.tell([told(5.0)] * len(search.ask()))
    points = search.ask()
    for count, value in enumerate([3.0, 1.0], 1):
        search.tell([told(value)], points=[points[-count]])
        result = search.result
        assert (result.fun, result.x.tolist()) == (value, points[-count].tolist())
        assert result.nfev == len(result.evaluations) == 20 * epochs + count


def test_a_stopped_asynchronous_search_takes_the_values_that_were_out():
    search = AskTell(BOUNDS, optimizer="random", asynchronous=True, target=1, seed=0)
    first, second = search.ask(2)
    search.tell([0.5], points=[first])
    assert search.done
    search.tell([0.1], points=[second])
    assert (search.done, search.result.nfev, search.result.fun) == (True, 2, 0.1)


def test_a_stopped_asynchronous_run_awaits_its_evaluations():
    calls, stopped, begun = itertools.count(), threading.Event(), threading.Barrier(3, timeout=60)

    def f(x):
        number = next(calls)
        begun.wait()
        assert number == 0 or stopped.wait(60)
        return -number

    with ThreadPoolExecutor(3) as pool:
        options = {"optimizer": "random", "executor": pool, "batch": 3, "asynchronous": True}
        result = swarmkit.minimize(f, BOUNDS, callback=lambda _: stopped.set() or True, **options)
    assert (result.nfev, result.fun, result.reason) == (3, -2, StopReason.CALLBACK)


def test_an_asynchronous_search_asks_each_point_of_a_small_space_once():
    search = AskTell([Integer(0, 2), Binary(1)], asynchronous=True, max_evals=50, seed=0)
    told = []
    while not search.done:
        points = search.ask(4)
        search.tell(points.sum(1), points=points)
        told += map(tuple, points)
    assert len(told) == len(set(told)) == 6


# The budget


@pytest.mark.parametrize("optimizer", ["auto", "cmaes", "portfolio"])
def test_failures_before_the_first_outcome_are_paid_for_once(recorded, optimizer):
    f = recorded(lambda x: np.nan if len(f.points) <= 90 else Outcome(bowl(x), [x[0]]))
    options = {"optimizer": optimizer, "max_evals": 250, "seed": 0, "noisy": False}
    result = swarmkit.minimize(f, BOUNDS, **options)
    assert len(f.points) == result.nfev == len(result.evaluations) == 250


def test_a_vectorized_function_that_fails_gets_no_point_twice():
    given = []

    def fragile(x):
        given.extend(x)
        return bowl(x) + 0 // int((x < 3).all())

    options = {"optimizer": "pso", "max_evals": 60, "seed": 0, "on_error": "skip"}
    result = swarmkit.minimize(fragile, BOUNDS, vectorized=True, **options)
    assert len(given) == result.nfev == 60 > result.nfail > 0


def test_a_noisy_run_in_many_jobs_counts_each_and_keeps_its_search(monkeypatch, tmp_path):
    calls = []
    monkeypatch.setattr("time.monotonic", lambda: len(calls))
    options = {"optimizer": "pso", "max_evals": 1000, "noisy": True, "seed": 0, "max_time": 100}
    for _ in range(20):
        before = len(calls)
        result = swarmkit.minimize(
            lambda x: calls.append(x) or bowl(x), BOUNDS, checkpoint=tmp_path / "run.npz", **options
        )
        checked = 3 * bool(before)
        del calls[before : before + checked]
        assert len(calls) == result.nfev
        assert result.stderr == 0
        if result.reason is not StopReason.MAX_TIME:
            break
        assert len(calls) - before <= 100
    assert (result.nfev, result.nit) == (1000, 39)


# Noise


@pytest.mark.parametrize(
    ("bounds", "options"),
    [
        (BOUNDS, {"max_evals": 30}),
        (BOUNDS, {"max_evals": 12_000}),
        (BOUNDS, {"max_evals": 900, "target": -1}),
        (BOUNDS, {"max_epochs": 5}),
        (BOUNDS, {"max_evals": 40, "asynchronous": True}),
        ([Choice(["a", "b", "c", "d", "e", "f", "g", "h"])], {}),
        ([Permutation(6)], {"max_evals": 300}),
        ([Binary(9)], {"max_evals": 300}),
    ],
)
def test_auto_notices_noise_and_reports_a_fresh_mean(recorded, bounds, options):
    rng = np.random.default_rng(0)
    f = recorded(lambda x: rng.normal())
    result = swarmkit.minimize(f, bounds, seed=0, **options)
    repeats = len(list(itertools.takewhile(lambda x: (x == result.x).all(), f.points[::-1])))
    assert result.fun in [pytest.approx(np.mean(f.values[-n:])) for n in range(2, repeats + 1)]
    assert len(f.points) == result.nfev <= options.get("max_evals", np.inf)
    assert "the objective is noisy" in result.message


@pytest.mark.parametrize(("noisy", "repeats"), [(None, 1), (False, 0)])
def test_looking_for_noise_costs_one_evaluation_unless_it_is_spared(recorded, noisy, repeats):
    f = recorded()
    result = swarmkit.minimize(f, [Integer(0, 3)] * 2, noisy=noisy, seed=0)
    assert (result.nfev, result.stderr, result.fun) == (16 + repeats, None, min(f.values))


@pytest.mark.parametrize(
    ("offset", "level", "most"), [(1, 1e-6, 8), (1, 0.1, 200), (1e7, 0.1, 200)]
)
def test_slight_noise_takes_few_repeats(offset, level, most):
    rng = np.random.default_rng(0)

    def noisy(x):
        return offset + x @ x + level * rng.normal()

    result = swarmkit.minimize(noisy, [(-3, 3)] * 3, max_evals=1000, seed=0)
    repeats = int(re.search(r"mean of (\d+)", result.message)[1])
    assert most / 4 < repeats <= most
    assert result.fun == pytest.approx(offset + result.x @ result.x, abs=level)


def test_a_noisy_run_keeps_only_its_contenders_and_finds_the_same_winner(monkeypatch):
    monkeypatch.setattr(archive, "_MOST_CONTENDERS", 100)

    def run(keep):
        rng, sizes = np.random.default_rng(0), []

        class Watch(swarmkit.Hook):
            def end_epoch(self, run):
                sizes.append(len(run.archive().points))

        options = {"optimizer": "pso", "max_evals": 2000, "noisy": True, "hooks": [Watch()]}
        result = swarmkit.minimize(
            lambda x: bowl(x) + rng.normal(), BOUNDS, keep_evaluations=keep, seed=0, **options
        )
        return result.fun, max(sizes)

    (kept, all_of_them), (trimmed, some) = run(True), run(False)
    assert (kept, all_of_them, some) == (trimmed, 1600, 220)


def test_a_noisy_run_whose_repeats_all_fail_is_no_success(recorded):
    f = recorded(lambda x: bowl(x) if len(f.points) <= 80 else np.nan)
    result = swarmkit.minimize(f, BOUNDS, optimizer="pso", max_evals=100, noisy=True, seed=0)
    assert (result.success, "may be luck" in result.message) == (False, True)


# Success


@pytest.mark.parametrize(
    ("optimizer", "maxfev", "success"),
    [("auto", 20, False), ("random", 900, False), ("auto", 900, True)],
)
def test_scipys_success_needs_a_search_that_has_settled(optimizer, maxfev, success):
    method = swarmkit.scipy_method(optimizer, seed=0)
    result = scipy.optimize.minimize(
        scipy.optimize.rosen, [-2, 3], bounds=BOUNDS, method=method, options={"maxfev": maxfev}
    )
    assert (result.success, result.status, result.fun < 1e-6) == (
        success,
        int(not success),
        success,
    )


def test_an_equality_in_tiny_units_needs_a_tolerance_in_them():
    def run(**options):
        def gap(x):
            return Outcome(bowl(x), equalities=[1e-10 * (x[0] + 2)])

        return swarmkit.minimize(gap, BOUNDS, max_evals=600, seed=0, **options)

    loose, tight = run(), run(constraint_tolerance=1e-16)
    assert (loose.success, "give a tolerance in its units" in loose.message) == (False, True)
    assert (tight.success, tight.x[0]) == (True, pytest.approx(-2, abs=1e-4))


def test_a_front_that_runs_off_an_open_side_is_no_success():
    bounds, options = {"size": (1, None)}, {"x0": [2], "max_evals": 300, "seed": 0}
    front = swarmkit.pareto(lambda size: (size, -size), bounds, objectives=2, **options)
    assert (front.success, "'size' went as far" in front.message) == (False, True)


# Costs


def test_a_callbacks_front_is_worked_out_only_if_it_is_read(monkeypatch):
    def run(callback):
        sifted, front = [], record.NonDominated.front
        with monkeypatch.context() as patch:
            patch.setattr(
                record.NonDominated, "front", lambda self: sifted.append(0) or front(self)
            )
            options = {"optimizer": "nsga2", "objectives": 2, "max_evals": 400, "seed": 0}
            swarmkit.pareto(lambda x: (x[0], bowl(x)), BOUNDS, callback=callback, **options)
        return len(sifted)

    later, at_once = [], []
    assert run(later.append) == run(None) < run(lambda front: at_once.append(front.to_dict()))
    assert [pickle.loads(pickle.dumps(front)).to_dict() for front in later] == at_once


@pytest.mark.parametrize("optimizer", ["pso", "adpso"])
def test_a_swarm_reaches_the_function_within_ten_frames(optimizer):
    outside, depths = len(inspect.stack(0)), set()
    swarmkit.minimize(
        lambda x: depths.add(len(inspect.stack(0)[1:]) - outside) or 0.0,
        BOUNDS,
        optimizer=optimizer,
        max_epochs=3,
    )
    assert max(depths) <= 10
