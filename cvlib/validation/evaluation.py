"""From held-out predictions to each model's error, or the reason that it has none."""

import math
import warnings
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np

from ..estimators.least_squares import LeastSquares
from ..inputs.arrays import Floats, weighted_total
from ..inputs.designs import Batch, Drawn, LeaveOut
from ..inputs.losses import Loss, item_losses
from ..work import Effort
from .candidates import Candidate
from .contest import Contest
from .held_out import HeldOut, held_out
from .listing import Listing, held_out_weights
from .refitting import last_step


@dataclass(frozen=True)
class Evaluation:
    """How one candidate's models did."""

    errors: Floats
    """(models, responses); NaN for a model that lacks some prediction."""
    reasons: dict[int, str]
    """Why, for each such model."""
    listings: list[Listing]
    """One for each model, if they were kept."""


def _reason(candidate: Candidate, row: int | None) -> str:
    if row is None:
        return f"the loss of {candidate.name} overflows; rescale y"
    name = candidate.data.name(row)
    model = last_step(candidate.estimator)
    if candidate.linear or isinstance(model, LeastSquares):
        return (
            f"the learning set does not determine the prediction for {name}, as when a "
            "category occurs once or columns outnumber rows (leverage 1). Use fewer "
            "columns, or alpha > 0"
        )
    reason = f"{type(model).__name__} predicted NaN or infinity for {name}"
    if candidate.data.weights_or_ones.all():
        return reason
    return f"{reason}, or else sample_weight is zero throughout its learning set"


def _open_rows(batch: Batch, predictions: Floats) -> dict[int, int]:
    """For each model that lacks some prediction, the first row that it lacks."""
    is_open = np.asarray(np.isnan(predictions).any(axis=1))
    models = np.flatnonzero(is_open.any(axis=1)).tolist()
    return {model: int(batch.test.flat[is_open[model].argmax()]) for model in models}


def evaluate(route: HeldOut, loss: Loss, effort: Effort, keep: bool) -> Evaluation:
    """The mean loss over every (split, held-out item) pair."""
    if route.error is not None:
        return Evaluation(route.error, {}, [])
    candidate, design, data = route.candidate, route.design, route.candidate.data
    assert isinstance(design, Drawn)
    held_out_weights(data, design)
    kept = np.empty((candidate.n_models * keep, len(data.y), design.n_items * keep))

    @np.errstate(over="ignore", invalid="ignore")
    def summarise(
        batch: Batch, predictions: Floats
    ) -> tuple[Floats, float, dict[int, int]]:
        if keep:
            kept[..., design.slots(batch)] = predictions
        losses = item_losses(loss, data, batch.rows, predictions)
        weights = data.weights_at(batch.rows)
        total = weighted_total(losses, weights)
        weight = batch.test.size if weights is None else weights.sum()
        open_rows = _open_rows(batch, predictions) if math.isnan(total.sum()) else {}
        return total, weight, open_rows

    total = np.zeros(())
    weight = 0.0
    rows: dict[int, int] = {}
    for its_total, its_weight, its_rows in route.map(summarise, effort):
        total = total + its_total
        weight += its_weight
        rows = its_rows | rows
    is_finite = np.isfinite(total)
    undefined = np.flatnonzero(~is_finite.all(axis=1)).tolist()
    reasons = {model: _reason(candidate, rows.get(model)) for model in undefined}
    errors = np.where(is_finite, total / weight, np.nan)
    listings = [Listing(data, design, loss, predictions) for predictions in kept]
    return Evaluation(errors, reasons, listings)


def evaluate_all(
    contest: Contest, design: Drawn, effort: Effort, keep: bool = False
) -> Evaluation:
    """:func:`evaluate` for every model of a contest, with ``errors`` as a vector."""
    loss = contest.loss
    routes: Iterable[HeldOut]
    only_for = None if keep else loss
    routes = (held_out(each, design, only_for).feasible() for each in contest.members)
    if isinstance(design, LeaveOut) and design.p > 1:
        routes = list(routes)  # so that any refusal comes before the long work
    errors: list[float] = []
    reasons: dict[int, str] = {}
    listings: list[Listing] = []
    for route in routes:
        one = evaluate(route, loss, effort, keep)
        reasons |= {len(errors) + model: why for model, why in one.reasons.items()}
        errors.extend(one.errors[:, 0])
        listings.extend(one.listings)
    return Evaluation(np.array(errors), reasons, listings)


def require_some_left(contest: Contest, evaluation: Evaluation, warn: bool) -> None:
    """Raise if no model has an error. Otherwise, maybe warn of those that have none."""
    reasons = evaluation.reasons
    if len(reasons) == len(contest.labels):
        raise ValueError(f"no candidate is left: {reasons[0]}")
    labels: dict[str, list[Hashable]] = {}
    for model, reason in reasons.items() if warn else ():
        labels.setdefault(reason, []).append(contest.labels.tolist()[model])
    for reason, names in labels.items():
        message = f"the error is NaN for the labels {names}: {reason}"
        warnings.warn(message, stacklevel=3)
