"""A descent under constraints: scipy's SLSQP on their raw values."""

from typing import Any, ClassVar

import attrs
import numpy as np

from swarmkit import Array, Probe, Run, SwarmkitError
from swarmkit_local._differences import Differences, Stalled, estimate_noise, in_passes
from swarmkit_local._search import Box, Multistart

# SLSQP ends on the edge of a constraint, on either side. It aims this far inside, in ranges.
_FEASIBILITY_MARGIN = 1e-12
# A pass ends after this many iterations in a row that move less than rounding could explain.
_IDLE_ITERATIONS, _LEAST_MOVE = 3, 1e-11
# Methods take the first curvature to be 1. They soon correct a first step that is too long, but
# are slow to lengthen one, so the objective is scaled up. A curved constraint punishes that.
_OBJECTIVE_SCALE, _CONSTRAINED_OBJECTIVE_SCALE = 10.0, 1.0
# A miss below this, in ranges, gets up to so many corrections.
_NARROW_MISS, _CORRECTIONS = 0.05, 3
# They leave alone a variable that is this near a wall.
_ON_WALL = 1e-9
# An equality's unit gradient must have this much that the earlier ones lack.
_LEAST_INDEPENDENT = 1e-5

# A descent runs in legs of so many iterations, which are short enough for an epoch.
_FIRST_LEG, _LONGEST_LEG = 25, 100
# A descent is given up when a leg gains less than this share of its lag behind the best point.
_MIN_GAIN = 0.01


def slsqp(model: Differences) -> None:
    from scipy.optimize import minimize

    below, equal = model.inequalities, model.equalities
    identity = np.eye(len(model.origin))
    # The walls go in as constraints, since with `bounds=` scipy warns of its own rounding.
    constraints: list[Any] = [
        {
            "type": "ineq",
            "fun": lambda move: np.concatenate(
                [
                    -model.values(move)[below] - _FEASIBILITY_MARGIN,
                    move - model.lower,
                    model.upper - move,
                ]
            ),
            "jac": lambda move: np.vstack([-model.jacobian(move)[below], identity, -identity]),
        }
    ]
    # An equality on integers alone, or a repeated one, would make SLSQP's system singular.
    if kept := _independent(model.jacobian(model.origin)[equal]):
        constraints.append(
            {
                "type": "eq",
                "fun": lambda move: model.values(move)[equal][kept],
                "jac": lambda move: model.jacobian(move)[equal][kept],
            }
        )
    latest, idle = model.origin, 0
    scale = _OBJECTIVE_SCALE if len(model.units) == 1 else _CONSTRAINED_OBJECTIVE_SCALE

    def gradient(move: Array) -> Array:
        nonlocal latest, idle
        idle = idle + 1 if np.abs(move - latest).max() < _LEAST_MOVE else 0
        latest = move.copy()
        if idle > _IDLE_ITERATIONS:
            raise Stalled
        _try_feasible(model, move)
        row: Array = scale * model.jacobian(move)[0]
        return row

    def value(move: Array) -> float:
        return scale * float(model.values(move)[0])

    minimize(
        value,
        model.origin,
        jac=gradient,
        method="SLSQP",
        constraints=constraints,
        options={"ftol": 1e-20, "maxiter": 10**6},
    )


def _try_feasible(model: Differences, move: Array) -> None:
    """Evaluate a point or two that should meet the constraints which `move` narrowly misses.

    SLSQP nears its answer from outside, so a search that the budget cuts short would otherwise
    have no good feasible point to show.
    """
    values, rows = model.values(move), model.jacobian(move)
    columns = np.arange(len(values))
    below, equal = columns[model.inequalities], columns[model.equalities]
    inner = (move > model.lower + _ON_WALL) & (move < model.upper - _ON_WALL)
    limit = _NARROW_MISS
    for _ in range(_CORRECTIONS):
        excess = values[below].max(initial=0)
        miss = max(excess, np.abs(values[equal]).max(initial=0))
        if not (_FEASIBILITY_MARGIN < miss < limit and inner.any()):
            return
        # Newton's step, to a little inside each inequality that is missed or nearly so.
        near = below[values[below] > -excess / 2]
        wanted = np.concatenate([-excess / 2 - values[near], -values[equal]])
        move = move.copy()
        move[inner] += np.linalg.lstsq(rows[np.append(near, equal)][:, inner], wanted)[0]
        values, limit = model.trial_values(move), miss / 2


def _independent(rows: Array) -> list[int]:
    """Return the indices of the rows, of length 1 or 0, that earlier ones do not add up to."""
    basis, kept = np.empty((0, rows.shape[1])), []
    for index, row in enumerate(rows):
        rest = row - (basis @ row) @ basis
        if (length := np.linalg.norm(rest)) > _LEAST_INDEPENDENT:
            basis = np.vstack([basis, rest / length])
            kept.append(index)
    return kept


@attrs.define(eq=False)
class ConstrainedDescent:
    """SLSQP from `x`, on finite differences. It holds integers still.

    A step is a leg of many iterations of scipy's SLSQP (Kraft 1988).

    Attributes:
        x: The point from which the next leg starts, of the box's free variables.
        done: Whether the descent has converged, or cannot catch up with the best point.
    """

    max_dim: ClassVar[int] = 1_000
    """An iteration takes cubic time, which beyond this outweighs what it saves."""

    x: Array
    iterations: int = _FIRST_LEG
    """About how many the next leg makes. Each leg learns the curvature anew, so they lengthen."""
    done: bool = False
    exact: bool = True
    """Whether the values are trusted to their last digits. If not, their noise is measured."""

    def step(self, run: Run, box: Box, rng: np.random.Generator) -> None:
        self.done, finished = True, False
        with run.probe(0, self.iterations * (box.dim + 2)) as probe:
            self._leg(probe, run, box, rng)
            finished = True
        before = box.best
        if box.note(probe.best_x[box.free], probe.best) and not finished:
            self.x, self.iterations = box.best_x.copy(), min(2 * self.iterations, _LONGEST_LEG)
            # Far behind the best, and gaining little, it would be a waste to go on.
            gain = float(before.value) - float(box.best.value)
            lag = float(box.best.value) - float(box.record(run).value)
            self.done = not before.violation and gain < _MIN_GAIN * lag

    def _leg(self, probe: Probe, run: Run, box: Box, rng: np.random.Generator) -> None:
        least_step = 0.0
        if not self.exact:
            value = float(box.evaluate(run, self.x[None]).value[0])
            least_step = estimate_noise(run, box, rng, self.x, value).step
        in_passes(slsqp, probe, run.space, box.embed(run, self.x[None])[0], least_step)


@attrs.frozen
class Slsqp(Multistart):
    """scipy's SLSQP on finite differences, which follows inequalities and equalities.

    This is the sequential least squares programming of Kraft (1988). It holds integers at their
    starting values, and takes at most 1,000 real variables.

    Attributes:
        exact: Whether the values can be trusted to their last digits. If not, their noise is
            measured, and the differences are sized by it.

    >>> import swarmkit
    >>> result = swarmkit.minimize("welded-beam", optimizer="slsqp", max_evals=200, seed=0)
    >>> round(result.fun, 4)
    1.7249
    """

    exact: bool = False

    def begin(
        self, run: Run, box: Box, rng: np.random.Generator, start: Array
    ) -> ConstrainedDescent:
        if box.held is not None:
            raise SwarmkitError("slsqp moves all the real variables: leave `variables` out.")
        if (reals := np.count_nonzero(~box.integer)) > ConstrainedDescent.max_dim:
            raise SwarmkitError(
                f"slsqp takes at most {ConstrainedDescent.max_dim:,} real variables, not "
                f"{reals:,}. Use the optimiser auto."
            )
        return ConstrainedDescent(start, exact=self.exact)
