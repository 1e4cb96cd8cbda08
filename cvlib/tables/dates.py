"""Dates, times and durations: known by their type or shape, and read by pandas."""

import datetime
import re
import warnings

import numpy as np
import pandas as pd

from ..inputs.arrays import Floats
from .numbers import is_day_and_month

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_CLOCK = r"-?\d+:[0-5]\d(?::[0-5]\d(?:\.\d+)?)?(?: ?[ap]\.?m\.?)?"
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)[-/.](?:\d\d){1,2}\b")
_TIME = re.compile(_CLOCK, re.IGNORECASE)
_DATE = re.compile(
    rf"(?:[a-z]+day,? )?(?:{_YEAR_LAST.pattern}|\d{{4}}[-/.]\d\d?[-/.]\d\d?"
    rf"|[12]\d{{3}}(?:[-/](?:0\d|1[012])|[- ]?Q[1-4])|\d\d?/[12]\d{{3}}"
    rf"|(?:\d\d?\.?[- /]?)?{_MONTH}[- /]?(?:\d\d?,? )?\d{{2,4}})"
    rf"(?:[T ,]+{_CLOCK}.*)?",
    re.IGNORECASE,
)
MONTHS = 12


def is_date_or_time(cell: object) -> bool:
    if isinstance(cell, str):
        return bool(_DATE.fullmatch(cell)) or _is_time(cell) or is_day_and_month(cell)
    return isinstance(cell, datetime.date | datetime.time | datetime.timedelta)


def _is_time(cell: object) -> bool:
    is_typed = isinstance(cell, datetime.time | datetime.timedelta)
    return is_typed or (isinstance(cell, str) and bool(_TIME.fullmatch(cell)))


def _hours(cell: object) -> float:
    text = str(cell)
    if text.casefold().rstrip(".").endswith("m"):  # a.m. or p.m.
        text = str(pd.to_datetime(text, errors="coerce"))[-len("00:00:00") :]
    if text.count(":") == 1:
        text += ":00"
    span = cell if isinstance(cell, datetime.timedelta) else text
    return float(pd.to_timedelta(span, errors="coerce") / pd.Timedelta(hours=1))


def _is_day_first(texts: list[str]) -> bool:
    """The order of day and month, from the dates that can be read in one way only."""
    found = [match for text in texts if (match := _YEAR_LAST.match(text))]
    day_first = [each[0] for each in found if int(each[1]) > MONTHS or each[2] == "."]
    month_first = [each[0] for each in found if int(each[3]) > MONTHS]
    unsure = [each[0] for each in found if int(each[1]) != int(each[3])]
    if unsure and bool(day_first) == bool(month_first):
        raise ValueError(
            f"has '{unsure[0]}', but its dates do not show one order of day and month. "
            "Write them as 2024-01-31"
        )
    return bool(day_first)


def as_numbers(cells: list[object]) -> tuple[Floats, str]:
    """The cells as numbers, NaN where they cannot be read; and the unit."""
    if sum(map(_is_time, cells)) * 2 > len(cells):
        return np.array([_hours(cell) for cell in cells]), "hours"
    texts = [str(cell) if is_date_or_time(cell) else "" for cell in cells]
    texts = ["" if is_day_and_month(text) else text for text in texts]  # it has no year
    day_first = _is_day_first(texts)
    days = np.empty(len(texts))
    is_year_last = np.array([bool(_YEAR_LAST.match(text)) for text in texts])
    for chosen, order in [(is_year_last, day_first), (~is_year_last, False)]:
        with warnings.catch_warnings(action="ignore"):
            moments = pd.to_datetime(
                np.array(texts, dtype=object)[chosen],
                format="mixed",
                dayfirst=order,
                utc=True,
                errors="coerce",
            )
        days[chosen] = (moments - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)
    return days, "days since 1970"
