"""A table's rows as a lazy xarray variable, chunked as its blocks are."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from causaldask.io.reading.arrays import ChunkedArray
from causaldask.io.reading.columns import Columns
from causaldask.io.source import Part, Rows
from causaldask.io.stored.lazy import lazy_variable
from causaldask.io.stored.opened import Box, Storage


@dataclass(frozen=True)
class _Table(Storage):
    source: Rows
    dtype = np.dtype(np.float64)

    @property
    def shape(self) -> tuple[int, int]:
        return self.source.rows, self.source.width

    def __getitem__(self, key: tuple[slice, Any]) -> np.ndarray:
        start, stop, step = key[0].indices(self.source.rows)
        return self.source.select(np.arange(self.source.width)[key[1]].tolist()).read(start, stop)[::step]

    def identity(self, name: str, box: Box) -> str | None:
        return self.source.stamp(box[0].start, box[0].stop)


def as_xarray(part: Part) -> Part:
    if isinstance(part.source, Columns):
        return part
    table = _Table(part.source)
    variable = lazy_variable(("time", "variable"), table, takes_lists=True)
    edges = [*part.source.cuts().tolist(), table.shape[0]], range(table.shape[1] + 1)
    return replace(
        part, source=Columns.of_matrix(ChunkedArray("table", variable, edges, table, takes_lists=True))
    )
