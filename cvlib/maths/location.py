"""Estimators of a location, with their closed forms.

Every formula works along the last axis, so one call serves a sample or a block of simulated samples.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, Self

import numpy as np
from scipy.special import gammaln
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from .data import Array, Data, length
from .loss import TIE, loss_about


class Location(RegressorMixin, BaseEstimator):
    """A regressor that ignores X and predicts ``estimate(y)``."""

    def estimate(self, y: Array, weights: Array | None = None) -> Array:
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        data = Data.checked(X, y, sample_weight, fewest=1)
        location = self.estimate(data.y, *([] if data.weights is None else [data.weights]))
        self.location_ = location[0] if data.one_response else location
        return self

    def predict(self, X: Any) -> Array:
        """The fitted location for each row of X, or once if X is None."""
        check_is_fitted(self)
        return np.full((1 if X is None else length(X), *np.shape(self.location_)), self.location_)


class Mean(Location):
    """The sample mean. X is ignored, and may be None."""

    equivariant = True  # shifting y shifts the estimate by as much

    def estimate(self, y: Array, weights: Array | None = None) -> Array:
        if weights is None:
            return np.asarray(np.einsum("...i->...", y) / y.shape[-1])
        return np.asarray(np.einsum("...i,...i->...", y, weights) / weights.sum(axis=-1))

    def leave_one_out(self, y: Array) -> Array:
        """The mean without each item in turn."""
        mean = self.estimate(y)[..., None]
        return np.asarray(mean - (y - mean) / (y.shape[-1] - 1))

    def estimate_and_error(self, y: Array, loss: str) -> tuple[Array, Array]:
        """The mean and its leave-one-out error. Holding out stretches each residual by n/(n − 1)."""
        mean, n = self.estimate(y), y.shape[-1]
        return mean, loss_about(y, mean, loss) * ((n / (n - 1)) ** (2 if loss == "squared" else 1) / n)

    def without_sets(self, y: Array) -> Callable[[Array], Array]:
        """A function from rows of indices to the mean without each such set."""
        mean, n = self.estimate(y)[..., None], y.shape[-1]
        return lambda sets: mean - (self.estimate(y.take(sets, -1)) - mean) / (n / sets.shape[1] - 1)

    def leave_p_out(self, y: Array, p: int, loss: str) -> Array | None:
        """The error over all splits: (1 + 1/g) s², with g items to learn from. Squared loss only."""
        if loss != "squared":
            return None
        n = y.shape[-1]
        return np.asarray(loss_about(y, self.estimate(y), loss) * ((1 + 1 / (n - p)) / (n - 1)))


class Median(Location):
    """The sample median. X is ignored, and may be None. Whole weights act as repeated rows."""

    equivariant = True

    def estimate(self, y: Array, weights: Array | None = None) -> Array:
        if weights is not None:
            return _weighted_median(y, np.broadcast_to(weights, y.shape))
        return _central(_halves(y)[1]) if y.shape[-1] > 1 else y[..., 0].copy()

    def leave_one_out(self, y: Array) -> Array:
        """The median without each item in turn."""
        return _median_without(y, _halves(y)[1])

    def estimate_and_error(self, y: Array, loss: str) -> tuple[Array, Array]:
        """The median and its leave-one-out error. All the items of one half share a prediction."""
        (arranged, middle), n, m = _halves(y), y.shape[-1], y.shape[-1] // 2
        parts = [arranged[..., :m], *[arranged[..., m : m + 1]] * (n % 2), arranged[..., n - m :]]
        predictions = [_median_without(middle[..., at, None], middle)[..., 0] for at in range(len(parts))]
        return _central(middle), np.asarray(sum(map(loss_about, parts, predictions, [loss] * 3))) / n

    def without_sets(self, y: Array) -> Callable[[Array], Array]:
        """A function from rows of indices to the median without each such set, after one sort."""
        n, ordered = y.shape[-1], np.sort(y)

        def medians(sets: Array) -> Array:
            size, total = sets.shape[1], np.zeros(())
            removed = np.sort(y.take(sets, -1))
            for rank in (ranks := {(n - size - 1) // 2, (n - size) // 2}):
                # Each removed value in turn pushes the rank up by one, until one lies above it.
                pushes = removed <= ordered[..., None, rank : rank + size]
                shift = np.where(pushes.all(axis=-1), size, pushes.argmin(axis=-1))
                total = total + np.take_along_axis(ordered, rank + shift, -1)
            return total / len(ranks)

        return medians

    def weighted_leave_one_out(self, y: Array, weights: Array) -> Array:
        """The weighted median of one sample without each item in turn."""
        order = np.argsort(y)
        reached, medians = np.cumsum(weights[order]), np.zeros(len(y))
        # No deletion takes the median beyond this window of the sorted sample.
        reach = weights.max() / 2 + TIE * reached[-1]
        first, last = np.searchsorted(reached, [reached[-1] / 2 - reach, reached[-1] / 2 + reach])
        values, upto = y[order[first : last + 1]], reached[first : last + 1]
        half = (reached[-1] - weights) / 2
        for target in (half * (1 - TIE), half * (1 + TIE)):
            # The first value to reach half the remaining weight; from the deleted item on, less is there.
            below = values.take(np.searchsorted(upto, target), mode="clip")
            above = values.take(np.searchsorted(upto, target + weights), mode="clip")
            medians += np.where(below < y, below, above) / 2
        if weights.max() > reached[-1] / 2:  # subtracting so large a weight may cancel all the rest
            medians[weights.argmax()] = self.estimate(
                *(np.delete(part, weights.argmax()) for part in (y, weights))
            )
        return medians

    def leave_p_out(self, y: Array, p: int, loss: str) -> Array | None:
        """The error over all splits, as a weighted sum over pairs of order statistics. Odd n − p only."""
        n = y.shape[-1]
        if (n - p) % 2 == 0:
            return None
        lower, from_below = _pair_weights(n, p)
        ordered = np.sort(y)
        ordered -= ordered[..., n // 2, None].copy()
        if loss == "absolute":
            return np.asarray(np.einsum("...i,i->...", ordered, from_below - from_below[::-1]))
        up_to = np.cumsum(ordered, axis=-1)
        partners = lower * (up_to - ordered) + lower[::-1] * (up_to[..., -1:] - up_to)
        squares = (from_below + from_below[::-1]) * ordered
        return np.asarray(np.einsum("...i,...i->...", ordered, squares - 2 * partners))


class ShiftedMinimum(Location):
    """min(y) + 1 − 1/n, the best shift of the minimum for unit exponential errors. X is ignored."""

    equivariant = True

    def estimate(self, y: Array, weights: Array | None = None) -> Array:
        if weights is not None:
            raise TypeError("ShiftedMinimum has no weighted form, so it takes no sample_weight")
        return np.asarray(y.min(axis=-1) + (1 - 1 / y.shape[-1]))

    def leave_one_out(self, y: Array) -> Array:
        """The estimate without each item in turn. Only the least item's removal moves the minimum."""
        least_two = np.partition(y, 1)[..., :2]
        shifted = least_two + (1 - 1 / (y.shape[-1] - 1))
        return np.asarray(np.where(y == least_two[..., :1], shifted[..., 1:], shifted[..., :1]))


def _halves(y: Array) -> tuple[Array, Array]:
    """The sample with its lower half first, and its middle values: two for even n, three for odd."""
    n, m = y.shape[-1], y.shape[-1] // 2
    if n < 150:  # where a sort is quicker than a selection
        arranged = np.sort(y)
        return arranged, arranged[..., m - 1 : n - m + 1].copy()
    arranged = np.partition(y, m)
    above = [arranged[..., m + 1 :].min(axis=-1)] if n % 2 else []
    return arranged, np.stack([arranged[..., :m].max(axis=-1), arranged[..., m], *above], axis=-1)


def _central(middle: Array) -> Array:
    return np.asarray((middle[..., -2] + middle[..., 1]) / 2)


def _median_without(items: Array, middle: Array) -> Array:
    """Deleting an item deletes the nearest middle value, and the others average to the new median."""
    nearest = np.minimum(np.maximum(items, middle[..., :1]), middle[..., -1:])
    return np.asarray((np.einsum("...i->...", middle)[..., None] - nearest) / (middle.shape[-1] - 1))


def _weighted_median(y: Array, weights: Array) -> Array:
    order = np.argsort(y)
    reached = np.cumsum(np.take_along_axis(weights, order, -1), axis=-1)
    half = reached[..., -1:] / 2
    ends = np.stack([(reached < half * (1 + side)).sum(axis=-1) for side in (-TIE, TIE)], axis=-1)
    middle = np.take_along_axis(y, np.take_along_axis(order, ends, -1), -1)
    return np.where(half[..., 0] > 0, middle.mean(axis=-1), np.nan)


@lru_cache(maxsize=4)
def _pair_weights(n: int, p: int) -> tuple[Array, Array]:
    """Weights of order statistics i < j in the median's leave-p-out error.

    ``lower[j]`` is the chance, over p, that j is the learning median and a given item below it is held out.
    By symmetry the pair has weight ``lower[j] + lower[::-1][i]``, and ``from_below[j]`` sums that over i.
    """
    k = (n - p) // 2
    below = np.arange(k, n - k)
    log_ways = gammaln(below + 1) - gammaln(below - k + 1)
    log_ways = log_ways + log_ways[::-1]
    is_median = np.exp(log_ways - log_ways.max())
    lower = np.zeros(n)
    lower[below] = is_median / is_median.sum() * (below - k) / np.maximum(below, 1) / p
    return lower, np.arange(n) * lower + np.cumsum(lower[::-1]) - lower[::-1]


def declared(estimator: Any, name: str) -> Any:
    """An estimator's shortcut, or None. One inherited by a subclass that fits differently would be wrong."""
    for cls in type(estimator).__mro__:
        if name in vars(cls):
            return getattr(estimator, name)
        if {"fit", "predict", "estimate", "leave_one_out"} & vars(cls).keys():
            break
    return None
