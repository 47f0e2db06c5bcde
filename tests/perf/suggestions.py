"""Measure `arg suggest` against random sentences, and print the table of docs/arg-labelling.md.

    python tests/perf/suggestions.py [LANGUAGE]...

The corpora are looked for in $SWARMKIT_DATA. Each language takes seven trainings.
"""

import os
import sys

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import attrs
import numpy as np
from arg import LANGUAGES, default, read, split, table, with_means

import swarmkit_arg

SEEDS, TOKENS = range(5), 1000


def pool_of(language):
    """The development text that follows the 200 training sentences."""
    file, test = LANGUAGES[language]
    return read(file)[200 : None if test else 500]


def at_random(pool, seed):
    taken, left = [], TOKENS
    for index in np.random.default_rng(seed).permutation(len(pool)):
        if len(pool[index]) <= left:
            taken.append(pool[index])
            left -= len(pool[index])
    return taken


def scores(language):
    """For each seed, chunk F1 at the start, then with random and with suggested sentences."""
    (training, test), pool, start = split(language), pool_of(language), default(language)

    def after(more):
        return swarmkit_arg.train(training + more).evaluate(test).f1

    unlabelled = [attrs.evolve(sentence, phrases=None) for sentence in pool]
    found = swarmkit_arg.suggest(start, unlabelled, tokens=TOKENS)
    before, suggested = start.evaluate(test).f1, after([pool[s.number - 1] for s in found])
    return [(before, after(at_random(pool, seed)), suggested) for seed in SEEDS]


def main():
    languages = sys.argv[1:] or LANGUAGES
    runs = np.array(list(map(scores, languages)))  # (languages, seeds, rows)
    names = "200 sentences", "with random sentences", "with suggested sentences"
    table(
        ["training text", *languages, "mean"],
        with_means(dict(zip(names, runs.mean(axis=1).T, strict=True))),
    )
    wins = runs[..., 2] > runs[..., 1]
    print(f"The suggested sentences beat {wins.sum()} of {wins.size} random draws.")


if __name__ == "__main__":
    main()
