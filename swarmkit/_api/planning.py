"""Checking a caller's arguments before the first evaluation, and making a plan of them."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from swarmkit._api.compatibility import check_algorithm
from swarmkit._api.execution import checked_execution
from swarmkit._api.options import DEFAULT_OPTIMIZER, Options, checked_switch, with_defaults
from swarmkit._api.prior import checked_prior
from swarmkit._backends.table import MAX_TABLE_NUMBERS, POINT
from swarmkit._engine.plan import DEFAULT_EVALS_PER_DIM, Limits, Plan
from swarmkit._errors import SwarmkitError
from swarmkit._problem.bounds import open_bounds
from swarmkit._problem.command import Command
from swarmkit._problem.constraints import gather_constraints
from swarmkit._problem.conversion import real_number, whole_number
from swarmkit._problem.objective import Function, FunctionProblem, Objective, Returns
from swarmkit._problem.points import several, valid_points
from swarmkit._problem.problem import Problem, checked_space
from swarmkit._problem.senses import Goal, declared_senses
from swarmkit._problem.space import Space
from swarmkit._registry.discovery import load_registry
from swarmkit._registry.registry import Registry

# What the default stands for when there are several objectives, or residuals.
DEFAULT_FOR_FRONTS, DEFAULT_FOR_FITS = "auto-pareto", "auto-fit"
MAX_FITTED = 1_000
# By default a result keeps its evaluations if the budget is at most the first of these, and all the
# runs of the call together hold at most the second in numbers.
KEPT_EVALUATIONS, KEPT_NUMBERS = 10_000, 10_000_000


def make_plan(
    objective: Objective,
    bounds: Any,
    options: Options,
    maximize: bool = False,
    runs: int | None = None,
    goal: Goal | None = None,
    fits: bool = False,
    may_be_single: bool = False,
) -> Plan:
    """Check a caller's arguments and build what they name. The caller keeps `runs` results.

    With `may_be_single`, `goal` is dropped unless it or the problem declares several objectives.
    """
    options, maximize = with_defaults(options), checked_switch("maximize", maximize)
    registry = load_registry(options["plugins"])
    if (x0 := options["x0"]) is None:
        _check_is_no_guess(bounds)
    guesses = [] if x0 is None else several(x0) or [x0]
    first_guess: Options = {"x0": next(iter(guesses), None)}
    returns = _returns(jac := options["jac"], fits)
    problem = make_problem(objective, bounds, options | first_guess, registry, returns)
    space = checked_space(problem)
    if may_be_single and goal and goal.senses is None and not declared_senses(problem):
        goal = None
    optimizer, default = options["optimizer"], DEFAULT_OPTIMIZER
    if goal is not None:
        goal, default = goal.checked(problem), DEFAULT_FOR_FRONTS
        _check_suits_fronts(options, maximize)
    if fits:
        default = DEFAULT_FOR_FITS
        _check_suits_fits(options, space)
    if not optimizer or optimizer == DEFAULT_OPTIMIZER:
        optimizer = default
    algorithm = registry.algorithm(optimizer, options["hooks"])
    vectorized, execution = options["vectorized"], checked_execution(options)
    constraints = gather_constraints(problem, options["constraints"], vectorized)
    needs = {
        "constraints": bool(constraints),
        "asynchronous": execution.asynchronous,
        "convergence": options["tol"] is not None,
        "single-objective": not (goal or fits),
        "multi-objective": bool(goal),
        "least-squares": fits,
    }
    if execution.asynchronous and (fits or jac or needs["convergence"]):
        raise SwarmkitError(
            "An asynchronous run makes no descents, so it cannot use jac, tol or residuals. Give "
            "workers or batch without asynchronous."
        )
    check_algorithm(algorithm, space, {need for need in needs if needs[need]}, registry)
    checked = valid_points(space, guesses, "x0")
    if guesses and "rescaling" in algorithm.optimizer.capabilities and not problem.groups:
        space = space._rescaled(checked[0])
    checkpoint, callback = options["checkpoint"], options["callback"]
    if callback is not None and not callable(callback):
        raise SwarmkitError(f"callback must be a function of the result so far, not {callback!r}.")
    limits = _checked_limits(options, space.dim)
    if options["cache"] and options["noisy"]:
        raise SwarmkitError("noisy needs repeated evaluations, which cache prevents. Drop one.")
    prior = checked_prior(options["prior"], space, constraints, goal.names if goal else ())
    return Plan(
        problem=problem,
        space=space,
        optimizer=algorithm.optimizer,
        hooks=algorithm.hooks,
        limits=limits,
        maximize=maximize,
        goal=goal,
        guesses=checked,
        prior=prior,
        constraints=constraints,
        constrained=bool(constraints or (prior and any(prior.outcomes.reported))),
        constraint_tolerance=real_number(
            "constraint_tolerance", options["constraint_tolerance"], 0
        ),
        jac=Function(jac, space, options["args"], vectorized) if callable(jac) else None,
        callback=callback,
        checkpoint=None if checkpoint is None else _checkpoint_path(checkpoint),
        recheck=options["recheck"],
        execution=execution,
        cache=options["cache"],
        noisy=options["noisy"],
        keep_evaluations=_keeps_evaluations(options, limits.max_evals, space.dim, runs),
        traces=options["traces"],
        progress=options["progress"],
    )


def _check_is_no_guess(bounds: Any) -> None:
    """scipy takes a guess where we take bounds, and one of two numbers would pass for a pair."""
    bounds = bounds.tolist() if isinstance(bounds, np.ndarray) else bounds
    is_pair = isinstance(bounds, list) and len(bounds) == 2
    if is_pair and all(isinstance(end, int | float | np.number) for end in bounds):
        ends = ", ".join(map(str, bounds))
        raise SwarmkitError(
            f"These two numbers may be a guess or bounds. For a guess, write x0=[{ends}]. For the "
            f"bounds of one variable, write [({ends})]."
        )


def _checked_limits(options: Options, dim: int) -> Limits:
    """Add a budget if none of the caller's limits is sure to end the run."""
    evals, epochs, seconds = options["max_evals"], options["max_epochs"], options["max_time"]
    target, patience = options["target"], options["patience"]
    if evals is None and epochs is None and seconds is None:
        evals = DEFAULT_EVALS_PER_DIM * dim
    return Limits(
        None if evals is None else whole_number("max_evals", evals, 1),
        None if epochs is None else whole_number("max_epochs", epochs, 0),
        None if seconds is None else real_number("max_time", seconds, 1e-6),
        None if target is None else real_number("target", target),
        None if patience is None else whole_number("patience", patience, 1),
        None if options["tol"] is None else real_number("tol", options["tol"], 0),
    )


def _returns(jac: object, fits: bool) -> Returns:
    if not (jac is None or isinstance(jac, bool) or callable(jac)):
        raise SwarmkitError(
            f"jac must be a function or True, not {jac!r:.80}. Without it, differences are used."
        )
    if fits and jac is True:
        raise SwarmkitError("least_squares takes jac as a function that returns the Jacobian.")
    if fits:
        return "residuals"
    return "value and gradient" if jac is True else "value"


def _checkpoint_path(given: object) -> Path:
    if not isinstance(given, str | os.PathLike) or given == "" or "\0" in str(given):
        raise SwarmkitError(f"checkpoint must be a path, such as 'run.npz', not {given!r:.80}.")
    return Path(given)


def _check_suits_fronts(options: Options, maximize: bool) -> None:
    if maximize:
        raise SwarmkitError(
            "Say for each objective which way is better: objectives=['min', 'max']."
        )
    if options["target"] is not None:
        raise SwarmkitError("A front has no single target. Stop by patience or a callback instead.")
    if options["jac"] or options["tol"] is not None:
        raise SwarmkitError("jac and tol need a single objective. Leave them out for a front.")
    if options["noisy"]:
        raise SwarmkitError(
            "noisy chooses one winner, so it needs a single objective. For a front, average "
            "several evaluations inside the objective."
        )


def _check_suits_fits(options: Options, space: Space) -> None:
    if options["prior"] is not None:
        raise SwarmkitError("prior has no residuals. Give an earlier fit's x as x0 instead.")
    if space.dim > MAX_FITTED:
        raise SwarmkitError(f"least_squares takes at most {MAX_FITTED:,} variables.")


def _keeps_evaluations(options: Options, budget: int | None, dim: int, runs: int | None) -> bool:
    numbers = (budget or 0) * (POINT + dim)
    cheap = bool(budget and runs and budget <= KEPT_EVALUATIONS and runs * numbers <= KEPT_NUMBERS)
    keep = cheap if options["keep_evaluations"] is None else options["keep_evaluations"]
    if keep and numbers > MAX_TABLE_NUMBERS:
        raise SwarmkitError(
            f"{budget:,} evaluations of {dim:,} variables are too many to keep: the limit is "
            f"{MAX_TABLE_NUMBERS:,} numbers."
        )
    return keep


def make_problem(
    objective: Objective,
    bounds: Any,
    options: Options,
    registry: Registry,
    returns: Returns = "value",
) -> Problem:
    """Return the problem that a spec names, or that a function and its bounds make."""
    integrality, args = options["integrality"], options["args"]
    is_problem_class = isinstance(objective, type) and issubclass(objective, Problem)
    if isinstance(objective, str | Problem) or is_problem_class:
        if returns != "value":
            raise SwarmkitError(f"A Problem returns no {returns}. Give a function and its bounds.")
        if bounds is not None or integrality is not None or args:
            raise SwarmkitError(
                "A Problem brings its own space: give bounds, integrality and args only with a "
                "plain function."
            )
        return registry.problem(objective)
    if not callable(objective):
        raise SwarmkitError(
            f"The objective must be a function, a Problem or a spec, not {objective!r}."
        )
    if bounds is None and options["x0"] is None:
        raise SwarmkitError("A function needs bounds, such as [(-5, 5)] * 10, or a guess x0.")
    if bounds is None:
        bounds = open_bounds(options["x0"])
    ready = isinstance(bounds, Space) and integrality is None
    space = bounds if ready else Space(bounds, integrality, x0=options["x0"])
    if isinstance(objective, Command):
        if args or options["vectorized"]:
            raise SwarmkitError("A Command takes one point at a time, and no args.")
        if returns == "value and gradient":
            raise SwarmkitError("A Command returns no gradient. Give jac as a function.")
        objective = objective._for_run(space)
    return FunctionProblem(Function(objective, space, args, options["vectorized"], returns))
