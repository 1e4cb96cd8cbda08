"""Stone's first two operations: assess a predictor, and choose among several."""

from copy import deepcopy
from functools import partial

import pandas as pd
from numpy.typing import ArrayLike

from ..inputs.arrays import Floats, Table
from ..inputs.data import Data
from ..inputs.designs import Drawn, LeaveOut
from ..inputs.losses import Loss, first_least, name_of, require_suitable
from ..inputs.splits import CV, draw_design
from ..work import Effort
from .candidates import Candidate, Candidates, Estimator, require_estimator
from .contest import enter
from .evaluation import evaluate, evaluate_all, require_some_left
from .held_out import held_out
from .listing import Listing
from .results import Assessment, Choice
from .routing import is_classifier

MOST_KEPT = 10**7  # predictions that a choice keeps: 80 MB


def _is_exhaustive(design: Drawn) -> bool:
    """Whether its predictions may be far too many to list unasked."""
    return isinstance(design, LeaveOut) and design.p > 1


def _list_later(candidate: Candidate, design: Drawn, loss: Loss) -> Floats:
    design.require_listable()
    result = evaluate(held_out(candidate, design), loss, Effort(), keep=True)
    return result.listings[0].predictions


def assess(
    estimator: Estimator,
    X: Table,
    y: ArrayLike,
    *,
    cv: CV = None,
    loss: Loss = "squared",
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    n_jobs: int | None = -1,
) -> Assessment:
    """The cross-validatory assessment C(α, S) of one regressor or classifier.

    A formula is used where one exists and equals refitting. Anything else is refitted.

    :param X: The predictors, a row an item; or None for an estimator that ignores them.
    :param y: One response, several as columns, or class labels.
    :param cv: None for leave-one-out, a number of folds, a splitter, or a list of
        (learning, test) positions.
    :param loss: ``"squared"`` or ``"absolute"``; for a classifier ``"squared"``
        (Brier's score), ``"log"`` or ``"zero_one"``; or a function from
        (y, prediction) to each item's loss.
    :param groups: A label for each row. No split may have a group on both sides.
    :param sample_weight: Weights for both the fit and the mean loss.
    :param n_jobs: The most workers to refit on, as in joblib.
    :returns: An :class:`Assessment`.
    :raises ValueError: If a learning set does not determine a held-out prediction.
    """
    require_estimator("estimator", estimator)
    classify = is_classifier(estimator)
    require_suitable(loss, classify)
    data = Data.checked(X, y, sample_weight, groups, classify=classify)
    design = draw_design(cv, data)
    candidate = Candidate(estimator, data, type(estimator).__name__, loss == "zero_one")
    route = held_out(candidate, design, loss).feasible()
    keep = not _is_exhaustive(design) or route.fits == design.n_splits
    result = evaluate(route, loss, Effort(n_jobs), keep)
    if result.reasons:
        raise ValueError(result.reasons[0])
    if keep:
        return Assessment(result.errors[0], result.listings[0])
    # The copy keeps later edits of the caller's X out of the predictions.
    later = partial(_list_later, deepcopy(candidate), design, loss)
    return Assessment(result.errors[0], Listing(data, design, loss, later))


def choose(
    candidates: Candidates,
    X: Table,
    y: ArrayLike,
    *,
    cv: CV = None,
    loss: Loss = "squared",
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    n_jobs: int | None = -1,
) -> Choice:
    """The cross-validatory choice: the candidate with the least C(α, S).

    All candidates share the same splits. One whose learning set does not determine some
    prediction gets the error NaN, with a warning. To learn whether the best is really
    better, use :func:`compare`. The other arguments are as in :func:`assess`.

    :param candidates: A dict of label -> estimator, a :class:`RidgePath` or
        :class:`NestedModels`. Such a family inside a dict stands for its members,
        labelled (key, label).
    :returns: A :class:`Choice`.
    """
    contest = enter(candidates, X, y, loss, groups, sample_weight)
    design = draw_design(cv, contest.data)
    outputs = len(contest.labels) * len(contest.data.y)
    keep = not _is_exhaustive(design) and design.n_items * outputs <= MOST_KEPT
    result = evaluate_all(contest, design, Effort(n_jobs), keep)
    require_some_left(contest, result, warn=True)
    errors = pd.Series(result.errors, contest.labels, name="error")
    best = contest.labels.tolist()[first_least(result.errors)]
    return Choice(errors, best, name_of(loss), result.listings)
