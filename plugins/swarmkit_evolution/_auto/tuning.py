"""Every tuned constant of `auto`. Those of a member are with that member.

n is the number of free variables, and lengths are shares of each variable's range. The values were
chosen on BBOB from instance 4 on, and on CEC 2017 from seed 11 on.
`python tests/perf/ablation.py` shows what each kind of turn and each test is worth.

Whoever changes a value here gives its old one to `format_1.Turns`.
"""

from collections.abc import Mapping
from typing import NamedTuple

import attrs


class Share(NamedTuple):
    """What a kind of turn may spend, before any results count."""

    weight: float
    delay: int
    """Evaluations per variable that count as spent from the start, so its first turn is later."""
    multistart: float = 0.0
    """Its part of the weight that is gained while wide searches do no better than descents."""


Growth = tuple[float, float]
"""A size's factor with each turn of its kind, and the most that it is multiplied by in all."""


@attrs.frozen(kw_only=True)
class Tuning:
    # The surrogate gets budgets of up to so many evaluations for each variable, taken within these
    # limits, if there are at most so many variables.
    surrogate_evals_per_dim: int = 30
    surrogate_evals: tuple[int, int] = (100, 300)
    surrogate_dim: int = 20
    # An epoch makes at least 2n evaluations, kept within these limits.
    epoch_evals: tuple[int, int] = (20, 100)

    # The initial design has 2n + 10 points, within these limits and one part in so many of the
    # budget.
    design_size: tuple[int, int] = (4, 100)
    design_parts: int = 10
    # Every other point is drawn in towards the centre, by a factor between these.
    design_shrink: tuple[float, float] = (0.1, 0.5)
    # Random points follow a turn of whose points less than this share was new.
    least_new_share: float = 0.05
    # Values that agree to this share of their size, or to so many noise levels, count as equal.
    rounding: float = 1e-11
    noise_levels: float = 10.0
    # As a share of the spread of values: noise below the first needs no longer differences, and
    # noise above the second is too much for them. If it is random, it rules out descents.
    negligible_noise: float = 1e-13
    overwhelming_noise: float = 1e-3
    # To profit from separability takes this many evaluations for each variable.
    separable_evals_per_dim: int = 15
    # The test for ruggedness looks so far to either side. It moves at most so many variables,
    # since the ripples of more would cancel out.
    rugged_reach: float = 0.15
    rugged_variables: int = 20
    # It is not made if the design's upper quartile is so many times as far above the median as
    # its least value is below.
    pole_ratio: float = 4
    # Groups of variables are sought if this many evaluations for each variable are left, at a
    # cost of at most this share of them.
    grouping_evals_per_dim: float = 100
    grouping_share: float = 0.05
    # An interaction counts if it exceeds this share of the values.
    grouping_rounding: float = 1e-13
    # Noise that asks for longer differences than this would hide interactions.
    grouping_step: float = 2e-3
    # A group's weight is its share of the variables, divided by this for each search from
    # elsewhere that ends within that distance of the best point. All variables together weigh:
    confirmation_discount: float = 2.0
    confirmation_distance: float = 1e-3
    confirmations: int = 6
    ungrouped_weight: float = 0.02

    # `Planner` has a method for each of these kinds, and for those that only follow up.
    shares: Mapping[str, Share] = {
        "wide": Share(1.0, 0),
        "descent": Share(0.04, 0, 1.0),
        "hop": Share(0.02, 0, 0.1),
        "sweep": Share(0.03, 10),
        "shade": Share(0.15, 400),
    }
    # A group has few variables. Differential evolution is strong there, and descents from random
    # points take most of the time that `auto` needs for itself.
    group_shares: Mapping[str, Share] = {
        "shade": Share(1.0, 0),
        "wide": Share(0.7, 0),
        "descent": Share(0.02, 0, 1.0),
        "sweep": Share(0.03, 10),
    }
    group_multistart: float = 0.1
    group_shade_evals_per_dim: int = 500
    # Crossover needs no order among a variable's values, so mostly integers multiply its weight.
    integer_shade_factor: float = 4
    # A turn that improves the best point adds this many times its kind's weight.
    reward: float = 8.0
    # The weight that descents gain while wide searches do no better than they. It is less among
    # ripples, and with integers left to chance.
    multistart_smooth: float = 8.0
    multistart_rugged: float = 1.5
    multistart_mixed: float = 0.3
    # That gain falls by a factor e for each so much that wide searches are ahead, in units of the
    # spread among the descents' minima. It is judged after so many descents, and by the latest.
    lead_scale: float = 0.15
    lead_after_smooth: int = 6
    lead_after_rugged: int = 3
    remembered_minima: int = 200
    # Minima that differ by less than this share of their size agree, which counts as this lead.
    same_minimum: float = 1e-8
    lead_if_agreed: float = 4 * 0.15
    # The opening has one more descent for each so many evaluations per variable, up to a limit.
    opening_evals_per_dim: int = 150
    constrained_opening_evals_per_dim: int = 50
    opening_descents: int = 4
    # Two descents whose ends are closer than this, on average, found the same minimum.
    same_place: float = 0.03
    # The opening has so many hops for each variable, up to a limit, and as many follow one that
    # finds a better minimum. A given gradient makes them cheap, and multiplies their number.
    # Hops are for clusters of atoms and the like, in `tests/perf/real.py`, and not for BBOB.
    hops_per_dim: float = 0.4
    most_hops: int = 24
    gradient_hop_factor: float = 5
    # A hop moves all variables by a standard deviation between these. Every other one draws so many
    # anew instead, and starts from the best of so many such trials for each variable.
    hop_steps: tuple[float, float] = (0.04, 0.09)
    hop_variables: int = 3
    hop_trials_per_dim: int = 3
    # Given `tol`, so many descents follow each other, or that many while half of them agree.
    agreeing_descents: tuple[int, int] = (6, 24)
    # Under constraints, one part in so many of the budget is kept for a last descent of so many
    # iterations, which settles the best point on them.
    reserve_parts: int = 10
    reserve_iterations: tuple[int, int] = (3, 30)

    # The shares of what is left that a descent may spend: from the best point, from there with
    # integers still to be settled or with noise, and from elsewhere.
    polish_share: float = 0.8
    mixed_polish_share: float = 0.35
    noisy_polish_share: float = 0.5
    descent_share: float = 0.25
    # One that has improved the best point may take so many times `descent_evals`.
    leading_descent_factor: float = 10
    # Starts are drawn from the middle of the box, which is this much of each range.
    descent_region: float = 0.9
    first_wide_region: float = 0.3
    wide_region: float = 0.6
    # So many of the caller's points, if they are `same_place` apart, start descents.
    guesses: int = 8
    # Of so many random starts, the first is taken whose nearest known point did not fail.
    start_candidates: int = 20
    # A sweep's evaluations for each variable, and its greatest share of what is left.
    separable_sweep: tuple[int, float] = (100, 0.7)
    other_sweep: tuple[int, float] = (25, 0.3)
    sweep_growth: Growth = (1.5, 8)
    # Refining begins with the first step size, or with up to the second as the noise demands. It
    # may spend so many evaluations for each variable in vain.
    refine_sigma: tuple[float, float] = (1e-5, 1e-2)
    refine_evals_per_dim: int = 120
    # Populations are multiples of the usual one. A wide search's is n + 3, up to this.
    wide_multiple: int = 12
    wide_growth: Growth = (1.5, 128)
    wide_sigma: float = 0.15
    # Under strong noise, this share of `least_generations` will do, for a larger population.
    noisy_generations: float = 0.6
    # With no more evaluations than this for each variable, it starts from the best point.
    wide_evals_per_dim: int = 500
    # Differential evolution's evaluations for each variable, and its most of what is left.
    shade_evals_per_dim: int = 1_000
    shade_growth: Growth = (2, 128)
    shade_share: float = 0.95
    # Where a descent can follow, the turn ends when the population has shrunk to this.
    shade_last_population: int = 10
    # Under constraints it has a trial with this share of what is left, once two descents have
    # disagreed. If the trial improves the best point, a long turn with that share follows.
    shade_trial_share: float = 0.08
    shade_long_share: float = 0.95
    shade_long_evals_per_dim: int = 20_000

    def is_small(self, dim: int, budget: int | None) -> bool:
        """Whether a budget is one for the surrogate."""
        least, most = self.surrogate_evals
        limit = min(max(least, self.surrogate_evals_per_dim * dim), most)
        return budget is not None and budget <= limit and dim <= self.surrogate_dim

    def least_per_epoch(self, dim: int) -> int:
        """An epoch ends with the step that brings it to this many evaluations."""
        least, most = self.epoch_evals
        return min(max(least, 2 * dim), most)

    def descent_evals(self, dim: int) -> int:
        """The most for a descent that lags. A curved valley takes a few iterations a variable."""
        return (60 + 8 * dim) * (dim + 4)

    def hops(self, dim: int, has_gradient: bool) -> int:
        """How many hops in a row may fail. In more variables, a minimum has more neighbours."""
        hops = min(self.hops_per_dim * dim, self.most_hops)
        return int(hops * (self.gradient_hop_factor if has_gradient else 1))

    def least_generations(self, dim: int) -> float:
        """A population is made smaller if the budget allows fewer generations than this."""
        return 50 + 5 * dim

    def constrained_generations(self, dim: int) -> int:
        """The most for CMA-ES, which crawls along constraints where a descent is quick."""
        return 20 + 8 * dim


TUNING = Tuning()
