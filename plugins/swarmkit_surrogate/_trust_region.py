"""The points within a distance of the centre, and which of them the models like best."""

from typing import Any

import attrs
import numpy as np
import scipy.optimize

from swarmkit import Array
from swarmkit_surrogate._cube import Cube, Indices
from swarmkit_surrogate._models import Models

_CANDIDATES = 40
_SHORTEST = 0.03  # random step, as a share of the radius
_MOST_POLISHED = 30  # variables at once, since SLSQP's time is cubic in them

_ITERATIONS = 20  # of SLSQP on the subproblem
_TOLERANCE, _CONSTRAINED_TOLERANCE = 1e-4, 1e-6
_SLACK_PENALTY = 30.0
_FARTHEST = 100.0  # in radii; a flat model must not make its violation look boundless
_FLAT = 1e-12


@attrs.frozen(eq=False)
class TrustRegion:
    """An ellipsoid in the models' metric, cut by the cube."""

    cube: Cube
    models: Models
    centre: Array
    radius: float
    kappa: float
    """κ: by how many standard deviations the confidence bound lies below the mean."""

    def sample(self, around: Array, count: int, rng: np.random.Generator) -> Array:
        """Return random points up to one radius from `around`, and single discrete moves."""
        cube, metric = self.cube, self.models.metric
        steps = rng.standard_normal((count, len(metric.log_scales)))
        lengths = self.radius * _SHORTEST ** (rng.random(count) ** 2)
        steps *= (lengths / np.linalg.norm(steps, axis=1))[:, None]
        points = np.tile(around, (count, 1))
        points[:, cube.ordered] += metric.colour(steps)[:, : len(cube.ordered)]
        if cube.discrete.any():
            rows = np.arange(count // 2)
            moved = rng.choice(np.flatnonzero(cube.discrete), len(rows))
            nearby = around[moved] + rng.choice([-1, 1], len(rows)) / cube.levels[moved]
            points[rows, moved] = np.where(cube.unordered[moved], rng.random(len(rows)), nearby)
        return cube.snap(points)

    def solve(self, rng: np.random.Generator) -> Array:
        """Return the point of best merit that a local search from the best candidate finds."""
        cube = self.cube
        starts = np.vstack([self.centre, self.sample(self.centre, _CANDIDATES, rng)])
        point: Array = starts[self.models.merit(starts, self.kappa).argmin()]
        real = np.flatnonzero(~cube.discrete)
        polished = self._polish(point, real)
        if len(real) == len(cube.ordered):
            return polished
        # Whole numbers are also searched as real ones, and then rounded and held.
        rounded = self._polish(cube.snap(self._polish(point, cube.ordered)), real)
        merits = self.models.merit(np.array([polished, rounded]), self.kappa)
        return rounded if merits[1] < merits[0] else polished

    def _polish(self, start: Array, variables: Indices) -> Array:
        """Minimise the merit over some ordered variables, holding the others still."""
        offset = self.models.offsets(start[None])[0]
        if len(variables) > _MOST_POLISHED:
            gradient = self.models.objective.bound(offset, -self.kappa)[1][0]
            slopes = gradient[np.searchsorted(self.cube.ordered, variables)]
            room = np.where(slopes < 0, start[variables] < 1, start[variables] > 0)
            steepest = np.argsort(-np.abs(slopes) * room, kind="stable")
            variables = variables[steepest[:_MOST_POLISHED]]
        point = start.copy()
        if len(variables):
            columns = np.searchsorted(self.cube.ordered, variables)
            centre = self.centre[variables]
            subproblem = Subproblem(self.models, offset, columns, self.radius, self.kappa)
            point[variables] = (centre + subproblem.solve(-centre, 1 - centre)).clip(0, 1)
        return point


class Subproblem:
    """The merit as a function of the features `columns`, with the others as in `offset`.

    The unknowns are a point of the unit ball and, last, a slack that bounds every predicted
    violation. So there is always a solution, even if no point of the region looks feasible.
    Every function is measured in units of its slope at the start.
    """

    def __init__(
        self, models: Models, offset: Array, columns: Indices, radius: float, kappa: float
    ) -> None:
        self._models, self._columns, self._kappa = models, columns, kappa
        axes = (columns[:, None] == np.arange(len(offset))).astype(float)
        whitener = np.linalg.qr(models.metric.whiten(axes).T).R / radius
        self._basis = np.zeros((len(offset), len(columns) + 1))  # from unknowns to offsets
        self._basis[columns, :-1] = np.linalg.inv(whitener)
        self._held = offset.copy()
        self._held[columns] = 0
        self._start = np.append(whitener @ offset[columns], 0)
        self._slack = np.arange(len(self._start)) == len(columns)
        self._units: Array | None = None
        self._latest: tuple[bytes, Array, Array] | None = None

    def solve(self, low: Array, high: Array) -> Array:
        """Return the best offsets that it finds for the columns, between `low` and `high`."""
        basis, start = self._basis[self._columns], self._start
        walls, room = np.vstack([basis, -basis]), np.concatenate([-low, high])
        reach = np.linalg.norm(walls, axis=1)
        near = room < reach
        walls = np.vstack([walls[near] / reach[near, None], self._slack])
        room = np.append(room[near] / reach[near], 0)
        ball = np.where(self._slack, 0.0, 1.0)
        constraints: list[Any] = [
            {"type": "ineq", "fun": lambda y: room + walls @ y, "jac": lambda y: walls},
            {"type": "ineq", "fun": lambda y: 1 - ball @ y**2, "jac": lambda y: -2 * ball * y},
        ]
        if self._models.constraints:
            start[-1] = max(0, -self._margins(start)[0].min())
            margins = {"fun": lambda y: self._margins(y)[0], "jac": lambda y: self._margins(y)[1]}
            constraints.append({"type": "ineq", **margins})
        scale = max(float(np.linalg.norm(self._bound(start)[1])), _FLAT)
        penalties = self._slack * (_SLACK_PENALTY if self._models.constraints else 0.0)

        def merit(y: Array) -> tuple[float, Array]:
            value, gradient = self._bound(y)
            return value / scale + penalties @ y, gradient / scale + penalties

        tolerance = _CONSTRAINED_TOLERANCE if self._models.constraints else _TOLERANCE
        options: Any = {"maxiter": _ITERATIONS, "ftol": tolerance}
        found = scipy.optimize.minimize(
            merit, start, jac=True, method="SLSQP", constraints=constraints, options=options
        ).x
        found = found if np.isfinite(found).all() else start
        offsets: Array = basis @ found / max(1, float(np.linalg.norm(found[:-1])))
        return offsets

    def _bound(self, y: Array) -> tuple[float, Array]:
        value, gradient = self._models.objective.bound(self._held + self._basis @ y, -self._kappa)
        return value[0], gradient[0] @ self._basis

    def _margins(self, y: Array) -> tuple[Array, Array]:
        """Return the slack less each predicted violation, and the gradients of that."""
        if self._latest is None or self._latest[0] != y.tobytes():
            offset, constraints = self._held + self._basis @ y, self._models.constraints
            excesses, gradient = zip(*(m.excess(offset) for m in constraints), strict=True)
            excess = np.concatenate(excesses)
            slopes = np.vstack(gradient) @ self._basis
            if self._units is None:
                self._units = np.linalg.norm(slopes, axis=1) + _FLAT
                self._units = np.maximum(self._units, excess / _FARTHEST)
            values = y[-1] - excess / self._units
            slopes = self._slack - slopes / self._units[:, None]
            self._latest = y.tobytes(), values, slopes
        return self._latest[1:]
