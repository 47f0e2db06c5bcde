"""The plots of one problem's runs, where it has several objectives."""

from typing import Any

import numpy as np

from swarmkit._arrays import Array
from swarmkit.study._analysis.indicators import Normalisation
from swarmkit.study._report.chart import Chart
from swarmkit.study._storage.records import evenly_spread

_REFERENCE_COLOUR = "0.75"
# More points than these would only make the file large.
_POINTS, _LINES = 300, 100


def fronts(chart: Chart) -> None:
    """The front of each variant's median run, over the reference set. Beyond three objectives,
    each point is a line through its normalised values, of which 0 is the best.
    """
    data, problem = chart._data, chart.problem
    seeds = {variant: chart.median_seed(variant) for variant in chart.variants}
    first = next(data.runs(problem))
    if data.problems[problem].instances:  # whose fronts can only be compared seed by seed
        seed = seeds[chart.variants[0]]
        first = next((run for run in data.runs(problem) if run.seed == seed), first)
        seeds = dict.fromkeys(seeds, first.seed)
    scale, labels = data.normalisation(first), _labels(chart)
    titles = [f"{chart._labelled(variant)}, seed {seed}" for variant, seed in seeds.items()]
    if len(labels) == 2:
        panels = chart.panels(titles, labels[1], labels[0], height=1.9)
    elif len(labels) == 3:
        panels = chart._panels_3d(titles, labels)
    else:
        panels = chart.panels(titles, "normalised value", "", height=1.7)
        width = max(30 // len(labels), 3)
        names = [chart._plain(name, width) for name in data.problems[problem].objectives]
        panels[0].set_xticks(range(len(labels)), names)
    draw = _points if len(labels) <= 3 else _parallel_coordinates
    for panel, (variant, seed) in zip(panels, seeds.items(), strict=True):
        draw(panel, scale.reference_set, scale, _REFERENCE_COLOUR)
        if front := data.fronts(problem, variant).get(seed):  # a failed run has none
            draw(panel, front.fun, scale, chart.style(variant)["color"])
    _legend(chart, {})


def attainment(chart: Chart) -> None:
    """The median attainment surface of each variant: half of its runs reach or beat each point on
    the line. The band lies between what a quarter and what three quarters of them reach.
    """
    data, problem = chart._data, chart.problem
    entry = data.problems[problem]
    if len(entry.objectives) != 2 or entry.instances:
        return
    scale = data.normalisation(next(data.runs(problem)))
    signs, (x_label, y_label) = np.sign(scale.nadir - scale.ideal), _labels(chart)
    axes, lines = chart.axes(y_label, x_label, height=3.0), {}
    _points(axes, scale.reference_set, scale, _REFERENCE_COLOUR)
    for variant in chart.variants:
        found = [front.fun * signs for front in data.fronts(problem, variant).values()]
        x, surfaces = attainment_surfaces(found + [np.empty((0, 2))] * data.failed_in_all(variant))
        x, (low, middle, high) = x * signs[0], surfaces * signs[1]
        style = chart.style(variant, markers=False)
        axes.fill_between(x, low, high, step="post", color=style["color"], alpha=0.15, linewidth=0)
        (lines[variant],) = axes.plot(x, middle, drawstyle="steps-post", **style)
    _legend(chart, lines)


def attainment_surfaces(fronts: list[Array]) -> tuple[Array, Array]:
    """Return values of the first objective, and the quartiles of the runs' best second one there.

    These are the 25%, 50% and 75% attainment surfaces of Fonseca and Fleming (1996), for fronts
    that are minimised and sorted. NaN stands where too few runs get so far.
    """
    x = np.unique(np.concatenate([front[:, 0] for front in fronts]))
    if len(x) > _POINTS:
        x = x[np.linspace(0, len(x) - 1, _POINTS).astype(np.intp)]
    best = [
        np.append(np.inf, front[:, 1])[front[:, 0].searchsorted(x, "right")] for front in fronts
    ]
    levels = np.ceil(np.array([0.25, 0.5, 0.75]) * len(fronts)).astype(np.intp) - 1
    surfaces = np.sort(best, axis=0)[levels]
    return x, np.where(surfaces < np.inf, surfaces, np.nan)


def _points(axes: Any, front: Array, _: Normalisation, colour: str) -> None:
    size = 1.6 if colour == _REFERENCE_COLOUR else 2.8
    shown = evenly_spread(front, _POINTS)
    axes.plot(*shown.T, "o", color=colour, markersize=size, markeredgewidth=0)


def _parallel_coordinates(axes: Any, front: Array, scale: Normalisation, colour: str) -> None:
    # One line with gaps is drawn much faster than a line for each point.
    values = np.insert(scale.apply(evenly_spread(front, _LINES)), front.shape[1], np.nan, axis=1)
    places = np.indices(values.shape)[1]
    axes.plot(places.ravel(), values.ravel(), color=colour, linewidth=0.4)


def _labels(chart: Chart) -> list[str]:
    objectives = chart._data.problems[chart.problem].objectives
    return [chart._plain(f"{name} ({sense})") for name, sense in objectives.items()]


def _legend(chart: Chart, lines: dict[str, Any]) -> None:
    """Name the lines and the reference set, whose own marks are too faint to be its sample."""
    from matplotlib.patches import Patch

    known = chart._data.problems[chart.problem].reference_front
    name = "true front" if known else "pooled front of all runs"
    chart.legend([*lines.values(), Patch(color=_REFERENCE_COLOUR)], [*lines, name])
