"""A simulated number with its Monte Carlo standard error."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

LEAST_BATCH = 5
ROUNDING = 1e-12  # a relative standard error under this is none


@dataclass(frozen=True, repr=False)
class Estimate:
    """A simulated ``value`` and its standard error ``se``. It prints rounded."""

    value: float
    se: float

    @classmethod
    def of(cls, draws: ArrayLike) -> "Estimate":
        """The mean of independent draws. An unseen event gets an error of 1/count."""
        values = np.asarray(draws)
        if values.dtype == bool:
            count = len(values)
            share = float(np.count_nonzero(values) / count)
            se = math.sqrt(share * (1 - share) / (count - 1))
            return cls(share, max(se, 1 / count))
        return cls(float(values.mean()), math.sqrt(values.var(ddof=1) / len(values)))

    @classmethod
    def of_batches(
        cls, statistic: Callable[..., float], *columns: ArrayLike, batches: int = 50
    ) -> "Estimate":
        """Any smooth ``statistic(*columns)``, with its error from equal batches."""
        arrays = [np.asarray(column) for column in columns]
        count = min(batches, len(arrays[0]) // LEAST_BATCH)
        parts = zip(*(np.array_split(array, count) for array in arrays), strict=True)
        se = cls.of([statistic(*part) for part in parts]).se
        return cls(float(statistic(*arrays)), se)

    def reciprocal(self, numerator: float = 1.0) -> "Estimate":
        """numerator / value, by the delta method."""
        se = abs(numerator) * self.se / self.value**2
        return Estimate(numerator / self.value, se)

    def __repr__(self) -> str:
        if not ROUNDING * abs(self.value) < self.se < math.inf:
            return f"{self.value:.6g} ± {0 if math.isfinite(self.se) else self.se}"
        decimals = max(0, 1 - math.floor(math.log10(self.se)))
        return f"{self.value:z.{decimals}f} ± {self.se:.{decimals}f}"
