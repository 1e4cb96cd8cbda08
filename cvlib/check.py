"""Checks of single arguments, for the functions and the notebooks' parameter cells.

papermill passes ``1e4`` as a float and ``[1, 2]`` as text, so each check converts too.
"""

import csv
import difflib
import math
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any, TypeVar

T = TypeVar("T")


def _float(value: Any) -> float:
    try:
        return math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError):
        return math.nan


def _bounds(least: float, most: float) -> str:
    if most < math.inf:
        return f" from {least:,} to {most:,}"
    return f" of at least {least:,}" if least > -math.inf else ""


def real(
    name: str, value: object, least: float = -math.inf, most: float = math.inf
) -> float:
    """A finite number in a closed range."""
    number = _float(value)
    if not (math.isfinite(number) and least <= number <= most):
        raise ValueError(
            f"{name} must be a finite number{_bounds(least, most)}, not {value!r}"
        )
    return number


def whole(name: str, value: object, least: int = 0, most: float = math.inf) -> int:
    """A whole number in a closed range."""
    number = _float(value)
    if not (number.is_integer() and least <= number <= most):
        raise ValueError(
            f"{name} must be a whole number{_bounds(least, most)}, not {value!r}"
        )
    if isinstance(value, Integral | str) and str(value).isdecimal():
        return int(str(value))  # a float would round a seed above 2⁵³
    return int(number)


def items(value: object) -> list[Any]:
    """A list: from a list, one value, or text such as ``[1, 2]`` or ``a,b``."""
    if isinstance(value, str):
        inner = value.strip()
        if inner.startswith("[") and inner.endswith("]"):
            inner = inner[1:-1]
        cells = next(csv.reader([inner], skipinitialspace=True))
        return [cell.strip().strip("'") for cell in cells if cell.strip()]
    return list(value) if isinstance(value, Iterable) else [value]


def wholes(
    name: str, value: object, least: int = 0, most: float = math.inf, *, fewest: int = 1
) -> list[int]:
    """An increasing list of at least ``fewest`` different whole numbers."""
    each = f"each of {name}"
    numbers = sorted({whole(each, item, least, most) for item in items(value)})
    if len(numbers) < fewest:
        raise ValueError(
            f"{name} must hold at least {fewest} different values, not {value!r}"
        )
    return numbers


def one_of(name: str, value: T, options: Sequence[T]) -> T:
    """One of a few allowed values."""
    if value not in options:
        raise ValueError(
            f"{name} must be {' or '.join(map(repr, options))}, not {value!r}"
        )
    return value


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to add to an error, if a known name is close; otherwise nothing."""
    close = difflib.get_close_matches(name, list(known), 1)
    return f" Did you mean {close[0]!r}?" if close else ""
