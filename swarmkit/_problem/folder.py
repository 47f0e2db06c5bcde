"""The folder in which one evaluation's program runs, so that it shares no file with another."""

import itertools
import os
import shlex
import shutil
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from swarmkit._errors import SwarmkitError

KEPT = "swarmkit-evaluations"
COMMAND_FILE, PRINTED_FILE = "swarmkit-command.txt", "swarmkit-printed.txt"
MAX_COPIED_BYTES, MAX_ENTRIES, MAX_WATCHED = 100_000_000, 2_000, 20_000
SIGNATURE = os.urandom(3).hex()
"""Ends the name of each folder that this process makes."""
_COPIES = "swarmkit-copies"
_LEVELS_ABOVE = 3  # how far up a path such as ../data reaches
_TOOL_FOLDERS = {KEPT, ".git", ".hg", "__pycache__", "node_modules"}
_SCRIPTS = {".py", ".sh", ".bash", ".r", ".jl", ".m", ".pl", ".rb", ".js", ".tcl", ".bat", ".ps1"}


class Folder:
    """An evaluation's own copy of the current folder, and of the one that holds its script.

    What is too large to copy is linked, and must then not change. Links to the neighbours of those
    folders make paths such as ../data work.

    Args:
        inputs: The name, bytes and permissions of each file to write into the copy.
        output: The name of a file to leave out, so that an old one cannot pass for the program's.

    Attributes:
        kept: Where `close` leaves what the program wrote.
        copies: The root under which each copy has the absolute path of its original.
        path: The copy of the current folder.
        arguments: The command, with the copy of its script in place of the original.
        printed: What the program has printed, once it has run.
    """

    def __init__(
        self, arguments: list[str], inputs: list[tuple[str, bytes, int]], output: str | None
    ) -> None:
        here = Path.cwd()
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(4).hex()}-{SIGNATURE}"
        self.kept = here / KEPT / name
        self.copies, self.arguments, self._own = self.kept / _COPIES, [*arguments], [here]
        self.path, self.printed = self._copy_of(here), ""
        if (index := _script(arguments)) is not None:
            script = Path(arguments[index]).absolute()
            script = script.parent.resolve() / script.name
            self.arguments[index] = str(self._copy_of(script))
            if not script.is_relative_to(here):
                self._own.append(script.parent)
        self._given: dict[Path, tuple[int, int]] = {}
        self._shared: list[Path] = []
        try:
            for _ in range(10):  # another evaluation removes the outer folder if that is empty
                with suppress(FileNotFoundError, FileExistsError):
                    self.kept.mkdir(parents=True)
                    break
            (self.kept / ".gitignore").write_text("*\n")  # it may hold copies of private files
            self._fill()
            for file, content, mode in inputs:
                place = self._vacated(file)
                place.touch(mode | stat.S_IWUSR, exist_ok=False)
                place.write_bytes(content)
            if output:
                self._vacated(output)
            (self.kept / COMMAND_FILE).write_bytes(os.fsencode(shlex.join(arguments) + "\n"))
        except OSError as error:
            shutil.rmtree(self.kept, ignore_errors=True)
            raise SwarmkitError(f"Cannot make a folder for an evaluation: {error}.") from error
        self._began = (self.kept / COMMAND_FILE).stat().st_ctime_ns  # by the file system's clock

    def close(self, failed: bool) -> None:
        """Remove all but what the program wrote and, if it failed, what it printed."""
        if failed and self.printed:
            (self.kept / PRINTED_FILE).write_text(self.printed + "\n", "utf-8")
        wrote = False
        for file in list(_contents([self.copies])):
            if file.is_file() and not file.is_symlink() and self._given.get(file) != _stamp(file):
                inside = file.is_relative_to(self.path)
                place = self.kept / file.relative_to(self.path if inside else self.copies)
                place.parent.mkdir(parents=True, exist_ok=True)
                file.replace(place)
                wrote = True
        shutil.rmtree(self.copies if wrote or failed else self.kept, ignore_errors=True)
        with suppress(OSError):
            self.kept.parent.rmdir()

    def refuse_shared_changes(self) -> None:
        for path in itertools.islice(_contents(self._shared), MAX_WATCHED):
            if self._has_changed(path):
                raise SwarmkitError(
                    f"{path} changed while programs that run side by side shared it, so their "
                    f"values may be mixed up. Each gets copies of up to {MAX_COPIED_BYTES:,} bytes "
                    f"in {MAX_ENTRIES:,} files, and shares the rest and what links lead to. Move "
                    "old results out of the folder, or evaluate one point at a time."
                )

    def _vacated(self, name: str) -> Path:
        """Return an empty place in the copy, to which no link to the user's own files leads."""
        place = self.path
        for step in Path(name).parent.parts:
            place /= step
            if not (target := Path(os.path.realpath(place))).is_relative_to(self.copies.resolve()):
                place.unlink()
                place.mkdir()
                for entry in _listed(target):
                    (place / entry.name).symlink_to(entry)
            place.mkdir(exist_ok=True)
        place = self.path / name
        place.unlink(missing_ok=True)
        return place

    def _copy_of(self, original: Path) -> Path:
        return _under(self.copies, original)

    def _is_own(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self._own))

    def _fill(self) -> None:
        ways = {way for own in self._own for way in (own, *own.parents)}
        for own in self._own:
            self._copy_of(own).mkdir(parents=True, exist_ok=True)
        above = {way for own in self._own for way in own.parents[:_LEVELS_ABOVE]}
        for folder in itertools.filterfalse(self._is_own, above):
            for neighbour in set(_listed(folder)) - ways:
                with suppress(OSError):
                    self._copy_of(neighbour).symlink_to(neighbour)
        room = MAX_COPIED_BYTES
        for (size, _), file in sorted((_stamp(file), file) for file in self._lay_out(ways)):
            room -= size
            if room < 0 or not os.access(file, os.R_OK):
                self._share(file)
                continue
            with suppress(FileNotFoundError):  # such as the draft of a checkpoint
                copy = Path(shutil.copy2(file, self._copy_of(file)))
                self._given[copy] = _stamp(copy)

    def _lay_out(self, ways: set[Path]) -> Iterator[Path]:
        """Make the sub-folders and links, the shallowest first, and yield the files to copy."""
        folders, room = [*self._own], MAX_ENTRIES
        for folder in folders:
            entries = _listed(folder, None if folder in ways else max(room, 0) + 1)
            if folder not in ways and entries and len(entries) > room:
                self._share(folder)
                continue
            room -= len(entries)
            self._copy_of(folder).mkdir(exist_ok=True)
            for entry in entries:
                if entry.name == KEPT or entry in self._own:
                    continue
                if entry.is_symlink() and self._is_own(target := Path(os.path.realpath(entry))):
                    self._copy_of(entry).symlink_to(self._copy_of(target))
                elif entry.is_symlink() or (_is_tooling(entry) and entry not in ways):
                    self._share(entry)
                elif entry.is_dir():
                    folders.append(entry)
                elif entry.is_file():
                    yield entry
                else:  # a pipe or a socket
                    self._copy_of(entry).symlink_to(entry)

    def _share(self, original: Path) -> None:
        hidden = original.name.startswith(".") and original.is_dir()
        if hidden or _is_tooling(original):  # other tools write to these
            with suppress(OSError):  # Windows may allow no links, and these are seldom needed
                self._copy_of(original).symlink_to(original)
        else:
            self._copy_of(original).symlink_to(original)
            self._shared.append(Path(os.path.realpath(original)))

    def _has_changed(self, path: Path) -> bool:
        with suppress(OSError):
            status = path.stat()
            changed = status.st_mtime_ns if sys.platform == "win32" else status.st_ctime_ns
            is_data = path.is_file() or (path.is_dir() and not (path / "__pycache__").exists())
            return changed > self._began and is_data
        return False


def abandoned(signature: str) -> str:
    """Return the words that lead to the folder of a program whose worker was killed, if any."""
    here = Path.cwd()
    for copies in (here / KEPT).glob(f"*-{signature}/{_COPIES}"):
        return f" (its files are in {_under(copies, here)})"
    return ""


def _under(root: Path, original: Path) -> Path:
    return root / original.drive.strip(":\\") / original.relative_to(original.anchor)


def _script(arguments: list[str]) -> int | None:
    """Return the place of the first word that names a script, which may write beside itself."""
    for index, word in enumerate(arguments):
        file = Path(word)
        with suppress(OSError, ValueError):
            if file.name != word and file.is_file() and shutil.which(file.name) != word:
                with file.open("rb") as text:
                    if file.suffix.lower() in _SCRIPTS or text.read(2) == b"#!":
                        return index
    return None


def _is_tooling(path: Path) -> bool:
    """Tell a folder of version control, compiled code or a Python environment."""
    marks = (os.path.lexists(path / mark) for mark in ("pyvenv.cfg", "conda-meta"))
    return path.name in _TOOL_FOLDERS or any(marks)


def _listed(folder: Path, most: int | None = None) -> list[Path]:
    with suppress(OSError), os.scandir(folder) as entries:
        return [Path(entry) for entry in itertools.islice(entries, most)]
    return []


def _contents(paths: list[Path]) -> Iterator[Path]:
    """Yield these paths and all below them, the shallowest first, without following links."""
    paths = [*paths]
    for path in paths:
        yield path
        if not path.is_symlink():
            paths += [each for each in _listed(path) if each.name != "__pycache__"]


def _stamp(file: Path) -> tuple[int, int]:
    with suppress(FileNotFoundError):
        status = file.stat()
        return status.st_size, status.st_mtime_ns
    return 0, 0
