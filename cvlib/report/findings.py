"""Compare the models on a study, and look for what could make the answer mislead."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.model_selection import TimeSeriesSplit

from ..inputs.arrays import EPS, Floats, Indices
from ..validation.assessment import choose
from ..validation.candidates import Estimator
from ..validation.comparing import compare
from ..validation.comparison import Comparison
from ..validation.results import Assessment, Choice
from .study import FORWARD_SPLITS, Study

# Neighbours' errors are strongly correlated above this, and above so many times the
# 1/√n that chance gives.
STRONG_CORRELATION = 0.3
BEYOND_CHANCE = 2.5
# Under normal errors, the worst 2% of rows carry 14% of the squared loss.
FEW_ROWS = 0.02
MOST_OF_THE_LOSS = 0.5
COLUMNS = ["error", "low", "high", "excess", "excess_low", "excess_high"]


def _forward(times: Floats) -> list[tuple[Indices, Indices]]:
    """Splits that test only on later rows. Rows of one time stay together."""
    _, moments = np.unique(times, return_inverse=True)
    splits = TimeSeriesSplit(FORWARD_SPLITS).split(np.arange(moments.max() + 1))
    return [
        (np.flatnonzero(moments <= learn[-1]), np.flatnonzero(np.isin(moments, test)))
        for learn, test in splits
    ]


def _neighbours_correlation(assessment: Assessment) -> float:
    residuals = assessment.residuals - assessment.residuals.mean(axis=0)
    total = np.sum(residuals**2)
    return float(np.sum(residuals[1:] * residuals[:-1]) / total) if total else 0.0


@dataclass
class Findings:
    """The models' errors on a study. The first model is the baseline."""

    study: Study
    result: Choice
    """A :class:`Comparison`, unless the rows are in time order."""
    correlation: float = 0.0
    """Of neighbouring rows' held-out errors, where that is strong."""
    forward: Choice | None = None
    """Where it is, the errors from testing only on later rows of the file."""

    @cached_property
    def winner(self) -> Assessment:
        return self.result.assessment(self.result.best)

    def in_units(self, error: float) -> float:
        """Brier's score as it is, and a mean squared error as its root."""
        return error if self.study.has_classes else float(np.sqrt(error))

    def second_error(self, name: str) -> float:
        """The share misclassified, or the mean absolute error."""
        assessment = self.result.assessment(name)
        if assessment.classes is None:
            return float(np.abs(assessment.residuals).mean())
        guessed = assessment.classes[assessment.predictions.argmax(axis=1)]
        return float(np.mean(guessed != self.study.y.to_numpy()[assessment.rows]))

    def _row(self, name: str) -> dict[str, object]:
        result = self.result
        error = self.in_units(result.errors[name])
        best = self.in_units(result.errors[result.best])
        row: dict[str, object] = dict.fromkeys(COLUMNS, np.nan)
        row |= {"error": error, "excess": error - best}
        row["second"] = self.second_error(name)
        row["verdict"] = "best" if name == result.best else ""
        if isinstance(result, Comparison):
            own = result.interval(name)
            gap = result.difference(name, result.best)
            # √a − √b = (a − b) / (√a + √b), which keeps the sign of each limit.
            scale = 1 if self.study.has_classes else (error + best) or 1
            row |= {"low": self.in_units(own.low), "high": self.in_units(own.high)}
            row |= {"excess_low": gap.low / scale, "excess_high": gap.high / scale}
            row["verdict"] = result.verdicts[name]
        return row

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row a model, the best first, with errors in the response's own units."""
        rows = {name: self._row(name) for name in self.result.ranking}
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")

    @cached_property
    def shares(self) -> pd.Series:
        """Each row's share of the winner's loss, by line, the largest first."""
        losses = pd.Series(self.winner.losses, self.study.y.index[self.winner.rows])
        return (losses / (losses.sum() or 1)).sort_values(
            ascending=False, kind="stable"
        )

    @property
    def dominant_rows(self) -> int:
        """How many rows carry most of the loss, if they are few; otherwise 0."""
        count = int((self.shares.cumsum() <= MOST_OF_THE_LOSS).sum()) + 1
        return count if count <= max(1, FEW_ROWS * len(self.shares)) else 0

    @property
    def is_exact(self) -> bool:
        """Whether the winner's errors are only rounding."""
        return bool(self.winner.r2 > 1 - EPS)


def investigate(study: Study, models: Mapping[str, Estimator], seed: int) -> Findings:
    """Compare the models: in ten shuffled folds, or forward in time."""
    X, y = study.X, study.y.to_numpy()
    if study.time is not None:
        return Findings(study, choose(models, X, y, cv=_forward(study.time.to_numpy())))
    groups = None if study.groups is None else study.groups.to_numpy()
    findings = Findings(study, compare(models, X, y, groups=groups, rng=seed % 2**32))
    is_class_by_class = study.has_classes and (y[1:] != y[:-1]).sum() < len(set(y))
    if groups is not None or is_class_by_class or findings.is_exact:
        return findings
    # Trees can follow a slow drift so closely that only a linear model shows it.
    telling = {findings.result.best, list(models)[1]}
    assessments = map(findings.result.assessment, telling)
    correlation = max(map(_neighbours_correlation, assessments))
    if correlation > max(STRONG_CORRELATION, BEYOND_CHANCE / np.sqrt(len(y))):
        findings.correlation = correlation
        in_file_order = _forward(np.arange(len(y), dtype=float))
        findings.forward = choose(models, X, y, cv=in_file_order)
    return findings
