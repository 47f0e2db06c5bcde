"""Fitting an encoder's heads, and cross-validating what a trained model should take from them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeVar

import numpy as np

from swarmkit import Array, SwarmkitError
from swarmkit.cli import progress_bar
from swarmkit_arg._chunker import Chunker
from swarmkit_arg._corpus.sentence import Sentence, tags_of
from swarmkit_arg._dataset import TUNING_FOLDS, folded
from swarmkit_arg._encoder.advisor import Advisor, chances, places
from swarmkit_arg._encoder.head import Head
from swarmkit_arg._encoder.network import Encoder
from swarmkit_arg._model import accuracy
from swarmkit_arg._model.counts import Counts
from swarmkit_arg._model.decoder import Decoder
from swarmkit_arg._model.text import Advice, Text, spread
from swarmkit_arg._model.tokens import only_types
from swarmkit_arg._tagger import MAX_TAGS, Tagger

MAX_TOKENS = 25_000  # of an even sample, which the heads learn from
# The range is wide, since the papers' forces can add up to thousands.
_WEIGHTS = (0.0, *(2.0**power for power in range(-3, 13)))

Sentences = Sequence[Sentence]
Notes = dict[str, Any]
_Item = TypeVar("_Item")


class _Use(NamedTuple):
    """One way to chunk: with the "given" tags, the model's "own" or the "encoder"'s."""

    tags: str
    weight: float


class Learner:
    """Adds an encoder to trained models. It reads each sentence once, for all of them."""

    def __init__(self, encoder: Encoder, tagged_text: Sentences, progress: bool) -> None:
        self._encoder, self._tagged_text, self._progress = encoder, tagged_text, progress
        self._read = cache(encoder.read)

    def add_to(
        self, chunker: Chunker, training: Sentences, dev: Sentences, test: Sentences = ()
    ) -> Chunker:
        """The chunker with what it should take from the encoder, and a record of why."""
        training, dev, test = (
            [only_types(each, chunker.types) for each in text] for text in (training, dev, test)
        )
        model = chunker._model
        advisor, cases = self._learn(model.decoder, training, _within(dev, MAX_TOKENS))
        notes = {"name": self._encoder.name, "revision": self._encoder.revision, "cases": cases}
        chunker = Chunker(model._replace(advisor=advisor))
        record = {**model.tuning, "encoder": notes}
        if advisor is not None and test:
            found = list(self._shown(chunker.chunk_all(test), len(test), "Chunking the test text"))
            record["figures"] = figures = accuracy.scores(accuracy.tally_sentences(test, found))
            step = {"step": "encoder added", "forces": len(model.decoder.weights.forces) + 1}
            record["steps"] = [*record["steps"], step | {"figures": figures}]
        chunker.tuning = record
        return chunker

    def _learn(
        self, decoder: Decoder, training: Sentences, dev: Sentences
    ) -> tuple[Advisor | None, dict[str, Notes]]:
        # A repeated sentence must not stand on both sides of a fold.
        sample = _within(list({each.words: each for each in training}.values()), MAX_TOKENS)
        if len(sample) < 2 and not dev:
            raise SwarmkitError("To check an encoder takes two training sentences, or --dev.")
        room = MAX_TOKENS - sum(len(each.tags or ()) for each in sample)
        extra = _within(self._tagged_text, room)
        texts = [*sample, *dev, *extra]
        for sentence in self._shown(texts, len(texts), "The encoder reads the text"):
            self._read(sentence.words)

        tags = {tag for each in (*training, *self._tagged_text) for tag in each.tags or ()}
        splits = [(sample, dev)] if dev else folded(sample, min(TUNING_FOLDS, len(sample)))
        tallies: dict[_Use, list[Array]] = defaultdict(list)
        for taught, held_out in self._shown(splits, len(splits), "Checking what the encoder adds"):
            hidden = set() if dev else {each.words for each in held_out}
            tagger = Tagger([s for s in training if s.words not in hidden], self._tagged_text)
            tag_head = self._tag_head([*taught, *extra]) if len(tags) <= MAX_TAGS else None
            ways = self._tagged_each_way(held_out, tagger, tag_head)
            for use, tally in self._tallies(decoder, tagger, self._label_head(taught), ways):
                tallies[use].append(tally)

        tagged, notes = _choose(tallies, "given")
        untagged, cases = tagged, {"tagged" if tags else "untagged": notes}
        if _Use("own", 0.0) in tallies:
            untagged, cases["untagged"] = _choose(tallies, "own", "encoder")
        if not (tagged.weight or untagged.weight or untagged.tags == "encoder"):
            return None, cases
        tag_head = self._tag_head([*sample, *extra]) if untagged.tags == "encoder" else None
        heads = self._label_head(sample), tag_head
        return Advisor(self._encoder, tagged.weight, untagged.weight, *heads), cases

    def _shown(self, items: Iterable[_Item], count: int, work: str) -> Iterator[_Item]:
        with progress_bar(count, self._progress) as update:
            update(0, work)
            for done, item in enumerate(items, 1):
                yield item
                update(done, work)

    def _label_head(self, text: Sentences) -> Head:
        return Head.fit((self._read(each.words) for each in text), map(places, text))

    def _tag_head(self, text: Sentences) -> Head | None:
        tagged = [each for each in text if each.tags is not None]
        vectors = (self._read(each.words) for each in tagged)
        return Head.fit(vectors, map(tags_of, tagged)) if tagged else None

    def _tagged_each_way(
        self, text: Sentences, tagger: Tagger, head: Head | None
    ) -> dict[str, Sentences]:
        ways: dict[str, Sentences] = {"given": tagger.prepare(text)}
        bare = [Sentence(each.words, None, each.phrases) for each in text]
        if head is not None:
            ways["own"] = tagger.prepare(bare)
            ways["encoder"] = [tagger.tag(each, head.best(self._read(each.words))) for each in bare]
        return ways

    def _tallies(
        self, trained: Decoder, tagger: Tagger, head: Head, ways: Mapping[str, Sentences]
    ) -> Iterator[tuple[_Use, Array]]:
        """How each use chunks held-out text, with the counts of the tagger's sentences alone."""
        counts = Counts(tagger.sentences, trained.counts.lexicon.coarse)
        decoder = Decoder(counts, trained.weights, trained.phi)
        found = chances(head, [self._read(each.words) for each in ways["given"]], counts.lexicon)
        for tags, sentences in ways.items():
            for weight in _WEIGHTS:
                advice = Advice(self._encoder.name, weight, found) if weight else None
                text = Text(sentences, counts.lexicon, advice)
                yield _Use(tags, weight), accuracy.tally(text, decoder.decode(text))


def _within(text: Sentences, tokens: int) -> list[Sentence]:
    return spread(text, tokens) if text and tokens > 0 else []


def _choose(parts: Mapping[_Use, list[Array]], *tags: str) -> tuple[_Use, Notes]:
    """The best use with any of these tags, and notes on it. The first tags need no encoder.

    An encoder is slow, so it must gain more than the standard error of that gain.
    """
    phrases = {use: np.concatenate(parts[use])[:, 0] for use in parts if use.tags in tags}
    f1 = {use: float(accuracy.f1(counts.sum(axis=0))) for use, counts in phrases.items()}
    plain, best = _Use(tags[0], 0.0), max(f1, key=f1.__getitem__)
    gain, error = accuracy.gain(phrases[plain], phrases[best])
    chosen = best if gain > error else plain
    return chosen, {**chosen._asdict(), "f1_without": f1[plain], "f1_with": f1[best]}
