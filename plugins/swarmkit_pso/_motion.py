"""Moving the particles, and scoring those that are to be evaluated."""

from collections.abc import Callable

import numpy as np

from swarmkit import Array, Mask, Run, Scores, compiled
from swarmkit_pso._masks import any_marked
from swarmkit_pso._overflow import is_huge, saturate
from swarmkit_pso._swarm import Swarm

# Up to so many coordinates, a masked copy is quicker than picking out the rows to copy.
_SMALL_SWARM = 4_000


def move(run: Run, swarm: Swarm, walls: Callable[[Mask], None]) -> None:
    """Add the velocities, evaluate the new positions and update the particles' own bests."""
    if any_marked(swarm.held):
        swarm.velocity[swarm.held] = 0
        swarm.held.fill(False)
    if (
        swarm._near_overflow
        or run.handles("handle_boundary")
        or any_marked(swarm.resting)
        or any_marked(swarm.skipped)
    ):
        scores = _move_some(run, swarm, walls)
    else:  # the usual case, which needs no masks
        np.add(swarm.position, swarm.velocity, out=swarm.position)
        scores = swarm.scores[...] = run.evaluate(swarm.position, walls=walls)
    best = swarm.best_scores
    if scores.violation is None and scores.objectives is None:
        keep_better(scores.value, swarm.position, best.value, swarm.best_position, swarm.improved)
    else:
        improved = swarm.improved[...] = scores < best
        best.update(scores, improved)
        np.copyto(swarm.best_position, swarm.position, where=improved[..., None])


@compiled("swarmkit_pso._kernels")
def keep_better(
    values: Array, position: Array, best_values: Array, best_position: Array, improved: Mask
) -> None:
    """Where scores are values alone, mark the particles that improved and keep their bests."""
    if not any_marked(np.less(values, best_values, out=improved)):
        return
    np.copyto(best_values, values, where=improved)
    if position.size <= _SMALL_SWARM:
        np.copyto(best_position, position, where=improved[..., None])
    else:
        rows, shape = improved.ravel().nonzero()[0], (-1, position.shape[2])
        best_position.reshape(shape)[rows] = position.reshape(shape).take(rows, 0)


def _move_some(run: Run, swarm: Swarm, walls: Callable[[Mask], None]) -> Scores:
    """Return the scores of this epoch, which are the worst where nothing was evaluated."""
    resting = swarm.resting | swarm.removed
    swarm.velocity[swarm.removed] = 0
    np.add(swarm.position, swarm.velocity, out=swarm.position, where=~resting[..., None])
    # No wall checks the velocity of a particle that is left out.
    swarm._near_overflow = swarm._near_overflow or is_huge(swarm.velocity)
    if swarm._near_overflow:
        saturate(swarm.velocity)
        saturate(swarm.position)
    if run.handles("handle_boundary"):
        run.emit("handle_boundary", swarm, ~run.space.inside(swarm.position))

    # Stand-ins inside the box keep the walls away from the particles that are left out.
    left_out = resting | swarm.skipped
    places = swarm.position[left_out]
    swarm.position[left_out] = run.space.lower
    scores = run.evaluate(swarm.position, ~left_out, walls=walls)
    swarm.position[left_out] = places

    swarm.scores.update(scores, ~resting)
    swarm.resting[...], swarm.skipped[...] = swarm.removed, False
    return scores
