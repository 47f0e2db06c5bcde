"""A batch of sentences as arrays, with the keys of patterns and the outcomes at its sites."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from swarmkit import Array, Mask
from swarmkit_arg._corpus.sentence import Sentence, shared_phrase, with_phrases
from swarmkit_arg._model.forces import REACH, Pattern, Term
from swarmkit_arg._model.tokens import Lexicon, Tokens

Indices = NDArray[np.intp]
Keys = NDArray[np.uint64]

LONGEST = 16  # tokens in a span
OUTSIDE, UNKNOWN = 0, -1  # the types of a token labelled O, and of one that training never saw
NONE = -1  # the outcome of a boundary, for a gap, and of no phrase, for a span
MIDDLE, LAST, FIRST, ALONE = range(4)  # a token's place in its phrase
SIZE_CAPS = {"length": 5, "single": 2}
_KEPT_KEYS = 4_000_000
_ODD = 0x9E3779B97F4A7C15
_START, _END = 0x243F6A8885A308D3, 0x13198A2E03707344  # the padding's codes


class Sites(NamedTuple):
    """Places to count at, by their first and last tokens. A gap lies between its two."""

    first: Indices
    last: Indices

    def pick(self, which: Indices | Mask) -> "Sites":
        return Sites(self.first[which], self.last[which])

    def union(self, others: "Sites") -> tuple["Sites", Indices]:
        """The sites of both, and where the others are among them."""
        first, last = np.c_[self, others].astype(np.int64)
        codes, index = np.unique(first << 32 | last, return_inverse=True)
        return Sites(codes >> 32, codes & (2**32 - 1)), index[len(self.first) :]


class Chunks(NamedTuple):
    """Phrases and O tokens that cover a text, in order."""

    first: Indices
    last: Indices
    type: Indices

    def are_phrases_of(self, gold: "Chunks") -> Mask:
        """(chunks,): whether `gold` has a phrase with each one's extent and type."""
        last, kind = np.full((2, gold.last.max(initial=0) + 1), -1)
        last[gold.first], kind[gold.first] = gold.last, gold.type
        same: Mask = (last[self.first] == self.last) & (kind[self.first] == self.type)
        same[self.type == OUTSIDE] = False
        return same


class Advice(NamedTuple):
    """What an encoder makes of a text, which acts as one more token force.

    Attributes:
        log_probabilities: (tokens, outcomes).
    """

    name: str
    weight: float
    log_probabilities: Array

    @property
    def strengths(self) -> Array:
        """Above 0 for an outcome that is likelier than chance, and below 0 for the others."""
        strengths: Array = self.log_probabilities + np.log(self.log_probabilities.shape[1])
        return strengths


def mix(keys: Keys | np.uint64, values: Keys) -> Keys:
    """Fold values into 64-bit keys. Among a million keys, two collide once in 30 million runs."""
    mixed: Keys = keys ^ values
    mixed *= np.uint64(_ODD)
    mixed ^= mixed >> np.uint64(29)
    return mixed


def batches(sentences: Iterable[Sentence], tokens: int) -> Iterator[list[Sentence]]:
    """Group sentences into lists of about that many tokens."""
    batch: list[Sentence] = []
    size = 0
    for sentence in sentences:
        batch.append(sentence)
        size += len(sentence) + 1
        if size >= tokens:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def spread(sentences: Sequence[Sentence], tokens: int) -> list[Sentence]:
    """Pick sentences evenly from a large text, up to about that many tokens."""
    share = min(tokens / sum(map(len, sentences)), 1)
    count = max(round(share * len(sentences)), 1)
    return [sentences[i * len(sentences) // count] for i in range(count)]


def stretches(sentences: Sequence[Sentence], count: int) -> list[list[Sentence]]:
    """Cut a text into that many runs of about as many sentences each."""
    cuts = [len(sentences) * part // count for part in range(count + 1)]
    return [list(sentences[low:high]) for low, high in pairwise(cuts)]


class Text:
    """Sentences laid end to end. Tokens are numbered through the whole batch."""

    def __init__(
        self, sentences: Sequence[Sentence], lexicon: Lexicon, advice: Advice | None = None
    ) -> None:
        self.sentences, self.lexicon, self.advice = sentences, lexicon, advice
        self.lengths = np.array([len(sentence) for sentence in sentences], dtype=np.intp)
        self.starts = np.cumsum(self.lengths) - self.lengths
        self.size = int(self.lengths.sum())
        # All (tokens,):
        self.sentence = np.repeat(np.arange(len(sentences)), self.lengths)
        self.position = np.arange(self.size) - self.starts[self.sentence]
        self._slot = np.arange(self.size) + REACH * (2 * self.sentence + 1)

        self._attributes = Tokens(sentences, lexicon)
        self._codes: dict[str, Keys] = {}
        self._sites: Sites | None = None
        self._keys: dict[Pattern, Keys] = {}

    @cached_property
    def tokens(self) -> Sites:
        return Sites(np.arange(self.size), np.arange(self.size))

    @cached_property
    def gaps(self) -> Sites:
        right = np.flatnonzero(self.position)
        return Sites(right - 1, right)

    def spans(self) -> Sites:
        ending = np.minimum(self.position + 1, LONGEST)  # how many spans end at each token
        tokens = np.arange(self.size)
        first = np.repeat(tokens + np.cumsum(ending) - ending, ending) - np.arange(ending.sum())
        return Sites(first, np.repeat(tokens, ending))

    @cached_property
    def gold(self) -> Chunks:
        """The sentences' own phrases."""
        numbers = {name: number for number, name in enumerate(self.lexicon.types)}
        opens, types = np.ones(self.size, dtype=bool), np.full(self.size, OUTSIDE)
        for start, sentence in zip(self.starts.tolist(), self.sentences, strict=True):
            for phrase in sentence.phrases or ():
                opens[start + phrase.start + 1 : start + phrase.end] = False
                types[start + phrase.start] = numbers.get(phrase.type, UNKNOWN)
        first, last = cut(opens)
        return Chunks(first, last, types[first])

    def with_chunks(self, chunks: Chunks, chances: Array | None = None) -> Iterator[Sentence]:
        """The sentences, with these chunks as their phrases and `chances` as their confidence."""
        inside = chunks.type != OUTSIDE
        first, last, kind = (values[inside] for values in chunks)
        names = [self.lexicon.types[number] or "" for number in kind.tolist()]
        starts, ends = self.position[first].tolist(), (self.position[last] + 1).tolist()
        phrases = tuple(map(shared_phrase, starts, ends, names))
        confidence = None if chances is None else chances[inside].tolist()
        bounds = np.searchsorted(first, np.append(self.starts, self.size)).tolist()
        for sentence, (low, high) in zip(self.sentences, pairwise(bounds), strict=True):
            own = None if confidence is None else confidence[low:high]
            yield with_phrases(sentence, phrases[low:high], own)

    def keys(self, pattern: Pattern, sites: Sites) -> Keys:
        """(sites,): numbers that are equal where the pattern reads the same."""
        # Forces come one after another to the same sites, and share terms and beginnings.
        if sites is not self._sites or len(self._keys) * len(sites.first) > _KEPT_KEYS:
            self._sites, self._keys = sites, {(): np.zeros(len(sites.first), dtype=np.uint64)}
            self._ends = self._slot[sites.first], self._slot[sites.last]
        if pattern not in self._keys:
            if len(pattern) == 1:
                keys = mix(np.uint64(hash(pattern) % 2**64), self._values(*pattern, *self._ends))
            else:
                keys = self.keys(pattern[:-1], sites) + self.keys(pattern[-1:], sites)
            self._keys[pattern] = keys
        return self._keys[pattern]

    def read(self, term: Term, first: int, last: int) -> str:
        """What a term reads at one site, in words."""
        if term.attribute in SIZE_CAPS:
            size, cap = last - first + 1, SIZE_CAPS[term.attribute]
            return f"({size} long)" if size < cap else f"({cap}+ long)"
        if term.place in ("all", "runs"):
            values = [self.read(Term(term.attribute, "0"), i, i) for i in range(first, last + 1)]
            if term.place == "runs":
                values = [v for i, v in enumerate(values) if not i or v != values[i - 1]]
            return " ".join(values)
        token = int(_token_at(term.place, np.array(first), np.array(last)))
        if not 0 <= token < self.size or self.sentence[token] != self.sentence[first]:
            return "(start)" if token < first else "(end)"
        return self._attributes.value(term.attribute, token)

    def _values(self, term: Term, first: Indices, last: Indices) -> Keys:
        if term.attribute in SIZE_CAPS:
            return np.minimum(last - first + 1, SIZE_CAPS[term.attribute]).astype(np.uint64)
        codes = self._padded_codes(term.attribute)
        if term.place == "all":
            return _sequence_keys(codes, first, last)
        if term.place == "runs":
            changes = np.append(True, codes[1:] != codes[:-1])
            run = np.cumsum(changes) - 1
            return _sequence_keys(codes[changes], run.take(first), run.take(last))
        return codes.take(_token_at(term.place, first, last))

    def _padded_codes(self, attribute: str) -> Keys:
        """A number for each token's value, with padding on both sides of each sentence."""
        if attribute not in self._codes:
            codes = np.full(self.size + 2 * REACH * len(self.lengths), _END, dtype=np.uint64)
            codes[self._slot[self.position == 0, None] - np.arange(1, REACH + 1)] = _START
            codes[self._slot] = self._attributes.codes(attribute).view(np.uint64)
            self._codes[attribute] = codes
        return self._codes[attribute]


def cut(opens: Mask) -> Sites:
    """The spans that start at the marked tokens, each running up to the next."""
    return Sites(np.flatnonzero(opens), np.flatnonzero(np.roll(opens, -1)))


def width(scope: str, types: int) -> int:
    """How many outcomes a site of a scope has, with K types of phrase. They are numbered from 0.

    gap     one outcome: the two tokens join
    link    K ways to join inside a phrase of a type, then K × K boundaries between two types
    token   4 × K: whether the token opens and closes its phrase, and the type
    phrase  K: the span is a whole phrase of that type
    name    K: the same, counted at the true phrases alone
    """
    return {"gap": 1, "link": types + types * types, "token": 4 * types}.get(scope, types)


def sites_of(scope: str, text: Text) -> Sites:
    """Where a force of any scope but phrase acts."""
    return text.tokens if scope == "token" else text.gaps


def outcomes(scope: str, sites: Sites, chunks: Chunks, types: int) -> Indices:
    """(sites,): what happens at each site, if the text is cut into these chunks."""
    owner = np.repeat(np.arange(len(chunks.first)), chunks.last - chunks.first + 1)
    left, right = owner[sites.first], owner[sites.last]
    kind = chunks.type[left]
    if scope == "gap":
        return np.where(left == right, 0, NONE)
    if scope == "link":
        return np.where(left == right, kind, types + kind * types + chunks.type[right])
    opens, closes = chunks.first[left] == sites.first, chunks.last[left] == sites.last
    if scope == "token":
        return np.asarray((FIRST * opens + LAST * closes) * types + kind)
    return np.where(opens & closes, kind, NONE)


def _token_at(place: str, first: Indices, last: Indices) -> Indices:
    match place:
        case "before":
            return first - 1
        case "first":
            return first
        case "last":
            return last
        case "after":
            return last + 1
    return first + int(place)


def _sequence_keys(codes: Keys, first: Indices, last: Indices) -> Keys:
    """Hash each stretch of codes in constant time, as a polynomial modulo 2⁶⁴."""
    powers = np.cumprod(np.full(len(codes), _ODD, dtype=np.uint64))
    inverses = np.cumprod(np.full(len(codes), pow(_ODD, -1, 2**64), dtype=np.uint64))
    sums = np.append(np.uint64(0), np.cumsum(codes * powers))
    return (sums[1:].take(last) - sums.take(first)) * inverses.take(first)
