"""Turn a hopeless wait into a ClusterError, in the thread that waits."""

from __future__ import annotations

import asyncio
import secrets
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager, suppress
from pkgutil import resolve_name
from time import monotonic
from typing import Any

from distributed import Client, KilledWorker

from causaldask.errors import ClusterError
from causaldask.execution.clusters import probe
from causaldask.execution.clusters.notice import Notice
from causaldask.execution.clusters.supervised import TICK, Supervised
from causaldask.files import PathLike

SCHEDULER_PATIENCE = 300
PAUSE_PATIENCE = 60
STATUS_INTERVAL = 2
_on_watch: list[Watchdog] = []


@contextmanager
def watch(client: Client, paths: Iterable[PathLike], is_ours: bool) -> Iterator[None]:
    """Check each worker, now or when it joins, and the cluster as a whole, for as long as the block runs.

    On a failure, a study's own wait ends through `check`. A client that `is_ours` is also closed, which
    ends any other wait in the block.
    """
    dog = Watchdog(client, paths, is_ours)
    _on_watch.append(dog)
    try:
        dog.start()
        yield
        dog.look(dog.admit_newcomers)
        if dog.met_unfit_worker:
            check(client)
    except KilledWorker as error:
        raise ClusterError(
            f"the task {error.task} was on {error.allowed_failures + 1} workers as they died, most likely "
            "for lack of memory: give each worker more, or use more partitions"
        ) from None
    except Exception:
        check(client, newcomers=True)
        raise
    finally:
        _on_watch.remove(dog)
        dog.stop()


def check(client: Client, newcomers: bool = False) -> None:
    """Raise what has gone wrong on this client's cluster. With `newcomers`, look at new workers first."""
    for dog in [dog for dog in _on_watch if dog.client is client]:
        if newcomers:
            dog.look(dog.admit_newcomers)
        if dog.failure:
            raise dog.failure from None


class Watchdog:
    def __init__(self, client: Client, paths: Iterable[PathLike], is_ours: bool) -> None:
        self.client, self.paths, self.is_ours = client, probe.as_seen_here(paths), is_ours
        self.address = client.scheduler.address if client.scheduler else "a closed client"
        self.failure: ClusterError | None = None
        self._supervised = client.cluster if isinstance(client.cluster, Supervised) else None
        self._name, self._notice = secrets.token_hex(8), Notice()
        self._admitted: set[str] = set()
        self._moving_at = self._asked_at = monotonic()
        self._lost = self.met_unfit_worker = False
        self._stopped, self._closing = threading.Event(), threading.Lock()
        self._admitting = threading.Lock()

    def start(self) -> None:
        if not self._supervised:
            self.look(self._check_scheduler)
        check(self.client, newcomers=True)
        threading.Thread(target=self._patrol, name="causaldask-watchdog", daemon=True).start()

    def stop(self) -> None:
        with self._closing:
            self._stopped.set()
        # Our own workers start with one BLAS thread.
        if self._admitted and not self._supervised and not self._lost:
            with suppress(OSError):
                self._ask(self._admitted, probe.dismiss, self._name)

    def look(self, *steps: Callable[[], None]) -> None:
        """Take these steps, and keep the first failure."""
        if self.failure:
            return
        try:
            if self._supervised and self._supervised.failure:
                raise self._supervised.failure
            for step in steps:
                step()
        except ClusterError as error:
            self.failure = self.failure or error
        except (OSError, RuntimeError, AttributeError) as error:  # as a client that is closing raises
            how = str(error) or "it does not answer"
            self.failure = self.failure or ClusterError(f"lost the scheduler at {self.address}: {how}")
            self._lost = True

    def admit_newcomers(self) -> None:
        """The first questions go to the standard library, so they need neither causaldask nor our Python."""
        with self._admitting:
            if not (new := self._workers() - self._admitted):
                return
            answers = {place: self._ask(new, resolve_name, place) for place in probe.ESSENTIALS.values()}
            for address in new.intersection(*answers.values()):
                own = {place: answer[address] for place, answer in answers.items()}
                self._refuse(address, _version_fault(own.get))
            faults = self._ask(new, probe.admit, self._name, probe.library_versions(), self.paths)
            self._admitted |= set(faults)
            for address, fault in faults.items():
                self._refuse(
                    address, f"cannot run causaldask: {fault!r}" if isinstance(fault, Exception) else fault
                )

    def _refuse(self, address: str, fault: str | None) -> None:
        if fault:
            self.met_unfit_worker = True
            raise ClusterError(f"the worker at {address} {fault}")

    def _patrol(self) -> None:
        while not self.failure and not self._stopped.wait(TICK):
            self.look(self.admit_newcomers, self._check_progress)
        with self._closing:
            if self.is_ours and not self._stopped.is_set():
                self.client.close()

    def _check_scheduler(self) -> None:
        """It runs no task, but it unpickles the graph."""

        def resolve(place: str) -> object:
            with suppress(ImportError, AttributeError):
                return self.client.run_on_scheduler(resolve_name, place)
            return None

        if fault := _version_fault(resolve):
            raise ClusterError(f"the scheduler at {self.address} {fault}")

    def _check_progress(self) -> None:
        if monotonic() - self._asked_at < STATUS_INTERVAL:
            return
        identity = self.client.sync(self.client.scheduler.identity, callback_timeout=SCHEDULER_PATIENCE)
        workers, self._asked_at = identity["workers"].values(), monotonic()
        if not self._supervised:
            self._notice.update("" if workers else f"the scheduler at {self.address} has no workers")
        if not workers or not all(map(_stalled, workers)):
            self._moving_at = monotonic()
        elif monotonic() - self._moving_at > PAUSE_PATIENCE:
            raise ClusterError("every worker has paused for lack of memory: give each one more")

    def _workers(self) -> set[str]:
        if self.client.status != "running":
            raise OSError("the connection closed")
        return set(self.client.nthreads(callback_timeout=SCHEDULER_PATIENCE))

    def _ask(self, workers: set[str], function: Callable[..., Any], *arguments: Any) -> dict[str, Any]:
        """The answers, or the errors, of those workers that are still there.

        Dask would try for half a minute to reach one that has left, so the rest are then asked anew.
        """

        async def ask(workers: set[str]) -> dict[str, Any]:
            answers = await self.client.run(function, *arguments, workers=sorted(workers), on_error="return")
            return {address: answer for address, answer in answers.items() if not isinstance(answer, OSError)}

        tornado: Any = self.client.loop
        while workers := workers & self._workers():
            asking = asyncio.run_coroutine_threadsafe(ask(workers), tornado.asyncio_loop)
            try:
                while not wait([asking], TICK).done and workers <= self._workers():
                    pass
                if asking.done():
                    return asking.result()
            finally:
                asking.cancel()
        return {}


def _version_fault(resolve: Callable[[str], object]) -> str | None:
    return probe.version_fault(probe.essential_versions(resolve), probe.essential_versions(resolve_name))


def _stalled(worker: dict[str, Any]) -> bool:
    return worker["status"] == "paused" and not worker["metrics"].get("task_counts", {}).get("executing")
