"""The texts of one training: read, tagged, checked and counted."""

import threading
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from numbers import Integral

import numpy as np

from swarmkit import Array, SwarmkitError, unknown_name
from swarmkit_arg._choices import Coarse, Phi, names_in
from swarmkit_arg._chunker import Chunker
from swarmkit_arg._corpus.cuts import Cuts
from swarmkit_arg._corpus.sentence import Sentence
from swarmkit_arg._corpus.source import ReadOptions
from swarmkit_arg._inputs import SAMPLE, Corpora, Corpus, gather, require_one_tag_set
from swarmkit_arg._model import accuracy
from swarmkit_arg._model.counts import Counts
from swarmkit_arg._model.decoder import Decoder
from swarmkit_arg._model.forces import Weights
from swarmkit_arg._model.text import Text, batches, spread, stretches
from swarmkit_arg._model.tokens import only_types
from swarmkit_arg._model_file import Model
from swarmkit_arg._tagger import Tagger

TUNING_TOKENS = (10_000, 40_000)  # as many as there are training tokens, within these
TUNING_FOLDS, MAX_FOLDS = 5, 20

_LONG_SENTENCE = 300  # tokens
_MANY_TAGS = 50
_BATCH, _TUNING_BATCH = 8_000, 2_000  # tokens at a time, of any text and of a fold


class Dataset:
    """Training, development and test sentences, ready for any weights.

    Attributes:
        tuning: The sentences that weights are tuned on.
        folds: The same, in stretches for cross-validation.
        leave_out: Whether they are training sentences, which must not see their own counts.
    """

    def __init__(
        self,
        training: Sequence[Sentence],
        dev: Sequence[Sentence] = (),
        test: Sequence[Sentence] = (),
        tagged_text: Sequence[Sentence] = (),
        types: tuple[str, ...] = (),
        coarse: Coarse | None = None,
    ) -> None:
        self.types, self.leave_out = types, not dev
        self.lock = threading.RLock()  # counts and texts fill caches as they are used
        self.tagger = Tagger([only_types(each, types) for each in training], tagged_text)
        self.counts = Counts(self.tagger.sentences, coarse)
        self.dev, self.test = (
            self.tagger.prepare([only_types(each, types) for each in text]) for text in (dev, test)
        )
        size = int(np.clip(self.counts.text.size, *TUNING_TOKENS))
        self.tuning = spread(self.dev or self.tagger.sentences, size)
        self.folds = stretches(self.tuning, min(TUNING_FOLDS, len(self.tuning)))

    def without_each_fold(self) -> Iterator[list[Sentence]]:
        """The rest of the tuning text, for each fold. A lone sentence has to stand for its rest."""
        return (_without(self.folds, i) or self.tuning for i in range(len(self.folds)))

    def check(self, attributes: Iterable[str] = ()) -> None:
        """Refuse texts that do not fit each other, or lack attributes that forces read."""
        lexicon, seen = self.counts.lexicon, {each.words for each in self.tagger.sentences}
        lexicon.require_annotations(attributes)
        for role, text in {"development": self.dev, "test": self.test}.items():
            types = (phrase.type for sentence in text for phrase in sentence.phrases or ())
            lexicon.require_common_type(types)
            if 2 * (repeats := sum(sentence.words in seen for sentence in text)) > len(text):
                harm = "its score is too high" if role == "test" else "tuning on it overfits"
                share = f"{repeats / len(text):.0%} of the {role} text's sentences"
                warnings.warn(f"{share} are training sentences, so {harm}.", stacklevel=3)

    def figures(self, weights: Weights, phi: Phi) -> dict[str, float]:
        """Chunk and boundary scores on the test text, if there is one."""
        if not self.test:
            return {}
        return accuracy.scores(self._tally(self._test_texts, weights, phi, leave_out=False))

    def tally(self, sentences: Sequence[Sentence], weights: Weights, phi: Phi) -> Array:
        """As `accuracy.tally`, for some of the sentences that the weights are tuned on."""
        return self._tally(self.texts(sentences, _TUNING_BATCH), weights, phi, self.leave_out)

    def texts(self, sentences: Sequence[Sentence], tokens: int = _BATCH) -> list[Text]:
        """Tagged sentences as the forces see them, in batches of about so many tokens."""
        return [Text(batch, self.counts.lexicon) for batch in batches(sentences, tokens)]

    def chunker(
        self, weights: Weights, phi: Phi, options: ReadOptions, tuning: Mapping[str, object]
    ) -> Chunker:
        reading = ReadOptions(tags=options.tags, features=options.features)
        cuts = Cuts.learn([*self.tagger.sentences, *self.tagger.tagged_text])
        with self.lock:
            decoder = Decoder(self.counts, weights, phi)
            return Chunker(Model(decoder, reading, tuning, self.tagger, self.types, cuts))

    def _tally(self, texts: Iterable[Text], weights: Weights, phi: Phi, leave_out: bool) -> Array:
        with self.lock:
            decoder = Decoder(self.counts, weights, phi)
            tallies = [accuracy.tally(text, decoder.decode(text, leave_out)) for text in texts]
        return np.concatenate(tallies)

    @cached_property
    def _test_texts(self) -> list[Text]:
        return self.texts(self.test)


def read_texts(
    training: Corpora | None,
    dev: Corpus | None,
    test: Corpus | None,
    options: ReadOptions,
    first: int,
    sentences: int | None,
) -> tuple[list[Sentence], list[Sentence], list[Sentence]]:
    """Read the three labelled texts. With no training text, the embedded sample stands in."""
    if training is None:
        learnt = gather(SAMPLE / "train.txt", None, "training", first, sentences)
    else:
        learnt = gather(training, options, "training", first, sentences)
    _require_learnable(learnt)
    tuning = [] if dev is None else gather(dev, options, "development")
    if test is not None:
        return learnt, tuning, gather(test, options, "test")
    return learnt, tuning, gather(SAMPLE / "test.txt", None, "test") if training is None else []


def read_tagged_text(
    corpus: Corpus | None, options: ReadOptions | None, training: Sequence[Sentence]
) -> list[Sentence]:
    sentences = [] if corpus is None else gather(corpus, options, "tagged", labelled=False)
    if any(sentence.tags is None for sentence in sentences):
        raise SwarmkitError("The text given as --tagged-text must have a tag for every word.")
    require_one_tag_set(training, sentences)
    return sentences


def chosen_types(
    names: str | Iterable[str] | None, training: Sequence[Sentence]
) -> tuple[str, ...]:
    """Read phrase types, given as a list or with commas between them. None stands for all."""
    types = sorted(set(names_in(names or (), ",")))
    known = {phrase.type for sentence in training for phrase in sentence.phrases or ()}
    for name in types:
        if name not in known:
            raise unknown_name("phrase type", name, sorted(known))
    return tuple(types)


def folded(
    sentences: Sequence[Sentence], folds: int
) -> list[tuple[list[Sentence], list[Sentence]]]:
    """Cut a text into stretches, and pair the rest of the text with each of them.

    Neighbouring sentences share names and topics, so shuffling them would flatter a chunker.
    """
    if not isinstance(folds, Integral) or not 2 <= folds <= min(MAX_FOLDS, len(sentences)):
        raise SwarmkitError(
            f"--folds takes 2 to {MAX_FOLDS}, and no more than the text's {len(sentences):,} "
            f"sentences, not {folds!r:.40}."
        )
    parts = stretches(sentences, folds)
    return [(_without(parts, i), parts[i]) for i in range(folds)]


def _without(parts: Sequence[Sequence[Sentence]], index: int) -> list[Sentence]:
    return [*chain(*parts[:index], *parts[index + 1 :])]


def _require_learnable(sentences: Sequence[Sentence]) -> None:
    """Refuse a training text that was plainly read in another way than its user meant."""
    if not any(sentence.phrases for sentence in sentences):
        raise SwarmkitError("The training text has no phrase to learn from. See --label-column.")
    words = {word for sentence in sentences for word in sentence.words}
    tags = {tag for sentence in sentences for tag in sentence.tags or ()}
    if len(tags) > max(2 * len(words), _MANY_TAGS):
        raise SwarmkitError(
            f"The training text has {len(tags):,} different tags but only {len(words):,} different "
            "words. Are the two swapped? See --word-column and --tag-column."
        )
    if (longest := max(map(len, sentences))) > max(sum(map(len, sentences)) / 2, _LONG_SENTENCE):
        raise SwarmkitError(
            f"One sentence has {longest:,} tokens, most of the training text. "
            "Are the breaks between sentences missing?"
        )
