"""Literal cross-validation of one split: fit to its learning set, predict its test set.

It serves any estimator, mends the splits that a formula cannot trust, and is the oracle
of the tests.
"""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing

from ..estimators.least_squares import LeastSquares
from ..inputs.arrays import Flags, Floats, Indices, Labels, Table
from ..inputs.designs import Batch
from .candidates import Candidate
from .routing import tags_of


def _tables(candidate: Candidate, learn: Indices, test: Indices) -> list[Table]:
    """X for learning, and for testing."""
    X = candidate.data.X
    if X is None:  # a model that needs columns will say so
        return [np.empty((len(rows), 0)) for rows in (learn, test)]
    tables = [_safe_indexing(X, rows) for rows in (learn, test)]
    tags = tags_of(candidate.estimator)
    if tags and tags.input_tags.pairwise:  # a kernel or distances, a column an item
        return [_safe_indexing(table, learn, axis=1) for table in tables]
    return tables


def _fitted(candidate: Candidate, X: Table, y: Labels, learn: Indices) -> Any:
    data = candidate.data
    return candidate.prototype.fitted(
        X, y, sample_weight=data.weights_at(learn), groups=data.groups_at(learn)
    )


def last_step(estimator: Any) -> Any:
    """The model that a pipeline ends with, or else the estimator itself."""
    while isinstance(estimator, Pipeline):
        estimator = estimator.steps[-1][1]
    return estimator


def _undetermined(fitted: Any, X: Table) -> Flags | bool:
    if not isinstance(last_step(fitted), LeastSquares):
        return False
    while isinstance(fitted, Pipeline):
        X = fitted[:-1].transform(X) if len(fitted) > 1 else X
        fitted = fitted[-1]
    undetermined: Flags = fitted.undetermined(X)
    return undetermined


def _regress(candidate: Candidate, learn: Indices, test: Indices) -> Floats:
    data = candidate.data
    X, new = _tables(candidate, learn, test)
    tags = tags_of(candidate.estimator) if len(data.y) > 1 else None
    together = tags and tags.target_tags.multi_output
    y = data.y[:, learn]
    parts = []
    for target in [y.T] if together else y:
        fitted = _fitted(candidate, X, target, learn)
        predicted = np.asarray(fitted.predict(new), dtype=float)
        predicted = predicted.reshape(len(test), -1).T
        is_open = ~np.isfinite(predicted) | _undetermined(fitted, new)
        parts.append(np.where(is_open, np.nan, predicted))
    return np.asarray(np.concatenate(parts) - data.offset)


def _acceptable(classes: Labels) -> Labels:
    """The caller's labels where scikit-learn takes them, since ``class_weight`` may
    name them; otherwise their positions."""
    kind = pd.api.types.infer_dtype(classes)
    is_whole = kind == "floating" and not (classes % 1).any()
    if is_whole or kind in ("string", "integer", "boolean"):
        return classes
    return np.arange(len(classes))


def _classify(candidate: Candidate, learn: Indices, test: Indices) -> Floats:
    """(classes, items). A class that the learning set lacks gets 0."""
    data = candidate.data
    assert data.classes is not None
    codes = data.codes[learn]
    chances = np.zeros((len(data.classes), len(test)))
    if (codes == codes[0]).all():  # many classifiers refuse a single class
        chances[codes[0]] = 1
        return chances
    labels = _acceptable(data.classes)
    X, new = _tables(candidate, learn, test)
    fitted = _fitted(candidate, X, labels[codes], learn)
    if candidate.votes:
        chances[:] = labels[:, None] == np.ravel(fitted.predict(new))
        return chances
    if not hasattr(fitted, "predict_proba"):
        raise TypeError("it gives no probabilities, so use loss='zero_one'")
    order = getattr(fitted, "classes_", labels[np.unique(codes)])
    positions = [labels.tolist().index(label) for label in order]
    chances[positions] = np.asarray(fitted.predict_proba(new)).T
    return chances


def predict_from(candidate: Candidate, learn: Indices, test: Indices) -> Floats:
    """(models, outputs, items), less the offset; NaN where there is no prediction."""
    data = candidate.data
    weights = data.weights_at(learn)
    if weights is not None and not weights.any():
        return np.full((candidate.n_models, len(data.y), len(test)), np.nan)
    if candidate.linear:
        models, X = candidate.linear
        fit = models.fit(X[learn], data.centred[:, learn], data.offset, weights)
        return fit.predict(X[test])
    predict = _regress if data.classes is None else _classify
    return predict(candidate, learn, test)[None]


def refit(candidate: Candidate, split: Batch) -> Floats:
    """:func:`predict_from` for a batch of one split, which an error names."""
    try:
        learn = split.learning_sets(candidate.data.n)[0]
        return predict_from(candidate, learn, split.test[0])
    except Exception as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        hint = " (X is None)" if candidate.data.X is None else ""
        raise kind(
            f"{candidate.name} failed on split {split.splits[0]}{hint}: "
            f"{type(error).__name__}: {error}"
        ) from error
