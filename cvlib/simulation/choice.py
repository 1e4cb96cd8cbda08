"""Cross-validatory choice among estimators of a location, simulated."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .. import check
from ..maths.assessment import labelled
from ..maths.data import Array, Data
from ..maths.designs import Design, draw_design
from ..maths.limits import check_distribution
from ..maths.location import Mean, declared
from ..maths.loss import LOSSES, first_least
from ..maths.methods import closed_error, errors
from ..maths.refitting import fit_and_predict
from ..maths.results import Tabular
from ..maths.work import WORK_OF_A_REFIT
from .engine import MOST_N, is_normal, run
from .estimate import Estimate


@dataclass(frozen=True, repr=False, eq=False)
class SimulatedChoice(Tabular):
    """How cross-validatory choice behaved. Each number is an :class:`Estimate`."""

    chosen: dict[Any, Estimate]
    """The chance that each label is chosen."""
    n_mse: Estimate
    """n times the mean squared error of the chosen estimator, about the distribution's mean."""
    efficiency: Estimate
    """The distribution's variance over ``n_mse``."""
    draws: pd.DataFrame
    """A row a replicate: ``chosen``, its ``estimate``, the ``sample_mean``, and each ``C[label]``."""

    def title(self) -> str:
        return f"Cross-validatory choice in {len(self.draws):,} samples"

    def table(self) -> pd.DataFrame:
        rows = {f"pr({label})": chance for label, chance in self.chosen.items()}
        rows |= {"n_mse": self.n_mse, "efficiency": self.efficiency}
        return pd.DataFrame({"value ± se": {name: repr(estimate) for name, estimate in rows.items()}})


def _estimate_and_error(estimator: Any, data: Data, design: Design, loss: str) -> tuple[Array, Array]:
    if design.p == 1 and (both := declared(estimator, "estimate_and_error")):
        return tuple(both(data.y, loss))
    error = errors(estimator, data, design, loss, quiet=True)[0][0]
    if formula := declared(estimator, "estimate"):
        return formula(data.y), error
    return fit_and_predict(estimator, data, data.take(np.arange(1)))[:, 0], error


def _cost(estimator: Any, design: Design, loss: str) -> float:
    """Roughly the work for each simulated value, which sets the size of a task."""
    blank = Data(None, np.zeros((2, design.n)))
    if (design.p == 1 and declared(estimator, "leave_one_out")) or (
        closed_error(estimator, blank, design, loss) is not None
    ):
        return 1 if declared(estimator, "estimate") else WORK_OF_A_REFIT / design.n
    held_out_share = design.n_residuals / design.n
    if declared(estimator, "without_sets") and not design.learns:
        return held_out_share
    return design.n_splits * (0.5 if declared(estimator, "estimate") else WORK_OF_A_REFIT / design.n)


def simulate_choice(
    candidates: Mapping[Any, Any], distribution: Any, n: int, *, replicates: int, loss: str = "squared",
    cv: Any = None, rng: Any = None, n_jobs: int = -1,
) -> SimulatedChoice:  # fmt: skip
    """Simulate the choice among candidates that ignore X, on samples of ``n`` from ``distribution``.

    ``cv`` and ``loss`` are as in :func:`assess`; the rest as in :func:`simulate`. For normal errors and
    candidates that all declare ``equivariant = True``, the sample mean's share of ``n_mse`` is known
    exactly, and only the remainder is simulated.
    """
    check.one_of("loss", loss, LOSSES)
    n, centre = check.whole("n", n, 2, MOST_N), float(check_distribution(distribution).mean())
    if not math.isfinite(centre):
        raise ValueError("distribution has no mean, so there is no target for the mean squared error")
    if not isinstance(candidates, Mapping):
        raise TypeError("candidates must be a dict of label -> estimator that ignores X")
    labels, members = labelled(candidates, Data(None, np.empty((1, n))))
    design = draw_design(cv, n)

    def statistic(y: Array) -> dict[str, Array]:
        data = Data(None, y)
        pairs = [_estimate_and_error(member, data, design, loss) for member in members]
        estimates, assessed = np.array(pairs).swapaxes(0, 1)
        if np.isnan(assessed).any():
            raise ValueError(f"candidate {labels[np.isnan(assessed).any(axis=1).argmax()]!r} predicted NaN")
        best = first_least(assessed)
        columns = {"chosen": best, "estimate": estimates[best, np.arange(len(y))]}
        columns["sample_mean"] = Mean().estimate(y)
        return columns | {f"C[{label}]": error for label, error in zip(labels, assessed, strict=True)}

    cost = max(1, *(_cost(member, design, loss) for member in members))
    draws = run(statistic, distribution, n, replicates, rng, n_jobs, cost)
    best, estimate, variance = (
        draws["chosen"].to_numpy(),
        draws["estimate"].to_numpy(),
        float(distribution.var()),
    )
    if is_normal(distribution) and all(declared(member, "equivariant") for member in members):
        # Appendix 2: the sample mean is independent of the choice and of the estimate's distance from it.
        n_mse = Estimate.of(variance + n * (estimate - draws["sample_mean"].to_numpy()) ** 2)
    else:
        n_mse = Estimate.of(n * (estimate - centre) ** 2)
    draws["chosen"] = pd.Categorical.from_codes(best, labels)
    chosen = {label: Estimate.of(best == code) for code, label in enumerate(candidates)}
    efficiency = n_mse.reciprocal(variance) if n_mse.value else Estimate(math.inf, 0)
    return SimulatedChoice(chosen, n_mse, efficiency, draws)
