"""Hooks that put another rule in place of the velocity update."""

import attrs
import numpy as np
from attrs.validators import ge, le

import swarmkit
from swarmkit import Run
from swarmkit_pso._events import SwarmHook
from swarmkit_pso._motion import per_particle
from swarmkit_pso._swarm import Guides, Swarm


@attrs.frozen
class GaussianSampling(SwarmHook):
    """Draw each coordinate from a normal distribution between a particle's two guides.

        x ← N((own + social) / 2, |own − social|²)

    The velocity is just the step to that point, so inertia, c1 and c2 play no part. This is the
    rule of Kennedy (2003), and the heart of the preset `bare-bones`.

    >>> import swarmkit
    >>> hooks = ["gaussian-sampling"]
    >>> swarmkit.minimize("sphere(dim=2)", optimizer="pso", hooks=hooks, seed=0).fun < 1e-3
    True
    """

    def replace_velocity_update(self, run: Run, swarm: Swarm, guides: Guides) -> None:
        gap = guides.social - guides.own
        target = guides.own + gap / 2 + np.abs(gap) * run.random(self).normal(gap.shape[1:])
        swarm.velocity = target - swarm.position


@attrs.frozen
class PairwiseCompetition(SwarmHook):
    """Pair the particles at random. Each winner rests, and each loser learns from its winner.

        v ← r1·v + r2·(winner − x) + phi·r3·(mean position − x)

    Each r is uniform in [0, 1] and drawn for each variable. Best points and coefficients play no
    part. This is the rule of Cheng and Jin (2015), and the heart of the preset `cso`.

    Attributes:
        phi: The pull towards the mean position, from 0 to 1. The authors take 0 below 500
            dimensions, and up to 0.2 above.

    >>> import swarmkit
    >>> hooks = ["pairwise-competition"]
    >>> result = swarmkit.minimize(
    ...     "sphere(dim=2)", optimizer="pso", hooks=hooks, max_epochs=10, seed=0
    ... )
    >>> result.nfev - 20  # only the 10 losers move in each epoch
    100
    """

    phi: float = attrs.field(default=0.0, validator=[ge(0), le(1)])

    def check_optimizer(self, optimizer: swarmkit.Optimizer) -> None:
        super().check_optimizer(optimizer)
        if optimizer.points_per_epoch(1) < 2:
            raise swarmkit.SwarmkitError("pairwise-competition needs at least 2 particles.")

    def replace_velocity_update(self, run: Run, swarm: Swarm, guides: Guides) -> None:
        random, (particles, dim) = run.random(self), swarm.position.shape[1:]
        runs, pairs = np.arange(run.size)[:, None], particles // 2
        order = (random.uniform(particles) + swarm.removed).argsort(-1)  # the removed come last
        first, second = order[:, 0 : 2 * pairs : 2], order[:, 1 : 2 * pairs : 2]
        upset = swarm.scores[runs, second] < swarm.scores[runs, first]
        winner = runs, np.where(upset, second, first)
        loser = runs, np.where(upset, first, second)

        present = ~swarm.removed[..., None]
        mean = (swarm.position * (present / present.sum(1, keepdims=True))).sum(1, keepdims=True)
        r1, r2, r3 = random.uniform((3, pairs, dim)).swapaxes(0, 1)
        x = swarm.position[loser]
        swarm.velocity[loser] = (
            r1 * swarm.velocity[loser]
            + r2 * (swarm.position[winner] - x)
            + self.phi * r3 * (mean - x)
        )
        resting = np.ones_like(swarm.resting)
        resting[loser] = False
        swarm.resting |= resting


@attrs.frozen
class Hypersphere(SwarmHook):
    """Draw each particle's target from a ball, which favours no axis, in place of a box.

    The ball's centre G is the mean of x, x + c1·(own guide − x) and x + c2·(social guide − x),
    without the last if both guides are one point. Its radius is |G − x|, in units of range. The
    target's distance from G is uniform, and v ← inertia·v + target − x.

    Follows Clerc (2012), and is part of the preset `spso2011`.

    >>> import swarmkit
    >>> hooks = ["hypersphere"]
    >>> swarmkit.minimize("sphere(dim=2)", optimizer="pso", hooks=hooks, seed=0).fun < 1e-3
    True
    """

    def replace_velocity_update(self, run: Run, swarm: Swarm, guides: Guides) -> None:
        own = per_particle(swarm.c1) * ((guides.own - swarm.position) / swarm.span)
        social = per_particle(swarm.c2) * ((guides.social - swarm.position) / swarm.span)
        alone = (guides.own == guides.social).all(-1, keepdims=True)
        centre = np.where(alone, own / 2, (own + social) / 3)

        random = run.random(self)
        direction = random.normal(centre.shape[1:]) * (run.space.width > 0)
        radius, length = np.linalg.norm([centre, direction], axis=-1, keepdims=True)
        distance = radius * random.uniform((centre.shape[1], 1))
        offset = direction * (distance / np.maximum(length, np.finfo(float).tiny))
        swarm.velocity *= per_particle(swarm.inertia)
        swarm.velocity += (centre + offset) * run.space.width
