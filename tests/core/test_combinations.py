"""Options that work alone must work together.

Each seed draws a problem, an optimiser, options, a way of running and some interruptions. The run
is either refused before its first evaluation, or keeps every promise that `check` lists.
SWARMKIT_COMBINATIONS gives other seeds, as in `SWARMKIT_COMBINATIONS=0:10000 pytest -n auto`.
"""

import collections
import contextlib
import faulthandler
import functools
import math
import os
import pickle
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import attrs
import numpy as np
import pytest

import swarmkit
from swarmkit import Binary, Choice, Integer, Outcome, Permutation, Real, StopReason, SwarmkitError
from swarmkit._api.compatibility import _able
from swarmkit._checkpoint.recheck import Recheck
from swarmkit.testing._trial import same
from swarmkit_pso import SwarmHook

SEEDS = range(*map(int, os.environ.get("SWARMKIT_COMBINATIONS", "0:80").split(":")))
# These draw rare cases, such as a budget that is raised twice in one epoch.
RARE_SEEDS = [1596, 2222]
SECONDS_FOR_A_HANG = 300
SPACES = [
    [(-3, 3)],
    [(-3, 3)] * 3,
    [(-3, 3), Real(1e-3, 10, log=True), (2, 2)],
    [Integer(0, 3), Choice(["a", "b", "c"])],
    [Integer(-20, 20)] * 3,
    [(-3, 3), Integer(-5, 5), Choice([None, 1.5, "c"])],
    [Permutation(3)],
    [Permutation(6)],
    [Binary(7)],
    [Permutation(4), Binary(3), (-3, 3)],
]
STEPPED = [Real(-3, 3, step=0.3), Integer(1, 40, log=True), Integer(-9, 9, step=4), (-3, 3)]
FOR_FITS = ["auto-fit", "levenberg-marquardt"]
RIVALS = ["pycma", "pymoo", "pyswarms", "scipy-de"]
ANY_HOOKS = ["restart(patience=2)", "local-search(every=2)", "powell(every=3, evals_per_dim=4)"]
SWARM_HOOKS = ["elitism", "elitist-learning", "velocity-noise", "shrink-population"]


@attrs.frozen
class Grow(SwarmHook):
    """Adds a particle after each epoch that has found nothing better."""

    extra_points = 6

    def after_move(self, run, swarm):
        point = run.random(self).uniform((1, run.space.dim), run.space.lower, run.space.upper)
        swarm.add(run, point, run.best_epoch < run.epoch)


@functools.cache
def optimizers(*needs):
    able = _able(set(needs), swarmkit.load_registry())
    return [name for name in able if name not in FOR_FITS + RIVALS]


class Objective:
    """A function of the point alone, apart from any noise, which writes each call to a file."""

    def __init__(self, case):
        self.space, self.log = case.space, case.folder / "calls"
        self.visits = collections.Counter()
        self.objectives, self.sign = case.objectives, case.sign
        self.failing, self.noise, self.gives = case.failing, case.noise, case.constraints
        self.form, self.has_info = case.form, case.has_info

    def residuals(self, x):
        return np.append(x * np.linspace(1, 2, len(x)), np.sin(3.0 * x))

    def derivatives(self, x=None, **named):
        x = np.asarray(self.point(x, **named), float)
        weights = np.linspace(1, 2, len(x))
        if self.form == "residuals":
            return np.vstack([np.diag(weights), np.diag(3 * np.cos(3 * x))])
        return self.sign * weights * (2 * x * weights + 3 * np.cos(3 * x * weights))

    def true(self, x):
        """Return the values and the constraint at a point, which are NaN where it fails."""
        z = np.asarray(x, float) * np.linspace(1, 2, len(x))
        luck = math.sin(997 * z.sum() + z[0]) / 2 + 0.5
        values = [((z - k) ** 2 + np.sin(3 * z)).sum() for k in range(self.objectives)]
        if self.form == "residuals":
            values = [np.square(self.residuals(x)).sum()]
        factor = np.nan if luck < self.failing[1] else self.sign
        return np.array(values) * factor, z[0] - z[-1] / 3

    def answer(self, x):
        values, limit = self.true(x)
        if self.noise:
            self.visits[key := np.asarray(x, float).tobytes()] += 1
            values += np.random.default_rng([self.visits[key], *key]).normal(size=len(values))
        with self.log.open("ab") as file:
            file.write(pickle.dumps((np.asarray(x, float).tobytes(), values.tolist())))
        if np.isnan(values).any():
            if self.failing[0] == "raises":
                raise ArithmeticError("no mesh")
            return values if self.objectives > 1 else np.nan
        value = values if self.objectives > 1 else values[0]
        if self.form == "residuals":
            value = self.residuals(x)
        if self.gives == "outcome" or self.has_info:
            limits = [limit - 1] if self.gives == "outcome" else []
            value = Outcome(
                value, limits, info={"x": str((x + 0.0).tolist())} if self.has_info else None
            )
        return (value, self.derivatives(x)) if self.form == "gradient" else value

    def point(self, x=None, **named):
        return x if x is not None else self.space._numbers(named, "point")

    def __call__(self, x=None, **named):
        return self.answer(self.point(x, **named))

    def limit(self, x=None, **named):
        return self.true(self.point(x, **named))[1] - 1

    def calls(self):
        found = []
        with contextlib.suppress(EOFError, FileNotFoundError), self.log.open("rb") as file:
            while True:
                found.append(pickle.load(file))
        return found


class Case:
    def __init__(self, seed, folder):
        rng = self.rng = random.Random(seed)
        self.folder, self.checks, self.resumes = folder, 0, 0
        self.objectives = rng.choice([1, 1, 1, 1, 2, 3])
        self.sign = rng.choice([1, 1, -1])
        variables = rng.choice(SPACES)
        # What this draws leaves the other draws, and so the rare seeds' cases, as they are.
        also = random.Random(-seed).random if seed not in RARE_SEEDS else lambda: 1
        if also() < 0.15:
            variables = STEPPED[: 2 + int(3 * also())]
        named = {f"v{i}": each for i, each in enumerate(variables)}
        self.bounds = named if self.chance(0.3) else variables
        self.space = swarmkit.Space(self.bounds)
        self.driver = rng.choice(["serial"] * 3 + ["threads"] * 2 + ["ask and tell"] * 3)
        if self.chance(0.01):
            self.driver = "workers"
        self.constraints = rng.choice(
            [None, None, None, "function", "equality", "outcome", "outcome"]
        )
        how = rng.choice(["nan"] if self.driver == "ask and tell" else ["nan", "raises"])
        self.failing = how, rng.choice([0, 0, 0, 0.3, 0.3, 0.97, 2])
        self.noise = self.objectives == 1 and self.chance(0.2)
        self.form, self.has_info = "value", also() < 0.3
        calls_one = self.objectives == 1 and self.driver != "ask and tell"
        if calls_one and not self.noise and also() < 0.4:
            self.form = "residuals" if self.sign > 0 and also() < 0.7 else "gradient"
        self.f = Objective(self)
        self.options = {"seed": seed} | self.draw_search() | self.draw_limits() | self.draw_known()
        self.options |= self.draw_descents(also) if calls_one or also() < 0.2 else {}
        if self.objectives == 1 and self.form != "residuals" and also() < 0.12:
            self.options |= self.draw_swarm(also)
        self.breaks = rng.choices(
            ["pause", "crash", "larger budget"], k=rng.choice([0, 0, 1, 2, 3])
        )

    def __repr__(self):
        hidden = "rng", "f", "space", "folder"
        return repr({name: value for name, value in vars(self).items() if name not in hidden})

    def chance(self, share):
        return self.rng.random() < share

    def draw_search(self):
        rng, asynchronous = self.rng, self.chance(0.2)
        needs = ["multi-objective" if self.objectives > 1 else "single-objective"]
        needs += ["asynchronous"] * (asynchronous and self.chance(0.95))
        optimizer = "auto" if self.chance(0.3) else rng.choice(optimizers(*needs) or ["auto"])
        hooks = ANY_HOOKS + SWARM_HOOKS * ("pso" in optimizer)
        options = {
            "optimizer": optimizer,
            "hooks": rng.sample(hooks, rng.choice([0, 0, 0, 1, 2])) * (self.objectives == 1),
            "asynchronous": asynchronous,
            "batch": rng.choice([1, 1, 2, 5]),
            "cache": not self.noise and self.chance(0.15),
            "on_error": "skip" if self.failing[0] == "raises" else "raise",
        }
        if self.objectives > 1:
            senses = ["min" if self.sign > 0 else "max"] * self.objectives
            options |= {"objectives": senses, "size": rng.choice([5, 5_000])}
        elif not options["cache"]:
            options["noisy"] = rng.choice(
                [True, None] if self.noise else [None] * 4 + [True, False]
            )
        if self.constraints == "function":
            options["constraints"] = self.f.limit
        elif self.constraints == "equality":
            options["constraints"] = {"type": "eq", "fun": self.f.limit}
        return options

    def draw_descents(self, also):
        options = {"jac": True} if self.form == "gradient" else {}
        if self.form == "residuals" and also() < 0.6:
            options |= {"optimizer": FOR_FITS[also() < 0.3], "asynchronous": False, "prior": None}
            options["hooks"] = [each for each in self.options["hooks"] if each in ANY_HOOKS]
            self.prior = []
        elif also() < 0.05 and self.constraints != "outcome":
            options["optimizer"] = RIVALS[int(4 * also())]
        elif also() < 0.1:
            options |= {"tol": 1e-3, "optimizer": ["auto", "bfgs"][also() < 0.5]}
        if self.form != "gradient" and also() < 0.2:
            options["jac"] = self.f.derivatives
        return options

    def draw_swarm(self, also):
        updating, grows = ["immediate", "deferred"][also() < 0.3], also() < 0.6
        return {
            "optimizer": f"pso(particles=3, updating={updating})",
            "hooks": self.options["hooks"] + [Grow()] * grows,
            "asynchronous": False,
            "tol": None,
        }

    def draw_limits(self):
        rng = self.rng
        options = {"max_evals": rng.choice([1, 2, 7, 19, 30, 45, 45, 70, 130, 400])}
        if options["max_evals"] > 45 and self.chance(0.5):
            options["max_evals"] = rng.randrange(46, options["max_evals"])
        if self.chance(0.1):
            options["max_epochs"] = rng.randrange(6)
        if self.chance(0.1):
            options["patience"] = rng.randrange(1, 6)
        if self.objectives == 1 and self.chance(0.15):
            options["target"] = self.sign * rng.choice([1, 10, 60])
        return options

    def draw_known(self):
        space, rng, options = self.space, np.random.default_rng(self.rng.randrange(2**32)), {}
        points = space.decode(rng.uniform(space.lower, space.upper, (7, space.dim)))
        self.prior = []
        if self.chance(0.25):
            options["x0"] = points[: self.rng.choice([1, 3])]
        if self.chance(0.2):
            self.prior = list(points[self.rng.choice([2, 5]) :])
            answers = [self.f.true(x) for x in self.prior]
            values = [value if self.objectives > 1 else value[0] for value, _ in answers]
            if self.constraints == "outcome":
                pairs = zip(values, answers, strict=True)
                values = [Outcome(value, [limit - 1]) for value, (_, limit) in pairs]
            options["prior"] = np.array(self.prior), values
        return options

    def call(self, f, **more):
        if self.objectives > 1:
            return swarmkit.pareto(f, self.bounds, **self.options | more)
        function = swarmkit.minimize if self.sign > 0 else swarmkit.maximize
        function = swarmkit.least_squares if self.form == "residuals" else function
        return function(f, self.bounds, **self.options | more)

    def run(self):
        """Return the result of a run that is broken off and resumed as the case has it."""
        if self.breaks or self.chance(0.2):
            self.options["checkpoint"] = self.folder / "run.npz"
        if self.driver == "ask and tell":
            return self.ask_and_tell()
        with ThreadPoolExecutor(3) as pool:
            more = {"threads": {"executor": pool}, "workers": {"workers": 2}}.get(self.driver, {})
            for kind in self.breaks:
                self.break_off(kind, more)
                self.resumes += 1
            result = self.call(self.f, **more)
            if "checkpoint" in self.options and self.driver != "workers":
                self.resumes += 1
                assert same(self.call(self.f, **more), result), "a finished run has changed"
        return result

    def break_off(self, kind, more):
        left, lock = self.rng.randrange(self.options["max_evals"] + 1), threading.Lock()

        def crashing(x=None, **named):
            nonlocal left
            with lock:
                if (left := left - 1) == -1:
                    raise KeyboardInterrupt
            return self.f(x, **named)

        if kind == "larger budget":
            self.call(self.f, **more)
            self.options["max_evals"] += self.rng.choice([1, 20, 90])
        elif kind == "pause" or self.driver == "workers":
            self.call(self.f, callback=lambda result: result.nfev >= left, **more)
        else:
            with contextlib.suppress(KeyboardInterrupt):
                self.call(crashing, **more)

    def ask_and_tell(self):
        """Evaluate points in any order and groups, and reopen the search with some still out."""
        rng, out = self.rng, []
        maximize = self.sign < 0 and self.objectives == 1
        reopen = functools.partial(swarmkit.AskTell, self.bounds, maximize=maximize, **self.options)
        search, self.breaks = reopen(), ["pause"] * len(self.breaks)
        while not search.done or out:
            if not search.done:
                out += list(search.ask(rng.choice([1, 3, 50])))
            rng.shuffle(out)
            count = rng.choice([1, 2, len(out), len(out)])
            told, out = out[:count], out[count:]
            if told:
                named = isinstance(self.bounds, dict)
                search.tell([self.f(**x) if named else self.f(x) for x in told], points=told)
            if self.chance(0.1):
                assert search.result.nfev == len(self.f.calls()), "a told value does not count"
            if self.breaks and self.chance(0.1):
                search, earlier = reopen(), out
                out = []
                with contextlib.suppress(SwarmkitError):  # unless it is done, with no point out
                    out = list(search.ask(len(earlier) or 1))
                assert {*map(repr, earlier)} <= {*map(repr, out)}, "a point that was out is lost"
        return search.result


def check(case, result):
    calls, table, f = case.f.calls(), result.evaluations, case.f
    budget = case.options["max_evals"]

    # The budget is exact.
    assert len(calls) - case.checks == result.nfev == len(table) <= budget
    assert case.checks <= (18 if case.noise else 3) * case.resumes
    if result.reason is StopReason.MAX_EVALS and np.isfinite(table.fun).any():
        unspent = 4 * case.space.dim + 1 if case.form == "residuals" else 0  # for standard errors
        assert result.nfev >= budget - unspent

    # Each recorded value is one that the function gave at that point.
    values = table.fun.reshape(len(table), case.objectives)
    recorded = collections.Counter(
        (np.asarray(x, float).tobytes(), repr(row.tolist()))
        for x, row in zip(table.x, values, strict=True)
    )
    assert not recorded - collections.Counter((x, repr(row)) for x, row in calls)

    if case.has_info:
        valued = np.isfinite(values).all(1)
        shown = [
            str((x + 0.0).tolist()) if ok else None for x, ok in zip(table.x, valued, strict=True)
        ]
        assert table.info.get("x", [None] * len(table)) == shown
        if result.success and case.objectives == 1 and not case.prior:
            assert result.info == {"x": str((result.x + 0.0).tolist())}
    if case.form == "residuals" and result.success:
        assert (result.residuals == f.residuals(result.x)).all()

    # The result is the best of them.
    points = [*table.x, *case.prior]
    values = case.sign * np.vstack([values, *(f.true(x)[0] for x in case.prior)])
    misses = np.array([f.limit(x) for x in points]) * bool(case.constraints)
    misses = np.maximum(abs(misses) - 1e-8 if case.constraints == "equality" else misses, 0)
    valued = np.isfinite(values).all(1)
    if case.objectives > 1:
        check_front(case, result, values[valued & (misses == 0)])
    elif result.stderr is not None:
        here = values[: len(table), 0][(table.x == result.x).all(1)]
        assert np.nanmin(here) <= case.sign * result.fun <= np.nanmax(here)
        assert case.noise or case.options["noisy"]
    elif valued.any():
        best = min(zip(misses[valued], values[valued, 0], strict=True))
        assert (result.violation, case.sign * result.fun) == best
        assert case.noise or result.fun == f.true(result.x)[0][0]
    assert valued.any() or not result.success


def check_front(case, front, feasible):
    found = case.sign * front.fun
    assert front.fun.tolist() == [case.f.true(x)[0].tolist() for x in front.x]
    assert not any(((feasible <= row).all(1) & (feasible < row).any(1)).any() for row in found)
    if case.options["size"] >= len(feasible):
        assert all((found <= row).all(1).any() for row in feasible)


@pytest.mark.parametrize("seed", sorted({*SEEDS, *RARE_SEEDS}))
def test_options_work_together(seed, tmp_path, monkeypatch):
    case, evaluate = Case(seed, tmp_path), Recheck._evaluate

    def counted(recheck, backend, points):
        before = len(case.f.calls())
        try:
            return evaluate(recheck, backend, points)
        finally:
            case.checks += len(case.f.calls()) - before

    monkeypatch.setattr(Recheck, "_evaluate", counted)
    print(case)
    faulthandler.dump_traceback_later(SECONDS_FOR_A_HANG, exit=True, file=2)
    try:
        try:
            result = case.run()
        except SwarmkitError:
            if case.f.calls():
                raise
            return
        check(case, result)
        unbroken = not (
            case.noise or case.options["asynchronous"] or "larger budget" in case.breaks
        )
        if unbroken and (case.breaks or case.driver != "serial"):
            assert same(result, case.call(case.f, checkpoint=None)), "it differs from a plain run"
    finally:
        faulthandler.cancel_dump_traceback_later()
