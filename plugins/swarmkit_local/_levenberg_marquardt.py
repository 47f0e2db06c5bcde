"""A descent on a sum of squares: scipy's trust-region method on the residuals."""

import functools

import attrs
import numpy as np

from swarmkit import Array, Probe, Run, Space, SwarmkitError
from swarmkit_local._differences import UNLIMITED, Differences, in_passes
from swarmkit_local._search import Box, Multistart
from swarmkit_local._slsqp import ConstrainedDescent

# A pass ends when an iteration changes the sum, or the point, by less than this share.
_TOLERANCE = 1e-13
# In a race, a descent first goes only to this tolerance, in legs that start this short. It is
# finished only if it has then come within that factor of its rival.
_ROUGH_TOLERANCE, _FIRST_RACING_LEG, _CLOSE = 1e-4, 6, 1.01


class _Residuals(Differences):
    """A column for each residual. They share one unit, which is their length at the start."""

    def _measure_units(self) -> None:
        self.units = np.full_like(self._row, np.hypot.reduce(self._row))
        self.usable = bool(self.units[0] > 0 and self._raw_jacobian(self.origin).any())

    def _rows(self, points: Array) -> Array:
        self._probe.many(points)
        assert self._probe.residuals is not None
        return self._probe.residuals

    def _given(self, point: Array) -> Array | None:
        return self._probe.jacobian(point)


def levenberg_marquardt(probe: Probe, space: Space, start: Array) -> None:
    in_passes(_trust_region, probe, space, start, kind=_Residuals)


def _trust_region(model: Differences, tolerance: float = _TOLERANCE) -> None:
    from scipy.optimize import least_squares

    with np.errstate(all="ignore"):
        least_squares(
            model.values,
            model.origin,
            model.jacobian,
            (model.lower, model.upper),
            x_scale="jac",
            ftol=tolerance,
            xtol=_TOLERANCE,
            gtol=None,
            max_nfev=UNLIMITED,
        )


@attrs.define(eq=False)
class _SquaresDescent(ConstrainedDescent):
    def _leg(self, probe: Probe, run: Run, box: Box, rng: np.random.Generator) -> None:
        start = box.embed(run, self.x[None])[0]
        if box.rival is not None and box.rival < box.best:
            rough = functools.partial(_trust_region, tolerance=_ROUGH_TOLERANCE)
            in_passes(rough, probe, run.space, start, kind=_Residuals, passes=1)
            if not probe.best.value < _CLOSE * box.rival.value:
                return
            start = probe.best_x.copy()
        levenberg_marquardt(probe, run.space, start)


@attrs.frozen
class LevenbergMarquardt(Multistart):
    """Gauss-Newton steps in a trust region, for `least_squares`. It holds integers still.

    This is scipy's form of the Levenberg-Marquardt method for bounds, by Branch, Coleman and Li
    (1999). Its steps ignore constraints, though its points are ranked by them.

    >>> import swarmkit
    >>> def rosenbrock(x):
    ...     return 10 * (x[1] - x[0] ** 2), 1 - x[0]
    >>> options = {"optimizer": "levenberg-marquardt", "max_evals": 100, "seed": 0}
    >>> swarmkit.least_squares(rosenbrock, [(-5, 5)] * 2, **options).x.round(6)
    array([1., 1.])
    """

    capabilities = Multistart.capabilities - {"single-objective"} | {"least-squares"}

    def begin(self, run: Run, box: Box, rng: np.random.Generator, start: Array) -> _SquaresDescent:
        if box.held is not None:
            raise SwarmkitError("levenberg-marquardt moves all the reals: leave `variables` out.")
        if box.rival is not None and box.rival < box.best:
            return _SquaresDescent(start, _FIRST_RACING_LEG)
        return _SquaresDescent(start)
