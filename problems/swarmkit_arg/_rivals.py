"""The chunkers that ARG is compared with: the template matcher TEM, and CRFs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from swarmkit_arg._corpus.labels import phrases_of
from swarmkit_arg._corpus.sentence import Phrase, Sentence, tags_of, with_phrases
from swarmkit_arg._corpus.source import fold
from swarmkit_arg._model.counts import LENGTH_BONUS
from swarmkit_arg._model.tokens import agreement, shape
from swarmkit_arg._tagger import CRF_SETTINGS, Features, SequenceLabeller, word_features

Tags = tuple[str, ...]

_Named = list[list[str]]  # each token's features


class Tem:
    """Matches the tags of whole training phrases greedily, by count + 100 × length."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        seen: dict[Tags, Counter[str | None]] = defaultdict(Counter)
        for sentence in sentences:
            for phrase in sentence.phrases or ():
                seen[tags_of(sentence)[phrase.start : phrase.end]][phrase.type] += 1
            for tag, label in zip(tags_of(sentence), sentence.labels, strict=True):
                if label == "O":
                    seen[tag,][None] += 1
        self._templates = {
            tags: (types.total() + LENGTH_BONUS * len(tags), types.most_common(1)[0][0])
            for tags, types in seen.items()
        }
        self._lengths = sorted(set(map(len, seen)))

    def chunk_all(self, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        for sentence in sentences:
            yield with_phrases(sentence, tuple(self._phrases(tags_of(sentence))))

    def _phrases(self, tags: Tags) -> list[Phrase]:
        matches = [
            (-found[0], start, start + length, found[1])
            for length in self._lengths
            for start in range(len(tags) - length + 1)
            if (found := self._templates.get(tags[start : start + length]))
        ]
        free, phrases = [True] * len(tags), []
        for _, start, end, kind in sorted(matches):
            if all(free[start:end]):
                free[start:end] = [False] * (end - start)
                if kind is not None:
                    phrases.append(Phrase(start, end, kind))
        return sorted(phrases, key=lambda phrase: phrase.start)


def _padded(values: Iterable[str]) -> list[str]:
    """Token i is at index i + 2."""
    return ["<2", "<1", *values, "1>", "2>"]


def _paper_features(sentence: Sentence) -> _Named:
    """The tag, the tag before it, and the two together."""
    t = _padded(tags_of(sentence))
    return [[f"a={t[i]}", f"b={t[i - 1]}", f"c={t[i - 1]} {t[i]}"] for i in range(2, len(t) - 2)]


def _window_features(sentence: Sentence) -> _Named:
    """Tags in ones, twos and threes, and words, within two tokens; and the token's word pairs."""
    t, w = _padded(tags_of(sentence)), _padded(map(fold, sentence.words))
    features = []
    for i in range(len(sentence)):
        t0, t1, t2, t3, t4 = t[i : i + 5]
        w0, w1, w2, w3, w4 = w[i : i + 5]
        features.append(
            [
                *("bias", f"a={t0}", f"b={t1}", f"c={t2}", f"d={t3}", f"e={t4}"),
                *(f"f={t0} {t1}", f"g={t1} {t2}", f"h={t2} {t3}", f"i={t3} {t4}"),
                *(f"j={t0} {t1} {t2}", f"k={t1} {t2} {t3}", f"l={t2} {t3} {t4}"),
                *(f"m={w0}", f"n={w1}", f"o={w2}", f"p={w3}", f"q={w4}"),
                *(f"r={w1} {w2}", f"s={w2} {w3}"),
            ]
        )
    return features


def _enriched_features(sentence: Sentence) -> _Named:
    """The window, with suffixes, word shape, coarse tags and pairs of a word and a tag."""
    features = _window_features(sentence)
    t, w = _padded(tags_of(sentence)), _padded(map(fold, sentence.words))
    c = _padded(sentence.coarse or (tag[:2] for tag in tags_of(sentence)))
    for i, (own, written) in enumerate(zip(features, sentence.words, strict=True), 2):
        own += [f"A={w[i][-1:]}", f"B={w[i][-2:]}", f"C={w[i][-3:]}", f"D={shape(written)}"]
        own += [f"E={c[i - 1]}", f"F={c[i]}", f"G={c[i + 1]}"]
        own += [f"H={c[i - 1]} {c[i]}", f"I={c[i]} {c[i + 1]}", f"J={c[i - 1]} {c[i]} {c[i + 1]}"]
        own += [f"K={w[i]} {t[i]}", f"L={w[i]} {t[i - 1]}", f"M={w[i]} {t[i + 1]}"]
        own += [f"N={w[i - 1]} {t[i]}", f"O={w[i + 1]} {t[i]}"]
    return features


def _fair_features(sentence: Sentence) -> _Named:
    """The enriched features, with prefixes, and all the morphology within one token.

    Each morphological feature, and each cell of an extra column, is paired with its token's tag.
    So is the token's agreement with each neighbour.
    """
    features = _enriched_features(sentence)
    notes: _Named = [[]]
    for i, tag in enumerate(tags_of(sentence)):
        named = sentence.features[i].items() if sentence.features else ()
        cells = enumerate(column[i] for column in sentence.extras)
        notes.append([f"{tag} {name}={value}" for name, value in (*named, *cells)])
    notes.append([])
    for i, (own, word) in enumerate(zip(features, map(fold, sentence.words), strict=True)):
        own += [f"P{size}={word[:size]}" for size in (1, 2, 3)]
        own += [f"Q{place}={note}" for place in range(3) for note in notes[i + place]]
    if any(marks := [tuple(each.items()) for each in sentence.features or ()]):
        agrees = list(map(agreement, [(), *marks], [*marks, ()]))
        for own, tag, left, right in zip(
            features, tags_of(sentence), agrees, agrees[1:], strict=False
        ):
            own += [f"R={tag} {left}", f"S={tag} {right}"]
    return features


_SETTINGS = {"c1": 0.03, "c2": 0.01, "max_iterations": 60}
CRF_KINDS: dict[str, tuple[Callable[[Sentence], Features], dict[str, float]]] = {
    "paper": (_paper_features, _SETTINGS | {"c1": 0.7}),
    "window": (_window_features, _SETTINGS),
    "enriched": (_enriched_features, _SETTINGS),
    "fair": (_fair_features, _SETTINGS),
    "words": (lambda sentence: word_features(sentence.words, fold), CRF_SETTINGS),
}


class Crf:
    """A conditional random field over IOB2 labels, with one of the kinds of features above."""

    def __init__(self, sentences: Sequence[Sentence], kind: str) -> None:
        self._features, settings = CRF_KINDS[kind]
        examples = ((self._features(sentence), sentence.labels) for sentence in sentences)
        self._labeller = SequenceLabeller(examples, **settings)

    def chunk_all(self, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        for sentence in sentences:
            labels = self._labeller.label(self._features(sentence))
            yield with_phrases(sentence, phrases_of(labels))
