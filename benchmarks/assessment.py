"""cvlib beside its fastest peers, in one run, once their answers are seen to agree."""

from timing import data, header, ms, peak_bytes, row, timed, times, wanted  # isort: split

import itertools

import numpy as np
import statsmodels.api as sm
from cvmatrix import CVMatrix
from resample import jackknife
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, RidgeCV
from sklearn.model_selection import KFold, LeaveOneOut, LeavePOut, cross_val_score

from cvlib import (
    LeastSquares,
    Median,
    NestedModels,
    RidgePath,
    assess,
    assess_choice,
    choose,
)

ALPHAS = np.geomspace(1e-2, 1e4, 50)
SHUFFLED = KFold(10, shuffle=True, random_state=0)


def ridge_cv(alphas):
    # The mode that factorises an n × n matrix is out of the question on tall data.
    def peer(mode):
        return lambda X, y: -RidgeCV(alphas, gcv_mode=mode).fit(X, y).best_score_

    return {f"`RidgeCV`, {mode}": peer(mode) for mode in ("auto", "svd")}


def press(X, y):
    return sm.OLS(y, sm.add_constant(X)).fit().get_influence().ess_press / len(y)


def by_cvmatrix(test_sets):
    def peer(X, y):
        matrices, total, count = (
            CVMatrix(scale_X=False, scale_Y=False, copy=False),
            0.0,
            0,
        )
        matrices.fit(X, y)
        for test in test_sets(X):
            (xx, xy), (x_mean, _, y_mean, _) = matrices.training_XTX_XTY(test)
            slopes = np.linalg.solve(xx, xy)[:, 0]
            residuals = (
                y[test]
                - X.take(test, 0) @ slopes
                - (y_mean.item() - x_mean[0] @ slopes)
            )
            total, count = total + residuals @ residuals, count + len(test)
        return total / count

    return {"cvmatrix": peer}


def by_scores(estimator, cv):
    def peer(X, y):
        return -cross_val_score(
            estimator, X, y, cv=cv, scoring="neg_mean_squared_error"
        ).mean()

    return {f"`cross_val_score({type(estimator).__name__})`": peer}


def least_squares(cv=None):
    return lambda X, y: assess(LeastSquares(), X, y, cv=cv).error


def unchecked(X, y):
    """The arithmetic of leave-one-out alone, with no check of any input or result."""
    n, p = X.shape
    sums = np.ones(n) @ X
    gram = np.block([[X.T @ X, sums[:, None]], [sums, n]])
    root = np.linalg.inv(np.linalg.cholesky(gram))
    rows = np.vstack([root, root @ np.append(y @ X, y.sum()) @ root])
    half = p // 2 + 3  # the first rows of the triangle need only so many columns
    z = np.empty((p + 2, n))
    np.matmul(rows[:half, :half], X.T[:half], out=z[:half])
    np.matmul(rows[half:, :p], X.T, out=z[half:])
    z[p:] += rows[p:, p:]
    residuals = (y - z[-1]) / (1 - np.einsum("ki,ki->i", z[:-1], z[:-1]))
    return residuals @ residuals / n


def path(X, y):
    return choose(RidgePath(ALPHAS), X, y).errors.min()


def nested(X, y):
    return choose(NestedModels(), X, y).errors.to_numpy()[1:]


def nested_loop(X, y):
    return [
        -RidgeCV([1e-9]).fit(X[:, :size], y).best_score_
        for size in range(1, X.shape[1] + 1)
    ]


def double(X, y):
    return assess_choice(RidgePath(ALPHAS[::2][:20]), X, y).error


def median(X, y):
    return assess(Median(), None, y).error


ONE_OUT = ridge_cv([1e-9]) | {"statsmodels' PRESS": press}
IN_ORDER = by_cvmatrix(lambda X: np.array_split(np.arange(len(X)), 10))
IN_ANY_ORDER = by_cvmatrix(lambda X: (test for _, test in SHUFFLED.split(X)))
IN_PAIRS = by_cvmatrix(
    lambda X: np.array(list(itertools.combinations(range(len(X)), 2)))
)
DOUBLE = by_scores(RidgeCV(ALPHAS[::2][:20]), LeaveOneOut())
JACKKNIFE = {
    "`resample.jackknife`": lambda X, y: np.mean(
        (y - jackknife.jackknife(np.median, y)) ** 2
    )
}
TASKS = [
    (
        "leave-one-out least squares",
        [(100, 5), (10**4, 50), (10**6, 20)],
        least_squares(),
        ONE_OUT,
    ),
    ("leave-one-out, the bare arithmetic", [(10**4, 50)], unchecked, ONE_OUT),
    (
        "ridge path, 50 alphas",
        [(100, 5), (10**4, 50), (10**6, 20), (300, 5000)],
        path,
        ridge_cv(ALPHAS),
    ),
    (
        "least squares, `cv=10`",
        [(100, 5)],
        least_squares(10),
        by_scores(LinearRegression(), 10),
    ),
    ("least squares, `cv=10`", [(10**6, 20)], least_squares(10), IN_ORDER),
    (
        "least squares, shuffled `KFold(10)`",
        [(10**6, 20)],
        least_squares(SHUFFLED),
        IN_ANY_ORDER,
    ),
    (
        "all nested models",
        [(100, 5), (10**4, 50)],
        nested,
        {"a loop over `RidgeCV`": nested_loop},
    ),
    ("leave-two-out", [(300, 10)], least_squares(LeavePOut(2)), IN_PAIRS),
    ("double cross-validation, 20 alphas", [(100, 5), (300, 10)], double, DOUBLE),
    (
        "leave-one-out median",
        [(100, 5)],
        median,
        by_scores(DummyRegressor(strategy="median"), LeaveOneOut()),
    ),
    ("leave-one-out median", [(10**4, 1)], median, JACKKNIFE),
    (
        "fit and predict",
        [(100, 5)],
        lambda X, y: LeastSquares().fit(X, y).predict(X),
        {"`LinearRegression`": lambda X, y: LinearRegression().fit(X, y).predict(X)},
    ),
]


def compare(name, shape, ours, peers):
    X, y = data(*shape)
    answer, seconds = timed(lambda: ours(X, y))
    rivals = {}
    for label, peer in peers.items():
        theirs, rivals[label] = timed(lambda peer=peer: peer(X, y))
        np.testing.assert_allclose(
            answer, theirs, rtol=1e-7, err_msg=f"{name}: {label}"
        )
    best = min(rivals, key=rivals.get)
    row(
        name,
        f"{shape[0]:,} × {shape[1]:,}",
        ms(seconds),
        best,
        ms(rivals[best]),
        times(rivals[best] / seconds),
    )


def growth(name, ours):
    small, large, huge = (data(n, 20) for n in (10**5, 10**6, 10**7))
    seconds = [timed(lambda pair=pair: ours(*pair))[1] for pair in (small, large, huge)]
    memory = [
        f"{peak_bytes(lambda pair=pair: ours(*pair)) / pair[0].nbytes:.1%}"
        for pair in (large, huge)
    ]
    row(
        name,
        times(seconds[1] / seconds[0]),
        times(seconds[2] / seconds[1]),
        ", ".join(memory),
    )


header("task", "size", "cvlib", "fastest peer", "its time", "speed-up")
for name, shapes, ours, peers in TASKS:
    for shape in shapes:
        if wanted(f"{name} {shape}"):
            compare(name, shape, ours, peers)

if wanted("growth"):
    header(
        "20 columns",
        "time, 10⁵ → 10⁶ rows",
        "time, 10⁶ → 10⁷ rows",
        "extra memory over X at 10⁶, 10⁷",
    )
    growth("leave-one-out least squares", least_squares())
    growth("ridge path, 50 alphas", path)
