"""Keeping a particle at the best point."""

import attrs

from swarmkit import Run
from swarmkit_pso._events import SwarmHook
from swarmkit_pso._swarm import Swarm


@attrs.frozen
class Elitism(SwarmHook):
    """Keep one particle at the best point found, unmoved, in the next epoch.

    This is sPSO's elitism in Tambouratzis and Vassiliou (2019), "Swarm Algorithms for NLP".

    >>> import swarmkit
    >>> hooks = ["elitism"]
    >>> result = swarmkit.minimize(
    ...     "sphere(dim=2)", optimizer="pso", hooks=hooks, max_epochs=100, seed=0
    ... )
    >>> result.fun < 1e-3
    True
    """

    def adjust_velocity(self, run: Run, swarm: Swarm) -> None:
        # A lone run's plain index is several times quicker.
        leader = swarm.leader if run.size > 1 else (0, swarm.best_scores.argmin().item())
        swarm.position[leader] = swarm.best_position[leader]
        swarm.held[leader] = True
