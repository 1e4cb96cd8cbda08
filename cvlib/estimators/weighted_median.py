"""The weighted median: the value at which half the weight is reached.

If exactly half is reached, to rounding error, it is midway to the next value.
"""

from collections.abc import Callable

import numpy as np

from ..inputs.arrays import Floats, Indices
from ..inputs.losses import TIE


def weighted_median(y: Floats, weights: Floats) -> Floats:
    """For each sample along the last axis; NaN if it has no weight."""
    order = np.argsort(y)
    reached = np.cumsum(np.take_along_axis(weights, order, axis=-1), axis=-1)
    half = reached[..., -1:] / 2
    ranks = [(reached < half * (1 + side)).sum(axis=-1) for side in (-TIE, TIE)]
    positions = np.take_along_axis(order, np.stack(ranks, axis=-1), axis=-1)
    middle = np.take_along_axis(y, positions, axis=-1)
    return np.where(half[..., 0] > 0, middle.mean(axis=-1), np.nan)


def _first_reaching(reached: Floats, targets: Floats) -> Indices:
    """The targets lie close together, so only a short stretch need be searched."""
    first, last = np.searchsorted(reached, [targets.min(), targets.max()])
    return np.asarray(first + np.searchsorted(reached[first:last], targets))


def weighted_medians_without(y: Floats, weights: Floats) -> Callable[[Indices], Floats]:
    """Sort one sample. Then give its median without each of some (sets, size)."""
    order = np.argsort(y)
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(y))
    ordered_weights = weights[order]
    reached = np.cumsum(ordered_weights)

    def without(sets: Indices) -> Floats:
        removed = np.sort(ranks[sets])
        # Column j is the weight of the j least removed items.
        missing = np.zeros((len(sets), sets.shape[1] + 1))
        np.cumsum(ordered_weights[removed], axis=1, out=missing[:, 1:])
        left = reached[-1] - missing[:, -1:]
        medians = np.zeros(len(sets))
        for side in (-TIE, TIE):
            # Each removed item in turn pushes the median up, until one lies above it.
            tries = _first_reaching(reached, left / 2 * (1 + side) + missing)
            pushes = (tries[:, :-1] >= removed).sum(axis=1)
            rank = tries[np.arange(len(sets)), pushes]
            medians += y[order.take(rank, mode="clip")] / 2
        for at in np.flatnonzero(left <= reached[-1] / 2):  # too much has cancelled
            others = np.delete(y, sets[at]), np.delete(weights, sets[at])
            medians[at] = weighted_median(*others)
        return medians

    return without
