"""Writing sentences as columns, CSV, CoNLL-U, brackets or JSON Lines."""

import codecs
import csv
import io
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import repeat, takewhile
from pathlib import Path
from typing import IO, Any, cast

from swarmkit import SwarmkitError
from swarmkit.files import atomic_write, check_replaceable
from swarmkit_arg._choices import require_choice
from swarmkit_arg._corpus.brackets import without_sheet_quotes
from swarmkit_arg._corpus.cells import FORMULA, meaning_of
from swarmkit_arg._corpus.labels import are_labels
from swarmkit_arg._corpus.reading import is_corpus
from swarmkit_arg._corpus.sentence import ConlluBlock, Layout, Sentence
from swarmkit_arg._corpus.treebank import CHUNK_KEY, FIELDS, UPOS

Metadata = Mapping[str, float]
Annotations = Iterable[tuple[Sentence, Metadata]]
_Row = tuple[str, ...]

OUTPUT_FORMATS = ("columns", "brackets", "jsonl", "conllu", "csv")

_UNSAFE_IN_WORD = re.compile(r"[ \t]|\\(?=u00)")
_UNSAFE_IN_UNTAGGED_WORD = re.compile(r"[ \t\[\]]|^#$|\\(?=u00)")
_UNSAFE_IN_TAG = re.compile(r"[ \t/\]]|\\(?=u00)")
_OUR_MISC = re.compile(f"{CHUNK_KEY}(Confidence)?=", re.IGNORECASE)
_LOOKS_QUOTED = re.compile(r'"[^",;]*+(?:[,;]|"")(?:[^"]|"")*+"')


def write_corpus(
    sentences: Iterable[Sentence],
    stream: IO[str] | str | os.PathLike[str],
    format: str = "columns",
    *,
    keep_columns: bool = False,
) -> None:
    """Write sentences as they arrive, as columns, CSV, CoNLL-U, brackets or JSON Lines.

    A sentence's `confidence` is written in every format.

    Args:
        sentences: Any number of sentences.
        stream: An open text file, or a path, which gets UTF-8. A file there is replaced only when
            the new one is whole, and only if it has this format and is not the sentences' source.
        format: "columns", "csv", "conllu", "brackets" or "jsonl". Columns are the word, the tag and
            the IOB2 label. CSV has the same under a header, after the sentence's number.
        keep_columns: Write the input's own columns before the label, in place of word and tag.

    >>> import sys
    >>> from swarmkit_arg import Phrase, Sentence, write_corpus
    >>> sentence = Sentence(["Tea", "cools"], ["NN", "VBZ"], [Phrase(0, 1, "NP")])
    >>> write_corpus([sentence], sys.stdout, "brackets")
    [NP Tea/NN] cools/VBZ
    """
    require_choice("output format", format, OUTPUT_FORMATS)
    if not isinstance(stream, str | os.PathLike):
        write_annotated(zip(sentences, repeat({})), stream, Layout(format), keep_columns)
        return
    check_replaceable(stream, f"a corpus in {format}", partial(is_corpus, format=format))
    with atomic_write(stream) as file:
        text = cast(IO[str], codecs.getwriter("utf-8")(file, "backslashreplace"))
        write_corpus(_not_from(Path(stream), sentences), text, format, keep_columns=keep_columns)


def _not_from(path: Path, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
    sources = set[str]()
    for sentence in sentences:
        if layout := getattr(sentence, "layout", None):
            sources.add(layout.path)
        yield sentence
    refuse_inputs(path, *sources)


def refuse_inputs(out: Path, *inputs: str | Path | None) -> None:
    for path in map(Path, filter(None, inputs)):
        if out.is_file() and path.is_file() and out.samefile(path):
            raise SwarmkitError(f"{out} is an input, so the result cannot be written there.")


def write_annotated(
    sentences: Annotations,
    stream: IO[str],
    layout: Layout,
    keep_columns: bool = True,
    first: int = 1,
) -> None:
    """Write each sentence with its metadata: as keys in JSON, and elsewhere as comment lines.

    Sentences are numbered from `first`.
    """
    is_sheet = layout.delimiter in (",", ";")
    csv_header: _Row = ()
    stream.writelines(repeat("\n", layout.skip_lines))
    if layout.header or is_sheet:  # a header or a blank row, which ends the sentence before it
        stream.write(_rows([layout.header], layout.delimiter))
    for number, (sentence, metadata) in enumerate(sentences, first):
        if not isinstance(sentence, Sentence):
            raise SwarmkitError(f"Expected Sentence objects to write, not {sentence!r:.60}.")
        tokens = sentence.words + (sentence.tags or ())
        text = "".join(tokens)
        if "" in tokens or "\n" in text or "\r" in text:
            raise SwarmkitError(f"Sentence {number} has an empty word or tag, or a line break.")
        comments = "".join(f"# {key} = {value}\n" for key, value in metadata.items())
        match layout.format:
            case "columns" if layout.row:
                stream.write(("" if is_sheet else comments) + _filled_in(layout, sentence, number))
            case "brackets" | "trees":
                tree = layout.format == "trees"
                stream.write(comments + format_brackets(sentence, layout.delimiter or "/", tree))
            case "csv":
                names, rows = _csv(sentence, keep_columns, number)
                if not csv_header:
                    csv_header = names
                    stream.write(_rows([names], ","))
                if len(names) != len(csv_header):
                    raise SwarmkitError(
                        f"Sentence {number} has other columns than the first, such as labels or "
                        "tags that only one of them has. Write conllu or jsonl, and not csv."
                    )
                stream.write(_rows(rows, ","))
            case "jsonl":
                stream.write(_jsonl(sentence, metadata))
            case "conllu":
                stream.write(_conllu(sentence, comments))
            case _:
                stream.write(comments + _columns(sentence, keep_columns))


def _filled_in(layout: Layout, sentence: Sentence, number: int) -> str:
    """A sentence in the rows of a corpus's own table."""
    size, extras = len(sentence), enumerate(sentence.extras, 1)
    own = {f"{{extra{place}}}": column for place, column in extras}
    own |= {"{word}": sentence.words, "{label}": sentence.labels}
    own |= {"{tag}": sentence.tags or (), "{coarse}": sentence.coarse or ()}
    columns = []
    for cell in layout.row:
        cell = cell.replace("{sentence}", str(number))
        numbered = (cell.replace("{token}", str(token + 1)) for token in range(size))
        columns.append(own.get(cell) or ["_" if "{" in each else each for each in numbered])
    return _rows([*zip(*columns, strict=True), ()], layout.delimiter)


def _rows(rows: Sequence[_Row], delimiter: str) -> str:
    if delimiter == " ":  # where a space in a word must not end its cell
        rows = [tuple(cell.replace(" ", "\xa0") for cell in row) for row in rows]
    if delimiter in (" ", "\t"):
        return "".join(delimiter.join(_between_tabs(row)) + "\n" for row in rows)
    text = io.StringIO()
    safe = (["'" + cell if FORMULA.match(cell) else cell for cell in row] for row in rows)
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(safe)
    return text.getvalue()


def _given_columns(sentence: Sentence, keep_columns: bool) -> list[tuple[str, ...]]:
    if keep_columns and sentence.columns:
        return list(sentence.columns)
    return [sentence.words, sentence.tags] if sentence.tags else [sentence.words]


def _added_columns(sentence: Sentence) -> dict[str, tuple[str, ...]]:
    """By name. The label is always last."""
    added = {}
    if sentence.confidence is not None:
        added["confidence"] = tuple(_confidence_of_tokens(sentence))
    if sentence.phrases is not None:
        added["chunk"] = sentence.labels
    return added


def _csv(sentence: Sentence, keep_columns: bool, number: int) -> tuple[_Row, list[_Row]]:
    """The header and the rows of a sheet. It has no blank rows, so that it can be sorted."""
    given, added = _given_columns(sentence, keep_columns), _added_columns(sentence)
    names = _names(sentence, given, own=keep_columns and bool(sentence.columns))
    if "chunk" in added and keep_columns and any(map(are_labels, sentence.columns)):
        added["predicted"] = added.pop("chunk")
    if "sentence" not in map(meaning_of, names):
        names, given = ["sentence", *names], [(str(number),) * len(sentence), *given]
    taken = set(map(str.casefold, (*names, *added)))
    for place, name in enumerate(names):
        if name.casefold() in added:  # as in our own output, when it is chunked again
            while name.casefold() in taken:
                name = f"old {name}"
            names[place] = name
            taken.add(name.casefold())
    return (*names, *added), list(zip(*given, *added.values(), strict=True))


def _names(sentence: Sentence, columns: Sequence[tuple[str, ...]], own: bool) -> list[str]:
    """What the input calls its own columns, or else what they hold."""
    header = sentence.layout.header if sentence.layout else ()
    names = list(sentence.conllu.names if sentence.conllu else header) if own else []
    for place, column in enumerate(columns[len(names) :], len(names) + 1):
        if column is sentence.words:
            names.append("word")
        elif column == sentence.tags and "tag" not in names:
            names.append("tag")
        elif place == len(columns) and are_labels(column):
            names.append("gold")
        else:
            names.append(f"column {place}")
    return names[: len(columns)]


def _columns(sentence: Sentence, keep_columns: bool) -> str:
    columns = [*_given_columns(sentence, keep_columns), *_added_columns(sentence).values()]
    if sentence.separator == "\t":
        columns = list(map(_between_tabs, columns))
    return "\n".join(map(sentence.separator.join, zip(*columns, strict=True))) + "\n\n"


def _confidence_of_tokens(sentence: Sentence) -> list[str]:
    cells = ["_"] * len(sentence)
    for phrase, value in zip(sentence.phrases or (), sentence.confidence or (), strict=False):
        cells[phrase.start : phrase.end] = [f"{value:.2f}"] * (phrase.end - phrase.start)
    return cells


def _between_tabs(column: tuple[str, ...]) -> tuple[str, ...]:
    """Quote a cell if its own quotes would be taken off in reading."""
    text = "".join(column)
    if "" not in column and '"' not in text and "\t" not in text:
        return column
    cells = (cell.replace("\t", " ") or "_" for cell in column)
    return tuple(_in_quotes(cell) if _LOOKS_QUOTED.fullmatch(cell) else cell for cell in cells)


def _conllu(sentence: Sentence, comments: str) -> str:
    """The input's own rows, where it was CoNLL-U, with the labels under a key in MISC."""
    names, rows, words = sentence.conllu or _new_block(sentence)
    if "MISC" not in names:
        raise SwarmkitError("The input's global.columns has no MISC for the labels. Write columns.")
    rows = [row[: len(names)] for row in rows]
    tag_field = "UPOS" if UPOS.issuperset(sentence.tags or ()) else "XPOS"
    for token, (place, added) in enumerate(zip(words, _misc(sentence), strict=True)):
        fields = dict(zip(names, rows[place], strict=True))
        if sentence.tags and fields.get(tag_field) == "_" and fields.get("UPOS") in ("_", None):
            fields[tag_field] = sentence.tags[token].replace("\t", " ")
        old = fields["MISC"].split("|")
        kept = [item for item in old if not (added and _OUR_MISC.match(item)) and item != "_"]
        fields["MISC"] = "|".join(kept + added) or "_"
        rows[place] = tuple(fields.values())
    lines = ["\t".join(row) + "\n" for row in rows]
    lines.insert(sum(1 for _ in takewhile(lambda line: line[0] == "#", lines)), comments)
    return "".join(lines) + "\n"


def _new_block(sentence: Sentence) -> ConlluBlock:
    rows, words = list[tuple[str, ...]](), []
    ranges = {start: (f"{start + 1}-{end}", form) for start, end, form in sentence.contractions}
    for token, word in enumerate(sentence.words):
        if token in ranges:
            rows.append(ranges[token] + ("_",) * (len(FIELDS) - 2))
        words.append(len(rows))
        features = sentence.features[token].items() if sentence.features else ()
        ordered = sorted(features, key=lambda feature: feature[0].lower())
        fields = dict.fromkeys(FIELDS, "_") | {"ID": str(token + 1), "FORM": word}
        fields["FEATS"] = "|".join(map("=".join, ordered)) or "_"
        rows.append(tuple(field.replace("\t", " ") for field in fields.values()))
    return ConlluBlock(FIELDS, rows, words)


def _misc(sentence: Sentence) -> Iterator[list[str]]:
    """What to add to each token's MISC."""
    if sentence.phrases is None:
        yield from repeat([], len(sentence))
        return
    for label, sure in zip(sentence.labels, _confidence_of_tokens(sentence), strict=True):
        if "|" in label or "=" in label:
            raise SwarmkitError(f"CoNLL-U's MISC cannot hold the label {label!r:.60}.")
        yield [f"{CHUNK_KEY}={label}", *([f"{CHUNK_KEY}Confidence={sure}"] if sure != "_" else [])]


def format_brackets(sentence: Sentence, joiner: str = "/", tree: bool = False) -> str:
    opening, closing = ("(", ")") if tree else ("[", "]")
    if sentence.tags is None:
        items = [_UNSAFE_IN_UNTAGGED_WORD.sub(_escape, word) for word in sentence.words]
    else:
        items = [
            f"{_UNSAFE_IN_WORD.sub(_escape, word)}{joiner}{_UNSAFE_IN_TAG.sub(_escape, tag)}"
            for word, tag in zip(sentence.words, sentence.tags, strict=True)
        ]
    for index, phrase in enumerate(sentence.phrases or ()):
        sure = f":{sentence.confidence[index]:.2f}" if sentence.confidence else ""
        opener = f"{opening}{_UNSAFE_IN_TAG.sub(_escape, phrase.type)}{sure}"
        items[phrase.start] = f"{opener} {items[phrase.start]}"
        items[phrase.end - 1] += closing
    line = f"(S {' '.join(items)})" if tree else " ".join(items)
    return (line if without_sheet_quotes(line) == line else _in_quotes(line)) + "\n"


def _in_quotes(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _escape(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04X}"


def _jsonl(sentence: Sentence, metadata: Metadata) -> str:
    record: dict[str, Any] = {**metadata, "words": sentence.words}
    if sentence.tags is not None:
        record["tags"] = sentence.tags
    if sentence.phrases is not None:
        record["phrases"] = [
            {"start": each.start, "end": each.end, "type": each.type} for each in sentence.phrases
        ]
        for entry, value in zip(record["phrases"], sentence.confidence or (), strict=False):
            entry["confidence"] = round(float(value), 4)
    return json.dumps(record, ensure_ascii=False) + "\n"
