"""Generating plugins. tests/project/test_install.py installs two of the kinds with pip."""

import json
import os
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from swarmkit.cli._new_plugin import KINDS


@pytest.mark.parametrize("name", ["9lives", "my plugin", "numpy", "class", "nowhere/mine", "taken"])
def test_new_plugin_refuses_and_writes_nothing(cli, name):
    Path("taken").mkdir()
    Path("taken/notes.txt").write_text("mine")
    assert cli("new-plugin", name).returncode == 2
    assert sorted(Path().rglob("*")) == [Path("taken"), Path("taken/notes.txt")]


def test_an_unknown_kind_is_refused(cli):
    assert "Did you mean 'permutation'?" in cli("new-plugin", "mine", "--kind=permutations").stderr
    assert list(Path().iterdir()) == []


def test_the_default_is_a_problem_and_a_hook(cli):
    cli("new-plugin", "My_Idea")
    files = {str(file.as_posix()) for file in Path().rglob("*") if file.is_file()}
    source = ["__init__.py", "hook.py", "problem.py", "py.typed"]
    expected = ["README.md", "pyproject.toml", "tests/test_my_idea.py"]
    expected += [f"src/my_idea/{name}" for name in source]
    assert files == {f"My_Idea/{name}" for name in expected}


@pytest.mark.parametrize(
    ("record", "source"),
    [
        ({"url": "file:///a%20b", "dir_info": {"editable": True}}, "-e file:///a%20b"),
        ({"url": "file:///s", "vcs_info": {"vcs": "git", "commit_id": "0a"}}, "git+file:///s@0a"),
        (None, "PATH/TO/swarmkit"),
    ],
)
def test_the_readme_tells_pip_where_swarmkit_came_from(cli, monkeypatch, tmp_path, record, source):
    (info := tmp_path / "site" / "swarmkit_opt-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: swarmkit-opt\nVersion: 1\n")
    if record:
        (info / "direct_url.json").write_text(json.dumps(record))
    monkeypatch.syspath_prepend(info.parent)
    cli("new-plugin", "my-own")
    assert f'\npip install {source} -e ".[test]"\n' in Path("my-own/README.md").read_text()


def test_every_kind_passes_ruff(cli):
    pytest.importorskip("ruff")
    for kind in KINDS:
        cli("new-plugin", f"my-{kind}", "--kind", kind)
    for arguments in (["check", "--extend-select=E501,I"], ["format", "--diff"]):
        done = subprocess.run([sys.executable, "-m", "ruff", *arguments], capture_output=True)
        assert done.returncode == 0, done.stdout.decode()


def test_generated_packages_pass_their_tests_and_run_the_suggested_command(cli, tmp_path):
    """They are laid out as pip would, and share one process, since that is slow to start."""
    sources, commands = [], []
    for kind in ("pareto", "permutation", "binary"):
        advice = cli("new-plugin", f"my-{kind}", "--kind", kind).stdout
        commands.append([*shlex.split(advice.splitlines()[-1])[1:], "--max-evals=100"])
        project = tomllib.loads(Path(f"my-{kind}/pyproject.toml").read_text())["project"]
        ((name, module),) = project["entry-points"]["swarmkit"].items()
        sources.append(tmp_path / name / "src")
        (info := sources[-1] / f"{module}-1.dist-info").mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[swarmkit]\n{name} = {module}\n")
    script = f"""if True:
        import pytest, swarmkit.cli
        from swarmkit.testing._run_checks import RUN_CHECKS, TRAVEL, travel
        travellers = []  # one worker serves them all
        RUN_CHECKS[TRAVEL] = travellers.append
        pytest.main(["-q"])
        travel(*travellers)
        print([swarmkit.cli.main(each) for each in {commands}])
    """
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sources))}
    environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    done = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True
    )
    assert "\n7 passed" in done.stdout, done.stdout
    assert done.stdout.endswith("[0, 0, 0]\n"), done.stderr
