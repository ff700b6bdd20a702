"""Opening and reading inputs of every shape, each beside one plain read of the same input."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

import dask
import dask.array
import netCDF4
import numpy as np
import pandas as pd
import xarray as xr
import zarr

import causaldask as cd
from benchmarks.harness import Figure, command, seconds, within
from causaldask.conversion.study import convert
from causaldask.execution.cleaning import batches
from causaldask.execution.graph import Graph
from causaldask.execution.layout import equal_parts
from causaldask.execution.reading import Reader
from causaldask.execution.running import compute
from causaldask.io.field import open_field
from causaldask.io.opening import open_series
from causaldask.io.series import Series, Span
from causaldask.options.inputs import InputOptions
from causaldask.preprocessing.cells import CellCleaner
from causaldask.preprocessing.cleaning import without_flags
from causaldask.stats.screening import screen

XARRAY = "xarray's load"


def measure(quick: bool = False) -> list[Figure]:
    rows = 20_000 if quick else 10_000_000
    figures = []
    for job in (stores, files, members, regions, field, checking):
        with tempfile.TemporaryDirectory() as folder:
            figures += job(Path(folder), rows)
    return figures


def system(rows: int, unit: str = "minutes") -> xr.Dataset:
    columns = np.random.default_rng(0).standard_normal((5, rows))
    time = "time", np.arange(rows), {"units": f"{unit} since 2000-01-01"}
    return xr.Dataset({f"x{i}": ("time", column) for i, column in enumerate(columns)}, {"time": time})


def read(data: object, **options: object) -> None:
    """Open an input, then read and check all of it in a graph, as a study does."""
    series, graph = open_series(data, InputOptions.of(options)), Graph()
    reader = Reader(graph, series)
    groups = (
        batches(series)
        if len(series.members) > 1
        else [(Span(0, *ends),) for ends in pairwise(series.read_bounds(0))]
    )
    checks = [graph.task("check", check, reader.series_node, reader.rows(*spans)) for spans in groups]
    compute(graph, graph.finish("done", lambda *_: None, *checks))


def check(series: Series, raw: np.ndarray) -> None:
    without_flags(series, raw)


def compare(
    job: str,
    ours: Callable[[], object],
    floor: str,
    theirs: Callable[[], object],
    target: str = "3x",
    runs: int = 2,
) -> Figure:
    return within(job, seconds(ours, runs), floor, seconds(theirs, runs), target)


def load(path: Path) -> xr.Dataset:
    return xr.load_dataset(path, **({"consolidated": False} if path.suffix == ".zarr" else {}))


def write(data: xr.Dataset, path: Path, *chunks: int) -> Path:
    data.to_zarr(path, mode="w", consolidated=False, encoding={name: {"chunks": chunks} for name in data})
    return path


def stores(folder: Path, rows: int) -> Iterator[Figure]:
    data = system(rows)
    for kind, length, chunk in (("", rows, rows // 48), ("one ", rows, rows), ("", rows // 20, 500)):
        path = write(data.isel(time=slice(length)), folder / f"{chunk}.zarr", chunk)
        job = f"Zarr, {length:,} x 5, " + (f"{kind}chunk" if kind else f"chunks of {chunk:,} rows")
        yield compare(job, lambda path=path: read(path), XARRAY, lambda path=path: load(path))
    data.to_netcdf(source := folder / "in.nc")
    yield compare(f"NetCDF, {rows:,} x 5", lambda: read(source), XARRAY, lambda: load(source))
    yield compare(
        f"convert that NetCDF file, {rows:,} x 5",
        lambda: convert(source, folder / "ours.zarr"),
        "xarray's load and to_zarr",
        lambda: write(load(source), folder / "theirs.zarr", 2**18),
    )


def files(folder: Path, rows: int) -> Iterator[Figure]:
    count = max(rows * 3 // 10_000, 3)
    system(120, "hours").to_netcdf(first := folder / "first.nc")
    for i in range(count):
        with netCDF4.Dataset(shutil.copy(first, folder / f"part{i}.nc"), "a") as file:
            file["time"][:] += 120 * i
    first.unlink()
    some = sorted(folder.iterdir())[::5]
    floor = seconds(lambda: [*map(load, some)], 1) * count / len(some)
    job, ours = f"{count:,} NetCDF files of 120 x 5", seconds(lambda: read(folder), 1)
    yield within(job, ours, f"{XARRAY}, scaled from {len(some):,} files", floor, "2x")


def members(folder: Path, rows: int) -> Iterator[Figure]:
    count, data = max(rows // 1_000, 3), system(1_000, "days")
    path = write(data + xr.DataArray(np.arange(count), dims="member"), folder / "in.zarr", 1_000, 100)
    yield compare(
        f"Zarr, {count:,} members of 1,000 x 5", lambda: read(path), XARRAY, lambda: load(path), "2x"
    )


def regions(folder: Path, rows: int) -> Iterator[Figure]:
    """One random chunk stands for all, so that the field is quick to write."""
    steps, lines = (15_000, 180) if rows > 1_000_000 else (100, 10)
    tile = dask.array.zeros((steps, 10, 10), dtype="f4", chunks=-1)
    coords = {
        "time": pd.date_range("1980", periods=steps),
        "lat": np.linspace(-89.5, 89.5, lines),
        "lon": np.arange(200) * 1.8,
    }
    empty = xr.DataArray(dask.array.tile(tile, (1, lines // 10, 20)), coords, name="sst")
    empty.to_zarr(path := folder / "in.zarr", compute=False, consolidated=False)
    zarr.open_array(path / "sst")[:, :10, :10] = np.random.default_rng(0).standard_normal(tile.shape).round(2)
    for row, column in list(np.ndindex(lines // 10, 20))[1:]:
        (chunk := path / f"sst/c/0/{row}/{column}").parent.mkdir(exist_ok=True)
        chunk.hardlink_to(path / "sst/c/0/0/0")
    job, boxes = (
        f"Two regions of a {steps:,} x {lines} x 200 field, chunks of {steps:,} x 10 x 10",
        ["nh", "sh"],
    )
    floor = xr.open_zarr(path, consolidated=False).sst.data.max().compute
    yield compare(job, lambda: read(path, region=boxes), "one pass by Dask", floor, "2x", runs=1)
    if rows > 1_000_000:
        cost = command("discover", path, *(f"--region={box}" for box in boxes))
        yield Figure(
            f"{job}: peak memory of the command", f"{cost.megabytes:,.0f} MB", "", "", "under 1,000 MB"
        )


def field(folder: Path, rows: int) -> Iterator[Figure]:
    months, lines = np.arange(900)[:, None, None], max(rows // 250_000, 2)
    values = (
        np.random.default_rng(0).standard_normal((900, lines, 100))
        + np.sin(months * np.pi / 6)
        + months / 300
    )
    time = pd.date_range("1940", periods=900, freq="MS")
    coords = {"time": time, "lat": np.linspace(-60, 60, lines), "lon": np.arange(100) * 3.6}
    data = xr.DataArray(values.astype("f4"), coords, name="sst").where(lambda sst: sst.lon > 90)
    data.to_netcdf(path := folder / "in.nc", encoding={"sst": {"zlib": True}})

    def anomalies() -> None:
        series, span = open_field(path, InputOptions()).series(slice(None)), Span(0, 0, 900)
        CellCleaner.of(series, anomalies=True).apply(series.read(span))

    yield compare(
        f"Anomalies of a compressed field, 900 x {lines * 100:,}", anomalies, XARRAY, lambda: load(path)
    )


def checking(folder: Path, rows: int) -> Iterator[Figure]:
    """All in one thread: opening the store and its time axis, seeking flags, and screening each partition."""
    time = pd.date_range("2000", periods=rows, freq="min", unit="s")
    data = cd.simulate("paper-linear", rows=rows).data.assign_coords(time=time)
    path = write(data, folder / "in.zarr", 250_000)
    with dask.config.set(scheduler="sync"):
        run = seconds(lambda: cd.discover(path, method="paper", partitions=48), 2)
    checks, series = seconds(lambda: open_series(path, InputOptions())), open_series(path, InputOptions())
    for (span,) in equal_parts(series.lengths, 48):
        values = series.read(span)
        checks += seconds(lambda v=values: screen(without_flags(series, v)[0], np.arange(5)), 1)
    job = f"All checking in the paper's method, {rows:,} x 5 with dates"
    yield within(job, checks, "the rest of the run", run - checks, "0.25x")
