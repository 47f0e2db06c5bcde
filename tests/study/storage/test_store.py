"""The store's format is a promise: each `format-N.sqlite` stays readable, and is never remade."""

import functools
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from swarmkit import SwarmkitError, minimize
from swarmkit.study import Case, Curve, Results, Study
from swarmkit.study._storage.store import Store, run_rows


@pytest.fixture
def folder(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "format-1.sqlite", tmp_path / "study.sqlite")
    return tmp_path


def change(folder, statement):
    with closing(sqlite3.connect(folder / "study.sqlite")) as database, database:
        database.execute(statement)


def test_format_1_opens_whole(folder):
    results = Results.read(folder)
    data = results._data
    assert (data.manifest.title, data.manifest.seeds) == ("Format 1", [0, 1, 5])
    assert [(run.variant, run.seed) for run in results.runs] == [
        (variant, seed) for variant in ("plain", "damped") for seed in (0, 1, 5)
    ]
    for run in results.runs:
        assert run.fun == np.abs(run.x - 1.5).sum()
        assert (run.figures, run.nit, run.violation) == ({"first": run.x[0]}, 6, 0)
    assert [(each.variant, each.error[:17]) for each in results.failures] == [
        ("bad", "ZeroDivisionError")
    ] * 3
    finals = [curve.value[-1] for curve in data.curves("near", "plain").values()]
    assert finals == [run.fun for run in results.runs[:3]]
    for trace in data.traces("near", "plain", "inertia").values():
        assert trace.value.tolist() == pytest.approx([0.7298] * 7)
    assert data.traces("near", "plain", "speed")[5].nfev[-1] == results.runs[2].nfev
    assert data.versions[0]["swarmkit"] == "0.1.0"
    assert data.problems["near"].reference["fun"] == 3
    results.write(workers=1)
    assert len(list((folder / "plots").iterdir())) == 6


def everything(folder):
    """Return all that can be read from a store, in a form that can be compared."""
    results = Results.read(folder)
    data, found = results._data, [results.failures]
    curves, traces = functools.cache(results.curves), functools.cache(data.traces)
    trace_names = data.trace_names()
    for run in results.runs:
        cell = run.problem, run.variant
        found += [run, run._versions, run.x.tolist()]
        parts = [curves(*cell)[run.seed]]
        parts += (traces(*cell, name).get(run.seed, ()) for name in trace_names)
        parts += [results.fronts(*cell)[run.seed]] if data.manifest.indicator else []
        found += (array.tolist() for part in parts for array in part)
    return repr([data.manifest.keys, found])


@pytest.mark.parametrize("name", ["format-1", "format-2", "format-2-fronts"])
def test_an_old_store_is_read_as_it_is_and_converted_whole_by_the_next_study(tmp_path, name):
    original, store = Path(__file__).parents[1] / f"{name}.sqlite", tmp_path / "study.sqlite"
    shutil.copy(original, store)
    before = everything(tmp_path)
    assert store.read_bytes() == original.read_bytes()
    with Store.open(tmp_path, create=True):
        pass
    with closing(sqlite3.connect(store)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (3,)
    assert everything(tmp_path) == before
    line = Case(lambda x: (x[0], -x[0]), (0, 1), objectives=2)
    study = Study({"line": line}, {"a": "random"}, seeds=1, max_evals=5)
    assert study.run(tmp_path, workers=1, report=False).fronts("line", "a")[0].fun.shape == (5, 2)


def test_format_3_opens_whole(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "format-3.sqlite", tmp_path / "study.sqlite")
    results = Results.read(tmp_path)
    assert [(run.variant, run.seed) for run in results.runs] == [("plain", 0), ("plain", 5)]
    assert [each.variant for each in results.failures] == ["bad"] * 2
    for run in results.runs:
        assert run.fun == np.abs(run.x - 1.5).sum()
        assert (run.figures, run.nit, run.nfev) == ({"first": run.x[0]}, 6, 35)
        curve = results.curves("near", "plain")[run.seed]
        assert (curve.value[-1], curve.nfev[-1] <= 35) == (run.fun, True)
    assert results.traces("near", "plain", "speed")[5].nfev.tolist() == list(range(5, 36, 5))


def test_fronts_of_format_3_open_whole(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "format-3-fronts.sqlite", tmp_path / "study.sqlite")
    fronts = Results.read(tmp_path).fronts("line", "random").values()
    assert [(len(x), np.array_equal(fun, np.c_[x, 2 * x])) for x, fun in fronts] == [(3, True)] * 2


@pytest.mark.parametrize("name", ["format-3", "format-3-fronts"])
def test_no_flipped_bit_changes_what_is_read(tmp_path, name):
    whole = (Path(__file__).parents[1] / f"{name}.sqlite").read_bytes()
    (store := tmp_path / "study.sqlite").write_bytes(whole)
    expected, refused, rng = everything(tmp_path), 0, np.random.default_rng(0)
    used = np.flatnonzero(np.frombuffer(whole, np.uint8))  # most of a small file is zeros
    for place in rng.choice(used, 100):
        damaged = bytearray(whole)
        damaged[place] ^= 1 << rng.integers(8)
        store.write_bytes(damaged)
        try:
            assert everything(tmp_path) == expected
        except SwarmkitError:
            refused += 1
    assert refused > 50


@pytest.mark.parametrize(
    "damage",
    [
        "runs SET fun = 0",
        "runs SET figures = x'ff'",
        "curves SET value = x''",
        "traces SET step = 2",
    ],
)
def test_the_next_study_makes_damaged_runs_again(finished, damage):
    expected = everything("out")
    change(Path("out"), f"UPDATE {damage} WHERE seed = 3")
    with pytest.raises(SwarmkitError, match=r"is damaged.*Run the study again"):
        everything("out")
    assert finished.run().made == 6
    assert everything("out") == expected


def test_a_long_curve_comes_back_exactly_and_takes_little_more_than_its_values(tmp_path):
    rng = np.random.default_rng(0)
    curve = Curve(rng.integers(1, 50, 100_000).cumsum() + 2.0**40, np.sort(rng.random(100_000)))
    run = minimize(lambda x: -0.0, (0, 1), optimizer="random", max_evals=1, seed=0)
    with Store.open(tmp_path, create=True) as store:
        with store.writing() as add:
            add(run_rows(run, None, curve, {}), key="key", files="[]")
        assert np.array_equal(store.curves("key")[0], curve)
        assert store.files("key") == set()
    assert (tmp_path / "study.sqlite").stat().st_size < 11 * len(curve.nfev)


def test_format_2_opens_whole(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "format-2.sqlite", tmp_path / "study.sqlite")
    results = Results.read(tmp_path)
    manifest = results._data.manifest
    assert (manifest.candidate, manifest.correction) == ("capped(speed=0.1)", "problem")
    assert (manifest.error_floor, manifest.variants[2].grid) == (1e-8, {"speed": "0.2"})
    assert [(each.instances, each.max_evals) for each in manifest.problems] == [(True, 24)]
    assert [run.optimum for run in results.runs] == [79.48, 394.48] * 3
    assert [run.error for run in results.runs] == [run.fun - run.optimum for run in results.runs]
    assert results.traces("bbob-f1", "plain", "speed")[1].nfev.tolist() == [5, 10, 15, 20, 24]
    assert results.curves("bbob-f1", "plain")[1].value[-1] == results.runs[1].fun
    results.write(workers=1)
    assert (tmp_path / "plots" / "1-bbob-f1-sensitivity.svg").exists()


def test_fronts_of_format_2_open_whole(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "format-2-fronts.sqlite", tmp_path / "study.sqlite")
    results = Results.read(tmp_path)
    fronts = results.fronts("line", "random")
    assert [front.x.shape for front in fronts.values()] == [(3, 1)] * 2
    for run, (x, fun) in zip(results.runs, fronts.values(), strict=True):
        assert np.array_equal(fun, np.c_[x, 2 * x])
        # The true front is the line from (0, 0) to (1, 2), and the second objective is maximised.
        volume = np.diff(x[:, 0], append=1.1) @ (0.1 + x[:, 0])
        assert run.figures["hypervolume"] == pytest.approx(volume)
        assert results.curves("line", "random")[run.seed].nfev.tolist() == [4, 8, 12]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("PRAGMA user_version = 4", "format 4, from a newer swarmkit"),
        ("PRAGMA application_id = 7", "some other database"),
    ],
)
def test_a_store_that_is_not_ours_is_refused_and_left_alone(folder, project, statement, message):
    change(folder, statement)
    before = (folder / "study.sqlite").read_bytes()
    for use in (lambda: Results.read(folder), lambda: project.run(folder)):
        with pytest.raises(SwarmkitError, match=message):
            use()
    assert (folder / "study.sqlite").read_bytes() == before


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE study SET manifest = '{}'",
        "UPDATE study SET manifest = '{'",
        "UPDATE runs SET x = x'00'",
        "UPDATE runs SET figures = '3'",
        "UPDATE runs SET versions = '{'",
        "UPDATE runs SET fun = 'text'",
        "UPDATE runs SET curve_value = x''",
        "UPDATE traces SET step = 0",
        "UPDATE traces SET data = x'00000000'",
        "UPDATE study SET manifest = json_set(manifest, '$.baseline', 'absent')",
        "DROP TABLE failures",
    ],
)
def test_a_damaged_store_is_named(folder, statement):
    change(folder, statement)
    with pytest.raises(SwarmkitError, match=r"study\.sqlite is damaged"):
        Results.read(folder).write(workers=1)


def test_so_is_one_that_was_cut_short(folder):
    store = folder / "study.sqlite"
    store.write_bytes(store.read_bytes()[:9000])
    with pytest.raises(SwarmkitError, match=r"study\.sqlite is damaged"):
        Results.read(folder)


@pytest.mark.parametrize("contents", [None, b"", b"not a database" * 20])
def test_report_needs_a_store(cli, tmp_path, contents):
    if contents is not None:
        (tmp_path / "study.sqlite").write_bytes(contents)
    done = cli("report", ".")
    assert done.returncode == 2
    assert "study.sqlite" in done.stderr
