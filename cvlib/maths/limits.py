"""The large-sample laws of cross-validatory choice between two estimators of a location."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import integrate, special, stats

from .. import check
from .data import Array
from .loss import LOSSES
from .results import Tabular

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(200)
_FARTHEST_Z = 9.0


@dataclass(frozen=True, repr=False)
class Limit(Tabular):
    """Mean against median as n → ∞, where nΔC → ``constant`` + ``quadratic`` · z² − ``gap`` · G.

    z is standard normal. G is standard exponential for even n, and the average of two such for odd n.
    The mean is chosen where nΔC < 0.
    """

    constant: float
    quadratic: float
    gap: float
    parity: str
    variance: float
    """σ², the nMSE of the mean."""
    median_n_mse: float
    """1/(4f₀²)."""

    def _below(self, x: Any, power: int) -> Array:
        """E(z^power; nΔC < x), by Gauss–Legendre on each side of the kink in |z|."""
        room = (self.constant - np.asarray(x, dtype=float))[..., None]
        kink = np.sqrt(np.clip(-room / self.quadratic, 0, _FARTHEST_Z**2))
        total = np.zeros(room.shape[:-1])
        for low, high in [(0, kink), (kink, _FARTHEST_Z)]:
            z = low + (high - low) * (_NODES + 1) / 2
            needed = np.maximum(room + self.quadratic * z**2, 0) / self.gap
            chance = np.exp(-needed) if self.parity == "even" else (1 + 2 * needed) * np.exp(-2 * needed)
            total += ((high - low) * _WEIGHTS * z**power * np.exp(-(z**2) / 2) * chance).sum(axis=-1)
        return total / math.sqrt(2 * math.pi)

    def cdf(self, x: Any) -> Array:
        """The limit of pr(nΔC ≤ x)."""
        return self._below(x, 0)

    @property
    def p_mean(self) -> float:
        """The chance that the mean is chosen."""
        return float(self.cdf(0))

    def _mixed(self, share_of_mean: float) -> float:
        return share_of_mean * self.variance + (1 - share_of_mean) * self.median_n_mse

    @property
    def n_mse(self) -> float:
        """n times the mean squared error of the chosen estimator."""
        return self._mixed(float(self._below(0, 2)))

    @property
    def efficiency(self) -> float:
        """variance / n_mse, so that the mean has efficiency 1."""
        return self.variance / self.n_mse

    @property
    def coin_efficiency(self) -> float:
        """The efficiency of a coin that picks the mean with chance ``p_mean``."""
        return self.variance / self._mixed(self.p_mean)

    def title(self) -> str:
        return f"Mean against median in the limit, {self.parity} n"

    def table(self) -> pd.DataFrame:
        names = ["p_mean", "n_mse", "efficiency", "coin_efficiency"]
        return pd.DataFrame({"limit": {name: getattr(self, name) for name in names}})


def check_distribution(distribution: Any) -> Any:
    """A frozen univariate ``scipy.stats`` distribution with valid parameters."""
    if not isinstance(getattr(distribution, "dist", None), stats.rv_continuous | stats.rv_discrete):
        raise TypeError("distribution must be a frozen scipy.stats distribution, such as stats.norm()")
    if np.shape(support := distribution.support()) != (2,) or np.isnan(support).any():
        raise ValueError("distribution has invalid parameters, or arrays of them")
    return distribution


def _shape(distribution: Any) -> tuple[float, float]:
    """E|e| and f(0) for the distribution centred and scaled to variance 1."""
    family = check_distribution(distribution).dist
    if not isinstance(family, stats.rv_continuous):
        raise ValueError("distribution is discrete, but the limit needs a continuous one with a density")
    # Dropping location and scale keeps their rounding error out of the checks.
    shapes = {name: value for name, value in distribution.kwds.items() if name not in ("loc", "scale")}
    standard = family(*distribution.args[: family.numargs], **shapes)
    tails = np.array([0.001, 0.01, 0.1, 0.25, 0.4, 0.48])
    lower, upper = standard.ppf(tails), standard.isf(tails)
    centre, spread = (lower[3] + upper[3]) / 2, upper[3] - lower[3]
    if not (np.abs(lower + upper - 2 * centre) <= 1e-6 * (upper - lower)).all():
        raise ValueError(
            "distribution is skewed, not symmetric, so its mean and median are different targets"
        )
    sigma = float(standard.std())
    if not math.isfinite(sigma):
        raise ValueError("distribution has infinite variance, so its mean has no normal limit")
    with np.errstate(divide="ignore"):
        density = float(standard.pdf(centre))
    if not 1e-8 < density * spread < 1e6:
        size = "zero" if density * spread < 1 else "infinite"
        raise ValueError(f"distribution has {size} density at its centre, so its median has no normal limit")
    end = (standard.support()[1] - centre) / spread
    half = integrate.quad(lambda u: standard.sf(centre + spread * u), 0, end, epsabs=1e-11, limit=200)[0]
    return 2 * half * spread / sigma, density * sigma


def mean_vs_median(distribution: Any, *, loss: str = "squared", parity: str = "even") -> Limit:
    """The limit of leave-one-out choice between the mean and the median.

    :param distribution: A frozen, symmetric, continuous ``scipy.stats`` distribution of finite variance,
        whose density at the centre is positive and finite.
    :param parity: Whether n runs through ``"even"`` or ``"odd"`` values; the limits differ.
    """
    check.one_of("loss", loss, LOSSES)
    check.one_of("parity", parity, ("even", "odd"))
    mu, f0 = _shape(distribution)
    variance, kappa2 = float(distribution.var()), 1 / (4 * f0**2)
    t2 = 1 + kappa2 - mu / f0
    if loss == "squared":
        unit, law = variance, (2.0, -t2, mu / f0)
    else:
        unit, law = math.sqrt(variance), (mu, f0 * t2, 1 / (2 * f0))
    return Limit(unit * law[0], unit * law[1], unit * law[2], parity, variance, variance * kappa2)


def mean_vs_minimum() -> tuple[float, float]:
    """Example 3.3, where nΔC → 2 − z²: pr(z² > 2), and the nMSE E(z²; z² > 2) = pr(χ²₃ > 2)."""
    return float(special.chdtrc(1, 2)), float(special.chdtrc(3, 2))
