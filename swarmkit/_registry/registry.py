"""The names that plugins give to their components, and the components that specs name."""

import copy
import inspect
import pkgutil
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import attrs

from swarmkit._engine.algorithm import Algorithm, Before, listed, member_fields, operator_fields
from swarmkit._engine.hook import Hook
from swarmkit._engine.optimizer import Optimizer
from swarmkit._errors import SwarmkitError, explain, unknown_name
from swarmkit._problem.problem import Problem, Suite
from swarmkit._registry.spec import MAX_NESTING, NAME, Spec, build, options_of, parse_spec
from swarmkit._sources import package_mark

KINDS = ("problem", "suite", "optimizer", "hook", "operator", "plot", "command")

_Component = TypeVar("_Component")


@attrs.frozen
class Preset:
    """A name for an optimiser plus hooks."""

    optimizer: Spec
    hooks: tuple[Spec, ...]


@attrs.frozen
class Entry:
    """One registered name, as `Registry.entries` lists it.

    >>> import swarmkit
    >>> entry = swarmkit.load_registry().find("problem", "sphere")
    >>> entry.summary, entry.load()(dim=3).space.dim
    ('Σ x²: one smooth bowl.', 3)

    Attributes:
        kind: "problem", "suite", "optimizer", "hook", "operator", "plot" or "command".
        name: What a spec calls it.
        package: The package or local file that registered it.
    """

    kind: str
    name: str
    package: str
    _target: Any = attrs.field(repr=False)
    """A class or function, a `Preset`, or a "module:attribute" to import when it is needed."""
    _summary: str | None = attrs.field(repr=False)
    _distribution: str | None = attrs.field(default=None, repr=False)
    """What installed it; None for a local file."""

    @property
    def summary(self) -> str:
        """One line that says what it is."""
        doc = None if isinstance(self._target, str | Preset) else self._target.__doc__
        return self._summary or " ".join(inspect.cleandoc(doc or "").split("\n\n")[0].split())

    @property
    def full_name(self) -> str:
        """`package:name`, which tells it from another plugin's. A file's package is its stem."""
        local = self._distribution is None
        package = Path(self.package).stem if local else self.package.partition(" ")[0]
        return re.sub(r"\W", "_", package) + f":{self.name}"

    def answers_to(self, name: str) -> bool:
        """Tell whether that is its name or its full name, with hyphens or underscores."""
        package, colon, bare = name.rpartition(":")
        if bare != self.name:
            return False
        return not colon or f"{package.replace('-', '_')}:{bare}" == self.full_name

    def load(self) -> Any:
        """Return the registered class or function. For a preset, see `Registry.algorithm`."""
        if not isinstance(self._target, str):
            return self._target
        try:
            return pkgutil.resolve_name(self._target)
        except Exception as error:
            raise SwarmkitError(
                f"The {self.kind} {self.name!r} of {self.package} failed to import: "
                f"{plugin_fault(error)}"
            ) from error


class Registry:
    """What a plugin's `swarmkit_register` function is handed.

    The methods that add a component take three arguments. `name` is what specs call it, in letters,
    digits and hyphens. `factory` is its class, or a function that makes it, whose parameters become
    the options of the spec. `summary` is its line in `swarmkit list`, and by default the first
    paragraph of its docstring.

    `swarmkit.load_registry` returns one that holds every plugin's names. Its methods build what a
    spec names, with relative paths starting from `folder`, and let ready objects through. Where
    two plugins claim a name, a local file wins over an installed plugin, but a preset, a suite or
    an optimiser always gets its own package's parts. A spec chooses for itself by
    `package:name`.

    >>> import swarmkit
    >>> def small_sphere(dim: int = 2):
    ...     return swarmkit.problem(f"sphere(dim={dim})")
    >>> registry = swarmkit.load_registry()
    >>> registry.add_problem("small", small_sphere, summary="A sphere in few variables.")
    >>> registry.problem("small(dim=3)").space.dim
    3
    """

    def __init__(self, package: str = "", entries: Iterable[Entry] = ()) -> None:
        self._package = package
        self._entries = list(entries)

    def add_problem(
        self, name: str, factory: Callable[..., Problem], *, summary: str | None = None
    ) -> None:
        """Make a problem available as `name`."""
        self._add("problem", name, factory, summary)

    def add_suite(
        self, name: str, factory: Callable[..., Suite], *, summary: str | None = None
    ) -> None:
        """Make a `Suite` available as `name`, wherever a study takes a problem."""
        self._add("suite", name, factory, summary)

    def add_optimizer(
        self, name: str, factory: Callable[..., Optimizer], *, summary: str | None = None
    ) -> None:
        """Make an optimiser available as `name`."""
        self._add("optimizer", name, factory, summary)

    def add_hook(
        self, name: str, factory: Callable[..., Hook], *, summary: str | None = None
    ) -> None:
        """Make a hook available as `name`."""
        self._add("hook", name, factory, summary)

    def add_operator(
        self, name: str, factory: Callable[..., object], *, summary: str | None = None
    ) -> None:
        """Make a move, a crossover or another part of an optimiser available as `name`.

        An optimiser takes such names in a tuple, as in `ga(moves=[swap])`, in each of its attrs
        fields that has `metadata={"kind": "operator"}`.
        """
        self._add("operator", name, factory, summary)

    def add_preset(
        self, name: str, optimizer: str, hooks: Sequence[str], *, summary: str | None = None
    ) -> None:
        """Name an optimiser plus hooks, all given as specs. It takes the options of them all."""
        preset = Preset(parse_spec(optimizer), tuple(map(parse_spec, listed(hooks))))
        self._add("optimizer", name, preset, summary)

    def add_plot(self, name: str, plot: object, *, summary: str | None = None) -> None:
        """Add a plot to the reports of studies.

        It is a function that takes a `swarmkit.study.Chart`, or "module:attribute" for one.
        """
        self._add("plot", name, plot, summary)

    def add_command(self, name: str, command: object, *, summary: str | None = None) -> None:
        """Add `swarmkit NAME`: a function, a `typer.Typer`, or "module:attribute" for either.

        The last form is imported only when the command is used.
        """
        self._add("command", name, command, summary)

    def entries(self, kind: str | None = None) -> list[Entry]:
        """Return the registered names of one kind, or of all, in the order of their plugins."""
        if kind is not None and kind not in KINDS:
            raise unknown_name("kind", kind, KINDS)
        return [entry for entry in self._entries if kind in (None, entry.kind)]

    def find(self, kind: str, name: str) -> Entry:
        """Return the entry of that kind and name, or say which was probably meant."""
        return self._find(kind, Spec(name, {}))

    def problem(self, spec: object, folder: Path | None = None) -> Problem:
        """Return the problem that a spec names."""
        return self._make("problem", Problem, spec, folder)  # type: ignore[type-abstract]

    def suite(self, spec: object, folder: Path | None = None) -> Suite:
        """Return the suite that a spec names."""
        suite = self._make("suite", Suite, spec, folder)
        if not isinstance(spec, str):
            return suite
        home = self._find("suite", parse_spec(spec))
        problems = {n: self.problem(_at(home, each), folder) for n, each in suite.problems.items()}
        return attrs.evolve(suite, problems=problems)

    def hook(self, spec: object, folder: Path | None = None) -> Hook:
        """Return the hook that a spec names."""
        return self._make("hook", Hook, spec, folder)

    def algorithm(
        self, optimizer: object, hooks: Iterable[object] = (), folder: Path | None = None
    ) -> Algorithm:
        """Return an optimiser, its members built too, with a preset's hooks and then `hooks`."""
        return self._algorithm(Algorithm(optimizer, hooks), None, folder, 0)  # type: ignore[arg-type]

    def _find(self, kind: str, spec: Spec) -> Entry:
        named = self._answering(spec.name)
        if found := [entry for entry in named if entry.kind == kind]:
            nearest = min(_distance(entry, spec.home) for entry in found)
            first, *others = (each for each in found if _distance(each, spec.home) == nearest)
            if others:
                raise SwarmkitError(
                    f"The {kind} name {spec.name!r} is claimed by {first.package} and by "
                    f"{' and by '.join(entry.package for entry in others)}. Write "
                    f"{' or '.join(entry.full_name for entry in (first, *others))}."
                )
            return first
        if named:
            raise SwarmkitError(f"{spec.name!r} is no {kind}: it is listed under {named[0].kind}s.")
        error = _unknown(kind, spec.name, self.entries(kind))
        if "Did you mean" in str(error):
            raise error
        raise SwarmkitError(f"{error} One from a file of your own needs --plugin FILE.py.")

    def _answering(self, name: str) -> list[Entry]:
        bare = name.rpartition(":")[2]
        return [entry for entry in self._entries if entry.name == bare and entry.answers_to(name)]

    def _algorithm(
        self, algorithm: Algorithm, home: Entry | None, folder: Path | None, depth: int
    ) -> Algorithm:
        """Build an algorithm whose specs were written by `home`."""
        if depth > MAX_NESTING:
            raise SwarmkitError(f"Optimisers are nested too deeply; the limit is {MAX_NESTING}.")
        given, hooks = _at(home, algorithm.optimizer), [_at(home, each) for each in algorithm.hooks]
        homes: dict[str, Entry | None] = {}  # by option: who wrote the specs in it
        if isinstance(written := given, Spec):
            given, *own = self._expand(written)
            homes = dict.fromkeys(given.options, given.home) | dict.fromkeys(written.options, home)
            hooks = own + hooks
        optimizer: Any = self._make("optimizer", Optimizer, given, folder)  # type: ignore[type-abstract]
        if isinstance(given, Spec):
            home = self._find("optimizer", given)  # which wrote the defaults
        built: dict[str, Any] = {}
        for name, members in member_fields(optimizer).items():
            author = homes.get(name, home)
            made = tuple(self._algorithm(m, author, folder, depth + 1) for m in listed(members))
            built[name] = made if isinstance(members, tuple) else made[0]
        for name, operators in operator_fields(optimizer).items():
            if specs := [_at(homes.get(name, home), each) for each in operators]:
                built[name] = tuple(self._make("operator", object, each, folder) for each in specs)
        optimizer = attrs.evolve(optimizer, **built) if built else optimizer
        return Algorithm(optimizer, self._in_order(hooks, folder))

    def _expand(self, spec: Spec, within: tuple[Entry, ...] = ()) -> list[Spec]:
        """Unfold a preset into the specs of its optimiser and then of its hooks.

        An option goes to the optimiser if it has one of that name, and otherwise to the hook that
        has. `hooks=[...]` adds hooks.
        """
        entry = self._find("optimizer", spec)
        if not isinstance(preset := entry.load(), Preset):
            parts = [spec._replace(options={})]
        elif entry in within:
            raise SwarmkitError(f"The preset {spec.name!r} is made from itself.")
        else:
            parts = self._expand(_at(entry, preset.optimizer), (*within, entry))
            parts += [_at(entry, hook) for hook in preset.hooks]
        added: list[Spec] = []
        owners = self._owners(parts) if spec.options else {}
        for name, value in spec.options.items():
            option = name.rpartition(".")[2]
            if name == "hooks" and name not in owners:
                added = [_at(spec.home, str(hook)) for hook in listed(value)]
            elif name not in owners:
                raise unknown_name(f"option of {spec.name}:", name, owners)
            elif len(owners[name]) > 1:
                raise SwarmkitError(
                    f"Several hooks of {spec.name} have the option {name}. Say whose it is, as in "
                    f"{parts[owners[name][0]].bare_name}.{option}=..."
                )
            else:
                (at,) = owners[name]
                parts[at] = parts[at]._replace(options={**parts[at].options, option: value})
        return parts + added

    def _owners(self, parts: list[Spec]) -> dict[str, list[int]]:
        """Map each way to write an option to the indexes of the parts that it may belong to."""
        owners: dict[str, list[int]] = {}
        for index, hook in enumerate(parts[1:], 1):
            for option in options_of(self._find("hook", hook).load()):
                for name in (option, f"{hook.bare_name.replace('-', '_')}.{option}"):
                    owners.setdefault(name, []).append(index)
        return owners | {name: [0] for name in options_of(self._find("optimizer", parts[0]).load())}

    def _in_order(self, hooks: Iterable[object], folder: Path | None) -> list[Hook]:
        """Build the hooks, and put each last unless it is to come before another."""
        placed: list[tuple[str, Hook]] = []
        for each in hooks:
            given, successor = self._placement(each)
            hook = self.hook(given, folder)
            # A run tells components apart by identity, so one listed twice becomes two.
            hook = copy.copy(hook) if any(hook is other for _, other in placed) else hook
            names = [name for name, _ in placed]
            index = names.index(successor) if successor in names else len(names)
            name = given.bare_name if isinstance(given, Spec) else self._name(hook)
            placed.insert(index, (name, hook))
        return [hook for _, hook in placed]

    def _placement(self, given: object) -> tuple[object, str | None]:
        """Return a hook or its spec, and the name of the hook that it is to come before."""
        successor = None
        if isinstance(given, Before):
            successor, given = given.name, given.hook
        given = parse_spec(given) if isinstance(given, str) else given
        if isinstance(given, Spec) and "before" in given.options:
            options = dict(given.options)
            if "before" not in options_of(self._find("hook", given).load()):
                given, successor = given._replace(options=options), str(options.pop("before"))
        if successor and all(entry.kind != "hook" for entry in self._answering(successor)):
            self.find("hook", successor)  # which says what was probably meant
        return given, successor and successor.rpartition(":")[2]

    def _name(self, component: object) -> str:
        """Return the name that a component's class is registered under, or else its own."""
        cls = type(component)
        return next((entry.name for entry in self._entries if entry._target is cls), cls.__name__)

    def _named(self, name: str) -> list[Entry]:
        """Return the entries of that name, of whatever kinds."""
        kinds = dict.fromkeys(entry.kind for entry in self._answering(name))
        if not kinds:
            raise _unknown("name", name, self._entries)
        return [self.find(kind, name) for kind in kinds]

    def _add(self, kind: str, name: str, target: Any, summary: str | None) -> None:
        if not (isinstance(name, str) and NAME.fullmatch(name)):
            raise SwarmkitError(f"{name!r} is no valid name: use letters, digits and hyphens.")
        if not (callable(target) or isinstance(target, str | Preset)):
            raise SwarmkitError(f"Register the class of the {kind} {name!r}, not {target!r}.")
        self._entries.append(Entry(kind, name, self._package, target, summary))

    def _make(
        self, kind: str, base: type[_Component], given: object, folder: Path | None
    ) -> _Component:
        if isinstance(given, str):
            given = parse_spec(given)
        if isinstance(given, Spec):
            given = build(self._find(kind, given).load(), given, folder)
        if isinstance(given, base):
            return given
        if isinstance(given, type) and issubclass(given, base):
            raise SwarmkitError(f"Give the {kind} as an object, {given.__name__}(), not a class.")
        raise SwarmkitError(
            f"Expected a swarmkit.{base.__name__} or its spec as the {kind}, not {given!r:.80}."
        )


def plugin_fault(error: BaseException) -> str:
    """Explain why a plugin failed to load, which may be that it was written for another version."""
    owner = ""
    if isinstance(error, ImportError):
        owner = error.name or ""
    elif isinstance(error, AttributeError) and isinstance(error.obj, ModuleType):
        owner = error.obj.__name__
    elif isinstance(error, AttributeError) and isinstance(error.obj, Registry):
        owner = "swarmkit"
    elif isinstance(error, TypeError) and "unexpected keyword" in str(error):
        owner = "swarmkit" if str(error).startswith("Registry.") else ""
    if owner.partition(".")[0] != "swarmkit":
        return explain(error)
    return (
        f"it uses what swarmkit {package_mark('swarmkit')} does not have "
        f"({explain(error).partition(': ')[2]}). Unless that is a misspelling, it needs a later "
        "version of swarmkit or was written for an earlier one: upgrade whichever is older."
    )


def _unknown(kind: str, name: str, entries: list[Entry]) -> SwarmkitError:
    bare = name.rpartition(":")[2]
    for namesake in (entry for entry in entries if entry.name == bare):
        return SwarmkitError(f"Unknown {kind} {name!r}. Did you mean {namesake.full_name!r}?")
    # Full names would all resemble each other, by the package that they begin with.
    return unknown_name(kind, bare, {entry.name for entry in entries})


def _at(home: Entry | None, given: Any) -> Any:
    """Note in a spec who wrote it, and let anything else through."""
    spec = parse_spec(given) if isinstance(given, str) else given
    return spec._replace(home=home) if isinstance(spec, Spec) else spec


def _distance(entry: Entry, home: Entry | None) -> tuple[bool, ...]:
    """Rank the claims to a name in a spec that `home` wrote, or else the user. The least wins."""
    local = entry._distribution is None
    if home is None:
        return (not local,)
    # A preset may take the name of the optimiser that it builds on.
    itself, stranger = entry is home, entry._distribution != home._distribution
    return itself, entry.package != home.package, stranger, local
