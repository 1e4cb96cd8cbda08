"""Least squares and ridge: the estimator, and families that share a factorisation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags, _safe_indexing
from sklearn.utils.validation import check_is_fitted, validate_data

from .. import check
from ..inputs.arrays import Flags, Floats, Table
from ..inputs.data import Data
from .linear.models import LinearModels

MOST_DENSE_CELLS = 5 * 10**8  # 4 GB


class LeastSquares(RegressorMixin, BaseEstimator):
    """Least squares, with a ridge penalty ``alpha`` as in scikit-learn's ``Ridge``.

    The intercept is not penalised. At ``alpha=0``, a column that earlier ones reproduce
    to rounding error gets the coefficient 0. Fitting sets ``coef_`` and ``intercept_``.

    :param columns: The names or positions of the columns to use; by default, all.
    """

    def __init__(
        self,
        alpha: float = 0.0,
        fit_intercept: bool = True,
        columns: Sequence[str] | Sequence[int] | None = None,
    ) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.columns = columns

    def select(self, X: Table) -> Table:
        """The columns of X that this model uses, as a dense table."""
        if self.columns is not None and X is not None:
            is_one = isinstance(self.columns, str | int)
            wanted = [self.columns] if is_one else list(self.columns)
            table = X if hasattr(X, "shape") else np.asarray(X)
            try:
                X = _safe_indexing(table, wanted, axis=1)
            except (ValueError, KeyError, IndexError) as error:
                message = f"columns={wanted!r} does not fit X: {error}"
                raise ValueError(message) from None
        if not sparse.issparse(X):
            return X
        if X.shape[0] * X.shape[1] > MOST_DENSE_CELLS:
            raise ValueError(
                f"X is sparse, and at {X.shape} too large to make dense; use Ridge"
            )
        return X.toarray()

    def models(self, p: int) -> LinearModels:
        alpha = check.real("alpha", self.alpha, 0)
        return LinearModels.ridge([alpha], p, self.fit_intercept)

    def fit(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Fit to one response, or to each column of y."""
        X, y = validate_data(
            self,
            self.select(X),
            y,
            multi_output=True,
            y_numeric=True,
            ensure_min_features=int(self.columns is None),
        )
        data = Data.checked(X, y, sample_weight, fewest=1)
        fit = self.models(X.shape[1]).fit(X, data.centred, data.offset, data.weights)
        first = int(fit.models.intercept)
        which = 0 if data.one_response else slice(None)
        coefficients = fit.coefficients[0]
        level = (coefficients[:, :first] + data.offset).sum(axis=1)
        self.coef_: Floats = coefficients[which, first:]
        self._level = level[which]
        self._columns = replace(fit.basis.columns, X=np.empty((0, X.shape[1])))
        self._relations = None if self.alpha else fit.basis.relations
        self.intercept_ = self._level - self.coef_ @ self._columns.centre
        return self

    def _checked(self, X: Table) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, self.select(X), reset=False, ensure_min_features=0)
        return np.asarray(X)

    def predict(self, X: Table) -> Floats:
        """The fitted value at each row of X."""
        # Working from the centre keeps the digits that a large intercept would cancel.
        centred = self._checked(X) - self._columns.centre
        return np.asarray(centred @ self.coef_.T + self._level)

    def undetermined(self, X: Table) -> Flags:
        """True for each row of X whose prediction the fitted rows leave open."""
        columns = replace(self._columns, X=self._checked(X))
        if self._relations is None:
            return np.zeros(len(columns.X), dtype=bool)
        broken = self._relations.broken(columns.block(slice(None)))
        return np.asarray(broken.any(axis=0))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.multi_output = True
        return tags


@dataclass
class RidgePath:
    """Candidates: ridge regression at each of ``alphas``, which are the labels."""

    alphas: Sequence[float]
    fit_intercept: bool = True

    def models(self, p: int) -> LinearModels:
        given = check.items(self.alphas)
        if not given:
            raise ValueError("alphas is empty")
        alphas = dict.fromkeys(check.real("each of alphas", each, 0) for each in given)
        return LinearModels.ridge(list(alphas), p, self.fit_intercept)


@dataclass
class NestedModels:
    """Candidates: least squares on the leading columns of X.

    ``sizes``, the labels, say how many columns each model takes: by default 0, 1, … up
    to all of them.
    """

    sizes: Sequence[int] | None = None
    fit_intercept: bool = True

    def models(self, p: int) -> LinearModels:
        given = check.items(range(p + 1) if self.sizes is None else self.sizes)
        if not given:
            raise ValueError("sizes is empty")
        checked = [check.whole("each of sizes", each, 0, p) for each in given]
        sizes = np.array(list(dict.fromkeys(checked)))
        return LinearModels(np.zeros(len(sizes)), sizes, bool(self.fit_intercept))
