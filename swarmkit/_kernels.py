"""The core's kernels. Each gives the bits of the numpy function of its name: see `compiled`."""

from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic, register_jitable

from swarmkit._arrays import Array, Integers, Mask

_UNIT = 2.0**-53
# So many runs or more draw side by side, in blocks of so many numbers each.
_LEAST_SIDE_BY_SIDE, _BLOCK = 8, 16


@intrinsic  # type: ignore[untyped-decorator]
def _pointer(context: Any, address: Any) -> Any:
    """Turn an address into a pointer to 64-bit words."""
    words = numba.types.CPointer(numba.uint64)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(words))

    return words(address), generate


@register_jitable  # type: ignore[untyped-decorator]
def _step(a: Any, b: Any, c: Any, counter: Any) -> tuple[Any, Any, Any, Any]:
    """Return SFC64's next 53 bits, and its new a, b and c (Doty-Humphrey's PractRand)."""
    word = a + b + counter
    rotated = (c << np.uint64(24)) | (c >> np.uint64(40))
    return (
        np.int64(word >> np.uint64(11)),
        b ^ (b >> np.uint64(11)),
        c + (c << np.uint64(3)),
        rotated + word,
    )


def fill_uniform(numbers: Array, counts: Integers, active: Mask, addresses: Integers) -> None:
    """Advance numpy's own generators, whose states are at these addresses."""
    places, alike = 0, len(counts) >= _LEAST_SIDE_BY_SIDE
    for run in range(len(counts)):
        places += counts[run]
        alike &= active[run] and counts[run] == counts[0]
    filled = _fill_side_by_side(numbers, addresses) if alike else 0
    end = 0
    for run in range(len(counts)):
        part = numbers[end : end + counts[run] * (len(numbers) // max(places, 1))]
        end += len(part)
        if not active[run]:
            part[:] = 0.25
            continue
        state, part = _pointer(addresses[run]), part[filled:]
        a, b, c, counter = state[0], state[1], state[2], state[3]
        for i in range(len(part)):
            bits, a, b, c = _step(a, b, c, counter)
            part[i] = bits * _UNIT
            counter += np.uint64(1)
        state[0], state[1], state[2], state[3] = a, b, c, counter


@register_jitable  # type: ignore[untyped-decorator]
def _fill_side_by_side(numbers: Array, addresses: Integers) -> int:
    """Fill whole blocks of each run's equal share, and return how many numbers that is.

    One generator's steps wait for each other, but vector instructions can step several at once.
    """
    runs = len(addresses)
    share = len(numbers) // runs
    a, b = np.empty(runs, np.uint64), np.empty(runs, np.uint64)
    c, counter = np.empty(runs, np.uint64), np.empty(runs, np.uint64)
    for run in range(runs):
        state = _pointer(addresses[run])
        a[run], b[run], c[run], counter[run] = state[0], state[1], state[2], state[3]
    block, filled = np.empty((_BLOCK, runs), np.int64), share - share % _BLOCK
    for start in range(0, filled, _BLOCK):
        for i in range(_BLOCK):
            bits, steps = block[i], np.uint64(start + i)
            for run in range(runs):
                bits[run], a[run], b[run], c[run] = _step(
                    a[run], b[run], c[run], counter[run] + steps
                )
        for run in range(runs):
            part = numbers[run * share + start :]
            for i in range(_BLOCK):
                part[i] = block[i, run] * _UNIT
    for run in range(runs):
        state = _pointer(addresses[run])
        state[0], state[1], state[2] = a[run], b[run], c[run]
        state[3] = counter[run] + np.uint64(filled)
    return filled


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
