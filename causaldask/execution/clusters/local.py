"""Worker processes on this machine.

They are new programs. LocalCluster's would import the user's script again, and so need its `__main__` guard.
"""

from __future__ import annotations

import asyncio
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from distributed import Client
from distributed.deploy.spec import ProcessInterface

from causaldask.execution.clusters import tether, worker
from causaldask.execution.clusters.dashboard import PrivateScheduler
from causaldask.execution.clusters.private import private_folder, write_keys
from causaldask.execution.clusters.supervised import Supervised, client_of


class WorkerProcess(ProcessInterface):
    """One worker with one task thread."""

    def __init__(self, scheduler: str, name: str, folder: Path) -> None:
        super().__init__()
        self.log = folder / f"{name}.log"
        self.command = [
            *(sys.executable, "-P", "-m", "distributed.cli.dask_worker", scheduler, "--name", f"{name}-0"),
            *("--host", "127.0.0.1", "--protocol", "tls", "--nthreads", "1", "--no-nanny"),
            *("--memory-limit", "0", "--death-timeout", "60", "--local-directory", str(folder)),
            *("--preload", tether.__name__, *worker.safety_flags(folder)),
        ]

    async def start(self) -> None:
        folders = filter(None, [*worker.own_modules(), os.environ.get("PYTHONPATH")])
        environment = os.environ | worker.ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(folders)}
        with self.log.open("wb") as log:
            # In a session of its own, so that Ctrl-C reaches the driver alone.
            self.process = subprocess.Popen(
                self.command,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        await super().start()

    async def close(self) -> None:
        self.process.kill()
        await asyncio.to_thread(self.process.wait)
        await super().close()

    async def last_words(self) -> str:
        return f"The last ended with status {self.process.returncode}:\n{worker.log_tail(self.log)}"


class LocalProcesses(Supervised):
    async def ended(self) -> list[str]:
        return [name for name, job in self.workers.items() if job.process.poll() is not None]


@contextmanager
def local_client(workers: int) -> Iterator[Client]:
    with private_folder() as folder:
        security = write_keys(folder)
        listen = {"host": "127.0.0.1", "port": 0, "protocol": "tls://", "dashboard_address": "127.0.0.1:0"}
        start = partial(
            LocalProcesses,
            workers_per_job=1,
            scheduler={"cls": PrivateScheduler, "options": listen | {"security": security}},
            worker={"cls": WorkerProcess, "options": {"folder": folder}},
            security=security,
        )
        with client_of(start) as client:
            client.cluster.scale(workers)
            client.wait_for_workers(workers)
            yield client
