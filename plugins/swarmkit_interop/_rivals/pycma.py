"""Hansen's own CMA-ES."""

import math

import attrs
import numpy as np
from attrs.validators import ge, gt, le, optional

from swarmkit_interop._rivals.rival import Rival, Task

# As in the library's own example for BIPOP. Only restarts with a larger population count.
_RESTARTS = 9


@attrs.frozen
class Pycma(Rival):
    """CMA-ES with restarts, by `cma.fmin2` of the library pycma.

    Each restart begins at a random point. The library is told the bounds, each variable's range
    and which variables are whole numbers.

    Attributes:
        sigma: The first step size, as a share of each variable's range.
        popsize: The first population. By default the library's, 4 + 3 ln(dim).
        bipop: Whether restarts with small populations alternate with those that double it.

    >>> import swarmkit
    >>> swarmkit.minimize("sphere(dim=2)", optimizer="pycma", max_evals=150).nfev
    150
    """

    sigma: float = attrs.field(default=0.2, validator=[gt(0), le(1)])
    popsize: int | None = attrs.field(default=None, validator=optional(ge(3)))
    bipop: bool = True

    _package = "cma"

    def points_per_epoch(self, dim: int) -> int:
        return self.popsize or 4 + int(3 * math.log(dim))

    def solve(self, task: Task) -> None:
        import cma

        rng = np.random.default_rng(task.seed)
        guesses = [] if task.x0 is None else [task.x0]
        options = {
            "bounds": [task.lower, task.upper],
            "CMA_stds": task.upper - task.lower,
            "integer_variables": np.flatnonzero(task.integer).tolist(),
            "popsize": self.points_per_epoch(len(task.lower)),
            "seed": np.nan,  # which leaves the global generator as it has been seeded
            "signals_filename": "",  # or a file in the working folder could change the options
            "verbose": -9,
        }
        cma.fmin2(
            None,
            lambda: guesses.pop() if guesses else rng.uniform(task.lower, task.upper),
            self.sigma,
            options,
            parallel_objective=lambda points: task.evaluate(points)[:, 0].tolist(),
            restarts=_RESTARTS,
            bipop=self.bipop,
        )
