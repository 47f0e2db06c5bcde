"""The travelling salesman problem."""

import functools
from pathlib import Path

import attrs
import numpy as np
from attrs.validators import ge, le, optional

import swarmkit
from swarmkit import Array, SwarmkitError
from swarmkit_combinatorial._tsplib import MAX_CITIES, Map, euclidean, read_tsplib

_DEFAULT_CITIES = 50


@attrs.frozen
class TravellingSalesman(swarmkit.Problem):
    """The shortest round trip through random cities, or through those of a TSPLIB file.

    The tour visits the cities in the order `x`, and returns to the first. Its length is

        sum over i of distance[x[i − 1], x[i]]

    Random cities lie in the unit square. A file's distances are worked out and rounded as TSPLIB
    defines them (Reinelt 1991), so lengths compare with published ones. Only if most cities lie
    less than 1 from a neighbour are they left unrounded. The file's city 1 is item 0 of the
    ordering.

    >>> import swarmkit
    >>> round(swarmkit.minimize("tsp(cities=6)", seed=0).fun, 3)
    2.48

    Attributes:
        cities: How many random cities there are: 50 by default, and at most 100,000.
        instance: The seed of their places.
        file: A TSPLIB file of type TSP or ATSP, in place of random cities. It may have
            coordinates for 100,000 cities or a table of distances for 2,000, in at most 50 MB.
            Its EDGE_WEIGHT_TYPE is EUC_2D, EUC_3D, CEIL_2D, MAN_2D, MAN_3D, MAX_2D, MAX_3D, ATT,
            GEO or EXPLICIT, and its table a FULL_MATRIX or any of the eight layouts of a triangle.
    """

    cities: int | None = attrs.field(default=None, validator=optional([ge(2), le(MAX_CITIES)]))
    instance: int = attrs.field(default=1, validator=ge(0))
    file: Path | None = attrs.field(default=None, converter=attrs.converters.optional(Path))

    def __attrs_post_init__(self) -> None:
        if self.file is not None and self.cities is not None:
            raise SwarmkitError(
                "A TSPLIB file brings its own cities: give file or cities, not both."
            )

    @functools.cached_property
    def space(self) -> swarmkit.Space:
        return swarmkit.Space(swarmkit.Permutation(len(self._map.table)))

    def evaluate(self, x: Array) -> Array:
        tours = np.asarray(x, dtype=np.intp)
        following = np.concatenate([tours[:, 1:], tours[:, :1]], axis=1)
        lengths: Array = self._map.distances(tours, following).sum(1)
        return lengths

    @functools.cached_property
    def _map(self) -> Map:
        if self.file is not None:
            return read_tsplib(self.file)
        rng = np.random.default_rng(self.instance)
        return Map(rng.random((self.cities or _DEFAULT_CITIES, 2)), euclidean)
