"""Choosing the checks for a component, and running them."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial

import attrs
from attrs.exceptions import FrozenInstanceError

from swarmkit._engine.algorithm import Algorithm, operator_fields, shared_capabilities
from swarmkit._engine.hook import Hook
from swarmkit._engine.optimizer import Optimizer
from swarmkit._errors import SwarmkitError, explain
from swarmkit._problem.problem import Problem, Suite
from swarmkit._problem.senses import declared_senses
from swarmkit._registry.discovery import load_registry
from swarmkit._registry.registry import Registry
from swarmkit._registry.spec import parse_spec
from swarmkit.testing._problem_checks import PROBLEM_CHECKS, suite_settings
from swarmkit.testing._run_checks import RUN_CHECKS, SEARCH_CHECKS, TRAVEL, resume, travel
from swarmkit.testing._trial import VARIABLES, Fault, Terrain, Trial

Component = Problem | Suite | Hook | Optimizer | str
Checks = dict[str, Callable[[], None]]

# An odd population shows up sums and products whose last bits depend on the batch.
_HOST, _HOST_FOR_FRONTS = "pso(particles=7)", "random"
# Problems may be costly. Operators have no state. Hooks may lie in wait for a late epoch.
_PROBLEM_EVALS, _OPERATOR_EVALS, _OPTIMIZER_EVALS, _HOOK_EVALS = 150, 303, 1_003, 2_503


def check(component: Component, *, plugins: Iterable[str | os.PathLike[str]] = ()) -> None:
    """Test a component, and raise an `AssertionError` that says what to change.

    A problem must have the right shapes, independent rows and a true optimum or reference front.
    An optimiser, a hook or an operator must keep to the bounds and the budget. With any of them, a
    seed must give the same result again, in a batch, after a resume and in another process.

    >>> check("sphere(dim=2)")

    Args:
        component: A problem, suite, hook or optimiser, or the spec of any of them or an operator.
        plugins: Local plugin files, whose names the spec may use.
    """
    __tracebackhide__ = True
    verdicts = examine(component, load_registry(plugins))
    if faults := [f"{name}: {fault}" for name, fault in verdicts if fault]:
        raise AssertionError("\n".join([f"{component!r} does not conform.", *faults]))


def examine(component: Component, registry: Registry) -> Iterator[tuple[str, str | None]]:
    """Yield the name of each check that applies, and what to change if it failed."""
    for kind in _kinds(component, registry):
        for number, (name, run) in enumerate(_CHECKS[kind](component, registry).items()):
            fault = _attempt(run)
            yield name, fault
            if fault and number == 0:  # the others would only repeat it
                break


def _kinds(component: Component, registry: Registry) -> list[str]:
    if isinstance(component, str):
        entries = registry._named(parse_spec(component).name)
        kinds = [entry.kind for entry in entries if entry.kind in _CHECKS]
    else:
        bases = {"problem": Problem, "suite": Suite, "hook": Hook, "optimizer": Optimizer}
        kinds = [kind for kind, base in bases.items() if isinstance(component, base)]
    if not kinds:
        raise SwarmkitError(
            f"Give a problem, suite, hook or optimiser object or spec, or an operator's spec, not "
            f"{component!r}."
        )
    return kinds


def _of_problem(component: Component, registry: Registry) -> Checks:
    trial = _problem_trial(component, registry)
    own: Checks = {name: partial(run, trial.problem) for name, run in PROBLEM_CHECKS.items()}
    del own["optimum" if declared_senses(trial.problem) else "reference front"]
    return own | {name: partial(run, trial) for name, run in RUN_CHECKS.items()}


def _of_suite(component: Component, registry: Registry) -> Checks:
    suite = registry.suite(component)
    trials = {name: _problem_trial(problem, registry) for name, problem in suite.problems.items()}
    problems = {name: trial.problem for name, trial in trials.items()}
    checks: Checks = {"the suite's settings": partial(suite_settings, suite, problems)}
    for name, trial in trials.items():
        each = _of_problem(trial.problem, registry)
        del each[TRAVEL]
        checks[name] = partial(_in_turn, each)
    return checks | {TRAVEL: partial(travel, *trials.values())}


def _of_hook(component: Component, registry: Registry) -> Checks:
    """Try a hook with the first optimiser that it accepts."""
    (hook,) = registry.algorithm(_HOST, [component]).hooks
    refusals = []
    for spec in [_HOST, *(entry.name for entry in registry.entries("optimizer"))]:
        try:
            hook.check_optimizer(registry.algorithm(spec).optimizer)
        except SwarmkitError as error:
            refusals.append(error)
        else:
            algorithm = registry.algorithm(spec, [component])
            return _of_search(Trial(_terrains(algorithm)[0], algorithm, _HOOK_EVALS))
    raise SwarmkitError(f"No registered optimiser suits this hook. {refusals[0]}")


def _of_optimizer(component: Component, registry: Registry) -> Checks:
    algorithm = registry.algorithm(component)
    first, *others = (Trial(each, algorithm, _OPTIMIZER_EVALS) for each in _terrains(algorithm))
    # One that says nothing of what it handles only ever sees the search box.
    declares = algorithm.optimizer.capabilities != Optimizer.capabilities
    if not (others and (declares or operator_fields(algorithm.optimizer))):
        return _of_search(first)
    short = [attrs.evolve(trial, max_evals=_PROBLEM_EVALS) for trial in others]
    resumed: Checks = {str(trial.problem): partial(resume, trial) for trial in short}
    return _of_search(first) | {"other kinds of problem": partial(_in_turn, resumed)}


def _of_operator(component: Component, registry: Registry) -> Checks:
    """Try an operator inside the first optimiser that has an option which accepts it."""
    operator = registry._make("operator", object, component, None)
    for entry in registry.entries("optimizer"):
        with suppress(SwarmkitError):
            host = registry.algorithm(entry.name).optimizer
            for option in operator_fields(host):
                with suppress(SwarmkitError, TypeError, ValueError):
                    algorithm = Algorithm(attrs.evolve(host, **{option: (operator,)}))  # type: ignore[misc]
                    terrain = max(_terrains(algorithm), key=lambda terrain: len(terrain.kinds))
                    return _of_search(Trial(terrain, algorithm, _OPERATOR_EVALS))
    raise SwarmkitError(f"No registered optimiser takes the operator {component}.")


def _of_search(trial: Trial) -> Checks:
    return {name: partial(run, trial) for name, run in (SEARCH_CHECKS | RUN_CHECKS).items()}


def _problem_trial(component: Component, registry: Registry) -> Trial:
    problem = registry.problem(component)
    host = _HOST_FOR_FRONTS if declared_senses(problem) else _HOST
    return Trial(problem, registry.algorithm(host), _PROBLEM_EVALS)


def _terrains(algorithm: Algorithm) -> list[Terrain]:
    """Return the kinds of problem that an algorithm handles, with the one it is made for first."""
    able = shared_capabilities(algorithm)
    kinds = tuple(kind for kind in VARIABLES if kind in able)
    counts = [1] if able & {"single-objective", "least-squares"} else []
    counts += [2] if "multi-objective" in able else []
    if not (kinds and counts):
        raise SwarmkitError(
            f"The capabilities {sorted(able)} suit no problem. They need a kind of variable, and "
            "'single-objective', 'least-squares' or 'multi-objective'."
        )
    if any("multi-objective" in hook.capabilities for hook in algorithm.hooks):
        counts.reverse()
    spaces = dict.fromkeys([kinds[:1], kinds])
    return [Terrain(space, count) for count in counts for space in spaces]


def _in_turn(checks: Checks) -> None:
    """Run several checks as one, which fails with the first of them."""
    for name, run in checks.items():
        if fault := _attempt(run):
            raise Fault(f"{name}: {fault}")


def _attempt(run: Callable[[], None]) -> str | None:
    try:
        run()
    except (Fault, SwarmkitError) as error:
        return str(error)
    except Exception as error:
        frozen = isinstance(error, FrozenInstanceError | dataclasses.FrozenInstanceError)
        advice = (
            "Settings are frozen: keep what changes in run.state."
            if frozen
            else "Fix that line; arrays have a leading axis of runs, or of points."
        )
        return f"{explain(error)}. {advice}"
    return None


_CHECKS = {
    "problem": _of_problem,
    "suite": _of_suite,
    "hook": _of_hook,
    "optimizer": _of_optimizer,
    "operator": _of_operator,
}
