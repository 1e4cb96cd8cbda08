"""Cross-validation designs, which hand out their splits a batch at a time."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NoReturn, TypeAlias

import numpy as np
from scipy.special import betaln

from .arrays import Floats, Indices, Rows, as_run

MOST_SPLITS = 10**7  # hours of refitting
MOST_INDICES = 5 * 10**8  # 4 GB


def refuse(count: str) -> NoReturn:
    raise ValueError(
        f"cv has {count} splits and no closed form here; at most {MOST_SPLITS:,} "
        f"splits and {MOST_INDICES:,} indices are listed. Use fewer: ShuffleSplit, "
        "RepeatedKFold or BalancedBlocks"
    )


def refuse_if_huge(n_splits: int, n_indices: float = 0) -> None:
    if n_splits > MOST_SPLITS or n_indices > MOST_INDICES:
        refuse(f"{n_splits:,}")


@dataclass(frozen=True)
class Batch:
    """Some splits whose test sets have one size."""

    splits: Indices
    """Their numbers in the design."""
    test: Indices
    """(splits, size): the rows that each holds out."""
    learn: Rows | None = None
    """None if each learns from all its other rows. Otherwise there is one split."""

    @cached_property
    def rows(self) -> Rows:
        """The held-out rows, split after split."""
        return as_run(self.test.ravel())

    def learning_sets(self, n: int) -> Indices:
        """(splits, learning size)."""
        if self.learn is not None:
            return np.arange(n)[None, self.learn]
        kept = np.ones((len(self.test), n), dtype=bool)
        np.put_along_axis(kept, self.test, False, axis=1)
        everything = np.broadcast_to(np.arange(n), kept.shape)
        return everything[kept].reshape(len(self.test), -1)

    def only(self, at: int) -> "Batch":
        """One of the splits."""
        return Batch(self.splits[at : at + 1], self.test[at : at + 1], self.learn)


@dataclass(frozen=True)
class Design(ABC):
    """Splits of n rows, each into a learning set and a test set."""

    n: int

    @property
    @abstractmethod
    def n_splits(self) -> int: ...

    @property
    @abstractmethod
    def n_items(self) -> int:
        """The number of (split, held-out row) pairs."""

    @abstractmethod
    def batches(self, most_items: int) -> Iterator[Batch]:
        """Every split once, in batches that hold out about ``most_items`` rows."""

    def one_by_one(self) -> Iterator[Batch]:
        """Every split, as a batch of its own."""
        for batch in self.batches(1):
            yield from map(batch.only, range(len(batch.splits)))

    @property
    def n_apart(self) -> int:
        """How many splits learn from other than all the rows that they do not test."""
        return 0

    def require_listable(self) -> None:
        """Raise if the splits are too many to go through one by one."""
        refuse_if_huge(self.n_splits)


@dataclass(frozen=True)
class LeaveOut(Design):
    """Every set of p rows, in lexicographic order. The sets are never stored."""

    p: int

    @property
    def n_splits(self) -> int:
        return math.comb(self.n, self.p)

    @property
    def n_items(self) -> int:
        return self.n_splits * self.p

    def require_listable(self) -> None:
        log_count = -betaln(self.p + 1, self.n - self.p + 1) - math.log(self.n + 1)
        if (digits := log_count / math.log(10)) > 15:  # counting could take minutes
            refuse(f"about 10^{digits:.0f}")
        refuse_if_huge(self.n_splits, self.n_items)

    def batches(self, most_items: int) -> Iterator[Batch]:
        step = max(1, most_items // self.p)
        subsets = itertools.combinations(range(self.n), self.p) if self.p > 1 else ()
        for start in range(0, self.n_splits, step):
            splits = np.arange(start, min(start + step, self.n_splits))
            rows = splits
            if self.p > 1:
                members = itertools.chain.from_iterable(itertools.islice(subsets, step))
                rows = np.fromiter(members, np.intp)
            yield Batch(splits, rows.reshape(-1, self.p))

    @property
    def times_held_out(self) -> Floats | None:
        """None, since every row is held out equally often."""
        return None

    def listing(self) -> tuple[Indices, Indices]:
        """The row and the split of each item, in the order of :meth:`slots`."""
        if self.p > 1:  # one out lists no more than the rows themselves
            self.require_listable()
        (everything,) = self.batches(self.n * self.n_items)
        return everything.test.ravel(), np.repeat(everything.splits, self.p)

    def slots(self, batch: Batch) -> Rows:
        """Where a batch's items stand in the list of all, taken split by split."""
        return slice(batch.splits[0] * self.p, (batch.splits[-1] + 1) * self.p)


@dataclass(frozen=True)
class RowPairs(LeaveOut):
    """Leave-two-out, or that part of it whose lesser rows are in ``firsts``."""

    p: int = 2
    firsts: range | None = None

    def _before(self, first: int) -> int:
        """The number of pairs whose lesser row is under ``first``."""
        return first * (2 * self.n - first - 1) // 2

    @property
    def n_splits(self) -> int:
        firsts = self.firsts or range(self.n - 1)
        return self._before(firsts.stop) - self._before(firsts.start)

    def strips(self, most_items: int) -> Iterator[range]:
        """Runs of lesser rows, each with about ``most_items`` rows held out in all."""
        firsts = self.firsts or range(self.n - 1)
        start = firsts.start
        while start < firsts.stop:
            height = max(1, most_items // (2 * (self.n - start)))
            yield range(start, min(start + height, firsts.stop))
            start += height

    def batches(self, most_items: int) -> Iterator[Batch]:
        for strip in self.strips(most_items):
            splits = np.arange(self._before(strip.start), self._before(strip.stop))
            firsts = np.arange(strip.start, strip.stop)
            counts = self.n - 1 - firsts
            test = np.empty((len(splits), 2), dtype=np.intp)
            test[:, 0] = np.repeat(firsts, counts)
            # Each row's run of pairs ends with the last row, and counts back from it.
            ends = np.repeat(splits[0] + np.cumsum(counts), counts)
            test[:, 1] = splits - ends + self.n
            yield Batch(splits, test)


def _alike(keys: Indices) -> list[Indices]:
    """The positions that share each key."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)


def _runs(splits: Indices, size: int, most_items: int) -> Iterator[Indices]:
    step = max(1, most_items // size)
    for start in range(0, len(splits), step):
        yield splits[start : start + step]


@dataclass(frozen=True)
class Listed(Design):
    """Any splits: their test sets laid end to end, and their sizes."""

    tests: Indices
    sizes: Indices
    learns: dict[int, Rows] = field(default_factory=dict)
    """By split, the learning sets that are not all the other rows."""

    @property
    def n_splits(self) -> int:
        return len(self.sizes)

    @property
    def n_items(self) -> int:
        return len(self.tests)

    @property
    def n_apart(self) -> int:
        return len(self.learns)

    @cached_property
    def starts(self) -> Indices:
        return np.cumsum(self.sizes) - self.sizes

    def _slots(self, splits: Indices) -> Rows:
        size = self.sizes[splits[0]]
        if splits[-1] - splits[0] == len(splits) - 1 and (np.diff(splits) == 1).all():
            return slice(self.starts[splits[0]], self.starts[splits[-1]] + size)
        return np.ravel(self.starts[splits, None] + np.arange(size))

    def slots(self, batch: Batch) -> Rows:
        """Where a batch's items stand in the list of all.

        That is in row order if each row is held out once, and else in split order.
        """
        return batch.rows if self.times_held_out is None else self._slots(batch.splits)

    def listing(self) -> tuple[Indices, Indices]:
        """The row and the split of each item, in the order of :meth:`slots`."""
        splits = np.repeat(np.arange(self.n_splits), self.sizes)
        if self.times_held_out is not None:
            return self.tests, splits
        by_row = np.empty_like(splits)
        by_row[self.tests] = splits
        return np.arange(self.n), by_row

    def test_sets(self, splits: Indices) -> Indices:
        """(splits, size), for splits of one size."""
        return self.tests[self._slots(splits)].reshape(len(splits), -1)

    def batches(self, most_items: int) -> Iterator[Batch]:
        keys = self.sizes.copy()
        keys[list(self.learns)] = np.arange(-len(self.learns), 0)  # each goes alone
        for alike in _alike(keys):
            for splits in _runs(alike, self.sizes[alike[0]], most_items):
                learn = self.learns.get(int(splits[0]))
                yield Batch(splits, self.test_sets(splits), learn)

    @cached_property
    def times_held_out(self) -> Floats | None:
        """For each row; or None, if each is held out just once."""
        counts = np.bincount(self.tests, minlength=self.n)
        return None if (counts == 1).all() else counts.astype(float)


@dataclass(frozen=True)
class FoldPairs(Design):
    """Two folds held out at a time. A test set lists one fold, then the other."""

    folds: Listed
    pairs: Indices
    """(splits, 2): the numbers of the two folds."""

    @property
    def n_splits(self) -> int:
        return len(self.pairs)

    @property
    def n_items(self) -> int:
        return int(self.folds.sizes[self.pairs].sum())

    def batches(self, most_items: int) -> Iterator[Batch]:
        sizes = self.folds.sizes[self.pairs]
        for alike in _alike(sizes[:, 0] * self.n + sizes[:, 1]):
            for splits in _runs(alike, sizes[alike[0]].sum(), most_items):
                both = [self.folds.test_sets(side) for side in self.pairs[splits].T]
                yield Batch(splits, np.hstack(both))


Drawn: TypeAlias = LeaveOut | Listed  # the designs that a caller can ask for


def leave_out(n: int, p: int) -> LeaveOut:
    return RowPairs(n) if p == 2 else LeaveOut(n, p)


def is_leave_one_out(design: Design) -> bool:
    return isinstance(design, LeaveOut) and design.p == 1
