"""Reading and writing users' files so that a failure is clear and loses nothing."""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import webencodings

from swarmkit._errors import SwarmkitError

__all__ = ["atomic_write", "check_replaceable", "check_writable", "read_text"]


def read_text(path: str | os.PathLike[str], *, max_bytes: int | None = None) -> str:
    """Return a file's text: UTF-8, or UTF-16 where a byte-order mark says so.

    Every line ends in a plain newline. A file that cannot be read, or has more than `max_bytes`,
    raises `SwarmkitError`.

    >>> _ = Path("notes.txt").write_text("one\\r\\ntwo", "utf-16", newline="")
    >>> read_text("notes.txt")
    'one\\ntwo'
    """
    try:
        if max_bytes is not None and Path(path).stat().st_size > max_bytes:
            raise SwarmkitError(f"{path} is too large: the limit is {max_bytes / 10**6:g} MB.")
        text: str = webencodings.decode(Path(path).read_bytes(), "utf-8", "strict")[0]
    except OSError as error:
        raise SwarmkitError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise SwarmkitError(
            f"{path} is not UTF-8 text (see byte {error.start}). Save it as UTF-8."
        ) from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def check_writable(path: str | os.PathLike[str]) -> None:
    """Refuse a path at which no file can be written. Call it before long work starts.

    >>> try:
    ...     check_writable("missing/result.json")
    ... except SwarmkitError as error:
    ...     print(error)
    Cannot write missing/result.json: there is no folder missing.
    """
    target = Path(path).resolve()
    with _explained(path):
        if target.is_dir():
            raise SwarmkitError(f"Cannot write {path}: it is a folder.")
        if not target.parent.is_dir():
            raise SwarmkitError(f"Cannot write {path}: there is no folder {Path(path).parent}.")
        if not _is_device(Path(path)):
            probe = _beside(target)
            probe.touch(exist_ok=False)
            probe.unlink()


def check_replaceable(
    path: str | os.PathLike[str], kind: str, is_kind: Callable[[Path], bool]
) -> None:
    """Refuse an output that cannot be written, or that would replace a file of another kind.

    Args:
        path: Where the output will go. An empty file there may be replaced.
        kind: What the output is, in words such as "an ARG model".
        is_kind: Says whether the file that is there already is of that kind.

    >>> _ = Path("model.py").write_text("import math")
    >>> try:
    ...     check_replaceable("model.py", "a table", lambda old: "," in read_text(old))
    ... except SwarmkitError as error:
    ...     print(error)
    Will not replace model.py, which is not a table. Choose another name, or remove the file.
    """
    check_writable(path)
    old = Path(path)
    with _explained(path):
        if old.is_file() and old.stat().st_size and not is_kind(old):
            raise SwarmkitError(
                f"Will not replace {path}, which is not {kind}. "
                "Choose another name, or remove the file."
            )


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a binary file that replaces `path` only once it is whole and on disk.

    >>> with atomic_write("best.txt") as file:
    ...     _ = file.write(b"1.5")
    >>> read_text("best.txt")
    '1.5'
    """
    with _explained(path):
        if _is_device(Path(path)):
            with Path(path).open("wb") as file:
                yield file
            return
        target = Path(path).resolve()
        _clear_drafts(target)
        draft = _beside(target)
        target.parent.stat()  # filelock would make a folder that is missing
        with _claimed(draft):
            with draft.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            with suppress(OSError):  # there is no old file, or the file system has no modes
                shutil.copymode(target, draft)
            draft.replace(target)


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Hold a lock file, and then remove it. Raise `TimeoutError` if a living process holds it."""
    import filelock

    lock = filelock.FileLock(path, blocking=False, thread_local=False)
    try:
        lock.acquire()
    except TimeoutError:
        raise
    except (NotImplementedError, OSError):  # the file system has no locks
        pass
    try:
        yield
    finally:
        with suppress(OSError):  # first, so that it is never another's lock that goes
            path.unlink()
        lock.release()


@contextmanager
def _claimed(draft: Path) -> Iterator[None]:
    """Hold a draft against other writers, and then remove it."""
    with _locked(draft.with_name(f"{draft.name}.lock")):
        try:
            yield
        finally:
            draft.unlink(missing_ok=True)


def _clear_drafts(target: Path) -> None:
    """Remove the drafts that killed writers of `target` have left."""
    pattern = re.compile(rf"\.{re.escape(target.name[:100])}\.[0-9a-f]{{8}}\.tmp")
    with suppress(OSError):
        for name in filter(pattern.fullmatch, os.listdir(target.parent)):  # noqa: PTH208
            with suppress(TimeoutError), _claimed(target.with_name(name)):
                pass


def _is_device(path: Path) -> bool:
    """Pipes and devices such as /dev/null are written to, never replaced."""
    return path.is_char_device() or path.is_fifo()


def _beside(target: Path) -> Path:
    return target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.tmp")


@contextmanager
def _explained(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise SwarmkitError(f"Cannot write {path}: {error.strerror or error}.") from error
