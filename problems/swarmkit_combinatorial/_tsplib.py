"""Reading TSPLIB files (Reinelt 1991): lines of KEY: value, and then sections of numbers.

The package vrplib reads too few of them: only two of the nine layouts of a table, and neither GEO
nor ATT distances. It also drops the cities' numbers, and does not round as TSPLIB does.
"""

import re
import warnings
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from swarmkit import Array, SwarmkitError, unknown_name
from swarmkit_combinatorial._reading import Line, read

Metric = Callable[[Array, Array], Array]
"""Maps the coordinates of two arrays of cities, (..., 2 or 3), to their distances."""
Rounding = Callable[[Array], Array]

# TSPLIB's own values, on which its published lengths depend.
_PI, _EARTH_RADIUS = 3.141592, 6378.388
MAX_CITIES, MAX_TABLE_CITIES = 100_000, 2_000
# How closely cities lie is judged by up to so many of them.
_SAMPLED_CITIES = 50
_KEYWORD = re.compile(r"([A-Za-z_]+)\s*(?::\s*(.*))?")
# For each layout of a triangle: whether its numbers come in the order of the upper triangle's
# rows, and how far from the diagonal it starts. A column of one triangle is a row of the other.
_TRIANGLES = {
    "UPPER_ROW": (True, 1),
    "LOWER_COL": (True, 1),
    "UPPER_DIAG_ROW": (True, 0),
    "LOWER_DIAG_COL": (True, 0),
    "LOWER_ROW": (False, 1),
    "UPPER_COL": (False, 1),
    "LOWER_DIAG_ROW": (False, 0),
    "UPPER_DIAG_COL": (False, 0),
}
_SECTIONS = ("NODE_COORD_SECTION", "EDGE_WEIGHT_SECTION", "DISPLAY_DATA_SECTION")


class Map(NamedTuple):
    """A row for each city: its coordinates or, without a metric, its distances to the others."""

    table: Array
    metric: Metric | None = None
    rounding: Rounding | None = None

    def distances(self, start: NDArray[np.intp], end: NDArray[np.intp]) -> Array:
        if self.metric is None:
            return self.table[start, end]
        exact = self.metric(self.table.take(start, axis=0), self.table.take(end, axis=0))
        return exact if self.rounding is None else self.rounding(exact)


def euclidean(a: Array, b: Array) -> Array:
    return np.sqrt(_squared(a, b))


def _pseudo_euclidean(a: Array, b: Array) -> Array:
    return np.sqrt(_squared(a, b) / 10)


def _squared(a: Array, b: Array) -> Array:
    squares: Array = np.einsum("...d,...d->...", a - b, a - b)
    return squares


def _by_norm(order: float) -> Metric:
    return lambda a, b: np.linalg.norm(a - b, order, axis=-1)


def _geographical(a: Array, b: Array) -> Array:
    """Kilometres between latitudes and longitudes that are written as degrees.minutes."""
    a, b = (_PI * (np.trunc(each) + 5 * np.modf(each)[0] / 3) / 180 for each in (a, b))
    across = np.cos(a[..., 1] - b[..., 1])
    apart, together = np.cos(a[..., 0] - b[..., 0]), np.cos(a[..., 0] + b[..., 0])
    cosine = 0.5 * ((1 + across) * apart - (1 - across) * together)
    distances: Array = _EARTH_RADIUS * np.arccos(cosine.clip(-1, 1))
    return distances


def _nearest(distances: Array) -> Array:
    """Halves go up, unlike numpy's."""
    return np.floor(distances + 0.5)


def _next_whole(distances: Array) -> Array:
    return np.floor(distances + 1)


_METRICS: dict[str, tuple[Metric, Rounding]] = {
    "EUC_2D": (euclidean, _nearest),
    "EUC_3D": (euclidean, _nearest),
    "CEIL_2D": (euclidean, np.ceil),
    "MAN_2D": (_by_norm(1), _nearest),
    "MAN_3D": (_by_norm(1), _nearest),
    "MAX_2D": (_by_norm(np.inf), _nearest),
    "MAX_3D": (_by_norm(np.inf), _nearest),
    "ATT": (_pseudo_euclidean, np.ceil),
    "GEO": (_geographical, _next_whole),
}


def read_tsplib(path: Path) -> Map:
    """Return the cities of a file, or say what is wrong with it."""
    cities = read(path, "TSPLIB", lambda lines: _map(*_split(lines)))
    if cities.rounding is None or _usual_gap(cities) >= 1:
        return cities
    warnings.warn(
        f"Most cities of {path} lie less than 1 from a neighbour, so TSPLIB's rounding to whole "
        "numbers would hide which tour is shorter. Their distances are used without rounding.",
        stacklevel=2,
    )
    return cities._replace(rounding=None)


def _split(lines: list[Line]) -> tuple[dict[str, str], dict[str, list[Line]]]:
    """Return the value of each key, and the lines of each section."""
    header: dict[str, str] = {}
    sections: dict[str, list[Line]] = {}
    section: list[Line] | None = None
    for number, line in lines:
        keyword = _KEYWORD.fullmatch(line)
        key, value = (keyword[1].upper(), keyword[2]) if keyword else ("", None)
        if key == "EOF":
            break
        if key != "COMMENT" and (key in header or key in sections):
            raise SwarmkitError(f"Line {number} gives {key} a second time.")
        if key.endswith("_SECTION"):
            section = sections[key] = [Line(number, value)] if value else []
        elif value is not None:
            header[key], section = value, None
        elif section is not None:
            section.append(Line(number, line))
        else:
            raise SwarmkitError(
                f"Line {number} should be KEY: value or the name of a section, such as "
                f"NODE_COORD_SECTION, but is {line!r:.60}."
            )
    return header, sections


def _map(header: dict[str, str], sections: dict[str, list[Line]]) -> Map:
    _word({"TYPE": "TSP"} | header, "TYPE", ("TSP", "ATSP"))
    if name := min(sections.keys() - _SECTIONS, default=""):
        raise SwarmkitError(f"It has a {name:.60}, but only {', '.join(_SECTIONS)} are understood.")
    kind = _word(header, "EDGE_WEIGHT_TYPE", [*_METRICS, "EXPLICIT"])
    most = MAX_TABLE_CITIES if kind == "EXPLICIT" else MAX_CITIES
    if not (given := header.get("DIMENSION")):
        raise SwarmkitError("It needs a line such as 'DIMENSION: 52', with the number of cities.")
    if not (re.fullmatch("[0-9]{1,9}", given) and 2 <= int(given) <= most):
        raise SwarmkitError(f"DIMENSION must be from 2 to {most:,} cities, not {given!r:.60}.")
    name = "EDGE_WEIGHT_SECTION" if kind == "EXPLICIT" else "NODE_COORD_SECTION"
    if not sections.get(name):
        raise SwarmkitError(f"With EDGE_WEIGHT_TYPE: {kind}, it needs a {name} with numbers.")
    if kind == "EXPLICIT":
        layout = _word(header, "EDGE_WEIGHT_FORMAT", ["FULL_MATRIX", *_TRIANGLES])
        return Map(_table(sections[name], int(given), layout))
    axes = 3 if kind.endswith("3D") else 2
    return Map(_coordinates(sections[name], int(given), axes), *_METRICS[kind])


def _usual_gap(cities: Map) -> float:
    """Return the median distance from a city to the nearest other place, in the file's units."""
    places = np.unique(cities.table, axis=0)
    if len(places) == 1:
        return np.inf
    metric = _geographical if cities.metric is _geographical else euclidean
    sample = places[:: 1 + len(places) // _SAMPLED_CITIES]
    return float(np.median([np.partition(metric(place, places), 1)[1] for place in sample]))


def _word(header: dict[str, str], key: str, known: Collection[str]) -> str:
    """Return the first word of a key's value. Some of TSPLIB's own files have a remark after it."""
    if not header.get(key):
        raise SwarmkitError(f"It needs a line such as '{key}: {next(iter(known))}'.")
    if (word := header[key].split()[0].upper()) not in known:
        raise unknown_name(key, word[:60], known)
    return word


def _coordinates(lines: list[Line], cities: int, axes: int) -> Array:
    rows = [_city(line, axes) for line in lines[: cities + 1]]  # one more may be a stray line
    if len(lines) != cities:
        raise SwarmkitError(
            f"DIMENSION is {cities:,}, but NODE_COORD_SECTION has {len(lines):,} lines."
        )
    first = 0 if any(row[0] == 0 for row in rows) else 1  # some programs count from zero
    coordinates = np.full((cities, axes), np.nan)
    for line, (label, *place) in zip(lines, rows, strict=True):
        city = int(label) - first
        if label % 1 or not 0 <= city < cities or not np.isnan(coordinates[city, 0]):
            raise SwarmkitError(
                f"Line {line.number} has the city {label:g}, but each number from {first} to "
                f"{cities - 1 + first} must come once."
            )
        coordinates[city] = place
    return coordinates


def _city(line: Line, axes: int) -> Array:
    if len(numbers := line.numbers()) != 1 + axes:
        raise line.unlike(f"a city's number and {axes} coordinates")
    return numbers


def _table(lines: list[Line], cities: int, layout: str) -> Array:
    """Read distances, whose lines may be broken anywhere."""
    numbers = np.concatenate([line.numbers() for line in lines])
    if layout == "FULL_MATRIX":
        rows, columns = np.indices((cities, cities)).reshape(2, -1)
    else:
        upper, gap = _TRIANGLES[layout]
        rows, columns = np.triu_indices(cities, gap) if upper else np.tril_indices(cities, -gap)
    if len(numbers) != len(rows):
        raise SwarmkitError(
            f"{layout} for {cities:,} cities takes {len(rows):,} distances, but "
            f"EDGE_WEIGHT_SECTION has {len(numbers):,}."
        )
    table = np.zeros((cities, cities))
    table[columns, rows] = numbers
    table[rows, columns] = numbers  # last, since a full matrix need not be symmetric
    return table
