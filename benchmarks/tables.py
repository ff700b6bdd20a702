"""Reading tables, against one plain read of the same file by the usual library."""

import gzip
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.harness import Figure, python, seconds, within
from causaldask.io.opening import open_series
from causaldask.io.series import Span
from causaldask.io.values.flags import mask_flags

TARGET = "3x"


def read(path: Path) -> None:
    """Open a file that has not been seen before, and read all its values."""
    path.touch()
    series = open_series(path)
    for start, stop in pairwise(series.read_bounds(0)):
        series.read(Span(0, start, stop))


def readings(rows: int) -> pd.DataFrame:
    table = pd.DataFrame(np.random.default_rng(0).standard_normal((rows, 8)).round(4)).add_prefix("x")
    table.insert(0, "time", pd.date_range("2000", periods=rows, freq="min", unit="s"))
    return table


def written(table: pd.DataFrame, path: Path, delimiter: str = ",") -> Path:
    options = pyarrow.csv.WriteOptions(delimiter=delimiter)
    pyarrow.csv.write_csv(pa.Table.from_pandas(table), path, options)
    return path


def compare(job: str, path: Path, floor: str, plain: Callable[[Path], object]) -> Figure:
    ours, theirs = seconds(lambda: read(path), 2), seconds(lambda: plain(path), 2)
    return within(f"{job}, {path.stat().st_size / 1e6:,.1f} MB", ours, floor, theirs, TARGET)


def formats(folder: Path, rows: int) -> Iterator[Figure]:
    table, arrow = readings(rows), ("pyarrow's read_csv", pyarrow.csv.read_csv)
    yield compare("CSV", written(table, folder / "in.csv"), *arrow)

    small = table[: rows // 4]
    plain = written(small, folder / "small.csv").read_bytes()
    (folder / "in.csv.gz").write_bytes(gzip.compress(plain, 1))
    yield compare("Compressed CSV", folder / "in.csv.gz", *arrow)
    with zipfile.ZipFile(folder / "in.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("in.csv", plain)
    yield compare("Zip archive", folder / "in.zip", "pandas' read_csv", pd.read_csv)

    fields = pd.DataFrame(
        {key: getattr(small.time.dt, key) for key in ("year", "month", "day", "hour", "minute")}
    )
    path = written(fields.join(small.drop(columns="time")), folder / "in.txt", " ")
    path.write_bytes(path.read_bytes().replace(b" ", b"  "))
    yield compare(
        "Columns between spaces", path, "pandas' read_csv", lambda path: pd.read_csv(path, sep=r"\s+")
    )

    table[: max(rows // 400, 50)].to_excel(folder / "in.xlsx", index=False)
    yield compare("Excel", folder / "in.xlsx", "pandas' read_excel", pd.read_excel)
    np.save(folder / "in.npy", np.ascontiguousarray(table.drop(columns="time")))
    yield compare("NumPy file", folder / "in.npy", "NumPy's load", np.load)


def memory(folder: Path, rows: int) -> Figure:
    """The peak of a process that reads a file, and of one that reads a file three times as long."""
    script = "import sys, pathlib, benchmarks.tables as t; t.read(pathlib.Path(sys.argv[1]))"
    paths = [written(readings(count), folder / f"{count}.csv") for count in (rows, 3 * rows)]
    short, long = (python("-c", script, path).megabytes for path in paths)
    sizes = [f"{path.stat().st_size / 1e6:,.0f} MB" for path in paths]
    beside = f"a file of {sizes[0]}: {short:,.0f} MB"
    return Figure(f"Memory to read a CSV file of {sizes[1]}", f"{long:,.0f} MB", beside, target="bounded")


def flags(rows: int) -> Iterator[Figure]:
    clean = np.random.default_rng(0).standard_normal((rows, 4))
    for job, values in (("none there", clean), ("2% flagged", np.where(clean > 2, -999, clean))):
        ours = seconds(lambda values=values: mask_flags(values.copy()))
        yield within(f"Finding flags in {values.size:,} values, {job}", ours, "a copy", seconds(values.copy))


def measure(quick: bool = False) -> list[Figure]:
    rows = 2000 if quick else 2_000_000
    with tempfile.TemporaryDirectory() as scratch:
        figures = [*formats(Path(scratch), rows), *flags(rows)]
        return figures if quick else [*figures, memory(Path(scratch), rows)]
