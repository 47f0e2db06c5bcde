"""A study's stored runs, arranged for statistics, tables and plots."""

import collections
import functools
import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

import attrs
import numpy as np

from swarmkit._arrays import Array
from swarmkit._errors import SwarmkitError
from swarmkit.study._analysis.indicators import Normalisation
from swarmkit.study._analysis.statistics import TIE, Summary, summarize
from swarmkit.study._names import find_name
from swarmkit.study._storage.records import (
    HYPERVOLUME,
    IGD_PLUS,
    INDICATORS,
    MEASURES,
    SOLVED,
    Curve,
    Failure,
    Manifest,
    ProblemEntry,
    Record,
    RisingCurve,
    StoredFront,
    Trace,
    measured,
)
from swarmkit.study._storage.store import Store

# An error of so few units in the last place of the optimum is rounding.
_ROUNDING = 8
# In tiny units a run begins below `SOLVED`. It must then get down to this share of where it began.
_SOLVED_SHARE = 1e-6
TO_SOLVE = "nfev_to_solve"
"""The measure of how many evaluations a run needed to solve its problem; infinite if it did not."""

_Item = TypeVar("_Item")


class Standing(NamedTuple):
    """How a run did on a measure. Runs rank as these tuples sort, with the best first."""

    failed: bool
    violation: float
    loss: float
    """The measure, negated if higher is better. For "fun" it is the error, and 0 once solved."""
    tiebreak: float = 0.0
    """The IGD+ of a front whose hypervolume is 0."""


FAILED = Standing(True, math.inf, math.inf, math.inf)


@attrs.frozen(eq=False)
class Data:
    """Curves, traces and fronts stay in the store until they are asked for, to save memory.

    Wherever one way is better, a failed run has the worst value, and follows the finished ones.
    """

    folder: Path
    manifest: Manifest
    records: dict[tuple[str, str], list[Record]]
    """The finished runs, by problem and variant, in the order of the seeds."""
    _failures: dict[tuple[str, str], list[Failure]]
    plugins: Sequence[Path] = ()
    """Local plugin files, which may add plots."""
    _normalisations: dict[tuple[str, int | None], Normalisation] = attrs.field(factory=dict)
    """Of fronts, by `_instance`."""
    _resolutions: dict[str, float] = attrs.field(factory=dict, init=False)

    @classmethod
    def read(cls, folder: Path) -> Self:
        records, failures = {}, {}
        with Store.open(folder) as store:
            manifest = store.manifest()
            for problem, variant, key in manifest.cells():
                cell = problem.name, variant
                stored, errors = store.records(key, problem, variant), store.failures(key)
                records[cell] = [stored[seed] for seed in manifest.seeds if seed in stored]
                failures[cell] = [
                    Failure(problem=problem.name, variant=variant, seed=seed, error=errors[seed])
                    for seed in manifest.seeds
                    if seed in errors
                ]
        data = cls(folder.absolute(), manifest, records, failures)
        if manifest.indicator:
            for name in data.problems:
                data._measure_fronts(name)
        return data

    @property
    def primary(self) -> str:
        """The measure that verdicts and ranks go by: "fun", or an indicator of fronts."""
        return self.manifest.indicator or "fun"

    @property
    def sign(self) -> float:
        """The factor that makes `errors` the better the lower they are."""
        return self.sign_of(self.primary)

    @functools.cached_property
    def problems(self) -> dict[str, ProblemEntry]:
        return {problem.name: problem for problem in self.manifest.problems}

    @functools.cached_property
    def variants(self) -> list[str]:
        return [variant.name for variant in self.manifest.variants]

    @functools.cached_property
    def columns(self) -> list[str]:
        """The variants, and after them those that were not run here and have only errors."""
        return [*self.variants, *self.manifest.quoted]

    @functools.cached_property
    def failures(self) -> list[Failure]:
        return [failure for cell in self.records for failure in self.failed(*cell)]

    @functools.cached_property
    def figures(self) -> list[str]:
        """The names of the problems' extra figures, or of the fronts' measures."""
        return list({name: None for record in self.runs() for name in record.figures})

    @functools.cached_property
    def versions(self) -> list[dict[str, str]]:
        """Each set of software that made some of the runs."""
        return [*map(dict, sorted({tuple(run._versions.items()) for run in self.runs()}))]

    @functools.cached_property
    def complete(self) -> tuple[list[str], list[str]]:
        """The variants that have any runs, and the problems on which all of those have some."""
        variants = [v for v in self.variants if any(self.count(p, v) for p in self.problems)]
        problems = [p for p in self.problems if all(self.count(p, v) for v in variants)]
        return variants, problems if variants else []

    def only(self, problem: str) -> Self:
        """Return the part that is about one problem."""
        keys = [self._keys[problem, variant] for variant in self.variants]
        return attrs.evolve(
            self,
            manifest=attrs.evolve(self.manifest, problems=[self.problems[problem]], keys=[keys]),
            records={(problem, v): self.records[problem, v] for v in self.variants},
            normalisations={k: each for k, each in self._normalisations.items() if k[0] == problem},
        )

    def runs(self, problem: str | None = None) -> Iterator[Record]:
        """Yield the finished runs of the study, or those on one problem."""
        for name in self.problems if problem is None else [problem]:
            for variant in self.variants:
                yield from self.records[name, variant]

    def failed(self, problem: str, variant: str) -> list[Failure]:
        return self._failures.get((problem, variant), [])

    def failed_in_all(self, variant: str) -> int:
        return sum(len(self.failed(problem, variant)) for problem in self.problems)

    def count(self, problem: str, variant: str) -> int:
        """Return how many runs were made, finished or failed."""
        if variant in self.manifest.quoted:
            quoted = self.problems[problem].quoted.get(variant)
            return quoted.runs if quoted else 0
        return len(self.records[problem, variant]) + len(self.failed(problem, variant))

    def measure(self, given: str) -> str:
        """Return the measure that a user means. For fronts, "fun" stands for the indicator."""
        names = {*MEASURES, TO_SOLVE, *self.figures}
        if self.manifest.indicator:
            names = (names | set(INDICATORS)) - {"error", TO_SOLVE}
        name = find_name("measure", given, names)
        return self.primary if name == "fun" else name

    def is_final(self, measure: str) -> bool:
        """Tell whether a measure is the final value or its error, and not a figure of that name."""
        return measure in ("fun", "error") and measure not in self.figures

    def better(self, measure: str) -> str | None:
        """Return "lower" or "higher", or None if neither way is better."""
        if self.is_final(measure) or measure in ("violation", TO_SOLVE):
            return "lower"
        return self.manifest.better.get(measure)

    def sign_of(self, measure: str) -> float:
        return -1.0 if self.better(measure) == "higher" else 1.0

    def by_seed(self, problem: str, variant: str, measure: str) -> dict[int, float]:
        """Return the value on a measure of each run that has one."""
        if variant in self.manifest.quoted:
            return dict(enumerate(self._quoted_values(problem, variant, measure).tolist()))
        runs = self.records[problem, variant]
        if measure == TO_SOLVE:
            found = self._evaluations_to_solve(problem, variant)
        else:
            found = {r.seed: value for r in runs if (value := measured(r, measure)) is not None}
        if (failed := self.failed(problem, variant)) and self._ranks_runs(problem, measure):
            found |= {each.seed: self.sign_of(measure) * math.inf for each in failed}
        return found

    def values(self, problem: str, variant: str, measure: str) -> Array:
        return np.array([*self.by_seed(problem, variant, measure).values()], dtype=float)

    def standings(self, problem: str, variant: str, measure: str) -> dict[int, Standing]:
        """Return what `by_seed` does, in the form by which runs are ranked."""
        if variant in self.manifest.quoted:
            errors = self.errors(problem, variant) if self.is_final(measure) else np.empty(0)
            if self.problems[problem].optimum is not None:
                errors[errors < self.resolution(problem)] = 0
            return {i: Standing(False, float(e == math.inf), e) for i, e in enumerate(errors)}
        runs = {run.seed: run for run in self.records[problem, variant]}
        indicator = self.manifest.indicator and measure in INDICATORS
        standings = {}
        for seed, value in self.by_seed(problem, variant, measure).items():
            if (run := runs.get(seed)) is None:
                standings[seed] = FAILED
                continue
            violation = run.violation if indicator or self.is_final(measure) else 0.0
            no_volume = indicator and measure == HYPERVOLUME and value == 0
            tiebreak = run.figures[IGD_PLUS] if no_volume else 0.0
            standings[seed] = Standing(False, violation, self.loss(run, measure, value), tiebreak)
        return standings

    def loss(self, run: Record, measure: str, value: float) -> float:
        """Return the `Standing.loss` of a value on a run's instance."""
        if not self.is_final(measure):
            return self.sign_of(measure) * value
        error = value - (run.optimum or 0.0) if measure == "fun" else value
        solved = run.optimum is not None and abs(error) < self.resolution(run.problem)
        return 0.0 if solved else error

    def errors(self, problem: str, variant: str) -> Array:
        """Return what tables and plots show: `error_of` each run's value on the primary measure."""
        if variant in self.manifest.quoted:
            quoted = self.problems[problem].quoted.get(variant)
            found = np.subtract(quoted.values, quoted.optimum) if quoted else np.empty(0)
            if self.problems[problem].optimum is not None:
                found[found < self.manifest.error_floor] = 0
            return found
        runs = self.records[problem, variant]
        errors = [self.error_of(run, measured(run, self.primary)) for run in runs]
        return np.array(errors + [self.sign * math.inf] * len(self.failed(problem, variant)))

    def summary(self, problem: str, variant: str, values: Array) -> Summary:
        """Sum up a variant's `values` or `errors`. A published result has only its mean there."""
        quoted = self.problems[problem].quoted.get(variant)
        if quoted and quoted.deviation is not None and len(values):
            return Summary(mean=float(values[0]), deviation=quoted.deviation)
        return summarize(values)

    def error_of(self, run: Record, value: Array | float | None) -> Array:
        """Subtract a run's optimum, if it is known, and count what is within the floor as 0."""
        error = np.asarray(value, dtype=float) - (run.optimum or 0.0)
        return np.where(np.abs(error) < self._floor(run), 0.0, error)

    def resolution(self, problem: str) -> float:
        """Return the least difference that is no tie. A smaller error counts as solved, too."""
        if problem not in self._resolutions:
            if self.problems[problem].optimum is None:
                least = 0.0 if self.manifest.indicator else self._negligible(problem)
            else:
                least = self.manifest.error_floor or self._default_floor(problem)
            self._resolutions[problem] = max([least, *map(self._floor, self.runs(problem))])
        return self._resolutions[problem]

    def curves(self, problem: str, variant: str) -> dict[int, Curve]:
        if not self.manifest.indicator:
            return self._stored(problem, variant, Store.curves)
        stages, curves = self._stored(problem, variant, Store.stages, self.problems[problem]), {}
        for run in self.records[problem, variant]:
            fronts, scale = stages[run.seed], self.normalisation(run)
            values = [scale.indicator(self.primary, front) for front in fronts.values()]
            kind = RisingCurve if self.sign < 0 else Curve
            curves[run.seed] = kind(np.array(list(fronts), dtype=float), np.array(values))
        return curves

    def fronts(self, problem: str, variant: str) -> dict[int, StoredFront]:
        if not self.manifest.indicator:
            raise SwarmkitError("The study's problems have a single objective, and so no fronts.")
        return self._stored(problem, variant, Store.fronts, self.problems[problem])

    def normalisation(self, run: Record) -> Normalisation:
        return self._normalisations[self._instance(run)]

    def traces(
        self, problem: str, variant: str, name: str, seed: int | None = None
    ) -> dict[int, Trace]:
        return self._stored(problem, variant, Store.traces, name, seed)

    def trace_names(self, cell: tuple[str, str] | None = None) -> list[str]:
        """Return the names of the traces of one problem and variant, or of all."""
        keys = [self._keys[cell]] if cell else self._keys.values()
        with Store.open(self.folder) as store:
            return sorted({name for key in keys for name in store.trace_names(key)})

    @functools.cached_property
    def _keys(self) -> dict[tuple[str, str], str]:
        return {(problem.name, variant): key for problem, variant, key in self.manifest.cells()}

    def _quoted_values(self, problem: str, variant: str, measure: str) -> Array:
        entry, errors = self.problems[problem], self.errors(problem, variant)
        if not self.is_final(measure) or (measure == "error" and entry.optimum is None):
            return np.empty(0)
        if measure == "error":
            return errors
        return errors + (math.nan if entry.instances else entry.optimum or 0.0)

    def _floor(self, run: Record) -> float:
        if run.optimum is None:
            return 0.0
        rounding = _ROUNDING * math.ulp(run.optimum) if run.optimum else 0.0
        return max(self.manifest.error_floor, rounding)

    def _default_floor(self, problem: str) -> float:
        """Return `SOLVED`, or less for a problem with a stricter target or in tiny units."""
        entry, floor, highest = self.problems[problem], SOLVED, 0.0
        if entry.target is not None and not entry.instances:
            floor = min(floor, entry.target - (entry.optimum or 0.0))
        for start in self._starts(problem):
            if _SOLVED_SHARE * (highest := max(highest, start)) >= floor:
                break  # spares reading most curves
        return max(min(floor, _SOLVED_SHARE * highest or floor), math.ulp(0.0))

    def _negligible(self, problem: str) -> float:
        """Return what is mere rounding beside the descent from the lowest start to the best value.

        A higher start may be a penalty, which says nothing about the scale of the values.
        """
        best = min((run.fun for run in self.runs(problem) if not run.violation), default=0.0)
        descent = min(self._starts(problem), default=best) - best
        return min(self.manifest.error_floor or SOLVED, TIE * descent if descent > 0 else 0.0)

    def _starts(self, problem: str) -> Iterator[float]:
        """Yield the first error, or else the first value, of each run that improved on it."""
        for variant in self.variants:
            curves = self.curves(problem, variant)
            for run in self.records[problem, variant]:
                if len(values := curves[run.seed].value) > 1:
                    yield float(values[0]) - (run.optimum or 0.0)

    def _evaluations_to_solve(self, problem: str, variant: str) -> dict[int, float]:
        curves, margin = self.curves(problem, variant), self.resolution(problem)
        return {
            run.seed: curves[run.seed].evaluations_to(run.optimum + margin) or math.inf
            for run in self.records[problem, variant]
            if run.optimum is not None
        }

    def _ranks_runs(self, problem: str, measure: str) -> bool:
        """Tell whether a problem has this measure, and one way of it is better."""
        if measure == TO_SOLVE:
            return self.problems[problem].optimum is not None
        reported = any(measured(run, measure) is not None for run in self.runs(problem))
        return self.better(measure) is not None and (reported or measure == self.primary)

    def _instance(self, run: Record) -> tuple[str, int | None]:
        """Return what the runs that met the same function have in common."""
        return run.problem, run.seed if self.problems[run.problem].instances else None

    def _measure_fronts(self, problem: str) -> None:
        """Normalise the objectives of each instance, and put the indicators among the figures."""
        instances = collections.defaultdict(list)
        for variant in self.variants:
            fronts = self.fronts(problem, variant)
            for run in self.records[problem, variant]:
                instances[self._instance(run)].append((run, fronts[run.seed].fun))
        for instance, found in instances.items():
            scale = Normalisation.of(self.problems[problem], [front for _, front in found])
            self._normalisations[instance] = scale
            for run, front in found:
                run.figures.update({name: scale.indicator(name, front) for name in INDICATORS})
                run.figures["points"] = len(front)

    def _stored(
        self, problem: str, variant: str, read: Callable[..., dict[int, _Item]], *arguments: object
    ) -> dict[int, _Item]:
        """Read something of each run of a cell. The store may hold other seeds as well."""
        with Store.open(self.folder) as store:
            stored = read(store, self._keys[problem, variant], *arguments)
        seeds = (record.seed for record in self.records[problem, variant])
        return {seed: stored[seed] for seed in seeds if seed in stored}
