"""What :func:`compare` returns."""

import math
from collections.abc import Hashable
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..inputs.arrays import EPS
from .intervals import Interval, Spread, half_width
from .results import Choice
from .rounding import listed, with_limits

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LARGEST_EXPONENT = 700  # exp overflows soon after
MARKS: dict[str, dict[str, Any]] = {
    "best": {"fmt": "D", "color": "black"},
    "may be as good": {"fmt": "o", "color": "#0072B2"},
    "worse": {"fmt": "s", "color": "#D55E00"},
}


def _in_words(interval: Interval) -> tuple[str, str]:
    return with_limits(interval.value, interval.low, interval.high)


def _verdict(excess: Interval) -> str:
    if math.isnan(excess.value):
        return "undefined"
    return "worse" if excess.low > 0 else "may be as good"


@dataclass(repr=False, eq=False)
class Comparison(Choice):
    """A cross-validatory choice, with intervals. It has all of :class:`Choice`."""

    level: float
    """The confidence level of every interval."""
    design: str
    """The design that was used, in words."""
    strained: list[Hashable]
    """The labels whose intervals are unreliable, since without two folds they have too
    little to learn from."""
    _spreads: list[Spread]
    _rounding: float
    _is_never_negative: bool

    def _largest_loss(self) -> float:
        classes = self._listings[0].data.classes
        if classes is None:
            return math.inf
        brier = min(len(classes) - 1, 2)
        largest = {"zero_one": 1, "log": -math.log(EPS), "squared": brier}
        return largest.get(self.loss, math.inf)

    def interval(self, label: Hashable) -> Interval:
        """The :class:`Interval` for one candidate's error."""
        at = self._position(label)
        error = float(self.errors.iloc[at])
        se, reach = half_width(self._spreads, at, -1, self.level)
        if math.isnan(error) or not self._is_never_negative:
            return Interval(error, se, error - reach, error + reach)
        if self.loss == "zero_one" and error in (0, 1):
            # The rate at which so many independent trials could all agree: about 3/n.
            trials = 1 / np.square(self._spreads[0].weights).sum()
            rate = float(1 - (1 - self.level) ** (1 / trials))
            return Interval(error, se, max(error - rate, 0), min(error + rate, 1))
        # A mean of losses is skewed to the right, and is nearer normal as a logarithm.
        factor = math.exp(min(reach / error, LARGEST_EXPONENT)) if error else 1
        high = min(error * factor, max(self._largest_loss(), error))
        return Interval(error, se, error / factor, high)

    def difference(self, a: Hashable, b: Hashable) -> Interval:
        """The :class:`Interval` for a's error less b's."""
        one, other = self._position(a), self._position(b)
        value = float(self.errors.iloc[one] - self.errors.iloc[other])
        if one == other:
            return Interval(value, value, value, value)
        # Two classifiers that happen to agree on every row could differ on the next.
        floor = self._spreads[0].mean_square_weight if self.loss == "zero_one" else 0
        se, reach = half_width(self._spreads, one, other, self.level, floor)
        if 0 < abs(value) <= self._rounding:
            reach = max(reach, abs(value))
        return Interval(value, se, value - reach, value + reach)

    @cached_property
    def _against_best(self) -> dict[Hashable, Interval]:
        """Each candidate's difference from the best, from the least error up."""
        return {label: self.difference(label, self.best) for label in self.ranking}

    @cached_property
    def verdicts(self) -> dict[Hashable, str]:
        """For each label of the ranking: best, may be as good, worse, or undefined."""
        verdicts = {label: _verdict(gap) for label, gap in self._against_best.items()}
        return verdicts | {self.best: "best"}

    def _with_verdict(self, wanted: str) -> list[Hashable]:
        return [label for label, verdict in self.verdicts.items() if verdict == wanted]

    @property
    def contenders(self) -> list[Hashable]:
        """The labels whose interval against the best reaches 0, with the best first."""
        return [self.best, *self._with_verdict("may be as good")]

    def to_frame(self) -> pd.DataFrame:
        """Every number at full precision, with a row for each label, the best first."""
        names = ["error", "se", "low", "high"]
        names += ["difference", *(f"difference_{name}" for name in names[1:])]
        rows = [
            astuple(self.interval(label)) + astuple(gap)
            for label, gap in self._against_best.items()
        ]
        frame = pd.DataFrame(rows, self._index(), names)
        contenders = set(self.contenders)
        return frame.assign(contender=[label in contenders for label in self.ranking])

    def _index(self) -> pd.Index:
        return pd.Index(self.ranking, name=self.errors.index.name, tupleize_cols=False)

    def _name(self, label: Hashable) -> str:
        kind = self.errors.index.name
        return str(label) if kind == "candidate" else f"{kind} = {label:g}"

    def title(self) -> str:
        value, limits = _in_words(self.interval(self.best))
        alone = len(self.errors) == 1
        sentences = [
            f"By {self.design}, {self._name(self.best)} has "
            f"{'a' if alone else 'the least'} mean {self.loss.replace('_', '-')} "
            f"loss{' of' if alone else ','} {value} ({self._percent} interval "
            f"{limits})."
        ]
        close = [self._name(label) for label in self.contenders[1:]]
        worse = [self._name(label) for label in self._with_verdict("worse")]
        if close:
            sentences.append(f"It cannot be told from {listed(close, 'or')}.")
        if worse:
            sentences.append(f"It is better than {listed(worse)}.")
        if self.strained:
            sentences.append(
                f"The intervals of {listed(list(map(self._name, self.strained)))} are "
                "unreliable, as too little is left to learn from once two folds are "
                "held out: use more folds, or more rows."
            )
        return " ".join(sentences)

    @property
    def _percent(self) -> str:
        return f"{100 * self.level:g}%"

    def table(self) -> pd.DataFrame:
        rows = []
        for label, gap in self._against_best.items():
            own = _in_words(self.interval(label))
            excess = ("", "") if label == self.best else _in_words(gap)
            rows.append([*own, *excess, self.verdicts[label]])
        limits = f"{self._percent} interval"
        columns = ["error", limits, "less the best", f"its {limits}", "verdict"]
        table = pd.DataFrame(rows, self._index().rename(None), columns)
        return table.iloc[:, :2] if len(table) == 1 else table

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each difference from the best against zero, and return the axes."""
        frame = self.to_frame().dropna()
        places = pd.Series(range(len(frame)), frame["difference"].to_numpy())
        axes: Axes = places.plot(ax=ax, linestyle="none", label="_")
        axes.axvline(0, color="grey", linewidth=0.8)
        verdicts = np.array([self.verdicts[label] for label in frame.index])
        for verdict, marks in MARKS.items():
            if len(at := np.flatnonzero(verdicts == verdict)):
                gaps = frame["difference"].iloc[at]
                reach = frame["difference_high"].iloc[at] - gaps
                axes.errorbar(gaps, at, xerr=reach, label=verdict, **marks)
        names = [self._name(label) for label in frame.index]
        axes.set_yticks(range(len(frame)), names, parse_math=False)
        axes.set_ylim(len(frame) - 0.5, -0.5)
        axes.autoscale(axis="x", tight=False)
        loss = self.loss.replace("_", "-")
        axes.set_xlabel(f"{loss} loss less the best's, with {self._percent} intervals")
        axes.legend(loc="upper right")
        return axes
