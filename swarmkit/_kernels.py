"""The core's kernels. Each gives the bits of the numpy function of its name: see `compiled`."""

from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

from swarmkit._arrays import Array, Integers, Mask


@intrinsic  # type: ignore[untyped-decorator]
def _pointer(context: Any, address: Any) -> Any:
    """Turn an address into a pointer to 64-bit words."""
    words = numba.types.CPointer(numba.uint64)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(words))

    return words(address), generate


def fill_uniform(numbers: Array, counts: Integers, active: Mask, addresses: Integers) -> None:
    """Advance numpy's own SFC64 states (Doty-Humphrey's PractRand), at these addresses."""
    places = 0
    for count in counts:
        places += count
    end = 0
    for run in range(len(counts)):
        part = numbers[end : end + counts[run] * (len(numbers) // max(places, 1))]
        end += len(part)
        if not active[run]:
            part[:] = 0.25
            continue
        state = _pointer(addresses[run])
        a, b, c, counter = state[0], state[1], state[2], state[3]
        for i in range(len(part)):
            word = a + b + counter
            part[i] = np.int64(word >> np.uint64(11)) * 2.0**-53
            counter += np.uint64(1)
            a, b = b ^ (b >> np.uint64(11)), c + (c << np.uint64(3))
            c = ((c << np.uint64(24)) | (c >> np.uint64(40))) + word
        state[0], state[1], state[2], state[3] = a, b, c, counter


def outside(points: Array, lower: Array, upper: Array) -> Mask | None:
    runs, count, dim = points.shape
    low, high = lower[0], upper[0]
    for d in range(dim):
        low, high = max(low, lower[d]), min(high, upper[d])
    numbers, mask, found = points.ravel(), np.zeros(points.shape, np.bool_), False
    for r in range(runs):
        # Most runs lie within the tightest walls, which one pass over their numbers shows.
        own, within = numbers[r * count * dim : (r + 1) * count * dim], 0
        for i in range(len(own)):
            within += (own[i] >= low) & (own[i] <= high)
        for p in range(count if within < count * dim else 0):
            for d in range(dim):
                stray = not (points[r, p, d] >= lower[d]) & (points[r, p, d] <= upper[d])
                mask[r, p, d] = stray
                found |= stray
    return mask if found else None


def keep_values(
    points: Array,
    values: Array,
    first: int,
    spent: int,
    epoch: int,
    nfev: Integers,
    best_values: Array,
    best_x: Array,
    best_epoch: Integers,
) -> None:
    runs, count, dim = points.shape
    for r in range(runs):
        run, top = first + r, -1
        nfev[run] += spent
        for p in range(count):
            if values[r, p] < best_values[run]:
                best_values[run], top = values[r, p], p
        if top >= 0:
            best_epoch[run] = epoch
            for d in range(dim):
                best_x[run, d] = points[r, top, d]
