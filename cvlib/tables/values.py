"""From the columns in use to their values, with one decimal mark for the file."""

import unicodedata

import numpy as np
import pandas as pd

from . import dates
from .kinds import Column, Kind

LONGEST_CODE = 2  # in so few letters, case may be the whole difference: Aa and aa


def marks_shown(columns: list[Column]) -> set[str]:
    """The decimal marks of those columns of numbers that have just one reading."""
    numbers = [column for column in columns if column.kind is Kind.NUMBER]
    return {
        mark for each in numbers if len(each.readings) == 1 for mark in each.readings
    }


def _numbers(column: Column, marks: set[str], separator: str) -> pd.Series:
    """A value such as 1,234 is settled by the other columns, or refused."""
    readings = column.readings
    possible = [mark for mark in readings if mark in marks] or list(readings)
    if len(possible) == 2 and (differ := readings["."] != readings[","]).any():
        has_comma = "," in str(column.distinct[int(differ.argmax())])
        # Commas between cells, or a workbook's own text, go with a decimal point.
        if marks or has_comma or separator not in (",", ""):
            column.fail(
                differ,
                "ambiguous, as the mark may be a decimal or a thousands separator. "
                "Save the numbers without thousands separators, or as xlsx",
            )
    return column.by_row(readings[possible[0]])


def _categories(column: Column, notes: list[str]) -> pd.Series:
    """The column as text, with spellings that differ only in case made one."""
    counts = np.bincount(column.codes[~column.missing])
    texts = [str(cell) for cell in column.distinct]
    usual: dict[str, str] = {}
    merged = {}
    for at in np.argsort(-counts, kind="stable"):
        key = unicodedata.normalize("NFKC", texts[at]).casefold().rstrip(".")
        spelling = usual.setdefault(key, texts[at])
        if spelling != texts[at] and len(key) <= LONGEST_CODE and key != "no":
            column.fail(
                np.arange(len(texts)) == at,
                f"ambiguous beside {spelling!r}. Spell them alike, or make them "
                "clearly different",
            )
        if spelling != texts[at]:
            merged[texts[at]] = spelling
    if merged:
        variant, spelling = next(iter(merged.items()))
        notes.append(
            f"column {column.name!r} has spellings that are taken as one category, "
            f"such as {variant!r} and {spelling!r}"
        )
    return column.by_row([merged.get(text, text) for text in texts])


def values_of(
    column: Column, marks: set[str], separator: str, notes: list[str]
) -> pd.Series:
    """Numbers or text, by line; NaN where missing."""
    if column.fault:
        column.fail(*column.fault)
    unit = column.unit
    if column.kind is Kind.DATE:
        try:
            moments, unit = dates.as_numbers(list(column.distinct))
        except ValueError as error:
            raise ValueError(f"column {column.name!r} {error}") from None
        if np.isnan(moments).any():
            column.fail(np.isnan(moments), "not a full date or time")
        values = column.by_row(moments)
    elif column.readings:
        values = _numbers(column, marks, separator)
    else:
        return _categories(column, notes)
    if unit:
        notes.append(f"column {column.name!r} is read as numbers, in {unit}")
    return values
