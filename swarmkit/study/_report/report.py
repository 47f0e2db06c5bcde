"""Which plots there are, and writing them with the tables and the page."""

import base64
import collections
import functools
import gc
import importlib.resources
import io
import itertools
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import attrs

import swarmkit
from swarmkit._engine.plan import DEFAULT_EVALS_PER_DIM
from swarmkit._errors import SwarmkitError, explain
from swarmkit._registry.discovery import load_registry
from swarmkit.files import atomic_write
from swarmkit.study._analysis.data import Data
from swarmkit.study._analysis.findings import Findings, all_warnings
from swarmkit.study._names import find_name, one_line, slug
from swarmkit.study._processes import in_background
from swarmkit.study._report import front_plots, plots, tables
from swarmkit.study._report.chart import MAX_VARIANTS, Chart, Means
from swarmkit.study._report.formats import Table, as_latex, as_markdown, markdown_text, write_text
from swarmkit.study._report.summary import conventions, headline
from swarmkit.study._storage.folder import LATEX, MARKDOWN, PLOTS, REPORT, make_folder
from swarmkit.study._storage.store import DamagedStore

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = ("svg", "pdf", "png")
MAX_PLOTTED_PROBLEMS = 30
MAX_GRIDS = MAX_OWN_TRACES = 6

_SETTINGS: Any = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.titlepad": 4,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titley": 1.0,  # spares a slow search for a free place
    "axes.formatter.useoffset": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "legend.handlelength": 2.8,
    "legend.handletextpad": 0.3,
    "legend.columnspacing": 1.2,
    "legend.labelspacing": 0.35,
    "path.simplify_threshold": 0.3,
    "text.usetex": False,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "swarmkit",
    "pdf.fonttype": 42,
}
_UNDATED: dict[str, dict[str, Any]] = {
    "svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]),
    "pdf": {"CreationDate": None},
}


class Kind(NamedTuple):
    draw: Callable[[Chart], object]
    caption: str


class Picture(NamedTuple):
    """A finished plot."""

    stem: str
    caption: str
    images: dict[str, bytes]
    """By format."""

    @property
    def file(self) -> str:
        return f"{PLOTS}/{self.stem}.svg"

    @property
    def address(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.images["svg"]).decode()


def write_report(findings: Findings, plot_format: str, workers: int) -> None:
    """Write the plots, the tables, and the page that holds them all."""
    import jinja2

    data = findings.data
    earlier = _earlier_files(data)
    formats = sorted({"svg", plot_format, *(file.suffix[1:] for file in earlier)})
    plotted = list(data.problems)[:MAX_PLOTTED_PROBLEMS]
    jobs = [(place, data.only(problem), formats) for place, problem in enumerate(plotted, 1)]
    with in_background(_draw_all, [(0, data, formats), *jobs], workers) as collect:
        ranks, overview = tables.rank_table(findings), tables.problems_by_variants(findings)
        times = tables.cpu_times(data)
        brief, rest = tables.verdicts(findings), tables.details(findings)
        drawn, faults = zip(*collect(), strict=True)
    _save_pictures(data.folder / PLOTS, itertools.chain(*drawn), earlier)
    for fault in dict.fromkeys(itertools.chain(*faults)):
        warnings.warn(one_line(fault), stacklevel=1)

    answer, method = headline(findings), conventions(findings)
    filled = [table for table in (ranks, overview, times, *brief, *rest) if table.rows]
    parts = [markdown_text(f"{answer} {method}"), *map(as_markdown, filled)]
    write_text(data.folder / MARKDOWN, "\n\n".join(parts) + "\n")
    write_text(data.folder / LATEX, as_latex(filled))

    source = importlib.resources.files(__package__).joinpath("report.html.j2")
    engine = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    page = engine.from_string(source.read_text("utf-8")).render(
        findings=findings,
        verdict_of=tables.verdict_of,
        headline=answer,
        conventions=method,
        warnings=all_warnings(findings),
        rank_table=ranks,
        overview=overview,
        times=times,
        verdicts=_by_problem(brief),
        details=_by_problem(rest),
        study_pictures=drawn[0],
        pictures=dict(zip(plotted, drawn[1:], strict=True)),
        opened=_most_telling(findings),
        spent=_spent(data),
        seeds=_spans(data.manifest.seeds),
        default_budget=DEFAULT_EVALS_PER_DIM,
        version=swarmkit.__version__,
    )
    write_text(data.folder / REPORT, page)


def _most_telling(findings: Findings) -> str:
    """Return the problem to show unfolded: the first with a difference for its plots to explain."""
    for (problem, name), each in findings.verdicts.items():
        if name == findings.lead and each.verdict in ("better", "worse"):
            return problem
    return next(iter(findings.data.problems))


def _spent(data: Data) -> str:
    """Write the runs' evaluations as in "2,000 to 5,000"."""
    counts = sorted({run.nfev for run in data.runs()})
    return " to ".join(f"{count:,}" for count in dict.fromkeys(counts[:1] + counts[-1:]))


def _by_problem(whole: Iterable[Table]) -> dict[str, list[Table]]:
    """Cut tables whose first column is the problem into one for each problem."""
    parts = collections.defaultdict(list)
    for table in whole:
        for problem, rows in itertools.groupby(table.rows, key=lambda row: row[0]):
            rest = [row[1:] for row in rows]
            part = attrs.evolve(table, header=table.header[1:], rows=rest, names=table.names - 1)
            parts[problem].append(part)
    return parts


def _spans(seeds: list[int]) -> str:
    """Write seeds as in "0–29, 40"."""
    steps = itertools.groupby(enumerate(seeds), key=lambda each: each[1] - each[0])
    spans = ([seed for _, seed in span] for _, span in steps)
    return ", ".join(f"{span[0]}–{span[-1]}" if span[1:] else str(span[0]) for span in spans)


def draw_named(data: Data, name: str, problem: str | None) -> "Figure":
    """Return the plot of that kind or trace: of a problem, or else of the study or the first."""
    whole = _study_kinds(data)
    traces = {trace: _trace_kind(trace) for trace in data.trace_names()}
    kinds = traces | whole | _problem_kinds(data)
    name = find_name("plot", name, kinds)
    if problem is None and name in whole and (figure := _draw(data, "", kinds[name])):
        return figure
    problem = find_name("problem", problem or next(iter(data.problems)), data.problems)
    if figure := _draw(data.only(problem), problem, kinds[name]):
        return figure
    needs = {
        "ranks": " It needs several problems.",
        "ecdf": " It needs a known optimum.",
        "attainment": " It needs two objectives, and the same instance for every seed.",
    }
    raise SwarmkitError(
        f"The runs on {problem} recorded nothing for the plot {name!r}.{needs.get(name, '')}"
    )


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Figures are made of so many objects that looking for garbage takes an eighth of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_collector_paused()
def _draw_all(place: int, data: Data, formats: Iterable[str]) -> tuple[list[Picture], list[str]]:
    """Return the pictures of the one problem in `data`, or at place 0 those of the whole study.

    Also return why any is missing, since one faulty plugin must not cost the whole report.
    """
    problem = next(iter(data.problems)) if place else ""
    pictures, faults = [], []
    means: Means = {}

    def kinds() -> Iterator[tuple[str, Kind]]:
        yield from (_problem_kinds(data) if place else _study_kinds(data)).items()
        plotted = {name for name, *_ in means}
        others = [name for name in data.trace_names() if name not in plotted] if place else []
        for number, name in enumerate(others[:MAX_OWN_TRACES], 1):
            yield f"trace {number} {name:.40}", _trace_kind(name)

    for name, kind in kinds():
        try:
            if figure := _draw(data, problem, kind, means):
                images = {ending: _render(figure, ending) for ending in formats}
                stem = slug(f"{place} {problem:.40} {name}")
                pictures.append(Picture(stem, kind.caption, images))
        except DamagedStore:
            raise
        except Exception as error:
            faults.append(f"The plot {name} failed and is left out: {explain(error)}")
    return pictures, faults


def _earlier_files(data: Data) -> set[Path]:
    """Return the plots that an earlier report wrote, which would pass for this one's."""
    names = [*map(slug, _study_kinds(data) | _problem_kinds(data))]
    names += ["fronts", "attainment", "settling"]  # the last study may have been of the other kind
    names += [r"sensitivity(-\d+)?", r"trace-\d+[a-z0-9-]*"]
    ours = re.compile(rf"\d+-([a-z0-9-]+-)?({'|'.join(names)})\.({'|'.join(FORMATS)})")
    return {file for file in (data.folder / PLOTS).glob("*") if ours.fullmatch(file.name)}


def _save_pictures(folder: Path, pictures: Iterable[Picture], stale: set[Path]) -> None:
    make_folder(folder)
    for picture in pictures:
        for ending, image in picture.images.items():
            stale.discard(path := folder / f"{picture.stem}.{ending}")
            with atomic_write(path) as file:
                file.write(image)
    for path in stale:
        path.unlink(missing_ok=True)


def _study_kinds(data: Data) -> dict[str, Kind]:
    caption = "Mean rank across the problems, over the grid of {}; 1 is best."
    return _captioned(plots.ranks, plots.ecdf) | _grid_kinds(data, caption)


def _problem_kinds(data: Data) -> dict[str, Kind]:
    caption = "The median run over the grid of {}; around a curve, the middle half."
    registry = load_registry(data.plugins)

    def call(name: str, chart: Chart) -> None:
        registry.find("plot", name).load()(chart)

    entries = registry.entries("plot")
    plugins = {e.name: Kind(functools.partial(call, e.name), e.summary) for e in entries}
    first, last = _captioned(plots.convergence, plots.boxplot), _captioned(plots.settling)
    if data.manifest.indicator:
        first, last = _captioned(front_plots.fronts, front_plots.attainment) | first, {}
    return first | _grid_kinds(data, caption) | plugins | last


def _captioned(*functions: Callable[[Chart], None]) -> dict[str, Kind]:
    return {each.__name__: Kind(each, " ".join(str(each.__doc__).split())) for each in functions}


def _grid_kinds(data: Data, caption: str) -> dict[str, Kind]:
    return {
        "sensitivity" + (f"-{number}" if number > 1 else ""): Kind(
            functools.partial(plots.sensitivity, family=family), caption.format(family[0].family)
        )
        for number, family in enumerate(plots.grids(data)[:MAX_GRIDS], 1)
    }


def _trace_kind(name: str) -> Kind:
    return Kind(functools.partial(plots.trace, name=name), f"The mean of the trace “{name}”.")


def _draw(data: Data, problem: str, kind: Kind, shared: Means | None = None) -> "Figure | None":
    """Return the figure, if there is anything to draw. Only a report's plots share their means."""
    first = [data.manifest.baseline, data.manifest.candidate]
    variants = sorted(data.complete[0], key=lambda name: [*first, name].index(name))
    chart = Chart(data, problem, variants[:MAX_VARIANTS], shared)
    some = f" (at most {MAX_VARIANTS} variants)" if len(variants) > MAX_VARIANTS else ""
    with _styled():
        if any(data.records.values()):
            kind.draw(chart)
        return chart._finish((problem + some).strip())


def _render(figure: "Figure", ending: str) -> bytes:
    image = io.BytesIO()
    with _styled():
        figure.savefig(image, format=ending, dpi=200, metadata=_UNDATED.get(ending))
    return image.getvalue()


@contextmanager
def _styled() -> Iterator[None]:
    import matplotlib

    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        # SVG keeps text as text, so the reader's own fonts supply such letters.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield
