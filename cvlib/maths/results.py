"""What assessment returns."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from .data import Array


class Tabular:
    """Prints as its ``table()`` under its ``title()``, as text or in Jupyter."""

    def title(self) -> str:
        raise NotImplementedError

    def table(self) -> pd.DataFrame:
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"{self.title()}\n{self.table().to_string(float_format='{:.6g}'.format, max_rows=60)}"

    def _repr_html_(self) -> str:
        table = self.table().to_html(float_format="{:.6g}".format, max_rows=60, border=0)
        # These classes stop MathJax from reading a label with dollar signs as TeX.
        return f'<div class="tex2jax_ignore mathjax_ignore"><p>{self.title()}</p>{table}</div>'.replace(
            "$", "<span>$</span>"
        )


@dataclass(repr=False, eq=False)
class Assessment(Tabular):
    """A cross-validatory assessment. With several responses, ``error`` and ``r2`` have one value each."""

    error: Any
    """C(α, S): the mean loss over every (split, held-out item) pair."""
    r2: Any
    """1 − error / the variance of y. NaN under absolute loss, or if y is constant."""
    loss: str
    _list_residuals: Callable[[], tuple[Array, Array]]
    choices: list[Any] | None = None
    """From :func:`assess_choice`, the label chosen without each row."""

    @cached_property
    def _listed(self) -> tuple[Array, Array]:
        return self._list_residuals()

    @property
    def residuals(self) -> Array:
        """y minus its held-out prediction: in row order if each row is held out once, else in split order."""
        return self._listed[0]

    @property
    def rows(self) -> Array:
        """The position in y of each residual."""
        return self._listed[1]

    def title(self) -> str:
        return f"Cross-validatory assessment, {self.loss} loss"

    def table(self) -> pd.DataFrame:
        table = pd.DataFrame({"error": np.atleast_1d(self.error), "r2": np.atleast_1d(self.r2)})
        return table.dropna(axis=1, how="all").rename_axis(columns="response")


@dataclass(repr=False, eq=False)
class Choice(Tabular):
    """A cross-validatory choice."""

    errors: pd.Series
    """C(α, S) by label; NaN where a candidate is undefined."""
    best: Any
    """The label with the least error: the first, on a tie."""
    loss: str

    def title(self) -> str:
        return f"Cross-validatory choice, {self.loss} loss"

    def table(self) -> pd.DataFrame:
        marks = ["best" if label == self.best else "" for label in self.errors.index]
        return self.errors.to_frame().assign(choice=marks)

    def plot(self, ax: Any = None) -> Any:
        """Draw the errors against their labels, ring the best, and return the matplotlib axes."""
        labels = list(self.errors.index)
        numeric = all(isinstance(label, Real) for label in labels)
        x = np.array(labels if numeric else range(len(labels)), dtype=float)
        curve = pd.Series(self.errors.to_numpy(), x).sort_index()
        logx = bool(numeric and x.min() > 0 and x.max() > 100 * x.min())
        ax = curve.plot(ax=ax, style=".-" if numeric else "o", logx=logx, label="candidates")
        at = labels.index(self.best)
        ax.plot(
            x[at], self.errors.iloc[at], "o", color="black", fillstyle="none", markersize=11, label="best"
        )
        if not numeric:
            ax.set_xticks(x, [str(label) for label in labels], parse_math=False)
        ax.set(xlabel=self.errors.index.name, ylabel=f"C, {self.loss} loss")
        return ax
