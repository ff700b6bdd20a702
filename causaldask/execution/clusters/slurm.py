"""Workers in SLURM jobs, through dask-jobqueue."""

from __future__ import annotations

import asyncio
import logging
import math
import secrets
import shlex
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from time import monotonic
from typing import Any, cast

from distributed import Adaptive, Client, SchedulerPlugin

from causaldask.errors import ClusterError
from causaldask.execution.clusters import queue, script
from causaldask.execution.clusters.dashboard import PrivateScheduler
from causaldask.execution.clusters.jobqueue import SLURMCluster
from causaldask.execution.clusters.notice import Notice
from causaldask.execution.clusters.private import private_folder, write_keys
from causaldask.execution.clusters.profile import Profile
from causaldask.execution.clusters.supervised import Supervised, client_of, job_of

logger = logging.getLogger("causaldask")

LONGEST_POLL = 30
CONTROLLER_PATIENCE = 600
SLOW_START = 30
FRUITLESS_ROUNDS = 3
IDLE_CHECKS = 10  # a second apart, before a job is given back: it would have to queue again
# Cancelled and pre-empted jobs count against the tasks that they held, which Dask gives up at the fourth.
ALLOWED_FAILURES = 10


class Progress(SchedulerPlugin):
    """Holds the number of jobs that have ended since a task last finished for the first time."""

    def __init__(self) -> None:
        self.jobs_since = 0
        self._finished: set[Any] = set()

    def transition(self, key: Any, start: str, finish: str, *args: Any, **kwargs: Any) -> None:
        if finish == "forgotten":
            self._finished.discard(key)
        elif finish == "memory" and key not in self._finished:
            self._finished.add(key)
            self.jobs_since = 0


class SlurmJobs(Supervised, SLURMCluster):
    def __init__(self, profile: Profile, **keywords: Any) -> None:
        self.profile = profile
        self._name_in_queue = keywords["job_name"]
        self._notice = Notice()
        self._absent: set[str] = set()
        self._over: set[str] = set()
        self._changed_at = self._polled_at = self._answered_at = monotonic()
        self._running_since: dict[str, float] = {}
        self._progress = Progress()
        super().__init__(profile.processes, job_cls=script.Job, scheduler_cls=PrivateScheduler, **keywords)
        self.scheduler.add_plugin(self._progress)

    async def first_submission(self) -> None:
        """Raise at once if SLURM takes no job. `sbatch --test-only` would also refuse some that only wait."""
        await self
        if (jobs := list(self.workers.values())) and all(job.refusal for job in jobs):
            raise ClusterError(await jobs[0].last_words())

    async def ended(self) -> list[str]:
        absent, now = set(self.workers) - self.connected(), monotonic()
        if absent != self._absent:
            self._absent, self._changed_at = absent, now
        # The controller serves the whole site: ask only about jobs without workers, and ever less often.
        if not absent:
            self._notice.update("")
            self._answered_at = now
        elif now - self._polled_at > min(1 + (now - self._changed_at) / 10, LONGEST_POLL):
            await self._poll({name: self.workers[name] for name in absent})
            self._polled_at = monotonic()
        return [name for name in self.workers if name in self._over]

    async def _poll(self, absent: dict[str, script.Job]) -> None:
        try:
            found = await asyncio.to_thread(queue.queued, self._name_in_queue)
        except ClusterError as error:
            if monotonic() - self._answered_at > CONTROLLER_PATIENCE and not self.connected():
                raise ClusterError(f"SLURM does not answer: {error}") from None
            self._notice.update(f"SLURM does not answer: {error}")
            return
        self._answered_at = monotonic()
        self._over |= {name for name, job in absent.items() if job.job_id not in found}
        waiting = {name: found[job.job_id] for name, job in absent.items() if job.job_id in found}
        pending = monotonic() - self._changed_at
        stuck = [entry.reason for entry in waiting.values() if entry.can_never_start(pending)]
        if stuck and len(stuck) == len(self.workers):
            raise ClusterError(
                f"SLURM can never start the jobs, for the reason {stuck[0]}: "
                "fit the profile's walltime, cores, memory, queue and account to the site's limits"
            )
        reasons = Counter(filter(None, (self._reason(name, entry) for name, entry in waiting.items())))
        self._notice.update("; ".join(f"{n} of {len(self.workers)} jobs {why}" for why, n in reasons.items()))

    def _reason(self, name: str, entry: queue.Queued) -> str:
        if entry.state == "PENDING":
            return "" if entry.reason == "None" else f"in the SLURM queue ({entry.reason})"
        if name in self._joined:
            return ""
        slow = monotonic() - self._running_since.setdefault(name, monotonic()) > SLOW_START
        return f"{entry.state.lower()}, with no worker yet at {self.scheduler_address}" if slow else ""

    async def _count(self, name: str) -> None:
        """Work that needs more than a walltime would start again in each new job, for ever."""
        scheduler, progress = self.scheduler, self._progress
        unfinished = any(
            task.state in ("processing", "queued", "no-worker") for task in scheduler.tasks.values()
        )
        if unfinished and name in self._joined:
            progress.jobs_since += 1
            if progress.jobs_since >= FRUITLESS_ROUNDS * max(len(self.worker_spec), 1):
                raise ClusterError(
                    f"{progress.jobs_since} jobs in a row ended before any new task finished: raise the "
                    f"walltime above {self.profile.walltime}, use more partitions, or add a store. "
                    f"{await self.workers[name].last_words()}"
                )
        await super()._count(name)


class WholeJobs(Adaptive):
    """Wants workers by the jobful. Dask would cancel a whole pending job to shed one worker too many."""

    async def target(self) -> int:
        processes = cast(SlurmJobs, self.cluster).profile.processes
        return processes * math.ceil(await super().target() / processes)


@contextmanager
def slurm_client(profile: Profile) -> Iterator[Client]:
    queue.require_slurm()
    job_name = f"{profile.name}-{secrets.token_hex(4)}"
    clean_up = queue.cancel_command(job_name), queue.environment()
    with private_folder(script.keys_parent(profile), *clean_up) as folder:
        keywords = script.job_keywords(profile, folder, job_name)
        try:
            keywords["logs"].mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise ClusterError(f"cannot make the log-directory: {error}") from None
        keywords["security"] = write_keys(folder)
        keywords["scheduler_options"] = {**profile.scheduler_options, "allowed_failures": ALLOWED_FAILURES}
        with client_of(partial(SlurmJobs, profile, **keywords)) as client:
            logger.info("SLURM jobs: %s", shlex.join(["squeue", "--name", job_name]))
            _scale(client.cluster, profile)
            yield client


def _scale(cluster: SlurmJobs, profile: Profile) -> None:
    cluster.scale(jobs=profile.first_jobs)
    cluster.sync(cluster.first_submission)
    if not profile.maximum_jobs:
        return
    cluster.adapt(
        Adaptive=WholeJobs,
        minimum_jobs=profile.minimum_jobs or 0,
        maximum_jobs=profile.maximum_jobs,
        interval="1s",
        wait_count=IDLE_CHECKS,
        worker_key=job_of,
    )
