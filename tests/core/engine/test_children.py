"""Optimisers that run other optimisers."""

import attrs
import numpy as np
import pytest

import swarmkit
import swarmkit.testing
from swarmkit import Algorithm, StopReason, SwarmkitError
from swarmkit.testing._trial import same
from swarmkit_evolution import Cmaes, Portfolio
from swarmkit_pso import Pso, SwarmHook

PROBLEM = "rastrigin(dim=4, shift=true)"


@attrs.frozen
class Climb(swarmkit.Optimizer):
    """A stranger's optimiser, which leans on its run's best point."""

    epochs: int = 10**9

    def step(self, run):
        sigma = run.state(self, "sigma", 0.3)
        steps = run.random(self).normal((7, run.space.dim)) * run.space.width
        before = run.best.copy()
        run.evaluate(run.best_x[:, None] + sigma[:, None, None] * steps)
        sigma *= np.where(run.best < before, 1.3, 0.8)
        if run.epoch == self.epochs:
            run.stop()


@attrs.frozen
class Report(swarmkit.Hook):
    def end_epoch(self, run):
        run.record("state", np.column_stack([run.nfev, run.best.value, run.progress]))


@attrs.frozen
class Freeze(SwarmHook):
    def adjust_velocity(self, run, swarm):
        swarm.velocity = 0


def reports(members, **options):
    """Return a portfolio's result, and each member's evaluations, best value and progress."""
    portfolio = Portfolio([Algorithm(member, [Report()]) for member in members])
    result = swarmkit.minimize(PROBLEM, optimizer=portfolio, **{"seed": 0} | options)
    traces = (result.traces[f"{place}/state"] for place in range(len(members)))
    return result, [trace[~np.isnan(trace[:, 0])] for trace in traces]


def test_equal_members_search_apart_on_equal_shares():
    result, (first, second) = reports([Climb()] * 2, max_evals=300)
    assert first[-1, [0, 2]].tolist() == second[-1, [0, 2]].tolist() == [150, 1]
    assert not set(first[:, 1]) & set(second[:, 1])
    assert (result.nfev, result.fun) == (300, min(first[-1, 1], second[-1, 1]))


def test_a_member_does_not_notice_its_neighbours():
    beside_de, beside_pso = (reports(["adpso", other], max_evals=900)[1] for other in ("de", "pso"))
    assert np.array_equal(beside_de[0], beside_pso[0])


def test_what_an_ended_member_leaves_goes_to_the_others():
    result, (short, long) = reports([Climb(epochs=2), "cmaes"], max_evals=500)
    assert (short[-1, 0], long[-1, 0], result.reason) == (21, 479, StopReason.MAX_EVALS)


def test_the_portfolio_ends_with_its_last_member():
    result, _ = reports([Climb(epochs=2), Climb(epochs=4)])
    assert (result.nfev, result.message) == (56, "Every member of the portfolio has ended.")


def test_a_larger_budget_is_shared_again(tmp_path):
    for budget in (150, 900):
        _, members = reports([Climb(), "de", "pso"], max_evals=budget, checkpoint=tmp_path / "run")
    assert [member[-1, 0] for member in members] == pytest.approx([300] * 3, abs=20)


def test_a_guess_is_every_members_best():
    _, members = reports([Climb(), "de"], max_evals=99, x0=swarmkit.problem(PROBLEM).optimum_x)
    assert [member[-1, 1] for member in members] == [0, 0]


def test_a_hook_acts_on_its_own_member_alone(recorded):
    f = recorded()
    portfolio = Portfolio([Algorithm(Pso(), [Freeze()]), Pso()])
    swarmkit.minimize(f, [(-5, 5)] * 2, optimizer=portfolio, max_evals=200, seed=0)
    assert len(set(f.values)) == 20 + 100


def test_a_portfolio_of_anything_conforms():
    nested = Portfolio(["auto", Algorithm("spso(every=3)", [Freeze()])])
    swarmkit.testing.check(Portfolio([Climb(), Climb(epochs=9), "adpso", nested]))


def test_hooks_of_the_portfolio_reach_every_member(recorded):
    class Pin(swarmkit.Hook):
        def repair(self, run, points):
            points[..., 0] = 1

    f, hooks = recorded(), [Pin(), "powell(every=5)", "restart(patience=3)"]
    swarmkit.minimize(f, [(-5, 5)] * 2, optimizer="portfolio", hooks=hooks, max_evals=900, seed=0)
    assert [point[0] for point in f.points] == [1] * 900


def test_a_member_of_other_settings_does_not_resume(tmp_path):
    options = {"max_evals": 50, "checkpoint": tmp_path / "run.npz"}
    swarmkit.minimize(PROBLEM, optimizer="portfolio(members=[de, adpso])", **options)
    with pytest.raises(SwarmkitError, match=r"member 2's hooks\[2\].fraction"):
        swarmkit.minimize(
            PROBLEM, optimizer="portfolio(members=[de, adpso(fraction=1)])", **options
        )


@attrs.frozen
class InTurn(swarmkit.Optimizer):
    """Begins a new child every three epochs, in all the runs of a batch at once."""

    member: Algorithm

    def step(self, run):
        run.child(self, run.epoch // 3, self.member, max_epochs=1).advance()


def test_children_step_together_in_a_batch():
    options = {"optimizer": InTurn(Algorithm("adpso")), "max_epochs": 8}
    together = swarmkit.repeat(PROBLEM, seeds=3, **options)
    assert all(
        same(each, swarmkit.minimize(PROBLEM, seed=each.seed, **options)) for each in together
    )
    assert (np.diff(together[0].history_nfev)[1::3] == 0).all()
    with pytest.raises(SwarmkitError, match="must set lockstep = False"):
        swarmkit.repeat(PROBLEM, seeds=3, optimizer=InTurn(Algorithm(Cmaes())))


@pytest.mark.parametrize(("limit", "step"), [("max_evals", 20), ("max_epochs", 1)])
def test_a_larger_limit_lets_the_child_of_every_run_go_on(limit, step):
    class Instalments(swarmkit.Optimizer):
        def step(self, run):
            for _ in range(3):
                run.child(self, 0, Pso(), **{limit: step * (run.epoch + 1)}).advance()

    options = {"optimizer": Instalments(), "max_epochs": 4}
    for result in swarmkit.repeat(PROBLEM, seeds=3, **options):
        assert result.nfev >= 100
        assert same(result, swarmkit.minimize(PROBLEM, seed=result.seed, **options))
