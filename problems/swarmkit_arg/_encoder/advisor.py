"""What a trained model takes from its encoder: tags for untagged sentences, and one more force."""

from collections.abc import Iterator, Sequence
from itertools import groupby, repeat

import attrs
import numpy as np

from swarmkit import Array, SwarmkitError
from swarmkit_arg._corpus.sentence import Sentence, chunks_of
from swarmkit_arg._encoder.head import Head
from swarmkit_arg._encoder.network import Encoder, Vectors
from swarmkit_arg._model.text import ALONE, FIRST, LAST, MIDDLE, Advice, Text, batches
from swarmkit_arg._model.tokens import Lexicon
from swarmkit_arg._tagger import Tagger

_LETTERS = {MIDDLE: "I", LAST: "E", FIRST: "B", ALONE: "S"}
_LEAST = -15.0  # the log probability of a label that the head rules out, or never saw
_BATCH = 1_000  # tokens: few, since the encoder is slow and output should keep coming


@attrs.frozen(eq=False)
class Advisor:
    """An encoder with its heads.

    Attributes:
        tagged: The force's weight in a sentence that came with tags.
        untagged: Its weight in any other, where the model's own forces deserve less trust.
        labels: The head behind the force, which gives each word's place in a phrase of a type.
        tags: The head that tags, or None to leave that to the model's own tagger.
    """

    encoder: Encoder
    tagged: float
    untagged: float
    labels: Head
    tags: Head | None

    def texts(self, batch: Sequence[Sentence], tagger: Tagger, lexicon: Lexicon) -> Iterator[Text]:
        """The sentences in order, as the forces are to see them, in texts of one weight each."""
        for has_tags, run in groupby(tagger.usable(batch), lambda each: each.tags is not None):
            weight, head = (self.tagged, None) if has_tags else (self.untagged, self.tags)
            for part in batches(run, _BATCH):
                vectors = list(map(self._read, part)) if weight or head else []
                tags = map(head.best, vectors) if head else repeat(None)
                advice = None
                if weight:
                    found = chances(self.labels, vectors, lexicon)
                    advice = Advice(self.encoder.name, weight, found)
                yield Text(list(map(tagger.tag, part, tags)), lexicon, advice)

    def _read(self, sentence: Sentence) -> Vectors:
        if not len(sentence):
            return np.zeros((0, self.labels.width), dtype=np.float32)
        vectors = self.encoder.read(sentence.words)
        if vectors.shape[1] != self.labels.width:
            raise SwarmkitError(
                f"The model was not trained with the encoder {self.encoder.name:.300}, which its "
                "file names. Put the name and the revision back, or train it again."
            )
        return vectors


def places(sentence: Sentence) -> list[str]:
    """Each word's label in the IOBES scheme."""
    return [
        _label(FIRST * (word == start) + LAST * (word == end - 1), kind)
        for start, end, kind in chunks_of(sentence)
        for word in range(start, end)
    ]


def chances(head: Head, vectors: Sequence[Vectors], lexicon: Lexicon) -> Array:
    """(tokens, outcomes): the head's log probability of each outcome of a token force."""
    known = np.concatenate(list(map(head.log_probabilities, vectors))).clip(min=_LEAST)
    columns = dict(zip(head.labels, known.T, strict=True))
    never = np.full(len(known), _LEAST)
    labels = [_label(place, kind) for place in sorted(_LETTERS) for kind in lexicon.types]
    return np.column_stack([columns.get(each, never) for each in labels])


def _label(place: int, kind: str | None) -> str:
    return "O" if kind is None else f"{_LETTERS[place]}-{kind}"
