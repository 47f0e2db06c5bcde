"""From a problem and some variants to a film."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import attrs

import swarmkit
from swarmkit import Before, Hook, Optimizer, Problem, SwarmkitError
from swarmkit.files import atomic_write, check_replaceable

DEFAULT_OPTIMIZER = "adpso"
DEFAULT_EPOCHS = 50
DEFAULT_RESOLUTION = 120
MAX_EPOCHS = 300
MAX_RESOLUTION = 500
MAX_PANELS = 6
# A piece of the style of every page that was written here, which comes soon after its title.
_PAGE_MARK, _HEAD_BYTES = b"margin: 1rem auto; width: fit-content;", 10_000


def animate(
    objective: Problem | str | Callable[..., Any],
    bounds: Any = None,
    *,
    out: str | os.PathLike[str],
    optimizer: Optimizer | str | Sequence[Optimizer | str] = DEFAULT_OPTIMIZER,
    hooks: Sequence[Hook | Before | str] = (),
    epochs: int = DEFAULT_EPOCHS,
    seed: int = 0,
    resolution: int = DEFAULT_RESOLUTION,
    plugins: Iterable[str | os.PathLike[str]] = (),
) -> None:
    """Film swarms and their velocities over a problem's contours, side by side.

    There is a panel for each optimiser, and one for the first optimiser with `hooks`: six at
    most. An optimiser that is no swarm shows the points that it evaluated in each epoch.

    Args:
        objective: A problem with two variables, as for `minimize`. A spec that leaves out its
            option `dim` gets `dim=2`.
        bounds: For a function, as for `minimize`.
        out: A file that ends in .gif, or in .html for a page that can be paused.
        optimizer: One optimiser or several, as specs or objects.
        hooks: The hooks to try on the first optimiser.
        epochs: How many moves to show, up to 300.
        seed: The seed of every panel's run.
        resolution: The contours cost the square of this many evaluations. The limit is 500.
        plugins: Local plugin files, whose names the specs may then use.

    >>> from pathlib import Path
    >>> animate("sphere", out="swarm.gif", optimizer="pso", epochs=1, resolution=10)
    >>> Path("swarm.gif").read_bytes()[:3]
    b'GIF'
    """
    ending = Path(out).suffix.lower()
    if ending not in (".gif", ".html"):
        raise SwarmkitError(f"An animation's file must end in .gif or .html, unlike {out}.")
    _check_count("epochs", epochs, 1, MAX_EPOCHS)
    _check_count("resolution", resolution, 2, MAX_RESOLUTION)
    check_replaceable(out, "an animation", _is_animation)
    registry = swarmkit.load_registry(plugins)
    problem = _in_two_dimensions(objective, registry) if isinstance(objective, str) else objective
    if getattr(problem, "objectives", None) not in (None, 1):
        raise SwarmkitError("An animation shows the contours of one objective, not of several.")
    variants = [
        (label, registry.algorithm(*parts)) for label, *parts in _variants(optimizer, hooks)
    ]

    # These import matplotlib, which is slow.
    from swarmkit_pso._animation.film import Recorder, draw, write_gif, write_page

    films = [(label, Recorder()) for label, _ in variants]
    for (_, algorithm), (_, film) in zip(variants, films, strict=True):
        swarmkit.minimize(
            problem, bounds, optimizer=algorithm, hooks=[film], max_epochs=epochs, seed=seed
        )

    title = f"{_name(objective)}, seed {seed}"
    pictures = draw(title, films, resolution)
    with atomic_write(out) as file:
        if ending == ".gif":
            write_gif(file, pictures)
        else:
            write_page(file, pictures, title)


def _is_animation(file: Path) -> bool:
    with file.open("rb") as opened:
        start = opened.read(_HEAD_BYTES)
    return start.startswith(b"GIF8") or _PAGE_MARK in start


def _variants(optimizer: object, hooks: object) -> list[tuple[str, Any, Any]]:
    """Return each panel's label, optimiser and hooks."""
    optimizers, added = _listed(optimizer), _listed(hooks)
    variants: list[tuple[str, Any, Any]] = [(_name(each), each, ()) for each in optimizers]
    if optimizers and added:
        variants.insert(1, (" + ".join(map(_name, [optimizers[0], *added])), optimizers[0], added))
    if not 1 <= len(variants) <= MAX_PANELS:
        raise SwarmkitError(f"An animation has 1 to {MAX_PANELS} panels, not {len(variants)}.")
    return variants


def _in_two_dimensions(spec: str, registry: swarmkit.Registry) -> Problem:
    problem = registry.problem(spec)
    cls: type = type(problem)
    if attrs.has(cls) and "dim" in attrs.fields_dict(cls) and not re.search(r"\bdim\s*=", spec):
        return attrs.evolve(problem, dim=2)  # type: ignore[misc]
    return problem


def _check_count(name: str, count: int, least: int, most: int) -> None:
    if count not in range(least, most + 1) or isinstance(count, float):
        raise SwarmkitError(f"{name} must be a whole number from {least} to {most}, not {count!r}.")


def _listed(given: object) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _name(component: object) -> str:
    if isinstance(component, Before):
        return _name(component.hook)
    if isinstance(component, str):
        return component
    if attrs.has(type(component)):
        return repr(component)
    return getattr(component, "__name__", type(component).__name__)
