"""From labelled sentences to a tuned chunker."""

import inspect
import os
from collections.abc import Iterable, Sequence
from typing import Any

import swarmkit
from swarmkit import SwarmkitError
from swarmkit_arg._choices import Coarse, Metric, Phi, Scale, Tying, chosen
from swarmkit_arg._chunker import Chunker
from swarmkit_arg._corpus.sentence import Sentence
from swarmkit_arg._corpus.source import ReadOptions, options_or_default
from swarmkit_arg._dataset import Dataset, chosen_types, folded, read_tagged_text, read_texts
from swarmkit_arg._encoder.network import Encoder
from swarmkit_arg._inputs import Corpora, Corpus, gather, require_one_reader
from swarmkit_arg._model import accuracy
from swarmkit_arg._model.forces import starting_weights
from swarmkit_arg._tuning.encoder import Learner
from swarmkit_arg._tuning.judge import Judge
from swarmkit_arg._tuning.tuner import SEARCH_OPTIONS, Recipe


def train(
    corpus: Corpora | None = None,
    *,
    dev: Corpus | None = None,
    test: Corpus | None = None,
    forces: str | Iterable[str] | None = None,
    max_forces: int | None = None,
    weights: Tying | None = None,
    phi: Phi | None = None,
    metric: Metric | None = None,
    scale: Scale | None = None,
    coarse: Coarse | None = None,
    first: int = 0,
    sentences: int | None = None,
    options: ReadOptions | None = None,
    types: str | Iterable[str] | None = None,
    tagged_text: Corpus | None = None,
    encoder: str | os.PathLike[str] | None = None,
    judge: str | Judge | None = None,
    phrase_tolerance: float | None = None,
    folds: int | None = None,
    **search: Any,
) -> Chunker:
    """Count a corpus, tune the forces' weights and return the chunker.

    With the default forces, the weights are first fitted to a softmax-margin loss (Gimpel and
    Smith, 2010), with an L2 strength that cross-validation chooses. Forward selection then keeps
    the best forces. With the forces "paper" the optimiser searches the whole range of the nine
    weights instead, as in Tambouratzis and Vassiliou (2019), and with "search" it searches the
    patterns of four such forces. The chunker's `tuning["steps"]` has the scores after each step.

    Args:
        corpus: A path, a stream, a list of those, or `Sentence` objects, tagged or not. With none,
            the embedded sample.
        dev: Text to tune on. With none, each training sentence is left out of the counts in turn.
        test: Held-out text, whose scores go into the chunker's `tuning["figures"]`.
        forces: "auto", "rich", "paper" or a pattern such as "gap: word[0] tag[1]", or a list of
            these, or else "search". The default is "auto", or "rich" where weights are tied or
            manual.
        max_forces: The most forces to keep. The default is 32 and your own patterns for "auto",
            4 for "search", and otherwise all.
        weights: "exact" tunes every weight, "surrogate" ties each force's two, "hybrid" ties them
            for the first fifth of the run, "newton" fits even gap forces by Newton's method, and
            "manual" tunes nothing.
        phi: How a count becomes a strength: 1, 2 or "log".
        metric: What to tune on. The default is "chunk-f1", or "f1" for gap forces alone.
        scale: The scale on which any search moves the weights.
        coarse: The coarse tag: "upos", "tag", or how many of the tag's first letters.
        first: How many training sentences to skip.
        sentences: How many training sentences then to use. The default is all.
        options: How to read the files.
        types: The phrase types to learn, such as "NP". Other phrases count as O.
        tagged_text: More tagged sentences, which need no phrases, for the model's tagger.
        encoder: A pretrained model's name on the Hugging Face Hub, or its folder. Its tags and its
            force are used where cross-validation shows a gain. It needs the extra `encoder`.
        judge: A function or a command that scores a list of chunked sentences, higher for better.
            It is given `dev`, which then needs no labels, and the weights are tuned on its score.
        phrase_tolerance: The share by which a judge may change the number of phrases. The default
            is 0.05, and `math.inf` sets no limit.
        folds: Also score the whole training by cross-validation, into `tuning["fold_figures"]`.
        **search: `seed`, `optimizer`, `hooks`, `plugins`, `max_evals`, `max_epochs`, `max_time`,
            `target`, `patience`, `callback` and `progress`, as in `swarmkit.minimize`.

    >>> from swarmkit_arg import Sentence, train
    >>> chunker = train(sentences=10, types="NP")
    >>> chunker.chunk(Sentence(["The", "kettle", "was", "full", "."])).labels
    ('B-NP', 'I-NP', 'O', 'O', 'O')
    """
    for name in search.keys() - SEARCH_OPTIONS:
        known = [*SEARCH_OPTIONS, *inspect.signature(train).parameters]
        raise swarmkit.unknown_name("option", name, known)
    recipe = Recipe(
        forces, max_forces, weights, phi, metric, scale, judge, phrase_tolerance, search
    )
    if judge is not None and folds is not None:
        raise SwarmkitError("--folds scores by the labels, so it cannot go with a judge.")
    if judge is not None and encoder is not None:
        raise SwarmkitError("--encoder is weighed by the labels, so it cannot go with a judge.")
    require_one_reader(corpus, dev, test, tagged_text)
    options, coarse = options_or_default(options), chosen("coarse", coarse, Coarse)

    judged: list[Sentence] = []
    if judge is not None and dev is not None:
        judged, dev = gather(dev, options, "judge's", labelled=False), None
    training, tuning, held_out = read_texts(corpus, dev, test, options, first, sentences)
    tagged, kept = read_tagged_text(tagged_text, options, training), chosen_types(types, training)
    splits = [] if folds is None else folded(training, folds)

    data = Dataset(training, tuning, held_out, tagged, kept, coarse)
    data.check(starting_weights(recipe.forces).attributes)
    learner = None
    if encoder is not None:  # loaded first, so that a wrong name costs no tuning
        learner = Learner(Encoder.find(encoder), tagged, bool(search.get("progress")))
    chunker = _learn(recipe, data, options, judged)
    if learner is not None:
        chunker = learner.add_to(chunker, training, tuning, held_out)
    if splits:
        found: list[Sentence] = []
        for rest, part in splits:
            fold = Dataset(rest, tuning, part, tagged, kept, coarse)
            trained = _learn(recipe, fold, options)
            if learner is not None:
                trained = learner.add_to(trained, rest, tuning)
            found += trained.chunk_all(part)
        figures = accuracy.scores(accuracy.tally_sentences(data.tagger.sentences, found))
        notes = {"seed": recipe.seed, "folds": len(splits), "fold_figures": figures}
        chunker.tuning = {**chunker.tuning, **notes}
    return chunker


def _learn(
    recipe: Recipe, data: Dataset, options: ReadOptions, judged: Sequence[Sentence] = ()
) -> Chunker:
    last, notes = recipe.tune(data, judged)
    steps = notes["steps"]
    record: dict[str, Any] = {
        "sentences": len(data.counts.text.sentences),
        "tokens": data.counts.text.size,
        "weights": len(last.weights.vector),
        "tuned_on": "left-out" if data.leave_out else "dev",
        **notes,
        "figures": steps[-1]["figures"] if data.test else {},
    }
    if len(steps) > 1:
        record["manual_figures"] = steps[0]["figures"] if data.test else {}
    if not data.test:
        record["tuning_figures"] = steps[-1]["figures"]
    return data.chunker(last.weights, last.phi, options, record)
