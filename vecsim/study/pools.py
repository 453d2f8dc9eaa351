"""Running jobs on this machine's cores."""

import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from multiprocessing import Pipe
from typing import Any, Protocol

import loky

from vecsim.compiled import INTERPRETED
from vecsim.study.jobs import Job, Outcome, prepare_worker, work
from vecsim.version import ENGINE

_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
# Or each worker would repeat the note on a build that is out of date.
_ENVIRONMENT = _ONE_THREAD | {INTERPRETED: str(int(ENGINE == "interpreted"))}
_TRIES = 3


class Pool(Protocol):
    def submit(self, job: Job) -> None: ...

    def outcomes(self) -> Iterator[tuple[Job, Outcome]]:
        """As they come, until none is left. More jobs may be submitted meanwhile."""

    def close(self) -> None: ...


class LocalPool:
    """Fresh processes that, unlike multiprocessing's, need no `__main__` guard in a script."""

    def __init__(self, workers: int | None, jobs: int) -> None:
        self.workers = min(workers or loky.cpu_count(), jobs)
        self._waiting: deque[Job] = deque()
        self._deaths: dict[str, int] = {}
        self._executor: Any = None
        self._lifeline, self._own_end = Pipe(duplex=False)
        self._other_threads = set(threading.enumerate())

    def submit(self, job: Job) -> None:
        self._waiting.append(job)

    def outcomes(self) -> Iterator[tuple[Job, Outcome]]:
        running: dict[Future[Outcome], Job] = {}
        while self._waiting or running:
            self._fill(running)
            done, _ = wait(running, return_when=FIRST_COMPLETED)
            if any(isinstance(future.exception(), BrokenExecutor) for future in done):
                done, _ = wait(running)
                self.close()
            for future in done:
                job = running.pop(future)
                if not isinstance(future.exception(), BrokenExecutor):
                    yield job, future.result()
                    continue
                self._deaths[job.key] = self._deaths.get(job.key, 0) + 1
                if self._deaths[job.key] < _TRIES:
                    self._waiting.appendleft(job)
                else:
                    yield job, Outcome(error="its worker kept dying; it may be out of memory")

    def close(self) -> None:
        if self._executor:
            self._executor.shutdown(kill_workers=True)
            self._executor = None
            # loky leaves its feeder to end alone. Cut short by the exit, that warns of a leak.
            for thread in set(threading.enumerate()) - self._other_threads:
                if thread.name == "QueueFeederThread":
                    thread.join(timeout=1)

    def _fill(self, running: dict[Future[Outcome], Job]) -> None:
        self._executor = self._executor or loky.ProcessPoolExecutor(
            self.workers, initializer=prepare_worker, initargs=(self._lifeline,), env=_ENVIRONMENT
        )
        while self._waiting and len(running) < 2 * self.workers:
            # A death takes all running jobs with it. They run again alone, to find the culprit.
            suspects = (job.key in self._deaths for job in (self._waiting[0], *running.values()))
            if running and any(suspects):
                return
            job = self._waiting.popleft()
            try:
                running[self._executor.submit(work, job)] = job
            except BrokenExecutor as error:
                running[failed := Future[Outcome]()] = job
                failed.set_exception(error)
