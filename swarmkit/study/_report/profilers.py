"""A study's curves in the formats of IOHprofiler and of COCO."""

import collections
import json
import math
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import swarmkit
from swarmkit._errors import SwarmkitError
from swarmkit.study._analysis.data import Data
from swarmkit.study._names import slug
from swarmkit.study._report.formats import write_text
from swarmkit.study._storage.folder import FRONTS, make_folder
from swarmkit.study._storage.records import SOLVED, ProblemEntry

_BBOB = re.compile(r"bbob\(function=(\d+), dim=\d+, instance=(\d+)")
# BBOB's functions keep their numbers. Beside them, other problems are numbered from here on.
_AFTER_BBOB = 100
# cocopp cannot align infinite values, so a run that has no value gets this one.
_NO_VALUE = 1e99


class _Trial(NamedTuple):
    """A run, as both formats have it."""

    instance: int
    errors: dict[int, float]
    """At each better evaluation, at the last, and at the first, by which readers know a run."""
    best_at: int
    x: list[float]

    @property
    def spent(self) -> int:
        return max(self.errors)


def write_ioh(data: Data, folder: Path) -> None:
    """Write a folder for each variant, with an index and files of curves for each function."""
    for variant, own in _folders(data, folder):
        for (number, name), by_dim in _trials(data, variant).items():
            scenarios = []
            for dim, trials in by_dim.items():
                path = f"data_f{number}/IOHprofiler_f{number}_DIM{dim}.dat"
                _write_curves(own / path, trials, "evaluations raw_y", "{0} {1}", math.inf)
                scenarios.append({"dimension": dim, "path": path, "runs": [*map(_ioh_run, trials)]})
            index = {
                "version": "0.3.15",
                "suite": data.manifest.title,
                "function_id": number,
                "function_name": name,
                "maximization": False,
                "algorithm": {"name": variant, "info": f"swarmkit {swarmkit.__version__}"},
                "attributes": ["evaluations", "raw_y"],
                "scenarios": scenarios,
            }
            write_text(own / f"IOHprofiler_f{number}.json", json.dumps(index))


def _ioh_run(trial: _Trial) -> dict[str, object]:
    error = trial.errors[trial.spent]
    best = {"evals": trial.best_at, "y": error if math.isfinite(error) else None, "x": trial.x}
    return {"instance": trial.instance, "evals": trial.spent, "best": best}


def write_coco(data: Data, folder: Path) -> None:
    """Write the runs on BBOB's functions into a folder for each variant, as cocopp reads them."""
    others = [name for name, entry in data.problems.items() if not _BBOB.match(entry.spec)]
    if len(others) == len(data.problems):
        raise SwarmkitError(
            "COCO's format is for the BBOB functions, and the study has none. Use bbob-suite, or "
            "export for iohinspector, which takes any problem."
        )
    if others:
        warnings.warn(f"Only BBOB's functions are exported, and so not {others[0]}.", stacklevel=3)
    header = "% f evaluations | g evaluations | best noise-free fitness - Fopt"
    for variant, own in _folders(data, folder):
        for (number, _), by_dim in _trials(data, variant).items():
            if number > _AFTER_BBOB:
                continue
            index = ""
            for dim, trials in by_dim.items():
                stem = f"data_f{number}/bbobexp_f{number}_DIM{dim}"
                # cocopp looks up targets in the first and budgets in the second. A curve has both.
                for ending in (".dat", ".tdat"):
                    _write_curves(own / (stem + ending), trials, header, "{0} 0 {1}", _NO_VALUE)
                ends = (
                    f"{each.instance}:{each.spent}|{min(each.errors[each.spent], _NO_VALUE):.1e}"
                    for each in trials
                )
                index += (
                    f"suite = 'bbob', funcId = {number}, DIM = {dim}, Precision = {SOLVED:.3e}, "
                    f"algId = '{own.name}', logger = 'bbob', data_format = 'bbob-new2'\n"
                    f"% swarmkit {swarmkit.__version__}\n{stem}.dat, {', '.join(ends)}\n"
                )
            write_text(own / f"bbobexp_f{number}.info", index)


def _folders(data: Data, folder: Path) -> Iterator[tuple[str, Path]]:
    """Yield each variant with its folder, whose name cocopp shows in its plots."""
    if data.manifest.indicator:
        raise SwarmkitError(f"This export takes a single objective. The fronts are in {FRONTS}.")
    make_folder(folder)
    if any(folder.iterdir()):  # a reader takes every file in it, an earlier export's too
        raise SwarmkitError(f"{folder} is not empty. Export to a new folder.")
    for place, variant in enumerate(data.variants, 1):
        yield variant, folder / slug(f"{place} {variant:.40}")


def _write_curves(path: Path, trials: list[_Trial], header: str, line: str, worst: float) -> None:
    lines = []
    for trial in trials:
        lines.append(header)
        lines += [line.format(nfev, min(error, worst)) for nfev, error in trial.errors.items()]
    make_folder(path.parent)
    write_text(path, "\n".join(lines) + "\n")


def _trials(data: Data, variant: str) -> dict[tuple[int, str], dict[int, list[_Trial]]]:
    """Group a variant's runs by their function's number and name, and by their dimension."""
    entries = data.manifest.problems
    first = 1 + _AFTER_BBOB if any(_BBOB.match(entry.spec) for entry in entries) else 1
    found: dict[tuple[int, str], dict[int, list[_Trial]]] = collections.defaultdict(dict)
    for place, entry in enumerate(entries, first):
        function = place, entry.name
        if bbob := _BBOB.match(entry.spec):
            function = int(bbob[1]), f"bbob-f{bbob[1]}"
        dim = entry.dim or max((len(run.x) for run in data.runs(entry.name)), default=0)
        for trial in _trials_on(data, entry, variant):
            found[function].setdefault(dim, []).append(trial)
    return found


def _trials_on(data: Data, entry: ProblemEntry, variant: str) -> Iterator[_Trial]:
    """A failed run spends a whole budget, and never gets a value."""
    runs = {run.seed: run for run in data.records[entry.name, variant]}
    curves, bbob = data.curves(entry.name, variant), _BBOB.match(entry.spec)
    budget = max((run.nfev for run in data.runs(entry.name)), default=1)
    for seed in data.by_seed(entry.name, variant, "fun"):
        errors, spent, x = {1: math.inf}, budget, []
        if run := runs.get(seed):
            values = (curves[seed].value - (run.optimum or 0)).tolist()
            errors |= dict(zip(map(int, curves[seed].nfev), values, strict=True))
            spent, x = run.nfev, run.x.tolist()
        best_at = max(errors)
        instance = int(bbob[2]) if bbob else 1
        if entry.instances:
            instance += seed if bbob else data.manifest.seeds.index(seed)
        yield _Trial(instance, errors | {spent: errors[best_at]}, best_at, x)
