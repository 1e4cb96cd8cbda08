"""A progress bar for long work."""

from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")

# Work is counted in array values handled, at some nanoseconds each. It is not measured with a clock,
# because a notebook's output must not depend on the machine.
LONG_WORK = 5e8
WORK_OF_A_REFIT = 1e5


def progress(steps: Iterable[T], total: int, work: float, title: str) -> Iterable[T]:
    """The steps, under a bar if the work is long. Plain text serves both terminals and JupyterLab."""
    if work < LONG_WORK:
        return steps
    bar: Iterable[T] = tqdm(steps, total=total, desc=title, leave=False)
    return bar
