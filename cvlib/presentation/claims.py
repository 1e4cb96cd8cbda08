"""A notebook's claims, and the rule that turns each one's numbers into a verdict."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from decimal import Decimal

import numpy as np
import pandas as pd
from IPython import get_ipython
from IPython.display import display
from numpy.typing import ArrayLike

from .. import check
from ..inputs.arrays import Floats
from ..simulation.estimate import Estimate
from .scorecard import cells

# A right value fails this once in 1.7 million, so some hundreds of claims can be
# rerun on any seed.
STANDARD_ERRORS = 5
# Over √n, these exceed the measured finite-n bias of the normal and exponential limits.
ALLOWANCES = {"chance": 0.1, "mse": 0.4}
# The allowances were measured from this n upwards.
LEAST_N = 100
# With fewer, the standard error of a skewed mean is itself too rough to test by.
LEAST_REPLICATES = 1000

_VERDICT_IF_TRUE = {
    "paper": "reproduced",
    "erratum": "corrected",
    "qualified": "qualified",
    "new": "new",
    "check": "checked",
}


@dataclass(frozen=True)
class Claim:
    """One result. For an identity, ``simulated`` is its largest error."""

    id: str
    statement: str
    kind: str
    verdict: str = "failed"
    printed: str | None = None
    derived: float | None = None
    simulated: float | None = None
    se: float | None = None
    tolerance: float | None = None
    printed_rejected: bool | None = None
    rival: float | None = None
    rival_rejected: bool | None = None
    n: int | None = None
    replicates: int | None = None
    seed: int | None = None
    cell: int | None = None  # its execution count, by which the book finds the section


def _decimal(printed: str) -> Decimal:
    return Decimal(printed.replace("−", "-"))


def rounds_to(value: float, printed: str) -> bool:
    """Whether a value rounds to a printed one, at the digits printed."""
    number = _decimal(printed)
    return math.isfinite(value) and Decimal(value).quantize(number) == number


def _running_cell() -> int | None:
    """Its execution count. IPython's versions differ on when their counter moves."""
    shell = get_ipython()
    return len(shell.history_manager.input_hist_raw) - 1 if shell else None


def _listed(simulated: Estimate | Iterable[Estimate]) -> list[Estimate]:
    return [simulated] if isinstance(simulated, Estimate) else list(simulated)


@dataclass
class Claims:
    """The claims of one notebook. Any claim may give its own ``n`` or ``replicates``.

    ``source`` says who makes a claim that has no printed number: the ``"paper"``,
    an ``"erratum"`` against it, the paper once ``"qualified"``, we (``"new"``), or
    nobody, as it is a supporting ``"check"``. Where ``applies`` is False, as at the
    wrong parity, the claim is inconclusive.
    """

    seed: int
    n: int | None = None
    replicates: int | None = None
    least_replicates: int = LEAST_REPLICATES
    recorded: dict[str, Claim] = field(default_factory=dict)

    def _record(
        self,
        claim: Claim,
        true: bool,
        source: str,
        applies: bool,
        sizes: dict[str, int | None],
    ) -> None:
        check.one_of("source", source, list(_VERDICT_IF_TRUE))
        n = sizes.get("n", self.n)
        replicates = sizes.get("replicates", self.replicates)
        too_few = replicates is not None and replicates < self.least_replicates
        if not applies or (claim.kind in ("number", "inequality") and too_few):
            claim = replace(
                claim,
                verdict="inconclusive",
                printed_rejected=None,
                rival_rejected=None,
            )
        elif true:
            claim = replace(claim, verdict=_VERDICT_IF_TRUE[source])
        self.recorded[claim.id] = replace(
            claim,
            n=None if n is None else int(n),
            replicates=None if replicates is None else int(replicates),
            seed=self.seed,
            cell=_running_cell(),
        )

    def number(
        self,
        id: str,
        statement: str,
        derived: ArrayLike,
        simulated: Estimate | Iterable[Estimate],
        *,
        printed: str | None = None,
        bias: ArrayLike = 0.0,
        rival: ArrayLike | None = None,
        source: str = "paper",
        applies: bool = True,
        **sizes: int | None,
    ) -> None:
        """Simulation must be within 5 standard errors, plus ``bias``, of ``derived``.

        Given several values, such as the points of a curve, all must agree, and the
        one that agrees least is recorded. ``rival`` is the nearest plausible wrong
        value; the claim records whether the same rule rejects it.
        """
        estimates = _listed(simulated)
        values = np.array([each.value for each in estimates], dtype=float)
        errors = np.array([each.se for each in estimates], dtype=float)
        targets = np.broadcast_to(np.asarray(derived, dtype=float), values.shape)
        tolerances = STANDARD_ERRORS * errors + np.asarray(bias, dtype=float)

        def excess(candidate: ArrayLike) -> Floats:
            return np.asarray(np.abs(values - np.asarray(candidate)) - tolerances)

        worst = int(np.argmax(excess(targets) / np.maximum(tolerances, 1e-300)))
        if len(values) > 1:
            statement += f" (the worst of {len(values)})"
        claim = Claim(
            id,
            statement,
            "number",
            printed=printed,
            derived=float(targets[worst]),
            simulated=float(values[worst]),
            se=float(errors[worst]),
            tolerance=float(tolerances[worst]),
        )
        if printed is not None and rounds_to(float(targets[worst]), printed):
            source = "paper"
        elif printed is not None:
            source = "erratum"
            rejected = excess(float(_decimal(printed))).max() > 0
            claim = replace(claim, printed_rejected=bool(rejected))
        if rival is not None:
            rivals = np.broadcast_to(np.asarray(rival, dtype=float), values.shape)
            farthest = int(np.argmax(excess(rivals)))
            claim = replace(
                claim,
                rival=float(rivals[farthest]),
                rival_rejected=bool(excess(rivals).max() > 0),
            )
        agrees = bool((excess(targets) <= 0).all() and np.isfinite(tolerances).all())
        self._record(claim, agrees, source, applies, sizes)

    def limit(
        self,
        id: str,
        statement: str,
        derived: ArrayLike,
        simulated: Estimate | Iterable[Estimate],
        *,
        of: str,
        rival: ArrayLike,
        printed: str | None = None,
        source: str = "paper",
        applies: bool = True,
        **sizes: int | None,
    ) -> None:
        """:meth:`number` for a normal or exponential limit, with its allowance at n.

        ``of`` is ``"chance"`` for a probability, or ``"mse"`` for an nMSE or an
        efficiency. The limit is not tested below ``LEAST_N``.
        """
        n = check.whole("n", sizes.get("n", self.n), 1)
        self.number(
            id,
            statement,
            derived,
            simulated,
            printed=printed,
            bias=ALLOWANCES[check.one_of("of", of, list(ALLOWANCES))] / math.sqrt(n),
            rival=rival,
            source=source,
            applies=applies and n >= LEAST_N,
            **sizes,
        )

    def exceeds(
        self,
        id: str,
        statement: str,
        simulated: Estimate | Iterable[Estimate],
        bound: float = 0.0,
        *,
        source: str = "paper",
        applies: bool = True,
        **sizes: int | None,
    ) -> None:
        """Simulation must lie over five standard errors above ``bound``.

        It fails as far below, and is inconclusive between the two. Of several
        estimates, the least convincing is recorded.
        """
        least = min(
            _listed(simulated), key=lambda each: each.value - STANDARD_ERRORS * each.se
        )
        margin = float(least.value - bound)
        tolerance = float(STANDARD_ERRORS * least.se)
        claim = Claim(
            id,
            statement,
            "inequality",
            derived=float(bound),
            simulated=float(least.value),
            se=float(least.se),
            tolerance=tolerance,
        )
        undecided = abs(margin) <= tolerance
        self._record(
            claim, margin > tolerance, source, applies and not undecided, sizes
        )

    def identity(
        self,
        id: str,
        statement: str,
        left: ArrayLike,
        right: ArrayLike,
        *,
        tolerance: float = 1e-9,
        source: str = "paper",
        applies: bool = True,
        **sizes: int | None,
    ) -> None:
        """Two arrays must agree: relatively, or absolutely where they are under 1."""
        one = np.asarray(left, dtype=float)
        other = np.asarray(right, dtype=float)
        error = float(np.max(np.abs(one - other) / np.maximum(np.abs(other), 1)))
        claim = Claim(
            id,
            statement,
            "identity",
            derived=0.0,
            simulated=error if math.isfinite(error) else None,
            tolerance=tolerance,
        )
        sizes = {"replicates": None} | sizes
        self._record(claim, error < tolerance, source, applies, sizes)

    def holds(
        self,
        id: str,
        statement: str,
        condition: ArrayLike,
        *,
        simulated: Estimate | None = None,
        printed: str | None = None,
        source: str = "paper",
        applies: bool = True,
        **sizes: int | None,
    ) -> None:
        """A computed condition must be true, such as algebra checked by sympy.

        ``simulated`` is a number that the statement names.
        """
        claim = Claim(id, statement, "condition", printed=printed)
        if simulated is not None:
            claim = replace(
                claim, simulated=float(simulated.value), se=float(simulated.se)
            )
        true = bool(np.size(condition) and np.all(condition))
        self._record(claim, true, source, applies, sizes)

    def show(self) -> None:
        """Show the table. The full numbers travel in the output's metadata."""
        records = [asdict(claim) for claim in self.recorded.values()]
        table = pd.DataFrame([cells(record) for record in records])
        bundle = {
            "text/html": table.to_html(index=False, border=0, classes="claims"),
            "text/plain": table.to_string(index=False),
        }
        display(bundle, raw=True, metadata={"cvlib": {"claims": records}})

    def require(self) -> None:
        """Raise if any claim failed."""
        claims = self.recorded.values()
        if failed := [claim.id for claim in claims if claim.verdict == "failed"]:
            raise AssertionError(f"claims failed: {', '.join(failed)}")
