"""Measure ARG beside its rivals on the public corpora, and print the tables of docs/arg-results.md.

    python tests/perf/arg.py [PART...]

The parts are languages, accuracy, entities, full, tuning, small, patterns, raw and speed. With none
named, all of them run. The corpora are looked for in $SWARMKIT_DATA. The speed part needs Linux and
a quiet machine.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from functools import cache, partial
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import attrs
import numpy as np

import swarmkit_arg
from swarmkit_arg import Chunker
from swarmkit_arg._dataset import Dataset
from swarmkit_arg._rivals import Crf
from swarmkit_arg._tuning.patterns import PatternSearch, fit_gaps

DATA = Path(os.environ.get("SWARMKIT_DATA", Path(__file__).parents[3] / "shared" / "data"))
TRAIN, TEST = DATA / "conll2000/train.txt", DATA / "conll2000/test.txt"
# Each corpus's training file, its test file, and the step between its five training sets.
CORPORA = {
    "CoNLL-2000": (TRAIN, TEST, 1000),
    "Greek GUD": ("ud-greek/el_gud-ud-train.conllu", "ud-greek/el_gud-ud-test.conllu", 200),
    "EWT → PUD": ("ud-english/en_ewt-ud-dev.conllu", "ud-english/en_pud-ud-test.conllu", 200),
}
# Each task's training file, and its test file; with none, sentences 500 to 999 are the test.
LANGUAGES = {
    "Hindi": ("ud-pud/hi_pud-ud-test.conllu", None),
    "French": ("ud-pud/fr_pud-ud-test.conllu", None),
    "Russian": ("ud-pud/ru_pud-ud-test.conllu", None),
    "Wolof": ("ud-wolof/wo_wtb-ud-train.conllu", "ud-wolof/wo_wtb-ud-test.conllu"),
    "Bengali": ("ltrc/bengali-dev.txt", "ltrc/bengali-test.txt"),
    "Urdu": ("ltrc/urdu-dev.txt", "ltrc/urdu-test.txt"),
}
ENTITIES = "uner/en_pud-ud-test.iob2"
TASKS = {**{name: files[:2] for name, files in CORPORA.items()}, **LANGUAGES}
ROUNDS, SEEDS = 7, 3
# Runs the command line and adds the process's own peak memory, which on Linux the figure from
# wait4 is not: that starts from the parent's.
MEASURED = """
import sys, swarmkit.cli
status = swarmkit.cli.main()
print(next(line for line in open("/proc/self/status") if "VmHWM" in line), file=sys.stderr)
sys.exit(status)
"""


def table(header, rows):
    for cells in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(cells) + " |")
    print(flush=True)


@cache
def read(name):
    if name == ENTITIES:
        return with_tags(swarmkit_arg.read_corpus(DATA / name), read(CORPORA["EWT → PUD"][1]))
    options = swarmkit_arg.ReadOptions(tag_column=2 if "urdu" in str(name) else None)
    return swarmkit_arg.read_corpus(DATA / name, options)


def with_tags(entities, treebank):
    """The two corpora have the same text, in another order and here and there cut otherwise."""

    def letters(sentence):
        return "".join(sentence.words).replace(".", "")

    def tagged(sentence):
        source = by_letters[letters(sentence)]
        theirs, ours = (np.cumsum(list(map(len, s.words))) for s in (source, sentence))
        same = np.minimum(np.searchsorted(theirs, ours), len(source) - 1)
        names = ("tags", "coarse", "features")
        fields = {name: [getattr(source, name)[i] for i in same] for name in names}
        return attrs.evolve(sentence, extras=(), **fields)

    by_letters = {letters(sentence): sentence for sentence in treebank}
    return list(map(tagged, entities))


def split(task, sentences=200):
    training, test = TASKS[task]
    return read(training)[:sentences], read(test) if test else read(training)[500:]


@cache
def default(task, sentences=200):
    """The default model, which is the same on every run, with its held-out scores."""
    training, test = split(task, sentences)
    return swarmkit_arg.train(training, test=test)


def held_out(training, test, **options):
    return swarmkit_arg.train(training, test=test, **options).tuning["figures"]["chunk_f1"]


def f1(chunker, gold):
    return swarmkit_arg.score(gold, chunker.chunk_all(gold)).f1


def with_means(rows):
    return [(name, *(f"{100 * x:.2f}" for x in (*row, np.mean(row)))) for name, row in rows.items()]


def languages():
    print("Chunk F1 from 200 sentences. Target: ARG auto's mean 0.8 above CRF fair's\n")
    runs = [swarmkit_arg.compare(*split(language)) for language in LANGUAGES]
    rows = {row[0].name: [each.chunk_f1 for each in row] for row in zip(*runs, strict=True)}
    table(["chunker", *LANGUAGES, "mean"], with_means(rows))


def accuracy():
    columns = []
    for training, test, step in CORPORA.values():
        sentences, gold = read(training), read(test)
        runs = [
            swarmkit_arg.compare(sentences, gold, first=i * step, sentences=200) for i in range(5)
        ]
        columns.append(100 * np.array([[row.chunk_f1 for row in run] for run in runs]).T)
    print("Chunk F1 from 200 sentences: the mean, and the range over five training sets\n")
    cells = [[f"{f.mean():.2f} ({f.min():.1f}–{f.max():.1f})" for f in each] for each in columns]
    table(["chunker", *CORPORA], zip([row.name for row in runs[0]], *cells, strict=True))


def entities():
    print("Named entities, from 200 sentences\n")
    text = read(ENTITIES)
    chunkers = {"ARG auto": swarmkit_arg.train(text[:200]), "CRF fair": Crf(text[:200], "fair")}
    rows = [
        (name, *(f"{100 * f1(chunker, gold):.2f}" for gold in (text[200:500], text[500:])))
        for name, chunker in chunkers.items()
    ]
    table(["chunker", "development text", "test text"], rows)


def full():
    print("All of CoNLL-2000\n")
    training, test = read(TRAIN), read(TEST)
    chunkers = {f"CRF {kind}": Crf(training, kind) for kind in ("enriched", "fair")}
    chunkers["ARG auto"] = swarmkit_arg.train(training)
    rows = [(name, f"{100 * f1(chunker, test):.2f}") for name, chunker in chunkers.items()]
    table(["chunker", "chunk F1"], rows)


def tuning():
    print("The default training, step by step. Target: it never ends over 0.3 below rich\n")
    for size in (200, 50):
        rows = []
        for task in TASKS:
            rich = 100 * held_out(*split(task, size), weights="manual")
            record = default(task, size).tuning
            pool, fitted, last = (100 * step["figures"]["chunk_f1"] for step in record["steps"])
            chosen = f"{last - fitted:+.2f}" if record["safe_gain"] else "undone"
            gains = f"{pool - rich:+.2f}", f"{fitted - pool:+.2f}", chosen
            rows.append((task, f"{rich:.2f}", *gains, f"{last:.2f}"))
        table([f"{size} sentences", "rich", "the pool", "fit", "32 forces", "result"], rows)


def small():
    print("Fewer forces, from 200 sentences. Target: 12 within 0.8 of ARG auto's mean\n")
    rows = {
        f"{size} forces": [held_out(*split(each), max_forces=size) for each in LANGUAGES]
        for size in (12, 4)
    }
    table(["model", *LANGUAGES, "mean"], with_means(rows))


def greedy(training, test, evaluations, seed):
    """Forward selection of four among the papers' and random patterns, by the search's own loss."""
    data, rng = Dataset(training, test=test), np.random.default_rng(seed)
    search = PatternSearch(data, data.tuning)
    search._features = cache(search._count)  # it meets every pattern in every round
    attributes, places = (len(search.space.variables[i].options) for i in (0, -1))
    pool, chosen = dict.fromkeys(search._forces(search.x0)), []
    while len(pool) < evaluations / 4:
        used = np.arange(4) <= rng.integers(4)
        point = np.r_[used * rng.integers(1, attributes, 4), rng.integers(places, size=4)]
        pool[search._forces(point)[0]] = None
    for _ in range(4):
        chosen.append(min(pool, key=lambda force: search._loss([*chosen, force])))
    return data.figures(fit_gaps(data, data.tuning, chosen, "log"), "log")["chunk_f1"]


def patterns():
    print(f"Four gap forces, from 200 sentences. Searches have {SEEDS} seeds.")
    print("Targets: the search 4 above ARG paper, and 0.3 above greedy selection\n")
    rows, seconds = defaultdict(list), defaultdict(float)
    rivals = {
        "search, 2,000 fits": partial(held_out, forces="search"),
        "greedy selection, 2,000 fits": partial(greedy, evaluations=2_000),
        "greedy selection, 6,000 fits": partial(greedy, evaluations=6_000),
    }
    for language in LANGUAGES:
        texts = split(language)
        rows["the papers' patterns"].append(held_out(*texts, forces="paper", weights="newton"))
        for name, rival in rivals.items():
            began = time.process_time()
            rows[name].append(np.mean([rival(*texts, seed=seed) for seed in range(SEEDS)]))
            seconds[name] += (time.process_time() - began) / SEEDS / len(LANGUAGES)
    table(["model", *LANGUAGES, "mean"], with_means(rows))
    table(["search", "CPU s"], [(name, f"{spent:.1f}") for name, spent in seconds.items()])


def raw():
    print("Chunk F1 from less than tagged text. Target: ARG 3.5 above the CRF, from tokens\n")
    rows = []
    for task in TASKS:
        training, gold = (
            [swarmkit_arg.Sentence(each.words, None, each.phrases) for each in text]
            for text in split(task)
        )
        test = split(task)[1]
        scores = [default(task).evaluate(test, given=g).f1 for g in ("tags", "tokens", "text")]
        scores += [f1(swarmkit_arg.train(training), gold), f1(Crf(training, "words"), gold)]
        rows.append((task, *(f"{100 * score:.1f}" for score in scores)))
    table(["corpus", "tags", "tokens", "text", "ARG trained with no tags", "CRF words"], rows)


def process(*arguments):
    """The wall time, the CPU time and the peak memory of one `swarmkit arg` command."""
    command = [sys.executable, "-c", MEASURED, "arg", *map(str, arguments)]
    began, used = time.perf_counter(), sum(os.times()[2:4])
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    wall, cpu = time.perf_counter() - began, sum(os.times()[2:4]) - used
    return f"{wall:.1f}", f"{cpu:.1f}", f"{int(done.stderr.split()[-2]) / 1024:.0f}"


def speed():
    with tempfile.TemporaryDirectory() as folder:
        model, words = Path(folder, "model.json"), Path(folder, "words.txt")
        words.write_text("".join(" ".join(sentence.words) + "\n" for sentence in read(TEST)))
        few = ("train", TRAIN, "--sentences", 200, "--seed", 0)
        jobs = {
            "train on 200 sentences": (*few, "--out", model),
            "the same, with --forces search": (*few, "--forces", "search"),
            "train on all 8,936 sentences": ("train", TRAIN),
            "chunk the test file": ("chunk", model, TEST),
            "chunk its words alone": ("chunk", model, words, "--format", "tokens"),
        }
        print("Whole processes. Target: 200 sentences train in 30 s and 500 MB\n")
        rows = [(job, *process(*arguments)) for job, arguments in jobs.items()]
        table(["command", "wall s", "CPU s", "peak MB"], rows)
        race(model)


def race(model):
    """Each round chunks the test text with a freshly loaded model, so nothing is remembered."""
    gold, crf = read(TEST), Crf(read(TRAIN)[:200], "window")
    loaders = {
        "CRF window": lambda: crf.chunk_all,
        "ARG auto": lambda: Chunker.load(model).chunk_all,
    }
    times = {name: [] for name in loaders}
    for _ in range(ROUNDS):
        for name, spent in times.items():
            chunk_all = loaders[name]()
            began = time.process_time()
            tokens = sum(map(len, chunk_all(gold)))
            spent.append(time.process_time() - began)
    print(f"Chunking {tokens:,} tokens in memory, median of {ROUNDS} rounds. Target: 1×\n")
    rival = np.array(times["CRF window"])
    rows = [
        (name, f"{tokens / np.median(spent):,.0f}", f"{np.median(rival / spent):.2f}×")
        for name, spent in times.items()
    ]
    table(["chunker", "tokens per CPU second", "against the CRF"], rows)


if __name__ == "__main__":
    every = (languages, accuracy, entities, full, tuning, small, patterns, raw, speed)
    parts = {part.__name__: part for part in every}
    if not (set(sys.argv[1:]) <= parts.keys() and TRAIN.is_file()):
        sys.exit(__doc__)
    for part in sys.argv[1:] or parts:
        parts[part]()
