"""The cost of a field's network, and how its tasks spread over workers.

The floor is one single-precision product of all cells with all cells at each of 3 lags, on all cores, scaled
up from 4,000 cells. A third of the field is land. The SLURM row is left out where SLURM is not installed.
"""

import shutil
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from dask.callbacks import Callback

import causaldask as cd
from benchmarks._network_fields import planted
from benchmarks.harness import Figure, command, seconds, within
from benchmarks.slurm import two_workers

LAGS = 3


def floor_seconds(cells: int, steps: int) -> float:
    some = np.random.default_rng(0).standard_normal((min(cells, 4000), steps), np.float32)
    return seconds(partial(np.matmul, some, some.T.copy())) * LAGS * (cells / len(some)) ** 2


def largest_task(path: Path) -> float:
    """As a share of all tasks' time."""
    spent = {}

    def start(key, *_):
        spent[key] = -time.perf_counter()

    def stop(key, *_):
        spent[key] += time.perf_counter()

    with Callback(pretask=start, posttask=stop):
        cd.network(path)
    return max(spent.values()) / sum(spent.values())


def write_field(folder: Path, lats: int, steps: int) -> tuple[Path, str]:
    planted(lats=lats, steps=steps).field.to_netcdf(path := folder / f"{lats}.nc")
    return path, f"{lats} x {2 * lats} cells, {steps} months"


def measure(quick: bool = False) -> list[Figure]:
    lats, steps = (12, 100) if quick else (180, 900)
    with tempfile.TemporaryDirectory(prefix="slurm-", dir="/tmp") as name:
        folder = Path(name)
        path, size = write_field(folder, lats, steps)
        cost, floor = command("network", path), floor_seconds(2 * lats**2, steps)
        job = f"`causaldask network` from start to end, {size}"
        figures = [
            within(job, cost.seconds, "all cells with all cells", floor, "1.5x"),
            within("The same", cost.seconds, "the same for the sea alone", floor * (2 / 3) ** 2),
            Figure("The same: peak memory", f"{cost.megabytes:,.0f} MB", target="2,000 MB"),
        ]
        if quick:
            return figures

        (small, _), (path, size) = write_field(folder, 12, 100), write_field(folder, 120, steps)
        cd.network(small)  # so that no task's time is that of an import
        figures.append(
            Figure(f"The largest task's share of the work, {size}", f"{largest_task(path):.1%}", target="2%")
        )

        def warm_seconds() -> float:
            cd.network(small, scratch=folder)
            return seconds(partial(cd.network, path, scratch=folder), 1)

        if shutil.which("sbatch"):
            figures.append(two_workers(folder, warm_seconds))
    return figures
