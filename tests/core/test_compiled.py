"""When kernels are used, and their cache. Each test compiles at most a line of a plugin's."""

import copy
import importlib
import os
import subprocess
import sys

import numpy as np
import pytest

import swarmkit
from swarmkit import _compiled

numba = pytest.importorskip("numba")

PLUGIN = """
import swarmkit

@swarmkit.compiled("{name}_kernels")
def which(x):
    return 0 * x
"""
# Unlike a real kernel, this one can be told from its definition.
KERNELS = "def which(x):\n    return x\n"


@pytest.fixture
def switch(monkeypatch):
    """The process's switch, as at its start."""
    monkeypatch.setattr(_compiled.switch, "__dict__", vars(_compiled.Switch()))
    monkeypatch.delenv("SWARMKIT_FAST")
    return _compiled.switch


@pytest.fixture
def name(tmp_path, monkeypatch):
    """The name of a plugin that has one kernel."""
    name = tmp_path.name
    (tmp_path / f"{name}.py").write_text(PLUGIN.format(name=name))
    (tmp_path / f"{name}_kernels.py").write_text(KERNELS)
    monkeypatch.syspath_prepend(tmp_path)
    return name


@pytest.fixture
def loads(switch, monkeypatch):
    """A list of the times that numba was asked for. Each definition takes a millisecond."""
    asked, clock = [], iter(range(10**9))
    monkeypatch.setattr(_compiled, "_has_numba", lambda: asked.append(switch.spent) or False)
    monkeypatch.setattr(_compiled, "perf_counter", lambda: next(clock) / 1000)
    return asked


def fly(**options):
    return swarmkit.minimize("sphere(dim=2)", optimizer="pso", seed=0, **options)


def test_a_small_run_does_not_load_numba(loads):
    fly(max_epochs=75)
    assert not loads


def test_small_runs_add_up(loads):
    for _ in range(4):
        fly(max_epochs=75)
    assert loads


def test_a_long_run_loads_it_early(loads):
    fly(max_epochs=400)
    assert loads[0] < _compiled.BREAK_EVEN_SECONDS / 5


def test_the_seeds_that_wait_for_a_later_batch_count(loads):
    swarmkit.repeat("sphere(dim=1600)", optimizer="pso", seeds=8, max_epochs=40)
    assert loads[0] < _compiled.BREAK_EVEN_SECONDS / 5


def test_a_run_that_may_end_at_any_time_waits_until_it_has_done_the_work(loads):
    fly(max_epochs=400, target=-1)
    assert loads[0] >= _compiled.BREAK_EVEN_SECONDS


def test_a_run_against_the_clock_never_stops_to_load_it(loads):
    fly(max_epochs=400, max_time=100)
    assert not loads


def test_the_setting(loads, monkeypatch, switch):
    monkeypatch.setenv("SWARMKIT_FAST", " Off")
    fly(max_epochs=400)
    assert not loads
    for setting, message in (("on", r"swarmkit-opt\[fast\]"), ("yes", "auto, on or off")):
        vars(switch).pop("setting")
        monkeypatch.setenv("SWARMKIT_FAST", setting)
        with pytest.raises(swarmkit.SwarmkitError, match=message):
            fly(max_epochs=1)


def test_a_plugin_changes_over(name, switch):
    which = importlib.import_module(name).which
    assert which(7) == 0
    switch.consider(foreseen=100)
    assert which(7) == 7


@pytest.mark.parametrize("home", ["writable", "read-only"])
def test_a_read_only_install(home, name, switch, tmp_path, monkeypatch):
    # Permissions do not bind root, but nobody can make a folder where a file is.
    (tmp_path / "__pycache__").touch()
    if home == "read-only":
        (tmp_path / "cache").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    switch.on = True
    assert importlib.import_module(name).which(7) == 7
    assert any(tmp_path.rglob("*.nbc")) == (home == "writable")


def test_a_damaged_cache_costs_only_speed(name, switch, tmp_path):
    switch.on = True
    plugin = importlib.import_module(name)
    plugin.which(7)
    next(tmp_path.rglob("*.nbc")).write_bytes(b"")
    with pytest.warns(UserWarning, match="numpy runs in place"):
        assert importlib.reload(plugin).which(7) == 0


def test_workers_that_compile_at_the_same_moment_keep_each_others_work(name, switch, tmp_path):
    script = (
        f"import numba, {name}, swarmkit._compiled as c; c.switch.on = True; "
        f"numba.njit(lambda: 0)(); print(flush=True); assert {name}.which(eval(input()))"
    )
    numbers = 7, 0.5
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    options = {"cwd": tmp_path, "env": os.environ | {"SWARMKIT_FAST": "on"}, **pipes}
    workers = [subprocess.Popen([sys.executable, "-c", script], **options) for _ in numbers]
    for worker in workers:
        worker.stdout.readline()
    for worker, number in zip(workers, numbers, strict=True):
        print(number, file=worker.stdin, flush=True)
    for worker in workers:
        worker.communicate()
        assert worker.returncode == 0

    kernel = _compiled._compile(f"{name}_kernels", "which")
    assert tuple(map(kernel, numbers)) == numbers
    assert (kernel.stats.cache_hits.total(), kernel.stats.cache_misses.total()) == (2, 0)


def test_draws_are_numpys_own(kernels):
    def draws():
        rngs = [np.random.Generator(np.random.SFC64(seed)) for seed in range(3)]
        stream = swarmkit.Stream(rngs, np.array([True, False, True]))
        where = np.array([[True, True], [True, False], [False, False]])
        first = stream.uniform((2, 5)), stream.uniform(3, where=where), stream.uniform((0,))
        half_a_word = rngs[0].integers(9)
        copied = copy.deepcopy(stream).uniform(4)
        return *first, half_a_word, copied, stream.uniform(4), rngs[0].integers(9, size=3)

    kernels.compare(draws)


@pytest.mark.parametrize("stopped", [0, 1])
def test_many_runs_draw_numpys_own_too(stopped, kernels):
    def draws():
        rngs = [np.random.Generator(np.random.SFC64(seed)) for seed in range(37)]
        stream = swarmkit.Stream(rngs, np.arange(37) >= stopped)
        places = np.ones((37, 2), dtype=bool), np.eye(37, 2, dtype=bool), np.zeros(37, dtype=bool)
        some = [stream.uniform(19, where=where) for where in places]
        return *some, *map(stream.uniform, [(), 15, 16, (7, 9)]), rngs[-1].random(3)

    kernels.compare(draws)
