"""The output folder: checked before the work starts, and used by one study at a time."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from swarmkit._errors import SwarmkitError
from swarmkit.files import check_writable

STORE = "study.sqlite"
RUNS, FRONTS, FAILURES = "runs.csv", "fronts.csv", "failures.csv"
REPORT, MARKDOWN, LATEX, PLOTS = "report.html", "tables.md", "tables.tex", "plots"
REFERENCES = "references.bib"
_FILES = (RUNS, FRONTS, FAILURES, REPORT, MARKDOWN, LATEX, REFERENCES)
_LOCK = ".lock"
# How this version and earlier ones begin each file, or sign it.
_SIGNS = {
    **dict.fromkeys([RUNS, FRONTS, FAILURES], rb"\A(\xef\xbb\xbf)?problem,variant,seed,"),
    MARKDOWN: rb"\A.*A verdict needs p below|\A## .*\s+\| problem \|",
    LATEX: rb"\A% (Compile this file as it is|Needs \\usepackage)",
    REPORT: rb"<dt>Report</dt><dd>swarmkit ",
    REFERENCES: rb"\A% What this study used",
}


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """Make the folder if need be, and hold it. Wait while another study does."""
    import filelock

    make_folder(folder)
    for name in (STORE, *_FILES):
        check_writable(folder / name)
    if (folder / PLOTS).exists():
        check_writable(folder / PLOTS / "plot.svg")
    taken = [name for name in (*_FILES, PLOTS) if (folder / name).exists()]
    if taken and not (folder / STORE).exists():
        raise SwarmkitError(
            f"{folder} holds no study, but has {', '.join(taken)}, which one would overwrite. "
            "Choose another folder, or move that away."
        )
    lock = filelock.FileLock(folder / _LOCK)  # it ends with its process, however that dies
    try:
        try:
            held = lock.acquire(blocking=False)
        except filelock.Timeout:
            warnings.warn(f"Another study is using {folder}; waiting for it to end.", stacklevel=1)
            held = lock.acquire()
    except (OSError, NotImplementedError) as error:
        raise SwarmkitError(f"Cannot lock {folder}: {error}.") from error
    with held:
        yield


def is_ours(file: Path) -> bool:
    """Tell whether a file that has the name of a study's output was written by a study."""
    return file.is_file() and bool(re.search(_SIGNS[file.name], file.read_bytes()))


def discard_report(folder: Path, plot_formats: Sequence[str]) -> None:
    """Remove a report that the runs have overtaken, with its tables and the plots that it names."""
    page, stale = folder / REPORT, []
    try:
        if is_ours(page):
            stems = re.findall(rf"<code>{PLOTS}/([\w-]+)\.svg<", page.read_text("utf-8", "replace"))
            stale = [folder / PLOTS / f"{stem}.{end}" for stem in stems for end in plot_formats]
        for file in stale + list(filter(is_ours, [folder / MARKDOWN, folder / LATEX, page])):
            file.unlink(missing_ok=True)
    except OSError as error:
        raise SwarmkitError(f"Cannot remove the old report from {folder}: {error}.") from error


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except FileExistsError:
        raise SwarmkitError(f"{folder} is a file, but a folder is needed there.") from None
    except OSError as error:
        raise SwarmkitError(f"Cannot make the folder {folder}: {error.strerror}.") from error
