"""The functions that run an optimisation from start to end."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Unpack, cast

import attrs

from swarmkit._api.options import Options, Seed, checked_seed, checked_seeds, shows_options
from swarmkit._api.planning import make_plan
from swarmkit._api.solve import Job, solve_all
from swarmkit._errors import SwarmkitError
from swarmkit._problem.objective import Objective
from swarmkit._problem.problem import Problem
from swarmkit._problem.senses import DEFAULT_SIZE, Goal
from swarmkit._registry.discovery import load_registry
from swarmkit._results.fit import Fit
from swarmkit._results.front import Front
from swarmkit._results.result import Result

Objectives = int | Sequence[str] | Mapping[str, str] | None


@shows_options()
def minimize(
    objective: Objective, bounds: Any = None, *, seed: Seed = None, **options: Unpack[Options]
) -> Result:
    """Search for the lowest value of `objective`.

    >>> result = minimize(lambda x: (x[0] - 1) ** 2 + x[1] ** 2, [(-5, 5)] * 2, seed=0)
    >>> result.fun < 1e-10
    True

    Args:
        objective: A function of one point, a `Command`, a `Problem`, or a spec such as
            "rastrigin(dim=30)". A function returns a number or an `Outcome`.
        bounds: For a function: (low, high) pairs, a `scipy.optimize.Bounds`, or a list or dict of
            variables (`Real`, `Integer`, `Choice`, `Permutation`, `Binary`). With a dict, the
            function gets keyword arguments. With none, each variable of `x0` is open.
        seed: Fixes the result. With none, or with a numpy generator, one is drawn and reported.
        optimizer: An `Optimizer`, an `Algorithm` or a spec such as "pso(particles=40)".
            The command `swarmkit list` shows the names.
        hooks: `Hook` objects or specs. They run in this order, after a preset's own unless
            they are placed with `Before`.
        plugins: Local plugin files, whose names the specs may then use.
        max_evals: The exact budget. With no limit on evaluations, epochs or time, it is 2,000
            for each variable.
        max_epochs: How many iterations to make after epoch 0, which evaluates the starting points.
        max_time: Stop after this many seconds.
        target: Stop once a feasible value is at least this good.
        patience: Stop after this many epochs in a row with no better point.
        tol: Stop once independent searches keep ending at the best value, to within this share of
            it. Near zero it is a share of the largest value so far, or of 1 if that is less.
        x0: A starting guess, or a list of them. They are evaluated first, so the result is never
            worse. A side of the bounds that is None is open, and searched on the scale of `x0`.
        prior: An earlier `Result`, or (points, values). They are used, and not evaluated again.
        jac: A function that is called as the objective is and returns its gradient, or True if the
            objective returns (value, gradient). A wrong one is refused at the start of the run.
            The function runs in this process, even with `workers`.
        args: Further arguments for the function.
        vectorized: Call the function, and constraint functions, with (points, dim) at a time.
        integrality: For each variable, whether it is a whole number.
        constraints: Functions that are at most zero where they hold, or scipy's constraints.
        constraint_tolerance: How closely an equality must be met, in its own units.
        callback: Gets the result so far after each epoch, and may return True to stop the run.
        checkpoint: A file in which the run is saved, and from which the same call resumes it.
            A larger `max_evals` or `max_epochs` continues it.
        recheck: Whether a resumed run makes sure that the problem is the same, by comparing its
            data and evaluating three stored points again, and a few more under noise.
        executor: A `concurrent.futures` executor that evaluates an epoch's points in parallel.
        workers: How many local processes do the same; -1 for one on each core.
        batch: How many points can be evaluated at once, up to 10,000. Optimisers that would
            propose one at a time then propose that many.
        asynchronous: Propose a point whenever one ends. The seed then no longer fixes the result.
        timeout: End an evaluation's process, and what it started, after this many seconds.
        on_error: "raise" an evaluation's exception or timeout, or "skip" the point and go on.
        cache: Give a repeated point its earlier value, without spending an evaluation.
        noisy: Whether to choose the winner, and report its mean, from repeated evaluations. By
            default `auto` repeats a point to find out whether that is needed; False spares it that.
        keep_evaluations: Whether the result has `evaluations`. By default it has them if
            `max_evals` is at most 10,000.
        traces: Have the built-in components record their traces, epoch by epoch.
        progress: Show a progress bar, if standard error is a terminal.

    Returns:
        A `Result`, with the best point `x` and its value `fun`.
    """
    plan = make_plan(objective, bounds, options, runs=1)
    return Job(plan, [checked_seed(seed)]).solve()[0]


@shows_options()
def maximize(
    objective: Objective, bounds: Any = None, *, seed: Seed = None, **options: Unpack[Options]
) -> Result:
    """Search for the highest value. The arguments are `minimize`'s, and values keep their sign.

    >>> result = maximize(lambda x: 3 - (x[0] - 1) ** 2, (-5, 5), max_evals=200, seed=0)
    >>> result.x.round(3), round(result.fun, 3)
    (array([1.]), 3.0)
    """
    plan = make_plan(objective, bounds, options, maximize=True, runs=1)
    return Job(plan, [checked_seed(seed)]).solve()[0]


@shows_options(without=("prior", "asynchronous"))
def least_squares(
    residuals: Callable[..., Any],
    bounds: Any = None,
    *,
    seed: Seed = None,
    **options: Unpack[Options],
) -> Fit:
    """Search for the lowest sum of squared residuals, and give the variables' standard errors.

    The budget includes up to four evaluations for each variable, at the end, for standard errors.

    >>> import numpy as np
    >>> t, y = np.arange(5), np.array([8.1, 3.9, 2.1, 0.9, 0.5])
    >>> fit = least_squares(lambda p: p[0] * np.exp(-p[1] * t) - y, [(0, 10)] * 2, tol=1e-8, seed=0)
    >>> fit.x.round(2), fit.x_stderr.round(3)
    (array([8.08, 0.71]), array([0.099, 0.017]))

    Args:
        residuals: A function of one point that returns the same number of residuals each time,
            alone or as the value of an `Outcome`. A NaN among them makes the point a failure.
        bounds: As for `minimize`, for at most 1,000 variables. Their number times that of the
            residuals may be 20 million.
        seed: Fixes the result.
        **options: Those of `minimize`, apart from `prior` and `asynchronous`. `jac` returns the
            Jacobian, of shape (residuals, dim).
    """
    plan = make_plan(residuals, bounds, options, runs=1, fits=True)
    return cast(Fit, Job(plan, [checked_seed(seed)]).solve()[0])


@shows_options(without=("target", "noisy", "jac", "tol"))
def pareto(
    objective: Objective,
    bounds: Any = None,
    *,
    objectives: Objectives = None,
    size: int = DEFAULT_SIZE,
    seed: Seed = None,
    **options: Unpack[Options],
) -> Front:
    """Search for the points at which no objective can be bettered without worsening another.

    The front is chosen from all feasible points that were evaluated. A point with a NaN or an
    infinity in any objective is left out.

    >>> def plate(width):
    ...     return 2 * width, width**2
    >>> aims = {"cost": "min", "area": "max"}
    >>> front = pareto(plate, {"width": (1, 3)}, objectives=aims, size=9, max_evals=99, seed=0)
    >>> front.fun.shape, front.names
    ((9, 2), ('cost', 'area'))

    Args:
        objective: As for `minimize`, but it returns a number for each objective, alone or as the
            value of an `Outcome`. A vectorized one returns the shape (points, objectives).
        bounds: As for `minimize`.
        objectives: How many there are to minimise, from 2 to 10; or a list of "min" and "max"; or
            a dict of those by name. A `Problem` declares its own.
        size: The most points that the front may have, up to 5,000.
        seed: Fixes the result.
        **options: Those of `minimize`, apart from `target`, `noisy`, `jac` and `tol`. `patience`
            counts the epochs in which the front gains no point, and `prior` may be a `Front`.
    """
    plan = make_plan(objective, bounds, options, runs=1, goal=Goal(objectives, size))
    return cast(Front, Job(plan, [checked_seed(seed)]).solve()[0])


@shows_options()
def repeat(
    objective: Objective,
    bounds: Any = None,
    *,
    seeds: Iterable[int] | int,
    maximize: bool = False,
    objectives: Objectives = None,
    size: int = DEFAULT_SIZE,
    **options: Unpack[Options],
) -> list[Result]:
    """Minimise, or maximise, once for each seed, with the runs stepping together where they can.

    Each result is the one that `minimize` gives for its seed, bit for bit. The arguments that are
    not listed here are `minimize`'s.

    >>> results = repeat("sphere(dim=5)", seeds=3, optimizer="pso", max_epochs=20)
    >>> [result.seed for result in results]
    [0, 1, 2]

    Args:
        seeds: The seeds, or their number: 30 means 0 to 29.
        maximize: Whether to search for the highest value.
        objectives: As for `pareto`. With several, each result is a `Front`.
        size: As for `pareto`.
        checkpoint: A folder, in which each seed's run is saved.
    """
    if "seed" in options:
        raise SwarmkitError("repeat takes seeds, such as seeds=range(30), in place of seed.")
    seeds = checked_seeds(seeds)
    goal = Goal(objectives, size)
    plan = make_plan(objective, bounds, options, maximize, len(seeds), goal, may_be_single=True)
    if (folder := plan.checkpoint) is None:
        return solve_all(plan, seeds)
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise SwarmkitError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    plans = (attrs.evolve(plan, checkpoint=folder / f"seed-{seed}.npz") for seed in seeds)
    return [Job(each, [seed]).solve()[0] for each, seed in zip(plans, seeds, strict=True)]


def problem(spec: str, *, plugins: Iterable[str | os.PathLike[str]] = ()) -> Problem:
    """Return the problem that a spec names, from the installed plugins or these local files.

    >>> problem("rastrigin(dim=30)").space.dim
    30

    Args:
        spec: A name from `swarmkit list`, with any options in brackets.
        plugins: Local plugin files.
    """
    return load_registry(plugins).problem(spec)
