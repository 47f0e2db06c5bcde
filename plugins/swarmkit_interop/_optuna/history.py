"""The finished trials of an optuna study, as one value for each and in order of merit."""

import math
from collections.abc import Sequence

import attrs
import moocore
import numpy as np
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from swarmkit import Array, Outcome, Scores

# The weight of the objectives' sum beside their maximum, as in ParEGO (Knowles 2006).
_AUGMENTATION = 0.05


@attrs.frozen(eq=False)
class History:
    """Trials, best first.

    Attributes:
        trials: Feasible ones come before the others, and those that failed come last.
        values: (trials,): lower is better, and NaN marks a failure.
        constraints: (trials, m): met where at most zero, and NaN where a trial ended too soon.
    """

    trials: list[FrozenTrial]
    values: Array
    constraints: Array

    @classmethod
    def of(
        cls,
        trials: Sequence[FrozenTrial],
        directions: Sequence[StudyDirection],
        rng: np.random.Generator,
    ) -> "History":
        """Several objectives are made into one by weights from `rng`."""
        trials = [trial for trial in trials if trial.state.is_finished()]
        signs = np.where([each == StudyDirection.MAXIMIZE for each in directions], -1.0, 1.0)
        complete = [i for i, trial in enumerate(trials) if trial.state == TrialState.COMPLETE]
        pruned = [i for i, trial in enumerate(trials) if trial.state == TrialState.PRUNED]

        values = np.full(len(trials), np.nan)
        if complete:
            values[complete] = _as_one(signs * [trials[i].values for i in complete], rng)
        # A pruned trial has no final value, so it ranks behind every complete one.
        finite = values[np.isfinite(values)]
        worst, spread = (finite.max(), np.ptp(finite)) if len(finite) else (0.0, 0.0)
        pruned.sort(key=lambda i: _progress(trials[i], signs[0]))
        values[pruned] = worst + (spread or 1) * np.linspace(0, 1, len(pruned) + 1)[1:]

        given = [trial.constraints for trial in trials]
        names = sorted({name for each in given for name in each})
        rows = [[each.get(name, np.nan) for name in names] for each in given]
        constraints = np.reshape(rows, (len(trials), len(names)))
        # For optuna, a complete trial meets a constraint that it did not set, as in another branch.
        slackest = np.fmin.reduce(constraints, initial=0)
        for i in complete:
            unset = [name not in given[i] for name in names]
            constraints[i, unset] = slackest[unset]
        violation = np.fmin(np.maximum(constraints, 0).sum(1), np.inf)
        violation[np.isnan(values)] = np.inf
        order = Scores(np.fmin(values, np.inf), violation).argsort()
        return cls([trials[i] for i in order], values[order], constraints[order])

    @property
    def valued(self) -> list[FrozenTrial]:
        """The trials that did not fail."""
        return self.trials[: np.count_nonzero(~np.isnan(self.values))]

    def outcome(self, row: int) -> Outcome:
        return Outcome(self.values[row], self.constraints[row])


def _as_one(objectives: Array, rng: np.random.Generator) -> Array:
    """Return Chebyshev's measure of (trials, objectives), on the scale of their front."""
    if objectives.shape[1] == 1:
        return objectives[:, 0]
    finite = np.isfinite(objectives).all(1)
    values = np.full(len(objectives), np.nan)
    if finite.any():
        front = moocore.filter_dominated(objectives[finite])
        spans = np.ptp(front if len(front) > 1 else objectives[finite], axis=0)
        scaled = (objectives[finite] - front.min(0)) / np.where(spans > 0, spans, 1)
        weighted = scaled * rng.dirichlet(np.ones(objectives.shape[1]))
        values[finite] = weighted.max(1) + _AUGMENTATION * weighted.sum(1)
    return values


def _progress(trial: FrozenTrial, sign: float) -> tuple[float, float]:
    """Order pruned trials: the longest lived first, and of those the best at its last step."""
    if trial.last_step is None:
        return math.inf, math.inf
    return -trial.last_step, np.fmin(sign * trial.intermediate_values[trial.last_step], np.inf)
