"""Which columns of a table hold the words, the tags and the chunk labels."""

import re
from collections.abc import Container, Sequence
from typing import NamedTuple

from swarmkit_arg._corpus.cells import most
from swarmkit_arg._corpus.dependencies import UPOS
from swarmkit_arg._corpus.labels import are_labels, parse_label, require_labels
from swarmkit_arg._corpus.settings import ReadOptions
from swarmkit_arg._corpus.source import ParseError, TextFile, quoted
from swarmkit_arg._corpus.table import Table

_PHRASE_TYPES = {"NP", "VP", "PP", "NC", "VC", "PC"}
_ENTITY_TYPES = {"PER", "PERSON", "LOC", "LOCATION", "ORG", "ORGANIZATION", "GPE", "MISC"}
# Universal, Penn Treebank and school-grammar tags, which are tags in any letter case.
_COMMON_TAG = re.compile(
    "|".join(sorted(UPOS))
    + "|NNP?S?|VB[DGNPZ]?|JJ[RS]?|RB[RS]?|DT|PRP|CC|CD|MD|N|V|PREP|ART|ADJECTIVE|ADVERB|PRONOUN",
    re.IGNORECASE,
).fullmatch
_TAG_HEADERS = ("upos", "xpos", "pos", "tag")
_CONFIDENCE = re.compile(r"[01]\.\d\d|_").fullmatch


class Roles(NamedTuple):
    word: int
    tag: int | None
    label: int | None
    coarse: int | None
    extras: list[int]


def find_roles(table: Table, file: TextFile, options: ReadOptions, labelled: bool) -> Roles:
    """Options decide first, then the header, then what the cells look like."""
    chosen, columns = _chosen(table, options), table.columns
    free = [i for i in range(len(columns)) if i not in (*chosen.values(), *table.numbering)]
    named = [index for index in table.named("word") if index not in chosen.values()]
    unnamed = [index for index in free if index not in table.named(*_TAG_HEADERS, "chunk")]
    if (word := chosen.get("word", min(named or unnamed, default=None))) is None:
        raise ParseError(table.lines[0], "no column is left for the words. Use --word-column.")
    free = [index for index in free if index != word]
    labels = [index for index in free if are_labels(columns[index])]
    if labels == free and "tag" not in chosen and len(free) + ("label" in chosen) > 1:
        # With nothing else to be the tags, bare letters such as S and E are more likely tags.
        labels = [index for index in free if index != free[0] or _types(table, index) - {""}]
    others = [i for i in free if i not in labels and not all(map(_CONFIDENCE, columns[i]))]

    label = chosen["label"] if "label" in chosen else _label(table, labels, labelled)
    if label is None and labelled:
        if are_labels(columns[0]):
            raise ParseError(table.lines[0], "the labels come first, so use --word-column.")
        advice = " --label-column picks the labels' column."
        require_labels(columns[others[-1] if others else -1], table.lines, advice)
        raise ParseError(table.lines[0], "no column is left for the chunk labels.")
    tag = chosen["tag"] if "tag" in chosen else _tag(table, file, others, word, options)
    if tag is None and not (labels or chosen or table.header or options.format == "columns"):
        raise ParseError(None, "no tags or labels. For one word a row, use --format columns.")
    if tag is None and (spaced := [i for i in others if _are_clauses(columns[i])]):
        cause = f"each cell of column {spaced[0] + 1} has a space, so it is not taken for tags."
        file.warn(table.lines[0], f"{cause} If it holds tags, use --tag-column.")
    coarse = next((i for i in others if i != tag and UPOS.issuperset(columns[i])), None)
    # What follows the labels is notes on them, which text that is yet to be chunked cannot have.
    end = min((index for index in (*labels, label or 0) if index > word), default=len(columns))
    extras = [index for index in others if index < end and index not in (tag, coarse)]
    return Roles(word, tag, label, coarse, extras)


def find_gold_and_predicted(table: Table, options: ReadOptions) -> tuple[int, int]:
    """The last two columns, unless a header names others or other columns come between."""
    last = max(table.named("predicted"), default=len(table.columns) - 1)
    gold = _chosen(table, options).get("label", max(table.named("gold"), default=None))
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


def _chosen(table: Table, options: ReadOptions) -> dict[str, int]:
    for role, number in options.columns.items():
        if number > len(table.columns):
            cause = f"--{role}-column is {number}, but rows have {len(table.columns)} cells."
            raise ParseError(table.lines[0], cause)
    return {role: number - 1 for role, number in options.columns.items()}


def _narrow(candidates: list[int], *preferred: Container[int]) -> list[int]:
    """Apply each preference in turn, passing over any that would leave no candidate."""
    for indices in preferred:
        candidates = [index for index in candidates if index in indices] or candidates
    return candidates


def _label(table: Table, candidates: list[int], labelled: bool) -> int | None:
    candidates = _narrow(
        candidates,
        table.named("chunk", "gold"),
        [index for index in candidates if _types(table, index) & _PHRASE_TYPES],
        [index for index in candidates if not _types(table, index) & _ENTITY_TYPES],
        [index for index in candidates if _types(table, index)],
    )
    if len(candidates) > 1 and labelled:
        raise _ambiguous(table, candidates, "the chunk labels. Pick one with --label-column.")
    return candidates[0] if len(candidates) == 1 else None


def _tag(
    table: Table, file: TextFile, candidates: list[int], word: int, options: ReadOptions
) -> int | None:
    columns, named = table.columns, table.named(*_TAG_HEADERS)
    # Mostly blank cells are no tags, nor are clauses of prose that lie between commas.
    candidates = [i for i in candidates if not most([c in ("", "_", "-") for c in columns[i]])]
    candidates = _narrow(
        [index for index in candidates if index in named or not _are_clauses(columns[index])],
        *map(table.named, (options.tags, "pos", "tag")),
        [index for index in candidates if index not in table.named("lemma")],
        [index for index in candidates if not _are_lemmas(columns[index], columns[word])],
        [index for index in candidates if not all(map(str.isdecimal, columns[index]))],
    )
    words = [i for i in candidates if i not in named and _are_words(columns[i], columns[word])]
    if table.header and candidates and words == candidates:
        cause = f"no header names the tags, so column {candidates[0] + 1} is not taken for them."
        file.warn(table.start - 1, f"{cause} If it holds tags, use --tag-column.")
        return None
    if len(candidates) > 1:
        raise _ambiguous(table, candidates, "the tags. Pick one with --tag-column.")
    # Lines of two words look like a word and a tag, but tags are short, or capitals, or recur.
    long = {cell for cell in columns[-1] if cell.islower() and len(cell) > 3}
    prose = words and len(columns) == 2 and len(long) == len(table.lines)
    return candidates[0] if candidates and not prose else None


def _are_clauses(column: Sequence[str]) -> bool:
    return all(" " in cell for cell in column)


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
    labels = map(parse_label, set(table.columns[index]))
    return {label.type.upper() for label in labels if label and label.type is not None}


def _ambiguous(table: Table, indices: list[int], what: str) -> ParseError:
    shown = " and ".join(f"{i + 1} ({quoted(table.columns[i][0])})" for i in indices[:3])
    more = " and more" if len(indices) > 3 else ""
    return ParseError(table.lines[0], f"columns {shown}{more} could each be {what}")
