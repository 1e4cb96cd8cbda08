"""Held-out predictions of estimators that ignore X: cvlib's, and readers' own."""

import itertools
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ..estimators.location import declared
from ..estimators.mean import Mean, means_without
from ..estimators.median import Median, medians_without
from ..estimators.minimum import ShiftedMinimum, minima_without
from ..estimators.weighted_median import weighted_medians_without
from ..inputs.arrays import Floats, Indices
from ..inputs.data import Data
from ..inputs.designs import Batch, Design, LeaveOut, RowPairs, is_leave_one_out
from ..inputs.losses import TIE, Loss
from .candidates import Candidate
from .formula import Formula
from .refitting import refit

# cvlib's own estimators, each with its formula for holding out any set.
WITHOUT_SETS: dict[type, Callable[[Floats], Callable[[Indices], Floats]]] = {
    Mean: means_without,
    Median: medians_without,
    ShiftedMinimum: minima_without,
}
SPLITS_CHECKED = 3
AGREEMENT = 1e-8  # half the digits: far above rounding, and far below any real mistake

# From a batch to its estimates, shaped (responses, splits).
Estimates = Callable[[Batch], Floats]


def _pairs(one_out: Callable[[Floats], Floats], y: Floats, batch: Batch) -> Floats:
    """Leave out i, and then each later j by the formula for one item."""
    firsts = range(batch.test[0, 0], batch.test[-1, 0] + 1)
    parts = [one_out(np.delete(y, i, axis=-1))[:, i:] for i in firsts]
    return np.concatenate(parts, axis=-1)


def _by_estimate(
    estimate: Callable[..., Floats], y: Floats, data: Data, batch: Batch
) -> Floats:
    learn: Indices = batch.learning_sets(data.n)
    if data.weights is None:
        return estimate(y.take(learn, axis=-1))
    return estimate(y.take(learn, axis=-1), data.weights[learn])


def _closed_form(candidate: Candidate, y: Floats, design: Design) -> Estimates | None:
    """The estimates, where they need no pass through each learning set."""
    estimator, weights = candidate.estimator, candidate.data.weights
    if design.n_apart:
        return None
    if weights is not None:
        if type(estimator) is not Median:
            return None
        by_response = [weighted_medians_without(each, weights) for each in y]
        return lambda batch: np.array([each(batch.test) for each in by_response])
    one_out = declared(estimator, "leave_one_out")
    if one_out and is_leave_one_out(design):
        everything = one_out(y)
        return lambda batch: everything[:, batch.rows]
    if one_out and isinstance(design, RowPairs):
        return partial(_pairs, one_out, y)
    if type(estimator) not in WITHOUT_SETS:
        return None
    without = WITHOUT_SETS[type(estimator)](y)
    return lambda batch: without(batch.test)


def _formula(candidate: Candidate, design: Design) -> Formula | None:
    data = candidate.data
    is_ours = type(candidate.estimator) in WITHOUT_SETS  # these move with y's offset
    y = data.centred if is_ours else data.y
    closed_form = _closed_form(candidate, y, design)
    estimate = declared(candidate.estimator, "estimate")
    if not (closed_form or estimate):
        return None
    estimates = closed_form or partial(_by_estimate, estimate, y, data)

    def predict(batch: Batch) -> tuple[Floats, None]:
        values = estimates(batch) if is_ours else estimates(batch) - data.offset
        return np.repeat(values, batch.test.shape[1], axis=-1)[None], None

    if closed_form:
        return Formula(predict, len(data.y))
    width = data.y.size * design.n_splits / design.n_items
    return Formula(predict, width, fits=design.n_splits)


def _agrees_with_refitting(candidate: Candidate, design: Design) -> bool:
    """Try a reader's shortcut on the first response, against a few literal fits."""
    data = candidate.data
    trial = replace(candidate, data=replace(data, y=data.y[:1], offset=data.offset[:1]))
    for batch in itertools.islice(design.batches(1), SPLITS_CHECKED):
        try:
            formula = _formula(trial, design)
            assert formula
            quick = formula.predict(batch)[0][..., : batch.test.shape[1]]
        except Exception:  # the method has the name of a shortcut, but another job
            return False
        literal = refit(trial, batch.only(0))
        allowed = AGREEMENT * np.ptp(trial.data.y) + TIE * np.abs(trial.data.y).max()
        is_alike = quick.shape == literal.shape
        if not (is_alike and (np.abs(quick - literal) <= allowed).all()):
            warnings.warn(
                f"the shortcut of {candidate.name} disagrees with its fit and predict, "
                "so it is refitted instead",
                stacklevel=2,
            )
            return False
    return True


def location_formula(candidate: Candidate, design: Design) -> Formula | None:
    """None if the estimator has no shortcut for this design, or a wrong one."""
    estimator = candidate.estimator
    shortcut = declared(estimator, "estimate") or declared(estimator, "leave_one_out")
    if candidate.data.classes is not None or not shortcut:
        return None
    if type(estimator) in WITHOUT_SETS or _agrees_with_refitting(candidate, design):
        return _formula(candidate, design)
    return None


def closed_error(candidate: Candidate, design: Design, loss: Loss) -> Floats | None:
    """The leave-p-out error, shaped (1, responses), where it needs no predictions."""
    estimator, data = candidate.estimator, candidate.data
    if not (isinstance(design, LeaveOut) and design.p > 1 and isinstance(loss, str)):
        return None
    if data.weights is None and (type(estimator) is Mean or type(estimator) is Median):
        error = estimator.leave_p_out(data.centred, design.p, loss)
        return None if error is None else error[None]
    return None
