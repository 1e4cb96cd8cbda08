"""The two losses, and the choice of the least."""

import numpy as np

from .data import Array

LOSSES = ("squared", "absolute")
TIE = 1e-12  # errors this close, relatively, differ by rounding alone


def total_loss(residuals: Array, loss: str, weights: Array | None = None) -> Array:
    """The weighted sum of losses along the last axis."""
    factors = [residuals, residuals] if loss == "squared" else [np.abs(residuals)]
    if weights is not None:
        factors = [factors[0] * weights, *factors[1:]]
    # einsum, unlike BLAS, gives the same last bits whatever the number of threads.
    total: Array = np.einsum(",".join(["...i"] * len(factors)) + "->...", *factors)
    return total


def loss_about(y: Array, value: Array, loss: str) -> Array:
    """The total loss of predicting each sample, along the last axis, by one value."""
    if loss == "squared":
        squares = total_loss(y, loss)
        total: Array = squares + value * (y.shape[-1] * value - 2 * np.einsum("...i->...", y))
        if (squares < 100 * total).all():  # sums are quicker than differences, if they cancel little
            return total
    return total_loss(y - value[..., None], loss)


def first_least(errors: Array) -> Array:
    """Along the first axis, the position of the least error that is not NaN: the first, on a tie."""
    best: Array = np.argmax(errors <= np.fmin.reduce(errors) * (1 + TIE), axis=0)
    return best
