"""Stone's three operations: assess a predictor, choose among several, and assess that choice."""

import warnings
from collections.abc import Callable, Mapping
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .. import check
from .data import Array, Data
from .deletion import Deletion
from .designs import MOST_SPLITS, Design, Piece, Plan, draw_design
from .linear import NestedModels, RidgePath
from .location import Mean, declared
from .loss import LOSSES, first_least, total_loss
from .methods import closed_error, errors, linear_family, plan, pooled_error
from .refitting import check_estimator
from .results import Assessment, Choice
from .work import WORK_OF_A_REFIT, progress


def _undetermined(data: Data, row: int) -> str:
    return (
        f"the learning set does not determine the prediction for {data.name(row)}, as when a category "
        "occurs once or columns outnumber rows (leverage 1). Use fewer columns, or alpha > 0"
    )


def _list(
    route: Plan, data: Data, design: Design, loss: str
) -> tuple[Array, Callable[[], tuple[Array, Array]]]:
    """One estimator's error, and a function for its residuals and their rows."""
    residuals = np.empty((len(data.y), design.n_residuals))

    def keep(piece: Piece) -> None:
        residuals[:, piece.slots] = piece.residuals[0]

    error, undefined = pooled_error(route, data, loss, keep)
    if undefined:
        raise ValueError(_undetermined(data, undefined[0]))
    return error[0], partial(_arranged, residuals[0] if data.one_response else residuals.T, design)


def _arranged(residuals: Array, design: Design) -> tuple[Array, Array]:
    rows = design.held_out()
    if design.p or len(rows) != design.n or not np.bincount(rows, minlength=design.n).all():
        return residuals, rows
    by_row = np.empty_like(residuals)
    by_row[rows] = residuals
    return by_row, np.arange(design.n)


def _list_later(estimator: Any, data: Data, design: Design, loss: str) -> tuple[Array, Array]:
    return _list(plan(estimator, data, design), data, design, loss)[1]()


def _summary(error: Array, data: Data, loss: str) -> tuple[Any, Any, str]:
    r2 = np.full_like(error, np.nan)
    if loss == "squared":
        deviations = data.y - data.y[:, :1]  # so that a constant y has no spread at all
        deviations -= Mean().estimate(deviations, data.weights)[:, None]
        spread = total_loss(deviations, loss, data.weights)
        spread /= data.n if data.weights is None else data.weights.sum()
        r2 = 1 - np.divide(error, spread, out=r2, where=spread > 0)
    return (float(error[0]), float(r2[0]), loss) if data.one_response else (error, r2, loss)


def assess(
    estimator: Any, X: Any, y: Any, *, cv: Any = None, loss: str = "squared", groups: Any = None,
    sample_weight: Any = None,
) -> Assessment:  # fmt: skip
    """The cross-validatory assessment C(α, S) of one regressor.

    A closed form is used where one exists; any other scikit-learn regressor or pipeline is refitted.

    :param X: The predictors, or None for an estimator that ignores them.
    :param y: One response, or several as columns.
    :param cv: None for leave-one-out, a number of folds, a splitter, or a list of (learning, test) positions.
    :param loss: ``"squared"`` or ``"absolute"``.
    :param groups: A label for each row. With ``cv`` None or an int, groups are held out whole.
    :param sample_weight: Weights for both the fit and the mean loss.
    :raises ValueError: If a learning set does not determine a held-out prediction.
    """
    check_estimator("estimator", estimator)
    check.one_of("loss", loss, LOSSES)
    data = Data.checked(X, y, sample_weight)
    design = draw_design(cv, data.n, X, y, groups)
    if (closed := closed_error(estimator, data, design, loss)) is not None:
        # The copy keeps later edits of the caller's arrays out of the residuals.
        later = partial(_list_later, *deepcopy((estimator, data)), design, loss)
        return Assessment(*_summary(closed[0], data, loss), later)
    error, listed = _list(plan(estimator, data, design), data, design, loss)
    return Assessment(*_summary(error, data, loss), listed)


def labelled(candidates: Any, data: Data) -> tuple[pd.Index, list[Any]]:
    """The labels of all the models, and the estimators or the family that hold them."""
    if isinstance(candidates, RidgePath | NestedModels):
        name = "alpha" if isinstance(candidates, RidgePath) else "columns"
        return pd.Index(candidates.family(data).labels, name=name), [candidates]
    if not isinstance(candidates, Mapping):
        raise TypeError("candidates must be a dict of label -> estimator, a RidgePath or NestedModels")
    if not candidates:
        raise ValueError("candidates is empty")
    members = [check_estimator(f"candidate {label!r}", each) for label, each in candidates.items()]
    return pd.Index(list(candidates), name="candidate", tupleize_cols=False), members


def _one_response(X: Any, y: Any, sample_weight: Any, loss: str, fewest: int) -> Data:
    check.one_of("loss", loss, LOSSES)
    data = Data.checked(X, y, sample_weight, fewest=fewest)
    if len(data.y) > 1:
        raise ValueError(f"y has {len(data.y)} columns, but a choice is made for one response at a time")
    return Data(X, data.y, data.weights, data.labels)


def choose(
    candidates: Any, X: Any, y: Any, *, cv: Any = None, loss: str = "squared", groups: Any = None,
    sample_weight: Any = None,
) -> Choice:  # fmt: skip
    """The cross-validatory choice: the candidate with the least C(α, S), all on the same splits.

    A candidate whose learning set does not determine some prediction gets the error NaN, with a warning.

    :param candidates: A dict of label -> regressor, a :class:`RidgePath` or :class:`NestedModels`.
        The other arguments are as in :func:`assess`, with one response.
    """
    data = _one_response(X, y, sample_weight, loss, fewest=2)
    labels, members = labelled(candidates, data)
    design = draw_design(cv, data.n, X, y, groups)
    values, undefined = list[float](), dict[int, list[Any]]()
    for member in members:
        error, rows = errors(member, data, design, loss)
        for model, row in sorted(rows.items()):
            undefined.setdefault(row, []).append(labels.tolist()[len(values) + model])
        values.extend(error[:, 0])
    if np.isnan(values).all():
        raise ValueError(f"no candidate is left: {_undetermined(data, next(iter(undefined)))}")
    for row, names in undefined.items():
        warnings.warn(f"the error is NaN for the labels {names}: {_undetermined(data, row)}", stacklevel=2)
    return Choice(
        pd.Series(values, labels, name="error"), labels.tolist()[first_least(np.array(values))], loss
    )


def _inner_and_outer(member: Any, data: Data, loss: str) -> tuple[Array, Array]:
    """For each model and row i: its leave-one-out error on the other rows, and its residual at i."""
    n = data.n
    if family := linear_family(member, data):
        deletion = Deletion(family, data)
        inner, route = deletion.pair_losses(loss)[:, 0] / (n - 1), deletion.plan(Design(n, 1))
    else:
        closed = declared(member, "leave_one_out")
        if n * (n - 1) > (100 if closed else 1) * MOST_SPLITS:
            raise ValueError(
                f"double cross-validation of {member!r} on {n:,} rows needs {n * (n - 1):,} predictions, "
                "which is past the limit. Use fewer rows, RidgePath or NestedModels"
            )
        rows = progress(range(n), n, n * n * (1 if closed else WORK_OF_A_REFIT), "double cross-validation")
        others = (data.take(np.delete(np.arange(n), row)) for row in rows)
        inner = np.hstack([errors(member, part, Design(n - 1, 1), loss, quiet=True)[0] for part in others])
        route = plan(member, data, Design(n, 1))
    outer = np.empty_like(inner)
    for piece in map(route.piece, route.steps):
        outer[:, piece.rows] = piece.residuals[:, 0]
    return inner, outer


def assess_choice(candidates: Any, X: Any, y: Any, *, loss: str = "squared") -> Assessment:
    """Double cross-validation: predict each row with the candidate that leave-one-out chooses without it.

    The winner's own C is optimistic, because it won. This assesses the whole procedure, choice included.
    Arguments are as in :func:`choose`.
    """
    data = _one_response(X, y, None, loss, fewest=3)
    labels, members = labelled(candidates, data)
    inner, outer = map(np.vstack, zip(*(_inner_and_outer(each, data, loss) for each in members), strict=True))
    if (stuck := np.isnan(inner).all(axis=0)).any():
        raise ValueError(
            f"no candidate is left once {data.name(int(stuck.argmax()))} is held out: the remaining learning "
            "sets do not determine their predictions. Use fewer columns, or alpha > 0"
        )
    chosen = first_least(inner)
    error, listed = _list(Plan.at_once(outer[None, chosen, np.arange(data.n)]), data, Design(data.n, 1), loss)
    return Assessment(*_summary(error, data, loss), listed, labels[chosen].tolist())
