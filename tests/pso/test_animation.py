import re

import numpy as np
import pytest
from PIL import Image

import swarmkit
import swarmkit_pso
from swarmkit_pso._animation.film import Recorder, _backdrop, _landscape

QUICK = ["--epochs", 2, "--resolution", 10]


def film(optimizer, hooks=()):
    recorder = Recorder()
    options = {"optimizer": optimizer, "max_epochs": 4, "seed": 0}
    result = swarmkit.minimize("sphere(dim=2)", hooks=[*hooks, recorder], **options)
    assert result.fun == swarmkit.minimize("sphere(dim=2)", hooks=hooks, **options).fun
    assert [frame.best for frame in recorder.frames] == result.history.tolist()
    return recorder.frames, result


def test_a_swarms_arrows_are_its_steps():
    frames, _ = film("pso(init=middle)", ["limit-speed(speed=0.01)"])
    assert frames[3].points - frames[2].points == pytest.approx(frames[3].velocity)


def test_another_optimiser_shows_the_points_that_it_evaluated():
    frames, result = film("de(population=9)")
    assert np.cumsum([len(frame.points) for frame in frames]).tolist() == list(result.history_nfev)


def test_ticks_show_the_values_of_a_variable_with_steps():
    recorder, bounds = (
        Recorder(),
        [swarmkit.Real(2, 3, step=0.25), swarmkit.Integer(0, 100, step=20)],
    )
    swarmkit.minimize(sum, bounds, optimizer="pso", hooks=[recorder], max_epochs=1)
    (axes,) = _backdrop("", [("pso", recorder)], 5)[1]
    assert [float(each.get_text()) for each in axes.get_xticklabels()] == [2, 2.25, 2.5, 2.75, 3]
    assert [int(each.get_text()) for each in axes.get_yticklabels()] == [0, 20, 40, 60, 80, 100]


def test_an_outcome_gives_the_contours_and_the_hatching():
    def ramp(x):
        return swarmkit.Outcome(np.nan if x[0] == 3 else -x[0], constraints=[x[1] - 1])

    recorder = Recorder()
    swarmkit.minimize(ramp, [(0, 3)] * 2, optimizer="pso", hooks=[recorder], max_epochs=0, seed=0)
    grid = np.array([[[0.0, 0], [1, 2]], [[2, 0], [3, 0]]])
    heights, infeasible = _landscape(recorder.problem, grid)
    np.testing.assert_array_equal(heights, [[0.5, 0.25], [0, np.nan]])
    assert infeasible.tolist() == [[0, 1], [0, 0]]


def test_a_gif_has_a_panel_for_each_variant_and_a_picture_for_each_epoch(cli):
    options = ["--optimizer", "pso", "--optimizer", "cmaes", "--hook", "limit-speed"]
    assert cli("animate", "rastrigin", *options, *QUICK, "--out", "a.gif").returncode == 0
    with Image.open("a.gif") as gif:
        assert (gif.n_frames, gif.width // 400) == (3, 3)


@pytest.mark.filterwarnings("error")
def test_a_page_loads_nothing_and_keeps_text_as_text(tmp_path):
    def partly_undefined(**x):
        return np.nan if x["$a"] < 0 else x["$a"] * x["b"]

    partly_undefined.__name__ = "<b>$\\oops$"
    bounds = {"$a": (-1, 1), "b": swarmkit.Real(1, 100, log=True)}
    swarmkit_pso.animate(partly_undefined, bounds, out=tmp_path / "a.html", epochs=2, resolution=9)
    page = (tmp_path / "a.html").read_text()
    assert len(re.findall("data:image/png", page)) == 1 + 3
    assert "<title>&lt;b&gt;$" in page
    assert "//" not in re.sub(r'"data:[^"]*"', "", page)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sphere(dim=3)"], "needs a problem with 2 variables"),
        (["welded-beam"], "This one has 4"),
        (["bnh", "--optimizer", "mopso"], "one objective, not of several"),
        (["sphere", "--out", "a.mp4"], "end in .gif or .html"),
        (["sphere", "--out", "missing/a.gif"], "no folder"),
        (["sphere", "--epochs", 301], "from 1 to 300"),
        (["sphere", "--resolution", 501], "from 2 to 500"),
        (["sphere", *["--optimizer", "pso"] * 7], "1 to 6 panels"),
        (["sphere", "--optimizer", "de", "--hook", "elitism"], "needs a swarm"),
    ],
)
def test_a_mistake_is_named_and_the_old_file_stays(cli, tmp_path, arguments, message):
    (tmp_path / "a.gif").write_text("GIF89a")
    done = cli("animate", "--out", "a.gif", *arguments)
    assert (done.returncode, (tmp_path / "a.gif").read_text()) == (2, "GIF89a")
    assert message in " ".join(done.stderr.split())


def test_an_animation_replaces_only_another(tmp_path):
    page, options = tmp_path / "page.html", {"epochs": 1, "resolution": 2}
    page.write_text("<p>A report</p>")
    with pytest.raises(swarmkit.SwarmkitError, match="not an animation"):
        swarmkit_pso.animate("sphere", out=page, **options)
    assert page.read_text() == "<p>A report</p>"
    page.unlink()
    for seed in (1, 2):
        swarmkit_pso.animate("sphere", out=page, seed=seed, **options)
    assert "seed 2" in page.read_text()
