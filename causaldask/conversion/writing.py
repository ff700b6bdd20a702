"""Write series and fields that share a time axis as one Zarr store, a block at a time."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from itertools import product
from operator import add
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from zarr.codecs import BloscCodec, Crc32cCodec

from causaldask.errors import InputError
from causaldask.files import zarr_folder
from causaldask.io.field import Field
from causaldask.io.series import Series, Span
from causaldask.io.time import calendars
from causaldask.io.time.calendars import DAY, HOUR, SECOND
from causaldask.io.time.clock import NUMBER
from causaldask.preprocessing.cleaning import Cleaning

FORMAT_VERSION = 1
_CHUNK_VALUES = 1 << 18
_BLOCK_VALUES = 1 << 22  # that one thread holds
_THREADS = min(os.cpu_count() or 1, 8)


def write_store(path: Path, series: Sequence[Series], fields: Sequence[Field]) -> list[str]:
    """Return what cleaning did."""
    store, lines = _Store(path, [*series, *(field.whole for field in fields)][0]), []
    for own in series:
        lines += store.add_series(own).describe(own.names)
    for field in fields:
        lines += store.add_field(field).summed().describe([field.name])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that Zarr 3 has no standard for this yet; xarray looks for it
        zarr.consolidate_metadata(zarr_folder(path))
    return lines


class _Store:
    def __init__(self, path: Path, like: Series) -> None:
        self.group = zarr.create_group(zarr_folder(path), attributes={"causaldask_format": FORMAT_VERSION})
        self.first = min(member.first for member in like.members)
        self.rows = max(member.stop for member in like.members) - self.first
        self.members = len(like.members)
        self.sizes = {"member": self.members, "time": self.rows} if self.members > 1 else {"time": self.rows}
        self.names = set(self.sizes)
        self.coords: dict[str, np.ndarray] = {}
        if self.members > 1:
            labels = [member.label for member in like.members]
            numbered = all(re.fullmatch(r"0|[1-9]\d{0,17}", label) for label in labels)
            self._coordinate("member", ("member",), np.array(labels, int if numbered else "T"), {})
        if like.timing.unit != "row":
            self._add_time(like)

    def _array(
        self, name: str, sizes: dict[str, int], chunks: Sequence[int], dtype: Any, attrs: dict[str, Any]
    ) -> Any:
        return self.group.create_array(
            name,
            shape=tuple(sizes.values()),
            chunks=tuple(min(chunk, size) for chunk, size in zip(chunks, sizes.values(), strict=True)),
            dtype=dtype,
            fill_value=np.nan if np.dtype(dtype).kind == "f" else None,
            compressors=[BloscCodec(cname="lz4", shuffle="shuffle"), Crc32cCodec()],
            dimension_names=tuple(sizes),
            attributes=attrs,
            config={"write_empty_chunks": True},
        )

    def _coordinate(self, name: str, dims: Sequence[str], values: np.ndarray, attrs: dict[str, Any]) -> None:
        if name not in self.coords:
            self._array(name, dict(zip(dims, values.shape, strict=True)), values.shape, values.dtype, attrs)[
                ...
            ] = values
        elif not np.array_equal(self.coords[name], values, equal_nan=values.dtype.kind == "f"):
            raise InputError(f"the fields differ in {name}: convert them one at a time, with --variables")
        self.coords[name] = values

    def _add_time(self, like: Series) -> None:
        clock, attrs = like.timing, {}
        if clock.dated:
            start, following = (int(tick) for tick in clock.dates([self.first, self.first + 1]))
            units = {"days": DAY, "hours": HOUR, "seconds": SECOND, "microseconds": 1}
            word, size = next((word, size) for word, size in units.items() if (following - start) % size == 0)
            since = calendars.iso(start, clock.calendar).removesuffix(".000000").replace("T", " ")
            attrs = {"units": f"{word} since {since}", "calendar": clock.calendar}
        array = self._array(
            "time", {"time": self.rows}, [4 * _CHUNK_VALUES], "i8" if clock.dated else "f8", attrs
        )
        for at in range(0, self.rows, array.chunks[0]):
            ticks = clock.dates(np.arange(at, min(at + array.chunks[0], self.rows)) + self.first)
            array[at : at + len(ticks)] = (ticks - start) // size if clock.dated else ticks / NUMBER

    def _variable(
        self, name: str, sizes: dict[str, int], chunks: Sequence[int], attrs: dict[str, Any]
    ) -> Any:
        """A name that cannot be a folder's, here or where case is ignored, is changed to one that can."""
        key = re.sub(r'[\x00-\x1f/\\:*?"<>|]|^[._]+|^zarr\.json$', "_", name)[:120]
        while key.lower() in self.names:
            key += "_"
        self.names.add(key.lower())
        attrs = {**attrs, "causaldask_name": name, "causaldask_column": len(self.names)}
        return self._array(key, self.sizes | sizes, chunks[self.members == 1 :], "f8", attrs)

    def add_series(self, series: Series) -> Cleaning:
        width = len(series.names)
        rows = min(_CHUNK_VALUES, max(_BLOCK_VALUES // 2 // width, 4096), self.rows)
        members = max(min(_CHUNK_VALUES, _BLOCK_VALUES // width) // self.rows, 1)
        arrays = [self._variable(name, {}, (members, rows), {}) for name in series.names]

        def put(index: tuple[slice, ...], block: np.ndarray) -> None:
            for column, array in enumerate(arrays):
                array[index] = np.ascontiguousarray(block[..., column])

        return self._copy(series, members, rows * max(_BLOCK_VALUES // (rows * width), 1), put)

    def add_field(self, field: Field) -> Cleaning:
        grid, cells = field.grid, len(field.latitude)
        for name, (dims, values, attrs) in grid.coords.items():
            self._coordinate(name, dims, values.astype(values.dtype.newbyteorder("=")), attrs)
        if grid.area is not None:
            self._coordinate("cell_area", grid.dims, grid.area, {})
        rows = min(max(2 * _BLOCK_VALUES // cells, 1), self.rows)
        lines = max(_CHUNK_VALUES * grid.shape[0] // (rows * cells), 1)
        attrs = {**field.attrs, "coordinates": " ".join(grid.names)}
        array = self._variable(
            field.name,
            dict(zip(grid.dims, grid.shape, strict=True)),
            (1, rows, lines, *grid.shape[1:]),
            attrs,
        )

        def put(index: tuple[slice, ...], block: np.ndarray) -> None:
            array[index] = block.reshape(*block.shape[:-1], *grid.shape)

        return self._copy(field.series(slice(None)), 1, rows, put)

    def _copy(
        self, series: Series, members: int, rows: int, put: Callable[[tuple[slice, ...], np.ndarray], None]
    ) -> Cleaning:
        """Blocks hold whole chunks, so that no two threads write to one."""

        def copy(corner: tuple[int, int]) -> list[Cleaning]:
            group = range(corner[0], min(corner[0] + members, self.members))
            start, stop = corner[1], min(corner[1] + rows, self.rows)
            blocks, cleanings = [], []
            for member in group:
                offset = series.members[member].first - self.first
                a, b = (
                    int(row) for row in np.clip([start - offset, stop - offset], 0, series.lengths[member])
                )
                span = Span(member, a, b)
                values, cleaning = series.clean(series.read(span), span, anomalies=False)
                before = min(max(offset - start, 0), stop - start)
                padding = (before, stop - start - before - len(values)), (0, 0)
                blocks.append(np.pad(values, padding, constant_values=np.nan) if any(padding[0]) else values)
                cleanings.append(cleaning)
            if self.members > 1:
                put((slice(group.start, group.stop), slice(start, stop)), np.stack(blocks))
            else:
                put((slice(start, stop),), blocks[0])
            return cleanings

        corners = product(range(0, self.members, members), range(0, self.rows, rows))
        with ThreadPoolExecutor(_THREADS) as pool:
            return reduce(add, (cleaning for block in pool.map(copy, corners) for cleaning in block))
