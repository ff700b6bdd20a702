import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import psutil

import causaldask as cd

CLUSTER = Path(__file__).parents[2] / "cluster"
PATIENCE = 100
PARTITIONS = 12
FREE_CALLS = 5


def wait_until(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"not so after {seconds} s"
        time.sleep(0.1)
    return value


def slurm_says(*words):
    return subprocess.run(list(map(str, words)), check=True, capture_output=True, text=True).stdout


def jobs(states="PENDING,RUNNING"):
    return slurm_says("squeue", "--noheader", "--format=%i", f"--states={states}").split()


def answer(future):
    return future.result(timeout=PATIENCE)


def listening_hosts(client):
    """Where the driver, its workers and their nannies accept connections."""
    pids = {os.getpid(), *client.run(os.getpid).values(), *client.run(os.getppid).values()}
    sockets = [entry for pid in pids for entry in psutil.Process(pid).net_connections()]
    return {entry.laddr.ip for entry in sockets if entry.status == psutil.CONN_LISTEN}


def blas_threads():
    import scipy.linalg  # noqa: F401
    from threadpoolctl import threadpool_info

    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def older_library(folder, name):
    """A folder that, on PYTHONPATH, makes a library report version 0.0.1."""
    record = folder / "older" / f"{name}-0.0.1.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 0.0.1\n")
    return record.parent


@dataclass(frozen=True)
class Held:
    """Granger, which signs in at each call and, after a few, waits while the file `hold` exists."""

    folder: Path
    pause: float = 0
    name = "held"

    def learn(self, partition):
        with (self.folder / "calls").open("a") as calls:
            calls.write(os.environ.get("SLURM_JOB_ID", "driver") + "\n")
        time.sleep(self.pause)
        while len(self.calls()) > FREE_CALLS and (self.folder / "hold").exists():
            time.sleep(0.05)
        return cd.Granger().learn(partition)

    def calls(self):
        """The job that made each call."""
        file = self.folder / "calls"
        return file.read_text().split() if file.exists() else []

    def hold(self):
        (self.folder / "hold").touch()

    def wait_until_held(self):
        wait_until(lambda: len(self.calls()) > FREE_CALLS)

    def release(self):
        (self.folder / "hold").unlink()


def study(data, learner, **options):
    return cd.discover(data, method="paper", learners=[learner, "pcmci"], partitions=PARTITIONS, **options)


def assert_same_graph(result, clean):
    assert len(clean.edges) >= 4
    pd.testing.assert_frame_equal(result.links, clean.links)
