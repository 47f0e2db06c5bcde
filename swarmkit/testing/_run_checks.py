"""Checks of whole runs."""

import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import attrs
import numpy as np

from swarmkit._checkpoint.identity import identify
from swarmkit._engine.algorithm import capabilities_of
from swarmkit._engine.record import StopReason
from swarmkit._registry.pickling import dumps
from swarmkit._results.front import Front
from swarmkit._results.result import Result
from swarmkit.testing._trial import ConstrainedTerrain, Fault, Trial, same

TRAVEL = "travel to a worker"
_THROUGH_THE_RUN = "Get every value from run.evaluate or run.probe, never from run.problem."
_STATE_IN_THE_RUN = "Keep what changes in run.state or run.remember, not on self or in a global."
_WORKER = """
import pickle, sys
from pathlib import Path
path = Path(sys.argv[1])
path.write_bytes(pickle.dumps([trial.alone(0) for trial in pickle.loads(path.read_bytes())]))
"""


def shapes(trial: Trial) -> None:
    """Run alone, in a batch and under a constraint: a wrong shape raises in one of them."""
    results = [trial.expected, *trial.batch]
    if "constraints" in capabilities_of(trial.algorithm):
        trial.on(ConstrainedTerrain).together(range(min(len(results), 2)))


def bounds(trial: Trial) -> None:
    if not trial.problem.space._holds(trial.watched[0]).all():
        raise Fault(f"A point outside the bounds was evaluated. {_THROUGH_THE_RUN}")


def budget(trial: Trial) -> None:
    for each in [*(attrs.evolve(trial, max_evals=count) for count in (1, 5, 105)), trial]:
        seen, result = each.watched
        stopped_early = result.reason in (StopReason.REQUESTED, StopReason.EXHAUSTED)
        may_have_rest = stopped_early or trial.fits  # a fit may not need all that it holds back
        if len(seen) != (result.nfev if may_have_rest else each.max_evals):
            raise Fault(
                f"{len(seen)} points were evaluated on a budget of {each.max_evals}. "
                f"{_THROUGH_THE_RUN}"
            )


def determinism(trial: Trial) -> None:
    used = trial.fresh()
    first, second = (used.alone(0, keep_evaluations=True) for _ in range(2))
    if not same(first, second):
        raise Fault(
            "One seed gave two results. Draw numbers from run.random(self), or in a problem from "
            f"the rng of add_noise. {_STATE_IN_THE_RUN}"
        )


def alone_and_in_a_batch(trial: Trial) -> None:
    if not trial.batch:
        return
    stop, seeds = _stop_for_some(trial.batch), range(len(trial.batch))
    alone = [trial.expected, *(trial.fresh().alone(seed) for seed in seeds[1:])]
    alone += [trial.fresh().alone(seed, **stop) for seed in seeds]
    if not all(map(same, alone, [*trial.batch, *trial.fresh().together(seeds, **stop)])):
        raise Fault(
            "A seed's result depends on the other runs in its batch. Never reduce over the "
            "first axis, which is the runs. When only some runs need random numbers, draw "
            "with where=. An optimiser whose runs cannot keep step sets lockstep = False."
        )


def _stop_for_some(results: list[Result]) -> dict[str, float]:
    """Return a limit that only some of these runs reach, so that a batch goes on without them."""
    if isinstance(results[0], Front):
        return {"patience": 1}
    target = float(np.median([result.history[len(result.history) // 2] for result in results]))
    return {"target": target} if np.isfinite(target) else {}


def resume(trial: Trial) -> None:
    unbroken = trial.expected
    with tempfile.TemporaryDirectory() as folder:
        checkpoint = Path(folder, "run.npz")
        for pause in (0, unbroken.nit // 2, unbroken.nit * 9 // 10, None):
            resumed = trial.fresh().alone(
                0, checkpoint=checkpoint, callback=lambda result, at=pause: result.nit == at
            )
    if not same(unbroken, resumed):
        raise Fault(f"A resumed run differs from the unbroken one. {_STATE_IN_THE_RUN}")


def travel(*trials: Trial) -> None:
    """Run each trial in another process, which they share since it is slow to start."""
    advice = "Keep only plain settings in fields, and open files or build tables when first used."
    try:
        pickled = dumps([trial.fresh() for trial in trials], identify(trials).modules)
    except Exception as error:
        raise Fault(f"It cannot be pickled for a worker: {error}. {advice}") from error
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "pickled")
        path.write_bytes(pickled)
        command = [sys.executable, "-P", "-c", _WORKER, str(path)]
        worker = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if worker.returncode:
            cause = worker.stderr.strip().rpartition("\n")[2]
            raise Fault(f"It failed in a worker process: {cause}. {advice}")
        remote = pickle.loads(path.read_bytes())
    if not all(map(same, remote, [trial.expected for trial in trials])):
        raise Fault(
            "Another process got another result. Depend on the fields alone, not on globals, the "
            "process or hash()."
        )


SEARCH_CHECKS = {"shapes": shapes, "bounds": bounds, "budget": budget}
RUN_CHECKS: dict[str, Callable[[Trial], None]] = {
    "determinism": determinism,
    "alone and in a batch": alone_and_in_a_batch,
    "resume": resume,
    TRAVEL: travel,
}
