"""`OptunaSampler` beside optuna's TPE and GP samplers, tuning small scikit-learn models.

    python tests/perf/sampler.py --cache runs.json

It needs `pip install torch greenlet` for the GP sampler. Each seed splits the data anew, and all
samplers minimise the same loss on the held-out part. They are ranked within each task and seed.
Times are the CPU time of a study, less that of its models. `OptunaSampler` was designed on other
tasks, whose data were synthetic.
"""

import argparse
import itertools
import json
import time
import warnings
from pathlib import Path

import numpy as np
import optuna
from scipy.stats import rankdata
from sklearn import datasets, metrics
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesClassifier, GradientBoostingRegressor
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import ElasticNet, LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from swarmkit_interop import OptunaSampler

BUDGETS = 40, 100
TRAINING_ROWS, MOST_HELD_OUT = 200, 500
SAMPLERS = {
    "swarmkit": lambda seed: OptunaSampler(seed=seed),
    "tpe": lambda seed: optuna.samplers.TPESampler(seed=seed),
    "gp": lambda seed: optuna.samplers.GPSampler(seed=seed),
}


def svm(trial):
    return make_pipeline(
        PCA(trial.suggest_int("components", 2, 60), svd_solver="covariance_eigh"),
        SVC(
            C=trial.suggest_float("C", 1e-2, 1e4, log=True),
            gamma=trial.suggest_float("gamma", 1e-6, 1, log=True),
        ),
    )


def boosting(trial):
    return GradientBoostingRegressor(
        n_estimators=trial.suggest_int("trees", 5, 40),
        learning_rate=trial.suggest_float("rate", 0.01, 1, log=True),
        max_depth=trial.suggest_int("depth", 1, 6),
        min_samples_leaf=trial.suggest_int("leaf", 1, 50, log=True),
        subsample=trial.suggest_float("rows", 0.3, 1),
        max_features=trial.suggest_float("columns", 0.1, 1),
        random_state=0,
    )


def network(trial):
    return MLPClassifier(
        [trial.suggest_int("width", 8, 64, log=True)],
        activation=trial.suggest_categorical("activation", ["relu", "tanh", "logistic"]),
        alpha=trial.suggest_float("alpha", 1e-6, 10, log=True),
        batch_size=trial.suggest_int("batch", 32, 200, log=True),
        learning_rate_init=trial.suggest_float("rate", 1e-4, 1, log=True),
        beta_1=trial.suggest_float("beta", 0.5, 0.99),
        max_iter=10,
        random_state=0,
    )


def forest(trial):
    return ExtraTreesClassifier(
        10,
        criterion=trial.suggest_categorical("criterion", ["gini", "entropy"]),
        max_depth=trial.suggest_int("depth", 1, 16),
        max_features=trial.suggest_float("columns", 0.05, 1),
        min_samples_leaf=trial.suggest_int("leaf", 1, 30, log=True),
        ccp_alpha=trial.suggest_float("pruning", 1e-5, 0.1, log=True),
        random_state=0,
    )


def elastic_net(trial):
    return make_pipeline(
        PolynomialFeatures(include_bias=False),
        SelectKBest(f_regression, k=trial.suggest_int("features", 1, 65)),
        ElasticNet(
            trial.suggest_float("alpha", 1e-3, 100, log=True),
            l1_ratio=trial.suggest_float("l1", 0.01, 1),
        ),
    )


def any_classifier(trial):
    """A conditional space."""
    kind = trial.suggest_categorical("kind", ["logistic", "neighbours", "svm"])
    if kind == "logistic":
        return LogisticRegression(C=trial.suggest_float("logistic_C", 1e-4, 1e3, log=True))
    if kind == "neighbours":
        weights = trial.suggest_categorical("weights", ["uniform", "distance"])
        return KNeighborsClassifier(trial.suggest_int("k", 1, 50), weights=weights)
    options = {"kernel": trial.suggest_categorical("kernel", ["rbf", "poly"])}
    if options["kernel"] == "poly":
        options["degree"] = trial.suggest_int("degree", 2, 4)
        options["coef0"] = trial.suggest_float("coef0", 0, 2)
    options["gamma"] = trial.suggest_float("gamma", 1e-5, 1, log=True)
    return SVC(C=trial.suggest_float("C", 1e-2, 1e3, log=True), **options)


TASKS = [
    (svm, datasets.load_digits, "accuracy"),
    (boosting, datasets.load_diabetes, "neg_mean_squared_error"),
    (network, datasets.load_digits, "neg_log_loss"),
    (forest, datasets.load_breast_cancer, "neg_brier_score"),
    (elastic_net, datasets.load_diabetes, "neg_mean_squared_error"),
    (any_classifier, datasets.load_breast_cancer, "roc_auc"),
]


def run(sampler, model, load, scoring, seed):
    """Return the best loss at each budget, and the sampler's milliseconds for each trial."""
    x, y = load(return_X_y=True)
    held_out = min(len(x) - TRAINING_ROWS, MOST_HELD_OUT)
    train, test = train_test_split(
        np.arange(len(x)), train_size=TRAINING_ROWS, test_size=held_out, random_state=seed
    )
    x, scorer = StandardScaler().fit(x[train]).transform(x), metrics.get_scorer(scoring)
    study, seconds = optuna.create_study(sampler=SAMPLERS[sampler](seed)), 0.0
    for _ in range(BUDGETS[-1]):
        began = time.process_time()
        estimator = model(trial := study.ask())
        seconds += time.process_time() - began
        study.tell(trial, -scorer(estimator.fit(x[train], y[train]), x[test], y[test]))
    losses = [trial.value for trial in study.trials]
    return [*(min(losses[:budget]) for budget in BUDGETS), 1e3 * seconds / BUDGETS[-1]]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--with", dest="samplers", nargs="+", default=list(SAMPLERS))
    parser.add_argument("--cache", type=Path, help="a file that keeps the runs")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    runs = json.loads(given.cache.read_text()) if given.cache and given.cache.exists() else {}
    rows = []
    for seed, task, sampler in itertools.product(range(given.seeds), TASKS, given.samplers):
        if (key := f"{task[0].__name__} {seed} {sampler}") not in runs:
            with threadpool_limits(1):
                runs[key] = run(sampler, *task, seed)
            if given.cache:
                given.cache.write_text(json.dumps(runs))
        rows.append(runs[key])

    table = np.reshape(rows, (given.seeds, len(TASKS), len(given.samplers), -1))
    ranks = rankdata(table[..., :-1], axis=2)
    print(f"{'mean rank':24}", *(f"{name:>9}" for name in given.samplers))
    for column, budget in enumerate(BUDGETS):
        by_task = ranks[..., column].mean(0)
        lines = {task[0].__name__: row for task, row in zip(TASKS, by_task, strict=True)}
        for name, row in (lines | {"all": by_task.mean(0)}).items():
            print(f"{budget:3} {name:20}", *(f"{rank:9.2f}" for rank in row))
    print(f"{'ms a trial':24}", *(f"{ms:9.0f}" for ms in np.median(table[..., -1], axis=(0, 1))))


if __name__ == "__main__":
    main()
