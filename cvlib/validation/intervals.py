"""The standard error of C, with the covariance that holding out two folds reveals.

Let ℓᵢ be the loss at row i with its own fold held out, and ℓᵢᵇ the loss with fold b
held out as well. T[a, b] is the total of ℓᵢᵇ − ℓᵢ over the rows of fold a. Then

    n² se² = n/(n − 1) · Σ (ℓᵢ − C)²  +  max(0, Σ over a ≠ b of T[a, b] T[b, a]).

The first term is the usual one. The notebook x4_how_sure derives the second.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from ..inputs.arrays import TINY, Floats, Indices


@dataclass(frozen=True)
class Interval:
    """An estimate with its standard error, and a confidence interval for its target."""

    value: float
    """The estimate."""
    se: float
    """Its standard error."""
    low: float
    """The lower limit."""
    high: float
    """The upper limit."""


def pair_sums(changes: Floats, best: int) -> Floats:
    """Σ T[a, b] T[b, a] for the difference of every two models.

    :param changes: (models, pairs of folds, 2): T[a, b] and T[b, a]. A pair where
        either model has a NaN is passed over.
    :param best: The model to measure from, so that its near twins keep their digits.
    :returns: (models + 1, models + 1). The last model has no loss at all, so a
        difference from it is one model's own error.
    """
    sides = np.zeros((2, len(changes) + 1, changes.shape[1]))
    sides[:, :-1] = np.moveaxis(changes, 2, 0)
    known = np.isfinite(sides[0]) & np.isfinite(sides[1])
    sides -= np.where(known[best], sides[:, best], 0)[:, None]
    if not known.all():
        sides[:, ~known] = 0
    forward, backward = sides
    # (f − f′)(b − b′) = fb + f′b′ − fb′ − f′b, and each pair counts in both orders.
    half = (forward * backward) @ known.T.astype(float) - forward @ backward.T
    return np.asarray(2 * (half + half.T))


def centred(changes: Floats, weights: Floats) -> Floats:
    """T less each model's mean change, which is its learning curve and no covariance.

    :param weights: (pairs of folds, 2): the total weight of each of the two folds.
    """
    known = np.isfinite(changes).all(axis=-1, keepdims=True)
    total_weight = np.maximum((known * weights).sum(axis=(1, 2)), TINY)
    mean = np.where(known, changes, 0).sum(axis=(1, 2)) / total_weight
    return np.asarray(changes - mean[:, None, None] * weights)


@dataclass(frozen=True)
class Spread:
    """What one pass through the rows says of the variance of each difference."""

    deviations: Floats
    """(models + 1, units): the total of wᵢ(ℓᵢ − C) over each row or group."""
    pair_sums: Floats
    weights: Floats
    """The weight of each unit. The rows' weights are scaled to add up to 1."""
    mean_square_weight: float
    """That of the rows."""

    @classmethod
    def of(
        cls, losses: Floats, weights: Floats, groups: Indices | None, sums: Floats
    ) -> "Spread":
        """From losses, shaped (models, rows), and their :func:`pair_sums`."""
        total = weights.sum()
        shares = weights / total
        deviations = np.zeros((len(losses) + 1, len(shares)))
        deviations[:-1] = (losses - (losses @ shares)[:, None]) * shares
        mean_square = float(np.mean(shares[shares > 0] ** 2))
        if groups is not None:
            deviations = np.array([np.bincount(groups, each) for each in deviations])
            shares = np.asarray(np.bincount(groups, shares), dtype=float)
        used = shares > 0
        return cls(deviations[:, used], sums / total**2, shares[used], mean_square)

    @property
    def units(self) -> int:
        return len(self.weights)

    def terms(self, a: int, b: int) -> tuple[float, float, float]:
        """For a − b: the usual term, the pairs' term, and the variance of the first."""
        squares = np.square(self.deviations[a] - self.deviations[b])
        usual = squares.sum() * self.units / (self.units - 1)
        wobble = np.square(squares - squares.mean()).sum()
        return float(usual), max(float(self.pair_sums[a, b]), 0.0), float(wobble)


def mean_terms(spreads: list[Spread], a: int, b: int) -> Floats:
    """:meth:`Spread.terms`, averaged over the repeats of a design."""
    return np.asarray(np.mean([each.terms(a, b) for each in spreads], axis=0))


def half_width(
    spreads: list[Spread], a: int, b: int, level: float, floor: float = 0
) -> tuple[float, float]:
    """The standard error of a − b, and t times it.

    :param floor: A variance to add.
    """
    usual, pairs, wobble = mean_terms(spreads, a, b)
    variance = usual + pairs + floor
    freedom = spreads[0].units - 1
    if wobble > 0:  # Satterthwaite's rule: a few large losses tell less than many
        freedom = min(freedom, 2 * variance**2 / wobble)
    se = math.sqrt(variance)
    return se, float(special.stdtrit(freedom, (1 + level) / 2)) * se
