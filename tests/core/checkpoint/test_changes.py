"""A checkpoint resumes only the problem that it was made of, gives nothing away, and is whole."""

import dataclasses
import itertools
import os
import random
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

import swarmkit
from swarmkit import Command, Integer, SwarmkitError
from swarmkit.testing._trial import same

BOUNDS = [(-4, 4)] * 2


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def solve(objective, bounds=BOUNDS, **options):
    options = {"optimizer": "pso", "max_evals": 100, "seed": 0, "checkpoint": "run.npz"} | options
    return swarmkit.minimize(objective, bounds, **options)


def bowl(x):
    return x @ x


# Edits


@pytest.mark.parametrize("max_evals", [10, 100], ids=["in its first epoch", "later"])
def test_an_edited_function_is_refused_with_both_ways_on(max_evals):
    solve(bowl, max_evals=max_evals)
    before = Path("run.npz").read_bytes()
    with pytest.raises(SwarmkitError, match=r"at the best point.*To keep its.*To start afresh"):
        solve(lambda x: x @ x + 1e-6, max_evals=max_evals)
    assert Path("run.npz").read_bytes() == before


def test_an_edit_that_spares_the_best_point_is_refused():
    solve(bowl)
    with pytest.raises(SwarmkitError, match="at one of its points"):
        solve(lambda x: min(x @ x, 1))


def test_an_edit_that_rules_the_best_point_out_is_refused():
    solve(bowl)
    with pytest.raises(SwarmkitError, match="not inf"):
        solve(lambda x: x @ x if x @ x > 1 else np.nan)


def test_a_constraint_that_was_loosened_is_refused():
    solve(bowl, constraints=lambda x: 1 - x[0])
    with pytest.raises(SwarmkitError, match="constraints gave"):
        solve(bowl, constraints=lambda x: -9 - x[0])


def test_a_file_that_the_function_reads_is_noticed():
    def shifted(x):
        return bowl(x - float(Path("centre.txt").read_text()))

    Path("centre.txt").write_text("1")
    solve(shifted)
    Path("centre.txt").write_text("2")
    with pytest.raises(SwarmkitError, match="problem gave"):
        solve(shifted)


@pytest.mark.parametrize("kind", [list, np.array, lambda costs: dict(enumerate(costs))])
def test_one_changed_entry_of_a_table_is_noticed(kind):
    def run(costs):
        return solve(lambda x: costs[int(x[0])], [Integer(0, 49)])

    run(kind([*range(50)]))
    with pytest.raises(SwarmkitError, match="its problem's costs holds other data"):
        run(kind([*range(49), -1]))


def test_a_fixed_crash_and_a_line_for_a_log_resume():
    calls, log = itertools.count(), []
    with pytest.raises(ZeroDivisionError):
        solve(lambda x: bowl(x) + 0 // (next(calls) - 50))
    resumed = solve(lambda x: log.append(x) or bowl(x))
    assert same(resumed, solve(bowl, checkpoint=None))
    assert len(log) == 50 + 3


@pytest.mark.skipif(os.name != "posix", reason="needs sh")
def test_a_script_may_gain_a_comment_but_not_another_value():
    def run(script):
        Path("cost.sh").write_text(script)
        return solve(Command("sh cost.sh {x0}"), [Integer(0, 9)], max_evals=4)

    assert run("echo $1").fun == run("# the cost\necho $1").fun
    with pytest.raises(SwarmkitError, match="problem gave"):
        run("echo 1$1")


@pytest.mark.parametrize("noisy", [None, True])
def test_under_noise_only_a_shift_far_beyond_it_is_refused(noisy):
    rng = np.random.default_rng(0)
    for _ in range(10):
        solve(lambda x: bowl(x) + rng.normal(), noisy=noisy)
    with pytest.raises(SwarmkitError, match="problem gave"):
        solve(lambda x: bowl(x) + 100 + rng.normal(), noisy=noisy)


def test_under_noise_that_grows_with_the_value_a_moved_optimum_is_refused():
    rng = np.random.default_rng(0)
    solve(lambda x: bowl(x - 1) * rng.normal(1, 0.05), noisy=True, max_evals=400)
    with pytest.raises(SwarmkitError, match="at the best point"):
        solve(lambda x: bowl(x - 2) * rng.normal(1, 0.05), noisy=True, max_evals=400)


def test_an_edit_that_makes_the_best_point_fail_is_refused():
    solve(bowl, on_error="skip")
    with pytest.raises(SwarmkitError, match="at the best point, not inf"):
        solve(lambda x: bowl(x) if bowl(x) > 1 else 1 / 0, on_error="skip")


@pytest.mark.parametrize("told", [float, lambda value: swarmkit.Outcome(value, [-1])])
def test_an_ask_and_tell_search_notices_an_edited_constraint(told):
    def reopen(limit):
        options = {"optimizer": "pso", "checkpoint": "run.npz", "seed": 0}
        return swarmkit.AskTell(BOUNDS, constraints=lambda x: x[0] - limit, **options)

    search = reopen(2)
    search.tell([told(bowl(x)) for x in search.ask()])
    assert reopen(2).result.nfev == 20
    with pytest.raises(SwarmkitError, match="constraints gave"):
        reopen(-3)


def test_single_precision_is_no_change():
    solve(lambda x: 1e4 * (1 + bowl(x)))
    assert solve(lambda x: float(np.float32(1e4 * (1 + bowl(x))))).nfev == 100


def test_a_table_in_a_dict_or_a_generator_is_compared_and_an_attributes_namesake_is_not():
    scope = {"DATA": {"costs": np.arange(50.0)}, "real": np.zeros(3), "__name__": "__main__"}
    cost = eval("lambda x: sum(DATA['costs'][int(each)].real for each in x)", scope)
    solve(cost, [Integer(0, 49)])
    scope["real"] = np.ones(3)
    solve(cost, [Integer(0, 49)])
    scope["DATA"]["costs"][49] = -1
    with pytest.raises(SwarmkitError, match="DATA's item"):
        solve(cost, [Integer(0, 49)])


def test_a_user_who_knows_better_can_resume_without_the_checks():
    calls = []
    solve(lambda x, started: bowl(x), args=(1.5,), max_evals=40)
    with pytest.raises(SwarmkitError, match="recheck=False"):
        solve(lambda x, started: bowl(x), args=(2.5,))
    result = solve(lambda x, started: calls.append(x) or bowl(x), args=(2.5,), recheck=False)
    assert (result.nfev, len(calls)) == (100, 60)


# Secrets


@dataclasses.dataclass
class Hidden(swarmkit.Problem):
    pin: int = dataclasses.field(repr=False)
    key: str = "the-default-key"
    space = swarmkit.Space(BOUNDS)

    def evaluate(self, x):
        return (x * x).sum(1)


class Plain(swarmkit.Hook):
    def __init__(self, password):
        self.password = password

    def end_epoch(self, run):
        pass


@pytest.mark.parametrize(
    "call",
    [
        lambda secret: {"objective": lambda x, _: bowl(x), "args": ({"token": secret},)},
        lambda secret: {"objective": Hidden(secret), "bounds": None},
        lambda secret: {"objective": bowl, "hooks": [Plain(secret)]},
    ],
    ids=["args", "hidden field", "attribute"],
)
def test_a_secret_is_compared_but_neither_stored_nor_shown(call):
    solve(**call(918273645))
    stored = Path("run.npz").read_bytes()
    assert b"918273645" not in stored
    assert b"the-default-key" not in stored
    with pytest.raises(SwarmkitError, match="differs") as caught:
        solve(**call(546372819))
    assert "546372819" not in str(caught.value)


@pytest.mark.parametrize("token", ["ali-baba:opensesame", "ali\\opensesame"])
def test_a_secret_that_a_failure_quotes_is_not_stored(token):
    def fetch(x, user, token):
        log = Path("run.npz.swarmkit-log")
        assert not log.exists() or b"opensesame" not in log.read_bytes()
        return bowl(x) if x[0] > 0 else int(f"https://host.example/?key={token}")

    result = solve(fetch, args=("ali-baba", token), on_error="skip", max_evals=50)
    assert {error[:10] for error in result.evaluations.error} == {"", "ValueError"}
    assert b"opensesame" not in Path("run.npz").read_bytes()


# Damage


def test_no_flipped_bit_changes_a_result():
    expected, path, rng = solve(bowl), Path("run.npz"), random.Random(0)
    data, refused = path.read_bytes(), 0
    with zipfile.ZipFile(path) as archive:  # an array's header has its shape
        headers = [data.index(b"'shape'", each.header_offset) + 10 for each in archive.infolist()]
    for place in headers + rng.sample(range(len(data)), 100):
        damaged = bytearray(data)
        damaged[place] ^= 1 << rng.randrange(8)
        path.write_bytes(damaged)
        try:
            assert same(solve(bowl), expected)
        except SwarmkitError:
            refused += 1
    assert refused > 50


KILLED = """
import itertools, os, swarmkit
calls = itertools.count()
swarmkit.minimize(lambda x: x @ x if next(calls) < 12 else os._exit(0), [(-4, 4)] * 2,
                  optimizer="pso", max_evals=100, seed=0, checkpoint="run.npz")
"""


def test_a_damaged_line_of_the_log_is_made_good():
    subprocess.run([sys.executable, "-c", KILLED], check=True)
    files = {path: path.read_bytes() for path in map(Path, ["run.npz", "run.npz.swarmkit-log"])}
    expected, rng = solve(bowl, checkpoint=None), random.Random(0)
    for _ in range(30):
        for path, data in files.items():
            path.write_bytes(data)
        damaged = bytearray(data)
        damaged[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        path.write_bytes(damaged)
        assert same(solve(bowl), expected)


# Cheap runs


@pytest.mark.parametrize("vectorized", [False, True])
def test_a_run_too_cheap_to_save_each_epoch_still_resumes_exactly(vectorized):
    points = itertools.count()

    def interrupted(x):
        if any(next(points) == 9_010 for _ in np.atleast_2d(x)):
            raise KeyboardInterrupt
        return (x * x).sum(-1)

    options = {"max_evals": 10_000, "vectorized": vectorized}
    with pytest.raises(KeyboardInterrupt):
        solve(interrupted, **options)
    assert same(solve(interrupted, **options), solve(interrupted, checkpoint=None, **options))


def test_points_that_another_machine_rounded_otherwise_meet_their_values():
    class Rounding(swarmkit.Optimizer):
        error = 0

        def step(self, run):
            for point in ([0.3, 0.7], [1.1, 1.3], [2.1, 2.3]):
                run.evaluate(np.array([[point]]) * (1 + Rounding.error))

    def reopen():
        return swarmkit.AskTell(BOUNDS, optimizer=Rounding(), checkpoint="run.npz")

    reopen().tell([5.0])
    Rounding.error = 4e-16
    search = reopen()
    assert search.ask().tolist() == [[1.1, 1.3]]
    search.tell([6.0])
    assert search.ask().round(1).tolist() == [[2.1, 2.3]]
    assert search.result.x.tolist() == [0.3, 0.7]
