"""Models of the objective, the constraints and the failures, and the merit they give a point."""

import attrs
import numpy as np

from swarmkit import Archive, Array
from swarmkit_surrogate._cube import Cube, Indices
from swarmkit_surrogate._gaussian_process import GaussianProcess, Kernel

# The Box-Cox transformations among which `warp` chooses.
_POWERS = np.array([0.01, 0.25, 0.5, 2.0])[:, None, None]  # the first is nearly the logarithm
_SHIFT_QUANTILES = np.array([0.1, 0.25, 0.5, 0.9])  # of the gaps
_IDENTITY_BONUS = 2.0  # in log likelihood
_LARGEST_GAP = 1e30  # in medians; a penalty such as 1e300 must not overflow when squared

_PENALTY = 1e3  # for a predicted violation, where values and constraints have a spread of one
_SAFETY_MARGIN = 0.3  # by how many standard deviations an inequality should hold
_STEPS, _FIRST_STEPS = 1, 5  # up the likelihood in each fit, and in the first
_MOST_CONSTRAINTS = 40  # of each kind; the most violated are modelled
_LARGEST = 1e30  # of a constraint, so that its square is finite
_LEAST_SPREAD = 1e-6  # of a constraint, as a share of its largest size


def warp(values: Array, whitener: Array) -> Array:
    """Return the likeliest transformation of finite `values`, with least 0 and median near 1.

    The candidates are the values themselves and powers of their shifted gaps to the least.
    `whitener` is the inverse Cholesky factor of the covariance that they are to follow.
    """
    gaps: Array = values / 2 - values.min() / 2
    positive = np.sort(gaps[gaps > 0])
    if not len(positive):
        return gaps
    median = positive[len(positive) // 2]
    with np.errstate(over="ignore"):
        gaps = np.minimum(gaps / median, _LARGEST_GAP)
        shifts = positive[(_SHIFT_QUANTILES * len(positive)).astype(int)] / median
    shifts = shifts.clip(1 / _LARGEST_GAP, _LARGEST_GAP)[:, None]
    logs = np.log1p(gaps / shifts)
    warped = (np.expm1(_POWERS * logs) * shifts / _POWERS).reshape(-1, len(gaps))
    log_jacobians = ((_POWERS - 1) * logs).sum(-1).ravel()
    warped, log_jacobians = np.vstack([gaps, warped]), np.append(_IDENTITY_BONUS, log_jacobians)
    misfits = ((warped @ whitener.T) ** 2).sum(1)
    best = warped[np.argmax(log_jacobians - (len(gaps) - 1) / 2 * np.log(misfits))]
    scaled: Array = best / np.sort(best[best > 0])[len(positive) // 2]
    return scaled


@attrs.frozen(eq=False)
class ConstraintModel:
    """A model whose first `inequalities` outputs must be at most zero, and the others zero."""

    process: GaussianProcess
    inequalities: int

    def violation(self, offsets: Array) -> Array:
        mean, sd = self.process.predict(offsets)
        excess = np.abs(mean)
        excess[:, : self.inequalities] = (mean + _SAFETY_MARGIN * sd)[:, : self.inequalities]
        worst: Array = excess.max(1, initial=0)
        return worst

    def excess(self, offset: Array) -> tuple[Array, Array]:
        """Return what must be at most zero at one point, and its gradient."""
        split = self.inequalities
        values, gradient = self.process.bound(offset, _SAFETY_MARGIN)
        if split == len(values):
            return values, gradient
        mean, slope = self.process.bound(offset, 0)
        return (
            np.concatenate([values[:split], mean[split:], -mean[split:]]),
            np.vstack([gradient[:split], slope[split:], -slope[split:]]),
        )


class Models:
    """Gaussian processes on the rows `rows` of the archive, around `centre` in the cube.

    `kernels` holds the hyperparameters of the previous fit, by name, and gets those of this one.
    At least one of the rows must have a finite value.
    """

    def __init__(
        self, cube: Cube, archive: Archive, rows: Indices, centre: Array, kernels: dict[str, Kernel]
    ) -> None:
        self._cube, self._kernels = cube, kernels
        self._origin = cube.features(centre[None])[0]
        offsets = self.offsets(cube.from_box(archive.points[rows]))
        values = archive.scores.value[rows].clip(-np.finfo(float).max, None)
        valid = np.isfinite(values)
        self.objective = self._fit("objective", offsets[valid], values[valid], warped=True)
        self.metric = self.objective.kernel.metric

        self.constraints: list[ConstraintModel] = []
        inequalities = _most_violated(archive.inequalities[rows], np.greater)
        equalities = _most_violated(archive.equalities[rows], np.not_equal)
        columns = np.hstack([inequalities, equalities])
        known = np.isfinite(columns).all(1)
        if columns.size and known.any():
            columns = columns[known].clip(-_LARGEST, _LARGEST)
            spread = np.median(np.abs(columns), axis=0) + _LEAST_SPREAD * np.abs(columns).max(0)
            process = self._fit("constraints", offsets[known], columns / (spread + 1 / _LARGEST))
            self.constraints.append(ConstraintModel(process, inequalities.shape[1]))
        if (failed := ~(valid & known)).any():  # a model that tells them apart is a constraint too
            process = self._fit("failures", offsets, np.where(failed, 1.0, -1.0)[:, None])
            self.constraints.append(ConstraintModel(process, 1))

    def offsets(self, points: Array) -> Array:
        """Return the features of points of the cube, less those of the centre."""
        offsets: Array = self._cube.features(points) - self._origin
        return offsets

    def distances(self, points: Array) -> Array:
        return self.metric.lengths(self.offsets(points))

    def ranked(self, points: Array, kappa: float) -> Array:
        return points[self.merit(points, kappa).argsort(kind="stable")]

    def merit(self, points: Array, kappa: float) -> Array:
        """Return the lower confidence bound, mean − κ × sd, plus a penalty for violations."""
        offsets = self.offsets(points)
        mean, sd = self.objective.predict(offsets)
        merit: Array = (mean - kappa * sd)[:, 0]
        for model in self.constraints:
            merit += _PENALTY * model.violation(offsets)
        return merit

    def distance_to_feasible(self) -> float:
        """Return the distance from the centre to the farthest violated constraint, linearised."""
        axes, distance = self.metric.colour(np.eye(len(self._origin))), 0.0
        for model in self.constraints:
            excess, gradient = model.excess(np.zeros(len(self._origin)))
            slopes = np.linalg.norm(gradient @ axes.T, axis=1) + 1 / _LARGEST
            distance = max(distance, (excess / slopes).max())
        return distance

    def _fit(
        self, name: str, offsets: Array, values: Array, warped: bool = False
    ) -> GaussianProcess:
        steps = _STEPS if name in self._kernels else _FIRST_STEPS
        kernel = self._kernels.get(name) or Kernel.initial(offsets.shape[1])
        for _ in range(steps + 1):
            process = GaussianProcess(kernel, offsets)
            process.observe(warp(values, process.whitener)[:, None] if warped else values)
            kernel = process.improved_kernel()
        self._kernels[name] = kernel
        return process


def _most_violated(columns: Array, misses: np.ufunc) -> Array:
    if columns.shape[1] <= _MOST_CONSTRAINTS:
        return columns
    violations = misses(columns, 0).sum(0)
    return columns[:, np.argsort(-violations, kind="stable")[:_MOST_CONSTRAINTS]]
