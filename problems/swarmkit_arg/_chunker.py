"""A trained chunker."""

import os
import threading
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice
from typing import Any

import numpy as np

from swarmkit_arg._corpus.sentence import Sentence
from swarmkit_arg._corpus.source import ReadOptions
from swarmkit_arg._corpus.text import Vocabulary
from swarmkit_arg._explanation import Explanation, explain
from swarmkit_arg._inputs import Corpus, stream
from swarmkit_arg._model.text import Text, batches
from swarmkit_arg._model.tokens import only_types
from swarmkit_arg._model_file import Model, from_json, read_model, to_json, write_model
from swarmkit_arg._scoring import Given, Score, score_given

_WARM_UP = 8_000  # tokens
_BATCH, _BATCH_LINKS = 12_000, 4_000_000  # at most so many tokens, and tokens × types²


class Chunker:
    """Cuts sentences into phrases, and first tags those that have no tags.

    `train` and `Chunker.load` make one. This is the attraction–repulsion phrase generator of
    Tambouratzis and Vassiliou (2019), extended to typed phrases. Each force is a pattern, which was
    counted for and against each outcome in the training text. It adds

        attract × φ(count for) − repel × φ(count against)

    to the outcome's score, and the segmentation with the highest total wins.

    Attributes:
        options: How files are read unless others are given: with the training text's choice of
            CoNLL-U tags and features.
        tuning: A record of how the weights were found, and of their scores.
        types: The phrase types that training was told to keep. Empty if it kept all.

    >>> from swarmkit_arg import Chunker, Sentence, train
    >>> train(sentences=10, weights="manual").save("model.json")
    >>> chunker = Chunker.load("model.json")
    >>> chunker.chunk(Sentence(["The", "kettle", "boiled"], ["DT", "NN", "VBD"])).labels
    ('B-NP', 'I-NP', 'B-VP')
    """

    def __init__(self, model: Model) -> None:
        self.options, self.tuning, self.types = model.options, model.tuning, model.types
        self._parts, self._decoder, self._tagger = model, model.decoder, model.tagger
        # The decoder works out each pattern's pull when it first meets it, so one thread at a time.
        self._lock = threading.Lock()
        # Once it has freed a block this large, glibc keeps each batch's memory for the next. That
        # saves the page faults which are otherwise a tenth of the time in tests/perf/arg.py's race.
        np.empty(30 * 2**20, dtype=np.uint8)
        # A sample of the training text meets most patterns, so that chunking starts at full speed.
        counts = model.decoder.counts
        model.decoder.decode(Text(next(batches(counts.text.sentences, _WARM_UP)), counts.lexicon))

    def __reduce__(self) -> tuple[Any, ...]:
        """Travel as the model file's text, since the counts' keys hold in one process alone."""
        return _restored, (to_json(self._model),)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Chunker":
        """Read a model file."""
        return cls(read_model(path))

    @property
    def weights(self) -> dict[str, float]:
        """The weights by name, such as "attract gap: tag[0]" and "threshold"."""
        weights = self._decoder.weights
        return dict(zip(weights.names, weights.vector.tolist(), strict=True))

    @property
    def min_confidence(self) -> float:
        """The probability below which a phrase is left out. `ArgPrecisionRecall` sets one."""
        return self._decoder.weights.min_confidence

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file, which replaces only a model, and only once it is whole."""
        write_model(path, self._model)

    def chunk(self, sentence: Sentence, *, confidence: bool = False) -> Sentence:
        """Return the sentence with the phrases found in it. For many, `chunk_all` is faster.

        Args:
            sentence: With or without tags.
            confidence: Also give each phrase's probability, as in `chunk_all`.
        """
        return next(self.chunk_all([sentence], confidence=confidence))

    def chunk_all(
        self, corpus: Corpus, options: ReadOptions | None = None, *, confidence: bool = False
    ) -> Iterator[Sentence]:
        """Chunk a file or any number of sentences, as a stream.

        Args:
            corpus: A path, an open file, or `Sentence` objects.
            options: How to read a file. The default is the chunker's own.
            confidence: Fill each sentence's field of that name with, for each of its phrases, the
                probability that both its extent and its type are right.
        """
        for batch, text in self._texts(corpus, options):
            with self._lock:
                if confidence:
                    chunks, chances = self._decoder.decode_with_confidence(text)
                else:
                    chunks, chances = self._decoder.decode(text), None
            yield from map(self._tagger.as_given, text.with_chunks(chunks, chances), batch)

    def uncertainty(self, sentences: Corpus, options: ReadOptions | None = None) -> list[float]:
        """For each sentence, how many of its phrases and O tokens are expected to be wrong."""
        expected: list[float] = []
        for _, text in self._texts(sentences, options):
            with self._lock:
                chunks, chances = self._decoder.decode_with_confidence(text)
            wrong = np.bincount(text.sentence[chunks.first], 1 - chances, len(text.lengths))
            expected += wrong.astype(float).tolist()
        return expected

    def evaluate(
        self, corpus: Corpus, options: ReadOptions | None = None, *, given: Given = "tags"
    ) -> Score:
        """Chunk labelled text, and score the result against its labels as `score` does.

        Args:
            corpus: A path, an open file, or `Sentence` objects.
            options: How to read a file. The default is the chunker's own.
            given: What the chunker may see: the "tags" and all else that the text has, only its
                "tokens", or only its running "text", which the chunker then cuts for itself.
        """
        gold = self._gold(corpus, options)
        result = score_given(gold, self.chunk_all, given, options or self.options)
        types = [name for name, part in result.types.items() if part.gold]
        self._decoder.counts.lexicon.require_common_type(types)
        return result

    def explain(self, sentence: Sentence) -> Explanation:
        """Chunk a sentence, and list every force behind each of its phrases and gaps.

        Returns:
            An explanation with the chunked `sentence`, its `score`, `as_dict()` and the `decisions`
            from left to right. Each has its `outcome`, its `score`, the `contributions` that add up
            to that, and its `margin` over the nearest `rival`. `write_html` shows them as a page.
        """
        ((_, text),) = self._texts([sentence], None)
        with self._lock:
            return explain(self._decoder, text)

    def _read(self, corpus: Corpus, options: ReadOptions | None = None) -> Iterator[Sentence]:
        return stream(corpus, options or self.options, labelled=False, vocabulary=self._vocabulary)

    def _gold(self, corpus: Corpus, options: ReadOptions | None) -> Iterator[Sentence]:
        """Labelled sentences, without the phrases of types that training was told to ignore."""
        sentences = stream(corpus, options or self.options, labelled=True)
        return (only_types(sentence, self.types) for sentence in sentences)

    @property
    def _model(self) -> Model:
        return self._parts._replace(options=self.options, tuning=self.tuning, types=self.types)

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        """The training words, by which running text is split as the training text was."""
        sentences = chain(self._tagger.sentences, self._tagger.tagged_text)
        return Vocabulary.of(sentences, self._parts.cuts)

    def _texts(
        self, corpus: Corpus, options: ReadOptions | None
    ) -> Iterator[tuple[list[Sentence], Text]]:
        """Yield batches of sentences, each with the text that the forces see."""
        sentences = self._read(corpus, options)
        lexicon, advisor = self._decoder.counts.lexicon, self._parts.advisor
        for batch in batches(sentences, min(_BATCH, _BATCH_LINKS // len(lexicon.types) ** 2)):
            if advisor is None:
                yield batch, Text(self._tagger.prepare(batch), lexicon)
                continue
            given = iter(batch)
            for text in advisor.texts(batch, self._tagger, lexicon):
                yield list(islice(given, len(text.sentences))), text


def _restored(text: str) -> Chunker:
    return Chunker(from_json(text))
