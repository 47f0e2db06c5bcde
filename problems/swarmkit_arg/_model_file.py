"""The model file: named weights, then the training sentences from which the counts come."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import mode
from typing import Any, NamedTuple

import numpy as np

from swarmkit import SwarmkitError, unknown_name
from swarmkit.files import atomic_write, check_replaceable, read_text
from swarmkit_arg._choices import Coarse, Phi, chosen, require_choice
from swarmkit_arg._corpus.cuts import Cuts
from swarmkit_arg._corpus.labels import Spellings
from swarmkit_arg._corpus.sentence import Layout, Phrase, Sentence, replaced
from swarmkit_arg._corpus.source import DELIMITERS, ReadOptions
from swarmkit_arg._encoder.advisor import Advisor
from swarmkit_arg._encoder.head import Head
from swarmkit_arg._encoder.network import Encoder
from swarmkit_arg._inputs import gather
from swarmkit_arg._migrations import VERSION, upgraded
from swarmkit_arg._model.counts import Counts
from swarmkit_arg._model.decoder import Decoder
from swarmkit_arg._model.forces import Force, Weights
from swarmkit_arg._model.tokens import FOLDS
from swarmkit_arg._tagger import Tagger

FORMAT = "swarmkit-arg"
MAX_WEIGHT = 1e6

_KEYS = ("format", "version", "threshold", "forces", "phi", "coarse", "fold", "tags", "features")
_OPTIONAL_KEYS = ("tuning", "min_confidence", "layout", "any_types", "cuts", "encoder", "heads")
_ENCODER_KEYS = ("name", "revision", "sha256", "weight_tagged", "weight_untagged")
_LAYOUT_KEYS = ("format", "delimiter", "header", "row", "encoding", "skip_lines")
_SENTENCE_KEYS = ("tags", "phrases", "upos", "features", "extras")
_SIDES = ("attract", "repel")
_KINDS: dict[type, str] = {dict: "an object in {…}", list: "a list in […]", str: "text in quotes"}


class Model(NamedTuple):
    decoder: Decoder
    options: ReadOptions
    tuning: Mapping[str, Any]
    tagger: Tagger
    types: tuple[str, ...]
    cuts: Cuts = Cuts()
    advisor: Advisor | None = None


def check_model_path(path: str | os.PathLike[str]) -> None:
    """Refuse a path that cannot be written, or at which there is anything but a model."""

    def is_model(old: Path) -> bool:
        with suppress(SwarmkitError):  # an edit may have broken it, so it need not parse
            return bool(re.match(rf'(?s)\s*\{{.*?"format"\s*:\s*"{FORMAT}"', read_text(old)))
        return False

    check_replaceable(path, "an ARG model", is_model)


def write_model(path: str | os.PathLike[str], model: Model) -> None:
    check_model_path(path)
    with atomic_write(path) as file:
        # A lone surrogate, which UTF-8 cannot hold, becomes the escape that JSON has for it.
        file.write(to_json(model).encode(errors="backslashreplace"))


def read_model(path: str | os.PathLike[str]) -> Model:
    text = read_text(path)
    with _within(f"Cannot use the model {path}"):
        return from_json(text)


def to_json(model: Model) -> str:
    """Lay the model out with a force, or a sentence, on each line."""
    decoder, options, tuning, tagger, types, cuts, advisor = model
    weights, counts, layout = decoder.weights, decoder.counts, tagger.sentences[0].layout
    forces = [
        f"{_dump(str(force))}: {_dump(dict(zip(_SIDES, pair, strict=True)))}"
        for force, pair in weights.forces.items()
    ]
    sentences = [_record(each, with_tags=not tagger.invents_tags) for each in tagger.sentences]
    tagged_text = [_record(each, with_phrases=False) for each in tagger.tagged_text]
    fields = {  # an optional key is left out where its value is false
        "format": _dump(FORMAT),
        "version": _dump(VERSION),
        "threshold": _dump(weights.threshold),
        "min_confidence": weights.min_confidence and _dump(weights.min_confidence),
        "forces": "{\n    " + ",\n    ".join(forces) + "\n  }",
        "encoder": advisor and _dump(_encoder_fields(advisor)),
        "phi": _dump(decoder.phi),
        "coarse": _dump(counts.lexicon.coarse),
        "fold": next(_dump(name) for name, fold in FOLDS.items() if fold == counts.lexicon.fold),
        "tags": _dump(options.tags),
        "features": _dump(options.features),
        "types": _dump(types),
        "any_types": Spellings(of_tags=False).first_fault(tagger.sentences) and "true",
        "layout": layout and _dump({key: getattr(layout, key) for key in _LAYOUT_KEYS}),
        "cuts": cuts != Cuts() and _dump(cuts.to_json()),
        "tuning": _dump(dict(tuning)),
        "sentences": _lines(sentences),
        "tagged_text": _lines(tagged_text),
        "heads": advisor and _head_lines(advisor),
    }
    lines = (f'  "{key}": {text}' for key, text in fields.items() if text)
    return "{\n" + ",\n".join(lines) + "\n}\n"


def from_json(text: str) -> Model:
    data = _parse(text)
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise SwarmkitError(f'It lacks "format": "{FORMAT}", so `arg train` did not write it.')
    version = data.get("version")
    if type(version) is not int or version < 1:
        raise SwarmkitError(f'"version" must be 1 to {VERSION}, not {_dump(version):.40}.')
    if version > VERSION:
        raise SwarmkitError(
            f"It has format version {version}, and this swarmkit reads up to {VERSION}. "
            "Upgrade swarmkit, or train the model again."
        )
    data = upgraded(data)
    _check_keys(data, (*_KEYS, "types", "sentences", "tagged_text"), _OPTIONAL_KEYS)
    require_choice('"fold"', data["fold"], FOLDS)
    fold = FOLDS[data["fold"]]
    least = _number('"min_confidence"', data.get("min_confidence", 0))
    if not 0 <= least <= 1:
        raise SwarmkitError(f'"min_confidence" must be from 0 to 1, not {least}.')
    weights = Weights(_forces(data["forces"]), _number('"threshold"', data["threshold"]), least)
    phi = chosen('"phi"', str(data["phi"]), Phi)
    coarse = chosen('"coarse"', str(data["coarse"]), Coarse)
    tags = _typed('"tags"', data["tags"], str)
    options = ReadOptions(tags=tags, features=_strings('"features"', data["features"]))
    tuning = _typed('"tuning"', data.get("tuning", {}), dict)
    types = _strings('"types"', data["types"])
    sentences = gather(_sentences(data, "sentences", "phrases"), None, "model's", checked=False)
    if not data.get("any_types") and (cause := Spellings(of_tags=False).first_fault(sentences)):
        raise SwarmkitError(cause)
    if "layout" in data:
        with _within('In "layout"'):
            sentences[0] = replaced(sentences[0], layout=_layout(data["layout"]))
    if extra := _sentences(data, "tagged_text", "tags"):
        extra = gather(extra, None, "tagged", labelled=False)
    tagger = Tagger(sentences, extra, fold)
    decoder = Decoder(Counts(tagger.sentences, coarse, fold), weights, phi)
    decoder.counts.lexicon.require_annotations(weights.attributes)
    cuts = Cuts.from_json(data["cuts"]) if "cuts" in data else Cuts()
    advisor = _advisor(data) if data.keys() & {"encoder", "heads"} else None
    return Model(decoder, options, tuning, tagger, types, cuts, advisor)


def _dump(value: object, compact: bool = False) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":") if compact else None)


def _lines(records: list[object]) -> str:
    return "[" + ",".join(f"\n    {_dump(record, compact=True)}" for record in records) + "\n  ]"


def _encoder_fields(advisor: Advisor) -> dict[str, object]:
    encoder = advisor.encoder
    values = encoder.name, encoder.revision, encoder.sha256, advisor.tagged, advisor.untagged
    return dict(zip(_ENCODER_KEYS, values, strict=True))


def _head_lines(advisor: Advisor) -> str:
    """Each head as an object, with a label and its weights on each line."""
    parts = []
    for key, head in {"labels": advisor.labels, "tags": advisor.tags}.items():
        if head is not None:
            rows = zip(head.labels, head.weights.tolist(), strict=True)
            lines = (f"\n      {_dump(label)}: {_dump(row, compact=True)}" for label, row in rows)
            parts.append(f'\n    "{key}": {{{",".join(lines)}\n    }}')
    return "{" + ",".join(parts) + "\n  }"


def _record(sentence: Sentence, with_tags: bool = True, with_phrases: bool = True) -> object:
    record: dict[str, object] = {"words": sentence.words}
    if with_tags:
        record["tags"] = sentence.tags
    if with_phrases:
        record["phrases"] = [(each.start, each.end, each.type) for each in sentence.phrases or ()]
    if sentence.coarse:
        record["upos"] = sentence.coarse
    if sentence.extras:
        record["extras"] = sentence.extras
    if any(sentence.features or ()):
        record["features"] = list(map(dict, sentence.features or ()))
    return record


def _parse(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        if not text.strip():
            raise SwarmkitError("It is empty.") from None
        if not text.lstrip().startswith("{") and FORMAT not in text:
            raise SwarmkitError("It is not JSON. The model comes first, then the text.") from None
        if "\n" not in text[error.pos :].strip() and not text.rstrip().endswith("\n}"):
            raise SwarmkitError(
                f"It is cut short or broken, in its last line, {error.lineno}."
            ) from None
        place = f"line {error.lineno}, column {error.colno}"
        raise SwarmkitError(f"It is not valid JSON at {place}: {error.msg}.") from None
    except SwarmkitError:
        raise
    except (RecursionError, ValueError):
        raise SwarmkitError("It is nested too deeply, or has an endless number.") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON readers keep the last of two equal keys, which would silently undo an edit."""
    found = dict(pairs)
    if len(found) < len(pairs):
        repeated = mode(key for key, _ in pairs)
        raise SwarmkitError(f"{_dump(repeated):.200} is given twice.")
    return found


def _forces(entries: object) -> dict[Force, tuple[float, float]]:
    forces = {}
    for name, entry in _typed('"forces"', entries, dict).items():
        if (force := Force.parse(name)) in forces:
            raise SwarmkitError(f'"{force}" is given twice.')
        with _within(f'In the force "{force}"'):
            _check_keys(_typed("Its value", entry, dict), _SIDES)
            attract, repel = (_number(f'"{side}"', entry[side]) for side in _SIDES)
        forces[force] = attract, repel
    return forces


def _layout(value: object) -> Layout:
    _check_keys(fields := _typed("It", value, dict), _LAYOUT_KEYS)
    header, row = (_strings(f'"{key}"', fields[key]) for key in ("header", "row"))
    ReadOptions(**{key: fields[key] for key in ("format", "encoding", "skip_lines")})  # checks them
    delimiters = DELIMITERS.values() if header or row else ("", "/", "_")
    require_choice('"delimiter"', fields["delimiter"], delimiters)
    return Layout(**fields | {"header": header, "row": row})


def _advisor(data: Mapping[str, object]) -> Advisor:
    if "encoder" not in data or "heads" not in data:
        raise SwarmkitError('"encoder" and "heads" go together: keep both, or delete both.')
    with _within('In "encoder"'):
        _check_keys(fields := _typed("It", data["encoder"], dict), _ENCODER_KEYS)
        name, sha256 = (_typed(f'"{key}"', fields[key], str) for key in ("name", "sha256"))
        encoder = Encoder(name, fields["revision"], sha256)
        tagged, untagged = (_number(f'"{key}"', fields[key]) for key in _ENCODER_KEYS[-2:])
        if min(tagged, untagged) < 0:
            raise SwarmkitError("A weight must be 0 or more.")
    with _within('In "heads"'):
        _check_keys(heads := _typed("It", data["heads"], dict), ("labels",), ("tags",))
        labels = _head(heads["labels"])
        tags = _head(heads["tags"]) if "tags" in heads else None
        if tags is not None and tags.width != labels.width:
            raise SwarmkitError("The two heads must have as many numbers for each label.")
    return Advisor(encoder, tagged, untagged, labels, tags)


def _head(value: Any) -> Head:
    rows = [_typed("A label's value", row, list) for row in _typed("A head", value, dict).values()]
    if len(sizes := set(map(len, rows))) != 1 or sizes.pop() % 3 != 1:
        raise SwarmkitError("A head has lost or gained numbers. Train the model again.")
    weights = np.array([[_number("A weight", each) for each in row] for row in rows])
    return Head(tuple(value), weights)


def _sentences(data: Mapping[str, object], key: str, required: str) -> list[Sentence]:
    sentences = []
    for number, record in enumerate(_typed(f'"{key}"', data[key], list), 1):
        with _within(f'In item {number} of "{key}"'):
            _check_keys(_typed("It", record, dict), ("words", required), _SENTENCE_KEYS)
            sentences.append(_sentence(record))
    return sentences


def _sentence(fields: Mapping[str, Any]) -> Sentence:
    phrases = _typed('"phrases"', fields.get("phrases", []), list)
    if any(type(p) is not list or list(map(type, p)) != [int, int, str] for p in phrases):
        raise SwarmkitError('Write each phrase as [start, end, type], such as [0, 2, "NP"].')
    words, tags, upos = (
        _strings(f'"{key}"', fields[key]) if key in fields else None
        for key in ("words", "tags", "upos")
    )
    return Sentence(
        words or (),
        tags,
        [Phrase(*phrase) for phrase in phrases],
        upos,
        fields.get("features"),
        extras=fields.get("extras", ()),
    )


def _check_keys(
    fields: Mapping[str, object], required: tuple[str, ...], optional: tuple[str, ...] = ()
) -> None:
    for key in fields:
        if key not in required + optional:
            raise unknown_name("key", key[:60], required + optional)
    for key in required:
        if key not in fields:
            raise SwarmkitError(f'"{key}" is missing.')


def _typed(name: str, value: object, kind: type) -> Any:
    if type(value) is not kind:
        raise SwarmkitError(f"{name} must be {_KINDS[kind]}, not {_dump(value):.40}.")
    return value


def _strings(name: str, values: Any) -> tuple[str, ...]:
    if not {str}.issuperset(map(type, _typed(name, values, list))):
        raise SwarmkitError(f"{name} must hold only text in quotes.")
    return tuple(values)


def _number(name: str, value: Any) -> float:
    if type(value) not in (int, float) or not abs(value) <= MAX_WEIGHT:
        raise SwarmkitError(
            f"{name} must be a number within ±{MAX_WEIGHT:,.0f}, not {_dump(value):.40}."
        )
    return float(value)


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except SwarmkitError as error:
        raise SwarmkitError(f"{place}: {error}") from None
