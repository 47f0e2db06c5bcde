"""What a search works with: a box of free variables, and the optimiser that runs it."""

import abc
import contextlib
import functools
from collections.abc import Sequence
from typing import Any, ClassVar, Protocol, get_type_hints

import attrs
import numpy as np
from numpy.typing import NDArray

import swarmkit
from swarmkit import Array, Child, Mask, Run, Scores, SwarmkitError

# BLAS libraries share out no work on arrays this small.
_SMALL = 2_000
_UNLIMITED = contextlib.nullcontext()

# A range wider than this may stand for no bound at all, and so say nothing of a variable's scale.
_MAX_INFORMATIVE_WIDTH = 1e4
# A coordinate is known to the first share of its size, plus the second of its range.
_ROUNDING, _FLOOR = 1e-15, 1e-17


def one_thread(numbers: int) -> contextlib.AbstractContextManager[None]:
    """Return a context for work on arrays of that size. Call no objective within it.

    It is `swarmkit.one_blas_thread()` for more than 2,000 numbers, and does nothing for fewer.

    >>> import numpy as np
    >>> matrix = np.eye(3)
    >>> with one_thread(matrix.size):
    ...     np.linalg.eigvalsh(matrix).tolist()
    [1.0, 1.0, 1.0]
    """
    return swarmkit.one_blas_thread() if numbers > _SMALL else _UNLIMITED


@attrs.define(eq=False)
class Box:
    """The free variables of one run, so that every width is above zero, and a search's best.

    A search works on points of the free variables alone, and evaluates them through `evaluate`.
    Make one with `Box.of(run)`.

    >>> import swarmkit
    >>> class Show(swarmkit.Optimizer):
    ...     lockstep = False
    ...     def step(self, run):
    ...         box = Box.of(run)
    ...         box.evaluate(run, np.array([[3.0], [0.5]]))
    ...         print(box.free, box.best_x, box.best.value)
    >>> _ = swarmkit.minimize(sum, [(1, 1), (0, 4)], optimizer=Show(), max_epochs=0)
    [1] [0.5] 1.5

    Attributes:
        free: (dim,): the indices of the free variables in the run's space.
        lower: (dim,): their lower bounds in the search box.
        upper: (dim,): their upper bounds.
        width: (dim,): their ranges.
        best_x: (dim,): the best point that was evaluated through the box, or noted in it.
        best: Its score.
        integer: (dim,): marks the variables that are integers or choices.
        held: A point that gives the other variables their values, unless they are all fixed.
        rival: A score from outside the run, which the search is racing against.
    """

    max_coordinates: ClassVar[int] = 2_000_000
    """No population that we size ourselves holds more numbers than this."""

    free: NDArray[np.intp]
    lower: Array
    upper: Array
    width: Array
    integer: Mask
    best_x: Array
    best: Scores
    held: Array | None = None
    rival: Scores | None = None

    @classmethod
    def of(cls, run: Run, variables: Sequence[int] = ()) -> "Box":
        """Return a box in which nothing has been found yet.

        If `variables` lists some by index, the others are held at the best point so far, which for
        a child run is its parent's.
        """
        space = run.space
        # With nothing free, the first variable stands in. The evaluator holds it in its place.
        free = np.flatnonzero(space.width > 0) if space.width.any() else np.zeros(1, np.intp)
        held = None
        if np.size(variables):
            chosen = np.unique(variables)
            if chosen.dtype.kind not in "iu" or not np.isin(chosen, free).all():
                raise SwarmkitError(
                    f"variables must list indices below {space.dim} of variables that are not "
                    f"fixed, not {variables!s:.80}."
                )
            free = chosen
            held = (run.parent if isinstance(run, Child) else run).best_x[0].copy()
        lower, width = space.lower[free], np.where(space.width[free] > 0, space.width[free], 1.0)
        upper, integer = space.upper[free], space.integer[free]
        return cls(
            free, lower, upper, width, integer, lower + width / 2, run.unscored(1)[0, 0], held
        )

    @property
    def dim(self) -> int:
        """The number of free variables."""
        return len(self.free)

    @property
    def max_population(self) -> int:
        """The most points to hold at once."""
        return self.max_coordinates // self.dim

    def scale(self, x: Array) -> Array:
        """Return each variable's likely scale near `x`, as a share of its range: usually all."""
        if self.width[self.width.argmax()] <= _MAX_INFORMATIVE_WIDTH:
            return np.ones(self.dim)
        least = _MAX_INFORMATIVE_WIDTH / np.maximum(self.width, _MAX_INFORMATIVE_WIDTH)
        share: Array = np.maximum(100 * (np.abs(x) / self.width), least)
        return np.minimum(share, 1)

    def resolution(self, x: Array) -> Array:
        """Return, for each variable, the step from `x` that is lost in rounding."""
        return _ROUNDING * np.abs(x) + _FLOOR * self.width

    def distance(self, a: Array, b: Array) -> float:
        """Return how far apart two points are in the average variable, as a share of its range."""
        return float(np.abs((a - b) / self.width).mean())

    def uniform(self, rng: np.random.Generator, count: int, share: float = 1.0) -> Array:
        """Draw (count, dim) from the middle `share` of each range."""
        return self.lower + self.width * (0.5 + share * (rng.random((count, self.dim)) - 0.5))

    def embed(self, run: Run, points: Array) -> Array:
        """Add the other variables to (points, dim)."""
        if len(self.free) == run.space.dim:
            return points
        full = np.empty((len(points), run.space.dim))
        full[:] = run.space.lower if self.held is None else self.held
        full[:, self.free] = points
        return full

    def evaluate(self, run: Run, points: Array) -> Scores:
        """Score (points, dim), which are clipped and repaired in place, and note the best."""
        full = self.embed(run, points)
        scores = run.evaluate(full[None])[0]
        if full is not points:
            points[:] = full.take(self.free, 1)
        top = scores.argmin()
        if scores.violation is not None or scores.value[top] < self.best.value:
            self.note(points[top], scores[top])
        return scores

    def note(self, point: Array, score: Scores) -> bool:
        """Keep an evaluated point if it is the best so far, and tell whether it is."""
        better = bool(score < self.best)
        if better:
            self.best_x, self.best = point.copy(), score
        return better

    def record(self, run: Run) -> Scores:
        """Return the score that a search has to beat: the run's best, or else the rival."""
        best = run.best[0]
        return self.rival if self.rival is not None and self.rival < best else best

    def incumbent(self, run: Run) -> tuple[Array, Scores]:
        """Return the best point and its score, with a leading run axis."""
        return self.embed(run, self.best_x[None]), self.best[None]


class Search(Protocol):
    """One search from one start, as an attrs object that can be checkpointed."""

    done: bool

    def step(self, run: Run, box: Box, rng: np.random.Generator) -> None:
        """Make one iteration, evaluating through `box`."""


@attrs.frozen(kw_only=True)
class Multistart(swarmkit.Optimizer):
    """The base of optimisers that make one search from `x0`, and further ones from random points.

    An epoch is one step of the search. A subclass gives `begin`, and annotates it with the class of
    the search that it returns, so that a checkpoint can rebuild that.

    Attributes:
        restarts: Whether another search follows one that has ended. If not, the run ends.
        race: Whether, as a member of another optimiser, it gives up a search that cannot catch up
            with that optimiser's best point.
        variables: The indices of the only variables to move, if not all. The others are held at
            the best point so far.

    >>> import attrs, swarmkit
    >>> from swarmkit_local.searches import Descent, Multistart
    >>> @attrs.frozen
    ... class Descents(Multistart):
    ...     def begin(self, run, box, rng, start) -> Descent:
    ...         return Descent(start, False)
    >>> swarmkit.minimize("sphere(dim=3)", optimizer=Descents(), max_evals=100, seed=0).fun < 1e-8
    True
    """

    lockstep = False
    capabilities = swarmkit.Optimizer.capabilities | {"convergence"}

    restarts: bool = True
    race: bool = False
    variables: tuple[int, ...] = ()

    @property
    def state_class(self) -> type[Any]:
        """An attrs class with the fields `box` and `search`, whose annotations rebuild them."""
        return _state_class(type(self))

    @abc.abstractmethod
    def begin(self, run: Run, box: Box, rng: np.random.Generator, start: Array) -> Search:
        """Return a search from `start`. If the box has a best point, it is that one."""

    def search(self, run: Run) -> Search:
        """Return the run's current search."""
        search: Search = run.recall(self, self.state_class).search
        return search

    def start(self, run: Run) -> None:
        box = Box.of(run, self.variables)
        # A child that starts at its parent's best point need not evaluate that again.
        known = run
        if isinstance(run, Child) and (run.parent.best_x == run.x0).all():
            known = run.parent
        if np.isfinite(known.best.value[0]):
            box.note(known.best_x[0, box.free], known.best[0])
            self._begin(run, box, box.best_x.copy())
        else:
            self._begin(run, box, None if run.x0 is None else run.x0[box.free])
        self.step(run)

    def step(self, run: Run) -> None:
        state = run.recall(self, self.state_class)
        if state.search.done:
            state = self._begin(run, Box.of(run, self.variables))
        state.search.step(run, state.box, run.random(self).generator())
        if state.search.done and not self.restarts:
            run.stop(message="The search has converged; allow restarts to search longer.")
        elif state.search.done:
            points, scores = state.box.incumbent(run)
            run.conclude(points[0], scores[0])

    def restart(self, run: Run, where: Mask) -> None:
        if where.any():
            self._begin(run, Box.of(run, self.variables))

    def adopt(self, run: Run, points: Array, scores: Scores, where: Mask) -> None:
        """A point better than any of the current search's starts the next."""
        box = run.recall(self, self.state_class).box
        if where.any() and box.note(points[0, box.free], scores[0]):
            self._begin(run, box, box.best_x.copy())

    def incumbent(self, run: Run) -> tuple[Array, Scores]:
        box: Box = run.recall(self, self.state_class).box
        return box.incumbent(run)

    def _begin(self, run: Run, box: Box, start: Array | None = None) -> Any:
        rng = run.random(self).generator()
        if self.race and isinstance(run, Child):
            box.rival = run.parent.best[0]
        start = box.uniform(rng, 1)[0] if start is None else start
        state = self.state_class(box, self.begin(run, box, rng, start))
        run.remember(self, state)
        return state


@functools.cache
def _state_class(optimizer: type[Multistart]) -> type[Any]:
    begins = [cls.begin for cls in optimizer.__mro__ if issubclass(cls, Multistart)]
    search = next(filter(None, (get_type_hints(begin).get("return") for begin in begins)))
    if search is Search:
        raise SwarmkitError(f"Annotate {optimizer.__name__}.begin with the class that it returns.")
    fields = {"box": attrs.field(type=Box), "search": attrs.field(type=search)}
    return attrs.make_class("_State", fields, eq=False)
