"""The default method on wide series, long lags and large blocks, each from Zarr and in a new process.

The floor is one float64 product of all the lagged columns with themselves, on all cores. It is scaled from a
product of at most 4,000 columns and 4,000 rows. The longest chain is the CPU time of the tasks that must
run one after another, as a share of all the job's.

A job is stopped at 6 GB, or after five minutes.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

import causaldask as cd
from benchmarks.harness import Figure, seconds, within
from benchmarks.learners import sparse_var
from benchmarks.tasks import by_cores

FLOOR_SIDE = 4000


class Shape(NamedTuple):
    variables: int
    rows: int
    max_lag: int = 3
    time_target: str = ""
    memory_target: str = ""
    block_size: str | None = None
    allowance: int = 300  # seconds

    def __str__(self) -> str:
        blocks = f", hourly, `--block-size {self.block_size}`" if self.block_size else ""
        return f"{self.variables:,} x {self.rows:,}, lag {self.max_lag}{blocks}"


class Outcome(NamedTuple):
    seconds: float
    megabytes: float
    finished: bool


WIDE = [
    Shape(1000, 20_000, 3, "4x", "1,500 MB"),
    Shape(2000, 5000, 3, "no higher ratio than above", "4,000 MB"),
    Shape(5000, 5000, 3, "no higher ratio than above", "4,000 MB"),
    Shape(200, 500_000, 3, "", "1,500 MB", block_size="1M"),
]
NEAR, FAR = Shape(10, 20_000, 36), Shape(10, 20_000, 365, "10x", "600 MB")
SPREAD = Shape(200, 1_000_000)


def written(folder: str, shape: Shape) -> Path:
    """The variables share one array, as a field's cells do."""
    values, path = sparse_var(shape.variables, shape.rows), Path(folder, "data.zarr")
    coords = {"variable": np.array([f"x{index + 1}" for index in range(shape.variables)], object)}
    if shape.block_size:
        coords["time"] = pd.date_range("1960-01-01", periods=shape.rows, freq="h")
    array = xr.DataArray(values.astype(np.float32), coords, ("time", "variable"), "values")
    encoding = {"values": {"chunks": (min(shape.rows, 2**21 // shape.variables), shape.variables)}}
    array.to_zarr(path, mode="w", encoding=encoding, consolidated=False)
    return path


def cost(shape: Shape) -> Outcome:
    options = json.dumps({"max_lag": shape.max_lag, "block_size": shape.block_size})
    with tempfile.TemporaryDirectory() as folder:
        script = Path(__file__).with_name("_watched_job.py")
        words = [sys.executable, script, written(folder, shape), options, str(shape.allowance)]
        return Outcome(*json.loads(subprocess.check_output(words)))


def product_seconds(shape: Shape) -> float:
    columns = shape.variables * (shape.max_lag + 1)
    block = np.random.default_rng(0).random((min(shape.rows, FLOOR_SIDE), min(columns, FLOOR_SIDE)))
    return seconds(lambda: block.T @ block, 2) * shape.rows / len(block) * (columns / block.shape[1]) ** 2


def rows(shape: Shape, floor: str, theirs: float) -> Iterator[Figure]:
    ours = cost(shape)
    if ours.finished:
        yield within(str(shape), ours.seconds, floor, theirs, shape.time_target)
    else:
        beside = f"{floor}: {theirs:.3g} s"
        yield Figure(str(shape), f"**stopped** at {ours.seconds:.3g} s", beside, "", shape.time_target)
    peak = f"{'' if ours.finished else 'at least '}{ours.megabytes:,.0f} MB"
    yield Figure(f"{shape}: peak memory", peak, target=shape.memory_target)


def spread(shape: Shape) -> list[Figure]:
    with cd.cluster(workers=2), tempfile.TemporaryDirectory() as folder:
        study = partial(cd.discover, written(folder, shape), max_lag=shape.max_lag)
        return list(by_cores(str(shape), partial(study, variables=["x1", "x2", "x3", "x4"]), study))


def measure(quick: bool = False) -> list[Figure]:
    figures = [
        figure
        for shape in ([Shape(4, 500)] if quick else WIDE)
        for figure in rows(shape, "one product", product_seconds(shape))
    ]
    if quick:
        return figures
    return [*figures, *rows(FAR, f"lag {NEAR.max_lag}", cost(NEAR).seconds), *spread(SPREAD)]
