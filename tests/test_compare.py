"""The intervals of compare: reference values, literal refitting, and edge cases."""

import io
import itertools
import pickle
from dataclasses import astuple

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from oracles import Refitted
from scipy import stats
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import (
    KFold,
    LeaveOneOut,
    LeavePOut,
    RepeatedKFold,
    ShuffleSplit,
    StratifiedKFold,
    TimeSeriesSplit,
)
from sklearn.tree import DecisionTreeClassifier

from cvlib import (
    LeastSquares,
    Mean,
    Median,
    NestedModels,
    RidgePath,
    ShiftedMinimum,
    assess,
    choose,
    compare,
)
from cvlib.validation import pairs
from cvlib.validation.rounding import rounded

X6, Y6 = np.arange(6.0)[:, None], np.array([1, 3, 2, 5, 4, 8.0])
PAIR = {"mean": Mean(), "line": LeastSquares()}
RNG = np.random.default_rng(0)
X = RNG.normal(size=(24, 3))
Y = X[:, 0] + RNG.normal(size=24)


@pytest.mark.parametrize(
    ("options", "line", "difference"),
    [
        ({}, (2.73909902, 2.05418069), (4.66090098, 4.28027088)),
        ({"sample_weight": np.arange(1, 7)}, (4.33734042, 2.48462355), None),
        ({"cv": KFold(3)}, (2.92860438, 10.5657173), (5.61306228, 4.34543091)),
    ],
)
@pytest.mark.parametrize("wrap", [lambda model: model, Refitted])
def test_reference_values(options, line, difference, wrap):
    models = {"mean": wrap(Mean()), "line": wrap(LeastSquares())}
    result = compare(models, X6, Y6, **options)
    assert astuple(result.interval("line"))[:2] == pytest.approx(line, abs=1e-7)
    if difference:
        got = astuple(result.difference("mean", "line"))[:2]
        assert got == pytest.approx(difference, abs=1e-7)
    assert ("line" in result.strained) == ("cv" in options)


def by_the_definition(models, X, y, tests, loss, weights=None, groups=None):
    """se² and its wobble for the first model less any second, by loops and refits."""
    n = len(y)
    w = np.ones(n) if weights is None else weights
    options = lambda rows: {} if weights is None else {"sample_weight": w[rows]}  # noqa: E731

    def losses(rows, also=()):
        learn = np.setdiff1d(range(n), np.r_[rows, also])
        if is_classifier(models[0]) and len(set(y[learn])) < len(set(y)):
            return None
        fits = [clone(m).fit(X[learn], y[learn], **options(learn)) for m in models]
        each = [loss(y[rows], fit.predict(X[rows])) * 1.0 for fit in fits]
        return each[0] - sum(each[1:])

    own = np.empty(n)
    for test in tests:
        own[test] = losses(test)
    T = {}
    for a, b in itertools.permutations(range(len(tests)), 2):
        if (both := losses(tests[a], tests[b])) is not None:
            T[a, b] = w[tests[a]] @ (both - own[tests[a]])
    if len(tests) < n:
        mean = sum(T.values()) / sum(w[tests[a]].sum() for a, _ in T)
        T = {(a, b): T[a, b] - mean * w[tests[a]].sum() for a, b in T}
    c = w * (own - np.average(own, weights=w))
    c = c if groups is None else np.bincount(groups, c)
    total = c @ c * len(c) / (len(c) - 1) + max(0, sum(T[a, b] * T[b, a] for a, b in T))
    return total / w.sum() ** 2, (np.sum(c**4) - (c @ c) ** 2 / len(c)) / w.sum() ** 4


LOSSES = {"squared": lambda y, p: (y - p) ** 2, "absolute": lambda y, p: abs(y - p)}
MODELS = {
    "locations": [Mean(), Median()],
    "linear": [LeastSquares(columns=[0]), LeastSquares(2)],
    "theirs": [LinearRegression(), Ridge(3)],
    "refitted": [DummyRegressor(), LeastSquares()],
}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("design", ["one out", "folds", "groups"])
@pytest.mark.parametrize("kind", MODELS)
def test_every_formula_equals_literal_refitting(kind, design, weighted, monkeypatch):
    monkeypatch.setattr(pairs, "VALUES_A_PART", 100)
    n = 11 if design == "one out" else 24
    groups = np.arange(n) ** 2 % 13 if design == "groups" else None
    groups = groups if groups is None else np.unique(groups, return_inverse=True)[1]
    cv = {"one out": LeaveOneOut(), "folds": KFold(5), "groups": None}[design]
    weights = np.arange(n) % 4 + 0.5 if weighted else None
    loss = "absolute" if weighted else "squared"
    options = {"cv": cv, "loss": loss, "groups": groups, "sample_weight": weights}
    result = compare(dict(enumerate(MODELS[kind])), X[:n], Y[:n], level=0.9, **options)
    splits = result.assessment(0).splits
    tests = [np.flatnonzero(splits == split) for split in np.unique(splits)]
    given = X[:n], Y[:n], tests, LOSSES[loss], weights, groups
    for got, models in [
        (result.difference(0, 1), MODELS[kind]),
        (result.interval(0), MODELS[kind][:1]),
    ]:
        variance, wobble = by_the_definition(models, *given)
        units = n if groups is None else len(tests)
        freedom = min(units - 1, 2 * variance**2 / wobble)
        reach = stats.t(freedom).ppf(0.95) * np.sqrt(variance) * np.array([-1, 1])
        one_error = got.value * np.exp(reach / got.value)
        limits = got.value + reach if len(models) == 2 else one_error
        assert_allclose(astuple(got)[1:], [np.sqrt(variance), *limits], rtol=1e-8)


def test_families_and_other_locations_equal_their_refitted_members():
    quick = {"r": RidgePath([0, 3]), "n": NestedModels([1]), "m": ShiftedMinimum()}
    members = [LeastSquares(), LeastSquares(3), LeastSquares(columns=[0])]
    slow = dict(enumerate(map(Refitted, [*members, ShiftedMinimum()])))
    one, other = (
        compare(each, X[:12], Y[:12], cv=LeaveOneOut()) for each in (quick, slow)
    )
    assert_allclose(
        one.to_frame().astype(float), other.to_frame().astype(float), atol=1e-9
    )


def test_zero_one_loss_adds_one_and_passes_over_pairs_that_remove_a_class():
    y = np.where(np.isin(np.arange(24), [0, 12]), 2, Y > 0)
    models = [LogisticRegression(), DecisionTreeClassifier(random_state=0)]
    result = compare(dict(enumerate(models)), X, y, cv=KFold(4), loss="zero_one")
    tests = [test for _, test in KFold(4).split(X)]
    variance, _ = by_the_definition(models, X, y, tests, np.not_equal)
    assert result.difference(0, 1).se == pytest.approx(np.sqrt(variance + 1 / 24**2))


def test_a_pair_that_leaves_a_prediction_open_is_passed_over_for_that_model_alone():
    table = np.column_stack([X, np.arange(24) < 2, np.arange(24) == 9])
    with pytest.warns(UserWarning, match="row 9"):
        result = compare(NestedModels([1, 4, 5]), table, Y)
    assert result.interval(1).se == pytest.approx(
        compare(NestedModels([1]), X, Y).interval(1).se
    )
    assert np.isfinite(astuple(result.difference(4, 1))).all()
    assert 5 not in result.contenders and "undefined" in repr(result)
    assert result.ranking[-1] == 5 and result.verdicts[5] == "undefined"
    assert result.ranking[0] == result.best and result.verdicts[result.best] == "best"


def test_repeats_average_their_variances_and_one_split_has_only_the_first_term():
    splits = list(RepeatedKFold(n_splits=4, n_repeats=2, random_state=0).split(X))
    one, other, both = (
        compare(PAIR, X, Y, cv=cv).difference("mean", "line").se ** 2
        for cv in (splits[:4], splits[4:], splits)
    )
    assert both == pytest.approx((one + other) / 2)
    result = compare(PAIR, X, Y, cv=splits[:1])
    assert result.interval("line").se == pytest.approx(
        stats.sem(result.assessment("line").losses)
    )


def test_the_default_design():
    assert "leave-one-out" in compare(PAIR | {"theirs": Ridge()}, X, Y).design
    long = np.random.default_rng(0).normal(size=(2001, 2))
    for models, table in [(PAIR, long), (PAIR | {"dummy": DummyRegressor()}, X)]:
        result = compare(models, table[:, 1:], table[:, 0], rng=3)
        cv = KFold(10, shuffle=True, random_state=3)
        assert_allclose(
            result.errors, choose(models, table[:, 1:], table[:, 0], cv=cv).errors
        )
        assert "10-fold cross-validation (shuffled, seed 3)" in result.design
    y, cv = Y > 0, StratifiedKFold(10, shuffle=True, random_state=0)
    stratified = compare({0: DummyClassifier()}, X, y).assessment(0).splits
    assert_allclose(stratified, assess(DummyClassifier(), X, y, cv=cv).splits)
    assert compare(PAIR, X, Y, groups=np.arange(24) // 4).design.startswith("6-fold")
    grouped = compare(PAIR, X, Y, groups=np.arange(24) // 2).assessment("mean").splits
    assert len(set(grouped)) == 10 and (grouped[::2] == grouped[1::2]).all()


def test_ten_folds_take_55_fits():
    fits = []

    class Counted(DummyRegressor):
        def fit(self, X, y):
            fits.append(len(y))
            return super().fit(X, y)

    compare({0: Counted()}, X, Y, n_jobs=1)
    assert len(fits) == 55


def test_twins_a_perfect_fit_and_no_errors_give_sensible_intervals():
    twins = compare(
        {"a": LeastSquares(), "b": LeastSquares(), "c": LinearRegression()}, X, Y
    )
    assert astuple(twins.difference("b", "a"))[0] == 0 and len(twins.contenders) == 3
    assert twins.difference("c", "a").se < 1e-10
    for y in (X[:, 0], np.ones(24)):
        perfect = compare(NestedModels([1, 2, 3]), X, y)
        assert sorted(perfect.contenders) == [1, 2, 3] and not perfect.strained
        assert perfect.interval(1).high < 1e-20 and "nan" not in repr(perfect).lower()
    tree, y = DecisionTreeClassifier(), np.arange(100) % 2
    flawless = compare({"a": tree, "b": tree}, y[:, None], y, loss="zero_one")
    assert astuple(flawless.interval("a"))[2:] == pytest.approx((0, 0.03), abs=1e-3)
    assert flawless.difference("a", "b").se == pytest.approx(0.01)
    hopeless = compare({0: DummyClassifier()}, X[:8], np.arange(8) % 2, loss="zero_one")
    assert 0 < hopeless.interval(0).low < hopeless.interval(0).high == 1


def test_near_twins_keep_their_digits():
    steps = [1e-3, 1e-9]
    results = [compare(RidgePath([1, 1 + step]), X, Y) for step in steps]
    slopes = [
        r.difference(1, 1 + step).se / step
        for r, step in zip(results, steps, strict=True)
    ]
    assert slopes[0] == pytest.approx(slopes[1], rel=1e-2)


def test_it_prints_and_plots_what_it_found():
    models = {
        "$a_^b$": LeastSquares(columns=[0]),
        "<b>": LeastSquares(),
        "far": ShiftedMinimum(),
    }
    result = pickle.loads(pickle.dumps(compare(models, X, 10 * Y)))
    text = " ".join(repr(result).split())
    assert result.contenders == ["$a_^b$", "<b>"]
    assert "leave-one-out cross-validation on 24 rows, $a_^b$ has the least" in text
    assert "cannot be told from <b>. It is better than far." in text
    assert "<b>" not in result._repr_html_() and "$a_^b$" not in result._repr_html_()
    ax = result.plot(Figure().subplots())
    ax.figure.savefig(io.BytesIO())
    assert [label.get_text() for label in ax.get_yticklabels()] == list(models)
    assert ax.get_xlim()[1] > result.difference("far", result.best).high
    assert "has a mean squared loss of" in compare({"one": Mean()}, X, Y).title()


def test_a_long_table_always_names_the_winner():
    for operation in (choose, compare):
        result = operation(RidgePath(np.arange(100.0) / 20), X, Y)
        assert f"{result.best:g}" in result.title()


def test_rounding():
    cases = [(3001.75, 412), (0.04213, 0.0191), (-1234567, 2.3e5), (1.234e-12, 5e-13)]
    assert [rounded(*case) for case in cases] == [
        "3,000",
        "0.042",
        "−1,230,000",
        "1.23e−12",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cv": 2}, "two folds.*cv=None"),
        ({"cv": TimeSeriesSplit(3)}, "time order"),
        ({"cv": ShuffleSplit(10, random_state=0)}, "overlap"),
        ({"cv": LeavePOut(2)}, "leave-2-out"),
        ({"cv": [(range(20), range(20, 24))]}, "at least 5 held-out rows"),
        ({"groups": np.arange(24) % 4}, "at least 5 held-out groups"),
        ({"level": 95}, "level"),
    ],
)
def test_a_design_with_no_interval(options, message):
    with pytest.raises(ValueError, match=message):
        compare(PAIR, X, Y, **options)


def test_too_many_refits_are_refused_before_the_first():
    with pytest.raises(ValueError, match=r"124,750 more fits.*cv=10"):
        compare({0: Refitted(None)}, None, np.arange(500.0), cv=LeaveOneOut())


def test_a_generator_seeds_the_folds():
    y = np.random.default_rng(0).normal(size=30)
    model = {"refitted": DummyRegressor()}
    errors = [
        compare(model, None, y, rng=np.random.default_rng(seed)).errors.item()
        for seed in (1, 1, 2)
    ]
    assert errors[0] == errors[1] != errors[2]
