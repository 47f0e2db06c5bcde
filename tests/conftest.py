import functools
import gc
import importlib.util
import itertools
import os
import signal
import subprocess
from pathlib import Path

# The tests run side by side, so more threads for each would only compete. Without cached bytecode,
# each process that a test starts would compile the project again.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

import numpy as np
import pytest
from hypothesis import settings

from swarmkit import _sources, load_registry
from swarmkit._api.compatibility import _able
from swarmkit._compiled import switch
from swarmkit.cli import main
from swarmkit.testing import _kit

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# No test should pay for loading numba by chance. `SWARMKIT_FAST=on pytest` runs all with it.
os.environ.setdefault("SWARMKIT_FAST", "off")

# A shell's background job ignores Ctrl-C, and so would the processes that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

ROOT = Path(__file__).parent.parent
NUMBERS = itertools.count()


@pytest.fixture
def tmp_path(tmp_path_factory):
    """An empty folder that, unlike pytest's own, has no neighbours up to three levels above.

    A `Command` links to each of those in every evaluation, and other tests leave thousands.
    """
    name = f"test_{next(NUMBERS)}"
    folder = tmp_path_factory.getbasetemp() / name / "a" / "b" / name
    folder.mkdir(parents=True)
    return folder


@pytest.fixture(scope="session", autouse=True)
def no_waiting_for_the_disk():
    """Only a power cut would show the difference, and the tests save many thousands of files."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", os.fstat)
        yield


@pytest.fixture(scope="session", autouse=True)
def each_file_stands_alone():
    """pytest makes a package of all the tests, which a study would read for each of its parts."""
    files_of = _sources._files_of
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_sources, "_files_of", lambda name: [] if name == "tests" else files_of(name))
        yield


@pytest.fixture(scope="session")
def data():
    """The folder of public corpora, which are not ours to distribute."""
    folder = Path(os.environ.get("SWARMKIT_DATA", ROOT.parent / "shared" / "data"))
    if not (folder / "conll2000").is_dir():
        pytest.skip("the public corpora were not found; set SWARMKIT_DATA to their folder")
    return folder


@functools.cache
def registered(kind):
    return [entry.name for entry in load_registry().entries(kind)]


@functools.cache
def optimizers_for(need):
    """Return our own optimisers. Those of other libraries have their tests in tests/interop."""
    registry = load_registry()
    hurried = {"spso": "spso(every=5)"}  # so that a short run reaches its local search
    return [
        pytest.param(hurried.get(name, name), id=name)
        for name in _able({need}, registry)
        if not registry.find("optimizer", name).answers_to(f"swarmkit_interop:{name}")
    ]


def pytest_generate_tests(metafunc):
    """Run a test once for each registered name, if it takes any_problem, any_hook and so on."""
    names = {
        "any_problem": lambda: registered("problem"),
        "any_hook": lambda: registered("hook"),
        "any_optimizer": lambda: optimizers_for("single-objective"),
        "any_pareto_optimizer": lambda: optimizers_for("multi-objective"),
    }
    for fixture in sorted(names.keys() & metafunc.fixturenames):
        metafunc.parametrize(fixture, names[fixture]())


def pytest_collection_modifyitems(items):
    """Install first: a worker that took over some of those tests would have to install again."""
    items.sort(key=lambda item: item.path.name != "test_install.py")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Skip what needs a package that has no wheel for this platform."""
    report = yield
    for module, package in (("minionpy", "minionpy"), ("pycrfsuite", "python-crfsuite")):
        if report.failed and not importlib.util.find_spec(module):
            output = report.longreprtext + report.capstdout + report.capstderr
            if f"the package {package}" in output:
                report.outcome, report.longrepr = "skipped", (str(item.path), 0, f"needs {package}")
    return report


def pytest_collection_finish():
    """Spare the garbage collector from going through all the modules and tests again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main(list(map(str, arguments)))
        return subprocess.CompletedProcess(arguments, status, *capsys.readouterr())

    return run


@pytest.fixture
def short_trials(monkeypatch):
    """Give the conformance kit small budgets."""
    for budget, evals in {
        "_HOOK_EVALS": 203,
        "_OPTIMIZER_EVALS": 203,
        "_OPERATOR_EVALS": 103,
        "_PROBLEM_EVALS": 60,
    }.items():
        monkeypatch.setattr(_kit, budget, evals)


class Kernels:
    """Turns the compiled kernels on and off."""

    def turn(self, on):
        switch.on, switch.setting = on, "on" if on else "off"

    def compare(self, work):
        """Assert that the arrays which `work` returns have the same bits either way."""
        self.turn(False)
        expected, spent = work(), switch.spent
        self.turn(True)
        for found, wanted in zip(work(), expected, strict=True):
            np.testing.assert_array_equal(found, wanted, strict=True)
            assert found.tobytes() == wanted.tobytes()
        assert switch.spent == spent > 0, "the definitions must run the first time, and only then"


@pytest.fixture
def kernels(monkeypatch):
    pytest.importorskip("numba")
    monkeypatch.setattr(switch, "__dict__", vars(switch) | {"spent": 0.0, "is_automatic": True})
    return Kernels()
