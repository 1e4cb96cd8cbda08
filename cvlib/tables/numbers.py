"""Numbers as people write them: with either decimal mark, thousands, and a unit."""

import math
import re
from collections.abc import Iterable
from numbers import Real

# Each decimal mark, and the thousands mark that goes with it.
MARKS = {".": ",", ",": "."}
_SPACES = " '’\u00a0\u202f"
_CURRENCY = (
    r"(?:[A-Z]{1,2})?[$€£¥₹₩₽₺₪₫฿]|USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|NZD|INR|SEK|NOK|DKK|"
    r"PLN|CZK|BRL|MXN|ZAR|KRW|HKD|SGD|Rs\.?|kr\.?"
)
# Only a currency may come first, since "Group 2" and "Q3" are names.
_WITH_UNIT = re.compile(
    rf"(?P<sign>[-+−]?)(?P<before>{_CURRENCY})?\s?"
    rf"(?P<number>[-+−]?[.,]?\d(?:[\d.,{_SPACES}]*\d)?(?:[eE][-+]?\d+)?)"
    r"\s?(?P<after>(?:[^\d\s.,:+\-−/<>()][^\d]{0,11}[23]?)?)"
)
_ORDINAL = re.compile(r"\d+(st|nd|rd|th)")


def _pattern(mark: str) -> re.Pattern[str]:
    thousands = f"[{MARKS[mark]}{_SPACES}]"
    grouped = rf"[1-9]\d{{0,2}}(?:{thousands}\d\d)*(?:{thousands}\d{{3}})+"
    unsigned = rf"(?:{grouped}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+"
    return re.compile(rf"[-+−]?(?:{unsigned})(?:[eE][-+]?\d+)?")


_NUMBER = {mark: _pattern(mark) for mark in MARKS}
_PLAIN = {
    mark: str.maketrans({mark: ".", "−": "-"} | dict.fromkeys(other + _SPACES))
    for mark, other in MARKS.items()
}
_DAY_AND_MONTH = re.compile(r"0\d\.\d\d\.?")


def parse(cell: object, mark: str) -> float:
    """A cell as a number, or NaN. A cell that has a type is never parsed again."""
    if isinstance(cell, Real):
        return float(cell)
    if isinstance(cell, str) and _NUMBER[mark].fullmatch(cell):
        return float(cell.translate(_PLAIN[mark]))
    return math.nan


def is_day_and_month(cell: object) -> bool:
    """As 01.02, which no program writes for a number."""
    return isinstance(cell, str) and bool(_DAY_AND_MONTH.fullmatch(cell))


def mark_shown(cells: Iterable[str]) -> str | None:
    """The one decimal mark under which some of a column's cells are numbers, if any."""
    shown = set()
    for cell in map(str.strip, cells):
        if is_day_and_month(cell):
            return None
        fitting = [mark for mark in MARKS if _NUMBER[mark].fullmatch(cell)]
        shown.update(fitting if len(fitting) == 1 else [])
    return shown.pop() if len(shown) == 1 else None


def has_one(cell: object) -> bool:
    """Whether a cell is a number, with or without a unit."""
    bare, _ = without_unit(cell)
    return any(math.isfinite(parse(bare, mark)) for mark in MARKS)


def without_unit(cell: object) -> tuple[object, str]:
    """A cell's number, still as it is written; and its unit, or ""."""
    if not isinstance(cell, str) or _ORDINAL.fullmatch(cell):
        return cell, ""
    is_bracketed = cell.startswith("(") and cell.endswith(")")  # an accountant's minus
    found = _WITH_UNIT.fullmatch(cell[1:-1] if is_bracketed else cell)
    if not found:
        return cell, ""
    number = ("-" if is_bracketed else found["sign"]) + found["number"]
    return number, f"{found['before'] or ''} {found['after']}".strip()
