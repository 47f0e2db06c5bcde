import json
import re
import shlex
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

from swarmkit import SwarmkitError
from swarmkit_arg import Phrase, Sentence, compare, score, train
from swarmkit_arg._comparison import paired_bootstrap, shuffled
from swarmkit_arg._inputs import SAMPLE
from swarmkit_arg._rivals import Crf, Tem

pytestmark = pytest.mark.usefixtures("short_searches")


def test_tem_takes_longer_templates_first_and_then_commoner_ones(parse):
    tem = Tem(parse("[A x/a x/b]", *["[B x/b x/c]"] * 2, "[C x/c x/d x/e]", "x/f"))
    shorter, longer = tem.chunk_all(parse("x/a x/b x/c x/f", "x/a x/b x/c x/d x/e"))
    assert shorter.phrases == (Phrase(1, 3, "B"),)
    assert longer.phrases == (Phrase(0, 2, "A"), Phrase(2, 5, "C"))


def test_the_interval_agrees_with_scipys_paired_bootstrap():
    rng = np.random.default_rng(0)
    true = rng.integers(5, 15, 300)
    ours = rng.binomial(true, rng.uniform(0.3, 1, 300))
    theirs = rng.binomial(ours, 0.95)
    counts = np.stack([np.c_[true, true, right] for right in (ours, theirs)], axis=1)
    differences, intervals = paired_bootstrap(counts.astype(float), seed=0)
    expected = stats.bootstrap(
        (true, theirs - ours),
        lambda true, gain, axis: gain.sum(axis) / true.sum(axis),
        paired=True,
        method="percentile",
        rng=rng,
    ).confidence_interval
    assert differences == pytest.approx([0, (theirs - ours).sum() / true.sum()])
    assert intervals[:, 1] == pytest.approx(expected, abs=0.001)


def test_every_chunker_is_scored_on_the_same_split(cli, sample, held_out):
    done = cli(
        "arg", "compare", SAMPLE / "train.txt", SAMPLE / "test.txt", "--sentences", 25, "--json"
    )
    rows = {row["name"]: row for row in json.loads(done.stdout)}
    assert list(rows) == [
        *("ARG rich", "ARG paper", "ARG manual", "TEM"),
        *("CRF paper", "CRF window", "CRF enriched", "CRF fair", "ARG rich untuned", "ARG auto"),
    ]
    untuned = train(sample[:25], weights="manual").evaluate(held_out)
    assert rows["ARG rich untuned"]["chunk_f1"] == pytest.approx(untuned.f1)
    manual = train(sample[:25], forces="paper", weights="manual").evaluate(held_out)
    assert rows["ARG manual"]["chunk_f1"] == pytest.approx(manual.f1)
    tem = score(held_out, Tem(sample[:25]).chunk_all(held_out))
    assert rows["TEM"]["chunk_precision"] == pytest.approx(tem.precision)
    for row in rows.values():
        assert row["chunk_f1"] > 0.6
        low, high = row["interval_from_default"]
        assert low <= row["difference_from_default"] <= high
        lead = row["chunk_f1"] - rows["ARG auto"]["chunk_f1"]
        assert row["difference_from_default"] == pytest.approx(lead)


@pytest.mark.parametrize("kind", ["features", "extras"])
def test_the_fair_crf_sees_the_morphology(kind):
    def sentence(case):
        phrases = [Phrase(0, 2, "NP")] if case == "Gen" else [Phrase(0, 1, "NP")]
        notes = {"features": [{}, {"Case": case}], "extras": [["_", case]]}
        return Sentence(["a", "b"], ["N", "N"], phrases, **{kind: notes[kind]})

    corpus = list(map(sentence, ["Gen", "Nom"] * 5))
    assert score(corpus, Crf(corpus, "fair").chunk_all(corpus)).f1 == 1
    assert score(corpus, Crf(corpus, "enriched").chunk_all(corpus)).f1 < 1


def test_folds_test_each_sentence_once_on_chunkers_that_never_saw_it(sample):
    text = sample[:12]
    rows = {row.name: row for row in compare(text, folds=2, types="NP,VP")}
    options = {"weights": "manual", "types": ["NP", "VP"]}
    halves = [
        train(text[6:], **options).evaluate(text[:6]),
        train(text[:6], **options).evaluate(text[6:]),
    ]
    correct, gold = (sum(getattr(half, name) for half in halves) for name in ("correct", "gold"))
    assert rows["ARG rich untuned"].chunk_recall == pytest.approx(correct / gold)
    record = train(text, folds=2, **options).tuning
    assert record["fold_figures"]["chunk_recall"] == pytest.approx(correct / gold)


def test_a_judge_compares_chunkers_on_raw_text_with_no_labels(cli, tmp_path):
    (tmp_path / "raw.txt").write_text("The/DT dog/NN sleeps/VBZ\n")
    counter = shlex.join([sys.executable, "-S", "-c", "print(open(0).read().count('B-'))"])
    arguments = (SAMPLE / "train.txt", "raw.txt", "--sentences", 10, "--judge", counter)
    table = cli("arg", "compare", *arguments).stdout
    assert "chunk F1" not in table
    assert re.search(r"ARG auto +2 +2 ", table)
    assert re.search(r"random +2 +2 ", table)


@pytest.mark.filterwarnings("error")
def test_invented_tags_are_not_taken_for_real_ones(parse, short_searches):
    text = parse("[NP no dog] [NP no. 7]", "[NP a cat]")
    rows = compare(text[:1], text[1:], judge=lambda found: len(found[0].tags or ()))
    assert {row.judge for row in rows} == {0}


def test_the_control_has_the_same_phrases_in_other_places(held_out):
    def sizes(sentence):
        return sorted((phrase.end - phrase.start, phrase.type) for phrase in sentence.phrases)

    control = shuffled(held_out, seed=0)
    assert list(map(sizes, control)) == list(map(sizes, held_out))
    assert score(held_out, control).f1 < 0.3
    assert control == shuffled(held_out, seed=0) != shuffled(held_out, seed=1)


def test_untagged_text_brings_in_a_crf_on_the_words(sample, held_out):
    raw = [Sentence(sentence.words, None, sentence.phrases) for sentence in held_out[:20]]
    rows = {row.name: row for row in compare(sample[:15], raw, judge=len)}
    own = score(raw, Crf(sample[:15], "words").chunk_all(raw))
    assert rows["CRF words"].chunk_f1 == pytest.approx(own.f1)
    untuned = train(sample[:15], weights="manual").evaluate(raw)
    assert rows["ARG rich untuned"].chunk_f1 == pytest.approx(untuned.f1)
    assert {row.judge for row in rows.values()} == {20}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "either a text to test on, or --folds"),
        ({"folds": 2, "test": SAMPLE / "test.txt"}, "either"),
        ({"folds": 1}, "2 to 20"),
        ({"folds": 6}, "5 sentences"),
        ({"folds": 2, "seed": None}, "whole number"),
        ({"test": [[("Tea", "NN", "B-np")]]}, "No phrase can be right"),
    ],
)
def test_a_mistake_names_its_cause(sample, options, cause):
    with pytest.raises(SwarmkitError, match=cause):
        compare(sample[:5], **options)


def test_a_crf_that_cannot_be_saved_whole_is_an_error_and_no_crash():
    pytest.importorskip("resource")
    pytest.importorskip("pycrfsuite")
    script = """if True:
        import resource, swarmkit_arg
        from swarmkit_arg._rivals import Crf
        from swarmkit_arg._inputs import SAMPLE
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
        Crf(swarmkit_arg.read_corpus(SAMPLE / "test.txt")[:9], "window")
    """
    done = subprocess.run([sys.executable, "-B", "-c", script], capture_output=True, text=True)
    assert "SwarmkitError: Cannot save a CRF" in done.stderr
