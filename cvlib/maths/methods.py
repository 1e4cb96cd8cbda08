"""For each candidate and design, the quickest exact way to its held-out residuals and its error."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .data import CACHED_VALUES, Array, Data
from .deletion import Deletion
from .designs import Batch, Design, Piece, Plan
from .linear import Family, LeastSquares, NestedModels, RidgePath
from .location import Mean, Median, declared
from .loss import total_loss
from .refitting import refit
from .work import each


def linear_family(candidate: Any, data: Data) -> Family | None:
    """The candidate as linear models. A subclass may fit otherwise, so it does not count."""
    if type(candidate) is Mean and (data.weights is not None or len(data.y) == 1):
        return Family([0], np.zeros(1), np.zeros(1, dtype=int), True)
    if type(candidate) is LeastSquares or isinstance(candidate, RidgePath | NestedModels):
        return candidate.family(data)
    return None


def _by_estimate(estimator: Any, data: Data, design: Design) -> Plan:
    shortcut = declared(estimator, "without_sets") if data.weights is None and not design.learns else None
    without = shortcut and shortcut(data.y)

    def piece(batch: Batch) -> Piece:
        if without:
            estimates = without(batch.test)
        else:
            learn = batch.learning_sets(data.n)
            weights = [] if data.weights is None else [data.weights[learn]]
            estimates = estimator.estimate(data.y.take(learn, 1), *weights)
        residuals = data.y.take(batch.test, 1) - estimates[..., None]
        return Piece(batch.slots, batch.test.ravel(), residuals.reshape(1, len(data.y), -1))

    batches = design.batches(2 * CACHED_VALUES // len(data.y), with_learning=not without)
    return Plan(piece, batches, data.y.size if without else design.n_splits * data.y.size, threads=False)


def plan(candidate: Any, data: Data, design: Design) -> Plan:
    """How to get every held-out residual, a piece at a time so that memory stays small."""
    if design.p == 1 and data.weights is None and (formula := declared(candidate, "leave_one_out")):
        return Plan.at_once(data.y - formula(data.y))
    if design.p == 1 and data.weights is not None and type(candidate) is Median:
        return Plan.at_once(data.y - [candidate.weighted_leave_one_out(y, data.weights) for y in data.y])
    if family := linear_family(candidate, data):
        return Deletion(family, data, design.long_folds()).plan(design)
    return (_by_estimate if declared(candidate, "estimate") else refit)(candidate, data, design)


def closed_error(candidate: Any, data: Data, design: Design, loss: str) -> Array | None:
    """The leave-p-out error, shaped (models, responses), where it needs no list of residuals."""
    formula = declared(candidate, "leave_p_out") if design.p > 1 and data.weights is None else None
    if formula and (error := formula(data.y, design.p, loss)) is not None:
        return np.asarray(error)[None]
    if design.p == 2 and (family := linear_family(candidate, data)):
        weight = data.n if data.weights is None else data.weights.sum()
        error = Deletion(family, data).pair_losses(loss).sum(axis=-1) / (weight * (data.n - 1))
        return None if np.isnan(error).any() else np.asarray(error)  # a list will show which row is at fault
    return None


def pooled_error(
    route: Plan, data: Data, loss: str, keep: Callable[[Piece], None] | None = None
) -> tuple[Array, dict[int, int]]:
    """The mean loss, shaped (models, responses), and for each undefined model a row that shows why."""

    def summarise(step: Any) -> tuple[Array, float, dict[int, int]]:
        _, rows, residuals = piece = route.piece(step)
        if keep:
            keep(piece)
        weights, found = data.weights_at(rows), {}
        total = total_loss(residuals, loss, weights)
        if np.isnan(total).any():
            is_open, positions = np.asarray(np.isnan(residuals).any(axis=1)), np.arange(data.n)[rows]
            found = {at: int(positions[row.argmax()]) for at, row in enumerate(is_open) if row.any()}
        return total, residuals.shape[-1] if weights is None else weights.sum(), found

    total, weight, undefined = np.zeros(()), 0.0, dict[int, int]()
    for part, its_weight, found in each(summarise, route.steps, route.work, route.threads):
        total, weight, undefined = total + part, weight + its_weight, found | undefined
    if not weight:
        raise ValueError("sample_weight is zero in every held-out row")
    return total / weight, undefined


def errors(
    candidate: Any, data: Data, design: Design, loss: str, *, quiet: bool = False
) -> tuple[Array, dict[int, int]]:
    """As :func:`pooled_error`, by a closed form where there is one. ``quiet`` is for inner loops."""
    if (error := closed_error(candidate, data, design, loss)) is not None:
        return error, {}
    route = plan(candidate, data, design)
    return pooled_error(route._replace(work=0) if quiet else route, data, loss)
