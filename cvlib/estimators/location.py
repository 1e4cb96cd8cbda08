"""What the estimators of a location share.

Their formulas work along the last axis of y, so that one call serves a sample or a
block of simulated samples.
"""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ..inputs.arrays import Floats, Table, length
from ..inputs.data import Data


class Location(RegressorMixin, BaseEstimator):
    """A regressor that ignores X and predicts ``estimate(y)``."""

    def estimate(self, y: Floats, weights: Floats | None = None) -> Floats:
        """The estimate from each sample along the last axis."""
        raise NotImplementedError

    def fit(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Set ``location_``: a number, or one for each column of y."""
        validate_data(self, X, y, skip_check_array=True)
        data = Data.checked(X, np.asanyarray(y), sample_weight, fewest=1)
        if data.weights is None:
            location = self.estimate(data.y)
        else:
            location = self.estimate(data.y, data.weights)
        self.location_ = location[0] if data.one_response else location
        return self

    def predict(self, X: Table) -> Floats:
        """The fitted location for each row of X, or once if X is None."""
        check_is_fitted(self)
        rows = 1 if X is None else length(X)
        return np.full((rows, *np.shape(self.location_)), self.location_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.regressor_tags.poor_score = True
        tags.target_tags.multi_output = True
        tags.no_validation = True
        return tags


def order_statistic(ordered: Floats, removed: Floats, rank: int) -> Floats:
    """The value of a given rank among those left, shaped (samples, sets).

    ``ordered`` is (samples, n), and ``removed`` is (samples, sets, size), both sorted.
    """
    size = removed.shape[-1]
    # Each removed value in turn pushes the rank up by one, until one lies above it.
    pushes = removed <= ordered[:, None, rank : rank + size]
    shift = np.where(pushes.all(axis=-1), size, pushes.argmin(axis=-1))
    return np.take_along_axis(ordered, rank + shift, axis=-1)


def declared(estimator: object, name: str) -> Any:
    """An estimator's ``estimate``, ``leave_one_out`` or ``equivariant``; or None.

    A subclass that fits in another way does not inherit them, as they would be wrong.
    """
    for cls in type(estimator).__mro__:
        if name in vars(cls):
            return getattr(estimator, name)
        if {"fit", "predict", "estimate", "leave_one_out"} & vars(cls).keys():
            break
    return None
