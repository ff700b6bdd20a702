"""`discover` with the default method, beside one read of its input or beside tigramite's PCMCI.

Times are in a running process, unless a row names the command.
"""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import xarray as xr

import causaldask as cd
from benchmarks.harness import Figure, command, faster, python, seconds, within
from benchmarks.inputs import load
from benchmarks.learners import sparse_var, tigramite_pcmci


def measure(quick: bool = False) -> list[Figure]:
    figures = [Figure("10 x 500", f"{timed(sparse_var(10, 500)):.3g} s", target="0.5 s")]
    with tempfile.TemporaryDirectory() as name:
        figures += tall(Path(name), 100_000 if quick else 10_000_000, quick)
        return figures if quick else [*figures, *shapes(), *start_up(Path(name))]


def timed(data: object, repeats: int = 2, **options: object) -> float:
    return seconds(partial(cd.discover, data, **{"max_lag": 3} | options), repeats)


def tall(folder: Path, rows: int, quick: bool) -> Iterator[Figure]:
    for system in ("paper-nonlinear", "paper-linear")[quick:]:
        store, job = cd.simulate(system, folder / f"{system}.zarr", rows=rows).data, f"5 x {rows:,} from Zarr"
        ours = timed(store, 1 if quick else 2)
        yield within(f"{job}, {system}", ours, "xarray's load", seconds(partial(load, store)), "6x")
    if quick:
        return
    script = python("-c", f"import xarray; xarray.open_zarr({str(store)!r}).mean().compute()", repeats=2)
    whole = command("discover", store, "--max-lag", 3, repeats=2)
    yield within("The same as a command", whole.seconds, "a script that takes its mean", script.seconds, "2x")
    yield Figure("Its peak memory", f"{whole.megabytes:,.0f} MB", target="500 MB")
    with cd.cluster(workers=2):
        yield within("The same on a running cluster of 2 processes", timed(store), "threads", ours)


def shapes() -> Iterator[Figure]:
    values = sparse_var(100, 2000)
    yield faster("100 x 2,000", timed(values), *tigramite_pcmci(values), "20x")
    values = sparse_var(10, 5000)
    yield faster("10 x 5,000, 30 lags", timed(values, max_lag=30), *tigramite_pcmci(values, 30), "2x")
    peer = tigramite_pcmci(values)
    yield faster("10 x 5,000, lags chosen from the data", timed(values, max_lag=None), *peer, "2x")
    values = sparse_var(20, 20_000)
    peer, gaps = tigramite_pcmci(values), np.random.default_rng(0).random(values.shape) < 0.03
    yield faster(
        "20 x 20,000, 3% missing (none for the peer)", timed(np.where(gaps, np.nan, values)), *peer, "2x"
    )
    for values, count in ((sparse_var(20, 20_000), 100), (sparse_var(5, 2_000_000), 1000)):
        members = xr.DataArray(
            values.reshape(count, -1, values.shape[1]), dims=("member", "time", "variable")
        )
        job = f"{values.shape[1]} x {len(values) // count:,}, {count:,} members (end to end for the peer)"
        yield faster(job, timed(members, 1), *tigramite_pcmci(values), "2x")


def start_up(folder: Path) -> Iterator[Figure]:
    empty = python("-c", "import argparse", repeats=5).seconds
    yield within(
        "`causaldask --help`", command("--help", repeats=5).seconds, "Python and argparse", empty, "3x"
    )
    table = cd.simulate("var", folder / "small.csv", rows=500, variables=10).data
    imports = "import statsmodels.tsa.api, tigramite.pcmci, tigramite.independence_tests.parcorr"
    ours, theirs = command("discover", table, repeats=3).seconds, python("-c", imports, repeats=3).seconds
    yield within(
        "The command on a CSV of 10 x 500", ours, "importing tigramite and statsmodels", theirs, "1x"
    )
