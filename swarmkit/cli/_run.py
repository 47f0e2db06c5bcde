"""`swarmkit run`."""

import functools
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

import swarmkit
from swarmkit._api.options import DEFAULT_OPTIMIZER
from swarmkit._backends.outcomes import WorkerDied
from swarmkit._errors import SwarmkitError, explain, unknown_name
from swarmkit._problem.bounds import open_bounds
from swarmkit._problem.command import Command, CommandFailed
from swarmkit._problem.objective import Objective
from swarmkit._problem.problem import Problem, checked_space
from swarmkit._problem.senses import DEFAULT_SIZE, Goal, declared_senses
from swarmkit._problem.space import Space
from swarmkit._registry.discovery import import_file
from swarmkit._results.result import Result
from swarmkit.cli._options import (
    EpochsOption,
    HookOption,
    JsonOption,
    MaxEvalsOption,
    MaxTimeOption,
    OptimizerOption,
    PatienceOption,
    PluginOption,
    SeedOption,
    TargetOption,
)
from swarmkit.cli._output import printable
from swarmkit.cli._results import Columns, Outputs, write_plot
from swarmkit.cli._values import (
    BOUNDS_FORMS,
    read_bounds,
    read_guess,
    read_objectives,
    read_templates,
)

_FUNCTION = re.compile(r"(?P<file>.+\.py):(?P<name>\w+)")


def run(
    problem: Annotated[
        str | None, typer.Argument(help="A spec such as 'rastrigin(dim=30)', or FILE.py:FUNCTION.")
    ] = None,
    command: Annotated[
        str | None,
        typer.Option(
            metavar="'PROGRAM {NAME}...'",
            help="In place of a problem: a program whose last line of output is the value.",
        ),
    ] = None,
    templates: Annotated[
        list[str] | None,
        typer.Option(
            "--template",
            metavar="INPUT=TEMPLATE",
            help="An input file of the program, and the template with {NAME} to make it from.",
        ),
    ] = None,
    output: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="The file in which the program leaves its value."),
    ] = None,
    bounds: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[NAME=]LOW:HIGH",
            help=f"A function's variable: {BOUNDS_FORMS}. Give it for each, or once with --dim. "
            "A side that is left out is open, and needs --x0.",
        ),
    ] = None,
    dim: Annotated[
        int | None, typer.Option(metavar="N", help="How many variables share the --bounds.")
    ] = None,
    x0: Annotated[
        list[str] | None,
        typer.Option(
            "--x0",
            metavar="A,B,...",
            help="A starting guess, as 1,2 or 'speed=1,order=[2,0,1]'. Give it again for more. "
            "Without --bounds, all variables are open.",
        ),
    ] = None,
    objectives: Annotated[
        str | None,
        typer.Option(
            metavar="N|SENSE,...",
            help="Search for a function's front: 2, or min,max, or cost=min,area=max. "
            "A problem declares its own.",
        ),
    ] = None,
    size: Annotated[
        int | None,
        typer.Option(metavar="N", help=f"The most points on a front; {DEFAULT_SIZE} by default."),
    ] = None,
    optimizer: OptimizerOption = DEFAULT_OPTIMIZER,
    hooks: HookOption = None,
    epochs: EpochsOption = None,
    max_evals: MaxEvalsOption = None,
    max_time: MaxTimeOption = None,
    target: TargetOption = None,
    patience: PatienceOption = None,
    tol: Annotated[
        float | None,
        typer.Option(metavar="X", help="Stop once searches agree on the best value to this share."),
    ] = None,
    seed: SeedOption = None,
    maximize: Annotated[bool, typer.Option("--maximize", help="Seek the highest value.")] = False,
    checkpoint: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the run here, and resume from here.")
    ] = None,
    recheck: Annotated[
        bool, typer.Option(help="Whether to resume only if the problem is the same.")
    ] = True,
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="Evaluate in this many processes.")
    ] = None,
    batch: Annotated[
        int | None, typer.Option(metavar="N", help="How many points to propose at once.")
    ] = None,
    asynchronous: Annotated[
        bool, typer.Option("--asynchronous", help="Propose a point whenever one ends.")
    ] = False,
    timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="End an evaluation after this long.")
    ] = None,
    on_error: Annotated[
        str, typer.Option(metavar="raise|skip", help="What a failed evaluation does to the run.")
    ] = "raise",
    cache: Annotated[bool, typer.Option("--cache", help="Evaluate no point twice.")] = False,
    noisy: Annotated[
        bool | None,
        typer.Option("--noisy/--no-noisy", help="Whether repeated evaluations choose the winner."),
    ] = None,
    evaluations: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Write every evaluation to this file.")
    ] = None,
    front: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Write the front's points to this file.")
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draw the convergence or the front: PNG, SVG or PDF."),
    ] = None,
    plugins: PluginOption = None,
    as_json: JsonOption = False,
) -> None:
    """Optimise one problem, and print the best point found or, for several objectives, a front."""
    if (problem is None) == (command is None):
        raise SwarmkitError("Give one thing to optimise: a PROBLEM, or a program with --command.")
    if command is None and (templates or output is not None):
        raise SwarmkitError(
            "--template and --output name the files of a --command. To save a run, use "
            "--evaluations or --json."
        )
    sources = read_templates(templates or [])
    variables = read_bounds(bounds or [], dim, for_program=command is not None)
    senses = None if objectives is None else read_objectives(objectives)
    guesses = [read_guess(text, variables) for text in x0 or ()]
    words = re.split(r"""[\s=:,()'"]+""", problem or command or "")  # any may name an input
    outputs = Outputs(evaluations, front, plot, as_json)
    with _best_shown_on_failure(outputs), _printing_to_stderr() if as_json else nullcontext():
        if problem is None:
            objective: Objective = Command(command or "", sources, output)
        else:
            objective = _named_objective(problem, plugins or [])
        if variables is None and not isinstance(objective, Problem):
            if not guesses:
                raise SwarmkitError(
                    "A function or a command needs bounds, such as --bounds width=0:5 or "
                    "--bounds=-5:5 --dim 10, or else a guess, such as --x0 1,2."
                )
            variables = open_bounds(guesses[0])
        search = _search(objective, senses, size, maximize, wants_front=front is not None)
        columns = _front_columns(objective, variables, senses, guesses) if front else (set(), set())
        outputs.check([checkpoint, *(plugins or ()), *words, *sources.values()], columns)
        result = search(
            objective,
            variables,
            optimizer=optimizer or DEFAULT_OPTIMIZER,
            hooks=hooks or (),
            plugins=plugins or (),
            max_epochs=epochs,
            max_evals=max_evals,
            max_time=max_time,
            target=target,
            patience=patience,
            tol=tol,
            seed=seed,
            checkpoint=checkpoint,
            recheck=recheck,
            x0=guesses or None,
            workers=workers,
            batch=batch,
            asynchronous=asynchronous,
            timeout=timeout,
            on_error=on_error,
            cache=cache,
            noisy=noisy,
            keep_evaluations=None if evaluations is None else True,
            progress=True,
        )
    outputs.show(result)
    if not result.success and as_json:
        print(printable(result.message), file=sys.stderr)
    if plot is not None:
        write_plot(plot, result)


@contextmanager
def _printing_to_stderr() -> Iterator[None]:
    """Keep out of the JSON what the objective prints, also in a worker or a program it starts."""
    standard_output = os.dup(1)
    try:
        os.dup2(2, 1)
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(standard_output, 1)
        os.close(standard_output)


@contextmanager
def _best_shown_on_failure(outputs: Outputs) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        if (best := swarmkit.best_so_far(error)) is not None:
            outputs.show(best)
        if isinstance(error, CommandFailed | WorkerDied | TimeoutError):
            advice = "To go on after such failures, add --on-error skip."
            raise SwarmkitError(f"An evaluation failed: {error}. {advice}") from error
        if isinstance(error, OSError):  # the user's own, which is not to be taken for our output's
            raise SwarmkitError(explain(error)) from error
        raise


def _search(
    objective: Objective, senses: Any, size: int | None, maximize: bool, wants_front: bool
) -> Callable[..., Result]:
    """Return `pareto` if there are several objectives, and else `minimize` or `maximize`."""
    if senses in (None, 1) and not (isinstance(objective, Problem) and declared_senses(objective)):
        if size is not None or wants_front:
            raise SwarmkitError(
                "--size and --front need several objectives. If your function returns several "
                "values, say so with --objectives."
            )
        return swarmkit.maximize if maximize else swarmkit.minimize
    if maximize:
        raise SwarmkitError(
            "--maximize is for one objective. Each of several has a sense of its own, as in "
            "--objectives min,max."
        )
    size = DEFAULT_SIZE if size is None else size
    return functools.partial(swarmkit.pareto, objectives=senses, size=size)


def _front_columns(objective: Objective, bounds: Any, senses: Any, guesses: list[Any]) -> Columns:
    if isinstance(objective, Problem):
        space, goal = checked_space(objective), Goal(senses).checked(objective)
    else:
        space, goal = Space(bounds, x0=next(iter(guesses), None)), Goal(senses).checked(None)
    return set(goal.names), set(space.params(space.decode(space.lower)))


def _named_objective(problem: str, plugins: list[Path]) -> Objective:
    match = _FUNCTION.fullmatch(problem)
    if match is None:
        if problem.endswith(".py"):
            raise SwarmkitError(f"Say which function to optimise: {problem}:FUNCTION.")
        return swarmkit.problem(problem, plugins=plugins)
    names = vars(import_file(Path(match["file"])))
    if match["name"] not in names:
        functions = [name for name, value in names.items() if callable(value)]
        raise unknown_name(f"function in {match['file']}:", match["name"], functions)
    objective: Objective = names[match["name"]]
    if isinstance(objective, type) and issubclass(objective, Problem):
        return objective()
    return objective
