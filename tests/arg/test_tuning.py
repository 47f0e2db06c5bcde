"""The fit to the labels, its cross-validation, and the choice of forces."""

from itertools import pairwise

import numpy as np
import pytest
from scipy.optimize import lsq_linear, minimize

import swarmkit
from swarmkit import SwarmkitError
from swarmkit_arg import Chunker, Phrase, Sentence, train
from swarmkit_arg._dataset import Dataset
from swarmkit_arg._model.forces import starting_weights
from swarmkit_arg._tuning import fitting, selection, tuner
from swarmkit_arg._tuning.fitting import make_folds
from swarmkit_arg._tuning.selection import select
from swarmkit_arg._tuning.steps import is_safe_gain

RICH = starting_weights("rich")


@pytest.fixture(scope="module")
def folds(sample):
    return make_folds(Dataset(sample[:60]), RICH, RICH.forces, "chunk-f1", (1, 1))


def marked_corpus(size, kind="features"):
    """Nouns whose words say nothing, and of which one in the genitive joins the one before."""
    rng, sentences = np.random.default_rng(size), []
    for _ in range(size):
        cases = ["Nom", *rng.choice(["Nom", "Gen"], 5).tolist()]
        cuts = [i for i, case in enumerate(cases) if case == "Nom"] + [6]
        phrases = [Phrase(start, end, "NP") for start, end in pairwise(cuts)]
        notes = {"features": [{"Link[x]": case} for case in cases], "extras": [cases]}
        words = rng.choice(list("abcdefgh"), 6).tolist()
        sentences.append(Sentence(words, ["N"] * 6, phrases, **{kind: notes[kind]}))
    return sentences


def test_newtons_method_finds_the_minimum_that_scipy_finds(folds):
    found = fitting.fit(folds, RICH, 100, RICH)

    def value(x):
        return sum(fold.loss(x[None])[0] for fold in folds) + found.l2 @ (x - RICH.vector) ** 2 / 2

    def gradient(x):
        return sum(fold.derivatives(x).gradient for fold in folds) + found.l2 * (x - RICH.vector)

    bounds = [(0, None)] * (len(RICH.vector) - 1) + [(None, None)]
    peer = minimize(value, RICH.vector, jac=gradient, bounds=bounds, options={"maxiter": 60})
    assert value(found.weights.vector) < peer.fun + 0.5 < value(RICH.vector) - 5
    assert found.weights.vector[:-1].min() >= 0


def test_one_newton_step_stands_for_the_fit_without_a_fold(folds):
    strength, whole, without = fitting.cross_validate(folds, RICH)
    exact = fitting.fit(folds[1:], RICH, strength, RICH).weights
    losses = folds[0].loss(np.array([w.vector for w in (without[0], exact, whole.weights)]))
    assert abs(losses[0] - losses[1]) < 0.3 * (losses[1] - losses[2])


def test_a_gain_must_be_sure_enough_where_phrases_are_few():
    def counts(right, times):
        return np.tile([[1.0, 1.0, each] for each in right], (times, 1))

    untuned, tuned = [1] * 9 + [0] * 11, [0] * 9 + [1] * 11
    assert not is_safe_gain(counts(untuned, 1), counts(tuned, 1))
    assert is_safe_gain(counts(untuned, 50), counts(tuned, 50))
    assert not is_safe_gain(counts(tuned, 50), counts(tuned, 50))


@pytest.mark.parametrize("forces", ["auto", "rich", "paper"])
def test_the_starting_weights_stay_where_nothing_beats_them(parse, forces):
    corpus = parse(*["[NP the/DT dog/NN] [VP sleeps/VBZ]"] * 10)
    chunker = train(corpus, forces=forces, seed=0, max_epochs=3)
    assert chunker.tuning["steps"][-1]["step"].startswith("starting weights")
    untuned = train(corpus, forces=forces.replace("auto", "rich"), weights="manual")
    assert chunker.weights == untuned.weights


@pytest.mark.parametrize(
    ("kind", "attribute"), [("features", "feature.link_x"), ("extras", "extra1")]
)
def test_auto_takes_up_what_a_corpus_alone_marks(kind, attribute, tmp_path):
    own = "token: prefix2[3]"
    chunker = train(marked_corpus(40, kind), forces=["auto", own], seed=0, max_epochs=5)
    chunker.save(tmp_path / "model")
    assert Chunker.load(tmp_path / "model").evaluate(marked_corpus(50, kind)).f1 == 1
    assert any(attribute in name for name, weight in chunker.weights.items() if weight)
    assert f"attract {own}" in chunker.weights
    assert len(chunker.weights) == 2 * (tuner.KEPT + 1) + 1 < 2 * chunker.tuning["pool"]


def test_each_step_is_scored_from_the_same_forces():
    training, test = marked_corpus(20), marked_corpus(30)
    chunker = train(training, test=test, max_forces=3)
    untuned = train(training, forces="auto", weights="manual")
    first, fitted, kept = chunker.tuning["steps"]
    assert first["forces"] == fitted["forces"] == len(untuned.weights) // 2
    assert first["figures"]["chunk_f1"] == pytest.approx(untuned.evaluate(test).f1)
    assert first["figures"] == chunker.tuning["manual_figures"]
    assert kept["forces"] == len(chunker.weights) // 2 == 3
    assert kept["figures"]["chunk_f1"] == pytest.approx(chunker.evaluate(test).f1) == 1


@pytest.mark.parametrize("weights", ["exact", "newton"])
def test_gap_forces_are_validated_on_folds_that_their_weights_never_saw(sample, weights):
    """Twenty forces can fit four sentences by heart, which only held-out folds reveal."""
    names = ("tag", "coarse", "shape", "suffix1", "prefix1")
    forces = [f"gap: {name}[{place}]" for name in names for place in (-1, 0, 1, 2)]
    options = {"forces": forces, "weights": weights, "seed": 0, "max_epochs": 30}
    record = train(sample[:20], dev=sample[20:24], test=sample[20:24], **options).tuning
    assert record["validation_f1"]["tuned"] < record["steps"][1]["figures"]["chunk_f1"] - 0.05


def test_selection_adds_the_force_that_a_trial_of_each_would():
    pool = starting_weights([f"token: tag[{place}]" for place in range(-3, 5)])
    forces, rng = list(pool.forces), np.random.default_rng(1)
    pool = pool.with_vector(rng.uniform(0.1, 1, 17))
    design = rng.normal(size=(200, 17)) * 10 + 5 * rng.normal(size=(200, 1))
    ridged = np.vstack([design, np.sqrt(selection._RIDGE) * np.eye(17)])

    def trial(kept):
        columns = [*(2 * number + side for number in kept for side in (0, 1)), 16]
        lower = [0] * 2 * len(kept) + [-np.inf]
        return lsq_linear(ridged[:, columns], ridged @ pool.vector, (lower, np.inf), "bvls")

    kept = [6]
    while len(kept) < 4:
        kept.append(min({*range(8)} - {*kept}, key=lambda new: trial([*kept, new]).cost))
    found = select(pool, design.T @ design, 4, [forces[6]])
    assert list(found.forces) == [forces[number] for number in kept]
    assert found.vector == pytest.approx(trial(kept).x, abs=1e-4)


@pytest.mark.parametrize("forces", ["auto", "rich"])
def test_a_small_model_stays_small_where_nothing_beats_the_starting_weights(parse, forces):
    corpus = parse(*["[NP the/DT dog/NN] [VP sleeps/VBZ]"] * 10)
    chunker = train(corpus, forces=[forces, "gap: word[3]"], max_forces=4)
    assert len(chunker.weights) == 9
    assert "attract gap: word[3]" in chunker.weights
    assert chunker.evaluate(corpus).f1 == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"max_forces": 0}, "1 to 200"),
        ({"max_forces": 2.5}, "1 to 200"),
        ({"max_forces": 13, "forces": "search"}, "1 to 12"),
        ({"max_forces": 1, "forces": ["auto", "gap: tag[3]", "gap: tag[4]"]}, "own 2 patterns"),
        ({"max_forces": 2, "forces": "paper"}, "chooses among"),
        ({"max_forces": 12, "weights": "manual"}, "chooses among"),
        ({"forces": ["search", "paper"]}, "cannot go with others"),
        ({"forces": 5}, "Unknown list of forces '5'"),
        ({"types": 5}, "Unknown phrase type '5'"),
        ({"forces": "serch"}, "Did you mean 'search'"),
        ({"forces": "search", "weights": "manual"}, "no manual weights"),
        ({"forces": "search", "weights": "hybrid"}, "cannot have tied"),
        ({"forces": "search", "phi": 2}, "--phi log"),
        ({"forces": "paper", "weights": "newton", "metric": "f2"}, "log-loss only"),
    ],
)
def test_options_that_do_not_go_together_say_why(options, cause):
    with pytest.raises(SwarmkitError, match=cause):
        train(**options)


def test_only_the_chosen_types_are_learnt_and_scored(sample, held_out, tmp_path):
    train(sample, types="NP, PP", weights="manual").save(tmp_path / "model")
    score = Chunker.load(tmp_path / "model").evaluate(held_out)
    assert set(score.types) == {"NP", "PP"}
    assert score.f1 > 0.9
    problem = swarmkit.problem("arg(types=[NP, PP])")
    assert problem.figures(problem.manual)["chunk_f1"] == pytest.approx(score.f1)
