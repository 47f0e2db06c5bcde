"""scipy's differential evolution."""

import functools
import itertools
import sys
from typing import Any, Literal, get_args

import attrs
import numpy as np
from attrs.validators import ge, in_, le

from swarmkit import Array
from swarmkit_interop._rivals.rival import Rival, Task

Strategy = Literal[
    "best1bin",
    "best1exp",
    "best2bin",
    "best2exp",
    "currenttobest1bin",
    "currenttobest1exp",
    "rand1bin",
    "rand1exp",
    "rand2bin",
    "rand2exp",
    "randtobest1bin",
    "randtobest1exp",
]
_LEAST_POPULATION = 5  # scipy's
_REMEMBERED = 10  # generations, after which the points that are asked for are evaluated again


@attrs.frozen
class ScipyDe(Rival):
    """Differential evolution, by `scipy.optimize.differential_evolution`.

    The options are scipy's. It is told which variables are whole numbers, and gets the total
    violation as its one constraint. Without constraints, it polishes its best point by L-BFGS-B.

    Attributes:
        strategy: How trial points are made.
        popsize: The members of the population for each variable.
        recombination: The probability of crossover.
        tol: It ends when the deviation of the population's values is this share of their mean.
            scipy's own 0.01 would end it early wherever the optimum's value is far from zero.
    """

    capabilities = Rival.capabilities | {"constraints"}
    uses_global_generators = False

    strategy: Strategy = attrs.field(default="best1bin", validator=in_(get_args(Strategy)))
    popsize: int = attrs.field(default=15, validator=ge(1))
    recombination: float = attrs.field(default=0.7, validator=[ge(0), le(1)])
    tol: float = attrs.field(default=1e-10, validator=ge(0))

    def points_per_epoch(self, dim: int) -> int:
        return max(self.popsize * dim, _LEAST_POPULATION)

    def solve(self, task: Task) -> None:
        from scipy.optimize import Bounds, NonlinearConstraint, differential_evolution

        population, asked = self.points_per_epoch(len(task.lower)), itertools.count(1)

        # scipy asks for a point's constraint and later for its value: that is one evaluation.
        evaluate = functools.lru_cache(population)(task.evaluate)

        def violation(x: Array) -> Array:
            # Among a few whole numbers every trial may be cached, and the budget would never end.
            if next(asked) % (_REMEMBERED * population) == 0:
                evaluate.cache_clear()
            return evaluate(tuple(x))[0, -1:]

        options: dict[str, Any] = {"func": task.value}
        if task.constrained:
            # Its polish needs gradients, which the total violation lacks just where it matters.
            options = {
                "func": lambda x: evaluate(tuple(x))[0, 0],
                "constraints": NonlinearConstraint(violation, -np.inf, 0),
                "polish": False,
            }
        differential_evolution(
            bounds=Bounds(task.lower, task.upper),
            x0=None if task.x0 is None else _off_the_walls(task.x0, task),
            integrality=task.integer,
            maxiter=sys.maxsize - 1,
            rng=task.seed,
            **options,
            **attrs.asdict(self),
        )


def _off_the_walls(x0: Array, task: Task) -> Array:
    """scipy rescales a guess, and refuses one that its own rounding puts outside the box."""
    margin = 4 * np.spacing(np.maximum(abs(task.lower), abs(task.upper)))
    return np.clip(x0, task.lower + margin, task.upper - margin)
