"""How a file is read: the options, its numbered lines, and errors that say where."""

import codecs
import os
import re
import sys
import unicodedata
import warnings
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from itertools import chain, islice
from numbers import Integral
from pathlib import Path
from typing import IO, Any, cast

import attrs
import webencodings

from swarmkit import SwarmkitError
from swarmkit_arg._choices import require_choice
from swarmkit_arg._corpus.sentence import Layout, listed

_LABELLED = ("columns", "conllu", "brackets", "trees", "jsonl", "webanno", "brat")
FORMATS = ("auto", *_LABELLED, "tagged", "tokens", "text")
DELIMITERS = {"tab": "\t", "space": " ", "comma": ",", "semicolon": ";"}

Source = str | os.PathLike[str] | IO[str] | IO[bytes]
Line = tuple[int, str]

MAX_LINE, MAX_JSON_LIST = 1_000_000, 30_000_000  # characters
MAX_SENTENCE, MAX_SENTENCE_CHARACTERS = 10_000, 10_000_000

_BLOCK, _HEAD_LINES, _MAX_ACCENTS = 1 << 16, 500, 1000
# Some Windows exports end lines with CR CR LF, which must not turn into blank lines.
_LINE_END = re.compile(r"\r\r?\n|\r")
# Composing a run of accents takes time that grows with the square of its length.
_ACCENT_RUN = re.compile(rf"(?<![^\w\s\0-\x7f])[^\w\s\0-\x7f]{{{_MAX_ACCENTS + 1}}}")
# No text holds a zero, so one can stand for bad bytes until the number of their line is known.
codecs.register_error("swarmkit-zero", lambda error: ("\0", cast(UnicodeDecodeError, error).end))
_NOT_TEXT = (
    "this is not {} text. Name the file's encoding with --encoding, such as cp1252 or utf-16-le, "
    "or save it as UTF-8. An archive must be unpacked, and a workbook saved as CSV."
)

# Composes accents, so that a word is the same string however it was typed.
nfc = partial(unicodedata.normalize, "NFC")

# Soft hyphens, word joiners and the marks of writing direction, which are no part of any word.
INVISIBLE = re.compile("[\xad\u061c\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")


def _lower(value: str) -> str:
    return str(value).lower()


def _names(value: str | Iterable[str] | None) -> tuple[str, ...]:
    parts = listed([value] if isinstance(value, str) else value or (), str, "features")
    return tuple(name for part in parts for name in part.replace(",", " ").split())


@attrs.frozen(kw_only=True)
class ReadOptions:
    """How to read a corpus. Whatever is left unset is worked out from the file's first lines.

    Attributes:
        format: auto, columns, conllu, brackets, trees (NLTK's), jsonl, webanno, brat, tagged
            (`word/TAG` lines), tokens (a sentence a line, split at spaces) or text (running text).
        encoding: For a file that is not UTF-8 and has no byte-order mark.
        delimiter: What separates columns: tab, space, comma or semicolon.
        skip_lines: How many lines at the top to ignore.
        word_column: The words' column, counted from 1.
        tag_column: The tags' column, counted from 1, or 0 if there is none.
        label_column: The chunk labels' column, counted from 1.
        tags: Which tags of a CoNLL-U file to use: upos or xpos.
        features: CoNLL-U features to add to each tag, such as "Case" or "Case,Number".
        label_key: The key in CoNLL-U's MISC field that holds the labels, if it is not Chunk.
        language: The code of running text's language, such as "el", for its own sentence breaks.

    >>> import io
    >>> from swarmkit_arg import ReadOptions, read_corpus
    >>> options = ReadOptions(delimiter="semicolon", word_column=2, label_column=1)
    >>> read_corpus(io.StringIO("B-NP;Tea;NN"), options)[0].words
    ('Tea',)
    """

    format: str = attrs.field(default="auto", converter=_lower)
    encoding: str | None = None
    delimiter: str | None = None
    skip_lines: int = 0
    word_column: int | None = None
    tag_column: int | None = None
    label_column: int | None = None
    tags: str = attrs.field(default="upos", converter=_lower)
    features: tuple[str, ...] = attrs.field(default=(), converter=_names)
    label_key: str | None = None
    language: str = ""

    def __attrs_post_init__(self) -> None:
        for field in attrs.fields(ReadOptions):
            kind = Integral if field.name.endswith(("_lines", "_column")) else str
            value = getattr(self, field.name)
            if not (field.converter or value is field.default or isinstance(value, kind)):
                raise SwarmkitError(f"The option {field.name} cannot be {value!r:.60}.")
        if not re.fullmatch(r"([a-zA-Z]{2,3}([-_][a-zA-Z0-9]{2,8}){0,3})?", self.language):
            raise SwarmkitError(f"--language takes a code such as el, not {self.language!r:.60}.")
        require_choice("--format", self.format, FORMATS)
        require_choice("--tags", self.tags, ("upos", "xpos"))
        if self.delimiter is not None:
            require_choice("--delimiter", self.delimiter, DELIMITERS)
        if self.skip_lines < 0:
            raise SwarmkitError(f"--skip-lines cannot be negative, but is {self.skip_lines}.")
        for role, number in self.columns.items():
            if number < 1 and (role, number) != ("tag", 0):
                raise SwarmkitError(f"--{role}-column counts from 1, so it cannot be {number}.")
        if len(set(self.columns.values())) < len(self.columns):
            raise SwarmkitError("--word-column, --tag-column and --label-column must differ.")
        try:
            "a".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            examples = "Examples: cp1252, iso-8859-7, shift_jis."
            raise SwarmkitError(f"Unknown --encoding {self.encoding!r}. {examples}") from None

    @property
    def columns(self) -> dict[str, int]:
        """The columns that were chosen, by role."""
        chosen = {"word": self.word_column, "tag": self.tag_column, "label": self.label_column}
        return {role: number for role, number in chosen.items() if number is not None}


def options_or_default(options: ReadOptions | None) -> ReadOptions:
    if not isinstance(options, ReadOptions | None):
        example = 'ReadOptions(format="conllu")'
        raise SwarmkitError(f"`options` must be like {example}, not {options!r:.60}.")
    return options or ReadOptions()


def fold(word: str) -> str:
    """Spell a word without its case. Turkish pairs I with ı and İ with i, so all four are one."""
    word = word.casefold()
    if word.isascii():
        return word
    return INVISIBLE.sub("", word).replace("i\u0307", "i").replace("ı", "i")


class ParseError(Exception):
    """What is wrong with a line, or with the whole file. `opened` adds the file's name."""

    def __init__(self, line: int | None, cause: str) -> None:
        self.line, self.cause = line, cause


@attrs.define
class TextFile:
    name: str
    options: ReadOptions
    labelled: bool  # whether it must have phrases
    head: list[Line]  # the first lines, from which to learn the layout
    lines: Iterator[Line]  # all of them, as a stream
    layout: Layout  # which a reader fills in before its first sentence
    labels: set[str] = attrs.Factory(set)  # those met so far

    def warn(self, line: int | None, cause: str) -> None:
        warnings.warn(_located(self.name, line, cause), stacklevel=2)


def quoted(text: str) -> str:
    """Users' text made fit for a message: short, and with control characters spelt out."""
    return repr(text if len(text) <= 60 else text[:60] + "…")


def chosen_columns(options: ReadOptions, width: int, line: int | None) -> dict[str, int]:
    """By role, the columns that the options pick in rows of this width, counted from 0."""
    for role, number in options.columns.items():
        if number > width:
            raise ParseError(line, f"--{role}-column is {number}, but rows have {width} cells.")
    return {role: number - 1 for role, number in options.columns.items()}


def check_length(tokens: int, characters: int, line: int | None) -> None:
    if tokens > MAX_SENTENCE or characters > MAX_SENTENCE_CHARACTERS:
        limit = f"{MAX_SENTENCE:,} tokens or {MAX_SENTENCE_CHARACTERS:,} characters"
        advice = "Are the breaks between sentences missing?"
        raise ParseError(line, f"this sentence passes the limit of {limit}. {advice}")


@contextmanager
def opened(source: Source, given: ReadOptions | None, labelled: bool = False) -> Iterator[TextFile]:
    options = options_or_default(given)
    path = source if isinstance(source, str | os.PathLike) else getattr(source, "name", "the input")
    name = "standard input" if str(path) == "-" else str(path)
    name = name if name.isprintable() else repr(name)
    try:
        with _stream(source) as stream:
            encoding = options.encoding or "utf-8"
            skip = int(min(options.skip_lines, sys.maxsize))
            lines = islice(_lines(*_decoded(stream, encoding)), skip, None)
            if not (head := _head(lines)):
                after = " after the skipped lines" if options.skip_lines else ""
                raise ParseError(1, f"the file is empty{after}.")
            layout = Layout(
                encoding=encoding, skip_lines=skip, path=str(Path(str(path)).absolute())
            )
            yield TextFile(name, options, labelled, head, chain(head, lines), layout)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise SwarmkitError(f"Cannot read {name}: {cause}.") from error
    except ParseError as error:
        raise SwarmkitError(_located(name, error.line, error.cause)) from None


def _located(name: str, line: int | None, cause: str) -> str:
    return f"{name}: {cause}" if line is None else f"{name}, line {line}: {cause}"


def _stream(source: Source) -> AbstractContextManager[IO[Any]]:
    """Only a file that we open is ours to close."""
    if not isinstance(source, str | os.PathLike):
        if not hasattr(source, "read"):
            raise OSError(f"{source!r:.60} is not a path or an open file")
        return nullcontext(source)
    if "\0" in os.fspath(source):
        raise OSError("a path cannot hold a zero byte")
    if os.fspath(source) != "-":
        return Path(source).open("rb")
    if sys.stdin is None:
        raise OSError("it is closed")
    return nullcontext(getattr(sys.stdin, "buffer", sys.stdin))


def _decoded(stream: IO[Any], encoding: str) -> tuple[Iterable[str], str]:
    """Return blocks of text, and the encoding in use: a byte-order mark outranks the one given."""
    first = stream.read(_BLOCK)
    blocks = chain([first], iter(lambda: stream.read(_BLOCK), first[:0]))
    if isinstance(first, str):
        return blocks, "plain"
    given = webencodings.Encoding(encoding, codecs.lookup(encoding))
    text, used = webencodings.iter_decode(blocks, given, "swarmkit-zero")
    return text, used.name


def _lines(blocks: Iterable[str], encoding: str) -> Iterator[Line]:
    number, rest = 1, ""
    for block in chain(blocks, "\n"):
        text = rest + block
        limit = MAX_JSON_LIST if text.startswith("[{") else MAX_LINE  # such a list is one line
        if "\n" not in block and "\r" not in block and len(text) <= limit:
            rest = text
            continue
        whole = text.rstrip("\r") if not text.endswith("\r\r\r") else text[:-2]
        *lines, rest = (_LINE_END.sub("\n", whole) if "\r" in whole else whole).split("\n")
        rest += text[len(whole) :]
        if "\0" in text or max(map(len, [*lines, rest])) > _MAX_ACCENTS:
            for place, line in enumerate([*lines, rest], number):
                if "\0" in line:
                    raise ParseError(place, _NOT_TEXT.format(encoding))
                if len(line) > limit:
                    raise ParseError(place, f"the line is longer than {limit:,} characters.")
                if _ACCENT_RUN.search(line):
                    raise ParseError(place, f"over {_MAX_ACCENTS:,} accents or symbols in a row.")
        if "\ufeff" in text:  # files joined end to end keep a byte-order mark at each join
            lines = [line.lstrip("\ufeff") for line in lines]
        yield from enumerate(lines, number)
        number += len(lines)


def _head(lines: Iterator[Line]) -> list[Line]:
    head, size = list[Line](), 0
    for line in lines:
        if head or line[1].strip():
            head.append(line)
            if len(head) == _HEAD_LINES or (size := size + len(line[1])) > 4 * _BLOCK:
                break
    return head
