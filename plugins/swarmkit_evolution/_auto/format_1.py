"""`auto` as release 0.1 had it, which is needed to open that release's checkpoints.

An ask/tell file of format 1 holds the values of its last epoch without their points. The core finds
the points by making that epoch again with the `Auto` below, which proposes exactly what the release
did. It has other kinds of turn than today's, and it runs each search inline: in its own run and on
its own random numbers, where today's has a child run.

Today's `auto` goes on from the same `State`. It drops the search that was under way.
"""

import math

import attrs
import numpy as np

from swarmkit import Array, Space
from swarmkit_evolution._auto import auto, planner, survey, turns
from swarmkit_evolution._auto.planner import Turn
from swarmkit_evolution._auto.schedule import Schedule
from swarmkit_evolution._auto.survey import Starts, Traits
from swarmkit_evolution._auto.tuning import TUNING, Share
from swarmkit_evolution._cmaes import AdaptivePopulation, LocalCmaes
from swarmkit_evolution._cmaes_strategy import Strategy
from swarmkit_evolution._de_shade import Shade
from swarmkit_local import CoordinateSearch
from swarmkit_local.searches import Box, ConstrainedDescent, Descent, Multistart, Sweep


@attrs.define(eq=False)
class State(turns.State):
    """The core takes this class for a file's state, because it has all of that state's fields."""

    search: Descent | ConstrainedDescent | Sweep | Strategy | AdaptivePopulation | Shade | None = (
        None
    )


class Survey(survey.Survey):
    def _with_noise(self, traits: Traits, values: Array) -> Traits:
        return traits


class Planner(planner.Planner):
    def hop(self) -> Turn:
        """A descent from near the best point, most often with one or two integers moved."""
        box, rng = self.box, self.rng
        move = 10 ** rng.uniform(-1.7, -0.5) * box.width * rng.standard_normal(box.dim)
        move[box.integer] = 0
        if box.integer.any() and rng.random() < 0.9:
            move[:] = 0
            chosen = rng.choice(np.flatnonzero(box.integer), rng.integers(1, 3))
            move[chosen] = rng.choice([-1, 1], len(chosen))
        start = np.clip(self._best + move, box.lower, box.upper)
        return self._descend(start, self.tuning.descent_share, long_steps=False)

    def near(self) -> Turn:
        """CMA-ES with a large population around the best point."""
        sigma = 10 ** self.rng.uniform(-2.3, -1)
        return self._adaptive_cmaes(self._best, sigma, 5 * self._growth((1.2, 8)))

    def narrow(self) -> Turn:
        """CMA-ES with a small population and small steps from anywhere."""
        member = LocalCmaes(0.2 * 10 ** self.rng.uniform(-2, 0), **self._options())
        return Turn(member, self._anywhere(0.8), trial=25 * self.box.dim * (20 + self.box.dim))


class Turns(turns.Turns):
    tuning = attrs.evolve(
        TUNING,
        start_candidates=1,
        guesses=0,
        pole_ratio=math.inf,
        hops_per_dim=0,
        leading_descent_factor=1,
        noisy_generations=1,
        shade_trial_share=0,
        shares={
            "wide": Share(1.0, 0),
            "descent": Share(0.04, 0, 1.0),
            "near": Share(0.25, 100),
            "sweep": Share(0.03, 10),
            "hop": Share(0.03, 15, 0.12),
            "narrow": Share(0.1, 150),
            "shade": Share(0.15, 400),
        },
    )
    survey_class, planner_class, state_class = Survey, Planner, State
    descents = ("descent", "polish", "hop")
    _state: State

    def _surveyed(self, box: Box, starts: Starts, share: float, *, may_repeat: bool) -> Schedule:
        schedule = super()._surveyed(box, starts, share, may_repeat=may_repeat)
        if schedule.traits.noisy:
            del schedule.shares["narrow"]
        if "hop" in schedule.shares and box.integer.any():
            schedule.shares["hop"] *= 10
        return schedule

    def _follow_up(self) -> None:
        super()._follow_up()
        box, agenda = self._state.box, self._state.schedule.agenda
        if self._state.unrefined:
            wanted = min(6 * int(box.integer.sum()), 20, self._left() / (100 * box.dim))
            agenda += ["hop"] * (int(wanted) - agenda.count("hop"))

    def _begin_member(self, turn: Turn) -> None:
        state, member, box = self._state, turn.member, self._state.box
        if not isinstance(member, Multistart):
            state.search = Shade.of(box, self._rng, member.points_per_epoch(box.dim))
        elif isinstance(member, CoordinateSearch):
            box.note(turn.start, self._run.best[0])
            state.search = Sweep(self._rng.permutation(box.dim), member.evals_per_dim)
        else:
            state.search = member.begin(self._run, box, self._rng, turn.start)
        if isinstance(state.search, Descent):
            state.search.memory = 0

    def _advance_member(self) -> None:
        state, search = self._state, self._state.search
        if isinstance(search, Shade):
            search.step(self._run, state.box, self._rng, self._spent() / state.allowance)
        elif search:
            search.step(self._run, state.box, self._rng)

    def _end_member(self) -> object:
        return self._state.search

    def _is_under_way(self) -> bool:
        return self._state.search is not None

    def _is_done(self) -> bool:
        return self._state.search is None or self._state.search.done

    def _spent(self) -> int:
        return int(self._run.nfev[0]) - self._state.began


@attrs.frozen
class Auto(auto.Auto):
    """It has today's name, since names key state and random numbers."""

    capabilities = auto.Auto.capabilities - {"noise"}
    _turns = Turns
    _replays_format = 1

    without: tuple[str, ...] = ("surrogate", "grouping")

    def _skips_repeats(self, space: Space, max_evals: int | None) -> bool:
        return False
