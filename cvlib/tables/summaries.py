"""A row of totals or averages at the foot of a table is no observation."""

import re

import numpy as np
import pandas as pd

_SUMMARY = re.compile(
    r"(?i)(grand |sub)?total|sum(me)?\b|average|avg\b|mean\b|median\b"
)
SUMMARY_ROWS = 3  # how far from the end to look for one
SUMS_AGREE = 1e-3  # the cells, or their total, may have been rounded
AVERAGES_AGREE = 1e-2
LEAST_SUMMED = 6  # cells, below which an unlabelled sum could be chance


def refuse_summaries(body: pd.DataFrame, numbers: pd.DataFrame) -> None:
    """Raise if one of the last rows is a total or an average of the rows above it."""
    for at in range(max(len(body) - SUMMARY_ROWS, 2), len(body)):
        last = numbers.iloc[at].dropna()
        above = numbers.iloc[:at][last.index]
        is_sum = np.isclose(last, above.sum(), rtol=SUMS_AGREE, atol=0)
        labels = [
            cell
            for column, cell in body.iloc[at].items()
            if isinstance(cell, str)
            and _SUMMARY.match(cell.strip())
            and (body[column] == cell).sum() == 1
        ]
        if labels:
            centres = [above.mean(), above.median()]
            is_centre = np.isclose(last, centres, rtol=AVERAGES_AGREE, atol=0)
            is_summary = is_sum.any() or is_centre.any()
        else:
            is_summary = (
                is_sum.all()
                and above.size >= LEAST_SUMMED
                and (last.abs() > above.abs().max()).any()
            )
        if is_summary:
            raise ValueError(
                f"line {body.index[at]} looks like a total or an average of the other "
                "rows; delete it"
            )
