"""Running a program so that it ends with its run, and knowing whether others run beside it."""

import contextvars
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, TypeVar

from swarmkit._problem.folder import Folder

T = TypeVar("T")

# No handler of ours runs after SIGKILL, so a shell waits for its input to end, as it does when we
# die. If we had no time to send it the program's id, it knows the program, on Linux, by the file
# that takes its errors. The polite signal comes first, since mpirun and the like pass that on.
_KEEPER = """
exec 3<&0
end() { for id in $sessions; do kill -$1 -$id; pkill -$1 -s $id; done; }
(
    read sessions || for each in /proc/[0-9]*; do
        [ $each/fd/2 -ef /proc/self/fd/1 ] && sessions="$sessions ${each#/proc/}"
    done
    read finished || [ -z "$sessions" ] && exit
    end TERM; sleep 1; end KILL
    [ "$1" ] && find "$1" -type l -exec rm -f {} +
) <&3 &
"""

_overlap: contextvars.ContextVar[bool] = contextvars.ContextVar("overlap")


def overlapping(overlap: bool, task: Callable[..., T], *arguments: Any) -> T:
    """Call `task`, and tell any `Command` in it whether other evaluations may run meanwhile."""
    token = _overlap.set(overlap)
    try:
        return task(*arguments)
    finally:
        _overlap.reset(token)


def may_overlap() -> bool:
    """Unless we were told, any other thread or process may be one of several, as in a pool."""
    in_a_thread = threading.current_thread() is not threading.main_thread()
    return _overlap.get(in_a_thread or _in_a_worker())


def _in_a_worker() -> bool:
    import multiprocessing

    return multiprocessing.parent_process() is not None


def run_program(
    arguments: list[str], output: IO[bytes], errors: IO[bytes], folder: Folder | None
) -> int:
    """Return the program's exit status. All that it has started ends with it, or with us."""
    from subprocess import DEVNULL, PIPE, Popen, call

    options: dict[str, Any] = {"stdin": DEVNULL, "stdout": output, "stderr": errors}
    if folder is not None:
        arguments = folder.arguments
        options |= {"cwd": folder.path, "env": os.environ | {"PWD": str(folder.path)}}
    if sys.platform == "win32":
        return call(arguments, **options)
    # A worker is killed along with its descendants, so there the keeper must not stay one.
    script = _KEEPER if _in_a_worker() else _KEEPER + "wait"
    watch = ["/bin/sh", "-c", script, "swarmkit", str(folder.copies) if folder else ""]
    keeper = Popen(watch, stdin=PIPE, stdout=errors, stderr=DEVNULL, start_new_session=True)
    assert keeper.stdin is not None
    # This shell holds the keeper's input open, and passes on our word that all went well. It stays
    # in our process group, where it hears Ctrl-C even if we are a thread that does not.
    relay = Popen(["/bin/sh", "-c", "read _ && echo"], stdin=PIPE, stdout=keeper.stdin)
    word = b""
    try:
        with keeper.stdin:
            program = Popen(arguments, start_new_session=True, **options)
            keeper.stdin.write(b"%d\n" % program.pid)
        program.wait()
        with suppress(OSError):
            os.killpg(program.pid, signal.SIGKILL)
        word = b"finished\n"
    finally:
        relay.communicate(word)
        keeper.wait()
    return program.returncode
