"""What an object keeps out of sight reaches none of a study's files, and the rest stays legible."""

import dataclasses
import functools
from pathlib import Path

import attrs
import pytest

import swarmkit
from swarmkit.study import Case, Results, Study, Variant, compare

TOKEN = "xyzzy12345"


class Flat(swarmkit.Problem):
    space = swarmkit.Space([(0, 1)])

    def evaluate(self, x):
        return x[:, 0]


class Client:
    def __init__(self, key, retries=3):
        self.headers, self.retries = {"key": key}, retries

    def __call__(self, x):
        raise ConnectionError(f"no answer from /solve?key={self.headers['key']}")


@dataclasses.dataclass
class Hidden(Flat):
    key: str = dataclasses.field(repr=False)
    region: str = "northern"


@attrs.frozen
class Holder(Flat):
    held: object


@attrs.frozen
class Starred(Flat):
    key: str = attrs.field(repr=lambda _: "***")


@dataclasses.dataclass(repr=False)
class Discreet(Flat):
    key: str


class Notify(swarmkit.Hook):
    def __init__(self, key, every=0.5):
        self.key, self.every = key, every

    def end_epoch(self, run): ...


def leaks(secret=TOKEN):
    files = [file for file in Path("out").rglob("*") if file.is_file()]
    return [file for file in files if secret in file.name or secret.encode() in file.read_bytes()]


@pytest.mark.filterwarnings("ignore:.* runs failed")
def test_no_file_has_a_token_wherever_it_is_held(project):
    def priced(x, key):
        raise PermissionError(key)

    problems = [
        Hidden(TOKEN),
        Holder([Hidden(TOKEN)]),
        Holder(Client(TOKEN)),
        Holder(functools.partial(priced, key=TOKEN)),
        Starred(TOKEN),
        Discreet(TOKEN),
        Case(Client(TOKEN), (0, 1)),
        Case(functools.partial(priced, key=TOKEN), (0, 1)),
    ]
    options = {"seeds": 1, "max_evals": 2, "workers": 1, "report": False}
    results = compare(problems, Notify(TOKEN), optimizer="random", out="out", **options)
    assert (len(results.failures), leaks()) == (4, [])
    stored = Path("out/study.sqlite").read_bytes()
    for legible in (b'region=\\"northern', b"retries=3", b"every=0.5", b"/solve?key=<"):
        assert legible in stored


PLUGIN = """
import attrs, swarmkit

@attrs.frozen
class Service(swarmkit.Problem):
    key: str = attrs.field(repr=False)
    dim: int = 1
    space = swarmkit.Space([(0, 1)])

    def evaluate(self, x):
        return x[:, 0]

@attrs.frozen
class Notify(swarmkit.Hook):
    key: int = attrs.field(repr=False)

    def end_epoch(self, run): ...

@swarmkit.hookimpl
def swarmkit_register(registry):
    registry.add_problem("service", Service)
    registry.add_hook("notify", Notify)
"""


def test_nor_has_a_name_that_is_made_from_a_spec(project):
    Path("service.py").write_text(PLUGIN)
    variants = {"told": Variant("random", ["notify(key={k})"], grid={"k": [987654321]})}
    problem = f"service(key='{TOKEN}', dim=1)"
    Study(problem, variants, seeds=1, max_evals=2, plugins="service.py").run("out", workers=1)
    assert leaks() == leaks("987654321") == []
    assert Results.read("out").runs[0].problem.endswith(">, dim=1)")


def test_runs_with_another_hidden_value_are_others(project):
    studies = [Study({"p": Hidden(key)}, {"a": "random"}, seeds=1, max_evals=2) for key in "aab"]
    assert [each.run("out", workers=1, report=False).made for each in studies] == [1, 0, 1]


def test_no_file_tells_where_the_study_lies(project):
    Path("other").mkdir()
    Path("other/number.txt").write_text("2")
    project.edit("study.toml", "rastrigin(dim=3, shift=true)", "near(file=other/number.txt)")
    project.edit("study.toml", "seeds = 7\nepochs = 12", "seeds = 1\nepochs = 0")
    manifest = project.run()._data.manifest
    assert leaks(str(project.folder.parent)) == []
    assert {"idea.py", "other/number.txt"} < manifest.sources.keys()
    assert manifest.problems[0].spec == 'near(file="other/number.txt")'
