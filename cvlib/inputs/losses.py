"""The losses, as a table of functions, and the choice of the least.

Each function takes y, shaped (outputs, items), and predictions, shaped (models,
outputs, items). A regressor's losses have the shape of its predictions. A classifier's
outputs are its classes, which make one response: (models, 1, items).
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .arrays import EPS, Floats, Indices, Rows, at_rows
from .data import Data

Loss: TypeAlias = str | Callable[..., ArrayLike]

# Errors this close, relatively, differ by rounding alone: it is some thousands of ε.
TIE = 1e-12


def squared(y: Floats, predictions: Floats) -> Floats:
    residuals = y - predictions
    return np.square(residuals, out=residuals)


def absolute(y: Floats, predictions: Floats) -> Floats:
    residuals = y - predictions
    return np.abs(residuals, out=residuals)


def brier(indicators: Floats, chances: Floats) -> Floats:
    """On scikit-learn's scale, where two classes give (y − p)²."""
    total: Floats = squared(indicators, chances).sum(axis=-2, keepdims=True)
    return total / 2 if len(indicators) == 2 else total


def _chance_of_the_truth(indicators: Floats, chances: Floats) -> Floats:
    return np.asarray((indicators * chances).sum(axis=-2, keepdims=True))


def log(indicators: Floats, chances: Floats) -> Floats:
    """Clipped as in scikit-learn's ``log_loss``."""
    chance = _chance_of_the_truth(indicators, chances)
    return -np.log(np.clip(chance, EPS, 1 - EPS))


def zero_one(indicators: Floats, votes: Floats) -> Floats:
    """``votes`` is 1 for the class that ``predict`` gave, and 0 for the others."""
    return 1 - _chance_of_the_truth(indicators, votes)


OF_REGRESSORS = {"squared": squared, "absolute": absolute}
OF_CLASSIFIERS = {"squared": brier, "log": log, "zero_one": zero_one}


def name_of(loss: Loss) -> str:
    return loss if isinstance(loss, str) else getattr(loss, "__name__", "custom")


def require_suitable(loss: Loss, classify: bool) -> None:
    """Raise unless the loss is a function, or a name that suits this kind of model."""
    table = OF_CLASSIFIERS if classify else OF_REGRESSORS
    if not callable(loss) and not (isinstance(loss, str) and loss in table):
        kind = "classifier" if classify else "regressor"
        raise ValueError(
            f"loss must be {' or '.join(map(repr, table))} for a {kind}, or a "
            f"function of (y, prediction), not {loss!r}"
        )


def _callers_loss(loss: Callable[..., ArrayLike], y: Floats, guess: Floats) -> Floats:
    """One response's losses, by the caller's function; NaN where there is no guess."""
    known = np.isfinite(guess).reshape(len(guess), -1).all(axis=1)
    losses = np.full(len(guess), np.nan)
    if not known.any():
        return losses
    given = np.asarray(loss(y[known], guess[known]), dtype=float)
    if given.shape != (known.sum(),):
        raise ValueError(
            f"loss must give one value for each item, but for {known.sum()} items it "
            f"gave the shape {given.shape}"
        )
    if not np.isfinite(given).all():
        raise ValueError("loss gave a value that is not a finite number")
    losses[known] = given
    return losses


def item_losses(loss: Loss, data: Data, rows: Rows, predictions: Floats) -> Floats:
    """Each item's loss, shaped (models, responses, items)."""
    if isinstance(loss, str):
        table = OF_REGRESSORS if data.classes is None else OF_CLASSIFIERS
        return table[loss](at_rows(data.centred, rows), predictions)
    if data.classes is not None:
        labels = data.classes[data.codes[rows]]
        return np.array([[_callers_loss(loss, labels, p.T)] for p in predictions])
    losses = predictions + data.offset
    for model, response in np.ndindex(predictions.shape[:2]):
        guess = losses[model, response]
        losses[model, response] = _callers_loss(loss, data.y[response, rows], guess)
    return losses


def weighted_losses(loss: Loss, data: Data, rows: Rows, predictions: Floats) -> Floats:
    """Each item's loss times its weight, for one response: (models, items)."""
    losses = item_losses(loss, data, rows, predictions)[:, 0]
    if data.weights is not None:
        losses *= data.weights[rows]
    return losses


def first_least(errors: Floats) -> Indices:
    """Where the least error is along the first axis: first on a tie, never a NaN."""
    least = np.fmin.reduce(errors)
    return np.asarray(np.argmax(errors <= least + TIE * np.abs(least), axis=0))
