"""What is cross-validated: an estimator or a family of models, with its data."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, TypeAlias

import numpy as np
from scipy import sparse

from ..estimators.least_squares import LeastSquares, NestedModels, RidgePath
from ..estimators.linear.models import LinearModels
from ..estimators.mean import Mean
from ..inputs.arrays import Floats, numbers
from ..inputs.data import Data
from .routing import Prototype


class Estimator(Protocol):
    """A scikit-learn regressor, classifier or pipeline, or what acts as one."""

    def fit(self, X: Any, y: Any, /) -> Any: ...

    def predict(self, X: Any, /) -> Any: ...


Family: TypeAlias = RidgePath | NestedModels
Candidates: TypeAlias = Mapping[Any, Estimator | Family] | Family


@dataclass(frozen=True)
class Candidate:
    """One estimator, or one family of models."""

    estimator: Estimator | Family
    data: Data
    name: str
    """What an error message calls it."""
    votes: bool = False
    """Whether a classifier is scored on ``predict``, rather than on probabilities."""

    @cached_property
    def linear(self) -> tuple[LinearModels, Floats] | None:
        """cvlib's own linear models, with their X. A subclass may fit otherwise."""
        estimator, data = self.estimator, self.data
        if isinstance(estimator, Family):
            return estimator.models(data.matrix.shape[1]), data.matrix
        if type(estimator) is Mean and data.weights is not None:
            return LinearModels.ridge([0], 0, intercept=True), np.empty((data.n, 0))
        if type(estimator) is not LeastSquares:
            return None
        takes_all = estimator.columns is None and not sparse.issparse(data.X)
        if takes_all or data.X is None:
            X = data.matrix
        else:
            X = numbers("X", estimator.select(data.X))
        return estimator.models(X.shape[1]), X

    @cached_property
    def prototype(self) -> Prototype:
        """The estimator, made ready for refitting."""
        return Prototype.of(self.estimator, self.data)

    @property
    def n_models(self) -> int:
        return len(self.linear[0].alphas) if self.linear else 1

    def labels(self) -> list[Hashable]:
        """The labels of a family's models."""
        assert self.linear
        models, _ = self.linear
        if isinstance(self.estimator, RidgePath):
            return list(models.alphas.tolist())
        return list(models.sizes.tolist())


def require_estimator(name: str, estimator: object) -> None:
    # A stacked model has no predict until it is fitted, so ask its class too.
    predicts = hasattr(estimator, "predict") or hasattr(type(estimator), "predict")
    if isinstance(estimator, type) or not (hasattr(estimator, "fit") and predicts):
        raise TypeError(
            f"{name} must be a regressor or a classifier, such as Mean(), with fit "
            f"and predict, not {estimator!r}"
        )
