"""What `auto` makes of its members, of the caller's points and of imperfect objectives."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import swarmkit
from swarmkit import Binary, Integer, Permutation
from swarmkit_evolution import Auto, De, LocalCmaes
from swarmkit_evolution._auto import planner
from swarmkit_evolution._auto.planner import PARTS
from swarmkit_evolution._auto.survey import find_groups
from swarmkit_local import Bfgs

DIM = 6
BOX = [(-5, 5)] * DIM
CENTRE = np.random.default_rng(0).uniform(-3, 3, DIM)
TURN = np.linalg.qr(np.random.default_rng(1).normal(size=(DIM, DIM)))[0]


def valley(x):
    return ((x - CENTRE) @ TURN) ** 2 @ np.logspace(0, 4, DIM)


def pairs(x):
    """A rotated Rastrigin function of each of the pairs (0, 3), (1, 4) and (2, 5)."""
    a, b = np.split(x - CENTRE, 2, axis=-1)
    z = np.concatenate([0.8 * a + 0.6 * b, 0.6 * a - 0.8 * b], axis=-1)
    return (z * z + 20 * np.sin(np.pi * z) ** 2).sum(-1)


def watched(function, bounds=BOX, seed=0, **options):
    """Return the result, and the batches of points that it took."""
    batches = []
    result = swarmkit.minimize(
        lambda x: batches.append(x.copy()) or function(x),
        bounds,
        vectorized=True,
        seed=seed,
        **options,
    )
    return result, batches


def run(function, bounds=BOX, **options):
    return watched(function, bounds, **options)[0]


def digits(count):
    return lambda x: np.array([float(f"{value:.{count}g}") for value in valley(x)])


@pytest.mark.parametrize(
    "function",
    [
        pytest.param(digits(4), id="4 digits"),
        pytest.param(digits(7), id="7 digits"),
        pytest.param(digits(11), id="11 digits"),
        pytest.param(lambda x: valley(x.astype(np.float32)), id="float32"),
        pytest.param(lambda x: np.sqrt(valley(x)), id="square root"),
    ],
)
def test_a_descent_bears_with_coarse_values(function):
    assert valley(run(function, max_evals=900).x) < 1e-7  # cmaes is still above 1e-3


@pytest.mark.parametrize("level", [1e-12, 1e-10, 1e-7])
def test_slight_noise_costs_no_descent(level):
    rng = np.random.default_rng(0)
    result = run(lambda x: valley(x) * (1 + level * rng.normal(size=len(x))), max_evals=900)
    assert valley(result.x) < 1e-7


def test_rounded_values_under_a_constraint():
    def rounded(x):
        return np.round((x * x).sum(-1), 6)

    assert run(rounded, constraints=lambda x: 6 - x.sum(-1), max_evals=400).fun < 6 + 1e-4


@pytest.mark.parametrize("bounds", [[Integer(0, 9)] * 6, [Binary(30)], [(0, 9)] * 6])
def test_noise_may_be_noticed_in_mid_run(bounds):
    rng, calls = np.random.default_rng(0), itertools.count()

    def quiet_at_first(x):
        return x.sum(-1) + 0.1 * rng.normal(size=len(x)) * (next(calls) > 5)

    result = run(quiet_at_first, bounds, max_evals=2500)
    assert result.stderr is not None
    assert result.x.sum() < 1


@pytest.mark.parametrize("hook", ["restart(patience=1)", "local-search(every=1)"])
@pytest.mark.parametrize("space", [Permutation(3), Binary(24)])
@pytest.mark.parametrize("budget", [1, 2, 40])
def test_hooks_bear_with_a_member_that_never_began(space, hook, budget):
    guess = np.arange(3) if isinstance(space, Permutation) else np.ones(24)
    options = {"hooks": [hook], "x0": guess, "optimizer": "auto(without=[surrogate])"}
    result = run(lambda x: np.full(len(x), np.nan), [space], max_evals=budget, **options)
    assert not result.success
    assert 1 <= result.nfev <= budget


@pytest.mark.parametrize(
    ("function", "groups"),
    [
        (pairs, [[0, 3], [1, 4], [2, 5]]),
        (valley, [[0, 1, 2, 3, 4, 5]]),
        (lambda x: (x * x).sum(-1) + x[:, 5] * (x[:, 0] + x[:, 2]), [[0, 2, 5], [1, 3, 4]]),
    ],
)
def test_groups_are_found(function, groups):
    found = []

    class Grouper(swarmkit.Optimizer):
        lockstep = False

        def step(self, run):
            found.extend(find_groups(run, np.random.default_rng(0), lambda f: 1e-13 * f, 100))

    run(function, optimizer=Grouper(), x0=np.ones(DIM), max_epochs=0)
    assert sorted(found) == groups


def test_groups_are_solved_apart_and_resume_exactly(tmp_path):
    options = {"max_evals": 5000, "target": 1e-8}
    unbroken = run(pairs, **options)
    assert unbroken.success
    for pause in [*range(0, unbroken.nit, unbroken.nit // 6), None]:
        resumed = run(
            pairs, checkpoint=tmp_path / "run", callback=lambda r, at=pause: r.nit == at, **options
        )
    assert resumed.history.tolist() == unbroken.history.tolist()


@pytest.mark.parametrize(
    ("without", "expected"),
    [
        (["bfgs", "jso"], {"AdaptiveCmaes", "CoordinateSearch", "LocalCmaes", "De"}),
        (["adaptive-cmaes", "local-cmaes", "bfgs", "coordinate-search"], {"Jso"}),
        (PARTS, {"RandomSearch"}),
    ],
)
def test_members_can_be_left_out(without, expected, monkeypatch):
    used, turn = set(), planner.Turn
    monkeypatch.setattr(
        planner, "Turn", lambda m, *a, **k: used.add(type(m).__name__) or turn(m, *a, **k)
    )
    assert run(pairs, optimizer=Auto(without), max_evals=1200).nfev == 1200
    assert used
    assert used <= expected


def test_a_misspelt_part_is_refused():
    with pytest.raises(swarmkit.SwarmkitError, match="bfgs"):
        run(valley, optimizer="auto(without=[bgfs])")
    with pytest.raises(swarmkit.SwarmkitError, match="bfgs"):
        Auto(without="bgfs")


@pytest.mark.parametrize("name", ["bfgs", "slsqp", "adaptive-cmaes", "local-cmaes"])
def test_a_member_runs_alone(name):
    assert run(valley, optimizer=name, max_evals=8000, target=1e-6).success


@pytest.mark.parametrize("name", ["bfgs", "coordinate-search", "local-cmaes", "jso"])
def test_a_member_moves_only_its_variables(name):
    spec = f"{name}(variables=[1, 4])"
    _, batches = watched(pairs, optimizer=spec, x0=CENTRE + 0.1, max_evals=200)
    assert np.ptp(np.concatenate(batches), axis=0).nonzero()[0].tolist() == [1, 4]
    with pytest.raises(swarmkit.SwarmkitError, match="indices below 2"):
        run(pairs, BOX[:2], optimizer=spec)


@pytest.mark.parametrize("member", [Bfgs, De])
def test_variables_are_indices_in_any_container(member):
    def moved(variables):
        _, batches = watched(pairs, optimizer=member(variables=variables), max_evals=30)
        return np.ptp(np.concatenate(batches), axis=0).nonzero()[0].tolist()

    assert moved(np.array([1, 4])) == [1, 4]
    assert moved(0) == [0]
    for wrong in ([1.0], [True, False]):
        with pytest.raises(swarmkit.SwarmkitError, match="indices below 6"):
            moved(wrong)


def test_bfgs_has_no_curvature_to_measure_among_integers():
    assert run(valley, [Integer(-5, 5)] * DIM, optimizer=Bfgs(exact=True), max_evals=9).nfev == 9


def test_a_member_saves_time_that_a_run_of_its_own_does_not(monkeypatch):
    decompositions, eigh = [], np.linalg.eigh
    monkeypatch.setattr(np.linalg, "eigh", lambda a: decompositions.append(a) or eigh(a))
    options = {"max_evals": 7000}

    alone, batches = watched(valley, optimizer="local-cmaes", **options)
    assert {len(batch) for batch in batches[:-1]} == {9}
    assert len(decompositions) == len(batches)

    decompositions.clear()
    member, batches = watched(valley, optimizer="portfolio(members=[local-cmaes])", **options)
    assert {len(batch) for batch in batches[:-1]} == {9, 18}
    assert len(decompositions) < 0.8 * len(batches)
    assert max(member.fun, alone.fun) < 1e-12


def test_bfgs_heeds_constraints():
    result = run(
        lambda x: (x * x).sum(-1),
        optimizer="bfgs",
        constraints=lambda x: 6 - x.sum(-1),
        max_evals=200,
    )
    assert result.fun == pytest.approx(6)


def test_a_small_share_of_a_portfolio_needs_no_archive():
    options = {"optimizer": "portfolio(members=[auto, de])", "keep_evaluations": False}
    assert run(lambda x: (x * x).sum(-1), BOX[:2], max_evals=150, **options).nfev == 150


def test_annealing_goes_on_when_its_share_of_a_portfolio_grows():
    options = {"optimizer": "portfolio(members=[auto, bfgs])", "batch": 4, "max_evals": 7}
    for seed in range(8):
        assert run(lambda x: x[:, 0], [Permutation(3)], seed=seed, **options).nfev == 6


@pytest.mark.parametrize("covariance", [np.eye(2), [[1, 0], [1]], [["one"] * DIM] * DIM, {}])
def test_a_covariance_that_is_no_such_matrix_is_refused(covariance):
    with pytest.raises(swarmkit.SwarmkitError, match=r"\(6, 6\)"):
        run(valley, optimizer=LocalCmaes(covariance=covariance))


@pytest.mark.parametrize(("top", "count"), [(3, 4**4), (9, 700)])
def test_no_point_of_a_discrete_space_comes_twice(top, count):
    bounds = [Integer(0, top)] * 4
    _, batches = watched(lambda x: ((x - 2) ** 2).sum(-1), bounds, max_evals=700, noisy=False)
    points = np.concatenate(batches)
    assert len(np.unique(points, axis=0)) == len(points) == count


def test_most_points_come_in_full_batches():
    _, batches = watched(lambda x: np.sqrt(valley(x)) + pairs(x), batch=8, max_evals=2000)
    rounds = sum(-(-len(batch) // 8) for batch in batches)
    assert 2000 / (8 * rounds) > 0.7


def needle(x):
    """A wide bowl, and in one corner a deeper one that is too small to be found by chance."""
    return np.minimum((x * x).sum(-1), 100 * ((x - 4) ** 2).sum(-1) - 1)


def test_each_guess_and_prior_point_starts_a_descent():
    points = np.array([np.full(DIM, 0.1), np.full(DIM, 4.2)])
    assert run(needle, max_evals=400).fun >= 0
    assert run(needle, x0=points, max_evals=400).fun < -0.99
    assert run(needle, prior=(points, needle(points)), max_evals=400).fun < -0.99


def test_searches_start_away_from_failures(monkeypatch):
    starts, turn = [], planner.Turn
    monkeypatch.setattr(planner, "Turn", lambda *a, **k: starts.append(a[1]) or turn(*a, **k))
    run(lambda x: np.where(x[:, 0] > -2, np.nan, np.sin(2 * x).prod(-1)), BOX[:2], max_evals=2500)
    assert len(starts) >= 10
    assert np.mean([start[0] > -2 for start in starts]) < 0.3  # of a box that is 70% failures


def test_differential_evolution_takes_over_where_it_leads():
    def bumps(x):
        """Keane's function, which is g02 of CEC 2006. Its minimum here is near −0.747."""
        squares = np.cos(x) ** 2
        top = np.abs((squares**2).sum(-1) - 2 * squares.prod(-1))
        return -top / np.sqrt(x * x @ np.arange(1, 11) + 1e-9)

    result = run(bumps, [(0, 10)] * 10, constraints=lambda x: 0.75 - x.prod(-1), max_evals=12_000)
    assert result.fun < -0.72


def test_a_small_budget_goes_to_the_surrogate_and_can_be_continued(tmp_path):
    def bowl(x):
        return (x[:, 0] - 1) ** 2 + 10 * x.sum(-1) ** 2

    points = run(bowl, BOX[:2], max_evals=25, keep_evaluations=True).evaluations.x
    alone = run(bowl, BOX[:2], max_evals=25, optimizer="surrogate", keep_evaluations=True)
    assert points[0].tolist() == alone.evaluations.x[0].tolist() == [0, 0]
    assert run(bowl, BOX[:2], max_evals=25, checkpoint=tmp_path / "run").fun < 1e-3
    result = run(bowl, BOX[:2], max_evals=400, checkpoint=tmp_path / "run")
    assert (result.nfev, result.fun < 1e-12) == (400, True)


@pytest.mark.parametrize(
    ("fixed", "budget"), [(30, 15), (4, 200), (4, 2500)], ids=["surrogate", "turns", "groups"]
)
def test_fixed_variables_do_not_count_in_the_plan(fixed, budget):
    def points(bounds):
        _, batches = watched(lambda x: pairs(x[:, :DIM]), bounds, max_evals=budget)
        return np.concatenate(batches)[:, :DIM]

    assert np.array_equal(points(BOX + [(1, 1)] * fixed), points(BOX))


@pytest.mark.parametrize(("optimizer", "bound"), [("auto", 1e-2), ("random", 5)])
def test_asynchronous_runs(optimizer, bound):
    with ThreadPoolExecutor(1) as pool:
        options = {"optimizer": optimizer, "executor": pool, "asynchronous": True, "seed": 0}
        result = swarmkit.minimize(lambda x: x @ x, BOX[:2], max_evals=30, batch=2, **options)
    assert (result.nfev, result.fun < bound) == (30, True)
