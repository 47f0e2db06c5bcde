"""A sentence and its phrases."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from numbers import Integral
from operator import itemgetter
from typing import Any, NamedTuple

import attrs

from swarmkit import SwarmkitError

Columns = tuple[tuple[str, ...], ...]


def _position(value: int) -> int:
    """Turn numpy's integers into Python's, which JSON can hold."""
    return int(value) if isinstance(value, Integral) else value


@attrs.frozen
class Phrase:
    """A run of tokens in a sentence, with its type.

    Attributes:
        start: The position of its first token, from 0.
        end: The position after its last token.
        type: A name such as "NP". Bare B and I labels give "".

    >>> from swarmkit_arg import Phrase
    >>> phrase = Phrase(0, 2, "NP")
    >>> ["The", "kettle", "boils"][phrase.start : phrase.end]
    ['The', 'kettle']
    """

    start: int = attrs.field(converter=_position)
    end: int = attrs.field(converter=_position)
    type: str

    def __attrs_post_init__(self) -> None:
        if not all(map(isinstance, (self.start, self.end, self.type), (int, int, str))):
            raise SwarmkitError(f"A phrase takes two whole numbers and a string, not {self!r:.80}.")


# The same few spans recur, and finding a frozen object is far quicker than making one.
shared_phrase = lru_cache(maxsize=8192)(Phrase)


class ConlluBlock(NamedTuple):
    """A sentence as its CoNLL-U file has it."""

    names: tuple[str, ...]  # of the fields
    rows: list[tuple[str, ...]]  # with range rows, empty nodes, and comments as rows of one field
    words: list[int]  # which of the rows are words


class Contraction(NamedTuple):
    """Words that are written as one, as the French "de le" is written "du"."""

    start: int
    end: int
    form: str


class Layout(NamedTuple):
    """How a file sets its sentences out, so that more can be written to match."""

    format: str = "columns"
    delimiter: str = ""  # between columns, or between a word and its tag
    header: tuple[str, ...] = ()
    row: tuple[str, ...] = ()  # a template for each cell, such as "{word}" or "_"
    encoding: str = "utf-8"
    skip_lines: int = 0
    path: str = ""


def listed(values: Any, kind: type, name: str) -> tuple[Any, ...]:
    """Return a caller's list as a tuple, if each of its items is of the right kind."""
    if isinstance(values, str | bytes | dict | set) or not hasattr(values, "__iter__"):
        raise SwarmkitError(f"The {name} must be a list, not {values!r:.60}.")
    items = tuple(values)
    for found in set(map(type, items)):
        if not issubclass(found, kind):
            value = next(value for value in items if type(value) is found)
            wanted = f"{'an' if kind.__name__[0] in 'AEIOU' else 'a'} {kind.__name__}"
            raise SwarmkitError(f"Each of the {name} must be {wanted}, but one is {value!r:.60}.")
    return items


def _words(values: Iterable[str]) -> tuple[str, ...]:
    return listed(values, str, "words")


def _tags(values: Iterable[str] | None) -> tuple[str, ...] | None:
    return None if values is None else listed(values, str, "tags")


def _phrases(values: Iterable[Phrase] | None) -> tuple[Phrase, ...] | None:
    return None if values is None else listed(values, Phrase, "phrases")


def _features(values: Iterable[Mapping[str, str]] | None) -> tuple[Mapping[str, str], ...] | None:
    if values is None:
        return None
    values = listed(values, Mapping, "tokens' features")
    listed(chain(*values, *[each.values() for each in values]), str, "features' names and values")
    return values


def _extras(values: Iterable[Iterable[str]]) -> Columns:
    return tuple(listed(column, str, "extra cells") for column in listed(values, object, "extras"))


@attrs.frozen
class Sentence:
    """Words, with their tags and phrases where those are known.

    Attributes:
        words: The tokens.
        tags: A part-of-speech tag for each word, from any tag set. None if it is untagged.
        phrases: In order, without the tokens labelled O. None if the sentence is unlabelled.
        coarse: The UPOS tags, where the file has them.
        features: Each token's morphology, such as {"Case": "Nom"}, where the file has it.
        extras: A table's columns, from left to right, other than its row numbers, words, tags and
            labels. A lemma or a word's gender may be one.
        confidence: For each phrase, the chunker's probability that it is right, if asked for.
        contractions: The `start`, `end` and written `form` of words that are written as one.
        columns: The input's own columns, each as long as the sentence.
        separator: What goes between columns when they are written.
        conllu: The input's own rows, if it was CoNLL-U, so that they can be written back.
        layout: The path and the format of the file that it was read from.

    >>> from swarmkit_arg import Phrase, Sentence
    >>> Sentence(["The", "kettle", "boils"], ["DT", "NN", "VBZ"], [Phrase(0, 2, "NP")]).labels
    ('B-NP', 'I-NP', 'O')
    """

    words: tuple[str, ...] = attrs.field(converter=_words)
    tags: tuple[str, ...] | None = attrs.field(default=None, converter=_tags)
    phrases: tuple[Phrase, ...] | None = attrs.field(default=None, converter=_phrases)
    coarse: tuple[str, ...] | None = attrs.field(default=None, converter=_tags)
    features: tuple[Mapping[str, str], ...] | None = attrs.field(
        default=None, converter=_features, hash=False, repr=False
    )
    extras: Columns = attrs.field(default=(), converter=_extras, eq=False, repr=False, kw_only=True)
    confidence: tuple[float, ...] | None = attrs.field(
        default=None, eq=False, repr=False, kw_only=True
    )
    contractions: tuple[Contraction, ...] = attrs.field(
        default=(), eq=False, repr=False, kw_only=True
    )
    columns: Columns = attrs.field(default=(), eq=False, repr=False, kw_only=True)
    separator: str = attrs.field(default="\t", eq=False, repr=False, kw_only=True)
    conllu: ConlluBlock | None = attrs.field(default=None, eq=False, repr=False, kw_only=True)
    layout: Layout | None = attrs.field(default=None, eq=False, repr=False, kw_only=True)

    def __attrs_post_init__(self) -> None:
        size = len(self.words)
        per_token = [("tags", self.tags), ("coarse", self.coarse), ("features", self.features)]
        for name, values in per_token + [("extras", column) for column in self.extras]:
            if values is not None and len(values) != size:
                raise SwarmkitError(f"A sentence has {size} words, but {len(values)} in `{name}`.")
        end = 0
        for phrase in self.phrases or ():
            if not end <= phrase.start < phrase.end <= size:
                raise SwarmkitError(
                    f"{phrase} is empty, overlaps the phrase before it, "
                    f"or lies outside the sentence's {size} words."
                )
            end = phrase.end
        if self.confidence is not None and len(self.confidence) != len(self.phrases or ()):
            raise SwarmkitError("A sentence's `confidence` needs one number for each phrase.")

    def __len__(self) -> int:
        return len(self.words)

    @property
    def labels(self) -> tuple[str, ...]:
        """The phrases as one IOB2 label a token."""
        if self.phrases is None:
            raise SwarmkitError("The sentence has no chunk labels.")
        return iob2(self.phrases, len(self))


Parsed = tuple[Sequence[int], Sentence]  # with the line of each token
_SLOTS = [(f.name, getattr(Sentence, f.name).__set__, f.default) for f in attrs.fields(Sentence)]


def unchecked(**fields: object) -> Sentence:
    """Make a sentence of fields that are known to fit, which saves checking them."""
    sentence = object.__new__(Sentence)
    for name, put, default in _SLOTS:
        put(sentence, fields.get(name, default))
    return sentence


def replaced(sentence: Sentence, **fields: object) -> Sentence:
    """Copy a sentence with some other fields, which are not checked either."""
    copy = object.__new__(Sentence)
    for name, put, _ in _SLOTS:
        put(copy, fields[name] if name in fields else getattr(sentence, name))
    return copy


def with_phrases(
    sentence: Sentence, phrases: tuple[Phrase, ...], confidence: Sequence[float] | None = None
) -> Sentence:
    """Copy a sentence with other phrases, and without the confidence of the old ones."""
    sure = None if confidence is None else tuple(confidence)
    return replaced(sentence, phrases=phrases, confidence=sure)


def in_columns(sentence: Sentence, labelled: bool = True) -> Sentence:
    """Give a sentence from a file with no columns those that its output should begin with."""
    phrases = sentence.phrases if labelled else None
    labels = () if phrases is None else sentence.labels
    columns = tuple(filter(None, (sentence.words, sentence.tags, labels)))
    return replaced(sentence, phrases=phrases, columns=columns if len(columns) > 1 else ())


def tags_of(sentence: Sentence) -> tuple[str, ...]:
    """The tags of a sentence that must have some."""
    if sentence.tags is None:
        raise SwarmkitError(f"The sentence {' '.join(sentence.words)!r:.60} has no tags.")
    return sentence.tags


def with_features(
    tags: Iterable[str], features: Iterable[Mapping[str, str]], names: Sequence[str]
) -> tuple[str, ...]:
    """Add the named features to each tag, as in NOUN|Case=Dat."""
    return tuple(
        "|".join([tag, *(f"{name}={known[name]}" for name in names if name in known)])
        for tag, known in zip(tags, features, strict=True)
    )


def chunks_of(sentence: Sentence) -> list[tuple[int, int, str | None]]:
    """The start, end and type of each phrase, and of each word outside them, whose type is None."""
    inside = [(phrase.start, phrase.end, phrase.type) for phrase in sentence.phrases or ()]
    outside = [(i, i + 1, None) for i, label in enumerate(sentence.labels) if label == "O"]
    return sorted([*inside, *outside], key=itemgetter(0))


def iob2(phrases: Iterable[Phrase], size: int) -> tuple[str, ...]:
    """Label `size` tokens: B opens each phrase, I continues it, O is outside."""
    labels = ["O"] * size
    for phrase in phrases:
        suffix = phrase.type and "-" + phrase.type
        labels[phrase.start] = "B" + suffix
        for position in range(phrase.start + 1, phrase.end):
            labels[position] = "I" + suffix
    return tuple(labels)
