"""Labelled arrays as a file holds them, whether NetCDF, Zarr or xarray."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

Index = tuple[slice, ...]
Request = tuple[str, Index]


class Container(Protocol):
    """The way to a file's values. It pickles small."""

    @property
    def token(self) -> str:
        """Different for every opening."""

    def read(self, requests: Sequence[Request]) -> list[np.ndarray]:
        """Values as stored, not yet unpacked."""

    def identity(self, requests: Sequence[Request]) -> str | None: ...


class Packing(NamedTuple):
    """CF's rules for turning stored numbers into values."""

    fills: tuple[Any, ...]
    scale: float
    offset: float
    unsigned: bool

    def unpack(self, raw: np.ndarray, out: np.ndarray) -> np.ndarray:
        out[...] = raw.view(raw.dtype.str.replace("i", "u")) if self.unsigned else raw
        for fill in self.fills:
            np.copyto(out, np.nan, where=raw == fill)
        if (self.scale, self.offset) != (1, 0):
            out *= self.scale
            out += self.offset
        return out


@dataclass(frozen=True, eq=False)
class Stored:
    name: str
    dims: tuple[str, ...]
    shape: tuple[int, ...]
    dtype: np.dtype
    attrs: Mapping[str, Any]
    chunks: tuple[int, ...] | None  # None where any piece can be read alone

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def whole(self) -> Index:
        return tuple(slice(0, size) for size in self.shape)

    @cached_property
    def packing(self) -> Packing:
        fills = []
        for fill in (
            value for key in ("_FillValue", "missing_value") for value in np.ravel(self.attrs.get(key, []))
        ):
            try:
                number = float(fill)
            except (TypeError, ValueError):
                continue
            if math.isfinite(number):
                fills.append(self.dtype.type(number) if self.dtype.kind == "f" else number)
        scale, offset = (
            float(np.ravel(self.attrs.get(k, v))[0]) for k, v in (("scale_factor", 1), ("add_offset", 0))
        )
        return Packing(
            tuple(dict.fromkeys(fills)), scale, offset, str(self.attrs.get("_Unsigned")).lower() == "true"
        )


@dataclass(frozen=True, eq=False)
class Dataset:
    """An open file's description. Only the driver holds it."""

    origin: str
    container: Container
    variables: dict[str, Stored]
    coordinates: frozenset[str] = frozenset()
    held: dict[str, np.ndarray] = field(default_factory=dict)  # small variables, read already

    def values(self, name: str, rows: slice | None = None) -> np.ndarray:
        """A coordinate, unpacked. Only a whole one is kept."""
        stored = self.variables[name]
        if name not in self.held and rows:
            raw = self.container.read([(name, (rows, *stored.whole[1:]))])[0]
        else:
            if name not in self.held:
                self.held[name] = self.container.read([(name, stored.whole)])[0]
            raw = self.held[name][rows] if rows else self.held[name]
        if raw.dtype.kind == "S":
            text = np.char.decode(raw, errors="replace")
            return np.array(["".join(row).strip() for row in text]) if raw.ndim == 2 else text
        if raw.dtype.kind not in "iuf":
            return raw
        packing = stored.packing
        plain = (packing.scale, packing.offset) == (1, 0) and not any((raw == f).any() for f in packing.fills)
        return raw if plain else packing.unpack(raw, np.empty(raw.shape))
