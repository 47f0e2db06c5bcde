"""The labelling loop: what a chunker gets wrong, and which sentences to label next."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice, tee
from typing import Any

import attrs

from swarmkit import SwarmkitError
from swarmkit_arg._chunker import Chunker
from swarmkit_arg._corpus.sentence import Sentence, chunks_of
from swarmkit_arg._corpus.source import ReadOptions
from swarmkit_arg._inputs import Corpus, require_count
from swarmkit_arg._pages import write_page
from swarmkit_arg._scoring import Score, score

SENTENCES = 20  # to suggest
MAX_EXAMPLES, MAX_SENTENCES, MAX_TOKENS = 1000, 10_000, 100_000
_BATCH = 2000  # sentences

_Chunk = tuple[int, int, str | None]


@attrs.frozen
class Example:
    """The tokens from `start` to `end`, where two labellings of a sentence differ."""

    number: int  # of the sentence, from 1
    start: int
    end: int
    gold: Sentence
    predicted: Sentence

    def pieces(self, sentence: Sentence) -> list[tuple[str, str | None]]:
        """The words and the type of each chunk that one of the two labellings has here."""
        return [
            (" ".join(sentence.words[start:end]), kind)
            for start, end, kind in chunks_of(sentence)
            if self.start <= start < self.end
        ]

    def brackets(self, sentence: Sentence) -> str:
        pieces = self.pieces(sentence)
        return " ".join(words if kind is None else f"[{kind} {words}]" for words, kind in pieces)


@attrs.frozen
class Confusion:
    """One run of phrase types taken for another, such as "NP NP" for "NP".

    Attributes:
        kind: type, merged, split, boundary, missed or spurious.
        gold, predicted: The types in order. O stands for words outside phrases.
    """

    kind: str
    gold: str
    predicted: str
    count: int
    examples: tuple[Example, ...] = attrs.field(repr=False)


@attrs.frozen
class ErrorAnalysis:
    """The chunker's `score`, and all its `confusions`, with the commonest first."""

    score: Score
    confusions: tuple[Confusion, ...]

    @property
    def total(self) -> int:
        return sum(confusion.count for confusion in self.confusions)

    def as_dict(self, top: int | None = None) -> dict[str, Any]:
        """The score and the `top` confusions, ready for JSON."""
        confusions = [
            attrs.asdict(confusion, recurse=False)
            | {"examples": list(map(_record, confusion.examples))}
            for confusion in self.confusions[:top]
        ]
        return {"score": self.score.as_dict(), "errors": self.total, "confusions": confusions}

    def write_html(self, path: str | os.PathLike[str], top: int | None = None) -> None:
        """Write the `top` confusions as one page that needs no other file."""
        write_page("errors.html", path, analysis=self, top=top)


def errors(
    chunker: Chunker, corpus: Corpus, options: ReadOptions | None = None, *, examples: int = 3
) -> ErrorAnalysis:
    """Chunk labelled text, and group the mistakes by the types that were confused.

    A mistake is a stretch of a sentence, between two boundaries on which both labellings agree,
    inside which they differ.

    Args:
        chunker: The model.
        corpus: Labelled text: a path, an open file or `Sentence` objects.
        options: How to read a file. The default is the chunker's own.
        examples: How many examples of each confusion to keep.

    Returns:
        An analysis with the `score`, the `total` of mistakes, `as_dict()`, `write_html(path)` and
        the `confusions`, commonest first. Each has a `kind`, the `gold` and the `predicted` types,
        a `count` and `examples`.

    >>> import io
    >>> from swarmkit_arg import errors, train
    >>> chunker = train(sentences=10, forces="paper", weights="manual")
    >>> errors(chunker, io.StringIO("[NP the/DT] [NP kettle/NN]")).confusions
    (Confusion(kind='merged', gold='NP NP', predicted='NP', count=1),)
    """
    require_count("examples", examples, MAX_EXAMPLES)
    counts = Counter[tuple[str, str, str]]()
    kept = defaultdict[tuple[str, str, str], list[Example]](list)

    def compared(gold: Iterator[Sentence], predicted: Iterator[Sentence]) -> Iterator[Sentence]:
        for number, (truth, guess) in enumerate(zip(gold, predicted, strict=True), 1):
            for right, wrong in _disagreements(truth, guess):
                key = _kind(right, wrong), _pattern(right), _pattern(wrong)
                counts[key] += 1
                if len(kept[key]) < examples:
                    kept[key].append(Example(number, right[0][0], right[-1][1], truth, guess))
            yield guess

    gold, again, unchunked = tee(chunker._gold(corpus, options), 3)
    result = score(gold, compared(again, chunker.chunk_all(unchunked)))
    confusions = (Confusion(*key, count, tuple(kept[key])) for key, count in counts.most_common())
    return ErrorAnalysis(result, tuple(confusions))


def _disagreements(gold: Sentence, predicted: Sentence) -> Iterator[tuple[list[_Chunk], ...]]:
    ours, theirs = iter(chunks_of(gold)), iter(chunks_of(predicted))
    for first in zip(ours, theirs, strict=True):
        right, wrong = [first[0]], [first[1]]
        while right[-1][1] != wrong[-1][1]:
            if right[-1][1] < wrong[-1][1]:
                right.append(next(ours))
            else:
                wrong.append(next(theirs))
        if right != wrong:
            yield right, wrong


def _kind(gold: Sequence[_Chunk], predicted: Sequence[_Chunk]) -> str:
    right, wrong = (sum(kind is not None for *_, kind in chunks) for chunks in (gold, predicted))
    if not right or not wrong:
        return "missed" if right else "spurious"
    if right == wrong:
        return "type" if len(gold) == len(predicted) == 1 else "boundary"
    return "merged" if right > wrong else "split"


def _pattern(chunks: Sequence[_Chunk]) -> str:
    names = []
    for kind, run in groupby(kind for *_, kind in chunks):
        names += ["O"] if kind is None else [kind or "phrase" for _ in run]
    return " ".join(names)


def _record(example: Example) -> dict[str, Any]:
    place = {"sentence": example.number, "start": example.start, "end": example.end}
    return place | {
        side: example.brackets(getattr(example, side)) for side in ("gold", "predicted")
    }


@attrs.frozen
class Suggestion:
    """A sentence worth labelling.

    Attributes:
        number: Its place in the text, from 1.
        sentence: The sentence with the chunker's phrases, to be corrected, and their confidence.
        uncertainty: The number of mistakes that the chunker expects to make in it, for each token.
        guessed_tags: Whether the text had no tags, so that the sentence's are to be corrected too.
    """

    number: int
    sentence: Sentence
    uncertainty: float
    guessed_tags: bool = False


def suggest(
    chunker: Chunker,
    corpus: Corpus,
    options: ReadOptions | None = None,
    *,
    sentences: int | None = None,
    tokens: int | None = None,
) -> list[Suggestion]:
    """Return the sentences that are most worth labelling next, with the least certain first.

    This is uncertainty sampling (Lewis and Gale, 1994), by the mistakes that the chunker expects
    for each token. Repeats and the chunker's own training sentences are passed over.

    Args:
        chunker: The model.
        corpus: The text to choose from, which needs no labels.
        options: How to read a file. The default is the chunker's own.
        sentences: The most sentences to return. With neither limit, 20.
        tokens: The most tokens to return in all.

    Returns:
        Suggestions, each with its `number` in the text, its `uncertainty`, and the `sentence` with
        the chunker's phrases to correct. If `guessed_tags` is true, correct its tags too.

    >>> from swarmkit_arg import suggest, train
    >>> chunker = train(sentences=10, weights="manual")
    >>> text = [[("the", "DT"), ("kettle", "NN")], [("so", "RB"), ("much", "JJ"), ("that", "DT")]]
    >>> [each.sentence.words for each in suggest(chunker, text, sentences=1)]
    [('so', 'much', 'that')]
    """
    if sentences is None:
        sentences = SENTENCES if tokens is None else MAX_SENTENCES
    require_count("sentences", sentences, MAX_SENTENCES)
    if tokens is not None:
        require_count("tokens", tokens, MAX_TOKENS)
    labelled = {sentence.words for sentence in chunker._tagger.sentences}
    pool = (
        (number, sentence)
        for number, sentence in enumerate(chunker._read(corpus, options), 1)
        if 0 < len(sentence) <= (tokens or len(sentence)) and sentence.words not in labelled
    )
    best: list[Suggestion] = []
    while batch := list(islice(pool, _BATCH)):
        expected = chunker.uncertainty([sentence for _, sentence in batch])
        best += [Suggestion(n, s, e / len(s)) for (n, s), e in zip(batch, expected, strict=True)]
        best = _ranked(best)[: min(sentences, tokens or sentences)]
    if not best:
        raise SwarmkitError("Each sentence is too long, or is one that the model was trained on.")
    if tokens is not None:
        best = _within(best, tokens)
    chunked = chunker.chunk_all([each.sentence for each in best], confidence=True)
    return [
        attrs.evolve(each, sentence=own, guessed_tags=own.tags != each.sentence.tags)
        for each, own in zip(best, chunked, strict=True)
    ]


def _ranked(suggestions: Iterable[Suggestion]) -> list[Suggestion]:
    distinct: dict[tuple[str, ...], Suggestion] = {}
    for each in suggestions:
        distinct.setdefault(each.sentence.words, each)
    return sorted(distinct.values(), key=lambda each: (-each.uncertainty, each.number))


def _within(ranked: Iterable[Suggestion], tokens: int) -> list[Suggestion]:
    """Take each sentence in turn that still fits the budget."""
    taken = []
    for each in ranked:
        if len(each.sentence) <= tokens:
            taken.append(each)
            tokens -= len(each.sentence)
    return taken
