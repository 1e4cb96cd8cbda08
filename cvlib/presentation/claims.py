"""A notebook's claims, and the rule that turns each one's numbers into a verdict."""

import math
from dataclasses import asdict, dataclass, field
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from IPython.display import display

from .. import check
from ..simulation.estimate import Estimate
from .scorecard import cells

STANDARD_ERRORS = 5
_VERDICT_IF_TRUE = {"paper": "reproduced", "erratum": "corrected", "new": "new"}


@dataclass(frozen=True)
class Claim:
    """One result. For an identity, ``simulated`` is its largest error and ``derived`` is 0."""

    id: str
    statement: str
    kind: str
    verdict: str
    printed: str | None = None
    derived: float | None = None
    simulated: float | None = None
    se: float | None = None
    tolerance: float | None = None
    printed_rejected: bool | None = None
    n: int | None = None
    replicates: int | None = None
    seed: int | None = None


def rounds_to(value: float, printed: str) -> bool:
    """Whether a value rounds to a printed one, at the digits printed."""
    number = Decimal(printed.replace("−", "-"))
    return math.isfinite(value) and Decimal(value).quantize(number) == number


@dataclass
class Claims:
    """The claims of one notebook. Any claim may give its own ``n`` or ``replicates``.

    ``source`` says who makes a claim that has no printed number: the ``"paper"``, an ``"erratum"`` against
    it, or ``"new"``. Where ``applies`` is False (n too small, the wrong parity), it is inconclusive.
    """

    seed: int
    n: int | None = None
    replicates: int | None = None
    recorded: dict[str, Claim] = field(default_factory=dict)

    def _record(self, id: str, statement: str, true: bool, source: str, applies: bool, **rest: Any) -> None:
        verdict = _VERDICT_IF_TRUE[check.one_of("source", source, list(_VERDICT_IF_TRUE))]
        verdict = "inconclusive" if not applies else verdict if true else "failed"
        details: dict[str, Any] = {"n": self.n, "replicates": self.replicates, "seed": self.seed} | rest
        plain = {
            key: value.item() if isinstance(value, np.generic) else value for key, value in details.items()
        }
        self.recorded[id] = Claim(id, statement, verdict=verdict, **plain)

    def number(
        self, id: str, statement: str, derived: float, simulated: Estimate, *, printed: str | None = None,
        bias: float = 0.0, source: str = "paper", applies: bool = True, **sizes: int | None,
    ) -> None:  # fmt: skip
        """Simulation must be within 5 standard errors, plus the finite-n ``bias``, of the derived value."""
        tolerance, rejected = STANDARD_ERRORS * simulated.se + bias, None
        if printed is not None:
            source = "paper" if rounds_to(float(derived), printed) else "erratum"
            if source == "erratum" and applies:
                rejected = abs(simulated.value - float(printed.replace("−", "-"))) > tolerance
        self._record(
            id, statement, abs(simulated.value - derived) <= tolerance < math.inf, source, applies,
            kind="number", printed=printed, derived=float(derived), simulated=simulated.value,
            se=simulated.se, tolerance=tolerance, printed_rejected=rejected, **sizes,
        )  # fmt: skip

    def identity(
        self, id: str, statement: str, left: Any, right: Any, *, tolerance: float = 1e-9,
        source: str = "paper", applies: bool = True, **sizes: int | None,
    ) -> None:  # fmt: skip
        """Two arrays must agree everywhere: absolutely where ``right`` is under 1, and relatively above."""
        one, other = np.asarray(left, dtype=float), np.asarray(right, dtype=float)
        error = float(np.max(np.abs(one - other) / np.maximum(np.abs(other), 1)))
        self._record(
            id, statement, error < tolerance, source, applies, kind="identity", derived=0.0,
            simulated=error if math.isfinite(error) else None, tolerance=tolerance,
            **{"replicates": None} | sizes,
        )  # fmt: skip

    def holds(
        self, id: str, statement: str, condition: Any, *, simulated: Estimate | None = None,
        printed: str | None = None, source: str = "paper", applies: bool = True, **sizes: int | None,
    ) -> None:  # fmt: skip
        """A computed condition must be true: an inequality, a rate, or algebra checked by sympy."""
        evidence = {} if simulated is None else {"simulated": simulated.value, "se": simulated.se}
        true = bool(np.size(condition) and np.all(condition))
        self._record(
            id, statement, true, source, applies, kind="condition", printed=printed, **evidence, **sizes
        )

    def show(self) -> None:
        """Show the table. The numbers travel at full precision in the output's metadata."""
        records = [asdict(claim) for claim in self.recorded.values()]
        table = pd.DataFrame([cells(record) for record in records])
        bundle = {
            "text/html": table.to_html(index=False, border=0, classes="claims"),
            "text/plain": table.to_string(index=False),
        }
        display(bundle, raw=True, metadata={"cvlib": {"claims": records}})

    def require(self) -> None:
        """Raise if any claim failed."""
        if failed := [claim.id for claim in self.recorded.values() if claim.verdict == "failed"]:
            raise AssertionError(f"claims failed: {', '.join(failed)}")
