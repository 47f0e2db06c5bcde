"""Moving points onto the surface where the equalities hold, which chance alone would never meet.

The equalities are a black box, so their slopes are learnt from counted evaluations: by finite
differences at first, and then by the secant updates of Broyden's method. A new point is moved by
the linear model of the nearest known one before it is evaluated. That meets linear equalities at
once, and others take a few more evaluations.
"""

import attrs
import numpy as np

from swarmkit import Array, Mask, Real, Run, Space
from swarmkit_pareto._population import Population, Rows

# The step of a finite difference, as a share of the range. Secants refine it, so it may be coarse.
_DIFFERENCE = 1e-3
# The most evaluations of one point, and the first after which a dominated one is given up.
_MAX_TRIES, _LEAST_TRIES = 12, 2
# The most models that are kept, and the most numbers in them.
_MAX_MODELS, _MAX_NUMBERS = 200, 1_000_000
# Slopes are measured anew after so many wasted evaluations for each one that it takes.
_WASTE_PER_DIFFERENCE = 2
_ROUNDING = 1e-12


@attrs.define(eq=False)
class Models(Rows):
    """Linear models of the equalities: h(x) ≈ residuals + slopes · (x − points) / range."""

    points: Array
    """(models, dim)"""
    residuals: Array
    """(models, equalities)"""
    slopes: Array
    """(models, equalities, dim)"""

    def predict(self, space: Space, points: Array) -> Array:
        """Return each model's residuals at its own one of `points`."""
        steps = (points - self.points) / _units(space)
        residuals: Array = self.residuals + np.einsum("ped,pd->pe", self.slopes, steps)
        return residuals

    def solve(self, space: Space, points: Array) -> Array:
        """Return the points near these, within the box, at which the models' residuals are zero."""
        free = np.tile(_reals(space), (len(points), 1))
        size = np.abs(self.slopes).max(2)  # so that the equalities' units do not matter
        size[size == 0] = 1
        for _ in range(space.dim):  # a variable that meets its bound stays, and the others go on
            inverse = np.linalg.pinv(self.slopes / size[..., None] * free[:, None])
            steps = np.einsum("pde,pe->pd", inverse, self.predict(space, points) / size)
            aims = points - np.nan_to_num(steps).clip(-1, 1) * space.width * free
            points = aims.clip(space.lower, space.upper)
            if (points == aims).all():
                break
            free &= points == aims
        return points

    def moved(self, space: Space, points: Array, residuals: Array, learn: Mask) -> "Models":
        """Return the models at new points. The marked ones get Broyden's update of their slopes."""
        steps = (points - self.points) / _units(space)
        lengths = (steps * steps).sum(1)[:, None, None]
        errors = residuals - self.predict(space, points)
        slopes = self.slopes + errors[..., None] * steps[:, None] / lengths
        learn = learn & np.isfinite(slopes).all((1, 2))
        return Models(points, residuals, np.where(learn[:, None, None], slopes, self.slopes))


@attrs.define(eq=False)
class Surface:
    """What one run knows of where its equalities hold."""

    asked: bool = False
    """Whether it has been found out if there are any."""
    models: Models | None = None
    """The newest come first. None unless there are equalities, and real variables to meet them."""
    wasted: int = 0
    """The evaluations, since slopes were last measured, of points that missed the surface."""

    def notice(self, run: Run, index: int, batch: Population) -> None:
        """Look for equalities once a whole batch has been infeasible, which takes an evaluation."""
        if not self.asked and 0 < batch.violation.min() < np.inf and _reals(run.space).any():
            self._measure_slopes(run, index, batch.points[batch.violation.argmin()])

    def evaluate(self, run: Run, index: int, points: Array, rivals: Population) -> Population:
        """Move points onto the surface, and evaluate them. Those that `rivals` beat may miss it."""
        assert self.models is not None
        space, front = run.space, rivals.values[rivals.violation == 0]
        offsets = (points[:, None] - self.models.points) / _units(space)
        models = self.models[np.einsum("pqd,pqd->pq", offsets, offsets).argmin(1)]
        with np.errstate(all="ignore"):
            aims = models.solve(space, points)
        found = Population.of(points, run.unscored(len(points))[0])
        rows = np.arange(len(points))
        for tries in range(1, _MAX_TRIES + 1):
            tried, residuals, met = _probed(run, index, aims, models.residuals.shape[1])
            found[rows] = tried
            # A change of a choice or an ordering says nothing about slopes.
            smooth = (tried.points == models.points)[:, ~_reals(space)].all(1)
            with np.errstate(all="ignore"):
                models = models.moved(space, tried.points, residuals, smooth & ~met)
                aims = models.solve(space, tried.points)
            self._keep(models[met])
            going = ~met & (tried.violation < np.inf)
            if tries >= _LEAST_TRIES:
                going &= ~tried.no_better_than(front)
            stuck = going & ((aims == tried.points).all(1) | (tries == _MAX_TRIES))
            self.wasted += tries * int(stuck.sum())
            if stuck.any() and self.wasted >= _WASTE_PER_DIFFERENCE * space.dim:
                self._measure_slopes(run, index, tried.points[stuck][0])
            going &= ~stuck
            if not going.any():
                break
            rows, models, aims = rows[going], models[going], aims[going]
        return found

    def _measure_slopes(self, run: Run, index: int, point: Array) -> None:
        """Add a model at a point by finite differences, if it turns out to have equalities."""
        space, columns = run.space, np.flatnonzero(_reals(run.space))
        self.wasted = 0
        with run.probe(index) as probe:
            sample = probe(point)
            if sample.violation == np.inf:
                return
            self.asked = True
            if not len(sample.equalities):
                return
            shares = np.where(point > space.lower + space.width / 2, -_DIFFERENCE, _DIFFERENCE)
            beside = probe.many(point + np.diag(shares * space.width)[columns])
            slopes = np.zeros((len(sample.equalities), space.dim))
            for column, other in zip(columns, beside, strict=True):
                if other.violation < np.inf:
                    slopes[:, column] = (other.equalities - sample.equalities) / shares[column]
            self._keep(Models(point[None].copy(), sample.equalities[None], slopes[None]))

    def _keep(self, new: Models) -> None:
        models = new if self.models is None else new + self.models
        room = min(_MAX_MODELS, 1 + _MAX_NUMBERS // models.slopes[0].size)
        self.models = models[:room]


def _probed(run: Run, index: int, points: Array, equalities: int) -> tuple[Population, Array, Mask]:
    """Evaluate points, and return them, their equalities' residuals, and which meet them all."""
    found = Population.of(points, run.unscored(len(points))[0])
    residuals, met = np.zeros((len(points), equalities)), np.zeros(len(points), dtype=bool)
    with run.probe(index) as probe:  # which is left at once if the budget ends
        samples = probe.many(points)
        found = Population.of(probe.points, probe.scores)
        for row in np.flatnonzero(found.violation < np.inf):
            sample = samples[row]
            residuals[row] = sample.equalities
            # They are met, to whatever tolerance, if inequalities explain the whole violation.
            explained = np.maximum(sample.inequalities, 0).sum()
            met[row] = sample.violation <= explained * (1 + _ROUNDING)
    return found, residuals, met


def _reals(space: Space) -> Mask:
    """Mark the columns of the real variables that are free to change, and have no steps."""
    reals = np.zeros(space.dim, dtype=bool)
    for variable, columns in zip(space.variables, space.columns, strict=True):
        reals[columns] = isinstance(variable, Real)
    reals &= ~space.integer & (space.width > 0)
    return reals


def _units(space: Space) -> Array:
    return np.where(space.width > 0, space.width, 1.0)
