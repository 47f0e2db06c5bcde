"""A Gaussian process around a centre: a quadratic trend, a Matérn remainder and noise.

With z the whitened offset of a point from the centre, and m the Matérn 5/2 correlation, the
covariance of two points is a weighted sum of

    w₀ to w₃   1,  z·z',  (z·z')²,  |z|²|z'|²   a quadratic, whose Hessian leans towards the metric
    w₄, w₅     m,  |z|²|z'|² m                  a remainder, which may grow away from the centre
    w₆, w₇     δ,  |z|⁴ δ                       noise, which may grow likewise

So far points give the trend, and near ones the detail. The weights, the length of m and the metric
climb the marginal likelihood, a few steps for each fit, from where the previous fit left them.
"""

import math

import attrs
import numpy as np
from scipy.linalg import lapack

from swarmkit import Array

_MOST_CORRELATED = 30  # with more features, only their scales are learnt
_SCALE_RATE, _SHEAR_RATE = 1.0, 0.5
# The priors' precisions near the Euclidean metric. They grow with the features past the number
# given, and their tails are exponential beyond the knee, so that strong evidence gets its way.
_SCALE_PRIOR, _SHEAR_PRIOR = 1.0, 4.0
_PRIOR_FEATURES, _PRIOR_KNEE = 3.3, 0.3
# Limits on the logarithm of any stretch, and of its change in one step.
_LARGEST_LOG, _LARGEST_STEP = 7.0, 0.3

# The weights, in the order above, as shares of the largest.
_INITIAL_WEIGHTS = np.array([1, 1, 0.1, 1, 0.3, 0.03, 1e-4, 1e-4])
_LEAST_WEIGHTS = np.array([1e-2, 0.3, 1e-12, 1e-8, 1e-14, 1e-14, 1e-16, 1e-14])
_LARGEST_FACTOR = 10.0  # by which one step changes a weight
_WEIGHT_PRIOR = 0.03  # the pull on a weight that is below its first value
_LEAST_QUADRATIC = 0.1  # the weight of a free Hessian, as a share of that of the metric's own
_CURVATURE = 0.3  # the likelihood curves more sharply in the metric as that share falls
# A quadratic fits any few points, so until they outnumber its coefficients the remainder keeps
# these weights. They fall by the factor for each further such number of points.
_LEAST_REMAINDER, _REMAINDER_DECAY = np.array([0.03, 0.2]), 1e-3
_PRIOR_LOG_LENGTH, _LENGTH_PRIOR, _LARGEST_LENGTH_STEP = 0.0, 1.0, 0.4
_JITTER = 1e-12  # as a share of each point's own variance
_LEAST_UNIT = 1e-6  # of length, as a share of the farthest point's distance
_TINY = 1e-150


@attrs.frozen(eq=False)
class Metric:
    """The linear map `x -> (x * exp(log_scales)) @ shear`, of determinant one."""

    log_scales: Array
    shear: Array | None

    @classmethod
    def euclidean(cls, features: int) -> "Metric":
        return cls(np.zeros(features), np.eye(features) if features <= _MOST_CORRELATED else None)

    def whiten(self, offsets: Array) -> Array:
        scaled: Array = offsets * np.exp(self.log_scales)
        return scaled if self.shear is None else scaled @ self.shear

    def colour(self, whitened: Array) -> Array:
        """Undo `whiten`."""
        scaled = whitened if self.shear is None else whitened @ np.linalg.inv(self.shear)
        offsets: Array = scaled * np.exp(-self.log_scales)
        return offsets

    def lengths(self, offsets: Array) -> Array:
        whitened = self.whiten(offsets)
        lengths: Array = np.sqrt(np.einsum("ij,ij->i", whitened, whitened))
        return lengths

    def ascend(self, offsets: Array, slopes: Array, curvature: float) -> "Metric":
        """Return the metric after one step of natural-gradient ascent on the log posterior.

        `slopes` is the gradient of the log likelihood with respect to the whitened `offsets`.
        The priors pull towards the Euclidean metric, the shear's harder than the scales'.
        `curvature` says how sharply the likelihood is expected to curve, and shortens the step.
        """
        points, features = offsets.shape
        prior_factor = max(features / _PRIOR_FEATURES, 1)
        # Roughly the Fisher information of the data about one parameter.
        information = curvature * (1 + points / features)
        scaled = offsets * np.exp(self.log_scales)
        unsheared = slopes if self.shear is None else slopes @ self.shear.T
        gradient = (scaled * unsheared).sum(0)
        prior = _SCALE_PRIOR * prior_factor**0.5
        step = _step(gradient, _huber_slope(self.log_scales), prior, information / _SCALE_RATE)
        log_scales = self.log_scales + _bounded(step - step.mean())
        log_scales = (log_scales - log_scales.mean()).clip(-_LARGEST_LOG, _LARGEST_LOG)
        if self.shear is None:
            return Metric(log_scales, None)

        gradient = (scaled @ self.shear).T @ slopes
        squares, axes = np.linalg.eigh(self.shear.T @ self.shear)
        logarithm = (axes * _huber_slope(np.log(squares) / 2)) @ axes.T
        if np.abs(np.log(squares)).max() > 2 * _LARGEST_LOG:
            gradient[:] = 0  # only the prior acts, and draws the shear back
        prior = _SHEAR_PRIOR * prior_factor
        step = _step((gradient + gradient.T) / 2, logarithm, prior, information / _SHEAR_RATE)
        stretches, axes = np.linalg.eigh(step)
        stretches = np.exp(_bounded(stretches - stretches.mean()))
        return Metric(log_scales, self.shear @ (axes * stretches) @ axes.T)


def _huber_slope(logarithms: Array) -> Array:
    """Return the slope of the pseudo-Huber penalty: quadratic near zero and linear beyond."""
    return logarithms / np.sqrt(1 + (logarithms / _PRIOR_KNEE) ** 2)


def _step(gradient: Array, logarithm: Array, prior: float, information: float) -> Array:
    return (gradient - prior * logarithm) / (prior + 2 * information)


def _bounded(step: Array) -> Array:
    bounded: Array = step / max(1, np.abs(step).max() / _LARGEST_STEP)
    return bounded


@attrs.frozen(eq=False)
class Kernel:
    """The hyperparameters. Lengths are in units of the data's median distance from the centre."""

    metric: Metric
    weights: Array
    log_length: float

    @classmethod
    def initial(cls, features: int) -> "Kernel":
        return cls(Metric.euclidean(features), _INITIAL_WEIGHTS, _PRIOR_LOG_LENGTH)


class GaussianProcess:
    """The posterior at `offsets`, (points, features), for outputs that share one kernel.

    Call `observe` before anything else: the factorisation alone does not depend on the values.
    """

    def __init__(self, kernel: Kernel, offsets: Array) -> None:
        self.kernel = kernel
        self._weights = kernel.weights.tolist()  # floats are quicker than numpy's scalars
        lengths = np.sort(kernel.metric.lengths(offsets))
        self._unit = max(lengths[len(lengths) // 2], _LEAST_UNIT * lengths[-1]) or 1.0
        self._offsets = offsets / self._unit
        self._z = kernel.metric.whiten(self._offsets)
        self._rate = 5 * np.exp(-2 * kernel.log_length)
        self._dots = self._z @ self._z.T
        self._norms = self._dots.diagonal().copy()
        self._squares = np.maximum(self._norms[:, None] + self._norms - 2 * self._dots, 0)
        self._norm_products = np.outer(self._norms, self._norms)
        self._matern, self._matern_slope = _matern(self._squares, self._rate)
        covariance = self._covariance(self._dots, self._norm_products, self._matern)
        noise = kernel.weights[6] + kernel.weights[7] * self._norms**2
        self.whitener = _inverse_factor(covariance, noise)
        """The inverse of the covariance's Cholesky factor."""

    def observe(self, values: Array) -> None:
        """Condition on `values`, (points, outputs). Each output gets its likeliest amplitude."""
        whitened = self.whitener @ values
        self._amplitudes = np.sqrt((whitened**2).mean(0)) + _TINY
        self._alpha = self.whitener.T @ whitened

    def predict(self, offsets: Array) -> tuple[Array, Array]:
        """Return the means and the standard deviations without noise, each (points, outputs)."""
        z = self.kernel.metric.whiten(offsets / self._unit)
        dots, norms = z @ self._z.T, np.einsum("ij,ij->i", z, z)
        squares = np.maximum(norms[:, None] + self._norms - 2 * dots, 0)
        matern, _ = _matern(squares, self._rate)
        cross = self._covariance(dots, np.outer(norms, self._norms), matern)
        explained = cross @ self.whitener.T
        prior = self._covariance(norms, norms**2, 1.0)
        variance = np.maximum(prior - np.einsum("ij,ij->i", explained, explained), _JITTER * prior)
        return cross @ self._alpha, np.outer(np.sqrt(variance), self._amplitudes)

    def bound(self, offset: Array, deviations: float) -> tuple[Array, Array]:
        """Return mean + deviations * sd at one point, and its gradient, (outputs, features)."""
        metric, w = self.kernel.metric, self._weights
        z = metric.whiten(offset / self._unit)
        dots, norm = self._z @ z, z @ z
        matern, slope = _matern(np.maximum(norm + self._norms - 2 * dots, 0), self._rate)
        norm_products = norm * self._norms
        cross = self._covariance(dots, norm_products, matern)
        values, coefficients, outward = cross @ self._alpha, self._alpha, 0.0
        if deviations:
            explained = self.whitener @ cross
            prior = self._covariance(norm, norm**2, 1.0)
            sd = math.sqrt(max(float(prior - explained @ explained), 0) + _JITTER * prior)
            factor = deviations * self._amplitudes / sd
            values = values + factor * sd**2
            coefficients = coefficients - (explained @ self.whitener)[:, None] * factor
            outward = factor * (w[1] + 2 * (w[2] + w[3] + w[5]) * norm)
        # The gradient of each covariance is a multiple of the datum plus a multiple of z.
        radial = 2 * (w[4] + w[5] * norm_products) * slope
        along_data = w[1] + 2 * w[2] * dots - radial
        along_z = 2 * (w[3] + w[5] * matern) * self._norms + radial
        gradient = (coefficients.T * along_data) @ self._z
        gradient += (along_z @ coefficients + outward)[:, None] * z
        if metric.shear is not None:
            gradient = gradient @ metric.shear.T
        return values, gradient * (np.exp(metric.log_scales) / self._unit)

    def improved_kernel(self) -> Kernel:
        """Return the hyperparameters after one step up the marginal likelihood."""
        kernel, w = self.kernel, self.kernel.weights
        alpha = self._alpha / self._amplitudes
        fit = alpha @ alpha.T / alpha.shape[1]
        precision = self.whitener.T @ self.whitener

        gain, cost = (w * np.maximum(self._traces(matrix), 0) for matrix in (fit, precision))
        weights = _improved_weights(w, gain, cost, *self._z.shape)

        # Twice the gradient with respect to the covariance, and from there to z and the length.
        residual = fit - precision
        radial = residual * (w[4] + w[5] * self._norm_products) * self._matern_slope
        by_dots = residual * (w[1] + 2 * w[2] * self._dots) - 2 * radial
        by_norms = (residual * (w[3] + w[5] * self._matern)) @ self._norms + radial.sum(1)
        by_norms += w[7] * residual.diagonal() * self._norms
        slopes = by_dots @ self._z + 2 * by_norms[:, None] * self._z
        by_length = -np.vdot(radial, self._squares)
        by_length -= _LENGTH_PRIOR * (kernel.log_length - _PRIOR_LOG_LENGTH)
        step = by_length / (_LENGTH_PRIOR + 2 + 2 * (cost[4] + cost[5]))
        log_length = kernel.log_length + min(max(step, -_LARGEST_LENGTH_STEP), _LARGEST_LENGTH_STEP)
        metric = kernel.metric.ascend(self._offsets, slopes, 1 + _CURVATURE * w[3] / w[2])
        return Kernel(metric, weights, float(log_length))

    def _covariance(self, dots: Array, norm_products: Array, matern: Array | float) -> Array:
        w = self._weights
        trend = w[0] + (w[1] + w[2] * dots) * dots + w[3] * norm_products
        covariance: Array = trend + (w[4] + w[5] * norm_products) * matern
        return covariance

    def _traces(self, matrix: Array) -> Array:
        """Return the trace of a symmetric matrix times each term of the covariance."""
        linear, matern, norms = matrix * self._dots, matrix * self._matern, self._norms
        trend = matrix.sum(), linear.sum(), np.vdot(linear, self._dots), norms @ matrix @ norms
        remainder = matern.sum(), norms @ matern @ norms
        return np.array([*trend, *remainder, matrix.trace(), matrix.diagonal() @ norms**2])


def _improved_weights(weights: Array, gain: Array, cost: Array, points: int, dim: int) -> Array:
    """Scale each weight by the ratio of the two halves of the likelihood's derivative in it."""
    pull = _WEIGHT_PRIOR * np.sqrt(_INITIAL_WEIGHTS / weights).clip(0, 1)
    factors = (gain + pull * cost.clip(0, 1) + _TINY) / (cost + _TINY)
    scaled = weights * factors.clip(1 / _LARGEST_FACTOR, _LARGEST_FACTOR)
    improved: Array = np.maximum(scaled / scaled.max(), _LEAST_WEIGHTS)
    surplus = max(points / math.comb(dim + 2, 2) - 1, 0)
    improved[4:6] = np.maximum(improved[4:6], _LEAST_REMAINDER * _REMAINDER_DECAY**surplus)
    improved[2] = max(improved[2], _LEAST_QUADRATIC * improved[3])
    return improved


def _matern(squares: Array, rate: float) -> tuple[Array, Array]:
    """Return the correlation at squared distances, and its derivative with respect to them."""
    r = np.sqrt(rate * squares)
    decay = np.exp(-r)
    near = (1 + r) * decay
    return near + (rate / 3) * squares * decay, (-rate / 6) * near


def _inverse_factor(covariance: Array, noise: Array) -> Array:
    variances, jitter = covariance.diagonal() + noise, _JITTER
    while jitter < 1:
        np.fill_diagonal(covariance, variances * (1 + jitter))
        factor, failed = lapack.dpotrf(covariance, lower=True)
        if not failed:
            inverse: Array = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
            return inverse
        jitter *= 100
    return np.diag(variances**-0.5)
