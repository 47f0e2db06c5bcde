"""The commands that use a model or its output, and `project`."""

import io
import sys
from itertools import islice
from pathlib import Path
from typing import IO, Annotated

import attrs
import typer

from swarmkit import SwarmkitError
from swarmkit.cli import JsonOption, print_json, print_table, printable
from swarmkit_arg import _labelling
from swarmkit_arg._choices import chosen, require_choice
from swarmkit_arg._chunker import Chunker
from swarmkit_arg._commands.options import Passed, option, reads_files
from swarmkit_arg._corpus.sentence import Layout, replaced
from swarmkit_arg._corpus.source import ReadOptions
from swarmkit_arg._corpus.writing import (
    OUTPUT_FORMATS,
    Annotations,
    refuse_inputs,
    write_annotated,
    write_corpus,
)
from swarmkit_arg._explanation import as_text, in_brief, write_html
from swarmkit_arg._pages import check_page_path
from swarmkit_arg._scoring import Given, Score, score_file

_USUAL = 20  # sentences to explain


def _output_format(name: str) -> str:
    if name:
        require_choice("output format", name.lower(), OUTPUT_FORMATS)
    return name.lower()


Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A file that `arg train` wrote.")]
File = Annotated[str, typer.Argument(metavar="FILE", help="A file, or - for standard input.")]
Page = Annotated[Path | None, option("PAGE", "Write an HTML page in place of the text.")]
To = Annotated[str, option("NAME", f"Write {', '.join(OUTPUT_FORMATS)}.", callback=_output_format)]
Confidence = Annotated[bool, typer.Option("--confidence", help="Show each phrase's probability.")]


@reads_files
def chunk(
    reading: Passed,
    model: Model,
    file: File = "-",
    to: To = "columns",
    confidence: Confidence = False,
) -> None:
    """Chunk tagged or plain text: print its columns, then the predicted IOB2 label."""
    sentences = _load(model, reading).chunk_all(file, confidence=confidence)
    write_corpus(sentences, _output(), to, keep_columns=True)


@reads_files
def evaluate(
    reading: Passed,
    model: Model,
    file: File = "-",
    given: Annotated[
        str,
        option("NAME", "What the chunker may see of FILE: its tags, its tokens, or only its text."),
    ] = "tags",
    as_json: JsonOption = False,
) -> None:
    """Chunk labelled text, and score the result by the CoNLL-2000 rules."""
    seen: Given = chosen("given", given, Given)
    _show(_load(model, reading).evaluate(file, given=seen), as_json)


@reads_files
def score(reading: Passed, file: File = "-", as_json: JsonOption = False) -> None:
    """Score any chunker's output: columns that end in the gold and the predicted label."""
    _show(score_file(file, ReadOptions(**reading)), as_json)


def _show(result: Score, as_json: bool) -> None:
    if as_json:
        print_json(result.as_dict())
    else:
        print(printable(result.report()))


@reads_files
def explain(
    reading: Passed,
    model: Model,
    file: File = "-",
    html: Page = None,
    first: Annotated[int, option("N", "Skip N sentences.", min=0, max=10**9)] = 0,
    sentences: Annotated[
        int | None, option("N", f"Explain N sentences, not {_USUAL}.", min=1, max=10**9)
    ] = None,
    whole: Annotated[bool, typer.Option("--all", help="Show every force's counts.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Show the forces that decided each phrase and gap."""
    _check_page(html, as_json, model, file)
    chunker = _load(model, reading)
    rest = islice(chunker._read(file), first, None)
    if not (picked := list(islice(rest, sentences or _USUAL))):
        raise SwarmkitError(f"There is no sentence after the first {first:,}.")
    explanations = map(chunker.explain, picked)
    if html is not None:
        write_html(explanations, html)
        print(printable(f"Saved {html}."))
    else:
        for explanation in explanations:
            if as_json:
                print_json(explanation.as_dict())
            else:
                print((as_text if whole else in_brief)(explanation), end="\n\n")
        if not (as_json or whole):
            print("These are the strongest forces. --all shows every one, with its counts.")
    if sentences is None and next(rest, None) is not None:
        advice = "Choose others with --first and --sentences."
        print(f"Stopped after {_USUAL} sentences. {advice}", file=sys.stderr)


@reads_files
def errors(
    reading: Passed,
    model: Model,
    file: File = "-",
    top: Annotated[int, option("N", "Show N confusions.", min=1)] = 10,
    examples: Annotated[int | None, option("N", "Of each: 1, or 5 on a page or in JSON.")] = None,
    html: Page = None,
    as_json: JsonOption = False,
) -> None:
    """Show the commonest confusions on labelled text, with examples."""
    _check_page(html, as_json, model, file)
    if examples is None:
        examples = 5 if html or as_json else 1
    found = _labelling.errors(_load(model, reading), file, examples=examples)
    if html is not None:
        found.write_html(html, top)
        print(printable(f"Saved {html}."))
    elif as_json:
        print_json(found.as_dict(top))
    else:
        _print_table(found, top)


def _print_table(found: _labelling.ErrorAnalysis, top: int) -> None:
    print(f"Chunk F1 {100 * found.score.f1:.2f}. Mistakes: {found.total:,}.")
    rows = []
    for confusion in found.confusions[:top]:
        share = f"{confusion.count / found.total:.0%}"
        types = f"{confusion.gold} → {confusion.predicted}"
        cells = [confusion.count, share, confusion.kind, types]
        for example in confusion.examples:
            both = " → ".join(map(example.brackets, (example.gold, example.predicted)))
            rows.append([*cells, example.number, both])
            cells = [""] * len(cells)
    if rows:
        print_table(["count", "share", "kind", "gold → predicted", "sentence", "example"], rows)


@reads_files
def suggest(
    reading: Passed,
    model: Model,
    file: File = "-",
    sentences: Annotated[
        int | None, option("N", f"At most N sentences, not {_labelling.SENTENCES}.")
    ] = None,
    tokens: Annotated[int | None, option("N", "As many sentences as fit in N tokens.")] = None,
    to: To = "",
    confidence: Confidence = False,
) -> None:
    """Print the sentences most worth labelling next, to correct, in the training file's format."""
    chunker = _load(model, reading)
    found = _labelling.suggest(chunker, file, sentences=sentences, tokens=tokens)
    annotated = (
        (each.sentence, {"sentence": each.number, "uncertainty": round(each.uncertainty, 3)})
        for each in found
    )
    training = chunker._tagger.sentences
    layout = training[0].layout or Layout()
    # In the training file's table, the label need not be last, and a confidence has no place.
    table_is_unfit = layout.row and (to or confidence)
    if table_is_unfit or to not in ("", layout.format):
        layout = Layout(to or "columns")
    _write(annotated, layout, confidence, first=len(training) + 1)
    if any(each.guessed_tags for each in found):
        advice = "Correct them as well as the phrases, or the model will learn its own mistakes."
        print(f"The tags are guesses too. {advice}", file=sys.stderr)


@reads_files
def project(
    reading: Passed,
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="Chunked sentences.")],
    target: Annotated[
        str, typer.Argument(metavar="TARGET", help="Their tagged translations, in the same order.")
    ],
    alignments: Annotated[
        str | None, option("FILE", "Links in Pharaoh format, such as 0-0 1-2.")
    ] = None,
    lexicon: Annotated[
        str | None, option("FILE", "A word and its translation on each line.")
    ] = None,
    min_confidence: Annotated[
        float, option("P", "Leave out sentences below this.", min=0, max=1)
    ] = 0.0,
    to: To = "columns",
    confidence: Confidence = False,
) -> None:
    """Carry phrases to translations: print TARGET with labels, and each sentence's confidence."""
    from swarmkit_arg._projection.project import project, sentence_confidence

    options = ReadOptions(**reading)
    sentences = project(source, target, alignments=alignments, lexicon=lexicon, options=options)
    values = [round(sentence_confidence(sentence), 2) for sentence in sentences]
    rated = zip(sentences, values, strict=True)
    kept = [(each, {"confidence": value}) for each, value in rated if value >= min_confidence]
    if not kept:
        raise SwarmkitError(f"No sentence reaches --min-confidence; the highest is {max(values)}.")
    _write(kept, Layout(to), confidence)
    mean = sum(metadata["confidence"] for _, metadata in kept) / len(kept)
    counts = f"{len(kept):,} of {len(sentences):,} sentences"
    print(f"Projected {counts}; mean confidence {mean:.2f}.", file=sys.stderr)


def _load(model: Path, reading: Passed) -> Chunker:
    chunker = Chunker.load(model)
    chunker.options = attrs.evolve(chunker.options, **reading)
    return chunker


def _write(sentences: Annotations, layout: Layout, confidence: bool, first: int = 1) -> None:
    if not confidence:
        sentences = ((replaced(each, confidence=None), notes) for each, notes in sentences)
    write_annotated(sentences, _output(layout.encoding), layout, first=first)


def _check_page(page: Path | None, as_json: bool, *inputs: str | Path) -> None:
    if page is not None:
        if as_json:
            raise SwarmkitError("Choose --html or --json, not both.")
        refuse_inputs(page, *inputs)
        check_page_path(page)


class _Terminal(io.StringIO):
    """Shows control characters in users' text, which would otherwise steer the terminal."""

    def write(self, text: str) -> int:
        return sys.stdout.write(printable(text))


def _output(encoding: str = "utf-8") -> IO[str]:
    """Standard output, for sentences: safe on a terminal, and elsewhere as files are read."""
    if sys.stdout.isatty():
        return _Terminal()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    return sys.stdout
