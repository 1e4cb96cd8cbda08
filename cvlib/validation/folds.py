"""The designs for which :func:`compare` has a valid interval."""

import warnings

import numpy as np
from sklearn.model_selection import KFold

from ..inputs.arrays import Floats
from ..inputs.data import Data
from ..inputs.designs import Drawn, LeaveOut, Listed, is_leave_one_out
from ..inputs.splits import K_FOLDS, draw_design

FOLDS = 10
LEAST_FOLDS = 3  # two folds held out must leave something to learn from
LEAST_UNITS = 5  # with fewer, a variance is hardly estimated at all

_ADVICE = (
    "Use cv=None, three or more folds (repeated or not), or a single hold-out split; "
    "or use choose, which gives the errors alone"
)


def shuffled_folds(data: Data, seed: int) -> Drawn:
    """Ten folds where there are so many, stratified by class, and with groups whole."""
    if data.groups is not None and data.groups.max() < FOLDS:
        return draw_design(None, data)
    if data.groups is None and data.n <= FOLDS:
        return LeaveOut(data.n, 1)
    stratify = data.classes is not None and data.y.sum(axis=1).max() >= FOLDS
    kind = K_FOLDS[stratify, data.groups is not None]
    splitter: KFold = kind(FOLDS, shuffle=True, random_state=seed)
    with warnings.catch_warnings():  # a small class is simply in fewer folds
        warnings.filterwarnings("ignore", "The least populated class")
        y = data.codes if stratify else None
        splits = list(splitter.split(np.empty((data.n, 0)), y, data.groups))
    return draw_design([split for split in splits if len(split[1])], data)


def partitions(design: Drawn) -> list[Listed]:
    """Each pass of K-fold through the rows; none for one hold-out split."""
    n = design.n
    if is_leave_one_out(design):
        return [Listed(n, np.arange(n), np.ones(n, dtype=np.intp))]
    if isinstance(design, Listed) and design.n_splits == 1:
        return []
    if isinstance(design, LeaveOut):
        raise ValueError(f"no interval is known for leave-{design.p}-out. {_ADVICE}")
    if design.n_apart:
        raise ValueError(
            "no interval is known where a split learns from only some of the other "
            f"rows, as in time order. {_ADVICE}"
        )
    firsts = np.flatnonzero(design.starts % n == 0)
    passes = np.split(design.tests, design.starts[firsts[1:]])
    if not all((np.bincount(rows, minlength=n) == 1).all() for rows in passes):
        raise ValueError(f"no interval is known for test sets that overlap. {_ADVICE}")
    sizes = np.split(design.sizes, firsts[1:])
    if min(map(len, sizes)) < LEAST_FOLDS:
        raise ValueError(f"no interval is known for two folds. {_ADVICE}")
    return [Listed(n, *each) for each in zip(passes, sizes, strict=True)]


def require_enough_units(data: Data, weights: Floats | None) -> None:
    """Raise if too few rows, or groups, are held out with any weight."""
    rows = np.arange(data.n) if weights is None else np.flatnonzero(weights)
    count = len(rows if data.groups is None else np.unique(data.groups[rows]))
    if count < LEAST_UNITS:
        unit = "rows" if data.groups is None else "groups"
        raise ValueError(
            f"an interval needs at least {LEAST_UNITS} held-out {unit}, and there are "
            f"{count}. Use choose, which gives the errors alone"
        )


def describe(data: Data, design: Drawn, passes: list[Listed], seed: int | None) -> str:
    """The design in words. ``seed`` is None unless the folds were shuffled here."""
    rows = f"{data.n:,} rows" if data.weights is None else f"{data.n:,} weighted rows"
    if data.groups is not None:
        rows += f" in {data.groups.max() + 1:,} groups"
    if not passes:
        return f"one split that holds out {design.n_items:,} of {rows}"
    name = f"{passes[0].n_splits:,}-fold cross-validation"
    if passes[0].n_splits == data.n:
        name = "leave-one-out cross-validation"
    elif seed is not None:
        name += f" (shuffled, seed {seed})"
    if len(passes) > 1:
        name = f"{len(passes)} repeats of {name}"
    return f"{name} on {rows}"
