"""Printing results so that users' text stays text."""

import json
import re
import sys
from collections.abc import Iterable, Sequence

from swarmkit._results.result import json_ready
from swarmkit._terminal import printable as printable

_NUMBER = re.compile(r"[-+−]?(\d[\d,]*\.?\d*(e[-+]?\d+)?%?|inf|nan)|[-–]?")


def print_json(data: object) -> None:
    """Print strict JSON on one line. Arrays become lists, and NaN and infinity become null.

    >>> print_json({"x": (1, 2), "fun": float("nan")})
    {"x": [1, 2], "fun": null}

    Args:
        data: Dicts, lists, arrays and numbers, nested freely. Anything else is printed as text.
    """
    print(json.dumps(json_ready(data), allow_nan=False))


def print_table(
    header: Sequence[str] | None, rows: Iterable[Sequence[object]], title: str | None = None
) -> None:
    """Print aligned columns, with numbers to the right. Lines wrap on a terminal only.

    >>> print_table(["name", "runs"], [["pso", 30], ["cmaes", 5]])
    name    runs
    ────────────
    pso       30
    cmaes      5

    Args:
        header: The columns' names, or None for a table without them.
        rows: The cells, each of which is printed as `printable` returns it.
        title: A line to print above the table.
    """
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    cells = [[printable(cell) for cell in row] for row in rows]
    table = Table(box=box.SIMPLE_HEAD, show_header=bool(header), show_edge=False, pad_edge=False)
    for i, name in enumerate(header or [""] * max(map(len, cells), default=0)):
        numeric = bool(header) and all(_NUMBER.fullmatch(row[i]) for row in cells)
        table.add_column(
            Text(printable(name)), justify="right" if numeric else "left", overflow="fold"
        )
    for row in cells:
        table.add_row(*map(Text, row))
    console = Console(width=None if sys.stdout.isatty() else 10_000)
    with console.capture() as capture:
        if title:
            console.print(Text(printable(title), style="bold"))
        console.print(table)
    print("\n".join(line.rstrip() for line in capture.get().splitlines()))
