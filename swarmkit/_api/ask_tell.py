"""A run whose caller owns the loop."""

import functools
import itertools
import os
import weakref
from typing import Any, NoReturn, Unpack

import attrs
import numpy as np

from swarmkit._api.execution import MAX_BATCH
from swarmkit._api.minimize import Objectives
from swarmkit._api.options import Options, Seed, checked_seed, shows_options
from swarmkit._api.planning import make_plan
from swarmkit._api.solve import Job, constrained_anew
from swarmkit._arrays import Array
from swarmkit._backends.caller import Caller, Told, Turn
from swarmkit._backends.measure import told_outcomes, with_constraints
from swarmkit._backends.outcomes import Outcomes, check_reported
from swarmkit._backends.replay import Replay
from swarmkit._backends.table import VALUE, key_of
from swarmkit._engine.constraints import ConstraintsFound
from swarmkit._engine.engine import Engine
from swarmkit._engine.plan import Plan
from swarmkit._engine.saved import pack, unpack
from swarmkit._errors import SwarmkitError
from swarmkit._problem.conversion import whole_number
from swarmkit._problem.points import points_of
from swarmkit._problem.senses import DEFAULT_SIZE, Goal
from swarmkit._results.reading import result_of, without_empty_epoch
from swarmkit._results.result import Result

_FOR_AN_OBJECTIVE = ("args", "jac", "executor", "workers", "timeout", "progress")
# A point that has been through a text file may differ by this share of its size.
_ROUNDING = 1e-11
_HOW_TO_TELL = "Call tell(values) or tell(values, points), with NaN for a point that failed."
_REOPEN = "Give it checkpoint=PATH, and reopen it with the same call wherever it is needed."


class AskTell:
    """Hands out the points that `minimize` would evaluate, and ends with the same result.

    >>> search = AskTell([(-5, 5)] * 2, max_evals=500, seed=0)
    >>> while not search.done:
    ...     points = search.ask()
    ...     search.tell((points**2).sum(axis=1))
    >>> search.result.nfev
    500

    The arguments that are not listed here are `minimize`'s.

    Args:
        maximize: Whether to search for the highest value.
        objectives: As for `pareto`. Each point is then told a value for each objective, and the
            result is a `Front`.
        size: As for `pareto`.
        checkpoint: A file that holds the search after every `tell`. The same call reopens it, in
            any process, with the same points waiting for their values.
    """

    @shows_options(without=_FOR_AN_OBJECTIVE)
    def __init__(
        self,
        bounds: Any = None,
        *,
        maximize: bool = False,
        objectives: Objectives = None,
        size: int = DEFAULT_SIZE,
        seed: Seed = None,
        **options: Unpack[Options],
    ) -> None:
        if given := [name for name in _FOR_AN_OBJECTIVE if options.get(name)]:
            raise SwarmkitError(f"AskTell calls no objective: leave out {' and '.join(given)}.")
        goal = None if objectives is None else Goal(objectives, size)
        plan = make_plan(_told_by_the_caller, bounds, options, maximize, runs=1, goal=goal)
        # These may be methods of whoever owns this search, whom the thread must not keep alive.
        self._callback = plan.callback and functools.partial(plan.callback)
        self._constraints = plan.constraints
        plan = attrs.evolve(
            plan,
            callback=self._callback and weakref.proxy(self._callback),
            constraints=tuple(map(weakref.proxy, self._constraints)),
        )
        self._search = _Search(plan, checked_seed(seed))
        self._plan, self._caller, self._process = plan, self._search.caller, os.getpid()
        weakref.finalize(self, self._caller.abandon).atexit = False
        self._turn()
        self._asked = list(self._caller.waiting)
        """The tickets of the points that the latest `ask` returned."""
        self._handed_out = 0
        """The first ticket that no `ask` has returned."""
        self._telling: tuple[Turn, Any] | None = None
        """A `tell` that has not returned: its turn, and what it was given."""
        self._search.save()

    def __reduce__(self) -> NoReturn:
        raise SwarmkitError(f"A search in progress cannot be copied or pickled. {_REOPEN}")

    @property
    def done(self) -> bool:
        """Whether the run has stopped. Points that are still out may be told all the same."""
        if self._turn().end is not None:
            return True
        engine = self._search.job.engine  # a noisy run that has stopped still asks for repeats
        return self._plan.execution.asynchronous and not (engine.running or engine.state.noisy)

    @property
    def result(self) -> Result:
        """The result of all that has been told, which is the final one once the search is done."""
        result: Result | None = self._turn().end
        return self._search.result_so_far() if result is None else result

    def ask(self, n: int | None = None) -> Any:
        """Return points to evaluate: (points, dim), or dicts if the variables have names.

        Without `n`, these are all the points that wait for a value, so a second call returns them
        again. With `n`, they are up to that many that have not been handed out yet. There may be
        none until the others have been told, unless the search is `asynchronous`.
        """
        if n is not None and (n := whole_number("n", n, 1)) > MAX_BATCH:
            raise SwarmkitError(f"n is too large: the limit is {MAX_BATCH:,}.")
        turn, caller, space = self._open_turn(), self._caller, self._plan.space
        if self._plan.execution.asynchronous:
            ready = len(self._tickets(n))
            if wanted := (n or ready or self._plan.execution.batch) - ready:
                turn.answer = wanted
                self._turn()
                self._search.save()
        tickets = self._tickets(n)
        x = space._typed(np.reshape([caller.waiting[each].x for each in tickets], (-1, space.dim)))
        self._asked, self._handed_out = tickets, max([self._handed_out, *(t + 1 for t in tickets)])
        return [*map(space.params, x)] if space.names else x

    def tell(self, values: Any, points: Any = None) -> None:
        """Give the values of `points`, which may be any that are waiting, in any order.

        By default they are those of the latest `ask`. A value may be an `Outcome`, and NaN marks a
        failure. If Ctrl-C or a full disk cuts this call short, repeat it or go on with `ask`.
        """
        self._turn()
        try:
            x = None if points is None else points_of(self._plan.space, points, "A told point")
            count = len(self._asked if x is None else x)
            outcomes = told_outcomes(values, count, self._plan.names)
        except SwarmkitError as error:
            raise SwarmkitError(f"{error} {_HOW_TO_TELL}") from None
        given = self._asked if x is None else x.tobytes(), outcomes.returned.tobytes()
        earlier, earlier_given = self._telling or (Turn(), None)
        is_taken = earlier.answer is not None and earlier_given == given
        if count and not is_taken:
            turn = self._open_turn()
            tickets = self._asked if x is None else self._tickets_of(x)
            if not all(ticket in self._caller.waiting for ticket in tickets):
                raise SwarmkitError("Those points have their values already. Ask before each tell.")
            told = Told(tickets, self._completed(outcomes, tickets))
            self._telling = turn, given
            turn.answer = told
        self._turn()
        self._search.save()
        self._telling = None

    def _tickets(self, n: int | None) -> list[int]:
        """Return those of all the waiting points, or of up to `n` that have not been handed out."""
        waiting = self._caller.waiting
        if n is None:
            return list(waiting)
        later = range(self._handed_out, self._caller.issued)
        return list(itertools.islice((ticket for ticket in later if ticket in waiting), n))

    def _tickets_of(self, x: Array) -> list[int]:
        """Find the told points among those that wait. Equal points take one ticket each."""
        queues = {key: iter(self._caller.tickets_of.get(key, ())) for key in map(key_of, x)}
        tickets = [next(queues[key_of(point)], -1) for point in x]
        if not (inexact := [place for place, ticket in enumerate(tickets) if ticket < 0]):
            return tickets
        free = sorted(self._caller.waiting.keys() - tickets)
        waiting = np.array([self._caller.waiting[each].x for each in free], float)
        waiting = waiting.reshape(-1, x.shape[1])
        for place in inexact:
            with np.errstate(over="ignore"):
                sizes = np.maximum(np.abs(x[place]), np.finfo(float).tiny)
                gaps = (np.abs(waiting - x[place]) / sizes).max(1)
            if not gaps.min(initial=np.inf) <= _ROUNDING:
                raise SwarmkitError(
                    f"The point {self._plan.space.params(x[place])!s:.200} is not waiting for a "
                    "value. Tell each point once, with all its digits. Points from elsewhere go in "
                    "prior."
                )
            tickets[place], waiting[gaps.argmin()] = free[gaps.argmin()], np.inf
        return tickets

    def _completed(self, outcomes: Outcomes, tickets: list[int]) -> Outcomes:
        """Check told outcomes and add the constraints' values, so that a fault costs nothing."""
        check_reported(outcomes, self._search.reported())
        if not self._constraints:
            return outcomes
        x = np.array([self._caller.waiting[ticket].x for ticket in tickets])
        return with_constraints(outcomes, self._constraints, x)

    def _turn(self) -> Turn:
        if os.getpid() != self._process:
            raise SwarmkitError(f"This search belongs to the process that made it. {_REOPEN}")
        turn = self._caller.turn()
        if isinstance(turn.end, BaseException):
            raise turn.end
        return turn

    def _open_turn(self) -> Turn:
        if (turn := self._turn()).end is not None:
            raise SwarmkitError(f"The search is done, so read its result. {turn.end.message}")
        return turn


class _Search:
    """The job of an `AskTell`, which runs in a thread and must not refer to its owner."""

    def __init__(self, plan: Plan, seed: int | None) -> None:
        self.job = Job(plan, [seed], self._open_caller)
        is_new = plan.checkpoint is not None and not plan.checkpoint.exists()
        self._saved_answers = -1 if is_new else 0
        self.caller.begin(lambda: self.job.solve()[0])

    def save(self) -> None:
        """Write the checkpoint, if the caller has answered since it was last written."""
        if self.job.checkpoint is not None and self._saved_answers < self.caller.answers:
            self.job.checkpoint.save()
            self._saved_answers = self.caller.answers

    def reported(self) -> tuple[int, int] | None:
        """Return how many constraints came with each value, if one has been told."""
        if (reported := self.job.engine.state.reported) is not None:
            return reported
        journal = self._replay().finished
        return journal.reported if np.isfinite(journal.rows[:, VALUE]).any() else None

    def result_so_far(self) -> Result:
        """Values of a batch that is still out are counted in a copy of the run's record."""
        engine, replay = self.job.engine, self._replay()
        engine.note_history()
        if (told := replay.uncounted()).size:
            kept = engine.state.snapshot()
            del kept["arrays"], kept["objects"], kept["streams"]
            plan, backend = attrs.evolve(engine.plan, hooks=()), Replay(self.caller, told)
            engine = Engine(plan, engine.state.seeds, backend, unpack(pack(kept)))
            try:
                engine.count_journal()
            except ConstraintsFound as found:
                (engine := constrained_anew(engine, found)).count_journal()
            engine.note_history()
        return without_empty_epoch(result_of(engine, 0))

    def _replay(self) -> Replay:
        assert isinstance(self.job.engine.backend, Replay)
        return self.job.engine.backend

    def _open_caller(self, plan: Plan) -> Caller:
        self.caller = Caller(plan.decoder, before_turn=self.save)
        return self.caller


def _told_by_the_caller(*args: object, **named: object) -> NoReturn:
    raise SwarmkitError("An ask/tell search has no objective to call: use run.evaluate.")
