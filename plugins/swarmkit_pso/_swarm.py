"""The swarm's state."""

from __future__ import annotations  # which also keeps the signatures in `help` short

from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from swarmkit import Array, Mask, Run, Scores, SwarmkitError

# Each component of a drawn velocity lies within this share of its range, on either side of zero.
DRAWN_VELOCITY = 0.5
# Guarding every operation against overflow would slow all runs down. The product of three numbers
# below this is finite, so a swarm is guarded only once it has met a larger one, in a vast box or as
# its velocities diverge. The guard changes no finite result.
HUGE = 1e100


def _same_shape(owner: object, field: attrs.Attribute[Any], value: Any) -> Any:
    """Make `swarm.velocity = 0` fill a new array, so that shapes and types never change."""
    array = getattr(owner, field.name)
    if value is not array:
        array = array.copy()
        array[...] = value
    return array


def _per_run_or_particle(swarm: Swarm, field: attrs.Attribute[Any], value: Any) -> Any:
    """Give a coefficient the shape (runs,), or (runs, particles) if the value has two axes."""
    if value is getattr(swarm, field.name):
        return value
    value, shape = np.asarray(value), swarm.held.shape
    array = np.empty(shape if value.ndim > 1 else shape[0])
    try:
        array[...] = value
    except ValueError:
        raise SwarmkitError(
            f"swarm.{field.name} cannot take the shape {value.shape}. Its first axis is always "
            f"the runs: give ({shape[0]},) for a value a run, and {shape} or (1, {shape[1]}) for "
            "a value a particle, as values[None] does."
        ) from None
    return array


def _links(swarm: Swarm, field: attrs.Attribute[Any], value: Any) -> Mask | None:
    """Give the informants the shape (runs, particles, particles)."""
    if value is None:
        return None
    value, (runs, particles) = np.asarray(value), swarm.held.shape
    square = (particles, particles)
    if value.dtype != bool or value.shape not in (square, (1, *square), (runs, *square)):
        raise SwarmkitError(
            f"swarm.informants takes booleans of shape {(runs, *square)} or {square}, true at "
            f"[i, j] where j informs i, not {value.dtype} of shape {value.shape}."
        )
    return np.broadcast_to(value, (runs, *square)).copy()


def _nobody() -> Any:
    return attrs.Factory(lambda swarm: np.zeros_like(swarm.held), takes_self=True)


@attrs.define(eq=False, on_setattr=_same_shape)
class Guides:
    """The two points that attract each particle in this epoch. Hooks may change or assign them.

    Attributes:
        own: (runs, particles, dim): what `c1` pulls towards, at first the particle's own best.
        social: (runs, particles, dim): what `c2` pulls towards, at first its informants' best.

    >>> import swarmkit, swarmkit_pso
    >>> class FollowTheMean(swarmkit_pso.SwarmHook):
    ...     def choose_guides(self, run, swarm, guides):
    ...         guides.own = swarm.best_position.mean(axis=1, keepdims=True)
    >>> hooks = [FollowTheMean()]
    >>> swarmkit.minimize("sphere(dim=2)", optimizer="pso", hooks=hooks, seed=0).fun < 1e-6
    True
    """

    own: Array
    social: Array


@attrs.define(eq=False, on_setattr=_same_shape)
class Swarm:
    """The particles of every run in a batch. Hooks may change or assign to any field.

    A coefficient that is assigned a value with two axes has the shape (runs, particles), until it
    is assigned one with fewer. The axis of particles never changes its length: a swarm that
    shrinks or grows has empty places, which `removed` marks.

    Attributes:
        position: (runs, particles, dim): where each particle is, in the search box.
        velocity: (runs, particles, dim): its step in an epoch.
        scores: (runs, particles): the scores at the current positions. Lower is better.
        best_position: (runs, particles, dim): each particle's own best point.
        best_scores: (runs, particles): the scores at those points.
        improved: (runs, particles): whose latest move gave it a new best of its own.
        inertia: (runs,): the share of its velocity that a particle keeps.
        c1: (runs,): the pull towards a particle's own best point.
        c2: (runs,): the pull towards the best point of its neighbourhood.
        held: (runs, particles): who loses its velocity in this epoch, and is evaluated where it is.
        state: (runs,): AdPSO's evolutionary state, from 1 to 4, or 0 if no hook estimates it.
        span: (dim,): each variable's range, or 1 where it has none, as a unit to divide by.
        resting: (runs, particles): who sits this epoch out, unmoved and unevaluated.
        skipped: (runs, particles): who moves in this epoch, even out of the box, unevaluated.
        removed: (runs, particles): the empty places. Change this with `add` and `remove` only.
        informants: (runs, particles, particles): true at [:, i, j] if j informs i. With None, the
            topology decides.

    The other four fields are private, and hooks leave them alone. `strayed` marks whose latest
    traced move left the box, `turn` is the particle that moves now with `updating=immediate`,
    `shrunk` says whether any place has been empty, and `near_overflow` whether the arithmetic is
    guarded against overflow.

    >>> import swarmkit, swarmkit_pso
    >>> class Show(swarmkit_pso.SwarmHook):
    ...     def after_move(self, run, swarm):
    ...         print(swarm.position.shape, swarm.best_position[swarm.leader].shape)
    >>> _ = swarmkit.repeat("sphere(dim=5)", optimizer="pso", hooks=[Show()], seeds=3, max_epochs=1)
    (3, 20, 5) (3, 5)
    """

    position: Array
    velocity: Array
    scores: Scores
    best_position: Array
    best_scores: Scores
    improved: Mask
    inertia: Array = attrs.field(on_setattr=_per_run_or_particle)
    c1: Array = attrs.field(on_setattr=_per_run_or_particle)
    c2: Array = attrs.field(on_setattr=_per_run_or_particle)
    held: Mask
    state: NDArray[np.intp]
    span: Array
    resting: Mask = attrs.field(default=_nobody())
    skipped: Mask = attrs.field(default=_nobody())
    removed: Mask = attrs.field(default=_nobody())
    informants: Mask | None = attrs.field(default=None, on_setattr=_links)
    _strayed: Mask = attrs.field(default=_nobody())
    _turn: int | None = attrs.field(default=None, on_setattr=attrs.setters.NO_OP)
    _shrunk: bool = attrs.field(default=False, on_setattr=attrs.setters.NO_OP)
    _near_overflow: bool = attrs.field(on_setattr=attrs.setters.NO_OP)

    @_near_overflow.default
    def _box_is_vast(self) -> bool:
        return is_huge(self.span)

    @property
    def speed(self) -> Array:
        """(runs, particles): the length of each velocity, with variables in units of range."""
        relative = self.velocity / self.span
        squared: Array = np.einsum("rpd,rpd->rp", relative, relative)
        speed = np.sqrt(squared)
        speed.flags.writeable = False  # writing to it could not change a velocity
        return speed

    @property
    def leader(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """An index of each run's best particle: `swarm.best_position[swarm.leader]`."""
        return np.arange(len(self.position)), self.best_scores.argmin()

    @property
    def moving(self) -> slice:
        """The particles that move now: all, or with `updating=immediate` the one whose turn it is.

        A hook that keeps state for each particle changes only `state[:, swarm.moving]`.
        """
        return slice(None) if self._turn is None else slice(self._turn, self._turn + 1)

    def redraw_velocity(self, run: Run, owner: object, where: Mask) -> None:
        """Give the marked (runs, particles) new velocities from `owner`'s random numbers."""
        reach = DRAWN_VELOCITY * run.space.width
        self.velocity[where] = run.random(owner).uniform(run.space.dim, -reach, reach, where=where)
        run.emit("shape_velocity", self, where)

    def add(self, run: Run, points: Array, where: Mask | None = None) -> Mask:
        """Evaluate (runs, points, dim), and make each a particle at rest. Return their places.

        `where` marks the runs, or the (runs, points), that are wanted. They take the empty
        places: the hooks' `extra_points`, and those of removed particles. Points that find none are
        left out, unevaluated. The result marks (runs, particles), as `redraw_velocity` takes it.
        """
        if not self._shrunk:
            raise SwarmkitError(
                "swarm.add needs room for new particles. Say how many the hook may add, with a "
                "line such as `extra_points = 30` in its class."
            )
        if self._turn is not None:
            raise SwarmkitError("No particle can join during another's turn: add in after_move.")
        points = np.array(points, dtype=float)  # which evaluation clips and repairs
        wanted = _wanted(run, points, where)
        wanted &= wanted.cumsum(1) <= self.removed.sum(1, keepdims=True)
        new: Mask = self.removed & (self.removed.cumsum(1) <= wanted.sum(1, keepdims=True))
        if any_marked(new):
            self.scores[new] = self.best_scores[new] = run.evaluate(points, wanted)[wanted]
            self.position[new] = self.best_position[new] = points[wanted]
            self.velocity[new] = 0
            self.removed[new] = self.resting[new] = self.improved[new] = False
        return new

    def remove(self, run: Run, where: Mask) -> None:
        """Take the marked (runs, particles) out of the swarm. Leaders stay.

        An empty place always rests, and its scores are the worst, so that none follows it.
        """
        if np.asarray(where).dtype != bool or np.shape(where) != self.removed.shape:
            raise SwarmkitError(f"swarm.remove takes a boolean mask of shape {self.removed.shape}.")
        self.removed |= where
        self.removed[self.leader] = False
        self.resting |= self.removed
        worst = run.unscored(self.removed.shape[1])
        self.scores.update(worst, self.removed)
        self.best_scores.update(worst, self.removed)
        self._shrunk = True


def _wanted(run: Run, points: Array, where: Mask | None) -> Mask:
    """Mark the (runs, points) that `where` asks to add, in the runs that have not stopped."""
    marked = run.active if where is None else np.asarray(where)
    fits = points.ndim == 3 and (len(points), points.shape[2]) == run.best_x.shape
    if not (fits and marked.dtype == bool and marked.shape in (points.shape[:1], points.shape[:2])):
        raise SwarmkitError(
            f"swarm.add takes points of shape (runs, points, dim) = ({run.size}, any, "
            f"{run.space.dim}), and booleans for the runs or the (runs, points). It got the shapes "
            f"{points.shape} and {marked.shape}."
        )
    wanted = marked.reshape(run.size, -1) & run.active[:, None]
    return np.broadcast_to(wanted, points.shape[:2]).copy()


def places_in(run: Run) -> int:
    """Return the length of the axis of particles, which has room for those that hooks may add.

    It cannot grow later. Runs that step together share it, and the number of random numbers that
    each draws goes with it, so one run's growth would change the others' results.
    """
    added = sum(hook.extra_points for hook in run.hooks)
    return run.optimizer.points_per_epoch(run.space.dim) + added


def any_marked(mask: Mask) -> bool:
    """Return `mask.any()`, in a fraction of the time that numpy takes on a small array."""
    return True in mask.tobytes()


def is_huge(numbers: Array) -> bool:
    """Tell whether any of the numbers calls for the guard against overflow."""
    return any_marked(np.abs(numbers) > HUGE)


def saturate(numbers: Array) -> None:
    """In place, make infinities the largest floats, and zero where two of them have cancelled."""
    np.nan_to_num(numbers, copy=False)
