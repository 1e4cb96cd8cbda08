"""The one factorisation of X: an orthonormal basis Z of its columns, so that a hat matrix is Z S Zᵀ W.

Well-conditioned data take one pass through a Gram matrix, and Z is never stored. Anything else takes
Householder's QR and a second orthogonalisation.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from scipy import linalg

from .columns import Columns, row_blocks
from .data import CACHED_VALUES, Array, Data, Rows
from .work import each

EPS = float(np.finfo(float).eps)
MOST_INFLATION = 1e6  # a Gram matrix loses about this factor of accuracy: the largest variance inflation
MOST_ORDER = 10_000


@dataclass(frozen=True)
class Relations:
    """How the kept columns reproduce the redundant ones, and to what rounding error."""

    kept: Array
    redundant: Array
    coefficients: Array  # (redundant, kept)
    inverse: Array  # from kept columns to coordinates
    bounds: Array

    def broken(self, block: Array) -> Array:
        """(redundant column, row): True where a new row departs from the relation."""
        gap = np.abs(block[self.redundant] - self.coefficients @ block[self.kept])
        reach = np.linalg.norm(self.inverse.T @ block[self.kept], axis=0)
        return np.asarray(gap > 8 * self.bounds[:, None] * reach)


@dataclass(frozen=True)
class Basis:
    """Z = (source · transform)ᵀ, with Z W Zᵀ = I. Its rows are directions, and any intercept is the first."""

    columns: Columns
    y_centre: Array
    source: Columns
    transform: Array
    projections: Array  # (responses, directions): Z W y
    coefficients: Callable[[Array], Array]  # from coordinates to coefficients of the columns
    scales: Array  # singular values under a penalty; else the column that each direction came from
    inflation: float = 1.0
    relations: Relations | None = None

    def __call__(self, rows: Rows) -> Array:
        return self.source.times(self.transform.T, self.source.part(rows))


def _centre(values: Array, weights: Array | None, intercept: bool) -> Array:
    if not intercept:
        return np.zeros(values.shape[1])
    if weights is not None:
        return np.asarray(np.einsum("ij,i->j", values, weights / weights.sum()))
    return np.asarray(values[:: 1 + len(values) // 256].mean(axis=0, dtype=float))


def _plain(directions: Array) -> Columns:
    return Columns(directions, np.zeros(directions.shape[1]), False)


def _rounding(columns: Columns, norms: Array) -> Array:
    """The rounding error of each column: that of its uncentred values, and that of factorising it."""
    offsets = np.r_[0, np.abs(columns.centre) * norms[0]] if columns.intercept else 0
    return np.asarray(EPS * (4 * offsets + 256 * norms))


def _by_cholesky(columns: Columns, data: Data, y_centre: Array) -> tuple[Basis, Array] | None:
    if columns.X.size > CACHED_VALUES:
        spread = columns.X[:: 1 + data.n // 64].std(axis=0, dtype=float)
        if (np.abs(columns.centre) < 5 * spread).all():  # centring would cost a copy, and gain little
            columns = replace(columns, centre=0 * columns.centre)
    gram, cross, squares = columns.all_products(data, y_centre)
    norms = np.sqrt(gram.diagonal())
    if not ((norms > 1e-140) & (norms < 1e140)).all():
        return None
    try:
        triangle = np.linalg.cholesky(gram, upper=True)
    except np.linalg.LinAlgError:
        return None
    inverse = np.linalg.inv(triangle)
    inflation = float(np.square(inverse * norms[:, None]).sum(axis=1).max(initial=1))
    projections = cross @ inverse
    # Where the fit is nearly exact, the residuals are small enough to feel a lesser loss of accuracy.
    unexplained = 1 - np.square(projections).sum(axis=1) / np.maximum(squares, 1e-300)
    allowed = max(MOST_INFLATION * max(unexplained.min(), 0) ** 0.5, 10)
    if not inflation < allowed or (_rounding(columns, norms) @ np.abs(inverse) >= 1).any():
        return None
    basis = Basis(
        columns,
        y_centre,
        columns,
        inverse,
        projections,
        lambda b: b @ inverse.T,
        np.arange(len(gram)),
        inflation,
    )
    return basis, triangle


def _independent(triangle: Array, rounding: Array, order: Array) -> tuple[Array, Array, Array]:
    """Gram–Schmidt in the given order, passing over what the kept columns reproduce to rounding error."""
    size = min(triangle.shape)
    directions, inverse = np.zeros((size, len(triangle))), np.zeros((size, size))
    reduced, kept = np.zeros((size, triangle.shape[1])), list[int]()
    for done, column in enumerate(order):
        rank = len(kept)
        if rank == size:
            reduced[:, order[done:]] = directions @ triangle[:, order[done:]]
            break
        rest = triangle[:, column]
        for _ in range(2):
            step = directions[:rank] @ rest
            rest = rest - step @ directions[:rank]
            reduced[:rank, column] += step
        slopes, norm = inverse[:rank, :rank] @ reduced[:rank, column], np.hypot.reduce(rest)
        if norm > rounding[column] + np.abs(slopes) @ rounding[kept]:
            directions[rank], reduced[rank, column] = rest / norm, norm
            inverse[: rank + 1, rank] = np.r_[-slopes, 1] / norm
            kept.append(column)
    return np.array(kept, dtype=int), reduced[: len(kept)], inverse[: len(kept), : len(kept)]


def _triangle(tall: Array) -> Array:
    """R of Householder's QR."""
    factors: Array = linalg.lapack.dgeqrt(min(8, *tall.shape), tall)[0]
    return np.triu(factors[: tall.shape[1]])


def _by_householder(columns: Columns, data: Data, y_centre: Array, pivot: bool) -> tuple[Basis, Array]:
    first, width = int(columns.intercept), columns.width
    blocks = row_blocks(data.n, width)

    def of_block(rows: slice) -> Array:
        block, weights = columns.block(rows), data.weights_at(rows)
        return _triangle((block if weights is None else block * np.sqrt(weights)).T)

    parts = each(of_block, blocks, data.n * width)
    triangle = reduce(lambda total, part: _triangle(np.vstack([total, part])), parts)
    rounding, order = _rounding(columns, np.hypot.reduce(triangle, axis=0)), np.arange(width)
    if pivot and len(triangle) > first:
        scaled = (triangle / np.maximum(rounding, 1e-300))[first:, first:]
        order[first:] = first + linalg.qr(scaled, mode="r", pivoting=True)[1]
    kept, reduced, inverse = _independent(triangle, rounding, order)
    rough, chosen = np.empty((data.n, len(kept))), np.zeros((width, len(kept)))
    chosen[kept] = inverse

    def orthogonalise(rows: slice) -> None:
        rough[rows] = columns.block(rows).T @ chosen

    list(each(orthogonalise, blocks, rough.size))
    gram, cross, _ = _plain(rough).all_products(data, y_centre)
    polish = np.linalg.cholesky(gram, upper=True)
    transform = np.linalg.inv(polish)
    redundant = np.setdiff1d(order, kept)
    slopes = (inverse @ reduced[:, redundant]).T
    bounds = rounding[redundant] + np.abs(slopes) @ rounding[kept]
    relations = Relations(kept, redundant, slopes, inverse, bounds) if len(redundant) else None
    basis = Basis(
        columns, y_centre, _plain(rough), transform, cross @ transform,
        lambda b: b @ transform.T @ chosen.T, kept, relations=relations,
    )  # fmt: skip
    return basis, polish @ reduced


def _singular(matrix: Array) -> tuple[Array, Array, Array]:
    """U, d and V of a matrix with no more rows than columns, even if their scales differ greatly."""
    right, values, left = np.linalg.svd(matrix.T, full_matrices=False)
    if not len(values) or values[-1] > 1e-5 * values[0]:
        return left.T, values, right
    square = matrix.shape[0] == matrix.shape[1]
    values, one, other, scale, *_ = linalg.lapack.dgejsv(matrix if square else matrix.T, joba=2, jobr=0)
    values = values * (scale[0] / scale[1])
    return (one, values, other) if square else (other, values, one)


def _rotated(basis: Basis, triangle: Array) -> Basis:
    """The same space along its principal axes, where a ridge penalty is diagonal."""
    first = int(basis.columns.intercept)
    left, values, right = _singular(triangle[first:, first:])
    rotation, to_columns = np.eye(len(triangle)), np.eye(*triangle.T.shape)
    rotation[first:, first:], to_columns[first:, first:] = left, right / values
    if first:
        to_columns[0] = (to_columns[0] - triangle[0, 1:] @ to_columns[1:]) / triangle[0, 0]
    return replace(
        basis,
        transform=basis.transform @ rotation,
        projections=basis.projections @ rotation,
        coefficients=lambda b: b @ to_columns.T,
        scales=np.r_[[np.inf] * first, values],
    )


def _by_kernel(columns: Columns, data: Data, y_centre: Array) -> Basis | None:
    """Principal axes of wide data, from the n × n matrix of products of rows."""
    first = int(columns.intercept)
    root = np.ones(data.n) if data.weights is None else np.sqrt(data.weights)
    shifted = columns.X - columns.centre
    kernel, unit = (shifted @ shifted.T) * np.outer(root, root), root / np.linalg.norm(root)
    for _ in range(2 * first):
        kernel = (kernel - np.outer(unit, unit @ kernel)).T
    if not (root.all() and np.isfinite(kernel).all() and data.n > first):
        return None
    squares, axes = np.linalg.eigh(kernel)
    if not squares[first] * MOST_INFLATION > squares[-1]:
        return None
    axes[:, :first], squares[:first] = unit[:, None], np.inf
    directions = axes.T / root

    def coefficients(coordinates: Array) -> Array:
        mean = unit**2 @ shifted * first
        slopes = (coordinates / squares) @ (axes.T * root) @ (shifted - mean)
        level = coordinates[..., :first] * directions[0, 0] - slopes @ mean[:, None]
        return np.concatenate([level, slopes], axis=-1)

    projections = (data.y - y_centre[:, None]) * root @ axes
    return Basis(
        columns, y_centre, _plain(directions.T), np.eye(data.n), projections, coefficients,
        np.sqrt(squares), squares[-1] / squares[first],
    )  # fmt: skip


@np.errstate(over="ignore", invalid="ignore")
def factorise(data: Data, intercept: bool, alphas: Array | None = None, folds: Sequence[slice] = ()) -> Basis:
    """The basis in column order or, if ridge penalties are given, along the principal axes."""
    X = data.matrix
    if min(X.shape) > MOST_ORDER:
        raise ValueError(f"X has shape {X.shape}; its rows or its columns must number at most {MOST_ORDER:,}")
    columns = Columns(X, _centre(X, data.weights, intercept), intercept, folds)
    y_centre = _centre(data.y.T, data.weights, intercept)
    wide = X.shape[1] + intercept > data.n
    if wide and alphas is not None and alphas.all() and (by_kernel := _by_kernel(columns, data, y_centre)):
        return by_kernel
    quick = None if wide else _by_cholesky(columns, data, y_centre)
    basis, triangle = quick or _by_householder(columns, data, y_centre, pivot=alphas is not None)
    return basis if alphas is None else _rotated(basis, triangle)
