"""The sample median, and what holding items out does to it."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy.special import gammaln

from ..inputs.arrays import Floats, Indices, weighted_total
from .location import Location, order_statistic
from .mean import total_loss_about
from .weighted_median import weighted_median

LEAST_TO_SELECT = 150  # measured: below this n, NumPy sorts faster than it selects


class Median(Location):
    """The sample median. X is ignored. Whole weights act as repeated rows."""

    equivariant = True

    def estimate(self, y: Floats, weights: Floats | None = None) -> Floats:
        """The median of each sample along the last axis."""
        if weights is not None:
            return weighted_median(y, np.broadcast_to(weights, y.shape))
        if y.shape[-1] == 1:
            return y[..., 0].copy()
        _, middle = _halves(y)
        return _central(middle)

    def leave_one_out(self, y: Floats) -> Floats:
        """The median without each item in turn, in the shape of y."""
        _, middle = _halves(y)
        return _median_without(y, middle)

    def estimate_and_error(self, y: Floats, loss: str) -> tuple[Floats, Floats]:
        """Each sample's median, and its leave-one-out error.

        All the items of one half get the same prediction, so none need be listed.
        """
        n = y.shape[-1]
        arranged, middle = _halves(y)
        # The lower half, the middle item if n is odd, and the upper half.
        parts = np.split(arranged, sorted({n // 2, n - n // 2}), axis=-1)
        total = np.zeros(y.shape[:-1])
        for at, part in enumerate(parts):
            prediction = _median_without(middle[..., at, None], middle)
            total += total_loss_about(part, prediction[..., 0], loss)
        return _central(middle), total / n

    def leave_p_out(self, y: Floats, p: int, loss: str) -> Floats | None:
        """Each sample's error over all splits, or None if n − p is even.

        It is a weighted sum of the losses between pairs of order statistics.
        """
        n = y.shape[-1]
        if (n - p) % 2 == 0:
            return None
        as_upper, from_below = _pair_weights(n, p)
        as_lower = as_upper[::-1]
        from_above = from_below[::-1]
        ordered = np.sort(y)
        ordered = ordered - ordered[..., n // 2, None]  # the squares then cancel little
        if loss == "absolute":
            return weighted_total(ordered, from_below - from_above)
        running = np.cumsum(ordered, axis=-1)
        partners = as_upper * (running - ordered)
        partners += as_lower * (running[..., -1:] - running)
        own = (from_below + from_above) * ordered
        return weighted_total(ordered, own - 2 * partners)


def _halves(y: Floats) -> tuple[Floats, Floats]:
    """The sample with its lower half first; and its middle two values, or three."""
    n = y.shape[-1]
    m = n // 2
    if n < LEAST_TO_SELECT:
        arranged = np.sort(y)
        return arranged, arranged[..., m - 1 : n - m + 1].copy()
    arranged = np.partition(y, m)
    middle = [arranged[..., :m].max(axis=-1), arranged[..., m]]
    if n % 2:
        middle.append(arranged[..., m + 1 :].min(axis=-1))
    return arranged, np.stack(middle, axis=-1)


def _central(middle: Floats) -> Floats:
    """The mean of two middle values, or the second of three."""
    return np.asarray((middle[..., -2] + middle[..., 1]) / 2)


def _median_without(items: Floats, middle: Floats) -> Floats:
    """Deleting an item deletes the nearest middle value. The others give the median."""
    nearest = np.minimum(np.maximum(items, middle[..., :1]), middle[..., -1:])
    others = weighted_total(middle)[..., None] - nearest
    return np.asarray(others / (middle.shape[-1] - 1))


def medians_without(y: Floats) -> Callable[[Indices], Floats]:
    """Sort the samples. Then give (samples, sets) medians, without (sets, size)."""
    ordered = np.sort(y)

    def without(sets: Indices) -> Floats:
        left = y.shape[-1] - sets.shape[1]
        removed = np.sort(y.take(sets, axis=-1))
        ranks = {(left - 1) // 2, left // 2}
        middles = [order_statistic(ordered, removed, rank) for rank in ranks]
        return np.asarray(np.mean(middles, axis=0))

    return without


@lru_cache(maxsize=4)
def _pair_weights(n: int, p: int) -> tuple[Floats, Floats]:
    """The weights of order statistics i < j in the median's leave-p-out error.

    ``as_upper[j]`` is the chance, over p, that j is the learning median and a given
    item below it is held out. By symmetry the pair (i, j) has the weight
    ``as_upper[j] + as_upper[::-1][i]``, and ``from_below[j]`` sums that over i.
    """
    k = (n - p) // 2  # learning items on each side of their median
    below = np.arange(k, n - k)
    log_ways_below = gammaln(below + 1) - gammaln(below - k + 1)
    log_ways = log_ways_below + log_ways_below[::-1]
    ways = np.exp(log_ways - log_ways.max())
    is_held_out = (below - k) / np.maximum(below, 1)
    as_upper = np.zeros(n)
    as_upper[below] = ways / ways.sum() * is_held_out / p
    as_lower = as_upper[::-1]
    from_below = np.arange(n) * as_upper + np.cumsum(as_lower) - as_lower
    return as_upper, from_below
