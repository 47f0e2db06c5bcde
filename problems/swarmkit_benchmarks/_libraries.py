"""The BBOB and CEC functions, as other libraries compute them."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import attrs
import numpy as np
from attrs.validators import ge, le

import swarmkit
from swarmkit import Array, Suite, SwarmkitError
from swarmkit_benchmarks._benchmark import EVALS_PER_DIM

BBOB_FUNCTIONS = 24
# For each CEC year and dimension, the functions that the organisers published data for. They
# withdrew the second function of 2017.
_CEC_FUNCTIONS = {
    2017: {
        2: (1, *range(3, 11), *range(23, 29)),
        **dict.fromkeys((10, 30, 50, 100), (1, *range(3, 31))),
    },
    2022: {2: (*range(1, 6), *range(9, 13)), **dict.fromkeys((10, 20), tuple(range(1, 13)))},
}
_CEC_REACH = 100
# CEC 2022 allows 200,000 evaluations in 10 dimensions, and 1,000,000 in 20.
CEC2022_EVALS_PER_DIM = {10: 20_000, 20: 50_000}


@attrs.frozen
class Bbob(swarmkit.Problem):
    """One of the 24 BBOB functions, on [−5, 5] in each variable. It needs the extra `bbob`.

    They are the noiseless functions of Hansen, Finck, Ros and Auger (2009), as the package ioh
    computes them.

    Attributes:
        function: Its number, from 1 to 24.
        dim: The number of variables, from 2 to 640.
        instance: Picks the shift, the rotation and the optimal value.

    >>> import swarmkit
    >>> swarmkit.problem("bbob(function=1, dim=5, instance=1)").optimum
    79.48
    """

    function: int = attrs.field(default=1, validator=[ge(1), le(BBOB_FUNCTIONS)])
    # ioh sets up rotations in cubic time, whichever function is asked for.
    dim: int = attrs.field(default=10, validator=[ge(2), le(640)])
    instance: int = attrs.field(default=1, validator=[ge(1), le(100_000)])

    def __attrs_post_init__(self) -> None:
        _from_ioh(self)  # so that a missing package is reported before any work starts

    @functools.cached_property
    def space(self) -> swarmkit.Space:
        return swarmkit.Space([(-5, 5)] * self.dim)

    def evaluate(self, x: Array) -> Array:
        return np.array(_from_ioh(self)(x.tolist()), dtype=float)

    @property
    def optimum(self) -> float:
        return float(_from_ioh(self).optimum.y)

    @property
    def optimum_x(self) -> Array:
        return np.array(_from_ioh(self).optimum.x, dtype=float)


@functools.lru_cache(maxsize=128)
def _from_ioh(problem: Bbob) -> Any:
    """Return ioh's object. It cannot be pickled, so it is kept here and not in the problem."""
    with _needing("ioh", "bbob"):
        import ioh
    return ioh.get_problem(problem.function, problem.instance, problem.dim, ioh.ProblemClass.BBOB)


@attrs.frozen
class Cec(swarmkit.Problem):
    """A function of the CEC 2017 or 2022 competition, on [−100, 100]. It needs the extra `cec`.

    They are the functions of Awad et al. (2016) and Kumar et al. (2021), from the organisers' code
    as the package minionpy has it.

    Attributes:
        year: 2017 or 2022.
        function: Its number in the organisers' code: 1 or 3 to 30 in 2017, and 1 to 12 in 2022.
            The final report of 2017 calls functions 3 to 30 by the numbers 2 to 29.
        dim: 10, 30, 50 or 100 in 2017, and 10 or 20 in 2022. Those without a hybrid part also come
            in 2 dimensions, for pictures.

    >>> import swarmkit
    >>> swarmkit.problem("cec(year=2017, function=5, dim=10)").optimum
    500.0
    """

    year: int = 2022
    function: int = 1
    dim: int = 10

    def __attrs_post_init__(self) -> None:
        known = _functions_of(self.year, self.dim)
        if self.function not in known:
            raise SwarmkitError(
                f"CEC {self.year} has no function {self.function} in {self.dim} dimensions. "
                f"It has {', '.join(map(str, known))}."
            )
        _from_minionpy(self)  # so that a missing package is reported before any work starts

    @functools.cached_property
    def space(self) -> swarmkit.Space:
        return swarmkit.Space([(-_CEC_REACH, _CEC_REACH)] * self.dim)

    def evaluate(self, x: Array) -> Array:
        # The library's C code trusts the length of each row.
        return np.array(_from_minionpy(self)(x.reshape(len(x), self.dim).tolist()), dtype=float)

    @property
    def optimum(self) -> float:
        return float(_from_minionpy(self).get_f_opt())


def _functions_of(year: int, dim: int) -> tuple[int, ...]:
    """Return the numbers of a competition's functions in that dimension."""
    if year not in _CEC_FUNCTIONS:
        years = " or ".join(map(str, _CEC_FUNCTIONS))
        raise SwarmkitError(f"The year of cec is {years}, not {year}.")
    if dim not in _CEC_FUNCTIONS[year]:
        dims = ", ".join(map(str, _CEC_FUNCTIONS[year]))
        raise SwarmkitError(f"CEC {year} has no dim {dim}. Its functions come in {dims}.")
    return _CEC_FUNCTIONS[year][dim]


@functools.cache
def _from_minionpy(problem: Cec) -> Any:
    """Return minionpy's object. It cannot be pickled, so it is kept here and not in the problem."""
    with _needing("minionpy", "cec"):
        import minionpy
    return getattr(minionpy, f"CEC{problem.year}Functions")(problem.function, problem.dim)


@contextmanager
def _needing(package: str, extra: str) -> Iterator[None]:
    """Say how to get a missing package. A study records the versions of `import` statements."""
    try:
        yield
    except ImportError as error:
        raise SwarmkitError(
            f"The problem {extra} needs the package {package}: pip install 'swarmkit-opt[{extra}]'."
        ) from error


def bbob_suite(dim: int = 10, functions: tuple[int, ...] = (), instances: bool = True) -> Suite:
    """The 24 noiseless BBOB functions, with an instance for each seed. It needs the extra `bbob`.

    `functions` picks some by number. With `instances=false` all seeds meet the first instance.
    """
    numbers = functions or range(1, BBOB_FUNCTIONS + 1)
    problems = {f"bbob-f{number}": Bbob(number, dim) for number in numbers}
    return Suite(problems, EVALS_PER_DIM, instances=instances)


def cec2017(dim: int = 10, functions: tuple[int, ...] = ()) -> Suite:
    """The 29 functions of CEC 2017, in 10, 30, 50 or 100 dimensions. It needs the extra `cec`.

    `functions` picks some by their numbers in the organisers' code, 1 and 3 to 30. Tables that
    number them 1 to 29 are one lower from the second on. The rules ask for 51 runs.
    """
    return Suite(_competition(2017, dim, functions), EVALS_PER_DIM)


def cec2022(dim: int = 10, functions: tuple[int, ...] = ()) -> Suite:
    """The 12 functions of CEC 2022, in 10 or 20 dimensions. It needs the extra `cec`.

    `functions` picks some by number.
    """
    return Suite(_competition(2022, dim, functions), CEC2022_EVALS_PER_DIM.get(dim, EVALS_PER_DIM))


def _competition(year: int, dim: int, functions: tuple[int, ...]) -> dict[str, Cec]:
    numbers = functions or _functions_of(year, dim)
    return {f"cec{year}-f{number}": Cec(year, number, dim) for number in numbers}
