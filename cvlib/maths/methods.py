"""For each candidate and design, the quickest exact way to its held-out residuals and its error."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from .data import CACHED_VALUES, Array, Data
from .deletion import Deletion
from .designs import Design, Piece
from .linear import Family, LeastSquares, NestedModels, RidgePath
from .location import Mean, Median, declared
from .loss import total_loss
from .progress import progress
from .refitting import refit


def check_estimator(name: str, estimator: Any) -> Any:
    """The estimator, if it is one."""
    if isinstance(estimator, type) or not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
        raise TypeError(
            f"{name} must be a regressor, with fit and predict, such as Mean(), not {estimator!r}"
        )
    return estimator


def linear_family(candidate: Any, data: Data) -> Family | None:
    """The candidate as linear models. A subclass may fit otherwise, so it does not count."""
    if type(candidate) is Mean and (data.weights is not None or len(data.y) == 1):
        return Family([0], np.zeros(1), np.zeros(1, dtype=int), True)
    if type(candidate) is LeastSquares or isinstance(candidate, RidgePath | NestedModels):
        return candidate.family(data)
    return None


def _by_estimate(estimator: Any, data: Data, design: Design) -> Iterator[Piece]:
    batches = design.batches(4 * CACHED_VALUES // len(data.y), with_learning=True)
    for batch in progress(batches, len(batches), design.n_splits * data.y.size, "splits"):
        learn = batch.learning_sets(data.n)
        weights = [] if data.weights is None else [data.weights[learn]]
        residuals = (
            data.y.take(batch.test, 1) - estimator.estimate(data.y.take(learn, 1), *weights)[..., None]
        )
        yield Piece(batch.slots.ravel(), batch.test.ravel(), residuals.reshape(1, len(data.y), -1))


def held_out(candidate: Any, data: Data, design: Design, *, quiet: bool = False) -> Iterable[Piece]:
    """Every held-out residual, a piece at a time so that memory stays small."""
    everything = slice(None)
    if design.p == 1 and data.weights is None and (formula := declared(candidate, "leave_one_out")):
        return [Piece(everything, everything, (data.y - formula(data.y))[None])]
    if design.p == 1 and data.weights is not None and type(candidate) is Median:
        medians = [candidate.weighted_leave_one_out(y, data.weights) for y in data.y]
        return [Piece(everything, everything, (data.y - medians)[None])]
    if design.p > 1:
        design.require_enumerable()
    if family := linear_family(candidate, data):
        return Deletion(family, data).pieces(design)
    if declared(candidate, "estimate"):
        return _by_estimate(candidate, data, design)
    return refit(candidate, data, design, quiet=quiet)


def closed_error(candidate: Any, data: Data, design: Design, loss: str) -> Array | None:
    """The leave-p-out error, shaped (models, responses), where it needs no list of residuals."""
    formula = declared(candidate, "leave_p_out") if design.p and data.weights is None else None
    if formula and (error := formula(data.y, design.p, loss)) is not None:
        return np.asarray(error)[None]
    if design.p == 2 and (family := linear_family(candidate, data)):
        weight = data.n if data.weights is None else data.weights.sum()
        return np.asarray(Deletion(family, data).pair_losses(loss).sum(axis=-1) / (weight * (data.n - 1)))
    return None


def pooled_error(pieces: Iterable[Piece], data: Data, loss: str) -> tuple[Array, dict[int, int]]:
    """The mean loss, shaped (models, responses), and for each undefined model a row that shows why."""
    total, weight, undefined = np.zeros(()), 0.0, dict[int, int]()
    for _, rows, residuals in pieces:
        weights = data.weights_at(rows)
        total = total + total_loss(residuals, loss, weights)
        weight += residuals.shape[-1] if weights is None else weights.sum()
        if np.isnan(total).any():
            for model in set(np.flatnonzero(np.isnan(total).any(axis=1)).tolist()) - undefined.keys():
                undefined[model] = int(
                    np.arange(data.n)[rows][np.isnan(residuals[model]).any(axis=0).argmax()]
                )
    if not weight:
        raise ValueError("sample_weight is zero in every held-out row")
    return total / weight, undefined


def errors(
    candidate: Any, data: Data, design: Design, loss: str, *, quiet: bool = False
) -> tuple[Array, dict[int, int]]:
    """As :func:`pooled_error`, by a closed form where there is one."""
    error = closed_error(candidate, data, design, loss)
    if error is not None and not np.isnan(error).any():
        return error, {}
    return pooled_error(held_out(candidate, data, design, quiet=quiet), data, loss)
