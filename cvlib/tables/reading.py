"""From a file to the rows and columns in use, with the reason for each one left out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from os import PathLike
from pathlib import Path

import pandas as pd

from .cells import read_cells, refuse_strays
from .gaps import incomplete
from .header import Cells, find_column
from .kinds import Column, Kind, read_column
from .summaries import refuse_summaries
from .values import marks_shown, values_of

ASKED = "you left it out"
_UNSUITED = {
    Kind.DATE: "it holds dates or times",
    Kind.IDENTIFIER: "it identifies the rows",
    Kind.EMPTY: "it is empty",
}


@dataclass
class Reading:
    """What a file gave. Every table is indexed by line number."""

    response: pd.Series
    predictors: pd.DataFrame
    """Numbers, and categories as text."""
    extras: dict[str, pd.Series] = field(default_factory=dict)
    """The columns that were asked for apart, by the names that asked."""
    columns_left_out: dict[str, str] = field(default_factory=dict)
    """For each, the reason."""
    rows_left_out: dict[str, list[int]] = field(default_factory=dict)
    """The lines of the incomplete rows, by the first column that they lack."""
    notes: list[str] = field(default_factory=list)


def _reason_to_leave_out(column: Column, drop: bool) -> str | None:
    if not column.name:
        return "it has no header, so it is taken as row names"
    missing = int(column.missing.sum())
    if drop and column.kind is not Kind.EMPTY and missing * 2 > len(column.codes):
        return f"it is empty in {missing:,} of {len(column.codes):,} rows"
    return _UNSUITED.get(column.kind)


def _select(
    cells: Cells,
    response: str,
    predictors: Sequence[str] | None,
    exclude: Sequence[str],
    extras: Sequence[str],
    drop: bool,
) -> Reading:
    header, body = cells.header, cells.body

    @cache
    def column(at: int) -> Column:
        return read_column(header[at], body[at], cells.marks.get(at))

    target = find_column(response, header)
    apart = {name: find_column(name, header) for name in extras}
    excluded = {find_column(name, header) for name in exclude}
    asked = [find_column(name, header) for name in predictors or ()]
    if len({target, *asked}) <= len(asked) or target in {*excluded, *apart.values()}:
        raise ValueError(
            "predictors must not repeat a column, and the response can have no other "
            "use"
        )
    refuse_strays(cells, all_are_used=predictors is None)
    left_out = {}
    chosen = [at for at in asked if at not in excluded]
    for at, name in enumerate(header):
        is_padding = not name and body[at].isna().all()
        if is_padding or at in (target, *chosen, *apart.values()):
            continue
        if at in excluded or predictors is not None:
            left_out[name or f"column {at + 1}"] = ASKED
        elif reason := _reason_to_leave_out(column(at), drop):
            left_out[name or f"column {at + 1}"] = reason
        else:
            chosen.append(find_column(name, header))
    used = [column(at) for at in dict.fromkeys([target, *chosen, *apart.values()])]
    marks = marks_shown(used)
    if not marks and cells.separator == ",":  # where a point needs little evidence
        marks = marks_shown([column(at) for at in cells.marks]) & {"."}
    notes: list[str] = []
    values = [values_of(each, marks, cells.separator, notes) for each in used]
    table = pd.concat(values, axis=1)
    refuse_summaries(body, table.select_dtypes(float))
    rows_left_out = incomplete(used, drop)
    table = table.dropna()
    return Reading(
        table[header[target]],
        table[[header[at] for at in chosen]],
        {name: table[header[at]] for name, at in apart.items()},
        left_out,
        rows_left_out,
        notes,
    )


def read(
    path: str | PathLike[str],
    response: str,
    predictors: Sequence[str] | None = None,
    exclude: Sequence[str] = (),
    extras: Sequence[str] = (),
    drop: bool = False,
) -> Reading:
    """Read a file. Any error names it. With ``drop``, incomplete rows are left out."""
    file = Path(path).expanduser()
    if not file.is_file():
        raise FileNotFoundError(f"there is no file {str(path)!r}")
    try:
        cells = read_cells(file, response)
        return _select(cells, response, predictors, exclude, extras, drop)
    except ValueError as error:
        raise ValueError(f"{file.name}: {error}") from None
