"""Every built-in conforms, and each check fails on a component that deserves it."""

import os
import threading
from pathlib import Path

import attrs
import numpy as np
import pytest

import swarmkit
from swarmkit._registry.discovery import load_registry
from swarmkit.testing import _kit, check
from swarmkit.testing._kit import examine
from swarmkit.testing._run_checks import RUN_CHECKS, travel
from swarmkit_pso import SwarmHook

# The kit's budgets allow for a stranger's component that acts late. Most of ours run the same lines
# of their code in a short trial as in a long one. These need more evaluations for that.
NEEDED = {
    **dict.fromkeys(["anneal", "ga", "auto-pareto", "spso"], 403),
    **dict.fromkeys(["coordinate-search", "levenberg-marquardt"], 403),
    **dict.fromkeys(["adapt-velocity", "local-search", "powell", "slsqp"], 503),
    **dict.fromkeys(["auto", "auto-fit", "portfolio", "surrogate", "lsrtde", "bfgs"], 1_003),
    **dict.fromkeys(["cmaes", "adaptive-cmaes", "local-cmaes"], 1_003),
}
# With these options, hooks act early and corpora are small.
HURRIED = {
    **dict.fromkeys(["local-search", "powell", "spso"], "every=5"),
    **dict.fromkeys(["arg", "arg-patterns", "arg-precision-recall"], "sentences=12"),
    "regroup": "threshold=0.1",
    "reinit-velocity": "threshold=0.9, every=3, start=5, stop=20",
    "restart": "patience=3",
}


@pytest.fixture(scope="module")
def travellers():
    """The trials that go to a worker at the end, since one process can serve them all."""
    trials = []
    yield trials
    travel(*trials)


@pytest.mark.parametrize(
    "name",
    dict.fromkeys(
        entry.name
        for entry in load_registry().entries()
        if entry.kind in ("problem", "optimizer", "hook", "operator")
    ),
)
def test_every_built_in_conforms(name, travellers, monkeypatch, request):
    if name in NEEDED:
        monkeypatch.setattr(_kit, "_HOOK_EVALS", NEEDED[name])
        monkeypatch.setattr(_kit, "_OPTIMIZER_EVALS", NEEDED[name])
    else:
        request.getfixturevalue("short_trials")
    monkeypatch.setitem(RUN_CHECKS, "travel to a worker", travellers.append)
    check(f"{name}({HURRIED[name]})" if name in HURRIED else name)


class Bowl(swarmkit.Problem):
    space = swarmkit.Space([(-1, 1)] * 7)

    def evaluate(self, x):
        return (x * x).sum(1)


class WrongAxis(Bowl):
    def evaluate(self, x):
        return (x * x).sum(0)


class RaisesOnTheWall(Bowl):
    def evaluate(self, x):
        return np.array([1 / (1 + float(point[0])) for point in x])


class ClaimsTooLittle(Bowl):
    optimum = 2.0


class ClaimsTheWrongPoint(Bowl):
    optimum, optimum_x = 0.0, [0.5] * 7


class Normalises(Bowl):
    def evaluate(self, x):
        return (x * x).sum(1) / np.abs(x).max()


class LastBits(Bowl):
    def evaluate(self, x):
        return (x * x).sum(1) * (1 + 2e-16 * len(x))


class OwnNoise(Bowl):
    def add_noise(self, values, rng):
        return values + np.random.default_rng().random(len(values))


class KnowsItsProcess(Bowl):
    def evaluate(self, x):
        return (x * x).sum(1) + os.getpid()


class ForgetsTheRuns(SwarmHook):
    def adjust_velocity(self, run, swarm):
        swarm.velocity[swarm.speed[0] > 0.1] = 0


class PeeksOutside(swarmkit.Hook):
    def end_epoch(self, run):
        run.problem.evaluate(run.best_x + 1000)


class PeeksForFree(swarmkit.Hook):
    def end_epoch(self, run):
        run.problem.evaluate(run.best_x)


class OwnGenerator(SwarmHook):
    def adjust_velocity(self, run, swarm):
        swarm.velocity *= np.random.default_rng().random()


class AveragesTheRuns(SwarmHook):
    def adjust_velocity(self, run, swarm):
        swarm.velocity -= 0.1 * swarm.velocity.mean()


class DrawsForAll(SwarmHook):
    def adjust_velocity(self, run, swarm):
        due = run.epoch - run.best_epoch > 2
        if due.any():
            swarm.velocity[due] += run.random(self).normal(swarm.velocity.shape[1:])[due]


class CountsOnItself(SwarmHook):
    count = 0

    def start_run(self, run):
        self.count = 0

    def adjust_velocity(self, run, swarm):
        self.count += 1
        swarm.velocity *= 1 + 0.5 * (self.count % 3)


@attrs.frozen
class HoldsALock(SwarmHook):
    lock: object = attrs.field(factory=threading.Lock)

    def adjust_velocity(self, run, swarm):
        swarm.velocity *= 0.9


@attrs.frozen
class WritesToItself(SwarmHook):
    count: int = 0

    def adjust_velocity(self, run, swarm):
        self.count += 1


class CheatingOptimizer(swarmkit.Optimizer):
    def step(self, run):
        points = run.random(self).uniform((5, run.space.dim), run.space.lower, run.space.upper)
        run.problem.evaluate(points[0])
        run.evaluate(points)


class LosesATraceElsewhere(swarmkit.Hook):
    def __init__(self):
        self.home = os.getpid()

    def end_epoch(self, run):
        if os.getpid() == self.home:
            run.record("seen", 1.0)


class ClaimsTooPoorAFront(Bowl):
    objectives = 2

    def evaluate(self, x):
        return x[:, :2]

    def reference_front(self):
        return [[0, 0.5], [0.5, 0]]


class OnlyOneOfItsObjectives(Bowl):
    objectives = ("min", "max")


class CannotCountColumns(swarmkit.Optimizer):
    capabilities = swarmkit.Optimizer.capabilities | {"rescaling"}

    def step(self, run):
        run.evaluate(run.random(self).uniform((5, len(run.space.variables))))


def a_suite_with_a_fault():
    return swarmkit.Suite({"fine": Bowl(), "faulty": Normalises()})


@pytest.mark.parametrize(
    ("faulty", "name", "advice"),
    [
        (WrongAxis, "shapes", "one number for each point"),
        (RaisesOnTheWall, "bounds", "Narrow the bounds"),
        (ClaimsTooLittle, "optimum", "leave it None"),
        (ClaimsTheWrongPoint, "optimum", "Correct one of them"),
        (Normalises, "independent rows", "axis=1"),
        (LastBits, "independent rows", "einsum"),
        (OwnNoise, "determinism", "add_noise"),
        (KnowsItsProcess, "travel to a worker", "fields alone"),
        (ForgetsTheRuns, "shapes", "leading axis of runs"),
        (WritesToItself, "shapes", "in adjust_velocity"),
        (PeeksOutside, "bounds", "run.evaluate"),
        (PeeksForFree, "budget", "run.evaluate"),
        (OwnGenerator, "determinism", "run.random"),
        (AveragesTheRuns, "alone and in a batch", "first axis"),
        (DrawsForAll, "alone and in a batch", "where="),
        (CountsOnItself, "resume", "run.state"),
        (HoldsALock, "travel to a worker", "plain settings"),
        (CheatingOptimizer, "budget", "run.evaluate"),
        (LosesATraceElsewhere, "travel to a worker", "fields alone"),
        (ClaimsTooPoorAFront, "reference front", "better in every objective"),
        (OnlyOneOfItsObjectives, "shapes", "2 numbers for each point"),
        (CannotCountColumns, "other kinds of problem", "permutation"),
        (a_suite_with_a_fault, "faulty", "independent rows"),
        (lambda: swarmkit.Suite({}), "the suite's settings", "no problem"),
        (lambda: swarmkit.Suite({"a": Bowl()}, 0), "the suite's settings", "evals_per_dim"),
        (lambda: swarmkit.Suite({"a": Bowl()}, instances=True), "the suite's settings", "field"),
    ],
)
@pytest.mark.usefixtures("short_trials")
def test_the_first_check_to_fail_names_the_fault(faulty, name, advice):
    failed, fault = next(verdict for verdict in examine(faulty(), load_registry()) if verdict[1])
    assert failed == name
    assert advice in fault


def test_check_raises_for_pytest():
    with pytest.raises(AssertionError, match=r"does not conform.\nshapes: "):
        check(WrongAxis())


@pytest.mark.usefixtures("short_trials")
def test_a_false_optimum_is_found_where_no_sample_is_feasible(monkeypatch):
    monkeypatch.setitem(RUN_CHECKS, "travel to a worker", lambda trial: None)  # it is slow to start

    @attrs.frozen
    class Line(swarmkit.Problem):
        optimum: float
        space = swarmkit.Space([(-5, 5)] * 2)

        def evaluate(self, x):
            return (x * x).sum(1)

        def equalities(self, x):
            return x.sum(1, keepdims=True) - 1

    swarmkit.testing.check(Line(0.5))
    with pytest.raises(AssertionError, match=r"optimum is 0\.6"):
        swarmkit.testing.check(Line(0.6))


PARTS = """
import attrs, numpy as np, swarmkit, swarmkit_discrete

@attrs.frozen
class Rotate(swarmkit_discrete.Move):
    variable = swarmkit.Permutation
    loses_an_item: bool = False

    def __call__(self, x, rng):
        moved = np.roll(x, rng.integers(1, x.shape[1]), axis=1)
        return moved.clip(1) if self.loses_an_item else moved

@attrs.frozen
class Mix(swarmkit_discrete.Crossover):
    variable = swarmkit.Binary
    own_generator: bool = False

    def __call__(self, first, second, rng):
        rng = np.random.default_rng() if self.own_generator else rng
        return np.where(rng.random(first.shape) < 0.5, first, second)

@attrs.frozen
class Slope(swarmkit.Problem):
    space = swarmkit.Space([(0, 1)] * 2)
    axis: int = 1

    def evaluate(self, x):
        return x.sum(self.axis)

def slopes(axis: int = 1):
    return swarmkit.Suite({"own": Slope(axis), "named": "slope"})

@swarmkit.hookimpl
def swarmkit_register(registry):
    registry.add_operator("rotate", Rotate)
    registry.add_operator("mix", Mix)
    registry.add_problem("slope", Slope)
    registry.add_suite("slopes", slopes)
"""


@pytest.mark.parametrize(
    ("spec", "status", "line"),
    [
        ("slopes", 0, "ok      named"),
        ("slopes(axis=0)", 1, "FAILED  own: shapes"),
        ("rotate", 0, "ok      resume"),
        ("rotate(loses_an_item=true)", 1, "each item once"),
        ("mix", 0, "ok      resume"),
        ("mix(own_generator=true)", 1, "FAILED  determinism"),
    ],
)
def test_the_command_checks_suites_and_operators(cli, spec, status, line, monkeypatch, request):
    if "determinism" not in line:  # in a short trial, other random numbers may give the same points
        request.getfixturevalue("short_trials")
    if status:  # a worker is slow to start, and these faults show without one
        monkeypatch.setitem(RUN_CHECKS, "travel to a worker", lambda trial: None)
    Path("parts.py").write_text(PARTS)
    done = cli("check", spec, "--plugin", "parts.py")
    assert done.returncode == status
    assert line in done.stdout
