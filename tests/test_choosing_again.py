"""Double cross-validation where some candidates cannot predict, or differ in kind."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, LeaveOneOut, cross_val_predict

from cvlib import LeastSquares, NestedModels, assess_choice
from cvlib.validation import held_out

N = 7
RNG = np.random.default_rng(0)
X = RNG.normal(size=(N, N - 2))
Y = X.sum(axis=1) + RNG.normal(size=N) / 100
ONE_OUT = list(LeaveOneOut().split(X))  # as a list, it goes split by split


def test_a_model_that_needs_all_rows_but_one_is_never_chosen(monkeypatch):
    literal = assess_choice(NestedModels(), X, Y, cv=ONE_OUT, inner_cv=LeaveOneOut())
    monkeypatch.setattr(held_out, "refit", None)
    quick = assess_choice(NestedModels(), X, Y)
    assert quick.choices == literal.choices and N - 2 not in quick.choices
    assert_allclose(quick.predictions, literal.predictions)


@pytest.mark.parametrize("cv", [None, ONE_OUT])
def test_it_says_when_no_candidate_is_left(cv):
    with pytest.raises(ValueError, match="no candidate is left once row 0 is held out"):
        assess_choice({"all": LeastSquares()}, X, Y, cv=cv, inner_cv=LeaveOneOut())


def test_a_regressor_among_classifiers_predicts_the_chance_of_a_one():
    y = np.arange(30) % 2
    x = (y + RNG.normal(size=30) / 10)[:, None]
    candidates = {"guess": DummyClassifier(), "line": LeastSquares()}
    result = assess_choice(candidates, x, y, cv=KFold(3))
    chance = cross_val_predict(LinearRegression(), x, y, cv=KFold(3))
    assert result.choices == ["line"] * 3
    assert_allclose(result.predictions, np.column_stack([1 - chance, chance]))
    assert result.error == pytest.approx(np.mean((y - chance) ** 2))
