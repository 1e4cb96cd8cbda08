"""Claims as readers see them, in a notebook, in the terminal and in the book."""

from collections import Counter
from typing import Any

from ..simulation.estimate import Estimate

Record = dict[str, Any]


def cells(claim: Record) -> dict[str, str]:
    """One claim as a row of text. Round-off is never shown, because it differs between processors."""
    derived, simulated, verdict = "", "", claim["verdict"]
    if claim["se"] is not None:
        simulated = repr(Estimate(claim["simulated"], claim["se"]))
    if claim["kind"] == "number":
        derived = f"{round(claim['derived'], 12):z.6g}"
    elif claim["kind"] == "identity":
        small = claim["simulated"] is not None and claim["simulated"] < claim["tolerance"]
        derived, simulated = "identity", f"error {'<' if small else '>'} {claim['tolerance']:g}"
    elif verdict != "inconclusive":
        derived = "false" if verdict == "failed" else "true"
    if verdict == "corrected" and claim["printed_rejected"] is not None:
        verdict += (
            " (simulation rejects the print)" if claim["printed_rejected"] else " (by derivation alone)"
        )
    row = {"id": claim["id"], "claim": claim["statement"], "printed": claim["printed"] or ""}
    return row | {"derived": derived, "simulated": simulated, "verdict": verdict}


def tally(claims: list[Record]) -> str:
    """How many claims had each verdict."""
    counts = Counter(claim["verdict"] for claim in claims)
    verdicts = ["reproduced", "corrected", "new", "inconclusive", "failed"]
    return f"{len(claims)} claims: " + ", ".join(f"{counts[verdict]} {verdict}" for verdict in verdicts)


def as_text(claims: list[Record]) -> str:
    """The scorecard, grouped by notebook."""
    columns = ["id", "printed", "derived", "simulated", "verdict"]
    rows = [{name: name for name in columns}, *map(cells, claims)]
    widths = {name: max(len(row[name]) for row in rows) for name in columns}
    header, *body = ("  ".join(row[name].ljust(widths[name]) for name in columns).rstrip() for row in rows)
    lines, notebook = [f"  {header}"], None
    for claim, line in zip(claims, body, strict=True):
        if claim["notebook"] != notebook:
            lines.append(notebook := claim["notebook"])
        lines.append(f"  {line}")
    return "\n".join([*lines, "", tally(claims)])
