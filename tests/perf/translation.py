"""Translate English PUD into French phrase by phrase, and print the table of docs/papers.md.

    python tests/perf/translation.py CACHE

CACHE is a file for the translations, so that a second run translates nothing. The corpora are
looked for in $SWARMKIT_DATA. It needs transformers and torch, and downloads t5-small.
"""

import math
import os
import sys
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "docs" / "judges"))

import attrs  # noqa: E402
import numpy as np  # noqa: E402
import translate  # noqa: E402
from nltk.translate.nist_score import corpus_nist, nist_length_penalty  # noqa: E402
from nltk.util import everygrams  # noqa: E402

from swarmkit import minimize  # noqa: E402
from swarmkit_arg import ArgProblem, Phrase, read_corpus, score, train  # noqa: E402
from swarmkit_arg._comparison import shuffled  # noqa: E402
from swarmkit_arg._rivals import Crf, Tem  # noqa: E402

DATA = Path(os.environ.get("SWARMKIT_DATA", ROOT.parent / "shared" / "data"))
ENGLISH, FRENCH = DATA / "ud-english/en_pud-ud-test.conllu", DATA / "ud-pud/fr_pud-ud-test.conllu"
TRAINING, JUDGED, TEST = slice(200), slice(200, 250), slice(500, 1000)
RESAMPLES, NIST_ORDER, JUDGED_EVALS = 1000, 5, 100
DEFAULT = "ARG, default"


def tuned_as_in_the_papers():
    """The swarm's own weights, which `train` keeps only if cross-validation bears them out."""
    problem = ArgProblem(train=ENGLISH, sentences=TRAINING.stop, forces="paper")
    search = {"optimizer": "adpso", "hooks": ["tie-variables(until=0.2)"], "max_epochs": 500}
    return problem.chunker(minimize(problem, x0=problem.manual, seed=0, **search).x)


def chunked(training, test, **judged):
    models = {
        DEFAULT: train(training, seed=0),
        "ARG, default, tuned on BLEU": train(training, seed=0, max_evals=JUDGED_EVALS, **judged),
        "ARG, the papers' forces, manual": train(training, forces="paper", weights="manual"),
        "ARG, the papers' forces, tuned": tuned_as_in_the_papers(),
        "CRF paper": Crf(training, "paper"),
        "CRF fair": Crf(training, "fair"),
        "TEM": Tem(training),
    }
    found = {name: list(model.chunk_all(test)) for name, model in models.items()}
    whole = [attrs.evolve(each, phrases=[Phrase(0, len(each), "S")]) for each in test]
    return found | {
        "gold phrases": test,
        "random": shuffled(found[DEFAULT], 0),
        "whole sentences": whole,
    }


def bleu_of_sums(outputs, references):
    """Each sentence's counts, and the function that gives BLEU from a sum of them."""
    metric = translate.BLEU(lowercase=True, effective_order=True)
    scores = map(metric.sentence_score, outputs, ([each] for each in references))
    counts = np.array([[*s.counts, *s.totals, s.sys_len, s.ref_len] for s in scores])

    def bleu(sums):
        return metric.compute_bleu(list(sums[:4]), list(sums[4:8]), *sums[8:]).score

    whole = translate.METRIC.corpus_score(outputs, [references]).score
    assert math.isclose(bleu(counts.sum(axis=0)), whole)
    return counts, bleu


def nist_of_sums(outputs, references):
    """The same for NIST, which NLTK computes too slowly to resample.

    An n-gram's information comes from all the references, and is the same in each resample.
    """
    outputs, references = (
        [translate.METRIC.tokenizer(text.lower()).split() for text in side]
        for side in (outputs, references)
    )
    wanted = [Counter(everygrams(words, max_len=NIST_ORDER)) for words in references]
    seen = Counter(gram for each in wanted for gram in each.elements())
    seen[()] = sum(map(len, references))
    counts = np.zeros((len(outputs), 2, NIST_ORDER + 1))  # the last column has the two lengths
    for row, output, reference, right in zip(counts, outputs, references, wanted, strict=True):
        for gram, times in Counter(everygrams(output, max_len=NIST_ORDER)).items():
            information = math.log2(seen[gram[:-1]] / seen[gram]) if gram in right else 0
            row[:, len(gram) - 1] += information * min(times, right[gram]), times
        row[:, -1] = len(reference), len(output)

    def nist(sums):
        return (sums[0, :-1] / sums[1, :-1]).sum() * nist_length_penalty(*sums[:, -1])

    whole = corpus_nist([[each] for each in references], outputs, NIST_ORDER)
    assert math.isclose(nist(counts.sum(axis=0)), whole)
    return counts, nist


def resampled(counts, metric):
    """The score of the whole text, and then of each resample. All chunkers get the same ones."""
    size = len(counts)
    times = np.random.default_rng(0).multinomial(size, np.full(size, 1 / size), RESAMPLES)
    return np.array(
        [metric(sums) for sums in np.tensordot([np.ones(size, int), *times], counts, 1)]
    )


def with_interval(scores, style):
    low, high = np.percentile(scores[1:], [2.5, 97.5])
    return f"{scores[0]:{style}} ({low:{style}} to {high:{style}})".replace("-", "−")


def main(cache):
    english, translator = read_corpus(ENGLISH), translate.Translator(cache=cache)
    lines = translate.plain(FRENCH.read_text("utf-8")).split("\n")
    french = [line.removeprefix("# text = ") for line in lines if line.startswith("# text = ")]
    training, test = english[TRAINING], english[TEST]
    judge = translate.judge(french[JUDGED], translator)
    found = chunked(training, test, dev=english[JUDGED], judge=judge)

    print("| Phrases | number | chunk F1 | BLEU | NIST |\n|---|--:|--:|--:|--:|")
    scores = {}
    for name, sentences in found.items():
        outputs = translator(sentences)
        sums = (each(outputs, french[TEST]) for each in (bleu_of_sums, nist_of_sums))
        bleu, nist = scores[name] = np.array([resampled(*each) for each in sums])
        agreement = score(test, sentences)
        cells = [name, f"{agreement.predicted:,}", f"{100 * agreement.f1:.1f}"]
        print(
            "|", " | ".join([*cells, with_interval(bleu, ".1f"), with_interval(nist, ".2f")]), "|"
        )

    print("\n| Paired difference | BLEU | NIST |\n|---|--:|--:|")
    manual, tuned = (f"ARG, the papers' forces, {kind}" for kind in ("manual", "tuned"))
    pairs = [(tuned, manual), (tuned, "CRF paper"), (tuned, "TEM")]
    for first, second in pairs + [(DEFAULT, name) for name in scores if name != DEFAULT]:
        bleu, nist = scores[first] - scores[second]
        cells = [f"{first} less {second}", *(with_interval(x, "+.2f") for x in (bleu, nist))]
        print("|", " | ".join(cells), "|")


if __name__ == "__main__":
    if len(sys.argv) != 2 or not FRENCH.is_file():
        sys.exit(__doc__)
    main(sys.argv[1])
