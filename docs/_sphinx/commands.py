"""The page of commands, with what `--help` says of each."""

import inspect
import re

import typer

import swarmkit
from _sphinx import markdown
from swarmkit.cli._main import COMMANDS


def listed():
    """Return every command that has no commands inside it, by its full name."""
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    for name, function in COMMANDS.items():
        app.command(name)(function)
    for entry in swarmkit.load_registry().entries("command"):
        if "swarmkit-opt" not in entry.package:
            continue
        if isinstance(command := entry.load(), typer.Typer):
            app.add_typer(command, name=entry.name)
        else:
            app.command(entry.name)(command)
    return dict(leaves("swarmkit", typer.main.get_command(app)))


def leaves(path, command):
    if not hasattr(command, "commands"):
        yield path, command
    for name, inner in getattr(command, "commands", {}).items():
        yield from leaves(f"{path} {name}", inner)


def label(path):
    return "command-" + path.removeprefix("swarmkit ").replace(" ", "-")


def section(path, command):
    context = command.context_class(command, info_name=path)
    records = filter(None, (parameter.get_help_record(context) for parameter in command.params))
    rows = [
        (f"`{re.sub(' <.*>', '', name)}`", markdown.inline(meaning)) for name, meaning in records
    ]
    parts = [
        f"({label(path)})=\n## {path.removeprefix('swarmkit ')}",
        markdown.paragraphs(inspect.cleandoc(command.help or "")),
        markdown.fenced(" ".join([path, *command.collect_usage_pieces(context)])),
        markdown.table(("Argument", "Meaning"), rows),
    ]
    return "\n\n".join(parts)


def page(commands):
    return "\n\n".join(["# Commands", *(section(*each) for each in commands.items())])
