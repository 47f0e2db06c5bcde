"""Some of a study's parameters as a space, and two ways to choose a point in it."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np
from optuna.distributions import CategoricalDistribution, IntDistribution
from optuna.trial import FrozenTrial, TrialState

import swarmkit
from swarmkit import Array, Choice, Integer, Real, Run, Space
from swarmkit_interop._optuna.history import History
from swarmkit_surrogate import Surrogate

# A mutation's parent is among this share of the trials, once there are so many.
_PARENTS, _FEWEST_TRIALS = 0.15, 3
_STEP = 0.2  # its standard deviation, as a share of each range
_REDRAWN = 0.3  # its chance of drawing a category anew


class Branch:
    """Parameters that occur together. A point holds their values, and a category as its index."""

    def __init__(self, distributions: Mapping[str, Any]) -> None:
        self._distributions = distributions
        self.space = Space([*map(_variable, distributions.values())])

    def params(self, x: Array) -> dict[str, Any]:
        pairs = zip(self._distributions.items(), x.tolist(), strict=True)
        return {name: distribution.to_external_repr(at) for (name, distribution), at in pairs}

    def points(self, trials: Sequence[FrozenTrial]) -> tuple[list[int], Array]:
        """Return the places and the points of those trials that lie in the space."""
        known = {place: x for place, each in enumerate(trials) if (x := self._point(each))}
        space, points = self.space, np.array([*known.values()], float).reshape(-1, self.space.dim)
        # optuna and we may round a multiple of a step differently.
        return list(known), np.where(space.integer, space.decode(space.encode(points)), points)

    def mutated(self, history: History, rng: np.random.Generator) -> Array:
        """Return a point near one of the better trials or, while they are few, anywhere."""
        space, (_, known) = self.space, self.points(history.valued)
        point = rng.uniform(space.lower, space.upper)
        if len(known) >= _FEWEST_TRIALS:
            parent = space.encode(known[rng.integers(np.ceil(_PARENTS * len(known)))])
            near = parent + _STEP * space.width * rng.standard_normal(space.dim)
            categories = np.where(rng.random(space.dim) < _REDRAWN, point, parent)
            point = np.where([type(each) is Choice for each in space.variables], categories, near)
        return space.decode(point.clip(space.lower, space.upper))

    def modelled(
        self, history: History, running: list[FrozenTrial], noisy: bool, rng: np.random.Generator
    ) -> Array | None:
        """Return the next point of `surrogate`, or None if it has no data or no new point."""
        rows, known = self.points(history.trials)
        if not rows:
            return None
        inside = set(rows)
        elsewhere = [trial for row, trial in enumerate(history.valued) if row not in inside]
        within = Branch(self._staying(known, elsewhere))
        best = within.params(within.points([history.trials[rows[0]]])[1][0])
        rows, known = within.points([_filled_in(trial, best) for trial in history.trials])
        search = swarmkit.AskTell(
            within.space,
            optimizer=_Beside(within.points(running)[1]),
            prior=(known, [*map(history.outcome, rows)]),
            asynchronous=True,
            noisy=noisy,
            seed=rng,
        )
        if search.done or not len(asked := search.ask(1)):
            return None
        pairs = zip(self._distributions.values(), within.params(asked[0]).values(), strict=True)
        return np.array([distribution.to_internal_repr(value) for distribution, value in pairs])

    def _staying(self, known: Array, elsewhere: list[FrozenTrial]) -> dict[str, Any]:
        """Return the distributions, less the values that seem to lead to another branch.

        A model would never see the trials that take those values, and so never learn from them.
        """
        narrowed = dict(self._distributions)
        for (name, each), ours in zip(self._distributions.items(), known.T, strict=True):
            if not (elsewhere and isinstance(each, CategoricalDistribution | IntDistribution)):
                continue
            theirs = Branch({name: each}).points(elsewhere)[1]
            if isinstance(each, CategoricalDistribution):
                kept = [each.to_external_repr(index) for index in np.unique(ours)]
                shared, narrower = np.isin(theirs, ours), CategoricalDistribution(kept)
            else:
                shared = (ours.min() <= theirs) & (theirs <= ours.max())
                narrower = IntDistribution(ours.min(), ours.max(), each.log, each.step)
            if not shared.all() and (narrower.single() or not shared.any()):
                narrowed[name] = narrower
        return narrowed

    def _point(self, trial: FrozenTrial) -> list[float] | None:
        x = []
        for name, distribution in self._distributions.items():
            try:
                x.append(distribution.to_internal_repr(trial.params[name]))
            except (KeyError, ValueError):  # another branch, or a category that is not offered
                return None
            if not distribution._contains(x[-1]):
                return None
        return x


def _filled_in(trial: FrozenTrial, params: dict[str, Any]) -> FrozenTrial:
    """Give a trial that failed or was pruned between its suggestions the rest of a branch's.

    It would otherwise lie outside the branch, whose model would propose its like again and again.
    """
    varied = {name for name, each in trial.distributions.items() if not each.single()}
    if trial.state == TrialState.COMPLETE or not (varied and varied < params.keys()):
        return trial
    trial = copy.copy(trial)
    trial.params = params | trial.params
    return trial


def _variable(distribution: Any) -> Real | Integer | Choice:
    if isinstance(distribution, CategoricalDistribution):
        return Choice(range(len(distribution.choices)))
    kind = Integer if isinstance(distribution, IntDistribution) else Real
    return kind(distribution.low, distribution.high, distribution.log, distribution.step)


@attrs.frozen(eq=False)
class _Beside(Surrogate):
    """`surrogate`, keeping away from the points that other workers are evaluating."""

    elsewhere: Array

    def propose(self, run: Run, pending: Array) -> Array:
        point = super().propose(run, run.space.encode(self.elsewhere))
        if np.array_equal(point, run.best_x[0]):  # all others are out, and no value will come
            run.stop()
        return point
