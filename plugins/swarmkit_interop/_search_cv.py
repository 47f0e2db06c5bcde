"""A search of an estimator's parameters, for scikit-learn."""

import numbers
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from sklearn.model_selection._search import BaseSearchCV
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval

import swarmkit
from swarmkit import Choice, Integer, Real, SwarmkitError

Params = dict[str, Any]
Results = dict[str, Any]

_QUANTILES = 1_000  # that stand for a distribution
# Of several spaces, all take turns for this share of the budget, and the best one gets the rest.
_SHARED = 0.6
_ALL_FAILED = re.compile(r"\s*All the \d+ fits failed")
_NOT_FINITE = r"One or more of the \w+ scores are non-finite"


class SearchCV(BaseSearchCV):  # type: ignore[misc]
    """Stands in for `RandomizedSearchCV`, and chooses each candidate by the scores so far.

    The other arguments, the methods and the attributes are those of `RandomizedSearchCV`.

    >>> from sklearn.datasets import load_iris
    >>> from sklearn.svm import SVC
    >>> search = SearchCV(SVC(), {"C": Real(1e-3, 1e3, log=True)}, max_evals=8, seed=0)
    >>> print(search.fit(*load_iris(return_X_y=True)).best_score_ > 0.97)
    True

    Args:
        estimator: Any estimator or pipeline.
        param_distributions: For each parameter, a variable such as `Real`, a list of options or a
            distribution of `scipy.stats`. A list of such dicts gives alternatives.
        max_evals: How many candidates to try, in place of `n_iter`.
        seed: In place of `random_state`.
        batch: How many candidates to fit at once. Raise it if `n_jobs` exceeds the folds.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **BaseSearchCV._parameter_constraints,
        "param_distributions": [Mapping, list],
        "max_evals": [Interval(numbers.Integral, 1, None, closed="left")],
        "seed": ["random_state"],
        "batch": [Interval(numbers.Integral, 1, None, closed="left")],
    }

    def __init__(
        self,
        estimator: Any,
        param_distributions: Mapping[str, Any] | list[Mapping[str, Any]],
        *,
        max_evals: int = 40,
        seed: Any = None,
        batch: int = 1,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: bool | str | Callable[[Results], int] = True,
        cv: Any = None,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        error_score: float | str = np.nan,
        return_train_score: bool = False,
    ) -> None:
        super().__init__(
            estimator,
            scoring=scoring,
            n_jobs=n_jobs,
            refit=refit,
            cv=cv,
            verbose=verbose,
            pre_dispatch=pre_dispatch,
            error_score=error_score,
            return_train_score=return_train_score,
        )
        self.param_distributions = param_distributions
        self.max_evals, self.seed, self.batch = max_evals, seed, batch

    def _run_search(self, evaluate_candidates: Callable[..., Results]) -> None:
        given, rng = self.param_distributions, check_random_state(self.seed)
        spaces = [given] if isinstance(given, Mapping) else given
        searches = [_Search(space, self.max_evals, rng) for space in spaces]
        scorer = _Scorer(evaluate_candidates, self._checked_cv_orig, self.refit, self.error_score)
        spent = 0
        while spent < self.max_evals and (left := [s for s in searches if not s.points.done]):
            if spent < _SHARED * self.max_evals:
                search = min(left, key=lambda each: each.spent)
            else:
                search = max(left, key=lambda each: each.best)
            spent += search.advance(min(self.batch, self.max_evals - spent), scorer)
        scorer.record_failures()


class _Search:
    """The search of one dict of parameters."""

    def __init__(self, space: Any, max_evals: int, rng: np.random.RandomState) -> None:
        if not isinstance(space, Mapping):
            raise SwarmkitError(f"param_distributions must hold dicts, not {space!r:.80}.")
        self._names, self.spent, self.best = list(space), 0, -np.inf
        self._options = {
            name: _options(name, given, rng)
            for name, given in space.items()
            if not isinstance(given, Real | Integer | Choice)
        }
        variables = {**space, **{name: _index(each) for name, each in self._options.items()}}
        self.points = swarmkit.AskTell(
            variables or {"the defaults": Choice([None])},
            maximize=True,
            max_evals=max_evals,
            asynchronous=True,
            cache=True,
            seed=rng.randint(np.iinfo(np.int32).max),
        )

    def advance(self, count: int, scorer: "_Scorer") -> int:
        """Try up to `count` candidates, and return how many there were."""
        candidates = [
            {name: point[name] for name in self._names}
            | {name: options[point[name]] for name, options in self._options.items()}
            for point in self.points.ask(count)
        ]
        scores = scorer.scores(candidates)
        self.points.tell(scores)
        self.spent += len(scores)
        self.best = np.fmax.reduce([self.best, *scores])
        return len(scores)


def _options(name: str, given: Any, rng: np.random.RandomState) -> list[Any]:
    """Return the values of a list, or the quantiles of a distribution. Numbers come sorted."""
    if hasattr(given, "ppf"):
        quantiles = np.unique(given.ppf((np.arange(_QUANTILES) + 0.5) / _QUANTILES))
        if not np.isfinite(quantiles).all():
            raise SwarmkitError(f"The parameter {name!r} needs a valid distribution.")
        whole = hasattr(given, "pmf") and not (quantiles % 1).any()
        options = quantiles.astype(int if whole else float).tolist()
    elif hasattr(given, "rvs"):
        options = [given.rvs(random_state=rng) for _ in range(_QUANTILES)]
    elif isinstance(given, Sequence | np.ndarray) and not isinstance(given, str) and len(given):
        options = list(Choice(given).options)  # which limits their number
    else:
        raise SwarmkitError(
            f"The parameter {name!r} needs a Real, an Integer or a Choice, a list of options or a "
            f"distribution of scipy.stats, not {given!r:.80}."
        )
    return sorted(options) if _are_numbers(options) else options


def _index(options: list[Any]) -> Integer | Choice:
    """Return the variable that picks an option. Neighbouring numbers are likely to score alike."""
    return Integer(0, len(options) - 1) if _are_numbers(options) else Choice(range(len(options)))


def _are_numbers(options: list[Any]) -> bool:
    return all(isinstance(option, numbers.Real) for option in options)


class _Scorer:
    """Has the base class score candidates, a few at a time, as if they had all come at once.

    It is also their splitter, since one that shuffles would give each call other folds.
    """

    def __init__(
        self, evaluate: Callable[..., Results], cv: Any, refit: object, error_score: float | str
    ) -> None:
        self._evaluate, self._cv, self._refit, self._error_score = evaluate, cv, refit, error_score
        self._folds: list[Any] = []
        self._failed: list[Params] = []
        self._results: Results = {}

    def split(self, *data: Any, **metadata: Any) -> list[Any]:
        self._folds = self._folds or list(self._cv.split(*data, **metadata))
        return self._folds

    def scores(self, candidates: list[Params]) -> list[float]:
        """Return the mean of `refit`'s metric or, if that names none, of the first."""
        try:
            self._results = self._evaluated(candidates)
        except ValueError as error:
            if self._error_score == "raise" or not _ALL_FAILED.match(str(error)):
                raise
            self._failed += candidates
            return [np.nan] * len(candidates)
        if (column := f"mean_test_{self._refit}") not in self._results:
            column = next(name for name in self._results if name.startswith("mean_test_"))
        return list(self._results[column][-len(candidates) :])

    def _evaluated(self, candidates: list[Params]) -> Results:
        """The base class would warn of one non-finite score again with each later candidate."""
        means = [column for name, column in self._results.items() if name.startswith("mean_t")]
        with warnings.catch_warnings():
            if not np.isfinite(means).all():
                warnings.filterwarnings("ignore", _NOT_FINITE)
            return self._evaluate(candidates, self)

    def record_failures(self) -> None:
        """Give the candidates that failed their rows in the results, and their warning.

        The base class records a call only if some fit succeeds. So they go again, together with
        a candidate that works, whose second row is then removed.
        """
        if not self._results:
            self._evaluate(self._failed, self)  # which raises the usual error
        elif self._failed:
            results = self._evaluate([*self._failed, self._results["params"][0]], self)
            for name, column in results.items():
                results[name] = column[:-1]
                if name.startswith("rank_"):
                    results[name] -= results[name] > column[-1]
