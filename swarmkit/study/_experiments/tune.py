"""Tuning a variant's options, and testing the outcome on runs that the tuning never saw."""

import contextlib
import itertools
import math
import os
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import attrs
import numpy as np

from swarmkit._api.ask_tell import AskTell
from swarmkit._engine.algorithm import Algorithm, listed
from swarmkit._errors import SwarmkitError
from swarmkit._problem.conversion import whole_number
from swarmkit._problem.problem import Problem
from swarmkit._problem.space import Space
from swarmkit._problem.variables import Real
from swarmkit._registry.discovery import load_registry
from swarmkit._registry.registry import Registry
from swarmkit._registry.spec import format_value, parse_spec
from swarmkit.study._analysis import statistics
from swarmkit.study._analysis.data import FAILED, TO_SOLVE, Standing
from swarmkit.study._design.definition import (
    DEFAULT_OPTIMIZER,
    AnyOptimizer,
    Case,
    Hooks,
    Problems,
    Settings,
    Variant,
    bounded,
    check_settings,
)
from swarmkit.study._design.design import make_design, name_of
from swarmkit.study._design.parts import PLACEHOLDER, about, expand, fields_of, label
from swarmkit.study._design.problems import Instances, list_problems
from swarmkit.study._experiments import run_inner
from swarmkit.study._report.formats import as_csv, write_text
from swarmkit.study._results import Results
from swarmkit.study._storage.folder import claim
from swarmkit.study._study import Study

MAX_TRIALS, MAX_TUNING_SEEDS, MAX_RANGES = 1_000, 1_000, 20
TUNING, TRIALS = "tuning", "trials.csv"
TUNED = "tuned"
# Tuning's seeds start here, and its instances lie this far beyond the given ones.
OFFSET = 10_000
# A tried value is rounded to about this many digits of its range, so that a paper can print it.
DIGITS = 4
GENERATION = 10
# CMA-ES uses only the order within a generation, so it bears scores that shift as trials are added.
TUNER = f"cmaes(population={GENERATION})"


@attrs.frozen
class Template:
    """A variant with `{name}` in its specs, and the ranges that those take their values from."""

    parts: tuple[Any, ...]
    """The optimiser, then the hooks."""
    ranges: Mapping[str, Any]
    space: Space

    @classmethod
    def of(cls, parts: tuple[Any, ...], ranges: Any) -> Self:
        """Check that every placeholder has a range, and every range a placeholder."""
        if not (isinstance(ranges, Mapping) and 0 < len(ranges) <= MAX_RANGES):
            raise SwarmkitError(
                f"Give 1 to {MAX_RANGES} ranges by name, as in --range k=0.1:1 or "
                'ranges={"k": (0.1, 1)}, and write {k} in a spec where the value belongs.'
            )
        wanted = [name for spec in filter(_is_open, parts) for name in PLACEHOLDER.findall(spec)]
        if missing := [name for name in wanted if name not in ranges]:
            raise SwarmkitError(f"{{{missing[0]:.80}}} has no range.")
        if unused := [str(name) for name in ranges if name not in wanted]:
            raise SwarmkitError(f"There is a range, but no spec has {{{unused[0]:.80}}}.")
        with about("The ranges"):
            return cls(parts, ranges, Space(ranges))

    def spread(self, count: int, seed: int) -> list[dict[str, Any]]:
        """Return settings that cover each range evenly: a Latin hypercube."""
        from scipy.stats import qmc

        space = self.space
        shares = qmc.LatinHypercube(space.dim, seed=seed).random(count)
        return [space.params(row) for row in space.decode(space.lower + shares * space.width)]

    def rounded(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {
            name: _round(values[name], variable) if isinstance(variable, Real) else values[name]
            for name, variable in zip(self.ranges, self.space.variables, strict=True)
        }

    def filled(self, values: Mapping[str, Any]) -> Variant:
        grid = {name: [value] for name, value in values.items()}
        ((_, (optimizer, *hooks), _),) = expand("", self.parts, grid)
        return Variant(optimizer, tuple(hook for hook in hooks if hook != ""))

    def untuned(self) -> list[Variant]:
        """Return the variant with its tuned options left out and, if hooks are tuned, without any.

        Nothing can be left out where a placeholder stands for a whole optimiser or hook.
        """
        optimizer, *hooks = map(_without_placeholders, self.parts)
        if optimizer is None:
            return []
        defaults = [] if None in hooks else [Variant(optimizer, tuple(hooks))]
        return [*defaults, Variant(optimizer)] if any(map(_is_open, self.parts[1:])) else defaults


def _is_open(part: Any) -> bool:
    return isinstance(part, str) and bool(PLACEHOLDER.search(part))


def _without_placeholders(part: Any) -> Any:
    if not _is_open(part):
        return part
    if _is_open(part.partition("(")[0]):
        return None
    spec = parse_spec(part)
    kept = {key: value for key, value in spec.options.items() if not _is_open(format_value(value))}
    return str(spec._replace(options=kept))


def _round(value: float, variable: Real) -> float:
    low, high = float(variable.low), float(variable.high)
    if low == high or variable.step is not None:
        return value
    scale = min(value, high - low) if variable.log else high - low
    return min(max(round(value, DIGITS - 1 - math.floor(math.log10(scale))), low), high)


@attrs.frozen
class Trial:
    """Values that were tried, and their mean rank among all trials, where 1 is the best."""

    values: dict[str, Any]
    rank: float
    failed: int
    """How many of its runs failed, or were not made since the values were refused."""


@attrs.define
class Trials:
    """The search for values: a Latin hypercube, then CMA-ES, with a study for each generation.

    It keeps every setting that has been tried, by the name of its variant.
    """

    template: Template
    build: Callable[[Variant], object]
    """Raises `SwarmkitError` for a variant whose options are refused."""
    run: Callable[[Mapping[str, Variant]], Results]
    _values: dict[str, dict[str, Any]] = attrs.field(factory=dict)
    _standings: dict[str, dict[tuple[str, int], Standing]] = attrs.field(factory=dict)
    """Of each run, by problem and seed."""
    _made: dict[str, Variant] = attrs.field(factory=dict)
    _faults: dict[str, str] = attrs.field(factory=dict)

    def search(self, count: int, seed: int) -> list[Trial]:
        """Try up to `count` settings, and return them with the best first."""
        self._try(self.template.spread(min(count, GENERATION), seed))
        if count > GENERATION:
            # The starting point has been tried already, but counts against the tuner's budget.
            start, budget = self._ranked()[0].values, count - GENERATION + 1
            tuner = AskTell(
                self.template.ranges, optimizer=TUNER, x0=start, max_evals=budget, seed=seed
            )
            while not tuner.done:
                names = self._try(tuner.ask())
                scores = {name: trial.rank for name, trial in self._trials().items()}
                tuner.tell([scores[name] for name in names])
        if self._faults:
            warnings.warn(f"{self._faults_in_words()} Such runs rank last.", stacklevel=3)
        return self._ranked()

    def _ranked(self) -> list[Trial]:
        return sorted(self._trials().values(), key=lambda trial: trial.rank)

    def _try(self, generation: Sequence[Mapping[str, Any]]) -> list[str]:
        names, new, first = [], {}, not self._values
        for values in map(self.template.rounded, generation):
            variant = self.template.filled(values)
            names.append(name := name_of(variant))
            if name not in self._values:
                self._values[name], self._standings[name] = values, {}
                try:
                    self.build(variant)
                    new[name] = variant
                except SwarmkitError as error:
                    self._faults[name] = str(error)
        if first and 2 * len(new) < len(self._values):
            raise SwarmkitError(self._faults_in_words())
        if new:
            self._made |= new
            results = self.run(new)
            problems = results._data.problems.values()
            if any(each.objectives and not each.reference_front for each in problems):
                # New fronts move the pooled reference set, so the stored ones are measured again.
                results = self.run(self._made)
            self._note(results)
        if all(each.failed for runs in self._standings.values() for each in runs.values()):
            raise SwarmkitError(self._faults_in_words())
        return names

    def _note(self, results: Results) -> None:
        data = results._data
        for problem, variant in data.records:
            standings = data.standings(problem, variant, data.primary)
            if not data.manifest.indicator:  # of two runs that solved it, the faster is the better
                for seed, needed in data.by_seed(problem, variant, TO_SOLVE).items():
                    standings[seed] = standings[seed]._replace(tiebreak=needed)
            self._standings[variant] |= {(problem, seed): each for seed, each in standings.items()}
        for failure in results.failures:
            self._faults.setdefault(failure.variant, failure.error)

    def _trials(self) -> dict[str, Trial]:
        """Rank the trials on each problem and seed, so that no problem's scale outweighs others."""
        blocks = sorted({block for runs in self._standings.values() for block in runs})
        table = np.array(
            [[runs.get(block, FAILED) for runs in self._standings.values()] for block in blocks]
        )
        orders = [statistics.lexical_ranks(block, [0] * len(FAILED)) for block in table]
        ranks, failed = statistics.ranks(np.array(orders))[0].mean(0), table[..., 0].sum(0)
        return {
            name: Trial(values, float(ranks[i]), int(failed[i]))
            for i, (name, values) in enumerate(self._values.items())
        }

    def _faults_in_words(self) -> str:
        name, error = next(iter(self._faults.items()))
        count = f"{len(self._faults):,} of {len(self._values):,}"
        return f"{count} trials failed, first {name:.200}: {error.removesuffix('.')}."


@attrs.frozen(eq=False)
class Tuning:
    """The best values that were found, and how they did on other seeds and instances.

    Attributes:
        values: The best value for each range.
        variant: The optimiser and hooks with those values filled in.
        trials: Each setting's `values`, mean `rank` and `failed` tuning runs, with the best first.
        results: The final study, in which the variant is called "tuned".
    """

    values: dict[str, Any]
    variant: Variant
    trials: list[Trial] = attrs.field(repr=False)
    results: Results

    def to_dict(self) -> dict[str, Any]:
        """Return the values, the trials and the final verdicts as plain data, for JSON."""
        findings = self.results._findings
        return {
            "values": self.values,
            "optimizer": label(self.variant.optimizer),
            "hooks": [label(hook) for hook in self.variant.hooks],
            "headline": self.results.headline,
            "comparisons": [attrs.asdict(each) for each in findings.verdicts.values()],
            "warnings": self.results.warnings,
            "trials": [attrs.asdict(trial) for trial in self.trials],
        }

    def __str__(self) -> str:
        return (
            f"The best of {len(self.trials):,} trials is {name_of(self.variant)}.\n"
            f'It is called "{TUNED}" below, on runs that the tuning did not use.\n\n{self.results}'
        )


def tune(
    problems: Problems,
    hooks: Hooks = (),
    *,
    ranges: Mapping[str, Any],
    out: str | os.PathLike[str],
    optimizer: AnyOptimizer = DEFAULT_OPTIMIZER,
    rivals: AnyOptimizer | Sequence[AnyOptimizer] = (),
    test: Problems | None = None,
    trials: int = 50,
    tuning_seeds: int = 10,
    seed: int = 0,
    workers: int | None = None,
    report: bool = True,
    progress: bool = False,
    **settings: Any,
) -> Tuning:
    """Find good values for each `{name}` in the specs, then test them on other runs.

    The final study sets the tuned variant against the same with its default options, against the
    optimiser without the hooks, and against the rivals. With several objectives, trials are
    ranked by the study's indicator.

    Args:
        problems: What to tune on: a problem or a suite, or several, as for `Study`.
        hooks: The variant's hooks, such as "my-idea(factor={k})".
        ranges: For each placeholder, (low, high) or a `Real`, an `Integer` or a `Choice`.
        out: The folder of the final study. The same call again reuses every stored run.
        optimizer: The variant's optimiser, whose spec may have placeholders too.
        rivals: Further optimisers for the final study, which run as they are.
        test: Problems for the final study. By default it has `problems`, and the tuning uses
            other instances of them.
        trials: How many settings to try.
        tuning_seeds: How many runs each setting gets on each problem.
        seed: Fixes which settings are tried.
        workers: How many local processes to use; by default, one for each core.
        report: Whether to write the final study's report.
        progress: Show progress bars, if standard error is a terminal.
        settings: Further fields of `Study`, such as `seeds` and `max_evals`.

    >>> from swarmkit.study import tune
    >>> small = {"trials": 3, "tuning_seeds": 2, "seeds": 6, "epochs": 5, "report": False}
    >>> tuning = tune("sphere(dim=2)", optimizer="pso(inertia={w})", ranges={"w": (0, 1)},
    ...               out="out", workers=1, **small)
    >>> tuning.variant.optimizer, tuning.results.runs[-1].variant
    ('pso(inertia=0...)', 'tuned')
    """
    check_settings(settings, taken=["candidate"])
    trials = bounded("trials", trials, 1, MAX_TRIALS)
    tuning_seeds = bounded("tuning_seeds", tuning_seeds, 1, MAX_TUNING_SEEDS)
    seed = whole_number("seed", seed, 0)
    template = Template.of((optimizer, *listed(hooks)), ranges)
    final = Study(problems if test is None else test, {}, **settings)
    checked = Settings.of(final)
    registry = load_registry(checked.plugins)

    def build(variant: Variant) -> Algorithm:
        return registry.algorithm(variant.optimizer, variant.hooks, final.folder)

    others = {}
    for variant in template.untuned():
        with contextlib.suppress(SwarmkitError):  # a tuned option need not have a default
            build(variant)
            others[name_of(variant)] = variant
    others |= {name_of(Variant(each)): Variant(each) for each in listed(rivals)}
    if others:  # a mistake in the final study must show before the tuning, not after it
        make_design(attrs.evolve(final, variants=others))
    seeds = _other_seeds(set(checked.seeds), tuning_seeds)
    tuning = attrs.evolve(final, problems=problems, seeds=seeds, baseline=None, traces=False)
    if test is None:
        tuning = attrs.evolve(tuning, problems=_other_instances(final, registry), target=None)
    folder = Path(out)

    def run(variants: Mapping[str, Variant]) -> Results:
        study = attrs.evolve(tuning, variants=variants)
        return run_inner(study, folder / TUNING, workers=workers, progress=progress)

    with claim(folder):
        tried = Trials(template, build, run).search(trials, seed)
        rows: list[list[Any]] = [[*ranges, "mean rank", "failed_runs"]]
        rows += [[*trial.values.values(), trial.rank, trial.failed] for trial in tried]
        if not any(trial.failed for trial in tried):
            rows = [row[:-1] for row in rows]
        listing = folder / TUNING / TRIALS
        write_text(listing, as_csv(rows), lambda old: b",mean rank" in old.read_bytes())
    best = template.filled(tried[0].values)
    final = attrs.evolve(
        final,
        variants=others | {TUNED: best},
        candidate=TUNED if others else None,
        title=settings.get("title", f"Tuned: {name_of(best)}"),
    )
    results = final.run(folder, workers=workers, report=report, progress=progress)
    return Tuning(tried[0].values, best, tried, results)


def _other_seeds(taken: Collection[int], count: int) -> list[int]:
    free = (seed for seed in itertools.count(OFFSET) if seed not in taken)
    return list(itertools.islice(free, count))


def _other_instances(study: Study, registry: Registry) -> dict[str, Case]:
    """Return the study's problems, with another instance of each that has numbered instances."""
    cases = {}
    for name, (case, _, suite, _) in list_problems(study, registry).items():
        problem: Any = case.problem
        target = study.target if case.target is None else case.target
        with about(f"The problem {name!r:.200}"):
            if isinstance(problem, str):
                problem = registry.problem(problem, study.folder)
            numbered = isinstance(fields_of(problem).get("instance"), int)
            # A suite with instances already gives each seed its own.
            if numbered and isinstance(problem, Problem) and not (suite and suite.instances):
                given, problem = problem, Instances(problem).for_seed(OFFSET)
                if problem.optimum != given.optimum:  # the target was meant for the given one
                    target = None
        alone = attrs.evolve(suite, problems={name: problem}) if suite else problem
        cases[name] = Case(alone, case.bounds, objectives=case.objectives, target=target)
    return cases
