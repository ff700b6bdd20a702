"""xarray objects and plain arrays."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from causaldask.errors import InputError
from causaldask.io.reading.arrays import ChunkedArray
from causaldask.io.reading.columns import Columns
from causaldask.io.reading.slabs import Slab
from causaldask.io.source import Held, Part, Source
from causaldask.io.stored.decoding import Decoding
from causaldask.io.stored.opened import OpenedDataset, Storage
from causaldask.io.time.stamps import Stamps


def open_xarray(data: xr.Dataset | xr.DataArray | xr.DataTree, origin: str) -> list[OpenedDataset]:
    if isinstance(data, xr.DataTree):
        return [
            OpenedDataset(origin + node.path.rstrip("/"), node.to_dataset(), Storage())
            for node in data.subtree
        ]
    dataset = data if isinstance(data, xr.Dataset) else data.to_dataset(name=_name_of(data))
    renamed = {name: str(name) for name in (*dataset.variables, *dataset.dims) if not isinstance(name, str)}
    return [OpenedDataset(origin, dataset.rename(renamed) if renamed else dataset, Storage())]


def _name_of(array: xr.DataArray) -> str:
    return "" if array.name is None or array.name in array.coords else str(array.name)


def files_behind(dataset: xr.Dataset) -> list[str]:
    """The files that a Dataset is known to read from."""
    encodings = [dataset.encoding, *(variable.encoding for variable in dataset.variables.values())]
    sources = {str(encoding.get("source", "")) for encoding in encodings}
    return [str(Path(source).resolve()) for source in sorted(sources) if source and Path(source).exists()]


def open_array(data: Any, origin: str) -> Part:
    try:
        values = np.ma.filled(data.astype(float), np.nan) if np.ma.isMaskedArray(data) else data
        values = values if (lazy := hasattr(data, "dask") and hasattr(data, "chunks")) else np.asarray(values)
        values = values.astype(float) if values.dtype.kind == "O" else values
    except (TypeError, ValueError):
        values = np.array("")
    if values.dtype.kind not in "iufb" or values.ndim not in (1, 2) or not values.size:
        found = (
            f"{values.dtype} values of shape {values.shape}" if values.ndim else f"a {type(data).__name__}"
        )
        raise InputError(
            "data must be a path, an xarray object, a DataFrame or a (time, variable) array of numbers, "
            f"not {found}"
        )
    values = values.reshape(len(values), -1)
    rows, width = values.shape
    if width > 3 * rows or (width > rows and rows < 30):
        raise InputError(
            f"the array has {rows:,} rows and {width:,} columns, but time must run down the rows: pass its "
            "transpose (data.T), or a DataFrame if it is the right way round"
        )
    names = tuple(f"x{i}" for i in range(width))
    source: Source = Held.of(values)
    if lazy:
        array = ChunkedArray.of("values", xr.Variable(("time", "variable"), values), Storage(), Decoding())
        source = Columns.of([Slab(array, 0, None, (slice(0, rows), slice(0, width)))])
    return Part(origin, names, source, Stamps.row_order(rows))
