"""Formulas for scikit-learn's linear models equal refitting those same models."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import KFold, LeaveOneOut, ShuffleSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from cvlib import LeastSquares, assess, compare
from cvlib.estimators.linear.hat import ACCURACY
from cvlib.validation import held_out, workers


class Mine(Ridge):
    """A subclass may fit in any way, so it is refitted."""


N = 30
WITH_FORMULAS = {
    "line": [LinearRegression()],
    "through 0": [LinearRegression(fit_intercept=False)],
    "ridge": [Ridge(2)],
    "ridge by svd, through 0": [Ridge(2, solver="svd", fit_intercept=False)],
    "scaled": [StandardScaler(), LinearRegression()],
    "quadratic": [PolynomialFeatures(), LinearRegression()],
    "quadratic ridge": [PolynomialFeatures(include_bias=False), Ridge()],
    "quadratic, scaled": [PolynomialFeatures(), StandardScaler(), LeastSquares()],
    "scaled, products": [
        StandardScaler(with_mean=False),
        PolynomialFeatures(interaction_only=True),
        LinearRegression(),
    ],
    "scaled ridge": [StandardScaler(), Ridge(5)],
    "uncentred ridge": [StandardScaler(with_mean=False), LeastSquares(5)],
    "quadratic, scaled ridge": [PolynomialFeatures(), StandardScaler(), Ridge()],
}
WITHOUT = {
    "positive": [LinearRegression(positive=True)],
    "iterative": [Ridge(solver="lsqr")],
    "subclass": [Mine()],
    "scaled, through 0": [StandardScaler(), LinearRegression(fit_intercept=False)],
    "only squares": [StandardScaler(), PolynomialFeatures((2, 2)), LinearRegression()],
    "scaled, quadratic ridge": [StandardScaler(), PolynomialFeatures(), Ridge()],
}
TWISTS = {
    "dummies": lambda X: np.column_stack([X, np.eye(2)[np.arange(N) % 2]]),
    "category once": lambda X: np.column_stack([X, np.arange(N) == 3]),
    "constant": lambda X: np.column_stack([X, np.full(N, 0.1)]),
    "outlier": lambda X: X + 1e4 * (np.arange(N) == 3)[:, None] * [1, 0],
    "scales": lambda X: X * [1e7, 1],
    "squares underflow": lambda X: X * [1e-200, 1],
    "near the cut-off": lambda X: X * [3e5, 1],
    "shifted": lambda X: X + [1e10, 0],  # noqa: RUF005
    "nearly collinear": lambda X: X @ [[1, 1], [0, 1e-7]],
    "single precision": lambda X: X.astype(np.float32),
    "whole numbers": lambda X: pd.DataFrame((10 * X).astype(int), columns=["a", "b"]),
}


@pytest.fixture
def refits(monkeypatch):
    calls = []
    refit = workers.refit
    for module in (held_out, workers):
        monkeypatch.setattr(module, "refit", lambda *a: calls.append(a) or refit(*a))
    return calls


def agree(steps, X, cv, weights=None):
    y = np.random.default_rng(1).normal(size=N)
    model, params = make_pipeline(*steps), {}
    if weights is not None:
        takers = [name for name, _ in model.steps if name != "polynomialfeatures"]
        params = {f"{name}__sample_weight": weights for name in takers}
    expected = cross_val_predict(model, X, y, cv=cv, params=params)
    alone = model if len(steps) > 1 else steps[0]
    got = assess(alone, X, y, cv=cv, sample_weight=weights, n_jobs=1).predictions
    # Each side may use up the stated accuracy.
    assert_allclose(got, expected, rtol=10 * ACCURACY, atol=10 * ACCURACY)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("name", WITH_FORMULAS | WITHOUT)
def test_which_models_have_a_formula(name, weighted, refits):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(1, 2, (N, 2)), rng.uniform(1, 3, N) if weighted else None
    agree((WITH_FORMULAS | WITHOUT)[name], X, LeaveOneOut(), weights)
    assert len(refits) == (N if name in WITHOUT else 0)
    agree((WITH_FORMULAS | WITHOUT)[name], X, KFold(5), weights)
    assert len(refits) == (N + 5 if name in WITHOUT else 0)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("twist", TWISTS)
@pytest.mark.parametrize(
    "name", ["line", "ridge", "scaled", "quadratic", "scaled, products", "scaled ridge"]
)
def test_awkward_columns_give_their_solver_s_answer(name, twist):
    X = TWISTS[twist](np.random.default_rng(0).normal(size=(N, 2)))
    for cv in (LeaveOneOut(), KFold(5)):
        agree(WITH_FORMULAS[name], X, cv)


@pytest.mark.parametrize("name", ["line", "ridge", "scaled ridge"])
def test_wide_data(name, refits):
    agree(
        WITH_FORMULAS[name],
        np.random.default_rng(0).normal(size=(N, 50)),
        LeaveOneOut(),
    )
    assert len(refits) == (N if name == "line" else 0)


@pytest.mark.parametrize("name", ["line", "scaled ridge"])
def test_only_the_doubtful_split_is_refitted(name, refits):
    X = TWISTS["category once"](
        TWISTS["dummies"](np.random.default_rng(0).normal(size=N))
    )
    agree(WITH_FORMULAS[name], X, LeaveOneOut())
    assert [split.test.item() for _, split in refits] == [3]


@pytest.mark.parametrize(("alpha", "gap"), [(5, None), (1e-9, 1e-6)])
def test_scaled_ridge_refits_a_fold_that_holds_all_of_a_direction(alpha, gap, refits):
    """The direction is a column, or else the difference of two."""
    x, other = np.random.default_rng(0).normal(size=(2, N))
    only_first = np.arange(N) < 3
    X = np.column_stack([x, x + only_first + gap * other if gap else only_first])
    agree([StandardScaler(), Ridge(alpha)], X, KFold(5))
    assert [split.splits.item() for _, split in refits] == [0]


def test_scaled_ridge_on_other_designs_and_several_responses():
    rng = np.random.default_rng(0)
    X, y = rng.lognormal(size=(N, 3)) * [1, 1e3, 1e-3], rng.normal(size=(N, 2))
    model = make_pipeline(StandardScaler(), Ridge(3))
    subclassed = make_pipeline(StandardScaler(), Mine(3))
    rows = np.arange(N)
    one_apart = [(rows[5:], rows[:5]), (rows[:12], rows[20:])]
    for cv in (ShuffleSplit(4, random_state=0), one_apart):
        options = {"cv": cv, "sample_weight": (rows % 4).astype(float)}
        quick, slow = (assess(each, X, y, **options) for each in (model, subclassed))
        assert_allclose(quick.predictions, slow.predictions, atol=ACCURACY)
    both = compare({"formula": model, "refitted": subclassed}, X, y[:, 0]).to_frame()
    assert_allclose(both.loc["formula", "se"], both.loc["refitted", "se"], ACCURACY)
