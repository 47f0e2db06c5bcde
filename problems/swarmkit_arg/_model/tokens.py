"""What a force can see of a token, and what the training sentences settle about all tokens."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import chain, count, groupby, repeat
from operator import itemgetter
from typing import TypeVar

import attrs
import numpy as np
from numpy.typing import NDArray

from swarmkit import SwarmkitError, unknown_name
from swarmkit_arg._choices import Coarse
from swarmkit_arg._corpus.sentence import Sentence, tags_of, with_phrases
from swarmkit_arg._corpus.source import fold
from swarmkit_arg._corpus.treebank import UPOS

MAX_TYPES = 50
MAX_EXTRAS = 99  # columns that a force can name
MAX_SIZE = 200_000_000  # tokens × types², since a link counts each pair of types

Fold = Callable[[str], str]
FOLDS: dict[str, Fold] = {"letters": fold, "casefold": str.casefold}  # as a model file names them

_Kind = TypeVar("_Kind", bound=Hashable)
Morphology = tuple[tuple[str, str], ...]
Column = tuple[Sequence[str], NDArray[np.intp]]  # some values, and which of them each token has

_OF_TAGS = ("tag", "coarse", "inflection", "morphology")
_AFFIXES: dict[str, Callable[[str], str]] = {
    **{f"prefix{size}": itemgetter(slice(size)) for size in (1, 2, 3)},
    **{f"suffix{size}": itemgetter(slice(-size, None)) for size in (1, 2, 3)},
}
ATTRIBUTES = ("word", *_OF_TAGS, "lexical", "shape", "agreement", *_AFFIXES)
ANNOTATION = re.compile(r"feature\.\w+|extra[1-9]\d?")  # the attributes that a corpus brings
ABSENT = "_"
# Of a treebank's many features, these say most about a word's place in a phrase.
_INFLECTION = frozenset({"Case", "Poss", "PronType", "VerbForm"})
_AGREEING = frozenset({"Case", "Gender", "NounClass", "Number"})


@attrs.frozen
class Lexicon:
    """The phrase types, words and tags of a training text.

    Attributes:
        types: The phrase types. The first is None, for a token outside every phrase.
        common: The commonest words: as many as the square root of the number of tokens.
        upos: Each training tag's commonest UPOS tag, for input that has no UPOS tags.
        annotations: The attributes that read its extra columns, and then those that read its
            morphological features, commonest first.
        fold: How forces read a word.
    """

    coarse: Coarse
    types: tuple[str | None, ...]
    common: frozenset[str]
    upos: Mapping[str, str]
    annotations: tuple[str, ...] = ()
    fold: Fold = fold

    @classmethod
    def learn(
        cls, sentences: Sequence[Sentence], coarse: Coarse | None = None, fold: Fold = fold
    ) -> "Lexicon":
        types = sorted({phrase.type for s in sentences for phrase in s.phrases or ()})
        if len(types) > MAX_TYPES:
            raise SwarmkitError(
                f"The training text has {len(types)} phrase types; the limit is {MAX_TYPES}."
            )
        if (tokens := sum(map(len, sentences))) * len(types) ** 2 > MAX_SIZE:
            raise SwarmkitError(
                f"With {len(types)} phrase types the limit is {MAX_SIZE // len(types) ** 2:,} "
                f"training tokens, and the text has {tokens:,}."
            )
        pairs = Counter(
            pair for s in sentences for pair in zip(tags_of(s), _upos_of(s), strict=True)
        )
        upos = {tag: known or _stem(tag) for (tag, known), _ in reversed(pairs.most_common())}
        if coarse is None:
            coarse = "upos" if UPOS.issuperset(upos.values()) else 2
        words = Counter(fold(word) for s in sentences for word in s.words)
        common = frozenset(word for word, _ in words.most_common(math.isqrt(tokens)))
        width = max(len(sentence.extras) for sentence in sentences)
        names = Counter(name for s in sentences for each in s.features or () for name in each)
        features = dict.fromkeys(_feature_attribute(name) for name, _ in names.most_common())
        annotations = (
            *(f"extra{column + 1}" for column in range(min(width, MAX_EXTRAS))),
            *features,
        )
        return cls(coarse, (None, *types), common, upos, annotations, fold)

    @property
    def has_features(self) -> bool:
        return any(name.startswith("feature.") for name in self.annotations)

    def coarse_tag(self, tag: str, upos: str | None) -> str:
        if self.coarse == "upos":
            return upos or self.upos.get(tag) or _stem(tag)
        return tag if self.coarse == "tag" else tag[: self.coarse]

    def require_annotations(self, attributes: Iterable[str]) -> None:
        """Refuse a force on a feature or an extra column that the training text does not have."""
        for name in sorted(filter(ANNOTATION.fullmatch, attributes)):
            if not self.annotations:
                raise SwarmkitError(f"The training text has no features or extra columns: {name}.")
            if name not in self.annotations:
                raise unknown_name("attribute", name, self.annotations)

    def require_common_type(self, gold: Iterable[str]) -> None:
        """Refuse to score on phrases that have none of the types that the model gives."""
        theirs, ours = sorted(set(gold)), [name for name in self.types if name is not None]
        if theirs and ours and set(theirs).isdisjoint(ours):
            raise SwarmkitError(
                f"No phrase can be right: the text has types such as {theirs[:4]!r:.200}, and the "
                f"model {ours[:4]!r:.200}. Label both alike, letter case included."
            )


def _feature_attribute(name: str) -> str:
    """The attribute that reads one morphological feature: Number[psor] is feature.number_psor."""
    return "feature." + "_".join(re.findall(r"\w+", name.lower()) or "_")


def only_types(sentence: Sentence, types: Collection[str]) -> Sentence:
    """Keep the phrases of these types. With no types, keep all."""
    if not types or sentence.phrases is None:
        return sentence
    return with_phrases(sentence, tuple(each for each in sentence.phrases if each.type in types))


def _upos_of(sentence: Sentence) -> Iterable[str | None]:
    return sentence.coarse or repeat(None, len(sentence))


def _stem(tag: str) -> str:
    """NOUN|Case=Nom gives NOUN."""
    return tag.partition("|")[0]


class Tokens:
    """The attributes of some sentences' tokens, each worked out once for each word or tag."""

    def __init__(self, sentences: Sequence[Sentence], lexicon: Lexicon) -> None:
        self._sentences, self._lexicon = sentences, lexicon
        self._columns: dict[str, Column] = {}

    def value(self, attribute: str, token: int) -> str:
        if attribute == "lexical":
            word, tag = self.value("word", token), self.value("tag", token)
            return f"{word}/{tag}" if word in self._lexicon.common else tag
        values, which = self._column(attribute)
        return values[int(which[token])]

    def codes(self, attribute: str) -> NDArray[np.int64]:
        """(tokens,): numbers that are equal where the values are.

        Hashes differ between processes. They are never stored, and only equality matters.
        """
        if attribute == "lexical":
            common = self._numbers("word", self._lexicon.common.__contains__)
            return self.codes("tag") + 3 * common * self.codes("word")
        return self._numbers(attribute, hash)

    def _numbers(self, attribute: str, number: Callable[[str], int]) -> NDArray[np.int64]:
        values, which = self._column(attribute)
        return np.fromiter(map(number, values), np.int64, len(values)).take(which)

    def _column(self, attribute: str) -> Column:
        if attribute not in self._columns:
            self._columns[attribute] = self._read(attribute)
        return self._columns[attribute]

    def _read(self, attribute: str) -> Column:
        if attribute.startswith("extra"):
            place = int(attribute.removeprefix("extra")) - 1
            return numbered(
                s.extras[place] if place < len(s.extras) else repeat(ABSENT, len(s))
                for s in self._sentences
            )
        if attribute in _AFFIXES:
            words, which = self._column("word")
            return list(map(_AFFIXES[attribute], words)), which
        if attribute in ("word", "shape"):
            written, which = self._written
            return list(map(shape if attribute == "shape" else self._lexicon.fold, written)), which
        if attribute == "agreement":
            return self._agreements()
        analyses, which = self._analyses
        if attribute == "tag":
            values = [tag for tag, _, _ in analyses]
        elif attribute == "coarse":
            values = [self._lexicon.coarse_tag(tag, upos) for tag, upos, _ in analyses]
        elif attribute in _OF_TAGS:
            values = [_with_features(tag, features, attribute) for tag, _, features in analyses]
        else:
            values = [_by_attribute(each).get(attribute, ABSENT) for _, _, each in analyses]
        return values, which

    def _agreements(self) -> Column:
        analyses, which = self._analyses
        features = [*(each for _, _, each in analyses), ()]  # the last stands before a sentence
        lengths = np.array([size for size in map(len, self._sentences) if size], dtype=np.intp)
        before = np.roll(which, 1)
        before[np.cumsum(lengths) - lengths] = len(analyses)
        pairs, which = np.unique(before * len(features) + which, return_inverse=True)
        numbers = map(divmod, pairs.tolist(), repeat(len(features)))
        return [agreement(features[left], features[right]) for left, right in numbers], which

    @cached_property
    def _written(self) -> Column:
        return numbered(sentence.words for sentence in self._sentences)

    @cached_property
    def _analyses(self) -> tuple[list[tuple[str, str | None, Morphology]], NDArray[np.intp]]:
        """The distinct triples of a tag, a UPOS tag and features, and which each token has."""
        if any(sentence.coarse or sentence.features for sentence in self._sentences):
            return numbered(
                zip(tags_of(sentence), _upos_of(sentence), self._features(sentence), strict=False)
                for sentence in self._sentences
            )
        tags, which = numbered(map(tags_of, self._sentences))  # strings are quicker than tuples
        return [(tag, None, ()) for tag in tags], which

    def _features(self, sentence: Sentence) -> Iterable[Morphology]:
        if self._lexicon.has_features and sentence.features:
            return [tuple(each.items()) for each in sentence.features]
        return repeat(())


@lru_cache(maxsize=50_000)
def agreement(before: Morphology, own: Morphology) -> str:
    """Whether two tokens have the same value for each feature of agreement that both mark."""
    theirs = dict(before)
    same = [theirs[name] == value for name, value in own if name in _AGREEING and name in theirs]
    if not same:
        return ABSENT
    return "agrees" if all(same) else "differs"


@lru_cache(maxsize=10_000)
def _by_attribute(features: Morphology) -> dict[str, str]:
    return {_feature_attribute(name): value for name, value in features}


@lru_cache(maxsize=20_000)
def shape(word: str) -> str:
    """Spell a word by kinds of character, without repeats: McCoy-2 gives AaAa-9."""
    if word.isalpha() and word[1:].islower():
        return "Aa" if word[0].isupper() else "a"
    return "".join(kind for kind, _ in groupby(map(_kind, word)))


@lru_cache(maxsize=4096)
def _kind(character: str) -> str:
    if character.isupper():
        return "A"
    if character.isalpha():
        return "a"
    return "9" if character.isdigit() else character


def numbered(groups: Iterable[Iterable[_Kind]]) -> tuple[list[_Kind], NDArray[np.intp]]:
    """The distinct values, and which of them each value is."""
    numbers: dict[_Kind, int] = defaultdict(count().__next__)
    which = np.fromiter(map(numbers.__getitem__, chain.from_iterable(groups)), np.intp)
    return list(numbers), which


@lru_cache(maxsize=20_000)
def _with_features(tag: str, features: Morphology, attribute: str) -> str:
    """The tag with all its features for "morphology", and with a few of them for "inflection"."""
    if attribute == "inflection":
        features = tuple(each for each in features if each[0] in _INFLECTION)
    return tag + "".join(f"|{name}={value}" for name, value in sorted(features))
