"""What local and SLURM clusters share: replacing lost workers, and knowing when to give up."""

from __future__ import annotations

import asyncio
import itertools
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from dask.utils import parse_timedelta
from distributed import Client, SpecCluster
from distributed.core import Status
from distributed.utils import Deadline

from causaldask.errors import ClusterError

logger = logging.getLogger("causaldask")

TICK = 0.25


def job_of(worker: Any) -> str:
    """The workers of job3 are named job3-0, job3-1 and so on."""
    return str(worker.name).partition("-")[0]


class Supervised(SpecCluster):
    """A cluster of jobs that each have `last_words()`. `failure` is set once waiting is hopeless."""

    failure: ClusterError | None = None

    def __init__(self, workers_per_job: int, **keywords: Any) -> None:
        self._suffixes = [f"-{number}" for number in range(workers_per_job)]
        self._numbers = itertools.count()
        self._joined: set[str] = set()
        self._failed_starts = 0
        self._retry_at = 0.0
        self._counted: set[str] = set()
        super().__init__(silence_logs=logging.CRITICAL, **keywords)
        assert self.loop is not None
        self.loop.add_callback(self._supervise)

    async def ended(self) -> list[str]:
        """The names of the jobs that are over. Raises ClusterError if the others are hopeless."""
        raise NotImplementedError

    @property
    def dashboard_link(self) -> str:
        return self.scheduler.link

    def wait_for_workers(self, n_workers: int, timeout: float | None = None) -> None:
        deadline = Deadline.after(parse_timedelta(timeout))
        while len(self.scheduler.running) < n_workers:
            if self.failure:
                raise self.failure
            if deadline.expired:
                raise TimeoutError(f"{len(self.scheduler.running)} of {n_workers} workers came in {timeout}")
            time.sleep(0.02)

    def connected(self) -> set[str]:
        return {job_of(worker) for worker in self.scheduler.workers.values()}

    def new_worker_spec(self) -> dict[str, Any]:
        """A job's name is never reused: the scheduler may still count a lost worker, and refuse its namesake.

        Even a lone worker is a group. SpecCluster forgets, and does not replace, a lost worker that bears
        its job's name.
        """
        return {f"job{next(self._numbers)}": {**self.new_spec, "group": self._suffixes}}

    async def _supervise(self) -> None:
        try:
            while self.status == Status.running:
                if newcomers := self.connected() - self._joined:
                    self._joined |= newcomers
                    self._failed_starts = 0
                await self._replace(await self.ended())
                await asyncio.sleep(TICK)
        except ClusterError as error:
            self.failure = error
        except Exception as error:
            self.failure = ClusterError(f"lost track of the cluster's jobs: {error!r}")

    async def _replace(self, ended: list[str]) -> None:
        for name in ended:
            if name not in self._counted and name in self.workers:
                self._counted.add(name)
                await self._count(name)
        if self.connected() and time.monotonic() < self._retry_at:
            return
        for name in ended:
            if self.status == Status.running and self.worker_spec.pop(name, None):
                self.worker_spec.update(self.new_worker_spec())
                await self  # closes the old job and starts the new one

    async def _count(self, name: str) -> None:
        """Give up when every job has failed to start twice over, unless others are at work."""
        if name in self._joined:
            logger.info("A job has ended; starting another in its place")
            self._failed_starts = 0
            return
        self._failed_starts += 1
        if self._failed_starts <= 2 * len(self.worker_spec) and not self.connected():
            return
        cause = await self.workers[name].last_words()
        if not self.connected():
            raise ClusterError(f"no worker could start, in {self._failed_starts} tries. {cause}")
        if self._failed_starts == 1:
            logger.warning("A worker could not start; the others go on. %s", cause)
        self._retry_at = time.monotonic() + min(2**self._failed_starts, 600)


@contextmanager
def client_of(start: Callable[[], Supervised]) -> Iterator[Client]:
    """Start a cluster, make its client the current one, and close both afterwards."""
    try:
        cluster = start()
    except (OSError, RuntimeError) as error:
        raise ClusterError(f"the scheduler could not start: {error.__cause__ or error}") from None
    # Messages that are still on their way when the cluster closes would each be logged with a traceback.
    logging.getLogger("distributed.batched").setLevel(logging.WARNING)
    with cluster, Client(cluster) as client:
        logger.info("Dashboard: %s", cluster.dashboard_link)
        logger.info("  from another machine, first: %s", cluster.scheduler.tunnel_command)
        yield client
