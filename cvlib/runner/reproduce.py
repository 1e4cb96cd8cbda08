"""Run notebooks, publish those that finish, and print the scorecard."""

import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from .catalogue import Notebook, notebooks, unknown
from .folder import ResultsFolder
from .jobs import Job, finished, scratch_folder


@dataclass(frozen=True)
class Options:
    """Those of ``cvlib reproduce``."""

    out: Path
    jobs: int
    full: bool
    everything: bool
    timeout: float
    scheduler: str | None


def settings(
    chosen: list[Notebook], given: dict[str, str], full: bool
) -> list[dict[str, Any]]:
    """Each notebook's parameters. Raises if one is bad, or belongs to none of them."""
    known = {name for notebook in chosen for name in notebook.defaults}
    for name in given:
        if name not in known:
            raise unknown("parameter of these notebooks", name, known)
    values = []
    for notebook in chosen:
        try:
            values.append(notebook.settings(given, full))
        except ValueError as error:
            raise ValueError(f"{notebook.name}: {error}") from None
    return values


def _cluster(scheduler: str | None) -> dict[str, str]:
    if not scheduler:
        return {}
    from ..work import SCHEDULER_VARIABLE, connect

    connect(scheduler).close()
    return {SCHEDULER_VARIABLE: scheduler}


def _publish(job: Job, folder: ResultsFolder) -> tuple[list[Any] | None, str | None]:
    """A job's claims, if its results were kept; and what went wrong, if anything."""
    if not (result := job.result):
        return None, job.problem()
    try:
        folder.publish(result, job.parameters)
    except (ValueError, OSError) as error:  # as when Excel locks a file
        return None, str(error)
    return result.claims(), job.problem()


def _run(
    jobs: list[Job], folder: ResultsFolder, options: Options
) -> tuple[dict[str, list[Any]], dict[str, str]]:
    """The claims and the problems, by notebook. A line tells of each as it ends."""
    claims = {}
    problems = {}
    # The last notebooks are the longest, and should not be left to run alone.
    queue = jobs[::-1] if options.jobs > 1 else jobs
    bar = tqdm(total=len(jobs), leave=False, disable=not sys.stderr.isatty())
    with bar, closing(finished(queue, options.jobs, options.timeout)) as ending:
        for count, job in enumerate(ending, 1):
            name = job.notebook.name
            its_claims, problem = _publish(job, folder)
            if its_claims is not None:
                claims[name] = its_claims
            if problem:
                problems[name] = problem
            state = f"{'FAILED' if problem else 'done'} in {job.seconds:.0f} s"
            bar.write(f"[{count}/{len(jobs)}] {name}: {state}", file=sys.stderr)
            bar.update()
    return claims, problems


def reproduce(names: list[str], given: dict[str, str], options: Options) -> int:
    """Return the exit status. A bad call raises ValueError before anything runs."""
    chosen = notebooks(names)
    values = settings(chosen, given, options.full)
    folder = ResultsFolder(options.out)
    files = [f"notebooks/{each.path.name}" for each in chosen]
    folder.require_free(["claims.csv", *files])
    environment = _cluster(options.scheduler)
    with scratch_folder(options.out) as scratch:
        jobs = [
            Job(notebook, parameters, scratch / notebook.name, environment)
            for notebook, parameters in zip(chosen, values, strict=True)
        ]
        claims, problems = _run(jobs, folder, options)
    records = [claim for name in sorted(claims) for claim in claims[name]]
    if records:
        from ..presentation.scorecard import as_text

        print(f"\n{as_text(records, options.everything)}")
    if claims:
        print(f"Results are in {options.out}")
    for name, problem in sorted(problems.items()):
        print(f"{name} failed: {problem}", file=sys.stderr)
    return int(bool(problems) or any(claim["verdict"] == "failed" for claim in records))
