"""Give each column one kind, once: number, category, date, identifier or empty."""

import re
from collections import Counter
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NoReturn

import numpy as np
import pandas as pd
from openpyxl.cell.cell import ERROR_CODES

from ..inputs.arrays import Flags, Floats, Indices
from . import dates, numbers
from .header import tidy
from .workbook import UNSTORED

MISSING = {"na", "n/a", "n.a.", "nan", "null", "<na>", "?", "-", "--", "–", "—", "."}
MISSING |= {UNSTORED, *(code.casefold() for code in ERROR_CODES)}
DITTO = {'"', "''", "〃", "”", "“", "ditto"}
TRUTH = {"true": 1, "false": 0}
FEW_VALUES = 10  # so few, each repeated, are categories even if they look like measures
NEARLY_ALL = 0.9
LEAST_IDENTIFIED = 20  # rows, below which a count from 1 may well be a measurement
SAMPLED = 2000  # distinct values, evenly spaced, that tell dates or text from numbers
YEARS = range(1500, 2200)
_NAMES_AN_ID = re.compile(r"(?i:(^|[^a-z])(id|uuid|rownames?)($|[^a-z]))|[a-z](Id|ID)$")
_NAMES_A_COUNTER = re.compile(
    r"(?i)(^|[^a-z])(no|nr|number|index|row|obs|key|code|#)\.?$"
)
_NAMES_A_MEASURE = re.compile(
    r"(?i)year|month|week|day|hour|time|period|age|dose|^[txn]$"
)


class Kind(Enum):
    NUMBER = auto()
    CATEGORY = auto()
    DATE = auto()
    IDENTIFIER = auto()
    EMPTY = auto()


@dataclass
class Column:
    """A column's cells, as its distinct values. A missing one has the code −1."""

    name: str
    cells: pd.Series
    codes: Indices
    distinct: list[object] | Floats
    kind: Kind = Kind.CATEGORY
    readings: dict[str, Floats] = field(default_factory=dict)
    """The distinct values as numbers, under each decimal mark that fits them all."""
    unit: str = ""
    fault: tuple[Flags, str] | None = None
    """Distinct values that make the column unusable, and why."""

    @property
    def missing(self) -> Flags:
        return self.codes < 0

    def by_row(self, values: Floats | list[str]) -> pd.Series:
        """A value for each distinct cell, as one for each line."""
        by_row = pd.Series(values).array.take(self.codes, allow_fill=True)
        return pd.Series(by_row, self.cells.index, name=self.name)

    def fail(self, bad: Flags, cause: str) -> NoReturn:
        """Raise, naming the first line that has one of the ``bad`` distinct values."""
        at = np.isin(self.codes, np.flatnonzero(bad)).argmax()
        raise ValueError(
            f"column {self.name!r} has '{self.cells.iloc[at]}' on line "
            f"{self.cells.index[at]}: {cause}"
        )


def _are_whole(values: Floats) -> bool:
    return bool((values == np.floor(values)).all())


def _is_counter(name: str, values: Floats, rows: int) -> bool:
    """Whether whole numbers only name the rows."""
    if _NAMES_AN_ID.search(name):
        return True
    if len(values) < NEARLY_ALL * rows:
        return False
    is_years = int(values.min()) in YEARS and int(values.max()) in YEARS
    is_measure = is_years or _NAMES_A_MEASURE.search(name)
    is_run = rows >= LEAST_IDENTIFIED and np.ptp(values) * NEARLY_ALL < rows
    return bool(_NAMES_A_COUNTER.search(name) or (is_run and not is_measure))


def _as_numbers(column: Column, rows: int) -> bool:
    """Make it a number if its cells are, or a fault if most are. False if neither."""
    cells = list(column.distinct)
    if all(str(cell).casefold() in TRUTH for cell in cells):
        cells = [TRUTH[str(cell).casefold()] for cell in cells]
    bare, units = zip(*map(numbers.without_unit, cells), strict=True)
    parsed = {
        mark: np.array([numbers.parse(cell, mark) for cell in bare])
        for mark in numbers.MARKS
    }
    best = max(parsed.values(), key=lambda values: np.isfinite(values).sum())
    # "1 room" and "2 rooms" have one unit, and 0 needs none.
    stems = np.array([unit.removesuffix("s") or unit for unit in units])
    (usual, _), *_ = Counter(stems[best != 0].tolist() or [""]).most_common()
    is_word = ~np.isfinite(best)
    is_odd = is_word | ((stems != usual) & (best != 0))
    if not is_odd.any():
        column.unit = max(units, key=len)
        column.readings = {
            m: each for m, each in parsed.items() if np.isfinite(each).all()
        }
        return True
    counts = np.bincount(column.codes[~column.missing])
    are_many = len(cells) > min(FEW_VALUES, rows / 2)
    if not is_word.any() and are_many:
        column.fault = is_odd, "mixed units. Give the whole column in one"
    elif (are_many or not usual) and (
        counts[is_odd].sum() <= rows / 2 or is_odd.sum() < len(cells) / 2
    ):
        column.fault = is_odd, "not a number like the rest of the column"
    return column.fault is not None


def _decide(column: Column) -> Kind:
    rows = int((~column.missing).sum())
    distinct = column.distinct
    if not rows:
        return Kind.EMPTY
    if not column.readings:
        sample = list(distinct[:: 1 + len(distinct) // SAMPLED])
        if sum(map(dates.is_date_or_time, sample)) * 2 > len(sample):
            return Kind.DATE
        is_text = len(distinct) > SAMPLED and not any(map(numbers.has_one, sample))
        if is_text or not _as_numbers(column, rows):
            many = min(NEARLY_ALL * rows, max(rows / 2, LEAST_IDENTIFIED))
            return Kind.IDENTIFIER if len(distinct) > many else Kind.CATEGORY
    if column.fault:
        return Kind.IDENTIFIER if _NAMES_AN_ID.search(column.name) else Kind.NUMBER
    values = next(iter(column.readings.values()))
    is_whole = not column.unit and _are_whole(values)
    is_counter = is_whole and _is_counter(column.name, values, rows)
    return Kind.IDENTIFIER if is_counter else Kind.NUMBER


def _tidied(cell: object) -> object:
    """None for a missing value."""
    if not isinstance(cell, str):
        return cell
    text = tidy(cell)
    return None if not text or text.casefold() in MISSING else text


def read_column(name: str, cells: pd.Series, mark: str | None) -> Column:
    """Decide a column's kind. ``mark`` is given if pandas has read its decimals."""
    if pd.api.types.is_numeric_dtype(cells) and not np.isinf(cells).any():
        codes, distinct = np.arange(len(cells)), cells.to_numpy(dtype=float)
        if cells.hasnans or _are_whole(distinct):
            codes, distinct = pd.factorize(distinct)
        readings = dict.fromkeys(mark or numbers.MARKS, distinct)
        column = Column(name, cells, codes, distinct, readings=readings)
    else:
        codes, raw = pd.factorize(cells)
        tidied = np.array([*map(_tidied, raw.tolist()), None], dtype=object)
        recoded, distinct = pd.factorize(tidied)
        column = Column(name, cells, recoded[codes], list(distinct))
    column.kind = _decide(column)
    if not column.readings:
        is_ditto = np.array([str(cell).casefold() in DITTO for cell in column.distinct])
        if is_ditto.any():
            column.fault = is_ditto, "a ditto mark. Write the value in its place"
    return column
