"""The BibTeX entries of what a study uses.

A plugin keeps its entries in `references.bib` beside its `__init__.py`, or for a single file in a
.bib file of the same name. An entry's `keywords` are the registered names that cite it, each alone
or with one option, as in `pso(topology=ring)`.
"""

import collections
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from swarmkit._engine.algorithm import Algorithm, with_members
from swarmkit._registry.registry import Entry, Registry
from swarmkit._registry.spec import parse_spec
from swarmkit.files import read_text
from swarmkit.study._design.parts import fields_of

MAX_BYTES = 1_000_000
_ENTRY = re.compile(r"(?ms)^[ \t]*(@\w+\s*\{\s*([^,\s]+)\s*,.*?)(?=^[ \t]*@|\Z)")
_KEYWORDS = re.compile(r'(?i)\bkeywords\s*=\s*[{"]([^}"]*)')


def citations(
    registry: Registry, specs: Iterable[tuple[str, object]], components: Iterable[object]
) -> list[str]:
    """Return the entries for these specs, each with its kind, and for what they were built into."""
    keywords: dict[Path, set[str]] = collections.defaultdict(set)
    for kind, spec in specs:
        if isinstance(spec, str):
            entry = registry.find(kind, parse_spec(spec).name)
            keywords[_file(entry)].add(entry.name.lower())
    entries = [each for each in registry.entries() if isinstance(each._target, type)]
    registered = {entry._target: entry for entry in entries}
    for component in _with_parts(components):
        if named := registered.get(type(component)):
            options = [
                f"({k}={v})" for k, v in fields_of(component).items() if isinstance(v, str | int)
            ]
            keywords[_file(named)].update((named.name + each).lower() for each in ["", *options])
    found = {key: text for file, used in keywords.items() for key, text in _cited(file, used)}
    return [found[key] for key in sorted(found)]


def _with_parts(components: Iterable[object]) -> Iterator[object]:
    for component in components:
        if isinstance(component, Algorithm):
            for member in with_members(component):
                yield from (member.optimizer, *member.hooks)
        else:
            yield component


def _file(entry: Entry) -> Path:
    source = entry.package
    if entry._distribution is not None:
        module = sys.modules[entry.package.partition(" ")[0]]
        if hasattr(module, "__path__"):
            return Path(next(iter(module.__path__)), "references.bib")
        source = str(module.__file__)
    return Path(source).with_suffix(".bib")


def _cited(file: Path, used: set[str]) -> Iterator[tuple[str, str]]:
    """Yield the key and the text of each entry that has any of these keywords."""
    if not file.is_file():
        return
    for text, key in _ENTRY.findall(read_text(file, max_bytes=MAX_BYTES)):
        keywords = ",".join(_KEYWORDS.findall(text)).lower()
        if used & {*re.sub(r"\s", "", keywords).replace(";", ",").split(",")}:
            yield key, text[: text.rfind("}") + 1]
