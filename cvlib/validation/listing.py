"""One model's held-out predictions, and what can be read from them."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ..inputs.arrays import EPS, Floats, weighted_total
from ..inputs.data import Data
from ..inputs.designs import Drawn
from ..inputs.losses import Loss, item_losses


def held_out_weights(data: Data, design: Drawn) -> Floats | None:
    """Each row's weight in the error, up to a common factor; None if all are equal."""
    counts = design.times_held_out
    if counts is None:
        return data.weights
    weights = counts * data.weights_or_ones
    if not weights.any():
        raise ValueError("sample_weight is zero in every held-out row")
    return weights


class Listing:
    """The predictions, or a function that gives them once they are asked for."""

    def __init__(
        self,
        data: Data,
        design: Drawn,
        loss: Loss,
        source: Floats | Callable[[], Floats],
    ) -> None:
        self.data = data.without_x
        self.design = design
        self.loss = loss
        self._source = source

    @cached_property
    def predictions(self) -> Floats:
        """(outputs, items), less the offset, in the order of the design's listing."""
        return self._source() if callable(self._source) else self._source

    def losses(self) -> Floats:
        """(responses, items)."""
        predictions = self.predictions[None]
        rows, _ = self.design.listing()
        return np.asarray(item_losses(self.loss, self.data, rows, predictions)[0])

    def r_squared(self, error: Floats) -> Floats:
        """1 − error / that of predicting the held-out responses by their own mean."""
        data = self.data
        undefined = np.full_like(error, np.nan)
        if self.loss != "squared":
            return undefined
        weights = held_out_weights(data, self.design)
        total = data.n if weights is None else weights.sum()
        mean = weighted_total(data.centred, weights)[:, None] / total
        losses = item_losses(self.loss, data, slice(None), mean[None])[0]
        variance = weighted_total(losses, weights) / total
        is_constant = variance <= np.square(data.n * EPS * mean[: len(error), 0])
        return 1 - np.divide(error, variance, out=undefined, where=~is_constant)
