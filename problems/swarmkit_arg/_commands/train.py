"""`swarmkit arg train` and `compare`, and what they print."""

import io
import math
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, get_args

import attrs
import typer

from swarmkit import best_so_far, cli
from swarmkit_arg import _comparison, _training
from swarmkit_arg._choices import Coarse, Metric, Phi, Scale, Tying
from swarmkit_arg._chunker import Chunker
from swarmkit_arg._commands.options import Passed, option, optional, passing_on, reads_files
from swarmkit_arg._comparison import CONTROL, DEFAULT, Contender
from swarmkit_arg._corpus.source import ReadOptions
from swarmkit_arg._corpus.writing import format_brackets, refuse_inputs
from swarmkit_arg._model_file import check_model_path

_RAW_SENTENCE = "The old ferry was delayed by thick fog on Monday."
_FIGURES = ("chunk_precision", "chunk_recall", "chunk_f1", "boundary_f1")
_TUNING_TEXT = {"dev": "development text", "left-out": "training text"}
# With no file, and no options but these, `arg train` runs its demonstration.
_DEMONSTRATED = {"first", "sentences", "types", "max_epochs", "max_evals", "seed"}

Record = Mapping[str, Any]


def _choice(choices: object, text: str) -> Any:
    return optional(str, "NAME", text.format(", ".join(map(str, get_args(choices)))))


_TEXTS = {
    "first": optional(int, "N", "Skip N training sentences."),
    "sentences": optional(int, "N", "Train on N sentences."),
    "types": optional(list[str], "NAMES", "Keep only these types, such as NP or NP,VP."),
    "tagged_text": optional(str, "FILE", "More tagged text, for the model's tagger."),
}
_TRAINING = {
    "test": optional(str, "FILE", "Held-out text to score the model on."),
    "dev": optional(str, "FILE", "Tune on this, not on the training text."),
    "folds": optional(int, "N", "Also cross-validate in N parts."),
    **_TEXTS,
    "encoder": optional(
        str,
        "NAME_OR_FOLDER",
        "A pretrained Hugging Face model, such as FacebookAI/xlm-roberta-base, as a tagger and a "
        "force.",
    ),
    "forces": optional(
        list[str],
        "NAME",
        "auto (the default), rich, paper, or a pattern such as 'gap: word[0] tag[1]'. "
        "Give it again to combine them. Or search, which finds four readable gap forces.",
    ),
    "max_forces": optional(int, "N", "Keep at most N forces. Default: 32 for auto, 4 for search."),
    "weights": _choice(Tying, "{}. Default: hybrid for paper, else exact."),
    "metric": _choice(Metric, "What to tune on: {}. Default: f1 for paper, else chunk-f1."),
    "judge": optional(
        str,
        "COMMAND",
        "Tune on the score of a program that reads the chunked --dev text and prints a number, "
        "higher for better.",
    ),
    "phrase_tolerance": optional(
        float, "SHARE", "How far a judge may change the number of phrases. Default: 0.05."
    ),
    "phi": _choice(Phi, "How a count becomes a strength: {}. Default: 2 for paper."),
    "scale": _choice(Scale, "The scale to search weights on: {}."),
    "coarse": _choice(Coarse, "The coarse tag: {}; a number takes a tag's first letters."),
    "optimizer": cli.OptimizerOption,
    "hooks": cli.HookOption,
    "max_epochs": cli.EpochsOption,
    "max_evals": cli.MaxEvalsOption,
    "max_time": cli.MaxTimeOption,
    "target": cli.TargetOption,
    "patience": cli.PatienceOption,
    "seed": cli.SeedOption,
    "plugins": cli.PluginOption,
}
_COMPARING = {
    "folds": optional(int, "N", "With no TEST, cross-validate in N parts."),
    "judge": optional(
        str, "COMMAND", "Also score by a program that reads each output and prints a number."
    ),
    **_TEXTS,
    "seed": optional(int, "S", "For the searches, the bootstrap and the control. Default: 0."),
}


@reads_files
@passing_on("given", _TRAINING)
def train(
    given: Passed,
    reading: Passed,
    files: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="FILE...", help="Chunked text, or - for standard input. Default: the sample."
        ),
    ] = None,
    out: Annotated[Path | None, option("MODEL", "Save the model here.")] = None,
    as_json: cli.JsonOption = False,
) -> None:
    """Tune a chunker on chunked text, and report its score."""
    if out is not None:
        refuse_inputs(out, *files or (), *map(given.get, ("dev", "test", "tagged_text")))
        check_model_path(out)
    options = ReadOptions(**reading)
    with _progress_reported():
        chunker = _training.train(files or None, options=options, progress=True, **given)
    if out is not None:
        chunker.save(out)
    if as_json:
        cli.print_json(chunker.tuning)
        return
    record = chunker.tuning
    source = "" if files else " of the embedded, model-labelled sample"
    print(f"Counted {record['sentences']:,} sentences{source}, {record['tokens']:,} tokens.")
    if not files and given.keys() <= _DEMONSTRATED:
        _demonstrate(chunker, given)
    else:
        _print_account(record)
        if not chunker._tagger.invents_tags:
            print("\nRaw text scores lower than tagged text. See `arg evaluate --given text`.")
    print(cli.printable(f"\nSaved {out}.") if out else "\nTo keep the model, add --out MODEL.")


@contextmanager
def _progress_reported() -> Iterator[None]:
    """Say how far tuning had come, if it is cut short."""
    try:
        yield
    except BaseException as error:
        if (best := best_so_far(error)) is not None:
            reached = f"loss {best.fun:.5g} after {best.nfev:,} evaluations, seed {best.seed}"
            print(f"Stopped at {reached}. No model was written.", file=sys.stderr)
        raise


def _print_account(record: Record) -> None:
    """What the search and the check found, and the scores after each step."""
    if "fun" in record:
        print(_search(record))
    _print_patterns(record)
    if not record.get("success", True):
        print(cli.printable(record["message"]))
    if "validation_f1" in record:
        print(_check(record))
    if record["figures"]:
        print("\nOn the held-out text, after each step:")
    else:
        print(f"\nCross-validated on the {_TUNING_TEXT[record['tuned_on']]}, after each step:")
    rows = [(step["step"], step) for step in record["steps"]]
    if "fold_figures" in record:
        whole = {"forces": "", "figures": record["fold_figures"]}
        rows.append((f"the whole training, in {record['folds']} folds", whole))
    _print_figures("step", rows)
    if "encoder" in record:
        _print_encoder(record["encoder"])


def _print_encoder(notes: Record) -> None:
    """What cross-validation found for text with tags and without, and what the model then uses."""
    print(cli.printable(f"\nCross-validated chunk F1 for the encoder {notes['name']}:"))
    rows = []
    for text, case in notes["cases"].items():
        used = ["its tags"] if case["tags"] == "encoder" else []
        if case["weight"]:
            used.append(f"its force, with weight {case['weight']:g}")
        scores = (f"{100 * case[key]:.2f}" for key in ("f1_without", "f1_with"))
        rows.append([text, *scores, " and ".join(used) or "nothing: no safe gain"])
    cli.print_table(["text", "without it", "at best with it", "the model uses"], rows)


def _demonstrate(default: Chunker, given: Passed) -> None:
    """The papers' model at each stage beside the default one, and then a raw sentence."""
    paper = _training.train(forces="paper", progress=True, **given).tuning
    seeded = given | {"seed": paper["seed"]}
    found = _training.train(forces="search", progress=True, **seeded).tuning
    print(f"The papers' nine weights: {_search(paper)}\n{_check(paper)}")
    print(f"Their four patterns: {_search(found)}")
    _print_patterns(found)
    print("\nOn the held-out sample:")
    rows = {
        "the papers' forces, manual weights": paper["steps"][0],
        "the papers' forces, tuned weights": paper["steps"][1],
        "searched patterns": found["steps"][-1],
        "the default model": default.tuning["steps"][-1],
    }
    _print_figures("model", rows.items())
    if find_spec("pycrfsuite"):  # which the tagger needs, and some platforms lack
        (chunked,) = default.chunk_all(io.StringIO(_RAW_SENTENCE), ReadOptions(format="text"))
        print(f"\nFrom raw text: {_RAW_SENTENCE}\n{format_brackets(chunked)}", end="")


def _search(record: Record) -> str:
    setup = cli.printable(" + ".join([record["optimizer"], *record["hooks"]]))
    name, sign = ("judge's score", -1) if record["metric"] == "judge" else ("loss", 1)
    return (
        f"Searched by {setup}, seed {record['seed']}: {name} {sign * record['manual_fun']:.5g} "
        f"→ {sign * record['fun']:.5g} in {record['nfev']:,} evaluations."
    )


def _check(record: Record) -> str:
    untuned, tuned = (100 * record["validation_f1"][key] for key in ("untuned", "tuned"))
    rival = "for the untuned list rich" if "pool" in record else "untuned"
    verdict = "the tuning is kept" if record["safe_gain"] else "no safe gain, so tuning is undone"
    return f"Cross-validated chunk F1 is {tuned:.2f} tuned and {untuned:.2f} {rival}: {verdict}."


def _print_patterns(record: Record) -> None:
    for pattern in record.get("patterns", ()):
        print("   ", pattern)


def _print_figures(heading: str, rows: Iterable[tuple[str, Record]]) -> None:
    cli.print_table(
        [heading, "forces", "precision", "recall", "chunk F1", "boundary F1"],
        [
            [name, step["forces"], *(f"{100 * step['figures'][n]:.2f}" for n in _FIGURES)]
            for name, step in rows
        ],
    )


@reads_files
@passing_on("given", _COMPARING)
def compare(
    given: Passed,
    reading: Passed,
    training: Annotated[str, typer.Argument(metavar="TRAIN", help="Chunked text to train on.")],
    test: Annotated[
        str | None, typer.Argument(metavar="TEST", help="Chunked text to score on.")
    ] = None,
    as_json: cli.JsonOption = False,
) -> None:
    """Train ARG, TEM and CRFs on the same text, and compare their scores and speeds."""
    rows = _comparison.compare(training, test, options=ReadOptions(**reading), **given)
    if as_json:
        cli.print_json(list(map(attrs.asdict, rows)))
        return
    rows.sort(key=lambda row: row.chunk_f1 if row.judge is None else row.judge, reverse=True)
    table = list(map(_cells, rows))
    cli.print_table(list(table[0]), [list(cells.values()) for cells in table])
    print(f"\n{DEFAULT} is what `arg train` gives. Times are CPU time.")
    if "judge" in given:
        print(f"{CONTROL} is a control: as many phrases as {DEFAULT} has, in random places.")
    if "chunk F1" in table[0]:
        print("In brackets: the 95% paired bootstrap interval over test sentences.")


def _cells(row: Contender) -> dict[str, str]:
    cells = {"chunker": row.name}
    if row.judge is not None:
        cells["judge"] = f"{row.judge:.5g}"
        cells["phrases"] = f"{row.phrases:,}"
    if not math.isnan(row.chunk_f1):
        figures = (100 * x for x in (row.difference_from_default, *row.interval_from_default))
        against = "" if row.name == DEFAULT else "{:+.2f} [{:+.2f}, {:+.2f}]".format(*figures)
        cells["chunk F1"] = f"{100 * row.chunk_f1:.2f}"
        cells[f"against {DEFAULT}"] = against
        cells["boundary F1"] = f"{100 * row.boundary_f1:.2f}"
    cells["training s"] = f"{row.training_seconds:.2f}"
    cells["tokens/s"] = f"{row.tokens_per_second:,.0f}"
    return cells
