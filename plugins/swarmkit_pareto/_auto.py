"""`auto-pareto`: selection by hypervolume, with the operators that succeed on the problem."""

import math
from typing import NamedTuple

import attrs
import numpy as np

from swarmkit import Array, Run, Space
from swarmkit_pareto._pool import PoolOptimizer
from swarmkit_pareto._population import Indices, Population, largest_hypervolume, normalised
from swarmkit_pareto._variation import Brood, Rng, Variation, operators_for

# A nearby mate is one of so many members whose values are nearest to the parent's.
_NEIGHBOURS = 6

# The numbers of points at the usual budget. They go with the square root of the budget.
_USUAL_BUDGET = 10_000
_SAMPLE, _CHILDREN = 100, 40
_FEWEST, _FEWEST_PER_OBJECTIVE = 12, 4
_LEAST_SCALE, _MOST_SCALE = 0.15, 5.0
# The shares of the run at which the population starts and stops shrinking, and then growing.
_PHASES = 0.05, 0.25, 0.4, 0.9
# Differential evolution needs a parent and two mates, even once each objective has its best point.
_LEAST_BESIDE_EXTREMES = 3
# The first population is so many times the smallest.
_FIRST_MULTIPLE = 4
_EVALS_PER_LAST_MEMBER, _MOST_MEMBERS = 20, 1_000
# Infeasible points are kept, up to this share of the population, which then falls to none.
_INFEASIBLE_SHARE, _INFEASIBLE_DECLINE = 0.5, (0.3, 0.6)

# This share of the children is divided evenly, so that no operator is ever given up.
_EVEN_SHARE = 0.5
# What an epoch's evidence still weighs one epoch later.
_DECAY = 0.9
# A step is a jump from this share of its variable's range, and so many jumps are remembered.
_LEAST_JUMP, _JUMPS = 0.01, 30


@attrs.frozen
class AutoPareto(PoolOptimizer):
    """The default of `pareto`, which learns during a run which operators suit the problem.

    Members survive by hypervolume, as in SMS-EMOA. Children come from NSGA-II's operators, from
    differential evolution among neighbours on the front, as in MOEA/D-DE (Li and Zhang 2009), from
    steps in one variable, and from the moves of orderings and subsets. Of K operators, number k
    makes a child with the probability 1/(2K) + qₖ/(2·Σq), where qₖ is by how much its recent
    children dominated their parents. This is probability matching (Thierens 2005).

    The population is sized by the budget and the number of objectives. It shrinks early in the
    run, to converge, and later grows to the size of the front. With constraints, the infeasible
    points with the best values breed too at first, as in CCMO (Tian and others 2021), so the front
    is approached from both sides. Children are moved to where any equalities hold.

    >>> import swarmkit
    >>> len(swarmkit.pareto("bnh", optimizer=AutoPareto(), size=20, max_evals=100, seed=0))
    20
    """

    def start(self, run: Run) -> None:
        self._fill(run, Sizes.of(run).sample)

    def step(self, run: Run) -> None:
        rng, variation, sizes = run.random(self).generator(), Variation(run.space), Sizes.of(run)
        operators = operators_for(variation)
        credit = Credit(run, self, len(operators))
        members, ranks = _survivors(self._candidates(run), sizes)

        used = rng.choice(len(operators), sizes.children, p=credit.probabilities())
        one, other = rng.integers(len(members), size=(2, sizes.children))
        chosen = np.where(ranks[one] < ranks[other], one, other)
        nearby = np.array([operator.nearby for operator in operators])[used]
        family = members.points[np.array([chosen, *_mates(rng, members, chosen, nearby)])]
        points = family[0].copy()
        for number in np.unique(used):
            brood = Brood(rng, variation, credit.jumps, *family[:, used == number])
            points[used == number] = operators[number].breed(brood)

        children = self._add_children(run, variation, family[0], points, members)
        gained = gains(members, members[chosen], children)
        credit.reward(used, gained)
        credit.note_jumps(run.space, family[0, gained > 0], children.points[gained > 0])

    def points_per_epoch(self, dim: int) -> int:
        return _SAMPLE


def _survivors(candidates: Population, sizes: "Sizes") -> tuple[Population, Indices]:
    """Return the best members, then some infeasible ones that none of them dominates, and ranks."""
    members, ranks = candidates.survivors(sizes.members, largest_hypervolume)
    infeasible = candidates[(candidates.violation > 0) & (candidates.violation < np.inf)]
    if not (sizes.infeasible and len(infeasible)):
        return members, ranks
    front = members.values[(ranks == 0) & (members.violation == 0)]
    beyond = infeasible[~infeasible.no_better_than(front)]
    relaxed = attrs.evolve(beyond, violation=np.zeros(len(beyond)))
    kept = beyond[relaxed.best(sizes.infeasible, largest_hypervolume)[0]]
    return members + kept, np.concatenate([ranks, np.zeros(len(kept), dtype=np.intp)])


def _mates(rng: Rng, members: Population, parents: Indices, nearby: Array) -> tuple[Indices, ...]:
    """Draw two other members for each parent: any, or of those with the nearest values."""
    valued, places = members.violation < np.inf, np.zeros(members.values.shape)
    if valued.any():
        places[valued] = normalised(members.values[valued])
    rows, offsets = np.arange(len(parents)), places[parents, None] - places
    distances = np.einsum("pqm,pqm->pq", offsets, offsets)
    distances[rows, parents] = np.inf
    order = distances.argsort(kind="stable")
    choices = np.where(nearby, min(_NEIGHBOURS, len(members) - 1), len(members) - 1)
    first = rng.integers(choices)
    second = (first + rng.integers(1, choices)) % choices
    return order[rows, first], order[rows, second]


class Sizes(NamedTuple):
    """A large population explores, a small one converges, and a large one fills in the front."""

    sample: int
    """The random points of the first epoch."""
    members: int
    infeasible: int
    """How many infeasible points breed beside the members."""
    children: int

    @classmethod
    def of(cls, run: Run) -> "Sizes":
        budget, progress = run.max_evals or _USUAL_BUDGET, run.progress[0]
        scale = min(max((budget / _USUAL_BUDGET) ** 0.5, _LEAST_SCALE), _MOST_SCALE)
        fewest = scale * (_FEWEST + _FEWEST_PER_OBJECTIVE * run.objectives)
        fewest = max(fewest, run.objectives + _LEAST_BESIDE_EXTREMES)
        last = max(fewest, min(run.front_size, budget / _EVALS_PER_LAST_MEMBER, _MOST_MEMBERS))
        course = np.log([_FIRST_MULTIPLE * fewest, fewest, fewest, last])
        members = round(np.exp(np.interp(progress, _PHASES, course)))
        infeasible = np.interp(progress, _INFEASIBLE_DECLINE, (_INFEASIBLE_SHARE, 0))
        # Whole batches leave no worker idle.
        sample, children = (
            math.ceil(scale * count / run.batch) * run.batch for count in (_SAMPLE, _CHILDREN)
        )
        return cls(sample, members, round(infeasible * members), children)


class Credit:
    """A view of what `owner` has learnt in a run. It is kept through a restart."""

    def __init__(self, run: Run, owner: object, operators: int) -> None:
        self.gained, self.tried = run.state(owner, "credit", np.zeros((2, operators)))[0]
        """Each operator's recent shares of the gains, and its recent number of children."""
        self._jumps = run.state(owner, "jumps", np.append(np.zeros(_JUMPS - 1), _LEAST_JUMP))[0]

    @property
    def jumps(self) -> Array:
        """The lengths of the latest jumps, as shares of their variables' ranges."""
        known: Array = self._jumps[self._jumps > 0]
        return known

    def probabilities(self) -> Array:
        """Return each operator's chance, which grows with its gain for each child."""
        rates = self.gained / (self.tried + 1) + np.finfo(float).tiny
        chances: Array = _EVEN_SHARE / len(rates) + (1 - _EVEN_SHARE) * rates / rates.sum()
        return chances

    def reward(self, operators: Indices, gains: Array) -> None:
        """Take in an epoch. All epochs count alike, however large their gains are."""
        count, shares = len(self.tried), gains / (gains.sum() or 1)
        self.gained[:] = _DECAY * self.gained + np.bincount(operators, shares, count)
        self.tried[:] = _DECAY * self.tried + np.bincount(operators, minlength=count)

    def note_jumps(self, space: Space, parents: Array, children: Array) -> None:
        """Remember how far these successful children went, if far and in one variable only."""
        steps = np.abs(children - parents) / np.where(space.width > 0, space.width, 1)
        lengths = steps.max(1)[np.count_nonzero(steps, axis=1) == 1]
        self._jumps[:] = np.concatenate([self._jumps, lengths[lengths > _LEAST_JUMP]])[-_JUMPS:]


def gains(members: Population, parents: Population, children: Population) -> Array:
    """Return by how much each child dominates its parent, in units of the members' range.

    A child that only moves along the front gains nothing: that is easy, and would otherwise crowd
    out the operators that push the front forward. While nothing is feasible, less violation counts.
    """
    feasible = members.values[members.violation == 0]
    with np.errstate(invalid="ignore", over="ignore"):
        if len(feasible):
            span = np.ptp(feasible, axis=0)
            better = (parents.values - children.values) / np.where(span > 0, span, 1)
            gained = np.where((better >= 0).all(1) & (children.violation == 0), better.mean(1), 0)
        else:
            gained = parents.violation - children.violation
    return np.where(np.isfinite(gained) & (gained > 0), gained / len(gained), 0)
