"""Least squares, and the families of linear models that share one factorisation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from .. import check
from .data import Array, Data
from .factorisation import Basis, factorise


@dataclass(frozen=True)
class Family:
    """Linear models, each with a ridge penalty and a number of leading columns. One of the two varies."""

    labels: Sequence[Any]
    alphas: Array
    sizes: Array
    intercept: bool

    @classmethod
    def of_ridge(cls, alphas: Sequence[float], data: Data, intercept: bool) -> "Family":
        return cls(alphas, np.array(alphas), np.full(len(alphas), data.matrix.shape[1]), bool(intercept))

    def narrowed(self, data: Data) -> Data:
        """The data with only the columns that some model uses."""
        if not self.sizes.any():
            return data.with_matrix(np.empty((data.n, 0)))
        return data.with_matrix(data.matrix[:, : self.sizes.max()])

    def fit(self, data: Data, folds: Sequence[slice] = ()) -> tuple[Basis, Array, Array]:
        """The basis, and the shares of each direction that each model keeps and leaves."""
        if not self.alphas.any():
            basis = factorise(data, self.intercept, None, folds)
            kept = (basis.scales < self.sizes[:, None] + self.intercept).astype(float)
            return basis, kept, 1 - kept
        basis = factorise(data, self.intercept, self.alphas, folds)
        with np.errstate(divide="ignore", over="ignore"):
            penalty = self.alphas[:, None] / basis.scales / basis.scales
            return basis, 1 / (1 + penalty), 1 / (1 + 1 / penalty)

    def refit(self, data: Data, learn: Array, test: Array) -> Array:
        """Residuals at ``test`` from a new factorisation of ``learn``; NaN where that leaves them open."""
        learning = data.take(learn)
        learning = learning.with_matrix(learning.X)
        if learning.weights is not None and not learning.weights.any():
            return np.full((len(self.labels), len(data.y), len(test)), np.nan)
        basis, kept, _ = self.fit(learning)
        block = replace(basis.columns, X=data.matrix).block(test)
        predicted = basis.coefficients(kept[:, None] * basis.projections) @ block
        residuals = data.y[:, test] - basis.y_centre[:, None] - predicted
        if basis.relations:
            used = basis.relations.redundant < self.sizes[:, None] + self.intercept
            is_open = (used @ basis.relations.broken(block)) & (self.alphas == 0)[:, None]
            residuals = np.where(is_open[:, None], np.nan, residuals)
        return np.asarray(residuals)


class LeastSquares(RegressorMixin, BaseEstimator):
    """Least squares, with a ridge penalty ``alpha`` as in scikit-learn's ``Ridge``.

    The intercept is not penalised. At ``alpha=0``, a column that earlier ones reproduce to rounding error
    gets the coefficient 0. Fitting sets ``coef_`` and ``intercept_``.
    """

    def __init__(self, alpha: float = 0.0, fit_intercept: bool = True) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept

    def family(self, data: Data) -> Family:
        return Family.of_ridge([check.real("alpha", self.alpha, 0)], data, self.fit_intercept)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, multi_output=True, y_numeric=True)
        data = Data.checked(X, y, sample_weight, fewest=1)
        basis, kept, _ = self.family(data).fit(data)
        coefficients, first = basis.coefficients(kept * basis.projections), int(basis.columns.intercept)
        slopes, level = coefficients[:, first:], coefficients[:, :first].sum(axis=1) + basis.y_centre
        self.coef_: Array = slopes[0] if data.one_response else slopes
        self._level = level[0] if data.one_response else level
        self._centre = basis.columns.centre
        self.intercept_ = self._level - self.coef_ @ self._centre
        return self

    def predict(self, X: Any) -> Array:
        check_is_fitted(self)
        # Working from the centre keeps the digits that a large intercept would cancel.
        return np.asarray((validate_data(self, X, reset=False) - self._centre) @ self.coef_.T + self._level)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def _distinct(name: str, values: list[Any]) -> list[Any]:
    if not values:
        raise ValueError(f"{name} is empty")
    return list(dict.fromkeys(values))


@dataclass
class RidgePath:
    """Candidates for :func:`choose`: ridge regression at each of ``alphas``, which are the labels."""

    alphas: Sequence[float]
    fit_intercept: bool = True

    def family(self, data: Data) -> Family:
        alphas = [check.real("each of alphas", alpha, 0) for alpha in check.items(self.alphas)]
        return Family.of_ridge(_distinct("alphas", alphas), data, self.fit_intercept)


@dataclass
class NestedModels:
    """Candidates for :func:`choose`: least squares on the leading columns of X.

    ``sizes``, the labels, say how many columns each model takes: by default 0, 1, … up to all of them.
    """

    sizes: Sequence[int] | None = None
    fit_intercept: bool = True

    def family(self, data: Data) -> Family:
        p = data.matrix.shape[1]
        asked = range(p + 1) if self.sizes is None else check.items(self.sizes)
        sizes = _distinct("sizes", [check.whole("each of sizes", size, 0, p) for size in asked])
        return Family(sizes, np.zeros(len(sizes)), np.array(sizes), bool(self.fit_intercept))
