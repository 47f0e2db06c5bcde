"""The losses over the whole range of the weights: for gap forces alone, and for typed ones."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from swarmkit import Array, Mask
from swarmkit_arg._choices import Metric, Phi
from swarmkit_arg._corpus.sentence import Sentence
from swarmkit_arg._dataset import Dataset
from swarmkit_arg._model.counts import type_votes
from swarmkit_arg._model.forces import Force, Weights, is_fitted
from swarmkit_arg._model.text import NONE, OUTSIDE, Chunks, Sites, Text, cut, outcomes
from swarmkit_arg._tuning.graph import Graph, Paths

LARGEST_WEIGHT = 2.0
_WEIGHT_STEP = 2.0**-24

# The presets suit small corpora, so the penalty for leaving them falls in proportion beyond that.
L2, SMALL_CORPUS = 500.0, 5_000  # tokens
_ERRORS_PER_LOSS = 0.1  # about how an error rate compares with the log-loss


def share(part: Array, whole: Array) -> Array:
    """The ratio, or 0 where the whole is 0."""
    return np.where(whole != 0, part / np.where(whole != 0, whole, 1), 0.0)


# Each takes counts of true and false positives and negatives. A positive is a phrase for
# chunk-f1, and for the papers' metrics a boundary at an inner gap.
METRICS: dict[str, Callable[[Array, Array, Array, Array], Array]] = {
    "chunk-f1": lambda tp, fp, fn, tn: share(2 * tp, 2 * tp + fp + fn),
    "f1": lambda tp, fp, fn, tn: share(2 * tp, 2 * tp + fp + fn),
    "f2": lambda tp, fp, fn, tn: share(5 * tp, 5 * tp + fp + 4 * fn),
    "product": lambda tp, fp, fn, tn: share(tp, tp + fp) * share(tp, tp + fn),
    "accuracy": lambda tp, fp, fn, tn: share(tp + tn, tp + fp + fn + tn),
    "youden": lambda tp, fp, fn, tn: share(tp, tp + fn) + share(tn, tn + fp) - 1,
    "kappa": lambda tp, fp, fn, tn: share(
        2 * (tp * tn - fp * fn), (tp + fp) * (fp + tn) + (tp + fn) * (fn + tn)
    ),
}


class Features:
    """A (rows, weights) matrix to multiply by many weight vectors.

    A matrix product adds in an order that depends on the batch, which would change its last bits.
    Here both sides are rounded to binary grids on which every product and sum is exact.
    """

    def __init__(self, matrix: Array) -> None:
        largest_sum = LARGEST_WEIGHT * np.abs(matrix).sum(axis=1).max(initial=1.0)
        step = 2.0 ** (np.ceil(np.log2(largest_sum)) - 52) / _WEIGHT_STEP
        self.matrix: Array = np.rint(matrix / step) * step

    def scores(self, weights: Array) -> Array:
        """Map (points, weights) to (rows, points)."""
        return self.matrix @ (np.rint(weights.T / _WEIGHT_STEP) * _WEIGHT_STEP)


def gap_features(
    data: Dataset, text: Text, forces: Iterable[Force], phi: Phi
) -> tuple[Array, Mask]:
    """What each weight adds to each gap's potential, (gaps, weights), and the true boundaries."""
    columns = []
    for force in forces:
        evidence = data.counts.evidence(force, text, text.gaps, data.leave_out)
        attraction, repulsion = evidence.strengths(force, phi)
        columns += [attraction[:, 0], -repulsion[:, 0]]
    is_boundary = outcomes("gap", text.gaps, text.gold, 1) == NONE
    columns.append(np.full(len(is_boundary), -1.0))  # the threshold's
    return np.column_stack(columns), is_boundary


class GapLoss:
    """One minus a metric, or the mean log-loss, of a model of gap forces alone."""

    def __init__(
        self, data: Dataset, sentences: Sequence[Sentence], start: Weights, phi: Phi, metric: Metric
    ) -> None:
        self._metric, self._data = metric, data
        self._text = Text(sentences, data.counts.lexicon)
        features, is_boundary = gap_features(data, self._text, start.forces, phi)

        # Gaps that look alike are decided alike, so each kind is scored once.
        kinds, kind = np.unique(features, axis=0, return_inverse=True)
        self._features, self._kind = Features(kinds), kind.ravel()
        self._boundaries = np.bincount(self._kind, is_boundary, len(kinds))
        self._joins = np.bincount(self._kind, ~is_boundary, len(kinds))

    def table(self, weights: Array) -> Array:
        """(4, points): the true and the false boundaries, then the false and the true joins."""
        counts = np.array([self._boundaries, self._joins])
        tp, fp = counts @ (self._features.scores(weights) < 0)  # whole numbers, hence exact
        return np.array([tp, fp, self._boundaries.sum() - tp, self._joins.sum() - fp])

    def __call__(self, weights: Array) -> Array:
        """Map (points, weights) to (points,)."""
        if self._metric not in ("chunk-f1", "log-loss"):
            return 1 - METRICS[self._metric](*self.table(weights))
        potential = self._features.scores(weights)  # (kinds, points)
        if self._metric == "chunk-f1":
            return 1 - self._chunk_f1(potential.T < 0)
        potential, boundaries, joins = potential.T.copy(), self._boundaries, self._joins
        losses = (boundaries + joins) * np.logaddexp(0, potential) - joins * potential
        mean: Array = losses.sum(axis=1) / max(boundaries.sum() + joins.sum(), 1)
        return mean

    def _chunk_f1(self, is_boundary: Mask) -> Array:
        """Map (points, kinds of gap) to (points,). Each span is typed once, for all the points."""
        text, points = self._text, len(is_boundary)
        opens = np.ones((points, text.size), dtype=bool)
        opens[:, text.gaps.last] = is_boundary[:, self._kind]
        first, last = cut(opens.ravel())
        gold = text.gold
        spans, which = Sites(gold.first, gold.last).union(
            Sites(first % text.size, last % text.size)
        )
        kind = type_votes(self._data.counts, text, spans, self._data.leave_out)[1].argmax(axis=1)
        is_phrase, is_right = kind != OUTSIDE, Chunks(*spans, kind).are_phrases_of(gold)
        found, right = (
            np.bincount(first // text.size, each[which], points) for each in (is_phrase, is_right)
        )
        f1: Array = 2 * right / np.maximum(found + np.count_nonzero(gold.type != OUTSIDE), 1)
        return f1


class Errors:
    """A path's false positives and negatives: phrases for chunk-f1, else boundaries.

    Attributes:
        on_edges: (2, edges), what each edge adds to the two.
    """

    def __init__(self, graph: Graph, paths: Paths, metric: Metric) -> None:
        stage = graph.source[:, 0]
        if metric == "chunk-f1":
            positive, right = graph.on_phrases(graph.phrases.type != OUTSIDE), graph.true
        else:
            positive, right = 1.0 * (stage % 2 == 0), np.isin(stage, stage[graph.true])
        self._paths, self._positives = paths, positive[graph.true].sum()
        self._negatives = len(graph.text.gaps.last) - self._positives
        # Relative to the true path, a right positive takes a miss away.
        self.on_edges = paths.relative([positive * ~right, -positive * right]).T

    def table(self, scores: Array) -> Array:
        """(4, points): the best path's true and false positives, false and true negatives."""
        fp, fn = self._paths.along_best(scores, *self.on_edges)
        return np.array([self._positives - fn, fp, fn, self._negatives - fp])


class TypedLoss:
    """The log-loss of the true segmentation for each token, or one minus a metric of the best one.

    Both add an L2 penalty, of a fixed strength, on the distance from the starting weights.
    """

    def __init__(
        self, data: Dataset, sentences: Sequence[Sentence], start: Weights, metric: Metric
    ) -> None:
        graph = Graph(data.counts, sentences, data.leave_out, start)
        self._paths, self._metric, self._start = Paths(graph), metric, start.vector
        self._features = Features(self._paths.relative(graph.features(start.forces)))
        self._errors, self._tokens = Errors(graph, self._paths, metric), graph.text.size
        strength = max(L2 * min(SMALL_CORPUS / data.counts.text.size, 1), 1)
        self._l2 = np.where(is_fitted(start), strength, 1.0)

    def __call__(self, weights: Array) -> Array:
        """Map (points, weights) to (points,)."""
        penalty: Array = (self._l2 * (weights - self._start) ** 2).sum(axis=1) / 2
        scores = self._features.scores(weights)
        if self._metric == "log-loss":
            return (self._paths.log_loss(scores) + penalty) / self._tokens
        score = METRICS[self._metric](*self._errors.table(scores))
        return 1 - score + _ERRORS_PER_LOSS * penalty / self._tokens
