import io
import json
import subprocess
import sys
from pathlib import Path

import pytest

import swarmkit_arg
from swarmkit_arg._commands.train import _check
from swarmkit_arg._inputs import SAMPLE

MODEL = Path(__file__).with_name("fixtures") / "rich-1.json"
TRAIN, TEST = SAMPLE / "train.txt", SAMPLE / "test.txt"
QUICK = ("--forces", "paper", "--sentences", 30, "--epochs", 5)
CONLLU = (
    "1\tΟ\t_\tDET\tAt\tCase=Nom\t2\tdet\t_\t_\n"
    "2\tγάτος\t_\tNOUN\tNo\tCase=Nom\t3\tnsubj\t_\t_\n"
    "3\tτρώει\t_\tVERB\tVb\t_\t0\troot\t_\t_\n\n"
)
HOOK = """
import attrs, swarmkit

@attrs.frozen
class Fail(swarmkit.Hook):
    def repair(self, run, points):
        if run.epoch == 2:
            raise {}

@swarmkit.hookimpl
def swarmkit_register(registry):
    registry.add_hook("fail", Fail)
"""


@pytest.fixture
def arg(cli, monkeypatch):
    def run(*arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        return cli("arg", *arguments)

    return run


def test_with_no_file_training_shows_what_tuning_does_and_writes_nothing(arg, tmp_path):
    done = arg("train", "--epochs", 3, "--sentences", 60)
    assert (done.returncode, done.stderr) == (0, "")
    assert "model-labelled" in done.stdout
    assert done.stdout.count("    gap: ") == 4
    rows = [line for line in done.stdout.splitlines() if line.startswith(("the ", "searched "))]
    manual, _, _, default = (float(row.split()[-2]) for row in rows)
    paper = swarmkit_arg.train(forces="paper", weights="manual", sentences=60).evaluate(TEST)
    assert manual == pytest.approx(100 * paper.f1, abs=0.005)
    assert default > 90
    assert not list(tmp_path.iterdir())
    pytest.importorskip("pycrfsuite")
    assert "[NP The/DT old/JJ ferry/NN] [VP was/VBD delayed/VBN]" in done.stdout


@pytest.mark.parametrize(("passed", "end"), [(True, "tuning is kept."), (False, "is undone.")])
def test_a_narrow_lead_is_not_announced_as_a_gain(passed, end):
    line = _check({"validation_f1": {"tuned": 0.8976, "untuned": 0.897}, "safe_gain": passed})
    assert line.endswith(end)
    assert "a safe gain" not in line


def test_an_option_that_the_demonstration_would_ignore_gives_the_usual_account(arg):
    printed = arg("train", "--sentences", 2, "--metric", "log-loss").stdout
    assert "after each step" in printed
    assert "Raw text scores lower" in printed


def test_the_command_and_the_function_write_the_same_model(arg):
    search = ("--seed", 3, "--optimizer", "spso", "--hook", "limit-speed(speed=0.5)")
    done = arg("train", "-", *QUICK, *search, "--out", "a", "--json", stdin=TRAIN.read_text())
    options = {"forces": "paper", "sentences": 30, "max_epochs": 5, "optimizer": "spso"}
    chunker = swarmkit_arg.train(TRAIN, seed=3, hooks=["limit-speed(speed=0.5)"], **options)
    chunker.save("b")
    assert Path("a").read_bytes() == Path("b").read_bytes()
    assert json.loads(done.stdout) == chunker.tuning
    counted = swarmkit_arg.read_corpus(TRAIN)[:30]
    assert 0.5 < chunker.tuning["tuning_figures"]["chunk_f1"] < chunker.evaluate(counted).f1


def test_chunking_into_the_scorer_equals_evaluating(arg):
    scored = arg("score", "-", "--json", stdin=arg("chunk", MODEL, TEST).stdout)
    assert scored.stdout == arg("evaluate", MODEL, TEST, "--json").stdout
    assert 0.6 < json.loads(scored.stdout)["f1"] < 1
    assert arg("evaluate", MODEL, TEST).stdout.startswith("processed ")


@pytest.mark.parametrize(
    ("to", "expected"),
    [
        ("columns", "The\tDT\tB-NP\ndog\tNN\tI-NP\n\n"),
        ("brackets", "[NP The/DT dog/NN]\n"),
        ("JSONL", '"phrases": [{"start": 0, "end": 2, "type": "NP"}]'),
    ],
)
def test_output_formats(arg, to, expected):
    assert expected in arg("chunk", MODEL, "--to", to, stdin="The/DT dog/NN\n").stdout


def test_a_model_remembers_its_choice_of_tags(arg):
    choice = ("--tags", "xpos", "--features", "Case")
    assert arg("train", "-", "--weights", "manual", *choice, "--out", "m", stdin=CONLLU * 3).stdout
    done = arg("chunk", "m", "-", "--to", "brackets", stdin=CONLLU)
    assert (done.stdout, done.stderr) == (
        "[NP Ο/At|Case=Nom γάτος/No|Case=Nom] [VP τρώει/Vb]\n",
        "",
    )
    assert "another tag set" in arg("chunk", "m", "--tags", "upos", stdin=CONLLU).stderr


def test_control_characters_are_spelt_out_on_a_terminal_only(arg, monkeypatch):
    assert "\x1b[2J" in arg("chunk", MODEL, stdin="a\x1b[2J/NN\n").stdout
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "a\\x1b[2J\tNN" in arg("chunk", MODEL, stdin="a\x1b[2J/NN\n").stdout


def test_explain_as_a_table_as_json_and_as_a_page(arg):
    line = "The/DT dog/NN\n"
    brief = arg("explain", MODEL, stdin=line).stdout
    assert "phrase The dog: NP" in brief
    assert len(brief.splitlines()) < 12
    table = arg("explain", MODEL, "--all", stdin=line).stdout
    assert "gap The · dog: join" in table
    assert "link: coarse[0] coarse[1] = DT NN" in table
    data = json.loads(arg("explain", MODEL, "--json", stdin=line).stdout)
    assert data["score"] == pytest.approx(sum(each["score"] for each in data["decisions"]))
    done = arg("explain", MODEL, "--html", "page.html", stdin=line * 21)
    assert "Stopped after 20" in done.stderr
    assert Path("page.html").read_text(encoding="utf-8").count("<h2>") == 20
    picked = arg("explain", MODEL, TEST, "--first", 99, "--sentences", 5, "--json").stdout
    assert [json.loads(picked)["words"]] == [list(swarmkit_arg.read_corpus(TEST)[99].words)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("train", "missing.txt"), "Cannot read missing.txt"),
        (("train", "missing.txt", "--out", "nowhere/m.json"), "no folder nowhere"),
        (("train", "own.txt", "--out", "./own.txt"), "is an input"),
        (("train", "--forces", "papr"), "Did you mean 'paper'"),
        (("train", "--metric", "kapa"), "Did you mean 'kappa'"),
        (("train", *QUICK, "--hook", "elitsm"), "Did you mean 'elitism'"),
        (("chunk", MODEL, "plain.txt"), ": text that no tagger has seen"),
        (("chunk", "own.txt", MODEL), "model comes first"),
        (("chunk", MODEL, "own.txt", "--to", "xml"), "columns, brackets, jsonl"),
        (("explain", MODEL, "own.txt", "--html", "nowhere/page.html"), "no folder nowhere"),
        (("explain", MODEL, "own.txt", "--first", 1), "no sentence after"),
        (("compare", "own.txt", "plain.txt"), "plain.txt, line"),
        (("train", "own.txt", "--types", "PN"), "Unknown phrase type"),
        (("train", "own.txt", "--tagged-text", "own.txt", "--out", "own.txt"), "is an input"),
    ],
)
def test_a_mistake_gets_its_cause_and_status_2(arg, arguments, cause):
    Path("own.txt").write_text("[NP a/DT dog/NN]\n")
    Path("plain.txt").write_text("This is plain text with no tags.\n")
    done = arg(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


@pytest.mark.parametrize(
    ("error", "status", "cause"),
    [
        ("KeyboardInterrupt", 130, "Stopped at loss"),
        ("KeyError(7)", 2, "KeyError: 7 (fail.py, line 8, in repair)"),
    ],
)
def test_a_training_that_is_cut_short_leaves_the_old_model(arg, error, status, cause):
    Path("model.json").write_bytes(MODEL.read_bytes())
    Path("fail.py").write_text(HOOK.format(error))
    done = arg("train", *QUICK, "--plugin", "fail.py", "--hook", "fail", "--out", "model.json")
    assert done.returncode == status
    assert cause in done.stderr
    assert Path("model.json").read_bytes() == MODEL.read_bytes()


@pytest.mark.parametrize(
    "command",
    [
        ("train", *QUICK, "--out"),
        ("explain", MODEL, TEST, "--html"),
        ("errors", MODEL, TEST, "--html"),
    ],
    ids=lambda command: command[0],
)
def test_an_output_replaces_only_a_file_of_its_kind(arg, command):
    assert [arg(*command, "out").returncode for _ in range(2)] == [0, 0]
    for content in (b"[NP a/DT dog/NN]\n", b'{"words": ["a"]}', b"<!doctype html>mine", b"\xff\0"):
        Path("out").write_bytes(content)
        assert "Will not replace out" in arg(*command, "out").stderr
        assert Path("out").read_bytes() == content


def test_several_files_are_trained_on_as_one(arg, parse):
    Path("a.txt").write_text("[NP a/DT dog/NN]\n")
    Path("b.csv").write_text("word,pos,chunk\nWe,PRP,B-NP\nleft,VBD,B-VP")
    assert arg("train", "a.txt", "b.csv", "--weights", "manual", "--out", "m").returncode == 0
    expected = parse("[NP a/DT dog/NN]", "[NP We/PRP] [VP left/VBD]")
    assert swarmkit_arg.Chunker.load("m")._tagger.sentences == expected
    assert "is an input" in arg("train", "a.txt", "b.csv", "--out", "b.csv").stderr
    assert "only once" in arg("train", "-", "-").stderr
    Path("c.txt").write_text("[NP a/dt cat/NN]\n")
    assert "'dt' was 'DT'" in arg("train", "a.txt", "c.txt").stderr


def test_without_crfsuite_only_tagging_and_the_crfs_are_missing(arg, monkeypatch):
    monkeypatch.setitem(sys.modules, "pycrfsuite", None)
    assert arg("train", "--epochs", 2, "--sentences", 10, "--out", "m").returncode == 0
    assert arg("chunk", "m", TEST).returncode == 0
    assert "pip install python-crfsuite" in arg("chunk", "m", TEST, "--format", "text").stderr


def test_a_closed_pipe_ends_chunking_quietly(tmp_path):
    (tmp_path / "long.txt").write_text(TEST.read_text() * 20)
    command = [sys.executable, "-m", "swarmkit", "arg", "chunk", MODEL, tmp_path / "long.txt"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
        assert process.wait() != 0
