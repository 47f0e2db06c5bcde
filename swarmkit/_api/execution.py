"""Where a run's points are evaluated, and what happens when one fails."""

import functools
import os

from swarmkit._api.options import Options
from swarmkit._backends.backend import Backend
from swarmkit._backends.pool import Pool
from swarmkit._backends.processes import ONE_THREAD, count_workers
from swarmkit._backends.serial import serial
from swarmkit._backends.workers import Workers
from swarmkit._engine.plan import Execution, Plan
from swarmkit._errors import SwarmkitError, unknown_name
from swarmkit._problem.conversion import real_number, whole_number
from swarmkit._problem.program import overlapping
from swarmkit._registry.pickling import dumps, submitter

MAX_BATCH = 10_000
# Seven weeks, which is as long as a thread can wait on Windows.
MAX_TIMEOUT = 4_000_000


def checked_execution(options: Options) -> Execution:
    executor, workers = options["executor"], options["workers"]
    timeout, batch = options["timeout"], options["batch"]
    if executor is not None and (isinstance(executor, type) or not hasattr(executor, "submit")):
        raise SwarmkitError(f"executor must be a concurrent.futures executor, not {executor!r}.")
    if executor is not None and (workers is not None or timeout is not None):
        raise SwarmkitError(
            "workers and timeout start and end processes of their own, so they cannot go with an "
            "executor. Leave one out."
        )
    if (on_error := options["on_error"]) not in ("raise", "skip"):
        raise unknown_name("on_error", on_error, ["raise", "skip"])
    if callable(workers) or hasattr(workers, "submit"):  # scipy takes a pool's `map` here
        raise SwarmkitError("workers is a number of processes. Give a pool as executor.")
    if workers is not None:
        workers = count_workers(None if workers == -1 else workers)
    elif timeout is not None:
        workers = 1
    if options["asynchronous"] and batch is None:
        if executor is not None:
            raise SwarmkitError("Say by batch how many points the executor can evaluate at once.")
        batch = workers
    if batch is not None and whole_number("batch", batch, 1) > MAX_BATCH:
        raise SwarmkitError(f"batch is too large: the limit is {MAX_BATCH:,}.")
    if timeout is not None and real_number("timeout", timeout, 1e-3) > MAX_TIMEOUT:
        raise SwarmkitError(f"timeout is too long: the limit is {MAX_TIMEOUT:,} seconds.")
    return Execution(
        executor=executor,
        workers=workers,
        timeout=None if timeout is None else float(timeout),
        skip=on_error == "skip",
        batch=int(batch or 1),
        asynchronous=options["asynchronous"],
    )


def open_backend(plan: Plan) -> Backend:
    """Return a new backend that calls the plan's objective."""
    execution, measure, decode = plan.execution, plan.measure, plan.decoder
    # A program gets a folder of its own wherever evaluations may overlap.
    task = functools.partial(overlapping, execution.workers != 1, measure)
    if execution.executor is not None:
        return Pool(submitter(execution.executor, task), decode, execution.skip)
    if execution.workers is None:
        return serial(measure, decode, execution.skip)
    # Several workers share the cores, unless the user has set the numbers of threads.
    env = {name: "1" for name in ONE_THREAD if name not in os.environ and execution.workers > 1}
    workers = Workers(_pickled(task), execution.workers, execution.timeout, env)
    return Pool(workers.submit, decode, execution.skip, workers.close)


def _pickled(task: object) -> bytes:
    try:
        return dumps(task)
    except Exception as error:
        raise SwarmkitError(
            f"The objective cannot be sent to a worker process ({error}). Open files and "
            "connections inside it, or give executor=ThreadPoolExecutor(n) in place of workers."
        ) from error
