"""Study files: what they may say, how they may be saved, and what is refused before any run."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmkit import SwarmkitError, problem
from swarmkit.study import Case, Study, Variant, compare
from swarmkit.study._design.design import make_design

STUDIES = Path(__file__).parents[3] / "docs" / "studies"
GOOD = """\
problems = ["sphere(dim=2)"]
seeds = 3
max_evals = 40

[variants."απλό"]
optimizer = "pso"
"""


def manifest(tmp_path, text):
    file = tmp_path / "study.toml"
    file.write_bytes(text if isinstance(text, bytes) else text.encode())
    return make_design(Study.read(file)).manifest


@pytest.mark.parametrize(
    "saved",
    [
        GOOD.encode("utf-8-sig"),
        GOOD.encode("utf-16"),
        GOOD.replace("\n", "\r\n"),
        GOOD.replace("\n", "\r"),
        GOOD.replace("\n", "  \n\t").rstrip(),
        GOOD.replace("seeds", "Seeds").replace("variants", "VARIANTS"),
        GOOD.replace("max_evals", "max-evals"),
        GOOD.replace("seeds = 3", "seeds = [0, 1, 2]"),
        GOOD.replace('["sphere(dim=2)"]', '"sphere(dim=2)"'),
        GOOD.replace('[variants."απλό"]\noptimizer', 'variants."απλό"'),
    ],
)
def test_other_ways_to_save_a_file_mean_the_same(tmp_path, saved):
    assert manifest(tmp_path, saved) == manifest(tmp_path, GOOD)


def test_grids_name_their_combinations(tmp_path):
    found = manifest(
        tmp_path,
        """
        baseline = "A(N=5,hook=none)"
        [problems."ball {dim}"]
        problem = "sphere(dim={dim}, shift={shift})"
        grid = { dim = [2, 3], shift = [true] }
        target = 0.5
        reference = 7
        [variants.a]
        optimizer = "pso(particles={n})"
        hooks = ["{hook}"]
        grid = { n = [5, 6], hook = ["", "elitism"] }
        """,
    )
    assert [(each.name, each.target) for each in found.problems] == [
        ("ball 2", 0.5),
        ("ball 3", 0.5),
    ]
    assert found.problems[1].spec.startswith("sphere(dim=3, shift=true, ")
    assert found.problems[1].reference == {"fun": 7}
    assert [(each.name, each.hooks) for each in found.variants] == [
        ("a(n=5, hook=none)", []),
        ("a(n=5, hook=elitism)", ["elitism"]),
        ("a(n=6, hook=none)", []),
        ("a(n=6, hook=elitism)", ["elitism"]),
    ]
    assert found.baseline == "a(n=5, hook=none)"


@pytest.mark.parametrize(
    ("name", "optimizer"),
    [
        ("clpso", "clpso"),
        ("CMA-ES", "cmaes"),
        ("de(population=9)", "de(population=9)"),
        ("plain", "adpso"),
        ("adpso, slowed", "adpso"),
    ],
)
def test_a_variant_without_an_optimizer_runs_the_one_that_it_is_named_after(
    tmp_path, name, optimizer
):
    variants = f'[variants."{name}"]\n[variants.stated]\noptimizer = "{optimizer}"'
    ((bare, stated),) = manifest(tmp_path, f'problems = "sphere"\n{variants}').keys
    assert bare == stated


def test_the_same_holds_in_python_with_hooks_and_a_stated_optimiser_wins():
    variants = {
        "spso": Variant(hooks=["elitism"]),
        "a": Variant("spso", ["elitism"]),
        "de": Variant("adpso"),
        "random-informants": Variant(hooks=["random-informants"]),
        "b": Variant("adpso", ["random-informants"]),
        "c": "adpso",
    }
    (keys,) = make_design(Study("sphere", variants)).manifest.keys
    assert keys[:1] + keys[2:4] == [keys[1], keys[5], keys[4]]


def test_a_reference_may_be_a_point():
    def reference(problem, given):
        study = Study(Case(problem, reference=given), {"a": "pso"})
        return make_design(study).manifest.problems[0].reference

    assert reference("sphere(dim=2)", [3, 4]) == {"fun": 25, "fun.std": 0}
    assert reference("sphere(dim=2, shift=true)", "optimum_x") == {"fun": 0, "fun.std": 0}
    assert 0.5 < reference("arg(forces=paper)", "manual")["chunk_f1"] < 1


def test_a_reference_may_be_the_optimum_as_a_paper_rounds_it():
    case = Case("pressure-vessel", reference=float(f"{problem('pressure-vessel').optimum:.6g}"))
    (entry,) = make_design(Study(case, {"a": "pso"})).manifest.problems
    assert entry.reference["fun"] < entry.optimum - 1e-3


HUNDRED = list(range(1, 101))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seeds", "seed", "Did you mean 'seeds'"),
        ("seeds = 3", "seeds = 3\nSEEDS = 4", "given twice"),
        ("seeds = 3", "seeds = 0", "at least 1"),
        ("seeds = 3", "seeds = []", "empty"),
        ("seeds = 3", "seeds = [1, 1]", "seed 1 is listed twice"),
        ("seeds = 3", 'seeds = "30"', "a count or a list"),
        ("seeds = 3", "seeds = [1e30]", "too large"),
        ("seeds = 3", "seeds = 1e12", "limit is 1,000,000"),
        ("seeds = 3", "seeds = " + "9" * 5000, "not valid TOML"),
        ("seeds = 3", "epochs = -1", "epochs must be"),
        ("seeds = 3", "evals_per_dim = 5", "max_evals or evals_per_dim, not both"),
        ("max_evals = 40", "evals_per_dim = 0", "at least 1"),
        ("max_evals = 40", "evals_per_dim = 1e10", "limit is 1,000,000,000"),
        ("seeds = 3", "error_floor = -1", "error_floor must be"),
        ("seeds = 3", "correction = 'problems'", "Did you mean 'problem'"),
        ("seeds = 3", "candidate = 'idea'", "Unknown candidate 'idea'"),
        ('"sphere(dim=2)"', '"classic(size=2)"', "Unknown option of classic"),
        ('"sphere(dim=2)"', '{ problem = "classic", reference = 1 }', "One reference cannot"),
        ("seeds = 3", "alpha = 5", "alpha must be"),
        ("seeds = 3", "target = nan", "target must be"),
        ("seeds = 3", "alpha = " + "9" * 400, "too large"),
        ("seeds = 3", "title = [0x" + "f" * 5000 + "]", "too large"),
        ("seeds = 3", "traces = 'no'", "true or false"),
        ("seeds = 3", "traces = False", "lower case"),
        ("seeds = 3", "better = { f1 = 'up' }", '"higher" or "lower"'),
        ("seeds = 3", "baseline = 'απλο'", "Did you mean 'απλό'"),
        ("seeds = 3", "plugins = ['absent.py']", "Cannot read .*absent.py"),
        ("seeds = 3", "plugins = [3]", "list of Python files"),
        ("seeds = 3", 'plugins = ["C:\\Users\\idea.py"]', "single quotes"),
        ("seeds = 3", "seeds\u00a0= 3", "no-break space"),
        ("seeds = 3", "seeds = " + "[" * 5000, "nested too deeply"),
        ("seeds = 3", "#" * 1_000_001, "limit is 1 MB"),
        ('"απλό"', "απλό", "accents in quotes"),
        ('"απλό"', "my idea", "accents in quotes"),
        ('"pso"', "“pso”", "straight quotes"),
        ('"pso"', "pso", "line 6.*The line is: optimizer = pso"),
        ('"pso"', '"psoo"', "variant 'απλό': Unknown optimizer 'psoo'"),
        ('"pso"', '"pso"\nepochs = 5', "Move it above"),
        ('"pso"', '"pso"\nhook = "elitism"', "Did you mean 'hooks'"),
        ('"pso"', '"cmaes"\nhooks = ["limit-speed"]', "adpso"),
        ('"pso"', '"pso(particles={n})"', r"\{n\} has no values"),
        ('"pso"', '"pso"\ngrid = { n = [1] }', r"no spec has \{n\}"),
        ('"pso"', '"pso(particles={n})"\ngrid = { n = 4 }', "must be a list"),
        ('"pso"', '"pso(particles={n})"\ngrid = { n = [] }', "no values"),
        ('"pso"', '"pso(particles={n})"\ngrid = { n = [4, 4] }', "two variants called"),
        ('"pso"', '"pso(particles={n})"\ngrid = { n = [4, 0] }', r"n=0\)': .*particles"),
        ('"pso"', f'"pso"\ngrid = {{ a = {HUNDRED}, b = {HUNDRED} }}', "limit is 1,000 comb"),
        ('"απλό"]\noptimizer = "pso"', "clspo]", "suggests clpso, but it has no optimizer"),
        ('"απλό"]\noptimizer = "pso"', "de-tuned]", "suggests de, but"),
        ('"απλό"]\noptimizer = "pso"', "elitism]", "a hook's name, but no hooks"),
        ('"sphere(dim=2)"', '{ problem = "welded-beam", reference = 0.01 }', "below its optimum"),
        ('"sphere(dim=2)"', '{ problem = "sphere", reference.error = -1 }', "below its optimum"),
        ('["sphere(dim=2)"]', '"welded-beam"\ntarget = 1e-8', "target is 1e-08, which is below"),
        ('"sphere(dim=2)"', "", "has no problems"),
        ('"sphere(dim=2)"', '"sphere", "sphere"', "two problems called"),
        ('"sphere(dim=2)"', '"arg(train=absent.txt)"', "Cannot read .*absent.txt"),
        ('"sphere(dim=2)"', '"arg(train=study.toml)"', "study.toml"),
        ('"sphere(dim=2)"', "{ target = 1 }", "needs a spec"),
        ('"sphere(dim=2)"', '{ problem = "sphere", reference = "best" }', "no point called"),
        ('[variants."απλό"]\noptimizer = "pso"', "", "has no variants"),
        ('[variants."απλό"]', "[[variants]]", "must map names"),
    ],
    ids=lambda text: text[:30],
)
def test_a_fault_is_named_and_nothing_is_written(tmp_path, old, new, message):
    (tmp_path / "study.toml").write_text(GOOD.replace(old, new), "utf-8")
    with pytest.raises(SwarmkitError, match=message):
        Study.read(tmp_path / "study.toml").run(tmp_path / "out", workers=1)
    assert not (tmp_path / "out").exists()


def test_too_many_runs_are_refused():
    variant = Variant("pso(particles={n})", grid={"n": range(1, 1001)})
    with pytest.raises(SwarmkitError, match="1,000 variants × 1,001 seeds is too much"):
        make_design(Study("sphere", {"a": variant}, seeds=1001))


def test_compare_needs_something_to_compare(tmp_path):
    with pytest.raises(SwarmkitError, match="nothing to compare"):
        compare("sphere", out=tmp_path)
    with pytest.raises(SwarmkitError, match="Did you mean 'epochs'"):
        compare("sphere", "elitism", out=tmp_path, max_epochs=5)


ANYTHING = st.recursive(
    st.booleans() | st.integers(-2, 9) | st.floats(-1e3, 1e3) | st.dates() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)
FIELDS = ["problems", "variants", "seeds", "epochs", "baseline", "target", "better", "plugins"]


@given(st.dictionaries(st.sampled_from(FIELDS), ANYTHING, min_size=1, max_size=1), ANYTHING)
def test_any_value_is_taken_or_refused_cleanly(fields, value):
    studies = [
        Study(**{"problems": "sphere", "variants": {"a": "pso"}} | fields),
        Study(Case("sphere(dim=1)", reference=value), {"a": "pso"}),
        Study("sphere", {"a": Variant("pso(particles={n})", grid={"n": value})}),
    ]
    for study in studies:
        try:
            assert make_design(study).manifest.size > 0
        except SwarmkitError:
            continue


@pytest.mark.parametrize("file", sorted(STUDIES.glob("*.toml")), ids=lambda file: file.name)
def test_the_manuals_study_files_are_sound(file, tmp_path, request):
    text = file.read_text("utf-8")
    if "=data/" in text:
        (tmp_path / "data").symlink_to(request.getfixturevalue("data"))
        # Any corpus will do for the check, and these are the quickest to read.
        text = text.replace("conll2000/train.txt", "ud-greek/el_gud-ud-test.conllu")
        text = text.replace("test=data/conll2000/test.txt,", "")
    size = manifest(tmp_path, text).size
    small = {
        "optimizers": 100,
        "arg-defaults": 80,
        "velocity-claims": 200,
        "limited-data-claims": 160,
    }
    assert size == small[file.stem] if file.stem in small else size >= 240


def test_a_candidate_that_comes_first_is_not_its_own_baseline():
    variants = {"idea": "pso", "plain": "adpso", "rival": "de"}
    assert make_design(Study("sphere", variants, candidate="idea")).manifest.baseline == "plain"
    with pytest.raises(SwarmkitError, match="needs another variant as baseline"):
        make_design(Study("sphere", variants, candidate="idea", baseline="idea"))


def test_hooks_without_an_optimiser_are_refused(tmp_path):
    with pytest.raises(SwarmkitError, match="need an optimiser"):
        compare("sphere", "elitism", optimizer=[], rivals=["pso", "de"], out=tmp_path)


def test_iterators_serve_as_often_as_lists(project):
    options = {"optimizer": ["pso", "adpso"], "epochs": 0, "workers": 1, "report": False}
    plugins = project.folder.glob("*.py")
    assert compare("sphere", "damping", out="out", seeds=1, plugins=plugins, **options).made == 4
    study = Study(iter(["sphere"]), {"a": "pso"}, seeds=iter([3, 5]))
    assert make_design(study).manifest.size == make_design(study).manifest.size == 2
