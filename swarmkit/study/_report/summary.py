"""A study in short: the headline, how the verdicts were reached, and what a terminal shows."""

from collections.abc import Iterable
from typing import NamedTuple

from swarmkit.study._analysis import statistics
from swarmkit.study._analysis.comparison import NO_EVIDENCE, NOT_TESTED
from swarmkit.study._analysis.data import TO_SOLVE, Data
from swarmkit.study._analysis.findings import Findings, Tally
from swarmkit.study._analysis.indicators import MAX_EXACT_OBJECTIVES, REFERENCE_POINT
from swarmkit.study._report import tables
from swarmkit.study._report.formats import as_text, distinct_numbers, number, paragraph
from swarmkit.study._storage.records import HYPERVOLUME, IGD_PLUS, Manifest

# A terminal adds the ranks beyond few pairs of problem and variant, and then shows only those.
_FEW_CELLS, _MAX_CELLS = 24, 60


class Headline(NamedTuple):
    """A verdict, such as "mostly better" or "no evidence", and the sentence that backs it."""

    verdict: str
    sentence: str

    def __str__(self) -> str:
        return f"{self.verdict.capitalize()}: {self.sentence}" if self.verdict else self.sentence


def headline(findings: Findings) -> Headline:
    """Set the candidate, or else the best other variant, against the baseline and the rest."""
    if (lead := findings.lead) is None:
        baseline = findings.data.manifest.baseline
        return Headline("", f"No variant has runs to set against those of {baseline}.")
    on = _on_one_problem if sum(findings.tallies[lead]) == 1 else _on_several_problems
    verdict, outcome = on(findings, lead)
    data, clauses = findings.data, [outcome, _place(findings, findings.pairs[lead][0])]
    for variant in findings.pairs[lead]:
        if failed := data.failed_in_all(variant):
            made = sum(data.count(problem, variant) for problem in data.problems)
            clauses.append(f"{failed:,} of {made:,} runs of {variant} failed")
    return Headline(verdict, "; ".join(filter(None, clauses)) + ".")


def _on_one_problem(findings: Findings, lead: str) -> tuple[str, str]:
    (problem, _), each = next(item for item in findings.verdicts.items() if item[0][1] == lead)
    verdict = tables.verdict_of(each)
    evidence = _medians(findings.data, problem, findings.pairs[lead])
    if each.solved and (problem, lead) in findings.on(TO_SOLVE):
        each = findings.on(TO_SOLVE)[problem, lead]
        ours, theirs = number(each.median), number(each.baseline_median)
        evidence = f", with a median of {ours} evaluations against {theirs} to solve it"
    relation = f"is {tables.verdict_of(each)} than"
    if each.verdict in (NO_EVIDENCE, NOT_TESTED):
        relation = "cannot be told from"
    outcome = f"{each.variant} {relation} {each.baseline} on {problem}{evidence}"
    return verdict, f"{outcome} (p = {number(each.p, 2)})"


def _medians(data: Data, problem: str, pair: tuple[str, str]) -> str:
    """Quote the medians of two variants, on the measure that decides between their median runs."""
    if any(2 * len(data.failed(problem, name)) >= data.count(problem, name) for name in pair):
        return ""

    measure, words = data.primary, tables.value_name(data, problem)
    if any(each.is_mean for name, each in data.problems[problem].quoted.items() if name in pair):
        ours, theirs = distinct_numbers([statistics.mean(data.errors(problem, v)) for v in pair], 3)
        return f", with a mean {words} of {ours} against {theirs}"

    def medians(measure: str) -> list[float]:
        return [statistics.median(tables.shown(data, problem, name, measure)) for name in pair]

    if all(median > 0 for median in medians("violation")):
        measure = words = "violation"
    elif measure == HYPERVOLUME and not any(medians(measure)):
        measure, words = IGD_PLUS, "hypervolume of 0 for both, and an IGD+"
    ours, theirs = distinct_numbers(medians(measure), 3)
    return f", with a median {words} of {ours} against {theirs}"


def _on_several_problems(findings: Findings, lead: str) -> tuple[str, str]:
    (variant, baseline), tally = findings.pairs[lead], findings.tallies[lead]
    speeds = [each.verdict for (_, name), each in findings.on(TO_SOLVE).items() if name == lead]
    faster, slower = (speeds.count(word) or "none" for word in ("better", "worse"))
    if len(speeds) == sum(tally):
        return tables.SOLVED_BY_BOTH, (
            f"{variant} is faster than {baseline} on {faster} of {sum(tally):,} problems and "
            f"slower on {slower}"
        )
    verdict = _overall(findings, tally)
    outcome = (
        f"{variant} is better than {baseline} on {tally.wins or 'none'} of {sum(tally):,} "
        f"problems and worse on {tally.losses or 'none'}"
    )
    if tally.ties == sum(tally):
        outcome = f"{variant} cannot be told from {baseline} on any problem"
    elif verdict == NO_EVIDENCE:
        outcome += ", which chance alone could give"
    if speeds:
        outcome += f"; both solved {len(speeds):,}, where it is faster on {faster}"
        outcome += f" and slower on {slower}"
    return verdict, outcome


def _overall(findings: Findings, tally: Tally) -> str:
    from scipy import stats

    manifest, decided = findings.data.manifest, tally.wins + tally.losses
    # Where each problem is corrected by itself, a few verdicts of many are expected by chance.
    by_chance = stats.binom.sf(decided - 1, sum(tally), manifest.alpha) > manifest.alpha
    if not decided or (by_chance and manifest.correction == "problem"):
        return NO_EVIDENCE
    fewer, more = sorted([tally.wins, tally.losses])
    way = "better" if tally.wins > tally.losses else "worse"
    if not fewer:
        return way
    return f"mostly {way}" if more >= 3 * fewer else "mixed"


def _place(findings: Findings, variant: str) -> str:
    ranking = findings.ranking
    means = ranking.means
    if len(means) < 3 or variant not in means:
        return ""
    ahead = [name for name, mean in means.items() if mean < means[variant]]
    shared = " joint" if list(means.values()).count(means[variant]) > 1 else ""
    place = f"{len(ahead) + 1}{_ordinal_ending(len(ahead) + 1)} of {len(means):,}"
    leader = f", where {ahead[0]} leads" if ahead else ""
    if not ranking.across_problems:
        return f"by the mean it is{shared} {place}{leader}"
    test = f"Friedman's p = {number(ranking.p_friedman, 2)}"
    return f"by mean rank it is{shared} {place}{leader} ({test})"


def _ordinal_ending(n: int) -> str:
    if 10 < n % 100 < 14:
        return "th"
    return {1: "st", 2: "nd", 3: "rd"}.get(n % 10, "th")


def conventions(findings: Findings) -> str:
    """Say how the verdicts were reached."""
    data, manifest = findings.data, findings.data.manifest
    scope = "within each problem" if manifest.correction == "problem" else "across the whole study"
    sentences = [
        f"A verdict needs p below {manifest.alpha:g} in Wilcoxon's signed-rank test on runs paired "
        f"by seed, after Holm's correction {scope}."
    ]
    quoted = {each.is_mean for problem in manifest.problems for each in problem.quoted.values()}
    if True in quoted:
        sentences.append("Against a published mean, the test is Welch's.")
    if False in quoted:
        sentences.append("Against runs that were made elsewhere, it is the rank-sum test.")
    if quoted:
        sentences.append("Results from elsewhere are taken to have had this study's budget.")
    known = [name for name, problem in data.problems.items() if problem.optimum is not None]
    if manifest.indicator:
        sentences.append(_indicators(manifest))
    elif floor := manifest.error_floor:
        sentences.append(f"Errors, and differences between errors, below {floor:g} count as 0.")
    elif span := _resolutions(data, known):
        sentences.append(f"Errors below {span} count as solved, and smaller differences as ties.")
    if span := _resolutions(data, data.problems.keys() - known):
        sentences.append(f"Where the optimum is unknown, differences below {span} are ties.")
    if any(problem.instances for problem in manifest.problems):
        sentences.append("Each seed has an instance of its own, the same for all variants.")
    if data.failures:
        sentences.append("Failed runs rank last.")
    return " ".join(sentences)


def _resolutions(data: Data, problems: Iterable[str]) -> str:
    floors = sorted(filter(None, map(data.resolution, problems)))
    return " to ".join(dict.fromkeys(f"{floor:.2g}" for floor in floors[:1] + floors[-1:]))


def _indicators(manifest: Manifest) -> str:
    """Say how fronts were measured."""
    pooled = "the non-dominated points of all runs on the problem"
    known = {bool(problem.reference_front) for problem in manifest.problems}
    sources = ["the true front"] * (True in known) + [pooled] * (False in known)
    volume = f"has the reference point {REFERENCE_POINT} in every objective"
    if any(len(each.objectives) > MAX_EXACT_OBJECTIVES for each in manifest.problems):
        volume += f", and is estimated beyond {MAX_EXACT_OBJECTIVES} objectives"
    return (
        f"Fronts have at most {manifest.front_size:,} points. The reference set is "
        f"{' or, where that is unknown, '.join(sources)}, and each objective is normalised so that "
        f"this set reaches from 0 to 1. The hypervolume (higher is better) {volume}. IGD+ (lower "
        "is better) is measured from the reference set, and decides between hypervolumes of 0."
    )


def as_terminal_text(findings: Findings) -> str:
    """Return the headline, and the tables that a terminal has room for."""
    data, shown = findings.data, []
    if len(data.records) > _FEW_CELLS:
        shown.append(tables.rank_table(findings))
    if len(data.records) <= _MAX_CELLS or len(data.problems) == 1:
        shown += [*tables.verdicts(findings), tables.common_figures(data)]
    parts = [paragraph(str(headline(findings))), *(as_text(each) for each in shown if each.rows)]
    if findings.verdicts:
        parts.append(paragraph(conventions(findings)))
    return "\n\n".join(parts)
