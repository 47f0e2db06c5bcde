"""Gap forces alone: their weights by Newton's method, and the search for their patterns."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache

import numpy as np

import swarmkit
from swarmkit import Array
from swarmkit_arg._choices import Phi
from swarmkit_arg._corpus.sentence import Sentence
from swarmkit_arg._dataset import TUNING_TOKENS, Dataset
from swarmkit_arg._model.counts import Evidence
from swarmkit_arg._model.forces import ANNOTATIONS, PRESETS, Force, Term, Weights
from swarmkit_arg._model.text import NONE, Keys, Text, mix, outcomes, spread
from swarmkit_arg._model.tokens import ATTRIBUTES
from swarmkit_arg._tuning.edits import TERMS
from swarmkit_arg._tuning.fitting import solve_bounded
from swarmkit_arg._tuning.losses import gap_features

FORCES, MOST_FORCES = 4, 12
_PLACES = ("-1", "0", "1", "2")
_L2 = 1.0
_ITERATIONS, _TOLERANCE = 30, 1.0  # the latter is a gain in the whole text's loss
# About what it takes to name one term among all. Among thousands of candidates, some useless term
# always seems to gain a little.
_TERM_COST = 6.0
_FIRST_SUM = 1.5  # shared among three forces or more, it saves Newton's method half of its steps
_KEPT_PATTERNS = 64  # whose strengths are remembered


def fit_gaps(
    data: Dataset, sentences: Sequence[Sentence], forces: Iterable[Force], phi: Phi
) -> Weights:
    """The weights of gap forces with the least logistic loss on some of the tuning text."""
    blank = Weights(dict.fromkeys(forces, (0.0, 0.0)), 0.0)
    text = Text(sentences, data.counts.lexicon)
    features, is_boundary = gap_features(data, text, blank.forces, phi)
    vector, _ = _regress(features.T * np.where(is_boundary, -1, 1), blank.vector)
    return blank.with_vector(vector).rounded()


def _regress(signed: Array, x: Array) -> tuple[Array, float]:
    """Logistic regression from the weights `x`, and its loss with the L2 penalty.

    `signed` is (weights, gaps): what a weight adds to each gap's margin for the true decision.
    """
    penalty = _L2 * np.eye(len(x))
    for _ in range(_ITERATIONS):
        wrong = (1 - np.tanh(x.astype(signed.dtype) @ signed / 2)) / 2
        gradient = _L2 * x - signed @ wrong
        hessian = penalty + (signed * (wrong * (1 - wrong))) @ signed.T
        before, x = x, x - np.linalg.solve(hessian, gradient)
        if x[:-1].min() < 0:
            x = solve_bounded(hessian, hessian @ before - gradient)
        if gradient @ (before - x) / 2 < _TOLERANCE:
            break
    margins = x.astype(signed.dtype) @ signed
    losses = np.log1p(np.exp(-np.abs(margins))) - np.minimum(margins, 0)
    return x, float(losses.sum(dtype=float) + _L2 * x @ x / 2)


class PatternSearch(swarmkit.Problem):
    """The patterns of some gap forces, scored by the loss of their fitted weights.

    A point holds the attribute of every term, which may be none, and then the place of every term.
    """

    def __init__(self, data: Dataset, sentences: Sequence[Sentence], forces: int = FORCES) -> None:
        self._data, self._sentences, self._size = data, sentences, forces
        # Patterns are counted afresh by the thousand, so a sample must do for a large corpus.
        training = [] if data.leave_out else spread(data.tagger.sentences, max(TUNING_TOKENS))
        self._text = text = Text([*sentences, *training], data.counts.lexicon)
        self._sentence = text.sentence[text.gaps.first].astype(np.uint64)
        scored = self._sentence < len(sentences)
        joins = outcomes("gap", text.gaps, text.gold, 1) != NONE
        self._outcomes = 1.0 * np.array([joins, ~joins]) * (data.leave_out | ~scored)
        self._signs = np.where(joins[scored], 1, -1).astype(np.float32)
        self._attributes = _telling_attributes(text)
        self._features = lru_cache(_KEPT_PATTERNS)(self._count)

    @cached_property
    def space(self) -> swarmkit.Space:
        terms = [f"{f}{letter}" for f in range(1, self._size + 1) for letter in "abcd"]
        attribute, place = swarmkit.Choice([None, *self._attributes]), swarmkit.Choice(_PLACES)
        attributes = {f"attribute {term}": attribute for term in terms}
        return swarmkit.Space(attributes | {f"place {term}": place for term in terms})

    @property
    def x0(self) -> Array:
        """The point that stands for the papers' patterns, or for the longest of them."""
        point = np.zeros((2, self._size, TERMS))
        for number, force in enumerate(list(PRESETS["paper"].forces)[-self._size :]):
            for slot, term in enumerate(force.pattern):
                point[:, number, slot] = 1, _PLACES.index(term.place)
        return point.ravel()

    def evaluate(self, x: Array) -> Array:
        with self._data.lock:
            return np.array([self._loss(self._forces(point)) for point in x])

    def weights(self, x: Array) -> Weights:
        with self._data.lock:
            return fit_gaps(self._data, self._sentences, self._forces(x), "log")

    def _forces(self, x: Array) -> list[Force]:
        forces = []
        attributes, places = np.rint(x).astype(int).reshape(2, -1, TERMS).tolist()
        for own_attributes, own_places in zip(attributes, places, strict=True):
            terms = {(p, a) for p, a in zip(own_places, own_attributes, strict=True) if a}
            terms = terms or {(own_places[0], 1)}  # a force with no term reads a tag
            pattern = (Term(self._attributes[a - 1], _PLACES[p]) for p, a in sorted(terms))
            forces.append(Force("gap", (tuple(pattern),)))
        return forces

    def _loss(self, forces: Sequence[Force]) -> float:
        signed = np.vstack([*map(self._features, forces), -self._signs])
        start = np.append(np.full(2 * len(forces), _FIRST_SUM / max(len(forces), 3)), 0)
        return _regress(signed, start)[1] + _TERM_COST * sum(len(f.pattern) for f in forces)

    def _count(self, force: Force) -> Array:
        """(2, gaps): a force's signed strengths. It is as `Counts.evidence`, but keeps no table."""
        keys = self._text.keys(force.pattern, self._text.gaps)
        attract, repel = self._alike(keys) - self._alike(mix(keys, self._sentence))
        attraction, repulsion = Evidence(attract, repel, None).strengths(force, "log")
        return np.array([attraction * self._signs, repulsion * -self._signs])

    def _alike(self, keys: Keys) -> Array:
        """(2, gaps): the counted joins and boundaries that have each scored gap's key."""
        kind = np.unique(keys, return_inverse=True)[1]
        counts: Array = np.array([np.bincount(kind, each) for each in self._outcomes], np.float32)
        return counts.take(kind[: len(self._signs)], axis=1)


def _telling_attributes(text: Text) -> list[str]:
    """The tag, and each attribute that sorts the tokens in a way that no earlier one does."""
    by_sorting: dict[bytes, str] = {}
    for name in ("tag", *ATTRIBUTES, *text.lexicon.annotations[:ANNOTATIONS]):
        keys = text.keys((Term(name, "0"),), text.tokens)
        _, first, kind = np.unique(keys, return_index=True, return_inverse=True)
        if len(first) > 1 or name == "tag":
            by_sorting.setdefault(first[kind].tobytes(), name)
    return list(by_sorting.values())
