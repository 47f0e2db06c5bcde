"""From outcomes to scores: the sign, NaN, and the violation of the constraints."""

import math

import numpy as np

from swarmkit._arrays import Array
from swarmkit._backends.outcomes import Outcomes
from swarmkit._engine.plan import Plan
from swarmkit._problem.scores import Scores, worst_scores
from swarmkit._problem.senses import minimised


class Scoring:
    """How a run orders its points. Scores have violations only if it is `constrained`."""

    def __init__(self, plan: Plan, constrained: bool) -> None:
        self._maximize, self._signs = plan.maximize, plan.signs if plan.goal else None
        self._constrained, self._tolerance = constrained, plan.constraint_tolerance

    def score(self, outcomes: Outcomes, shape: tuple[int, ...] = (-1,)) -> Scores:
        """Return the scores of some outcomes, in that shape. One without a value is the worst."""
        if self._signs is None:
            values = -outcomes.values if self._maximize else outcomes.values.copy()
            objectives = None
            if len(values) and math.isnan(values.item(values.argmin())):  # the quickest test
                values = np.fmin(values, np.inf)  # which passes over NaN
        elif outcomes.objectives is None:  # every point failed
            return self.worst(outcomes.values.reshape(shape).shape)
        else:
            objectives, values = minimised(outcomes.objectives, self._signs)
            objectives = objectives.reshape(*shape, len(self._signs))
        if not self._constrained:
            return Scores(values.reshape(shape), None, objectives)
        violation = self.violation(outcomes)
        violation[values == np.inf] = np.inf
        return Scores(values.reshape(shape), violation.reshape(shape), objectives)

    def violation(self, outcomes: Outcomes) -> Array:
        """Return the sum of the amounts by which each point misses the constraints."""
        if outcomes.inequalities is None or outcomes.equalities is None:
            return np.full(len(outcomes.values), np.inf)
        equalities = abs(outcomes.equalities) - self._tolerance
        misses = np.maximum(np.hstack([outcomes.inequalities, equalities]), 0, order="C")
        violation: Array = np.fmin(misses.sum(-1), np.inf)
        return violation

    def worst(self, shape: tuple[int, ...]) -> Scores:
        """Return scores that any value beats."""
        objectives = 1 if self._signs is None else len(self._signs)
        return worst_scores(shape, self._constrained, objectives)
