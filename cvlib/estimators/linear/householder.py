"""The careful basis, for any X: Householder's QR, then a second orthogonalisation.

QR only suggests which columns are redundant. Its error grows with the number of rows
and differs between processors, so each suggestion is checked against X itself.
"""

from dataclasses import replace
from functools import reduce

import numpy as np
from scipy import linalg

from ...inputs.arrays import EPS, TINY, Flags, Floats, Indices
from .basis import Basis, Relations
from .columns import Columns, add_pairs

PANEL = 8  # measured: LAPACK's recursive QR is quickest on so many columns at a time


def _r_factor(tall: Floats) -> Floats:
    factors: Floats = linalg.lapack.dgeqrt(min(PANEL, *tall.shape), tall)[0]
    return np.triu(factors[: tall.shape[1]])


def _compressed(columns: Columns, weights: Floats | None) -> Floats:
    """R, whose columns have the same lengths and angles as the weighted columns."""

    def of_block(rows: slice) -> Floats:
        block = columns.block(rows)
        if weights is not None:
            block *= np.sqrt(weights[rows])
        return _r_factor(block.T)

    def merged(one: Floats, other: Floats) -> Floats:
        return _r_factor(np.vstack([one, other]))

    return reduce(merged, columns.by_blocks(of_block))


def _gram_schmidt(
    compressed: Floats, order: Indices, errors: Floats, vouched: Flags, most: int
) -> tuple[Indices, Floats]:
    """The columns kept, and every column's coordinates in their directions.

    A column is passed over if its remainder is within the ``errors`` of the columns
    that make it, unless it is ``vouched`` for. At ``most`` so many are kept.
    """
    directions = np.zeros((most, len(compressed)))
    inverse = np.zeros((most, most))
    coordinates = np.zeros((most, len(order)))
    kept: list[int] = []
    for done, column in enumerate(order):
        rank = len(kept)
        if rank == most:
            coordinates[:, order[done:]] = directions @ compressed[:, order[done:]]
            break
        remainder = compressed[:, column]
        for _ in range(2):  # twice is enough to stay orthogonal
            step = directions[:rank] @ remainder
            remainder = remainder - step @ directions[:rank]
            coordinates[:rank, column] += step
        slopes = inverse[:rank, :rank] @ coordinates[:rank, column]
        norm = np.hypot.reduce(remainder)
        error = errors[column] + np.abs(slopes) @ errors[kept]
        if norm > error or (vouched[column] and norm > 0):
            directions[rank] = remainder / norm
            coordinates[rank, column] = norm
            inverse[:rank, rank] = -slopes / norm
            inverse[rank, rank] = 1 / norm
            kept.append(column)
    return np.array(kept, dtype=np.intp), coordinates[: len(kept)]


def _orthogonalised(
    columns: Columns, y: Floats, weights: Floats | None, kept: Indices, rough_r: Floats
) -> Basis:
    """X R⁻¹ is orthonormal only to ε times X's condition. A second pass mends that."""
    to_rough = np.zeros((columns.width, len(kept)))
    to_rough[kept] = linalg.solve_triangular(rough_r[:, kept], np.eye(len(kept)))
    rough = Columns.plain(np.empty((len(columns.X), len(kept))))

    def fill(rows: slice) -> None:
        rough.X[rows] = columns.block(rows).T @ to_rough

    list(columns.by_blocks(fill))
    gram, cross = rough.all_products(y, weights)
    polish = np.linalg.cholesky(gram, upper=True)
    transform = np.linalg.inv(polish)
    return Basis(
        columns,
        rough,
        transform,
        cross @ transform,
        lambda coordinates: coordinates @ transform.T @ to_rough.T,
        polish @ rough_r,
        origins=kept,
    )


def _measured(
    basis: Basis, relations: Relations, weights: Floats | None
) -> tuple[Floats, Floats]:
    """The gaps on X: their coordinates, and their squared norms in bounds."""

    def of_block(rows: slice) -> tuple[Floats, Floats]:
        gaps = relations.gaps(basis.columns.block(rows))
        root = 1 if weights is None else np.sqrt(weights[rows])
        gaps *= root
        coordinates = basis.transform.T @ (basis.source.part(rows).T @ (gaps * root).T)
        gaps /= np.maximum(relations.bounds, TINY)[:, None]
        return coordinates, np.square(gaps).sum(axis=1)

    return reduce(add_pairs, basis.columns.by_blocks(of_block))


def _related(
    basis: Basis, order: Indices, rounding: Floats, weights: Floats | None
) -> tuple[Basis, Indices]:
    """The basis with its relations; and, in order, the columns where X refutes them.

    The slopes are refined against X, which removes QR's error from the gaps.
    """
    assert basis.origins is not None and basis.triangle is not None
    kept = basis.origins
    redundant = order[~np.isin(order, kept)]
    if not len(redundant):
        return basis, redundant
    rank_in_order = np.argsort(order)
    is_earlier = rank_in_order[kept, None] < rank_in_order[redundant]
    square = basis.triangle[:, kept]
    inverse = linalg.solve_triangular(square, np.eye(len(kept)))
    slopes = linalg.solve_triangular(square, basis.triangle[:, redundant]).T
    for _ in range(2):
        bounds = rounding[redundant] + np.abs(slopes) @ rounding[kept]
        relations = Relations(kept, redundant, slopes, bounds, inverse)
        missed, excess = _measured(basis, relations, weights)
        slopes = slopes + linalg.solve_triangular(square, missed * is_earlier).T
        if (excess <= 1).all():
            break
    # Under a penalty, rounding error along a small column could stand in for it. So
    # each relation ends where the rest of it is within its bound.
    coordinates = square @ slopes.T
    rests = np.hypot.accumulate(np.abs(coordinates[::-1]), axis=0)[::-1]
    coordinates[rests <= bounds] = 0
    triangle = basis.triangle.copy()
    triangle[:, redundant] = coordinates
    slopes = linalg.solve_triangular(square, coordinates).T
    relations = replace(relations, slopes=slopes)
    return replace(basis, triangle=triangle, relations=relations), redundant[excess > 1]


def by_householder(
    columns: Columns, y: Floats, weights: Floats | None, largest_first: bool = False
) -> Basis:
    """The basis, in column order or else with the largest remaining column first."""
    n = len(columns.X)
    compressed = _compressed(columns, weights)
    norms = np.hypot.reduce(compressed, axis=0)
    rounding = columns.rounding(np.abs(norms))
    # The worst error of QR, column by column: Higham (2002), Theorem 19.4.
    errors = rounding + n * columns.width * EPS * np.abs(norms)
    order = np.arange(columns.width)
    first = int(columns.intercept)
    if largest_first and len(compressed) > first:
        pivots = linalg.qr(compressed[first:, first:], mode="r", pivoting=True)[1]
        order[first:] = first + pivots
    rows = n if weights is None else np.count_nonzero(weights)
    most = int(min(rows, columns.width))
    vouched = np.zeros(columns.width, dtype=bool)
    while True:
        kept, rough_r = _gram_schmidt(compressed, order, errors, vouched, most)
        basis = _orthogonalised(columns, y, weights, kept, rough_r)
        basis, refuted = _related(basis, order, rounding, weights)
        refuted = refuted[~vouched[refuted]]
        if not len(refuted):
            return basis
        vouched[refuted[0]] = True  # keeping it may make the later ones redundant
