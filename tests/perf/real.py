"""`auto` on families of real problems, beside the best peers for each, at equal budgets.

    pip install pygmo opfunu coco-experiment
    python tests/perf/real.py                                 every family
    python tests/perf/real.py noisy clusters --with auto --seeds 1 2 3 --cases

Every contender gets the bounds and any start. A local method starts again from a random point when
it ends. Every other problem of a family was kept aside while `auto` was tuned, and has a column of
its own. `--log FILE` keeps the runs, and makes only those that it lacks.
"""

import argparse
import contextlib
import functools
import json
import time
import warnings
from pathlib import Path

import numpy as np
import real_problems
from real_problems import EQUALITY_TOLERANCE
from scipy import optimize

import swarmkit

# Each family's figure, and its peers.
FAMILIES = {
    "regressions": ("share solved", ["nelder-mead", "l-bfgs-b", "least-squares"]),
    "tiny": ("share solved", ["nelder-mead"]),
    "large": ("decades gained", ["l-bfgs-b"]),
    "clusters": ("gap in %", ["basinhopping", "l-bfgs-b"]),
    "noisy": ("log10 of the regret", ["pycma", "pycma-4"]),
    "constrained": ("share solved", ["slsqp"]),
    "classics": ("share solved", ["dual-annealing", "scipy-de"]),
    "mixed": ("share of targets", ["pycma"]),
}


class Finished(Exception):
    """Ends a peer's run at the exact budget, or at the target."""


class Objective:
    """A case as a peer sees it. It counts the points, and keeps the best feasible one."""

    def __init__(self, case, seed):
        self.case, self.seed, self.rng = case, seed, np.random.default_rng(seed)
        self.lower, self.upper = case.bounds.T
        self.left, self.lowest, self.answer = case.budget, np.inf, None

    def many(self, points):
        case, points = self.case, np.array(points[: self.left], dtype=float)
        points[:, : case.integers] = np.rint(points[:, : case.integers])
        points = points.clip(self.lower, self.upper)
        values = np.fmin(case.function(points), 1e300)
        if case.noise:
            values = case.noise(values, self.rng)
        self.left -= len(points)
        for index in np.flatnonzero(values < self.lowest):
            if values[index] < self.lowest and is_feasible(case, points[index]):
                self.lowest, self.answer = values[index], points[index]
        if not self.left or (case.target is not None and self.lowest <= case.target):
            raise Finished
        return values

    def __call__(self, x):
        return self.many([x])[0]

    def with_gradient(self, x):
        """Take scipy's own forward differences, but in one batch, which is quicker."""
        steps = np.where(x + 1e-8 <= self.upper, 1e-8, -1e-8)
        values = self.many(np.vstack([x, x + np.diag(steps)]))
        return values[0], (values[1:] - values[0]) / steps

    def starts(self):
        if self.case.x0 is not None:
            yield self.case.x0
        while True:
            yield self.rng.uniform(self.lower, self.upper)


def is_feasible(case, x):
    if case.inequalities and not (case.inequalities(x[None]) <= 0).all():
        return False
    return not case.equalities or (abs(case.equalities(x[None])) <= EQUALITY_TOLERANCE).all()


def constraints_of(case, margin=0.0):
    kinds = {"ineq": case.inequalities, "eq": case.equalities}
    return [
        {"type": kind, "fun": lambda x, g=g, gap=margin * (kind == "ineq"): -g(x[None])[0] - gap}
        for kind, g in kinds.items()
        if g
    ]


def nelder_mead(f):
    options = {"xatol": 1e-12, "fatol": np.inf, "maxfev": 1000 * len(f.lower), "adaptive": True}
    for x0 in f.starts():
        optimize.minimize(f, x0, method="Nelder-Mead", bounds=f.case.bounds, options=options)


def l_bfgs_b(f):
    options = {"ftol": 1e-15, "gtol": 0} if f.case.x0 is not None else {}
    for x0 in f.starts():
        optimize.minimize(f.with_gradient, x0, jac=True, bounds=f.case.bounds, options=options)


def least_squares(f):
    """It alone sees the residuals."""

    def residuals(x):
        f(x)
        return f.case.residuals(x)

    for x0 in f.starts():
        with contextlib.suppress(ValueError):  # the residuals are not finite
            tight = dict.fromkeys(["ftol", "xtol", "gtol"], 1e-15)
            optimize.least_squares(residuals, x0, bounds=(f.lower, f.upper), **tight)


def basinhopping(f):
    local = {"method": "L-BFGS-B", "jac": True, "bounds": f.case.bounds}
    x0 = next(f.starts())
    optimize.basinhopping(f.with_gradient, x0, 10**6, minimizer_kwargs=local, rng=f.rng)


def slsqp(f):
    """The constraints cost nothing, and it aims a little inside the inequalities."""
    case, constraints = f.case, constraints_of(f.case, margin=1e-8)
    options = {"ftol": 1e-10, "maxiter": 200}
    for x0 in f.starts():
        optimize.minimize(
            f, x0, method="SLSQP", bounds=case.bounds, constraints=constraints, options=options
        )


def dual_annealing(f):
    optimize.dual_annealing(f, f.case.bounds, maxiter=10**6, rng=f.rng)


def scipy_de(f):
    while True:
        optimize.differential_evolution(f, f.case.bounds, rng=f.rng)


def pycma(f, multiple=1):
    """It doubles its population at each restart. Under noise, its answer is its mean."""
    import cma

    population = multiple * (4 + int(3 * np.log(len(f.lower))))
    margin = 0.499 * (np.arange(len(f.lower)) < f.case.integers)
    options = {
        "bounds": [f.lower - margin, f.upper + margin],
        "CMA_stds": f.upper - f.lower + 2 * margin,
        "integer_variables": list(range(f.case.integers)),
        "verbose": -9,
    }
    for restart, x0 in enumerate(f.starts()):
        more = {"popsize": population * 2**restart, "seed": 100 * f.seed + restart + 1}
        strategy = cma.CMAEvolutionStrategy(x0, 0.2, options | more)
        try:
            while f.case.noise or not strategy.stop():
                points = strategy.ask()
                strategy.tell(points, f.many(points).tolist())
        finally:
            if f.case.noise:
                f.answer = strategy.result.xfavorite


PEERS = {
    "nelder-mead": nelder_mead,
    "l-bfgs-b": l_bfgs_b,
    "least-squares": least_squares,
    "basinhopping": basinhopping,
    "slsqp": slsqp,
    "dual-annealing": dual_annealing,
    "scipy-de": scipy_de,
    "pycma": pycma,
    "pycma-4": functools.partial(pycma, multiple=4),
}


def run_ours(optimizer, case, seed):
    """It is not told of any noise."""
    rng = np.random.default_rng(seed)
    return swarmkit.minimize(
        (lambda x: case.noise(case.function(x), rng)) if case.noise else case.function,
        case.bounds.tolist(),
        x0=case.x0,
        optimizer=optimizer,
        vectorized=True,
        integrality=np.arange(len(case.bounds)) < case.integers,
        constraints=constraints_of(case),
        constraint_tolerance=EQUALITY_TOLERANCE,
        max_evals=case.budget,
        target=case.target,
        seed=seed,
    )


def score(contender, case, seed):
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        if contender in PEERS:
            objective = Objective(case, seed)
            with contextlib.suppress(Finished):
                PEERS[contender](objective)
            x = objective.answer
        else:
            x = run_ours(contender, case, seed).x
        usable = x is not None and is_feasible(case, x)
        return float(case.score(case.function(x[None])[0] if usable else np.inf))


def cases_of(family):
    """Return the cases, each with whether it was kept aside. Those of one problem go together."""
    cases = list(getattr(real_problems, family)())
    problems = list(dict.fromkeys(case.name.split(":")[0] for case in cases))
    return [(case, problems.index(case.name.split(":")[0]) % 2 == 1) for case in cases]


def show(label, cells):
    texts = [cell if isinstance(cell, str) else f"{cell:.3f}" for cell in cells]
    print(f"{label:<36}", *(f"{text:>14}" for text in texts), flush=True)


def table(family, given, known):
    figure, peers = FAMILIES[family]
    contenders, cases = given.contenders or ["auto", *peers], cases_of(family)
    show(f"{family}: {figure}", contenders)
    rows = []
    for case, _ in cases:
        keys = [[f"{family}|{case.name}|{c}|{seed}" for seed in given.seeds] for c in contenders]
        for contender, own in zip(contenders, keys, strict=True):
            for seed, key in zip(given.seeds, own, strict=True):
                if key not in known:
                    known[key] = score(contender, case, seed)
        if given.log:
            given.log.write_text(json.dumps(known))
        rows.append([np.mean([known[key] for key in own]) for own in keys])
        if given.cases:
            show(f"  {case.name}", rows[-1])
    aside = np.array([aside for _, aside in cases])
    for label, chosen in {"tuned on": ~aside, "kept aside": aside, "all": aside | ~aside}.items():
        if chosen.any():
            show(f"{label} ({chosen.sum()})", np.array(rows)[chosen].mean(0))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("families", nargs="*", metavar="FAMILY", default=list(FAMILIES))
    parser.add_argument("--with", dest="contenders", nargs="+", metavar="CONTENDER")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--cases", action="store_true", help="show each case")
    parser.add_argument("--log", type=Path, metavar="FILE")
    given = parser.parse_args()
    known = json.loads(given.log.read_text()) if given.log and given.log.exists() else {}
    for family in given.families:
        started = time.process_time()
        table(family, given, known)
        print(f"{time.process_time() - started:.0f} CPU-seconds\n")


if __name__ == "__main__":
    main()
