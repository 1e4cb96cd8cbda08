"""What other forms of the same input cost, and all else that a user waits for."""

from timing import header, ms, row, timed, times, wanted  # isort: split

import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.model_selection import GroupKFold, RepeatedKFold

import cvlib

rng = np.random.default_rng(0)
N, P = 400_000, 33
X, y, weights = rng.normal(1, 2, (N, P)), rng.normal(size=N), rng.uniform(1, 2, N)
FORMS = {
    "plain": {},
    "DataFrame": {"X": pd.DataFrame(X), "y": pd.Series(y)},
    "Fortran order": {"X": np.asfortranarray(X)},
    "float32": {"X": X.astype(np.float32)},
    "means far from 0": {"X": X + 1000},
    "weights": {"sample_weight": weights},
    "absolute loss": {"loss": "absolute"},
    "nearly collinear": {"X": np.column_stack([X[:, 1:], X[:, 1] + 1e-7 * X[:, 0]])},
    "a duplicated column": {"X": np.column_stack([X[:, 1:], X[:, 1]])},
    "100 groups": {"groups": rng.integers(100, size=N)},
    "10,000 groups": {"groups": rng.integers(10_000, size=N)},
    "100,000 groups": {"groups": rng.integers(100_000, size=N)},
    "`GroupKFold(5)`": {"groups": rng.integers(1000, size=N), "cv": GroupKFold(5)},
    "3 × 5-fold": {"cv": RepeatedKFold(n_splits=5, n_repeats=3, random_state=0)},
}
CALLS = {
    "least squares": partial(cvlib.assess, cvlib.LeastSquares()),
    "30 alphas": partial(cvlib.choose, cvlib.RidgePath(np.geomspace(0.1, 1e5, 30))),
    "nested models": partial(cvlib.choose, cvlib.NestedModels()),
}

header(f"{N:,} × {P}", *CALLS)
plain = []
for name, form in FORMS.items():
    if not form or wanted(f"forms {name}"):
        seconds = [
            timed(partial(call, **{"X": X, "y": y} | form))[1]
            for call in CALLS.values()
        ]
        plain = plain or seconds
        row(
            name,
            *(
                times(each / base) if form else ms(each)
                for each, base in zip(seconds, plain, strict=True)
            ),
        )

wide = partial(
    cvlib.assess, cvlib.LeastSquares(1), rng.normal(size=(50, 30_000)), y[:50]
)
header("call", "time")
with tempfile.TemporaryDirectory() as folder:
    file, tenfold = Path(folder, "table.csv"), RepeatedKFold(n_splits=10, n_repeats=10)
    pd.DataFrame(X[:100_000]).round(6).add_prefix("x").to_csv(file, index=False)
    pd.read_csv(file).to_csv(
        file.with_suffix(".txt"), index=False, sep=";", decimal=","
    )
    texts = pd.read_csv(file).assign(
        name=[f"k{at}z" for at in range(100_000)],
        when=pd.date_range("2020", periods=100_000, freq="min"),
        cost=[f"${at:,}.50" for at in range(100_000)],
    )
    texts.to_csv(file.with_name("texts.csv"), index=False)
    warnings.simplefilter("ignore")  # load tells of those three columns
    python = partial(subprocess.run, check=True, capture_output=True)
    for name, call in {
        "`import cvlib`": partial(python, [sys.executable, "-c", "import cvlib"]),
        "the same, and the first use of `assess`": partial(
            python, [sys.executable, "-c", "from cvlib import assess"]
        ),
        "`cvlib --help`": partial(python, [sys.executable, "-m", "cvlib", "--help"]),
        "`cvlib list`": partial(python, [sys.executable, "-m", "cvlib", "list"]),
        f"`Median`, {N:,} rows": partial(cvlib.assess, cvlib.Median(), None, y),
        "the same, weighted": partial(
            cvlib.assess, cvlib.Median(), None, y, sample_weight=weights
        ),
        "the same, 100 groups": partial(
            cvlib.assess, cvlib.Median(), None, y, **FORMS["100 groups"]
        ),
        "the same, weighted, 100,000 groups": partial(
            cvlib.assess,
            cvlib.Median(),
            None,
            y,
            sample_weight=weights,
            **FORMS["100,000 groups"],
        ),
        "`design_variance`, 10 × 10-fold, n = 100,000": partial(
            cvlib.design_variance, tenfold, 100_000
        ),
        "the same, with 5 columns of X": partial(
            cvlib.design_variance, tenfold, 100_000, X=X[:100_000, :5]
        ),
        "ridge on 50 × 30,000": partial(wide, sample_weight=np.ones(50)),
        "the same, one weight zero": partial(wide, sample_weight=np.arange(50.0)),
        "`BalancedBlocks(50, 50)`, n = 500": lambda: list(
            cvlib.BalancedBlocks(50, 50).split(range(500))
        ),
        "`mean_vs_median(t(5))`": lambda: cvlib.mean_vs_median(stats.t(5)).efficiency,
        f"`load`, CSV of 100,000 × {P}": partial(cvlib.load, file, "x0"),
        "the same, with names, times and prices in dollars": partial(
            cvlib.load, file.with_name("texts.csv"), "x0"
        ),
        "the same, with decimal commas": partial(
            cvlib.load, file.with_suffix(".txt"), "x0"
        ),
    }.items():
        if wanted(f"calls {name}"):
            row(name, ms(timed(call)[1]))
