"""The entry point: finding commands, and ending every failure with a message and a status."""

import io
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import typer

import swarmkit
from swarmkit._errors import SwarmkitError, explain
from swarmkit._registry.discovery import load_commands
from swarmkit.cli._catalog import check, describe, list_components
from swarmkit.cli._new_plugin import new_plugin
from swarmkit.cli._output import printable
from swarmkit.cli._run import run
from swarmkit.cli._study import compare, diagnose, report, study, tune

MISTAKE, CLOSED_PIPE, INTERRUPTED = 2, 141, 130

COMMANDS: dict[str, Callable[..., None]] = {
    "run": run,
    "compare": compare,
    "study": study,
    "report": report,
    "diagnose": diagnose,
    "tune": tune,
    "list": list_components,
    "describe": describe,
    "new-plugin": new_plugin,
    "check": check,
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line in this process, and return its exit status.

    >>> main(["run", "sphere(dim=2)", "--target", "1e-6", "--seed", "0"])
    fun ...
    message      The target was reached.
    0

    Args:
        arguments: The words after `swarmkit`. By default, those of this process.
    """
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: _say(f"Warning: {message}")
        try:
            status = _invoke(arguments)
            sys.stdout.flush()
        except KeyboardInterrupt:
            return INTERRUPTED
        except MemoryError:
            _say("Error: out of memory. Try a smaller problem, population or corpus.")
            return MISTAKE
        except OSError as error:
            _abandon_output()
            if isinstance(error, BrokenPipeError):
                return CLOSED_PIPE
            place = f": {error.filename}" if error.filename else ""
            _say(f"Error: {error.strerror or error}{place}.")
            return MISTAKE
        except Exception as error:
            _say(f"Error: {error if isinstance(error, SwarmkitError) else explain(error)}")
            return MISTAKE
    return status


def _invoke(arguments: list[str]) -> int:
    plugins, arguments = _leading_plugins(arguments)
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback(context_settings={"help_option_names": ["-h", "--help"]})(_root)
    for name, function in COMMANDS.items():
        app.command(name)(function)
    registry = load_commands(plugins)
    asked = arguments[0] if arguments else ""
    for entry in registry.entries("command"):
        if not entry.answers_to(asked):
            # Only listed, so that no command pays for importing another.
            if entry.name not in COMMANDS:
                app.command(entry.name, help=printable(entry.summary))(lambda: None)
        elif asked in COMMANDS:
            warnings.warn(f"{entry.package} cannot replace the command {entry.name}.", stacklevel=1)
        elif isinstance(command := registry.find("command", asked).load(), typer.Typer):
            app.add_typer(command, name=asked)
        else:
            app.command(asked)(command)
    try:
        app(arguments or ["--help"], prog_name="swarmkit")
    except SystemExit as ending:
        if not isinstance(ending.code, int | None):
            raise
        return ending.code or 0
    return 0


def _leading_plugins(arguments: list[str]) -> tuple[list[Path], list[str]]:
    """Take `--plugin FILE` from before the command's name, since that file may add the command."""
    files = []
    while len(arguments) > 1 and arguments[0].partition("=")[0] == "--plugin":
        arguments = arguments[0].split("=", 1) + arguments[1:]
        files.append(Path(arguments[1]))
        arguments = arguments[2:]
    if arguments and arguments[0] in COMMANDS:
        return [], arguments + [word for file in files for word in ("--plugin", str(file))]
    return files, arguments


def _show_version(asked: bool) -> None:
    if asked:
        print(f"swarmkit {swarmkit.__version__}")
        raise typer.Exit


def _root(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Print the version."
    ),
) -> None:
    """Metaheuristic optimisation from small parts that compose.

    Problems, optimisers and hooks are named by specs, such as 'adpso(particles=80)'.
    """


def _say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def _abandon_output() -> None:
    """Keep Python from failing once more, with a traceback, as it flushes on the way out."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
