"""Boundary handling: what happens to a particle that flies out of the box."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from swarmkit import Array, Mask, Space, Stream, compiled
from swarmkit_pso._overflow import is_huge, saturate
from swarmkit_pso._swarm import Swarm

Walls = Literal["clip", "reflect", "redraw"]


def confine(swarm: Swarm, space: Space, walls: Walls, random: Stream, outside: Mask) -> None:
    """Bring stray coordinates back into the box.

    `clip` stops a coordinate at the wall; with its velocity kept, it would stay pinned there.
    `reflect` mirrors it and turns its velocity round. `redraw` puts it anywhere in its range.
    """
    # Few coordinates stray, so it pays to pick them out of flat views.
    stray = outside.ravel().nonzero()[0]
    position, velocity = swarm.position.ravel(), swarm.velocity.ravel()
    if walls == "reflect":
        # Only a reflected velocity can go on growing.
        if _rebound(position, velocity, stray, space.lower, space.upper):
            swarm._near_overflow = True
            saturate(velocity)
        return
    variable = stray % space.dim
    lower, upper = space.lower[variable], space.upper[variable]
    if walls == "clip":
        position[stray] = np.minimum(np.maximum(position[stray], lower), upper)
    else:
        position[stray] = lower + random.uniform(where=outside) * (upper - lower)
    velocity[stray] = 0


@compiled("swarmkit_pso._kernels")
def _rebound(
    position: Array, velocity: Array, stray: NDArray[np.intp], lower: Array, upper: Array
) -> bool:
    """Mirror the stray places of flat arrays in their walls, and tell whether a speed is huge."""
    variable = stray % len(lower)
    lower, upper, beyond = lower[variable], upper[variable], position[stray]
    wall = np.minimum(np.maximum(beyond, lower), upper)
    position[stray] = np.minimum(np.maximum(2 * wall - beyond, lower), upper)
    velocity[stray] = turned = -velocity[stray]
    return is_huge(turned)
