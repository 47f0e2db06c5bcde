"""The option `tol`."""

import numpy as np
import pytest
import scipy.optimize
from scipy.optimize import rosen

import swarmkit
from swarmkit import StopReason, SwarmkitError
from swarmkit.testing._trial import same

BOX = [(-2, 2)] * 2
DESCENTS = {"optimizer": "bfgs", "tol": 1e-8, "max_evals": 1_500, "seed": 0}


@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1e-20, 0), (1e6, 0), (1, 50)])
def test_a_run_ends_once_its_searches_agree_in_any_units(unit, offset):
    result = swarmkit.minimize(lambda x: unit * rosen(x) + offset, BOX, **DESCENTS)
    assert (result.reason, result.success) == ("converged", True)
    assert result.x == pytest.approx([1, 1], abs=1e-4)


@pytest.mark.parametrize(
    "f",
    [
        lambda x: x @ x - 10 * np.cos(2 * np.pi * x).sum(),
        lambda x: float(x @ x > 1e-9) - 1,
        lambda x: float(x @ x > 1e-9),
    ],
)
def test_many_minima_or_a_plateau_are_no_agreement(f):
    assert swarmkit.minimize(f, [(-5, 5)] * 2, **DESCENTS).reason is StopReason.MAX_EVALS


def test_fits_that_all_miss_a_narrow_peak_are_no_agreement():
    def peak(p):
        return p[0] * np.exp(-(((np.linspace(0, 100, 300) - p[1]) / p[2]) ** 2))

    data, bounds = peak([3, 83, 0.5]), [(0, 10), (0, 100), (0.1, 1)]
    fit = swarmkit.least_squares(lambda p: peak(p) - data, bounds, tol=1e-8, target=1e-9, seed=0)
    assert fit.reason in ("target", "max_evals")


def test_searches_that_get_lost_on_an_open_side_are_no_dissent():
    t = np.linspace(0, 4, 40)
    y = 3 * np.exp(-0.7 * t) + np.random.default_rng(0).normal(0, 0.05, 40)

    def misfit(p):
        with np.errstate(all="ignore"):
            return np.sum((p[0] * np.exp(-p[1] * t) - y) ** 2)

    result = swarmkit.minimize(misfit, x0=[1, 1], tol=1e-8, seed=0)
    assert result.reason == "converged"
    assert result.x == pytest.approx([3, 0.7], abs=0.05)


def test_equal_minima_in_several_places_agree():
    result = swarmkit.minimize(lambda x: (x[0] ** 2 - 1) ** 2 + x[1] ** 2, BOX, **DESCENTS)
    assert result.reason == "converged"


def test_agreement_outlives_a_checkpoint(tmp_path):
    options = {"checkpoint": tmp_path / "run.npz", **DESCENTS}
    whole = swarmkit.minimize(rosen, BOX, **DESCENTS)
    swarmkit.minimize(rosen, BOX, callback=lambda now: now.nfev > 0.7 * whole.nfev, **options)
    assert same(swarmkit.minimize(rosen, BOX, **options), whole)


def test_an_optimiser_that_cannot_judge_refuses_it_unless_scipy_passes_it():
    with pytest.raises(SwarmkitError, match=r"pso does not handle tol.* bfgs"):
        swarmkit.minimize(rosen, BOX, **DESCENTS | {"optimizer": "pso"})
    for optimizer, reason in [("bfgs", "converged"), ("pso", "max_evals")]:
        method = swarmkit.scipy_method(optimizer, seed=0, max_evals=1_500)
        found = scipy.optimize.minimize(rosen, [0, 0], bounds=BOX, tol=1e-8, method=method)
        assert found.reason == reason
