import json
import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmkit import SwarmkitError
from swarmkit_arg import Chunker, Phrase, ReadOptions, Sentence, train
from swarmkit_arg._model_file import from_json

FIXTURES = Path(__file__).with_name("fixtures")
PAPER = (FIXTURES / "paper-1.json").read_text(encoding="utf-8")
AUTO = (FIXTURES / "auto-2.json").read_text(encoding="utf-8")
SHEET = (FIXTURES / "sheet-3.json").read_text(encoding="utf-8")
SENTENCE = Sentence(
    ["The", "old", "ferry", "has", "left", "."], ["DT", "JJ", "NN", "VBZ", "VBN", "."]
)


def load(tmp_path, content):
    path = tmp_path / "model.json"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return Chunker.load(path)


def test_a_saved_model_chunks_the_same_and_saves_the_same(chunker, held_out, tmp_path):
    chunker.save(tmp_path / "a")
    loaded = Chunker.load(tmp_path / "a")
    assert list(loaded.chunk_all(held_out)) == list(chunker.chunk_all(held_out))
    loaded.save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_a_model_keeps_its_tags_features_and_odd_words(tmp_path):
    words, features = ['"\\', "\ud800é"], ({"Case": "Nom"}, {})
    sentence = Sentence(words, ["a|Case=Nom", "b"], [Phrase(0, 1, "NP")], ("NOUN", "X"), features)
    options = ReadOptions(tags="xpos", features="Case", encoding="cp1252")
    train([sentence], options=options, weights="manual").save(tmp_path / "model")
    loaded = Chunker.load(tmp_path / "model")
    assert loaded.options == ReadOptions(tags="xpos", features="Case")
    loaded.save(tmp_path / "again")
    (saved,) = json.loads((tmp_path / "again").read_bytes())["sentences"]
    fields = (saved[key] for key in ("words", "tags", "phrases", "upos", "features"))
    assert list(fields) == [
        words,
        list(sentence.tags),
        [[0, 1, "NP"]],
        ["NOUN", "X"],
        list(features),
    ]


@pytest.mark.parametrize(("name", "total"), [("paper-1.json", -3.2), ("rich-1.json", 11.0040208)])
def test_version_1_keeps_its_meaning(name, total):
    explanation = Chunker.load(FIXTURES / name).explain(SENTENCE)
    assert explanation.sentence.labels == ("B-NP", "I-NP", "I-NP", "B-VP", "I-VP", "O")
    assert sum(decision.score for decision in explanation.decisions) == pytest.approx(total)


def test_a_version_1_model_is_saved_as_version_3_and_loses_nothing(tmp_path):
    old = json.loads((FIXTURES / "rich-1.json").read_text(encoding="utf-8"))
    Chunker.load(FIXTURES / "rich-1.json").save(tmp_path / "new.json")
    new = json.loads((tmp_path / "new.json").read_text(encoding="utf-8"))
    assert new == old | {"version": 3, "fold": "casefold", "types": [], "tagged_text": []}


@pytest.mark.parametrize("kind", ["vp", "verb phrase"])
def test_types_that_only_version_1_allowed_keep_opening(tmp_path, kind):
    edited = PAPER.replace('"VP"', f'"{kind}"', 1)
    old = load(tmp_path, edited)
    old.save(tmp_path / "again.json")
    assert Chunker.load(tmp_path / "again.json")._tagger.sentences == old._tagger.sentences
    with pytest.raises(SwarmkitError, match=f"phrase type.*{kind}"):
        load(tmp_path, AUTO.replace('"VP"]', f'"{kind}"]').replace(f'"{kind}"]', '"VP"]', 2))


def test_version_2_keeps_its_meaning():
    chunker = Chunker.load(FIXTURES / "auto-2.json")
    explanation = chunker.explain(Sentence(SENTENCE.words))
    assert explanation.sentence.tags == SENTENCE.tags
    assert explanation.sentence.labels == ("B-NP", "I-NP", "I-NP", "B-VP", "I-VP", "O")
    assert explanation.score == pytest.approx(-15.4981183)
    assert chunker.types == ("NP", "VP")


@pytest.mark.parametrize(("name", "count"), [("sheet-2.json", 1), ("sheet-3.json", 2)])
def test_each_version_keeps_its_own_way_of_folding_words(tmp_path, name, count):
    Chunker.load(FIXTURES / name).save(tmp_path / "again.json")
    for path in (FIXTURES / name, tmp_path / "again.json"):
        gap = Chunker.load(path).explain(Sentence(["ilk", "kar"], ["ADJ", "NOUN"])).decisions[1]
        assert gap.contributions[0].attract.count == count


def test_version_3_keeps_the_layout_of_its_training_file(cli):
    Path("pool.txt").write_text("ilk/ADJ kar/NOUN\n")
    done = cli("arg", "suggest", FIXTURES / "sheet-3.json", "pool.txt")
    assert done.stdout == "sentence;word;pos;chunk\n3;ilk;ADJ;B-NP\n3;kar;NOUN;I-NP\n\n"


def test_saving_replaces_a_model_even_if_it_is_broken_and_no_other_file(chunker, tmp_path):
    path = tmp_path / "model.json"
    path.write_text(PAPER[:200])
    chunker.save(path)
    path.write_text("[NP Tea/NN]")
    with pytest.raises(SwarmkitError, match="not an ARG model"):
        chunker.save(path)


def test_edits_by_hand_take_effect(tmp_path):
    apart = load(tmp_path, PAPER.replace('"threshold": 0.0', '"threshold": 1e5')).chunk(SENTENCE)
    assert not any(label.startswith("I") for label in apart.labels)
    added = '"forces": {"gap: suffix1[1]": {"attract": 0, "repel": 9999},'
    assert load(tmp_path, PAPER.replace('"forces": {', added)).chunk(SENTENCE).labels[4] == "B-VP"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_editors_encoding_and_line_ends_make_no_difference(tmp_path, encoding):
    saved = PAPER.replace("\n", "\r\n").encode(encoding)
    assert load(tmp_path, saved).weights == load(tmp_path, PAPER).weights


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version": 1', '"version": 4', "format version 4.*Upgrade"),
        ("{", "// mine\n{", "line 1, column 1"),
        (PAPER, " ", "empty"),
        ("]\n}", "],\n}", "not valid JSON"),
        ('"version": 1', '"version": true', "must be 1"),
        ('"format": "swarmkit-arg",', "", "did not write it"),
        ('"threshold": 0.0', '"threshold": "0.5"', "must be a number"),
        ('"threshold": 0.0', '"threshold": NaN', "must be a number"),
        ('"threshold": 0.0', '"threshold": 1e999', "must be a number"),
        ('"threshold": 0.0', '"threshold": 1' + "0" * 5000, "endless number"),
        ('"threshold": 0.0', '"threshold": 0,5', "line 4"),
        ('"threshold": 0.0', '"threshold": 0, "min_confidence": 80', "from 0 to 1"),
        ('"threshold": 0.0,', "", '"threshold" is missing'),
        ('"threshold"', '"treshold"', "Did you mean 'threshold'"),
        ('"attract": 0.1,', '"atract": 0.1,', r"tag\[0\] tag\[1\].*Did you mean 'attract'"),
        ('"gap: tag[1]"', '"gap: tag[0]"', "given twice"),
        ('"gap: tag[1]"', '"GAP:  tag[0]"', "given twice"),
        ('"gap: tag[1]"', '"gap: pos[1]"', "Unknown attribute"),
        ('"gap: tag[1]"', '"gap: extra1[1]"', "no features or extra columns"),
        ('{"attract": 0.1, "repel": 0.1}', "0.1", "must be an object"),
        ('"phi": 2', '"phi": 3', "phi"),
        ('"coarse": 2', '"coarse": null', "coarse"),
        ('"tags": "upos"', '"tags": "pos"', "upos, xpos"),
        ('"tags":["VB",', '"tags":[', "item 1 .* words, but"),
        ('"words":["Soak"', '"words":[7', "item 1 .*text in quotes"),
        ('[[0,1,"VP"]', '[[0,99,"VP"]', "item 1 .*outside"),
        ('[[0,1,"VP"]', "[[0,1]", r"item 1 .*\[start, end, type\]"),
        ('"tuning": {', '"tuning": ' + "[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_edit_names_its_cause(tmp_path, old, new, cause):
    assert old in PAPER
    with pytest.raises(SwarmkitError, match=f"model.json.*{cause}"):
        load(tmp_path, PAPER.replace(old, new, 1))


def test_a_truncated_model_says_so():
    for size in range(1, len(PAPER) - 2, 37):
        with pytest.raises(SwarmkitError, match="cut short"):
            from_json(PAPER[:size])


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.data(), JSON)
def test_any_value_in_any_place_gives_a_model_or_our_error(data, value):
    place = model = json.loads(data.draw(st.sampled_from([PAPER, AUTO, SHEET])))
    while True:
        key = data.draw(st.sampled_from(list(place) if type(place) is dict else range(len(place))))
        if not (place[key] and type(place[key]) in (dict, list) and data.draw(st.booleans())):
            break
        place = place[key]
    place[key] = value
    try:
        chunker = Chunker(from_json(json.dumps(model)))
    except SwarmkitError:
        return
    assert len(chunker.chunk(SENTENCE).labels) == len(SENTENCE)


def test_a_full_disk_leaves_the_old_model(chunker, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "model.json"
    path.write_text(PAPER)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(SwarmkitError, match="No space left"):
        chunker.save(path)
    assert path.read_text() == PAPER
    assert list(tmp_path.iterdir()) == [path]


def test_a_model_that_was_trained_with_numpys_integers_can_be_saved(tmp_path):
    sentence = Sentence(["a", "dog"], ["DT", "NN"], [Phrase(*np.array([0, 2]), "NP")])
    train([sentence] * 2, forces="paper", weights="manual", folds=np.int64(2)).save(tmp_path / "m")
    assert Chunker.load(tmp_path / "m").chunk(sentence) == sentence
