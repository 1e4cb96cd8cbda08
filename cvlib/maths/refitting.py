"""Literal cross-validation: clone, fit, predict. It serves any regressor, and is the oracle of the tests."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from .data import Array, Data
from .designs import Design, Piece, each_split
from .progress import WORK_OF_A_REFIT, progress


def _weight_arguments(estimator: Any, last: bool = True) -> list[str]:
    """The arguments of ``fit`` that carry weights to the estimator, or to each step that takes them."""
    if get_config()["enable_metadata_routing"] or has_fit_parameter(estimator, "sample_weight"):
        return ["sample_weight"]
    if isinstance(estimator, Pipeline):
        final = estimator.steps[-1][0]
        steps = [(name, step) for name, step in estimator.steps if hasattr(step, "fit")]
        return [
            f"{name}__{to}" for name, step in steps for to in _weight_arguments(step, last and name == final)
        ]
    if last and not has_fit_parameter(estimator, "params") and not has_fit_parameter(estimator, "fit_params"):
        raise TypeError(f"sample_weight was given, but {type(estimator).__name__}.fit does not take it")
    return ["sample_weight"] if last else []


def fit_and_predict(estimator: Any, learning: Data, testing: Data) -> Array:
    """Predictions, shaped (responses, items), from a fresh copy of the estimator."""
    X, new = (np.zeros((part.n, 1)) if part.X is None else part.X for part in (learning, testing))
    options = (
        {} if learning.weights is None else dict.fromkeys(_weight_arguments(estimator), learning.weights)
    )
    together = not learning.one_response and get_tags(estimator).target_tags.multi_output
    predictions = []
    for target in [learning.y.T] if together else learning.y:
        fitted = clone(estimator, safe=False)
        fitted.fit(X, target.copy(), **options)
        predictions.append(np.asarray(fitted.predict(new), dtype=float).reshape(testing.n, -1).T)
    return np.concatenate(predictions)


def refit(estimator: Any, data: Data, design: Design, *, quiet: bool = False) -> Iterator[Piece]:
    """The residuals of any design, one split at a time."""
    design.require_enumerable()
    work = 0 if quiet else design.n_splits * (WORK_OF_A_REFIT + 100 * data.n)
    for slots, learn, test in progress(each_split(design), design.n_splits, work, "refitting"):
        testing = data.take(test)
        yield Piece(slots, test, (testing.y - fit_and_predict(estimator, data.take(learn), testing))[None])
