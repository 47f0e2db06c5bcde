"""Recording runs, and drawing them side by side, one picture an epoch, as a GIF or a page."""

import base64
import io
import math
import textwrap
from collections.abc import Sequence
from importlib import resources
from typing import Any, BinaryIO

import attrs
import jinja2
import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from PIL import Image

import swarmkit
from swarmkit import Array, Hook, Problem, Real, Run, Scores, Space, Status, SwarmkitError
from swarmkit_pso._pso import Pso
from swarmkit_pso._swarm import Swarm

# More points than this would hide the contours, so only an epoch's first ones are shown.
MAX_POINTS = 500
_COLUMNS = 3
_PANEL_INCHES = 4.0
_TITLE_WIDTH = 44
_LEVELS, _TICKS = 14, 6
_Style = dict[str, Any]
_PARTICLE: _Style = {"marker": "o", "markersize": 5, "color": "#d55e00", "markeredgecolor": "white"}
_BEST: _Style = {"marker": "*", "markersize": 13, "color": "#f0e442", "markeredgecolor": "black"}
_OPTIMUM: _Style = {"marker": "+", "markersize": 17, "color": "black"}
# An arrow is as long as its velocity.
_ARROW: _Style = {"angles": "xy", "scale_units": "xy", "scale": 1, "width": 0.004, "minlength": 0}
_HATCH, _HATCH_COLOUR = "//", "0.55"
_ARROW_COLOUR = "#7a2e00"
# Specs are text, whatever dollar signs they hold.
_SETTINGS: list[Any] = [
    "default",
    {"text.parse_math": False, "font.size": 9, "hatch.color": _HATCH_COLOUR, "lines.linestyle": ""},
]
FRAME_MILLISECONDS = 200
# The last picture stays for this long before the film starts again.
_END_MILLISECONDS = 2_000


@attrs.frozen(eq=False)
class Frame:
    """One run at the end of one epoch."""

    points: Array
    velocity: Array
    """Empty for an optimiser that is no swarm."""
    best_x: Array
    best: float
    nfev: int


class Recorder(Hook):
    """Notes a swarm's particles, or the points that any other optimiser evaluated."""

    problem: Problem
    space: Space

    def __init__(self) -> None:
        self.frames: list[Frame] = []
        self._evaluated = np.empty((0, 2))

    def start_run(self, run: Run) -> None:
        self.problem, self.space = run.problem, run.space
        if run.space.dim == 2 and len(run.space.variables) != 2:
            raise SwarmkitError("An animation needs two numbers, not a Permutation or a Binary.")
        if run.space.dim != 2 or not run.space.width.all():
            raise SwarmkitError(
                f"An animation needs a problem with 2 variables, neither of them fixed. This one "
                f"has {run.space.dim}, of which {np.count_nonzero(run.space.width)} can vary."
            )

    def evaluated(self, run: Run, points: Array, scores: Scores) -> None:
        new = points[run.status != Status.NOT_EVALUATED]
        self._evaluated = np.concatenate([self._evaluated, new])[:MAX_POINTS]

    def end_epoch(self, run: Run) -> None:
        points, velocity = self._evaluated, np.empty((0, 2))
        if isinstance(run.optimizer, Pso):
            swarm = run.recall(run.optimizer, Swarm)
            shown = np.flatnonzero(~swarm.removed[0])[:MAX_POINTS]
            points, velocity = swarm.position[0, shown], swarm.velocity[0, shown]
        best_x, best = run.best_x[0].copy(), float(run.best.value[0])
        self.frames.append(Frame(points, velocity, best_x, best, int(run.nfev[0])))
        self._evaluated = np.empty((0, 2))


def draw(title: str, films: Sequence[tuple[str, Recorder]], resolution: int) -> list[Image.Image]:
    """Return a picture of each epoch. A run that has ended stays at its last one."""
    with matplotlib.style.context(_SETTINGS):
        figure, panels = _backdrop(title, films, resolution)
        canvas: Any = FigureCanvasAgg(figure)  # whose methods have no annotations
        canvas.draw()
        backdrop = canvas.copy_from_bbox(figure.bbox)
        pictures = []
        for epoch in range(max(len(film.frames) for _, film in films)):
            canvas.restore_region(backdrop)
            for axes, (_, film) in zip(panels, films, strict=True):
                shown = min(epoch, len(film.frames) - 1)
                for artist in _marks(axes, film.frames[shown], shown, film.problem.optimum):
                    axes.draw_artist(artist)
                    artist.remove()
            picture = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
            pictures.append(picture.quantize(method=Image.Quantize.FASTOCTREE))
    return pictures


def _backdrop(
    title: str, films: Sequence[tuple[str, Recorder]], resolution: int
) -> tuple[Figure, list[Axes]]:
    """Return the figure with all that does not move."""
    rows = math.ceil(len(films) / _COLUMNS)
    columns = math.ceil(len(films) / rows)
    size = (_PANEL_INCHES * columns + 0.4, (_PANEL_INCHES + 0.5) * rows + 1.0)
    figure = Figure(size, layout="constrained")
    figure.suptitle(_fitted(f"{title}; darker is lower", _TITLE_WIDTH * columns), fontsize=11)
    problem, space = films[0][1].problem, films[0][1].space
    x, y = np.linspace(space.lower, space.upper, resolution).T
    heights, infeasible = _landscape(problem, np.stack(np.meshgrid(x, y), axis=-1))
    optimum = None if problem.optimum_x is None else space.encode(problem.optimum_x)

    panels = [figure.add_subplot(rows, columns, place + 1) for place in range(len(films))]
    for axes, (label, _) in zip(panels, films, strict=True):
        axes.contourf(x, y, heights, np.linspace(0, 1, _LEVELS), cmap="Blues_r", vmin=-0.9)
        axes.contourf(x, y, infeasible, [0.5, 1.5], colors="none", hatches=[_HATCH])
        if optimum is not None:
            axes.plot(*optimum, **_OPTIMUM)
        axes.set_title(_fitted(label, _TITLE_WIDTH), fontsize=10, fontweight="bold", pad=19)
        axes.set(xlim=x[[0, -1]], ylim=y[[0, -1]], box_aspect=1)
        _label(axes.xaxis, space, 0)
        _label(axes.yaxis, space, 1)

    keys = {"point": _PARTICLE, "best so far": _BEST}
    if any(len(film.frames[0].velocity) for _, film in films):
        keys["velocity"] = {"marker": "4", "linestyle": "-", "color": _ARROW_COLOUR}
    if optimum is not None:
        keys["optimum"] = _OPTIMUM | {"markersize": 10}
    handles: list[Artist] = [Line2D([], [], label=name, **style) for name, style in keys.items()]
    if infeasible.any():
        handles.append(Patch(fill=False, hatch=_HATCH, edgecolor=_HATCH_COLOUR, label="infeasible"))
    figure.legend(handles=handles, loc="outside lower center", ncols=2 * columns + 1, frameon=False)
    return figure, panels


def _landscape(problem: Problem, grid: Array) -> tuple[Array, Array]:
    """Return each point's rank among the values, from 0 to 1, and 1 where it is infeasible.

    Ranks show the shape of a function whatever its scale.
    """
    survey, shape = _Survey(grid.reshape(-1, 2)), grid.shape[:2]
    swarmkit.minimize(problem, optimizer=survey, max_epochs=0, cache=False, seed=0)
    values = np.reshape([sample.value for sample in survey.samples], shape)
    ranks = np.sort(values, axis=None).searchsorted(values) / values.size
    infeasible = [(sample.inequalities > 0).any() for sample in survey.samples]
    return np.where(values < np.inf, ranks, np.nan), np.reshape(infeasible, shape).astype(float)


@attrs.define(eq=False)
class _Survey(swarmkit.Optimizer):
    """Evaluates given points in a run, which understands every form of objective."""

    lockstep = False

    points: Array
    samples: Sequence[swarmkit.Sample] = ()

    def step(self, run: Run) -> None:
        with run.probe() as probe:
            self.samples = probe.many(self.points)


def _marks(axes: Axes, frame: Frame, epoch: int, optimum: float | None) -> list[Artist]:
    """Return what moves: the arrows, the points, the best point and figures."""
    marks: list[Artist] = []
    if len(frame.velocity):
        marks.append(axes.quiver(*frame.points.T, *frame.velocity.T, color=_ARROW_COLOUR, **_ARROW))
    marks += axes.plot(*frame.points.T, **_PARTICLE)
    marks += axes.plot(*frame.best_x, **_BEST)
    best = f"best {frame.best:.4g}" if optimum is None else f"error {frame.best - optimum:.3g}"
    status = f"epoch {epoch}, {frame.nfev:,} evaluations, {best}"
    return [*marks, axes.text(0, 1.02, status, transform=axes.transAxes)]


def _label(axis: Axis, space: Space, index: int) -> None:
    """Name an axis. Where the box counts steps or logarithms, the ticks still show values."""
    axis.set_label_text(space.names[index] if space.names else f"x[{index}]")
    variable, whole = space.variables[index], bool(space.integer[index])
    if whole or (isinstance(variable, Real) and variable.log):
        low, high = space.lower[index], space.upper[index]
        ticks = np.array(MaxNLocator(_TICKS, integer=whole).tick_values(low, high))
        ticks = ticks[(low <= ticks) & (ticks <= high)]
        points = np.tile(space.lower, (len(ticks), 1))
        points[:, index] = ticks
        axis.set_ticks(ticks, [f"{value:g}" for value in space.decode(points)[:, index]])


def _fitted(text: str, width: int) -> str:
    return textwrap.fill(text, width, max_lines=3, placeholder=" …")


def write_gif(file: BinaryIO, pictures: list[Image.Image]) -> None:
    durations = [FRAME_MILLISECONDS] * (len(pictures) - 1) + [_END_MILLISECONDS]
    first, *rest = pictures
    first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)


def write_page(file: BinaryIO, pictures: list[Image.Image], title: str) -> None:
    """Write one HTML file that holds its pictures, and loads nothing."""
    source = resources.files(__package__).joinpath("page.html.j2").read_text("utf-8")
    page = jinja2.Template(source, autoescape=True).render(
        title=title, frames=[_data_url(each) for each in pictures], delay=FRAME_MILLISECONDS
    )
    file.write(page.encode())


def _data_url(picture: Image.Image) -> str:
    png = io.BytesIO()
    picture.save(png, "PNG")
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
