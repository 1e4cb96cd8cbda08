"""The caller's X, y and weights: checked once, and never modified."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

Array = NDArray[Any]
Rows = Array | slice

CACHED_VALUES = 2**16  # an array of this many floats stays in a core's own cache


def _place(values: Any, position: tuple[int, ...]) -> str:
    axes = values.axes if isinstance(values, pd.Series | pd.DataFrame) else None
    names = [axes[axis].tolist()[at] if axes else int(at) for axis, at in enumerate(position)]
    return ", ".join(f"{kind} {name!r}" for kind, name in zip(["row", "column"], names, strict=False))


def numbers(name: str, values: Any) -> Array:
    """A finite real array of one or two dimensions. Numeric input keeps its type, so it is not copied."""
    if sparse.issparse(values):
        raise TypeError(f"{name} is sparse; pass {name}.toarray()")
    if isinstance(values, pd.DataFrame) and all(dtype.kind in "biuf" for dtype in values.dtypes):
        array: Array = values.to_numpy(dtype=float)
    else:
        array = np.asarray(np.where(values.mask, np.nan, values) if np.ma.isMaskedArray(values) else values)
    if array.ndim not in (1, 2):
        raise ValueError(f"{name} must have one or two dimensions, not shape {array.shape}")
    if array.dtype.kind in "cmM":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    converted = array
    if array.dtype.kind not in "biuf":
        converted = pd.to_numeric(array.ravel().astype(object), errors="coerce").reshape(array.shape)
    with np.errstate(all="ignore"):
        suspect = not np.isfinite(np.einsum(converted, range(array.ndim), []))  # a sum needs no memory
    if suspect and len(bad := np.argwhere(~np.isfinite(converted))):
        value = array[tuple(bad[0])]
        shown = "a missing value (NaN)" if pd.isna(value) else f"'{value}', which is not a finite number,"
        raise ValueError(f"{name} has {shown} at {_place(values, tuple(bad[0]))}")
    return converted


def length(values: Any) -> int:
    """The number of rows of an array, a table, a sparse matrix or a list."""
    return int(values.shape[0]) if getattr(values, "shape", ()) else len(values)


def check_weights(sample_weight: Any, n: int) -> Array | None:
    """One non-negative weight a row, or None."""
    if sample_weight is None:
        return None
    weights = numbers("sample_weight", sample_weight).astype(float, copy=False)
    if weights.shape != (n,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but y has {n} rows")
    if weights.min() < 0:
        raise ValueError(f"sample_weight is negative at {_place(sample_weight, (int(weights.argmin()),))}")
    if not weights.any():
        raise ValueError("sample_weight is zero in every row")
    return weights


@dataclass(frozen=True)
class Data:
    """A data set. Items run along the last axis of ``y``, which has a row for each response."""

    X: Any
    y: Array
    weights: Array | None = None
    labels: Any = None
    one_response: bool = True

    @classmethod
    def checked(cls, X: Any, y: Any, sample_weight: Any = None, *, fewest: int = 2) -> "Data":
        responses = numbers("y", y).astype(float, copy=False)
        n = len(responses)
        if n < fewest or not responses.size:
            raise ValueError(f"y has too few rows: its shape is {responses.shape}, and {fewest} are needed")
        if X is not None and length(X) != n:
            raise ValueError(f"X has {length(X)} rows, but y has {n}")
        labels = next((part.index for part in (y, X) if isinstance(part, pd.Series | pd.DataFrame)), None)
        rows = np.ascontiguousarray(responses.reshape(n, -1).T)
        return cls(X, rows, check_weights(sample_weight, n), labels, responses.ndim == 1)

    @property
    def n(self) -> int:
        return int(self.y.shape[1])

    @cached_property
    def matrix(self) -> Array:
        """X as numbers. A pipeline may take text or gaps, so only the linear formulas ask for this."""
        if self.X is None:
            raise TypeError("X is None, but least squares needs its columns")
        return numbers("X", self.X).reshape(self.n, -1)

    def with_matrix(self, matrix: Array) -> "Data":
        """The same data set with another X, known to be finite."""
        other = Data(matrix, self.y, self.weights, self.labels, self.one_response)
        vars(other)["matrix"] = matrix
        return other

    def weights_at(self, rows: Rows) -> Array | None:
        return None if self.weights is None else self.weights[rows]

    def take(self, rows: Array) -> "Data":
        """The same data set on some of its rows."""
        X = self.X
        if sparse.issparse(X):
            X = X.tocsr()[rows]
        elif isinstance(X, list | tuple):
            X = [X[row] for row in rows]
        elif X is not None:
            X = X.iloc[rows] if hasattr(X, "iloc") else X[rows]
        return Data(X, self.y[:, rows], self.weights_at(rows), None, self.one_response)

    def name(self, row: int) -> str:
        """A row as the caller knows it."""
        return f"row {row if self.labels is None else self.labels[row : row + 1].tolist()[0]!r}"
