"""Turn the values that stand for "missing", although no file says so, into NaN."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from causaldask.io.values.flag_rule import (
    MANY_VALUES,
    REPEATED,
    code_is_apart,
    flags_in,
    looks_like_code,
    may_hold_flags,
)

NETCDF_FILL = 9.969209968386869e36
_PRECISION = 2.0**-22  # a flag that went through float32, and perhaps through print, is this near its name
_AMONG_DATA = (-999.0, -9999.0)  # sought within a variable's range too


class Masking(NamedTuple):
    """Per variable: the range of what is left, the count of missing values, and the count of each flag."""

    low: np.ndarray
    high: np.ndarray
    missing: np.ndarray
    flags: dict[float, np.ndarray]


def down_columns(operation: np.ufunc, values: np.ndarray) -> np.ndarray:
    """Reduce each column. Folding narrow rows into wide ones makes it several times faster."""
    rows, width = values.shape
    fold = 512 // width
    if fold < 2 or rows < 4 * fold:
        return operation.reduce(values)
    whole = rows - rows % fold
    folded = operation.reduce(values[:whole].reshape(-1, fold * width)).reshape(fold, width)
    return operation.reduce(np.concatenate([folded, values[whole:]]))


def _count(hits: np.ndarray) -> np.ndarray:
    return np.array([np.count_nonzero(hits)]) if hits.shape[1] == 1 else down_columns(np.add, hits)


def mask_flags(values: np.ndarray, declared: tuple[float, ...] = ()) -> Masking:
    """Replace infinities, `declared` values and flags by NaN, in place, in a (time, variable) block.

    Each variable is judged by its values in this block, so the block's rows must not follow storage chunks.
    """
    width = values.shape[1]
    flags: dict[float, np.ndarray] = defaultdict(lambda: np.zeros(width, np.int64))
    if not values.size:
        return Masking(np.full(width, np.nan), np.full(width, np.nan), np.zeros(width, np.int64), {})

    def mask(hits: np.ndarray, flag: np.ndarray) -> None:
        np.putmask(values, hits, np.nan)
        counts = _count(hits)
        for value in np.unique(flag[counts > 0]):
            flags[_printed(value)] += counts * (flag == value)

    def extremes() -> tuple[np.ndarray, np.ndarray]:
        return down_columns(np.fmin, values), down_columns(np.fmax, values)

    for value in declared:
        mask(_matches(values, value), np.full(width, value))
    low = down_columns(np.minimum, values)
    gappy = np.isnan(low).any()
    low, high = extremes() if gappy else (low, down_columns(np.fmax, values))
    if np.isinf([low, high]).any():
        for value in (-np.inf, np.inf):
            mask(values == value, np.full(width, value))
        low, high = extremes()
    found = list(_find_flags(values, low, high))
    for flag in found:
        mask(values == (flag[0] if (flag == flag[0]).all() else flag), flag)
    low, high = extremes() if found else (low, high)
    missing = _count(np.isnan(values)) if gappy or flags else np.zeros(width, np.int64)
    return Masking(low, high, missing, dict(flags))


def _find_flags(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> Iterator[np.ndarray]:
    """Rows that give a flag for some of the columns, and NaN for the others."""
    ends = np.full((1, len(low)), np.nan)
    if len(columns := may_hold_flags(values, low, high)):
        candidates = flags_in(values if len(columns) == len(low) else values[:, columns])
        ends = np.full((len(candidates), len(low)), np.nan)
        ends[:, columns] = candidates
        yield from ends[~np.isnan(ends).all(1)]
    for flag in _AMONG_DATA:
        within = (low <= flag) & (flag < high) & ~(ends == flag).any(0)
        if within.any():
            within &= _count(values == flag) >= REPEATED
        for column in np.flatnonzero(within):
            within[column] = _is_heaped(values[:, column], flag)
        if within.any():
            yield np.where(within, flag, np.nan)


def _is_heaped(column: np.ndarray, flag: float) -> bool:
    """Far more frequent than all the values around it together."""
    hits = np.count_nonzero(column == flag)
    near = np.count_nonzero(np.abs(column - flag) <= 10) - hits
    return bool(hits > 2 * near + 2) and len(np.unique(column[column != flag][:1000])) > 2 * MANY_VALUES


def _matches(values: np.ndarray, flag: float) -> np.ndarray:
    low, high = sorted((flag * (1 - _PRECISION), flag * (1 + _PRECISION)))
    return (values >= low) & (values <= high)


def _printed(value: float) -> float:
    return float(f"{value:.7g}")


@dataclass(frozen=True)
class Flags:
    """One variable's flags, learnt from a sample. Each value is then judged alone, in whatever chunk."""

    found: tuple[float, ...]
    low: float  # the range of the sample's readings
    high: float

    @classmethod
    def of(cls, sample: np.ndarray, declared: tuple[float, ...] = ()) -> Flags:
        masking = mask_flags(np.array(sample, np.float64).reshape(-1, 1), declared)
        low, high = np.nan_to_num([masking.low[0], masking.high[0]]).tolist()
        return cls(tuple(dict.fromkeys([*declared, *masking.flags])), low, high)

    def mask(self, values: np.ndarray) -> dict[float, int]:
        """Replace flags by NaN, in place, in floats of any shape, and count each.

        A code such as -9999 that the sample lacked is a flag if it is far from the sample's readings.
        """
        if not values.size:
            return {}
        low, high = float(np.fmin.reduce(values, None)), float(np.fmax.reduce(values, None))
        counts: dict[float, int] = {}

        def mask(flag: float, hits: np.ndarray) -> None:
            if count := int(np.count_nonzero(hits)):
                values[hits], counts[_printed(flag)] = np.nan, count

        for flag in self.found:
            if _matches(np.clip(flag, low, high), flag):
                with np.errstate(over="ignore"):
                    mask(flag, _matches(values, flag))
        floor, ceiling = min(self.low, -98), max(self.high, 100)
        if low < floor or high > ceiling:
            beyond = np.unique(values[(values < floor) | (values > ceiling)]).astype(np.float64)
            apart = looks_like_code(beyond) & code_is_apart(
                beyond, 1, np.array(self.low), np.array(self.high)
            )
            for flag in beyond[apart | np.isinf(beyond)].tolist():
                mask(flag, values == flag)
        return counts
