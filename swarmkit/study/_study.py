"""The ways to start a study from Python, and from a study file."""

import functools
import os
import re
import tomllib
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, Self

import attrs

from swarmkit._engine.algorithm import listed
from swarmkit._errors import SwarmkitError, unknown_name
from swarmkit._registry.discovery import load_registry
from swarmkit.files import read_text
from swarmkit.study._analysis.findings import too_few_seeds
from swarmkit.study._design.definition import (
    DEFAULT_OPTIMIZER,
    AnyOptimizer,
    Case,
    Definition,
    Hooks,
    Problems,
    Settings,
    Variant,
    check_settings,
)
from swarmkit.study._design.design import make_design, name_of
from swarmkit.study._design.parts import label
from swarmkit.study._execution.pools import choose_pool
from swarmkit.study._execution.runner import run_missing
from swarmkit.study._processes import one_thread
from swarmkit.study._results import Results
from swarmkit.study._storage.folder import claim, discard_report
from swarmkit.study._storage.store import Store

MAX_BYTES = 1_000_000

_KEYS = [name for name in attrs.fields_dict(Definition) if name != "folder"]
_VARIANT_KEYS = list(attrs.fields_dict(Variant))
_CASE_KEYS = [name for name in attrs.fields_dict(Case) if name not in ("bounds", "objectives")]


@attrs.frozen
class Study(Definition):
    """Every variant on every problem, once for each seed. The fields are a study file's keys.

    Attributes:
        problems: A problem, a suite or a `Case`; a list of them; or a mapping that names them.
            Either all of them have one objective, or all have several.
        variants: A `Variant`, or just an optimiser, under each name.
        seeds: A count, where 30 means 0 to 29, or the seeds themselves.
        epochs: A limit on the epochs of a run.
        max_evals: A limit on the evaluations of a run. With no limit at all, a run has its suite's
            budget, or else 2,000 evaluations for each variable.
        evals_per_dim: In place of `max_evals`, so many evaluations for each variable.
        baseline: The variant that the others are tested against. By default it is the first, or
            the next if the first is the candidate or the only one that is run here.
        candidate: The variant that the report is about, and sets against every other one.
        target: The value at which a run counts as a success, for problems with none of their own.
            By default it is a known optimum plus the error floor, or plus 1e-8.
        alpha: The accepted chance of a false verdict among those that one correction covers.
        correction: What Holm's correction covers: by default the "study", but with a suite each
            "problem".
        error_floor: Smaller errors count as solved, and smaller differences as ties; 1e-8 by
            default. Without a known optimum, it can only lower the threshold of ties.
        indicator: With several objectives, what the headline and the ranks go by: "hypervolume",
            which is the default, or "igd_plus". Both are tested.
        front_size: With several objectives, the most points that a run's front may have; 100 by
            default.
        better: Whether "higher" or "lower" is better, for each of the problems' extra figures.
        traces: Whether to store what components record in each epoch, for the plots.
        title: The heading of the report.
        plugins: Local plugin files, whose names the specs may then use.
        folder: Where relative paths in specs, variants and `plugins` start.

    >>> from swarmkit.study import Study
    >>> study = Study("sphere(dim=2)", {"random": "random", "es": "cmaes"}, seeds=8, max_evals=200)
    >>> study.run("out", workers=1, report=False).headline
    'Better: es is better than random on sphere(dim=2), ...'
    """

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Self:
        """Read a study file. Its paths are relative to the file."""
        return cls(**_read_fields(Path(path)))

    def run(
        self,
        out: str | os.PathLike[str],
        *,
        workers: int | None = None,
        scheduler: str | None = None,
        report: bool = True,
        progress: bool = False,
        fresh: bool = False,
    ) -> Results:
        """Check the whole study, then make the runs that the folder `out` does not hold yet.

        A run that fails does not stop the others: see `Results.failures`.

        Args:
            out: The folder for the store, `runs.csv` and the report.
            workers: How many local processes to use; by default, one for each core. With 1, the
                runs are made in this process.
            scheduler: The address of a Dask scheduler, whose workers are used instead.
            report: Whether to write the report, its tables and its plots. Either way, an earlier
                report is removed if the study or its runs have changed.
            progress: Show a progress bar, if standard error is a terminal.
            fresh: Discard this study's stored runs and make them all again.
        """
        open_pool = choose_pool(workers, scheduler)
        with one_thread():
            design = make_design(self)
        folder = Path(out)
        with claim(folder):
            for warning in too_few_seeds(design.manifest):
                warnings.warn(warning, stacklevel=2)
            # A new report draws its plots again in every format that it finds in the folder.
            plot_formats = ["svg"] if report else ["svg", "pdf", "png"]
            outdated = functools.partial(discard_report, folder, plot_formats)
            with (
                closing(open_pool(design)) as pool,
                Store.open(folder, create=True) as store,
                one_thread(),
            ):
                made = run_missing(design, store, pool, fresh, progress, outdated)
            results = attrs.evolve(Results.read(folder, plugins=design.plugins), made=made)
            results.write(report=report, workers=workers)
        if failed := results.failures:
            warnings.warn(
                f"{len(failed):,} of {design.manifest.size:,} runs failed, first with "
                f"{failed[0].error}",
                stacklevel=2,
            )
        return results


def compare(
    problems: Problems,
    hooks: Hooks = (),
    *,
    out: str | os.PathLike[str],
    optimizer: AnyOptimizer | Sequence[AnyOptimizer] = DEFAULT_OPTIMIZER,
    rivals: AnyOptimizer | Sequence[AnyOptimizer] = (),
    ablate: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    report: bool = True,
    progress: bool = False,
    fresh: bool = False,
    **settings: Any,
) -> Results:
    """Test an optimiser with `hooks` against the same one without them, and against rivals.

    The arguments that are not listed here are those of `Study.run`.

    Args:
        problems: A problem or a suite, or several, as for `Study`.
        hooks: Together they make the variant that the report is about.
        optimizer: The baseline. Further ones are rivals that also get the hooks, if they can.
        rivals: Optimisers that run only as they are.
        ablate: Also run the baseline with all the hooks but one, for each hook.
        settings: Further fields of `Study`, such as `seeds` and `evals_per_dim`.

    >>> from swarmkit.study import compare
    >>> options = {"seeds": 8, "epochs": 20, "workers": 1, "report": False}
    >>> results = compare("sphere(dim=2)", "limit-speed(speed=1e-6)", out="out", optimizer="pso",
    ...                   **options)
    >>> results.comparisons()[0].verdict
    'worse'
    """
    check_settings(settings)
    study, hooks, variants = Study(problems, {}, **settings), listed(hooks), []
    for each in listed(optimizer):
        variants.append(Variant(each))
        if hooks and (len(variants) == 1 or _can_take(each, hooks, study)):
            variants.append(Variant(each, hooks))
    if hooks and not variants:
        raise SwarmkitError("The hooks need an optimiser to run with.")
    variants += map(Variant, listed(rivals))
    if ablate and not hooks:
        raise SwarmkitError("There is nothing to ablate: give the hooks that are to be left out.")
    if len(variants) < 2:
        raise SwarmkitError("There is nothing to compare: give a hook, or a second optimiser.")
    names = [name_of(variant) for variant in variants]
    if twice := [name for name in names if names.count(name) > 1]:
        raise SwarmkitError(f"The optimiser {twice[0]} is given twice.")
    named = dict(zip(names, variants, strict=True))
    if ablate:
        # They follow the baseline and the variant with all the hooks.
        named = {name: named[name] for name in names[:2]} | _ablations(variants[1]) | named
    title = f"Does {' + '.join(map(label, hooks))} help?" if hooks else "Optimisers compared"
    study = attrs.evolve(study, variants=named, title=settings.get("title", title))
    if hooks and study.baseline is None and "candidate" not in settings:
        study = attrs.evolve(study, candidate=names[1])
    return study.run(
        out, workers=workers, scheduler=scheduler, report=report, progress=progress, fresh=fresh
    )


def _ablations(whole: Variant) -> dict[str, Variant]:
    """Return the variant without each of its hooks. One without any would be the baseline."""
    ablations = {}
    for name in map(label, whole.hooks):
        if rest := [hook for hook in whole.hooks if label(hook) != name]:
            ablations[f"without {name}"] = Variant(whole.optimizer, rest)
    return ablations


def _can_take(optimizer: AnyOptimizer, hooks: Sequence[Any], study: Study) -> bool:
    """Tell whether the hooks suit an optimiser. Any other fault shows when the study is checked."""
    registry = load_registry(Settings.of(study).plugins)
    try:
        algorithm = registry.algorithm(optimizer, hooks, study.folder)
        for hook in algorithm.hooks:
            hook.check_optimizer(algorithm.optimizer)
    except SwarmkitError:
        return False
    return True


def _read_fields(path: Path) -> dict[str, Any]:
    """Return the keyword arguments of the `Study` that the file describes."""
    fields = _table(_parse(path), _KEYS, str(path))
    for key, example in (("problems", 'problems = ["sphere"]'), ("variants", "[variants.plain]")):
        if key not in fields:
            raise SwarmkitError(f"{path} has no {key}. Add some, as in {example}.")
    if isinstance(problems := fields["problems"], dict):
        fields["problems"] = {
            name: _case(entry, f"[problems.{name}]") for name, entry in problems.items()
        }
    elif isinstance(problems, list):
        fields["problems"] = [_case(entry, "problems") for entry in problems]
    if isinstance(variants := fields["variants"], dict):
        fields["variants"] = {
            name: _variant(entry, f"[variants.{name}]") for name, entry in variants.items()
        }
    return {"title": path.stem, **fields, "folder": path.parent}


def _parse(path: Path) -> dict[str, Any]:
    text = read_text(path, max_bytes=MAX_BYTES)
    try:
        table = tomllib.loads(text)
        too_large = any(abs(number) >= 2**63 for number in _whole_numbers(table))
    except RecursionError:
        raise SwarmkitError(f"{path} has lists or tables that are nested too deeply.") from None
    except ValueError as error:
        advice = _advice(text, str(error))
        raise SwarmkitError(f"{path} is not valid TOML: {error!s:.200}.{advice}") from None
    if too_large:
        raise SwarmkitError(f"{path} has a whole number that is too large: TOML allows 64 bits.")
    return table


def _whole_numbers(value: Any) -> Iterator[int]:
    if isinstance(value, int):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _whole_numbers(item)


def _advice(text: str, error: str) -> str:
    """Name the usual causes, for which the parser's own message is no help."""
    place = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(place[1]) - 1 if place else -1]
    if "\0" in text:
        return " It looks like UTF-16 or binary data: save it as UTF-8."
    if re.search("[“”‘’]", line):
        return " Use straight quotes, not curly ones."
    if re.search(r"[^\S \t]|[\u200b\ufeff]", line):
        return " That line has an invisible character, such as a no-break space: retype it."
    if "\\" in line:
        return " Write paths with /, or put the text in 'single quotes'."
    if re.search(r"=\s*(True|False|TRUE|FALSE)\b", line):
        return " Write true and false in lower case."
    if re.match(r"\s*\[[^\"']*[^\w.\]\[\"'-][^\"']*\]\s*$", line, re.ASCII):
        return ' Put a name with spaces, signs or accents in quotes, as in [variants."my idea"].'
    return f" The line is: {line.strip():.100}" if line.strip() else ""


def _case(entry: Any, place: str) -> Any:
    if not isinstance(entry, dict):
        return entry
    fields = _table(entry, _CASE_KEYS, place)
    if "problem" not in fields:
        raise SwarmkitError(f'{place} needs a spec, as in problem = "sphere(dim=30)".')
    return Case(**fields)


def _variant(entry: Any, place: str) -> Any:
    return Variant(**_table(entry, _VARIANT_KEYS, place)) if isinstance(entry, dict) else entry


def _table(table: dict[str, Any], known: Iterable[str], place: str) -> dict[str, Any]:
    """Return the table under the known keys, which may be written in any case and with hyphens."""
    fields = {}
    for written, value in table.items():
        key = written.lower().replace("-", "_")
        if key in fields:
            raise SwarmkitError(f"The key {key} is given twice in {place}.")
        if key not in known:
            if key in _KEYS:
                raise SwarmkitError(
                    f"The key {key} is under {place}. Move it above the first [table], since it "
                    "is about the whole study."
                )
            if isinstance(value, dict) and written[:1].isdigit():
                raise SwarmkitError(
                    f'A dot ends the name in {place}. Put the whole name in quotes, as in "w0.5".'
                )
            raise unknown_name(f"key in {place}:", written, known)
        fields[key] = value
    return fields
