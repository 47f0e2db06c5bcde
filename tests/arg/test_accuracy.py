"""Accuracy on the public corpora. tests/perf/arg.py measures the whole protocol."""

from itertools import islice

import numpy as np
import pytest

from swarmkit_arg import Sentence, read_corpus, score, train
from swarmkit_arg._corpus.reading import iter_corpus
from swarmkit_arg._rivals import Crf


@pytest.fixture(scope="module")
def conll(data):
    training = list(islice(iter_corpus(data / "conll2000" / "train.txt"), 4200))
    return training, read_corpus(data / "conll2000" / "test.txt")


def test_the_papers_forces_gain_from_tuning(conll):
    records = [
        train(conll[0][first : first + 200], test=conll[1], forces="paper", seed=0).tuning
        for first in range(0, 5000, 1000)
    ]
    manual, tuned = (
        np.mean([record[name]["chunk_f1"] for record in records])
        for name in ("manual_figures", "figures")
    )
    assert manual == pytest.approx(0.815, abs=0.003)
    assert tuned >= 0.823


@pytest.mark.parametrize(
    ("training", "test", "least"),
    [
        ("conll2000/train.txt", "conll2000/test.txt", 0.883),
        ("ud-greek/el_gud-ud-train.conllu", "ud-greek/el_gud-ud-test.conllu", 0.94),
        ("ud-english/en_ewt-ud-dev.conllu", "ud-english/en_pud-ud-test.conllu", 0.886),
    ],
)
def test_the_default_passes_a_crf_from_200_sentences(data, training, test, least):
    learned, gold = list(islice(iter_corpus(data / training), 200)), read_corpus(data / test)
    rival = score(gold, Crf(learned, "fair").chunk_all(gold)).f1
    assert train(learned, seed=0).evaluate(gold).f1 > max(rival, least)
    assert rival > least - 0.02


def test_in_hindi_tuning_pays_and_raw_text_beats_a_crf_on_words(data):
    sentences = read_corpus(data / "ud-pud/hi_pud-ud-test.conllu")
    learned, gold = sentences[:200], sentences[200:500]
    chunker = train(learned, test=gold, seed=0)
    tuned = chunker.tuning["figures"]["chunk_f1"]
    untuned = train(learned, weights="manual").evaluate(gold).f1
    assert tuned > max(untuned + 0.03, score(gold, Crf(learned, "fair").chunk_all(gold)).f1 + 0.01)
    raw = [Sentence(sentence.words, None, sentence.phrases) for sentence in gold]
    assert chunker.evaluate(raw).f1 > score(raw, Crf(learned, "words").chunk_all(raw)).f1 + 0.035
