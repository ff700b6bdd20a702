"""Lay arrays by listed pair out by (cause, effect), among all of the input's variables."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from causaldask.learners.pooled.baseline import ALL_PAIRS


@dataclass(frozen=True)
class Spread:
    """An array that is made each time it is read. The pairs lie along `axis` of `values`.

    A pair that is not listed has the value `nothing_found` if it was `tested`, and else `blank`.
    """

    values: np.ndarray
    axis: int
    at: tuple[np.ndarray, ...]
    tested: np.ndarray
    blank: Any
    nothing_found: Any

    @property
    def shape(self) -> tuple[int, ...]:
        return *self.values.shape[: self.axis], *self.tested.shape, *self.values.shape[self.axis + 1 :]

    @property
    def dtype(self) -> np.dtype:
        return self.values.dtype

    def __getitem__(self, key: Any) -> np.ndarray:
        whole = np.full(self.shape, self.blank, self.dtype)
        by_pair = np.moveaxis(whole, (self.axis, self.axis + 1), (0, 1))
        if self.nothing_found is not None:
            where = np.expand_dims(self.tested, tuple(range(2, whole.ndim)))
            np.copyto(by_pair, self.nothing_found, "unsafe", where)
        by_pair[self.at] = np.moveaxis(self.values, self.axis, 0)
        return np.ascontiguousarray(part) if (part := whole[key]).size == whole.size else part.copy()


@dataclass(frozen=True)
class Layout:
    """In the input's numbers: the variables `used`, the listed pairs, and a mask of all `tested` pairs."""

    used: np.ndarray
    at: tuple[np.ndarray, ...]
    tested: np.ndarray

    def by_pair(self, values: np.ndarray, axis: int = 0, blank: Any = None, nothing_found: Any = None) -> Any:
        """An array, or among very many variables a Spread. The usual `blank` is NaN or zero."""
        blank = (np.nan if values.dtype.kind == "f" else 0) if blank is None else blank
        spread = Spread(values, axis, self.at, self.tested, blank, nothing_found)
        return spread[...] if len(self.tested) <= ALL_PAIRS else spread

    def by_variable(self, values: np.ndarray, blank: float = np.nan) -> np.ndarray:
        """Along the last axis."""
        wide = np.full((*values.shape[:-1], len(self.tested)), blank, values.dtype)
        wide[..., self.used] = values
        return wide


def among_all(by_pair: np.ndarray, used: np.ndarray, size: int, blank: int = 0) -> np.ndarray:
    """From an array by (cause, effect) among the variables `used`."""
    if np.array_equal(used, np.arange(size)):
        return by_pair
    place = np.full(size, len(used))
    place[used] = np.arange(len(used))
    return np.pad(by_pair, (0, 1), constant_values=blank).take(place, axis=0).take(place, axis=1)
