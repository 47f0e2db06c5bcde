"""What `auto` has learnt about some variables, and which kind of turn they get next."""

import math

import attrs
import numpy as np

from swarmkit import Array, Run, Scores
from swarmkit_evolution._auto.survey import Traits
from swarmkit_evolution._auto.tuning import Share, Tuning
from swarmkit_local.searches import Box, ConstrainedDescent


@attrs.define(eq=False)
class Schedule:
    traits: Traits
    shares: dict[str, float]
    """The weight of each kind that suits the problem."""
    multistart_share: float
    """The weight that descents gain when wide searches do no better than they."""
    agenda: list[str]
    """The turns that are settled already."""
    spent: dict[str, int] = attrs.field(factory=dict)
    turns: dict[str, int] = attrs.field(factory=dict)
    credit: dict[str, float] = attrs.field(factory=dict)
    """1 after a turn that improved the best point, halved by each turn that did not."""
    minima: Array = attrs.field(factory=lambda: np.empty(0))
    """The feasible values at which the latest descents ended."""
    wide_value: float = math.inf
    """The lowest feasible value that a wide search reached."""
    constrained: bool = False
    left_out: list[str] = attrs.field(factory=list)
    variables: tuple[int, ...] = ()
    """The group of variables that its turns move. It is empty if they move all."""
    confirmations: int = 0
    """How many searches from elsewhere have ended at the best point."""

    @classmethod
    def of(
        cls, run: Run, box: Box, traits: Traits, budget: float, left_out: list[str], tuning: Tuning
    ) -> "Schedule":
        """Choose the kinds and the opening turns, after the survey of `box`."""
        constrained, reals = run.best.violation is not None, np.count_nonzero(~box.integer)
        table = tuning.shares if box.held is None else tuning.group_shares
        shares = {kind: share.weight for kind, share in table.items()}
        if traits.noisy:  # a sweep would trust single values
            left_out = [*left_out, "sweep"]
        too_many = constrained and reals > ConstrainedDescent.max_dim
        too_short = budget < reals + 10 and not run.has_gradient
        if traits.noisy or not reals or too_many or too_short:
            left_out = [*left_out, "descent", "hop"]
        if 2 * reals <= box.dim:
            shares["shade"] *= tuning.integer_shade_factor
        shares = {kind: share for kind, share in shares.items() if kind not in left_out}

        opening = [kind for kind in _opening(run, box, traits, budget, tuning) if kind in shares]
        schedule = cls(traits, shares, _multistart_share(box, traits, tuning), opening)
        schedule.constrained, schedule.left_out = constrained, left_out
        if box.held is not None:
            schedule.variables = tuple(box.free.tolist())
        return schedule

    @property
    def is_opening(self) -> bool:
        """Whether the first global search, a wide one except in a group, is yet to come."""
        first = "shade" if self.variables else "wide"
        return first in self.shares and first not in self.turns

    def choose(self, dim: int, tuning: Tuning) -> str:
        """Return the next kind on the agenda, or else the one furthest behind its share."""
        if self.agenda[:1] in ([], ["descent"]) and self._calls_for_shade(tuning):
            return "shade_trial"
        if self.agenda:
            return self.agenda.pop(0)
        if self.is_opening:
            return "shade" if self.variables else "wide"
        table = tuning.group_shares if self.variables else tuning.shares
        used = {
            kind: (self.spent.get(kind, 0) + share.delay * dim) / self._weight(kind, share, tuning)
            for kind, share in table.items()
            if kind in self.shares
        }
        return min(used, key=used.__getitem__, default="sample")

    def report(self, kind: str, spent: int, result: Scores, improved: bool, tuning: Tuning) -> None:
        """Note how a turn went."""
        self.spent[kind] = self.spent.get(kind, 0) + max(spent, 1)  # no turn is free
        self.turns[kind] = self.turns.get(kind, 0) + 1
        self.credit[kind] = 1.0 if improved else self.credit.get(kind, 0.0) / 2
        value = float(result.value)
        if math.isfinite(value) and not result.violation:
            if kind == "descent":
                self.minima = np.append(self.minima, value)[-tuning.remembered_minima :]
            elif kind == "wide":
                self.wide_value = min(self.wide_value, value)

    def shift(self, change: float) -> None:
        """Allow for the change that another group's variables have made to every value."""
        self.minima, self.wide_value = self.minima + change, self.wide_value + change

    def weight(self, dim: int, tuning: Tuning) -> float:
        """Return this schedule's weight among those of the groups of `dim` variables."""
        if not self.variables:
            return tuning.ungrouped_weight
        discount = tuning.confirmation_discount ** min(self.confirmations, tuning.confirmations)
        return len(self.variables) / dim / discount

    def mostly_agree(self, tol: float) -> bool:
        """Tell whether half of the descents ended within `tol` of the lowest."""
        lowest = self.minima.min(initial=math.inf)
        return 2 * int(np.isclose(self.minima, lowest, tol, tol).sum()) >= len(self.minima)

    def _calls_for_shade(self, tuning: Tuning) -> bool:
        due = self.constrained and "shade" in self.shares and "shade_trial" not in self.turns
        return due and tuning.shade_trial_share > 0 and not self._descents_agree(tuning)

    def _weight(self, kind: str, share: Share, tuning: Tuning) -> float:
        weight = self.shares[kind]
        if kind not in ("wide", "descent"):
            weight *= 1 + tuning.reward * self.credit.get(kind, 0.0)
        if share.multistart:
            odds = math.exp(-self._lead_of_wide(tuning) / tuning.lead_scale)
            weight += share.multistart * self.multistart_share * odds
        return weight

    def _lead_of_wide(self, tuning: Tuning) -> float:
        """Say how far wide searches beat descents, in units of the spread among descents.

        With a trend behind the local minima they are far ahead. Without one, they only find
        some basin at a high price, and many cheap descents are the better bet.
        """
        enough = tuning.lead_after_rugged if self.traits.rugged else tuning.lead_after_smooth
        if self.turns.get("descent", 0) < enough:
            return 0.0  # too early to say
        if self._descents_agree(tuning):  # or all fail: either way, they have little to add
            return tuning.lead_if_agreed
        lowest, spread = self._lowest_and_spread()
        return max(lowest - self.wide_value, 0.0) / spread

    def _descents_agree(self, tuning: Tuning) -> bool:
        lowest, spread = self._lowest_and_spread()
        error = tuning.noise_levels * self.traits.error(lowest, at_most=self.traits.stochastic)
        return not tuning.same_minimum * abs(lowest) + error < spread < math.inf

    def _lowest_and_spread(self) -> tuple[float, float]:
        minima: list[float] = self.minima.tolist()
        lowest = min(minima, default=math.inf)
        return lowest, sum((value - lowest) / len(minima) for value in minima)


def _multistart_share(box: Box, traits: Traits, tuning: Tuning) -> float:
    if box.held is not None:
        return tuning.group_multistart
    if traits.rugged:
        return tuning.multistart_rugged
    return tuning.multistart_mixed if box.integer.any() else tuning.multistart_smooth


def _opening(run: Run, box: Box, traits: Traits, budget: float, tuning: Tuning) -> list[str]:
    if box.integer.any():
        opening = ["sweep", "descent", "sweep"]
    else:
        opening = ["descent", "sweep"] if traits.separable else ["descent"]
    constrained = run.best.violation is not None
    each = tuning.opening_evals_per_dim
    if constrained:
        each = tuning.constrained_opening_evals_per_dim
    gradients = budget if run.has_gradient else budget / box.dim
    if more := int(min(gradients / each, tuning.opening_descents)):
        may_hop = not constrained and box.held is None and not traits.stochastic
        hops = ["hop"] * tuning.hops(box.dim, run.has_gradient) if may_hop else []
        # The second descent tells whether there is just one minimum, and then the hops are dropped.
        opening += ["descent", *hops] + ["descent"] * (more - 1 - bool(hops))
    if traits.rugged:
        opening = [kind for kind in opening if kind not in ("descent", "hop")]
        if run.best[0] < box.best:  # the caller's guess may lie in the right basin
            opening.insert(0, "descent")
    return opening
