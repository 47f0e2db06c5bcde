"""The one error that a user's mistake raises, and the words for what went wrong."""

import difflib
import functools
import os
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path

_CORE = Path(__file__).parent
_GO_BETWEENS = {"swarmkit", "typer", *sys.stdlib_module_names}


class SwarmkitError(ValueError):
    """Bad input. The message names the cause; the command line prints it and exits with 2.

    >>> import swarmkit
    >>> try:
    ...     swarmkit.minimize(abs, (5, -5))
    ... except SwarmkitError as error:
    ...     print(error)
    Variable x[0] has the bounds (5, -5), which are reversed: the lower one comes first.
    """


def unknown_name(kind: str, name: object, valid: Iterable[str]) -> SwarmkitError:
    """Return the error for a name that does not exist, with the nearest one that does.

    >>> print(unknown_name("topology", "rign", ["ring", "star"]))
    Unknown topology 'rign'. Did you mean 'ring'?

    Args:
        kind: What sort of thing the name stands for.
        name: The name that was given.
        valid: The names that exist.
    """
    names = sorted(valid)
    nearest = difflib.get_close_matches(str(name).lower(), names, n=1, cutoff=0.6)
    if nearest:
        advice = f"Did you mean {nearest[0]!r}?"
    elif names:
        advice = f"Choose from: {', '.join(names)}."
    else:
        advice = "There are none."
    return SwarmkitError(f"Unknown {kind} {name!r}. {advice}")


def explain(error: BaseException) -> str:
    """Say what went wrong and, unless it is a `SwarmkitError`, in which line of user code."""
    if isinstance(error, SwarmkitError):
        return f"{error!s:.1000}"
    # Kept on the error, which leaves its traceback behind when it comes back from a worker.
    place = vars(error).setdefault("_swarmkit_place", _place(error))
    return f"{type(error).__name__}: {error!s:.1000}{place}"


def _place(error: BaseException) -> str:
    """Name the last line outside every library, or else the last in a library that we called.

    The latter is for installed plugins, which lie among the libraries.
    """
    own = called = ""
    caller = None
    for frame, line in traceback.walk_tb(error.__traceback__):
        file, module = frame.f_code.co_filename, str(frame.f_globals.get("__name__"))
        if file.startswith("<attrs"):
            continue
        package = module.partition(".")[0]
        place = f" ({Path(file).name}, line {line}, in {frame.f_code.co_name})"
        if module.startswith("swarmkit._backends"):  # the objective failed, not what asked for it
            own = called = ""
        elif not file.startswith(_library_folders()):
            own = place
        elif caller == "swarmkit" and package not in _GO_BETWEENS:
            called = place
        caller = package
    return own or called


@functools.cache
def _library_folders() -> tuple[str, ...]:
    import site
    import sysconfig

    in_a_clone = [_CORE, _CORE.parent / "plugins", _CORE.parent / "problems"]
    installed = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return ("<frozen ", *(f"{folder}{os.sep}" for folder in [*in_a_clone, *installed]))
