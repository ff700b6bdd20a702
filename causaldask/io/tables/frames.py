"""DataFrames, Parquet files and NumPy files as tables."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from causaldask.errors import InputError
from causaldask.io.cache import cached
from causaldask.io.source import file_identity
from causaldask.io.tables.source import Block
from causaldask.io.time.zones import wall_or_utc


@dataclass(frozen=True, eq=False)
class Frame:
    names: tuple[str, ...]
    arrays: list[Any]
    index: int  # how many of the first columns label the rows
    made_from: str | None = None  # the identity of a file
    blocks: int = 1

    def columns(self, block: int, numbers: Sequence[int]) -> Block:
        return [self.arrays[i] for i in numbers], Counter()

    def identity(self) -> str | None:
        return self.made_from


def open_frame(data: Any) -> Frame:
    """A DataFrame, Series, mapping or Arrow table. An index that counts rows, and not years, is left out."""
    import pandas as pd

    if not hasattr(data, "iloc"):
        data = pd.DataFrame(data) if isinstance(data, Mapping) else data.to_pandas()

    frame = data.to_frame("" if data.name is None else data.name) if isinstance(data, pd.Series) else data
    levels = [frame.index.get_level_values(i) for i in range(frame.index.nlevels)]
    rows = frame.index
    if isinstance(rows, pd.RangeIndex) and rows.name is None and not 1800 <= rows.start < rows.stop <= 2301:
        levels = []
    index = [
        (level.name or "", level) for level in levels if not level.name or level.name not in frame.columns
    ]
    columns = [*index, *frame.items()]
    names = (
        "_".join(map(str, name)) if isinstance(name, tuple) else str(name).strip() for name, _ in columns
    )
    return Frame(tuple(names), [_from_pandas(column) for _, column in columns], len(index))


def _from_pandas(column: Any) -> Any:
    import pandas as pd

    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "iufbMm":
        return column.to_numpy()
    if isinstance(dtype, pd.PeriodDtype):
        return pd.PeriodIndex(column).to_timestamp().to_numpy()
    if dtype.kind == "M":
        return wall_or_utc(pd.DatetimeIndex(column))
    objects = pd.Series(column.to_numpy(object))
    if len(filled := objects.dropna()) and hasattr(filled.iloc[0], "year"):
        return objects.where(objects.notna(), np.nan).to_numpy()
    numbers = pd.to_numeric(objects, errors="coerce") if dtype.kind != "c" else objects[:0]
    if numbers.count() >= 0.8 * len(filled):
        return numbers.to_numpy(float, na_value=np.nan)
    return pa.array(objects.astype(str).where(objects.notna(), None), pa.string(), from_pandas=True)


@dataclass(frozen=True)
class Parquet:
    path: str
    names: tuple[str, ...]
    fields: tuple[str, ...]
    sizes: tuple[int, ...]  # of the row groups
    index: int

    @property
    def blocks(self) -> int:
        return len(self.sizes)

    def columns(self, block: int, numbers: Sequence[int]) -> Block:
        key, size = (self.identity(), block, tuple(numbers)), 8 * self.sizes[block] * len(numbers)
        return cached(key, size, lambda: self._load(block, numbers), 2 * size), Counter()

    def _load(self, block: int, numbers: Sequence[int]) -> list[Any]:
        import pyarrow.parquet as pq

        with pq.ParquetFile(self.path) as file:
            table = file.read_row_group(block, [self.fields[i] for i in numbers])
        return [_from_pandas(table[self.fields[i]].to_pandas()) for i in numbers]

    def identity(self) -> str:
        return file_identity(self.path)


def open_parquet(path: str) -> Parquet:
    import pandas  # noqa: F401  (registers its types, such as periods, with Arrow)
    import pyarrow.parquet as pq

    with pq.ParquetFile(path) as file:
        schema = file.schema_arrow
        sizes = tuple(file.metadata.row_group(i).num_rows for i in range(file.num_row_groups))
    if not sum(sizes):
        raise InputError("it has no rows")
    index = [
        name for name in (schema.pandas_metadata or {}).get("index_columns", []) if isinstance(name, str)
    ]
    fields = (*index, *(name for name in schema.names if name not in index))
    names = tuple("" if name.startswith("__index_level_") else name for name in fields)
    return Parquet(path, names, fields, sizes, len(index))


@dataclass(frozen=True)
class ArrayFile:
    """A .npy file of (time, variable) numbers, or of records."""

    path: str
    names: tuple[str, ...]
    blocks: int
    index: int = 0

    def stored_rows(self, block: int) -> np.ndarray:
        """They need not be taken apart into columns and put together again."""
        file_identity(self.path)  # names a file that has gone
        return np.array_split(np.asarray(np.load(self.path, mmap_mode="r")), self.blocks)[block]

    def columns(self, block: int, numbers: Sequence[int]) -> Block:
        rows = self.stored_rows(block)
        if rows.dtype.names:
            return [
                pa.array(own.astype(str)) if (own := rows[self.names[i]]).dtype.kind in "SU" else own
                for i in numbers
            ], Counter()
        return [rows.reshape(len(rows), -1)[:, i] for i in numbers], Counter()

    def identity(self) -> str:
        return file_identity(self.path)


def open_npy(path: str) -> ArrayFile:
    try:
        array = np.load(path, mmap_mode="r")
    except ValueError as error:
        raise InputError(f"it is cut short, or holds Python objects: {error}") from None
    width = array.shape[-1] if array.ndim > 1 else 1
    if (
        array.ndim not in (1, 2)
        or not array.size
        or array.dtype.kind not in "iufbV"
        or width > 3 * len(array)
    ):
        raise InputError(
            f"it holds {array.dtype} of shape {array.shape}, not (time, variable) numbers: "
            "if time runs across, save its transpose"
        )
    return ArrayFile(path, array.dtype.names or ("",) * width, min(-(-array.nbytes // (8 << 20)), len(array)))
