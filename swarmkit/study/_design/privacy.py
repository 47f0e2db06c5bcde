"""Keeping the user's folders and secrets out of a manifest, which stores and reports show."""

import collections
import re
from pathlib import Path

import attrs

from swarmkit._registry.spec import format_value
from swarmkit.study._design.parts import Part, masked
from swarmkit.study._storage.records import Manifest, VariantEntry

_QUOTED = re.compile(r'("[^"]*")+')


def without_folders(manifest: Manifest) -> Manifest:
    """Keep of each absolute path only as much as tells it from the others, since it is private."""
    paths = {name: Path(name).parts for name in manifest.sources}
    ends = (parts[i:] for parts in {*paths.values()} for i in range(len(parts)))
    counts = collections.Counter(ends)
    short = {}
    for name, parts in paths.items():
        if Path(name).is_absolute():
            start = max(i for i in range(len(parts)) if counts[parts[i:]] == 1)
            short[name] = Path(*parts[start:]).as_posix()
    in_specs = {format_value(name): format_value(end) for name, end in short.items()}

    def shorten(spec: str) -> str:
        return _QUOTED.sub(lambda match: in_specs.get(match[0], match[0]), spec)

    return attrs.evolve(
        manifest,
        sources={short.get(name, name): mark for name, mark in manifest.sources.items()},
        problems=[attrs.evolve(each, spec=shorten(each.spec)) for each in manifest.problems],
        variants=[
            attrs.evolve(each, optimizer=shorten(each.optimizer), hooks=[*map(shorten, each.hooks)])
            for each in manifest.variants
        ],
    )


def without_secrets(manifest: Manifest, parts: list[Part]) -> Manifest:
    """Mask the hidden options of specs in the names that are made from those specs."""
    secrets = {text for part in parts for text, declared in part.secrets.items() if declared}
    if not secrets:
        return manifest
    option = re.compile(rf"""(?<==)\s*(["']?)({"|".join(map(re.escape, secrets))})\1(?![^\s,)])""")

    def hide(name: str) -> str:
        return option.sub(lambda match: masked(match[2]), name)

    def variant(entry: VariantEntry) -> VariantEntry:
        grid = {key: hide(f"={value}")[1:] for key, value in entry.grid.items()}
        return attrs.evolve(entry, name=hide(entry.name), family=hide(entry.family), grid=grid)

    return attrs.evolve(
        manifest,
        title=hide(manifest.title),
        problems=[attrs.evolve(entry, name=hide(entry.name)) for entry in manifest.problems],
        variants=list(map(variant, manifest.variants)),
        baseline=hide(manifest.baseline),
        candidate=manifest.candidate and hide(manifest.candidate),
    )
