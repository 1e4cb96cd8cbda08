"""Bad input, results, and the scikit-learn protocol."""

import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import KFold, LeavePOut, ShuffleSplit
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVR
from sklearn.utils.estimator_checks import check_estimator

from cvlib import (
    LeastSquares,
    Mean,
    Median,
    NestedModels,
    RidgePath,
    ShiftedMinimum,
    assess,
    assess_choice,
    choose,
)

X = np.random.default_rng(0).normal(size=(12, 2))
Y = np.random.default_rng(1).normal(size=12)
X.flags.writeable = Y.flags.writeable = False  # a test fails if an input is modified


def spoilt(values, at, value):
    copy = values.astype(type(value) if isinstance(value, float) else object)
    copy[at] = value
    return copy


@pytest.mark.parametrize("alpha", [0, 1])
def test_scikit_learns_checks(alpha):
    results = check_estimator(LeastSquares(alpha), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize("shape", [(12, 3), (5, 9)])
@pytest.mark.parametrize("intercept", [True, False])
def test_coefficients_are_those_of_ridge(shape, intercept):
    rng = np.random.default_rng(0)
    data = (
        rng.normal(3, size=shape),
        rng.normal(size=(shape[0], 2)),
        rng.uniform(1, 2, shape[0]),
    )
    ours, theirs = (
        LeastSquares(2, intercept).fit(*data),
        Ridge(2, fit_intercept=intercept).fit(*data),
    )
    assert_allclose(ours.coef_, theirs.coef_)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-12)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: assess(LeastSquares(), spoilt(X, (3, 1), np.nan), Y),
            r"X has a missing value \(NaN\) at row 3, column 1",
        ),
        (
            lambda: assess(
                LeastSquares(),
                pd.DataFrame(spoilt(X, (3, 1), "oops"), range(10, 22), ["a", "b"]),
                Y,
            ),
            "'oops'.* row 13, column 'b'",
        ),
        (
            lambda: assess(
                LeastSquares(),
                pd.DataFrame({"a": pd.array([1, None, 3], "Int64")}),
                Y[:3],
            ),
            "row 1, column 'a'",
        ),
        (lambda: assess(Mean(), None, spoilt(Y, 2, np.inf)), "y has 'inf'.* row 2"),
        (
            lambda: assess(Mean(), None, np.ma.masked_equal([1, 2, -9], -9)),
            "missing.* row 2",
        ),
        (lambda: assess(Mean(), X[:5], Y), "X has 5 rows, but y has 12"),
        (lambda: assess(Mean(), None, [1]), "too few rows"),
        (lambda: assess(LeastSquares(), None, Y), "X is None"),
        (lambda: assess(LeastSquares(), X * 1j, Y), "real numbers"),
        (lambda: assess(LeastSquares(-1), X, Y), "alpha"),
        (lambda: assess(Mean, X, Y), "must be a regressor"),
        (lambda: assess(Mean(), X, Y, loss="modulus"), "'squared' or 'absolute'"),
        (lambda: assess(Mean(), X, Y, cv=13), "folds"),
        (lambda: assess(Mean(), X, Y, cv="loo"), "cv must be"),
        (lambda: assess(Mean(), X, Y, cv=iter([])), "no splits"),
        (lambda: assess(Mean(), X, Y, groups=[1, 2]), "groups has shape"),
        (lambda: assess(Mean(), X, Y, sample_weight=-np.arange(12)), "negative at row"),
        (lambda: assess(Mean(), X, Y, sample_weight=np.zeros(12)), "zero in every row"),
        (lambda: assess(Median(), X, Y, sample_weight=np.arange(12) == 4), "row 4"),
        (
            lambda: assess(ShiftedMinimum(), X, Y, sample_weight=np.ones(12)),
            "no weighted form",
        ),
        (
            lambda: assess(KNeighborsRegressor(), X, Y, sample_weight=np.ones(12)),
            "does not take it",
        ),
        (
            lambda: assess(Ridge(), np.ones((100, 1)), np.ones(100), cv=LeavePOut(5)),
            "75,287,520 splits.*ShuffleSplit",
        ),
        (
            lambda: assess(Median(), None, np.ones(10**6), cv=LeavePOut(500_000)),
            r"about 10\^301027 splits",
        ),
        (lambda: assess(Mean(), X, Y, cv=ShuffleSplit(10**8)), "100,000,000 splits"),
        (
            lambda: assess_choice(RidgePath([1]), np.ones((10**6, 1)), np.ones(10**6)),
            "limit",
        ),
        (lambda: choose({}, X, Y), "empty"),
        (lambda: choose([Mean()], X, Y), "dict"),
        (lambda: choose(RidgePath([1, np.nan]), X, Y), "alphas"),
        (lambda: choose(NestedModels([3]), X, Y), "from 0 to 2"),
        (lambda: choose(NestedModels(), X, X), "one response"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_candidates_share_one_draw_of_the_splits():
    choice = choose(
        {"a": LeastSquares(), "b": LinearRegression()}, X, Y, cv=KFold(3, shuffle=True)
    )
    assert choice.errors["a"] == pytest.approx(choice.errors["b"])
    assert choice.best == "a"


def test_a_pipeline_may_take_text():
    table = pd.DataFrame({"kind": list("ab") * 6})
    pipeline = make_pipeline(
        make_column_transformer((OneHotEncoder(), ["kind"])), LinearRegression()
    )
    assert assess(pipeline, table, Y).error == pytest.approx(
        assess(LeastSquares(), table == "a", Y).error
    )


def test_weights_reach_every_step_of_a_pipeline():
    pipeline, counts = make_pipeline(StandardScaler(), Ridge()), np.arange(1, 13)
    residual = assess(pipeline, X, Y, sample_weight=counts).residuals[0]
    repeated = np.repeat(np.arange(1, 12), counts[1:])
    assert residual == pytest.approx(
        Y[0] - pipeline.fit(X[repeated], Y[repeated]).predict(X[:1])[0]
    )


@pytest.mark.parametrize("estimator", [SVR(), LeastSquares(), Mean()])
def test_each_response_has_its_own_error(estimator):
    both = assess(estimator, X, np.column_stack([Y, Y**2]))
    assert_allclose(
        both.error, [assess(estimator, X, Y).error, assess(estimator, X, Y**2).error]
    )
    assert both.residuals.shape == (12, 2)


def test_residuals_on_demand_ignore_later_edits():
    y = Y.copy()
    result = assess(LeastSquares(), X, y, cv=LeavePOut(2))
    y[:] = 0
    assert np.mean(result.residuals**2) == pytest.approx(result.error)


def test_labels_stay_text_in_tables_and_plots():
    choice = choose({"$a_^b$": Mean(), "<b>": Median()}, None, Y)
    assert "<b>" in repr(choice) and "&lt;b&gt;" in choice._repr_html_()
    assert "$a_^b$" not in choice._repr_html_()
    ax = choice.plot(Figure().subplots())
    ax.figure.savefig(io.BytesIO())
    assert [label.get_text() for label in ax.get_xticklabels()] == ["$a_^b$", "<b>"]
    assert (
        choose(RidgePath([1e-3, 1, 1e3]), X, Y).plot(Figure().subplots()).get_xscale()
        == "log"
    )
    assert "r2" in repr(assess(Mean(), None, Y))


def test_the_limit_on_splits_spares_the_listing_of_leave_one_out(monkeypatch):
    monkeypatch.setattr("cvlib.inputs.designs.MOST_SPLITS", 5)
    assert assess(Mean(), None, Y).residuals.shape == Y.shape
    with pytest.raises(ValueError, match="66 splits"):
        _ = assess(Mean(), None, Y, cv=LeavePOut(2)).rows


def test_editing_the_errors_leaves_r2_alone():
    result = assess(Mean(), None, X)
    roots = result.error
    roots **= 0.5
    assert_allclose(result.r2, assess(Mean(), None, X).r2)
