"""Ridge on standardised columns, with the scaler refitted to each learning set.

Standardise once, on all rows, to get U. Without some rows, its columns have
variances v, and rescaling by them is the same as a penalty of α diag(v). So a set needs
only its own products taken off those of all rows, and one small system.

One row takes a term of rank one from A = UᵀWU, and leaves v near 1. Then

    (A + αI − c uuᵀ) β = b − α (v − 1) β.

The matrix on the left has a closed inverse, and iterating on the small term on the
right shrinks the error by a factor of at most max |v − 1| a step.
"""

import numpy as np

from ...inputs.arrays import EPS, Flags, Floats
from ...inputs.designs import Batch
from .columns import Columns
from .hat import ACCURACY, LEAST_EIGENVALUE

MOST_STEPS = 60  # enough where v is within a half of 1; other rows are refitted
SETTLED = 1e-13  # some hundreds of ε: the rounding of one step


class ScaledRidge:
    """Held-out predictions of a scaler and ridge. X has no constant column."""

    def __init__(
        self, X: Floats, y: Floats, weights: Floats | None, alpha: float
    ) -> None:
        self.alpha = alpha
        self.weights = np.ones(len(X)) if weights is None else weights
        self.total = self.weights.sum()
        shares = self.weights / self.total
        deviations = X - shares @ X
        deviations -= shares @ deviations
        spread = np.sqrt(np.einsum("i,ij,ij->j", shares, deviations, deviations))
        self.u = deviations / spread
        self.level = (y @ shares)[:, None]
        self.y = y - self.level
        self.columns = Columns(self.u, np.zeros(X.shape[1]), intercept=True)
        self.gram, self.cross = self.columns.all_products(self.y, weights)
        squares, axes = np.linalg.eigh(self.gram[1:, 1:])
        squares = np.maximum(squares, 0) + alpha
        self.least_square = squares[0]
        self.inverse = (axes / squares) @ axes.T
        # scikit-learn's scaler, too, loses the digits by which a mean exceeds a spread.
        condition = max(squares[-1] / squares[0], np.max(np.abs(shares @ X) / spread))
        self.least_trusted = max(LEAST_EIGENVALUE, EPS * condition / ACCURACY)

    @np.errstate(all="ignore")
    def singles(self, batch: Batch) -> tuple[Floats, Flags]:
        """Predictions, shaped (1, responses, items), and flags for doubtful splits."""
        u = self.u[batch.rows]
        y = self.y[:, batch.rows]
        weight = self.weights[batch.rows]
        remaining = self.total - weight
        stretch = self.total / remaining  # of row i's distance from the others' mean
        c = (weight * stretch)[:, None]
        variances = (self.total - c * u**2) / remaining[:, None]
        extra_penalty = self.alpha * (variances - 1)
        direction = u @ self.inverse
        pivot = 1 - c * np.vecdot(u, direction)[:, None]
        b = self.cross[:, None, 1:] - c * u * y[..., None]
        beta = np.zeros_like(b)
        least = np.minimum(pivot[:, 0], variances.min(axis=1))
        hopeless = ~(np.minimum(least, 1 / stretch) > self.least_trusted)
        unsettled = ~hopeless
        for _ in range(MOST_STEPS):
            at = np.flatnonzero(unsettled)
            if not len(at):
                break
            # Sherman and Morrison's formula.
            solved = (b[:, at] - extra_penalty[at] * beta[:, at]) @ self.inverse
            along = np.vecdot(solved, u[at])[..., None]
            solved += direction[at] * (along * c[at] / pivot[at])
            change = np.abs(solved - beta[:, at]).max(axis=-1)
            size = np.abs(solved).max(axis=-1)
            unsettled[at] = ~(change <= SETTLED * size).all(axis=0)
            beta[:, at] = solved
        others_level = self.level - y * weight / remaining
        predictions = others_level + stretch * np.vecdot(beta, u)
        return predictions[None], (hopeless | unsettled)[None]

    @np.errstate(all="ignore")
    def sets(self, batch: Batch) -> tuple[Floats, Flags]:
        """As :meth:`singles`, for test sets of any size."""
        u = self.u[batch.test]
        y = self.y[:, batch.test].swapaxes(0, 1)
        # Each has a row and a column for the intercept first, and then for U.
        gram, cross = self.columns.products(u, y, self.weights[batch.test])
        gram = self.gram - gram
        cross = self.cross - cross
        remaining = gram[:, :1, :1]
        means = gram[:, :1, 1:] / remaining
        level = cross[..., :1] / remaining
        system = gram[:, 1:, 1:] - remaining * means.mT * means
        diagonal = np.einsum("sii->si", system)  # a view
        variances = diagonal / remaining[:, 0]
        # Subtraction leaves few digits where a set takes nearly all of a sum.
        share_left = remaining[:, 0, 0] / self.total
        least_variance = variances.min(axis=1, initial=1)
        doubtful = ~(share_left * least_variance > self.least_trusted)
        diagonal += self.alpha * variances
        least = self.least_trusted * self.least_square
        # The penalty bounds the least eigenvalue, so it is seldom computed.
        unsure = ~doubtful & (self.alpha * least_variance < least)
        doubtful[unsure] = np.linalg.eigvalsh(system[unsure])[:, 0] < least
        system[doubtful] = np.eye(u.shape[-1])
        centred_cross = cross[..., 1:] - cross[..., :1] * means
        beta = np.linalg.solve(system, centred_cross.mT).mT
        predictions = self.level + level + beta @ (u - means).mT
        by_response = predictions.swapaxes(0, 1).reshape(1, len(self.y), -1)
        return by_response, doubtful[None] | (batch.learn is not None)
