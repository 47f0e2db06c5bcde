"""The optimiser as the core sees it: epochs, batches and asynchronous proposals."""

import attrs
import numpy as np

import swarmkit
from swarmkit import Array, Mask, Run, Space

# Up to this many evaluations the models are fitted for each point, and then for each late batch.
_SEQUENTIAL_PER_VARIABLE, _SEQUENTIAL_LIMITS = 40, (100, 600)
_LATE_BATCH = 30
# A budget of so many times that number has evaluations to spare, so batches begin that much sooner.
_LARGE_BUDGET = 5


@attrs.frozen
class Surrogate(swarmkit.Optimizer):
    """Trust-region searches on Gaussian processes, for tens to hundreds of evaluations.

    After a Latin hypercube of two points for each variable, each new point x minimises the lower
    confidence bound (Cox and John, 1992)

        μ(x) − κ σ(x)

    inside an ellipsoid around the best point so far, subject to models of the constraints and of
    where the objective fails. μ and σ are the mean and the standard deviation of a Gaussian
    process on the nearest evaluated points, with a quadratic trend and a Matérn 5/2 kernel
    (Rasmussen and Williams, 2006). Local models in a trust region follow TuRBO (Eriksson and
    others, 2019). When a search has converged, a model of the whole box chooses where the next
    one begins. No point is proposed twice.

    It has no options. It heeds `batch`, `asynchronous`, `noisy`, `x0` and `prior`, and it stops
    when it has evaluated every point of a discrete space. An epoch is one point, or `batch` points.
    Late in a long run it is at least 30, which is quicker but gains less from each evaluation.

    >>> import swarmkit
    >>> result = swarmkit.minimize(
    ...     lambda x: (x[0] - 1) ** 2 + 10 * (x[0] + x[1]) ** 2,
    ...     [(-5, 5)] * 2,
    ...     optimizer="surrogate",
    ...     max_evals=25,
    ...     seed=0,
    ... )
    >>> result.fun < 1e-6
    True
    """

    lockstep = False
    capabilities = swarmkit.Optimizer.capabilities | {"asynchronous", "rescaling"}

    def needs_archive(self, space: Space, max_evals: int | None) -> bool:
        return True

    def points_per_epoch(self, dim: int) -> int:
        return 1

    def step(self, run: Run) -> None:
        free = int(np.count_nonzero(run.space.width))
        least, most = _SEQUENTIAL_LIMITS
        sequential = min(max(least, _SEQUENTIAL_PER_VARIABLE * free), most)
        if run.max_evals is not None and run.max_evals >= _LARGE_BUDGET * sequential:
            sequential //= _LARGE_BUDGET
        count = max(run.batch, _LATE_BATCH if run.nfev[0] >= sequential else 1)
        points = self._choose(run, np.empty((0, run.space.dim)), count)
        if len(points):
            run.evaluate(points[None])

    def propose(self, run: Run, pending: Array) -> Array:
        points = self._choose(run, pending, 1)
        if not len(points):  # the rest of the space is pending, so offer a point that is skipped
            run.skip_repeats()
            points = run.best_x.copy()
        point: Array = points[0]
        return point

    def restart(self, run: Run, where: Mask) -> None:
        """Decline: the search restarts by itself when it has converged."""

    def _choose(self, run: Run, pending: Array, count: int) -> Array:
        """Return up to `count` new points, and stop the run if the space holds no more."""
        # These import scipy, which is slow to load.
        from swarmkit_surrogate._search import Search, State

        begun = run.state(self, "begun", False)
        if not begun[0]:
            run.remember(self, State())
            begun[0] = True
        state, rng = run.recall(self, State), run.random(self).generator()
        with swarmkit.one_blas_thread():
            points = Search(run, state, rng, pending, count).choose()
        if not len(points) and not len(pending):
            run.stop(message="Every point of the space has been evaluated.")
        return points
