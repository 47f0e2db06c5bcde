"""Tuning on an outside score of a chunker's output, such as the quality of a translation."""

import hashlib
import io
import math
import shlex
import subprocess
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from numbers import Real

import numpy as np

from swarmkit import Array, SwarmkitError
from swarmkit_arg._corpus.sentence import Sentence
from swarmkit_arg._corpus.writing import write_corpus
from swarmkit_arg._model.decoder import Decoder
from swarmkit_arg._model.forces import Weights
from swarmkit_arg._model.text import OUTSIDE, Chunks, Text
from swarmkit_arg._tuning.steps import Step
from swarmkit_arg._tuning.task import Task, WeightSearch

Judge = Callable[[list[Sentence]], float]

TIMEOUT = 3_600  # seconds, for one run of a command
PHRASE_TOLERANCE = 0.05

_ANY_NUMBER = 1e9  # a tolerance that never binds, since a constraint must be finite
# A judge may multiply or divide a fitted weight by the factor. The shift lets a zero weight grow.
_FACTOR, _SHIFT, _THRESHOLD_SHIFT = 3.0, 0.02, 4.0


def as_judge(judge: str | Judge) -> Judge:
    """A function that scores chunked sentences by a finite number. Higher is better."""
    if not (isinstance(judge, str) or callable(judge)):
        raise SwarmkitError(f"A judge is a command or a function, not {judge!r:.60}.")
    function = partial(_run, _arguments(judge)) if isinstance(judge, str) else judge

    def checked(sentences: list[Sentence]) -> float:
        score: object = function(sentences)
        if not isinstance(score, Real) or not math.isfinite(score):
            raise SwarmkitError(f"The judge must give one finite number, not {score!r:.60}.")
        return float(score)

    return checked


def _arguments(command: str) -> list[str]:
    try:
        arguments = shlex.split(command)
    except ValueError as error:
        raise SwarmkitError(f"Cannot read the judge's command {command!r:.200}: {error}.") from None
    if not arguments:
        raise SwarmkitError("The judge's command is empty.")
    return arguments


def _run(arguments: Sequence[str], sentences: list[Sentence]) -> float:
    """Run a program that reads what `arg chunk` prints, and prints its score as its last line."""
    text, name = io.StringIO(), f"The judge {shlex.join(arguments)!r:.200}"
    write_corpus(sentences, text, keep_columns=True)
    given = text.getvalue().encode(errors="backslashreplace")
    try:
        done = subprocess.run(arguments, input=given, capture_output=True, timeout=TIMEOUT)
    except subprocess.TimeoutExpired:
        raise SwarmkitError(f"{name} passed the limit of {TIMEOUT:,} seconds.") from None
    except OSError as error:
        raise SwarmkitError(f"{name} cannot be run: {error.strerror}.") from None
    if done.returncode:
        cause = _last_line(done.stderr) or "It gave no message."
        raise SwarmkitError(f"{name} ended with status {done.returncode}. {cause:.500}")
    line = _last_line(done.stdout)
    try:
        return float(line)
    except ValueError:
        raise SwarmkitError(
            f"The judge must print a number as its last line, not {line!r:.60}."
        ) from None


def _last_line(output: bytes) -> str:
    return output.decode(errors="replace").strip().rpartition("\n")[2]


class JudgedSearch(WeightSearch):
    """The judge's score of some sentences as each point chunks them, negated.

    A judge can often be pleased by merging phrases, whatever the boundaries. So two constraints
    hold the number of phrases, and that of all chunks with the O tokens, near those at `x0`.

    Args:
        sentences: With none, the training text, each sentence left out of the counts in turn.
        near: Whether to search only around `start`, or else the whole range of the weights.
        tolerance: The share by which each of the two numbers may change.
    """

    def __init__(
        self,
        judge: Judge,
        task: Task,
        sentences: Sequence[Sentence],
        start: Step,
        near: bool = False,
        tolerance: float = PHRASE_TOLERANCE,
    ) -> None:
        bounds = _neighbourhood(start.weights) if near else None
        super().__init__(start.weights, task.scale, self._losses, bounds)
        self._judge, self._data, self._phi = judge, task.data, start.phi
        self._given, self._leave_out = sentences or task.data.tagger.sentences, not sentences
        self._texts = task.data.texts(task.data.tagger.prepare(self._given))
        self._scores: dict[bytes, float] = {}  # many points chunk alike, and a judge may be slow
        self._measured: dict[bytes, tuple[float, Array]] = {}
        chunks = self._decode(self._vectors(self.x0[None])[0])
        self._sizes = _sizes(chunks)
        self._slack = np.maximum(min(tolerance, _ANY_NUMBER) * self._sizes, 1)
        self.start_loss = -self._score(chunks)

    def constraints(self, x: Array) -> Array:
        return np.array([self._measure(vector)[1] for vector in self._vectors(x)])

    def _losses(self, vectors: Array) -> Array:
        return np.array([self._measure(vector)[0] for vector in vectors])

    def _measure(self, vector: Array) -> tuple[float, Array]:
        """The loss, and by how much each number passes its limit."""
        if (key := vector.tobytes()) not in self._measured:
            chunks = self._decode(vector)
            excess = np.abs(_sizes(chunks) - self._sizes) - self._slack
            # An infeasible point is ranked by its excess alone, so the judge is spared it.
            loss = self.start_loss if excess.max() > 0 else -self._score(chunks)
            self._measured[key] = loss, excess
        return self._measured[key]

    def _decode(self, vector: Array) -> list[Chunks]:
        # Rounded as `weights` rounds them, so that the saved model gives what was judged.
        decoder = Decoder(self._data.counts, self.start.with_vector(vector).rounded(), self._phi)
        return [decoder.decode(text, self._leave_out) for text in self._texts]

    def _score(self, chunks: list[Chunks]) -> float:
        key = hashlib.sha256(np.concatenate(chunks, axis=1).tobytes()).digest()
        if key not in self._scores:
            found = chain.from_iterable(map(Text.with_chunks, self._texts, chunks))
            as_given = map(self._data.tagger.as_given, found, self._given)
            self._scores[key] = self._judge(list(as_given))
        return self._scores[key]


def checked_tolerance(tolerance: object, judge: object) -> float:
    """The option `phrase_tolerance`, or its default."""
    if tolerance is None:
        return PHRASE_TOLERANCE
    if judge is None:
        raise SwarmkitError("--phrase-tolerance limits the tuning on a judge, so it needs --judge.")
    if not isinstance(tolerance, Real) or not float(tolerance) >= 0:
        raise SwarmkitError(
            f"--phrase-tolerance takes a share such as 0.1, or inf, not {tolerance!r:.40}."
        )
    return float(tolerance)


def _sizes(chunks: list[Chunks]) -> Array:
    """The number of phrases, and the number of phrases and O tokens."""
    types = np.concatenate([each.type for each in chunks])
    return np.array([np.count_nonzero(types != OUTSIDE), len(types)], dtype=float)


def _neighbourhood(fitted: Weights) -> tuple[Array, Array]:
    """The least and the greatest weights to try. A judge is too slow for a search of all."""
    weights, threshold = fitted.vector[:-1], fitted.threshold
    return (
        np.append(weights / _FACTOR, threshold - _THRESHOLD_SHIFT),
        np.append(weights * _FACTOR + _SHIFT, threshold + _THRESHOLD_SHIFT),
    )
