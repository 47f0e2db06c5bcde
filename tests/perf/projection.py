"""Measure `arg project` on the PUD treebanks, and print the table of docs/arg-projection.md.

    python tests/perf/projection.py

The corpora are looked for in $SWARMKIT_DATA.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import attrs
import numpy as np
from arg import default, read, split

import swarmkit_arg

LANGUAGES = ("French", "Russian", "Hindi")


def untyped(sentences):
    return [[label[0] for label in sentence.labels] for sentence in sentences]


def f1(chunker, gold):
    """Chunk F1 in per cent, without and with the types."""
    predicted = list(chunker.chunk_all(gold))
    without = swarmkit_arg.score(untyped(gold), untyped(predicted))
    return 100 * without.f1, 100 * swarmkit_arg.score(gold, predicted).f1


def main():
    english = read("ud-english/en_pud-ud-test.conllu")[:200]
    direct, columns = swarmkit_arg.train(english), []
    for name in LANGUAGES:
        training, test = split(name)
        unlabelled = [attrs.evolve(sentence, phrases=None) for sentence in training]
        projected = swarmkit_arg.train(swarmkit_arg.project(english, unlabelled))
        columns.append([f1(chunker, test) for chunker in (direct, projected, default(name))])

    print("\nChunk F1, untyped / typed\n")
    print(f"| trained on | {' | '.join(LANGUAGES)} | mean |\n|---|--:|--:|--:|--:|")
    rows = ("English, used directly", "projected phrases", "the language's own phrases")
    for row, scores in zip(rows, np.swapaxes(columns, 0, 1), strict=True):
        cells = [f"{a:.1f} / {b:.1f}" for a, b in (*scores, scores.mean(axis=0))]
        print(f"| {row} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
