"""The sample mean, and what holding items out does to it."""

from collections.abc import Callable

import numpy as np

from ..inputs.arrays import Floats, Indices, weighted_total
from .location import Location


class Mean(Location):
    """The sample mean. X is ignored, and may be None."""

    equivariant = True  # shifting y shifts the estimate by as much

    def estimate(self, y: Floats, weights: Floats | None = None) -> Floats:
        """The mean of each sample along the last axis."""
        total_weight = y.shape[-1] if weights is None else weights.sum(axis=-1)
        return np.asarray(weighted_total(y, weights) / total_weight)

    def leave_one_out(self, y: Floats) -> Floats:
        """The mean without each item in turn, in the shape of y."""
        n = y.shape[-1]
        mean = self.estimate(y)[..., None]
        return np.asarray(mean - (y - mean) / (n - 1))

    def leave_p_out(self, y: Floats, p: int, loss: str) -> Floats | None:
        """Each sample's error over all splits, or None if the loss is not squared.

        With g items to learn from, it is (1 + 1/g) s².
        """
        if loss != "squared":
            return None
        n = y.shape[-1]
        variance = total_loss_about(y, self.estimate(y), loss) / (n - 1)
        return np.asarray((1 + 1 / (n - p)) * variance)

    def estimate_and_error(self, y: Floats, loss: str) -> tuple[Floats, Floats]:
        """Each sample's mean, and its leave-one-out error.

        Holding an item out stretches its residual by n/(n − 1).
        """
        n = y.shape[-1]
        mean = self.estimate(y)
        stretch = n / (n - 1)
        growth = stretch**2 if loss == "squared" else stretch
        return mean, growth * total_loss_about(y, mean, loss) / n


def means_without(y: Floats) -> Callable[[Indices], Floats]:
    """Average the samples. Then give (samples, sets) means, without (sets, size)."""
    mean = Mean().estimate(y)[:, None]

    def without(sets: Indices) -> Floats:
        size = sets.shape[1]
        shift = Mean().estimate(y.take(sets, axis=-1)) - mean
        return np.asarray(mean - shift * size / (y.shape[-1] - size))

    return without


def total_loss_about(y: Floats, value: Floats, loss: str) -> Floats:
    """The total loss of predicting all of each sample by one value."""
    residuals = y - value[..., None]
    if loss == "squared":
        return weighted_total(residuals, residuals)
    return weighted_total(np.abs(residuals, out=residuals))
