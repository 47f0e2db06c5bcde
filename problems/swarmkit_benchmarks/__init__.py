"""Standard test functions, used by name: `swarmkit.problem("rastrigin(dim=30, shift=true)")`."""

import swarmkit
from swarmkit_benchmarks._benchmark import Benchmark
from swarmkit_benchmarks._constrained_fronts import CONSTRAINED, constrained_fronts
from swarmkit_benchmarks._designs import PressureVessel, TensionSpring, WeldedBeam
from swarmkit_benchmarks._functions import (
    FUNCTIONS,
    Ackley,
    Griewank,
    NoisyQuartic,
    NoncontinuousRastrigin,
    Penalized,
    Quadric,
    Rastrigin,
    Rosenbrock,
    Schwefel,
    Schwefel222,
    Sphere,
    Step,
    classic,
)
from swarmkit_benchmarks._libraries import Bbob, Cec, bbob_suite, cec2017, cec2022
from swarmkit_benchmarks._scalable_fronts import DTLZ, ZDT, dtlz, zdt

__all__ = [
    "Ackley",
    "Bbob",
    "Benchmark",
    "Cec",
    "Griewank",
    "NoisyQuartic",
    "NoncontinuousRastrigin",
    "Penalized",
    "PressureVessel",
    "Quadric",
    "Rastrigin",
    "Rosenbrock",
    "Schwefel",
    "Schwefel222",
    "Sphere",
    "Step",
    "TensionSpring",
    "WeldedBeam",
]


@swarmkit.hookimpl
def swarmkit_register(registry: swarmkit.Registry) -> None:
    for problems in (FUNCTIONS, ZDT, DTLZ, CONSTRAINED):
        for name, problem in problems.items():
            registry.add_problem(name, problem)
    registry.add_problem("bbob", Bbob)
    registry.add_problem("cec", Cec)
    registry.add_problem("pressure-vessel", PressureVessel)
    registry.add_problem("tension-spring", TensionSpring)
    registry.add_problem("welded-beam", WeldedBeam)
    registry.add_suite("zdt", zdt)
    registry.add_suite("dtlz", dtlz)
    registry.add_suite("constrained-fronts", constrained_fronts)
    registry.add_suite("classic", classic)
    registry.add_suite("bbob-suite", bbob_suite)
    registry.add_suite("cec2017", cec2017)
    registry.add_suite("cec2022", cec2022)
