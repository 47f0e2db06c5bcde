"""The same runs, whoever makes them and whatever gets in the way."""

import os
import random
import signal
import subprocess
import warnings
from concurrent.futures import ThreadPoolExecutor

import attrs
import numpy as np
import pytest

import swarmkit
from swarmkit.study import Case, Results, Study, Variant, compare
from swarmkit.study._execution import batch
from swarmkit_pso import LimitSpeed, Pso

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


def test_each_run_is_the_one_that_minimize_gives(project):
    results = project.run()
    rows = project.rows()
    assert len(rows) == len(results.runs) == results.made == 2 * 3 * 7
    for run, row in list(zip(results.runs, rows, strict=True))[::5]:
        hooks = [] if run.variant == "plain" else [run.variant.replace("damped", "damping")]
        alone = swarmkit.minimize(
            run.problem,
            optimizer="adpso(particles=7)",
            hooks=hooks,
            plugins=["idea.py"],
            max_epochs=12,
            seed=run.seed,
        )
        assert (run.fun, run.figures) == (alone.fun, alone.figures)
        assert np.array_equal(run.x, alone.x)
        assert (row["problem"], row["variant"]) == (run.problem, run.variant)
        assert float(row["fun"]) == alone.fun
        numbers = [int(row[name]) for name in ("seed", "nfev", "best_epoch")]
        assert numbers == [alone.seed, alone.nfev, alone.best_epoch]


def test_slow_batches_are_cut_up_and_give_the_same_file(project, monkeypatch):
    project.edit("study.toml", "particles=7", "particles=6")
    expected, sizes = project.unbroken(), []
    for name in ("_TRIAL_SECONDS", "BATCH_SECONDS", "EPOCH_SECONDS"):
        monkeypatch.setattr(batch, name, 1e-9)
    job = batch.Job
    monkeypatch.setattr(
        batch, "Job", lambda plan, seeds: sizes.append(len(seeds)) or job(plan, seeds)
    )
    project.run()
    assert sizes[:3] == [7, 1, 1]
    assert project.csv() == expected


@posix
@pytest.mark.parametrize("ending", ["kill -9", "Ctrl-C"])
def test_a_stopped_study_goes_on_where_it_was(project, ending):
    project.add_gate()
    project.edit("study.toml", "seeds = 7", "seeds = 7\nalpha = 0.2")
    process = project.start("--workers", 2)
    workers = project.at_gate(2)
    if ending == "kill -9":
        project.wait_until(lambda: len(Results.read("out").runs) == 42)  # a thread stores them
        process.kill()
    else:
        os.killpg(process.pid, signal.SIGINT)
    errors = process.communicate()[1]
    if ending == "Ctrl-C":
        assert process.returncode == 130
        assert errors.startswith("Stopped.")
        assert errors.count("\n") == 1
    project.wait_until(lambda: not any(map(project.alive, workers)))

    partial = Results.read("out")
    assert len(partial.runs) == 42
    assert "14 of 56 runs are not made yet" in partial.warnings[0]
    project.open_gate()
    assert project.run().made == 14
    assert project.csv() == project.unbroken()


@posix
def test_two_workers_give_the_same_file_though_one_is_killed(project):
    project.add_gate()
    with ThreadPoolExecutor() as background:
        results = background.submit(project.run, workers=2)
        os.kill(project.at_gate()[0], signal.SIGKILL)
        project.open_gate()
    assert not results.result().failures
    assert project.csv() == project.unbroken()


def test_too_few_seeds_are_said_first_and_a_second_study_waits_its_turn(project):
    project.add_gate()
    first = project.start("--workers", 1)
    assert "too few seeds for any difference to show: use at least 8" in first.stderr.readline()
    project.at_gate()
    project.edit("study.toml", "seeds = 7", "seeds = 8")
    said = []
    with warnings.catch_warnings(action="always"):
        warnings.showwarning = lambda text, *_: (said.append(str(text)), project.open_gate())
        assert project.run().made == 8
    assert said[0].startswith("Another study is using")
    output, errors = first.communicate()
    assert "56 runs: 56 new" in output
    assert "too few" not in errors
    assert project.csv() == project.unbroken()


def test_a_failing_variant_is_recorded_and_the_rest_finish(project, cli):
    expected = project.unbroken()
    project.add_variant("bad", "broken(always=true)")
    done = cli("study", "study.toml", "--out", "out", "--workers", 1, "--no-report")
    assert done.returncode == 1
    assert "bad failed on near(file=number.txt) in 7 of 7 runs" in done.stderr
    assert "ZeroDivisionError: <b>no luck</b> (idea.py, line " in done.stderr
    assert project.csv() == expected
    assert [row["variant"] for row in project.rows(name="failures.csv")] == ["bad"] * 14

    project.edit("study.toml", "broken(always=true)", "damping(factor=0.1)")
    assert project.run().made == 14
    assert not (project.folder / "out" / "failures.csv").exists()


@pytest.mark.parametrize(("crash", "workers"), [("false", 1), ("true", 2)])
def test_one_seeds_failure_spares_the_others_in_its_batch(project, crash, workers):
    def fails(seed):
        try:
            swarmkit.minimize("sphere", hooks="broken", plugins="idea.py", max_evals=1, seed=seed)
        except ZeroDivisionError:
            return True
        return False

    unlucky, lucky = next(filter(fails, range(99))), next(s for s in range(99) if not fails(s))
    variants = {"plain": "pso", "risky": Variant("pso", [f"broken(crash={crash})"])}
    study = Study("sphere", variants, seeds=[unlucky, lucky], epochs=2, plugins="idea.py")
    with pytest.warns(UserWarning, match="1 of 4 runs failed"):
        results = study.run("out", workers=workers, report=False)
    (failure,) = results.failures
    assert (failure.variant, failure.seed) == ("risky", unlucky)
    assert ("process died" in failure.error) == (crash == "true")
    assert [run.seed for run in results.runs] == [unlucky, lucky, lucky]


def test_a_hook_that_suits_only_single_runs_is_run_so_with_a_warning(project):
    project.edit("idea.py", "swarm.velocity *= self.factor", "float(run.nfev.item())")
    with pytest.warns(UserWarning, match="failed together but not one at a time.*ValueError"):
        assert project.run().made == 42


def test_a_batch_never_has_as_many_runs_as_a_strangers_hook_sees_particles(project):
    project.edit("idea.py", "swarm.velocity *= self.factor", "assert run.size != 7")
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Some runs failed")
        assert project.run().made == 42


SCRIPT = """
import functools, sys
import attrs, threadpoolctl
import swarmkit, swarmkit_pso
from swarmkit.study import compare

print("script started")
FACTOR = 0.5

class Bowl(swarmkit.Problem):
    @functools.cached_property
    def space(self):
        return swarmkit.Space([(-1, 1)] * 2)

    def evaluate(self, x):
        return (x**2).sum(-1)

    def figures(self, x):
        return {"threads": max([1, *(p["num_threads"] for p in threadpoolctl.threadpool_info())])}

@attrs.frozen
class Mine(swarmkit_pso.SwarmHook):
    def adjust_velocity(self, run, swarm):
        swarm.velocity *= FACTOR

results = compare(Bowl(), Mine(), out="out", seeds=6, epochs=5, workers=WORKERS, report=False)
print(results.made, {run.figures["threads"] for run in results.runs})
"""


def test_a_script_needs_no_guard_and_is_resumed_until_its_code_changes(project):
    def run(script, workers):
        (project.folder / "script.py").write_text(script.replace("WORKERS", str(workers)))
        process = project.python("script.py", env=os.environ | {"OPENBLAS_NUM_THREADS": "2"})
        output, errors = process.communicate()
        assert (process.returncode, errors) == (0, "")
        return output

    assert run(SCRIPT, 2) == "script started\n12 {1.0}\n"
    assert run(SCRIPT.replace("seeds=6", "seeds=7"), 1) == "script started\n2 {1.0}\n"
    assert run(SCRIPT.replace("FACTOR = 0.5", "FACTOR = 0.6"), 1) == "script started\n6 {1.0}\n"


THREADS = """
import swarmkit, threadpoolctl
from swarmkit.study import Case, Study

def threads(x):
    import scipy.linalg
    return max(library["num_threads"] for library in threadpoolctl.threadpool_info())

study = Study(Case(threads, (0, 1), reference=[0]), {"a": "random"}, seeds=1, max_evals=1)
results = study.run("out", workers=1, report=False)
print(results.runs[0].fun, results._data.problems["threads"].reference["fun"], threads(0))
"""


def test_a_blas_that_is_loaded_late_has_one_thread_too(project):
    process = project.python("-c", THREADS, env=os.environ | {"OPENBLAS_NUM_THREADS": "2"})
    assert process.communicate()[0] == f"1.0 1.0 {min(os.cpu_count(), 2)}\n"


def test_objects_and_specs_share_their_runs(project):
    options = {"out": "out", "seeds": 3, "epochs": 4, "workers": 1, "report": False}
    by_spec = compare("sphere(dim=2)", "limit-speed(speed=0.3)", optimizer="pso", **options)
    by_object = compare(
        swarmkit.problem("sphere(dim=2)"), LimitSpeed(0.3), optimizer=Pso(), **options
    )
    assert (by_spec.made, by_object.made) == (6, 0)
    assert by_object.runs[-1].variant == "Pso + LimitSpeed(speed=0.3)"


@pytest.mark.filterwarnings("ignore:parabola holds or uses")
def test_what_cannot_travel_is_refused_but_runs_in_one_process(project):
    unpicklable = (number for number in range(3))
    case = Case(lambda x: x[0] ** 2 + (unpicklable is None), [(-1, 1)])
    study = Study({"parabola": case}, {"pso": "pso"}, seeds=2, epochs=3)
    with pytest.raises(swarmkit.SwarmkitError, match=r"cannot be sent to a worker.*one worker"):
        study.run("out", workers=2)
    assert study.run("out", workers=1, report=False).made == 2


def test_an_infeasible_point_is_no_success(project):
    @attrs.frozen
    class Impossible(swarmkit.Problem):
        space = swarmkit.Space([(0, 1)])

        def evaluate(self, x):
            return x[:, 0]

        def constraints(self, x):
            return x + 1

    results = Study(Impossible(), {"pso": "pso"}, seeds=2, epochs=3, target=5).run("out", workers=1)
    assert results.summary("Impossible", "pso")["minimum"] == np.inf
    assert "2 runs found no feasible" in results.warnings[0]
    assert "| 5 | 0% |" in (project.folder / "out" / "tables.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("blocker", "out", "cause"),
    [
        ("file", "file", "is a file"),
        ("file", "file/out", "Cannot make the folder"),
        ("out/report.html/file", "out", "report.html: it is a folder"),
        ("out/plots", "out", "there is no folder"),
    ],
)
def test_an_unwritable_folder_is_refused_before_any_run(project, cli, blocker, out, cause):
    project.add_gate()
    project.open_gate()
    (project.folder / blocker).parent.mkdir(parents=True, exist_ok=True)
    (project.folder / blocker).touch()
    done = cli("study", "study.toml", "--out", out, "--workers", 1)
    assert done.returncode == 2
    assert cause in done.stderr
    assert not list(project.gate.glob("*.pid"))


@posix
def test_a_full_disk_loses_nothing_stored(project, finished):
    import resource

    before, size = project.csv(), (project.folder / "out" / "study.sqlite").stat().st_size
    project.edit("study.toml", "seeds = 7", "seeds = 20")
    process = project.start(
        "--workers", 1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    )
    errors = process.communicate()[1]
    assert process.returncode == 2
    assert errors.startswith("Error: Cannot use out/study.sqlite")
    assert errors.count("\n") == 1
    assert project.csv() == before
    assert project.run().made == 6 * 13
    assert project.csv() == project.unbroken()


@posix
def test_a_closed_pipe_loses_nothing(project):
    project.edit("study.toml", "seeds = 7", "seeds = 8")
    reader, writer = os.pipe()
    os.close(reader)
    process = project.start("--workers", 1, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert process.communicate()[1] == ""
    assert project.csv() == project.unbroken()


def test_a_curve_starts_when_a_function_first_reports_a_feasible_point(tmp_path):
    def wall(x):
        return swarmkit.Outcome(x[0], constraints=[0.97 - x[0]])

    study = Study({"wall": Case(wall, (0, 1))}, {"a": "pso(particles=3)"}, seeds=4, epochs=30)
    curves = study.run(tmp_path, workers=1, report=False).curves("wall", "a").values()
    assert all(curve.value.min() >= 0.97 - 1e-8 for curve in curves)
    assert max(curve.nfev[0] for curve in curves) > 3


@pytest.mark.parametrize("variable", [swarmkit.Permutation(5), swarmkit.Binary(5)])
def test_orderings_and_subsets_come_back_as_ints(variable, tmp_path):
    def cost(x):
        return np.array([3.0, 1, 4, 1, 5])[x] @ np.arange(5)

    start = range(5) if isinstance(variable, swarmkit.Permutation) else [0] * 5
    case = Case(cost, variable, reference=list(start))
    study = Study({"p": case}, {"a": "random", "b": "pso"}, seeds=2, max_evals=20)
    results = study.run(tmp_path, workers=1, report=False)
    assert not results.failures
    assert [cost(run.x) for run in results.runs] == [run.fun for run in results.runs]
    assert f" {cost(np.array(start)):g} " in str(results).partition("against the reference")[2]


def test_each_run_has_draws_of_its_own_which_its_seed_fixes(tmp_path):
    rng = np.random.default_rng(0)
    sources = {
        "own": rng.random,
        "numpy": lambda: np.random.rand(),  # noqa: NPY002
        "Python": lambda: random.random(),
    }
    cases = {name: Case(lambda x, f=draw: f(), (0, 1)) for name, draw in sources.items()}
    study = Study(cases, {"a": "random", "b": "pso"}, seeds=3, max_evals=5)

    def values(study, out, workers):
        runs = study.run(tmp_path / out, workers=workers, report=False).runs
        return {(run.problem, run.variant, run.seed): run.fun for run in runs}

    before = rng.bit_generator.state, random.getstate()
    here = values(study, "here", 1)
    assert (rng.bit_generator.state, random.getstate()) == before
    assert len(set(here.values())) == 18
    assert values(study, "workers", 2) == here
    assert values(attrs.evolve(study, seeds=[2]), "alone", 1).items() <= here.items()


def test_data_that_are_drawn_on_first_use_are_the_same_in_all_workers(tmp_path):
    class Level:
        def __init__(self):
            self.rng, self.level = np.random.default_rng(0), None

        def __call__(self, x):
            self.level = self.level or self.rng.random()
            return self.level

    study = Study({"level": Case(Level(), (0, 1))}, {"a": "random"}, seeds=4, max_evals=2)
    assert {run.fun for run in study.run(tmp_path, workers=2, report=False).runs} == {Level()(0)}


def test_a_report_stays_only_as_long_as_it_is_about_the_stored_runs(tmp_path):
    def files():
        return {file.name for file in tmp_path.rglob("*") if file.is_file()} - {".lock"}

    study = Study("sphere(dim=2)", {"a": "random"}, seeds=1, max_evals=5)
    study.run(tmp_path, workers=1)
    (tmp_path / "plots" / "1-mine.svg").touch()
    written = files()
    study.run(tmp_path, workers=1, report=False)
    assert files() == written > {"report.html", "tables.md", "tables.tex"}
    (tmp_path / "tables.md").write_text("My own tables")
    attrs.evolve(study, seeds=2).run(tmp_path, workers=1, report=False)
    assert files() == {"study.sqlite", "runs.csv", "references.bib", "tables.md", "1-mine.svg"}
