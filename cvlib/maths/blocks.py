"""Balanced designs: every item, and every pair of items, is held out equally often."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_random_state

from .. import check
from .data import Array, length

MOST_CELLS = 10**8


def _is_prime(q: int) -> bool:
    return q > 1 and all(q % divisor for divisor in range(2, math.isqrt(q) + 1))


def _plane(q: int, projective: bool) -> Array:
    """The lines y = ax + b and x = b modulo q. A projective plane adds a point for each direction."""
    slope, shift, x = np.ogrid[:q, :q, :q]
    lines = np.vstack([(x * q + (slope * x + shift) % q).reshape(-1, q), np.arange(q * q).reshape(q, q)])
    if not projective:
        return lines
    directions = q * q + np.arange(q + 1)
    return np.vstack([np.column_stack([lines, np.repeat(directions, q)]), directions])


def _classical(n: int, size: int) -> Array | None:
    """The incidence matrix, splits by items, of a known balanced incomplete block design."""
    k = min(size, n - size)
    if k == 1:
        blocks = np.arange(n)[:, None]
    elif n == k * k and _is_prime(k):
        blocks = _plane(k, projective=False)
    elif n == k * k - k + 1 and _is_prime(k - 1):
        blocks = _plane(k - 1, projective=True)
    elif n == 2 * k + 1 and n % 4 == 3 and _is_prime(n):
        blocks = (np.arange(1, k + 1) ** 2 + np.arange(n)[:, None]) % n  # Paley: shifts of the squares
    else:
        return None
    incidence = np.zeros((len(blocks), n), dtype=bool)
    np.put_along_axis(incidence, blocks, True, axis=1)
    return incidence if k == size else ~incidence


def _even_out(incidence: Array, rng: np.random.Generator) -> None:
    """Lower the sum of squared overlaps between rows, by swaps that keep every row and column total."""
    count, width = incidence.shape
    overlaps = (as_floats := incidence.astype(np.float32)) @ as_floats.T
    np.fill_diagonal(overlaps, 0)
    apart = ~np.eye(count, dtype=bool)
    steps = min(12_000, 40 * count * count, 10**9 // (width + 1) + 1)
    for step, (a, offset) in enumerate(rng.integers([count, count - 1], size=(steps, 2))):
        if step % (10 * count) == 0 and np.ptp(overlaps[apart]) <= 1:
            return
        b = (a + 1 + offset) % count
        gives = rng.permutation(np.flatnonzero(incidence[a] > incidence[b]))[:48]
        takes = rng.permutation(np.flatnonzero(incidence[b] > incidence[a]))[:48]
        if not (len(gives) and len(takes)):
            continue
        given, taken = incidence[:, gives].astype(np.float32), incidence[:, takes].astype(np.float32)
        given[a] = taken[b] = 0
        slope = overlaps[a] - overlaps[b]
        change = ((1 - slope) @ given)[:, None] + (1 + slope) @ taken - 2 * given.T @ taken
        i, j = divmod(int(change.argmin()), len(takes))
        if change[i, j] <= 0:
            incidence[[a, b], gives[i]], incidence[[a, b], takes[j]] = (False, True), (True, False)
            moved = taken[:, j] - given[:, i]
            overlaps[a] += moved
            overlaps[b] -= moved
            overlaps[:, [a, b]] = overlaps[[a, b]].T


def _search(n: int, size: int, n_splits: int, rng: np.random.Generator) -> Array:
    incidence, uses = np.zeros((n_splits, n), dtype=bool), np.zeros(n)
    for row in incidence:
        row[np.argpartition(uses + rng.random(n), size)[:size]] = True
        uses += row
    if n_splits > 1:
        # Overlaps of splits and meetings of items have the same sum of squares, so use the smaller table.
        _even_out(incidence if n_splits <= n else incidence.T, rng)
    return incidence


class BalancedBlocks(BaseCrossValidator):
    """A scikit-learn splitter whose test sets are the blocks of a balanced design.

    :param test_size: The number of items in each test set.
    :param n_splits: None for an exactly balanced design: a projective or affine plane of prime order, a Paley
        design, leave-one-out, or a complement of one. A number for a search, at any n, in which items are
        held out equally often to within one, and pairs as evenly as it can manage.
    :param random_state: Permutes the items, and seeds the search.
    """

    def __init__(self, test_size: int, n_splits: int | None = None, random_state: Any = 0) -> None:
        self.test_size = check.whole("test_size", test_size, 1)
        self.n_splits = None if n_splits is None else check.whole("n_splits", n_splits, 1)
        self.random_state = random_state

    def _exact(self, n: int) -> Array | None:
        check.whole("test_size", self.test_size, 1, n - 1)
        if n * (self.n_splits or 0) > MOST_CELLS:
            raise ValueError(
                f"n × n_splits is {n * (self.n_splits or 0):,}, past the limit of {MOST_CELLS:,}"
            )
        # No balanced design has fewer splits than items.
        incidence = (
            _classical(n, self.test_size) if (self.n_splits or n) >= n and n * n <= MOST_CELLS else None
        )
        if incidence is None and self.n_splits is None:
            raise ValueError(
                f"no exactly balanced design is known here for n = {n} and test_size = {self.test_size} "
                f"(n is at most {math.isqrt(MOST_CELLS):,}); give n_splits to search for a near-balanced one"
            )
        return incidence

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        if self.n_splits is not None:
            return self.n_splits
        if X is None:
            raise ValueError("X is needed to count the splits when n_splits is None")
        return length(self._exact(length(X)))

    def _iter_test_masks(self, X: Any = None, y: Any = None, groups: Any = None) -> Iterator[Array]:
        n, exact = length(X), self._exact(length(X))
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        wanted = self.n_splits or length(exact)
        if exact is None or wanted % len(exact):
            yield from _search(n, self.test_size, wanted, rng)
        else:
            for _ in range(wanted // len(exact)):
                yield from exact[:, rng.permutation(n)]
