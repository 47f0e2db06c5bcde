"""The keyword arguments of a run, their defaults, and what other libraries call them."""

import inspect
import itertools
import os
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from typing import Any, Literal, TypeAlias, TypedDict, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from swarmkit._engine.algorithm import Algorithm, Before
from swarmkit._engine.hook import Hook
from swarmkit._engine.optimizer import Optimizer
from swarmkit._engine.plan import DEFAULT_TOLERANCE
from swarmkit._errors import SwarmkitError, unknown_name
from swarmkit._problem.conversion import whole_number
from swarmkit._results.result import Result

_Function = TypeVar("_Function", bound=Callable[..., Any])

DEFAULT_OPTIMIZER = "auto"
MAX_SEEDS = 1_000_000

# As text, since naming numpy.random would import it.
Seed: TypeAlias = "int | np.random.Generator | None"

_FOREIGN = {
    name: ours
    for ours, names in {
        "max_epochs": ("maxiter", "max_iter", "iters", "epochs"),
        "max_evals": ("maxfev", "maxfun", "max_nfev", "budget"),
        "optimizer": ("method", "strategy", "algorithm"),
        "a spec, as in optimizer='pso(particles=40)'": ("particles", "n_particles", "popsize"),
        "workers": ("n_processes", "n_jobs"),
        "seed": ("rng", "random_state"),
        "tol, target or patience": ("atol", "ftol", "xtol", "gtol"),
        "jac": ("grad", "gradient", "fprime"),
        "progress": ("disp", "verbose"),
        "the function swarmkit.maximize": ("maximize",),
        "the function swarmkit.pareto": ("objectives", "n_obj"),
    }.items()
    for name in names
}


class Options(TypedDict, total=False):
    """The keyword arguments that `minimize` describes, apart from the seed."""

    optimizer: Optimizer | Algorithm | str
    hooks: Iterable[Hook | Before | str]
    plugins: Iterable[str | os.PathLike[str]]
    max_evals: int | None
    max_epochs: int | None
    max_time: float | None
    target: float | None
    patience: int | None
    tol: float | None
    x0: Any
    prior: Result | tuple[Any, Any] | None
    jac: Callable[..., Any] | bool | None
    args: tuple[Any, ...]
    vectorized: bool
    integrality: ArrayLike | None
    constraints: Any
    constraint_tolerance: float
    callback: Callable[[Result], object] | None
    checkpoint: str | os.PathLike[str] | None
    recheck: bool
    executor: Executor | None
    workers: int | None
    batch: int | None
    asynchronous: bool
    timeout: float | None
    on_error: Literal["raise", "skip"]
    cache: bool
    noisy: bool | None
    keep_evaluations: bool | None
    traces: bool
    progress: bool


# Every other option is None by default.
_DEFAULTS: Options = {
    "optimizer": DEFAULT_OPTIMIZER,
    "hooks": (),
    "plugins": (),
    "args": (),
    "vectorized": False,
    "constraint_tolerance": DEFAULT_TOLERANCE,
    "recheck": True,
    "asynchronous": False,
    "on_error": "raise",
    "cache": False,
    "traces": False,
    "progress": False,
}
_SWITCHES = {name for name, kind in Options.__annotations__.items() if kind in (bool, bool | None)}


def with_defaults(given: Options) -> Options:
    """Return every option, at its default where it is missing or None. Refuse unknown names."""
    options = dict.fromkeys(Options.__annotations__) | _DEFAULTS
    for name, value in given.items():
        if name in _FOREIGN:
            raise SwarmkitError(f"Unknown option {name!r}. Use {_FOREIGN[name]}.")
        if name not in options:
            raise unknown_name("option", name, [*options, "seed"])
        if value is not None:
            options[name] = checked_switch(name, value) if name in _SWITCHES else value
    args = options["args"]
    options["args"] = tuple(args) if isinstance(args, tuple | list) else (args,)
    return cast(Options, options)


def checked_switch(name: str, value: object) -> bool:
    """Refuse the likes of "no", which would count as true."""
    if not (isinstance(value, int | np.integer | np.bool_ | None) and value in (0, 1, None)):
        raise SwarmkitError(f"{name} must be True or False, not {value!r:.80}.")
    return bool(value)


def shows_options(without: Iterable[str] = ()) -> Callable[[_Function], _Function]:
    """Have `help()` and `inspect.signature` spell out a function's `**options`, with defaults.

    The annotations are left out there, since they would fill a page.
    """

    def decorate(function: _Function) -> _Function:
        *own, _ = inspect.signature(function).parameters.values()
        options = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
            for name, default in with_defaults({}).items()
            if name not in without
        ]
        bare = [each.replace(annotation=each.empty) for each in own]
        vars(function)["__signature__"] = inspect.Signature([*bare, *options])
        return function

    return decorate


def checked_seed(seed: Any) -> int | None:
    """Return the seed that was given, or one drawn from a generator that was."""
    if isinstance(seed, np.random.RandomState):
        return int(seed.randint(2**31 - 1))
    if isinstance(seed, np.random.Generator | np.random.BitGenerator | np.random.SeedSequence):
        return int(np.random.default_rng(seed).integers(2**63))
    return None if seed is None else whole_number("seed", seed, 0)


def checked_seeds(seeds: Any) -> list[int]:
    """Return the seeds that a count, or a collection of them, stands for."""
    if not isinstance(seeds, Iterable):
        seeds = range(whole_number("seeds", seeds, 1))
    listed = list(itertools.islice(seeds, MAX_SEEDS + 1))
    if len(listed) > MAX_SEEDS:
        raise SwarmkitError(f"There are too many seeds; the limit is {MAX_SEEDS:,}.")
    return [whole_number("A seed", checked_seed(seed), 0) for seed in listed]
