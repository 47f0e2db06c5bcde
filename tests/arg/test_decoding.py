"""The decoder and the losses, against enumerating every segmentation of short sentences."""

from itertools import product

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from swarmkit_arg import Phrase, Sentence
from swarmkit_arg._dataset import Dataset
from swarmkit_arg._model import counts as counting
from swarmkit_arg._model.counts import Counts
from swarmkit_arg._model.decoder import Decoder
from swarmkit_arg._model.forces import starting_weights
from swarmkit_arg._model.text import NONE, OUTSIDE, Chunks, Sites, Text, outcomes, sites_of
from swarmkit_arg._tuning.fitting import Fold
from swarmkit_arg._tuning.graph import Graph
from swarmkit_arg._tuning.losses import METRICS, Errors, GapLoss

RICH = starting_weights("rich")
SHORT = (
    "[NP the/DT old/JJ man/NN] [VP sleeps/VBZ] ./.",
    "[NP she/PRP] [VP has/VBZ left/VBN] [NP home/NN]",
    "[VP run/VB]",
    "[NP dogs/NNS] and/CC [NP the/DT man/NN] [VP left/VBD]",
    "[NP the/DT home/NN run/NN] ./.",
)


@pytest.fixture
def counts(parse, monkeypatch):
    monkeypatch.setattr(counting, "CANDIDATE_BEAM", np.inf)
    return Counts(parse(*SHORT))


def segmentations(size, types):
    for cuts in product([False, True], repeat=size - 1):
        first, last = np.flatnonzero([True, *cuts]), np.flatnonzero([*cuts, True])
        for kinds in map(np.array, product(range(types), repeat=len(first))):
            if not ((kinds == OUTSIDE) & (first < last)).any():
                yield Chunks(first, last, kinds)


def enumerated(counts, sentence, leave_out):
    """Every segmentation, and its total strength for each weight, with no dynamic programming."""
    text, types = Text([sentence], counts.lexicon), len(counts.lexicon.types)
    every = list(segmentations(len(sentence), types))
    spans = Sites(*np.triu_indices(len(sentence)))
    columns = []
    for force in RICH.forces:
        sites = spans if force.scope == "phrase" else sites_of(force.scope, text)
        happened = np.array([outcomes(force.scope, sites, chunks, types) for chunks in every])
        strengths = counts.evidence(force, text, sites, leave_out).strengths(force, "log")
        for sign, table in zip((1, -1), strengths, strict=True):
            chosen = table[np.arange(len(sites.first)), happened] * (happened != NONE)
            columns.append(sign * chosen.sum(axis=1))
    columns.append([len(chunks.first) - len(sentence) for chunks in every])
    truth = next(i for i, chunks in enumerate(every) if np.array_equal(chunks, text.gold))
    return every, np.column_stack(columns), truth


@pytest.fixture(scope="module")
def enumerations(parse):
    """Those of each short sentence, by whether it is left out of the counts."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(counting, "CANDIDATE_BEAM", np.inf)
        counts = Counts(parse(*SHORT))
        return {
            leave_out: [enumerated(counts, each, leave_out) for each in counts.text.sentences]
            for leave_out in (False, True)
        }


def fold(counts, sentences, leave_out=True, beam=np.inf, metric="log-loss", costs=(0, 0)):
    return Fold.build(Graph(counts, sentences, leave_out, RICH, beam), RICH.forces, metric, costs)


def phrases(chunks):
    return {chunk for chunk in zip(*chunks, strict=True) if chunk[2] != OUTSIDE}


def random_weights(count):
    weights = np.random.default_rng(0).random((count, len(RICH.vector))) ** 3
    weights[:, -1] = np.linspace(-1, 1, count)
    return weights


@pytest.mark.parametrize("leave_out", [False, True])
def test_the_decoder_finds_the_best_of_all_segmentations(counts, enumerations, leave_out):
    text = counts.text
    for weights in random_weights(6):
        found = Decoder(counts, RICH.with_vector(weights), "log").decode(text, leave_out)
        for number, (every, features, _) in enumerate(enumerations[leave_out]):
            own = np.array(found)[:, text.sentence[found.first] == number]
            own[:2] -= text.starts[number]
            ours = next(i for i, chunks in enumerate(every) if np.array_equal(chunks, own))
            assert features[ours] @ weights == pytest.approx((features @ weights).max(), abs=1e-3)


def test_regret_is_the_loss_of_the_best_segmentation_through_a_phrase(counts, enumerations):
    sentence = counts.text.sentences[0]
    every, features, _ = enumerations[False][0]
    scores = features @ RICH.vector
    lattice = Decoder(counts, RICH, "log").lattice(Text([sentence], counts.lexicon))
    expected = np.full((5, 5, 3), np.inf)
    for chunks, score in zip(every, scores, strict=True):
        expected[chunks] = np.minimum(expected[chunks], scores.max() - score)
    assert lattice.regrets()[0] == pytest.approx(expected[lattice.spans], abs=1e-3)


def test_confidence_is_the_share_of_the_softmax_that_has_the_phrase(counts, enumerations):
    weights, text = RICH.vector / 4, counts.text
    decoder = Decoder(counts, RICH.with_vector(weights), "log")
    found, chances = decoder.decode_with_confidence(text)
    expected = []
    for number, (every, features, _) in enumerate(enumerations[False]):
        shares = softmax(features @ weights)
        own = np.transpose(found)[text.sentence[found.first] == number]
        for chunk in (own - text.starts[number] * np.array([1, 1, 0])).tolist():
            expected.append(shares[[chunk in np.transpose(each).tolist() for each in every]].sum())
    assert chances == pytest.approx(expected, abs=1e-3)
    assert min(expected) < 0.9


@pytest.mark.parametrize("leave_out", [False, True])
@pytest.mark.parametrize(
    ("metric", "units"), [("f1", lambda chunks: set(chunks.first)), ("chunk-f1", phrases)]
)
def test_losses_and_errors_are_those_of_all_segmentations(
    counts, enumerations, leave_out, metric, units
):
    sentences, weights = counts.text.sentences, random_weights(40)
    loss, with_margin = np.zeros((2, len(weights)))
    errors = np.zeros((len(weights), 2))
    for every, features, truth in enumerations[leave_out]:
        true = units(every[truth])
        wrong = np.array([[len(units(x) - true), len(true - units(x))] for x in every])
        scores = (features - features[truth]) @ weights.T
        loss += logsumexp(scores, axis=0)
        with_margin += logsumexp(scores / 0.75 + wrong @ [[0.5], [1.5]], axis=0)
        errors += [max(wrong[each > each.max() - 1e-9].tolist()) for each in scores.T]  # ties lose
    plain, costly = (
        fold(counts, sentences, leave_out, metric=metric, costs=c) for c in [(0, 0), (0.5, 1.5)]
    )
    assert plain.loss(weights) == pytest.approx(loss, rel=1e-4, abs=1e-4)
    assert costly.loss(weights) == pytest.approx(with_margin, rel=1e-4, abs=1e-4)
    counted = Errors(Graph(counts, sentences, leave_out, RICH, np.inf), plain.paths, metric)
    table = counted.table(plain.features @ weights.T.astype(np.float32))
    assert np.array_equal(table[1:3], errors.T)
    assert not leave_out or errors.any(axis=0).all()


def test_derivatives_are_the_mean_and_covariance_of_the_features(counts, enumerations):
    weights, gradient, hessian = RICH.vector / 3, 0, 0
    for _, features, truth in enumerations[True]:
        shares = softmax(features @ weights)
        gradient += shares @ features - features[truth]
        hessian += np.cov(features.T, aweights=shares, ddof=0)
    found = fold(counts, counts.text.sentences).derivatives(weights)
    assert found.gradient == pytest.approx(gradient, abs=1e-3)
    assert np.linalg.norm(found.hessian - hessian) < 0.05 * np.linalg.norm(hessian)


def test_the_beam_keeps_nearly_all_the_probability(sample):
    counts = Counts(sample[:60])
    narrow, wide = (fold(counts, sample[:20], beam=b).loss(RICH.vector[None])[0] for b in (5.5, 9))
    assert 0.9 * wide < narrow < wide


def test_a_sentence_scores_the_same_alone_and_in_a_batch(sample, held_out):
    decoder = Decoder(Counts(sample[:60]), RICH, "log")
    batch, alone = (Text(part, decoder.counts.lexicon) for part in (held_out, held_out[-1:]))
    scores = decoder.lattice(alone).phrases
    assert np.array_equal(decoder.lattice(batch).phrases[-len(scores) :], scores)


def test_a_training_phrase_longer_than_any_span_does_not_break_the_loss():
    long = Sentence(["a"] * 40, ["N"] * 40, [Phrase(0, 40, "NP")])
    counts = Counts([long, Sentence(["a", "b"], ["N", "V"], [Phrase(0, 1, "NP")])])
    assert 0 <= fold(counts, counts.text.sentences, beam=5.5).loss(RICH.vector[None])[0] < 700


def test_metrics_of_a_hand_worked_table():
    table = np.array([6.0, 2.0, 4.0, 8.0])  # precision 3/4, recall 3/5, specificity 4/5
    expected = {"f1": 2 / 3, "f2": 0.625, "product": 0.45, "accuracy": 0.7, "youden": 0.4}
    found = {name: float(metric(*table)) for name, metric in METRICS.items()}
    assert found == pytest.approx(expected | {"chunk-f1": 2 / 3, "kappa": (0.7 - 0.5) / (1 - 0.5)})
    assert all(np.isfinite(metric(*np.zeros(4))) for metric in METRICS.values())


@pytest.mark.parametrize("metric", sorted({*METRICS, "log-loss"} - {"chunk-f1"}))
def test_the_papers_loss_is_that_of_each_gap_decided_alone(sample, metric):
    counts, paper = Counts(sample[:40]), starting_weights("paper")
    text, weights = counts.text, np.random.default_rng(1).random(9) ** 4
    potential = np.full(len(text.gaps.last), -weights[-1])
    for force, up, down in zip(paper.forces, weights[:-1:2], weights[1::2], strict=True):
        attraction, repulsion = counts.evidence(force, text, text.gaps, True).strengths(force, 2)
        potential += (up * attraction - down * repulsion)[:, 0]
    found = potential < 0
    true = np.array([label[0] != "I" for s in text.sentences for label in s.labels[1:]])
    if metric == "log-loss":
        expected = np.logaddexp(0, np.where(true, potential, -potential)).mean()
    else:
        table = (found & true, found & ~true, ~found & true, ~found & ~true)
        expected = 1 - METRICS[metric](*np.sum(table, axis=1))
    data = Dataset(sample[:40])
    loss = GapLoss(data, data.tuning, paper, 2, metric)
    assert loss(weights[None])[0] == pytest.approx(expected, rel=1e-4)
