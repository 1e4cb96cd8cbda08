"""The quick basis, for well-conditioned X: one pass through its Gram matrix."""

from dataclasses import replace

import numpy as np

from ...inputs.arrays import TINY, Floats, weighted_total
from ...work import CACHED_VALUES
from .basis import Basis
from .columns import Columns

# A Gram matrix loses the largest variance inflation factor in accuracy. This leaves
# ten digits of sixteen.
MOST_INFLATION = 1e6
HARMLESS_INFLATION = 10  # Householder's own rounding is as large
# Between these norms, no product of two columns overflows or underflows.
LEAST_NORM = 1e-140
MOST_NORM = 1e140
# Centring copies each block. Within so many standard deviations of 0, a column loses
# under two digits without it.
NEAR_ZERO = 5
ROWS_FOR_A_SPREAD = 64


def _uncentred_if_harmless(columns: Columns) -> Columns:
    if columns.X.size <= CACHED_VALUES:
        return columns
    typical = columns.X[:: 1 + len(columns.X) // ROWS_FOR_A_SPREAD]
    if (np.abs(columns.centre) < NEAR_ZERO * typical.std(axis=0, dtype=float)).all():
        return replace(columns, centre=np.zeros_like(columns.centre))
    return columns


def _allowed_inflation(y: Floats, weights: Floats | None, projections: Floats) -> float:
    """Less where the fit is nearly exact, since small residuals feel a small error."""
    weighted = y if weights is None else y * weights
    total = np.maximum(weighted_total(y, weighted), TINY)
    unexplained = 1 - np.square(projections).sum(axis=1) / total
    residual_share = np.sqrt(max(unexplained.min(), 0))
    return float(max(MOST_INFLATION * residual_share, HARMLESS_INFLATION))


def by_cholesky(columns: Columns, y: Floats, weights: Floats | None) -> Basis | None:
    """The basis in column order, or None where it would be inaccurate."""
    columns = _uncentred_if_harmless(columns)
    gram, cross = columns.all_products(y, weights)
    norms = np.sqrt(gram.diagonal())
    if not ((norms > LEAST_NORM) & (norms < MOST_NORM)).all():
        return None
    try:
        triangle = np.asarray(np.linalg.cholesky(gram, upper=True), dtype=float)
    except np.linalg.LinAlgError:
        return None
    inverse = np.linalg.inv(triangle)
    inflation = float(np.square(inverse * norms[:, None]).sum(axis=1).max(initial=1))
    projections = cross @ inverse
    if not inflation < _allowed_inflation(y, weights, projections):
        return None
    if (columns.rounding(norms) @ np.abs(inverse) >= 1).any():
        return None  # some direction is no more than rounding error
    return Basis(
        columns,
        columns,
        inverse,
        projections,
        lambda coordinates: coordinates @ inverse.T,
        triangle,
        origins=np.arange(columns.width),
        inflation=inflation,
    )
