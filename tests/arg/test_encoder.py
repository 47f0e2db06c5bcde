"""All around an encoder that needs no torch. tests/encoder has the rest, with a real model."""

import functools
import json
import sys
import zlib

import numpy as np
import pytest

import swarmkit_arg
from swarmkit import SwarmkitError
from swarmkit_arg import Chunker, Sentence
from swarmkit_arg._encoder import head
from swarmkit_arg._encoder.advisor import places
from swarmkit_arg._encoder.network import Encoder
from swarmkit_arg._model_file import from_json, to_json
from swarmkit_arg._tuning import encoder as learning


@functools.cache
def code(text):
    return np.random.default_rng(zlib.crc32(text.encode())).normal(size=24).astype(np.float32)


@pytest.fixture(scope="module")
def train(sample, held_out):
    """Train with a stand-in for a network, whose vectors give away what `knows` names."""
    gold = {each.words: each for each in (*sample, *held_out)}

    def vectors(words, knows):
        known = {"tags": gold[words].tags, "labels": places(gold[words])}
        noise = [f"{place} {words}" for place in range(len(words))]
        return np.array(list(map(code, known.get(knows, noise))))

    def train(knows, text=sample[:20], **options):
        encoder = Encoder(f"test/{knows}", "0" * 40, "")
        encoder.read = lambda words: vectors(words, knows)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Encoder, "find", lambda _: encoder)
            patch.setattr(learning, "_WEIGHTS", (0.0, 1.0, 16.0, 1024.0))
            patch.setattr(learning, "TUNING_FOLDS", 2)
            return swarmkit_arg.train(text, weights="manual", encoder=knows, **options)

    return train


@pytest.fixture(scope="module")
def advised(train):
    return train("labels")


def bare(sentences):
    return [Sentence(each.words, None, each.phrases) for each in sentences]


def test_a_head_is_a_softmax_regression():
    from sklearn.linear_model import LogisticRegression

    rng = np.random.default_rng(0)
    vectors = rng.normal(5, [1, 10], size=(300, 2)).astype(np.float32)
    labels = np.array(["a", "b", "c"])[(vectors + rng.normal(size=(300, 2)) > 5).sum(axis=1)]
    before, after = np.r_[[[0, 0]], vectors[:-1]], np.r_[vectors[1:], [[0, 0]]]
    inputs = np.c_[vectors, before, after]
    inputs = (inputs - inputs.mean(axis=0)) / inputs.std(axis=0) * [1, 1, 0.5, 0.5, 0.5, 0.5]
    inputs = np.c_[inputs, np.full(300, 3)]
    peer = LogisticRegression(C=1 / head._L2, fit_intercept=False).fit(inputs, labels)
    found = head.Head.fit([vectors], [labels]).log_probabilities(vectors)
    np.testing.assert_allclose(np.exp(found), peer.predict_proba(inputs), atol=0.005)


def test_an_encoder_that_knows_nothing_changes_nothing(train, sample):
    ours = json.loads(to_json(train("nothing")._model))
    plain = json.loads(to_json(swarmkit_arg.train(sample[:20], weights="manual")._model))
    assert ours["tuning"].pop("encoder")["name"] == "test/nothing"
    assert ours == plain


def test_its_tags_are_taken_if_they_are_better(train, sample, held_out):
    def right(chunker):
        found = zip(chunker.chunk_all(bare(held_out)), held_out, strict=True)
        return np.mean([a == b for s, t in found for a, b in zip(s.tags, t.tags, strict=True)])

    assert right(train("tags")) > 0.9 > right(swarmkit_arg.train(sample[:20], weights="manual"))
    chunker = train("tags", bare(sample[:20]), tagged_text=sample[20:50])
    assert right(chunker) > 0.9


@pytest.mark.parametrize("forces", ["rich", "paper"])
def test_its_force_is_a_row_of_the_sum_that_wins(train, sample, held_out, forces):
    chunker = train("labels", forces=forces, dev=sample[20:40], test=held_out[:30])
    before, after = (step["figures"]["chunk_f1"] for step in chunker.tuning["steps"])
    assert before + 0.03 < after == pytest.approx(chunker.evaluate(held_out[:30]).f1)
    explanation = chunker.explain(held_out[0])
    for decision in explanation.decisions:
        rows = [row for row in decision.contributions if row.force == "encoder: test/labels"]
        assert len(rows) == (decision.kind == "phrase")
    ((_, text),) = chunker._texts(held_out[:1], None)
    best = chunker._decoder.lattice(text)._viterbi[1][-1].max()
    assert explanation.score == pytest.approx(best, abs=0.01)


def test_a_corpus_without_tags_gets_the_force_alone(train, sample, held_out):
    chunker = train("labels", bare(sample[:20]), types="NP", folds=2)
    assert list(chunker.tuning["encoder"]["cases"]) == ["untagged"]
    assert chunker.tuning["fold_figures"]["chunk_f1"] > 0.9
    assert chunker.evaluate(bare(held_out)).f1 > 0.95
    assert chunker.chunk(Sentence(held_out[0].words)).tags is None


def test_too_many_tags_to_guess_still_leave_the_force(train, monkeypatch):
    monkeypatch.setattr(learning, "MAX_TAGS", 3)
    assert list(train("labels").tuning["encoder"]["cases"]) == ["tagged"]


def test_a_long_text_is_sampled(train, sample, held_out, monkeypatch):
    monkeypatch.setattr(learning, "MAX_TOKENS", 200)
    assert train("labels", bare(sample[:30]) * 2).evaluate(bare(held_out)).f1 > 0.9


def test_what_cannot_be_checked_is_refused(train, sample):
    with pytest.raises(SwarmkitError, match="two training sentences"):
        train("labels", sample[:1])
    with pytest.raises(SwarmkitError, match="cannot go with a judge"):
        swarmkit_arg.train(encoder="any", judge=len)
    with pytest.raises(SwarmkitError, match="a name or a folder, not True"):
        swarmkit_arg.train(encoder=True)


def test_a_missing_extra_is_named(advised, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    advised.save("model.json")
    assert 'pip install "swarmkit-opt[encoder]"' in cli("arg", "train", "--encoder", "a/b").stderr
    with pytest.raises(SwarmkitError, match=r"test/labels needs the extra: pip install"):
        Chunker.load("model.json").chunk(Sentence(["Tea"]))


def test_a_file_is_saved_as_it_was_read(advised):
    text = to_json(advised._model)
    assert to_json(from_json(text)) == text


@pytest.mark.parametrize(
    ("key", "changes", "cause"),
    [
        ("encoder", {"revision": "main"}, "a commit on the Hub"),
        ("encoder", {"name": 3}, "text in quotes"),
        ("encoder", {"weight_tagged": -1}, "0 or more"),
        ("encoder", {"weight": 1}, "Did you mean"),
        ("heads", {"labels": {}}, "lost or gained numbers"),
        ("heads", {"labels": {"O": [1, 2, 3]}}, "lost or gained numbers"),
        ("heads", {"labels": {"O": [1, 2, 3, float("nan")]}}, "must be a number"),
        ("heads", {"tags": {"NN": [1, 2, 3, 4]}}, "as many numbers"),
    ],
)
def test_a_bad_edit_is_named(advised, key, changes, cause):
    data = json.loads(to_json(advised._model))
    with pytest.raises(SwarmkitError, match=f'In "{key}".*{cause}'):
        from_json(json.dumps(data | {key: data[key] | changes}))
    del data[key]
    with pytest.raises(SwarmkitError, match="keep both, or delete both"):
        from_json(json.dumps(data))
