"""Long work: spread by joblib over threads or a cluster, under a progress bar.

Work is counted in array values handled, at some nanoseconds each. It is not measured
with a clock, because a notebook's output must not depend on the machine.
"""

import itertools
import math
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import joblib
import numpy as np
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

Step = TypeVar("Step")
Result = TypeVar("Result")

SCHEDULER_VARIABLE = "CVLIB_SCHEDULER"
CACHED_VALUES = 2**16  # an array of this many floats stays in a core's own cache
BLOCK_VALUES = 4 * CACHED_VALUES  # measured: on fewer, threads wait for one another
WORTH_THREADS = 1e7  # joblib polls every 10 ms, so shorter work gains nothing
WORK_OF_A_THREAD = 2e6  # a task, for which joblib spends a third of a millisecond
WORTH_A_BAR = 5e8  # a few seconds
WORK_OF_A_REFIT = 1e5  # scikit-learn's checks alone take about a millisecond
WORK_A_SECOND = 1e8
MOST_LOGGED_UPDATES = 20

_blas_is_held = threading.Lock()


@dataclass(frozen=True)
class Effort:
    """How a caller wants long work done."""

    n_jobs: int | None = -1
    quiet: bool = False  # inner loops show no bar of their own


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def progress(
    title: str, total: int, unit: str, shown: bool
) -> Iterator[Callable[[int], object]]:
    """A function that advances a bar. Plain text serves terminals and JupyterLab."""
    if not shown:
        yield lambda count: None
        return
    options: dict[str, float] = {}
    if not (sys.stderr and sys.stderr.isatty()):  # a log keeps every update
        options = {"miniters": total / MOST_LOGGED_UPDATES, "maxinterval": math.inf}
    with tqdm(desc=title, total=total, unit=unit, leave=False, **options) as bar:
        yield bar.update


@cache
def _blas_by_thread() -> ThreadpoolController:
    """MKL and OpenMP builds keep a limit for each thread, not one for the process."""
    return _blas().select(threading_layer=["openmp", "intel", "gnu", "tbb"])


def one_blas_thread() -> AbstractContextManager[object]:
    """For use inside a worker, under :func:`cores_from_blas`."""
    limit: AbstractContextManager[object] = _blas_by_thread().limit(limits=1)
    return limit


@contextmanager
def cores_from_blas() -> Iterator[int]:
    """Hold BLAS to one thread, and give the number that it had."""
    if not _blas_is_held.acquire(blocking=False):
        yield 1
        return
    try:
        counts = [library.num_threads for library in _blas().lib_controllers]
        with _blas().limit(limits=1):
            yield min(counts, default=joblib.cpu_count())
    finally:
        _blas_is_held.release()


@cache
def _reuse_freed_memory() -> None:
    """Until glibc has freed one large array, it hands each block's temporaries back to
    the system, and the next block pays for fresh pages. That triples the time of
    leave-two-out. This array is never touched, so it costs nothing."""
    np.empty(15 * BLOCK_VALUES)  # glibc learns from arrays of up to 32 MB


def in_threads(
    compute: Callable[[Step], Result], steps: Iterable[Step], work: float, each: float
) -> Iterator[Result]:
    """``compute(step)`` for each step, in order, on threads if the work is long.

    On blocks that fit the cache, a thread a block does better than BLAS's own threads.

    :param each: The work of one step.
    """
    if work > CACHED_VALUES:
        _reuse_freed_memory()
    if work < WORTH_THREADS:
        yield from map(compute, steps)
        return

    def task(run: list[Step]) -> list[Result]:
        with one_blas_thread():
            return [compute(step) for step in run]

    tasks = map(joblib.delayed(task), in_runs(steps, int(WORK_OF_A_THREAD / each)))
    with cores_from_blas() as cores:
        parallel = joblib.Parallel(cores, require="sharedmem", return_as="generator")
        yield from itertools.chain.from_iterable(parallel(tasks))


def in_runs(steps: Iterable[Step], length: int) -> Iterator[list[Step]]:
    """The steps, so many at a time, and at least one."""
    remaining = iter(steps)
    while run := list(itertools.islice(remaining, max(length, 1))):
        yield run


@cache
def connect(address: str) -> Any:
    """A Dask client with at least one worker, or a clear error within seconds."""
    try:
        from distributed import Client
    except ImportError:
        raise ValueError(
            "a scheduler needs Dask: install this package with its [dask] extra"
        ) from None
    try:
        client = Client(address, timeout=4)
    except (OSError, ValueError) as error:
        raise ValueError(
            f"cannot reach a Dask scheduler at {address}: {error}"
        ) from None
    try:
        client.wait_for_workers(1, timeout=5)
    except TimeoutError:
        raise ValueError(f"the Dask scheduler at {address} has no workers") from None
    return client


def on_the_cluster() -> AbstractContextManager[object]:
    """Send joblib's work to the scheduler that the runner names, if it names one."""
    address = os.environ.get(SCHEDULER_VARIABLE)
    if not address:
        return nullcontext()
    config: AbstractContextManager[object]
    config = joblib.parallel_config(backend="dask", client=connect(address))
    return config
