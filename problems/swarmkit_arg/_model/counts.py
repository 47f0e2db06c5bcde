"""How often each pattern went with each outcome in training, and how strongly that pulls."""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from swarmkit import Array
from swarmkit_arg._choices import Coarse, Phi
from swarmkit_arg._corpus.sentence import Sentence
from swarmkit_arg._corpus.source import fold
from swarmkit_arg._model.forces import Force, Pattern, Term
from swarmkit_arg._model.text import (
    NONE,
    Indices,
    Keys,
    Sites,
    Text,
    mix,
    outcomes,
    sites_of,
    width,
)
from swarmkit_arg._model.tokens import Fold, Lexicon

LENGTH_BONUS = 100  # of φ2, for each term
SMOOTHING = 0.3  # of the logarithmic φ, for a force with no back-off
BACKOFF = 1.0  # the pseudo-count of the back-off's estimate

# A span is a candidate only if, by pairs of tags alone, its joins and its two ends cost less than
# this in log odds against the likeliest choices there. That leaves about a quarter of the spans.
CANDIDATE_BEAM = 7.0
_COARSE_PAIR = (Term("coarse", "0"), Term("coarse", "1"))
_TAG_PAIR = (Term("tag", "0"), Term("tag", "1"))
_COARSE_PRIOR = 8.0  # the pseudo-count of the estimate by coarse tags
_GRID = 2.0**-16

RULES: tuple[Pattern, ...] = (
    (Term("tag", "all"),),
    (Term("tag", "first"), Term("tag", "last")),
    (Term("tag", "last"),),
    (),
)


class Table:
    """Counts by key and outcome. Keys have rows, and one last, empty row serves unseen keys."""

    def __init__(self, keys: Keys, outcome: Indices, width: int) -> None:
        known, totals = np.unique(keys, return_counts=True)
        self.size = len(known)
        self._keys = np.append(known, np.iinfo(np.uint64).max)
        self._totals = np.append(totals, 0).astype(np.int32)
        # Keys are evenly spread, so their top bits say where they lie, far faster than bisection.
        bits = self.size.bit_length() + (1 if self.size > 2**17 else 2)
        self._shift = np.uint64(64 - bits)
        filled = np.bincount((known >> self._shift).astype(np.intp), minlength=2**bits)
        self._bucket = (np.cumsum(filled) - filled).astype(np.min_scalar_type(self.size))

        # Most spans are never phrases, so the keys that have no outcome share a line of zeros.
        happened = outcome != NONE
        rows, line = np.unique(self.rows(keys[happened]), return_inverse=True)
        self._line = np.full(self.size + 1, len(rows), dtype=np.int32)
        self._line[rows] = np.arange(len(rows))
        self._counts = np.zeros((len(rows) + 1, width), dtype=np.int32)
        np.add.at(self._counts, (line, outcome[happened]), np.int32(1))

    def rows(self, keys: Keys) -> Indices:
        rows = self._bucket.take((keys >> self._shift).view(np.intp)).astype(np.intp)
        found = self._keys.take(rows)
        behind = np.flatnonzero(found < keys)
        while len(behind):
            rows[behind] = further = rows[behind] + 1
            found[behind] = there = self._keys.take(further)
            behind = behind[there < keys[behind]]
        np.maximum(rows, (found != keys) * self.size, out=rows)  # unseen keys go to the last row
        return rows

    def look_up(self, keys: Keys, outcome: Indices | None = None) -> tuple[Array, Array]:
        """Each key's counts, (keys, outcomes), and how often it was seen at all, (keys, 1).

        Given an outcome for each key, the counts are of that alone, and also (keys, 1).
        """
        rows = self.rows(keys)
        line = self._line[rows]
        counts = self._counts[line] if outcome is None else self._counts[line, outcome, None]
        return counts.astype(float), self._totals[rows, None].astype(float)


def _count_once(
    keys: Keys, outcome: Indices, width: int, wanted: Keys, wanted_outcome: Indices | None
) -> tuple[Indices, Indices]:
    """What a `Table` of the first three would look up for the last two, without building it."""
    known, rows = np.unique(np.concatenate([keys, wanted]), return_inverse=True)
    rows, asked = rows[: len(keys)], rows[len(keys) :]
    cells = (rows * width + outcome)[outcome != NONE]
    if wanted_outcome is None:
        found = np.bincount(cells, minlength=len(known) * width).reshape(-1, width)[asked]
    else:  # with many types, a count for every outcome would take much memory
        cells, cell = np.sort(cells), (asked * width + wanted_outcome)[:, None]
        found = cells.searchsorted(cell, "right") - cells.searchsorted(cell, "left")
    return found, np.bincount(rows, minlength=len(known))[asked, None]


def on_grid(values: Array) -> Array:
    """Round so that running sums are exact, and a sentence scores the same in any batch."""
    rounded: Array = np.rint(values / _GRID) * _GRID
    return rounded


class Evidence(NamedTuple):
    """A force's counts for and against each outcome at some sites, all (sites, outcomes)."""

    attract: Array
    repel: Array
    expected: Array | None
    """The outcome's probability by the back-off, if the force has one."""

    def strengths(self, force: Force, phi: Phi) -> tuple[Array, Array]:
        """φ of both counts."""
        if phi != "log":
            bonus = LENGTH_BONUS * len(force.pattern) * (phi == 2)
            return self.attract + bonus * (self.attract > 0), self.repel + bonus * (self.repel > 0)
        if self.expected is None:
            return np.log1p(self.attract / SMOOTHING), np.log1p(self.repel / SMOOTHING)
        # With equal weights, these give the change in log odds from the back-off's estimate.
        return (
            np.log1p(self.attract / (BACKOFF * self.expected)),
            np.log1p(self.repel / (BACKOFF * np.maximum(1 - self.expected, 1e-12))),
        )


class Counts:
    """The training sentences, counted by whichever patterns are asked for."""

    def __init__(
        self, sentences: Sequence[Sentence], coarse: Coarse | None = None, fold: Fold = fold
    ) -> None:
        self.lexicon = Lexicon.learn(sentences, coarse, fold)
        self.text = Text(sentences, self.lexicon)
        self._tables: dict[tuple[str, Pattern], Table] = {}
        self._events: WeakKeyDictionary[Text, dict[str, tuple[Sites, Indices]]] = (
            WeakKeyDictionary()
        )

    def table(self, scope: str, pattern: Pattern) -> Table:
        if (scope, pattern) not in self._tables:
            sites, happened = self._events_in(scope, self.text)
            columns = width(scope, len(self.lexicon.types))
            self._tables[scope, pattern] = Table(self.text.keys(pattern, sites), happened, columns)
        return self._tables[scope, pattern]

    def look_up(
        self,
        scope: str,
        pattern: Pattern,
        text: Text,
        sites: Sites,
        leave_out: bool = False,
        outcome: Indices | None = None,
    ) -> tuple[Array, Array]:
        """As `Table.look_up`. With `leave_out`, each training sentence's own counts are hidden."""
        keys = text.keys(pattern, sites)
        counts, totals = self.table(scope, pattern).look_up(keys, outcome)
        if leave_out:
            counted, happened = self._events_in(scope, text)
            own = _within_sentence(text.keys(pattern, counted), text, counted)
            keys = _within_sentence(keys, text, sites)
            columns = width(scope, len(self.lexicon.types))
            own_counts, own_totals = _count_once(own, happened, columns, keys, outcome)
            return counts - own_counts, totals - own_totals
        return counts, totals

    def evidence(
        self,
        force: Force,
        text: Text,
        sites: Sites,
        leave_out: bool = False,
        outcome: Indices | None = None,
    ) -> Evidence:
        """A force's counts at some sites, as `look_up` gives them.

        A back-off's probability p starts at (count + ½)/(total + 1) over all sites. Each step
        before the force's last bar then turns it into (count + p)/(total + 1).
        """
        expected = None
        for pattern in force.backoffs():
            counts, totals = self.look_up(force.scope, pattern, text, sites, leave_out, outcome)
            if expected is None:
                expected = (counts + 0.5) / (totals + 1)
            else:
                expected = (counts + BACKOFF * expected) / (totals + BACKOFF)
        counts, totals = self.look_up(force.scope, force.pattern, text, sites, leave_out, outcome)
        return Evidence(counts, totals - counts, expected)

    def candidates(self, text: Text, leave_out: bool = False) -> Sites:
        """The spans to score as phrases: all of one token, and others within `CANDIDATE_BEAM`."""
        joins, totals = self.look_up("gap", _COARSE_PAIR, text, text.gaps, leave_out)
        chance = (joins + 0.5) / (totals + 1)
        joins, totals = self.look_up("gap", _TAG_PAIR, text, text.gaps, leave_out)
        chance = (joins + _COARSE_PRIOR * chance) / (totals + _COARSE_PRIOR)
        odds = np.zeros(text.size + 1)  # of a join before each token
        odds[text.gaps.last] = on_grid(np.log(chance / (1 - chance)))[:, 0]
        joining, cutting = np.cumsum(np.maximum(-odds, 0)), np.maximum(odds, 0)
        first, last = spans = text.spans()
        cost = (joining[:-1] + cutting[1:]).take(last) - (joining - cutting).take(first)
        return spans.pick(np.flatnonzero((cost <= CANDIDATE_BEAM) | (first == last)))

    def _events_in(self, scope: str, text: Text) -> tuple[Sites, Indices]:
        """The sites at which a scope counts in labelled text, and the outcome at each."""
        events = self._events.setdefault(text, {})
        if scope not in events:
            sites = self._counted_at(scope, text)
            events[scope] = sites, outcomes(scope, sites, text.gold, len(text.lexicon.types))
        return events[scope]

    def _counted_at(self, scope: str, text: Text) -> Sites:
        phrases = Sites(text.gold.first, text.gold.last)
        if scope == "phrase":
            return self.candidates(text).union(phrases)[0]
        return phrases if scope == "name" else sites_of(scope, text)


def _within_sentence(keys: Keys, text: Text, sites: Sites) -> Keys:
    return mix(keys, text.sentence[sites.first].astype(np.uint64))


def type_votes(
    counts: Counts, text: Text, spans: Sites, leave_out: bool = False
) -> tuple[Indices, Array]:
    """Count the types of the training phrases that match each span most closely.

    O counts as a type, so a span of several tokens may be left outside all phrases.

    Returns the first rule that knows each span, (spans,), and its counts, (spans, types).
    """
    rules = np.zeros(len(spans.first), dtype=np.intp)
    votes = np.zeros((len(rules), len(text.lexicon.types)))
    unknown = np.arange(len(rules))
    for number, rule in enumerate(RULES):
        sites = spans.pick(unknown)
        found, _ = counts.look_up("name", rule, text, sites, leave_out)
        rules[unknown], votes[unknown] = number, found
        unknown = unknown[~found.any(axis=1)]
    return rules, votes
