"""Turn a hopeless wait into a ClusterError, in the thread that waits."""

from __future__ import annotations

import asyncio
import inspect
import operator
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from time import monotonic
from typing import Any, cast

from distributed import Client, KilledWorker, WorkerPlugin

from causaldask.errors import ClusterError
from causaldask.execution.clusters import probe
from causaldask.execution.clusters.notice import Notice
from causaldask.execution.clusters.supervised import TICK, Supervised
from causaldask.files import PathLike

PING_INTERVAL = 2
SCHEDULER_PATIENCE = 300
PAUSE_PATIENCE = 60

_driver_versions = cache(probe.versions)


@contextmanager
def watch(client: Client, paths: Iterable[PathLike]) -> Iterator[None]:
    """Check each worker, now or when it joins, and fail the block's futures if they can never finish."""
    dog = Watchdog(client)
    try:
        dog.start(paths)
        dog.raise_failure()
        yield
        if dog.met_unfit_worker:
            dog.raise_failure()
    except KilledWorker as error:
        raise ClusterError(
            f"the task {error.task} was on {error.allowed_failures + 1} workers as they died, most likely "
            "for lack of memory: give each worker more, or use more partitions"
        ) from None
    except Exception:
        dog.raise_failure()
        raise
    finally:
        dog.stop()


class Watchdog:
    def __init__(self, client: Client) -> None:
        self.client = client
        self.address = client.scheduler.address if client.scheduler else "a closed client"
        self.name = f"causaldask-{secrets.token_hex(8)}"
        self.failure: ClusterError | None = None
        self._earlier = set(client.futures)
        self.met_unfit_worker = self._lost = False
        self._loops: list[Any] = []

    def start(self, paths: Iterable[PathLike]) -> None:
        loop = cast(Any, self.client.loop).asyncio_loop
        self._loops = [asyncio.run_coroutine_threadsafe(job(), loop) for job in (self._deliver, self._ping)]
        if not isinstance(self.client.cluster, Supervised):
            self._check_scheduler()
        self.client.subscribe_topic(self.name, self._on_event)
        plugin = _ProbeAsSource(self.name, _driver_versions(), _seen(paths))
        try:
            self.client.register_plugin(plugin, self.name)
        except OSError:  # A worker left meanwhile.
            self.client.register_plugin(plugin, self.name)

    def _check_scheduler(self) -> None:
        """It runs no task, but it unpickles the graph."""
        expected = {
            name: _driver_versions()[name] for name in ("Python", "causaldask", "dask", "distributed")
        }
        if fault := self.client.run_on_scheduler(operator.call, _ProbeAsSource(self.name, expected, {})):
            raise ClusterError(f"the scheduler at {self.address} {fault}")

    def stop(self) -> None:
        for loop in self._loops:
            loop.cancel()
        if self.client.status == "running" and not self._lost:
            with suppress(OSError, ValueError, KeyError):
                self.client.unsubscribe_topic(self.name)
                self.client.unregister_worker_plugin(self.name)

    def raise_failure(self) -> None:
        self._look()
        if self.failure:
            raise self.failure from None

    def _look(self) -> None:
        if self.client.status != "running":
            self._lose_scheduler("the connection closed")
        if isinstance(self.client.cluster, Supervised):
            self.failure = self.failure or self.client.cluster.failure

    def _lose_scheduler(self, how: str) -> None:
        self._lost = True
        self.failure = self.failure or ClusterError(f"lost the scheduler at {self.address}: {how}")

    def _on_event(self, event: tuple[float, str]) -> None:
        self.met_unfit_worker = True
        self.failure = self.failure or ClusterError(event[1])
        self._fail_futures()

    def _fail_futures(self) -> None:
        # Once taken from the client, a future cannot be revived by a late result.
        for key in set(self.client.futures) - self._earlier:
            if state := self.client.futures.pop(key, None):
                state.set_error(self.failure, None)

    async def _deliver(self) -> None:
        while True:
            self._look()
            if self.failure:
                self._fail_futures()
            await asyncio.sleep(TICK)

    async def _ping(self) -> None:
        notice, moving_at = Notice(), monotonic()
        while not self.failure:
            await asyncio.sleep(PING_INTERVAL)
            try:
                identity = await asyncio.wait_for(self.client.scheduler.identity(), SCHEDULER_PATIENCE)
            except (OSError, AttributeError) as error:
                return self._lose_scheduler(str(error) or "it does not answer")
            workers = identity["workers"].values()
            if not isinstance(self.client.cluster, Supervised):
                notice.update("" if workers else f"the scheduler at {self.address} has no workers")
            if not workers or not all(map(_stalled, workers)):
                moving_at = monotonic()
            elif monotonic() - moving_at > PAUSE_PATIENCE:
                self.failure = ClusterError("every worker has paused for lack of memory: give each one more")


class _ProbeAsSource(WorkerPlugin):
    """Unpickles as a Probe, built from the source of its module."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __reduce__(self) -> tuple[Any, ...]:
        names = {"source": inspect.getsource(probe), "scope": {}, "arguments": self.arguments}
        return eval, ("exec(source, scope) or scope['Probe'](*arguments)", names)


def _stalled(worker: dict[str, Any]) -> bool:
    return worker["status"] == "paused" and not worker["metrics"].get("task_counts", {}).get("executing")


def _seen(paths: Iterable[PathLike]) -> dict[str, str]:
    """How the driver sees each local path or, if it is yet to be made, the nearest folder above it."""
    seen = {}
    for name in map(str, paths):
        if "://" not in name:
            path = Path(name).absolute()
            nearest = str(next(place for place in (path, *path.parents) if os.path.lexists(place)))
            if look := probe.look_at(nearest):
                seen[nearest] = look
    return seen
