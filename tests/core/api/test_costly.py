"""Costly objectives: the record, priors, continued runs, failures, workers and noise."""

import inspect
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import attrs
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import swarmkit
from swarmkit import AskTell, Choice, Command, Integer, Outcome, Real, StopReason, SwarmkitError
from swarmkit.testing._trial import same

BOUNDS = [(-3, 3)] * 2
CHECKED = 3  # points that a resumed run evaluates again
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and sh")


@attrs.frozen
class Scatter(swarmkit.Optimizer):
    """Random points, with or without waiting for each other."""

    lockstep = False
    capabilities = swarmkit.Optimizer.capabilities | {"asynchronous"}

    def step(self, run):
        run.evaluate(np.array([[self.propose(run, None) for _ in range(run.batch)]]))

    def propose(self, run, pending):
        return run.random(self).uniform(run.space.dim, run.space.lower, run.space.upper)[0]


def solve(objective, bounds=BOUNDS, **options):
    options = {"optimizer": "pso", "max_evals": 70, "seed": 0} | options
    return swarmkit.minimize(objective, bounds, **options)


# The record


def test_the_record_has_every_evaluation_in_the_callers_terms(recorded):
    f = recorded(lambda x: np.nan if x[0] < -2 else -x @ x)
    options = {"optimizer": "pso", "max_evals": 50, "constraints": lambda x: x[1], "seed": 0}
    result = swarmkit.maximize(f, [(-3, 3), Integer(-3, 3)], **options)
    record = pickle.loads(pickle.dumps(result)).evaluations
    assert np.array_equal(record.x, f.points)
    assert np.array_equal(record.fun, f.values, equal_nan=True)
    assert record.status.tolist() == ["nan" if np.isnan(v) else "ok" for v in f.values]
    assert record.epoch.tolist() == [0] * 20 + [1] * 20 + [2] * 10
    valued = record.status == "ok"
    assert np.array_equal(record.violation[valued], record.x[valued, 1].clip(0))
    assert (record.seconds > 0).all()


def test_each_seed_of_a_batch_has_its_own_record(bumpy):
    options = {"optimizer": "adpso", "max_evals": 90}
    for result in swarmkit.repeat(bumpy, BOUNDS, seeds=3, **options):
        alone = swarmkit.minimize(bumpy, BOUNDS, seed=result.seed, **options)
        assert np.array_equal(result.evaluations.x, alone.evaluations.x)


def test_a_large_budget_keeps_no_record_unasked():
    options = {"optimizer": "pso", "max_evals": 10_001, "max_epochs": 1}
    assert swarmkit.minimize("sphere", **options).evaluations is None
    assert len(swarmkit.minimize("sphere", keep_evaluations=True, **options).evaluations) == 40


MIXED = {"$rate": Real(1e-3, 1, log=True), "fun": Integer(1, 4), "<b>": Choice(["$x^", None])}


def test_a_table_a_page_and_plots_keep_the_users_text():
    result = solve(lambda **point: point["$rate"] + point["fun"], MIXED)
    frame = result.evaluations.to_frame()
    assert frame.loc[frame["fun"].idxmin(), ["$rate", "x.fun"]].tolist() == [*result.x[:2]]
    assert "&lt;b&gt;" in result._repr_html_()
    for kind in ("convergence", "slices", "parallel"):
        figure = result.plot(kind)
        figure.canvas.draw()
        plt.close(figure)
    assert result.plot().axes[0].lines[-1].get_ydata()[-1] == result.fun
    with pytest.raises(SwarmkitError, match="Did you mean 'slices'"):
        result.plot("slice")


# What is known beforehand


def test_several_guesses_come_first_and_as_they_were_given():
    guesses = pd.DataFrame({"b": [0.003, 0.7], "a": [1, 2]})
    result = solve(lambda a, b: a + b, {"a": Integer(0, 3), "b": Real(1e-3, 1, True)}, x0=guesses)
    assert result.evaluations.x[:2].tolist() == [[1, 0.003], [2, 0.7]]


@pytest.mark.parametrize("form", ["result", "pair", "best only"])
def test_prior_points_are_used_and_not_evaluated_again(recorded, form):
    first, second = recorded(), recorded()
    earlier = solve(first, max_evals=400, keep_evaluations=form != "best only")
    result = solve(second, prior=(first.points, first.values) if form == "pair" else earlier)
    assert result.fun <= earlier.fun
    assert len(second.points) == result.nfev == len(result.evaluations) == 70
    known = [earlier.x] if form == "best only" else first.points
    assert not set(map(bytes, known)) & set(map(bytes, second.points))


def test_a_prior_point_must_meet_the_constraints_and_the_bounds():
    prior = [[-2, 0], [1.5, 0], [9, 0]], [-50, -40, -60]
    with pytest.warns(UserWarning, match="1 of the 3 prior points lie outside"):
        result = solve(lambda x: x[0], prior=prior, constraints=lambda x: 1 - x[0])
    assert (result.x.tolist(), result.fun) == ([1.5, 0], -40)


@pytest.mark.parametrize("optimizer", ["pso", "de", "auto"])
@pytest.mark.parametrize("limit", ["max_evals", "max_epochs"])
def test_a_larger_limit_continues_a_finished_run(recorded, tmp_path, optimizer, limit):
    f, options = recorded(), {"optimizer": optimizer, "max_evals": None}
    sizes = {"max_evals": (50, 130), "max_epochs": (2, 4)}[limit]
    first, second = (
        solve(f, checkpoint=tmp_path / "run.npz", keep_evaluations=True, **options | {limit: size})
        for size in sizes
    )
    assert {"max_evals": second.nfev, "max_epochs": second.nit}[limit] == sizes[1]
    del f.values[first.nfev : first.nfev + CHECKED]
    assert sorted(second.evaluations.fun) == sorted(f.values)
    assert second.fun == min(f.values) <= first.fun
    if optimizer == "pso":  # whose search does not depend on its limits
        assert same(second, solve(f, **options | {limit: sizes[1]}))


def test_the_cache_pays_for_no_point_twice_and_ends_with_the_space(recorded):
    f = recorded()
    result = solve(f, [Integer(0, 2), Integer(0, 3)], optimizer="random", cache=True)
    assert len(set(map(bytes, f.points))) == len(f.points) == result.nfev == 12
    assert (result.reason, result.success) == (StopReason.EXHAUSTED, True)


def test_a_search_that_only_repeats_itself_ends():
    class Stuck(swarmkit.Optimizer):
        def step(self, run):
            run.evaluate(np.zeros((run.size, 500, 2)))

    result = solve(sum, optimizer=Stuck(), cache=True, max_evals=1000)
    assert (result.nfev, result.reason) == (1, StopReason.EXHAUSTED)


# Failures


def fragile(x):
    if (x[..., 0] < -1).any():
        raise ArithmeticError("the mesh is broken")
    return (x**2).sum(-1)


@pytest.mark.parametrize("how", ["one by one", "vectorized", "threads"])
def test_failures_are_skipped_counted_and_explained(how):
    with ThreadPoolExecutor(2) as pool:
        options = {
            "vectorized": how == "vectorized",
            "executor": pool if how == "threads" else None,
        }
        result = solve(fragile, on_error="skip", **options)
    assert same(result, solve(lambda x: np.nan if x[0] < -1 else fragile(x)))
    failed = result.evaluations.x[:, 0] < -1
    assert np.array_equal(result.evaluations.status == "failed", failed)
    assert ["mesh" in error for error in result.evaluations.error] == failed.tolist()
    assert result.nfail == failed.sum() > 0
    assert f"{result.nfail} of 70 evaluations failed, the first with Arith" in result.message


def test_a_wrong_return_is_not_skipped():
    with pytest.raises(SwarmkitError, match="return statement missing"):
        solve(lambda x: None, on_error="skip")


@pytest.mark.parametrize("optimizer", ["pso", "auto"])
def test_an_outcome_is_the_same_as_separate_constraints(recorded, optimizer):
    f = recorded(lambda x: Outcome(x @ x, constraints=[1 - x[0]], equalities=x[1] - 0.5))
    equality = {"type": "eq", "fun": lambda x: x[1] - 0.5}
    options = {"optimizer": optimizer, "max_evals": 200}
    expected = solve(lambda x: x @ x, constraints=[lambda x: 1 - x[0], equality], **options)
    assert same(solve(f, **options), expected)
    assert len(f.points) == 200
    search = AskTell(BOUNDS, seed=0, **options)
    while not search.done:
        search.tell([f(x) for x in search.ask()])
    assert same(search.result, expected)


def test_failures_may_come_before_the_first_outcome(recorded, tmp_path):
    f = recorded(lambda x: np.nan if len(f.points) < 45 else Outcome(x[0], [1 - x[0]]))
    result = solve(f, max_evals=200, checkpoint=tmp_path / "run.npz", callback=lambda r: r.nit == 4)
    result = solve(f, max_evals=200, checkpoint=tmp_path / "run.npz")
    assert (len(f.points), result.nfev, result.violation) == (200 + CHECKED, 200, 0)
    assert result.fun >= 1


def test_outcomes_with_other_numbers_of_constraints_are_refused():
    with pytest.raises(SwarmkitError, match="the same inequalities"):
        solve(lambda x: Outcome(x[0], [0] * (1 + int(x[0] > 0))))


KILLED = """
import os, signal, sys, swarmkit
def f(x):
    with open("calls", "a") as file:
        if file.tell() == int(sys.argv[1]):
            os.kill(os.getpid(), signal.SIGKILL)
        file.write(".")
    return x @ x
options = {"optimizer": "pso", "max_evals": 70, "seed": 0, "checkpoint": "run.npz"}
print(swarmkit.minimize(f, [(-3, 3)] * 2, **options).fun)
"""


@posix
def test_no_finished_evaluation_is_paid_for_twice_after_a_kill(tmp_path):
    for call in (7, 53, -1):
        command = [sys.executable, "-c", KILLED, str(call)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert float(done.stdout) == solve(lambda x: x @ x).fun
    assert len((tmp_path / "calls").read_text()) == 70 + 2 * CHECKED
    assert sorted(path.name for path in tmp_path.iterdir()) == ["calls", "run.npz"]


# Workers and programs


def test_workers_give_the_serial_result_and_the_objectives_own_error():
    assert same(solve(lambda x: x @ x, workers=2), solve(lambda x: x @ x))
    with pytest.raises(ZeroDivisionError) as caught:
        solve(lambda x: 1 // 0, workers=1)
    assert "test_costly.py" in caught.value.__notes__[0]


def is_alive(process):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(process)], capture_output=True).stdout
    return state.strip()[:1] not in (b"", b"Z")


@posix
def test_a_hang_and_a_crash_each_cost_one_point_and_leave_no_process(tmp_path):
    script = tmp_path / "sim.sh"
    script.write_text(
        f'case $1 in 1) sleep 600 & echo $! > "{tmp_path}/pid"; wait;; 2) kill -9 $PPID;; '
        '3) echo "no mesh" >&2; exit 4;; *) echo starting; echo $1;; esac'
    )
    result = swarmkit.minimize(
        Command(["sh", script, "{n}"]),
        {"n": Integer(1, 9)},
        x0=[{"n": n} for n in (1, 2, 3, 7)],
        max_evals=4,
        timeout=3,
        on_error="skip",
    )
    assert result.evaluations.status.tolist() == ["timed out", "failed", "failed", "ok"]
    assert (result.fun, result.nfail) == (7, 3)
    assert "sh exited with 4: no mesh" in result.evaluations.error[2]
    assert not is_alive(int((tmp_path / "pid").read_text()))


@posix
def test_a_command_gets_values_as_text_and_may_print_an_outcome():
    assert Command("printf '%s\\n' {x}")(np.array([1.0, 2.5])) == 2.5
    assert Command("sh -c 'echo ${#0}' {kind}")(kind="a; b $HOME") == 10
    printed = Command("""echo '{"value": {a:.1f}, "constraints": [-1]}'""")(a=1.26)
    assert (printed.value, printed.constraints) == (1.3, [-1])


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("no-such-program {width}", "no program 'no-such-program'"),
        ("echo {widht}", "Did you mean 'width'"),
        ("echo 1", r"add \{width\}"),
        ("echo {width} > out", "without a shell"),
        ("echo '{width}", "No closing quotation"),
    ],
)
def test_a_faulty_command_is_refused(command, message):
    with pytest.raises(SwarmkitError, match=message):
        swarmkit.minimize(Command(command), {"width": (0, 1)})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"workers": 0}, "workers must be"),
        ({"workers": 10**6}, "the limit is 1,024"),
        ({"batch": 10**6}, "the limit is 10,000"),
        ({"timeout": 0}, "timeout must be"),
        ({"timeout": 1, "executor": ThreadPoolExecutor(1)}, "cannot go with an executor"),
        ({"on_error": "skipp"}, "Did you mean 'skip'"),
        ({"noisy": True, "cache": True}, "cache prevents"),
        ({"asynchronous": True}, "pso does not handle asynchronous runs"),
        ({"prior": [1, 2, 3]}, "a Result or"),
        ({"prior": ([[0, 0]], [1, 2])}, "one value for each of its points"),
        ({"keep_evaluations": True, "max_evals": 10**9}, "too many to keep"),
        ({"bounds": [(0, None)]}, r"x\[0\] has an open side.*x0"),
    ],
)
def test_a_bad_option_is_named_before_any_evaluation(recorded, options, message):
    f = recorded()
    with pytest.raises(SwarmkitError, match=message):
        solve(f, **options)
    assert not f.points


# Out of order


def test_points_told_in_any_order_give_the_same_run(bumpy, tmp_path):
    def reopen():
        options = {"optimizer": "pso", "max_evals": 70, "seed": 0, "constraints": lambda x: x[0]}
        return AskTell(BOUNDS, checkpoint=tmp_path / "run.npz", **options)

    search = reopen()
    while not search.done:
        first, second = search.ask(4), search.ask(3)
        assert not set(map(bytes, first)) & set(map(bytes, second))
        search = reopen()
        for points in filter(len, (second[::-1], first[::-1])):
            search.tell([bumpy(x) for x in points], points=points)
    assert same(search.result, solve(bumpy, constraints=lambda x: x[0]))


def test_a_point_is_told_once_and_must_have_been_asked():
    search = AskTell({"a": (0, 1), "b": Choice(["u", "v"])}, optimizer="pso(particles=3)")
    points = search.ask(9)
    assert (len(points), search.ask(1)) == (3, [])
    search.tell(1.0, points=points[1])
    for point in (points[1], {"a": 0.5, "b": "u"}):
        with pytest.raises(SwarmkitError, match="is not waiting for a value"):
            search.tell([2.0], points=[point])
    assert search.ask() == [points[0], points[2]]


def test_a_slow_point_holds_up_no_other(bumpy):
    others_done, calls = threading.Event(), []

    def f(x):
        calls.append(x)
        if x is calls[0]:
            assert others_done.wait(60)
        elif len(calls) == 30:
            others_done.set()
        return bumpy(x)

    with ThreadPoolExecutor(3) as pool:
        options = {"optimizer": Scatter(), "executor": pool, "batch": 3, "max_evals": 30}
        result = solve(f, asynchronous=True, **options)
    assert (result.nfev, result.fun) == (len(calls), min(map(bumpy, calls)))


def test_an_asynchronous_search_has_points_whatever_is_out(bumpy, tmp_path):
    def reopen():
        options = {"optimizer": Scatter(), "max_evals": 12, "x0": [1, 1], "seed": 0}
        return AskTell(BOUNDS, asynchronous=True, checkpoint=tmp_path / "run.npz", **options)

    search, told = reopen(), []
    (slow,) = search.ask(1)
    while len(points := search.ask(2)):
        search.tell([bumpy(x) for x in points], points=points)
        told += map(bytes, points)
        search = reopen()
        assert search.ask(1).tolist() == [[1, 1]]
    search.tell([-1], points=[slow])
    assert len(set(told)) == len(told) == 11
    assert (search.done, search.result.nfev, search.result.x.tolist()) == (True, 12, [1, 1])


# Noise and open bounds


def test_a_noisy_winners_mean_is_honest():
    def errors(noisy):
        for seed in range(20):
            rng = np.random.default_rng(seed)
            options = {"vectorized": True, "max_evals": 400, "seed": seed, "noisy": noisy}
            result = solve(lambda x, rng=rng: (x * x).sum(1) + rng.normal(size=len(x)), **options)
            assert result.nfev == 400
            yield result.x @ result.x, (result.fun - result.x @ result.x) / (result.stderr or 1)

    (chosen, standardised), (lucky, bias) = (np.array([*errors(n)]).T for n in (True, False))
    assert abs(standardised.mean()) < 0.7 < standardised.std() < 1.5 < -bias.mean()
    assert chosen.mean() < lucky.mean()


def test_a_finished_noisy_run_is_returned_with_the_same_winner(recorded, tmp_path):
    f = recorded(lambda x: x @ x + np.random.default_rng().normal())
    f_of_x = f.__call__
    first, again = (solve(lambda x: f_of_x(x), noisy=True, checkpoint=tmp_path / "r") for _ in "12")
    assert (again.fun, again.stderr, len(f.points)) == (first.fun, first.stderr, 70 + 8)


@pytest.mark.parametrize("bounds", [[(0, None)] * 2, [(None, np.inf)] * 2])
def test_an_open_side_is_searched_on_the_scale_of_the_guess(bounds):
    truth, options = np.array([2400, 5.5e-6]), {"optimizer": "cmaes", "max_evals": 1500}
    result = solve(lambda x: ((x / truth - 1) ** 2).sum(), bounds, x0=[500, 1e-4], **options)
    assert result.evaluations.x[0].tolist() == [500, 1e-4]
    assert result.x == pytest.approx(truth, rel=1e-3)


def test_running_off_an_open_side_is_no_success():
    result = solve(lambda rate: -rate, {"rate": (0, None)}, x0={"rate": 2}, max_evals=2000)
    assert not result.success
    assert "'rate' went as far as its open side" in result.message


# Combinations


def test_a_checkpoint_still_in_its_first_epoch_knows_its_data(tmp_path):
    class Simulation:
        def __init__(self, centre):
            self.centre = centre

        def __call__(self, x):
            return (x[0] - self.centre) ** 2

    options = {"max_evals": 10, "checkpoint": tmp_path / "run.npz"}
    solve(Simulation(1), **options)
    with pytest.raises(SwarmkitError, match="at the best point"):
        solve(Simulation(-3), **options)


def test_outcomes_told_asynchronously_stay_with_their_points():
    search = AskTell(BOUNDS, optimizer=Scatter(), asynchronous=True, max_evals=4, seed=0)
    for x in search.ask(4)[::-1]:
        search.tell([Outcome(x @ x, [x[0]])], points=[x])
    record = search.result.evaluations
    assert record.fun.tolist() == [x @ x for x in record.x]
    assert (search.done, record.violation.tolist()) == (True, record.x[:, 0].clip(0).tolist())


@pytest.mark.parametrize("f", [lambda x: x @ x, lambda x: Outcome(x @ x, [x[1] - 9])])
def test_a_prior_is_held_to_the_new_runs_constraints(f):
    earlier = solve(f, constraints=lambda x: 1 - x[0], max_evals=200)
    assert solve(f, prior=earlier, constraints=[lambda x: 2 - x[0]] * 2).x[0] >= 2
    assert solve(f, prior=earlier).fun <= earlier.evaluations.fun.min() < 1


def test_a_plain_value_among_outcomes_is_refused():
    with pytest.raises(SwarmkitError, match="the same inequalities"):
        solve(lambda x: Outcome(x @ x, [0]) if x[0] > 0 else x @ x)


def test_a_faulty_tell_costs_nothing(tmp_path):
    def reopen():
        return AskTell(BOUNDS, optimizer="pso(particles=1)", checkpoint=tmp_path / "run.npz")

    reopen().tell([Outcome(3, [0])])
    for search in (reopen(), reopen()):
        with pytest.raises(SwarmkitError, match="the same inequalities"):
            search.tell([Outcome(2, [0, 0])])
    search.tell([Outcome(1, [0])])
    assert (reopen().result.nfev, reopen().result.fun) == (2, 1)


def test_a_callback_may_read_its_search():
    seen = []
    search = AskTell(BOUNDS, optimizer="pso", callback=lambda _: seen.append(search.result.nfev))
    search.tell(search.ask()[:, 0])
    assert seen == [20]


@pytest.mark.parametrize("asynchronous", [False, True])
def test_ctrl_c_loses_no_guess_and_no_outcome(recorded, tmp_path, asynchronous):
    def simulate(x):
        if len(f.points) == 2:
            raise KeyboardInterrupt
        return Outcome(x @ x, [-1])

    f = recorded(simulate)
    options = {"x0": [[3, 3], [2, 2], [0, 0]], "checkpoint": tmp_path / "run.npz", "max_evals": 9}
    options |= {"optimizer": Scatter(), "asynchronous": asynchronous}
    with pytest.raises(KeyboardInterrupt) as caught:
        solve(lambda x: f(x), **options)
    assert swarmkit.best_so_far(caught.value).fun == 18
    assert (solve(lambda x: f(x), **options).fun, len(f.values)) == (0, 9 + 1)


def test_an_asynchronous_cache_does_not_start_a_point_that_is_out(recorded):
    f = recorded()
    with ThreadPoolExecutor(8) as pool:
        options = {"optimizer": Scatter(), "executor": pool, "batch": 8, "max_evals": 20}
        solve(f, [Integer(0, 4)] * 2, asynchronous=True, cache=True, **options)
    assert len(set(map(bytes, f.points))) == len(f.points) == 20


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ({"checkpoint": True}, "must be a path"),
        ({"checkpoint": ""}, "must be a path"),
        ({"checkpoint": "."}, "it is a folder"),
        ({"timeout": 1e30}, "the limit is 4,000,000 seconds"),
        ({"target": 10**400}, "finite number"),
        ({"workers": map}, "as executor"),
        ({"constraints": swarmkit.Command("echo {x7}")}, "Unknown variable in the command"),
    ],
)
def test_a_mistaken_option_is_explained(option, cause):
    with pytest.raises(swarmkit.SwarmkitError, match=cause):
        swarmkit.minimize(np.sum, (0, 1), optimizer="random", max_evals=2, **option)


def test_a_programs_output_may_start_with_a_byte_order_mark(tmp_path):
    (tmp_path / "out.txt").write_text("1.5\r\n", "utf-8-sig")
    assert swarmkit.Command(["cat", tmp_path / "out.txt"])() == 1.5


def test_a_target_that_only_noise_reached_is_no_success():
    values = iter([-1.0])
    result = swarmkit.minimize(
        lambda x: next(values, 1.0), (0, 1), optimizer="random", noisy=True, target=0, max_evals=50
    )
    assert (result.fun, result.success) == (1, False)
    assert "The target was reached" not in result.message


def test_help_shows_the_options_and_the_defaults_that_a_run_uses():
    shown = inspect.signature(swarmkit.minimize).parameters
    assert [name for name in shown if f"    {name}: " not in swarmkit.minimize.__doc__] == []
    defaults = {name: each.default for name, each in [*shown.items()][2:]}
    assert (defaults["optimizer"], defaults["constraint_tolerance"]) == ("auto", 1e-8)
    short = {"optimizer": "pso", "max_evals": 40, "seed": 0}
    spelt_out, plain = (swarmkit.minimize(np.sum, (0, 1), **o) for o in (defaults | short, short))
    assert spelt_out.to_dict() == plain.to_dict()
    assert "workers" not in inspect.signature(swarmkit.AskTell).parameters
