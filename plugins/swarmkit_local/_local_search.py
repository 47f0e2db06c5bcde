"""Hooks that now and then run one of scipy's local searches from the optimiser's best point."""

import functools
import math
from collections.abc import Callable
from typing import Literal, get_args

import attrs
import numpy as np
from attrs.validators import ge, gt, in_

import swarmkit
from swarmkit import Array, Probe, Run, Space, SwarmkitError
from swarmkit_local._differences import UNLIMITED, Differences, in_passes
from swarmkit_local._levenberg_marquardt import levenberg_marquardt
from swarmkit_local._slsqp import slsqp

# Stands in for infinity. Powell's search cubes differences of values, which must not overflow.
_HUGE = 1e90
# Powell's first directions and the edges of the first simplex, as shares of the ranges.
_FIRST_DIRECTION, _FIRST_EDGE = 0.1, 0.05
_BACK, _AHEAD = np.array(-1.0), np.array(1.0)  # numpy takes 0-d arrays faster than floats


def powell(probe: Probe, space: Space, start: Array, xtol: float = 1e-4) -> None:
    from scipy.optimize import minimize

    if count := int(np.count_nonzero(space.width)):
        # The evaluator keeps points in the box. scipy's own `bounds=` searches each whole line
        # afresh, and so usually ends at a worse point than it began.
        minimize(
            _merit(probe, space, start),
            np.zeros(count),
            method="Powell",
            options={"xtol": xtol, "direc": _FIRST_DIRECTION * np.eye(count), "maxfev": UNLIMITED},
        )


def nelder_mead(probe: Probe, space: Space, start: Array) -> None:
    from scipy.optimize import minimize

    if count := int(np.count_nonzero(space.width)):
        lower_half = (start - space.lower < space.width / 2)[space.width > 0]
        inwards = np.where(lower_half, _FIRST_EDGE, -_FIRST_EDGE)
        minimize(
            _merit(probe, space, start),
            np.zeros(count),
            method="Nelder-Mead",
            options={
                "initial_simplex": np.vstack([np.zeros(count), np.diag(inwards)]),
                "adaptive": bool(count > 2),
                "xatol": 1e-11,
                "fatol": math.inf,
                "maxfev": UNLIMITED,
            },
        )


def _merit(probe: Probe, space: Space, start: Array) -> Callable[[Array], float]:
    """Return one number that orders points as scores do, for a move in units of the ranges."""
    free = np.flatnonzero(space.width)
    origin, width = start[free], space.width[free]

    def merit(move: Array) -> float:
        # A move of more than one range ends on the same wall, and could overflow.
        point = moved = origin + np.fmin(np.fmax(move, _BACK), _AHEAD) * width
        if len(free) < len(start):
            point = start.copy()
            point[free] = moved
        sample = probe(point)
        if sample.violation:
            return _HUGE * (2 + math.log1p(min(sample.violation, 1e300)))
        return min(max(sample.value, -_HUGE), _HUGE)

    return merit


def lbfgsb(model: Differences) -> None:
    from scipy.optimize import Bounds, minimize

    def value_and_gradient(move: Array) -> tuple[float, Array]:
        return float(model.values(move)[0]), model.jacobian(move)[0]

    minimize(
        value_and_gradient,
        model.origin,
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(model.lower, model.upper),
        options={"ftol": 1e-15, "gtol": 0, "maxcor": 20, "maxiter": UNLIMITED, "maxfun": UNLIMITED},
    )


Method = Literal["slsqp", "l-bfgs-b", "powell", "nelder-mead", "levenberg-marquardt"]
Search = Callable[[Probe, Space, Array], None]

# Each with its most variables, which memory limits, or time where an iteration's is cubic.
_METHODS: dict[str, tuple[Search, int]] = {
    "slsqp": (functools.partial(in_passes, slsqp), 1_000),
    "l-bfgs-b": (functools.partial(in_passes, lbfgsb), 4_000),
    "powell": (powell, 4_000),
    "nelder-mead": (nelder_mead, 4_000),
    "levenberg-marquardt": (levenberg_marquardt, 1_000),
}


@attrs.frozen
class LocalSearch(swarmkit.Hook):
    """Every so many epochs, run one of scipy's local methods from the best point.

    No search starts from a point on which one has already converged. What a search finds is offered
    to the optimiser.

    Attributes:
        method: `slsqp` (Kraft 1988), `l-bfgs-b` (Byrd, Lu, Nocedal and Zhu 1995), `powell` (Powell
            1964) or `nelder-mead` (Nelder and Mead 1965). The first two need a smooth objective,
            and hold integers still. `slsqp` gets the raw constraints, so it can meet equalities. It
            takes at most 1,000 variables, and the others 4,000. In `least_squares` there is also
            `levenberg-marquardt`, which uses the residuals.
        every: The epochs from one search to the next.
        evals_per_dim: The most evaluations that one search may make, for each variable.

    >>> import swarmkit
    >>> hooks = ["local-search(every=5)"]
    >>> result = swarmkit.minimize(
    ...     "sphere(dim=2)", optimizer="pso", hooks=hooks, max_epochs=5, seed=0
    ... )
    >>> result.fun < 1e-12
    True
    """

    method: Method = attrs.field(default="slsqp", validator=in_(get_args(Method)))
    every: int = attrs.field(default=50, validator=ge(1))
    evals_per_dim: int = attrs.field(default=500, validator=ge(1))

    def start_run(self, run: Run) -> None:
        _check_size(self.method, run.space)
        if self.method == "levenberg-marquardt" and not run.has_residuals:
            raise SwarmkitError("levenberg-marquardt needs residuals: call swarmkit.least_squares.")

    def end_epoch(self, run: Run) -> None:
        _improve(self, run, self.descend)

    def descend(self, probe: Probe, space: Space, start: Array) -> None:
        """Make one search from `start`, for an optimiser's own use. The probe has the outcome."""
        search, _ = _METHODS[self.method]
        search(probe, space, start)


@attrs.frozen
class Powell(swarmkit.Hook):
    """Every so many epochs, run scipy's Powell search from the best point.

    This is the conjugate direction method of Powell (1964), which needs no gradient. It is
    `local-search(method=powell)` with a choice of `xtol`.

    Attributes:
        every: The epochs from one search to the next.
        evals_per_dim: The most evaluations that one search may make, for each variable.
        xtol: The precision of each line search.

    >>> import swarmkit
    >>> hooks = ["powell(every=5)"]
    >>> result = swarmkit.minimize(
    ...     "sphere(dim=2)", optimizer="pso", hooks=hooks, max_epochs=5, seed=0
    ... )
    >>> result.fun < 1e-12
    True
    """

    every: int = attrs.field(default=50, validator=ge(1))
    evals_per_dim: int = attrs.field(default=500, validator=ge(1))
    xtol: float = attrs.field(default=1e-2, validator=gt(0))

    def start_run(self, run: Run) -> None:
        _check_size("powell", run.space)

    def end_epoch(self, run: Run) -> None:
        _improve(self, run, functools.partial(powell, xtol=self.xtol))


def _check_size(method: str, space: Space) -> None:
    _, limit = _METHODS[method]
    if space.dim > limit:
        raise SwarmkitError(
            f"The local method {method} takes at most {limit:,} variables, not {space.dim:,}. "
            "Leave its hook out, or use the optimiser auto."
        )


def _improve(hook: LocalSearch | Powell, run: Run, search: Search) -> None:
    """Search in each run that is due, and offer the optimiser what was found."""
    if run.epoch == 0 or run.epoch % hook.every:
        return
    points, scores = run.incumbent()
    converged = run.state(hook, "converged", np.full(run.space.dim, np.nan))
    due = run.active & (points != converged).any(-1) & np.isfinite(scores.value)
    improved = np.zeros_like(due)
    for index in np.flatnonzero(due):
        finished = False
        with run.probe(int(index), hook.evals_per_dim * run.space.dim) as probe:
            search(probe, run.space, points[index].copy())
            finished = True
        if probe.best < scores[index]:
            points[index], scores[index], improved[index] = probe.best_x, probe.best, True
        if finished:
            converged[index] = points[index]
    run.offer(points, scores, where=improved)
