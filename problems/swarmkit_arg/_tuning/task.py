"""What is to be tuned and on which text, as problems of one objective or of two."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property

import attrs
import numpy as np

import swarmkit
from swarmkit import Array, Mask, SwarmkitError
from swarmkit_arg._choices import Metric, Phi, Scale, chosen, names_in
from swarmkit_arg._corpus.sentence import Sentence
from swarmkit_arg._dataset import Dataset
from swarmkit_arg._model.decoder import Decoder
from swarmkit_arg._model.forces import Weights, starting_weights
from swarmkit_arg._model.text import OUTSIDE
from swarmkit_arg._tuning.fitting import fit_to_labels
from swarmkit_arg._tuning.losses import GapLoss, TypedLoss, share
from swarmkit_arg._tuning.steps import Step

Loss = Callable[[Array], Array]  # from (points, weights) to (points,)

_RANGE = 1000.0  # of the logarithmic scale
# Points that are scored at once. More would outgrow the memory, or else the processor's cache.
_TYPED_POINTS, _GAP_POINTS = 32, 40

# The threshold moves this far from its fit, in steps, so that the text is decoded once for each.
_THRESHOLD_SHIFT, _THRESHOLD_STEP = 1.5, 0.25
_LARGEST_CUTOFF = 0.99


class WeightSearch(swarmkit.Problem):
    """A point holds each weight's position on the scale, and then the threshold.

    `bounds` are the least and the greatest weights. Without them, weights lie in [0, 1].
    """

    def __init__(
        self, start: Weights, scale: Scale, loss: Loss, bounds: tuple[Array, Array] | None = None
    ) -> None:
        self.start, self._scale, self._loss, self._bounds = start, scale, loss, bounds

    @cached_property
    def space(self) -> swarmkit.Space:
        if self._bounds is None:
            threshold = (-1.0 if self.start.typed else 0.0, 1.0)
            ranges = [(0.0, 1.0)] * 2 * len(self.start.forces) + [threshold]
        else:
            ranges = list(zip(*(self._point(side).tolist() for side in self._bounds), strict=True))
        return swarmkit.Space(dict(zip(self.start.names, ranges, strict=True)))

    @property
    def groups(self) -> Sequence[Sequence[int]]:
        return [(2 * i, 2 * i + 1) for i in range(len(self.start.forces))]

    @property
    def x0(self) -> Array:
        """The point that stands for the starting weights."""
        return np.clip(self._point(self.start.vector), self.space.lower, self.space.upper)

    def evaluate(self, x: Array) -> Array:
        most = _TYPED_POINTS if self.start.typed else _GAP_POINTS
        batches = np.array_split(self._vectors(x), math.ceil(len(x) / most))
        return np.concatenate(list(map(self._loss, batches)))

    def weights(self, x: Array) -> Weights:
        return self.start.with_vector(self._vectors(x[None])[0]).rounded()

    def _point(self, vector: Array) -> Array:
        if self._scale == "linear":
            return vector
        return np.append(np.log1p(vector[:-1] * (_RANGE - 1)) / np.log(_RANGE), vector[-1])

    def _vectors(self, x: Array) -> Array:
        x = np.ascontiguousarray(x, dtype=float)
        if self._scale == "linear":
            return x
        weights: Array = np.expm1(x * np.log(_RANGE)) / (_RANGE - 1)
        weights[:, -1] = x[:, -1]
        return weights


class Task:
    """Starting weights, and the searches from them.

    Attributes:
        has_pool: Whether `start` is a pool, of which training keeps the best part.
        first: The step before any tuning, which has the weights `start`.
        untuned: What tuning has to beat: the same, but with "rich" for a pool.
    """

    def __init__(
        self,
        data: Dataset,
        forces: str | Iterable[str],
        phi: Phi | None,
        metric: Metric | None,
        scale: Scale | None,
    ) -> None:
        self.data, self.names = data, names_in(forces, ";")
        self.start = starting_weights(self.names, data.counts.lexicon.annotations)
        self.has_pool = "auto" in map(str.lower, self.names)
        typed = self.start.typed
        self.phi: Phi = chosen("phi", phi, Phi) or ("log" if typed else 2)
        self.metric: Metric = chosen("metric", metric, Metric) or ("log-loss" if typed else "f1")
        self.scale: Scale = chosen("scale", scale, Scale) or "log"
        if typed and self.phi != "log":
            raise SwarmkitError("φ1 and φ2 are for gap forces alone: choose the forces 'paper'.")
        self.first = self.untuned = Step("starting weights", data, self.phi, self.start)
        if self.has_pool:
            rich = starting_weights("rich" if n.lower() == "auto" else n for n in self.names)
            self.untuned = attrs.evolve(self.first, weights=rich)

    @cached_property
    def search(self) -> WeightSearch:
        """For the least loss on the tuning text, over the whole range of every weight."""
        return self.search_on(self.data.tuning)

    def search_on(self, sentences: Sequence[Sentence]) -> WeightSearch:
        """The same, for a part of that text."""

        @cache
        def built() -> Loss:
            if self.start.typed:
                return TypedLoss(self.data, sentences, self.start, self.metric)
            return GapLoss(self.data, sentences, self.start, self.phi, self.metric)

        def evaluate(weights: Array) -> Array:
            with self.data.lock:
                loss = built()
                if self.metric == "chunk-f1":  # it looks up counts as it goes
                    return loss(weights)
            return loss(weights)

        return WeightSearch(self.start, self.scale, evaluate)

    @cached_property
    def trade_off(self) -> "WeightSearch | PhraseTradeOff":
        """Precision against recall: of phrases, or for gap forces alone of boundaries."""
        if self.start.typed:
            return PhraseTradeOff(self)
        with self.data.lock:
            gaps = GapLoss(self.data, self.data.tuning, self.start, self.phi, "f1")

        def objectives(weights: Array) -> Array:
            tp, fp, fn, _ = gaps.table(weights)
            return np.column_stack([share(tp, tp + fp), share(tp, tp + fn)])

        return WeightSearch(self.start, self.scale, objectives)


class PhraseTradeOff:
    """The precision and recall of the phrases that reach a confidence, by the fitted weights.

    A point holds the threshold and the least confidence. To move the other weights as well would
    overfit the tuning text.
    """

    groups = ()

    def __init__(self, task: Task) -> None:
        import scipy.linalg  # noqa: F401  (loaded now, so that its BLAS is kept on one thread too)

        data = task.data
        with data.lock, swarmkit.one_blas_thread():
            step = fit_to_labels(task.start, task.untuned, task.metric).step(data)
            fitted = (step if step.safely_beats(task.untuned) else task.untuned).weights
            decoder = Decoder(data.counts, fitted, task.phi)
            texts = data.texts(data.tuning)
            self._lattices = [(text.gold, decoder.lattice(text, data.leave_out)) for text in texts]
        self._fitted = fitted
        self._gold = sum(np.count_nonzero(text.gold.type != OUTSIDE) for text in texts)
        self._found: dict[float, tuple[Array, Mask]] = {}
        thresholds = fitted.threshold - _THRESHOLD_SHIFT, fitted.threshold + _THRESHOLD_SHIFT
        self.space = swarmkit.Space(
            {"threshold": thresholds, "min_confidence": (0.0, _LARGEST_CUTOFF)}
        )
        self.x0 = np.array([fitted.threshold, 0])

    def evaluate(self, x: Array) -> Array:
        """Map (points, 2) to their precision and recall, (points, 2)."""
        counts = np.empty((2, len(x)))
        for row, (threshold, cutoff) in enumerate(x.tolist()):
            confidence, right = self._decoded(self._shift(threshold))
            kept = confidence >= cutoff
            counts[:, row] = np.count_nonzero(right & kept), np.count_nonzero(kept)
        return np.column_stack([share(*counts), counts[0] / max(self._gold, 1)])

    def weights(self, x: Array) -> Weights:
        threshold = round(self._fitted.threshold + self._shift(x[0]), 12)
        return attrs.evolve(self._fitted, threshold=threshold, min_confidence=float(x[1]))

    def _shift(self, threshold: float) -> float:
        return round((threshold - self._fitted.threshold) / _THRESHOLD_STEP) * _THRESHOLD_STEP

    def _decoded(self, shift: float) -> tuple[Array, Mask]:
        """How probable each phrase of the best segmentation is, and whether it is right."""
        if shift not in self._found:
            confidence, right = [], []
            for gold, fitted in self._lattices:
                joins = (fitted.spans.last - fitted.spans.first)[:, None]
                lattice = attrs.evolve(fitted, phrases=fitted.phrases - shift * joins)
                chunks = lattice.best()
                phrases = chunks.type != OUTSIDE
                confidence.append(lattice.probabilities(chunks)[phrases])
                right.append(chunks.are_phrases_of(gold)[phrases])
            self._found[shift] = np.concatenate(confidence), np.concatenate(right)
        return self._found[shift]
