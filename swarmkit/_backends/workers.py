"""Evaluating points in processes of our own, which can be ended when one takes too long."""

import concurrent.futures
import itertools
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from time import perf_counter
from typing import Any

import attrs

from swarmkit._arrays import Array
from swarmkit._backends.draws import Draws
from swarmkit._backends.outcomes import Outcomes, WorkerDied
from swarmkit._backends.processes import Process
from swarmkit._errors import SwarmkitError, explain
from swarmkit._problem import folder

_task: Callable[[Array], Outcomes]
"""In a worker, what evaluates a point."""
_draws: Draws
_written: dict[str, bool] = {}
"""The files that the present evaluation has overwritten, and whether it has used each since."""


class Workers:
    """A process for each worker, so that a crash or a timeout costs one point and shows which."""

    def __init__(
        self, pickled: bytes, count: int, timeout: float | None, env: dict[str, str]
    ) -> None:
        self._pickled, self._timeout, self._env = pickled, timeout, env
        self._threads = concurrent.futures.ThreadPoolExecutor(count)
        self._processes: dict[int, Process] = {}  # by the thread that waits on it
        self._identities: dict[int, tuple[int, str]] = {}  # each one's id, and its folders' mark
        self._numbers = itertools.count()
        self._users: dict[str, int] = {}  # the thread whose worker has a file as its scratch
        self._closed = False

    def submit(self, x: Array) -> "concurrent.futures.Future[Outcomes]":
        return self._threads.submit(self._evaluate, x, next(self._numbers))

    def close(self) -> None:
        self._closed = True
        self._threads.shutdown(wait=False, cancel_futures=True)
        for thread in list(self._processes):
            self._end(thread)
        self._threads.shutdown()

    def _evaluate(self, x: Array, number: int) -> Outcomes:
        thread = threading.get_ident()
        process = self._processes.get(thread) or self._start(thread)
        began = perf_counter()
        error: Exception = WorkerDied("the run has ended")
        try:
            if not self._closed:
                outcomes: Outcomes
                outcomes, scratch = process.submit(_attempt, x, number).result(self._timeout)
                self._refuse_sharing(scratch, thread)
                return outcomes
        except TimeoutError:
            pid, signature = self._identities[thread]
            _freeze(pid)
            files = folder.abandoned(signature)
            error = TimeoutError(f"the evaluation took more than {self._timeout:g} seconds{files}")
        except concurrent.futures.BrokenExecutor:
            error = WorkerDied("its process crashed, exited or ran out of memory")
        seconds = perf_counter() - began
        self._end(thread)
        return Outcomes.failure(error, 1, seconds)

    def _refuse_sharing(self, scratch: list[str], thread: int) -> None:
        for file in scratch:
            if self._users.setdefault(file, thread) != thread:
                raise SwarmkitError(
                    f"Evaluations in two workers write {file} and then use it, so each may get "
                    "the other's value. Write it in a tempfile.TemporaryDirectory(), or run a "
                    "script with swarmkit.Command, which gives each evaluation its own folder."
                )

    def _start(self, thread: int) -> Process:
        """Start a process and wait until it is ready, which does not count against `timeout`."""
        process = Process(self._env)
        try:
            ready = process.submit(_prepare, self._pickled)
            self._processes[thread] = process
            self._identities[thread] = ready.result()
        except Exception as error:
            self._end(thread)
            raise SwarmkitError(f"A worker cannot load the objective: {explain(error)}") from error
        return process

    def _end(self, thread: int) -> None:
        if process := self._processes.pop(thread, None):
            process.close()


def _freeze(pid: int) -> None:
    """Keep a worker that is to be killed from moving its program's files when that dies first."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGSTOP)


def _prepare(pickled: bytes) -> tuple[int, str]:
    global _task, _draws
    _task = pickle.loads(pickled)
    _draws = Draws(_task)
    sys.addaudithook(_note_files)
    return os.getpid(), folder.SIGNATURE


def _note_files(event: str, details: tuple[Any, ...]) -> None:
    """Notice a file that is overwritten, and then read again or left for a program to read."""
    if event in ("subprocess.Popen", "os.system"):
        _written.update(dict.fromkeys(_written, True))
    elif event == "open" and not isinstance(details[0], int):
        file = str(Path(os.fsdecode(details[0])).absolute())
        if details[2] & os.O_TRUNC:
            _written.setdefault(file, False)
        elif file in _written and not details[2] & os.O_WRONLY:
            _written[file] = True


def _attempt(x: Array, number: int) -> tuple[Outcomes, list[str]]:
    """Evaluate a point, and return its outcome and the files that it used as its scratch."""
    _draws.reseed_held((number, x.tobytes()), spare_unused=_draws.lazy)
    _draws.reseed_global(os.urandom(16))
    _written.clear()
    outcomes = _outcome(x)
    return outcomes, [file for file, used in _written.items() if used and _can_be_shared(file)]


def _can_be_shared(file: str) -> bool:
    """A `Command` has its own copies, and `tempfile` opens files under their folder's name."""
    return not (file == os.devnull or folder.KEPT in file or Path(file).is_dir())


def _outcome(x: Array) -> Outcomes:
    """A failure is explained here, where its traceback is."""
    import traceback

    began = perf_counter()
    try:
        return _task(x)
    except (Exception, SystemExit) as raised:
        error = raised if isinstance(raised, Exception) else WorkerDied(f"it called {raised!r}")
        failure = Outcomes.failure(error, 1, perf_counter() - began)
        trace = "".join(traceback.format_exception(raised))
    try:
        error = pickle.loads(pickle.dumps(error))
    except Exception:  # a class that only this process has, or one with unusual arguments
        error = RuntimeError(failure.causes[0])
    if not isinstance(error, SwarmkitError):
        error.add_note(f"In the worker:\n{trace}")
    return attrs.evolve(failure, error=error)
