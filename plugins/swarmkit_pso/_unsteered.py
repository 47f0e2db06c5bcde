"""The epoch of a global swarm that nothing steers, whose steps need no pauses for hooks."""

from swarmkit import Array, Run, Stream, compiled
from swarmkit_pso._boundary import Walls, confine
from swarmkit_pso._motion import keep_better
from swarmkit_pso._swarm import Swarm
from swarmkit_pso._velocity import accelerate, leaders_of


def is_unsteered(run: Run, swarm: Swarm) -> bool:
    """Tell whether every particle will move unwatched by the built-in rule, and get one value."""
    return (
        not (run.hooks or run.tracing or run.objectives > 1)
        and swarm.scores.violation is None
        and swarm.informants is None
        and True not in swarm.held.tobytes() + swarm.resting.tobytes() + swarm.skipped.tobytes()
    )


def follow_leader(run: Run, swarm: Swarm, walls: Walls, random: Stream) -> None:
    """Do what `update_velocity` and `move` would."""
    position, own, own_values = swarm.position, swarm.best_position, swarm.best_scores.value
    _, particles, dim = position.shape
    chance = random.uniform((2, particles, dim))
    _follow_leader(
        swarm.velocity, position, own, own_values, swarm.inertia, swarm.c1, swarm.c2, chance
    )
    scores = run.evaluate(
        position, walls=lambda outside: confine(swarm, run.space, walls, random, outside)
    )
    swarm.scores.value[...] = scores.value
    keep_better(scores.value, position, own_values, own, swarm.improved)


@compiled("swarmkit_pso._kernels")
def _follow_leader(
    velocity: Array,
    position: Array,
    best_position: Array,
    best_values: Array,
    inertia: Array,
    c1: Array,
    c2: Array,
    chance: Array,
) -> None:
    social = leaders_of(best_position, best_values.argmin(-1))
    accelerate(velocity, position, best_position, social, inertia, c1, c2, chance)
    position += velocity
