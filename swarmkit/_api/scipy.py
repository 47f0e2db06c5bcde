"""Any swarmkit optimiser as a `method=` of `scipy.optimize.minimize`."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any

import attrs
import numpy as np

from swarmkit._api.minimize import minimize
from swarmkit._api.options import DEFAULT_OPTIMIZER, Options
from swarmkit._engine.optimizer import Optimizer
from swarmkit._engine.record import StopReason
from swarmkit._problem.bounds import entries_of
from swarmkit._problem.signatures import signature
from swarmkit._problem.space import Space
from swarmkit._registry.discovery import load_registry
from swarmkit._results.result import Result

_SCIPY_NAMES = {"maxiter": "max_epochs", "maxfev": "max_evals", "maxfun": "max_evals"}
# scipy passes these to every method, though they mean nothing to ours.
_UNUSED = ("hess", "hessp", "disp")
_OURS = {*Options.__annotations__, "seed"}
# What scipy documents for a callback that raises StopIteration.
_STOPPED = {"success": False, "status": 99, "message": "`callback` raised `StopIteration`."}
_LIMITS = StopReason.MAX_EVALS, StopReason.MAX_EPOCHS, StopReason.MAX_TIME
# A search has settled if this last share of its evaluations, and at least so many for each
# variable, changed the best value by no more than the tolerance.
_LAST_SHARE, _LAST_PER_VARIABLE, _TOLERANCE = 0.2, 10, 1e-6
# It must also have tried points within this share of the box, or it may only have been unlucky.
_NEAR = 1e-3


def scipy_method(
    optimizer: Optimizer | str = DEFAULT_OPTIMIZER, *, seed: int | None = None, **options: Any
) -> Callable[..., Any]:
    """Return a method for `scipy.optimize.minimize`.

    >>> from scipy.optimize import minimize, rosen
    >>> method = scipy_method("adpso", seed=0)
    >>> minimize(rosen, [0, 0], bounds=[(-2, 2)] * 2, method=method, options={"maxfev": 500}).nfev
    500

    As in scipy, other methods' options get a warning, and an `x0` outside the bounds is clipped.
    The result is scipy's, with swarmkit's fields as well. It is no success if a limit ended the
    search before that had settled on a point.

    Args:
        optimizer: An `Optimizer` or a spec.
        seed: Fixes the result.
        **options: Those of `swarmkit.minimize`. They may also stand in scipy's `options`, where
            `maxiter` and `maxfev` work too.
    """

    def method(fun: Callable[..., Any], x0: Any, bounds: Any = None, **given: Any) -> Any:
        from scipy.optimize import OptimizeWarning

        x0 = np.asarray(x0)
        if not isinstance(bounds, Mapping):
            bounds = [(None, None)] if bounds is None else entries_of(bounds)
            if len(bounds) == 1:  # scipy repeats one pair for every variable
                bounds *= len(x0)
        space = Space(bounds, x0=x0)
        if len(x0) == space.dim and (x0 != (inside := x0.clip(space._low, space._high))).any():
            warnings.warn("Initial guess is not within the specified bounds", OptimizeWarning, 3)
            x0 = inside

        stopped: list[StopIteration] = []
        if callback := given.pop("callback", None):
            given["callback"] = _scipy_callback(callback, stopped)
        for name in ("args", "constraints", "jac"):  # scipy passes these even when they are empty
            if not given.get(name, True):
                del given[name]
        renamed = {_SCIPY_NAMES.get(name, name): given[name] for name in given.keys() - _UNUSED}
        if unknown := sorted(renamed.keys() - _OURS):
            warnings.warn(f"Unknown solver options: {', '.join(unknown)}", OptimizeWarning, 3)
        known = {name: renamed[name] for name in renamed.keys() & _OURS}
        merged = {"optimizer": optimizer, "seed": seed, **options, **known}
        if getattr(merged.get("jac"), "__self__", None) is fun and hasattr(fun, "fun"):
            fun, merged["jac"] = fun.fun, True  # scipy's wrapper would call it outside the budget
        if "tol" in known and "tol" not in options:
            algorithm = load_registry(merged.get("plugins", ())).algorithm(merged["optimizer"])
            if "convergence" not in algorithm.optimizer.capabilities:
                del merged["tol"]  # as scipy's own methods pass over what they cannot use

        found = minimize(fun, bounds, x0=x0, **merged)
        result = _scipy_result(found)
        if stopped:
            result.update(_STOPPED)
        elif found.success and found.reason in _LIMITS and not _has_settled(found, space):
            message = f"The search had not settled on a minimum. {found.message}"
            result.update(success=False, status=1, message=message)
        return result

    return method


def _has_settled(result: Result, space: Space) -> bool:
    last = max(_LAST_SHARE * result.nfev, _LAST_PER_VARIABLE * (space.dim + 1))
    earlier = result.history[result.history_nfev <= result.nfev - last]
    if not len(earlier):
        return False
    # Near zero, the value's scale is that of its first ones, but at most 1 as in scipy's methods.
    scale = max(abs(result.fun), min(abs(earlier[0]), 1.0))
    # A mean under noise cannot be compared with the lucky values before it.
    if result.stderr is None and abs(earlier[-1] - result.fun) > _TOLERANCE * scale:
        return False
    if result.evaluations is None or result.stderr is not None or space._count < np.inf:
        return True
    reach = np.maximum(_NEAR * space.width, space.integer)
    gaps = np.abs(space.encode(result.evaluations.x) - space.encode(result.x))
    return bool((gaps <= reach).all(1).sum() > space.dim)


def _scipy_result(result: Result) -> Any:
    from scipy.optimize import OptimizeResult

    fields = attrs.asdict(result, recurse=False)
    fields |= {"status": int(not result.success), "maxcv": result.violation}
    # scipy cannot print an empty dict.
    empty = [name for name, field in fields.items() if isinstance(field, dict) and not field]
    return OptimizeResult(**{name: fields[name] for name in fields if name not in empty})


def _scipy_callback(
    callback: Callable[..., object], stopped: list[StopIteration]
) -> Callable[[Result], object]:
    """scipy tells its two kinds of callback apart by the name of their parameter."""
    takes_result = set(signature(callback).parameters) == {"intermediate_result"}

    def call(result: Result) -> object:
        try:
            if takes_result:
                return callback(intermediate_result=_scipy_result(result))
            return callback(result.x)
        except StopIteration as stop:
            stopped.append(stop)
            raise

    return call
