"""Every closed form against literal refitting."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracles import Refitted
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import (
    KFold,
    LeaveOneOut,
    LeavePOut,
    RepeatedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
)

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

seeds = st.integers(0, 2**32 - 1)
losses = st.sampled_from(["squared", "absolute"])
samples = st.lists(
    st.integers(-3, 3).map(float) | st.floats(-100, 100), min_size=2, max_size=9
).map(np.array)
designs = st.sampled_from(
    [
        None,
        3,
        KFold(4, shuffle=True, random_state=0),
        RepeatedKFold(n_splits=3, n_repeats=2, random_state=0),
        LeavePOut(2),
        ShuffleSplit(3, test_size=2, train_size=0.7, random_state=0),
        TimeSeriesSplit(2, test_size=2),
    ]
)


def agree(estimator, oracle, X, y, **options):
    quick, slow = assess(estimator, X, y, **options), assess(oracle, X, y, **options)
    assert_allclose(quick.residuals, slow.residuals, rtol=1e-7, atol=1e-9)
    assert_allclose(quick.error, slow.error, rtol=1e-7, atol=1e-12)


def weights_for(kind, n, rng):
    some_zero = np.r_[0, rng.integers(1, 4, n - 2), 0][rng.permutation(n)].astype(float)
    return {"none": None, "varied": rng.lognormal(size=n), "some zero": some_zero}[kind]


@given(samples, losses)
def test_locations_leave_one_out(y, loss):
    agree(Mean(), DummyRegressor(strategy="mean"), None, y, loss=loss)
    agree(Median(), DummyRegressor(strategy="median"), None, y, loss=loss)
    agree(ShiftedMinimum(), Refitted(ShiftedMinimum()), None, y, loss=loss)


@given(
    samples.filter(lambda y: len(y) < 8),
    st.integers(0, 6),
    losses,
    st.sampled_from([Mean, Median, ShiftedMinimum]),
)
def test_locations_leave_p_out(y, p, loss, kind):
    agree(
        kind(), Refitted(kind()), None, y, loss=loss, cv=LeavePOut(1 + p % (len(y) - 1))
    )


@given(
    seeds,
    designs,
    st.sampled_from(["none", "varied", "some zero"]),
    st.sampled_from([Mean, Median]),
)
def test_locations_with_weights_and_several_responses(seed, cv, weighting, kind):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 6, (10, 2))
    agree(
        kind(),
        Refitted(kind()),
        None,
        y,
        cv=cv,
        sample_weight=weights_for(weighting, 10, rng),
    )


@given(samples, seeds, st.sampled_from([1, 0.1]))
def test_whole_weights_of_a_median_act_as_repeats(y, seed, unit):
    counts = np.random.default_rng(seed).integers(1, 4, len(y))
    assert Median().fit(None, y, unit * counts).location_ == np.median(
        np.repeat(y, counts)
    )


@given(samples.filter(lambda y: len(y) > 2), seeds, st.sampled_from([0.1, 1, 8]))
def test_the_weighted_median_one_out(y, seed, spread):
    weights = np.ceil(np.random.default_rng(seed).lognormal(0, spread, len(y)))
    agree(Median(), Refitted(Median()), None, y, sample_weight=weights)


@given(seeds, st.sampled_from([0.1, 1, 8]), st.integers(2, 12))
def test_order_statistics_without_each_group(seed, spread, count):
    rng = np.random.default_rng(seed)
    y, groups = rng.integers(0, 12, 24), rng.permutation(24) % count
    weights = np.ceil(rng.lognormal(0, spread, 24)) * np.r_[0, np.ones(23)] / 10
    agree(Median(), Refitted(Median()), None, y, groups=groups, sample_weight=weights)
    agree(ShiftedMinimum(), Refitted(ShiftedMinimum()), None, y, groups=groups)


@pytest.mark.parametrize("kind", [Mean, Median, ShiftedMinimum])
def test_many_groups_need_no_pass_through_each_learning_set(kind, monkeypatch):
    monkeypatch.setattr("cvlib.inputs.designs.Batch.learning_sets", None)
    y = np.random.default_rng(0).normal(size=60)
    weights = None if kind is ShiftedMinimum else 1 + np.arange(60) % 3
    result = assess(kind(), None, y, groups=np.arange(60) // 2, sample_weight=weights)
    refitted = kind().fit(None, y[2:], None if weights is None else weights[2:])
    assert result.predictions[0] == pytest.approx(refitted.location_)


@pytest.mark.parametrize("n", [600, 601])
def test_the_median_of_a_long_sample(n):
    y = np.random.default_rng(0).integers(0, 2000, n)
    agree(Median(), DummyRegressor(strategy="median"), None, y)
    assert Median().estimate_and_error(y, "squared") == pytest.approx(
        (np.median(y), assess(Median(), None, y).error)
    )


def test_a_learning_set_of_no_weight_is_named_as_a_cause():
    with pytest.raises(ValueError, match="row 0, or else sample_weight is zero"):
        assess(Median(), None, range(6), cv=3, sample_weight=[1, 1, 0, 0, 0, 0])


def test_worked_by_hand():
    y = [1, 2, 4, 9]
    assert_allclose(
        assess(Mean(), None, y).residuals, [-4, -8 / 3, 0, 20 / 3], atol=1e-15
    )
    assert_allclose(assess(Median(), None, y).residuals, [-3, -2, 2, 7])
    assert_allclose(
        assess(ShiftedMinimum(), None, y).residuals, [-5 / 3, 1 / 3, 7 / 3, 22 / 3]
    )


@given(
    seeds,
    st.integers(1, 3),
    st.sampled_from([0, 0.01, 5]),
    designs,
    st.sampled_from(["none", "varied", "some zero"]),
    st.booleans(),
    st.sampled_from([(), (2,)]),
    losses,
)
def test_least_squares_against_scikit_learn(
    seed, p, alpha, cv, weighting, intercept, responses, loss
):
    rng = np.random.default_rng(seed)
    X, y = (
        rng.normal(size=(13, p)) * 10 ** rng.uniform(-1, 1, p) + 2,
        rng.normal(size=(13, *responses)),
    )
    peer = (
        Ridge(alpha, fit_intercept=intercept)
        if alpha
        else LinearRegression(fit_intercept=intercept)
    )
    weights = weights_for(weighting, 13, rng)
    agree(
        LeastSquares(alpha, intercept),
        peer,
        X,
        y,
        cv=cv,
        loss=loss,
        sample_weight=weights,
    )


@given(
    seeds,
    st.integers(1, 25),
    st.integers(1, 25),
    st.sampled_from([1e-3, 1]),
    designs,
    st.sampled_from(["none", "varied", "some zero"]),
    st.booleans(),
)
def test_ridge_at_any_shape_and_rank(seed, p, rank, alpha, cv, weighting, intercept):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(10, rank)) @ rng.normal(size=(rank, p)), rng.normal(size=10)
    peer = Ridge(alpha, fit_intercept=intercept, solver="svd")
    agree(
        LeastSquares(alpha, intercept),
        peer,
        X,
        y,
        cv=cv,
        sample_weight=weights_for(weighting, 10, rng),
    )


@given(
    seeds,
    designs,
    st.sampled_from(["none", "varied"]),
    st.booleans(),
    st.booleans(),
    losses,
)
def test_families_equal_their_members(seed, cv, weighting, intercept, redundant, loss):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(12, 4)), rng.normal(size=12)
    if redundant:
        X[:, 2] = X[:, 0] - 3 * X[:, 1]
    options = {"cv": cv, "loss": loss, "sample_weight": weights_for(weighting, 12, rng)}
    for alpha, error in choose(
        RidgePath([3, 0, 0.1], intercept), X, y, **options
    ).errors.items():
        assert error == pytest.approx(
            assess(LeastSquares(alpha, intercept), X, y, **options).error, rel=1e-9
        )
    for size, error in choose(
        NestedModels(None, intercept), X, y, **options
    ).errors.items():
        member = (
            LeastSquares(0, intercept)
            if size
            else Mean()
            if intercept
            else DummyRegressor(strategy="constant", constant=0)
        )
        assert error == pytest.approx(
            assess(member, X[:, :size], y, **options).error, rel=1e-9
        )


@given(seeds, st.sampled_from([None, 3]))
def test_groups_are_held_out_whole(seed, cv):
    rng = np.random.default_rng(seed)
    X, y, groups = (
        rng.normal(size=(30, 2)),
        rng.normal(size=30),
        rng.choice(list("abcdefg"), 30),
    )
    agree(LeastSquares(), LinearRegression(), X, y, groups=groups, cv=cv)
    if cv is None:
        pairs = [(groups != group, groups == group) for group in set(groups)]
        assert_allclose(
            assess(Median(), X, y, groups=groups).residuals,
            assess(Median(), X, y, cv=pairs).residuals,
        )


@given(seeds, st.sampled_from(["ridge", "wide", "nested", "outlier", "mixed"]), losses)
def test_double_cross_validation(seed, case, loss):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(9, 14 if case == "wide" else 3)), rng.normal(size=9)
    X[0, 0] *= 1e8 if case == "outlier" else 1
    alphas = [0.01, 1, 30]
    if case in ("ridge", "wide"):
        candidates, build = RidgePath(alphas), lambda alpha: (Ridge(alpha), slice(None))
    elif case == "mixed":
        candidates = {
            "median": Median(),
            "mean": Mean(),
            "line": LeastSquares(),
            "other": Refitted(LeastSquares(3)),
        }
        build = lambda label: (candidates[label], slice(None))  # noqa: E731
    else:
        candidates, build = (
            NestedModels([1, 2, 3]),
            lambda size: (LeastSquares(), slice(size)),
        )
    expected, labels = [], []
    for learn, test in LeaveOneOut().split(X):
        labels.append(choose(candidates, X[learn], y[learn], loss=loss).best)
        model, columns = build(labels[-1])
        expected.extend(
            y[test] - model.fit(X[learn, columns], y[learn]).predict(X[test, columns])
        )
    double = assess_choice(candidates, X, y, loss=loss)
    assert double.choices == labels
    assert_allclose(double.residuals, expected, rtol=1e-6)


@pytest.mark.parametrize("cv", [None, 2, 5, KFold(7, shuffle=True, random_state=0)])
@pytest.mark.parametrize("ill_conditioned", [False, True])
def test_data_longer_than_a_block(cv, ill_conditioned):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(30_011, 5)), rng.normal(size=30_011)
    seen = X.copy()
    if ill_conditioned:
        seen[:, 4] = X[:, 3] + 1e-6 * X[:, 4]
    quick = assess(LeastSquares(), np.asfortranarray(seen), y, cv=cv).residuals
    splits = (
        [(np.arange(30_011) != row, [row]) for row in (0, 20_000, 30_010)]
        if cv is None
        else cv
    )
    slow = assess(LinearRegression(), X, y, cv=splits)
    assert_allclose(quick[slow.rows], slow.residuals, atol=1e-8)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("design", ["small groups", "long folds"])
def test_many_models_on_long_data(weighted, design):
    rng = np.random.default_rng(0)
    n = 3000 if design == "small groups" else 45_000
    X, y = rng.normal(size=(n, 6)) + 100 * weighted, rng.normal(size=n)
    options = (
        {"groups": rng.integers(600, size=n)} if design == "small groups" else {"cv": 3}
    )
    options["sample_weight"] = rng.uniform(size=n) if weighted else None
    errors = choose(RidgePath([0, 1, 10, 100, 1000, 1e4]), X, y, **options).errors
    assert errors[1000] == pytest.approx(
        assess(Ridge(1000), X, y, **options).error, rel=1e-12
    )


def test_many_nested_models_in_few_folds():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 90)), rng.normal(size=200)
    errors = choose(NestedModels(), X, y, cv=2).errors
    assert errors[40] == pytest.approx(
        assess(LinearRegression(), X[:, :40], y, cv=2).error
    )


def test_leave_p_out_needs_no_list_of_splits():
    y = np.random.default_rng(0).normal(size=300)
    assert assess(Mean(), None, y, cv=LeavePOut(150)).error == pytest.approx(
        y.var(ddof=1) * (1 + 1 / 150)
    )
    sampled = ShuffleSplit(4000, test_size=149, random_state=0)
    by_split = np.mean(
        assess(Median(), None, y, cv=sampled).residuals.reshape(4000, -1) ** 2, axis=1
    )
    exact = assess(Median(), None, y, cv=LeavePOut(149))
    assert abs(exact.error - by_split.mean()) < 5 * by_split.std() / np.sqrt(4000)
    with pytest.raises(ValueError, match="splits"):
        _ = exact.residuals


def test_a_subclass_that_fits_differently_is_refitted():
    class Halved(Mean):
        def estimate(self, y, weights=None):
            return y.mean(axis=-1) / 2

    class Shifted(LeastSquares):
        def predict(self, X):
            return super().predict(X) + 1

    X, y = np.arange(5.0)[:, None], [1, 3, 2, 5, 4]
    for cv in (None, LeavePOut(2)):
        agree(Halved(), Refitted(Halved()), X, y, cv=cv)
        agree(Shifted(), Refitted(Shifted()), X, y, cv=cv)
