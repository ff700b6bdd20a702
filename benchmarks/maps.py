"""Teleconnection maps, beside a statsmodels loop and one read of the field.

The loop gets values in memory, and removes no cycle. The files are in the page cache, so a plain one reads
at the speed of memory. A map's time goes in near equal parts to reading, cleaning each cell and testing it.
The false alarms are of whole maps of unrelated series, where 5% of the maps may show a link.
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from scipy.signal import lfilter
from statsmodels.tsa.stattools import grangercausalitytests

import causaldask as cd
from benchmarks.harness import Figure, command, faster, python, seconds, within

LAYOUTS = {
    "compressed NetCDF, a chunk per month": "compressed.nc",
    "plain NetCDF": "plain.nc",
    "Zarr, a chunk per year": "field.zarr",
}
LOOPED_CELLS = 200
NULLS = {
    "12-month running means": lambda noise: lfilter(np.ones(12), [1, -0.6], noise, axis=0),
    "random walks": lambda noise: noise.cumsum(axis=0),
}


def make_field(months: int, lines: int, columns: int) -> tuple[xr.DataArray, pd.Series]:
    """Red noise on an annual cycle, with no land. The index drives a fifth of the cells."""
    random, time = np.random.default_rng(0), pd.date_range("1950-01", periods=months, freq="MS")
    index, values = (
        random.standard_normal(months),
        random.standard_normal((months, lines, columns), np.float32),
    )
    for month in range(2, months):
        index[month] += 0.8 * index[month - 1]
        values[month] += 0.6 * values[month - 1]
        values[month, :, : columns // 5] += 0.2 * index[month - 2]
    values += (285 + 4 * np.cos(np.arange(months) * np.pi / 6)).astype(np.float32)[:, None, None]
    grid = {"lat": np.linspace(-89, 89, lines), "lon": np.arange(columns) * 360 / columns}
    return xr.DataArray(values, {"time": time, **grid}, name="tas"), pd.Series(index, time, name="index")


def write(field: xr.DataArray, path: Path) -> None:
    if path.suffix == ".zarr":
        field.to_dataset().to_zarr(path, zarr_format=2, encoding={"tas": {"chunks": (12, *field.shape[1:])}})
    else:
        compressed = {"zlib": True, "complevel": 1, "chunksizes": (1, *field.shape[1:])}
        field.to_netcdf(path, encoding={"tas": compressed if path.stem == "compressed" else {}})


def loop_seconds(field: xr.DataArray, index: pd.Series) -> float:
    """One Granger test at lag 3 for each cell, on values in memory, scaled up from a few cells."""
    cells = field.values.reshape(len(index), -1).T
    pairs = [np.column_stack([cell, index]) for cell in cells[:LOOPED_CELLS]]
    return seconds(lambda: [grangercausalitytests(pair, [3]) for pair in pairs], 1) * len(cells) / len(pairs)


def measure(quick: bool = False) -> list[Figure]:
    field, index = make_field(*((120, 8, 10) if quick else (900, 181, 360)))
    size, repeats = f"{field[0].size:,} cells x {len(index)} months", 1 if quick else 3
    loop, figures = loop_seconds(field, index), []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        index.rename_axis("time").to_csv(folder / "index.csv")
        for layout, file in LAYOUTS.items():
            write(field, path := folder / file)
            ours = seconds(partial(cd.map, path, index), repeats)
            read = seconds(partial(xr.load_dataset, path), repeats)
            job, peer = f"Map, {size}, {layout}", f"statsmodels loop, scaled from {LOOPED_CELLS} cells"
            figures += [
                faster(job, ours, peer, loop, "100x"),
                within(job, ours, "one read by xarray", read, "3x"),
            ]
        if not quick:
            figures += _whole_processes(folder, size)
    return figures + [false_alarms(name, 2 if quick else 100) for name in NULLS]


def false_alarms(name: str, runs: int) -> Figure:
    random, time = np.random.default_rng(0), pd.date_range("1970-01", periods=480, freq="MS")
    grid, maps = {"lat": np.arange(-20, 21, 10), "lon": np.arange(0, 200, 10)}, []
    for _ in range(runs):
        values = NULLS[name](random.standard_normal((500, 101)))[20:]
        field = xr.DataArray(values[:, 1:].reshape(-1, 5, 20), {"time": time, **grid}, name="field")
        maps.append(cd.map(field, pd.Series(values[:, 0], time)).dataset)
    linked, small = sum(int(m["link"].any()) for m in maps), np.mean([m["p_value"] < 0.05 for m in maps])
    ours = f"{linked} of {runs} maps with a link; {small:.1%} of p-values under 0.05"
    return Figure(f"Unrelated {name}, 100 cells x 480 months", ours, target="5%")


def _whole_processes(folder: Path, size: str) -> list[Figure]:
    figures = []
    for layout, file in LAYOUTS.items():
        ours = command("map", folder / file, "--driver", folder / "index.csv", repeats=2)
        read = python("-c", "import sys, xarray; xarray.load_dataset(sys.argv[1])", folder / file, repeats=2)
        job = f"`causaldask map` from start to end, {size}, {layout}"
        figures.append(within(job, ours.seconds, "a script that reads it", read.seconds, "3x"))
        figures.append(
            Figure(f"{job}: peak memory", f"{ours.megabytes:,.0f} MB", f"{read.megabytes:,.0f} MB")
        )
    return figures
