"""The tables of a report. If runs failed, each that has variants in it says how many."""

import math
from collections.abc import Iterator

import attrs
import numpy as np

from swarmkit._arrays import Array
from swarmkit.study._analysis import statistics
from swarmkit.study._analysis.comparison import (
    NO_EVIDENCE,
    Comparison,
    Reference,
    mirrored,
    to_references,
)
from swarmkit.study._analysis.data import TO_SOLVE, Data
from swarmkit.study._analysis.findings import Findings, order_on
from swarmkit.study._report.formats import MISSING, Table, digits_to_tell, distinct_numbers, number
from swarmkit.study._storage.records import HYPERVOLUME, IGD_PLUS

SOLVED_BY_BOTH = "both solved"
_NAMES = ["problem", "variant"]
_FRONT_TITLES = {HYPERVOLUME: "Hypervolume", IGD_PLUS: "IGD+", "points": "Points on the front"}
_TITLES = {"best_epoch": "Settling epoch", TO_SOLVE: "Evaluations to solve"}
_MARKS = {"better": "+", NO_EVIDENCE: "=", "worse": "−"}
_SPEEDS = {"better": "faster", "worse": "slower"}


def title_of(data: Data, measure: str) -> str:
    if data.manifest.indicator:
        return _FRONT_TITLES.get(measure, measure)
    if not data.is_final(measure):
        return _TITLES.get(measure, measure)
    return "Final " + " or ".join(sorted({value_name(data, name) for name in data.problems}))


def value_name(data: Data, problem: str) -> str:
    """Return the noun for what one problem's runs are judged by."""
    if data.manifest.indicator:
        return "IGD+" if data.primary == IGD_PLUS else HYPERVOLUME
    return "value" if data.problems[problem].optimum is None else "error"


def verdict_of(each: Comparison) -> str:
    """Return a verdict as a report words it."""
    if each.measure == TO_SOLVE:
        return _SPEEDS.get(each.verdict, each.verdict)
    return SOLVED_BY_BOTH if each.solved else each.verdict


def shown(data: Data, problem: str, variant: str, measure: str) -> Array:
    """Return a cell's values on a measure, with errors in place of final values."""
    if data.is_final(measure):
        return data.errors(problem, variant)
    return data.values(problem, variant, measure)


def _summaries(data: Data, problem: str, measure: str) -> dict[str, statistics.Summary]:
    """Sum up what is `shown` of each variant that has values."""
    cells = {name: shown(data, problem, name, measure) for name in data.columns}
    return {name: data.summary(problem, name, each) for name, each in cells.items() if len(each)}


def _marked(data: Data, table: Table, column: int | None = 1) -> Table:
    """Put a dagger after the variants that were not run here: in a column, or else the header."""
    header, rows, files = [*table.header], [[*row] for row in table.rows], []
    if column is None:
        places = [(header, place) for place in range(1, len(header))]
    else:
        places = [(row, column) for row in rows]
    for row, place in places:
        if file := data.manifest.quoted.get(row[place]):
            row[place] += " †"
            files.append(file)
    note = f"† Not run here, but taken from {', '.join(dict.fromkeys(files))}." if files else ""
    return attrs.evolve(table, header=header, rows=rows, note=f"{table.note} {note}".strip())


def _by_cell(
    data: Data, title: str, header: list[str], rows: list[list[str]], names: int = 2, note: str = ""
) -> Table:
    """Return a table whose rows begin with a problem and a variant."""
    if any(data.failed(*row[:2]) for row in rows):
        header = [*header, "failed"]
        rows = [[*row, f"{len(data.failed(*row[:2]))} of {data.count(*row[:2])}"] for row in rows]
    return _marked(data, Table(title, [*_NAMES, *header], rows, names, note))


def _by_variant(data: Data, table: Table) -> Table:
    """Finish a table that has a row for each variant."""
    if data.failures:
        rows = [[*row, f"{data.failed_in_all(row[0]):,}"] for row in table.rows]
        table = attrs.evolve(table, header=[*table.header, "failed runs"], rows=rows)
    return _marked(data, table, column=0)


def rank_table(findings: Findings) -> Table:
    """Return the mean ranks with the tallies. It has no rows if there is only one problem."""
    data, ranking, pivot = findings.data, findings.ranking, findings.pivot
    header, rows = ["variant", "mean rank", "win/tie/loss", "Nemenyi p"], []
    for name, mean in ranking.means.items() if ranking.across_problems else ():
        tested = name != pivot and pivot in ranking.means
        p = number(ranking.p_nemenyi(name, pivot), 2) if tested else ""
        rows.append([name, f"{mean:.2f}", str(findings.tallies.get(name, "")), p])
    first, second = _sides(findings, "the row's variant")
    note = (
        f"Wins, ties and losses are those of {first} against {second}; Nemenyi's test compares the "
        f"same two. Ranks go by the mean on each of {len(ranking.problems):,} problems; 1 is best."
    )
    if not math.isnan(ranking.p_friedman):
        note += f" Friedman's test: p = {number(ranking.p_friedman, 2)}."
    bold = {(i, 0) for i, row in enumerate(rows) if row[0] == findings.candidate}
    return _by_variant(data, Table("Ranks across problems", header, rows, 1, note, bold))


def problems_by_variants(findings: Findings) -> Table:
    """Return the mean and deviation in each cell, with its mark, and the best of a row in bold."""
    data, rows, bold, footer = findings.data, [], set(), []
    for i, problem in enumerate(data.problems):
        cells = dict(_means(data, problem))
        present = list(cells)
        for variant in present:
            if (each := findings.verdicts.get((problem, variant))) and each.verdict in _MARKS:
                cells[variant] += f" {_MARKS[each.verdict]}"
        rows.append([problem, *(cells.get(variant, MISSING) for variant in data.columns)])
        if len(present) > 1:
            best = np.compress(order_on(data, problem, present) == 0, present)
            bold |= {(i, 1 + data.columns.index(variant)) for variant in best}
    if findings.ranking.across_problems:
        tallies, means = findings.tallies, findings.ranking.means
        footer = [
            ["+/=/−", *(str(tallies.get(variant, "")) for variant in data.columns)],
            ["mean rank", *(f"{means[v]:.2f}" if v in means else MISSING for v in data.columns)],
        ]
    first, second = _sides(findings, "the column's variant")
    note = (
        f"+ means that {first} is better than {second}, − that it is worse, and = that there is no "
        "evidence either way, or that both solved the problem."
    )
    title = f"{title_of(data, data.primary)}, as mean ± deviation"
    note = note if findings.verdicts else ""
    table = Table(title, ["problem", *data.columns], rows, 1, note, bold, footer)
    return _marked(data, table, column=None)


def _means(data: Data, problem: str) -> Iterator[tuple[str, str]]:
    summaries = _summaries(data, problem, data.primary)
    known = data.problems[problem].optimum is not None
    digits = 3 if known else digits_to_tell([each.mean for each in summaries.values()], 3)
    for variant, summary in summaries.items():
        standings = data.standings(problem, variant, data.primary).values()
        if failed := data.failed(problem, variant):
            yield variant, f"{len(failed):,} of {data.count(problem, variant):,} failed"
        elif (feasible := np.mean([each.violation <= 0 for each in standings])) < 1:
            yield variant, f"{math.floor(100 * feasible)}% feasible"
        else:
            spread = "" if math.isnan(summary.deviation) else f" ± {summary.deviation:.2e}"
            yield variant, f"{summary.mean:.{digits - 1}e}{spread}"


def _sides(findings: Findings, varying: str) -> tuple[str, str]:
    pivot = findings.pivot
    return (pivot, varying) if pivot == findings.candidate else (varying, pivot)


def verdicts(findings: Findings) -> list[Table]:
    """Return the short form of the comparisons, the primary measure's first."""
    data = findings.data
    judged = [name for name in data.figures if name in data.manifest.better]
    tables = []
    for measure in dict.fromkeys([data.primary, TO_SOLVE, *judged]):
        tables += [_brief(findings, measure), *_references(data, measure)]
    return [table for table in (*tables, _feasibility(data)) if table.rows]


def details(findings: Findings) -> list[Table]:
    """Return every other table."""
    data = findings.data
    tables = [_summary(data, data.primary), _tests(findings, data.primary)]
    if not data.manifest.indicator:
        tables += [_success(data), _summary(data, "best_epoch"), _regression(data)]
    for figure in data.figures:
        if figure != data.primary:
            tables += [_summary(data, figure), _tests(findings, figure)]
        if figure not in data.manifest.better:
            tables += _references(data, figure)
    return [table for table in (*tables, _normalisations(data)) if table.rows]


def cpu_times(data: Data) -> Table:
    """Return what each variant's runs cost, over the problems that all of them have runs on."""
    rows, (variants, problems) = [], data.complete
    for variant in variants:
        runs = [run for problem in problems for run in data.records[problem, variant]]
        if runs and all(run.seconds is not None for run in runs):
            seconds, nfev = np.array([(run.seconds, run.nfev) for run in runs]).T
            costs = [statistics.median(seconds), 1e6 * statistics.median(seconds / nfev.clip(1))]
            rows.append([variant, *(number(cost, 3) for cost in [*costs, seconds.sum()])])
    header = ["variant", "seconds a run", "µs an evaluation", "seconds in all"]
    note = (
        "The first two are medians over the finished runs, and all include the objective. Runs "
        "that stepped together share their time, which makes each cheaper than a run alone."
    )
    return _by_variant(data, Table("CPU time", header, rows, 1, note))


def common_figures(data: Data) -> Table:
    """Return the medians of the extra figures that are not judged, if every run has them."""
    names = [name for name in data.figures if name not in data.manifest.better]
    names = [name for name in names if all(name in run.figures for run in data.runs())]
    rows = [
        [*cell, *(number(statistics.median(data.values(*cell, name))) for name in names)]
        for cell, runs in data.records.items()
        if runs and names
    ]
    return _by_cell(data, "Medians of the extra figures", names, rows)


def _summary(data: Data, measure: str) -> Table:
    rows = []
    for problem in data.problems:
        found = _summaries(data, problem, measure)
        digits = digits_to_tell([summary.median for summary in found.values()])
        for variant, (*places, deviation) in found.items():
            numbers = [*(number(each, digits) for each in places), number(deviation)]
            runs = len(shown(data, problem, variant, measure))
            runs = data.count(problem, variant) if variant in data.manifest.quoted else runs
            rows.append([problem, variant, f"{runs:,}", *numbers])
    header = ["runs", "min", "median", "mean", "max", "deviation"]
    note = "The epoch in which a run found its best point." if measure == "best_epoch" else ""
    return _by_cell(data, title_of(data, measure), header, rows, note=note)


def _feasibility(data: Data) -> Table:
    troubled = {run.problem for run in data.runs() if run.violation > 0}
    rows = []
    for cell, runs in data.records.items():
        if cell[0] in troubled and (count := data.count(*cell)):
            missed = np.array([run.violation for run in runs if run.violation > 0])
            feasible = len(runs) - len(missed)
            share = f"{feasible:,} of {count:,} ({feasible / count:.0%})"
            rows.append([*cell, share, number(statistics.median(missed))])
    note = "The violation is the median over the infeasible runs."
    return _by_cell(data, "Feasible runs", ["feasible", "violation"], rows, note=note)


def _brief(findings: Findings, measure: str) -> Table:
    """A verdict is that of its row's variant, since it stands beside that variant's figures."""
    data, compared, rows = findings.data, findings.on(measure), []
    solved = {problem for problem, _ in compared}
    for problem in (name for name in data.problems if measure != TO_SOLVE or name in solved):
        for variant, averages in _averages(data, problem, measure).items():
            verdict = p = ""
            if each := compared.get((problem, variant)):
                each = mirrored(each) if variant == each.baseline else each
                verdict, p = verdict_of(each), number(each.p, 2)
            rows.append([problem, variant, verdict, *averages, p])
    title, header = title_of(data, measure), ["verdict", "median", "mean", "p (Holm)"]
    if not compared:
        return _by_cell(data, title, header[1:3], [[*row[:2], *row[3:5]] for row in rows])
    return _by_cell(data, f"{title}: each variant against {findings.pivot}", header, rows, 3)


def _averages(data: Data, problem: str, measure: str) -> dict[str, tuple[str, str]]:
    """Return the median and the mean of each variant that has values."""
    cells = _summaries(data, problem, measure)
    medians = distinct_numbers([each.median for each in cells.values()], 3)
    means = distinct_numbers([each.mean for each in cells.values()], 3)
    return dict(zip(cells, zip(medians, means, strict=True), strict=True))


def _references(data: Data, measure: str) -> Iterator[Table]:
    """Yield the comparisons with the problems' references, which may be values or errors."""
    for stated in filter(data.is_final, ["fun", "error"]) if measure == "fun" else [measure]:
        problems = [each for each in data.manifest.problems if stated in each.reference]
        given = {each.name: Reference.of(each.reference, stated) for each in problems}
        averages, rows = {name: _averages(data, name, stated) for name in given}, []
        for each in to_references(data, stated, given):
            value, deviation, runs = given[each.problem]
            optimum = data.problems[each.problem].optimum if stated == "fun" else None
            theirs = number(value - (optimum or 0), 6)
            theirs += f" ± {number(deviation or 0)}" if runs else ""
            ours, p = averages[each.problem][each.variant], number(each.p, 2).replace(MISSING, "")
            rows.append([each.problem, each.variant, verdict_of(each), *ours, theirs, p])
        note = (
            "A published { mean, std, runs } gets Welch's test, and an { exact } value Wilcoxon's. "
            "A bare number is not tested, since it may be a mean."
        )
        header = ["verdict", "median", "mean", "reference", "p (Holm)"]
        yield _by_cell(
            data, f"{title_of(data, measure)} against the reference", header, rows, 3, note
        )


def _tests(findings: Findings, measure: str) -> Table:
    level = f"{100 * (1 - findings.data.manifest.alpha):g}% interval"
    header = ["lower/tied/higher", "median difference", level, "effect", "Wilcoxon p"]
    header += ["Wilcoxon Holm", "mean difference", level, "t-test p", "t-test Holm", "failed"]
    rows = [
        [
            *names,
            verdict_of(each),
            _signs(findings.data, each),
            *(number(each.median_difference, 3), _interval(each.median_interval)),
            MISSING if math.isnan(each.effect) else f"{each.effect:.2f}",
            *(number(each.p_wilcoxon, 2), number(each.p_wilcoxon_holm, 2)),
            *(number(each.mean_difference, 3), _interval(each.mean_interval)),
            *(number(each.p_t, 2), number(each.p_t_holm, 2)),
            f"{each.failed:,} and {each.baseline_failed:,}",
        ]
        for names, each in findings.on(measure).items()
    ]
    if not findings.data.failures:
        header, rows = header[:-1], [row[:-1] for row in rows]
    first, second = _sides(findings, "the row's variant")
    note = (
        f"These set {first} against {second}, seed by seed. The effect is the rank-biserial "
        "correlation: −1 if always lower, 1 if always higher. The intervals are not corrected."
    )
    title = f"{title_of(findings.data, measure)}: tests"
    varying = "against" if first == findings.pivot else "variant"
    return _marked(
        findings.data, Table(title, ["problem", varying, "verdict", *header], rows, 3, note)
    )


def _signs(data: Data, each: Comparison) -> str:
    if {each.variant, each.baseline} & data.manifest.quoted.keys():
        return MISSING
    return f"{each.lower}/{each.pairs - each.lower - each.higher}/{each.higher}"


def _interval(ends: tuple[float, float]) -> str:
    return MISSING if math.isnan(ends[0]) else f"{number(ends[0], 3)} to {number(ends[1], 3)}"


def _success(data: Data) -> Table:
    rows = []
    for cell in data.records:
        if data.count(*cell) and any(data.runs(cell[0])):
            spent = statistics.mean(data.values(*cell, "nfev"))
            rows.append([*cell, number(spent), *_to_target(data, *cell)])
    header = ["mean evaluations", "target", "success", "to target", "expected"]
    note = (
        "To target: the median evaluations of the runs that reached it. Expected: what all runs "
        "spent until they reached it or ended, for each success. A failed run costs a whole budget."
    )
    return _by_cell(data, "Evaluations and success", header, rows, note=note)


def _to_target(data: Data, problem: str, variant: str) -> list[str]:
    """Return the target, which by default is to solve the problem, and how the runs reached it."""
    entry, runs = data.problems[problem], data.records[problem, variant]
    if entry.target is not None:
        curves, target = data.curves(problem, variant), number(entry.target)
        needed = np.array([curves[run.seed].evaluations_to(entry.target) or np.inf for run in runs])
    elif entry.optimum is not None:
        needed, error = data.values(problem, variant, TO_SOLVE), data.resolution(problem)
        target = f"error {error:.2g}" if entry.optimum else number(error)
    else:
        return [""] * 4
    reached, budget = needed[needed < np.inf], max(run.nfev for run in data.runs(problem))
    spent = sum(min(each, run.nfev) for each, run in zip(needed, runs, strict=False))
    spent += len(data.failed(problem, variant)) * budget
    expected = number(spent / len(reached)) if len(reached) else MISSING
    success = f"{len(reached) / data.count(problem, variant):.0%}"
    return [target, success, number(statistics.median(reached)), expected]


def _regression(data: Data) -> Table:
    rows = []
    for cell, runs in data.records.items():
        if runs:
            epochs, errors = data.values(*cell, "best_epoch"), data.errors(*cell)[: len(runs)]
            rows.append([*cell, *(number(x, 3) for x in statistics.regression(epochs, errors))])
    title = f"{title_of(data, data.primary)} against settling epoch"
    note = "A negative slope means that runs which settle later end lower. p is not corrected."
    return _by_cell(data, title, ["slope", "intercept", "r", "p"], rows, note=note)


def _normalisations(data: Data) -> Table:
    rows = []
    for name, problem in data.problems.items():
        if problem.objectives and not problem.instances and (run := next(data.runs(name), None)):
            scale = data.normalisation(run)
            source = "true front" if problem.reference_front else "pooled front"
            source += f", {len(scale.reference_set):,} points"
            for i, (objective, sense) in enumerate(problem.objectives.items()):
                ends = distinct_numbers([scale.ideal[i], scale.nadir[i]], 6)
                rows.append([name, f"{objective} ({sense})", *ends, source])
    header = ["problem", "objective", "ideal", "nadir", "reference set"]
    note = "The indicators take each objective on a scale from 0, at its ideal, to 1, at its nadir."
    return Table("Normalisation", header, rows, note=note)
