"""A run whose caller owns the loop."""

import contextlib
import copy
import gc
import math
import os
import pickle
import random
import sys
import threading
import weakref

import attrs
import numpy as np
import pytest

import swarmkit
from swarmkit import AskTell, SwarmkitError
from swarmkit._backends.table import POINT, VALUE
from swarmkit._checkpoint.file import read_archive
from swarmkit.testing._trial import same

BOUNDS = [(-3, 3)] * 3


def finish(search, f):
    while not search.done:
        search.tell([f(x) for x in search.ask()])
    return search.result


def test_ask_and_tell_equal_minimize(any_run, bumpy):
    options = any_run | {"x0": [1, 1, 1]}
    expected = swarmkit.minimize(bumpy, BOUNDS, **options)
    assert same(finish(AskTell(BOUNDS, **options), bumpy), expected)


def test_a_search_reopens_between_ask_and_tell(any_run, bumpy, tmp_path):
    any_run["max_evals"] //= 2  # each turn saves a file
    search, turns = AskTell(BOUNDS, checkpoint=tmp_path / "run.npz", **any_run), 0
    while not search.done:
        points, turns = search.ask(), turns + 1
        if math.isqrt(turns) ** 2 == turns:  # often in a run of few turns, and seldom in a long one
            search = AskTell(BOUNDS, checkpoint=tmp_path / "run.npz", **any_run)
            assert np.array_equal(search.ask(), points)
        search.tell([bumpy(x) for x in points])
    assert same(search.result, swarmkit.minimize(bumpy, BOUNDS, **any_run))


def test_named_variables_are_asked_as_dicts():
    bounds = {"n": swarmkit.Integer(1, 9), "kind": swarmkit.Choice(["a", "b"])}
    search = AskTell(bounds, maximize=True, max_evals=200, seed=0)
    result = finish(search, lambda point: point["n"] + (point["kind"] == "b"))
    assert (result.params, result.fun) == ({"n": 9, "kind": "b"}, 10)


def test_a_wrong_tell_can_be_put_right():
    search = AskTell(BOUNDS, optimizer="pso", max_epochs=0)
    with pytest.raises(SwarmkitError, match=r"expected shape \(20,\), received shape \(2,\)"):
        search.tell([1, 2])
    search.tell(range(20))
    assert search.result.fun == 0
    with pytest.raises(SwarmkitError, match="is done"):
        search.ask()


def test_an_abandoned_search_ends_its_thread():
    before = set(threading.enumerate())
    search = AskTell(BOUNDS)
    (thread,) = set(threading.enumerate()) - before
    del search
    gc.collect()
    thread.join(60)
    assert not thread.is_alive()


def test_the_result_so_far_covers_what_was_told():
    search = AskTell(BOUNDS, optimizer="pso")
    search.tell(np.arange(len(search.ask())) + 5)
    result = search.result
    assert (result.nit, result.history.tolist(), result.history_nfev.tolist()) == (0, [5], [20])
    with pytest.raises(SwarmkitError, match="Ask before each tell"):
        search.tell(range(20))


@contextlib.contextmanager
def ctrl_c_at(moments):
    """Raise KeyboardInterrupt between two of swarmkit's bytecodes, as a signal does."""
    countdown = next(moments)

    def trace(frame, event, argument):
        nonlocal countdown
        frame.f_trace_opcodes = True
        countdown -= event == "opcode"
        if countdown == 0:
            raise KeyboardInterrupt
        return trace

    before = sys.gettrace()
    sys.settrace(lambda frame, *_: trace if "swarmkit" in frame.f_globals["__name__"] else None)
    try:
        with contextlib.suppress(KeyboardInterrupt):
            yield
    finally:
        sys.settrace(before)


@pytest.mark.parametrize("then", ["asks again", "tells again", "reopens"])
@pytest.mark.parametrize("optimizer", ["auto", "adpso"])
def test_ctrl_c_at_any_moment_leaves_the_unbroken_run(bumpy, tmp_path, optimizer, then):
    options = {"optimizer": optimizer, "max_evals": 400, "seed": 0}
    file = {"checkpoint": tmp_path / "run.npz"} if then == "reopens" else {}
    rng, interruptions = random.Random(0), 0
    moments = (rng.randrange(1, 2_500) for _ in range(2_000))
    search = AskTell(BOUNDS, **options, **file)
    while not search.done:
        values, interruptions = None, interruptions + 1
        with ctrl_c_at(moments):
            while not search.done:
                values = None
                values = [bumpy(x) for x in search.ask()]
                search.tell(values)
        if then == "tells again" and values:
            with contextlib.suppress(SwarmkitError):  # they may have been taken already
                search.tell(values)
        elif then == "reopens" and not search.done:
            search = AskTell(BOUNDS, **options, **file)
    assert interruptions > 5
    assert same(search.result, swarmkit.minimize(bumpy, BOUNDS, **options))


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, pickle.dumps])
def test_a_search_cannot_be_copied(duplicate):
    with pytest.raises(SwarmkitError, match=r"cannot be copied.*checkpoint"):
        duplicate(AskTell(BOUNDS))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_is_refused_and_does_not_hang():
    search = AskTell(BOUNDS)
    values = np.zeros(len(search.ask()))
    if not (child := os.fork()):
        try:
            search.tell(values)
        except SwarmkitError as error:
            os._exit(0 if "process that made it" in str(error) else 2)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0


def test_a_search_whose_owner_lends_it_methods_is_freed_with_that_owner():
    class Lab:
        def __init__(self):
            self.search = AskTell(BOUNDS, callback=self.log, constraints=self.limit)

        def log(self, result): ...

        def limit(self, x):
            return x[0]

    before, lab = set(threading.enumerate()), Lab()
    lab.search.tell(np.zeros(len(lab.search.ask())))
    (thread,), owner = set(threading.enumerate()) - before, weakref.ref(lab)
    del lab
    gc.collect()
    thread.join(60)
    assert (owner(), thread.is_alive()) == (None, False)


@pytest.mark.parametrize("repeats_the_call", [True, False])
def test_a_search_goes_on_after_a_full_disk(bumpy, tmp_path, monkeypatch, repeats_the_call):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    options = {"optimizer": "pso", "max_evals": 100, "seed": 0}
    search = AskTell(BOUNDS, checkpoint=tmp_path / "run.npz", **options)
    values = [bumpy(x) for x in search.ask()]
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(SwarmkitError, match="No space left"):
        search.tell(values)
    monkeypatch.undo()
    if repeats_the_call:
        search.tell(values)
        assert AskTell(BOUNDS, checkpoint=tmp_path / "run.npz", **options).result.nfev == 20
    assert same(finish(search, bumpy), swarmkit.minimize(bumpy, BOUNDS, **options))
    assert AskTell(BOUNDS, checkpoint=tmp_path / "run.npz", **options).done


def test_a_second_writer_is_refused_and_undoes_nothing(bumpy, tmp_path):
    def reopen():
        return AskTell(BOUNDS, optimizer="pso", seed=0, checkpoint=tmp_path / "run.npz")

    newer, stale = reopen(), reopen()
    for _ in range(3):
        newer.tell([bumpy(x) for x in newer.ask()])
        with pytest.raises(SwarmkitError, match="Another run has written"):
            stale.tell([bumpy(x) for x in stale.ask()])
        stale = reopen()
    assert stale.result.nfev == 60


def drifting(release):
    """Return an optimiser that asks one point at a time, and other points in each release."""

    @attrs.frozen
    class Drifting(swarmkit.Optimizer):
        def step(self, run):
            for _ in range(10):
                run.evaluate(run.random(self).uniform((1, 3), -release, release))

    return Drifting()


@pytest.mark.parametrize("tells", [0, 4, 14])
def test_told_values_stay_with_their_points_when_the_optimiser_changes(bumpy, tmp_path, tells):
    def reopen(release):
        options = {"optimizer": drifting(release), "max_evals": 40, "seed": 0}
        return AskTell(BOUNDS, checkpoint=tmp_path / "run.npz", **options)

    search, told = reopen(1), []
    for turn in range(40):
        points = search.ask()
        told.append(bumpy(points[0]))
        if turn >= tells:  # the points were out while the release changed
            search = reopen(2)
        search.tell(told[-1:])
        assert (search.result.nfev, search.result.fun) == (len(told), min(told))
        assert search.result.fun == bumpy(search.result.x)
    assert search.done


def test_the_file_does_not_gain_a_member_for_each_tell(tmp_path):
    search = AskTell(BOUNDS, optimizer=drifting(1), checkpoint=tmp_path / "run.npz")
    members = set()
    for _ in range(9):
        search.tell(search.ask()[:, 0])
        arrays = read_archive(tmp_path / "run.npz")[1]
        members.add(len(arrays))
    assert len(members) == 1
    assert arrays["journal"][:9, POINT].tolist() == arrays["journal"][:9, VALUE].tolist()
