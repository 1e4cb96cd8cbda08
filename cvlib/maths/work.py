"""Long work: spread over the cores, under a progress bar."""

import itertools
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext
from functools import cache
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

T = TypeVar("T")

# Work is counted in array values handled, at some nanoseconds each. It is not measured with a clock,
# because a notebook's output must not depend on the machine.
WORTH_THREADS = 4e5
WORTH_A_BAR = 5e8
WORK_OF_A_REFIT = 1e5

# Until glibc has freed one large array, it hands each block's temporaries back to the system, and every
# block pays for fresh pages. This one is never touched, so it costs nothing.
np.empty(4_000_000)

_blas = cache(lambda: ThreadpoolController().select(user_api="blas"))
_blas_is_held = threading.Lock()
_pool = cache(ThreadPoolExecutor)  # starting threads would take a tenth of a medium-sized job
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def progress(steps: Iterable[T], total: int, work: float, title: str) -> Iterable[T]:
    """The steps, under a bar if the work is long. Plain text serves both terminals and JupyterLab."""
    if work < WORTH_A_BAR or total == 1:
        return steps
    bar: Iterable[T] = tqdm(steps, total=total, desc=title, leave=False)
    return bar


@contextmanager
def cores_from_blas() -> Iterator[int]:
    """Hold BLAS to one thread, and give the number that it had. On small blocks, ours do better."""
    if not _blas_is_held.acquire(blocking=False):
        yield 1
        return
    try:
        cores = min((library["num_threads"] for library in _blas().info()), default=os.cpu_count() or 1)
        with _blas().limit(limits=1):
            yield cores
    finally:
        _blas_is_held.release()


def each(compute: Callable[[Any], T], steps: Sequence[Any], work: float, threads: bool = True) -> Iterator[T]:
    """``compute(step)`` for each step, in order."""
    if not threads or work < WORTH_THREADS or len(steps) == 1:
        yield from progress(map(compute, steps), len(steps), work, "cross-validating")
        return
    with cores_from_blas() as cores:
        length = max(1, min(len(steps) // (2 * cores), int(len(steps) * 4e6 / work)))
        runs = (steps[start : start + length] for start in range(0, len(steps), length))
        results: Any = (_pool(cores).map if cores > 1 else map)(lambda run: list(map(compute, run)), runs)
        with closing(results) if cores > 1 else nullcontext():  # after Ctrl-C, the rest must not run on
            yield from progress(itertools.chain.from_iterable(results), len(steps), work, "cross-validating")
