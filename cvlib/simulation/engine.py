"""The one simulator: draw errors a cache-sized block at a time, and keep only a statistic of each sample."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import joblib
import numpy as np
import pandas as pd
from scipy import stats

from .. import check
from ..maths.data import Array
from ..maths.limits import check_distribution
from ..maths.work import cores_from_blas, progress

Statistic = Callable[[Array], Mapping[str, Any]]

SCHEDULER_VARIABLE = "CVLIB_SCHEDULER"
BLOCK = 2**18  # values drawn from one seed: changing it changes every simulated number
WORK_OF_A_TASK = 2**20  # enough to hide joblib's overhead, and little enough to stop promptly
MOST_N = 10**8
MOST_REPLICATES = 10**8


def is_normal(distribution: Any) -> bool:
    return type(distribution.dist) is type(stats.norm)


def _sampler(distribution: Any) -> Callable[[np.random.Generator, tuple[int, int]], Array]:
    if not is_normal(distribution):
        return lambda rng, shape: np.asarray(distribution.rvs(size=shape, random_state=rng), dtype=float)
    mean, sigma = distribution.mean(), distribution.std()
    if (mean, sigma) == (0, 1):
        return lambda rng, shape: rng.standard_normal(shape)
    return lambda rng, shape: rng.normal(mean, sigma, shape)


def _task(statistic: Statistic, draw: Any, n: int, entropy: list[int], rows: range) -> dict[str, Array]:
    """The statistic for a run of replicates. Seeds belong to blocks, so tasks never change a draw."""
    height, parts = max(1, BLOCK // n), []
    for block in range(rows.start // height, (rows.stop - 1) // height + 1):
        rng = np.random.Generator(np.random.SFC64(np.random.SeedSequence(entropy, spawn_key=(block,))))
        errors = draw(rng, (height, n))[max(rows.start - block * height, 0) : rows.stop - block * height]
        columns = statistic(errors)
        if not hasattr(columns, "items"):
            raise TypeError(f"statistic must return a dict of named columns, not {type(columns).__name__}")
        # Copy, because a view would keep its whole block alive.
        parts.append({name: np.array(column) for name, column in columns.items()})
        for name, column in parts[-1].items():
            if column.shape != (len(errors),):
                raise ValueError(
                    f"statistic must give one value a replicate, but {name!r} has shape {column.shape} "
                    f"for a block of shape {errors.shape}"
                )
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


@cache
def connect(address: str) -> Any:
    """A Dask client with at least one worker, or a clear error within seconds."""
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("a scheduler needs Dask: install this package with its [dask] extra") from None
    try:
        client = Client(address, timeout=4)
    except (OSError, ValueError) as error:
        raise ValueError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    try:
        client.wait_for_workers(1, timeout=5)
    except TimeoutError:
        raise ValueError(f"the Dask scheduler at {address} has no workers") from None
    return client


@contextmanager
def _workers() -> Iterator[None]:
    with ExitStack() as stack:
        stack.enter_context(cores_from_blas())  # its last bits depend on its number of threads
        if address := os.environ.get(SCHEDULER_VARIABLE):
            stack.enter_context(joblib.parallel_config(backend="dask", client=connect(address)))
        yield


def run(
    statistic: Statistic, distribution: Any, n: int, replicates: int, rng: Any, n_jobs: int, cost: float = 1
) -> pd.DataFrame:
    """:func:`simulate`, for a statistic that does ``cost`` units of work on each value."""
    n, replicates = check.whole("n", n, 1, MOST_N), check.whole("replicates", replicates, 2, MOST_REPLICATES)
    draw = _sampler(check_distribution(distribution))
    entropy = np.random.default_rng(rng).integers(2**32, size=4).tolist()
    step, height = max(1, int(WORK_OF_A_TASK / (n * cost))), max(1, BLOCK // n)
    step -= step % height if step > height else 0
    starts = range(0, replicates, step)
    tasks = (
        joblib.delayed(_task)(statistic, draw, n, entropy, range(start, min(start + step, replicates)))
        for start in starts
    )
    columns: dict[str, Array] = {}
    with _workers():
        parallel = joblib.Parallel(n_jobs, prefer="threads", return_as="generator", batch_size=1)
        parts = progress(parallel(tasks), len(starts), replicates * n * cost, "simulating")
        for part, start in zip(parts, starts, strict=True):
            columns = columns or {name: np.empty(replicates, values.dtype) for name, values in part.items()}
            for name, column in columns.items():
                columns[name] = column.astype(np.result_type(column, part[name]), copy=False)
                columns[name][start : start + step] = part[name]
    return pd.DataFrame(columns, copy=False)


def simulate(
    statistic: Statistic, distribution: Any, n: int, *, replicates: int, rng: Any = None, n_jobs: int = -1
) -> pd.DataFrame:
    """Draw ``replicates`` samples of ``n`` errors, and return a table with a row for each.

    :param statistic: Maps a (block, n) array of errors to a dict of named columns, each of length block.
    :param distribution: A frozen ``scipy.stats`` distribution.
    :param rng: A seed, a list of integers or a Generator. A seed gives the same table on any workers.
    :param n_jobs: The number of threads, as in joblib.
    """
    return run(statistic, distribution, n, replicates, rng, n_jobs)
