"""Balanced block designs as incidence matrices: a row a split, a column an item."""

import math

import numpy as np

from ..inputs.arrays import Flags, Indices

# The search is cut off at about a second: by steps, by the pairs of rows that there are
# to try, and by the cells that the steps read.
MOST_STEPS = 12_000
STEPS_A_PAIR = 40
MOST_CELLS_READ = 10**9
STEPS_A_ROW_BETWEEN_CHECKS = 10
SWAPS_TRIED = 48  # from each side, in one step


def _is_prime(q: int) -> bool:
    return q > 1 and all(q % divisor for divisor in range(2, math.isqrt(q) + 1))


def _affine_plane(q: int) -> Indices:
    """The lines y = ax + b, and then x = b, modulo q."""
    slope, shift, x = np.ogrid[:q, :q, :q]
    sloping = x * q + (slope * x + shift) % q
    return np.vstack([sloping.reshape(-1, q), np.arange(q * q).reshape(q, q)])


def _projective_plane(q: int) -> Indices:
    """The affine plane, with a point for each direction and a line through those."""
    directions = q * q + np.arange(q + 1)
    extended = np.column_stack([_affine_plane(q), np.repeat(directions, q)])
    return np.vstack([extended, directions])


def classical(n: int, size: int) -> Flags | None:
    """A known balanced incomplete block design, or None."""
    k = min(size, n - size)
    blocks: Indices
    if k == 1:
        blocks = np.arange(n)[:, None]
    elif n == k * k and _is_prime(k):
        blocks = _affine_plane(k)
    elif n == k * k - k + 1 and _is_prime(k - 1):
        blocks = _projective_plane(k - 1)
    elif n == 2 * k + 1 and n % 4 == 3 and _is_prime(n):
        squares = np.arange(1, k + 1) ** 2
        blocks = (squares + np.arange(n)[:, None]) % n  # Paley's design
    else:
        return None
    incidence = np.zeros((len(blocks), n), dtype=bool)
    np.put_along_axis(incidence, blocks, True, axis=1)
    return incidence if k == size else ~incidence


def _some(are_possible: Flags, rng: np.random.Generator) -> Indices:
    return rng.permutation(np.flatnonzero(are_possible))[:SWAPS_TRIED]


def _even_out(incidence: Flags, rng: np.random.Generator) -> None:
    """Lower the sum of squared overlaps of rows, by swaps that keep all the totals."""
    count, width = incidence.shape
    as_floats = incidence.astype(np.float32)
    overlaps = as_floats @ as_floats.T
    np.fill_diagonal(overlaps, 0)
    apart = ~np.eye(count, dtype=bool)
    steps = min(MOST_STEPS, STEPS_A_PAIR * count**2, MOST_CELLS_READ // (width + 1) + 1)
    between_checks = STEPS_A_ROW_BETWEEN_CHECKS * count
    picks = rng.integers([count, count - 1], size=(steps, 2))
    for step, (a, offset) in enumerate(picks):
        if step % between_checks == 0 and np.ptp(overlaps[apart]) <= 1:
            return
        b = (a + 1 + offset) % count
        gives = _some(incidence[a] > incidence[b], rng)
        takes = _some(incidence[b] > incidence[a], rng)
        if not (len(gives) and len(takes)):
            continue
        given = incidence[:, gives].astype(np.float32)
        taken = incidence[:, takes].astype(np.float32)
        given[a] = 0
        taken[b] = 0
        slope = overlaps[a] - overlaps[b]
        change = ((1 - slope) @ given)[:, None] + (1 + slope) @ taken
        change -= 2 * given.T @ taken
        i, j = divmod(int(change.argmin()), len(takes))
        if change[i, j] <= 0:
            incidence[[a, b], gives[i]] = False, True
            incidence[[a, b], takes[j]] = True, False
            moved = taken[:, j] - given[:, i]
            overlaps[a] += moved
            overlaps[b] -= moved
            overlaps[:, [a, b]] = overlaps[[a, b]].T


def searched(n: int, size: int, n_splits: int, rng: np.random.Generator) -> Flags:
    """A design that uses items equally, to within one, and pairs as evenly as found."""
    incidence = np.zeros((n_splits, n), dtype=bool)
    uses = np.zeros(n)
    for row in incidence:
        least_used = np.argpartition(uses + rng.random(n), size)[:size]
        row[least_used] = True
        uses += row
    if n_splits > 1:
        # Overlaps of splits and meetings of items have the same sum of squares, so the
        # smaller table will do.
        _even_out(incidence if n_splits <= n else incidence.T, rng)
    return incidence
