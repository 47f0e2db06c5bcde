"""The option `tol`: whether independent searches keep ending where the best point is.

The searches that agree must outnumber the others by a fixed lead, as in a sequential test. Among
many local minima that does not happen, however often one of them comes up.
"""

import attrs
import numpy as np

from swarmkit._arrays import Array
from swarmkit._problem.scores import Scores
from swarmkit._problem.space import Space

_LEAD = 4
# A search that reaches the best value more than this share of some range away counts for neither
# side. It may have ended on a plateau, as when a fit misses a peak and sets its height to 0.
_SAME_PLACE = 0.01
# Nor does one that ends this far away on an open variable's scale, which is at least four times
# the size of the guess. Most of an open range is out there, where a model is flat or overflows.
_FAR_OUT = 3


@attrs.define(eq=False)
class Agreement:
    """What a lone run's searches have come to.

    Attributes:
        worst: The highest finite score so far, if there is one.
        searches: How many have ended.
        ends: The value and the point of each that agrees with the best value.
    """

    worst: float | None = None
    searches: int = 0
    ends: list[Array] = attrs.Factory(list)

    def note(self, scores: Scores) -> None:
        if len(values := scores.value[np.isfinite(scores.value)]):
            highest = float(values.max())
            self.worst = highest if self.worst is None else max(self.worst, highest)

    def add(self, point: Array, score: Scores, best_x: Array, space: Space) -> None:
        is_far_out = (abs(point - best_x)[space._stretched] > _FAR_OUT).any()
        if np.isfinite(score.value) and not is_far_out:
            self.searches += 1
            if not score.violation:
                self.ends.append(np.append(score.value, point))

    def is_reached(self, best_x: Array, best: Scores, space: Space, tol: float) -> bool:
        if self.worst is None:
            return False
        # Near zero, values are measured against those further out, in whatever units.
        lowest = float(best.value)
        highest = lowest + tol * max(abs(lowest), min(abs(self.worst), 1))
        self.ends = [end for end in self.ends if end[0] <= highest]
        near = sum((abs(end[1:] - best_x) <= _SAME_PLACE * space.width).all() for end in self.ends)
        dissent = self.searches - len(self.ends)
        # While every value agrees with the best, the searches have shown nothing.
        return bool(self.worst > highest and near - dissent >= _LEAD)
