"""Numbers and lists as they are written in a paper."""

import math
from collections.abc import Sequence

MOST_NAMED = 5
MOST_DECIMALS = 8  # past this many, either way, a power of ten is easier to read


def rounded(value: float, uncertainty: float) -> str:
    """A value to the second significant digit of its uncertainty."""
    if math.isnan(value):
        return ""
    if not 0 < uncertainty < math.inf or not math.isfinite(value):
        return f"{value:z.3g}".replace("-", "−")
    decimals = 1 - math.floor(math.log10(uncertainty))
    value = round(value, decimals)
    if abs(decimals) <= MOST_DECIMALS or not value:
        text = f"{value:z,.{min(max(decimals, 0), MOST_DECIMALS)}f}"
    else:
        digits = max(math.floor(math.log10(abs(value))) + decimals, 0)
        text = f"{value:.{digits}e}"
    return text.replace("-", "−")


def number(value: float) -> str:
    """Three digits, for a figure that has no interval."""
    return rounded(value, abs(value) / 10)


def with_limits(value: float, low: float, high: float) -> tuple[str, str]:
    """The value, and "low to high" if there are limits, rounded to the nearer one."""
    if math.isnan(low):
        return number(value), ""
    width = min(value - low, high - value) or high - low
    return rounded(value, width), f"{rounded(low, width)} to {rounded(high, width)}"


def listed(names: Sequence[object], last: str = "and") -> str:
    """The first few names, as in "a, b and 7 others"."""
    words = [str(name) for name in names[:MOST_NAMED]]
    if len(names) > MOST_NAMED:
        words[-1] = f"{len(names) - MOST_NAMED + 1} others"
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else words[0]
