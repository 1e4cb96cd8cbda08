"""Literal cross-validation: clone, fit, predict. It serves any regressor, and is the oracle of the tests."""

from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from .data import Array, Data
from .designs import Batch, Design, Piece, Plan
from .work import WORK_OF_A_REFIT


def check_estimator(name: str, estimator: Any) -> Any:
    """The estimator, if it is one."""
    if isinstance(estimator, type) or not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
        raise TypeError(
            f"{name} must be a regressor, such as Mean(), with fit and predict, not {estimator!r}"
        )
    return estimator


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


def refit(estimator: Any, data: Data, design: Design) -> Plan:
    """One fit for each split."""

    def piece(split: Batch) -> Piece:
        learning, testing = data.take(split.learning_sets(data.n)[0]), data.take(split.test[0])
        return Piece(
            split.slots, split.test[0], (testing.y - fit_and_predict(estimator, learning, testing))[None]
        )

    splits = design.batches(1)
    return Plan(piece, splits, len(splits) * (WORK_OF_A_REFIT + 100 * data.n), threads=False)
