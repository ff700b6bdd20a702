"""NetCDF 3 and 4."""

from __future__ import annotations

import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
from xarray.backends.locks import HDF5_LOCK

from causaldask.errors import InputError
from causaldask.io.formats.stored import Dataset, Request, Stored
from causaldask.io.source import file_identity

_SMALL = 1 << 16


@dataclass(frozen=True)
class NetCDF:
    path: str
    token: str = field(default_factory=lambda: uuid.uuid4().hex)

    @contextmanager
    def opened(self) -> Iterator[Any]:
        """The C library is not thread-safe, so this holds the lock that xarray does."""
        try:
            with HDF5_LOCK, netCDF4.Dataset(self.path) as file:
                file.set_auto_maskandscale(False)
                file.set_auto_chartostring(False)
                yield file
        except (OSError, RuntimeError) as error:
            file_identity(self.path)
            raise InputError(
                f"cannot read '{self.path}', which may be cut short or damaged: {error}"
            ) from None

    def read(self, requests: Sequence[Request]) -> list[np.ndarray]:
        with self.opened() as file:
            return [np.asarray(file.variables[name][index or ...]) for name, index in requests]

    def identity(self, requests: Sequence[Request]) -> str:
        return file_identity(self.path)


def open_netcdf(path: str, origin: str) -> Dataset:
    container = NetCDF(path)
    with container.opened() as file:
        variables = {name: _describe(variable) for name, variable in file.variables.items()}
        if file.data_model.startswith("NETCDF3"):
            needed, size = _classic_size(file, variables), Path(path).stat().st_size
            if size < needed:
                raise InputError(
                    f"'{origin}' is cut short, at {size:,} bytes of {needed:,}: copy or download it again"
                )
        bounds = {stored.attrs.get("bounds") for stored in variables.values()}
        small = [n for n, v in variables.items() if (v.dims == (n,) or n in bounds) and v.size <= _SMALL]
        held = {name: np.asarray(file.variables[name][...]) for name in small}
        named = frozenset(str(getattr(file, "coordinates", "")).split())
    return Dataset(origin, container, variables, named, held)


def _describe(variable: Any) -> Stored:
    chunks = variable.chunking()
    dtype = np.dtype(object if variable.dtype is str else variable.dtype)
    stored_chunks = tuple(chunks) if isinstance(chunks, list) else None
    return Stored(variable.name, variable.dimensions, variable.shape, dtype, variable.__dict__, stored_chunks)


def _classic_size(file: Any, variables: dict[str, Stored]) -> int:
    """The least size of a whole NetCDF 3 file. The library reads a shorter one without complaint."""

    def padded(size: int) -> int:
        return size + -size % 4

    def stored_size(value: Any) -> int:
        return (
            len(value.replace("\ufffd", "?").encode()) if isinstance(value, str) else np.asarray(value).nbytes
        )

    def attributes(attrs: Any) -> int:
        sizes = map(stored_size, attrs.values())
        return 8 + sum(12 + padded(len(name)) + padded(size) for name, size in zip(attrs, sizes, strict=True))

    size = 24 + attributes(file.__dict__) + sum(8 + padded(len(name)) for name in file.dimensions)
    offset = 4 if file.data_model == "NETCDF3_CLASSIC" else 8
    for name, stored in variables.items():
        size += 16 + offset + padded(len(name)) + 4 * len(stored.dims) + attributes(stored.attrs)
    sizes = {stored: stored.size * stored.dtype.itemsize for stored in variables.values()}
    records = [v for v in sizes if v.size and v.dims and file.dimensions[v.dims[0]].isunlimited()]
    if len(records) > 1:
        sizes |= {v: padded(sizes[v] // v.shape[0]) * v.shape[0] for v in records}
    return size + sum(sizes.values())
