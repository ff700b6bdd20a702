"""An input once xarray has opened it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from causaldask.io.stored.decoding import Decoding
from causaldask.io.time.zones import wall_or_utc

Box = tuple[slice, ...]

# Values and times are decoded a block at a time. An index would load a long time axis whole.
AS_STORED: dict[str, Any] = {
    "mask_and_scale": False,
    "decode_times": False,
    "decode_timedelta": False,
    "create_default_indexes": False,
    "cache": False,
}


class Storage:
    """Where a Dataset's values lie. This one stands for memory, or for files that the user looks after."""

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Surrounds every read."""
        yield

    def identity(self, name: str, box: Box) -> str | None:
        """Text that changes whenever these stored values do. None where that cannot be known."""
        return None


@dataclass(frozen=True, eq=False)
class OpenedDataset:
    origin: str  # what messages call it
    dataset: xr.Dataset
    storage: Storage

    def values(self, name: str, **index: int | slice) -> np.ndarray:
        """The decoded values of a coordinate or another small variable, or of part of one."""
        variable = self.dataset.variables[name]
        if getattr(variable.dtype, "tz", None):
            dates = xr.Variable(variable.dims, wall_or_utc(variable.to_index()))
            return dates.isel(index, missing_dims="ignore").values
        with self.storage.reading():
            stored = (variable.isel(index, missing_dims="ignore") if index else variable).values
        if stored.dtype.kind == "S":
            return np.char.strip(np.char.decode(stored, errors="replace"))
        return Decoding.of_coordinate(variable).apply(stored) if stored.dtype.kind in "iuf" else stored
