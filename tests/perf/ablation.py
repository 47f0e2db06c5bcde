"""What each part of `auto` is worth: the same runs with and without it.

    python tests/perf/ablation.py                      every row
    python tests/perf/ablation.py sweep rugged --suites bbob integers

A cell counts the runs that end worse without the part, and then those that end better. Of two runs
that reach the target, the worse is the one that takes half as many evaluations again. A run in
which the part never acted is not made again. `--log FILE` keeps the runs for the next time.
"""

import argparse
import contextlib
import functools
import itertools
import json
import math
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import minionpy
import numpy as np
from optima import DESIGNS, seven_digits, show, suite_problem

import swarmkit
from swarmkit_evolution._auto.schedule import Schedule
from swarmkit_evolution._auto.survey import Survey
from swarmkit_evolution._auto.turns import Turns

KINDS = ["descent", "hop", "polish", "sweep", "refine", "wide", "shade", "shade_trial"]
# Each test's method, and what stands in for it when it is switched off.
TESTS = {
    "repeat": (Survey, "_changes", lambda *_: False),
    "noise": (Survey, "_with_noise", lambda _, traits, values: traits),
    "separable": (Survey, "_is_separable", lambda *_: False),
    "rugged": (Survey, "_is_rugged", lambda *_: False),
    "grouping": (Turns, "_grouped", lambda _: []),
}
SOLVED = 1e-8
# Errors that differ by less than this share are a tie. So are values, where no optimum is known.
SAME_ERROR, SAME_VALUE = 0.1, 1e-4
SLOWER = 1.5


class Case(NamedTuple):
    arguments: dict
    """Those of `minimize`."""
    true_value: object = None
    """A function of a point, if the result's own value is noisy or rounded."""
    optimum: float | None = None


def solving(problem, budget, seed):
    target = problem.optimum + SOLVED
    arguments = {"fun": problem, "max_evals": budget, "target": target, "seed": seed}
    return Case(arguments, optimum=problem.optimum)


def bbob(dim=10, budget=20_000, functions=range(1, 25), instances=(1, 2, 3, 4)):
    for instance in instances:
        for function in functions:
            problem = suite_problem("bbob", function, dim, instance)
            yield solving(problem, budget, 100 * instance + function)


def short():
    return bbob(budget=2_000)


def long():
    """BBOB's functions with many minima, on a budget that lets the latest kinds have turns."""
    return bbob(dim=6, budget=90_000, functions=range(15, 25), instances=(1, 2, 3))


def cec2017():
    problems = swarmkit.load_registry().suite("cec2017(dim=10)").problems
    for number, problem in enumerate(problems.values()):
        yield solving(problem, 20_000, number)


def cec2011():
    for seed in (1, 2):
        for number in range(1, 23):
            function = minionpy.CEC2011Functions(number)
            problem = {"fun": function.evaluate, "bounds": function.bounds, "vectorized": True}
            yield Case({**problem, "max_evals": 20_000, "seed": seed})


def bumps(x):
    """Keane's function, whose many minima lie along a constraint."""
    squares = np.cos(x) ** 2
    top = np.abs((squares**2).sum(-1) - 2 * squares.prod(-1))
    return -top / np.sqrt(x * x @ np.arange(1, x.shape[1] + 1) + 1e-9)


def designs():
    for seed in range(10):
        for problem in map(swarmkit.problem, DESIGNS):
            target = problem.optimum * (1 + 1e-6)
            arguments = {"fun": problem, "max_evals": 10_000, "target": target, "seed": seed}
            yield Case(arguments, optimum=problem.optimum)
        keane = {"fun": bumps, "bounds": [(0, 10)] * 10, "constraints": lambda x: 0.75 - x.prod(-1)}
        yield Case({**keane, "vectorized": True, "max_evals": 10_000, "seed": seed})


def integers():
    """BBOB in 6 dimensions, of which 3 move in steps of a half."""
    bounds = [swarmkit.Integer(-10, 10)] * 3 + [(-5, 5)] * 3
    steps = np.array([0.5, 0.5, 0.5, 1, 1, 1])
    for instance, function in itertools.product((1, 2, 3), range(1, 25)):
        problem = suite_problem("bbob", function, 6, instance)
        arguments = {"bounds": bounds, "vectorized": True, "max_evals": 6_000, "seed": function}
        yield Case({"fun": lambda x, p=problem: p.evaluate(x * steps) - p.optimum, **arguments})


def distorted(function, distortion, **options):
    """A case of BBOB in 5 dimensions, of which the optimiser sees `distortion(errors, normal)`."""
    problem, rng = suite_problem("bbob", function, 5, 1), np.random.default_rng(function)

    def error(x):
        return problem.evaluate(x) - problem.optimum

    def seen(x):
        return distortion(error(x), rng.standard_normal(len(x)))

    arguments = {"fun": seen, "bounds": [(-5, 5)] * 5, "vectorized": True, "max_evals": 4_000}
    return Case({**arguments, "seed": function, **options}, lambda x: error(x[None])[0], 0.0)


def noisy():
    """Errors of seven digits with no, slight or strong relative noise, then with added noise."""
    for function, level in itertools.product(range(1, 25), (0, 1e-6, 0.1)):
        yield distorted(
            function, lambda f, z, s=level: seven_digits(f * np.exp(s * z)), target=SOLVED / 2
        )
    for function in range(1, 25):
        yield distorted(function, lambda f, z: f + z)


SUITES = {
    suite.__name__: suite
    for suite in (bbob, short, long, cec2017, cec2011, designs, integers, noisy)
}


@contextlib.contextmanager
def switched_off(part):
    """Leave one part out, or none. Yield the set of the other parts that come to act."""
    acted, choose = set(), Schedule.choose

    def choose_another(schedule, *given):
        schedule.shares.pop(part, None)
        schedule.agenda = [kind for kind in schedule.agenda if kind != part]
        acted.add(kind := choose(schedule, *given))
        return kind

    def watched(name, test, stand_in, *given):
        answer = stand_in(*given) if name == part else test(*given)
        if answer != stand_in(*given):
            acted.add(name)
        return answer

    with contextlib.ExitStack() as stack:
        stack.enter_context(mock.patch.object(Schedule, "choose", choose_another))
        if part == "shade_trial":
            stack.enter_context(mock.patch.object(Schedule, "_calls_for_shade", return_value=False))
        for name, (cls, method, stand_in) in TESTS.items():
            test = functools.partial(watched, name, getattr(cls, method), stand_in)
            stack.enter_context(mock.patch.object(cls, method, lambda *given, t=test: t(*given)))
        yield acted


def outcome(case, part):
    arguments = dict(case.arguments)
    with switched_off(part) as acted:
        result = swarmkit.minimize(arguments.pop("fun"), **arguments)
    value = float(case.true_value(result.x) if case.true_value else result.fun)
    return {
        "value": math.inf if result.violation else value,
        "nfev": result.nfev,
        "acted": sorted(acted),
    }


def is_worse(case, one, other):
    if max(one["nfev"], other["nfev"]) < case.arguments["max_evals"]:
        return one["nfev"] > SLOWER * other["nfev"]
    if case.optimum is None:
        return one["value"] > other["value"] + SAME_VALUE * abs(other["value"]) + SOLVED
    return one["value"] - case.optimum > (1 + SAME_ERROR) * (other["value"] - case.optimum) + SOLVED


def cell(suite, part, known):
    """Count the runs that are worse and better without the part. `known` holds each run made."""
    worse = better = acted = 0
    # Each side has cases of its own, since a noisy one uses up its random numbers.
    for number, (case, again) in enumerate(zip(SUITES[suite](), SUITES[suite](), strict=True)):
        whole, without = f"{suite} {number}", f"{suite} {number} {part}"
        if whole not in known:
            known[whole] = outcome(case, None)
        if part in known[whole]["acted"]:
            if without not in known:
                known[without] = outcome(again, part)
            acted += 1
            worse += is_worse(case, known[without], known[whole])
            better += is_worse(case, known[whole], known[without])
    return f"{worse}:{better} of {acted}" if acted else ""


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", default=[*KINDS, *TESTS])
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--log", type=Path, metavar="FILE")
    given = parser.parse_args()
    if unknown := set(given.parts) - {*KINDS, *TESTS}:
        parser.error(f"unknown parts: {', '.join(unknown)}")
    known = json.loads(given.log.read_text()) if given.log and given.log.exists() else {}
    show("without", given.suites, width=12)
    for part in given.parts:
        show(part, [cell(suite, part, known) for suite in given.suites], width=12)
        if given.log:
            given.log.write_text(json.dumps(known))


if __name__ == "__main__":
    main()
