"""What options cost as the work grows, each beside the same work without the option.

    python tests/perf/costs.py

A ratio is of the least CPU times of three rounds. Memory is the peak of a process of its own.
"""

import os
import resource
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import swarmkit

BOUNDS = [(-5, 5)] * 10


def bowl(x):
    return (x * x).sum(-1)


def seconds(work, *arguments):
    times = []
    for _ in range(3):
        began = time.process_time()
        work(*arguments)
        times.append(time.process_time() - began)
    return min(times)


def in_batches_of(size):
    with ThreadPoolExecutor(1) as pool:
        optimizer = f"random(population={size})"
        swarmkit.minimize(bowl, BOUNDS, optimizer=optimizer, executor=pool, max_evals=5000)


def told(by_points):
    search = swarmkit.AskTell(BOUNDS, optimizer="random(population=5000)", max_evals=5000)
    points = search.ask()
    search.tell(bowl(points), points=points if by_points else None)


def front(callback):
    swarmkit.pareto("zdt1", optimizer="nsga2", max_evals=20_000, callback=callback, seed=0)


def megabytes(noisy):
    options = {"optimizer": "pso", "vectorized": True, "max_evals": 1_000_000, "seed": 0}
    swarmkit.minimize(bowl, BOUNDS, noisy=noisy, **options)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main():
    for noisy in (False, True):
        with ProcessPoolExecutor(1) as process:
            peak = process.submit(megabytes, noisy).result()
        print(f"a million evaluations with noisy={noisy}: {peak:.0f} MB")
    for title, work, option, plain in [
        ("an executor's batches of 5,000 points, against 50", in_batches_of, 5000, 50),
        ("telling 5,000 values by their points, against by their order", told, True, False),
        ("a front with a callback that reads nothing, against none", front, lambda _: None, None),
    ]:
        print(f"{title}: {seconds(work, option) / seconds(work, plain):.2f}×")


if __name__ == "__main__":
    os.environ["SWARMKIT_FAST"] = "off"  # or numba's memory would count on one side only
    main()
