"""Our rivals beside their published figures, and what each difference from a source costs.

python tests/perf/sources.py published      about a minute
python tests/perf/sources.py differences    about two minutes; --only NAME picks some

The classes below put a source's rule in the place of ours.
"""

import argparse
import tempfile
from pathlib import Path
from unittest import mock

import attrs
import moocore
import numpy as np
from scipy.stats import mannwhitneyu

import swarmkit
import swarmkit_pareto
import swarmkit_pso
from swarmkit import Algorithm
from swarmkit.study import Study, Variant
from swarmkit_evolution import De, Lsrtde
from swarmkit_evolution import _de_lsrtde as lsrtde
from swarmkit_evolution._de_shade import Shade
from swarmkit_pareto import _variation as variation
from swarmkit_pso._pso import _worst

# Means and deviations. Liang et al. (2006), Table IV, has 30 runs, and the competition has 51.
CLPSO = {
    "sphere": (4.46e-14, 1.73e-14),
    "griewank": (3.14e-10, 4.64e-10),
    "rastrigin": (4.85e-10, 3.63e-10),
}
FIPS = {"sphere": (2.69e-12, 6.84e-13), "griewank": (1.16e-6, 1.87e-6), "rastrigin": (73.0, 12.4)}
JSO = {"cec2017-f10": (35.9, 55), "cec2017-f12": (2.66, 16.8)}
SEEDS = 15


@attrs.frozen
class BiasedStart(swarmkit_pso.SwarmHook):
    """Start in the lower 70% of each range, so that the optimum is not in the middle."""

    def shape_velocity(self, run, swarm, drawn):
        swarm.position = run.space.lower + 0.7 * (swarm.position - run.space.lower)


@attrs.frozen
class LearningAsPrinted(swarmkit_pso.ComprehensiveLearning):
    """Probabilities from 0.05 to 0.5, and a count of failures that an improvement resets."""

    def _probability(self, swarm):
        rise = np.expm1(np.linspace(0, 10, swarm.held.shape[1])) / np.expm1(10)
        return np.broadcast_to(0.05 + 0.45 * rise, swarm.held.shape)

    def after_move(self, run, swarm):
        super().after_move(run, swarm)
        self._failures(run)[swarm.improved] = 0


CLPSO_AS_PRINTED = Algorithm(
    "pso(particles=40, c1=1.49445, c2=0)",
    [LearningAsPrinted(gap=7), "linear-inertia(end=0.4)", "clamp-velocity", "skip-outside"],
)


@attrs.frozen
class AlwaysReplacing(swarmkit_pso.Pso):
    """An elitist trial that is no new best replaces the worst particle, even if it is worse."""

    def adopt(self, run, points, scores, where):
        swarm = run.recall(self, swarmkit_pso.Swarm)
        swarm.scores.value[where, _worst(swarm)[where]] = np.inf
        super().adopt(run, points, scores, where)


@attrs.define(eq=False)
class TerminalShade(Shade):
    """A memory of CR that reaches 0 stays there, and then gives exactly 0."""

    def _draw_settings(self, rng, progress):
        factor, crossover = super()._draw_settings(rng, progress)
        terminal = rng.choice(self.crossovers, len(factor)) == 0
        live = self.crossovers[self.crossovers > 0]
        if 0 < len(live) < len(self.crossovers):
            crossover = rng.normal(rng.choice(live, len(factor)), 0.1).clip(0, 1)
        return factor, np.where(terminal, 0, crossover)

    def _learn(self, factor, crossover, gains):
        terminal = self.crossovers == 0
        super()._learn(factor, crossover, gains)
        self.crossovers[terminal] = 0


@attrs.frozen
class TerminalDe(De):
    def _draw(self, box, rng, size, progress):
        return TerminalShade.of(box, rng, size, progress)


@attrs.define(eq=False)
class Excluding(lsrtde.Populations):
    """The elite is not at the parent's index, r1 not at the elite's, and r2 at neither."""

    def _mutants(self, box, rng, parents):
        size, x = len(parents), self.newest[parents]

        def other_than(draw, *taken):
            picks = draw()
            while (clash := np.any([picks == each for each in taken], axis=0)).any():
                picks[clash] = draw()[clash]
            return picks

        best = max(2, int(size * lsrtde.elite_share(self.success_rate)))
        ranked, chances = self.newest_scores.argsort(), np.exp(-3 * np.arange(size) / size)
        elite = other_than(lambda: rng.integers(best, size=size), parents)
        first = other_than(lambda: rng.choice(ranked, size, p=chances / chances.sum()), elite)
        second = other_than(lambda: rng.integers(size, size=size), elite, first)
        factor = rng.normal(lsrtde.mean_factor(self.success_rate), 0.02, (size, 1))
        mutant = x + factor * (self.top[elite] - x + self.newest[first] - self.top[second])
        inside = (box.lower <= mutant) & (mutant <= box.upper)
        return np.where(inside, mutant, box.uniform(rng, size))


@attrs.frozen
class ExcludingLsrtde(Lsrtde):
    def _draw(self, *arguments):
        return Excluding(*attrs.astuple(super()._draw(*arguments), recurse=False))


@attrs.frozen
class Omopso(swarmkit_pso.SwarmHook):
    """Random coefficients for each particle. A third mutate uniformly, and a third ever less."""

    def replace_velocity_update(self, run, swarm, guides):
        w, c1, c2, r1, r2 = run.random(self).uniform((5, swarm.held.shape[1], 1)).swapaxes(0, 1)
        swarm.velocity *= 0.1 + 0.4 * w
        swarm.velocity += (1.5 + c1 / 2) * r1 * (guides.own - swarm.position)
        swarm.velocity += (1.5 + c2 / 2) * r2 * (guides.social - swarm.position)

    def handle_boundary(self, run, swarm, outside):
        lower, upper, x = run.space.lower, run.space.upper, swarm.position
        chosen, way, size = run.random(self).uniform((3, *x.shape[1:])).swapaxes(0, 1)
        fading = 1 - size ** np.sqrt(1 - run.progress[:, None, None])
        steps = [(np.where(way < 0.5, lower, upper) - x) * fading, (size - 0.5) / 2]
        third = np.arange(x.shape[1])[:, None] % 3
        x += np.select([third == 0, third == 1], steps) * (chosen < 1 / run.space.dim)
        x.clip(lower, upper, out=x)


class RandomParents:
    def _fitness(self, members, ranks):
        return members.violation


@attrs.frozen
class RandomSmsEmoa(RandomParents, swarmkit_pareto.SmsEmoa):
    pass


@attrs.frozen
class PublishedNsga3(RandomParents, swarmkit_pareto.Nsga3):
    def step(self, run):
        with mock.patch.multiple(variation, _CROSSOVER_INDEX=30, _CROSSOVER_RATE=1):
            super().step(run)


def shifted(*names, dim):
    return [f"{name}(dim={dim}, shift=true)" for name in names]


ADPSO_HOOKS = ["evolutionary-states", "elitist-learning", "clamp-velocity"]
OMOPSO = Algorithm(
    "pso(particles=50)", ["pareto-guides", "clip-position(velocity_factor=-1)", Omopso()]
)
LIMITED_DATA_SPSO = "spso(every=1, hooks=[reinit-velocity(start=0)])"
CEC = [f"cec(year=2017, function={number}, dim=10)" for number in (5, 10)]
# Ours, the other reading, the problems and the budget.
DIFFERENCES = [
    ("bare-bones", "bare-bones(topology=global)", shifted("sphere", "rastrigin", dim=30), 60_000),
    ("hpso-tvac", "hpso-tvac(updating=deferred)", ["rastrigin"], 200_000),
    ("adpso", Algorithm(AlwaysReplacing(), ADPSO_HOOKS), ["rastrigin", "ackley"], 200_000),
    ("spso", LIMITED_DATA_SPSO, shifted("rosenbrock", "rastrigin", dim=10), 10_000),
    ("de", TerminalDe(), CEC, 100_000),
    ("lsrtde", ExcludingLsrtde(), CEC, 100_000),
    ("mopso", OMOPSO, ["zdt1", "dtlz2"], 10_000),
    ("nsga3", PublishedNsga3(), ["dtlz1", "dtlz2"], 10_000),
    ("sms-emoa", RandomSmsEmoa(children=1), ["zdt1", "dtlz2"], 2_000),
]


def row(*cells):
    print("|", " | ".join(c if isinstance(c, str) else f"{c:.3g}" for c in cells), "|", flush=True)


def beside(table, runs, problems, variants, **limits):
    """Make a study of the variants and a published table, and print its tests."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "published.csv")
        lines = [f"{name},{mean},{std},{runs}" for name, (mean, std) in table.items()]
        file.write_text("\n".join(["problem,mean error,std,runs", *lines]))
        variants = variants | {"published": Variant(published=file)}
        study = Study(problems, variants, seeds=runs, error_floor=1e-300, traces=False, **limits)
        results = study.run(Path(folder, "out"), workers=1, report=False)
        for test in results.comparisons(against="published"):
            cell = test.problem, test.variant
            errors = [run.error for run in results.runs if (run.problem, run.variant) == cell]
            ours = f"{np.mean(errors):.3g} ± {np.std(errors, ddof=1):.3g}"
            theirs = "{:.3g} ± {:.3g}".format(*table[test.problem])
            row(test.variant, test.problem, theirs, ours, np.median(errors), test.p, test.verdict)


def published(only):
    row("variant", "problem", "published", "ours", "our median", "p", "verdict")
    clpso = {"clpso": "clpso", "clpso as printed": CLPSO_AS_PRINTED}
    fips = {"fips": "pso(particles=40, topology=fully-informed-ring)"}
    for name, table, swarms in [("clpso", CLPSO, clpso), ("fips", FIPS, fips)]:
        if not only or name in only:
            variants = {label: Variant(swarm, [BiasedStart()]) for label, swarm in swarms.items()}
            beside(table, 30, list(table), variants, max_evals=200_000)
    if not only or "jso" in only:
        beside(JSO, 51, "cec2017(dim=10, functions=[10, 12])", {"jso": "jso"})


def quality(problem, result):
    """Return the error or, of a front, its hypervolume as a share of the true front's."""
    if not isinstance(result, swarmkit.Front):
        return result.fun - problem.optimum
    true = problem.reference_front()
    reference = true.max(0) + np.ptp(true, axis=0) / 10
    return result.hypervolume(reference) / moocore.hypervolume(true, ref=reference)


def differences(only):
    row("ours", "problem", "evaluations", "our median", "the other's", "p")
    for ours, other, problems, budget in DIFFERENCES:
        for spec in problems if not only or ours in only else ():
            problem, samples = swarmkit.problem(spec), []
            options = {"seeds": SEEDS, "max_evals": budget}
            if hasattr(problem, "reference_front"):
                options["objectives"] = problem.objectives
            for optimizer in (ours, other):
                results = swarmkit.repeat(problem, optimizer=optimizer, **options)
                samples.append([quality(problem, result) for result in results])
            row(ours, spec, f"{budget:,}", *np.median(samples, 1), mannwhitneyu(*samples).pvalue)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["published", "differences"])
    parser.add_argument("--only", nargs="+", metavar="NAME")
    given = parser.parse_args()
    {"published": published, "differences": differences}[given.table](given.only)
