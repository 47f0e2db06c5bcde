"""A result depends on its seed and settings, and on nothing else."""

import attrs
import numpy as np
import pytest

import swarmkit
import swarmkit_pso
from swarmkit.testing._trial import same


def assert_batch_equals_alone(problem, seeds=range(3), **options):
    solve = swarmkit.pareto if "objectives" in options else swarmkit.minimize
    batch = swarmkit.repeat(problem, seeds=seeds, **options)
    assert [result.seed for result in batch] == list(seeds)
    for result in batch:
        assert same(result, solve(problem, seed=result.seed, **options))
    return batch


@pytest.mark.parametrize("particles", [7, 25])
def test_alone_and_in_a_batch(any_problem, particles):
    problem = swarmkit.problem(any_problem)
    if hasattr(problem, "sentences"):
        problem = attrs.evolve(problem, sentences=12)
    if hasattr(problem, "rotate"):
        problem = attrs.evolve(problem, dim=5, shift=True, rotate=True)
    presets, options = ["pso(", "spso(every=4, ", "adpso("], {"max_evals": 5 * particles + 43}
    if hasattr(problem, "objectives"):
        presets, options["objectives"] = ["mopso("], problem.objectives
    for preset in presets:
        optimizer = f"{preset}particles={particles})"
        assert_batch_equals_alone(problem, range(2), optimizer=optimizer, **options)


@pytest.mark.parametrize("particles", [7, 25])
@pytest.mark.parametrize("preset", ["pso", "spso", "adpso"])
@pytest.mark.parametrize("limit", [{"patience": 12}, {"target": 0.02}])
def test_runs_that_stop_at_different_times(preset, particles, limit):
    batch = assert_batch_equals_alone(
        "noisy-quartic(dim=4, rotate=true)",
        range(5),
        optimizer=f"{preset}(particles={particles})",
        max_evals=2500,
        **limit,
    )
    assert len({result.nit for result in batch}) > 1


@pytest.mark.parametrize("option", ["topology=grid", "topology=fully-informed", "walls=redraw"])
def test_the_swarms_options_keep_the_rule(option):
    assert_batch_equals_alone("rastrigin(dim=9)", optimizer=f"adpso({option})", max_evals=900)


def test_seed_zero_is_a_seed_and_components_can_be_reused():
    options = {"optimizer": swarmkit_pso.Pso(), "hooks": [swarmkit_pso.VelocityNoise()]}
    first, second, other = (
        swarmkit.minimize("noisy-quartic", seed=seed, max_epochs=20, **options)
        for seed in (0, 0, 1)
    )
    assert same(first, second)
    assert not same(first, other)


def test_a_drawn_seed_is_reported():
    first, second = (swarmkit.minimize("sphere", max_evals=99) for _ in range(2))
    assert first.seed != second.seed
    assert same(first, swarmkit.minimize("sphere", max_evals=99, seed=first.seed))


def test_numpys_global_generator_is_untouched(any_run):
    before = repr(np.random.get_state())  # noqa: NPY002
    swarmkit.minimize("noisy-quartic(dim=3)", **any_run)
    assert repr(np.random.get_state()) == before  # noqa: NPY002


@attrs.frozen
class Draw(swarmkit.Hook):
    name: str

    def end_epoch(self, run):
        run.record(self.name, run.random(self).uniform())


def test_a_hooks_numbers_leave_the_others_alone():
    options = {"optimizer": "adpso", "max_epochs": 30, "seed": 0}
    drawing = swarmkit.minimize("rastrigin", hooks=[Draw("a")], **options)
    assert same(attrs.evolve(drawing, traces={}), swarmkit.minimize("rastrigin", **options))
    more = swarmkit.minimize("rastrigin", hooks=["velocity-noise", Draw("a"), Draw("b")], **options)
    assert np.array_equal(more.traces["a"], drawing.traces["a"])
    assert not np.array_equal(more.traces["a"], more.traces["b"])
