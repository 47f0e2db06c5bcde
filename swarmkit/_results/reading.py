"""Reading a run's result off its engine, and saying whether it is a success."""

import functools
import math
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from swarmkit._arrays import Array, read_only
from swarmkit._backends.table import RUN
from swarmkit._engine.engine import Engine
from swarmkit._engine.plan import DEFAULT_TOLERANCE
from swarmkit._engine.record import NonDominated, ParetoRecord, StopReason
from swarmkit._engine.state import Series
from swarmkit._problem.command import Command
from swarmkit._problem.details import info_of
from swarmkit._problem.objective import FunctionProblem
from swarmkit._results.evaluations import Evaluations
from swarmkit._results.fit import Fit
from swarmkit._results.front import Front, UnreadFront
from swarmkit._results.result import Result
from swarmkit._results.subset import hypervolume_subset

# An equality is not met if it is missed by more than this share of the most that it was missed by.
_SHARE_OF_EQUALITY = 1e-4


def result_of(engine: Engine, index: int, final: bool = True) -> Result:
    """Return one run's result. Unless `final`, it borrows its history and has no figures."""
    plan, record, winner = engine.plan, engine.record, engine.winner
    if isinstance(record, ParetoRecord):
        return _front_of(engine, record.fronts[index], index, final)
    x, value = plan.decoder(record.best_x[index]), float(record.best.value[index])
    fun = -value if plan.maximize else value
    failure = _failure(engine, index, x, fun)
    paused = record.reasons[index] in (None, StopReason.CALLBACK)
    if final and engine.state.noisy and winner is None and not paused:
        failure = failure or "No repeated evaluation gave a value, so the best one may be luck."
    figures = plan.problem.figures(x.copy()) if final and value < math.inf else {}
    kind, more = (Fit, _fit_fields(engine)) if plan.fits else (Result, {})
    return kind(
        x=x,
        fun=fun,
        stderr=winner and winner.stderr,
        params=plan.space.params(x) if plan.space.names else None,
        figures={name: float(figure) for name, figure in figures.items()},
        info=info_of(engine.state.details.info_at(index, record.best_x[index])),
        best_epoch=record.last_improvement(index),
        **_common_fields(engine, index, final, failure),
        **more,
    )


def _fit_fields(engine: Engine) -> dict[str, Any]:
    """Standard errors come only at the end of a run."""
    residuals = engine.state.details.vector_at(engine.record.best_x[0])
    covariance = np.broadcast_to(np.nan, (engine.plan.space.dim,) * 2)
    if engine.uncertainty is not None:
        covariance = engine.uncertainty.covariance
    return {
        "residuals": np.empty(0) if residuals is None else residuals.copy(),
        "x_stderr": np.sqrt(covariance.diagonal()),
        "x_covariance": covariance,
    }


def _front_of(engine: Engine, found: NonDominated, index: int, final: bool) -> Front:
    """Unless `final`, a front has every non-dominated point, and is worked out when it is read."""
    plan, goal, space = engine.plan, engine.plan.goal, engine.plan.space
    assert goal is not None
    found, first_best = attrs.evolve(found), int(engine.record.best_epoch[index])

    @functools.cache
    def chosen() -> tuple[Array, Array]:
        _, values, points = found.front()
        rows = hypervolume_subset(values, goal.size) if final else np.arange(len(values))
        rows = rows[np.lexsort(values[rows].T[::-1])]
        return plan.decoder(points[rows]), values[rows] * goal.signs

    readers: dict[str, Callable[[], Any]] = {
        "x": lambda: chosen()[0],
        "fun": lambda: chosen()[1],
        "params": lambda: [*map(space.params, chosen()[0])] if space.names else None,
        "best_epoch": lambda: int(found.front()[0].max(initial=0)) if found.size else first_best,
    }
    failure = _nothing_usable(engine, index)
    if space._open.any():
        failure = failure or _open_end(engine, chosen()[0])
    fields = _common_fields(engine, index, final, failure)
    fields |= {"figures": {}, "objectives": goal.senses, "names": goal.names, "space": space}
    if final:
        return Front(**fields, **{name: read() for name, read in readers.items()})
    return UnreadFront(fields, readers)


def _common_fields(engine: Engine, index: int, final: bool, failure: str) -> dict[str, Any]:
    """Return the fields that say how a run went, whatever it searched for."""
    record, state = engine.record, engine.state
    reason = None if record.active[index] else StopReason(str(record.reasons[index]))
    epoch = record.epoch if reason is None else int(record.last_epoch[index])

    def rows(series: Series) -> Any:
        column = series.through(epoch)[:, index]
        return column.copy() if final else read_only(column)

    traces = {name: rows(series) for name, series in state.traces.items()}
    if final:  # a trace that began after this run had stopped belongs to the other runs
        traces = {name: trace for name, trace in traces.items() if not np.isnan(trace).all()}
    ending = record.messages[index]
    if state.noisy and reason is StopReason.TARGET:
        ending = "The search ended when one noisy value met the target."
    remarks = [failure, ending, _failed(engine, index), *record.remarks, _noise(engine)]
    if engine.uncertainty is not None:
        remarks.append(engine.uncertainty.remark)
    evaluations = _evaluations(engine, index, final)
    if final and evaluations and _ignores_templates(engine, evaluations):
        remarks.append("Every point gave the same value: does the program read the filled inputs?")
    return {
        "nfev": int(record.nfev[index]),
        "njev": state.njev,
        "nfail": int(record.nfail[index]),
        "nit": epoch,
        "success": not failure and reason is not StopReason.INTERRUPTED,
        "message": " ".join(filter(None, remarks)),
        "reason": reason,
        "seed": state.seeds[index],
        "violation": _violation(engine, index),
        "history": rows(state.values),
        "history_nfev": rows(state.spent),
        "traces": traces,
        "evaluations": evaluations,
    }


def without_empty_epoch(result: Result) -> Result:
    """Leave out the epoch that a run is in the middle of, if nothing is known of it yet."""
    if result.nit == 0 or result.history_nfev[-2] < result.nfev:
        return result
    return attrs.evolve(
        result,
        nit=result.nit - 1,
        history=result.history[:-1],
        history_nfev=result.history_nfev[:-1],
        traces={name: rows[:-1] for name, rows in result.traces.items()},
    )


def _evaluations(engine: Engine, index: int, final: bool) -> Evaluations | None:
    archiver, plan = engine.state.archiver, engine.plan
    if archiver is None or not (plan.keep_evaluations and archiver.complete):
        return None
    table = archiver.table
    own = table.only(table.rows[:, RUN] == index if final else slice(None))
    return Evaluations(own, index, plan.space, plan.maximize, plan.names)


def _ignores_templates(engine: Engine, evaluations: Evaluations) -> bool:
    """Tell whether a program seems to read an old input, as after a slip in a file's name."""
    problem = engine.plan.problem
    command = problem.objective.function if isinstance(problem, FunctionProblem) else None
    if not (isinstance(command, Command) and command.templates):
        return False
    x, answers = evaluations.x, np.column_stack([evaluations.fun, evaluations.violation])
    return bool((x != x[0]).any() and (answers == answers[0]).all())


def _failed(engine: Engine, index: int) -> str:
    count, cause = engine.record.nfail[index], engine.record.first_failures[index]
    if not count:
        return ""
    total = engine.record.nfev[index]
    return f"{count:,} of {total:,} evaluations failed, the first with {cause.rstrip('.')}."


def _noise(engine: Engine) -> str:
    if not engine.state.noisy:
        return ""
    noticed = "" if engine.plan.noisy else "A repeated point showed that the objective is noisy. "
    if engine.winner is None:
        return f"{noticed}fun is a single value, and partly luck."
    return f"{noticed}fun is the mean of {engine.winner.repeats} fresh evaluations of x."


def _violation(engine: Engine, index: int) -> float:
    violation = engine.record.best.violation
    return 0.0 if violation is None else float(violation[index])


def _nothing_usable(engine: Engine, index: int) -> str:
    """Say why a run has no feasible point with a value, or nothing if it has one."""
    record = engine.record
    if record.best.value[index] == math.inf:
        if not record.nfev.any():
            return "No evaluation has been recorded yet."
        if record.nfail[index] == record.nfev[index]:
            return "The objective gave no finite value."  # and the message goes on to say why
        if engine.plan.goal:
            return "No point had a finite value in every objective."
        return "The objective gave no finite value: only NaN or infinity."
    if (violation := _violation(engine, index)) > 0:
        return f"No feasible point was found: the least constraint violation is {violation:.3g}."
    return _loose_equality(engine, index)


def _loose_equality(engine: Engine, index: int) -> str:
    """Say so if the default tolerance lets an equality in tiny units pass without being met."""
    plan, equalities = engine.plan, engine.state.equalities
    if equalities is None or plan.constraint_tolerance != DEFAULT_TOLERANCE:
        return ""
    if engine.run.handles("repair"):  # which may meet one everywhere, apart from rounding
        return ""
    at_best, largest = equalities[:, index]
    if not len(sizes := largest[at_best > _SHARE_OF_EQUALITY * largest]):
        return ""
    return (
        f"An equality was never larger than {sizes[0]:.3g}, so constraint_tolerance="
        f"{DEFAULT_TOLERANCE:g} does not enforce it. Rescale it, or give a tolerance in its units."
    )


def _open_end(engine: Engine, points: Array) -> str:
    if not (labels := [*filter(None, map(engine.plan.space._at_open_end, points))]):
        return ""
    return (
        f"Variable {labels[0]} went as far as its open side is searched. Give it a bound, or an x0 "
        "of the size that you expect."
    )


def _failure(engine: Engine, index: int, x: Array, fun: float) -> str:
    """Say why a result is no success, or nothing if it is one."""
    plan = engine.plan
    if engine.record.best.value[index] == -math.inf:
        return f"The objective is unbounded: it returned {fun}."
    if cause := _nothing_usable(engine, index) or _open_end(engine, x[None]):
        return cause
    target = plan.limits.target
    if target is not None and (fun < target if plan.maximize else fun > target):
        return "The target was not reached."
    return ""
