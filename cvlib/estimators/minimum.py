"""The shifted minimum of Example 3.3."""

from collections.abc import Callable

import numpy as np

from ..inputs.arrays import Floats, Indices
from .location import Location, order_statistic


class ShiftedMinimum(Location):
    """min(y) + 1 − 1/n: the best shift for unit exponential errors. X is ignored."""

    equivariant = True

    def estimate(self, y: Floats, weights: Floats | None = None) -> Floats:
        """The estimate from each sample along the last axis."""
        if weights is not None:
            raise TypeError(
                "ShiftedMinimum has no weighted form, so it takes no sample_weight"
            )
        n = y.shape[-1]
        return np.asarray(y.min(axis=-1) + (1 - 1 / n))

    def leave_one_out(self, y: Floats) -> Floats:
        """The estimate without each item in turn, in the shape of y.

        Only the removal of the least item moves the minimum, to the second least.
        """
        n = y.shape[-1]
        arranged = np.partition(y, 1)
        least = arranged[..., :1]
        second = arranged[..., 1:2]
        shift = 1 - 1 / (n - 1)
        return np.asarray(np.where(y == least, second + shift, least + shift))


def minima_without(y: Floats) -> Callable[[Indices], Floats]:
    """Sort the samples. Then give (samples, sets) estimates, without (sets, size)."""
    ordered = np.sort(y)

    def without(sets: Indices) -> Floats:
        left = y.shape[-1] - sets.shape[1]
        removed = np.sort(y.take(sets, axis=-1))
        return np.asarray(order_statistic(ordered, removed, 0) + (1 - 1 / left))

    return without
