"""Growing and reassembling a run store."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import causaldask as cd
from benchmarks.harness import Figure, seconds, within


def measure(quick: bool = False) -> list[Figure]:
    figures = []
    for method in ("auto", "paper"):
        with tempfile.TemporaryDirectory() as folder:
            figures += growth(Path(folder), method, 20_000 if quick else 10_000_000)
    return figures


def growth(folder: Path, method: str, rows: int) -> Iterator[Figure]:
    data, path = cd.simulate("paper-linear", rows=rows * 21 // 20).data, folder / "data.zarr"
    chunks = {name: {"chunks": (250_000,)} for name in data.variables}
    data.isel(time=slice(rows)).to_zarr(path, consolidated=False, encoding=chunks)
    run, results = partial(cd.discover, method=method, max_lag=3), []
    run(data.isel(time=slice(rows // 20)))  # imports and compiled code
    first = seconds(partial(run, path, store=folder / "store"), 1)
    again = seconds(partial(cd.assemble, folder / "store", heuristic="top-half"))
    data.isel(time=slice(rows, None)).to_zarr(path, append_dim="time", consolidated=False)
    second = seconds(lambda: results.append(run(path, store=folder / "store")), 1)
    if not results[0].edges.equals(run(path).edges):
        raise RuntimeError("the grown run differs from a fresh one")
    yield within(f"{method}: 5% more rows on {rows:,}", second, "the first run", first, "0.25x")
    yield within(f"{method}: reassembly", again, "the first run", first, "0.05x")
