"""Installing as a user does, outside the checkout. These tests download packages."""

import csv
import json
import os
import re
import shlex
import shutil
import subprocess
import sysconfig
import tarfile
import tomllib
import venv
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
# pip would otherwise fetch the same build tools for each package.
OWN_TOOLS = "--no-build-isolation", "--check-build-dependencies"


def run(*command, cwd=None):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pip_install(scripts, *arguments, cwd=None):
    run(scripts / "python", "-m", "pip", "install", "--no-compile", *arguments, cwd=cwd)


def needed(requirements, extras=()):
    """Yield the installed distributions that these requirements name, and all that those need."""
    for wanted in map(Requirement, requirements or ()):
        if not wanted.marker or any(wanted.marker.evaluate({"extra": e}) for e in ("", *extras)):
            yield (found := distribution(wanted.name))
            yield from needed(found.requires, wanted.extras)


@pytest.fixture(scope="module")
def tools(tmp_path_factory):
    """The programs of a fresh environment that has the build tools and the declared dependencies.

    It borrows the latter from this one, where they are unpacked and compiled.
    """
    folder, borrowed = tmp_path_factory.mktemp("environment"), tmp_path_factory.mktemp("borrowed")
    venv.create(folder, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", vars={"base": folder})
    Path(paths["purelib"], "borrowed.pth").write_text(str(borrowed))
    for each in needed(["pip", *PROJECT["project"]["dependencies"]]):
        for name in {file.parts[0] for file in each.files} - {"..", "__pycache__"}:
            if not (borrowed / name).exists():
                (borrowed / name).symlink_to(each.locate_file(name))
    tools = Path(paths["scripts"])
    pip_install(tools, *PROJECT["build-system"]["requires"])
    return tools


@pytest.fixture(scope="module")
def dist(tmp_path_factory, tools):
    """The source archive, and the wheel that pip builds from it, as it does to install one."""
    folder = tmp_path_factory.mktemp("dist")
    run(tools / "hatchling", "build", "--target=sdist", "--directory", folder, cwd=ROOT)
    (archive,) = folder.iterdir()
    options = *OWN_TOOLS, "--no-deps", "--no-cache-dir"
    run(tools / "python", "-m", "pip", "wheel", *options, archive, cwd=folder)
    return {file.suffix: file for file in folder.iterdir()}


@pytest.fixture(scope="module")
def scripts(tools, dist):
    """The programs of that environment, once it has the wheel and no extra."""
    pip_install(tools, dist[".whl"])
    return tools


def test_the_wheel_holds_typed_packages_and_nothing_else(dist):
    with zipfile.ZipFile(dist[".whl"]) as wheel:
        files = wheel.namelist()
    packages = {file.partition("/")[0] for file in files if ".dist-info" not in file}
    plugins = ["arg", "benchmarks", "combinatorial", "discrete", "evolution", "interop", "local"]
    plugins += ["pareto", "pso", "surrogate"]
    assert packages == {"swarmkit", *(f"swarmkit_{name}" for name in plugins)}
    assert {f"{package}/py.typed" for package in packages} <= set(files)


def test_a_generated_plugin_installs_passes_its_tests_and_runs_by_name(scripts, tmp_path):
    for name in ("problems.py", "plugins.py"):
        (tmp_path / name).write_text("raise SystemExit('a file of the user was imported')")
    run(scripts / "swarmkit", "new-plugin", "my-plugin", cwd=tmp_path)
    readme = (tmp_path / "my-plugin" / "README.md").read_text("utf-8")
    words = shlex.split(re.search("^pip install (.*)", readme, re.MULTILINE)[1])
    run(scripts / "python", "-m", "pip", "uninstall", "--yes", "swarmkit-opt")
    pip_install(scripts, *words, cwd=tmp_path / "my-plugin")
    assert "3 passed" in run(scripts / "pytest", cwd=tmp_path / "my-plugin")

    swarmkit = scripts / "python", "-m", "swarmkit"  # which puts the working folder on the path
    names = "my-plugin-problem", "--hook=my-plugin-hook", "--optimizer=adpso"
    result = json.loads(run(*swarmkit, "run", *names, "--seed=0", "--json", cwd=tmp_path))
    assert result["fun"] == pytest.approx(-50, abs=0.1)

    options = "--seeds=4", "--workers=2", "--out=results", "--no-report"
    run(*swarmkit, "compare", *names, *options, cwd=tmp_path)
    with (tmp_path / "results" / "runs.csv").open(encoding="utf-8-sig") as file:
        values = [float(row["fun"]) for row in csv.DictReader(file)]
    assert values == pytest.approx([-50] * 8, abs=1)


def test_the_wheel_of_a_generated_suite_carries_its_data(scripts, tmp_path):
    run(scripts / "swarmkit", "new-plugin", "my-suite", "--kind=suite", cwd=tmp_path)
    (tmp_path / "my-suite" / ".gitignore").write_text("*.csv\n")
    pip_install(scripts, *OWN_TOOLS, "./my-suite[test]", cwd=tmp_path)
    shutil.rmtree(tmp_path / "my-suite" / "src")
    assert "3 passed" in run(scripts / "pytest", cwd=tmp_path / "my-suite")


def test_the_readmes_first_command_prints_a_short_table_and_writes_a_report(scripts, tmp_path):
    readme = (ROOT / "README.md").read_text("utf-8")
    words = shlex.split(re.search(r"&& \.venv/bin/swarmkit (.*)", readme)[1])
    words[words.index("--seeds") + 1] = "8"  # the seeds take most of the time
    lines = run(scripts / "swarmkit", *words, cwd=tmp_path).splitlines()
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 80
    assert not any(re.search("---|–|nan|inf", line) for line in lines)
    assert sum(line.startswith(("  spso ", "  adpso ")) for line in lines) == 9
    assert (tmp_path / lines[-1].split()[-1]).read_text("utf-8").count("<figure>") > 9


def git_url(archive, folder):
    if not shutil.which("git"):
        pytest.skip("needs git")
    with tarfile.open(archive) as source:
        source.extractall(folder, filter="data")
    (tree,) = folder.iterdir()
    author = "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"
    for command in (["init"], ["add", "."], [*author, "commit", "-m", "Source"]):
        run("git", *command, cwd=tree)
    return f"git+{tree.as_uri()}"


def test_a_chunker_is_trained_after_an_install_from_git(dist, scripts, tmp_path):
    url = git_url(dist[".gz"], tmp_path)
    pip_install(scripts, *OWN_TOOLS, "--force-reinstall", "--no-deps", url)
    train = "arg", "train", "--sentences=15", "--max-evals=100", "--out=model.json"
    assert "F1" in run(scripts / "swarmkit", *train, cwd=tmp_path)
    assert json.loads((tmp_path / "model.json").read_text("utf-8"))
