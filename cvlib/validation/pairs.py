"""Hold out two folds at a time, and gather what the interval needs from that."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..inputs.arrays import Flags, Floats, Indices
from ..inputs.designs import Batch, FoldPairs, Listed, RowPairs
from ..inputs.losses import Loss, weighted_losses
from ..work import WORTH_A_BAR, Effort, progress
from . import intervals
from .contest import Contest
from .held_out import HeldOut, held_out

MOST_FITS = 5_050  # for each candidate: leave-one-out on 100 rows
MOST_FOLD_PAIRS = 2 * 10**7  # over all models: their totals take 320 MB
VALUES_A_PART = 2**20  # of leave-two-out, whose totals are too many to hold at once

_ADVICE = "Use ten folds: cv=10, or cv=None for shuffled ones"


class Plan(NamedTuple):
    """The pairs to hold out, and each member's way to them."""

    design: RowPairs | FoldPairs
    routes: Iterable[HeldOut]
    """For folds they are found one at a time, since each may hold a copy of X."""


def pair_formulas(contest: Contest) -> list[HeldOut] | None:
    """Each member's way to leave-two-out, or None unless all have a formula for it."""
    routes = []
    for member in contest.members:
        route = held_out(member, RowPairs(contest.data.n))
        if route.formula is None or route.fits > MOST_FITS:
            return None
        routes.append(route)
    return routes


def _fold_pairs(contest: Contest, folds: Listed) -> FoldPairs:
    """All pairs of folds, but for those that take a whole class away."""
    pairs = np.column_stack(np.triu_indices(folds.n_splits, 1))
    if contest.data.classes is not None:
        counts = np.add.reduceat(contest.data.y[:, folds.tests], folds.starts, axis=1)
        left = counts.sum(axis=1, keepdims=True) - counts[:, pairs].sum(axis=-1)
        pairs = pairs[left.all(axis=0)]
    return FoldPairs(folds.n, folds, pairs)


def _require_few_fits(route: HeldOut, folds: int) -> None:
    if route.fits and route.fits + folds > MOST_FITS:
        raise ValueError(
            f"an interval for {folds:,} folds needs {route.fits:,} more fits of "
            f"{route.candidate.name}, past the limit of {MOST_FITS:,}. {_ADVICE}"
        )


def plan(contest: Contest, folds: Listed) -> Plan:
    """The way to the pairs of these folds. Raises if it is too long for some member."""
    count = math.comb(folds.n_splits, 2)
    if folds.n_splits == folds.n and (formulas := pair_formulas(contest)):
        return Plan(RowPairs(folds.n), formulas)
    if count * len(contest.labels) > MOST_FOLD_PAIRS:
        raise ValueError(f"cv has {count:,} pairs of folds, too many to try. {_ADVICE}")
    design = _fold_pairs(contest, folds)
    if count + folds.n_splits > MOST_FITS:
        for member in contest.members:
            _require_few_fits(held_out(member, design), folds.n_splits)
    return Plan(design, (held_out(member, design) for member in contest.members))


def _totals(route: HeldOut, loss: Loss, lost: Flags, effort: Effort) -> Floats:
    """(models, pairs, 2): the total loss over each of the two folds held out."""
    data, design = route.candidate.data, route.design
    assert isinstance(design, RowPairs | FoldPairs)

    @np.errstate(invalid="ignore")
    def by_side(batch: Batch, predictions: Floats) -> tuple[Indices, Floats]:
        losses = weighted_losses(loss, data, batch.rows, predictions)
        by_split = losses.reshape(len(losses), *batch.test.shape)
        if isinstance(design, RowPairs):
            return batch.splits, by_split
        first_size = design.folds.sizes[design.pairs[batch.splits[0], 0]]
        return batch.splits, np.add.reduceat(by_split, [0, first_size], axis=-1)

    results = list(route.map(by_side, effort, lost))
    totals = np.concatenate([each for _, each in results], axis=1)
    if isinstance(design, RowPairs):
        return totals
    return totals[:, np.argsort(np.concatenate([splits for splits, _ in results]))]


def _all_totals(
    contest: Contest, routes: Iterable[HeldOut], lost: Flags, effort: Effort
) -> Floats:
    members = zip(routes, contest.by_member(lost), strict=True)
    return np.concatenate(
        [_totals(route, contest.loss, its_lost, effort) for route, its_lost in members]
    )


def sums_over_pairs(
    contest: Contest, plan: Plan, losses: Floats, best: int, effort: Effort
) -> tuple[Floats, Floats]:
    """:func:`intervals.pair_sums`, and the share of pairs that each model can predict.

    :param losses: (models, rows), with each row's own fold alone held out; all NaN for
        a model that has no error.
    """
    design, routes = plan
    weighted = losses * contest.data.weights_or_ones
    sums = np.zeros((len(losses) + 1, len(losses) + 1))
    known = np.zeros(len(losses))
    if isinstance(design, FoldPairs):
        all_changes = _fold_changes(contest, plan, weighted, effort)
    else:
        all_changes = _row_changes(contest, list(routes), weighted, effort)
    for changes in all_changes:
        sums += intervals.pair_sums(changes, best)
        known += np.isfinite(changes[..., 0] + changes[..., 1]).sum(axis=1)
    folds = design.folds.n_splits if isinstance(design, FoldPairs) else design.n
    return sums, known / math.comb(folds, 2)


def _fold_changes(
    contest: Contest, plan: Plan, weighted: Floats, effort: Effort
) -> Iterator[Floats]:
    """T[a, b] and T[b, a], shaped (models, pairs, 2)."""
    design, routes = plan
    assert isinstance(design, FoldPairs)
    if not design.n_splits:
        return
    folds = design.folds

    def by_side(values: Floats) -> Floats:
        by_fold = np.add.reduceat(values[..., folds.tests], folds.starts, axis=-1)
        return np.asarray(by_fold[..., design.pairs])

    lost = np.isnan(weighted[:, 0])
    changes = _all_totals(contest, routes, lost, effort) - by_side(weighted)
    # Under leave-one-out the learning curve is negligible, and centring removes signal.
    if folds.n_splits < folds.n:
        changes = intervals.centred(changes, by_side(contest.data.weights_or_ones))
    yield changes


def _row_changes(
    contest: Contest, routes: list[HeldOut], weighted: Floats, effort: Effort
) -> Iterator[Floats]:
    """The same for leave-two-out, a part at a time."""
    n = contest.data.n
    lost = np.isnan(weighted[:, 0])
    within = Effort(effort.n_jobs, quiet=True)
    shown = sum(route.work for route in routes) > WORTH_A_BAR
    with progress("holding out pairs", math.comb(n, 2), "pair", shown) as advance:
        for strip in RowPairs(n).strips(VALUES_A_PART // len(weighted)):
            part = RowPairs(n, firsts=strip)
            on_part = [replace(route, design=part) for route in routes]
            (pairs,) = part.batches(n * part.n_items)
            changes = _all_totals(contest, on_part, lost, within)
            changes -= weighted.take(pairs.test, axis=1)
            advance(part.n_splits)
            yield changes
