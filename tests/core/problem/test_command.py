"""Programs as objectives: their arguments and answers, their files, and their end."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest

import swarmkit
from swarmkit import Choice, Command, Permutation, SwarmkitError
from swarmkit._problem import program, template
from swarmkit._problem.command import CommandFailed
from swarmkit._problem.folder import COMMAND_FILE
from swarmkit.study import Case, Study

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs sh and signals")
KEPT = Path("swarmkit-evaluations")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return Path(name)


def beside_others(command, **point):
    return program.overlapping(True, lambda: Command(command)(**point))


# Text


def received(words, *point, **named):
    write("show.sh", 'printf "%s\\n" "$@" > words; echo 0')
    Command(f"sh show.sh {words}")(*point, **named)
    return Path("words").read_text().splitlines()


def test_numbers_are_written_as_programs_read_them():
    assert received("{x0:.3} {x0} {x0:03d} {x1:.2}", np.array([2.0, 0.125])) == [
        *("2.0", "2", "002", "0.12")
    ]
    assert received("{a} {a:.2g} {a:.1e} {b}", a=-1.25e-7, b=1e-7) == [
        *("-0.000000125", "-0.00000012", "-1.2e-07", "1e-07")
    ]
    assert received("{x}", np.array([-3e-5, -1e17])) == ["-0.00003", "-100000000000000000.0"]
    assert received("{k} {k:.3f} {w}", k="3.10", w="-1e-5") == ["3.10", "3.100", "-1e-5"]


def test_a_choice_without_a_name_arrives_as_its_option():
    result = swarmkit.minimize(Command("echo {x0}"), [Choice(["30", "020"])], max_evals=9, seed=0)
    assert (result.x.tolist(), result.fun) == ([1], 20)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (r"C:\sim\run.exe data\in.txt", (r"C:\sim\run.exe", r"data\in.txt")),
        (r'"C:\My Tools\s.exe" \\host\share', (r"C:\My Tools\s.exe", r"\\host\share")),
        (r"run my\ file '%s\n' #1", ("run", "my file", r"%s\n", "#1")),
        (r'run "say \"a\n\""', ("run", r'say "a\n"')),
    ],
)
def test_backslashes_stay_in_windows_paths(text, words):
    assert Command(text).command == words


@pytest.mark.parametrize(
    ("line", "answer"),
    [
        (" -0.25D+03", -250),
        ("1d-2", 0.01),
        ("0.5-100", 0.5e-100),
        ("1.5e-100", 1.5e-100),
        ("1.5 \t 2.D0", [1.5, 2]),
        ("1.5,-2", [1.5, -2]),
        ("1.5, -2,", [1.5, -2]),
        ("(1.5, inf)", [1.5, np.inf]),
        ("[1.5]", 1.5),
        ("1 ; 2", [1, 2]),
    ],
)
def test_numbers_are_read_as_programs_print_them(line, answer):
    assert Command(["echo", line])() == answer


@pytest.mark.parametrize(
    "line", ["", "done", "12-100", "1,,2", "1,5;2,5", "1,5 2,5", "step 3", '{"cost": 1}']
)
def test_other_lines_are_failures(line):
    with pytest.raises(CommandFailed, match="last line"):
        Command(["echo", line])()


def test_a_program_may_print_extra_outputs():
    command = Command(["echo", '{"value": {a}, "info": {"twin": {a}, "mesh": "fine"}}'])
    result = swarmkit.minimize(command, {"a": (0, 1)}, max_evals=2)
    assert result.info == {"twin": result.fun, "mesh": "fine"}


def test_json_may_be_indented_and_have_nulls():
    outcome = Command(["echo", 'log\r\n{\r\n "value": 2,\r\n "constraints": [null]\r\n}\r\n'])()
    assert (outcome.value, np.isnan(outcome.constraints).tolist()) == (2, [True])


def test_true_and_false_are_no_constraints():
    command = Command(["echo", '{"value": {a}, "constraints": [false, -1.5]}'])
    with pytest.raises(SwarmkitError, match="not true or false"):
        swarmkit.minimize(command, {"a": (0, 1)}, max_evals=1)


@pytest.mark.parametrize("text", ["a | b", "a >log", "a 2>&1", "a <in", "a; b", "a && b", "a &"])
def test_what_only_a_shell_understands_is_refused_unless_it_is_quoted(text):
    with pytest.raises(SwarmkitError, match="without a shell"):
        Command(text)
    assert Command(f"sh -c '{text}' '>'").command == ("sh", "-c", text, ">")


def test_a_shells_own_variables_stay():
    command = Command("sh -c 'b={a}; echo ${b}'")
    assert swarmkit.minimize(command, {"a": (2, 2)}, max_evals=1).fun == 2


@pytest.mark.parametrize("text", ["echo 1\n", "#!/bin/sh\r\necho 1\r\n"])
def test_a_script_that_cannot_start_is_told_about_its_first_line(text):
    write("sim", text).chmod(0o755)
    with pytest.raises(CommandFailed, match=r"sim cannot be started.*first line"):
        Command("./sim")()


def test_a_line_of_two_numbers_gives_a_front():
    front = swarmkit.pareto(Command("echo {a} -{a}"), {"a": (1, 2)}, objectives=2, max_evals=8)
    assert front.fun.tolist() == (front.x * [1, -1]).tolist()


# Files


def meeting(folder):
    """Return shell code that waits until two evaluations have got there."""
    folder.mkdir()
    return f"touch {folder}/$$; until [ $(ls {folder} | wc -l) -ge 2 ]; do sleep 0.01; done"


@pytest.mark.parametrize("how", ["workers", "threads", "inside a function"])
def test_evaluations_that_overlap_have_their_own_files(tmp_path, how):
    old = write("case/input.dat", "99")
    write("sim.sh", f"echo $1 > case/input.dat; {meeting(tmp_path / 'met')}; cat case/input.dat")
    command = Command("sh sim.sh {a}")
    objective = (lambda a: command(a=a)) if how == "inside a function" else command
    with ThreadPoolExecutor(2) as pool:
        options = {"workers": 2} if how == "workers" else {"executor": pool}
        result = swarmkit.minimize(objective, {"a": (0, 1)}, max_evals=4, batch=2, **options)
    assert result.evaluations.fun.tolist() == result.evaluations.x[:, 0].tolist()
    assert old.read_text() == "99"
    kept = {
        (each / COMMAND_FILE).read_text().split()[-1]: (each / old).read_text().strip()
        for each in KEPT.iterdir()
    }
    assert kept == {str(a): str(a) for a in result.evaluations.fun.tolist()}


@pytest.mark.filterwarnings("ignore:There are too few seeds")
def test_a_study_with_workers_gives_each_evaluation_its_own_files(tmp_path):
    write("sim.sh", f"echo $1 > input.dat; {meeting(tmp_path / 'met')}; cat input.dat")
    case = Case(Command("sh sim.sh {a}"), bounds={"a": (0, 1)})
    variants = {"one": "random", "other": "pso"}
    Study({"sim": case}, variants, seeds=2, max_evals=2).run("out", workers=2, report=False)
    assert len(list(KEPT.glob("*/input.dat"))) == 8
    assert not Path("input.dat").exists()


@pytest.mark.parametrize("place", ["sim.sh", "tools/sim.sh", "../tools/sim.sh", "../sim.sh"])
@pytest.mark.parametrize("form", [str, os.path.abspath])
def test_a_script_may_write_beside_itself(place, form):
    script = write(place, 'cd "$(dirname "$0")"; echo $1 > input.dat; cat input.dat')
    old = write(script.with_name("input.dat"), "99")
    assert beside_others(["sh", form(script), "{a}"], a=3) == 3
    assert old.read_text() == "99"
    assert [file.read_text() for file in KEPT.rglob("input.dat")] == ["3\n"]


def test_relative_paths_work_and_a_program_that_writes_nothing_leaves_nothing(project):
    for name in ("a/b/deep", "../data/above", ".hidden", ".git/HEAD"):
        write(name, "1 ")
    Path("inner").symlink_to("a/b")
    Path("outer").symlink_to("../data")
    write("sim", "#!/bin/sh\ncat a/b/deep ../data/above .hidden .git/HEAD inner/deep outer/above")
    Path("sim").chmod(0o755)
    before = set(project.rglob("*"))
    assert beside_others("./sim") == [1] * 6
    assert set(project.rglob("*")) == before


def test_a_failure_names_the_folder_with_its_files():
    write("sim.sh", "echo diverged > solver.log; exit 3")
    with pytest.raises(CommandFailed, match="exited with 3") as caught:
        beside_others("sh sim.sh")
    (folder,) = KEPT.resolve().iterdir()
    assert str(folder) in str(caught.value)
    kept = {"solver.log", COMMAND_FILE, ".gitignore"}
    assert {file.name for file in folder.iterdir()} == kept


def test_all_that_a_failed_program_printed_is_kept():
    write("sim.sh", "echo step 1; echo no mesh >&2; echo fatal >&2; exit 1")
    with pytest.raises(CommandFailed, match="exited with 1: fatal"):
        beside_others("sh sim.sh")
    (log,) = KEPT.glob("*/swarmkit-printed.txt")
    assert log.read_text() == "step 1\nno mesh\nfatal\n"


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_timeout_names_its_own_folder_which_git_ignores(monkeypatch):
    # A program is killed before its worker, which must not use the time to move the files.
    kill = psutil.Process.kill
    monkeypatch.setattr(psutil.Process, "kill", lambda process: [kill(process), time.sleep(0.1)])
    write(".gitignore", "!*.sh")
    write("sim.sh", "echo $1 > solver.log; sleep 100")
    options = {"max_evals": 2, "batch": 2, "workers": 2, "timeout": 2, "on_error": "skip"}
    table = swarmkit.minimize(Command("sh sim.sh {x0}"), (0, 1), **options).evaluations
    folders = [re.search(r"its files are in (.*)\)", error)[1] for error in table.error]
    assert [float(Path(each, "solver.log").read_text()) for each in folders] == [*table.x[:, 0]]
    subprocess.run(["git", "init", "-q"], check=True)
    untracked = subprocess.check_output(["git", "ls-files", "--others", "--exclude-standard"])
    assert untracked.split() == [b".gitignore", b"sim.sh"]


@pytest.mark.parametrize("name", ["large", "many/7"])
def test_what_is_past_the_limits_is_linked_and_must_not_change(monkeypatch, name):
    monkeypatch.setattr("swarmkit._problem.folder.MAX_COPIED_BYTES", 100)
    monkeypatch.setattr("swarmkit._problem.folder.MAX_ENTRIES", 11)
    write("large", " " * 100 + "7")
    for number in range(9):
        write(f"many/{number}", str(number))
    write("read.sh", "[ -L large ] && [ -L many ] && cat $1")
    write("write.sh", "sleep 0.05; echo 1 > $1; cat $1")
    assert beside_others(f"sh read.sh {name}") == 7
    with pytest.raises(SwarmkitError, match=f"{name} changed while"):
        beside_others(f"sh write.sh {name}")


# Templates and output files

COPY = Command("cp case.inp out", templates={"case.inp": "case.template"}, output="out")
UNIT = {"a": (0, 1)}


def filled(content, *point, **named):
    Path("case.template").write_bytes(content)
    Command("echo 0", templates={"case.inp": "case.template"})(*point, **named)
    (file,) = KEPT.glob("*/case.inp")
    return file.read_bytes()


@pytest.mark.parametrize(
    ("encoding", "mark"),
    [("utf-8", ""), ("cp1252", ""), *((f"utf-{e}", "\ufeff") for e in ("8", "16-le", "16-be"))],
)
def test_a_template_keeps_all_but_its_placeholders(encoding, mark):
    rest = ' µF {b} {a*2} { a } ${a} {"a": {}} {a {0} %s \\1 \t\r\n\r\n \r\x1a'
    given = f"{mark}{{a}}{rest}{{{{a}}}} {{a:9.2g}}|{{k}}"
    wanted = f"{mark}-1.25e-07{rest}{{-1.25e-07}}  -1.2e-07|{{a}}"
    assert filled(given.encode(encoding), a=-1.25e-7, k="{a}") == wanted.encode(encoding)


def test_a_template_takes_all_the_numbers_of_a_point():
    assert filled(b"{x}\n[{x:.1f}] {x1}", np.array([2.0, 0.5])) == b"2 0.5\n[2.0,0.5] 0.5"


@pytest.mark.parametrize("workers", [None, 2])
def test_values_pass_through_files_and_the_users_own_stay(workers):
    mine = {"case.template": "{order}\n{größe}\n\n", "case.inp": "98", "out": "99"}
    for name, text in mine.items():
        write(name, text)
    bounds = {"größe": (0, 1), "order": Permutation(3)}
    options = {"optimizer": "random", "max_evals": 4, "batch": 2, "workers": workers}
    table = swarmkit.minimize(COPY, bounds, **options).evaluations
    assert table.fun.tolist() == table.x[:, 0].tolist()
    assert {name: Path(name).read_text() for name in mine} == mine
    kept = {file.read_text() for file in KEPT.glob("*/case.inp")}
    assert kept == {f"{b:.0f} {c:.0f} {d:.0f}\n{a}\n\n" for a, b, c, d in table.x.tolist()}


@pytest.mark.parametrize("folder", ["real", "inner", "outer", "links", "many", "new/deep"])
def test_no_link_leads_to_a_file_of_the_users_or_to_an_old_output(folder, monkeypatch, tmp_path):
    monkeypatch.setattr("swarmkit._problem.folder.MAX_ENTRIES", 16)
    write("case.template", "{a}")
    for place in ("real", "../far", "many"):
        for name in ("in", "out", "mesh", *map(str, range(20 * (place == "many")))):
            write(f"{place}/{name}", "99")
    Path("inner").symlink_to("real")
    Path("outer").symlink_to("../far")
    Path("links").mkdir()
    for name in ("in", "out", "mesh"):
        Path("links", name).symlink_to(tmp_path / "far" / name)
    files = {"templates": {f"{folder}/in": "case.template"}, "output": f"{folder}/out"}
    assert Command(f"cp {folder}/in {folder}/out", **files)(a=3) == 3
    with pytest.raises(CommandFailed, match=f"wrote no {folder}/out"):
        Command("true" if "new" in folder else f"cat {folder}/mesh", **files)(a=3)
    for place in ("real", "../far", "many"):
        assert {file.read_text() for file in Path(place).iterdir()} == {"99"}


def test_a_script_may_be_its_own_template_and_keeps_its_permissions():
    write("run", "#!/bin/sh\necho {a}").chmod(0o500)
    for name in ("run", "other"):
        command = Command(f"./{name}", templates={name: "run"})
        result = swarmkit.minimize(command, UNIT, max_evals=1)
        assert result.fun == result.x[0]
        assert [file.stat().st_mode & 0o777 for file in KEPT.glob(f"*/{name}")] == [0o700]


def test_an_output_without_a_value_is_a_failure():
    write("case.template", "{a}\ndiverged")
    with pytest.raises(CommandFailed, match=r"last line of out is 'diverged'.*its files are in"):
        COPY(a=1)


def test_a_program_that_reads_an_old_input_is_noticed():
    write("case.template", "{a}")
    write("case.inp", "7")
    slip = Command("cp case.inp out", templates={"case.in": "case.template"}, output="out")
    assert "gave the same value" in swarmkit.minimize(slip, UNIT, max_evals=2).message
    assert "gave the same value" not in swarmkit.minimize(COPY, UNIT, max_evals=2, seed=0).message


def test_an_edit_reaches_the_next_run_and_not_this_one():
    def edit(_):
        write("case.template", "{a}\n7")

    write("case.template", "{a}")
    options = {"optimizer": "pso(particles=2)", "max_evals": 6}
    assert swarmkit.minimize(COPY, UNIT, callback=edit, **options).evaluations.fun.max() <= 1
    assert swarmkit.minimize(COPY, UNIT, **options).fun == COPY(a=0) == 7


@pytest.mark.filterwarnings("ignore:There are too few seeds")
def test_a_changed_template_resumes_no_checkpoint_and_reuses_no_run():
    def resume():
        return swarmkit.minimize(COPY, UNIT, max_evals=2, checkpoint="run.npz").fun

    def made():
        cases = {"sim": Case(COPY, bounds=UNIT)}
        study = Study(cases, {"one": "random"}, seeds=1, max_evals=1)
        return study.run("results", workers=1, report=False).made

    write("case.template", "mesh 1\n{a}")
    assert (resume(), made(), made()) == (resume(), 1, 0)
    write("case.template", "mesh 2\n{a}")  # which leaves the values as they were
    with pytest.raises(SwarmkitError, match="template 1 differs"):
        resume()
    assert made() == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"templates": "case.template"}, "must be a dict"),
        ({"templates": {"in": "missing"}}, "Cannot read the template missing"),
        ({"templates": {"in": "."}}, "not a file"),
        ({"templates": {"in": "large"}}, "the limit is 20 bytes"),
        ({"templates": {"in": "typo"}}, r"add \{a\} to it or to a template"),
        ({"templates": {"in": "format"}}, r"Cannot fill in \{a:3q\} in format"),
        ({"templates": {"../in": "typo"}}, "own folder"),
        ({"templates": {"in": "typo"}, "output": "./in"}, "two uses"),
        ({"output": "/out"}, "own folder"),
        ({"output": ""}, "own folder"),
        ({"output": True}, "the name of a file"),
        ({"output": "named"}, "Write just named"),
    ],
)
def test_faulty_files_are_refused_before_any_evaluation(options, message, monkeypatch):
    monkeypatch.setattr(template, "MAX_TEMPLATE_BYTES", 20)
    for name, text in {"large": "{a}" * 7, "typo": "{A}", "format": "{a:3q}"}.items():
        write(name, text)
    words = ["echo", Path("named").absolute()]
    with pytest.raises(SwarmkitError, match=message):
        swarmkit.minimize(Command(words, **options), UNIT, max_evals=1, on_error="skip")
    assert not KEPT.exists()


def test_the_command_line_takes_templates_and_an_output(cli):
    write("a.template", "-{a}\n")
    write("b", "{b}\n")
    run = "run", "--command=sh -c 'paste a b > out'", "--template=a=a.template", "--template=b=b"
    run += "--output=out", "--bounds=a=1:2", "--bounds=b=3:4", "--objectives=2", "--max-evals=3"
    assert cli(*run, "--evaluations=all.csv").returncode == 0
    rows = np.loadtxt("all.csv", delimiter=",", skiprows=1, usecols=range(4))
    assert rows[:, 2:].tolist() == (rows[:, :2] * [-1, 1]).tolist()
    assert "two uses" in cli(*run, "--evaluations=a.template").stderr
    assert "two templates" in cli(*run, "--template=b=a.template").stderr
    assert "case.inp=case.template" in cli(*run, "--template=a.template").stderr
    assert "of a --command" in cli("run", "sphere", "--output=best.json").stderr


# The end


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def have_ended(ids):
    states = subprocess.run(["ps", "-o", "stat=", "-p", ",".join(ids)], capture_output=True)
    return all(state.startswith(b"Z") for state in states.stdout.split())


RUN = """
import concurrent.futures, signal, sys, swarmkit
signal.signal(signal.SIGINT, signal.default_int_handler)
with concurrent.futures.ThreadPoolExecutor(1) as pool:
    options = {"alone": {}, "thread": {"executor": pool}, "worker": {"workers": 1}}[sys.argv[1]]
    program = swarmkit.Command("sh sim.sh {x0}")
    swarmkit.minimize(program, (0, 1), optimizer="random", max_evals=1, **options)
"""


@pytest.mark.parametrize(
    ("how", "ending"),
    [("alone", "TERM"), ("alone", "KILL"), ("alone", "INT"), ("thread", "INT"), ("worker", "KILL")],
)
def test_a_program_and_its_children_end_with_their_run(tmp_path, how, ending):
    ids = tmp_path / "ids"
    write("sim.sh", f"trap '' TERM INT; sleep 100 & echo $$ $! > {ids}; wait")
    run = subprocess.Popen(
        [sys.executable, "-c", RUN, how], start_new_session=True, stderr=subprocess.DEVNULL
    )
    wait_until(lambda: ids.exists() and ids.read_text())
    send = os.killpg if ending == "INT" else os.kill  # a terminal signals the whole group
    send(run.pid, getattr(signal, f"SIG{ending}"))
    assert run.wait(60) != 0
    wait_until(lambda: have_ended(ids.read_text().split()))


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_program_ends_with_a_run_that_never_learnt_its_id(monkeypatch):
    start, programs = subprocess.Popen, []

    def interrupted(words, **options):
        if words[0] != "sleep":
            return start(words, **options)
        programs.append(start(words, **options))
        raise KeyboardInterrupt

    monkeypatch.setattr(subprocess, "Popen", interrupted)
    with pytest.raises(KeyboardInterrupt):
        Command("sleep 100")()
    assert programs[0].wait(60) == -signal.SIGTERM


def test_what_a_program_leaves_running_ends_with_it():
    left = Command(["sh", "-c", "sleep 100 & echo $!"])()
    wait_until(lambda: have_ended([f"{left:.0f}"]))


def test_a_timeout_ends_a_process_that_has_left_its_parent(tmp_path):
    ids = tmp_path / "ids"
    write("sim.sh", f"(sleep 100 & echo $! > {ids}); sleep 100")
    options = {"max_evals": 1, "workers": 2, "timeout": 2, "on_error": "skip"}
    assert swarmkit.minimize(Command("sh sim.sh {x0}"), (0, 1), **options).nfail == 1
    wait_until(lambda: have_ended(ids.read_text().split()))
    assert len(list(KEPT.glob(f"*/{COMMAND_FILE}"))) == 1
    wait_until(lambda: not subprocess.run(["find", KEPT, "-type", "l"], capture_output=True).stdout)
