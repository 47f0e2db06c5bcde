"""The commands on components: `swarmkit list`, `describe` and `check`."""

import inspect
from collections import Counter
from typing import Annotated, Any

import attrs
import typer

from swarmkit._engine.algorithm import shared_capabilities
from swarmkit._errors import SwarmkitError, unknown_name
from swarmkit._problem.problem import Problem, Suite, checked_space
from swarmkit._problem.senses import declared_senses
from swarmkit._problem.space import Space
from swarmkit._problem.variables import Block
from swarmkit._registry.discovery import load_registry
from swarmkit._registry.registry import KINDS, Entry, Preset, Registry
from swarmkit._registry.spec import REQUIRED, Spec, format_value, in_words, options_of, parse_spec
from swarmkit.cli._options import JsonOption, PluginOption
from swarmkit.cli._output import print_json, print_table, printable

_PLURALS = [f"{kind}s" for kind in KINDS]
_WITHOUT_OPTIONS = ("command", "plot")


def list_components(
    kind: Annotated[str | None, typer.Argument(help=f"Only one of: {', '.join(_PLURALS)}.")] = None,
    plugins: PluginOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the problems, suites, optimisers, hooks and other parts that plugins offer."""
    if kind is not None and kind.removesuffix("s") not in KINDS:
        raise unknown_name("kind", kind, _PLURALS)
    kinds = KINDS if kind is None else (kind.removesuffix("s"),)
    registry = load_registry(plugins or ())
    facts = [
        _facts(registry, entry, Spec(entry.full_name, {}))
        for each in kinds
        for entry in sorted(registry.entries(each), key=lambda entry: entry.name)
    ]
    if as_json:
        print_json(facts)
        return
    for each in kinds:
        rows = [(f["name"], f["package"], _overview(f)) for f in facts if f["kind"] == each]
        print_table(("name", "package", "summary and defaults"), rows, f"{each.title()}s")
        print()


def describe(
    spec: Annotated[str, typer.Argument(help="A name, with or without options.")],
    plugins: PluginOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a component's options and documentation, and its variables or what it handles."""
    registry = load_registry(plugins or ())
    parsed = parse_spec(spec)
    for entry in registry._named(parsed.name):
        try:
            traits = _traits(registry, entry.kind, spec)
        except SwarmkitError:
            if parsed.options:
                raise
            traits = {}  # it needs an option or an extra, as its description will say
        facts = _facts(registry, entry, parsed) | {"traits": traits}
        if as_json:
            print_json(facts)
        else:
            _print_description(facts)


def check(
    spec: Annotated[str, typer.Argument(help="A problem, suite, hook, optimiser or operator.")],
    plugins: PluginOption = None,
) -> None:
    """Test a component. The exit status is 1 if a check fails."""
    from swarmkit.testing._kit import examine

    failed = False
    for name, fault in examine(spec, load_registry(plugins or ())):
        print(printable(f"FAILED  {name}: {fault}" if fault else f"ok      {name}"), flush=True)
        failed |= bool(fault)
    raise typer.Exit(int(failed))


def _traits(registry: Registry, kind: str, spec: str) -> dict[str, str]:
    """Build a component, and return what tells a user which others it goes with."""
    if kind in _WITHOUT_OPTIONS:
        return {}
    if kind == "optimizer":
        return {"handles": ", ".join(sorted(shared_capabilities(registry.algorithm(spec))))}
    made = registry._make(kind, object, spec, None)
    if isinstance(made, Suite):
        return {"problems": ", ".join(made.problems)}
    if isinstance(made, Problem):
        senses = declared_senses(made) or ["min"]
        return {"variables": _variables(checked_space(made)), "objectives": ", ".join(senses)}
    return {}


def _variables(space: Space) -> str:
    counts = Counter(type(v).__name__ for v in space.variables if not isinstance(v, Block))
    blocks = [f"{type(v).__name__}({v.n})" for v in space.variables if isinstance(v, Block)]
    return ", ".join([*(f"{count} {kind}" for kind, count in counts.items()), *blocks])


def _facts(registry: Registry, entry: Entry, spec: Spec) -> dict[str, Any]:
    facts: dict[str, Any] = {
        "name": entry.name,
        "kind": entry.kind,
        "package": entry.package,
        "summary": entry.summary,
        "details": "",
        "expands_to": [],
        "options": [],
    }
    if entry.kind in _WITHOUT_OPTIONS:
        return facts
    hooks: list[Spec] = []
    try:
        factory = entry.load()
        if isinstance(factory, Preset):
            spec, *hooks = registry._expand(spec)
            facts["expands_to"] = [str(part) for part in (spec, *hooks)]
            factory = registry._find("optimizer", spec).load()
        else:
            facts["details"] = inspect.cleandoc(factory.__doc__ or "").partition("\n\n")[2]
    except SwarmkitError as error:  # one faulty entry must not hide the others
        return facts | {"summary": str(error)}
    facts["options"] = _options(factory, spec)
    for hook in hooks:
        factory = registry._find("hook", hook).load()
        facts["options"] += _options(factory, hook, f"{hook.bare_name}.")
    return facts


def _options(factory: Any, spec: Spec, prefix: str = "") -> list[dict[str, str]]:
    return [
        {
            "name": prefix + name,
            "default": _shown(option.default),
            "value": _shown(spec.options.get(name, option.default)),
            "takes": in_words(option.annotation),
        }
        for name, option in options_of(factory).items()
    ]


def _shown(value: Any) -> str:
    if value is attrs.NOTHING:
        return "(computed)"
    return "(required)" if value is REQUIRED else format_value(value)


def _overview(facts: dict[str, Any]) -> str:
    if facts["expands_to"]:
        return f"{facts['summary']}\n= {' + '.join(facts['expands_to'])}".strip()
    defaults = ", ".join(f"{option['name']}={option['default']}" for option in facts["options"])
    return f"{facts['summary']}\n{defaults}".strip()


def _print_description(facts: dict[str, Any]) -> None:
    paragraphs = [
        f"{facts['name']}: {facts['kind']} from {facts['package']}",
        facts["summary"],
        "\n".join(f"{name.title()}: {text}" for name, text in facts["traits"].items()),
        facts["details"],
        facts["expands_to"] and f"A preset for: {' + '.join(facts['expands_to'])}",
    ]
    print(printable("\n\n".join(filter(None, paragraphs))))
    if options := facts["options"]:
        changed = any(option["value"] != option["default"] for option in options)
        columns = ["name", "value", "default", "takes"] if changed else ["name", "default", "takes"]
        print()
        print_table(["option", *columns[1:]], [[each[c] for c in columns] for each in options])
