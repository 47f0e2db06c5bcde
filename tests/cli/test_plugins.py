"""Finding, listing and checking plugins."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from swarmkit import load_registry

IDEA = '''
import attrs, swarmkit, swarmkit_pso

@attrs.frozen
class Damping(swarmkit_pso.SwarmHook):
    """Slow every particle."""
    factor: float = 0.9

    def adjust_velocity(self, run, swarm):
        swarm.velocity *= self.factor

def greet(name: str):
    """Say hello."""
    print("Hello", name)

@swarmkit.hookimpl
def swarmkit_register(registry):
    registry.add_hook("damping", Damping)
    registry.add_preset("damped", "adpso", ["damping(factor=0.5)"], summary="A slow swarm.")
    registry.add_command("greet", greet)
'''


def test_list_shows_packages_defaults_and_presets(cli):
    listed = cli("list").stdout
    for text in ["swarmkit_pso", "threshold=0.1, every=10", "pso + elitism + powell(every=50)"]:
        assert text in listed
    assert {"Problems", "Suites", "Optimizers", "Hooks", "Operators"} <= set(listed.splitlines())


@pytest.mark.parametrize(
    ("spec", "line"),
    [
        ("tsp(cities=8)", "Variables: Permutation(8)"),
        ("pressure-vessel", "Variables: 2 Integer, 2 Real"),
        ("dtlz2", "Objectives: min, min, min"),
        ("zdt", "Problems: zdt1, zdt2, zdt3, zdt4, zdt6"),
        ("swap", "swap: operator from swarmkit_discrete (swarmkit-opt)"),
    ],
)
def test_describe_shows_what_kind_a_component_is(cli, spec, line):
    assert line in cli("describe", spec).stdout.splitlines()


def test_describe_shows_what_an_optimiser_handles_with_its_hooks(cli):
    pso, mopso = (json.loads(cli("describe", name, "--json").stdout) for name in ("pso", "mopso"))
    assert "multi-objective" not in pso["traits"]["handles"]
    assert "multi-objective" in mopso["traits"]["handles"]


def test_describe_needs_no_option_that_is_required(cli):
    Path("idea.py").write_text(IDEA.replace(" = 0.9", ""))
    assert "(required)" in cli("describe", "damping", "--plugin", "idea.py").stdout
    assert cli("describe", "damping(factor=slow)", "--plugin", "idea.py").returncode == 2


def test_describe_shows_a_local_plugins_options(cli):
    Path("idea.py").write_text(IDEA)
    described = cli("describe", "damping", "--plugin", "idea.py").stdout
    for text in ["idea.py", "Slow every particle.", "factor", "0.9"]:
        assert text in described
    expansion = "clamp-velocity(fraction=0.2) + damping(factor=0.5)"
    assert expansion in cli("describe", "damped", "--plugin", "idea.py").stdout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_local_plugin_runs_and_adds_a_command(cli, encoding):
    Path("idea.py").write_text(IDEA, encoding, newline="\r\n")
    flags = [
        "sphere",
        "--plugin",
        "idea.py",
        "--epochs",
        "5",
        "--seed",
        "0",
        "--json",
        "--optimizer",
    ]
    preset = cli("run", *flags, "damped").stdout
    assert preset == cli("run", *flags, "adpso", "--hook=damping(factor=0.5)").stdout
    assert json.loads(preset)["fun"] != json.loads(cli("run", *flags, "adpso").stdout)["fun"]
    assert cli("--plugin", "idea.py", "greet", "you").stdout == "Hello you\n"


@pytest.mark.usefixtures("short_trials")
def test_check_reports_through_its_status(cli):
    Path("idea.py").write_text(IDEA)
    good = cli("check", "damping", "--plugin", "idea.py")
    assert (good.returncode, good.stdout.count("ok  ")) == (0, 7)
    Path("idea.py").write_text(IDEA.replace("*= self.factor", "-= swarm.velocity.mean()"))
    bad = cli("check", "damping", "--plugin", "idea.py")
    assert bad.returncode == 1
    assert "FAILED  alone and in a batch" in bad.stdout


def test_a_plugin_with_no_registration_is_told_what_it_needs(cli):
    Path("idea.py").write_text(IDEA.replace("@swarmkit.hookimpl", ""))
    assert "marked with @swarmkit.hookimpl" in cli("list", "--plugin", "idea.py").stderr


@pytest.fixture
def installed(tmp_path):
    """Lay out packages as pip would, and run the command line with them on its path."""

    def run(packages, *arguments, needs="swarmkit-opt>=0.1"):
        for name, source in packages.items():
            (tmp_path / f"{name}.py").write_text(source)
            (info := tmp_path / f"{name}-1.dist-info").mkdir(exist_ok=True)
            metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\nRequires-Dist: {needs}\n"
            (info / "METADATA").write_text(metadata)
            (info / "entry_points.txt").write_text(f"[swarmkit]\n{name} = {name}\n")
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        command = [sys.executable, "-m", "swarmkit", *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    return run


def test_a_broken_plugin_is_named_and_the_others_work(installed):
    packages = {"a_broken": "import no_such_module", "b_exits": "raise SystemExit", "c_fine": IDEA}
    done = installed(packages, "run", "sphere", "--optimizer=damped", "--epochs=1")
    assert done.returncode == 0
    for text in ["a_broken", "no_such_module", "b_exits"]:
        assert text in done.stderr


def test_help_lists_every_command_without_importing_plugins_that_have_none(installed):
    spy = "import atexit, sys; atexit.register(lambda: print(*sys.modules))\n"
    words = set(installed({"greeter": spy + IDEA}, "--help").stdout.split())
    assert {"greet", *(entry.name for entry in load_registry().entries("command"))} <= words
    assert not words & {"swarmkit_evolution", "swarmkit_benchmarks", "swarmkit._engine.engine"}


def test_a_name_claimed_twice_fails_only_when_used(installed):
    packages = {"first_plugin": IDEA, "second_plugin": IDEA}
    assert installed(packages, "run", "sphere", "--epochs=1").returncode == 0
    done = installed(packages, "run", "sphere", "--optimizer=pso", "--hook=damping")
    assert done.returncode == 2
    assert "claimed by first_plugin and by second_plugin" in done.stderr
    assert installed(packages, "second_plugin:greet", "you").stdout == "Hello you\n"
    assert "Write first_plugin:damping or second_plugin:damping." in done.stderr


def test_an_installed_plugins_names_leave_the_built_in_presets_working(installed):
    packages = {"claimant": IDEA.replace('add_hook("damping"', 'add_hook("powell"')}
    done = installed(packages, "describe", "spso")
    assert (done.returncode, done.stderr) == (0, "")
    assert "powell.every" in done.stdout


def test_a_plugin_that_requires_a_later_swarmkit_is_left_out(installed):
    done = installed({"early": IDEA}, "describe", "damping", needs="swarmkit_opt[fast]>=99")
    assert done.returncode == 2
    assert "needs another version of swarmkit (swarmkit_opt[fast]>=99)" in done.stderr


def test_a_plugin_may_use_swarmkit_while_it_is_imported(installed):
    source = 'import swarmkit; swarmkit.problem("sphere")' + IDEA
    done = installed({"eager": source}, "describe", "damping")
    assert (done.returncode, done.stderr) == (0, "")


def test_two_files_with_the_same_text_are_two_modules(cli):
    for name in ("a", "bbb"):
        Path(name).mkdir()
        Path(name, "f.py").write_text("def f(x): return len(__file__)")
    a, b = (
        cli("run", f"{n}/f.py:f", "--bounds=0:1", "--max-evals=1", "--json") for n in ("a", "bbb")
    )
    assert json.loads(b.stdout)["fun"] - json.loads(a.stdout)["fun"] == 2
