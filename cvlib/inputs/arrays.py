"""Arrays: their types, the check for finite numbers, and quick ways to read them."""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Flags: TypeAlias = NDArray[np.bool_]
Labels: TypeAlias = NDArray[Any]  # class labels, of whatever type
Rows: TypeAlias = Indices | slice
# X is whatever the caller's estimator takes: an array, any data frame, a list of texts.
Table: TypeAlias = Any

EPS = float(np.finfo(float).eps)
TINY = float(np.finfo(float).tiny)  # stands in for 0 as a divisor


def length(values: Table) -> int:
    """The number of rows of an array, a table, a sparse matrix or a list."""
    if getattr(values, "shape", ()):
        return int(values.shape[0])
    return len(values if hasattr(values, "__len__") else np.asarray(values))


def index_of(values: Table) -> pd.Index | None:
    """The row labels of a pandas object."""
    return values.index if isinstance(values, pd.Series | pd.DataFrame) else None


def place(values: Table, position: tuple[int, ...]) -> str:
    """A cell as the caller knows it: by label in pandas, and otherwise by position."""
    names: list[object] = [int(at) for at in position]
    if index_of(values) is not None:
        names = [values.axes[axis].tolist()[at] for axis, at in enumerate(position)]
    kinds = ["row", "column"][: len(names)]
    return ", ".join(
        f"{kind} {name!r}" for kind, name in zip(kinds, names, strict=True)
    )


def _as_array(values: Table) -> NDArray[Any]:
    is_frame = isinstance(values, pd.DataFrame)
    if is_frame and all(dtype.kind in "biuf" for dtype in values.dtypes):
        return np.asarray(values.to_numpy(dtype=float))
    if np.ma.isMaskedArray(values):
        return np.where(values.mask, np.nan, values)
    return np.asarray(values)


def numbers(name: str, values: ArrayLike) -> Floats:
    """A finite real array of one or two dimensions.

    Numeric input keeps its type, so that a large X is not copied.
    """
    if sparse.issparse(values):
        raise TypeError(f"{name} is sparse; pass {name}.toarray()")
    given = _as_array(values)
    if given.ndim not in (1, 2):
        raise ValueError(
            f"{name} must have one or two dimensions, not shape {given.shape}"
        )
    if given.dtype.kind in "cmM":
        raise TypeError(f"{name} must hold real numbers, not {given.dtype}")
    array = given
    if given.dtype.kind not in "biuf":
        flat = pd.to_numeric(given.ravel().astype(object), errors="coerce")
        array = flat.reshape(given.shape)
    with np.errstate(all="ignore"):
        total = np.einsum(array, range(array.ndim), [])  # a sum needs no memory
    if not np.isfinite(total) and len(bad := np.argwhere(~np.isfinite(array))):
        position = tuple(bad[0])
        shown = f"'{given[position]}', which is not a finite number,"
        if pd.isna(given[position]):
            shown = "a missing value (NaN)"
        raise ValueError(f"{name} has {shown} at {place(values, position)}")
    return array


def as_run(index: Indices) -> Rows:
    """The same rows as a slice if they are consecutive, which spares copying them."""
    first = int(index[0])
    if index[-1] - first == len(index) - 1 and (index[1:] > index[:-1]).all():
        return slice(first, first + len(index))
    return index


def at_rows(values: Floats, rows: Rows) -> Floats:
    """``values[..., rows]``, three times as fast."""
    return values[..., rows] if isinstance(rows, slice) else values.take(rows, axis=-1)


def weighted_total(values: Floats, weights: Floats | None = None) -> Floats:
    """The sum along the last axis. Unlike BLAS's, its last bits ignore the threads."""
    if weights is None:
        return np.asarray(np.einsum("...i->...", values))
    return np.asarray(np.einsum("...i,...i->...", values, weights))
