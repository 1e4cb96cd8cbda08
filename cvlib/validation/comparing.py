"""Is one candidate really better than another?"""

from numbers import Integral

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .. import check
from ..inputs.arrays import Flags, Floats, Table
from ..inputs.designs import Drawn, Listed, RowPairs
from ..inputs.losses import OF_REGRESSORS, TIE, Loss, first_least, name_of
from ..inputs.splits import CV, draw_design
from ..work import Effort
from . import folds, pairs
from .candidates import Candidates
from .comparison import Comparison
from .contest import Contest, enter
from .evaluation import evaluate_all, require_some_left
from .intervals import Spread, mean_terms
from .listing import held_out_weights

MOST_ROWS_ONE_OUT = 2000  # its pairs then take a second or two
# Where the pairs' term exceeds the usual one so many times, or most pairs have no
# prediction, two folds are too many for a model to lose.
MOST_PAIRS_OVER_USUAL = 10
LEAST_SHARE_OF_PAIRS = 0.5


def _quick_pairs(contest: Contest) -> pairs.Plan | None:
    """The way to leave-two-out, if that is quick enough to be the default."""
    data = contest.data
    is_small = data.n <= MOST_ROWS_ONE_OUT and data.groups is None
    routes = pairs.pair_formulas(contest) if is_small else None
    if routes and not any(route.fits for route in routes):
        return pairs.Plan(RowPairs(data.n), routes)
    return None


def _seed(rng: int | np.random.Generator | None) -> int:
    if isinstance(rng, Integral):
        return check.whole("rng", rng, 0, 2**32 - 1)
    return int(np.random.default_rng(rng).integers(2**32))


def _spreads(
    contest: Contest,
    design: Drawn,
    plans: list[pairs.Plan],
    losses: Floats,
    best: int,
    effort: Effort,
) -> tuple[list[Spread], Floats]:
    """A spread for each pass, and the least share of pairs that each model predicts."""
    data = contest.data
    rows, _ = design.listing()
    weights = data.weights_or_ones
    shares = np.ones(len(losses))
    if not plans:  # one model, tested on rows that it has not seen: nothing covaries
        groups = None if data.groups is None else data.groups[rows]
        none = np.zeros((len(losses) + 1, len(losses) + 1))
        return [Spread.of(losses, weights[rows], groups, none)], shares
    spreads = []
    for at, plan in enumerate(plans):
        items = slice(at * data.n, (at + 1) * data.n)
        by_row = np.empty((len(losses), data.n))
        by_row[:, rows[items]] = losses[:, items]
        sums, share = pairs.sums_over_pairs(contest, plan, by_row, best, effort)
        spreads.append(Spread.of(by_row, weights, data.groups, sums))
        shares = np.minimum(shares, share)
    return spreads, shares


def _strained(spreads: list[Spread], shares: Floats, inexact: Flags) -> list[int]:
    """The models that holding out two folds leaves with too little to learn from."""
    strained = []
    for model in np.flatnonzero(inexact).tolist():
        usual, of_pairs, _ = mean_terms(spreads, model, -1)
        is_swamped = of_pairs > MOST_PAIRS_OVER_USUAL * usual
        if is_swamped or shares[model] < LEAST_SHARE_OF_PAIRS:
            strained.append(model)
    return strained


def _rounding(contest: Contest, least_error: float) -> float:
    """A difference of errors that rounding alone can make, even in a perfect fit."""
    rounding = TIE * abs(least_error)
    if contest.data.classes is None and isinstance(contest.loss, str):
        residual = TIE * np.abs(contest.data.centred).max(axis=1)
        rounding += OF_REGRESSORS[contest.loss](residual, np.zeros(1))[0]
    return rounding


def compare(
    candidates: Candidates,
    X: Table,
    y: ArrayLike,
    *,
    cv: CV = None,
    loss: Loss = "squared",
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    level: float = 0.95,
    rng: int | np.random.Generator | None = 0,
    n_jobs: int | None = -1,
) -> Comparison:
    """:func:`choose`, with an interval for each error and for each difference.

    The intervals are for the expected loss, on a new row, of the models that
    cross-validation fitted. They assume independent rows, or independent groups. Folds
    are also held out two at a time, so ten folds take 55 fits of each candidate. The
    other arguments are as in :func:`choose`.

    :param cv: Three or more folds, repeated or not; leave-one-out; or one split. None
        is leave-one-out if every candidate has a formula for pairs, and there are at
        most 2,000 rows and no groups. Otherwise it is ten shuffled folds.
    :param level: The confidence level.
    :param rng: Seeds the shuffle of those folds.
    :returns: A :class:`Comparison`.
    """
    if not 0 < check.real("level", level) < 1:
        raise ValueError(f"level must be between 0 and 1, such as 0.95, not {level!r}")
    contest = enter(candidates, X, y, loss, groups, sample_weight)
    data = contest.data
    folds.require_enough_units(data, data.weights)
    seed = _seed(rng)
    quick_pairs = _quick_pairs(contest) if cv is None else None
    if cv is None and not quick_pairs:
        design = folds.shuffled_folds(data, seed)
    else:
        design = draw_design(cv, data)
    passes = folds.partitions(design)
    folds.require_enough_units(data, held_out_weights(data, design))
    plans = [quick_pairs or pairs.plan(contest, each) for each in passes]
    result = evaluate_all(contest, design, Effort(n_jobs), keep=True)
    require_some_left(contest, result, warn=True)
    best = int(first_least(result.errors))
    with np.errstate(invalid="ignore"):
        losses = np.concatenate([listing.losses() for listing in result.listings])
    losses[np.isnan(result.errors)] = np.nan
    spreads, shares = _spreads(contest, design, plans, losses, best, Effort(n_jobs))
    labels = contest.labels.tolist()
    rounding = _rounding(contest, result.errors[best])
    strained = _strained(spreads, shares, result.errors > rounding)
    is_shuffled = cv is None and isinstance(design, Listed)
    return Comparison(
        pd.Series(result.errors, contest.labels, name="error"),
        labels[best],
        name_of(loss),
        result.listings,
        level,
        folds.describe(data, design, passes, seed if is_shuffled else None),
        [labels[model] for model in strained],
        spreads,
        rounding,
        _is_never_negative=not (losses < 0).any(),
    )
