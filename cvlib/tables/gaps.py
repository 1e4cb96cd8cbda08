"""Missing values: the rows to drop for them, or a message that counts them."""

import pandas as pd

from .kinds import Column

MOST_NAMED = 8


def _gaps(columns: list[Column]) -> str:
    """The missing values, counted by column."""
    lacking = sorted(columns, key=lambda column: -column.missing.sum())
    lacking = [column for column in lacking if column.missing.any()]
    parts = []
    for column in lacking[:MOST_NAMED]:
        first = column.cells[column.missing].head(1)
        shown = "empty" if first.hasnans else f"'{first.iloc[0]}'"
        parts.append(
            f"{column.missing.sum():,} in {column.name!r} (line {first.index[0]} is "
            f"{shown})"
        )
    more = len(lacking) - MOST_NAMED
    return ", ".join(parts) + (f", and some in {more} more columns" if more > 0 else "")


def incomplete(columns: list[Column], drop: bool) -> dict[str, list[int]]:
    """The lines to drop, by the first column that they lack. Raises if they may not."""
    lines = columns[0].cells.index
    dropped = {}
    is_dropped = pd.Series(False, lines)
    for column in columns:
        if (is_new := column.missing & ~is_dropped).any():
            dropped[column.name] = lines[is_new].tolist()
            is_dropped |= is_new
    if dropped and not drop:
        raise ValueError(
            f"missing values: {_gaps(columns)}. Fill them in, leave such a column out "
            "with exclude, or drop those rows with missing='drop'"
        )
    if is_dropped.sum() * 2 > len(lines):
        raise ValueError(
            f"{is_dropped.sum():,} of {len(lines):,} rows have missing values: "
            f"{_gaps(columns)}. Fill them in, or exclude some of those columns"
        )
    return dropped
