"""The options of a training, and its steps from starting weights to tuned ones."""

import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from numbers import Integral
from typing import Any, Literal, NamedTuple

import attrs
import numpy as np

import swarmkit
from swarmkit import SwarmkitError
from swarmkit_arg._choices import Metric, Phi, Scale, Tying, as_list, chosen, names_in
from swarmkit_arg._corpus.sentence import Sentence
from swarmkit_arg._dataset import TUNING_FOLDS, Dataset
from swarmkit_arg._model.forces import MAX_FORCES, SEARCH, Weights, own_patterns, starting_weights
from swarmkit_arg._tuning.fitting import FITTED, fit_to_labels
from swarmkit_arg._tuning.judge import Judge, JudgedSearch, as_judge, checked_tolerance
from swarmkit_arg._tuning.patterns import FORCES, MOST_FORCES, PatternSearch, fit_gaps
from swarmkit_arg._tuning.selection import select
from swarmkit_arg._tuning.steps import Step
from swarmkit_arg._tuning.task import Task, WeightSearch

Options = Mapping[str, Any]  # for `swarmkit.minimize`
Search = WeightSearch | PatternSearch
Method = Literal["manual", "swarm", "typed fit", "gap fit", "patterns"]

_LIMITS = ("max_evals", "max_epochs", "max_time", "target", "patience")
_SEARCH = ("optimizer", "hooks", *_LIMITS)
SEARCH_OPTIONS = (*_SEARCH, "seed", "plugins", "callback", "progress")
_TIE = "tie-variables"
_TYING_HOOKS = {"surrogate": [_TIE], "hybrid": [f"{_TIE}(until=0.2)"]}
_RESULT_FIELDS = ("seed", "fun", "nfev", "nit", "best_epoch", "success", "message")

KEPT = 32  # of a pool's forces, beside the user's own


class _Defaults(NamedTuple):
    """A search's optimiser and budget, unless the user gives others."""

    optimizer: str
    budget: dict[str, int]


_WHOLE = _Defaults("adpso", {"max_epochs": 500})
_PATTERNS = _Defaults("anneal(moves=[edit-pattern])", {"max_evals": 2_000})
_JUDGED = _Defaults("adpso", {"max_evals": 300})


class Recipe:
    """How to come by weights, on any text. The arguments are `train`'s, checked before long work.

    Attributes:
        forces: The names of those to start from.
        seed: The one that repeats every search, those of any folds too. None until one has run.
    """

    def __init__(
        self,
        forces: str | Iterable[str] | None,
        max_forces: int | None,
        weights: Tying | None,
        phi: Phi | None,
        metric: Metric | None,
        scale: Scale | None,
        judge: str | Judge | None,
        phrase_tolerance: float | None,
        search: Options,
    ) -> None:
        tying = chosen("weights", weights, Tying)
        search = {name: value for name, value in search.items() if value is not None}
        hooks = as_list(search.get("hooks", ()))
        tied = tying in _TYING_HOOKS or any(str(hook).strip().startswith(_TIE) for hook in hooks)
        if forces is None:
            forces = "rich" if tied or tying == "manual" else "auto"
        names = names_in(forces, ";")
        self._method = method = _method(names, tying, tied)
        self.forces = ["paper"] if method == "patterns" else names
        self._max_forces = _checked_size(max_forces, method, self.forces)
        self._phi, self._scale = chosen("phi", phi, Phi), chosen("scale", scale, Scale)
        self._metric, self._checks = _metric(chosen("metric", metric, Metric), method, self.forces)
        self._judge = None if judge is None else as_judge(judge)
        self._tolerance = checked_tolerance(phrase_tolerance, judge)
        self.seed: int | None = None

        if method == "manual" and (judge is not None or any(map(search.get, _SEARCH))):
            raise SwarmkitError(
                "Manual weights are not tuned: drop the search's options and judge."
            )
        if method == "patterns" and self._phi not in (None, "log"):
            raise SwarmkitError("Patterns are searched with --phi log.")
        optimizer = (_PATTERNS if method == "patterns" else _WHOLE).optimizer
        registry = swarmkit.load_registry(search.get("plugins", ()))
        registry.algorithm(search.get("optimizer", optimizer), hooks)
        if method in ("typed fit", "gap fit") and not judge and ("optimizer" in search or hooks):
            warnings.warn(
                "The optimiser has nothing to search, since Newton's method fits these weights. "
                "Give it work with --forces search, --forces paper or --weights hybrid.",
                stacklevel=3,
            )
        if method == "swarm" and not (tying or tied):
            tying = "hybrid"
        self._options = search | {"hooks": _TYING_HOOKS.get(tying, []) + hooks}

    def tune(self, data: Dataset, judged: Sequence[Sentence]) -> tuple[Step, dict[str, Any]]:
        """The last step, and the record of them all. `judged` is a judge's text."""
        task = Task(data, self.forces, self._phi, self._metric, self._scale)
        if self._method == "manual":
            return task.first, {"steps": [task.first.record()]}
        import scipy.linalg  # noqa: F401  (loaded now, so that its BLAS keeps to one thread too)

        self._record: dict[str, Any] = {"metric": task.metric, "seed": None}
        with swarmkit.one_blas_thread():
            if self._judge is None:
                steps = self._follow_labels(task, self._options)
            else:
                steps = self._follow_judge(task, self._judge, judged)
            self._record["steps"] = [step.record() for step in (task.first, *steps)]
        return steps[-1], self._record

    def _follow_labels(self, task: Task, options: Options) -> list[Step]:
        if self._method == "typed fit":
            return self._fit_typed(task)
        if self._method == "patterns":
            search_on = partial(PatternSearch, task.data, forces=self._max_forces or FORCES)
            found = self._search(task.data, search_on, _PATTERNS, options)
            step = Step("patterns searched", task.data, "log", *found)
            self._record["patterns"] = list(map(str, step.weights.forces))
            return [self._fit_gaps(task), step]
        if self._method == "gap fit":
            step = self._fit_gaps(task)
        else:
            found = self._search(task.data, task.search_on, _WHOLE, options)
            step = Step("weights searched", task.data, task.phi, *found)
        return [step] if self._passes_check(step, task) else [step, _undone(task)]

    def _follow_judge(self, task: Task, judge: Judge, sentences: Sequence[Sentence]) -> list[Step]:
        """Tune on the labels, and from there raise a judge's score with the user's budget."""
        JudgedSearch(judge, task, sentences, task.untuned)  # fails before any long work
        shared = self._options.keys() - {*_LIMITS, "callback"}
        steps = self._follow_labels(task, {name: self._options[name] for name in shared})
        near = self._method != "swarm"
        search = JudgedSearch(judge, task, sentences, steps[-1], near, self._tolerance)
        weights = self._minimize(search, _JUDGED, self._options)
        self._record["metric"] = "judge"
        return [*steps, Step("weights searched for the judge", task.data, steps[-1].phi, weights)]

    def _fit_typed(self, task: Task) -> list[Step]:
        """Fit the weights, and then keep the best forces if there are too many."""
        found = fit_to_labels(task.start, task.untuned, task.metric)
        fitted, own = found.step(task.data), own_patterns(task.names)
        size = self._max_forces or len(task.start.forces)
        if task.has_pool:
            size = self._max_forces or KEPT + len(own)
            self._record["pool"] = len(task.start.forces)
        # Untuned weights are no way out for a model that may not have all their forces.
        if size >= len(task.untuned.weights.forces) and not self._passes_check(fitted, task):
            self._record["l2"] = None
            return [fitted, _undone(task)]
        self._record["l2"] = found.strength
        if size >= len(task.start.forces):
            return [fitted]
        hessians = [part.hessian for part in found.fit.derivatives]
        whole = np.sum(hessians, axis=0)
        without = (
            select(pool, whole - part, size, own)
            for pool, part in zip(found.without, hessians, strict=True)
        )
        kept = select(fitted.weights, whole, size, own)
        return [fitted, Step("best forces kept", task.data, "log", kept, without)]

    def _fit_gaps(self, task: Task) -> Step:
        data = task.data
        phi: Phi = self._phi or "log"
        fit = partial(fit_gaps, data, forces=task.start.forces, phi=phi)
        name = FITTED if phi == task.phi else f"{FITTED}, with phi {phi}"
        return Step(name, data, phi, fit(data.tuning), map(fit, data.without_each_fold()))

    def _passes_check(self, step: Step, task: Task) -> bool:
        """Whether cross-validation bears a step out, or cannot speak for the user's metric."""
        if not self._checks:
            return True
        scores = {"untuned": task.untuned.validation_f1, "tuned": step.validation_f1}
        safe = step.safely_beats(task.untuned)
        self._record |= {"validation_f1": scores, "safe_gain": safe}
        return safe

    def _search(
        self,
        data: Dataset,
        search_on: Callable[[Sequence[Sentence]], Search],
        defaults: _Defaults,
        options: Options,
    ) -> tuple[Weights, Iterator[Weights]]:
        """What a search finds on the tuning text, and what it finds without each fold."""
        weights = self._minimize(search_on(data.tuning), defaults, options)
        # The folds share one default budget, so that cross-validation at most doubles the time.
        brief = {**options, "optimizer": options.get("optimizer", defaults.optimizer)}
        for name, budget in defaults.budget.items():
            brief[name] = min(options.get(name, budget), math.ceil(budget / TUNING_FOLDS))
        brief |= {"seed": self.seed, "callback": None}
        problems = map(search_on, data.without_each_fold())
        return weights, (p.weights(swarmkit.minimize(p, x0=p.x0, **brief).x) for p in problems)

    def _minimize(self, problem: Search, defaults: _Defaults, options: Options) -> Weights:
        """Run a search, and record it."""
        if not options.keys() & {"max_evals", "max_epochs", "max_time"}:
            options = {**defaults.budget, **options}
        options = {"optimizer": defaults.optimizer, "seed": self.seed, **options}
        self._record["manual_fun"] = float(problem.evaluate(problem.x0[None])[0])
        result = swarmkit.minimize(problem, x0=problem.x0, **options)
        self.seed, fields = result.seed, result.to_dict()
        self._record |= {name: fields[name] for name in _RESULT_FIELDS}
        self._record["optimizer"] = str(options["optimizer"])
        self._record["hooks"] = list(map(str, options["hooks"]))
        return problem.weights(result.x)


def _undone(task: Task) -> Step:
    source = " of rich" if task.has_pool else ""
    return attrs.evolve(task.untuned, name=f"starting weights{source} kept")


def _method(names: Sequence[str], tying: Tying | None, tied: bool) -> Method:
    """Typed forces are fitted, unless tied. Gap forces alone get the papers' swarm, unless told."""
    lists = [name.lower() for name in names]
    if tying == "manual" and lists == [SEARCH]:
        raise SwarmkitError("The forces 'search' have no manual weights. Use 'paper'.")
    if tied and (tying == "newton" or {"auto", SEARCH} & {*lists}):
        raise SwarmkitError(
            "Newton's method, and so the forces 'auto' and 'search', cannot have tied weights. "
            "Use 'rich' or 'paper'."
        )
    if lists == [SEARCH]:
        return "patterns"
    if tying == "manual":
        return "manual"
    if starting_weights(names).typed:
        return "swarm" if tied else "typed fit"
    return "gap fit" if tying == "newton" else "swarm"


def _metric(metric: Metric | None, method: Method, names: Sequence[str]) -> tuple[Metric, bool]:
    """The metric, and whether chunk F1 is a fair check of weights that were tuned on it."""
    usual: Metric = "log-loss"
    if method == "typed fit":
        usual = "chunk-f1"
    elif method in ("gap fit", "patterns"):
        if metric not in (None, usual):
            raise SwarmkitError("Newton's method fits gap forces by --metric log-loss only.")
    elif not starting_weights(names).typed:
        usual = "f1"
    return metric or usual, metric in (None, usual, "chunk-f1")


def _checked_size(size: int | None, method: Method, names: Sequence[str]) -> int | None:
    """The option `max_forces`, if it can be met."""
    if size is None:
        return None
    most = MOST_FORCES if method == "patterns" else MAX_FORCES
    if not isinstance(size, Integral) or not 1 <= size <= most:
        raise SwarmkitError(f"--max-forces takes 1 to {most} for these forces, not {size!r:.40}.")
    if size < (own := len(set(own_patterns(names)))):
        raise SwarmkitError(f"--max-forces is {size}, but your own {own} patterns are all kept.")
    if method not in ("typed fit", "patterns"):
        raise SwarmkitError(
            "--max-forces chooses among the forces 'auto' or 'rich', with fitted weights, or sets "
            "the number for 'search'."
        )
    return int(size)
