"""The weights of typed forces that the labels favour, by a convex loss and Newton's method."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import attrs
import numpy as np

from swarmkit import Array
from swarmkit_arg._choices import Metric
from swarmkit_arg._dataset import Dataset
from swarmkit_arg._model.forces import Force, Weights, is_fitted
from swarmkit_arg._tuning.graph import Graph, Paths
from swarmkit_arg._tuning.losses import Errors
from swarmkit_arg._tuning.steps import Step

_BEAM = 6.5  # the loss weighs the paths that score within this of the best, under a rough first fit
# A margin inflates scores. At this temperature the fitted weights give calibrated probabilities.
_TEMPERATURE = 0.75
_NEGLIGIBLE = 1e-3  # an edge's probability, for the Hessian
_ROUNDING = 1e-4  # added to its diagonal, so that single precision leaves it positive definite

Costs = tuple[float, float]  # of a false positive and a false negative; 0 gives the log-loss

L2_STRENGTHS = (10_000.0, 3_000.0, 1_000.0, 300.0, 100.0, 30.0)
_GUESSED = 0.01  # the share of the strength for a weight whose starting value was never fitted
_LEAST_THRESHOLD = -10.0
_ITERATIONS, _TOLERANCE = 30, 0.5  # the latter is a gain in the whole text's loss
_STEPS = 0.25 ** np.arange(4)  # the line search's
_GUIDE_L2 = 200.0

FITTED = "weights fitted by Newton's method"


class Derivatives(NamedTuple):
    gradient: Array
    hessian: Array


@attrs.frozen(eq=False)
class Fold:
    """Some sentences' log-loss, or for any other metric their softmax-margin loss.

    The latter is the log-loss of a model that gives each path a bonus for each error. It is a
    convex upper bound on the cost of the best path (Gimpel and Smith, 2010).

    Attributes:
        features: (edges, weights).
        margin: (edges,), the bonus.
    """

    paths: Paths
    features: Array
    margin: Array

    @classmethod
    def build(cls, graph: Graph, forces: Iterable[Force], metric: Metric, costs: Costs) -> "Fold":
        paths = Paths(graph)
        features = paths.relative(graph.features(forces), np.float32)
        if any(costs):
            features /= _TEMPERATURE
        return cls(paths, features, np.array(costs) @ Errors(graph, paths, metric).on_edges)

    def loss(self, weights: Array) -> Array:
        """Map (points, weights) to (points,)."""
        return self.paths.log_loss(self._scores(weights) + self.margin[:, None])

    def derivatives(self, weights: Array) -> Derivatives:
        """Of the loss, at one point."""
        chance, share = self.paths.marginals(self._scores(weights) + self.margin)
        likely = chance > _NEGLIGIBLE
        moves = self.paths.deviations(self.features, share)[likely]
        moves *= np.sqrt(chance[likely, None])
        gradient = chance.astype(np.float32) @ self.features
        hessian = (moves.T @ moves).astype(float)
        hessian[np.diag_indices_from(hessian)] *= 1 + _ROUNDING
        return Derivatives(gradient.astype(float), hessian)

    def _scores(self, weights: Array) -> Array:
        return self.features @ weights.T.astype(np.float32)


def make_folds(
    data: Dataset, guide: Weights, forces: Collection[Force], metric: Metric, costs: Costs
) -> list[Fold]:
    """Each fold of the tuning text, with the segmentations that `guide` finds likely."""
    graphs = (Graph(data.counts, part, data.leave_out, guide, _BEAM) for part in data.folds)
    return [Fold.build(graph, forces, metric, costs) for graph in graphs]


class Fit(NamedTuple):
    """The weights that minimise the loss plus the penalty.

    Attributes:
        l2: (weights,), the penalty's factors.
        derivatives: Of each fold's loss, at those weights.
    """

    weights: Weights
    l2: Array
    derivatives: list[Derivatives]


def fit(folds: Sequence[Fold], start: Weights, strength: float, guess: Weights) -> Fit:
    """Minimise the loss plus `strength`/2 × the squared distance from `start`."""
    l2, x = strength * np.where(is_fitted(start), 1, _GUESSED), guess.vector
    for _ in range(_ITERATIONS):
        found = Fit(start.with_vector(x), l2, [fold.derivatives(x) for fold in folds])
        points = x + np.append(0, _STEPS)[:, None] * (_newton(found, found.derivatives, start) - x)
        penalties = (l2 * (points - start.vector) ** 2).sum(axis=1) / 2
        values = penalties + sum(fold.loss(points) for fold in folds)
        if values[0] - values.min() < _TOLERANCE:
            break
        x = points[values.argmin()]
    return found


class Validated(NamedTuple):
    """An L2 strength, its fit, and its weights without each fold."""

    strength: float
    fit: Fit
    without: list[Weights]

    def step(self, data: Dataset) -> Step:
        return Step(FITTED, data, "log", self.fit.weights.rounded(), self.without)


def cross_validate(folds: Sequence[Fold], start: Weights) -> Validated:
    """Find the strength with the least held-out loss.

    For the weights without a fold, one Newton step from the whole fit is exact enough.
    """
    least, guess = np.inf, start
    for strength in L2_STRENGTHS:
        found = fit(folds, start, strength, guess)
        parts = found.derivatives
        without = [_newton(found, parts[:i] + parts[i + 1 :], start) for i in range(len(folds))]
        loss = sum(fold.loss(x[None])[0] for fold, x in zip(folds, without, strict=True))
        if loss >= least:
            break
        least, guess = loss, found.weights
        best = Validated(strength, found, list(map(start.with_vector, without)))
    return best


def _newton(at: Fit, parts: Sequence[Derivatives], start: Weights) -> Array:
    """The minimum of the penalty plus the quadratic model of some folds' loss."""
    x = at.weights.vector
    hessian = np.diag(at.l2) + sum(part.hessian for part in parts)
    gradient = at.l2 * (x - start.vector) + sum(part.gradient for part in parts)
    return solve_bounded(hessian, hessian @ x - gradient)


def solve_bounded(hessian: Array, target: Array) -> Array:
    """Minimise xᵀHx/2 − targetᵀx, with no weight below 0. The last one is the threshold."""
    from scipy.linalg import cholesky, solve_triangular
    from scipy.optimize import nnls

    lower = np.append(np.zeros(len(target) - 1), _LEAST_THRESHOLD)
    root = cholesky(hessian)
    shifted = solve_triangular(root, target - hessian @ lower, trans="T")
    solution: Array = lower + nnls(root, shifted, maxiter=30 * len(target))[0]
    return solution


def fit_to_labels(start: Weights, untuned: Step, metric: Metric) -> Validated:
    """Fit the weights of typed forces to the tuning text that `untuned` was scored on."""
    data, guide = untuned.data, untuned.weights
    costs = _costs(data, metric, untuned.validation_f1)
    # The starting weights may suit the text badly, so a rough fit picks the paths to weigh.
    rough = make_folds(data, guide, guide.forces, metric, costs)
    guide = fit(rough, guide, _GUIDE_L2, guide).weights
    return cross_validate(make_folds(data, guide, start.forces, metric, costs), start)


def _costs(data: Dataset, metric: Metric, f1: float) -> Costs:
    """What the two kinds of error cost the metric, near a chunk F1 of `f1`."""
    match metric:
        case "log-loss":
            return 0.0, 0.0
        case "chunk-f1":  # Puthiya Parambath, Usunier and Grandvalet, 2014
            return f1, 2 - f1
        case "f2":  # a miss counts four times
            return 0.4, 1.6
        case "youden":  # each error counts as a share of its own class
            text = data.counts.text
            boundaries = (len(text.gold.first) - len(text.lengths)) / max(len(text.gaps.last), 1)
            return 2 * boundaries, 2 * (1 - boundaries)
    return 1.0, 1.0
