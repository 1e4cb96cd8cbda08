"""Stone's third operation: assess the whole procedure, choice included."""

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import LeaveOneOut

from ..inputs.arrays import Flags, Floats, Indices, Table
from ..inputs.designs import MOST_SPLITS, Batch, Drawn, is_leave_one_out
from ..inputs.losses import Loss, first_least, weighted_losses
from ..inputs.splits import CV, Splitter, draw_design
from ..work import WORTH_A_BAR, Effort, progress
from .candidates import Candidates
from .contest import Contest, enter
from .evaluation import evaluate_all, require_some_left
from .held_out import MOST_PAIRS, HeldOut, held_out
from .listing import Listing, held_out_weights
from .pairs import pair_formulas
from .refitting import refit
from .results import Assessment


def _on_common_scale(contest: Contest, predictions: Floats, offset: Floats) -> Floats:
    """Among classifiers, a regressor's prediction is the chance of a 1."""
    if len(predictions) == len(contest.data.y):
        return predictions
    chance = predictions + offset
    return np.concatenate([1 - chance, chance])


def _none_left(contest: Contest, row: int) -> ValueError:
    return ValueError(
        f"no candidate is left once {contest.data.name(row)} is held out: the "
        "remaining learning sets do not determine their predictions. Use fewer "
        "columns, or alpha > 0"
    )


def _inner_totals(route: HeldOut, loss: Loss, effort: Effort, lost: Flags) -> Floats:
    """(models, i): the total loss of leave-one-out on the rows other than i."""
    data = route.candidate.data

    @np.errstate(invalid="ignore")
    def by_other_row(batch: Batch, predictions: Floats) -> Floats:
        losses = weighted_losses(loss, data, batch.rows, predictions)
        totals = np.zeros((len(losses), data.n))
        start = 0
        # Row i is paired with each later row, and the two losses of a pair alternate.
        for i in range(batch.test[0, 0], batch.test[-1, 0] + 1):
            stop = start + 2 * (data.n - 1 - i)
            totals[:, i + 1 :] += losses[:, start:stop:2]
            totals[:, i] += losses[:, start + 1 : stop : 2].sum(axis=1)
            start = stop
        return totals

    totals = sum(route.map(by_other_row, effort, lost), np.zeros(()))
    return np.where(np.isfinite(totals) & ~lost[:, None], totals, np.nan)


def _by_pairs(
    contest: Contest, design: Drawn, routes: list[HeldOut], effort: Effort
) -> tuple[Indices, Floats]:
    """Leave-one-out within leave-one-out is leave-two-out, which has formulas."""
    outer = evaluate_all(contest, design, effort, keep=True)
    # A model that cannot predict one row loses that row, and every choice that uses it.
    require_some_left(contest, outer, warn=False)
    lost = contest.by_member(np.isnan(outer.errors))
    inner = np.concatenate(
        [
            _inner_totals(route, contest.loss, effort, its_lost)
            for route, its_lost in zip(routes, lost, strict=True)
        ]
    )
    if (stuck := np.isnan(inner).all(axis=0)).any():
        raise _none_left(contest, int(stuck.argmax()))
    chosen = first_least(inner)
    predictions = np.array([listing.predictions for listing in outer.listings])
    return chosen, predictions[chosen, :, np.arange(design.n)].T


def _predict_by_best(
    contest: Contest, errors: Floats, split: Batch
) -> tuple[int, Floats]:
    """The best model that can predict the test set, and its predictions."""
    while not np.isnan(errors).all():
        best = int(first_least(errors))
        member, model = contest.places()[best]
        predictions = refit(member, split)[model]
        if not np.isnan(predictions).any():
            return best, _on_common_scale(contest, predictions, member.data.offset)
        errors[best] = np.nan
    raise _none_left(contest, int(split.test[0, 0]))


def _within(contest: Contest, split: Batch, inner_cv: CV) -> tuple[Contest, Drawn]:
    """The contest on a split's learning set, and the design there."""
    part = contest.take(split.learning_sets(contest.data.n)[0])
    return part, draw_design(inner_cv, part.data)


def _work_of_all(design: Drawn, part: Contest, inner: Drawn) -> float:
    """The work of every outer split, from that of one. Raises if it is too much."""
    routes = [held_out(member, inner, part.loss) for member in part.members]
    fits = design.n_splits * sum(route.fits for route in routes)
    work = design.n_splits * sum(route.work for route in routes)
    if fits > MOST_SPLITS or (not fits and work > MOST_PAIRS):
        raise ValueError(
            f"{design.n_splits:,} splits, each with {inner.n_splits:,} inside it, are "
            "past the limit. Give cv and inner_cv a number of folds"
        )
    return work


def _split_by_split(
    contest: Contest, design: Drawn, inner_cv: CV, effort: Effort
) -> tuple[Indices, Floats]:
    design.require_listable()
    chosen = np.empty(design.n_splits, dtype=np.intp)
    predictions = np.empty((len(contest.data.y), design.n_items))
    first = _within(contest, next(design.one_by_one()), inner_cv)
    shown = _work_of_all(design, *first) > WORTH_A_BAR
    quietly = Effort(effort.n_jobs, quiet=True)
    with progress("nested choice", design.n_splits, "split", shown) as advance:
        for done, split in enumerate(design.one_by_one()):
            part, inner = _within(contest, split, inner_cv) if done else first
            errors = evaluate_all(part, inner, quietly).errors
            best, predicted = _predict_by_best(contest, errors, split)
            chosen[split.splits] = best
            predictions[:, design.slots(split)] = predicted
            advance(1)
    return chosen, predictions


def _pair_formulas(
    contest: Contest, design: Drawn, inner_cv: CV
) -> list[HeldOut] | None:
    """Every member's way to leave-two-out, if both levels leave one out by formula."""
    is_one_out = inner_cv is None or type(inner_cv) is LeaveOneOut
    are_both = is_one_out and is_leave_one_out(design)
    return pair_formulas(contest) if are_both and contest.data.classes is None else None


def assess_choice(
    candidates: Candidates,
    X: Table,
    y: ArrayLike,
    *,
    cv: CV = None,
    inner_cv: CV = None,
    loss: Loss = "squared",
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    n_jobs: int | None = -1,
) -> Assessment:
    """Double cross-validation: choose again within each learning set, then predict.

    The winner's own C is optimistic, because it won. This assesses the whole procedure,
    choice included. A candidate that cannot predict a split is passed over there. The
    other arguments are as in :func:`choose`.

    :param inner_cv: The design within each learning set. None repeats ``cv`` there.
    :returns: An :class:`Assessment`, whose ``choices`` has a label for each split.
    """
    contest = enter(candidates, X, y, loss, groups, sample_weight, fewest=3)
    data = contest.data
    design = draw_design(cv, data)
    inner_cv = cv if inner_cv is None else inner_cv
    if not (inner_cv is None or isinstance(inner_cv, Integral | Splitter)):
        raise ValueError(
            "a list of splits cannot be repeated within a learning set; give inner_cv "
            "a number of folds or a splitter"
        )
    held_out_weights(data, design)
    if routes := _pair_formulas(contest, design, inner_cv):
        chosen, predictions = _by_pairs(contest, design, routes, Effort(n_jobs))
    else:
        chosen, predictions = _split_by_split(contest, design, inner_cv, Effort(n_jobs))
    listing = Listing(data, design, loss, predictions)
    weights = data.weights_at(design.listing()[0])
    error = np.average(listing.losses(), axis=1, weights=weights)
    return Assessment(error, listing, contest.labels[chosen].tolist())
