"""Runs the cases of a sweep on an executor, and outlives its workers."""

from collections.abc import Callable, Mapping
from concurrent.futures import (
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    ProcessPoolExecutor,
    as_completed,
)
from functools import partial
from typing import Any
from uuid import uuid4

from .by_value import WithSource
from .trial import Trial, cause_of

Jobs = Mapping[int, Callable[[], Trial]]
Finish = Callable[[int, Trial], None]


def _is_death(error: BaseException) -> bool:
    return isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker"  # Dask's


def _failed(error: BaseException) -> Trial:
    return Trial({}, failure=f"{'its worker died: ' if _is_death(error) else ''}{cause_of(error)}")


def _run(job: Callable[[], Trial], unique: str) -> Trial:
    """Dask answers a call that it has seen before with the earlier outcome."""
    return job()


def _attempt(executor: Executor, jobs: Jobs, finish: Finish) -> dict[int, BaseException]:
    """Gives the jobs that were lost with a worker, whether or not they killed it."""
    futures: dict[Future[Trial], int] = {}
    lost: dict[int, BaseException] = {}
    try:
        for number, job in jobs.items():
            try:
                futures[executor.submit(partial(_run, job, uuid4().hex))] = number
            except BrokenExecutor as broken:
                lost[number] = broken
        for future in as_completed(futures):
            error = CancelledError() if future.cancelled() else future.exception()
            if error is not None and _is_death(error):
                lost[futures[future]] = error
            else:
                finish(futures[future], future.result() if error is None else _failed(error))
    finally:
        for future in reversed(futures):  # the last first, or a free worker would take the next
            future.cancel()
    return lost


def _attempt_on_new_pool(model: Any, jobs: Jobs, finish: Finish) -> dict[int, BaseException]:
    """A pool has no public way to be restarted, or to tell its settings."""
    workers = min(model._max_workers, len(jobs))
    with ProcessPoolExecutor(
        workers, model._mp_context, model._initializer, model._initargs
    ) as pool:
        return _attempt(pool, jobs, finish)


def run_jobs(executor: Executor, jobs: Jobs, finish: Finish) -> None:
    """Calls `finish` once for each job, as it ends."""
    is_pool = isinstance(executor, ProcessPoolExecutor)
    if not is_pool:  # a pool's workers find functions by name, even the script's
        jobs = {number: WithSource(job) for number, job in jobs.items()}
    lost = _attempt(executor, jobs, finish)
    # A death takes other jobs with it, and nothing says whose it was, so the suspects run alone. A
    # process pool loses every job, but takes them in order: only the earliest were running.
    retry = partial(_attempt_on_new_pool if is_pool else _attempt, executor)
    while lost:
        numbers = sorted(lost)
        suspects = vars(executor)["_max_workers"] if is_pool else len(numbers)
        for number in numbers[:suspects]:
            for error in retry({number: jobs[number]}, finish).values():
                finish(number, _failed(error))
        rest = {number: jobs[number] for number in numbers[suspects:]}
        lost = retry(rest, finish) if rest else {}
