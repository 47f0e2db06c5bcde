"""The global-best swarm of pyswarms."""

import sys
from typing import Literal, get_args

import attrs
import numpy as np
from attrs.validators import ge, in_

from swarmkit import Array
from swarmkit_interop._rivals.rival import Rival, Task

Walls = Literal["intermediate", "nearest", "periodic", "random", "reflective", "shrink"]


@attrs.frozen
class Pyswarms(Rival):
    """A particle swarm, by `GlobalBestPSO` of the library pyswarms.

    The library has no default size or coefficients, so these are those of our `pso`.

    Attributes:
        n_particles: The size of the swarm.
        w: The inertia.
        c1: The pull to a particle's own best point.
        c2: The pull to the swarm's best point.
        bh_strategy: Where a particle goes that leaves the box. The library's own default,
            "periodic", puts it at the opposite wall, which would make the rival needlessly weak.
    """

    n_particles: int = attrs.field(default=20, validator=ge(1))
    w: float = 0.7298
    c1: float = 1.49618
    c2: float = 1.49618
    bh_strategy: Walls = attrs.field(default="intermediate", validator=in_(get_args(Walls)))

    _package = "pyswarms"

    def points_per_epoch(self, dim: int) -> int:
        return self.n_particles

    def solve(self, task: Task) -> None:
        from unittest import mock

        shape = self.n_particles, len(task.lower)
        positions = np.random.default_rng(task.seed).uniform(task.lower, task.upper, shape)
        if task.x0 is not None:
            positions[0] = task.x0
        # On import and for each object, pyswarms closes the program's log handlers and installs
        # its own, which write report.log. It has no option to prevent that.
        with mock.patch("logging.config.dictConfig"):
            from pyswarms.single import GlobalBestPSO

            swarm = GlobalBestPSO(
                *shape,
                options={"w": self.w, "c1": self.c1, "c2": self.c2},
                bounds=(task.lower, task.upper),
                bh_strategy=self.bh_strategy,
                init_pos=positions,
            )

        def objective(points: Array) -> Array:
            swarm.pos_history.clear()  # a long run's would fill the memory
            swarm.velocity_history.clear()
            return task.evaluate(points)[:, 0]

        swarm.optimize(objective, sys.maxsize, verbose=False)
