"""The weights after one step of tuning, what they score, and whether they are a safe gain."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from swarmkit import Array
from swarmkit_arg._choices import Phi
from swarmkit_arg._dataset import Dataset
from swarmkit_arg._model import accuracy
from swarmkit_arg._model.forces import Weights

# A non-inferiority test: so many standard errors below the gain must not be a loss this large.
_STANDARD_ERRORS, _TOLERATED_LOSS = 1.5, 0.0075


@attrs.frozen(eq=False, slots=False)
class Step:
    """Weights as a step of tuning left them.

    Attributes:
        name: What the step did, as `arg train` prints it.
        without: For each fold of the tuning text, what the step gives without that fold. It is
            read at most once, so a generator spares that work unless it is needed. None stands
            for a step that did not learn from the labels.
    """

    name: str
    data: Dataset
    phi: Phi
    weights: Weights
    without: Iterable[Weights] | None = None

    @cached_property
    def tally(self) -> Array:
        """As `accuracy.tally`, for the tuning text: each fold by the weights found without it."""
        if self.without is None:
            return self.data.tally(self.data.tuning, self.weights, self.phi)
        folds = zip(self.data.folds, self.without, strict=True)
        return np.concatenate([self.data.tally(part, each, self.phi) for part, each in folds])

    @property
    def validation_f1(self) -> float:
        return accuracy.scores(self.tally)["chunk_f1"]

    def record(self) -> dict[str, Any]:
        """The step with its scores: on the test text, or with none by cross-validation."""
        figures = self.data.figures(self.weights, self.phi) or accuracy.scores(self.tally)
        return {"step": self.name, "forces": len(self.weights.forces), "figures": figures}

    def safely_beats(self, other: "Step") -> bool:
        return is_safe_gain(other.tally[:, 0], self.tally[:, 0])


def is_safe_gain(untuned: Array, tuned: Array) -> bool:
    """Whether the second counts have the higher F1, and enough phrases to rule out much harm.

    Each is (sentences, 3): the true, the found and the shared phrases.
    """
    gain, error = accuracy.gain(untuned, tuned)
    return gain > max(0, _STANDARD_ERRORS * error - _TOLERATED_LOSS)
