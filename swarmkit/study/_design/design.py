"""Checking a whole study and building all that it names, before anything runs."""

import difflib
import functools
import hashlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import attrs

import swarmkit
from swarmkit._api.options import DEFAULT_OPTIMIZER, Options
from swarmkit._api.planning import DEFAULT_FOR_FRONTS, make_plan
from swarmkit._engine.algorithm import Algorithm, listed
from swarmkit._engine.plan import Plan
from swarmkit._errors import SwarmkitError
from swarmkit._problem.problem import Problem
from swarmkit._problem.senses import DEFAULT_SIZE, Goal
from swarmkit._registry.discovery import load_registry
from swarmkit._registry.registry import Registry
from swarmkit._sources import path_digest
from swarmkit.study._design.citations import citations
from swarmkit.study._design.definition import Definition, Settings, Unstated, Variant
from swarmkit.study._design.parts import MAX_CELLS, Part, about, by_name, expand, label, masked
from swarmkit.study._design.privacy import without_folders, without_secrets
from swarmkit.study._design.problems import Instances, build_problem, list_problems
from swarmkit.study._design.quoted import read_published, read_runs
from swarmkit.study._names import find_name, one_line
from swarmkit.study._storage.records import (
    HYPERVOLUME,
    INDICATORS,
    SOLVED,
    Manifest,
    ProblemEntry,
    VariantEntry,
)

MAX_RUNS = 1_000_000
# A batch holds each run's history and traces until it ends: about 200 bytes an epoch.
MAX_BATCH_EPOCHS = 1_000_000
# How like an optimiser's name a variant's must be, to be taken for a slip of the pen.
_ALIKE = 0.8


@attrs.frozen(eq=False)
class Cell:
    """One variant on one problem."""

    name: str
    """It seeds the generators that the user's own code draws from."""
    problem: Part
    variant: Part
    options: Options
    """The limits of a run, and whether it is traced."""
    goal: Goal | None
    """None for a single objective."""
    batch_size: int
    edition: int = 0
    """It counts the changes that only the stored runs showed, such as one in a file of data."""

    @functools.cached_property
    def key(self) -> str:
        """A digest of all that decides the cell's runs but the seed."""
        digests = [part.identity.digest for part in (self.problem, self.variant)]
        settings = sorted(self.options.items()), self.goal, swarmkit.__version__
        digest = hashlib.sha256(repr((digests, settings)).encode()).hexdigest()[:32]
        return f"{digest}-{self.edition}" if self.edition else digest

    def redacted(self, error: str) -> str:
        """Return an error's message, which may quote a token, as it may be written out."""
        for secret in sorted(self.problem.secrets | self.variant.secrets, key=len, reverse=True):
            error = error.replace(secret, masked(secret))
        return one_line(error)


@attrs.frozen(eq=False)
class Design:
    manifest: Manifest
    cells: list[list[Cell]]
    """For each problem and variant. Variants that differ only in name have the same key."""
    plugins: list[Path]

    @property
    def all_cells(self) -> list[Cell]:
        return [cell for row in self.cells for cell in row]

    def with_editions(self, editions: Sequence[int]) -> Self:
        """Return the design with an edition for each problem."""
        rows = zip(self.cells, editions, strict=True)
        cells = [[attrs.evolve(cell, edition=edition) for cell in row] for row, edition in rows]
        keys = [[cell.key for cell in row] for row in cells]
        return attrs.evolve(self, cells=cells, manifest=attrs.evolve(self.manifest, keys=keys))


class GridPoint(NamedTuple):
    """A variant, the name of the grid that it is from, and its values in that grid."""

    variant: Variant
    family: str
    values: dict[str, str]


def make_design(study: Definition) -> Design:
    """Return the study ready to run, or raise `SwarmkitError` for its first fault."""
    settings = Settings.of(study)
    registry = load_registry(settings.plugins)
    members = list_problems(study, registry)
    columns = by_name("variant", _expanded(study, registry))
    _check_size(len(members), len(columns), len(settings.seeds))
    quoted = {name: each.variant for name, each in columns.items() if _is_quoted(each.variant)}
    points = {name: each for name, each in columns.items() if name not in quoted}
    baseline, candidate = _roles(study, list(columns), list(points))

    problems = [build_problem(*each, settings, registry) for each in members.items()]
    entries = {entry.name: entry for _, entry in problems}
    fronts = _has_fronts(list(entries.values()), settings)
    files = {name: _quote(name, each, entries, study.folder) for name, each in quoted.items()}
    variants = [_build_variant(*each, registry, study.folder, fronts) for each in points.items()]
    front_size = settings.front_size or DEFAULT_SIZE
    cells: list[list[Cell]] = []
    for problem, entry in problems:
        cells.append([])
        options: Options = {
            "max_epochs": settings.epochs,
            "max_evals": entry.max_evals,
            "traces": settings.traces,
        }
        goal = Goal(tuple(entry.objectives.values()), front_size) if fronts else None
        for variant, named in variants:
            with about(name := f"The variant {named.name!r} on {entry.name!r}"):
                cells[-1].append(_cell(name, problem, variant, options, goal))

    parts = [part for part, _ in problems] + [part for part, _ in variants]
    sources = {name: mark for part in parts for name, mark in part.identity.sources.items()}
    sources |= {str(path): path_digest(path) for path in files.values()}
    specs = [member.spec for member in members.values()]
    for each in (point.variant for point in points.values()):
        specs += [("optimizer", each.optimizer), *(("hook", hook) for hook in each.hooks)]
    # A study of a suite follows the conventions of the competitions that suites come from.
    suite = any(member.suite for member in members.values())
    floor = SOLVED if suite and not fronts else 0.0
    manifest = Manifest(
        title=one_line(study.title),
        problems=list(entries.values()),
        variants=[entry for _, entry in variants],
        keys=[[cell.key for cell in row] for row in cells],
        seeds=list(settings.seeds),
        epochs=settings.epochs,
        max_evals=settings.max_evals,
        baseline=baseline,
        candidate=candidate,
        alpha=settings.alpha,
        error_floor=floor if settings.error_floor is None else settings.error_floor,
        correction=settings.correction or ("problem" if suite else "study"),
        indicator=(settings.indicator or HYPERVOLUME) if fronts else None,
        front_size=front_size if fronts else None,
        better=dict(settings.better) | (INDICATORS if fronts else {}),
        sources={one_line(name): mark for name, mark in sorted(sources.items())},
        quoted={name: one_line(path.name) for name, path in files.items()},
        citations=citations(registry, specs, map(_first_instance, parts)),
    )
    return Design(without_secrets(without_folders(manifest), parts), cells, settings.plugins)


def plan_for(problem: Problem, variant: Algorithm, options: Options, goal: Goal | None) -> Plan:
    return make_plan(problem, None, {**options, "optimizer": variant}, goal=goal)


def _roles(study: Definition, names: list[str], run_here: list[str]) -> tuple[str, str | None]:
    """Return the baseline and any candidate."""
    if not run_here:
        raise SwarmkitError("The study has nothing to run. Add a variant with an optimizer.")
    candidate = study.candidate
    if candidate is not None:
        candidate = find_name("candidate", candidate, run_here)
    if study.baseline is None:
        subject = run_here[0] if len(run_here) == 1 else candidate
        baseline = next((name for name in names if name != subject), names[0])
    else:
        baseline = find_name("baseline", study.baseline, names)
    if candidate == baseline:
        raise SwarmkitError(f"The candidate {candidate!r:.200} needs another variant as baseline.")
    return baseline, candidate


def _is_quoted(variant: Variant) -> bool:
    return variant.published is not None or variant.runs is not None


def _quote(name: str, variant: Variant, problems: dict[str, ProblemEntry], folder: Path) -> Path:
    """Give the problems the results of a variant that is not run here, and return its file."""
    with about(f"The variant {name!r:.200}"):
        file, read = variant.published, read_published
        if file is None:
            file, read = variant.runs, read_runs
        elif variant.runs is not None:
            raise SwarmkitError("Give published or runs, not both. Counts go in the file.")
        if not isinstance(file, str | os.PathLike):
            raise SwarmkitError(f"published and runs take the name of a file, not {file!r:.80}.")
        if variant.hooks or variant.grid or not isinstance(variant.optimizer, Unstated):
            raise SwarmkitError("Its results are on file, so it takes no optimizer, hooks or grid.")
        if any(problem.objectives for problem in problems.values()):
            raise SwarmkitError(
                "Indicators of fronts depend on how the objectives were scaled, so those from "
                "elsewhere cannot stand beside this study's."
            )
        for problem, result in read(folder / file, problems).items():
            problems[problem].quoted[name] = result
        return folder / file


def _has_fronts(problems: list[ProblemEntry], settings: Settings) -> bool:
    """Tell whether the problems have several objectives, and refuse settings of the other kind."""
    kinds = {bool(problem.objectives): problem.name for problem in problems}
    if len(kinds) > 1:
        raise SwarmkitError(
            f"{kinds[True]} has several objectives and {kinds[False]} has one, so their results "
            "cannot be ranked together. Make a study of each kind."
        )
    ((fronts, name),) = kinds.items()
    for setting in ["error_floor"] if fronts else ["indicator", "front_size"]:
        if getattr(settings, setting) is not None:
            count = "several objectives" if fronts else "a single objective"
            raise SwarmkitError(f"{setting} does not apply to {name}, which has {count}.")
    return fronts


def _check_size(problems: int, variants: int, seeds: int) -> None:
    if problems * variants > MAX_CELLS or problems * variants * seeds > MAX_RUNS:
        raise SwarmkitError(
            f"{problems:,} problems × {variants:,} variants × {seeds:,} seeds is too much: the "
            f"limits are {MAX_CELLS:,} pairs of problem and variant, {MAX_RUNS:,} runs."
        )


def _first_instance(part: Part) -> Any:
    return part.content.first if isinstance(part.content, Instances) else part.content


def _cell(name: str, problem: Part, variant: Part, options: Options, goal: Goal | None) -> Cell:
    """Check that a variant suits a problem, and see how many of their runs can step together."""
    plan = plan_for(_first_instance(problem), variant.content, options, goal)
    if isinstance(problem.content, Instances):
        return Cell(name, problem, variant, options, goal, batch_size=1)
    epochs = plan.limits.max_epochs
    if epochs is None:
        epochs = (plan.limits.max_evals or 0) // plan.optimizer.points_per_epoch(plan.space.dim)
    size = max(min(plan.batch_size, MAX_BATCH_EPOCHS // (epochs + 1)), 1)
    return Cell(name, problem, variant, options, goal, size)


def name_of(variant: Variant) -> str:
    """Return the name of a variant that was given none: its parts, joined by plus signs."""
    return one_line(" + ".join(map(label, [variant.optimizer, *variant.hooks])))


def _build_variant(
    name: str, point: GridPoint, registry: Registry, folder: Path, fronts: bool
) -> tuple[Part, VariantEntry]:
    with about(f"The variant {name!r:.200}"):
        optimizer = point.variant.optimizer
        if fronts and optimizer == DEFAULT_OPTIMIZER:  # as `pareto` has it
            optimizer = DEFAULT_FOR_FRONTS
        algorithm = registry.algorithm(optimizer, point.variant.hooks, folder)
        return Part.of(name, algorithm), VariantEntry(
            name=name,
            optimizer=one_line(label(algorithm.optimizer, registry)),
            hooks=[one_line(label(hook, registry)) for hook in algorithm.hooks],
            family=one_line(point.family),
            grid={one_line(key): one_line(value) for key, value in point.values.items()},
        )


def _expanded(study: Definition, registry: Registry) -> Iterator[tuple[str, GridPoint]]:
    if not isinstance(study.variants, Mapping):
        raise SwarmkitError("variants must map names to variants, as [variants.plain] does.")
    for family, given in study.variants.items():
        variant = given if isinstance(given, Variant) else Variant(given)
        if _is_quoted(variant):
            yield family, GridPoint(variant, family, {})
            continue
        with about(f"The variant {family!r:.200}"):
            parts = [variant.optimizer, *listed(variant.hooks)]
            if isinstance(variant.optimizer, Unstated):
                parts[0] = _optimizer_named(str(family), parts[1:], registry) or str(parts[0])
            for name, (optimizer, *hooks), values in expand(str(family), parts, variant.grid):
                filled = Variant(optimizer, [hook for hook in hooks if hook != ""])
                yield name, GridPoint(filled, family, values)


def _optimizer_named(name: str, hooks: list[object], registry: Registry) -> str | None:
    """Return the optimiser that a variant's name states, if any. Refuse one that only hints."""

    def words(text: str) -> list[str]:
        return re.findall("[a-z0-9]+", text.lower())

    known = {"".join(words(entry.name)): entry.name for entry in registry.entries("optimizer")}
    head, bracket, options = name.partition("(")
    if (squeezed := "".join(words(head))) in known:
        return known[squeezed] + bracket + options
    if not hooks and any(squeezed == "".join(words(e.name)) for e in registry.entries("hook")):
        raise SwarmkitError(f'It has a hook\'s name, but no hooks. Add hooks = ["{head}"].')
    of_hooks = words(" ".join(map(label, hooks)))
    own = [word for word in words(head) if word not in of_hooks]
    hinted = [known[word] for word in own if word in known]
    hinted += map(known.__getitem__, difflib.get_close_matches("".join(own), known, 1, _ALIKE))
    if hinted and Variant().optimizer not in hinted:
        raise SwarmkitError(
            f"Its name suggests {hinted[0]}, but it has no optimizer and would run "
            f'{Variant().optimizer}. Say which you mean, as in optimizer = "{hinted[0]}".'
        )
    return None
