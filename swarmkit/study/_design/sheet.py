"""A table of numbers in a CSV file, as people and spreadsheets save it."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import attrs

from swarmkit._errors import SwarmkitError
from swarmkit.files import read_text

MAX_BYTES = 10_000_000
_DELIMITERS = ",;\t|"
_TITLE_LINES = 50
# Papers and their spreadsheets head the same columns in other words.
_SYNONYMS = {
    "function": "problem",
    **dict.fromkeys(["average", "meanerror", "meanvalue"], "mean"),
    "run": "seed",
    **dict.fromkeys(["sd", "stdev", "stddev", "deviation", "standarddeviation"], "std"),
}
# By its decimal mark, what a number looks like. Any other mark sets off thousands.
_NUMBERS = {
    mark: re.compile(
        rf"[+-]?(?=[.,]?\d)([1-9]\d?\d?([{other} '’]\d{{3}})+|\d*)([{mark}]\d*)?(e[+-]?\d+)?|inf",
        re.ASCII,
    )
    for mark, other in (".,", ",.")
}


@attrs.frozen
class Sheet:
    """The rows below a header, by the numbers of their lines, each with its cells by column."""

    path: Path
    delimiter: str
    headings: list[str]
    """As they were written, but for their case, spaces and punctuation."""
    rows: dict[int, dict[str, str]]

    def fault(self, line: int, message: object) -> SwarmkitError:
        return SwarmkitError(f"{self.path}, line {line}: {message}")

    def numbers(self, columns: Sequence[str]) -> dict[int, list[float]]:
        """Return these cells of each line, read with the one decimal mark that suits them all."""
        marks, doubts = [*_NUMBERS], []
        for line, row in self.rows.items():
            for column in columns:
                readings = {mark: _number(row[column], mark) for mark in marks}
                marks = [mark for mark, number in readings.items() if number is not None]
                about = f"the {column} {row[column]!r:.40}"
                if not marks and any(_number(row[column], m) is not None for m in _NUMBERS):
                    raise self.fault(line, f"{about} has another decimal mark than those above.")
                if not marks:
                    raise self.fault(line, f"{about} is not a number. Mend or remove the line.")
                # A point is decimal, except where semicolons suggest a spreadsheet's commas.
                if len({*readings.values()}) > 1 and ("," in about or self.delimiter == ";"):
                    doubts.append((line, about))
        if doubts and len(marks) > 1:
            line, about = doubts[0]
            advice = "Write decimals with a point, no mark for thousands, and commas between cells."
            raise self.fault(line, f"{about} may have decimals or thousands. {advice}")
        return {
            line: [_number(row[column], marks[0]) or 0.0 for column in columns]
            for line, row in self.rows.items()
        }


def read_sheet(path: Path, needed: Collection[str], optional: Collection[str] = ()) -> Sheet:
    """Read the rows below the first line that names the needed columns, in any order and case."""
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise SwarmkitError(f"{path} is a workbook. Save its sheet as CSV.")
    lines = read_text(path, max_bytes=MAX_BYTES).split("\n")
    for start, text in enumerate(lines[:_TITLE_LINES]):
        for delimiter in _DELIMITERS:
            headings = [*map(_squeezed, text.split(delimiter))]
            if {*needed} <= {*map(_column, headings)}:
                sheet = Sheet(path, delimiter, headings, {})
                sheet.rows.update(_rows(sheet, lines[start:], start, [*needed, *optional]))
                if not sheet.rows:
                    raise SwarmkitError(f"{path} has no rows below its header.")
                return sheet
    raise SwarmkitError(f"{path} needs a header line with the columns {', '.join(needed)}.")


def _rows(
    sheet: Sheet, lines: list[str], start: int, used: Collection[str]
) -> Iterator[tuple[int, dict[str, str]]]:
    text = io.StringIO("\n".join(lines))
    reader = csv.reader(text, delimiter=sheet.delimiter, skipinitialspace=True)
    try:
        header = [*map(_column, next(reader))]
        if twice := [name for name in header if header.count(name) > 1 and name in used]:
            raise sheet.fault(start + 1, f"there are two columns for the {twice[0]}.")
        width = max(place for place, name in enumerate(header, 1) if name)
        for written in reader:
            cells, line = [cell.strip() for cell in written], start + reader.line_num
            if any(cells[width:]):
                advice = f'Put a cell that has a {sheet.delimiter!r} in "quotes".'
                raise sheet.fault(line, f"it has more cells than the header. {advice}")
            if any(cells) and not cells[0].startswith("#") and [*map(_column, cells)] != header:
                yield line, dict(zip(header, cells + [""] * width, strict=False))
    except csv.Error as error:
        raise sheet.fault(start + reader.line_num, f"{error}. Is a quote left open?") from None


def _column(heading: str) -> str:
    name = _squeezed(heading)
    return _SYNONYMS.get(name, name)


def _squeezed(heading: str) -> str:
    return "".join(re.findall(r"[^\W_]", heading.lower()))


def _number(cell: str, mark: str) -> float | None:
    text = unicodedata.normalize("NFKC", cell).lower().replace("−", "-").replace("–", "-")
    if not _NUMBERS[mark].fullmatch(text):
        return None
    return float(re.sub(rf"[^\w+{mark}-]", "", text).replace(",", "."))
