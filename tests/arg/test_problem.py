"""ARG as a problem, and training through swarmkit's loop."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pytest

import swarmkit
from swarmkit import SwarmkitError
from swarmkit_arg import ArgProblem, Phrase, Sentence, train, write_corpus


def save(path, sentences):
    write_corpus(sentences, path)
    return path


@pytest.mark.parametrize(
    "options",
    [
        "forces=paper",
        "forces=paper, metric=log-loss, phi=1",
        "scale=linear",
        "metric=f2",
        "metric=chunk-f1",
        "forces=paper, metric=chunk-f1",
    ],
)
def test_a_row_has_the_same_bits_alone_and_in_any_batch(options):
    problem = swarmkit.problem(f"arg(sentences=40, {options})")
    space = problem.space
    points = np.random.default_rng(0).uniform(space.lower, space.upper, (70, space.dim))
    alone = [problem.evaluate(point[None])[0] for point in points]
    assert len(set(alone)) > 10
    for size in (7, 25, 70):
        assert problem.evaluate(points[:size]).tolist() == alone[:size]


def test_a_pickled_problem_gives_the_same_bits_in_another_process():
    problem = ArgProblem(sentences=30)
    expected = problem.evaluate(problem.manual[None]).tolist(), problem.figures(problem.manual)
    pickled = pickle.dumps(problem)
    assert len(pickled) < 1000
    script = (
        "import pickle, sys; p = pickle.load(sys.stdin.buffer); "
        "print((p.evaluate(p.manual[None]).tolist(), p.figures(p.manual)))"
    )
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    output = subprocess.check_output([sys.executable, "-c", script], input=pickled, env=environment)
    assert output.decode().strip() == str(expected)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", 0.06872889225715552),
        ("sentences=60, metric=f2", 0.01143033673154159),
        ("forces=paper", 0.02589641434262946),
    ],
)
def test_the_problem_keeps_the_values_of_the_first_release(options, expected):
    problem = swarmkit.problem(f"arg({options})")
    assert problem.evaluate(problem.manual[None])[0] == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("forces", ["paper", "rich"])
def test_chunk_f1_as_a_loss_is_the_scorers(tmp_path, sample, held_out, forces):
    files = save(tmp_path / "train", sample[:50]), save(tmp_path / "dev", held_out)
    problem = ArgProblem(train=files[0], dev=files[1], forces=forces, metric="chunk-f1")
    points = [problem.manual] if forces == "rich" else np.random.default_rng(0).random((3, 9))
    expected = [1 - problem.chunker(point).evaluate(held_out).f1 for point in points]
    assert problem.evaluate(np.array(points)) == pytest.approx(
        expected, abs=0.005 * (forces == "rich") + 1e-12
    )


def test_loading_the_plugin_imports_nothing_heavy():
    script = "import sys, swarmkit_arg; print(*dir(swarmkit_arg), *sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not loaded & {"scipy", "typer", "conllu", "swarmkit_arg._corpus", "swarmkit_arg._model"}
    assert {"train", "Chunker"} <= loaded  # help() and completion list them all the same


@pytest.mark.parametrize("scale", ["log", "linear"])
def test_the_manual_point_stands_for_the_papers_weights(scale):
    problem = ArgProblem(forces="paper", scale=scale, sentences=20)
    weights = problem.chunker(problem.manual).weights
    assert list(weights.values()) == [0.01, 0.01, 0.01, 0.01, 0.1, 0.1, 1, 1, 0]
    assert tuple(weights) == problem.space.names
    assert problem.groups == [(0, 1), (2, 3), (4, 5), (6, 7)]


def test_the_log_scale_leaves_the_threshold_linear():
    weights = ArgProblem(forces="paper", sentences=20).chunker(np.full(9, 1 / 3)).weights
    assert list(weights.values()) == pytest.approx([9 / 999] * 8 + [1 / 3], rel=1e-5)


@pytest.mark.parametrize("forces", ["paper", "rich"])
def test_figures_are_the_scorers_figures_on_the_test_text(forces, held_out):
    problem = ArgProblem(forces=forces, sentences=40)
    figures, chunker = problem.figures(problem.manual), problem.chunker(problem.manual)
    score = chunker.evaluate(held_out)
    assert 0.7 < figures["chunk_f1"] == pytest.approx(score.f1)
    assert figures["chunk_recall"] == pytest.approx(score.recall)
    if forces == "paper":
        return  # its boundaries are the gaps' own decisions, even between tokens later labelled O
    true, found = (
        np.array([label[0] != "I" for sentence in side for label in sentence.labels[1:]])
        for side in (held_out, chunker.chunk_all(held_out))
    )
    assert figures["boundary_precision"] == pytest.approx((true & found).sum() / found.sum())


@pytest.mark.filterwarnings("ignore:.*overfits")
def test_a_development_file_is_scored_with_the_full_counts(tmp_path, sample, held_out):
    files = save(tmp_path / "train", sample[:50]), save(tmp_path / "dev", held_out)
    problem = ArgProblem(train=files[0], dev=files[1], test=files[1], forces="paper")
    point = np.linspace(0.2, 0.9, 9)
    assert problem.evaluate(point[None])[0] == pytest.approx(
        1 - problem.figures(point)["boundary_f1"]
    )

    seen, left_out = (
        ArgProblem(train=files[0], dev=dev, forces="paper") for dev in (files[0], None)
    )
    assert seen.evaluate(seen.manual[None]) < 0.3 * left_out.evaluate(seen.manual[None])
    assert left_out.figures(point) == {}


def test_a_changed_file_is_counted_again(tmp_path, sample):
    values = set()
    for part in (sample[:20], sample[20:40]):
        problem = ArgProblem(train=save(tmp_path / "train", part), forces="paper")
        values.add(problem.evaluate(problem.manual[None])[0])
    assert len(values) == 2


def test_first_and_sentences_pick_a_stretch(sample):
    options = {"forces": "paper", "seed": 0, "max_epochs": 5}
    picked = train(sample, first=10, sentences=25, **options)
    assert picked.tuning == train(sample[10:35], **options).tuning
    with pytest.raises(SwarmkitError, match="10 sentences after the first 190, but 25 were asked"):
        train(sample, first=190, sentences=25)


@pytest.mark.parametrize(
    ("weights", "tied"), [("surrogate", True), ("hybrid", False), ("exact", False)]
)
def test_only_surrogate_weights_end_tied(sample, weights, tied):
    seen = []
    chunker = train(
        sample, forces="paper", weights=weights, metric="log-loss", seed=0, max_epochs=50,
        callback=lambda result: seen.append(np.array_equal(result.x[:8:2], result.x[1:8:2])),
    )  # fmt: skip
    assert seen[-1] == tied
    assert all(seen[:10]) == (weights != "exact")
    assert chunker.tuning["fun"] < chunker.tuning["manual_fun"]


def test_a_callers_own_tie_replaces_the_default_one(sample):
    options = {"forces": "paper", "max_epochs": 1}
    assert train(sample[:9], **options).tuning["hooks"] == ["tie-variables(until=0.2)"]
    assert train(sample[:9], hooks="tie-variables", **options).tuning["hooks"] == ["tie-variables"]


def test_given_forces_are_fitted_with_no_search(sample):
    options = {"forces": "rich", "metric": "log-loss"}
    with pytest.warns(UserWarning, match="nothing to search"):
        chunker = train(sample[:20], optimizer="pso", seed=1, **options)
    assert chunker.weights == train(sample[:20], **options).weights
    assert chunker.weights != train(sample[:20], weights="manual").weights


def test_a_metric_that_favours_recall_gives_more_boundaries(sample, held_out):
    chunkers = (train(sample[:20], forces="rich", metric=metric) for metric in ("f1", "f2"))
    even, keen = (chunker.evaluate(held_out).predicted for chunker in chunkers)
    assert keen > even


def test_a_users_pattern_learns_what_the_tags_cannot_say(parse):
    corpus = parse(*["[NP big/X dog/X]", "[NP red/X dog/X]", "[NP now/X] [NP dog/X]"] * 5)
    options = {"seed": 0, "max_epochs": 30}
    assert train(corpus, forces="paper", **options).evaluate(corpus).f1 < 0.8
    assert train(corpus, forces=["paper", "gap: word[0]"], **options).evaluate(corpus).f1 == 1


@pytest.mark.parametrize("forces", ["paper", "rich", "auto"])
@pytest.mark.parametrize(
    "sentence",
    [
        Sentence(["a"], ["X"], [Phrase(0, 1, "NP")]),
        Sentence(["a", "b"], ["X", "Y"], [Phrase(0, 2, "")]),
    ],
    ids=["no gaps", "bare labels"],
)
def test_one_sentence_is_enough_to_train_on(sentence, forces):
    assert train([sentence], forces=forces, max_epochs=2, seed=0).chunk(sentence) == sentence


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"phi": 2}, "forces 'paper'"),
        ({"metric": "f3"}, "Unknown metric"),
        ({"epochs": 3}, "Did you mean 'max_epochs'"),
        ({"weights": "manual", "optimizer": "pso"}, "not tuned"),
        ({"forces": "auto", "weights": "surrogate"}, "cannot have tied"),
        ({"forces": "gap: feature.case[0]"}, "no features or extra columns"),
        ({"folds": 21}, "2 to 20"),
        ({"folds": 2.5}, "2 to 20"),
        ({"sentences": 0}, "at least 1"),
        ({"first": 1.5}, "whole number"),
        ({"options": "conllu"}, "ReadOptions"),
        ({"corpus": [["the", "dog"]]}, "Sentence"),
        ({"corpus": [Sentence(["a"], ["X"])]}, "no phrases"),
        ({"corpus": "-", "test": "-"}, "only once"),
        ({"corpus": [Sentence(["a"] * 1001, ["X"] * 1001, [])] * 1000}, "1,000,000 tokens"),
    ],
)
def test_a_mistake_names_its_cause(options, cause):
    with pytest.raises(SwarmkitError, match=cause):
        train(**options)


def test_a_text_with_no_sentence_breaks_is_refused():
    with pytest.raises(SwarmkitError, match="breaks between sentences missing"):
        train([[("a", "X", "B-NP")] * 400], forces="paper", weights="manual")


@pytest.mark.parametrize("spec", ["arg(forces=paper, sentences=3)", "arg-patterns(sentences=3)"])
def test_only_a_point_of_the_space_becomes_a_model(spec):
    problem = swarmkit.problem(spec)
    assert "threshold" in problem.chunker(problem.space.upper).weights
    for point in (problem.space.upper + 5, problem.space.upper * np.nan):
        with pytest.raises(SwarmkitError, match="within the bounds"):
            problem.chunker(point)
