"""The caller's X, y, weights and groups: checked once, and never modified."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import _safe_indexing

from .arrays import (
    Floats,
    Indices,
    Labels,
    Rows,
    Table,
    index_of,
    length,
    numbers,
    place,
)

MOST_CLASS_CELLS = 10**8
# Fractions in more values than this are measurements, given to a classifier by mistake.
MOST_FRACTIONAL_CLASSES = 10
TYPICAL_ROWS = 256  # enough to find the rough centre of a column


def _require_one_order(**given: Table) -> None:
    """Raise if pandas inputs have the same labels in different orders."""
    first_name, first = "", None
    for name, values in given.items():
        index = index_of(values)
        if first is None:
            first_name, first = name, index
        elif index is None or index.equals(first):
            continue
        elif len(index) == len(first) and index.isin(first).all():
            raise ValueError(
                f"{name} and {first_name} have the same labels in different "
                f"orders. To match them by label, pass {name}.loc[{first_name}"
                f".index]; to match them by position, pass {name}.to_numpy()"
            )


def _weights(sample_weight: ArrayLike | None, n: int) -> Floats | None:
    if sample_weight is None:
        return None
    weights = np.array(numbers("sample_weight", sample_weight), dtype=float)
    if weights.shape != (n,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but y has {n} rows")
    if weights.min() < 0:
        row = place(sample_weight, (int(weights.argmin()),))
        raise ValueError(f"sample_weight is negative at {row}")
    if not weights.any():
        raise ValueError("sample_weight is zero in every row")
    return weights


def _coded(name: str, values: Table, n: int) -> tuple[Indices, Labels]:
    """A code for each row, and the distinct labels in sorted order."""
    labels = np.asarray(values)
    if isinstance(values, list) and labels.dtype.kind == "U":
        labels = np.array(values, dtype=object)  # NumPy would make a NaN the text "nan"
    if labels.shape not in [(n,), (n, 1)]:
        raise ValueError(
            f"{name} has shape {labels.shape}, but needs one label in each of {n} rows"
        )
    codes, distinct = pd.factorize(labels.ravel(), sort=True)
    if codes.min() < 0:
        row = place(values, (int(codes.argmin()),))
        raise ValueError(f"{name} has a missing value at {row}")
    if len(distinct) < 2:
        raise ValueError(f"{name} must have at least two different values")
    return codes, np.asarray(pd.Series(distinct).infer_objects())


def _indicators(y: Table, n: int) -> tuple[Floats, Labels]:
    """A row of indicators for each class, and the classes."""
    codes, classes = _coded("y", y, n)
    fractional = classes.dtype.kind == "f" and (classes % 1).any()
    measured = fractional and len(classes) > min(MOST_FRACTIONAL_CLASSES, max(2, n / 2))
    if measured or len(classes) * n > MOST_CLASS_CELLS:
        raise ValueError(
            f"y has {len(classes):,} different values, so it is no class label, and "
            "a classifier does not suit it. Use a regressor"
        )
    return (codes == np.arange(len(classes))[:, None]).astype(float), classes


@dataclass(frozen=True)
class Data:
    """A data set, with its items along the last axis of ``y``."""

    X: Table
    y: Floats
    """(outputs, items): a row for each response, or an indicator for each class."""
    offset: Floats
    """(outputs, 1). Predictions are kept less this, so a y near 1e9 loses no digits."""
    weights: Floats | None = None
    groups: Indices | None = None
    """For each item, the position of its group in ``group_labels``."""
    group_labels: Labels | None = None
    classes: Labels | None = None
    index: pd.Index | None = None
    one_response: bool = True

    @classmethod
    def checked(
        cls,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        classify: bool = False,
        fewest: int = 2,
    ) -> "Data":
        """The caller's arguments as a data set, with y as class labels or numbers."""
        shape = np.shape(y)
        if not shape or shape[0] < fewest or 0 in shape:
            raise ValueError(
                f"y has too few rows: its shape is {shape}, and {fewest} are needed"
            )
        n = shape[0]
        if X is not None and length(X) != n:
            raise ValueError(f"X has {length(X)} rows, but y has {n}")
        _require_one_order(X=X, y=y, sample_weight=sample_weight, groups=groups)
        if classify:
            outputs, classes = _indicators(y, n)
            offset = np.zeros((len(classes), 1))
        else:
            classes = None
            outputs = np.array(numbers("y", y).reshape(n, -1).T, float, order="C")
            typical = np.sort(outputs[:, :: 1 + n // TYPICAL_ROWS])
            offset = typical[:, [typical.shape[1] // 2]]
        group_codes = group_labels = None
        if groups is not None:
            group_codes, group_labels = _coded("groups", groups, n)
        return cls(
            X.tocsr() if sparse.issparse(X) else X,
            outputs,
            offset,
            _weights(sample_weight, n),
            group_codes,
            group_labels,
            classes,
            index_of(X) if index_of(y) is None else index_of(y),
            one_response=classify or len(shape) == 1,
        )

    @classmethod
    def of_samples(cls, samples: Floats) -> "Data":
        """Samples with no X, one in each row, to be treated as so many responses."""
        return cls(None, samples, np.zeros((len(samples), 1)))

    @property
    def n(self) -> int:
        return int(self.y.shape[1])

    @cached_property
    def centred(self) -> Floats:
        """y less the offset, on the scale of the predictions."""
        return self.y - self.offset

    @cached_property
    def matrix(self) -> Floats:
        """X as numbers. Only linear models ask, as a pipeline may take text."""
        if self.X is None:
            raise TypeError("X is None, but least squares needs its columns")
        return numbers("X", self.X).reshape(self.n, -1)

    @cached_property
    def without_x(self) -> "Data":
        """For results, which share it and should not keep X alive."""
        return replace(self, X=None)

    @cached_property
    def codes(self) -> Indices:
        """The position in ``classes`` of each item's class."""
        return np.asarray(self.y.argmax(axis=0))

    def groups_at(self, rows: Rows) -> Labels | None:
        """The groups as the caller labelled them."""
        if self.groups is None or self.group_labels is None:
            return None
        return self.group_labels[self.groups[rows]]

    @property
    def weights_or_ones(self) -> Floats:
        return np.ones(self.n) if self.weights is None else self.weights

    def weights_at(self, rows: Rows) -> Floats | None:
        return None if self.weights is None else self.weights[rows]

    def take(self, rows: Indices) -> "Data":
        """The same data set on some of its rows, which keep their names."""
        return replace(
            self,
            X=None if self.X is None else _safe_indexing(self.X, rows),
            y=self.y[:, rows],
            weights=self.weights_at(rows),
            groups=None if self.groups is None else self.groups[rows],
            index=pd.Index(rows) if self.index is None else self.index[rows],
        )

    def name(self, row: int) -> str:
        """A row as the caller knows it."""
        if self.index is None:
            return f"row {row}"
        return f"row {self.index[row : row + 1].tolist()[0]!r}"
