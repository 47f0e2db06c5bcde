"""ARG beside its rivals, each given the same text."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from numbers import Integral

import attrs
import numpy as np

from swarmkit import Array, SwarmkitError
from swarmkit_arg._chunker import Chunker
from swarmkit_arg._corpus.cuts import Cuts
from swarmkit_arg._corpus.sentence import Phrase, Sentence, chunks_of, replaced, with_phrases
from swarmkit_arg._corpus.source import ReadOptions
from swarmkit_arg._corpus.text import Vocabulary
from swarmkit_arg._dataset import Dataset, chosen_types, folded, read_tagged_text
from swarmkit_arg._inputs import Corpora, Corpus, gather, require_one_reader
from swarmkit_arg._model import accuracy
from swarmkit_arg._rivals import CRF_KINDS, Crf, Tem
from swarmkit_arg._tagger import Tagger
from swarmkit_arg._training import train
from swarmkit_arg._tuning.judge import Judge, as_judge

DEFAULT = "ARG auto"  # what `train` gives with no options
CONTROL = "random"


@attrs.frozen(kw_only=True)
class Contender:
    """One chunker's row of a comparison. Scores are between 0 and 1, and times are CPU time.

    Scores against labels are NaN if the test text has none.

    Attributes:
        difference_from_default: Its chunk F1 less that of "ARG auto".
        interval_from_default: The 95% paired bootstrap interval of that, over test sentences.
        judge: The judge's score of its output, if there was a judge.
        phrases: How many it found.
    """

    name: str
    chunk_f1: float
    chunk_precision: float
    chunk_recall: float
    boundary_f1: float
    boundary_precision: float
    boundary_recall: float
    training_seconds: float
    tokens_per_second: float
    difference_from_default: float
    interval_from_default: tuple[float, float]
    judge: float | None
    phrases: int


@attrs.define
class _Trial:
    """What one chunker found in all the test text, and the seconds that it took."""

    found: list[Sentence] = attrs.Factory(list)
    training: float = 0.0
    chunking: float = 0.0


def compare(
    training: Corpora,
    test: Corpus | None = None,
    *,
    first: int = 0,
    sentences: int | None = None,
    options: ReadOptions | None = None,
    seed: int = 0,
    folds: int | None = None,
    types: str | Iterable[str] | None = None,
    tagged_text: Corpus | None = None,
    judge: str | Judge | None = None,
) -> list[Contender]:
    """Train ARG in five forms, TEM and four CRFs on the same sentences, and score them all.

    TEM is the template matcher that came before ARG. Untagged text gets the same tags for every
    chunker, and a CRF on the words alone joins in. Differences in chunk F1 have a 95% interval
    from a paired bootstrap over the test sentences (Koehn, 2004).

    Args:
        training: Chunked text: a path, an open file, a list of those, or `Sentence` objects.
        test: Chunked text to score on.
        first: How many training sentences to skip.
        sentences: How many training sentences then to use. The default is all.
        options: How to read the files.
        seed: For the searches, the bootstrap and the control.
        folds: In place of `test`, cut the training text into so many parts, and test on each.
        types: The phrase types to learn and score, such as "NP". The default is all.
        tagged_text: More tagged sentences, which need no phrases, for the tagger.
        judge: A function or a command that scores chunked sentences, as for `train`. With one,
            `test` needs no labels, and the row "random" is a control: it has the phrases of
            "ARG auto", moved to random places in their sentences.

    Returns:
        A row for each chunker, with its `name`; `chunk_f1`, `chunk_precision`, `chunk_recall` and
        the same for `boundary`; `difference_from_default` and `interval_from_default`, against
        what `train` gives; `training_seconds`, `tokens_per_second`, `judge` and `phrases`.

    >>> import io
    >>> from swarmkit_arg import compare
    >>> training, test = io.StringIO("[NP the/DT kettle/NN]"), io.StringIO("[NP a/DT cup/NN]")
    >>> {row.name: row.chunk_f1 for row in compare(training, test)}["ARG auto"]
    1.0
    """
    require_one_reader(training, test, tagged_text)
    if not isinstance(seed, Integral) or seed < 0:
        raise SwarmkitError(f"The seed must be a whole number of at least 0, not {seed!r:.40}.")
    if (test is None) == (folds is None):
        raise SwarmkitError("Give either a text to test on, or --folds to cross-validate.")
    scorer = None if judge is None else as_judge(judge)
    learnt = gather(training, options, "training", first, sentences)
    kept, tagged = chosen_types(types, learnt), read_tagged_text(tagged_text, options, learnt)
    if test is None:
        scored, splits = learnt, folded(learnt, folds or 0)
    else:
        vocabulary = Vocabulary.of([*learnt, *tagged], Cuts.learn([*learnt, *tagged]))
        scored = gather(test, options, "test", labelled=not scorer, vocabulary=vocabulary)
        splits = [(learnt, scored)]

    untagged = any(sentence.tags is None for sentence in (*learnt, *scored))
    trials, gold = defaultdict[str, _Trial](_Trial), list[Sentence]()
    for rest, part in splits:
        data = Dataset(rest, test=part, tagged_text=tagged, types=kept)
        if test is not None:
            data.check()
        gold += data.test
        for name, build in _builders(data.tagger, seed, untagged).items():
            trial, started = trials[name], time.process_time()
            chunker = build()
            trained = time.process_time()
            found = list(chunker.chunk_all(data.test))
            trial.training += (trained - started) / len(splits)
            trial.chunking += time.process_time() - trained
            trial.found += map(data.tagger.as_given, found, part)
    if scorer is not None:
        trials[CONTROL] = attrs.evolve(trials[DEFAULT], found=shuffled(trials[DEFAULT].found, seed))
    return list(_rows(trials, gold, scorer, seed))


def shuffled(sentences: Iterable[Sentence], seed: int) -> list[Sentence]:
    """Keep the lengths and the types of each sentence's phrases, but not their places."""
    rng, results = np.random.default_rng(seed), []
    for sentence in sentences:
        chunks, phrases, place = chunks_of(sentence), [], 0
        rng.shuffle(chunks)
        for start, end, kind in chunks:
            if kind is not None:
                phrases.append(Phrase(place, place + end - start, kind))
            place += end - start
        results.append(with_phrases(sentence, tuple(phrases)))
    return results


def _builders(
    tagger: Tagger, seed: int, untagged: bool
) -> dict[str, Callable[[], Chunker | Tem | Crf]]:
    """For each chunker, what trains it on the tagger's sentences."""
    arg = partial(train, tagger.sentences)
    if tagger.invents_tags:  # `train` invents the same ones, but would take these for real tags
        arg = partial(train, [replaced(each, tags=None) for each in tagger.sentences])
    crfs = [kind for kind in CRF_KINDS if untagged or kind != "words"]
    return {
        "ARG rich": partial(arg, forces="rich", seed=seed),
        "ARG paper": partial(arg, forces="paper", seed=seed),
        "ARG manual": partial(arg, forces="paper", weights="manual"),
        "TEM": partial(Tem, tagger.sentences),
        **{f"CRF {kind}": partial(Crf, tagger.sentences, kind) for kind in crfs},
        "ARG rich untuned": partial(arg, forces="rich", weights="manual"),
        DEFAULT: partial(arg, seed=seed),
    }


def _rows(
    trials: dict[str, _Trial], gold: Sequence[Sentence], judge: Judge | None, seed: int
) -> Iterator[Contender]:
    tallies = np.stack([accuracy.tally_sentences(gold, t.found) for t in trials.values()], axis=1)
    if any(sentence.phrases is None for sentence in gold):
        tallies[:] = math.nan
    differences, bounds = paired_bootstrap(tallies[:, :, 0], seed, list(trials).index(DEFAULT))
    for i, (name, trial) in enumerate(trials.items()):
        yield Contender(
            name=name,
            training_seconds=trial.training,
            # Some systems' clocks tick too slowly to time a few sentences.
            tokens_per_second=sum(map(len, gold)) / max(trial.chunking, 1e-6),
            difference_from_default=float(differences[i]),
            interval_from_default=tuple(bounds[:, i].tolist()),
            judge=None if judge is None else judge(trial.found),
            phrases=sum(len(sentence.phrases or ()) for sentence in trial.found),
            **accuracy.scores(tallies[:, i]),
        )


def paired_bootstrap(counts: Array, seed: int, reference: int = 0) -> tuple[Array, Array]:
    """Each chunker's F1 less the reference's, (chunkers,), and its 95% interval, (2, chunkers).

    `counts` is (sentences, chunkers, 3). Every chunker is scored on the same resampled sentences.
    """
    scores, whole = accuracy.resampled_f1(counts, seed), accuracy.f1(counts.sum(axis=0))
    bounds = np.percentile(scores - scores[:, reference, None], [2.5, 97.5], axis=0)
    return whole - whole[reference], bounds
