"""Each rival beside an independent implementation, on the same problems and budget.

pip install minionpy pymetaheuristic starpso
python tests/perf/rivals.py peers    about a minute; --only NAME picks some
"""

import argparse
import contextlib
import io
import logging
import math

import numpy as np
from scipy.stats import mannwhitneyu

import swarmkit

SEEDS, DIM = 15, 10
# Problems by name, with the budget for each. These stop while the errors still tell of the speed.
SHIFTED = {
    name: (f"{name}(dim={DIM}, shift=true)", 20_000)
    for name in ("sphere", "rosenbrock", "rastrigin")
}
# For the peer that takes up to a millisecond an evaluation.
SHORT = {name: (SHIFTED[name][0], 4_000) for name in ("sphere", "rastrigin")}
CEC = {f"CEC 2017 f{n}": (f"cec(year=2017, function={n}, dim={DIM})", 100_000) for n in (5, 10, 16)}


class Counted:
    """A problem's errors for a peer, and the least of those within the budget."""

    def __init__(self, problem, budget):
        self.problem, self.left, self.best = problem, budget, math.inf
        self.budget, self.lower, self.upper = budget, problem.space.lower, problem.space.upper

    def __call__(self, points):
        errors = self.problem.evaluate(np.atleast_2d(points)) - self.problem.optimum
        self.best = errors[: max(self.left, 0)].min(initial=self.best)
        self.left -= len(errors)
        return errors.tolist()


def minion(name, **options):
    def run(f, seed):
        import minionpy

        bounds = list(zip(f.lower, f.upper, strict=True))
        settings = options | {"x_tol": -1.0}  # never stop early
        getattr(minionpy, name)(
            f, bounds, maxevals=f.budget, seed=seed, options=settings
        ).optimize()
        return f.best

    return run


def starpso(f, seed):
    from star_pso.engines.bare_bones_pso import BareBonesPSO
    from star_pso.engines.generic_pso import RunConfig
    from star_pso.population.particle import Particle
    from star_pso.population.swarm import Swarm
    from star_pso.utils.auxiliary import cost_function

    BareBonesPSO.set_seed(seed)
    start = np.random.default_rng(seed).uniform(f.lower, f.upper, (20, DIM))
    swarm = BareBonesPSO(
        f.lower,
        f.upper,
        initial_swarm=Swarm([Particle(x) for x in start]),
        obj_func=cost_function(lambda x, **_: f(x)[0], minimize=True),
    )
    swarm.run(RunConfig(max_it=f.budget // 20))
    return f.best


def pymetaheuristic(f, seed):
    from pymetaheuristic import create_optimizer

    engine = create_optimizer(
        "cso",
        target_function=lambda x: f(x)[0],
        min_values=f.lower.tolist(),
        max_values=f.upper.tolist(),
        max_steps=f.budget,
        seed=seed,
        population_size=100,
        phi=0.1,
    )
    state = engine.initialize()  # its own loop spends most of the time on statistics
    while f.left > 0:
        state = engine.step(state)
    return f.best


def pairings():
    """Yield our spec, the peer's name, the peer, and the problems."""
    pull = 0.5 + math.log(2)
    peer = minion(
        "SPSO2011",
        population_size=40,
        inertia_weight=1 / (2 * math.log(2)),
        cognitive_coefficient=pull,
        social_coefficient=pull,
        informant_degree=4,
    )
    yield "spso2011", "minionpy", peer, SHIFTED
    # Minion's version has a constant inertia, and no last phase as one swarm.
    peer = minion(
        "DMSPSO",
        population_size=30,
        subswarm_count=10,
        inertia_weight=0.7,
        cognitive_coefficient=1.49445,
        local_coefficient=1.49445,
        global_coefficient=0.0,
    )
    yield "dms-pso(start=0.7, end=0.7, until=1)", "minionpy", peer, SHIFTED
    yield "bare-bones(topology=global)", "starpso", starpso, SHIFTED
    yield "cso(phi=0.1)", "pymetaheuristic", pymetaheuristic, SHORT
    yield "jso", "minionpy", minion("jSO"), SHIFTED | CEC
    yield "lsrtde", "minionpy", minion("LSRTDE"), SHIFTED | CEC


def peers(only):
    print("| ours | peer | problem | our median | the peer's | p |\n|---|---|---|--:|--:|--:|")
    for spec, source, peer, problems in pairings():
        if only and spec.partition("(")[0] not in only:
            continue
        for name, (problem, budget) in problems.items():
            problem = swarmkit.problem(problem)
            results = swarmkit.repeat(problem, optimizer=spec, seeds=SEEDS, max_evals=budget)
            ours = [result.fun - problem.optimum for result in results]
            with contextlib.redirect_stdout(io.StringIO()):  # some peers talk
                theirs = [peer(Counted(problem, budget), seed + 1) for seed in range(SEEDS)]
            figures = np.median(ours), np.median(theirs), mannwhitneyu(ours, theirs).pvalue
            cells = [f"`{spec}`", source, name, *(f"{figure:.2g}" for figure in figures)]
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["peers"])
    parser.add_argument("--only", nargs="+", metavar="NAME")
    given = parser.parse_args()
    logging.disable()
    peers(given.only)
