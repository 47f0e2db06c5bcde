"""Forces as data. A force is named by its pattern, such as `gap: tag[0] tag[1] | word[1]`."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

import attrs
import numpy as np

from swarmkit import Array, Mask, SwarmkitError, unknown_name
from swarmkit_arg._choices import names_in
from swarmkit_arg._model.tokens import ANNOTATION, ATTRIBUTES

SCOPES = ("gap", "link", "token", "phrase")
MAX_FORCES = 200
MAX_TERMS = 12
REACH = 4  # no term looks further than this from its site

_OFFSETS = tuple(map(str, range(1 - REACH, REACH + 1)))
_SPAN_PLACES = ("before", "first", "last", "after", "all", "runs")
_SPAN_SIZES = ("length", "single")
_TERM = re.compile(r"([\w.]+)(?:\[([^\[\]]*)\])?")


class Term(NamedTuple):
    """An attribute at a place, such as tag[0]; or a span's size, which has no place."""

    attribute: str
    place: str = ""

    def __str__(self) -> str:
        return f"{self.attribute}[{self.place}]" if self.place else self.attribute


Pattern = tuple[Term, ...]


@attrs.frozen
class Force:
    """A pattern to count at the sites of one scope.

    Each step adds terms to those before it. The earlier steps are the force's back-off: they say
    what to expect, and the force measures how far the whole pattern departs from that.
    """

    scope: str
    steps: tuple[Pattern, ...]

    @classmethod
    def parse(cls, text: str) -> "Force":
        scope, colon, rest = text.lower().partition(":")
        scope = scope.strip()
        try:
            if not colon:
                raise SwarmkitError("Write the scope first, as in 'gap: tag[0] word[1]'.")
            if scope not in SCOPES:
                raise unknown_name("scope", scope, SCOPES)
            steps = [tuple(_term(scope, word) for word in s.split()) for s in rest.split("|")]
            if not all(steps):
                raise SwarmkitError("It needs a term, such as tag[0], after ':' and each '|'.")
            if sum(map(len, steps)) > MAX_TERMS:
                raise SwarmkitError(f"The limit is {MAX_TERMS} terms.")
        except SwarmkitError as error:
            raise SwarmkitError(f"Cannot read the force {text.strip()!r:.200}. {error}") from None
        return cls(scope, tuple(steps))

    def __str__(self) -> str:
        return f"{self.scope}: " + " | ".join(" ".join(map(str, step)) for step in self.steps)

    @property
    def pattern(self) -> Pattern:
        """All the terms."""
        return sum(self.steps, ())

    def backoffs(self) -> Iterator[Pattern]:
        """Yield the shorter patterns that set the force's expectation, from the empty one."""
        if len(self.steps) > 1:
            for size in range(len(self.steps)):
                yield sum(self.steps[:size], ())


def _term(scope: str, text: str) -> Term:
    if not (match := _TERM.fullmatch(text)):
        raise SwarmkitError(f"{text!r:.40} is not a term such as tag[0].")
    term = Term(match[1], (match[2] or "").removeprefix("+"))
    sizes, places = (_SPAN_SIZES, _SPAN_PLACES) if scope == "phrase" else ((), _OFFSETS)
    if text in sizes:
        return term
    if term.attribute not in ATTRIBUTES and not ANNOTATION.fullmatch(term.attribute):
        raise unknown_name("attribute", text if term.attribute in sizes else match[1], ATTRIBUTES)
    if term.place not in places:
        raise SwarmkitError(f"{term.attribute} needs a place in brackets: {', '.join(places)}.")
    return term


@attrs.frozen
class Weights:
    """Each force's (attract, repel) weights, and the threshold that every join must pay.

    A phrase that is less probable than `min_confidence` is dropped. That is no part of `vector`.
    """

    forces: Mapping[Force, tuple[float, float]] = attrs.field(hash=False)
    threshold: float
    min_confidence: float = 0.0

    @forces.validator
    def _check(self, _: object, forces: Mapping[Force, object]) -> None:
        if not 1 <= len(forces) <= MAX_FORCES:
            raise SwarmkitError(f"A model takes 1 to {MAX_FORCES} forces, not {len(forces)}.")

    @property
    def typed(self) -> bool:
        """Whether any force looks at phrase types. If none does, each gap is decided alone."""
        return any(force.scope != "gap" for force in self.forces)

    @property
    def attributes(self) -> set[str]:
        """All that the forces read."""
        return {term.attribute for force in self.forces for term in force.pattern}

    @property
    def names(self) -> list[str]:
        """What each number of `vector` is called."""
        pairs = [f"{side} {force}" for force in self.forces for side in ("attract", "repel")]
        return [*pairs, "threshold"]

    @property
    def vector(self) -> Array:
        """(2 × forces + 1,): each force's pair in turn, and then the threshold."""
        return np.append(np.array(list(self.forces.values()), dtype=float), self.threshold)

    def with_vector(self, vector: Array) -> "Weights":
        *numbers, threshold = vector.tolist()
        pairs = zip(numbers[::2], numbers[1::2], strict=True)
        return Weights(dict(zip(self.forces, pairs, strict=True)), threshold)

    def rounded(self) -> "Weights":
        """Six figures are easier to read and edit, and give the manual weights back exactly."""
        return self.with_vector(np.array([float(f"{weight:.6g}") for weight in self.vector]))


def _weights(threshold: float, forces: dict[str, tuple[float, float]]) -> Weights:
    return Weights({Force.parse(name): pair for name, pair in forces.items()}, threshold)


# The papers' four patterns with their manual weights, as (attract, repel).
_PAPER = {
    "gap: tag[0]": (0.01, 0.01),
    "gap: tag[1]": (0.01, 0.01),
    "gap: tag[0] tag[1]": (0.1, 0.1),
    "gap: tag[-1] tag[0] tag[1] tag[2]": (1.0, 1.0),
}

# Patterns and weights were chosen on English and Greek development text.
_RICH = {
    "gap: coarse[0] coarse[1] | lexical[0] lexical[1] | coarse[2]": (0.11, 0.01),
    "gap: inflection[0] inflection[1]": (0.19, 0.01),
    "gap: tag[0] | morphology[0]": (0.09, 0.13),
    "gap: tag[0] | shape[0]": (0.01, 0.03),
    "gap: word[0] word[1]": (0.28, 0.03),
    "link: coarse[0] coarse[1]": (0.11, 0.01),
    "link: coarse[0] coarse[1] | coarse[2]": (0.01, 0.13),
    "link: tag[0] tag[1] | suffix1[0] suffix1[1]": (0.06, 0.01),
    "link: tag[0] | inflection[0]": (0.05, 0.01),
    "link: tag[0] | word[0]": (0.11, 0.11),
    "link: tag[1] | tag[0]": (0.05, 0.01),
    "link: tag[1] | word[1]": (0.04, 0.21),
    "token: coarse[0] | inflection[1]": (0.03, 0.09),
    "token: coarse[0] | tag[0]": (0.07, 0.13),
    "token: coarse[0] | word[2]": (0.04, 0.01),
    "token: lexical[0] | lexical[-1] | lexical[-2]": (0.06, 0.01),
    "token: lexical[0] | lexical[1] | lexical[2]": (0.01, 0.01),
    "token: tag[0] | coarse[2]": (0.04, 0.06),
    "token: tag[0] | suffix2[0]": (0.02, 0.09),
    "token: tag[0] | word[-1]": (0.04, 0.01),
    "token: tag[1]": (0.02, 0.12),
    "phrase: coarse[first] coarse[last] single | coarse[all]": (0.04, 0.28),
    "phrase: coarse[first] coarse[last] single | inflection[first] inflection[last]": (0.14, 0.19),
    "phrase: coarse[first] lexical[last] single | coarse[before]": (0.16, 0.01),
    "phrase: coarse[runs]": (0.26, 0.01),
    "phrase: coarse[runs] | lexical[before]": (0.05, 0.13),
    "phrase: tag[all] | tag[before] | tag[after]": (0.05, 0.06),
    "phrase: tag[all] | word[all]": (0.3, 0.21),
    "phrase: tag[first] tag[last] single": (0.12, 0.05),
}

# What `auto` chooses from. Patterns and weights were fitted to development text in eight
# languages at once, so that each language's own weights lie as near to these as they can.
_POOL = {
    "gap: coarse[0] coarse[1] | coarse[-1] coarse[2]": (0.11, 0.11),
    "gap: coarse[0] coarse[1] | coarse[-1] | coarse[-2]": (0.08, 0.05),
    "gap: coarse[0] coarse[1] | inflection[0] inflection[1]": (0.09, 0.1),
    "gap: coarse[0] coarse[1] | word[0] | coarse[2]": (0.03, 0.13),
    "gap: coarse[0] coarse[1] | word[1] | coarse[2]": (0.26, 0.0),
    "gap: lexical[0] lexical[1]": (0.1, 0.0),
    "gap: suffix2[0]": (0.03, 0.05),
    "gap: suffix2[0] suffix2[1]": (0.15, 0.0),
    "gap: tag[0] tag[1] | agreement[1]": (0.08, 0.0),
    "gap: tag[0] tag[1] | lexical[-1]": (0.0, 0.09),
    "gap: tag[0] tag[1] | suffix1[0] suffix1[1]": (0.15, 0.1),
    "gap: tag[0] tag[1] | suffix1[0] | suffix2[0] | suffix3[0]": (0.0, 0.12),
    "gap: tag[0] tag[1] | word[-1]": (0.0, 0.08),
    "gap: tag[0] tag[1] | word[0]": (0.29, 0.05),
    "gap: tag[0] | morphology[0]": (0.12, 0.18),
    "gap: tag[0] | prefix3[0]": (0.12, 0.07),
    "gap: tag[0] | shape[0]": (0.0, 0.05),
    "gap: tag[1]": (0.05, 0.06),
    "gap: tag[1] | prefix3[1]": (0.1, 0.09),
    "link: coarse[0] coarse[1] | coarse[2]": (0.03, 0.06),
    "link: tag[0] | inflection[0]": (0.03, 0.0),
    "link: tag[0] | word[0]": (0.09, 0.16),
    "link: tag[1]": (0.06, 0.01),
    "link: tag[1] | tag[0]": (0.1, 0.03),
    "link: tag[1] | word[1]": (0.02, 0.19),
    "token: coarse[0] | tag[0]": (0.01, 0.18),
    "token: lexical[0] | lexical[-1] | lexical[-2]": (0.08, 0.01),
    "token: shape[0] | shape[-1] shape[1]": (0.01, 0.2),
    "token: suffix1[0] | suffix2[0] | suffix3[0] | word[0]": (0.0, 0.09),
    "token: suffix3[0]": (0.04, 0.01),
    "token: tag[0] | agreement[0] agreement[1]": (0.06, 0.08),
    "token: tag[0] | coarse[2]": (0.01, 0.06),
    "token: tag[0] | morphology[-1]": (0.04, 0.08),
    "token: tag[0] | morphology[0]": (0.01, 0.13),
    "token: tag[0] | morphology[1]": (0.0, 0.09),
    "token: tag[0] | suffix1[0]": (0.01, 0.05),
    "token: tag[0] | suffix2[-1]": (0.07, 0.0),
    "token: tag[0] | tag[-1] tag[1]": (0.01, 0.06),
    "token: tag[0] | tag[-1] | tag[-2]": (0.0, 0.06),
    "phrase: coarse[before] coarse[after] single": (0.16, 0.0),
    "phrase: coarse[first] coarse[last] single | coarse[all]": (0.0, 0.07),
    "phrase: coarse[first] coarse[last] single | morphology[first] morphology[last]": (0.07, 0.07),
    "phrase: coarse[first] lexical[last] single | coarse[before]": (0.11, 0.01),
    "phrase: coarse[last] single | inflection[last] inflection[after]": (0.0, 0.09),
    "phrase: coarse[runs]": (0.25, 0.0),
    "phrase: coarse[runs] | agreement[runs]": (0.06, 0.1),
    "phrase: coarse[runs] | coarse[before]": (0.0, 0.07),
    "phrase: coarse[runs] | coarse[before] coarse[after]": (0.0, 0.06),
    "phrase: coarse[runs] | inflection[runs]": (0.0, 0.12),
    "phrase: coarse[runs] | lexical[after]": (0.07, 0.03),
    "phrase: coarse[runs] | lexical[before]": (0.07, 0.08),
    "phrase: coarse[runs] | word[last]": (0.09, 0.05),
    "phrase: inflection[runs]": (0.13, 0.0),
    "phrase: length": (0.0, 0.12),
    "phrase: lexical[first] coarse[last] single | coarse[after]": (0.05, 0.09),
    "phrase: lexical[first] lexical[last] single": (0.09, 0.04),
    "phrase: tag[first] single | word[first]": (0.11, 0.02),
    "phrase: tag[first] tag[last] single | word[after]": (0.05, 0.03),
    "phrase: tag[last] single | suffix2[last]": (0.09, 0.0),
    "phrase: word[all]": (0.09, 0.05),
}
# The pool gains these, with no weight at first, for each of a corpus's commonest annotations.
_ON_ANNOTATION = (
    "link: tag[0] tag[1] | {0}[0] {0}[1]",
    "token: tag[0] | {0}[0]",
    "phrase: tag[last] single | {0}[last]",
)
ANNOTATIONS = 8

PRESETS = {
    "paper": _weights(0.0, _PAPER),
    "rich": _weights(-0.8, _RICH),
    "auto": _weights(-1.0, _POOL),
}
SEARCH = "search"  # in place of a list: the papers' model, with patterns that a search finds


def own_patterns(names: Iterable[str]) -> list[Force]:
    """The forces among these names that are given as patterns."""
    patterns = [name for name in names if name.lower() not in PRESETS]
    for name in filter(str.isalnum, patterns):
        if name.lower() == SEARCH:
            raise SwarmkitError(
                f"The forces {SEARCH!r} cannot go with others. As a problem they are arg-patterns."
            )
        raise unknown_name("list of forces", name, [*PRESETS, SEARCH])
    return list(map(Force.parse, patterns))


def starting_weights(forces: str | Iterable[str], annotations: Sequence[str] = ()) -> Weights:
    """Combine presets and patterns. `annotations` are those that the corpus has."""
    names = names_in(forces, ";")
    added, presets = own_patterns(names), [name.lower() for name in names]
    weights: dict[Force, tuple[float, float]] = {}
    threshold = 0.0
    for preset in filter(None, map(PRESETS.get, presets)):
        weights |= preset.forces
        threshold = threshold or preset.threshold
    if not weights and not added:
        raise SwarmkitError("No forces were named. Choose auto, rich, paper or your own patterns.")
    # A user's own pattern has the less say at first, the more forces there are.
    share = min(1.5 / (len(weights) + len(added)), 0.5)
    for force in added:
        weights.setdefault(force, (share, share))
    if "auto" in presets:
        for pattern, annotation in product(_ON_ANNOTATION, annotations[:ANNOTATIONS]):
            weights.setdefault(Force.parse(pattern.format(annotation)), (0.0, 0.0))
    return Weights(weights, threshold)


def is_fitted(start: Weights) -> Mask:
    """(weights,): whether a starting weight comes from data, and so is worth staying near."""
    rich, pool = PRESETS["rich"].forces, PRESETS["auto"].forces
    known = [pair in (rich.get(f), pool.get(f), (0, 0)) for f, pair in start.forces.items()]
    return np.append(np.repeat(known, 2), False)
