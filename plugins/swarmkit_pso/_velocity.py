"""The velocity update: inertia, and a random pull towards each guide."""

import numpy as np
from numpy.typing import NDArray

from swarmkit import Array, Run, Stream, compiled
from swarmkit_pso._swarm import Guides, Swarm
from swarmkit_pso._topology import Topology, best_informant, neighbours


def has_guide_hooks(run: Run) -> bool:
    """Tell whether any hook is to be handed the `Guides`."""
    return run.handles("choose_guides") or run.handles("replace_velocity_update")


def update_velocity(run: Run, swarm: Swarm, topology: Topology, random: Stream) -> None:
    """Apply the built-in rule, or the one that a hook puts in its place."""
    if has_guide_hooks(run):
        social = np.broadcast_to(_social_guide(swarm, topology), swarm.position.shape)
        guides = Guides(swarm.best_position.copy(), social.copy())
        run.emit("choose_guides", swarm, guides)
        if run.handles("replace_velocity_update"):
            run.emit("replace_velocity_update", swarm, guides)
            return
        own, social = guides.own, guides.social
    elif topology == "fully-informed" and swarm.informants is None:
        _follow_all_neighbours(swarm, random)
        return
    else:
        own, social = swarm.best_position, _social_guide(swarm, topology)
    chance = random.uniform((2, *own.shape[1:]))
    accelerate(
        swarm.velocity, swarm.position, own, social, swarm.inertia, swarm.c1, swarm.c2, chance
    )


def per_particle(coefficients: Array) -> Array:
    """Shape (runs,) or (runs, particles) to multiply (runs, particles, dim) by."""
    if coefficients.ndim > 1:
        return coefficients[..., None]
    # One number for all is twice as quick.
    shared = len(coefficients) == 1 or len(set(coefficients.tolist())) == 1
    return coefficients[0, ...] if shared else coefficients[:, None, None]


@compiled("swarmkit_pso._kernels")
def accelerate(
    velocity: Array,
    position: Array,
    own: Array,
    social: Array,
    inertia: Array,
    c1: Array,
    c2: Array,
    chance: Array,
) -> None:
    """v ← inertia·v + c1·r1·(own − x) + c2·r2·(social − x); `chance` has r1 and r2 on axis 1."""
    velocity *= per_particle(inertia)
    _pull(velocity, own - position, chance[:, 0], c1)
    _pull(velocity, social - position, chance[:, 1], c2)


def _pull(velocity: Array, gap: Array, chance: Array, strength: Array) -> None:
    gap *= chance
    gap *= per_particle(strength)
    velocity += gap


def _follow_all_neighbours(swarm: Swarm, random: Stream) -> None:
    """The neighbours share c1 + c2 equally (Mendes, Kennedy and Neves 2004)."""
    best, velocity = swarm.best_position, swarm.velocity
    informants = neighbours("fully-informed", best.shape[1])
    present = ~swarm.removed[:, informants]
    total = (swarm.c1.T + swarm.c2.T).T.reshape(len(best), -1)
    share = total / np.maximum(present.sum(-1), 1)
    chance = random.uniform((informants.shape[1], *best.shape[1:]))
    velocity *= per_particle(swarm.inertia)
    for i, each in enumerate(informants.T):
        _pull(velocity, best[:, each] - swarm.position, chance[:, i], share * present[..., i])


def _social_guide(swarm: Swarm, topology: Topology) -> Array:
    """Return (runs, particles, dim), or (runs, 1, dim) where all particles follow one."""
    best, followed = swarm.best_position, best_informant(swarm, topology)
    if followed.shape[1] == 1:
        return leaders_of(best, followed[:, 0])
    return best[np.arange(len(best))[:, None], followed]


def leaders_of(points: Array, leader: NDArray[np.intp]) -> Array:
    """Pick one of each run's (runs, particles, dim), as (runs, 1, dim)."""
    if len(leader) == 1:  # a plain index is a view and needs no copy
        return points[:, leader.item(), None]
    return points[np.arange(len(leader)), leader, None]
