"""The kinds of turn in `auto`: which member searches, from where, and what it may spend."""

import math
from typing import Any

import attrs
import numpy as np

from swarmkit import Array, Run
from swarmkit_evolution._auto.schedule import Schedule
from swarmkit_evolution._auto.survey import Starts
from swarmkit_evolution._auto.tuning import Growth, Tuning
from swarmkit_evolution._cmaes import AdaptiveCmaes, LocalCmaes
from swarmkit_evolution._cmaes_gaussian import default_population
from swarmkit_evolution._de import MIN_POPULATION
from swarmkit_evolution._de_shade import De, Jso, first_population
from swarmkit_evolution._random_search import RandomSearch
from swarmkit_local import Bfgs, CoordinateSearch, Slsqp
from swarmkit_local.searches import Box

Member = Bfgs | Slsqp | CoordinateSearch | AdaptiveCmaes | LocalCmaes | De | Jso | RandomSearch

# What can be left out: a member, by its registered name, or the search for groups.
PARTS = (
    "bfgs",
    "slsqp",
    "coordinate-search",
    "adaptive-cmaes",
    "local-cmaes",
    "de",
    "jso",
    "surrogate",
    "grouping",
    "anneal",
    "ga",
)


def kinds_left_out(without: tuple[str, ...], constrained: bool) -> list[str]:
    """Return the kinds of turn that have no member to take them."""
    descent = "slsqp" if constrained else "bfgs"
    members = {
        "descent": {descent},
        "hop": {descent},
        "sweep": {"coordinate-search"},
        "wide": {"adaptive-cmaes"},
        "refine": {"local-cmaes"},
        "shade": {"de", "jso"},
    }
    return [kind for kind, names in members.items() if names <= set(without)]


@attrs.frozen(eq=False)
class Turn:
    member: Member
    start: Array
    """Where the member starts, if it is one that starts from a point."""
    allowance: float = math.inf
    trial: float = math.inf
    """What it may spend without improving the best point."""
    stretch: float = 1.0
    """Differential evolution paces itself by a budget of this many times the allowance."""


@attrs.frozen
class Planner:
    """Each public method makes a turn of the kind that it is named after."""

    run: Run
    box: Box
    rng: np.random.Generator
    tuning: Tuning
    without: tuple[str, ...]
    schedule: Schedule
    starts: Starts
    left: float
    """How many evaluations remain for the variables of the box."""
    earlier: int
    """How many turns this kind has had."""
    inverse: Array | None
    """The inverse Hessian at the best point, if a descent found that."""

    def descent(self) -> Turn:
        """A descent from the survey's best point, and later ones from anywhere."""
        tuning = self.tuning
        if self.earlier or "wide" in self.schedule.turns:
            start = self._anywhere(tuning.descent_region)
            return self._descend(start, tuning.descent_share, long_steps=False)
        share = tuning.polish_share
        if self.box.integer.any():
            share = tuning.mixed_polish_share
        elif self.schedule.traits.noise:
            share = tuning.noisy_polish_share
        return self._descend(self._best, share, long_steps=True)

    def hop(self) -> Turn:
        """A descent from the best point after a jump, for minima that lie near better ones."""
        start = self._relocated() if self.earlier % 2 else self._shaken()
        return self._descend(start, self.tuning.descent_share, long_steps=False)

    def guess(self) -> Turn:
        """A descent from the next of the caller's points."""
        point, _ = self.starts.guesses.pop(0)
        return self._descend(point[self.box.free], self.tuning.descent_share, long_steps=False)

    def polish(self) -> Turn:
        """A descent from the best point."""
        return self._descend(self._best, self.tuning.polish_share, long_steps=True)

    def sweep(self) -> Turn:
        """A global search along each variable through the best point."""
        tuning, separable = self.tuning, self.schedule.traits.separable
        wanted, share = tuning.separable_sweep if separable else tuning.other_sweep
        evals = min(wanted * self._growth(tuning.sweep_growth), share * self.left / self.box.dim)
        return Turn(CoordinateSearch(int(max(evals, 4)), **self._options()), self._best)

    def refine(self) -> Turn:
        """CMA-ES with tiny steps, to go on where a crease or a step stopped a descent."""
        tuning, noise = self.tuning, self.schedule.traits.noise
        sigma = float(np.clip(noise.step if noise else 0, *tuning.refine_sigma))
        member = LocalCmaes(sigma, self.inverse, **self._options(race=False))
        return Turn(member, self._best, trial=tuning.refine_evals_per_dim * self.box.dim)

    def wide(self) -> Turn:
        """CMA-ES over the whole box, with a population large enough to see past local minima."""
        tuning, dim = self.tuning, self.box.dim
        if self.earlier or self.left > tuning.wide_evals_per_dim * dim:
            start = self._anywhere(tuning.wide_region if self.earlier else tuning.first_wide_region)
        else:  # a small budget cannot afford to forget what it has found
            start = self._best
        multiple = min(3 + dim, tuning.wide_multiple) * self._growth(tuning.wide_growth)
        return self._adaptive_cmaes(start, tuning.wide_sigma, multiple)

    def shade(self) -> Turn:
        """Differential evolution, which can combine good values of different variables."""
        tuning, grouped = self.tuning, bool(self.schedule.variables)
        each = tuning.group_shade_evals_per_dim if grouped else tuning.shade_evals_per_dim
        wanted = each * self.box.dim * self._growth(tuning.shade_growth)
        return self._evolve(min(wanted, tuning.shade_share * self.left))

    def shade_trial(self) -> Turn:
        """A short run of it, to see whether it leads."""
        most = self.tuning.shade_evals_per_dim * self.box.dim
        return self._evolve(min(self.tuning.shade_trial_share * self.left, most))

    def shade_long(self) -> Turn:
        """A long one, since it needs a large population to do its best."""
        most = self.tuning.shade_long_evals_per_dim * self.box.dim
        return self._evolve(min(self.tuning.shade_long_share * self.left, most))

    def sample(self) -> Turn:
        """Random points, for when no other member suits or finds a point that is new."""
        size = max(self.tuning.epoch_evals[1], self.run.batch)
        return Turn(RandomSearch(size), self._best, size)

    @property
    def _best(self) -> Array:
        point: Array = self.run.best_x[0, self.box.free]
        return point

    def _anywhere(self, region: float) -> Array:
        return self.starts.draw(self.box, self.rng, region, self.tuning)

    def _shaken(self) -> Array:
        """Return the best point with every variable moved a little."""
        box, rng = self.box, self.rng
        steps = rng.uniform(*self.tuning.hop_steps) * box.scale(self._best) * box.width
        point: Array = self._best + steps * rng.standard_normal(box.dim)
        return point.clip(box.lower, box.upper)

    def _relocated(self) -> Array:
        """Return the best of many copies of the best point, each with a few variables drawn anew.

        Those are neighbours, since they often describe one thing, such as an atom or a peak.
        """
        box, rng, tuning = self.box, self.rng, self.tuning
        count = min(tuning.hop_trials_per_dim * box.dim, box.max_population)
        length = min(tuning.hop_variables, (box.dim + 1) // 2)
        places = np.arange(box.dim) - rng.integers(box.dim - length + 1, size=(count, 1))
        drawn = box.uniform(rng, count, tuning.descent_region)
        points = np.where((places >= 0) & (places < length), drawn, self._best)
        point: Array = points[box.evaluate(self.run, points).argmin()]
        return point

    def _growth(self, growth: Growth) -> float:
        factor, most = growth
        return math.exp(min(self.earlier * math.log(factor), math.log(most)))

    def _options(self, *, race: bool = True) -> dict[str, Any]:
        return {"restarts": False, "race": race, "variables": self.schedule.variables}

    def _descend(self, start: Array, share: float, *, long_steps: bool) -> Turn:
        # To tell whether searches agree, each must go on to its end.
        options = self._options(race=self.run.tol is None)
        options["exact"] = self.schedule.traits.noise is None
        constrained = self.run.best.violation is not None
        long_steps &= not self.run.has_gradient  # they take many trials to save a few gradients
        member = Slsqp(**options) if constrained else Bfgs(long_steps, **options)
        usual = self.tuning.descent_evals(self.box.dim)
        allowance = min(share * self.left, self.tuning.leading_descent_factor * usual)
        return Turn(member, start, allowance, trial=usual)

    def _evolve(self, allowance: float) -> Turn:
        box = self.box
        size = max(first_population(box.dim, allowance), self.run.batch)
        plain = self.run.best.violation is None and not box.integer.any()
        suits_jso = plain and "jso" not in self.without
        member = Jso if suits_jso or "de" in self.without else De
        stretch = 1.0
        if plain and "descent" in self.schedule.shares:
            # A descent does the work of the last and smallest generations in far less time.
            last = max(min(self.tuning.shade_last_population, size / 2), MIN_POPULATION)
            stretch = (size - MIN_POPULATION) / (size - last)
        evolution = member(size, variables=self.schedule.variables)
        return Turn(evolution, self._best, allowance, stretch=stretch)

    def _adaptive_cmaes(self, start: Array, sigma: float, multiple: float) -> Turn:
        """Take `multiple` times the usual population, if enough generations of it can be had."""
        box, tuning, traits = self.box, self.tuning, self.schedule.traits
        usual, batch = default_population(box.dim), self.run.batch
        generations = tuning.least_generations(box.dim)
        if traits.noisy:
            generations *= tuning.noisy_generations
        affordable = min(self.left / generations, box.max_population)
        wanted = int(max(min(multiple * usual, affordable), usual))
        population = batch * math.ceil(wanted / batch)
        noise = 0.0
        if traits.noisy:
            noise = math.inf
        elif traits.noise and traits.stochastic:
            noise = traits.noise.level
        member = AdaptiveCmaes(population, sigma, noise, **self._options())
        if self.run.best.violation is not None and "descent" in self.schedule.shares:
            return Turn(member, start, population * tuning.constrained_generations(box.dim))
        return Turn(member, start)
