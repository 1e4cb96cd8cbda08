"""Cross-validation designs: whatever scikit-learn takes as ``cv``, drawn once and stored compactly."""

import itertools
import math
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, NamedTuple, NoReturn

import numpy as np
import pandas as pd
from scipy.special import betaln
from sklearn.model_selection import GroupKFold, KFold, LeaveOneGroupOut, LeaveOneOut, LeavePOut

from .. import check
from .data import Array, Rows, length

MOST_SPLITS = 10**7
MOST_INDICES = 5 * 10**8


class Batch(NamedTuple):
    """Splits of one size, a row each. ``learn`` is None where it is the complement of ``test``."""

    slots: Rows  # positions in the list of all (split, held-out item) pairs
    test: Array
    learn: Array | None = None

    def learning_sets(self, n: int) -> Array:
        return complement(self.test, n) if self.learn is None else self.learn


class Piece(NamedTuple):
    """Some held-out residuals, shaped (candidates, responses, items). NaN means undetermined."""

    slots: Rows
    rows: Rows
    residuals: Array


class Plan(NamedTuple):
    """A way to all the residuals of a design: ``piece(step)`` for each of ``steps``."""

    piece: Callable[[Any], Piece]
    steps: Sequence[Any]
    work: float = 0
    threads: bool = True

    @classmethod
    def at_once(cls, residuals: Array) -> "Plan":
        """One model's leave-one-out residuals, already known."""
        return cls(lambda rows: Piece(rows, rows, residuals[None]), [slice(None)])


def as_run(index: Array) -> Rows:
    """The same rows as a slice if they are consecutive, which spares copying them."""
    consecutive = index[-1] - index[0] == len(index) - 1 and (index[1:] > index[:-1]).all()
    return slice(index[0], index[-1] + 1) if consecutive else index


def complement(test: Array, n: int) -> Array:
    """For each row of indices, the items that it lacks."""
    kept = np.ones((len(test), n), dtype=bool)
    np.put_along_axis(kept, test, False, axis=1)
    return np.broadcast_to(np.arange(n), kept.shape)[kept].reshape(len(test), -1)


@dataclass(frozen=True)
class Design:
    """Either leave-``p``-out, which is never stored, or test sets laid end to end."""

    n: int
    p: int = 0
    tests: Array = field(default_factory=lambda: np.empty(0, dtype=int))
    sizes: Array = field(default_factory=lambda: np.empty(0, dtype=int))
    learns: dict[int, Array] = field(default_factory=dict)  # only those that are not complements

    @property
    def n_splits(self) -> int:
        return math.comb(self.n, self.p) if self.p else len(self.sizes)

    def held_out(self) -> Array:
        """The item of each (split, held-out item) pair, in split order."""
        if self.p <= 1:
            return np.arange(self.n) if self.p else self.tests
        count = self.n_residuals
        subsets = itertools.combinations(range(self.n), self.p)
        return np.fromiter(itertools.chain.from_iterable(subsets), int, count)

    def long_folds(self) -> list[slice]:
        """The test sets as slices, if they are a few long runs that cover the rows in order."""
        ends = np.cumsum(self.sizes)
        long = len(self.tests) == self.n and len(ends) <= 50 and self.sizes.min() > 10_000
        in_order = long and not self.learns and isinstance(as_run(self.tests), slice)
        return list(map(slice, ends - self.sizes, ends)) if in_order else []

    @property
    def n_residuals(self) -> int:
        """The number of (split, held-out item) pairs. Raises if they are too many to list."""
        if self.p <= 1:
            return self.n if self.p else len(self.tests)
        digits = -(betaln(self.p + 1, self.n - self.p + 1) + math.log(self.n + 1)) / math.log(10)
        if digits > 15:  # the exact count could itself take minutes
            _refuse(f"about 10^{digits:.0f}")
        _refuse_huge(self.n_splits, self.n_splits * self.p)
        return self.n_splits * self.p

    def batches(self, most_items: int, *, with_learning: bool = False) -> list[Batch]:
        """The splits, gathered by size into batches that handle about ``most_items`` items each."""
        tests = self.held_out()
        _refuse_huge(self.n_splits)
        sizes = np.full(self.n_splits, self.p) if self.p else self.sizes.copy()
        starts = np.cumsum(sizes) - sizes
        batches = []
        for split, learn in self.learns.items():
            run = slice(starts[split], starts[split] + sizes[split])
            batches.append(Batch(run, tests[run][None], learn[None]))
            sizes[split] = 0
        for size in np.unique(sizes[sizes > 0]):
            alike, step = starts[sizes == size], max(1, most_items // (self.n if with_learning else size))
            for first in (alike[at : at + step] for at in range(0, len(alike), step)):
                slots: Rows = slice(first[0], first[-1] + size)
                if first[-1] - first[0] != (len(first) - 1) * size:
                    slots = (first[:, None] + np.arange(size)).ravel()
                batches.append(Batch(slots, tests[slots].reshape(-1, size)))
        return batches


def _refuse(count: str) -> NoReturn:
    raise ValueError(
        f"cv has {count} splits and no closed form here; at most {MOST_SPLITS:,} splits and "
        f"{MOST_INDICES:,} indices are listed. Use fewer: ShuffleSplit, RepeatedKFold or BalancedBlocks"
    )


def _refuse_huge(n_splits: int, n_indices: int = 0) -> None:
    if n_splits > MOST_SPLITS or n_indices > MOST_INDICES:
        _refuse(f"{n_splits:,}")


def _indices(part: Any, n: int, what: str) -> Array:
    index = np.asarray(part)
    if index.dtype == bool and index.shape == (n,):
        index = np.flatnonzero(index)
    if not index.size:
        raise ValueError(f"{what} is empty")
    if index.ndim != 1 or index.dtype.kind not in "iu" or index.min() < 0 or index.max() >= n:
        raise ValueError(f"{what} must list positions from 0 to {n - 1}")
    return index.astype(int, copy=False)


def _listed(pairs: Iterable[Any], n: int) -> Design:
    tests, learns, stored = [], {}, 0
    for split, pair in enumerate(pairs):
        if not hasattr(pair, "__len__") or len(pair) != 2:
            raise TypeError(f"cv must give (learning, test) pairs of positions, but split {split} is no pair")
        learn = _indices(pair[0], n, f"the learning set of cv's split {split}")
        test = _indices(pair[1], n, f"the test set of cv's split {split}")
        used = np.zeros(n, dtype=bool)
        used[learn] = True
        if (leak := used[test]).any():
            raise ValueError(
                f"cv's split {split} tests on item {test[leak][0]}, which is in its learning set"
            )
        used[test] = True
        if len(learn) + len(test) != n or not used.all():
            learns[split] = learn
        tests.append(test)
        stored += len(test) + len(learns.get(split, ()))
        _refuse_huge(split + 1, stored)
    if not tests:
        raise ValueError("cv gives no splits; a generator can be used only once")
    return Design(n, 0, np.concatenate(tests), np.array([len(test) for test in tests]), learns)


def _group_codes(groups: Any, n: int) -> Array:
    values = np.asarray(groups)
    if values.shape != (n,):
        raise ValueError(f"groups has shape {values.shape}, but y has {n} rows")
    codes: Array = pd.factorize(values, sort=True)[0]
    if codes.min() < 0:
        raise ValueError(f"groups has a missing value at position {codes.argmin()}")
    if not codes.any():
        raise ValueError("groups must have at least two different values")
    return codes.astype(np.min_scalar_type(codes.max()))  # small integers sort in linear time


def draw_design(cv: Any, n: int, X: Any = None, y: Any = None, groups: Any = None) -> Design:
    """Draw the splits. With ``groups``, None and an int keep each group on one side of every split."""
    codes = None if groups is None else _group_codes(groups, n)
    if cv is None:
        cv = LeaveOneOut() if groups is None else LeaveOneGroupOut()
    elif isinstance(cv, Integral):
        cv = (KFold if groups is None else GroupKFold)(check.whole("cv, the number of folds,", cv, 2, n))
    if codes is not None and type(cv) is LeaveOneGroupOut:
        return Design(n, 0, np.argsort(codes, kind="stable"), np.bincount(codes))
    if codes is not None and type(cv) in (LeaveOneOut, LeavePOut):
        warnings.warn(f"groups is ignored by {type(cv).__name__}", stacklevel=3)
    if type(cv) in (LeaveOneOut, LeavePOut):
        return Design(n, check.whole("cv's p, the number held out,", getattr(cv, "p", 1), 1, n - 1))
    if type(cv) is KFold and not cv.shuffle and groups is None and cv.n_splits <= n:
        return Design(n, 0, np.arange(n), n // cv.n_splits + (np.arange(cv.n_splits) < n % cv.n_splits))
    if isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise TypeError(f"cv must be None, an int, a splitter or a list of index pairs, not {cv!r}")
    if not hasattr(cv, "split"):
        return _listed(cv, n)
    X = np.empty((n, 0)) if X is None else X
    if hasattr(cv, "get_n_splits"):
        _refuse_huge(cv.get_n_splits(X, y, groups))
    return _listed(cv.split(X, y, groups), length(X))
