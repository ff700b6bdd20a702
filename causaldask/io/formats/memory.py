"""xarray objects, DataFrames and arrays."""

from __future__ import annotations

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from causaldask.errors import InputError
from causaldask.io.formats.stored import Dataset, Request, Stored
from causaldask.io.source import Part
from causaldask.io.time.stamps import Stamps


@dataclass(frozen=True, eq=False)
class Variables:
    """xarray's variables, which may be lazy."""

    variables: dict[str, Any]
    token: str = field(default_factory=lambda: uuid.uuid4().hex)

    def read(self, requests: Sequence[Request]) -> list[np.ndarray]:
        pieces = (self.variables[name][index] for name, index in requests)
        return [
            (piece.compute(scheduler="synchronous") if piece.chunks else piece).values for piece in pieces
        ]

    def identity(self, requests: Sequence[Request]) -> None:
        return None


def open_xarray(data: Any, origin: str) -> Dataset:
    if not hasattr(data, "data_vars"):
        data = data.to_dataset(name="" if data.name is None else data.name)
    variables = {str(name): variable for name, variable in data.variables.items()}
    described = {}
    for name, variable in variables.items():
        dtype = variable.dtype if isinstance(variable.dtype, np.dtype) else variable.values.dtype
        described[name] = Stored(
            name, tuple(map(str, variable.dims)), variable.shape, dtype, variable.attrs, _chunks(variable)
        )
    return Dataset(origin, Variables(variables), described, frozenset(map(str, data.coords)))


def _chunks(variable: Any) -> tuple[int, ...] | None:
    """Dask's, or else those of the file that a lazy variable will read."""
    if variable.chunks:
        return tuple(max(sizes) or 1 for sizes in variable.chunks)
    stored = variable.encoding.get("preferred_chunks")
    if not stored or variable._in_memory:
        return None
    # A dimension that was renamed is taken to be one chunk.
    return tuple(min(stored.get(dim, size), size) or 1 for dim, size in variable.sizes.items())


@dataclass(frozen=True, eq=False)
class Held:
    """A (rows, variables) array in memory."""

    values: np.ndarray
    columns: tuple[int, ...] | None = None

    @property
    def rows(self) -> int:
        return len(self.values)

    @property
    def width(self) -> int:
        return len(self.columns) if self.columns else self.values.shape[1]

    @property
    def cost(self) -> int:
        return self.width

    def cuts(self) -> np.ndarray:
        return np.zeros(1, np.int64)

    def read(self, start: int, stop: int) -> np.ndarray:
        block = self.values[start:stop, self.columns] if self.columns else self.values[start:stop]
        if isinstance(block, np.ma.MaskedArray):
            block = np.ma.filled(block.astype(float), np.nan)
        return np.array(block, np.float64, order="C")

    def stamp(self, start: int, stop: int) -> str | None:
        return None

    def select(self, columns: Sequence[int]) -> Held:
        chosen = tuple(self.columns[i] for i in columns) if self.columns else tuple(columns)
        return replace(self, columns=None if chosen == tuple(range(self.values.shape[1])) else chosen)


def open_array(data: Any, origin: str) -> Part:
    try:
        values = data if isinstance(data, np.ma.MaskedArray) else np.asarray(data)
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
    return Part(origin, tuple(f"x{i}" for i in range(width)), Held(values), Stamps.row_order(rows))
