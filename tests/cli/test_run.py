import csv
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import swarmkit

COMMAND = [sys.executable, "-m", "swarmkit"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals, pipes and terminals")


def strict(text):
    return json.loads(text, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


def test_json_is_the_result_of_minimize(cli):
    flags = "--optimizer spso --hook limit-speed --epochs 9 --seed 4 --json"
    done = cli("run", "rastrigin(dim=3)", *flags.split())
    options = {"optimizer": "spso", "hooks": ["limit-speed"], "max_epochs": 9, "seed": 4}
    assert strict(done.stdout) == swarmkit.minimize("rastrigin(dim=3)", **options).to_dict()
    assert (done.returncode, done.stderr) == (0, "")


def test_what_a_function_prints_stays_out_of_the_json(cli):
    Path("f.py").write_text("print('loading')\ndef f(x): return print('step') or 0")
    done = cli("run", "f.py:f", "--bounds=0:1", "--max-evals=1", "--json")
    assert (strict(done.stdout)["fun"], done.stderr) == (0, "loading\nstep\n")


def test_a_worker_prints_nothing_into_the_json_and_its_error_names_its_line(tmp_path):
    source = "def f(x, calls=[]):\n print('step')\n calls += [x]\n return 1 / (2 - len(calls))"
    (tmp_path / "f.py").write_text(source)
    arguments = ["run", "f.py:f", "--bounds=0:1", "--max-evals=9", "--workers=1", "--json"]
    done = subprocess.run([*COMMAND, *arguments], cwd=tmp_path, capture_output=True, text=True)
    assert strict(done.stdout)["fun"] == 1
    assert "by zero (f.py, line 4, in f)" in done.stderr


def test_tol_ends_a_run_early(cli):
    done = cli("run", "sphere(dim=2)", "--optimizer=bfgs", "--tol=1e-6", "--seed=0", "--json")
    expected = swarmkit.minimize("sphere(dim=2)", optimizer="bfgs", tol=1e-6, seed=0)
    assert (strict(done.stdout), expected.reason) == (expected.to_dict(), "converged")


def test_json_stays_strict_with_no_finite_value(cli):
    Path("f.py").write_text("def f(x): return float('nan')")
    result = strict(cli("run", "f.py:f", "--bounds=0:1", "--max-evals=30", "--json").stdout)
    assert (result["fun"], result["success"]) == (None, False)


@pytest.mark.parametrize(
    ("source", "flags"),
    [
        ("def f(x): return (x[0] - 1) ** 2 + (x[1] + 2) ** 2", "--bounds -5:5 --dim 2"),
        ("def f(x): return (x[0] - 1) ** 2 + (x[1] + 2) ** 2", "--bounds 0:3 --bounds -3,0"),
        ("def f(b, a): return (a - 1) ** 2 + (b + 2) ** 2", "--bounds a=0:3 --bounds b=-3:0"),
        ("def f(x): return -abs(x - [1, -2]).sum()", "--bounds=-5:5 --dim 2 --maximize"),
        ("def f(b, a): return (a - 1) ** 2 + (b + 2) ** 2", "--x0 a=2,b=-1 --x0 a=3,b=1"),
    ],
)
def test_a_function_in_a_file(cli, source, flags):
    Path("mine.py").write_text(source)
    done = cli("run", "mine.py:f", *flags.split(), "--seed=0", "--json")
    assert strict(done.stdout)["x"] == pytest.approx([1, -2], abs=1e-4)


@pytest.mark.parametrize(
    ("source", "bounds", "best"),
    [
        ("def f(x): return x @ [1, 2, 3, 4]", "permutation:4", [3, 2, 1, 0]),
        ("def f(x): return x @ [2, -1, -3, 4]", "binary:4", [0, 1, 1, 0]),
        ("def f(n): return abs(n - 6.8)", "n=1:9:int", [7]),
        ("def f(step): return abs(step - 6.8)", "step=0:20:int:step=5", [5]),
        ("def f(x): return abs(x[0] - 0.3)", "0:1:step=0.25", [0.25]),
        ("def f(n): return abs(n - 2.1)", "n=1:4096:log:int", [2]),
        ("def f(n): return abs(n - 2.1)", "n = 1 : 1e1 : int", [2]),
        ("def f(n): return -n / 2", "n=choice:16,64,32", [1]),
    ],
)
def test_each_kind_of_variable(cli, source, bounds, best):
    Path("mine.py").write_text(source)
    done = cli("run", "mine.py:f", "--bounds", bounds, "--seed=0", "--max-evals=100", "--json")
    assert strict(done.stdout)["x"] == best


def test_a_guess_names_variables_of_all_kinds(cli):
    Path("mine.py").write_text("def f(order, rate, kind): return 0.0")
    flags = "--bounds order=permutation:3 --bounds rate=1e-3:1:log --bounds kind=choice:relu,tanh"
    guess = "kind=tanh, order=[2, 0, 1], rate=0.01"
    done = cli("run", "mine.py:f", *flags.split(), "--x0", guess, "--max-evals=1", "--json")
    assert strict(done.stdout)["params"] == {"order": [2, 0, 1], "rate": 0.01, "kind": "tanh"}


def test_any_kind_of_range_may_have_an_open_side(cli):
    Path("mine.py").write_text("def f(n, rate): return abs(n - 30) + rate")
    flags = "--bounds n=1::int --bounds rate=:1:log --x0 n=30,rate=0.5 --max-evals=1 --json"
    assert strict(cli("run", "mine.py:f", *flags.split()).stdout)["x"] == pytest.approx([30, 0.5])


def test_an_error_is_not_laid_to_a_library_that_only_passed_it_on(cli):
    Path("mine.py").write_text("import swarmkit\nclass Empty(swarmkit.Problem): pass")
    error = cli("run", "mine.py:Empty").stderr
    assert "abstract class Empty" in error
    assert ", line " not in error


@pytest.mark.parametrize("guess", ["2,0,1", "[2, 0, 1]"])
def test_an_ordering_is_guessed_with_or_without_brackets(cli, guess):
    Path("mine.py").write_text("def f(x): return 0.0")
    flags = "--bounds permutation:3 --objectives 1 --max-evals 1 --json --x0"
    assert strict(cli("run", "mine.py:f", *flags.split(), guess).stdout)["x"] == [2, 0, 1]


def test_a_front_of_many_variables_is_printed_without_them(cli):
    printed = cli("run", "zdt1", "--size=3", "--max-evals=100", "--seed=0").stdout
    assert "x0" not in printed
    assert "This shows the points, without their 30 variables." in printed


def test_a_problem_with_several_objectives_gives_the_front_of_pareto(cli):
    flags = "--size 7 --max-evals 300 --seed 2 --json"
    expected = swarmkit.pareto("bnh", size=7, max_evals=300, seed=2)
    assert strict(cli("run", "bnh", *flags.split()).stdout) == expected.to_dict()


def test_a_front_is_printed_written_and_drawn(cli):
    Path("plate.py").write_text("def f(width): return 2 * width, width**2")
    flags = "--bounds width=1:3 --objectives cost=min,area=max --size 30 --max-evals 200 --seed 0"
    files = "--front front.csv --evaluations all.csv --plot front.svg"
    printed = cli("run", "plate.py:f", *flags.split(), *files.split()).stdout
    rows = list(csv.DictReader(Path("front.csv").read_text().splitlines()))
    assert (len(rows), list(rows[0])) == (30, ["cost", "area", "width"])
    assert all(float(row["cost"]) == 2 * float(row["width"]) for row in rows)
    table = [line.split() for line in printed.split("\n\n")[1].splitlines()[2:]]
    as_printed = [[f"{float(cell):.6g}" for cell in row.values()] for row in rows]
    assert [table[0], table[-1]] == [as_printed[0], as_printed[-1]]
    assert [line[:3] in as_printed for line in table if "compromise" in line] == [True]
    assert f"{len(table)} of 30 points" in printed
    assert len(Path("all.csv").read_text().splitlines()) == 1 + 200
    assert "area (max)" in Path("front.svg").read_text()


def test_a_front_with_no_point_says_why(cli):
    Path("f.py").write_text("def f(x): return float('nan'), 1")
    flags = "--bounds=0:1 --objectives=2 --max-evals=20 --front=front.csv"
    done = cli("run", "f.py:f", *flags.split())
    assert done.returncode == 0
    assert ["success", "false"] in map(str.split, done.stdout.splitlines())
    assert Path("front.csv").read_text() == "f0,f1,x0\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run spere", "sphere"),
        ("run sphere --hook limit-sped", "limit-speed"),
        ("run sphere --epochs many", "--epochs"),
        ("run sphere --max-evals 0", "at least 1"),
        ("run sphere --dim 3", "sphere(dim=10)"),
        ("run sphere --plugin missing.py", "missing.py"),
        ("run sphere --checkpoint nowhere/run.npz", "no folder"),
        ("run mine.py", "mine.py:FUNCTION"),
        ("run mine.py:fails", "needs bounds"),
        ("run mine.py:fail --bounds 0:1", "fails"),
        ("run mine.py:fails --bounds 0..1", "LOW:HIGH"),
        ("run mine.py:fails --bounds 0:9:int:step=0.5", "LOW:HIGH"),
        ("run mine.py:fails --bounds 0:9:lag", "LOW:HIGH"),
        ("run mine.py:fails --bounds 0:1", "by zero (mine.py, line 2, in fails)"),
        ("run mine.py:fails --bounds a=0:1", "Cannot call fails: missing a required argument"),
        ("run mine.py:fails --bounds a=0:1,b=0:1", "once for each variable"),
        ("run mine.py:fails --bounds a=choice:u,v,b=0:1", "once for each variable"),
        ("run sphere --optimizer swarmkit_local:pso", "Did you mean 'swarmkit_pso:pso'?"),
        ("run sphere --optimizer swarmkit_pso:adpos", "Did you mean 'adpso'?"),
        ("run broken.py:f --bounds 0:1", "SyntaxError"),
        ("run mine.py:fails --bounds permutation:many", "permutation:8"),
        ("run mine.py:fails --bounds choice:", "choice:relu,tanh"),
        ("run mine.py:fails --bounds binary:0", "at least 1"),
        ("run mine.py:fails --bounds binary:100001", "the limit is 100,000"),
        ("run mine.py:fails --bounds binary:5 --dim 5", "leave out --dim"),
        ("run mine.py:fails --bounds permutation:3 --x0 0,1,1", "each number from 0 to 2"),
        ("run mine.py:fails --bounds 0:1 --x0 half", "one number for each variable"),
        ("run mine.py:fails --bounds a=0:1 --x0 a=0,a=1", "a name of its own"),
        ("run mine.py:two --bounds 0:1", "--objectives"),
        ("run mine.py:two --bounds 0:1 --objectives 3", "3 numbers"),
        ("run mine.py:two --bounds 0:1 --objectives cost,area", "'min' or 'max'"),
        ("run mine.py:two --bounds 0:1 --objectives a=min,a=max", "a name of its own"),
        ("run sphere --size 5", "need several objectives"),
        ("run sphere --front front.csv", "need several objectives"),
        ("run sphere --plot plot.doc", ".png"),
        ("run zdt1 --size 0", "at least 1"),
        ("run zdt1 --maximize", "--objectives min,max"),
        ("run zdt1 --optimizer cmaes", "nsga2"),
        ("run zdt1 --front nowhere/front.csv", "no folder"),
        ("describe adpos", "adpso"),
        ("check adpos", "adpso"),
        ("rnu sphere", "rnu"),
    ],
)
def test_a_mistake_gets_a_short_message_and_status_2(cli, arguments, message):
    Path("mine.py").write_text("def fails(x):\n    return 1 / 0\ndef two(x): return 1, 2")
    Path("broken.py").write_text("def f(:")
    done = cli(*arguments.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_a_users_text_cannot_steer_the_terminal(cli):
    Path("f.py").write_text("def f(**named): return 0.0")
    done = cli("run", "f.py:f", "--bounds", "[red]\x1b[2J=0:1", "--max-evals=1")
    assert r"[red]\x1b[2J" in done.stdout


@posix
def test_ctrl_c_prints_the_best_so_far_and_keeps_the_checkpoint(cli, tmp_path):
    Path("f.py").write_text(
        "import itertools, os, signal\n"
        "calls = itertools.count()\n"
        "def f(x):\n"
        "    if next(calls) == 250 and 'PRESS' in os.environ:\n"
        "        os.kill(os.getpid(), signal.SIGINT)\n"
        "    return x @ x\n"
    )
    arguments = [
        "run",
        "f.py:f",
        "--bounds=-1:1",
        "--dim",
        "3",
        "--optimizer",
        "pso",
        "--seed",
        "0",
        "--json",
    ]
    stopped = subprocess.run(
        [*COMMAND, *arguments, "--checkpoint=run.npz"],
        env=os.environ | {"PRESS": "1"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        capture_output=True,
        text=True,
    )
    assert (stopped.returncode, strict(stopped.stdout)["nfev"]) == (130, 250)
    assert "Traceback" not in stopped.stderr
    assert cli(*arguments, "--checkpoint=run.npz").stdout == cli(*arguments).stdout


@posix
@pytest.mark.parametrize("arguments", ["list", "run sphere --epochs 1 --json"])
def test_a_closed_pipe_is_quiet(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, *arguments.split()], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.stderr == b""


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_named():
    with Path("/dev/full").open("w") as full:
        command = [*COMMAND, "run", "sphere", "--epochs=1"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "Error: No space left on device.\n")


@posix
def test_progress_shows_on_a_terminal_and_stays_out_of_the_results():
    screen, terminal = os.openpty()
    command = [*COMMAND, "run", "sphere", "--optimizer=pso", "--epochs=50", "--json"]
    environment = os.environ | {"TERM": "xterm"}
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=terminal, env=environment)
    os.set_blocking(screen, False)
    shown = os.read(screen, 2**16).decode(errors="replace")
    os.close(screen), os.close(terminal)
    assert "%" in shown
    assert strict(done.stdout)["nit"] == 50


PLATE = "run plate.py:f --bounds width=1:3 --objectives cost=min,area=max --max-evals 9 --seed 0"


@pytest.fixture
def plate():
    Path("plate.py").write_text("def f(width): return open('called', 'w').close() or (width, 1)")


@pytest.mark.parametrize(
    ("option", "name", "content"),
    [
        ("--evaluations", "notes.csv", b"width,cost\n1,2\n"),
        ("--evaluations", "front.csv", b"cost,area,width\n1,2,3\n"),
        ("--evaluations", "run.npz", b"PK\3\4\0\xff"),
        ("--front", "measured.csv", b"cost,area,supplier\n1,2,3\n"),
        ("--front", "all.csv", b"width,cost,area,violation,status,epoch,seconds,error\n"),
        ("--plot", "paper.pdf", b"%PDF-1.5\n"),
        ("--plot", "photo.png", b"\x89PNG\r\n"),
    ],
)
def test_an_output_replaces_no_file_of_another_kind(cli, plate, option, name, content):
    Path(name).write_bytes(content)
    done = cli(*PLATE.split(), option, name)
    assert (done.returncode, Path(name).read_bytes(), Path("called").exists()) == (
        2,
        content,
        False,
    )
    assert f"Will not replace {name}" in done.stderr


@pytest.mark.parametrize(
    "flags",
    [
        "--evaluations plate.py",
        "--evaluations a.csv --front ./a.csv",
        "--checkpoint run.npz --front run.npz",
    ],
)
def test_a_file_has_one_use_in_a_command(cli, plate, flags):
    done = cli(*PLATE.split(), *flags.split())
    assert (done.returncode, Path("called").exists()) == (2, False)
    assert "two uses" in done.stderr


@pytest.mark.parametrize("ending", ["png", "svg", "pdf"])
def test_outputs_replace_those_of_an_earlier_run(cli, plate, ending):
    files = f"--evaluations all.csv --front front.csv --plot front.{ending}"
    assert cli(*PLATE.split(), *files.split()).returncode == 0
    assert cli(*PLATE.split(), *files.split(), "--max-evals=5").returncode == 0
    assert len(Path("all.csv").read_text().splitlines()) == 1 + 5


def test_a_front_replaces_one_from_before_an_objective_was_renamed(cli, plate):
    Path("front.csv").write_text("price,area,width\n1,2,3\n")
    assert cli(*PLATE.split(), "--front", "front.csv").returncode == 0
    assert Path("front.csv").read_text().startswith("cost,area,width")


def test_any_error_text_is_written_among_the_evaluations(cli):
    Path("f.py").write_text(r"def f(x): raise OSError('a\udcff, \"b\"\r c\0\n d')")
    cli("run", "f.py:f", "--bounds=0:1", "--max-evals=3", "--on-error=skip", "--evaluations=e.csv")
    with Path("e.csv").open(newline="", encoding="utf-8") as file:
        assert [r"a\udcff" in row["error"] for row in csv.DictReader(file)] == [True] * 3


def test_an_outcomes_info_stays_text(cli):
    info = {"=1+1": "a\r=2+2", "b\x1b[31m\nseed": "@[red]\x07"}
    Path("f.py").write_text(f"import swarmkit\ndef f(x): return swarmkit.Outcome(0, info={info})")
    done = cli("run", "f.py:f", "--bounds=0:1", "--max-evals=1", "--evaluations=e.csv")
    with Path("e.csv").open(newline="") as file:
        header, row = csv.reader(file)
    assert [header[-2], *row[-2:]] == ["'=1+1", "a\r=2+2", "'@[red]\x07"]
    assert [r"b\x1b[31m", "seed", r"@[red]\x07"] in map(str.split, done.stdout.splitlines())


@posix
@pytest.mark.parametrize("name", ["k", ""])
def test_a_program_gets_choices_as_they_were_written(cli, name):
    options = ["1.10", "1.1", "08", "1e3", "a=b", r"C:\d"]
    Path("sim.sh").write_text('printf "%s\\n" "$1" >> seen; echo 0')
    bounds = f"{name}=choice:{','.join(options)}".lstrip("=")
    cli("run", "--command", f"sh sim.sh {{{name or 'x0'}}}", "--bounds", bounds, "--max-evals=30")
    assert set(Path("seen").read_text().split()) == set(options)


@pytest.mark.parametrize(
    ("options", "guess", "seen"),
    [
        ("3.9,3.10", "3.10", "3.10 6.2"),
        ("3.1,3.10", "3.10", "3.10 3.103.10"),
        ("12,007", "12", "12 1212"),
        ("1e-3,2", "0.001", "0.001 0.002"),
    ],
)
def test_a_function_gets_numbers_unless_they_would_say_something_else(cli, options, guess, seen):
    Path("f.py").write_text("def f(k): return print(f'{k}', k * 2) or 0")
    done = cli("run", "f.py:f", f"--bounds=k=choice:{options}", f"--x0=k={guess}", "--max-evals=1")
    assert done.stdout.splitlines()[0] == seen


@pytest.mark.parametrize(("flags", "noisy"), [("", None), ("--noisy", True), ("--no-noisy", False)])
def test_noise_is_left_to_the_optimiser_unless_the_user_says(cli, monkeypatch, flags, noisy):
    result, given = swarmkit.minimize("sphere", max_evals=1), {}
    monkeypatch.setattr(swarmkit, "minimize", lambda *_, **options: given.update(options) or result)
    cli("run", "sphere", *flags.split())
    assert given["noisy"] is noisy
