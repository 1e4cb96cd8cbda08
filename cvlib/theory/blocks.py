"""A splitter that holds every item, and every pair of items, out equally often."""

import math
from collections.abc import Iterator

import numpy as np
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_random_state

from .. import check
from ..inputs.arrays import Flags, Table, length
from .incidence import classical, searched

MOST_CELLS = 10**8  # of the table of splits by items


class BalancedBlocks(BaseCrossValidator):
    """A scikit-learn splitter whose test sets are the blocks of a balanced design.

    :param test_size: The number of items in each test set.
    :param n_splits: None for an exactly balanced design: a projective or affine plane
        of prime order, a Paley design, leave-one-out, or a complement of one. A number
        for a search, at any n, in which items are held out equally often to within
        one, and pairs as evenly as it can manage.
    :param random_state: Permutes the items, and seeds the search.
    """

    def __init__(
        self,
        test_size: int,
        n_splits: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.test_size = check.whole("test_size", test_size, 1)
        if n_splits is not None:
            n_splits = check.whole("n_splits", n_splits, 1)
        self.n_splits = n_splits
        self.random_state = random_state

    def _exact(self, n: int) -> Flags | None:
        check.whole("test_size", self.test_size, 1, n - 1)
        cells = n * (self.n_splits or 0)
        if cells > MOST_CELLS:
            raise ValueError(
                f"n × n_splits is {cells:,}, past the limit of {MOST_CELLS:,}"
            )
        # No balanced design has fewer splits than items.
        is_possible = (self.n_splits or n) >= n and n * n <= MOST_CELLS
        incidence = classical(n, self.test_size) if is_possible else None
        if incidence is None and self.n_splits is None:
            raise ValueError(
                f"no exactly balanced design is known here for n = {n} and test_size = "
                f"{self.test_size} (n is at most {math.isqrt(MOST_CELLS):,}); give "
                "n_splits to search for a near-balanced one"
            )
        return incidence

    def get_n_splits(
        self, X: Table = None, y: Table = None, groups: Table = None
    ) -> int:
        """The number of splits. An exactly balanced design needs X, for its length."""
        if self.n_splits is not None:
            return self.n_splits
        if X is None:
            raise ValueError("X is needed to count the splits when n_splits is None")
        return length(self._exact(length(X)))

    def _iter_test_masks(
        self, X: Table = None, y: Table = None, groups: Table = None
    ) -> Iterator[Flags]:
        n = length(X)
        exact = self._exact(n)
        seed = check_random_state(self.random_state).randint(2**31)
        rng = np.random.default_rng(seed)
        wanted = self.n_splits or length(exact)
        if exact is None or wanted % len(exact):
            yield from searched(n, self.test_size, wanted, rng)
        else:
            for _ in range(wanted // len(exact)):
                yield from exact[:, rng.permutation(n)]
