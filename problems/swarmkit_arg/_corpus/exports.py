"""JSON records, and the exports of annotation tools, which mark spans of text."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, chain, groupby
from pathlib import Path
from typing import Any, NamedTuple

from swarmkit import SwarmkitError
from swarmkit_arg._corpus.labels import read_labels
from swarmkit_arg._corpus.sentence import Parsed, Phrase, Sentence, in_columns, listed
from swarmkit_arg._corpus.source import (
    MAX_JSON_LIST,
    ParseError,
    TextFile,
    check_length,
    chosen_columns,
    nfc,
    quoted,
)
from swarmkit_arg._corpus.text import Tokenizer
from swarmkit_arg._corpus.written import visible

# What JSON can escape but the other formats cannot hold.
_UNWRITABLE = re.compile("[\0\t\n\r\ud800-\udfff]")

BRAT_SPAN = re.compile(r"T\d+\t(\S+) (\d{1,9}) (\d{1,9})(;[\d; ]+)?\t(.*)")
WEBANNO = "#FORMAT=WebAnno TSV 3"

_MAX_DOCUMENT = 10_000_000  # bytes of a text beside brat's annotations
_NESTED = "Phrases cannot overlap or nest."
_OF_WORDS = re.compile(r"\.(POS|Lemma|Stem|MorphologicalFeatures|SurfaceForm)\|")  # layers
_WEBANNO_VALUE = re.compile(r"((?:[^\\\[|]|\\.)*)(\[\d+\])?")  # with the span's number


class _Span(NamedTuple):
    """A phrase by its characters."""

    start: int
    end: int
    type: str
    text: str  # as the export quotes it, if it does


def read_jsonl(file: TextFile) -> Iterator[Parsed]:
    passed_over = 0
    for line, place, record in _records(file):
        try:
            if not isinstance(record, dict):
                raise SwarmkitError("JSON Lines needs one whole JSON object on each line.")
            text = _text(record)
            sentences = _marked(record, text, file) if text else [_sentence(record, line, file)]
        except SwarmkitError as error:
            raise ParseError(line, f"{place}{error}") from None
        passed_over += not sentences
        for sentence in sentences:
            yield [line] * len(sentence), in_columns(sentence)
    if passed_over:
        file.warn(None, f"texts left out as unlabelled, skipped or rejected: {passed_over:,}.")


def _records(file: TextFile) -> Iterator[tuple[int, str, Any]]:
    """Yield each record, or None for a broken one, after its line and its place in any list."""
    first, opening = file.head[0]
    if not opening.lstrip().startswith("["):
        yield from ((number, "", _parsed(text)) for number, text in file.lines if text.strip())
        return
    lines, size = [], 0
    for _, text in file.lines:
        lines.append(text)
        if (size := size + len(text) + 1) > MAX_JSON_LIST:
            raise ParseError(first, f"the list passes the limit of {MAX_JSON_LIST:,} characters.")
    if not isinstance(records := _parsed("\n".join(lines)), list):
        raise ParseError(first, "the JSON list is cut short or broken, or more follows it.")
    yield from ((first, f"in item {n}, ", record) for n, record in enumerate(records, 1))


def _parsed(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)


def _text(record: dict[str, Any]) -> str | None:
    """The running text of a record that marks its phrases by characters, and not by words."""
    match record:
        case {"words": _} | {"tokens": [str(), *_]}:
            return None
        case {"text": str(text)} | {"data": str(text) | {"text": str(text)}}:
            return text
        case {"data": dict(data)} if [*map(type, data.values())].count(str) == 1:
            return next(value for value in data.values() if isinstance(value, str))
    return None


def _marked(record: dict[str, Any], text: str, file: TextFile) -> list[Sentence]:
    """The text's sentences; none if labels are needed and nobody has given or accepted any."""
    if isinstance(record.get("data"), dict):  # Label Studio
        done = record.get("annotations") or record.get("completions") or ()
        done = [each for each in listed(done, dict, "annotations") if not each.get("was_cancelled")]
        versions = [_spans(listed(each.get("result", ()), object, "results")) for each in done]
    else:  # the key of the spans is the user's to choose in Label Studio's short form
        lists = [value for key, value in record.items() if key != "tokens" and type(value) is list]
        versions = list(filter(None, map(_spans, lists)))
        if "answer" in record:  # Prodigy
            versions = (versions or [[]]) if record["answer"] == "accept" else []
    if file.labelled and not versions:
        return []
    if file.labelled and any(version != versions[0] for version in versions):
        raise SwarmkitError("the text is labelled in two ways. Export only one of them.")
    tokens = []
    for token in listed(record.get("tokens") or (), object, "tokens"):
        match token:
            case {"start": int(start), "text": str(word)}:
                tokens.append((start, word))
            case _:
                raise SwarmkitError(f"a token needs its text and its start, unlike {token!r:.60}.")
    spans = versions[0] if file.labelled else None
    return _cut(text, spans, file.options.language, sorted(tokens))


def _spans(items: Sequence[Any]) -> list[_Span]:
    """The spans among a list's items, which may also be relations or a document's classes."""
    spans = []
    for item in items:
        match item.get("value", item) if isinstance(item, dict) else item:
            case (
                [int(start), int(end), kind, *_]
                | {"start": int(start), "end": int(end), "label": kind}
                | {"start": int(start), "end": int(end), "labels": [kind] | kind}
                | {"start_offset": int(start), "end_offset": int(end), "label": kind}
            ) as span:
                if not isinstance(kind, str):
                    raise SwarmkitError(f"a span's label must be one name, not {kind!r:.40}.")
                words = span.get("text") if isinstance(span, dict) else None
                spans.append(_Span(start, end, kind, words if isinstance(words, str) else ""))
            case [_, _, str()] | {"start": _} | {"start_offset": _}:
                raise SwarmkitError(f"a span needs two whole offsets and a label: {item!r:.60}.")
    return sorted(spans)


def _sentence(record: dict[str, Any], line: int, file: TextFile) -> Sentence:
    if not (words := _strings(record, "words", "tokens")):
        raise SwarmkitError('there are no "words", "tokens" or "text".')
    tags = _strings(record, "tags", "pos_tags")
    if record.get("phrases") is not None:
        return Sentence(words, tags, _phrases(record["phrases"]))
    if not file.labelled and "words" in record:  # beside our own keys, others may hold anything
        return Sentence(words, tags)
    if labels := _strings(record, "chunk_tags", "ner_tags", "labels"):
        if len(labels) != len(words):
            raise SwarmkitError(f"there are {len(words)} words, but {len(labels)} labels.")
        return Sentence(words, tags, read_labels(labels, [line] * len(words), file))
    return Sentence(words, tags, _phrases(None) if file.labelled else None)


def _strings(record: dict[str, Any], *keys: str) -> tuple[str, ...] | None:
    """The value of the first of these keys that the record has."""
    for key in keys:
        if (values := record.get(key)) is not None:
            if isinstance(values, list) and values and all(map(_is_token, values)):
                return tuple(nfc(value.strip() or value.strip(" ")) for value in values)
            raise SwarmkitError(
                f'"{key}" must be a list of non-empty strings with no tab or line break. '
                "A data set's class numbers must be turned into their names."
            )
    return None


def _is_token(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip(" ")) and not _UNWRITABLE.search(value)


def _phrases(values: object) -> list[Phrase]:
    if not isinstance(values, list) or not all(map(_is_phrase, values)):
        example = '[{"start": 0, "end": 2, "type": "NP"}]'
        raise SwarmkitError(f'"phrases" must be a list like {example}, or "chunk_tags" be given.')
    return [Phrase(each["start"], each["end"], nfc(each["type"].strip())) for each in values]


def _is_phrase(value: object) -> bool:
    match value:
        case {"start": start, "end": end, "type": str()}:
            return type(start) is type(end) is int
    return False


def _cut(
    text: str, spans: Sequence[_Span] | None, language: str, tokens: Sequence[tuple[int, str]] = ()
) -> list[Sentence]:
    """Cut a text into sentences and words, so that each span, in order, is a phrase.

    A line break ends a sentence, a span's edge ends a word, and no sentence ends inside a span.
    `tokens` are the tool's own words, each after its offset.
    """
    tokenizer = Tokenizer(language)

    def words_in(start: int, end: int) -> list[str]:
        if not tokens:
            return tokenizer.words(text[start:end])
        own = tokens[bisect_left(tokens, (start,)) : bisect_left(tokens, (end,))]
        return [part for _, word in own for part in visible(word).split()]

    chunks: list[tuple[list[str], str | None]] = []
    done = 0
    for start, end, kind, written in spans or ():
        misquoted = written.split() not in ([], text[start:end].split())
        if misquoted or not 0 <= start < end <= len(text):
            raise SwarmkitError(f"the span at {start}–{end} does not fit the text. Was it edited?")
        if start < done:
            raise SwarmkitError(f"{quoted(text[start:end])} starts inside a span. {_NESTED}")
        chunks += [([word], None) for word in words_in(done, start)]
        chunks.append((words_in(start, end), nfc(kind.strip())))
        done = end
    chunks += [([word], None) for word in words_in(done, len(text))]

    # Sentences end after so many letters, however the words are cut.
    parts = chain.from_iterable(map(tokenizer.sentences, text.splitlines()))
    ends = set(accumulate(len("".join(tokenizer.words(part))) for part in parts))
    sentences, words, phrases, letters = [], list[str](), list[Phrase](), 0
    for number, (own, name) in enumerate(chunks, 1):
        if own and name is not None:
            phrases.append(Phrase(len(words), len(words) + len(own), name))
        words += own
        letters += sum(map(len, own))
        if words and (letters in ends or number == len(chunks)):
            sentences.append(Sentence(words, None, None if spans is None else phrases))
            words, phrases = [], []
    return sentences


def read_brat(file: TextFile) -> Iterator[Parsed]:
    """Read an .ann file, with the text of the .txt file beside it."""
    spans = []
    for number, line in file.lines:
        if match := BRAT_SPAN.fullmatch(line):
            if match[4]:
                raise ParseError(number, "the span is in several pieces, which a phrase cannot be.")
            spans.append(_Span(int(match[2]), int(match[3]), match[1], match[5]))
        elif line.strip() and not re.match(r"[REAMN#*]\d*\t", line):  # relations, notes and so on
            raise ParseError(number, f"{quoted(line)} is not one of brat's annotations.")
    path = Path(file.layout.path).with_suffix(".txt")
    if not path.is_file() or path.stat().st_size > _MAX_DOCUMENT:
        wanted = f"{path.name}, of at most {_MAX_DOCUMENT:,} bytes"
        raise ParseError(None, f"brat's annotations need their text beside them: {wanted}.")
    text = path.read_bytes().decode(file.layout.encoding)  # offsets count line ends as they are
    try:
        sentences = _cut(text, sorted(spans), file.options.language)
    except SwarmkitError as error:
        raise ParseError(None, str(error)) from None
    for sentence in sentences:
        yield [file.head[0][0]] * len(sentence), in_columns(sentence)


def read_webanno(file: TextFile) -> Iterator[Parsed]:
    """Read WebAnno TSV 3, which INCEpTION writes too. Its header lists the columns' layers."""
    names = ["ID", "offsets", "word"]
    for _, line in file.head:
        if line.startswith("#T_"):
            layer, *features = line.rstrip().split("|")
            names += [f"{layer}|{feature}" for feature in features or [""]]
        elif line[:1].isdecimal():
            break
    tag, label = _webanno_columns(file, names)
    lines, rows = list[int](), list[list[str]]()
    for number, text in file.lines:
        if not text.strip() or text.startswith("#"):
            continue
        cells = [cell.strip(" ") for cell in text.split("\t") if cell.strip(" ")]
        if len(cells) != len(names):
            raise ParseError(number, f"expected {len(names)} columns but found {len(cells)}.")
        if cells[0].endswith("-1") and lines:
            yield lines, _webanno_sentence(lines, rows, tag, label)
            lines, rows = [], []
        if "." not in cells[0]:
            lines.append(number)
            rows.append(cells)
            check_length(len(lines), 0, lines[0])
        elif label is not None and cells[label] != "_":
            raise ParseError(number, "a phrase begins or ends inside this word.")
    if lines:
        yield lines, _webanno_sentence(lines, rows, tag, label)


def _webanno_columns(file: TextFile, names: Sequence[str]) -> tuple[int | None, int | None]:
    """The columns of the tags and of the phrases, among those that the first rows fill."""
    rows = [text.split("\t") for _, text in file.head if text[:1].isdecimal()]
    cells = ((i, cell) for row in rows for i, cell in enumerate(row[: len(names)]))
    filled = sorted({i for i, cell in cells if cell[:1] not in "_*" and "#T_SP" in names[i]})
    tags = [i for end in ("|PosValue", "|coarseValue") for i in filled if names[i].endswith(end)]
    labels = [index for index in filled if not _OF_WORDS.search(names[index])]
    labels = [index for index in labels if ".Chunk|" in names[index]] or labels
    chosen = chosen_columns(file.options, len(names), None)
    if "tag" in chosen:
        tags = [chosen["tag"]] if file.options.tag_column else []
    if "label" in chosen:
        labels = [chosen["label"]]
    if file.labelled and len(labels) != 1:
        shown = " or ".join(f"{i + 1} ({quoted(names[i].rpartition('.')[2])})" for i in labels)
        raise ParseError(None, f"use --label-column {shown or 'N'} to pick the phrases' layer.")
    return next(iter(tags), None), labels[0] if file.labelled else None


def _webanno_sentence(
    lines: Sequence[int], rows: Sequence[Sequence[str]], tag: int | None, label: int | None
) -> Sentence:
    phrases, end = [], 0
    for cell, run in groupby(row[label] for row in rows) if label is not None else ():
        start, end = end, end + len(list(run))
        if not (match := _WEBANNO_VALUE.fullmatch(cell)):
            raise ParseError(lines[start], f"{quoted(cell)} is several spans. {_NESTED}")
        if cell != "_":  # only a span of several words has a number
            spans = [(start, end)] if match[2] else [(at, at + 1) for at in range(start, end)]
            kind = "" if match[1] == "*" else _unescaped(match[1])
            phrases += [Phrase(*span, kind) for span in spans]
    tags = None if tag is None else [_unescaped(row[tag]) for row in rows]
    for line, row in zip(lines, rows, strict=True):
        if tag is not None and row[tag] in ("_", "*"):
            raise ParseError(line, "the word has no tag. To do without tags, use --tag-column 0.")
    words = [_unescaped(row[2]) for row in rows]
    return in_columns(Sentence(words, tags, None if label is None else phrases))


def _unescaped(cell: str) -> str:
    return nfc(re.sub(r"\\([\\\[\]|_;*]|->)", r"\1", cell))
