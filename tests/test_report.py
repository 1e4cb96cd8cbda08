"""From a file to an answer: the study, the findings, and the command."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cvlib import LeastSquares, Mean
from cvlib.presentation.figures import png
from cvlib.presentation.report_figures import draw_comparison, draw_predictions
from cvlib.report import study
from cvlib.report.answer import answer
from cvlib.report.findings import investigate
from cvlib.runner import jobs
from cvlib.runner.cli import main

N = 120
RNG = np.random.default_rng(0)
A, NOISE = RNG.normal(size=(2, N))
TABLE = pd.DataFrame({"y": 2 * A + NOISE, "a": A, "kind": ["flat", "barn"] * 60})


@pytest.fixture
def said(tmp_path):
    """The findings and the answer for a table, with quick models."""

    def said(table, **options):
        table.to_csv(tmp_path / "my.csv", index=False)
        prepared = study.prepare(tmp_path / "my.csv", "y", **options)
        models = {"the mean": Mean(), "least squares": LinearRegression()}
        if prepared.has_classes:
            models = {
                "the base rate": DummyClassifier(),
                "logistic": LogisticRegression(),
            }
        findings = investigate(prepared, models, seed=0)
        return findings, "\n".join(answer(findings))

    return said


def test_independent_rows_get_an_interval_and_no_caution(said):
    findings, text = said(TABLE)
    assert "The best model for y is least squares" in text and "95% interval" in text
    assert "Caution" not in text and "better than every rival" in text
    assert findings.table.error.iloc[0] ** 2 == pytest.approx(findings.winner.error)


def test_a_gain_too_small_to_print_is_not_called_zero():
    prepared = study.of_table("a table", TABLE[["a"]], TABLE.y)
    models = {"mean": Mean(), "line": LeastSquares(), "ridge": LeastSquares(1e-3)}
    text = answer(investigate(prepared, models, seed=0))[0]
    assert "and under 0.1% lower than for" in text


def test_no_signal(said):
    assert "cannot tell" in said(TABLE.assign(y=NOISE))[1]


def test_a_response_far_from_zero_loses_no_digits(said):
    far = TABLE.y + 1.7e12
    errors = [said(TABLE.assign(y=y))[0].table.error for y in (far, far - 1.7e12)]
    assert errors[0].tolist() == pytest.approx(errors[1].tolist(), rel=1e-3)


def test_a_series_is_noticed_and_tested_forward(said):
    days = pd.date_range("2024-01-01", periods=N // 2).repeat(2)
    series = TABLE.assign(y=A + NOISE.cumsum(), day=days)
    findings, text = said(series)
    assert "neighbouring rows have similar errors" in text.splitlines()[1]
    assert findings.forward.errors.min() > findings.result.errors.min()
    findings, text = said(series.sample(frac=1, random_state=0), time="day")
    assert "No interval is claimed" in text and "95%" not in text
    times = findings.study.time.to_numpy()
    assert times[findings.winner.rows].min() > times.min()
    by_split = pd.Series(times[findings.winner.rows]).groupby(findings.winner.splits)
    assert (by_split.min().to_numpy()[1:] > by_split.max().to_numpy()[:-1]).all()


def test_groups_stay_whole(said):
    findings, text = said(TABLE.assign(shop=np.arange(N) // 4), groups="shop")
    assert (findings.winner.splits.reshape(-1, 4).std(axis=1) == 0).all()
    assert "new groups" in text and "shop" not in findings.study.reading.predictors


def test_a_row_that_carries_the_loss_is_named_by_its_line(said):
    findings, text = said(TABLE.assign(y=TABLE.y + 100 * (np.arange(N) == 7)))
    assert re.search("1 row, so the interval may be too low. The mean absolute", text)
    assert findings.shares.index[0] == 9


@pytest.mark.parametrize("labels", [(0, 1), ("$a_^b$", "否")])
def test_two_values_are_classes(labels, said):
    findings, text = said(TABLE.assign(y=np.where(TABLE.y > 0, *labels)))
    assert "Brier score" in text and "misclassifies" in text
    assert findings.table.second.iloc[0] < 0.25
    for figure in (draw_predictions(findings, "logistic"), draw_comparison(findings)):
        assert png(figure).startswith(b"\x89PNG")


def test_a_sample_keeps_groups_whole(said, monkeypatch):
    monkeypatch.setattr(study, "MOST_ROWS", 300)
    monkeypatch.setattr(study, "LEAST_SAMPLE", 10)
    table = pd.concat([TABLE] * 5).assign(shop=np.arange(5 * N) % 200)
    groups = said(table, groups="shop")[0].study.groups
    assert groups.value_counts().tolist() == [3] * 100


def test_rare_categories_are_merged_and_a_constant_is_left_out(said, monkeypatch):
    monkeypatch.setattr(study, "MOST_LEVELS", 3)
    kinds = ["flat"] * 60 + ["barn"] * 40 + ["mill"] * 12 + ["boat"] * 8
    prepared = said(TABLE.assign(kind=kinds, floor=3))[0].study
    assert sorted(prepared.X[:, 1:].sum(axis=0)) == [20, 40, 60]
    assert "4 categories" in prepared.reading.notes[0]
    assert prepared.reading.columns_left_out == {"floor": "it is the same in every row"}


def test_a_long_file_is_sampled(said, monkeypatch):
    monkeypatch.setattr(study, "MOST_ROWS", 60)
    monkeypatch.setattr(study, "LEAST_SAMPLE", 10)
    (one, text), (other, _) = said(TABLE), said(TABLE)
    assert "a random sample of 60 of the 120 complete rows" in text
    assert one.study.y.index.equals(other.study.y.index)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (TABLE, ["--exclude", "knd"], "no column 'knd'.*Did you mean 'kind'"),
        (TABLE.assign(y=3), [], "same in every row"),
        (TABLE.head(6), [], "too few complete rows"),
        (TABLE.assign(y=["x"] * 118 + ["rare"] * 2), [], "class 'rare'.*too few rows"),
        (TABLE, ["--groups", "kind"], "too few groups"),
        (TABLE, ["--time", "kind"], "dates, times or numbers"),
        (TABLE, ["--exclude", "a,kind"], "no predictor is left"),
        (
            TABLE.assign(a=TABLE.a.head(70), y=TABLE.y.tail(70)),
            [],
            "50 in 'y'.*50 in 'a'",
        ),
        (pd.DataFrame(), [], "empty"),
    ],
)
def test_bad_input_gets_one_line(
    table, options, message, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr(jobs.Job, "start")
    table.to_csv("my.csv", index=False)
    assert main(["report", "my.csv", "--response", "y", *options]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert re.search(message, line) and not (tmp_path / "my-report").exists()


def test_the_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    name, nasty = "$y_^b$ <b>", "<script>alert(1)</script>"
    table = TABLE.rename(columns={"y": name, "a": nasty}).assign(ID=range(N))
    table.loc[3, "kind"], table.loc[5, nasty] = "rare", None
    table.to_csv("my.csv", sep=";", decimal=",", index=False)
    command = ["report", "my.csv", "--response", name]
    assert main(command) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "on 119 rows and 2 predictors, after dropping 1 incomplete row" in printed
    page = (tmp_path / "my-report/report.html").read_text(encoding="utf-8")
    text = html.unescape(re.sub("<[^>]*>", "", page))
    assert printed.split(" This rests")[0] in text and nasty in text and name in text
    assert "1 row, on line 7" in text and "identifies the rows: ID" in text
    assert not re.search("<script|<b>|https?:|Exercise|import |Claims", page)
    assert page.count("<img ") == 2

    errors = pd.read_csv("my-report/errors.csv", index_col="model")
    kept = table.dropna()
    X = pd.get_dummies(kept[[nasty, "kind"]], dtype=float)
    cv = KFold(10, shuffle=True, random_state=1977)
    model = make_pipeline(StandardScaler(), LinearRegression())
    residuals = kept[name] - cross_val_predict(model, X, kept[name], cv=cv)
    ours = errors.root_mean_squared_error["least squares"]
    assert ours == pytest.approx(np.sqrt(np.mean(residuals**2)))
    assert len(errors) == 4 and errors.notna().all().all()

    (tmp_path / "my-report/errors.csv").write_text("my notes")
    assert main(command) == 2
    assert (tmp_path / "my-report/errors.csv").read_text() == "my notes"


def test_the_linear_error_is_scikit_learn_s_on_the_same_folds(said, monkeypatch):
    monkeypatch.setattr("cvlib.validation.comparing.MOST_ROWS_ONE_OUT", 0)
    X = pd.get_dummies(TABLE[["a", "kind"]], drop_first=True)
    cv = KFold(10, shuffle=True, random_state=0)
    residuals = TABLE.y - cross_val_predict(LinearRegression(), X, TABLE.y, cv=cv)
    error = said(TABLE)[0].table.error["least squares"]
    assert error == pytest.approx(np.sqrt(np.mean(residuals**2)))
