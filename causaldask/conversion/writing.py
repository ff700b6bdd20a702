"""Lay out series and fields that share a time axis as one Zarr store."""

from __future__ import annotations

import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from zarr.codecs import BloscCodec, Crc32cCodec

from causaldask.errors import InputError
from causaldask.files import zarr_folder
from causaldask.io.grids import Grid
from causaldask.io.series import Series
from causaldask.io.time import calendars
from causaldask.io.time.calendars import DAY, HOUR, SECOND
from causaldask.io.time.clock import NUMBER, Clock

FORMAT_VERSION = 1
_TIME_CHUNK = 1 << 20


class ConvertedStore:
    """The coordinates, and an empty array for each variable."""

    def __init__(self, path: Path, like: Series) -> None:
        self.path = path
        self.group = zarr.create_group(zarr_folder(path), attributes={"causaldask_format": FORMAT_VERSION})
        self.first = min(member.first for member in like.members)
        self.rows = max(member.stop for member in like.members) - self.first
        self.members = len(like.members)
        self._sizes = {"member": self.members, "time": self.rows} if self.members > 1 else {"time": self.rows}
        self._names = set(self._sizes)
        self._coords: dict[str, np.ndarray] = {}
        if self.members > 1:
            labels = [member.label for member in like.members]
            numbered = all(re.fullmatch(r"0|[1-9]\d{0,17}", label) for label in labels)
            self._coordinate("member", ("member",), np.array(labels, int if numbered else "T"), {})
        if like.timing.unit != "row":
            self._add_time(like.timing)

    def add_grid(self, grid: Grid) -> None:
        for name, (dims, values, attrs) in grid.coords.items():
            self._coordinate(name, dims, values.astype(values.dtype.newbyteorder("=")), attrs)
        if grid.area is not None:
            self._coordinate("cell_area", grid.dims, grid.area, {})

    def add_variable(
        self, name: str, sizes: dict[str, int], chunks: Sequence[int], attrs: dict[str, Any]
    ) -> Any:
        """`chunks` are along member, time and `sizes`. A name that cannot be a folder's is changed."""
        key = re.sub(r'[\x00-\x1f/\\:*?"<>|]|^[._]+|^zarr\.json$', "_", name)[:120]
        while key.lower() in self._names:  # some file systems ignore case
            key += "_"
        self._names.add(key.lower())
        attrs = {key: str(value) for key, value in attrs.items()}
        attrs |= {"causaldask_name": name, "causaldask_column": len(self._names)}
        return self._array(key, self._sizes | sizes, chunks[self.members == 1 :], "f8", attrs)

    def consolidate(self) -> None:
        with warnings.catch_warnings(
            action="ignore"
        ):  # that Zarr 3 has no standard for it; xarray looks for it
            zarr.consolidate_metadata(zarr_folder(self.path))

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
        if name not in self._coords:
            sizes = dict(zip(dims, values.shape, strict=True))
            self._array(name, sizes, values.shape, values.dtype, attrs)[...] = values
        elif not np.array_equal(self._coords[name], values, equal_nan=values.dtype.kind == "f"):
            raise InputError(f"the fields differ in {name}: convert them one at a time, with --variables")
        self._coords[name] = values

    def _add_time(self, clock: Clock) -> None:
        attrs = {}
        if clock.dated:
            start, following = (int(tick) for tick in clock.dates([self.first, self.first + 1]))
            units = {"days": DAY, "hours": HOUR, "seconds": SECOND, "microseconds": 1}
            word, size = next((word, size) for word, size in units.items() if (following - start) % size == 0)
            since = calendars.iso(start, clock.calendar).removesuffix(".000000").replace("T", " ")
            attrs = {"units": f"{word} since {since}", "calendar": clock.calendar}
        array = self._array("time", {"time": self.rows}, [_TIME_CHUNK], "i8" if clock.dated else "f8", attrs)
        for at in range(0, self.rows, _TIME_CHUNK):
            ticks = clock.dates(np.arange(at, min(at + _TIME_CHUNK, self.rows)) + self.first)
            array[at : at + len(ticks)] = (ticks - start) // size if clock.dated else ticks / NUMBER
