"""An external program as the objective."""

import copy
import json
import os
import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any, Self

import attrs
import numpy as np
import webencodings

from swarmkit._arrays import Array
from swarmkit._errors import SwarmkitError, unknown_name
from swarmkit._problem.folder import Folder
from swarmkit._problem.problem import Outcome
from swarmkit._problem.program import may_overlap, run_program
from swarmkit._problem.space import Space
from swarmkit._problem.template import PLACEHOLDER, Template, formatted, items

_QUOTED_OR_ESCAPED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\\W""")
_SHELL_OPERATOR = re.compile(r"(?<!\S)(?:\d?[<>]|[|&])\S*|;(?!\S)")
# Fortran writes 1.5D+04, and leaves the letter out before three digits: 1.5-100.
_FORTRAN_EXPONENT = re.compile(r"(\.\d*|\d(?=[dD]))(?:[dD]|(?=[-+]\d{3}$))")
# A program may print any amount. Only this many bytes at the end are read.
MAX_LAST_LINE = 1_000_000

FilePath = str | os.PathLike[str]


class CommandFailed(RuntimeError):
    """The program ended with an error, or gave no value."""


def _unquoted(command: str) -> str:
    return _QUOTED_OR_ESCAPED.sub("?", command)


def _split(command: str) -> list[str]:
    words = shlex.shlex(command, posix=True)
    words.whitespace_split, words.commenters = True, ""
    # To a shell, a backslash before a letter means nothing, so it is part of a Windows path.
    if os.name == "nt" or re.search(r"\\\w", _unquoted(command)):
        words.escape = ""
    return list(words)


def _words(command: str | Sequence[FilePath]) -> tuple[str, ...]:
    try:
        words = _split(command) if isinstance(command, str) else [*map(os.fsdecode, command)]
    except (ValueError, TypeError) as error:
        raise SwarmkitError(f"Cannot read the command {command!r:.200}: {error}.") from None
    if not words:
        raise SwarmkitError("The command is empty.")
    if isinstance(command, str) and (operator := _SHELL_OPERATOR.search(_unquoted(command))):
        raise SwarmkitError(
            f"The command runs without a shell, so {operator[0]} has no meaning in it. Put the "
            "steps in a script, and name that."
        )
    return tuple(words)


def _own_name(given: FilePath) -> str:
    """Return the name of a file that each evaluation has for itself."""
    if not isinstance(given, str | os.PathLike):
        raise SwarmkitError(f"A Command needs the name of a file, not {given!r:.80}.")
    path = Path(given)
    if path.anchor or not path.parts or ".." in path.parts:
        raise SwarmkitError(
            f"{os.fspath(given)!r:.200} is not a file in the evaluation's own folder. Give a name "
            "such as case/input.txt, without .. and relative to where the program runs."
        )
    return path.as_posix()


def _named_templates(given: Mapping[Any, FilePath] | None) -> tuple[tuple[str, Path], ...]:
    try:
        pairs = [(name, Path(source)) for name, source in dict(given or {}).items()]
    except (ValueError, TypeError):
        raise SwarmkitError(
            "templates must be a dict from each input file to its template, such as "
            f'{{"case.inp": "case.template"}}, not {given!r:.200}.'
        ) from None
    return tuple(sorted((_own_name(name), source) for name, source in pairs))


@attrs.frozen
class Command:
    """An objective that runs a program, without a shell, and reads the last line that it prints.

    That line is a number, a number for each objective, or JSON with the fields of an `Outcome`. An
    exit status other than zero is a failure. Evaluations that have `templates` or an `output`, or
    that may overlap, each run in a copy of the current folder. What they write is kept under
    `swarmkit-evaluations`, and so is what a failed one has printed.

    In the command and the templates, `{name}` stands for a variable's value, and `{name:.3f}`
    formats it. Variables without names are `{x0}`, `{x1}` and so on, or `{x}` for all of them.
    An ordering, a subset or `{x}` that is a word by itself gives a word for each number, and
    inside a word, as in `--order={order}`, its numbers are joined by commas. `${name}` is left as
    it is.

    >>> Command("expr {a} - {b}")(a=5, b=3)
    2.0
    >>> _ = Path("case.template").write_text("{a:.1f}")
    >>> Command("cp case.inp out", templates={"case.inp": "case.template"}, output="out")(a=1.26)
    1.3

    Attributes:
        command: The program and its arguments, as a list or as text with a shell's quoting.
        templates: The name of each input file to write, with the path of its template. All in a
            template but the variables' placeholders is kept as it is.
        output: The file whose last line is read, in place of the last line that is printed.
    """

    command: tuple[str, ...] = attrs.field(converter=_words)
    templates: tuple[tuple[str, Path], ...] = attrs.field(default=(), converter=_named_templates)
    output: str | None = attrs.field(default=None, converter=attrs.converters.optional(_own_name))
    _held: dict[str, Template] | None = attrs.field(default=None, init=False, eq=False, repr=False)

    def __attrs_post_init__(self) -> None:
        for name in (names := self._own_files()):
            if names.count(name) > 1:
                raise SwarmkitError(f"{name} has two uses in the Command. Give each its own file.")
            if any(str(Path(name).absolute()) == word.rpartition("=")[2] for word in self.command):
                raise SwarmkitError(
                    f"The command has the full path of {name}, so it would miss the evaluation's "
                    f"own file. Write just {name} there."
                )

    def __call__(self, x: Array | Sequence[Any] | None = None, /, **named: Any) -> Any:
        values = named if x is None else _unnamed(x)
        arguments = [argument for word in self.command for argument in _filled(word, values)]
        if not (self._own_files() or may_overlap()):
            return _evaluate(arguments, None, None)
        inputs = [(name, t.fill(values)[0], t.mode) for name, t in self._templates().items()]
        folder, failed = Folder(arguments, inputs, self.output), True
        try:
            answer = _evaluate(arguments, folder, self.output)
            failed = False
        except CommandFailed as error:
            raise CommandFailed(f"{error} (its files are in {folder.kept})") from None
        finally:
            folder.close(failed)
            if may_overlap():
                folder.refuse_shared_changes()
        return answer

    def _own_files(self) -> list[str]:
        inputs = [name for name, _ in self.templates]
        return [*inputs, self.output] if self.output else inputs

    def _templates(self) -> dict[str, Template]:
        return self._held or {name: Template.read(source) for name, source in self.templates}

    def _for_run(self, space: Space) -> Self:
        """Return a checked copy that holds its templates, so that no edit reaches the run."""
        held = copy.copy(self)
        object.__setattr__(held, "_held", self._templates())
        held._check_program()
        held._check_variables(space)
        return held

    def _check_program(self) -> None:
        program = self.command[0]
        is_filled_in = PLACEHOLDER.search(program) or Path(program).as_posix() in self._own_files()
        if not is_filled_in and not shutil.which(program):
            raise SwarmkitError(
                f"There is no program {program!r} to run. For a script in this folder, "
                "name its interpreter first, or make it executable and write ./ before it."
            )

    def _check_variables(self, space: Space) -> None:
        """Refuse a placeholder of the command that is no variable, and a variable without one."""
        point = space.params(space.decode(space.lower))
        values = point if space.names else _unnamed(list(point.values()))
        used = {match[1] for word in self.command for match in PLACEHOLDER.finditer(word)}
        for name in sorted(used.difference(values)):
            raise unknown_name("variable in the command:", name, point)
        for template in self._templates().values():
            used |= template.fill(values)[1]
        unused = [name for name in point if name not in used]
        if unused and (space.names or "x" not in used):
            placeholder = f"{{{unused[0]}}}"
            advice = f"add {placeholder} to it or to a template"
            if not PLACEHOLDER.fullmatch(placeholder):
                advice = f"rename {unused[0]!r} to a word that starts with a letter"
            raise SwarmkitError(f"The command never gets the variable: {advice}.")


def _unnamed(x: Array | Sequence[Any]) -> dict[str, Any]:
    values = np.fromiter(map(_plain, x), object)
    return {f"x{i}": value for i, value in enumerate(values)} | {"x": values}


def _filled(word: str, values: dict[str, Any]) -> list[str]:
    """Return the arguments that one word of the command stands for."""

    def numbers(placeholder: re.Match[str]) -> list[str]:
        name, spec = placeholder.groups("")
        return [_argument(item, spec) for item in items(values[name])]

    try:
        if alone := PLACEHOLDER.fullmatch(word):
            return numbers(alone)
        return [PLACEHOLDER.sub(lambda placeholder: ",".join(numbers(placeholder)), word)]
    except KeyError as error:
        raise unknown_name("variable in the command:", error.args[0], values) from None
    except (ValueError, TypeError) as error:
        raise SwarmkitError(f"Cannot fill in {word!r} in the command: {error}.") from None


def _argument(value: Any, spec: str) -> str:
    """Write -2e-05 as -0.00002, since argparse and others take the former for an option."""
    text = formatted(value, spec)
    is_as_written = isinstance(value, str) and not spec
    if re.fullmatch(r"-[\d.]+e[-+]\d+", text) and "e" not in spec and not is_as_written:
        return np.format_float_positional(float(text), trim="0")
    return text


def _plain(value: Any) -> Any:
    """Return a whole number as an int, since a program that reads one may not take "3.0"."""
    if not isinstance(value, float | np.floating):
        return value
    number = float(value)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _evaluate(arguments: list[str], folder: Folder | None, output: str | None) -> Any:
    program = arguments[0]
    status, text, errors = _run(arguments, folder)
    if folder:
        folder.printed = f"{text}\n{errors}".strip()
    last_words = f": {_last_line(errors or text):.300}".rstrip(": ")
    if status:
        ending = f"was ended by signal {-status}" if status < 0 else f"exited with {status}"
        raise CommandFailed(f"{program} {ending}{last_words}")
    if folder and output:
        if not (folder.path / output).is_file():
            raise CommandFailed(f"{program} wrote no {output}{last_words}")
        with (folder.path / output).open("rb") as file:
            text = _tail(file)
    try:
        return _answer(line := _last_line(text))
    except (ValueError, TypeError):
        where = f"of {output}" if output else f"that {program} printed"
        raise CommandFailed(
            f"The last line {where} is {line!r:.200}, which is neither a number for each "
            'objective nor JSON such as {"value": 1.5, "constraints": [-0.2]}'
        ) from None


def _run(arguments: list[str], folder: Folder | None) -> tuple[int, str, str]:
    """Return the program's exit status, its standard output and its standard error."""
    import tempfile

    # Files, unlike pipes, are not held open by whatever the program leaves running.
    with tempfile.TemporaryFile() as printed, tempfile.TemporaryFile() as errors:
        try:
            status = run_program(arguments, printed, errors, folder)
        except OSError as error:
            if not error.filename:
                raise
            raise CommandFailed(
                f"{arguments[0]} cannot be started: {error.strerror}. If it is a script, its first "
                "line must name an interpreter after #!, and not end as lines do on Windows"
            ) from None
        return status, _tail(printed), _tail(errors)


def _answer(line: str) -> float | list[float] | Outcome:
    if line.startswith("{"):
        fields = json.loads(line)
        for name in fields.keys() & {"value", "constraints", "equalities"}:
            fields[name] = _json_numbers(fields[name])
        return Outcome(**fields)
    if line[:1] + line[-1:] in ("[]", "()"):
        line = line[1:-1]
    # A line has one kind of separator, so that decimal commas are not taken for more numbers.
    separator = next((mark for mark in ";," if mark in line), None)
    words = line.removesuffix(separator or "").split(separator)
    first, *others = (float(_FORTRAN_EXPONENT.sub(r"\1e", word.strip())) for word in words)
    return [first, *others] if others else first


def _json_numbers(field: Any) -> Any:
    """Read null as NaN, and text as the number that it spells. The evaluator checks all else."""
    if isinstance(field, list):
        return list(map(_json_numbers, field))
    if field is None or isinstance(field, str):
        return float("nan" if field is None else field)
    return field


def _tail(file: IO[bytes]) -> str:
    file.seek(max(file.seek(0, os.SEEK_END) - MAX_LAST_LINE, 0))
    text: str = webencodings.decode(file.read(), "utf-8")[0]
    return text.strip()


def _last_line(text: str) -> str:
    """Return the last line, or an indented JSON object that ends there."""
    if text.endswith("\n}"):
        return text[text.rfind("\n{") + 1 :]
    return "".join(text.splitlines()[-1:]).strip()
