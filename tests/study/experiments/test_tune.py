import json
import re

import attrs
import numpy as np
import pytest

import swarmkit
from swarmkit.cli._main import main
from swarmkit.study import Case, Results, tune
from swarmkit.study._experiments.tune import Template

QUICK = {"trials": 10, "tuning_seeds": 2, "seeds": 8, "epochs": 5, "workers": 1, "report": False}
SPEED = {"optimizer": "pso", "hooks": "limit-speed(speed={k})", "ranges": {"k": (0.1, 1)}}


@attrs.frozen
class Numbered(swarmkit.Problem):
    instance: int = 1
    space = swarmkit.Space([(-1, 1)] * 2)

    def evaluate(self, x):
        return np.abs(x).sum(-1)

    def figures(self, x):
        return {"instance": self.instance}


def test_tuning_finds_an_inertia_that_beats_the_default_on_new_runs(tmp_path):
    options = QUICK | {"trials": 30, "tuning_seeds": 4, "seeds": 12, "epochs": 30}
    call = {"optimizer": "pso(inertia={w})", "ranges": {"w": (0, 1.5)}, "out": tmp_path}
    tuning = tune("sphere(dim=3, shift=true)", **call, **options)
    assert tuning.values["w"] < 0.6
    assert tuning.variant.optimizer == f"pso(inertia={tuning.values['w']})"
    (comparison,) = tuning.results.comparisons()
    assert (comparison.baseline, comparison.verdict) == ("pso", "better")
    rows = (tmp_path / "tuning" / "trials.csv").read_text().splitlines()
    assert rows[:2] == ["w,mean rank", f"{tuning.values['w']},{tuning.trials[0].rank}"]

    again = tune("sphere(dim=3, shift=true)", **call, **options)
    assert (again.trials, again.results.made) == (tuning.trials, 0)


@pytest.mark.parametrize(
    "problem",
    [
        Numbered(),
        swarmkit.Suite({"only": Numbered()}),
        swarmkit.Suite({"only": Numbered()}, instances=True),
    ],
)
def test_no_seed_or_instance_serves_both_to_tune_and_to_test(problem, tmp_path):
    seeds = [*range(7), 10_000]
    tested = tune(problem, **SPEED, out=tmp_path, **QUICK | {"seeds": seeds}).results.runs
    tuned = Results.read(tmp_path / "tuning").runs
    assert {run.seed for run in tested} == set(seeds)
    assert {run.seed for run in tuned} == {10_001, 10_002}
    met = [{run.figures["instance"] for run in runs} for runs in (tested, tuned)]
    assert met[0].isdisjoint(met[1])


def test_a_target_is_not_held_against_an_instance_with_another_optimum(tmp_path):
    problem = swarmkit.problem("bbob(function=3, dim=2)")
    options = QUICK | {"trials": 1, "seeds": 1, "target": problem.optimum + 1}
    tuning = tune(problem, **SPEED, out=tmp_path, **options)
    assert Results.read(tmp_path / "tuning").runs[0].optimum > options["target"]
    assert tuning.results._data.manifest.problems[0].target == options["target"]


def test_the_command_takes_every_kind_of_range_and_other_problems_to_test(tmp_path, capsys):
    words = ["tune", "sphere(dim=2)", "--test", "ackley(dim=2)", "--rival", "random", "--json"]
    words += ["--optimizer", "pso(particles={n}, topology={t})", "--hook", "limit-speed(speed={k})"]
    words += ["--range", "n=4:9:int", "--range", "t=ring,grid", "--range", "k=0.01:1:log"]
    words += ["--trials=10", "--tuning-seeds=2", "--seeds=8", "--max-evals=40", "--workers=1"]
    assert main(words) == 0
    found = json.loads(capsys.readouterr().out)
    values = found["values"]
    assert found["optimizer"] == f"pso(particles={values['n']}, topology={values['t']})"
    assert values["n"] in range(4, 10)
    assert [(each["problem"], each["baseline"]) for each in found["comparisons"]] == [
        ("ackley(dim=2)", other) for other in ("pso + limit-speed", "pso", "random")
    ]


def test_refused_values_lose_and_are_reported(tmp_path):
    call = SPEED | {"ranges": {"k": swarmkit.Choice([0.5, -1, 0.2])}}
    with pytest.warns(UserWarning, match=r"1 of 3 trials failed.*speed=-1"):
        tuning = tune("sphere(dim=2)", **call, out=tmp_path, **QUICK | {"trials": 40})
    assert tuning.trials[-1].values == {"k": -1}
    rows = (tmp_path / "tuning" / "trials.csv").read_text().splitlines()
    assert (rows[0], rows[-1]) == ("k,mean rank,failed_runs", "-1,3.0,2")


def test_a_failed_trial_ranks_below_an_infeasible_one(project):
    case = Case(lambda x: swarmkit.Outcome(x[0], constraints=[1.0]), (0, 1))
    call = {"hooks": "{hook}", "ranges": {"hook": swarmkit.Choice(["broken(always=true)", ""])}}
    with pytest.warns(UserWarning, match="1 of 2 trials failed"):
        tuning = tune({"p": case}, **call, out="out", plugins="idea.py", **QUICK)
    assert [(trial.rank, trial.failed) for trial in tuning.trials] == [(1, 0), (2, 2)]


def test_of_trials_that_solve_a_problem_the_faster_wins(tmp_path):
    call = {"optimizer": "cmaes(population={n})", "ranges": {"n": swarmkit.Choice([40, 6])}}
    options = QUICK | {"epochs": None, "max_evals": 2500, "seeds": 1}
    tuning = tune("sphere(dim=2)", **call, out=tmp_path, **options)
    assert max(run.fun for run in Results.read(tmp_path / "tuning").runs) < 1e-8
    assert [(trial.values["n"], trial.rank) for trial in tuning.trials] == [(6, 1), (40, 2)]


def test_someone_elses_list_of_trials_is_kept(tmp_path):
    (listing := tmp_path / "tuning" / "trials.csv").parent.mkdir()
    listing.write_text("patient,dose")
    with pytest.raises(swarmkit.SwarmkitError, match="Will not replace"):
        tune("sphere(dim=2)", **SPEED, out=tmp_path, **QUICK)
    assert listing.read_text() == "patient,dose"


def test_values_are_rounded_within_their_range():
    ranges = {"a": (0.99991, 0.99999), "b": swarmkit.Real(1e-9, 1, log=True), "c": (0, 0.99999)}
    template = Template.of(("pso(inertia={a}, c1={b}, c2={c})",), ranges)
    rounded = template.rounded({"a": 0.9999512345678, "b": 1.234567e-7, "c": 0.99998})
    assert rounded == {"a": 0.99995123, "b": 1.235e-7, "c": 0.99999}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ranges": {}}, "Give 1 to 20 ranges"),
        ({"ranges": {"j": (0, 1)}}, "{k} has no range"),
        ({"ranges": {"k": (0, 1), "j": (0, 1)}}, "no spec has {j}"),
        ({"ranges": {"k": (1, 0)}}, "The ranges"),
        ({"ranges": {"k": (0, None)}}, "The ranges"),
        ({"ranges": {"k": (-2, -1)}}, "trials failed"),
        ({"hooks": "limit-speed(sped={k})"}, "Did you mean 'speed'"),
        ({"hooks": "powell(every={k})", "ranges": {"k": (1, 50)}}, "whole number"),
        ({"rivals": "nothing"}, "nothing"),
        ({"test": "nowhere"}, "nowhere"),
        ({"trials": 1_001}, "the limit is 1,000"),
        ({"seed": -1}, "seed"),
        ({"epoch": 3}, "Did you mean 'epochs'"),
    ],
)
def test_mistakes_are_refused_before_any_run(options, message, tmp_path):
    with pytest.raises(swarmkit.SwarmkitError, match=re.escape(message)):
        tune("sphere(dim=2)", out=tmp_path, **SPEED | QUICK | options)
    assert not list(tmp_path.rglob("*.sqlite"))


@pytest.mark.parametrize("ranges", [["k"], ["k=1"], ["k=a:b"], ["k=0:1:cubic"], ["k=0:1", "k=1:2"]])
def test_a_malformed_range_is_refused(ranges, capsys):
    flags = [f"--range={each}" for each in ranges]
    assert main(["tune", "sphere", "--hook", "limit-speed(speed={k})", *flags]) == 2
    assert re.match("Error: (Write a range as|There are two ranges)", capsys.readouterr().err)
