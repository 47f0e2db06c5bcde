"""The normal distribution that CMA-ES adapts: x = m + σ·D·√C·z, with z ~ N(0, I).

C is a correlation matrix and D a diagonal one, which has fewer entries and so learns faster. With C
held at I, this is the diagonal form, linear in time and memory. The update and its rates are those
of Akimoto and Hansen (2020), "Diagonal Acceleration for Covariance Matrix Adaptation Evolution
Strategies". n is the dimension and λ the population.

Products are written `dot`, which is quicker than `@` on arrays this small.
"""

import functools
import math
from typing import NamedTuple

import attrs
import numpy as np

from swarmkit import Array
from swarmkit_local.searches import one_thread

MAX_CONDITION = 1e14
# However lazy it is, C is decomposed at least once in so many of the paper's intervals.
_LAZIEST = 4


class Learning(NamedTuple):
    """How fast one part of the covariance learns."""

    rank_one: float
    """c₁."""
    rank_mu: float
    """c_μ."""
    path: float
    """c_c."""
    weights: Array
    """From the best point to the worst. The negative ones make the update active."""
    total_weight: float


class Rates(NamedTuple):
    parents: Array
    """The positive weights, which add up to 1."""
    mu_eff: float
    """μ_eff = 1 / Σ wᵢ²."""
    path: float
    """c_σ."""
    damping: float
    """d_σ."""
    expected_length: float
    """E‖N(0, I)‖."""
    matrix: Learning
    diagonal: Learning
    refresh: int
    """The generations from one eigendecomposition to the next."""


def default_population(dim: int) -> int:
    """λ = 4 + ⌊3 ln n⌋."""
    return 4 + int(3 * math.log(dim))


@functools.lru_cache(maxsize=64)
def rates(dim: int, population: int) -> Rates:
    # w'ᵢ = ln((λ + 1)/2) − ln i, with each sign's weights scaled to a sum of ±1
    raw = np.log((population + 1) / 2 / np.arange(1, population + 1))
    positive, negative = raw[raw > 0], raw[raw <= 0]
    positive, negative = positive / positive.sum(), negative / -negative.sum()
    mu_eff, negative_mu_eff = 1 / float(positive @ positive), 1 / float(negative @ negative)

    def learning(freedom: float) -> Learning:
        # c₁ = 1 / (2(m/n + 1)(n + 1)^¾ + μ_eff/2), for m degrees of freedom
        one = 1 / (2 * (freedom / dim + 1) * (dim + 1) ** 0.75 + mu_eff / 2)
        # c_μ = min(μ'·c₁, 1 − c₁), with μ' = μ_eff + 1/μ_eff − 2 + λ/(2(λ + 5))
        mu = min((mu_eff + 1 / mu_eff - 2 + population / (2 * population + 10)) * one, 1 - one)
        active = min(1 + one / mu, 1 + 2 * negative_mu_eff / (mu_eff + 2))
        weights = np.concatenate([positive, active * negative])
        return Learning(one, mu, math.sqrt(mu_eff * one) / 2, weights, 1 - active)

    path = (mu_eff + 2) / (dim + mu_eff + 5)
    matrix = learning(dim * (dim + 1) / 2)
    return Rates(
        parents=positive,
        mu_eff=mu_eff,
        path=path,
        damping=1 + path + 2 * max(0, math.sqrt((mu_eff - 1) / (dim + 1)) - 1),
        expected_length=math.sqrt(dim) * (1 - 1 / (4 * dim) + 1 / (21 * dim**2)),
        matrix=matrix,
        diagonal=learning(dim),
        refresh=max(1, int(0.5 / (dim * (matrix.rank_one + matrix.rank_mu)))),
    )


@attrs.define(eq=False)
class Gaussian:
    mean: Array
    sigma: float
    scale: Array
    """D. σ·D is each variable's standard deviation."""
    root: Array | None
    """√C, which like the next two is None in the diagonal form."""
    inverse_root: Array | None
    pending: Array | None
    """Z, the updates to C since its last decomposition."""
    paths: Array
    """(3, dim): the evolution paths of σ, C and D."""
    fills: Array
    """γ for each path: its variance without selection, which starts at 0 and nears 1."""
    condition: float = 1.0
    generation: int = 0
    laziness: float = 0.0
    """The share of C that may be relearnt between two decompositions, if the paper allows less."""

    @classmethod
    def around(cls, mean: Array, deviation: Array, diagonal: bool) -> "Gaussian":
        dim = len(mean)
        root = inverse_root = pending = None
        if not diagonal:
            root, inverse_root, pending = np.eye(dim), np.eye(dim), np.zeros((dim, dim))
        paths, fills = np.zeros((3, dim)), np.zeros(3)
        return cls(mean.copy(), 1.0, deviation.copy(), root, inverse_root, pending, paths, fills)

    def shape(self, z: Array) -> Array:
        """Return y = √C·z for each row of z."""
        if self.root is None:
            return z
        with one_thread(max(z.size, self.root.size)):
            y: Array = z.dot(self.root)
        return y

    def update(self, z: Array, y: Array) -> None:
        """Learn from a generation's z and y, (population, dim), sorted from best to worst."""
        population, dim = z.shape
        rate = rates(dim, population)
        parents = len(rate.parents)
        self.generation += 1

        # m ← m + σ·D·Σ wᵢyᵢ
        shift = self.scale * rate.parents.dot(y[:parents])
        self.mean = self.mean + self.sigma * shift

        # σ ← σ·exp(c_σ/d_σ·(‖p_σ‖/E‖N(0, I)‖ − √γ_σ))
        self._accumulate(0, rate.path, rate.mu_eff, rate.parents.dot(z[:parents]))
        square, fill = float(self.paths[0].dot(self.paths[0])), self.fills.item(0)
        excess = math.sqrt(square) / rate.expected_length - math.sqrt(fill)
        self.sigma *= math.exp(min(rate.path / rate.damping * excess, 1))
        # h_σ: while σ is far too small, the other paths would stretch C in its place.
        steady = square / fill < (2 + 4 / (dim + 1)) * dim

        # The worse half is rescaled to length √n, so that no one point shrinks C by much.
        z = z.copy()
        worse = z[parents:]
        worse *= np.sqrt(dim / np.einsum("pd,pd->p", worse, worse))[:, None]
        if self.pending is not None:
            self._accumulate(1, rate.matrix.path, rate.mu_eff, shift if steady else None)
            self.pending += self._matrix_change(rate.matrix, z)
        self._accumulate(2, rate.diagonal.path, rate.mu_eff, shift if steady else None)
        # D ← D·exp(Δ/2β), where β = max(1, √cond(C) − 1) slows D once C is far from I.
        damping = max(1.0, math.sqrt(self.condition) - 1)
        self.scale = self.scale * np.exp(self._diagonal_change(rate.diagonal, z) / (2 * damping))
        lazy = int(self.laziness / (rate.matrix.rank_one + rate.matrix.rank_mu))
        if self.generation % min(max(rate.refresh, lazy), _LAZIEST * rate.refresh) == 0:
            self._refresh()

    def decompose(self, covariance: Array) -> None:
        """Make C the correlations of `covariance`, and move its variances into D."""
        deviation = np.sqrt(covariance.diagonal())
        self.scale = self.scale * deviation
        values, axes = np.linalg.eigh(covariance / deviation / deviation[:, None])
        values = np.maximum(values, values[-1] / (2 * MAX_CONDITION))
        lengths = np.sqrt(values)
        self.root, self.inverse_root = (axes * lengths).dot(axes.T), (axes / lengths).dot(axes.T)
        self.condition = float(values[-1] / values[0])

    def _accumulate(self, index: int, rate: float, mu_eff: float, step: Array | None) -> None:
        """p ← (1 − c)·p + √(c(2 − c)·μ_eff)·step, and γ ← (1 − c)²·γ + c(2 − c)."""
        path, fill = self.paths[index], self.fills.item(index) * (1 - rate) ** 2
        path *= 1 - rate
        if step is not None:
            path += math.sqrt(rate * (2 - rate) * mu_eff) * step
            fill += rate * (2 - rate)
        self.fills[index] = fill

    def _whitened(self, index: int) -> Array:
        """v = (D·√C)⁻¹·p."""
        path: Array = self.paths[index] / self.scale
        return path if self.inverse_root is None else path.dot(self.inverse_root)

    def _matrix_change(self, rate: Learning, z: Array) -> Array:
        """c₁·(vvᵀ − γI) + c_μ·Σ wᵢ(zᵢzᵢᵀ − I)."""
        path = self._whitened(1)
        change: Array = (z.T * (rate.rank_mu * rate.weights)).dot(z)
        change += rate.rank_one * path * path[:, None]
        decay = rate.rank_one * self.fills.item(1) + rate.rank_mu * rate.total_weight
        change.flat[:: len(path) + 1] -= decay
        return change

    def _diagonal_change(self, rate: Learning, z: Array) -> Array:
        """Δ: the diagonal of the same expression, with D's own path and rates."""
        decay = rate.rank_one * self.fills.item(2) + rate.rank_mu * rate.total_weight
        change: Array = rate.rank_one * self._whitened(2) ** 2 - decay
        change += rate.rank_mu * rate.weights.dot(z * z)
        return change

    def _refresh(self) -> None:
        """C ← √C·(I + αZ)·√C, where α = min(1, 0.75/|least eigenvalue of Z|) keeps C positive."""
        if self.pending is None or self.root is None:
            return
        change, self.pending = self.pending, np.zeros(self.pending.shape)
        # The Frobenius norm bounds every eigenvalue, and mostly spares finding them.
        if np.vdot(change, change) > 0.75**2:
            change *= 0.75 / max(-np.linalg.eigvalsh(change)[0], 0.75)
        change.flat[:: len(change) + 1] += 1
        self.decompose(self.root.dot(change).dot(self.root))
