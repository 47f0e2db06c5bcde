"""Hooks that give particles new velocities, so that the swarm does not settle too soon."""

import attrs
import numpy as np
from attrs.validators import ge, gt, le

from swarmkit import Mask, Run, SwarmkitError
from swarmkit_pso._events import SwarmHook
from swarmkit_pso._swarm import Swarm


@attrs.frozen
class ReinitVelocity(SwarmHook):
    """Now and then, redraw the velocity of each particle that is slower than the threshold.

    This happens at epochs start + every, start + 2·every and so on, up to stop. A `start` or `stop`
    from 0.0 to 1.0, written with a decimal point, is a fraction of the run. Follows section 6.1 of
    Tambouratzis (2018).

    Attributes:
        threshold: The speed below which a velocity is redrawn, in ranges per epoch.
        every: The epochs from one redraw to the next.
        start: The epoch, or the fraction of the run, from which they are counted.
        stop: The last epoch, or fraction of the run, at which there is one.

    >>> import swarmkit
    >>> hooks = ["reinit-velocity(start=0.3, stop=0.5)"]
    >>> swarmkit.minimize("sphere(dim=2)", optimizer="pso", hooks=hooks, seed=0).fun < 0.1
    True
    """

    threshold: float = attrs.field(default=0.1, validator=ge(0))
    every: int = attrs.field(default=10, validator=[ge(1), le(10**9)])
    start: int | float = attrs.field(default=300, validator=ge(0))
    stop: int | float = attrs.field(default=900, validator=ge(0))

    def __attrs_post_init__(self) -> None:
        if _is_fraction(self.start) == _is_fraction(self.stop) and self.stop < self.start:
            raise SwarmkitError(
                f"reinit-velocity would stop ({self.stop}) before its start ({self.start})."
            )

    def adjust_velocity(self, run: Run, swarm: Swarm) -> None:
        began = run.state(self, "began", 0)
        began[~_is_past(run, self.start)] = run.epoch
        waited = run.epoch - began
        due = (waited > 0) & (waited % self.every == 0) & ~_is_past(run, self.stop)
        if due.any():
            swarm.redraw_velocity(run, self, due[:, None] & (swarm.speed < self.threshold))


def _is_fraction(moment: float) -> bool:
    return isinstance(moment, float) and moment <= 1


def _is_past(run: Run, moment: float) -> Mask:
    """Mark the runs that are beyond an epoch, or a fraction of the run."""
    return run.progress > moment if _is_fraction(moment) else np.full(run.size, run.epoch > moment)


@attrs.frozen
class ReinitStalled(SwarmHook):
    """Redraw each component of a velocity that is exactly zero.

    That gives momentum to a swarm without inertia. The draw is uniform on either side of zero.
    Follows Ratnaweera, Halgamuge and Watson (2004), as Lynn and Suganthan's code has it, and is
    part of the preset `hpso-tvac`.

    Attributes:
        start: The reach of the draw at the beginning of the run, as a share of the range.
        end: Its reach at the end.

    >>> import swarmkit
    >>> hooks = ["reinit-stalled"]
    >>> result = swarmkit.minimize(
    ...     "sphere(dim=2)", optimizer="pso(inertia=0)", hooks=hooks, max_epochs=100, seed=0
    ... )
    >>> result.fun < 1e-3
    True
    """

    start: float = attrs.field(default=0.5, validator=[ge(0), le(1)])
    end: float = attrs.field(default=0.05, validator=[ge(0), le(1)])

    def adjust_velocity(self, run: Run, swarm: Swarm) -> None:
        stalled = swarm.velocity == 0
        runs, _, variable = stalled.nonzero()
        share = self.start + (self.end - self.start) * run.progress
        reach = share[runs] * run.space.width[variable]
        swarm.velocity[stalled] = reach * run.random(self).uniform((), -1, 1, where=stalled)


@attrs.frozen
class VelocityNoise(SwarmHook):
    """Add a random velocity that fades over the run, so that the swarm does not settle too soon.

    Each component is uniform within ±scale of its range, times (1 − progress)^decay. Follows Chen
    and Li (2007), as surveyed in section 5 of Tambouratzis (2018).

    Attributes:
        scale: The largest component at the beginning, as a share of each range.
        decay: The power with which it fades. With 0 it does not.

    >>> import swarmkit
    >>> hooks = ["velocity-noise(scale=0.001)"]
    >>> swarmkit.minimize("sphere(dim=2)", optimizer="pso", hooks=hooks, seed=0).fun < 1e-3
    True
    """

    scale: float = attrs.field(default=0.01, validator=ge(0))
    decay: float = attrs.field(default=2.0, validator=ge(0))

    def adjust_velocity(self, run: Run, swarm: Swarm) -> None:
        reach = self.scale * run.space.width
        noise = run.random(self).uniform(swarm.velocity.shape[1:], -reach, reach)
        swarm.velocity += noise * ((1 - run.progress) ** self.decay)[:, None, None]


@attrs.frozen
class ReflectVelocity(SwarmHook):
    """In each team of three particles, send the worst one through the middle of the other two.

    It lands beyond them by up to `step` times its distance, drawn apart for each variable. Teams go
    by index. Follows the velocity-anisotropic reflection of Liu, Yang and Wang (2010), as surveyed
    in section 5 of Tambouratzis (2018).

    Attributes:
        step: How far beyond the middle it may land, as a multiple of its distance from there.

    >>> import swarmkit
    >>> hooks = ["reflect-velocity(step=0.5)"]
    >>> swarmkit.minimize("sphere(dim=2)", optimizer="pso", hooks=hooks, seed=0).fun < 1e-3
    True
    """

    step: float = attrs.field(default=1.0, validator=gt(0))

    def adjust_velocity(self, run: Run, swarm: Swarm) -> None:
        teams = np.arange(swarm.position.shape[1] // 3 * 3).reshape(-1, 3)
        ranked = teams[:, :1] + swarm.scores[:, teams].argsort()  # (runs, teams, 3), best first
        runs = np.arange(run.size)[:, None]
        best, second, worst = (swarm.position[runs, ranked[..., rank]] for rank in range(3))
        stretch = run.random(self).uniform(worst.shape[1:], 1.0, 1.0 + self.step)
        swarm.velocity[runs, ranked[..., 2]] = stretch * ((best + second) / 2 - worst)
