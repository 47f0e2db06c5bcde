"""Tables as terminal text, Markdown, CSV and LaTeX. In each, users' text stays text."""

import collections
import csv
import itertools
import math
import re
import textwrap
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from types import SimpleNamespace

import attrs

from swarmkit.files import atomic_write, check_replaceable
from swarmkit.study._names import slug
from swarmkit.study._storage.folder import is_ours

MISSING = "–"
WIDTH = 80
"""Of a terminal."""

_MARKDOWN = re.compile(r"[\\`*_\[\]<>|~$&#!]")
_MAX_DIGITS = 12
# In a terminal, a longer name has a line to itself.
_NAME_WIDTH = 30

# What fits an article's page in small type, when shrunk by at most a third.
_PAGE_LETTERS, _PAGE_LINES = 118, 44
_NAME_LETTERS = 24
# LaTeX can hold back only so many tables while it looks for their places.
_HELD_TABLES = 12

# Between \begin{document} and its end, \documentclass and \usepackage are the same error message.
_START = r"""% Compile this file as it is, or \input it into a paper that has
% \usepackage{booktabs}, \usepackage{graphicx} and \usepackage[T1]{fontenc}.
\ifx\documentclass\usepackage
\def\EndOfTables{}
\else
\documentclass{article}
\usepackage{booktabs}
\usepackage{graphicx}
\usepackage[T1]{fontenc}
\def\EndOfTables{\end{document}}
\begin{document}
\fi
\providecommand{\resizebox}[3]{#3}"""

_ASCII = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\textquotedbl{}"}
    # At the start of a row, these would be read as arguments of the line break before them.
    | {"[": "{[}", "]": "{]}", "*": "{*}", "`": r"\textasciigrave{}"}
)
# The letters and signs that need no further package: Latin, Greek and some mathematics.
_TYPESET = re.compile("[À-ĥĨ-ķĹ-ľŁ-ňŊ-ťŨ-žΑ-ΡΣ-Ωα-ω°±µ·–—‘’“”†…←→−∞≈≤≥]")


@attrs.frozen
class Table:
    """Rows of finished text. The first `names` columns are words, and the rest numbers.

    Where several are words, the first is the problem, by which the rows are grouped.
    """

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    names: int = 2
    note: str = ""
    bold: Collection[tuple[int, int]] = ()
    """Cells, by row and column."""
    footer: Sequence[Sequence[str]] = ()


def number(value: float, digits: int = 4) -> str:
    """Write a number with few digits, but whole numbers of everyday size in full."""
    if math.isnan(value):
        return MISSING
    if 10 ** (digits - 1) <= abs(value) < 1e9:
        return f"{value:,.0f}"
    return f"{value + 0.0:.{digits}g}"


def digits_to_tell(values: Sequence[float], least: int = 4) -> int:
    """Return how many digits it takes to show that the lowest and the highest value differ."""
    finite = [value for value in values if math.isfinite(value)] or [0.0]
    for digits in range(least, _MAX_DIGITS + 1):
        if f"{min(finite):.{digits}g}" != f"{max(finite):.{digits}g}":
            return digits
    return least


def distinct_numbers(values: Sequence[float], least: int = 4) -> list[str]:
    return [number(value, digits_to_tell(values, least)) for value in values]


def write_text(path: Path, text: str, is_kind: Callable[[Path], bool] = is_ours) -> None:
    """Write one of a study's files, unless that would replace something else."""
    check_replaceable(path, f"a study's {path.name}", is_kind)
    with atomic_write(path) as file:
        file.write(text.encode(errors="backslashreplace"))


def paragraph(text: str) -> str:
    """Wrap text for a terminal, with no break inside a name such as limit-speed."""
    from rich.cells import cell_len

    # textwrap counts characters, so one that is two cells wide gets a filler.
    filled = "".join(each + "\0" * (cell_len(each) - 1) for each in text)
    wrapped = textwrap.fill(filled, WIDTH, break_on_hyphens=False, break_long_words=False)
    return wrapped.replace("\0", "")


def as_text(table: Table) -> str:
    """Lay a table out for a terminal. Columns that do not fit go into further blocks below."""
    from rich.cells import cell_len

    grouped = table.names > 1
    rows = [table.header, *table.rows, *table.footer]
    groups = [row[0] for row in rows]
    if grouped:
        rows = [[f"  {name}", *cells] for _, name, *cells in rows]
    widths = [max(map(cell_len, column)) + 2 for column in zip(*rows, strict=True)]
    widths[0] = min(widths[0] - 2, _NAME_WIDTH)

    def padded(row: Sequence[str], column: int) -> str:
        text, gap = row[column], " " * (widths[column] - cell_len(row[column]) - 2)
        return f"  {text}{gap}" if column + grouped < table.names else f"  {gap}{text}"

    lines = [paragraph(table.title)]
    for columns in _spans(widths, 1, WIDTH - widths[0]):
        for i, row in enumerate(rows):
            if grouped and i and (i == 1 or groups[i] != groups[i - 1]):
                lines.append(paragraph(groups[i]))
            name = row[0]
            if cell_len(name) > widths[0]:
                lines.append(paragraph(name))
                name = ""
            cells = "".join(padded(row, column) for column in columns)
            lines.append(f"{name}{' ' * (widths[0] - cell_len(name))}{cells}".rstrip())
    text = "\n".join(filter(None, [*lines, paragraph(table.note)]))
    return text.replace("−", "-")  # for terminals that lack it


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", text)


def as_markdown(table: Table) -> str:
    rows = [[*map(markdown_text, row)] for row in (*table.rows, *table.footer)]
    for i, j in table.bold:
        rows[i][j] = f"**{rows[i][j]}**"
    rule = [":--" if i < table.names else "--:" for i in range(len(table.header))]
    lines = [[*map(markdown_text, table.header)], rule, *rows]
    body = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    parts = [f"## {markdown_text(table.title)}", body, markdown_text(table.note)]
    return "\n\n".join(filter(None, parts))


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    """Write numbers exactly, and put an apostrophe before text that a spreadsheet would run."""
    # Before Python 3.13, a carriage return may be quoted only if the writer's lines end in one.
    line = csv.writer(SimpleNamespace(write=str), lineterminator="\r\n").writerow
    return "".join(line(map(_inert, row)).removesuffix("\r\n") + "\n" for row in rows)


def _inert(cell: object) -> object:
    formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if formula else cell


def as_latex(tables: Iterable[Table]) -> str:
    """Return tables for pdfLaTeX, cut into pieces that fit a page, and labelled by their titles."""
    pieces, labels = [_START], collections.Counter[str]()
    for table in tables:
        name = "tab:" + slug(table.title)
        for caption, columns, lines in _pieces(table):
            labels[name] += 1
            label = name if labels[name] == 1 else f"{name}:{labels[name]}"
            pieces.append(_environment(caption, label, columns, lines))
            if labels.total() % _HELD_TABLES == 0:
                pieces.append(r"\clearpage")
    return "\n\n".join([*pieces, r"\EndOfTables"]) + "\n"


def escaped(text: str) -> str:
    """Return text that prints as it is. A letter that the fonts lack becomes its code point."""
    return re.sub(r"[^\0-\x7f]", lambda match: _beyond_ascii(match[0]), text.translate(_ASCII))


def _beyond_ascii(character: str) -> str:
    from pylatexenc.latexencode import unicode_to_latex

    if _TYPESET.match(character):
        return str(unicode_to_latex(character))
    return rf"{{\ttfamily U+{ord(character):04X}}}"


def _pieces(table: Table) -> Iterator[tuple[str, str, list[str]]]:
    """Yield the caption, alignments and lines of pieces with the names and some other columns."""
    rows = [table.header, *table.rows, *table.footer]
    cells = [
        [_wrapped(cell) if not i or j < table.names else [cell] for j, cell in enumerate(row)]
        for i, row in enumerate(rows)
    ]
    widths = [max(len(line) for row in cells for line in row[j]) + 2 for j in range(len(rows[0]))]
    heights = [max(map(len, row)) for row in cells]
    names, caption = range(table.names), f"{table.title}. {table.note}".strip()
    for columns in _spans(widths, table.names, _PAGE_LETTERS - sum(widths[: table.names])):
        for span in _spans(heights, 1, _PAGE_LINES - heights[0]):
            lines: list[str] = []
            for i in (0, *span):
                if lines and i in (span[0], 1 + len(table.rows)):
                    lines.append(r"\midrule")
                shown = (
                    _cell(cells[i][j], j < table.names, (i - 1, j) in table.bold)
                    for j in (*names, *columns)
                )
                lines.append(" & ".join(shown) + r" \\")
            yield caption, "l" * len(names) + "r" * len(columns), lines
            caption = f"{table.title} (continued)."


def _wrapped(name: str) -> list[str]:
    return textwrap.wrap(name, _NAME_LETTERS, max_lines=8, placeholder="…") or [""]


def _spans(sizes: Sequence[int], start: int, room: int) -> list[range]:
    """Cut the indexes from `start` into as few even spans as each fit the room."""
    count = len(sizes) - start
    for parts in range(1, count):
        edges = [start + part * count // parts for part in range(parts + 1)]
        if all(sum(sizes[a:b]) <= room for a, b in itertools.pairwise(edges)):
            return [range(a, b) for a, b in itertools.pairwise(edges)]
    return [range(i, i + 1) for i in range(start, len(sizes))]


def _cell(lines: Sequence[str], left: bool, bold: bool) -> str:
    texts = [rf"\textbf{{{escaped(line)}}}" if bold else escaped(line) for line in lines]
    if len(texts) == 1:
        return texts[0]
    stacked = r" \\ ".join(texts)
    return rf"\begin{{tabular}}[t]{{@{{}}{'l' if left else 'r'}@{{}}}}{stacked}\end{{tabular}}"


def _environment(caption: str, label: str, columns: str, lines: Sequence[str]) -> str:
    return "\n".join(
        [
            r"\begin{table}[htbp]",
            r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
            rf"\caption{{{escaped(caption)}}}\label{{{label}}}\smallskip",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            *lines,
            r"\bottomrule",
            r"\end{tabular}}",
            r"\end{table}",
        ]
    )
