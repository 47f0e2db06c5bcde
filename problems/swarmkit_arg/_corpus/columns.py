"""One token a row, as in CoNLL files and spreadsheets: which column is which, and the reader."""

import re
from collections.abc import Container, Iterator, Sequence
from operator import lt
from typing import NamedTuple

from swarmkit_arg._corpus.cells import most
from swarmkit_arg._corpus.labels import (
    ENTITY_TYPES,
    PHRASE_TYPES,
    are_labels,
    read_labels,
    require_labels,
    types_in,
)
from swarmkit_arg._corpus.sentence import Parsed, Sentence, unchecked
from swarmkit_arg._corpus.source import ParseError, ReadOptions, TextFile, chosen_columns, quoted
from swarmkit_arg._corpus.table import NUMBER, TOKEN_PART, Table
from swarmkit_arg._corpus.treebank import UPOS

# Universal, Penn Treebank and school-grammar tags, which are tags in any letter case.
_COMMON_TAG = re.compile(
    "|".join(sorted(UPOS))
    + "|NNP?S?|VB[DGNPZ]?|JJ[RS]?|RB[RS]?|DT|PRP|CC|CD|MD|N|V|PREP|ART|ADJECTIVE|ADVERB|PRONOUN",
    re.IGNORECASE,
).fullmatch
_TAG_HEADERS = ("upos", "xpos", "pos", "tag")
_CONFIDENCE = re.compile(r"[01]\.\d\d|_").fullmatch
_PLACEHOLDERS = {"", "_", "-", "--", "*", "-X-"}
_FEW_ROWS = 20  # in which tags are as varied as words

Prediction = tuple[Sequence[str], Sequence[str]]  # a sentence's gold and predicted labels

_STOPS = "。।۔."
_WORD = re.compile(r"[^\W\d][^.]*").fullmatch  # not isalpha, which is false of vowel signs
_MOST_JOINS = 2  # with more full stops inside its sentences, that is the corpus's own way


class Roles(NamedTuple):
    word: int
    tag: int | None
    label: int | None
    coarse: int | None
    extras: list[int]


def _find_roles(table: Table, file: TextFile) -> Roles:
    """Options decide first, then the header, then what the cells look like."""
    columns = table.columns
    chosen = chosen_columns(file.options, len(columns), table.lines[0])
    free = [i for i in range(len(columns)) if i not in (*chosen.values(), *table.numbering)]
    named = [index for index in table.named("word") if index not in chosen.values()]
    if (word := chosen.get("word", min(named, default=None))) is None:
        word = _word(table, free)
    free = [index for index in free if index != word]
    labels = [index for index in free if are_labels(columns[index])]
    if labels == free and "tag" not in chosen and len(free) + ("label" in chosen) > 1:
        # With nothing else to be the tags, bare letters such as S and E are more likely tags.
        labels = [index for index in free if index != free[0] or _types(table, index) - {""}]
    others = [index for index in free if index not in labels and _says_something(columns[index])]

    label = chosen["label"] if "label" in chosen else _label(table, labels, file.labelled)
    if label is None and file.labelled:
        if are_labels(columns[0]):
            raise ParseError(table.lines[0], "the labels come first, so use --word-column.")
        advice = " --label-column picks the labels' column."
        require_labels(columns[others[-1] if others else -1], table.lines, advice)
        raise ParseError(table.lines[0], "no column is left for the chunk labels.")
    if "tag" in chosen:
        tag = chosen["tag"] if file.options.tag_column else None
    else:
        is_table = bool(labels or chosen or table.header or file.options.format == "columns")
        tag = _tag(table, others, word, file.options.tags, is_table)
    coarse = next((i for i in others if i != tag and UPOS.issuperset(columns[i])), None)
    # What follows the labels is notes on them, which text that is yet to be chunked cannot have.
    end = min((index for index in (*labels, label or 0) if index > word), default=len(columns))
    extras = [index for index in others if index < end and index not in (tag, coarse)]
    return Roles(word, tag, label, coarse, extras)


def _row_template(table: Table, roles: Roles) -> tuple[str, ...]:
    """What to write in each column of a new row, as `Layout.row` has it."""
    row = ["_"] * table.width
    for index, column in enumerate(table.columns):
        if len(set(column)) == 1 and column[0] in _PLACEHOLDERS:
            row[index] = column[0]
        elif index in table.sentence_columns:
            in_two_parts = index not in table.named("sentence") and TOKEN_PART.search(column[0])
            row[index] = "{sentence}-{token}" if in_two_parts else "{sentence}"
        elif _are_positions(column) or index in table.numbering:
            row[index] = "{token}"
        elif are_labels(column):
            row[index] = "O"
    named = {f"extra{number}": index for number, index in enumerate(roles.extras, 1)}
    for name, index in (named | roles._asdict()).items():
        if isinstance(index, int):
            row[index] = f"{{{name}}}"
    return tuple(row)


def _find_gold_and_predicted(table: Table, options: ReadOptions) -> tuple[int, int]:
    """The last two columns, unless a header names others or other columns come between."""
    last = max(table.named("predicted"), default=len(table.columns) - 1)
    chosen = chosen_columns(options, len(table.columns), table.lines[0])
    gold = chosen.get("label", max(table.named("gold"), default=None))
    if gold is None:
        labels = [index for index in range(last) if are_labels(table.columns[index])]
        alike = [index for index in labels if _types(table, index) & _types(table, last)]
        gold = max(alike or labels, default=max(last - 1, 0))
    advice = " The last two columns must be gold (or --label-column) and predicted labels."
    if gold == last:
        raise ParseError(table.lines[0], f"column {last + 1} cannot be scored by itself.{advice}")
    for column in (table.columns[last], table.columns[gold]):
        require_labels(() if are_labels(column) else column, table.lines, advice)
    return gold, last


def _narrow(candidates: list[int], *preferred: Container[int]) -> list[int]:
    """Apply each preference in turn, passing over any that would leave no candidate."""
    for indices in preferred:
        candidates = [index for index in candidates if index in indices] or candidates
    return candidates


def _word(table: Table, free: list[int]) -> int:
    """The words' column, where no header names it."""
    columns = table.columns
    free = [index for index in free if index not in table.named(*_TAG_HEADERS, "chunk", "other")]
    if not free:
        raise ParseError(table.lines[0], "no column is left for the words. Use --word-column.")
    first, *rest = free
    rest = [index for index in rest if not are_labels(columns[index])]
    telling = [index for index in rest if _says_something(columns[index])]
    if are_labels(columns[first]) and len(rest) > len(telling) == 1:
        return telling[0]  # as in brat's rows of a label, two offsets and a word
    names = set(columns[first])
    numbered = all(re.search(r"\d", name) for name in names)
    if len(table.lines) > 2 and (numbered or len(names) == 1):
        # These may be the names of tokens or of a document, if a later column has the words.
        for index in telling:
            kinds = set(columns[index])
            tags = most([bool(kind.isupper() or _COMMON_TAG(kind)) for kind in kinds])
            if 4 * len(kinds) > len(table.lines) + 4 and not tags:
                raise _ambiguous(table, [first, index], "the words. Pick one with --word-column.")
    return first


def _label(table: Table, candidates: list[int], labelled: bool) -> int | None:
    """Among several columns of labels, types such as NP win over PER, as CoNLL-2003 needs."""
    candidates = _narrow(
        candidates,
        table.named("chunk", "gold"),
        [index for index in candidates if _types(table, index) & PHRASE_TYPES],
        [index for index in candidates if _types(table, index)],
        [index for index in candidates if not _types(table, index) & ENTITY_TYPES],
    )
    if len(candidates) > 1 and labelled:
        raise _ambiguous(table, candidates, "the chunk labels. Pick one with --label-column.")
    return candidates[0] if len(candidates) == 1 else None


def _tag(table: Table, others: list[int], word: int, kind: str, is_table: bool) -> int | None:
    """The tags' column, if there is one. `is_table` says that the rows are plainly no prose."""
    columns, named = table.columns, table.named(*_TAG_HEADERS)
    others = [i for i in others if not most([cell in _PLACEHOLDERS for cell in columns[i]])]
    others = [index for index in others if index not in table.named("other")]
    lemmas = [index for index in others if _are_lemmas(columns[index], columns[word])]
    clauses = [index for index in others if all(" " in cell for cell in columns[index])]
    found = _narrow(
        others,
        *map(table.named, (kind, "pos", "tag")),
        [index for index in others if index in named or index not in clauses],
        [index for index in others if index not in lemmas],
        [index for index in others if not all(map(str.isdecimal, columns[index]))],
    )
    words = [index for index in found if _are_words(columns[index], columns[word])]
    # Lines of two words look like a word and a tag, but tags are short, or capitals, or recur.
    long = {cell for cell in columns[-1] if cell.islower() and len(cell) > 3}
    prose = words and len(columns) == 2 and len(long) == len(table.lines)
    if not is_table and (prose or set(clauses).issuperset(found)):
        raise ParseError(None, "no tags or labels. For one word a row, use --format columns.")
    if len(found) > 1:
        raise _ambiguous(table, found, "the tags. Pick one with --tag-column, or 0 for none.")
    if not found:
        return None
    (tag,) = found
    doubtful = clauses + lemmas + (words if table.header or len(table.lines) > _FEW_ROWS else [])
    if tag in doubtful and tag not in named:
        cause = f"column {tag + 1} ({quoted(columns[tag][0])}) does not look like tags."
        advice = f"Use --tag-column {tag + 1} if it is, or --tag-column 0 if there are none."
        raise ParseError(table.lines[0], f"{cause} {advice}")
    return tag


def _says_something(column: Sequence[str]) -> bool:
    """Whether a column is about its words, unlike placeholders, confidences and offsets."""
    return not (
        _PLACEHOLDERS.issuperset(column) or all(map(_CONFIDENCE, column)) or _are_positions(column)
    )


def _are_positions(column: Sequence[str]) -> bool:
    """Whether these are numbers that mostly rise, as offsets and the IDs of tokens do."""
    if len(column) < 2 or not all(map(NUMBER.fullmatch, column)):
        return False
    numbers = [[(len(part), part) for part in re.findall(r"\d+", cell)] for cell in column]
    return 3 * sum(map(lt, numbers, numbers[1:])) >= 2 * (len(column) - 1)


def _are_words(column: Sequence[str], words: Sequence[str]) -> bool:
    """Whether cells are in lower case, and all alike as notes may be or varied as glosses are.

    Glosses are about as varied as their words. In a short text tags are too, so common tags are
    also known by name.
    """
    kinds = set(column)
    varied = 4 * len(kinds) > len(column) and 2 * len(kinds) > len(set(words))
    known = most([bool(_COMMON_TAG(cell)) for cell in column if cell.islower()])
    return (len(kinds) == 1 or varied) and most(list(map(str.islower, column))) and not known


def _are_lemmas(column: Sequence[str], words: Sequence[str]) -> bool:
    pairs = zip(column, words, strict=True)
    return most([c[:3].casefold() == word[:3].casefold() for c, word in pairs if word.isalpha()])


def _types(table: Table, index: int) -> set[str]:
    return types_in(table.columns[index])


def _ambiguous(table: Table, indices: list[int], what: str) -> ParseError:
    shown = " and ".join(f"{i + 1} ({quoted(table.columns[i][0])})" for i in indices[:3])
    more = " and more" if len(indices) > 3 else ""
    return ParseError(table.lines[0], f"columns {shown}{more} could each be {what}")


def read_columns(file: TextFile) -> Iterator[Parsed]:
    table = Table.learn(file.head, file.options)
    word, tag, label, coarse, extras = roles = _find_roles(table, file)
    file.layout = file.layout._replace(
        delimiter=table.delimiter, header=tuple(table.header), row=_row_template(table, roles)
    )
    needed = {i: role for role, i in zip(Roles._fields, roles, strict=True) if isinstance(i, int)}
    separator = " " if table.delimiter == " " else "\t"
    # Two files that were joined with no blank line would silently merge two sentences.
    seeks_joins = file.labelled and file.options.format == "auto" and not table.numbering
    seeks_joins &= "-X-" not in file.layout.row  # Label Studio's tasks may hold several sentences
    # Only the corpus's usual full stop counts: Hindi ends sentences with । and initials with a dot.
    stop, joins = max(_STOPS, key=table.columns[word].count), list[int]()
    for lines, columns in table.sentences(file.lines, needed):
        if label is not None and lines[0] == table.lines[0]:
            advice = f" If this row is a header, use --skip-lines {lines[0]}."
            require_labels(columns[label][:1], lines, advice)
        sentence = unchecked(
            words=columns[word],
            tags=None if tag is None else columns[tag],
            phrases=None if label is None else read_labels(columns[label], lines, file),
            coarse=None if coarse is None else columns[coarse],
            extras=tuple(map(columns.__getitem__, extras)),
            columns=columns if table.width > 1 else (),
            separator=separator,
        )
        if seeks_joins and len(joins) <= _MOST_JOINS and stop in columns[word][1:-1]:
            joins += map(lines.__getitem__, _inner_starts(sentence, stop))
        yield lines, sentence
    if 0 < len(joins) <= _MOST_JOINS:
        raise ParseError(
            joins[0],
            "a sentence seems to start here with no blank line before it, as where two files were "
            "joined. Add one, or use --format columns to read the file as it is.",
        )


def _inner_starts(sentence: Sentence, stop: str) -> Iterator[int]:
    """Yield the tokens that follow a full stop, unless it may end a number or an abbreviation."""
    words, labels = sentence.words, sentence.labels
    for token in range(2, len(words)):
        before, mark, word = words[token - 2 : token + 1]
        ends = mark == stop and _WORD(before) and before == before.lower()
        in_phrase = "I" in (labels[token - 1][0], labels[token][0])
        if ends and not in_phrase and word[0].isalpha() and not word.islower():
            yield token


def read_predictions(file: TextFile) -> Iterator[Prediction]:
    table = Table.learn(file.head, file.options)
    needed = dict.fromkeys(pair := _find_gold_and_predicted(table, file.options), "label")
    for lines, columns in table.sentences(file.lines, needed):
        for index in pair:
            require_labels(columns[index], lines)
        yield columns[pair[0]], columns[pair[1]]
