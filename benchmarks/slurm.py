"""How a study scales over SLURM workers, and what a cluster costs beside threads.

It starts the loopback SLURM of cluster/local-slurm.sh, and leaves out that row where SLURM is not installed.
"""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest.mock import patch

import yaml

import causaldask as cd
from benchmarks.harness import Figure, command, seconds, within

CLUSTER = Path(__file__).parents[1] / "cluster"
ROWS = 320_000
LEARNERS = "granger,pcmci-rcot,dbn"


def measure(quick: bool = False) -> list[Figure]:
    rows, partitions = (4000, 2) if quick else (ROWS, 48)
    size = f"nonlinear paper system, {rows:,} rows, {partitions} partitions"
    with tempfile.TemporaryDirectory(prefix="slurm-", dir="/tmp") as name:
        folder = Path(name)
        data, small = folder / "data.zarr", folder / "small.zarr"
        cd.simulate("paper-nonlinear", small, rows=8000)
        cd.simulate("paper-nonlinear", data, rows=rows)
        study = partial(cd.discover, method="paper", learners=LEARNERS)

        def warm_seconds() -> float:
            """A small run first, so that every worker has imported the libraries."""
            if not quick:
                study(small, partitions=8)
            return seconds(partial(study, data, partitions=partitions), 1)

        threads = warm_seconds()
        with cd.cluster(workers=2):
            figures = [
                within(f"A running cluster of 2 processes; {size}", warm_seconds(), "threads", threads)
            ]
        if quick:
            return figures

        flags = ("discover", data, "--method", "paper", "--learners", LEARNERS, "--partitions", partitions)
        with_workers, without = command(*flags, "--workers", 2).seconds, command(*flags).seconds
        figures.append(within("The same as a whole command, `--workers 2`", with_workers, "threads", without))

        if shutil.which("sbatch"):
            figures.append(two_workers(folder, warm_seconds))
    return figures


def two_workers(folder: Path, warm_seconds: Callable[[], float]) -> Figure:
    """A job on two workers of the loopback SLURM, beside one."""
    with loopback_slurm(folder), cd.cluster(one_job(folder)) as client:
        times = []
        for jobs in (1, 2):
            client.cluster.scale(jobs=jobs)
            client.wait_for_workers(jobs)
            times.append(warm_seconds())
    one, two = times
    job, ratio = "The same on two SLURM workers, start-up aside", f"{one / two:.2f}x faster"
    return Figure(job, f"{two:.3g} s", f"one worker: {one:.3g} s", ratio, "1.8x")


def one_job(folder: Path) -> Path:
    settings = yaml.safe_load((CLUSTER / "local.yaml").read_text())["jobqueue"]["slurm"]
    profile = folder / "profile.yaml"
    profile.write_text(yaml.safe_dump(settings | {"jobs": 1, "shared-temp-directory": str(folder)}))
    return profile


@contextmanager
def loopback_slurm(folder: Path) -> Iterator[None]:
    script = CLUSTER / "local-slurm.sh"
    subprocess.run([script, "start", folder], check=True, stdout=subprocess.DEVNULL)
    try:
        with patch.dict(os.environ, SLURM_CONF=str(folder / "slurm.conf")):
            yield
    finally:
        subprocess.run([script, "stop", folder], check=True)
