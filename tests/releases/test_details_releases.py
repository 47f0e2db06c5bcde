"""Checkpoints whose state and journal hold residuals, gradients and extra outputs.

Ctrl-C ended each of these runs in the middle of an epoch.
"""

import numpy as np
import pytest

import swarmkit

BOX, T = [(-4, 5)] * 3, np.arange(8) / 4


def misfit(x):
    residuals = x[0] * x[1] * T + x[1] * x[2] * T * T + x[2] - np.abs(T - 1)
    return swarmkit.Outcome(residuals, info={"sum": float(x.sum()), "mesh": "fine"})


def bowl(x):
    z = x - [0.5, 1, 2]
    value = float((z * z * z * z + z * z).sum())
    return swarmkit.Outcome(value, info={"sum": float(x.sum())}), 4 * z * z * z + 2 * z


RUNS = {
    "residuals": (swarmkit.least_squares, misfit, {"tol": 1e-8}),
    "gradients": (swarmkit.minimize, bowl, {"tol": 1e-8, "jac": True, "optimizer": "bfgs"}),
    "info": (swarmkit.minimize, lambda x: bowl(x)[0], {"optimizer": "pso"}),
}


@pytest.mark.parametrize("release", ["format-3"], indirect=True)
@pytest.mark.parametrize("name", RUNS)
def test_an_interrupted_run_keeps_what_came_with_its_values(release, name):
    (search, function, options), case = RUNS[name], release.expected["details"][name]
    calls = []
    result = search(
        lambda x: calls.append(x) or function(x),
        BOX,
        max_evals=600,
        checkpoint=release.copy(name),
        callback=lambda result: result.nit == case["epoch"],
        **options,
    )
    table = result.evaluations
    assert len(calls) - release.checked == result.nfev - case["nfev"]
    assert table.fun[: case["nfev"]].sum() == pytest.approx(case["total"])
    assert table.info["sum"] == [x.sum() for x in table.x]
    assert result.info["sum"] == result.x.sum()
    assert result.njev >= case["njev"]
    if name == "residuals":
        assert result.residuals.tolist() == misfit(result.x).value.tolist()
