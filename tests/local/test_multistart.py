"""An optimiser of one's own, made from a search."""

import attrs
import pytest

import swarmkit
from swarmkit_local import CoordinateSearch
from swarmkit_local.searches import Box, Multistart, Sweep


@attrs.frozen
class Unannotated(Multistart):
    def begin(self, run, box, rng, start):
        return CoordinateSearch(10).begin(run, box, rng, start)


@attrs.frozen
class Annotated(Unannotated):
    def begin(self, run, box, rng, start) -> Sweep:
        return super().begin(run, box, rng, start)


@attrs.frozen
class WithStateClass(Unannotated):
    @attrs.define
    class State:
        box: Box
        search: Sweep

    state_class = State


@attrs.frozen
class Inheriting(CoordinateSearch):
    def begin(self, run, box, rng, start):
        return CoordinateSearch(10).begin(run, box, rng, start)


@pytest.mark.parametrize("optimizer", [Annotated(), WithStateClass(), Inheriting()])
def test_it_resumes_in_the_middle_of_a_search(optimizer, tmp_path):
    def run(**options):
        return swarmkit.minimize("rastrigin(dim=3)", optimizer=optimizer, seed=0, **options)

    run(max_epochs=1, checkpoint=tmp_path / "run")
    resumed = run(max_epochs=5, checkpoint=tmp_path / "run")
    assert resumed.history.tolist() == run(max_epochs=5).history.tolist()


def test_one_whose_search_could_not_be_rebuilt_is_refused():
    with pytest.raises(swarmkit.SwarmkitError, match=r"Annotate Unannotated\.begin"):
        swarmkit.minimize("sphere(dim=2)", optimizer=Unannotated())
