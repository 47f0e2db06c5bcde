"""How far a segmentation agrees with the true one, sentence by sentence."""

from collections.abc import Sequence

import numpy as np

from swarmkit import Array
from swarmkit_arg._corpus.sentence import Sentence
from swarmkit_arg._model.text import OUTSIDE, Chunks, Text
from swarmkit_arg._model.tokens import Lexicon

RESAMPLES = 2_000


def tally(text: Text, found: Chunks) -> Array:
    """(sentences, 2, 3): for phrases and for inner boundaries, the true, found and shared ones."""
    phrases = (each.first[each.type != OUTSIDE] for each in (text.gold, found))
    true_cuts, cuts = (each.first[text.position[each.first] > 0] for each in (text.gold, found))
    shared = np.intersect1d(true_cuts, cuts, assume_unique=True)
    tokens = (*phrases, found.first[found.are_phrases_of(text.gold)], true_cuts, cuts, shared)
    counts = [np.bincount(text.sentence[each], minlength=len(text.lengths)) for each in tokens]
    return np.column_stack(counts).reshape(-1, 2, 3).astype(float)


def tally_sentences(gold: Sequence[Sentence], found: Sequence[Sentence]) -> Array:
    """As `tally`, for any chunker's sentences."""
    types = sorted({phrase.type for s in (*gold, *found) for phrase in s.phrases or ()})
    lexicon = Lexicon("tag", (None, *types), frozenset(), {})
    return tally(Text(gold, lexicon), Text(found, lexicon).gold)


def f1(counts: Array) -> Array:
    """Map (..., 3) counts of true, found and shared to (...)."""
    share: Array = 2 * counts[..., 2] / np.maximum(counts[..., 0] + counts[..., 1], 1)
    return share


def resampled_f1(counts: Array, seed: int) -> Array:
    """Map (sentences, chunkers, 3) to (resamples, chunkers), by a bootstrap over sentences."""
    rng, size = np.random.default_rng(seed), len(counts)
    draws = (np.bincount(rng.integers(size, size=size), minlength=size) for _ in range(RESAMPLES))
    flat = counts.reshape(size, -1)
    return f1(np.reshape([times @ flat for times in draws], (RESAMPLES, -1, 3)))


def gain(before: Array, after: Array) -> tuple[float, float]:
    """The rise in F1 between two counts, both (sentences, 3), and its standard error."""
    counts = np.stack([before, after], axis=1)
    error = np.diff(resampled_f1(counts, seed=0)).std()
    return np.diff(f1(counts.sum(axis=0))).item(), float(error)


def scores(tallies: Array) -> dict[str, float]:
    """Precision, recall and F1 of phrases and of boundaries, between 0 and 1."""
    figures = {}
    for unit, counts in zip(("chunk", "boundary"), tallies.sum(axis=0), strict=True):
        true, found, shared = counts.tolist()
        figures[f"{unit}_f1"] = float(f1(counts))
        figures[f"{unit}_precision"] = shared / max(found, 1)
        figures[f"{unit}_recall"] = shared / max(true, 1)
    return figures
