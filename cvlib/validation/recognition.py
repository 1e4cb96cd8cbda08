"""Which estimators are plain least squares or ridge: exact types, tested options."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from ..estimators.least_squares import LeastSquares

DIRECT_SOLVERS = ("auto", "cholesky", "svd")


@dataclass(frozen=True)
class Recognised:
    """Polynomials and scalers, and then least squares or ridge."""

    steps: list[PolynomialFeatures | StandardScaler]
    model: LinearRegression | Ridge | LeastSquares
    alpha: float

    @property
    def scalers(self) -> list[StandardScaler]:
        return [step for step in self.steps if type(step) is StandardScaler]

    @property
    def degree_after_scaling(self) -> int:
        """The power to which the columns depend on a scaler's means and spreads."""
        first = self.steps.index(self.scalers[0]) if self.scalers else len(self.steps)
        return math.prod(getattr(step, "degree", 1) for step in self.steps[first:])


def _penalty(model: Any) -> float | None:
    """The alpha of plain least squares or ridge, or None for any other model."""
    if type(model) is LinearRegression:
        is_plain = model.positive is False
    elif type(model) is Ridge:
        is_plain = model.positive is False and model.solver in DIRECT_SOLVERS
    else:
        is_plain = type(model) is LeastSquares and model.columns is None
    alpha = getattr(model, "alpha", 0.0)
    if not (is_plain and isinstance(model.fit_intercept, bool)):
        return None
    is_valid = isinstance(alpha, Real) and 0 <= float(alpha) < np.inf
    return float(alpha) if is_valid else None


def recognise(estimator: Any) -> Recognised | None:
    """The steps of a linear model or pipeline, or None for any other estimator."""
    named = estimator.steps if type(estimator) is Pipeline else [("", estimator)]
    steps = [step for _, step in named if step not in (None, "passthrough")]
    *before, model = steps or [None]
    alpha = _penalty(model)
    if alpha is None:
        return None
    for step in before:
        # With a least degree, the powers of a shifted column would span another space.
        if type(step) is PolynomialFeatures and isinstance(step.degree, Integral):
            continue
        if not (type(step) is StandardScaler and model.fit_intercept):
            return None
    return Recognised(before, model, alpha)
