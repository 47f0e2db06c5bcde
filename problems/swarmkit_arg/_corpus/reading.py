"""Reading a corpus, whose format is told from its first lines. The file's name plays no part."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from swarmkit import SwarmkitError
from swarmkit_arg._corpus.brackets import filled, find_separator, read_brackets
from swarmkit_arg._corpus.cells import find_delimiter, most, split_at_spaces
from swarmkit_arg._corpus.columns import Prediction, read_columns, read_predictions
from swarmkit_arg._corpus.exports import BRAT_SPAN, WEBANNO, read_brat, read_jsonl, read_webanno
from swarmkit_arg._corpus.labels import Spellings, are_labels
from swarmkit_arg._corpus.sentence import Parsed, Sentence
from swarmkit_arg._corpus.source import (
    Line,
    ParseError,
    ReadOptions,
    Source,
    TextFile,
    check_length,
    opened,
)
from swarmkit_arg._corpus.text import Vocabulary, read_text, read_tokens
from swarmkit_arg._corpus.treebank import GLOBAL_COLUMNS, read_treebank

_READERS = {
    "columns": read_columns,
    "conllu": read_treebank,
    "jsonl": read_jsonl,
    "webanno": read_webanno,
    "brat": read_brat,
    "tokens": read_tokens,
}

_JSON_OBJECT = re.compile(r'[\s\[]*\{\s*"\w+"\s*:')
_CONLLU_ROW = re.compile(r"\s*\d+([-.]\d+)?(\s++\S++){9}")
_TREE = re.compile(r"\s*\([A-Z]+(\s*$|\s.*\)$|\s+\()")
_UNTAGGED_PHRASE = re.compile(r"(?<!\S)\[[\w:.]* [^\[\]]*+\]")


def read_corpus(
    source: Source, options: ReadOptions | None = None, *, labelled: bool = True
) -> list[Sentence]:
    """Read all the sentences of a file, whose format is worked out from its first lines.

    Args:
        source: A path, an open file, or "-" for standard input.
        options: What cannot be worked out, or is worked out wrongly.
        labelled: Whether the file must have phrases. If not, `phrases` is None where it has none.

    >>> import io
    >>> from swarmkit_arg import read_corpus
    >>> [sentence] = read_corpus(io.StringIO("[NP The/DT kettle/NN] [VP boils/VBZ]"))
    >>> sentence.tags, sentence.labels
    (('DT', 'NN', 'VBZ'), ('B-NP', 'I-NP', 'B-VP'))
    """
    return list(iter_corpus(source, options, labelled=labelled))


def iter_corpus(
    source: Source,
    options: ReadOptions | None = None,
    *,
    labelled: bool = True,
    vocabulary: Vocabulary | None = None,
) -> Iterator[Sentence]:
    """As `read_corpus`, but as a stream. Running text is cut to suit a model's `vocabulary`."""
    with opened(source, options, labelled) as file:
        guessed = file.options.format == "auto"
        format = _detect_format(file.head) if guessed else file.options.format
        file.layout = file.layout._replace(format=format)
        sentences = _checked(_parse(file, format, vocabulary), file)
        try:
            yield next(sentences)
        except StopIteration:
            raise ParseError(file.head[0][0], "the file has no tokens.") from None
        except ParseError as error:
            may_be_prose = format in ("columns", "brackets", "trees", "tagged")
            if guessed and may_be_prose and not labelled:
                advice = "text that no tagger has seen needs --format text or tokens."
                error.cause = f"{advice} For any other text: {error.cause}"
            raise
        yield from sentences


def iter_predictions(source: Source, options: ReadOptions | None = None) -> Iterator[Prediction]:
    """Yield each sentence's gold and predicted labels, as written in the last two columns."""
    with opened(source, options) as file:
        if file.options.format == "auto" and _detect_format(file.head) not in ("columns", "conllu"):
            raise ParseError(None, "scoring needs columns that end in gold and predicted labels.")
        yield from read_predictions(file)


def is_corpus(path: Path, format: str) -> bool:
    """Whether a file is in one of the formats that `write_corpus` writes."""
    with suppress(SwarmkitError), opened(path, None) as file:
        found = _detect_format(file.head)
        if format == "csv" and find_delimiter(file.head) == ",":
            format = "columns"
        if found == format == "columns" and _end_in_labels([t for _, t in file.head if t.strip()]):
            return True  # whichever of its columns the tags are
        return found.replace("tagged", "brackets") == format and any(_parse(file, found, None))
    return False


def _checked(parsed: Iterator[Parsed], file: TextFile) -> Iterator[Sentence]:
    """Apply the rules that hold in every format."""
    first, spellings = None, Spellings(of_tags=file.labelled)
    for lines, sentence in parsed:
        first = first or sentence
        if (sentence.tags is None) != (first.tags is None):
            raise ParseError(lines[0], "some sentences have tags and others none.")
        check_length(len(sentence.words), 0, lines[0])
        if fault := spellings.fault(sentence):
            raise ParseError(lines[fault[0]], fault[1])
        object.__setattr__(sentence, "layout", file.layout)  # quicker than a copy, and it is new
        yield sentence


def _parse(file: TextFile, format: str, vocabulary: Vocabulary | None) -> Iterator[Parsed]:
    if file.labelled and format in ("tagged", "tokens", "text"):
        raise ParseError(
            file.head[0][0],
            "the words have no phrases, such as [NP the/DT child/NN]. "
            "If they are all meant to be outside phrases, use --format brackets.",
        )
    if format == "text":
        return read_text(file, vocabulary)
    return _READERS[format](file) if format in _READERS else read_brackets(file, format)


def _detect_format(head: Sequence[Line]) -> str:
    texts = [text for _, text in head if text.strip()]
    if any(_JSON_OBJECT.match("".join(texts[skip : skip + 3])) for skip in (0, 1)):
        return "jsonl"
    if texts[0].startswith(WEBANNO):
        return "webanno"
    if any(map(BRAT_SPAN.fullmatch, texts)):
        return "brat"
    rows = [text for text in texts if not text.lstrip().startswith("#")]
    if GLOBAL_COLUMNS.match(texts[0]) or (
        most([bool(_CONLLU_ROW.match(text)) for text in rows])
        and most([text.count("\t") >= 9 or "_" in text.split() for text in rows])
    ):
        return "conllu"
    texts = [text for _, text in filled(head) if text]
    if not texts or _end_in_labels(texts):
        return "columns"
    if _TREE.match(texts[0]):
        return "trees"
    if not (separator := find_separator(texts)):
        return "brackets" if most([bool(_UNTAGGED_PHRASE.search(t)) for t in texts]) else "columns"
    items = split_at_spaces(" ".join(texts))
    if any(item[0] == "[" and separator not in item for item in items):
        return "brackets"
    tags = [item.rpartition(separator)[2] for item in items]
    if are_labels(tags) and any(tag.startswith("B-") for tag in tags):
        cause = "the words end in chunk labels, not tags. Give the labels a column of their own"
    elif len(items) == len(texts) > 2:
        cause = f"each line has a single word{separator}TAG. Put a whole sentence on each line"
    else:
        return "tagged"
    raise ParseError(head[0][0], f"{cause}, or use --format tagged to read the file as it is.")


def _end_in_labels(texts: Sequence[str]) -> bool:
    for delimiter in " \t,;":
        ends = [text.strip().rpartition(delimiter) for text in texts]
        if are_labels([cell.strip('"') if found else "" for _, found, cell in ends]):
            return True
    return False
