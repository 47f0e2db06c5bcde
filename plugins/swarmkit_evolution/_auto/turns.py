"""The series of turns that follows `auto`'s survey: opening one, advancing it and closing it."""

import math

import attrs
import numpy as np

from swarmkit import Array, Child, Optimizer, Run, Scores
from swarmkit_evolution._auto.planner import Planner, Turn, kinds_left_out
from swarmkit_evolution._auto.schedule import Schedule
from swarmkit_evolution._auto.survey import Starts, Survey, find_groups
from swarmkit_evolution._auto.tuning import TUNING
from swarmkit_local.searches import Box, Descent, Multistart

# The kinds of turn whose results need polishing, and those that start afresh.
_ROUGH = ("sweep", "shade", "shade_long", "sample")
_FROM_ELSEWHERE = ("descent", "wide", "shade")


@attrs.define(eq=False)
class State:
    ungrouped: Schedule
    """The schedule of the turns that move all the variables."""
    box: Box
    """The variables of the current turn, and its best point."""
    record_x: Array
    record: Scores
    """The run's best point and its score when the current turn began."""
    turn: Turn | None = None
    kind: str = ""
    began: int = 0
    """The evaluations that were spent before the current turn."""
    allowance: float = 0.0
    trial: float = 0.0
    """These two are the current `Turn`'s."""
    reserve: int = 0
    """Evaluations held back for a last descent, which settles the best point on its constraints."""
    unrefined: bool = False
    """Whether the best point is where a descent stopped, which may be short of a minimum."""
    inverse: Array | None = None
    """That descent's inverse Hessian."""
    starts: Starts = attrs.field(factory=Starts)
    groups: list[Schedule] | None = None
    """A schedule for each group of variables, once they have been sought."""
    group: int | None = None
    """The one whose turn it is."""

    @property
    def schedule(self) -> Schedule:
        return self.groups[self.group] if self.groups and self.group is not None else self.ungrouped

    @property
    def was_first_descent(self) -> bool:
        """Whether the turn that has just been reported was its schedule's first descent."""
        return self.kind == "descent" and self.schedule.turns["descent"] == 1


class Turns:
    """One epoch's access to the turns of a run of `owner`."""

    tuning = TUNING
    survey_class, planner_class, state_class = Survey, Planner, State
    descents: tuple[str, ...] = ("descent", "guess", "hop", "polish")
    """The kinds of turn whose results may need refining."""

    def __init__(self, owner: Optimizer, run: Run, without: tuple[str, ...]) -> None:
        self._owner, self._run, self._without = owner, run, without
        self._rng = run.random(owner).generator()
        self._free_dim = int(np.count_nonzero(run.space.width))
        self._epoch_evals = self.tuning.least_per_epoch(run.space.dim)
        self._state: State
        self._child: Child

    def survey(self, *, may_repeat: bool) -> State:
        """Survey the problem, and return the state from which the first turn opens."""
        run, tuning, box, starts = self._run, self.tuning, Box.of(self._run), Starts()
        schedule = self._surveyed(box, starts, 1.0, may_repeat=may_repeat)
        state = self.state_class(schedule, box, box.best_x, box.best, starts=starts)
        if run.best.violation is not None and "descent" in schedule.shares:
            least, most = tuning.reserve_iterations
            iterations = int(min(self._left() / tuning.reserve_parts / (box.dim + 2), most))
            state.reserve = iterations * (box.dim + 2) if iterations >= least else 0
        return state

    def make_epoch(self) -> None:
        """Go on with the current turn, and with later ones until the epoch is long enough."""
        run = self._run
        state = self._state = run.recall(self._owner, self.state_class)
        end = run.nfev[0] + self._epoch_evals
        if state.turn:
            self._begin_member(state.turn)
        if run.noisy and not state.ungrouped.traits.stochastic:  # it was noticed only now
            if self._is_under_way():
                self._end_member()
            run.remember(self._owner, self.survey(may_repeat=False))
            return
        while run.active[0] and run.nfev[0] < end:
            if state.reserve and self._left() <= state.reserve:
                state.reserve, state.allowance = 0, 0.0
                state.schedule.agenda.insert(0, "polish")
            if not self._is_under_way():
                self._open()
            elif self._is_over():
                self._close()
                self._open()
            self._advance_member()

    def _is_over(self) -> bool:
        state, spent = self._state, self._spent()
        if self._is_done() or spent >= state.allowance:
            return True
        return spent >= state.trial and not state.box.best < state.record

    def _begin_member(self, turn: Turn) -> None:
        """Make the turn's child run, or find it again."""
        state, run = self._state, self._run
        budget = None  # so that a search finishes its last step
        if not isinstance(turn.member, Multistart):
            budget = math.ceil(turn.stretch * turn.allowance)
        x0 = state.box.embed(run, turn.start[None])[0]
        state.turn = turn
        self._child = run.child(self._owner, state.kind, turn.member, max_evals=budget, x0=x0)

    def _advance_member(self) -> None:
        child, box = self._child, self._state.box
        child.advance()
        if child.best_epoch[0] == child.epoch:
            box.note(child.best_x[0, box.free], child.best[0])

    def _end_member(self) -> object:
        """Discard the child run, and return its last search if it made such."""
        child, state, box = self._child, self._state, self._state.box
        search = child.optimizer.search(child) if isinstance(child.optimizer, Multistart) else None
        if state.kind == "descent" and state.turn and not box.best.value < math.inf:
            state.starts.note(box.embed(self._run, state.turn.start[None]), box.best.value[None])
        child.discard()
        return search

    def _is_under_way(self) -> bool:
        return self._state.turn is not None

    def _is_done(self) -> bool:
        return not self._child.active[0]

    def _spent(self) -> int:
        """Return the turn's evaluations, with those that were answered from the archive."""
        return int(self._child.nfev[0])

    def _left(self) -> float:
        """Return how many more evaluations the run can count on, which is at least 1."""
        run, spent = self._run, int(self._run.nfev[0])
        left = math.inf if run.max_evals is None else run.max_evals - spent
        if run.max_epochs is not None:
            left = min(left, (run.max_epochs - run.epoch + 1) * self._epoch_evals)
        if left == math.inf and spent > 1 and (progress := float(run.progress[0])):
            left = spent * (1 - progress) / progress  # the time that is left, at the pace so far
        return max(left, 1)

    def _surveyed(self, box: Box, starts: Starts, share: float, *, may_repeat: bool) -> Schedule:
        run, tuning = self._run, self.tuning
        survey = self.survey_class(run, box, self._rng, tuning, starts)
        traits = survey.traits(share * self._left(), may_repeat=may_repeat)
        left_out = kinds_left_out(self._without, run.best.violation is not None)
        return Schedule.of(run, box, traits, share * self._left(), left_out, tuning)

    def _open(self) -> None:
        state, run, tuning = self._state, self._run, self.tuning
        left = self._choose_group()
        schedule = state.schedule
        if not state.kind:  # the opening sees to the best point
            state.starts.drop_guess(run.best_x[0])
        box = Box.of(run, schedule.variables)
        guessing = state.starts.guesses and state.kind and not schedule.variables
        kind = "guess" if guessing else schedule.choose(box.dim, tuning)
        earlier = schedule.turns.get(kind, 0)
        planner = self.planner_class(
            run,
            box,
            self._rng,
            tuning,
            self._without,
            schedule,
            state.starts,
            max(left, 1),
            earlier,
            state.inverse,
        )
        turn: Turn = getattr(planner, kind, planner.polish)()  # an old checkpoint has other kinds
        state.box, state.kind, state.began = box, kind, int(run.nfev[0])
        state.allowance, state.trial = turn.allowance, turn.trial
        state.record_x, state.record = run.best_x[0, box.free], run.best[0]
        self._begin_member(turn)

    def _choose_group(self) -> float:
        """Pass to the group that is furthest behind its share, and return what it may spend."""
        state, tuning, dim = self._state, self.tuning, self._free_dim
        if state.groups is None and not state.ungrouped.agenda and self._may_group():
            state.groups = self._grouped()
        if not state.groups:
            return self._left()
        schedules = [*state.groups, state.ungrouped]
        weights = [schedule.weight(dim, tuning) for schedule in schedules]
        spent = [float(sum(schedule.spent.values())) for schedule in schedules]
        spent[-1] += tuning.grouping_evals_per_dim * dim
        if not state.schedule.agenda:
            behind = int(np.argmin(np.divide(spent, weights)))
            group = behind if behind < len(state.groups) else None
            if group != state.group:
                state.group, state.unrefined, state.inverse = group, False, None
        place, left = -1 if state.group is None else state.group, self._left()
        share = weights[place] / sum(weights)
        return min(max(share * (left + sum(spent)) - spent[place], share * left), left)

    def _may_group(self) -> bool:
        run, traits = self._run, self._state.ungrouped.traits
        plain = run.best.violation is None and not run.space.integer.any()
        precise = not traits.noise or traits.noise.step < self.tuning.grouping_step
        if not (plain and precise) or traits.noisy or traits.separable:
            return False
        affordable = self._left() > self.tuning.grouping_evals_per_dim * self._free_dim
        return affordable and self._free_dim > 2 and "grouping" not in self._without

    def _grouped(self) -> list[Schedule]:
        """Return a schedule for each group of variables, if there are several groups."""
        run, tuning, state = self._run, self.tuning, self._state

        def tolerance(size: float) -> float:
            error = state.ungrouped.traits.error(size, at_most=True)
            return tuning.grouping_rounding * size + tuning.noise_levels * error

        groups = find_groups(run, self._rng, tolerance, tuning.grouping_share * self._left())
        repeat, dim = state.ungrouped.traits.stochastic, self._free_dim
        return [
            self._surveyed(Box.of(run, group), state.starts, len(group) / dim, may_repeat=repeat)
            for group in (groups if len(groups) > 1 else ())
        ]

    def _close(self) -> None:
        """Report the turn's outcome, and put on the agenda whatever it calls for."""
        state, tuning = self._state, self.tuning
        schedule, kind, box = state.schedule, state.kind, state.box
        spent, done = self._spent(), self._is_done()
        search = self._end_member()
        improved = self._clearly_better(box.best, state.record)
        schedule.report(kind, spent, box.best, improved, tuning)
        if state.groups:
            self._tell_groups(improved)
        if improved:
            state.unrefined = kind in self.descents
            state.inverse = search.inverse if isinstance(search, Descent) else None
            self._follow_up()
        if state.unrefined and "refine" not in schedule.left_out:
            self._consider_refining(laborious=improved and (not done or spent >= state.trial))
        if self._run.tol is not None and done and not schedule.variables:
            self._conclude(self._run.tol)
        new = self._run.nfev[0] - state.began
        if new < (1 if kind == "sample" else tuning.least_new_share * spent):
            schedule.agenda.append("sample")

    def _conclude(self, tol: float) -> None:
        """Report where an independent search ended, and seek more agreement where it is cheap."""
        state, schedule, box = self._state, self._state.schedule, self._state.box
        from_record = state.turn is not None and (state.turn.start == state.record_x).all()
        apart = state.kind == "shade" or (state.kind in _FROM_ELSEWHERE and not from_record)
        if apart or state.was_first_descent:
            self._run.conclude(box.embed(self._run, box.best_x[None])[0], box.best)
        least, most = self.tuning.agreeing_descents
        wanted = most if schedule.mostly_agree(tol) else least
        if state.kind == "descent" and schedule.turns["descent"] < wanted:
            schedule.agenda.insert(0, "descent")

    def _tell_groups(self, improved: bool) -> None:
        state, box, schedule = self._state, self._state.box, self._state.schedule
        gap = box.distance(box.best_x, state.record_x)
        if gap < self.tuning.confirmation_distance:
            schedule.confirmations += state.kind in _FROM_ELSEWHERE and not state.was_first_descent
        elif improved:
            schedule.confirmations = 0
        if improved and state.record.value < math.inf:
            for other in state.groups or ():
                if other is not schedule:
                    other.shift(float(box.best.value) - float(state.record.value))

    def _follow_up(self) -> None:
        """Make the most of a turn that has improved the best point."""
        state, schedule, kind = self._state, self._state.schedule, self._state.kind
        constrained = self._run.best.violation is not None
        rough = kind in _ROUGH or (constrained and not state.unrefined)
        if kind == "shade_trial":
            schedule.agenda.insert(0, "shade_long")
        elif rough and "descent" in schedule.shares and schedule.agenda[:1] != ["descent"]:
            schedule.agenda.insert(0, "polish")
        gap = state.box.distance(state.box.best_x, state.record_x)
        if kind == "hop" and gap > self.tuning.confirmation_distance:
            wanted = self.tuning.hops(state.box.dim, self._run.has_gradient)
            schedule.agenda += ["hop"] * (wanted - schedule.agenda.count("hop"))
        if kind == "sweep" and schedule.traits.separable:
            schedule.agenda.append("sweep")

    def _consider_refining(self, *, laborious: bool) -> None:
        state, schedule, box = self._state, self._state.schedule, self._state.box
        if schedule.is_opening:
            # So early, refining pays only on signs that there is just one minimum: a descent that
            # gained for unusually long, or two that ended close together.
            if self._run.best.violation is not None or state.kind != "descent":
                return
            close = box.distance(box.best_x, state.record_x) < self.tuning.same_place
            if not (laborious or (schedule.turns["descent"] > 1 and close)):
                return
            schedule.agenda = [each for each in schedule.agenda if each not in ("descent", "hop")]
        state.unrefined = False
        schedule.agenda.append("refine")

    def _clearly_better(self, new: Scores, old: Scores) -> bool:
        """Tell whether `new` wins by more than two searches that end in one minimum differ."""
        if not new < old:
            return False
        rounding, before, after = self.tuning.rounding, old.violation, new.violation
        if before is not None and after is not None and after < before:
            return not math.isclose(after, before, rel_tol=rounding)
        error = self._state.schedule.traits.error(float(new.value), at_most=False)
        return not math.isclose(new.value, old.value, rel_tol=rounding, abs_tol=error)
