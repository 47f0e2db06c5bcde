"""A suite stands wherever a problem does, and brings its budget, instances and conventions."""

import importlib.metadata

import attrs
import numpy as np
import pytest

import swarmkit
from swarmkit import Suite
from swarmkit.study import Case, Results, Study, compare
from swarmkit.study._design.design import make_design


@attrs.frozen
class Raised(swarmkit.Problem):
    """Each instance has another optimal value."""

    dim: int = 2
    instance: int = 1

    @property
    def space(self):
        return swarmkit.Space([(-1, 1)] * self.dim)

    @property
    def optimum(self):
        return 100.0 * self.instance

    def evaluate(self, x):
        return (x**2).sum(-1) + self.optimum


SUITE = Suite({"small": Raised(2), "large": Raised(5, instance=3)}, 30, instances=True)


def manifest(problems, **settings):
    return make_design(Study(problems, {"a": "pso"}, **settings)).manifest


def test_each_seed_has_its_own_instance_and_optimum(project):
    study = Study(SUITE, {"a": "pso", "b": "random"}, seeds=[0, 4])
    results = study.run("out", workers=2, report=False)
    assert [run.optimum for run in results.runs] == [100, 500] * 2 + [300, 700] * 2
    assert [run.nfev for run in results.runs] == [60] * 4 + [150] * 4
    for run, row in zip(results.runs, project.rows(), strict=True):
        assert float(row["error"]) == run.error == pytest.approx((run.x**2).sum(), abs=1e-12)
    alone = swarmkit.minimize(Raised(5, 7), optimizer="pso", max_evals=150, seed=4)
    assert np.array_equal(results.runs[5].x, alone.x)
    assert results.summary("large", "a", "error")["maximum"] < 1
    assert attrs.evolve(study, seeds=5).run("out", workers=1, report=False).made == 12
    assert [float(row["error"]) for row in project.rows()] == [
        pytest.approx((run.x**2).sum(), abs=1e-12) for run in Results.read("out").runs
    ]
    fixed = attrs.evolve(study, problems=attrs.evolve(SUITE, instances=False))
    assert fixed.run("out", workers=1, report=False).made == 8


@pytest.mark.parametrize(
    ("limit", "budgets"),
    [
        ({}, [60, 150, None]),
        ({"evals_per_dim": 7}, [14, 35, 21]),
        ({"max_evals": 9}, [9, 9, 9]),
        ({"epochs": 9}, [None] * 3),
    ],
)
def test_a_suites_budget_gives_way_to_the_studys(limit, budgets):
    problems = manifest([SUITE, "sphere(dim=3)"], **limit).problems
    assert [problem.max_evals for problem in problems] == budgets


def test_a_suite_brings_the_fields_conventions_unless_others_are_chosen():
    chosen = manifest("classic", error_floor=0, correction="study")
    found = [
        (m.error_floor, m.correction) for m in (manifest("classic"), manifest("sphere"), chosen)
    ]
    assert found == [(1e-8, "problem"), (0, "study"), (0, "study")]


def test_members_keep_their_names_unless_those_clash():
    def names(problems):
        return [problem.name for problem in manifest(problems).problems]

    assert names([Suite({"ball": "sphere(dim=2)"}), "ackley"]) == ["ball", "ackley"]
    sizes = names({"{d}D": Case("classic(dim={d})", grid={"d": [2, 3]})})
    assert (len(sizes), sizes[0], sizes[12]) == (24, "2D/sphere", "3D/sphere")


def test_instances_that_do_not_exist_are_refused_before_any_run():
    with pytest.raises(swarmkit.SwarmkitError, match="needs a field called instance"):
        manifest(Suite({"vessel": "pressure-vessel"}, instances=True))
    pytest.importorskip("ioh")
    with pytest.raises(swarmkit.SwarmkitError, match=r"bbob-f1.*instance"):
        manifest("bbob-suite", seeds=[10**6])


def test_a_suite_in_a_file_and_in_the_shell_share_their_runs(project, cli):
    options = ["--seeds", 1, "--evals-per-dim", 10, "--out", "out", "--workers", 1, "--no-report"]
    done = cli("compare", "classic(dim=2)", "--optimizer", "pso", "--rival", "de", *options)
    assert "24 runs: 24 new" in done.stdout
    assert {row["nfev"] for row in project.rows()} == {"20"}
    project.file.write_text('problems = "classic(dim=2)"\nmax_evals = 5\nvariants.a = "de"')
    assert "12 runs: 0 new" in cli("study", "study.toml", *options).stdout


def test_further_optimisers_are_rivals_that_get_the_hook_if_they_can(tmp_path):
    options = {"seeds": 1, "epochs": 1, "out": tmp_path, "workers": 1, "report": False}
    results = compare(
        "sphere", "elitism", optimizer=["pso", "de", "adpso"], rivals="spso", **options
    )
    variants = ["pso", "pso + elitism", "de", "adpso", "adpso + elitism", "spso"]
    assert [run.variant for run in results.runs] == variants
    assert [each.baseline for each in results.comparisons()] == ["pso"] * 5
    assert "against pso + elitism" in str(results)
    with pytest.raises(swarmkit.SwarmkitError, match=r"de \+ elitism"):
        compare("sphere", "elitism", optimizer=["de", "pso"], **options)


@pytest.mark.parametrize(
    ("spec", "library"), [("cec2022(functions=[1])", "minionpy"), ("bbob(function=1)", "ioh")]
)
def test_the_record_has_the_library_that_computes_the_functions(spec, library):
    assert manifest(spec).sources[library] == importlib.metadata.version(library)
