"""Reading variables, points and objectives from the text of options."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from swarmkit._errors import SwarmkitError
from swarmkit._problem.variables import (
    MAX_DIM,
    Binary,
    Choice,
    Integer,
    Permutation,
    Real,
    Variable,
)

BOUNDS_FORMS = (
    "-5:5, 0.001:1:log, 1:8:int, 1:4096:int:log, 0:1:step=0.1, choice:relu,tanh, permutation:8 "
    "or binary:30"
)
RANGE_FORMS = "k=0.1:1, k=0.001:1:log, k=10:80:int or k=ring,grid"
_TWO_VARIABLES = re.compile(r":.*[,;\s]\w+\s*=\s*(choice|permutation|binary|[-+.\de]*)\s*:")
_CHOICE = re.compile(r"(?:(?P<name>.*?)=\s*)??choice:(?P<options>[^,]+(?:,[^,]+)*)")
_EQUALS_AFTER_NAME = re.compile(r"(?<!:step)=")
_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^\[\]]*\])")


class _Written(float):
    """A number such as 3.10, which may be a version, and so prints as it was written."""

    text = ""

    def __str__(self) -> str:
        return self.text


def read_bounds(texts: Sequence[str], dim: int | None, for_program: bool) -> Any:
    """Return `--bounds` and `--dim` as the bounds that `minimize` takes."""
    if not texts:
        if dim is not None:
            raise SwarmkitError("--dim goes with --bounds. A spec has its own: 'sphere(dim=10)'.")
        return None
    names, variables = zip(*(_named_variable(text, for_program) for text in texts), strict=True)
    if dim is not None and dim != len(variables):
        if names != ("",) or not 1 <= dim <= MAX_DIM:
            raise SwarmkitError(f"--dim, from 1 to {MAX_DIM:,}, needs one --bounds with no name.")
        if isinstance(variables[0], Permutation | Binary):
            raise SwarmkitError(f"{texts[0]} has its length already, so leave out --dim.")
        return [*variables] * dim
    return _by_name(names, variables, "--bounds")


def read_guess(text: str, bounds: Any) -> list[Any] | dict[str, Any]:
    """Read "1,2", "[2,0,1]" or "speed=1,kind=relu,order=[2,0,1]"."""
    names: list[str] = []
    values: list[Any] = []
    for part in _COMMA_OUTSIDE_BRACKETS.split(text):
        name, _, word = map(str.strip, part.partition("=") if "=" in part else ("", "", part))
        variable = bounds.get(name) if isinstance(bounds, dict) else None
        is_option = isinstance(variable, Choice) and word in variable.options
        names.append(name)
        values.append(word if is_option else _value(word))
    guess = _by_name(names, values, "value of --x0")
    bracketed = isinstance(guess, list) and len(guess) == 1 and isinstance(values[0], list)
    return values[0] if bracketed else guess


def read_objectives(text: str) -> int | list[str] | dict[str, str]:
    """Read "2", "min,max" or "cost=min,area=max"."""
    with suppress(ValueError):
        return int(text)
    parts = [part.rpartition("=") for part in text.split(",")]
    senses = [sense.strip() for _, _, sense in parts]
    return _by_name([name.strip() for name, _, _ in parts], senses, "objective")


def read_templates(texts: Iterable[str]) -> dict[str, str]:
    """Read each "case.inp=case.template"."""
    templates: dict[str, str] = {}
    for text in texts:
        name, _, source = map(str.strip, text.partition("="))
        if not source:  # a program might read an old input, and give one value at every point
            raise SwarmkitError(
                "--template takes the file that the program reads and then its template, as in "
                f"case.inp=case.template, not {text!r:.80}."
            )
        if name in templates:
            raise SwarmkitError(f"There are two templates for {name!r:.80}.")
        templates[name] = source
    return templates


def read_ranges(texts: Iterable[str]) -> dict[str, Variable]:
    """Read each `--range`. A choice stays text, since it is pasted into a spec."""
    ranges: dict[str, Variable] = {}
    for text in texts:
        name, _, values = (part.strip() for part in text.partition("="))
        if name in ranges:
            raise SwarmkitError(f"There are two ranges for {name!r:.80}.")
        try:
            if "," in values and ":" not in values:
                ranges[name] = Choice(map(str.strip, values.split(",")))
            else:
                ranges[name] = _span(values.split(":"))
        except ValueError:
            raise SwarmkitError(f"Write a range as {RANGE_FORMS}, not {text!r:.80}.") from None
    return ranges


def _choice(listed: str, for_program: bool) -> Choice:
    """Return numbers among the options as numbers, unless that would change what they say."""
    texts = [text.strip() for text in listed.split(",")]
    values = list(map(_value, texts))
    changed = [text for text, value in zip(texts, values, strict=True) if text != str(value)]
    codes = any(re.fullmatch(r"0\d+", text) for text in changed)
    if (for_program and changed) or codes or len(set(map(str, values))) < len(set(texts)):
        return Choice(texts)
    for index, text in enumerate(texts):
        if text in changed and re.fullmatch(r"\d+\.\d+0", text):
            values[index] = _Written(text)
            values[index].text = text
    return Choice(values)


def _named_variable(text: str, for_program: bool) -> tuple[str, Variable]:
    if _TWO_VARIABLES.search(text):
        raise SwarmkitError(f"Give --bounds once for each variable, not {text!r:.80} for several.")
    if choice := _CHOICE.fullmatch(text):  # whose options may hold an equals sign too
        return (choice["name"] or "").strip(), _choice(choice["options"], for_program)
    *names, form = _EQUALS_AFTER_NAME.split(text)
    try:
        return "=".join(names).strip(), _variable(re.split(r"\s*[:,]\s*", form.strip()))
    except SwarmkitError:
        raise
    except ValueError:
        raise SwarmkitError(
            f"Write --bounds as LOW:HIGH or the like, as in {BOUNDS_FORMS}, not {form!r:.80}."
        ) from None


def _variable(words: list[str]) -> Variable:
    match words:
        case ["permutation", n]:
            return Permutation(_whole(n))
        case ["binary", n]:
            return Binary(_whole(n))
    return _span(words)


def _span(words: list[str]) -> Real | Integer:
    """Read LOW and HIGH, which int, log and step=N may follow in any order."""
    low, high, *more = words
    number: Any = _whole if "int" in more else float
    options: dict[str, Any] = {}
    for word in more:
        match word.split("="):
            case ["log"]:
                options["log"] = True
            case ["step", step]:
                options["step"] = number(step)
            case _ if word != "int":
                raise ValueError(word)
    kind = Integer if "int" in more else Real
    ends: list[Any] = [number(end) if end else None for end in (low, high)]
    return kind(*ends, **options)


def _whole(text: str) -> int:
    """Accept the likes of 1e3 too."""
    return int(float(text) if re.fullmatch(r"\d[eE]\d\d?", text) else text)


def _value(text: str) -> Any:
    """Return a number, a list in square brackets, or else the word itself."""
    text = text.strip()
    if text.startswith("[") and text.endswith("]"):
        return [_value(item) for item in text.strip("[]").split(",")]
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return text


def _by_name(names: Sequence[str], values: Sequence[Any], role: str) -> list[Any] | dict[str, Any]:
    if not any(names):
        return list(values)
    if not all(names) or len(set(names)) < len(names):
        raise SwarmkitError(f"Give every {role} a name of its own, or give none a name.")
    return dict(zip(names, values, strict=True))
