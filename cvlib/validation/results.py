"""What :func:`assess`, :func:`assess_choice` and :func:`choose` return."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..inputs.arrays import Floats, Indices, Labels
from ..inputs.losses import name_of
from .listing import Listing
from .tabular import Tabular

if TYPE_CHECKING:
    from matplotlib.axes import Axes

WIDE_RANGE = 100  # labels that span this factor are drawn on a logarithmic axis


@dataclass(repr=False, eq=False)
class Assessment(Tabular):
    """A cross-validatory assessment.

    Its arrays have an entry for each (split, held-out row) pair: in row order if each
    row is held out once, and otherwise in split order.
    """

    _errors: Floats
    _listing: Listing
    choices: list[Hashable] | None = None
    """From :func:`assess_choice`, the label chosen in each split."""

    def _by_response(self, values: Floats) -> Any:
        return float(values[0]) if self._listing.data.one_response else values

    @property
    def error(self) -> Any:
        """C(α, S), the mean held-out loss: a float, or an array by response."""
        return self._by_response(self._errors.copy())  # r2 may yet need the original

    @cached_property
    def r2(self) -> Any:
        """1 − error / the variance of the held-out responses; NaN if that is 0, or if
        the loss is not squared."""
        return self._by_response(self._listing.r_squared(self._errors))

    @property
    def loss(self) -> str:
        """The name of the loss."""
        return name_of(self._listing.loss)

    def _by_item(self, values: Floats) -> Floats:
        is_vector = self._listing.data.one_response and len(values) == 1
        return np.asarray(values[0]) if is_vector else values.T

    @property
    def classes(self) -> Labels | None:
        """A classifier's classes, in the order of the columns of its predictions."""
        return self._listing.data.classes

    @cached_property
    def rows(self) -> Indices:
        """The position in y of each held-out item."""
        return self._listing.design.listing()[0]

    @cached_property
    def splits(self) -> Indices:
        """The number of the split that held each item out."""
        return self._listing.design.listing()[1]

    @cached_property
    def predictions(self) -> Floats | Labels:
        """The held-out predictions. A classifier's are its probabilities, with a column
        for each class; under zero-one loss, they are its labels."""
        listing = self._listing
        if self.classes is not None and listing.loss == "zero_one":
            return np.asarray(self.classes[listing.predictions.argmax(axis=0)])
        return self._by_item(listing.predictions + listing.data.offset)

    @cached_property
    def residuals(self) -> Floats:
        """y minus its held-out prediction. A class counts as a row of indicators."""
        listing = self._listing
        return self._by_item(listing.data.centred[:, self.rows] - listing.predictions)

    @cached_property
    def losses(self) -> Floats:
        """The loss of each held-out prediction, unweighted."""
        return self._by_item(self._listing.losses())

    def title(self) -> str:
        return f"Cross-validatory assessment, {self.loss} loss"

    def table(self) -> pd.DataFrame:
        columns = {"error": np.atleast_1d(self.error), "r2": np.atleast_1d(self.r2)}
        table = pd.DataFrame(columns).dropna(axis=1, how="all")
        return table.rename_axis(columns="response")


@dataclass(repr=False, eq=False)
class Choice(Tabular):
    """A cross-validatory choice."""

    errors: pd.Series
    """C(α, S) by label; NaN where a candidate lacks some prediction."""
    best: Any
    """The label with the least error: the first, on a tie."""
    loss: str
    """The name of the loss."""
    _listings: list[Listing]

    def _position(self, label: Hashable) -> int:
        labels = self.errors.index.tolist()
        if label not in labels:
            raise ValueError(f"no candidate has the label {label!r}; they are {labels}")
        return int(labels.index(label))

    @property
    def ranking(self) -> list[Any]:
        """The labels, from the least error up. Those with no error are last."""
        order = np.argsort(self.errors.to_numpy(), kind="stable")
        rivals = self.errors.index[order].tolist()
        rivals.remove(self.best)
        return [self.best, *rivals]

    def assessment(self, label: Hashable) -> Assessment:
        """One candidate's :class:`Assessment`, with its held-out predictions."""
        at = self._position(label)
        if not self._listings:
            raise ValueError(
                "a choice keeps no predictions under leave-p-out, or past ten million; "
                "call assess on this candidate"
            )
        return Assessment(self.errors.to_numpy()[[at]], self._listings[at])

    def title(self) -> str:
        return f"Cross-validatory choice, {self.loss} loss: the best is {self.best}"

    def table(self) -> pd.DataFrame:
        marks = ["best" if label == self.best else "" for label in self.errors.index]
        return self.errors.to_frame().assign(choice=marks)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the errors against their labels, ring the best, and return the axes."""
        labels = self.errors.index.tolist()
        numeric = all(isinstance(label, Real) for label in labels)
        x = np.array(labels if numeric else range(len(labels)), dtype=float)
        curve = pd.Series(self.errors.to_numpy(), x).sort_index()
        logx = bool(numeric and x.min() > 0 and x.max() > WIDE_RANGE * x.min())
        style = ".-" if numeric else "o"
        axes: Axes = curve.plot(ax=ax, style=style, logx=logx, label="candidates")
        at = self._position(self.best)
        ring: dict[str, Any] = {"color": "black", "fillstyle": "none", "markersize": 11}
        axes.plot(x[at], self.errors.iloc[at], "o", label="best", **ring)
        if not numeric:
            axes.set_xticks(x, [str(label) for label in labels], parse_math=False)
        axes.set(xlabel=self.errors.index.name, ylabel=f"C, {self.loss} loss")
        return axes
