"""Cross-validatory choice among estimators of a location, simulated."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .. import check
from ..estimators.location import declared
from ..estimators.mean import Mean
from ..estimators.median import Median
from ..inputs.arrays import Floats
from ..inputs.data import Data
from ..inputs.designs import Drawn, Listed, is_leave_one_out
from ..inputs.distributions import Distribution, Law
from ..inputs.losses import Loss, first_least, require_suitable
from ..inputs.splits import CV, draw_design
from ..validation.candidates import Candidate, Estimator, require_estimator
from ..validation.evaluation import evaluate
from ..validation.held_out import held_out
from ..validation.refitting import predict_from
from ..validation.tabular import Tabular
from ..work import WORK_OF_A_REFIT, Effort
from .engine import MOST_N, Seed, draws_of
from .estimate import Estimate

# From a block of samples to each one's estimate, and its cross-validated error.
Scorer = Callable[[Floats], tuple[Floats, Floats]]


@dataclass(frozen=True, repr=False, eq=False)
class SimulatedChoice(Tabular):
    """How cross-validatory choice behaved. Each number is an :class:`Estimate`."""

    chosen: dict[Any, Estimate]
    """The chance that each label is chosen."""
    n_mse: Estimate
    """n times the chosen estimator's mean squared error, about the true mean."""
    efficiency: Estimate
    """The distribution's variance over ``n_mse``."""
    draws: pd.DataFrame
    """By sample: ``chosen``, its ``estimate``, ``sample_mean``, each ``C[label]``."""

    def title(self) -> str:
        return f"Cross-validatory choice in {len(self.draws):,} samples"

    def table(self) -> pd.DataFrame:
        rows = {f"pr({label})": chance for label, chance in self.chosen.items()}
        rows |= {"n_mse": self.n_mse, "efficiency": self.efficiency}
        return pd.DataFrame({"value ± se": list(map(repr, rows.values()))}, list(rows))


def _scorer(trial: Candidate, design: Drawn, loss: Loss) -> tuple[Scorer, float]:
    """A candidate's scorer, and its work for each value. ``trial`` has one sample."""
    estimator, n = trial.estimator, design.n
    is_stones = is_leave_one_out(design) and isinstance(loss, str)
    if is_stones and (type(estimator) is Mean or type(estimator) is Median):
        return partial(estimator.estimate_and_error, loss=str(loss)), 1
    work = held_out(trial, design, loss).feasible().work
    # On a listed split, the dispatch checks a reader's ``estimate`` against a refit.
    one_split = Listed(n, tests=np.array([0]), sizes=np.array([1]))
    estimate = held_out(trial, one_split).formula and declared(estimator, "estimate")

    def score(samples: Floats) -> tuple[Floats, Floats]:
        candidate = replace(trial, data=Data.of_samples(samples))
        route = held_out(candidate, design, loss)
        result = evaluate(route, loss, Effort(n_jobs=1, quiet=True), keep=False)
        if result.reasons:
            raise ValueError(f"{trial.name} has no error: {result.reasons[0]}")
        if estimate:
            return estimate(samples), result.errors[0]
        estimates = predict_from(candidate, np.arange(n), np.arange(1))
        return estimates.ravel(), result.errors[0]

    return score, (work + (0 if estimate else WORK_OF_A_REFIT)) / n


def _n_mse(draws: pd.DataFrame, n: int, law: Law, is_equivariant: bool) -> Estimate:
    estimates = draws["estimate"].to_numpy()
    if law.is_normal and is_equivariant:
        # Appendix 2: the sample mean is independent of the estimate's distance from it.
        distances = estimates - draws["sample_mean"].to_numpy()
        return Estimate.of(law.variance + n * distances**2)
    return Estimate.of(n * (estimates - law.mean) ** 2)


def simulate_choice(
    candidates: Mapping[Any, Estimator],
    distribution: Distribution,
    n: int,
    *,
    replicates: int,
    loss: Loss = "squared",
    cv: CV = None,
    rng: Seed = None,
    n_jobs: int | None = -1,
) -> SimulatedChoice:
    """Simulate the choice among candidates that ignore X, on samples of ``n``.

    ``cv`` and ``loss`` are as in :func:`assess`; the rest as in :func:`simulate`. For
    normal errors and candidates that all declare ``equivariant = True``, the sample
    mean's share of ``n_mse`` is known exactly, and only the remainder is simulated.

    :returns: A :class:`SimulatedChoice`.
    """
    require_suitable(loss, classify=False)
    n = check.whole("n", n, 2, MOST_N)
    law = Law(distribution)
    if not math.isfinite(law.mean):
        raise ValueError(
            "distribution has no mean, so there is no target for the mean squared error"
        )
    if not isinstance(candidates, Mapping) or not candidates:
        raise TypeError(
            "candidates must be a dict of label -> estimator that ignores X"
        )
    trial = Data.of_samples(law.sampler()(np.random.default_rng(0), (1, n)))
    design = draw_design(cv, trial)
    scorers = {}
    cost = 1.0
    for label, estimator in candidates.items():
        name = f"candidate {label!r}"
        require_estimator(name, estimator)
        scorers[label], work = _scorer(Candidate(estimator, trial, name), design, loss)
        cost = max(cost, work)

    def statistic(samples: Floats) -> dict[str, ArrayLike]:
        scores = np.array([score(samples) for score in scorers.values()])
        estimates, errors = scores.swapaxes(0, 1)
        best = first_least(errors)
        names = [f"C[{label}]" for label in scorers]
        return {
            "chosen": best,
            "estimate": estimates[best, np.arange(len(samples))],
            "sample_mean": Mean().estimate(samples),
            **dict(zip(names, errors, strict=True)),
        }

    draws = draws_of(statistic, law, n, replicates, rng, n_jobs, cost)
    best = draws["chosen"].to_numpy()
    chosen = {label: Estimate.of(best == code) for code, label in enumerate(candidates)}
    labels = pd.Index(list(candidates), name="candidate", tupleize_cols=False)
    draws["chosen"] = pd.Categorical.from_codes(best, labels)
    is_equivariant = all(declared(each, "equivariant") for each in candidates.values())
    n_mse = _n_mse(draws, n, law, is_equivariant)
    efficiency = Estimate(math.inf, 0)
    if n_mse.value:
        efficiency = n_mse.reciprocal(law.variance)
    return SimulatedChoice(chosen, n_mse, efficiency, draws)
