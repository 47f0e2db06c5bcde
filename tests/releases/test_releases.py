"""Files that a release wrote open whole, and its swarms keep their bits."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import swarmkit
from swarmkit_evolution._auto import format_1

RELEASES = sorted(Path(__file__).parent.glob("format-*"))
# These presets now follow their papers more closely.
AS_RELEASED = {
    "bare-bones": "bare-bones(topology=global)",
    "hpso-tvac": "hpso-tvac(updating=deferred)",
}


def as_released(case):
    spec = AS_RELEASED.get(case["options"].get("optimizer"))
    return case | {"options": case["options"] | {"optimizer": spec}} if spec else case


def each(section):
    """Run a test on every case that some release has under that heading."""
    cases = [
        pytest.param(folder.name, name, case, id=f"{folder.name} {name}")
        for folder in RELEASES
        for name, case in json.loads((folder / "expected.json").read_bytes())
        .get(section, {})
        .items()
    ]
    return pytest.mark.parametrize(("release", "name", "case"), cases, indirect=["release"])


@each("swarms")
def test_a_released_swarm_keeps_its_bits(release, name, case, run_case, ripples):
    values = []
    result = run_case(as_released(case), lambda x: values.append(ripples(x)) or values[-1])
    assert release.went_the_same_way(case, result, values)


@each("paused")
def test_a_paused_run_goes_on_as_it_would_have(release, name, case, run_case, ripples):
    values = []
    result = run_case(
        as_released(case),
        lambda x: values.append(ripples(x)) or values[-1],
        checkpoint=release.copy(name),
        callback=lambda result: result.nit == case["epoch"] + 40,
    )
    assert values[0] == case["fun"]  # the best point is checked first
    del values[: release.checked]
    if "auto" in name:  # which may improve, and so takes another way to a good end
        assert result.fun <= case["fun"]
        assert len(values) >= len(case["next"])
    else:
        assert release.agrees(values[: len(case["next"])], case["next"])
    assert result.history[case["epoch"]] == case["fun"]
    assert result.history_nfev[case["epoch"]] == case["nfev"] == result.nfev - len(values)
    assert result.fun == ripples(result.x)


@pytest.mark.parametrize("release", ["format-2"], indirect=True)
@pytest.mark.parametrize("name", AS_RELEASED)
def test_a_paused_run_of_a_changed_preset_goes_on_under_its_name(release, name, run_case):
    case, path = release.expected["paused"][name], release.copy(name)
    for more in (2, 4):  # the second time from a file of today's format
        last = case["epoch"] + more
        result = run_case(case, checkpoint=path, callback=lambda r, last=last: r.nit == last)
        assert result.nit == last
        assert result.history[case["epoch"]] == case["fun"]
        assert result.history_nfev[case["epoch"]] == case["nfev"]


@each("fronts")
def test_a_paused_search_for_a_front_goes_on_as_it_would_have(release, name, case, run_front):
    front, values = run_front(
        case, checkpoint=release.copy(name), callback=lambda front: front.nit == case["epoch"] + 3
    )
    del values[: release.checked]
    assert front.history[case["epoch"]].tolist() == case["fun"]
    assert front.history_nfev[case["epoch"]] == case["nfev"] == front.nfev - len(values)
    # These files come from a machine that rounds powers otherwise than the folder's mark says.
    assert [*values[:8], sum(values)] == pytest.approx([*case["next"], case["total"]])
    assert front.fun.sum(0) == pytest.approx(case["front"])


@each("told")
def test_told_values_meet_their_points(release, name, case, open_case, ripples):
    search = open_case(case, checkpoint=release.copy(name))
    assert (search.result.nfev, search.result.fun) == (case["nfev"], case["fun"])
    assert release.agrees(search.result.x, case["x"])
    assert release.agrees(search.ask(), case["waiting"])
    # A short run goes on to its end, and a long one for some epochs.
    budget = case["options"]["max_evals"]
    while not search.done and (budget <= 400 or search.result.nfev < case["nfev"] + 40):
        search.tell([ripples(x) for x in search.ask()])
    assert search.result.nfev > case["nfev"]
    assert search.done == (search.result.nfev == budget)
    assert np.isclose(search.result.fun, ripples(search.result.x))


@each("replayed")
def test_a_replay_makes_any_epoch_as_the_release_did(release, name, case, run_case, ripples):
    values, released = [], format_1.Auto()
    result = run_case(case, lambda x: values.append(ripples(x)) or values[-1], optimizer=released)
    assert release.went_the_same_way(case, result, values)


def test_a_killed_run_of_format_2_keeps_its_log_and_its_box_and_loses_its_secret(tmp_path, ripples):
    """It had made 27 evaluations. Only its first variable was searched on the scale of x0."""
    for file in Path(__file__).parent.glob("format-2/killed.npz*"):
        shutil.copy(file, tmp_path)
    calls, path = [], tmp_path / "killed.npz"
    result = swarmkit.minimize(
        lambda x, token: calls.append(x) or ripples(x),
        [(-1e6, 1e6), (-4, 5000), (-4, 5)],
        x0=[2, 2, 2],
        args=("opensesame",),
        max_evals=400,
        checkpoint=path,
    )
    assert len(calls) - 3 == result.nfev - 27 == 373
    assert result.evaluations.fun.tolist() == pytest.approx([*map(ripples, result.evaluations.x)])
    assert b"opensesame" not in path.read_bytes()
