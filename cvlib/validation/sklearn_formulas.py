"""Formulas for scikit-learn's own linear models, where their solvers would agree.

Elsewhere they are refitted, so that the error is always that of the model which the
caller will use.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import clone
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.preprocessing import StandardScaler

from ..estimators.linear.basis import Basis
from ..estimators.linear.cholesky import LEAST_NORM, MOST_NORM
from ..estimators.linear.hat import ACCURACY, Hat
from ..estimators.linear.models import MOST_ORDER, LinearModels
from ..estimators.linear.scaled_ridge import ScaledRidge
from ..inputs.arrays import EPS, TINY, Floats
from ..inputs.data import Data
from ..inputs.designs import Design, LeaveOut, RowPairs, is_leave_one_out
from .candidates import Candidate
from .formula import Formula
from .linear_formulas import by_deletion
from .recognition import Recognised, recognise

# If a split must keep more than this share of every direction, too many would fail.
MOST_DEMANDED = 0.01
# Between a singular value and the cut-off at which LinearRegression drops it.
MARGIN = 2
MOST_SCALED_COLUMNS = 2000  # or the number of rows: each step costs rows × columns²
ARRAYS_OF_A_STEP = 8


def _in_double_precision(data: Data) -> Floats | None:
    """X, if scikit-learn would take it as it is and work on it in 64 bits."""
    X = np.asarray(data.X) if isinstance(data.X, list) else data.X
    if not isinstance(X, np.ndarray | pd.DataFrame) or X.ndim != 2 or not X.shape[1]:
        return None
    dtypes = set(X.dtypes) if isinstance(X, pd.DataFrame) else {X.dtype}
    if not all(isinstance(each, np.dtype) and each.kind in "biuf" for each in dtypes):
        return None
    common = np.result_type(*dtypes)
    return None if common.kind == "f" and common != np.float64 else data.matrix


def _transformed(steps: list[Any], X: Floats, weights: Floats | None) -> Floats:
    for step in steps:
        options = {"sample_weight": weights} if type(step) is StandardScaler else {}
        floats = X.astype(float)
        X = np.asarray(clone(step).fit(floats, **options).transform(floats))
    return X


def _demand_of_lstsq(found: Recognised, basis: Basis, n: int) -> float:
    """LinearRegression drops singular values under ``tol`` times the largest.

    Holding out a set shrinks the least by at most the root of M_TT's least eigenvalue.
    """
    assert basis.triangle is not None
    first = int(basis.columns.intercept)
    values = np.linalg.svd(basis.triangle[first:, first:], compute_uv=False)
    if not len(values) or basis.rank >= n - 1:
        return np.inf
    cutoff = 0.0
    if type(found.model) is LinearRegression:
        cutoff = getattr(found.model, "tol", EPS * n) * values[0]
        if basis.relations and MARGIN * np.linalg.norm(basis.relations.bounds) > cutoff:
            return np.inf  # it might keep a column that is only rounding error
    if found.scalers:  # refitting a scaler can raise the largest value this much
        cutoff *= np.sqrt(len(values))
    uncentred = values[0] + np.linalg.norm(basis.columns.centre) * np.sqrt(n)
    least = max(MARGIN * cutoff, EPS * uncentred / ACCURACY)
    return float((least / values[-1]) ** (2 / found.degree_after_scaling))


def _demand_of_ridge(found: Recognised, basis: Basis, X: Floats) -> float:
    """Ridge solves normal equations, which lose their condition number in accuracy."""
    first = int(basis.columns.intercept)
    if basis.triangle is None or X.shape[1] > len(X):  # it uses the rows' products
        if basis.scales is None:  # there is no penalty
            return np.inf
        condition = 1 + basis.scales[first:].max(initial=0) ** 2 / found.alpha
    else:
        centred = basis.triangle[first:, first:]
        normal = centred.T @ centred + found.alpha * np.eye(X.shape[1])
        norms = np.sqrt(np.maximum(normal.diagonal(), TINY))
        offset = np.max(np.abs(basis.columns.centre) * np.sqrt(len(X)) / norms)
        if getattr(found.model, "solver", "") != "svd":  # Cholesky's ignores the scales
            normal = normal / np.outer(norms, norms)
        condition = max(np.linalg.cond(normal), offset)
    return float(EPS * condition / ACCURACY)


def _of_fixed_columns(
    found: Recognised, X: Floats, data: Data, design: Design
) -> Formula | None:
    X = _transformed(found.steps, X, data.weights)
    if min(X.shape) > MOST_ORDER or not np.isfinite(X.sum()):
        return None
    models = LinearModels.ridge([found.alpha], X.shape[1], found.model.fit_intercept)
    fit = models.fit(X, data.centred, data.offset, data.weights)
    if found.alpha or type(found.model) is Ridge:
        demand = _demand_of_ridge(found, fit.basis, X)
    else:
        demand = _demand_of_lstsq(found, fit.basis, data.n)
    if not demand < MOST_DEMANDED:
        return None
    hat = Hat(fit, data.weights, least_trusted=demand)
    formula = by_deletion(hat, data, design)
    if not isinstance(design, RowPairs):
        return formula
    (singles,) = LeaveOut(data.n, 1).batches(data.n)
    return replace(formula, fits=int(hat.singles(singles)[1].sum()) * (data.n - 1))


def _of_scaled_ridge(
    found: Recognised, X: Floats, data: Data, design: Design
) -> Formula | None:
    *polynomials, last = found.steps
    if found.scalers != [last] or not last.with_std or isinstance(design, RowPairs):
        return None
    X = _transformed(polynomials, X, None).astype(float, copy=False)
    ranges = np.ptp(X if data.weights is None else X[data.weights > 0], axis=0)
    varies = ranges != 0
    if not ((ranges > LEAST_NORM) & (ranges < MOST_NORM))[varies].all():
        return None
    X = X[:, varies]
    p = X.shape[1]
    # On wide X, Ridge's own solver is quicker than a system for each set.
    most = max(data.n, MOST_SCALED_COLUMNS) if is_leave_one_out(design) else data.n
    if not 0 < p <= min(most, MOST_ORDER):
        return None
    ridge = ScaledRidge(X, data.centred, data.weights, found.alpha)
    if not ridge.least_trusted < MOST_DEMANDED:
        return None
    if is_leave_one_out(design):
        return Formula(ridge.singles, ARRAYS_OF_A_STEP * p * len(data.y))
    return Formula(ridge.sets, p * (len(data.y) + p * design.n_splits / design.n_items))


def sklearn_formula(candidate: Candidate, design: Design) -> Formula | None:
    """None unless the candidate is recognised, and X is conditioned well enough."""
    data = candidate.data
    found = recognise(candidate.estimator)
    if found is None or (X := _in_double_precision(data)) is None:
        return None
    if data.weights is not None and get_config()["enable_metadata_routing"]:
        return None  # the caller decides which steps get the weights
    if not (found.alpha and found.scalers):
        return _of_fixed_columns(found, X, data, design)
    return _of_scaled_ridge(found, X, data, design)
