"""ARG's weights and patterns, as problems like any other."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import attrs
import numpy as np

import swarmkit
from swarmkit import Array, SwarmkitError
from swarmkit_arg._choices import Coarse, Metric, Phi, Scale, as_list, chosen

if TYPE_CHECKING:
    from swarmkit_arg._chunker import Chunker
    from swarmkit_arg._corpus.source import ReadOptions
    from swarmkit_arg._model.forces import Weights
    from swarmkit_arg._tuning.patterns import PatternSearch
    from swarmkit_arg._tuning.task import PhraseTradeOff, Task, WeightSearch

    Search = WeightSearch | PhraseTradeOff | PatternSearch


def _names(value: str | Iterable[str]) -> tuple[str, ...]:
    return tuple(as_list(value))


@attrs.frozen(kw_only=True, slots=False)
class ArgProblem(swarmkit.Problem):
    """The weights of the ARG phrase chunker, tuned on a corpus or on the embedded sample.

    The value is the loss on `dev`, or else on `train` with each sentence left out of the counts
    in turn. With the forces "paper" this is the problem of Tambouratzis (2018) and of Tambouratzis
    and Vassiliou (2019). With typed forces the loss has an L2 penalty of a fixed strength.

    Attributes:
        train: Chunked text to count. With none, the embedded sample and its test text.
        dev: Chunked text to tune on.
        test: Held-out text, whose chunk and boundary scores results then carry as figures.
        forces: "rich", "paper", "auto" for its whole pool, or patterns such as "gap: word[0]".
        phi: How a count becomes a strength: 1, 2 or "log". With none, 2 for "paper", else "log".
        metric: What to tune on. With none, "f1" for "paper", else "log-loss".
        scale: The scale on which weights are searched. With none, "log".
        coarse: The coarse tag: "upos", "tag", or how many of the tag's first letters.
        first: How many sentences of `train` to skip.
        sentences: How many of them then to use. With none, all.
        tags: Which tags of a CoNLL-U file to use.
        features: CoNLL-U features to add to each tag, such as "Case".
        label_key: The key in CoNLL-U's MISC field that holds the labels, if it is not Chunk.
        types: The phrase types to learn, such as "NP". With none, all.
        format: The files' format, as in `ReadOptions`.
        encoding: For files that are not UTF-8.
        delimiter: What separates columns: tab, space, comma or semicolon.
        skip_lines: How many lines at the top of each file to ignore.
        word_column: The words' column, counted from 1.
        tag_column: The tags' column, counted from 1, or 0 if there is none.
        label_column: The chunk labels' column, counted from 1.

    >>> import swarmkit
    >>> problem = swarmkit.problem("arg(forces=paper, sentences=20)")
    >>> result = swarmkit.minimize(problem, optimizer="adpso", max_epochs=10, seed=0)
    >>> problem.chunker(result.x).save("model.json")
    >>> result.figures["chunk_f1"] > 0.7
    True
    """

    train: Path | None = attrs.field(default=None, converter=attrs.converters.optional(Path))
    dev: Path | None = attrs.field(default=None, converter=attrs.converters.optional(Path))
    test: Path | None = attrs.field(default=None, converter=attrs.converters.optional(Path))
    forces: tuple[str, ...] = attrs.field(default=("rich",), converter=_names)
    phi: Phi | None = None
    metric: Metric | None = None
    scale: Scale | None = None
    coarse: Coarse | None = None
    first: int = 0
    sentences: int | None = None
    tags: Literal["upos", "xpos"] = "upos"
    features: tuple[str, ...] = attrs.field(default=(), converter=_names)
    label_key: str | None = None
    types: tuple[str, ...] = attrs.field(default=(), converter=_names)
    format: str = "auto"
    encoding: str | None = None
    delimiter: str | None = None
    skip_lines: int = 0
    word_column: int | None = None
    tag_column: int | None = None
    label_column: int | None = None

    @cached_property
    def _task(self) -> "Task":
        # A worker gets the same problem again and again, and counts its corpus only once.
        return _task_of(self, tuple(map(_contents, (self.train, self.dev, self.test))))

    @cached_property
    def _search(self) -> "Search":
        return self._task.search

    def __getstate__(self) -> dict[str, Any]:
        """Only the settings travel: the counts' keys hold in one process alone."""
        return attrs.asdict(self, recurse=False)

    @property
    def space(self) -> swarmkit.Space:
        return self._search.space

    @property
    def groups(self) -> Sequence[Sequence[int]]:
        return self._search.groups

    @property
    def manual(self) -> Array:
        """The point that stands for the starting weights, for `evaluate`, `figures` or `x0`."""
        return self._search.x0

    def evaluate(self, x: Array) -> Array:
        return self._search.evaluate(x)

    def figures(self, x: Array) -> Mapping[str, float]:
        return self._task.data.figures(self._weights(x), self._task.phi)

    def chunker(self, x: Array) -> "Chunker":
        """Return the chunker with the weights that the point `x` stands for."""
        return self._task.data.chunker(self._weights(x), self._task.phi, _reading(self), {})

    def _weights(self, x: Array) -> "Weights":
        space, x = self.space, np.asarray(x, dtype=float)
        if x.shape != (space.dim,):
            raise SwarmkitError(f"Expected {space.dim} weights, not the shape {x.shape}.")
        if not np.all((space.lower <= x) & (x <= space.upper)):
            raise SwarmkitError("The point must lie within the bounds of the problem's `space`.")
        return self._search.weights(space.decode(x))


@attrs.frozen(kw_only=True, slots=False)
class ArgPrecisionRecall(ArgProblem):
    """The precision of the ARG phrase chunker against its recall, for `swarmkit.pareto`.

    It takes the options of `ArgProblem`, but no `metric`, and scores the same text:

        precision = correct phrases / predicted phrases
        recall = correct phrases / gold phrases

    The weights are first fitted to the labels, as `train` fits them. The two variables are the
    threshold, which moves in steps of 0.25, and `min_confidence`: the chunker leaves out a phrase
    whose probability is below that, which gains precision and costs recall. With the forces
    "paper", the variables are the nine weights, and the objectives are the precision and recall of
    boundaries, as in Tambouratzis (2018).

    `chunker` turns a point of the front into a model, and `figures` scores it on `test`.

    >>> import swarmkit
    >>> problem = swarmkit.problem("arg-precision-recall(sentences=12)")
    >>> front = swarmkit.pareto(problem, max_evals=100, seed=0)
    >>> chunker = problem.chunker(front.x[0])  # the most precise
    >>> chunker.min_confidence > 0.5
    True
    >>> chunker.save("precise.json")
    """

    objectives: ClassVar[Mapping[str, str]] = {"precision": "max", "recall": "max"}

    metric: Metric = attrs.field(default="chunk-f1", init=False, repr=False)

    @cached_property
    def _search(self) -> "Search":
        return self._task.trade_off


@attrs.frozen(kw_only=True, slots=False)
class ArgPatterns(ArgProblem):
    """The patterns of the papers' four gap forces, as `arg train --forces search` finds them.

    It takes the options of `ArgProblem` that name and read a corpus. Each force has up to four
    terms, and each term is two choices: an attribute of the corpus, or none, and a place from -1
    to 2. The nine weights are fitted to each point by Newton's method, and its value is

        logistic loss of the gaps + squared weights / 2 + 6 × the number of terms

    `manual` is the point of the papers' patterns, `chunker` turns a point into a model, and
    `figures` scores it on `test`. The move `edit-pattern` suits `anneal` and `ga`.

    >>> import swarmkit
    >>> problem = swarmkit.problem("arg-patterns(sentences=20)")
    >>> optimizer = "anneal(moves=[edit-pattern])"
    >>> result = swarmkit.minimize(problem, optimizer=optimizer, max_evals=100, seed=0)
    >>> len(problem.chunker(result.x).weights)
    9
    """

    forces: tuple[str, ...] = attrs.field(default=("paper",), init=False, repr=False)
    phi: Phi = attrs.field(default="log", init=False, repr=False)
    metric: Metric = attrs.field(default="log-loss", init=False, repr=False)
    scale: None = attrs.field(default=None, init=False, repr=False)

    @cached_property
    def _search(self) -> "Search":
        from swarmkit_arg._tuning.patterns import PatternSearch

        data = self._task.data
        with data.lock:
            return PatternSearch(data, data.tuning)


def _contents(path: Path | None) -> object:
    """Something that is equal while a file is unchanged. A pipe is never equal to anything."""
    if path is None:
        return None
    with suppress(OSError):  # the reader will say what is wrong
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").digest()
    return object()


def _reading(problem: ArgProblem) -> "ReadOptions":
    from swarmkit_arg._corpus.source import ReadOptions

    fields = attrs.asdict(problem, recurse=False)
    return ReadOptions(
        **{name: fields[name] for name in fields.keys() & attrs.fields_dict(ReadOptions)}
    )


@lru_cache(maxsize=2)
def _task_of(problem: ArgProblem, contents: object) -> "Task":
    from swarmkit_arg._dataset import Dataset, chosen_types, read_texts
    from swarmkit_arg._tuning.task import Task

    files = problem.train, problem.dev, problem.test
    texts = read_texts(*files, _reading(problem), problem.first, problem.sentences)
    types, coarse = chosen_types(problem.types, texts[0]), chosen("coarse", problem.coarse, Coarse)
    data = Dataset(*texts, types=types, coarse=coarse)
    task = Task(data, problem.forces, problem.phi, problem.metric, problem.scale)
    data.check(task.start.attributes)
    return task
