"""A model with a real encoder, from Python, the commands and the adapters."""

import json
import pickle
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import spacy

import swarmkit_arg
from swarmkit_arg import Chunker, Sentence, to_nltk
from swarmkit_arg.nltk import ChunkParser


def results(sentences):
    return [(each.tags, each.phrases, each.confidence) for each in sentences]


def test_it_chunks_untagged_text_better(chunker, training, untagged):
    plain = swarmkit_arg.train(training, weights="manual")
    assert chunker.evaluate(untagged).f1 > plain.evaluate(untagged).f1 + 0.05


def test_results_depend_on_no_batch_thread_or_file(chunker, training, untagged, tmp_path):
    text = [*untagged[:5], training[0], Sentence([]), *untagged[5:10], Sentence(["Tea"])]
    together = results(chunker.chunk_all(text, confidence=True))
    with ThreadPoolExecutor(3) as pool:
        assert results(pool.map(lambda s: chunker.chunk(s, confidence=True), text)) == together
    chunker.save(tmp_path / "model.json")
    copy = pickle.loads(pickle.dumps(Chunker.load(tmp_path / "model.json")))
    assert results(copy.chunk_all(text[::-1], confidence=True)) == together[::-1]


def test_the_training_command(cli, name, encoder, untagged):
    swarmkit_arg.write_corpus(untagged[:12], "train.txt", "brackets")
    swarmkit_arg.write_corpus(untagged[12:20], "test.txt", "brackets")
    options = ["--weights", "manual", "--encoder", name, "--test", "test.txt", "--out", "m.json"]
    done = cli("arg", "train", "train.txt", *options)
    assert done.stderr == ""
    before, after = (step["figures"]["chunk_f1"] for step in Chunker.load("m.json").tuning["steps"])
    assert after > before
    assert re.search(f"encoder added .* {100 * after:.2f}", done.stdout)
    assert re.search("untagged .* its force, with weight", done.stdout)
    named = json.loads(Path("m.json").read_text())["encoder"]
    assert (named["name"], named["revision"]) == (name, encoder.revision)


def test_the_commands_that_take_a_model(cli, name, chunker, untagged):
    chunker.save("m.json")
    swarmkit_arg.write_corpus(untagged[:10], "test.txt", "brackets")
    f1 = f"{100 * chunker.evaluate(untagged[:10]).f1:.2f}"

    def printed(command, *options):
        done = cli("arg", command, "m.json", "test.txt", *options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert f1 in printed("evaluate")
    assert f1 in printed("errors")
    assert f"encoder: {name} = " in printed("explain")
    assert printed("suggest", "--sentences", "2").count("uncertainty") == 2
    labels = [line.split()[-1] for line in printed("chunk").splitlines() if line]
    assert labels == [label for each in chunker.chunk_all(untagged[:10]) for label in each.labels]


def test_the_adapters(chunker, untagged, tmp_path):
    expected = list(chunker.chunk_all(untagged[:10], confidence=True))
    trees = ChunkParser(chunker).parse_sents(each.words for each in expected)
    assert list(trees) == list(map(to_nltk, expected))

    chunker.save(tmp_path / "model.json")
    nlp = spacy.blank("xx")
    nlp.add_pipe("swarmkit_arg", config={"model": str(tmp_path / "model.json")})
    nlp.to_disk(tmp_path / "pipeline")
    nlp = spacy.load(tmp_path / "pipeline")
    docs = nlp.pipe(spacy.tokens.Doc(nlp.vocab, list(each.words)) for each in expected)
    for doc, sentence in zip(docs, expected, strict=True):
        assert doc.spans["chunks"].attrs["scores"] == pytest.approx(sentence.confidence)


def test_a_model_of_format_3_keeps_its_meaning_and_is_saved_whole(tmp_path):
    path = Path(__file__).with_name("format-3.json")
    chunker = Chunker.load(path)
    untagged = chunker.explain(Sentence(["drink", "cats"]))
    tagged = chunker.explain(Sentence(["cats", "sleep"], ["N", "V"]))
    assert (untagged.sentence.tags, untagged.sentence.labels) == (("V", "N"), ("B-VP", "B-NP"))
    assert (untagged.score, tagged.score) == pytest.approx((8.9985, 2.3424), abs=1e-3)
    chunker.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text("utf-8") == path.read_text("utf-8")
