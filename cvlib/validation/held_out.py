"""Held-out predictions: the one place that decides between a formula and refitting."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from ..inputs.arrays import Flags, Floats
from ..inputs.designs import Batch, Design, RowPairs, is_leave_one_out, refuse_if_huge
from ..inputs.losses import Loss
from ..work import (
    BLOCK_VALUES,
    WORK_A_SECOND,
    WORK_OF_A_REFIT,
    WORTH_A_BAR,
    Effort,
    in_threads,
    progress,
)
from .candidates import Candidate
from .formula import Formula
from .linear_formulas import linear_formula
from .location_formulas import closed_error, location_formula
from .refitting import refit
from .sklearn_formulas import sklearn_formula
from .workers import refitted

Summary = TypeVar("Summary")

MOST_PAIRS = 10**11  # predictions by formula: a quarter of an hour
WORK_A_REFITTED_ROW = 100


@dataclass(frozen=True)
class HeldOut:
    """The way to a candidate's held-out predictions on a design."""

    candidate: Candidate
    design: Design
    formula: Formula | None = None
    """None if every split is refitted."""
    error: Floats | None = None
    """(models, responses), where a formula gives it with no predictions at all."""

    @property
    def fits(self) -> int:
        """About how many fits it takes."""
        if self.error is not None:
            return 0
        return self.formula.fits if self.formula else self.design.n_splits

    @property
    def work(self) -> float:
        candidate = self.candidate
        if self.error is not None:
            return candidate.data.y.size
        if self.formula:
            return self.design.n_items * self.formula.width
        seconds = 0 if candidate.linear else candidate.prototype.least_seconds
        each = WORK_OF_A_REFIT + WORK_A_REFITTED_ROW * candidate.data.n
        return self.fits * (each + seconds * WORK_A_SECOND)

    def feasible(self) -> "HeldOut":
        """Itself, or an error if it needs too many fits."""
        refuse_if_huge(self.fits)
        return self

    def _by_formula(self, batch: Batch, abandoned: Flags, give_up: bool) -> Floats:
        """The formula's predictions, with its doubtful splits refitted."""
        assert self.formula
        predictions, doubtful = self.formula.predict(batch)
        if doubtful is None or not doubtful.any():
            return predictions
        by_split = predictions.reshape(*predictions.shape[:2], *batch.test.shape)
        by_split.swapaxes(1, 2)[doubtful] = np.inf
        for at in np.flatnonzero(doubtful[~abandoned].any(axis=0)).tolist():
            if (doubtful[:, at] & ~abandoned).any():
                by_split[:, :, at] = refit(self.candidate, batch.only(at))
                abandoned |= give_up & np.isnan(by_split[:, :, at]).any(axis=(1, 2))
        return by_split.reshape(predictions.shape)

    def map(
        self,
        summarise: Callable[[Batch, Floats], Summary],
        effort: Effort,
        abandoned: Flags | None = None,
    ) -> Iterator[Summary]:
        """``summarise(batch, predictions)`` for each batch of splits, maybe on threads.

        The predictions are shaped (models, outputs, items), less the data's offset. NaN
        means that the learning set does not determine one. No split is refitted for the
        sake of an ``abandoned`` model, which gets infinity there. By default a model is
        abandoned at its first NaN.
        """
        give_up = abandoned is None
        if abandoned is None:
            abandoned = np.zeros(self.candidate.n_models, dtype=bool)

        def by_formula(batch: Batch) -> tuple[int, Summary]:
            predictions = self._by_formula(batch, abandoned, give_up)
            return len(batch.splits), summarise(batch, predictions)

        if self.formula:
            batches = self.design.batches(int(BLOCK_VALUES / self.formula.width))
            each = max(BLOCK_VALUES, self.work / self.design.n_splits)
            results = in_threads(by_formula, batches, self.work, each)
        else:
            splits = refitted(self.candidate, self.design, effort.n_jobs)
            results = ((1, summarise(*split)) for split in splits)
        shown = not effort.quiet and self.work > WORTH_A_BAR
        total = self.design.n_splits
        with progress("cross-validating", total, "split", shown) as advance:
            for count, summary in results:
                advance(count)
                yield summary


def _formula(candidate: Candidate, design: Design) -> Formula | None:
    deletes = design.n_apart < design.n_splits  # some split learns from all the rest
    if candidate.linear:
        return linear_formula(candidate, design) if deletes else None
    if formula := location_formula(candidate, design):
        return formula
    return sklearn_formula(candidate, design) if deletes else None


def held_out(candidate: Candidate, design: Design, loss: Loss | None = None) -> HeldOut:
    """Find the quickest exact way to the predictions. None is computed yet.

    With a ``loss``, only the error is wanted, and a formula for that is enough.
    """
    if loss and (error := closed_error(candidate, design, loss)) is not None:
        return HeldOut(candidate, design, error=error)
    if isinstance(design, RowPairs):
        count = design.n_items * candidate.n_models * len(candidate.data.y)
        if count > MOST_PAIRS:
            raise ValueError(
                f"leaving out all pairs of {design.n:,} rows needs {count:.1e} "
                f"predictions, and the limit is {MOST_PAIRS:.0e}. Use fewer rows or "
                "candidates, or K-fold"
            )
    elif not is_leave_one_out(design):
        design.require_listable()
    return HeldOut(candidate, design, _formula(candidate, design))
