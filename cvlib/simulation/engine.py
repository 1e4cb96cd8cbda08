"""The one simulator: draw a block at a time, and keep a statistic of each sample."""

import itertools
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import joblib
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from .. import check
from ..inputs.arrays import Floats
from ..inputs.distributions import Distribution, Law, Sampler
from ..work import (
    WORTH_A_BAR,
    cores_from_blas,
    on_the_cluster,
    one_blas_thread,
    progress,
)

Statistic: TypeAlias = Callable[[Floats], Mapping[Any, ArrayLike]]
Columns: TypeAlias = dict[Any, NDArray[Any]]
Seed: TypeAlias = int | Sequence[int] | np.random.Generator | None

BLOCK = 2**18  # values drawn from one seed: changing it changes every simulated number
WORK_OF_A_TASK = 2**20  # hides joblib's overhead, and still stops promptly
MOST_N = 10**8
MOST_REPLICATES = 10**8
# A thread cannot be interrupted, so an unknown statistic is first timed on a few
# replicates, and then on more. If it is slow, it gets tasks of about this length.
SECONDS_A_TASK = 0.5
GROWTH = 8
SECONDS_WORTH_A_BAR = 20


@dataclass(frozen=True, eq=False)  # Dask hashes its tasks
class _Run:
    """A statistic and its draws. Seeds belong to blocks, so tasks change no draw."""

    statistic: Statistic
    draw: Sampler
    n: int
    entropy: list[int]

    @property
    def height(self) -> int:
        """The replicates in a block."""
        return max(1, BLOCK // self.n)

    def _columns(self, errors: Floats) -> Columns:
        given = self.statistic(errors)
        if not hasattr(given, "items"):
            raise TypeError(
                "statistic must return a dict of named columns, not "
                f"{type(given).__name__}"
            )
        # Copy, because a view would keep its whole block alive.
        columns = {name: np.array(column) for name, column in given.items()}
        for name, column in columns.items():
            if column.shape != (len(errors),):
                raise ValueError(
                    f"statistic must give one value a replicate, but {name!r} has "
                    f"shape {column.shape} for a block of shape {errors.shape}"
                )
        return columns

    def _block(self, number: int) -> Floats:
        seed = np.random.SeedSequence(self.entropy, spawn_key=[number])
        rng = np.random.Generator(np.random.SFC64(seed))
        return self.draw(rng, (self.height, self.n))

    def __call__(self, rows: range) -> Columns:
        parts = []
        first = rows.start - rows.start % self.height
        with one_blas_thread():  # its last bits depend on its number of threads
            for start in range(first, rows.stop, self.height):
                errors = self._block(start // self.height)
                wanted = slice(max(rows.start - start, 0), rows.stop - start)
                parts.append(self._columns(errors[wanted]))
        return {
            name: np.concatenate([part[name] for part in parts]) for name in parts[0]
        }


def _tasks(rows: range, step: int, height: int) -> list[range]:
    """The rows, cut at multiples of about ``step``: whole blocks, if it allows one."""
    if step > height:
        step -= step % height
    cuts = range(rows.start - rows.start % step + step, rows.stop, step)
    edges = [rows.start, *cuts, rows.stop]
    return list(itertools.starmap(range, itertools.pairwise(edges)))


def _store(columns: Columns, part: Columns, rows: range, replicates: int) -> None:
    """A column's type widens if a later part needs it to."""
    for name, values in part.items():
        column = columns.get(name, np.empty(replicates, values.dtype))
        columns[name] = column.astype(np.result_type(column, values), copy=False)
        columns[name][rows.start : rows.stop] = values


def _first_timed(run: _Run, replicates: int) -> tuple[dict[range, Columns], float]:
    """The first few replicates; and the seconds that one takes if long, else 0."""
    done: dict[range, Columns] = {}
    rows = range(2)
    before = float("inf")
    while rows.stop * 2 <= min(replicates, run.height):
        start = time.perf_counter()
        done[rows] = run(rows)
        seconds = time.perf_counter() - start
        # A time that does not grow with the rows is overhead, which small tasks repeat.
        if seconds > max(SECONDS_A_TASK, before * GROWTH / 2):
            return done, seconds / len(rows)
        before = seconds
        rows = range(rows.stop, rows.stop * GROWTH)
    return done, 0


def draws_of(
    statistic: Statistic,
    law: Law,
    n: int,
    replicates: int,
    rng: Seed,
    n_jobs: int | None,
    cost: float | None = None,
) -> pd.DataFrame:
    """:func:`simulate`. ``cost``, if known, is the statistic's work on each value."""
    n = check.whole("n", n, 1, MOST_N)
    replicates = check.whole("replicates", replicates, 2, MOST_REPLICATES)
    entropy = np.random.default_rng(rng).integers(2**32, size=4).tolist()
    run = _Run(statistic, law.sampler(), n, entropy)
    done, seconds = ({}, 0.0) if cost else _first_timed(run, replicates)
    work = n * (cost or 1)
    step = max(1, int(SECONDS_A_TASK / seconds if seconds else WORK_OF_A_TASK / work))
    tasks = _tasks(range(sum(map(len, done)), replicates), step, run.height)
    is_long = replicates * work > WORTH_A_BAR
    is_slow = replicates * seconds > SECONDS_WORTH_A_BAR
    columns: Columns = {}
    with (
        cores_from_blas(),
        on_the_cluster(),
        progress("simulating", replicates, "replicate", is_long or is_slow) as advance,
    ):
        parallel = joblib.Parallel(
            n_jobs, prefer="threads", return_as="generator", batch_size=1
        )
        parts = zip(tasks, parallel(map(joblib.delayed(run), tasks)), strict=True)
        for rows, part in itertools.chain(done.items(), parts):
            _store(columns, part, rows, replicates)
            advance(len(rows))
    return pd.DataFrame(columns, copy=False)


def simulate(
    statistic: Statistic,
    distribution: Distribution,
    n: int,
    *,
    replicates: int,
    rng: Seed = None,
    n_jobs: int | None = -1,
) -> pd.DataFrame:
    """Draw ``replicates`` samples of ``n`` errors, and compute a statistic of each.

    :param statistic: Maps a (block, n) array of errors to a dict of named columns, each
        of length block.
    :param distribution: A ``scipy.stats`` distribution, frozen or of the newer kind.
    :param rng: A seed, a list of integers or a Generator. A seed gives the same draws
        on any workers.
    :param n_jobs: The number of threads, as in joblib.
    :returns: A DataFrame with those columns, and a row for each sample.
    """
    return draws_of(statistic, Law(distribution), n, replicates, rng, n_jobs)
