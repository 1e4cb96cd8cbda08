"""Held-out predictions of linear models, by the deletion formula for the design."""

import numpy as np

from ..estimators.linear.hat import Hat
from ..inputs.arrays import Flags, Floats, at_rows
from ..inputs.data import Data
from ..inputs.designs import Batch, Design, RowPairs, is_leave_one_out
from .candidates import Candidate
from .formula import Formula


def by_deletion(hat: Hat, data: Data, design: Design) -> Formula:
    """The formula for a fitted family."""
    if is_leave_one_out(design):
        held_out_residuals = hat.singles
    elif isinstance(design, RowPairs):
        held_out_residuals = hat.pairs
    else:
        held_out_residuals = hat.sets

    def predict(batch: Batch) -> tuple[Floats, Flags]:
        residuals, doubtful = held_out_residuals(batch)
        y = at_rows(data.centred, batch.rows)
        return np.subtract(y, residuals, out=residuals), doubtful

    outputs = hat.n_models * len(data.y)
    if isinstance(design, RowPairs):
        return Formula(predict, outputs)
    return Formula(predict, max(outputs, hat.basis.rank))


def _without_saturated(formula: Formula, hat: Hat) -> Formula:
    """Two rows fewer cannot determine n − 1 directions, and no refit need show it."""
    ranks = hat.fit.shares.sum(axis=1)
    is_saturated = (hat.fit.models.alphas == 0) & (ranks > hat.n - 2)

    def predict(batch: Batch) -> tuple[Floats, Flags | None]:
        predictions, doubtful = formula.predict(batch)
        assert doubtful is not None
        predictions[is_saturated] = np.nan
        doubtful[is_saturated] = False
        return predictions, doubtful

    return Formula(predict, formula.width) if is_saturated.any() else formula


def _with_unseen(formula: Formula, hat: Hat, X: Floats) -> Formula:
    """Leaving out a row of weight zero changes nothing, so the full fit predicts it."""

    def predict(batch: Batch) -> tuple[Floats, Flags | None]:
        predictions, doubtful = formula.predict(batch)
        assert doubtful is not None and hat.unseen is not None
        unseen = hat.unseen[batch.rows]
        predictions[..., unseen] = hat.fit.predict(X[batch.test[unseen, 0]])
        doubtful[:, unseen] = False
        return predictions, doubtful

    return Formula(predict, formula.width)


def linear_formula(candidate: Candidate, design: Design) -> Formula:
    """The formula for cvlib's own linear models."""
    assert candidate.linear
    data = candidate.data
    models, X = candidate.linear
    hat = Hat(models.fit(X, data.centred, data.offset, data.weights), data.weights)
    formula = by_deletion(hat, data, design)
    if isinstance(design, RowPairs):
        return _without_saturated(formula, hat)
    if is_leave_one_out(design) and hat.unseen is not None:
        return _with_unseen(formula, hat, X)
    return formula
