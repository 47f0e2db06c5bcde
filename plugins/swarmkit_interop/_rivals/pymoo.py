"""pymoo's algorithms, for one objective or several."""

import copy
import inspect
import math
import pkgutil
from typing import Any

import attrs
from attrs.validators import ge, optional

import swarmkit
from swarmkit import Array
from swarmkit_interop._rivals.rival import Rival, Task

_FOR_ONE = {
    "de": "de:DE",
    "es": "es:ES",
    "g3pcx": "g3pcx:G3PCX",
    "ga": "ga:GA",
    "isres": "isres:ISRES",
    "pso": "pso:PSO",
    "sres": "sres:SRES",
}
_FOR_SEVERAL = {
    "agemoea": "age:AGEMOEA",
    "cmopso": "cmopso:CMOPSO",
    "ctaea": "ctaea:CTAEA",
    "gde3": "gde3:GDE3",
    "moead": "moead:MOEAD",
    "mopsocd": "mopso_cd:MOPSO_CD",
    "nsga2": "nsga2:NSGA2",
    "nsga3": "nsga3:NSGA3",
    "smsemoa": "sms:SMSEMOA",
    "spea2": "spea2:SPEA2",
    "unsga3": "unsga3:UNSGA3",
}
_WITHOUT_CONSTRAINTS = {"moead"}
_USUAL_POPULATION = 100


def _known(name: str | None) -> str | None:
    """Let "NSGA2" and "sms-emoa" stand for "nsga2" and "smsemoa"."""
    if name is None:
        return None
    plain = str(name).lower().replace("-", "").replace("_", "")
    if plain not in _FOR_ONE | _FOR_SEVERAL:
        raise swarmkit.unknown_name("algorithm of pymoo:", name, _FOR_ONE | _FOR_SEVERAL)
    return plain


@attrs.frozen
class Pymoo(Rival):
    """An algorithm of the library pymoo, with its own default settings.

    It gets the total violation as its one constraint, which is what pymoo ranks points by.

    Attributes:
        algorithm: By default "ga", or "nsga2" for several objectives.
        pop_size: The population or, where it follows reference directions, the most of those.

    >>> import swarmkit
    >>> swarmkit.minimize("sphere(dim=2)", optimizer="pymoo(algorithm=de)", max_evals=150).nfev
    150
    """

    algorithm: str | None = attrs.field(default=None, converter=_known)
    pop_size: int | None = attrs.field(default=None, validator=optional(ge(5)))

    _package = "pymoo"

    @property
    def capabilities(self) -> frozenset[str]:  # type: ignore[override]
        able = {"real", "integer", "choice"}
        if self.algorithm not in _FOR_SEVERAL:
            able.add("single-objective")
        if self.algorithm not in _FOR_ONE:
            able.add("multi-objective")
        if self.algorithm not in _WITHOUT_CONSTRAINTS:
            able.add("constraints")
        return frozenset(able)

    def points_per_epoch(self, dim: int) -> int:
        return self.pop_size or _USUAL_POPULATION

    def solve(self, task: Task) -> None:
        from pymoo.core.problem import Problem
        from pymoo.core.termination import NoTermination

        class Posed(Problem):  # type: ignore[misc]
            def _evaluate(self, x: Array, out: dict[str, Array]) -> None:
                values = task.evaluate(x)
                out["F"] = values[:, :-1]
                if task.constrained:
                    out["G"] = values[:, -1:]

        dim, constraints = len(task.lower), int(task.constrained)
        problem = Posed(dim, task.objectives, constraints, xl=task.lower, xu=task.upper)
        algorithm = self._built(task)
        algorithm.setup(problem, seed=task.seed, termination=NoTermination())
        first = algorithm.ask()
        if task.x0 is not None:
            first[0].X = task.x0
        algorithm.tell(algorithm.evaluator.eval(problem, first))
        algorithm.run()

    def _built(self, task: Task) -> Any:
        if task.objectives == 1:
            path = f"soo.nonconvex.{_FOR_ONE[self.algorithm or 'ga']}"
        else:
            path = f"moo.{_FOR_SEVERAL[self.algorithm or 'nsga2']}"
        cls = pkgutil.resolve_name(f"pymoo.algorithms.{path}")
        options = {} if self.pop_size is None else {"pop_size": self.pop_size}
        if "ref_dirs" in inspect.signature(cls).parameters:
            options = {"ref_dirs": _directions(task.objectives, self.pop_size or _USUAL_POPULATION)}
        # Its default operators are shared objects, and some of them keep state.
        return copy.deepcopy(cls(**options))


def _directions(objectives: int, most: int) -> Any:
    """Return the finest of Das and Dennis's lattices that has no more directions than that."""
    from pymoo.util.ref_dirs import get_reference_directions

    parts = 1
    while math.comb(parts + objectives, objectives - 1) <= most:
        parts += 1
    return get_reference_directions("das-dennis", objectives, n_partitions=parts)
