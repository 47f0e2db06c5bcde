"""Testing whether a search depends on where the optimum lies, on rotation or on scale.

Kudela (2023), "The Evolutionary Computation Methods No One Should Use", found a bias to the centre
in 47 of 90 published methods.
"""

import functools
import itertools
import math
import os
import tempfile
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np

from swarmkit._arrays import Array
from swarmkit._engine.algorithm import listed
from swarmkit._errors import SwarmkitError
from swarmkit._problem.conversion import real_number, whole_number
from swarmkit._problem.problem import Problem
from swarmkit._problem.space import Space
from swarmkit._registry.discovery import load_registry
from swarmkit._registry.registry import Registry
from swarmkit.study._analysis.data import Data
from swarmkit.study._analysis.statistics import differences, holm, mean, pairs_needed, signed_rank
from swarmkit.study._design.definition import (
    DEFAULT_OPTIMIZER,
    AnyOptimizer,
    Hooks,
    Variant,
    bounded,
)
from swarmkit.study._design.design import name_of
from swarmkit.study._experiments import run_inner
from swarmkit.study._report.formats import number, paragraph
from swarmkit.study._storage.records import SOLVED, Curve
from swarmkit.study._study import Study

MAX_DIM, MAX_SEEDS, MAX_SEED = 100, 1_000, 2**32
# A smooth bowl, a bowl with creases along the axes, and a lattice of minima.
FUNCTIONS = ("sphere", "schwefel-2.22", "rastrigin")
# The middle share of each range in which an optimum lies. So near the centre, the walls and the
# starting points are about as far away as before, yet a search drawn to the centre misses it.
NEAR, FAR = 0.1, 0.8
# Units are powers of two, which change no digit: a search that ignores them repeats its run.
VARIABLE_OCTAVES, VALUE_OCTAVES = 10, 20
# A run's error is taken at so many budgets.
BUDGETS = 20
# Two runs whose errors differ by under this many powers of ten differ only by rounding.
RESOLUTION = 1e-6


class Form(NamedTuple):
    """A form of a benchmark function, which a diagnosis pairs with another."""

    name: str
    spread: float = NEAR
    """0 leaves the optimum at the centre."""
    rotated: bool = False
    mixed_units: bool = False
    value_unit: float = 1.0

    def of(self, function: str, dim: int, instance: int, registry: Registry) -> Problem:
        """Return this form of the benchmark with that name."""
        shift = f", shift=true, spread={self.spread}" if self.spread else ""
        rotate = ", rotate=true" if self.rotated else ""
        problem = registry.problem(f"{function}(dim={dim}, instance={instance}{shift}{rotate})")
        octaves = np.linspace(-1, 1, dim) * VARIABLE_OCTAVES * self.mixed_units
        return Rescaled(problem, tuple(np.exp2(octaves.round()).tolist()), self.value_unit)


CENTRED = Form("centred", spread=0)
OFF_CENTRE = Form("off centre")
DISTANT = Form("distant", spread=FAR)
ROTATED = Form("rotated", rotated=True)
MIXED_UNITS = Form("mixed units", mixed_units=True)
SMALL_VALUES = Form("small values", value_unit=2.0**VALUE_OCTAVES)
LARGE_VALUES = Form("large values", value_unit=2.0**-VALUE_OCTAVES)


@attrs.frozen
class Rescaled(Problem):
    """A problem whose variables, bounds and values are measured in other units."""

    problem: Problem
    units: tuple[float, ...]
    value_unit: float

    @functools.cached_property
    def space(self) -> Space:
        space = self.problem.space
        return Space(np.column_stack([space.lower / self.units, space.upper / self.units]))

    def evaluate(self, x: Array) -> Array:
        return self.problem.evaluate(x * self.units) / self.value_unit


class Check(NamedTuple):
    """One question: which forms it pairs, and how it puts its answer into words."""

    title: str
    before: Form
    changes: dict[Form, str]
    """Each form that is set against `before`, and a clause that says what has changed."""
    functions: Sequence[str]
    one_sided: bool
    """Whether only a loss counts. Otherwise a gain shows a dependence too."""
    subject: str
    """What does or does not matter."""
    meaning: str

    def pairs(self) -> list[tuple[str, Form]]:
        return list(itertools.product(self.functions, self.changes))


CHECKS = {
    "centre_bias": Check(
        "Centre",
        CENTRED,
        {OFF_CENTRE: f"the optimum leaves the centre by at most {NEAR / 2:.0%} of a range"},
        FUNCTIONS,
        one_sided=True,
        subject="an optimum exactly at the centre helps",
        meaning="The search is drawn to the centre, so results on unshifted functions flatter it.",
    ),
    "distance_bias": Check(
        "Distance",
        OFF_CENTRE,
        {DISTANT: "the optimum lies far from the centre"},
        FUNCTIONS,
        one_sided=True,
        subject="a distant optimum is harder to find",
        meaning="Most searches feel this, since the way is longer and the walls are nearer. "
        "By itself it does not show a pull to the centre.",
    ),
    "rotation_bias": Check(
        "Rotation",
        OFF_CENTRE,
        {ROTATED: "the function is rotated"},
        FUNCTIONS[1:],  # rotation leaves a sphere as it is
        one_sided=False,
        subject="rotation matters",
        meaning="The search relies on the axes, so test it on rotated functions too.",
    ),
    "scale_bias": Check(
        "Scale",
        OFF_CENTRE,
        {
            MIXED_UNITS: "each variable has a unit of its own",
            SMALL_VALUES: "the values are a million times smaller",
            LARGE_VALUES: "the values are a million times larger",
        },
        FUNCTIONS[::2],
        one_sided=False,
        subject="the units of the variables or of the values matter",
        meaning="Look for a fixed step or threshold, or a length that mixes the variables.",
    ),
}


@attrs.frozen
class Contrast:
    """One function before and after one change, on the same seeds.

    A ratio is the error after the change over the error before it, as a geometric mean over the
    seeds whose runs finished and over the course of each run. Each p is corrected for the others
    of its `Bias`.
    """

    function: str
    change: str
    ratio: float
    p: float
    failed: int
    """How many more runs failed after the change than before it."""
    ratio_without_hooks: float | None = None
    p_hooks: float | None = None
    """Of the test that the hooks make the change matter more."""


@attrs.frozen(kw_only=True)
class Bias:
    """The answer to one question of a diagnosis.

    Attributes:
        found: Whether the optimiser, with its hooks, shows this dependence.
        p: The lowest corrected p among the contrasts.
        hooks_add: Whether the hooks make it stronger; None if no hooks were given.
        summary: The answer in plain words.
        contrasts: The tests that it rests on, each with a `function`, `change`, `ratio` and `p`.
    """

    found: bool
    p: float
    hooks_add: bool | None
    summary: str
    contrasts: tuple[Contrast, ...] = attrs.field(repr=False)


@attrs.frozen(kw_only=True)
class Diagnosis:
    """What a variant's results depend on, besides the function. Print it for the plain words.

    Attributes:
        variant: The name of the optimiser with its hooks.
        centre_bias: It does better when the optimum is exactly at the centre than just beside it.
        distance_bias: It does worse when the optimum is far from the centre, as most searches do.
        rotation_bias: It does better or worse when the function is rotated.
        scale_bias: It does better or worse when variables or values are given in other units.
        dim: The number of variables of the functions.
        seeds: How many pairs of runs each test had.
        failed: How many runs failed, with the hooks or without. They rank last.
        max_evals: The budget of each run.
        alpha: The accepted chance of a false finding, for each question.
        seed: The seed that picked the runs, the shifts and the rotations.
    """

    variant: str
    centre_bias: Bias
    distance_bias: Bias
    rotation_bias: Bias
    scale_bias: Bias
    dim: int
    seeds: int
    failed: int
    max_evals: int
    alpha: float
    seed: int

    def to_dict(self) -> dict[str, Any]:
        """Return all the fields as plain data, for JSON."""
        return attrs.asdict(self)

    def __str__(self) -> str:
        answers = [
            f"{check.title}: {getattr(self, name).summary}" for name, check in CHECKS.items()
        ]
        method = (
            f"Each answer rests on {self.seeds:,} paired runs of {self.max_evals:,} evaluations on "
            f"each function, in {self.dim} dimensions, and needs p below {self.alpha:g} in "
            "Wilcoxon's signed-rank test after Holm's correction. Errors are geometric means over "
            "the course of a run."
        )
        if self.failed:
            method += f" {self.failed:,} runs failed, and rank last."
        paragraphs = [f"Diagnosis of {self.variant}", *answers, method]
        return "\n\n".join(map(paragraph, paragraphs))


Errors = Mapping[tuple[str, Form], Array]
"""The `log_error` of each of a variant's runs, by function and form. A failed run's is infinite."""


def log_error(curve: Curve, max_evals: int, form: Form) -> float:
    """Return a run's mean log₁₀ error over its course.

    Unlike the final error, this still tells two runs apart when both solve the problem. The floor
    hides that floating point resolves an optimum at zero far better than one beside it.
    """
    budgets = np.linspace(0, max_evals, BUDGETS + 1)[1:]
    values = curve.at(np.maximum(budgets, curve.nfev[0]))
    return float(np.log10(np.maximum(values * form.value_unit, SOLVED)).mean())


def assess(check: Check, alpha: float, errors: Errors, without_hooks: Errors | None = None) -> Bias:
    """Answer one question, and say whether the hooks add to what is found."""
    losses = _losses(check, errors)
    contrasts, corrected = [], _corrected(losses, check.one_sided)
    for (function, form), loss, p in zip(check.pairs(), losses, corrected, strict=True):
        failed = int(np.sign(loss[np.isinf(loss)]).sum())
        contrasts.append(Contrast(function, check.changes[form], _ratio(loss), p, failed))
    found = [each for each in contrasts if each.p < alpha]
    summary, hooks_add = _summary(check, found), None
    if without_hooks is not None:
        contrasts = _with_hooks_part(contrasts, losses, _losses(check, without_hooks))
        added = [each for each in contrasts if max(each.p, each.p_hooks or 0.0) < alpha]
        hooks_add = bool(added)
        summary += f" {_hooks_summary(added)}" if found else ""
    return Bias(
        found=bool(found),
        p=min(each.p for each in contrasts),
        hooks_add=hooks_add,
        summary=summary,
        contrasts=tuple(contrasts),
    )


def _losses(check: Check, errors: Errors) -> list[Array]:
    """Return, for each pair of forms, how many powers of ten the change costs each seed."""
    return [
        differences(errors[function, form], errors[function, check.before], RESOLUTION)
        for function, form in check.pairs()
    ]


def _corrected(samples: Iterable[Array], one_sided: bool) -> list[float]:
    """Return Holm's p for each sample being centred above zero, or on either side of it."""
    tests = map(signed_rank, samples)
    if one_sided:
        return holm([p / 2 if effect > 0 else 1.0 for p, effect in tests])
    return holm([p for p, _ in tests])


def _with_hooks_part(
    contrasts: Sequence[Contrast], losses: Sequence[Array], plain: Sequence[Array]
) -> list[Contrast]:
    """Test whether each loss, or gain, is greater than it is without the hooks."""
    excess = [
        differences(ours, theirs, RESOLUTION) * math.copysign(1, signed_rank(ours)[1])
        for ours, theirs in zip(losses, plain, strict=True)
    ]
    return [
        attrs.evolve(each, ratio_without_hooks=_ratio(loss), p_hooks=p)
        for each, loss, p in zip(contrasts, plain, _corrected(excess, True), strict=True)
    ]


def _ratio(losses: Array) -> float:
    return 10 ** mean(losses[np.isfinite(losses)])


def _summary(check: Check, found: Sequence[Contrast]) -> str:
    if not found:
        return f"No evidence that {check.subject}."
    # Where no pair of runs finished, there is no ratio, and no change could matter more.
    worst = max(found, key=lambda each: np.nan_to_num(abs(np.log(each.ratio)), nan=math.inf))
    outcome = f"the error on {worst.function} is {number(worst.ratio, 3)} times as large"
    failures = f"{abs(worst.failed):,} {'more' if worst.failed > 0 else 'fewer'} runs fail"
    if math.isnan(worst.ratio):
        outcome = f"{failures} on {worst.function}"
    elif worst.failed:
        outcome += f", and {failures}"
    return f"Found. When {worst.change}, {outcome} (p = {number(worst.p, 2)}). {check.meaning}"


def _hooks_summary(added: Sequence[Contrast]) -> str:
    if not added:
        return "There is no evidence that the hooks add to this."
    clearest = min(added, key=lambda each: each.p_hooks or 0.0)
    p = number(clearest.p_hooks or 0.0, 2)
    if math.isnan(clearest.ratio):
        return f"The hooks add to this (p = {p})."
    ratio, without = number(clearest.ratio, 3), number(clearest.ratio_without_hooks or 0.0, 3)
    return (
        f"The hooks add to this: on {clearest.function} the error is {ratio} times as large with "
        f"them, and {without} times without (p = {p})."
    )


def diagnose(
    optimizer: AnyOptimizer = DEFAULT_OPTIMIZER,
    hooks: Hooks = (),
    *,
    dim: int = 10,
    seeds: int = 20,
    evals_per_dim: int = 500,
    alpha: float = 0.01,
    seed: int = 0,
    plugins: Iterable[str | os.PathLike[str]] = (),
    workers: int | None = None,
    progress: bool = False,
) -> Diagnosis:
    """Test whether an optimiser depends on a central optimum, on rotation or on scale.

    Each test pairs the runs on a benchmark function with those on a shifted, rotated or rescaled
    copy, as Kudela (2023) does for the centre. It takes single-objective optimisers only.

    Args:
        optimizer: An `Optimizer`, an `Algorithm` or a spec.
        hooks: With hooks, the optimiser also runs without them, to show what they add.
        dim: The number of variables, from 2 to 100.
        seeds: How many pairs of runs each test has.
        evals_per_dim: A run's budget for each variable.
        alpha: The accepted chance of a false finding, for each question.
        seed: Picks the runs' seeds, the shifts and the rotations. Another gives a fresh diagnosis.
        plugins: Local plugin files, whose names the specs may then use.
        workers: How many local processes to use; by default, one for each core.
        progress: Show a progress bar, if standard error is a terminal.

    >>> from swarmkit.study import diagnose
    >>> diagnosis = diagnose("random", dim=2, seeds=11, evals_per_dim=10, workers=1)
    >>> diagnosis.scale_bias.found, diagnosis.scale_bias.contrasts[0].ratio
    (False, 1.0)
    """
    dim = bounded("dim", dim, 2, MAX_DIM)
    seeds = bounded("seeds", seeds, 1, MAX_SEEDS)
    seed = bounded("seed", seed, 0, MAX_SEED)
    evals_per_dim = whole_number("evals_per_dim", evals_per_dim, 1)
    alpha = real_number("alpha", alpha)
    # With fewer seeds any optimiser would be cleared. The study refuses an alpha out of range.
    tests = max(len(check.pairs()) for check in CHECKS.values())
    if seeds < (needed := pairs_needed(tests, alpha) if alpha > 0 else 0):
        raise SwarmkitError(
            f"With {seeds} seeds no test could reach p below {alpha:g}. Use at least {needed}."
        )
    plugins = listed(plugins)
    registry = load_registry(plugins)
    variants = [Variant(optimizer, listed(hooks))]
    if variants[0].hooks:
        variants.append(Variant(optimizer))
    cases = {
        f"{function}, {form.name}": (function, form)
        for check in CHECKS.values()
        for function in check.functions
        for form in (check.before, *check.changes)
    }
    study = Study(
        {name: form.of(function, dim, seed, registry) for name, (function, form) in cases.items()},
        {name_of(variant): variant for variant in variants},
        seeds=range(seed * MAX_SEEDS, seed * MAX_SEEDS + seeds),
        evals_per_dim=evals_per_dim,
        alpha=alpha,
        traces=False,
        plugins=plugins,
    )
    with tempfile.TemporaryDirectory(prefix="swarmkit-") as folder:
        results = run_inner(study, folder, workers=workers, progress=progress)
        errors = [_errors(results._data, variant, cases, needed) for variant in study.variants]
    if len(errors) > 1 and all((errors[0][key] == errors[1][key]).all() for key in errors[0]):
        warnings.warn(
            "The hooks changed no run, so this says nothing about them. If they act late, allow "
            "more evaluations for each variable.",
            stacklevel=2,
        )
    return Diagnosis(
        variant=name_of(variants[0]),
        **{name: assess(check, alpha, *errors) for name, check in CHECKS.items()},
        dim=dim,
        seeds=seeds,
        failed=len(results.failures),
        max_evals=evals_per_dim * dim,
        alpha=alpha,
        seed=seed,
    )


def _errors(data: Data, variant: str, cases: Mapping[str, tuple[str, Form]], needed: int) -> Errors:
    """Refuse a variant that fails so often on an unchanged form that no bias could show."""
    errors, unchanged = {}, {check.before for check in CHECKS.values()}
    for name, (function, form) in cases.items():
        curves, budget = data.curves(name, variant), data.problems[name].max_evals or 0
        if form in unchanged and len(curves) < needed:
            first = data.failed(name, variant)[0]
            raise SwarmkitError(f"{variant} failed on {name}: {first.error}")
        found = {seed: log_error(curve, budget, form) for seed, curve in curves.items()}
        errors[function, form] = np.array([found.get(s, math.inf) for s in data.manifest.seeds])
    return errors
