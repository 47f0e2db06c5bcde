"""`SearchCV` gives what scikit-learn's own searches give for the same candidates."""

import pickle

import numpy as np
import pytest
import scipy.stats
from joblib import parallel_config
from sklearn.base import BaseEstimator
from sklearn.datasets import load_iris
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, ShuffleSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from swarmkit import Choice, Integer, Real, SwarmkitError
from swarmkit_interop import SearchCV

X, Y = load_iris(return_X_y=True)
ONE_FOLD = [(np.arange(0, 150, 2), np.arange(1, 150, 2))]


class Bowl(BaseEstimator):
    """Scores best at a = 0.3, n = 7 and kind "good", and fails for a negative a."""

    def __init__(self, a=1.0, n=7, kind="good"):
        self.a, self.n, self.kind = a, n, kind

    def fit(self, x, y=None):
        if self.a < 0:
            raise ArithmeticError("a is negative")
        self.fitted_ = True
        return self

    def score(self, x, y=None):
        return -((self.a - 0.3) ** 2) - (self.n - 7) ** 2 / 100 - (self.kind != "good")


def fitted(space, estimator=None, **options):
    options = {"cv": ONE_FOLD, "seed": 0, "max_evals": 10} | options
    return SearchCV(estimator or Bowl(), space, **options).fit(X, Y)


def assert_same_as_a_grid(search, **options):
    grid = [{name: [value] for name, value in row.items()} for row in search.cv_results_["params"]]
    expected = GridSearchCV(search.estimator, grid, cv=search.cv, **options).fit(X, Y)
    assert search.cv_results_.keys() == expected.cv_results_.keys()
    for name, column in expected.cv_results_.items():
        assert len(search.cv_results_[name]) == len(column)
        if not name.endswith("_time"):
            np.testing.assert_array_equal(search.cv_results_[name], column, name)
    assert (search.best_params_, search.best_score_) == (
        expected.best_params_,
        expected.best_score_,
    )


@pytest.mark.filterwarnings("ignore")
def test_it_passes_the_estimator_checks():
    search = SearchCV(
        Ridge(), {"alpha": Real(0.1, 1)}, max_evals=2, cv=2, error_score="raise", seed=0
    )
    # scikit-learn expects its own searches to fail these.
    known = dict.fromkeys(
        ["check_supervised_y_2d", "check_requires_y_none"], "as RandomizedSearchCV"
    )
    results = check_estimator(search, expected_failed_checks=known)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize(
    "space",
    [
        {"a": Real(0, 2), "n": Integer(1, 20), "kind": Choice(["bad", "good"])},
        {"a": scipy.stats.uniform(0, 2), "n": scipy.stats.randint(1, 21), "kind": ["bad", "good"]},
        {"a": np.linspace(2, 0, 201), "n": range(1, 21)},
        [{"a": Real(0, 2), "kind": ["bad"]}, {"a": Real(0, 2), "n": Integer(1, 20)}],
    ],
)
def test_it_finds_an_optimum_that_random_candidates_would_miss(space):
    search = fitted(space, max_evals=30)
    assert search.best_score_ > -1e-4
    assert type(search.best_estimator_.n) is int
    assert len(search.cv_results_["params"]) == 30


def test_a_pipeline_with_several_metrics_and_jobs():
    pipeline = Pipeline([("scale", StandardScaler()), ("model", GaussianNB())])
    space = {"scale": [StandardScaler(), None], "model__var_smoothing": Real(1e-3, 9, log=True)}
    options = {"scoring": ["accuracy", "neg_log_loss"], "refit": "neg_log_loss"}
    with parallel_config("threading"):
        search = fitted(space, pipeline, cv=2, max_evals=5, n_jobs=2, batch=2, **options)
    assert len(search.cv_results_["params"]) == 5
    assert_same_as_a_grid(search, **options)
    assert np.mean(pickle.loads(pickle.dumps(search)).predict(X) == Y) > 0.9


def test_the_metric_of_refit_is_the_one_that_is_searched():
    scoring = {"a": lambda bowl, *_: bowl.a, "score": lambda bowl, *_: bowl.score(X)}
    search = fitted({"a": Real(0, 2)}, scoring=scoring, refit="score")
    assert search.best_params_["a"] == pytest.approx(0.3, abs=1e-3)


@pytest.mark.parametrize("error_score", [np.nan, -9])
@pytest.mark.filterwarnings("ignore:One or more of the test scores")
def test_candidates_that_fail_get_the_error_score(error_score):
    with pytest.warns(FitFailedWarning, match="a is negative"):
        search = fitted({"a": Real(-2, 1)}, error_score=error_score)
    assert len(search.cv_results_["params"]) == 10
    with pytest.warns(FitFailedWarning):
        assert_same_as_a_grid(search, error_score=error_score)


def test_scores_that_are_not_finite_are_warned_of_once():
    with pytest.warns(UserWarning, match="non-finite") as caught:
        fitted({"a": Real(0, 2)}, scoring=lambda bowl, *_: np.nan if bowl.a > 1 else bowl.a)
    assert len(caught) == 1


def test_failures_raise_if_asked_or_if_nothing_works():
    with pytest.raises(ArithmeticError):
        fitted({"a": Real(-2, 1)}, error_score="raise")
    with pytest.raises(ValueError, match="All the 10 fits failed"):
        fitted({"a": Real(-2, -1)})


def test_all_candidates_meet_the_same_folds():
    search = fitted({"a": Real(0, 1)}, cv=ShuffleSplit(1), scoring=lambda _, x, y: x.sum())
    assert len(set(search.cv_results_["mean_test_score"])) == 1


def test_groups_reach_the_splitter():
    search = SearchCV(Bowl(), {"a": [1]}, cv=GroupKFold(3), scoring=lambda _, x, y: np.ptp(y))
    assert search.fit(X, Y, groups=Y).best_score_ == 0


@pytest.mark.parametrize("batch", [1, 4])
def test_a_small_grid_is_tried_once(batch):
    search = fitted([{"a": [0, 1, 2], "kind": ["bad", "good"]}, {}], batch=batch)
    tried = search.cv_results_["params"]
    assert len(tried) == len(set(map(str, tried))) == 7


def test_a_seed_gives_one_result():
    first, again, other = (fitted({"a": Real(0, 2)}, max_evals=3, seed=n) for n in (1, 1, 2))
    assert first.cv_results_["params"] == again.cv_results_["params"] != other.cv_results_["params"]


def test_a_discrete_distribution_keeps_its_fractions():
    search = fitted({"a": scipy.stats.rv_discrete(values=([0.25, 0.5], [0.5, 0.5]))})
    assert sorted(search.cv_results_["param_a"]) == [0.25, 0.5]


@pytest.mark.parametrize("given", [0.5, "good", [], {1, 2}, scipy.stats.randint(5, 2)])
def test_a_parameter_without_a_range_is_named(given):
    with pytest.raises(SwarmkitError, match="The parameter 'a' needs"):
        fitted({"a": given})
