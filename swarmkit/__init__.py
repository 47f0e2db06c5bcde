"""Metaheuristic optimisation from small parts that compose.

Call `minimize` on a function and its bounds. Write a `Problem`, an `Optimizer` or a `Hook` to
add a part, and register it from a `hookimpl` function to give it a name.
"""

import importlib
from typing import TYPE_CHECKING

from swarmkit._arrays import Array, Mask
from swarmkit._backends.outcomes import Status
from swarmkit._blas import one_blas_thread
from swarmkit._compiled import compiled
from swarmkit._engine.algorithm import Algorithm, Before
from swarmkit._engine.archive import Archive
from swarmkit._engine.hook import Hook, event
from swarmkit._engine.optimizer import Optimizer
from swarmkit._engine.probe import Probe, Sample
from swarmkit._engine.random import Stream
from swarmkit._engine.record import StopReason
from swarmkit._engine.run import Child, Run
from swarmkit._errors import SwarmkitError, unknown_name
from swarmkit._problem.command import Command
from swarmkit._problem.problem import Outcome, Problem, Suite
from swarmkit._problem.scores import Scores
from swarmkit._problem.space import Space
from swarmkit._problem.variables import Binary, Choice, Integer, Permutation, Real
from swarmkit._registry.discovery import hookimpl, load_registry
from swarmkit._registry.registry import Entry, Registry
from swarmkit._results.evaluations import Evaluations
from swarmkit._results.fit import Fit
from swarmkit._results.front import Front
from swarmkit._results.result import Result
from swarmkit._results.subset import hypervolume_subset

if TYPE_CHECKING:
    from swarmkit._api.ask_tell import AskTell
    from swarmkit._api.minimize import least_squares, maximize, minimize, pareto, problem, repeat
    from swarmkit._api.scipy import scipy_method
    from swarmkit._api.solve import best_so_far

__version__ = "0.3.0"

__all__ = [
    "Algorithm",
    "Archive",
    "Array",
    "AskTell",
    "Before",
    "Binary",
    "Child",
    "Choice",
    "Command",
    "Entry",
    "Evaluations",
    "Fit",
    "Front",
    "Hook",
    "Integer",
    "Mask",
    "Optimizer",
    "Outcome",
    "Permutation",
    "Probe",
    "Problem",
    "Real",
    "Registry",
    "Result",
    "Run",
    "Sample",
    "Scores",
    "Space",
    "Status",
    "StopReason",
    "Stream",
    "Suite",
    "SwarmkitError",
    "best_so_far",
    "compiled",
    "event",
    "hookimpl",
    "hypervolume_subset",
    "least_squares",
    "load_registry",
    "maximize",
    "minimize",
    "one_blas_thread",
    "pareto",
    "problem",
    "repeat",
    "scipy_method",
    "unknown_name",
]

# What runs a search is imported on first use: defining or listing components does not need it.
_HOMES = {"AskTell": "ask_tell", "best_so_far": "solve", "scipy_method": "scipy"}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        home = importlib.import_module(f"{__name__}._api.{_HOMES.get(name, 'minimize')}")
        globals()[name] = getattr(home, name)
        return globals()[name]


def __dir__() -> list[str]:
    """List the names that are not imported yet too, for `help()` and completion."""
    return sorted({*globals(), *__all__})
