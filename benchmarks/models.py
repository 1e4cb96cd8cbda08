"""scikit-learn's own models, intervals, and the report."""

from timing import data, header, ms, peak_bytes, row, timed, times, wanted  # isort: split

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import KFold, LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from cvlib import LeastSquares, NestedModels, assess, choose, compare

FOREST = RandomForestRegressor(30, random_state=0)
MODELS = {
    "`LinearRegression`": (LinearRegression(), LeaveOneOut()),
    "`Ridge`": (Ridge(), LeaveOneOut()),
    "scaler, least squares": (
        make_pipeline(StandardScaler(), LinearRegression()),
        LeaveOneOut(),
    ),
    "quadratic, least squares": (
        make_pipeline(PolynomialFeatures(), LinearRegression()),
        LeaveOneOut(),
    ),
    "scaler, ridge": (make_pipeline(StandardScaler(), Ridge()), LeaveOneOut()),
    "scaler, ridge, ten folds": (make_pipeline(StandardScaler(), Ridge()), KFold(10)),
    "nearest neighbours (refitted)": (KNeighborsRegressor(), LeaveOneOut()),
    "forest, ten folds (refitted)": (FOREST, KFold(10)),
}


def beside_cross_val_predict():
    header("2,000 × 20", "cvlib", "`cross_val_predict(n_jobs=-1)`", "speed-up")
    X, y = data(2000, 20)
    cross_val_predict(Ridge(), X, y, n_jobs=-1)  # starts the workers
    for name, (model, cv) in MODELS.items():
        if wanted(f"peers {name}"):
            ours, seconds = timed(partial(assess, model, X, y, cv=cv))
            theirs, slow = timed(
                partial(cross_val_predict, model, X, y, cv=cv, n_jobs=-1)
            )
            np.testing.assert_allclose(ours.predictions, theirs, atol=1e-8)
            row(name, ms(seconds), ms(slow), times(slow / seconds))


def intervals():
    header("call", "size", "time")
    for name, shape, call in [
        ("`compare`, 21 nested models", (2000, 20), partial(compare, NestedModels())),
        (
            "`compare`, least squares",
            (10**6, 20),
            partial(compare, {0: LeastSquares()}),
        ),
        ("`compare`, a forest", (500, 10), partial(compare, {0: FOREST})),
        ("ten-fold `choose`, a forest", (500, 10), partial(choose, {0: FOREST}, cv=10)),
    ]:
        _, seconds = timed(partial(call, *data(*shape)))
        row(name, "{:,} × {}".format(*shape), ms(seconds))


def memory():
    call = partial(assess, DummyRegressor(), *data(20_000, 5), n_jobs=1)
    peaks = [peak_bytes(partial(call, cv=folds)) / 1e6 for folds in (20, 2000)]
    print("\nPeak memory for 20 and 2,000 refits: {:.1f} and {:.1f} MB.".format(*peaks))


def reports():
    header("`cvlib report`", "response", "time")
    for n, p, classes in [
        (500, 10, 0),
        (500, 10, 3),
        (10**4, 30, 0),
        (10**4, 30, 2),
        (10**5, 30, 0),
    ]:
        X, y = data(n, p)
        table = pd.DataFrame(X).round(4).add_prefix("x")
        table["y"] = pd.qcut(y, classes, list("abc")[:classes]) if classes else y
        with tempfile.TemporaryDirectory() as folder:
            table.to_csv(Path(folder, "my.csv"), index=False)
            command = [
                sys.executable,
                "-m",
                "cvlib",
                "report",
                "my.csv",
                "--response=y",
            ]
            run = partial(
                subprocess.run, command, cwd=folder, capture_output=True, check=True
            )
            kind = f"{classes} classes" if classes else "a number"
            row(f"{n:,} × {p}", kind, f"{timed(run)[1]:.0f} s")


if __name__ == "__main__":
    if any(wanted(f"peers {name}") for name in MODELS):
        beside_cross_val_predict()
    for part in (intervals, memory, reports):
        if wanted(part.__name__):
            part()
