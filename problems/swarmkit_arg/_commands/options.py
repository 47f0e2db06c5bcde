"""Options that a command only passes on, such as those that settle how files are read."""

import functools
from collections.abc import Callable, Mapping
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

import typer

from swarmkit_arg._corpus.source import DELIMITERS, FORMATS

Command = Callable[..., None]
Passed = dict[str, Any]  # the options of one table that the user gave, by name


def option(metavar: str, text: str, **settings: Any) -> Any:
    return typer.Option(metavar=metavar, help=text, **settings)


def optional(kind: Any, metavar: str, text: str) -> Any:
    """The annotation of an option in a table."""
    return Annotated[kind | None, option(metavar, text)]


def passing_on(argument: str, table: Mapping[str, Any]) -> Callable[[Command], Command]:
    """Give a command a table's options, which reach it together as `argument`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def wrapper(**arguments: Any) -> None:
            given = {name: value for name in table if (value := arguments.pop(name)) is not None}
            command(**arguments, **{argument: given})

        parameters = [p for p in signature(command).parameters.values() if p.name != argument]
        for key, hint in table.items():
            parameters.append(Parameter(key, Parameter.KEYWORD_ONLY, default=None, annotation=hint))
        vars(wrapper)["__signature__"] = Signature(parameters)
        wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return wrapper

    return decorate


_READING = {  # the fields of `ReadOptions`
    "format": optional(str, "NAME", f"The input's format: {', '.join(FORMATS)}."),
    "encoding": optional(str, "NAME", "For files that are not UTF-8, such as cp1252."),
    "delimiter": optional(str, "NAME", f"Between columns: {', '.join(DELIMITERS)}."),
    "skip_lines": optional(int, "N", "Ignore this many lines at the top."),
    "word_column": optional(int, "N", "The words' column, from 1."),
    "tag_column": optional(int, "N", "The tags' column, from 1; or 0 for none."),
    "label_column": optional(int, "N", "The gold chunk labels' column, from 1."),
    "tags": optional(str, "NAME", "The CoNLL-U tags to use: upos or xpos. A model remembers them."),
    "features": optional(str, "NAMES", "CoNLL-U features to add to each tag, such as Case,Number."),
    "label_key": optional(str, "NAME", "The key of the labels in CoNLL-U's MISC, if not Chunk."),
    "language": optional(str, "CODE", "For --format text: its language's code, such as el."),
}
reads_files = passing_on("reading", _READING)
