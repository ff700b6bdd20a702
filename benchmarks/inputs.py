"""Opening and reading inputs of every shape, each beside one plain read of the same input."""

import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import dask
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import xarray as xr

import causaldask as cd
from benchmarks.harness import Figure, seconds, within
from causaldask.conversion.study import convert
from causaldask.execution.layout import equal_parts
from causaldask.io import Span, open_field, open_series
from causaldask.options.inputs import InputOptions
from causaldask.stats.screening import screen

TARGET = "3x"
XARRAY = "xarray's load"


def measure(quick: bool = False) -> list[Figure]:
    rows = 20_000 if quick else 10_000_000
    figures = []
    for job in (stores, files, members, text, field, checking):
        with tempfile.TemporaryDirectory() as folder:
            figures += job(Path(folder), rows)
    return figures


def system(rows: int, freq: str = "min") -> xr.Dataset:
    columns = np.random.default_rng(0).standard_normal((5, rows))
    time = pd.date_range("2000", periods=rows, freq=freq, unit="s")
    return xr.Dataset({f"x{i}": ("time", column) for i, column in enumerate(columns)}, {"time": time})


def read(data: object) -> None:
    """Open an input, then read and check all of it on threads, as a discovery does."""
    series = open_series(data, InputOptions())

    def task(span: Span) -> None:
        series.clean(series.read(span), span, anomalies=False)

    spans = [Span(m, *pair) for m in range(len(series.lengths)) for pair in pairwise(series.read_bounds(m))]
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        list(pool.map(task, spans))


def compare(job: str, ours: Callable[[], object], floor: str, theirs: Callable[[], object]) -> Figure:
    return within(job, seconds(ours, 2), floor, seconds(theirs, 2), TARGET)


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
    count = max(rows // 25_000, 3)
    data = system(count * 720, "h")
    for i in range(count):
        data.isel(time=slice(i * 720, (i + 1) * 720)).to_netcdf(folder / f"part{i}.nc")
    yield compare(
        f"{count} NetCDF files", lambda: read(folder), XARRAY, lambda: [*map(load, folder.iterdir())]
    )


def members(folder: Path, rows: int) -> Iterator[Figure]:
    count, data = max(rows // 10_000, 3), system(2_000, "D")
    data = data + xr.DataArray(np.arange(count), dims="member")
    path = write(data, folder / "in.zarr", 2_000, 100)
    yield compare(f"Zarr, {count:,} members of 2,000 x 5", lambda: read(path), XARRAY, lambda: load(path))


def text(folder: Path, rows: int) -> Iterator[Figure]:
    path = folder / "in.csv"
    data = system(rows * 17 // 20)
    pyarrow.csv.write_csv(pa.table({name: data[name].values for name in ("time", *data)}), path)
    job = f"CSV, {path.stat().st_size / 1e6:,.0f} MB"
    yield compare(job, lambda: read(path), "pyarrow's read_csv", lambda: pyarrow.csv.read_csv(path))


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
        series.clean(series.read(span), span, anomalies=True)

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
        checks += seconds(lambda v=values, s=span: screen(series.clean(v, s, False)[0], np.arange(5)), 1)
    job = f"All checking in the paper's method, {rows:,} x 5 with dates"
    yield within(job, checks, "the rest of the run", run - checks, "0.25x")
