"""The variance of a cross-validation estimate under normal errors (Fuchs & Krautenbacher, 2016).

Learning sets have g of the n items, and two of them have c in common.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from .. import check
from .data import CACHED_VALUES, Array, Data, length
from .designs import Design, draw_design
from .factorisation import factorise

MOST_ENTRIES = 5 * 10**7


def tau(kind: int, c: int, g: int, sigma: float = 1) -> float:
    """The covariance of the squared errors of two splits, each with one test item.

    :param kind: 1 if neither test item is in the other split; 2 if one is in the other's learning set;
        3 if both are; 4 if they are the same item.
    :param c: The number of items common to the two learning sets.
    """
    kind, g = check.whole("kind", kind, 1, 4), check.whole("g", g, 1)
    c = check.whole("c", c, 0, g)
    covariance = c / g**2 + (0, -1 / g, -2 / g, 1)[kind - 1]
    return 2 * (_variance(sigma) * covariance) ** 2


def _variance(sigma: float) -> float:
    return check.real("sigma", sigma, 0) ** 2


def _sizes(g: int, n: int) -> tuple[int, int]:
    n = check.whole("n", n, 2)
    return check.whole("g", g, 1, n - 1), n


def xi(c: int, g: int, n: int, sigma: float = 1) -> float:
    """The covariance of two splits' total squared errors, each tested on all of its n − g other items.

    For c < 2g − n no such splits exist, and the polynomial may be negative.
    """
    g, n = _sizes(g, n)
    c = check.whole("c", c, 0, g)
    return sum(math.comb(c, order) * alpha(order, g, n, sigma) for order in range(3))


def alpha(order: int, g: int, n: int, sigma: float = 1) -> float:
    """The forward difference of ξ at 0 of this order, so that ξ_c = Σ C(c, γ) α_γ. Zero past order 2."""
    order, (g, n) = check.whole("order", order), _sizes(g, n)
    # The coefficients of g⁴ξ_c / 2σ⁴ are whole numbers, so nothing cancels before the one division.
    constant, linear, square = (n - 2 * g) * g**4 + 2 * n * g**3, g**4 - 2 * g**3 - 4 * n * g**2, (g + n) ** 2
    difference = (constant, linear + square, 2 * square, 0)[min(order, 3)]
    return 2 * _variance(sigma) ** 2 * (difference / g**4)


def _terms(design: Design, z: Array, data: Data) -> Iterator[tuple[Array, Array, Array]]:
    """For each batch of splits: the rows that they leave out, and P and F on those rows."""
    rank = z.shape[1]
    for _, test, learn in design.batches(CACHED_VALUES // rank):
        absent: Array = np.ones(1)
        rows, tested = test, absent
        if learn is not None:
            absent = 1.0 - np.bincount(learn[0], minlength=design.n)
            rows = np.flatnonzero(absent)[None]
            absent, tested = absent[rows], np.bincount(test[0], minlength=design.n)[rows]
        removed, at_test = z[rows] * absent[..., None], z[rows] * tested[..., None]
        values, vectors = np.linalg.eigh(np.eye(rank) - removed.mT @ z[rows])
        lost = values[:, None] < 1e-10
        if (reach := np.abs(z[test] @ vectors * lost).max(axis=-1)).max() > 1e-7:
            row = data.name(int(test.flat[reach.argmax()]))
            raise ValueError(f"a learning set of cv does not determine the prediction for {row} of X")
        P = removed @ (vectors / np.where(lost, np.inf, values[:, None])) @ vectors.mT
        yield rows, P, at_test + P @ (at_test.mT @ z[rows]) / 2


def _side_by_side(rows: list[Array], parts: list[Array], n: int) -> Any:
    """One n-row matrix, with a column for each split and direction."""
    indices = np.concatenate([np.repeat(each, parts[0].shape[2], axis=0).ravel() for each in rows])
    heights = np.concatenate([np.full(part.shape[0] * part.shape[2], part.shape[1]) for part in parts])
    values = np.concatenate([part.mT.ravel() for part in parts])
    matrix = sparse.csc_array((values, indices, np.r_[0, np.cumsum(heights)]), shape=(n, len(heights)))
    return matrix.toarray() if n * len(heights) < min(20 * matrix.nnz, MOST_ENTRIES) else matrix


def design_variance(cv: Any, n: int, *, sigma: float = 1, X: Any = None) -> float:
    """The exact variance of ``assess(...).error`` under independent normal errors and squared loss.

    :param cv: Any design, as in :func:`assess`.
    :param X: None for the mean. Otherwise least squares with an intercept on this fixed X, the model true.
    """
    n, scale = check.whole("n", n, 2, MOST_ENTRIES), 2 * _variance(sigma) ** 2
    if X is not None and length(X) != n:
        raise ValueError(f"X has {length(X)} rows, but n is {n}")
    design = draw_design(cv, n, X)
    if design.p and X is None:
        return scale * (1 + 1 / (n - design.p)) ** 2 / (n - 1)
    data = Data.checked(np.empty((n, 0)) if X is None else X, np.zeros(n))
    z = factorise(data, intercept=True)(slice(None)).T
    counts = np.bincount(design.held_out(), minlength=n).astype(float)
    entries = z.shape[1] * (counts.sum() + sum(n - len(learn) for learn in design.learns.values()))
    if entries > MOST_ENTRIES:
        raise ValueError(
            f"cv and X need {entries:.1e} numbers, past the limit of {MOST_ENTRIES:.0e}; use fewer splits"
        )
    # The total loss is eᵀMWMe, with M = I − ZZᵀ and W = diag(counts) + FPᵀ + PFᵀ. Its variance is
    # 2σ⁴ tr (MW)², which needs products of F and P along their shorter side only.
    rows, P, F = map(list, zip(*_terms(design, z, data), strict=True))
    p, f = _side_by_side(rows, P, n), _side_by_side(rows, F, n)
    if p.shape[1] > n:
        outer = f @ p.T
        low_rank = (outer * outer).sum() + (outer * outer.T).sum()
    else:
        cross = f.T @ p
        low_rank = ((f.T @ f) * (p.T @ p)).sum() + (cross * cross.T).sum()
    w_squared = counts @ counts + 4 * counts @ (f * p).sum(axis=1) + 2 * low_rank
    wz = counts[:, None] * z + f @ (p.T @ z) + p @ (f.T @ z)
    return float(
        scale * (w_squared - 2 * np.square(wz).sum() + np.square(z.T @ wz).sum()) / counts.sum() ** 2
    )
