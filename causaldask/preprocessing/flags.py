"""Find the values that stand for "missing" although no file says so."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

import numpy as np

NETCDF_FILL = 9.969209968386869e36
_NINES = [
    99,
    99.9,
    99.99,
    999,
    999.9,
    999.99,
    999.999,
    9999,
    9999.9,
    9999.99,
    99999,
    99999.9,
    999999,
    9999999,
]
_POWERS = [
    32767,
    2147483647,
    1e10,
    1e15,
    1e20,
    1e30,
    1e32,
    1e33,
    1e34,
    1e35,
    1e36,
    1e37,
    1e38,
    9.99e8,
    9.99e33,
]
_EITHER_SIGN = np.array([*_NINES, *_POWERS, NETCDF_FILL, 9.96921e36, np.finfo(np.float32).max])
_TYPED = np.concatenate([-_EITHER_SIGN, _EITHER_SIGN[1:], [-9.9, -9.99, -8888, -32768, -2147483648, 65535]])
_FLAGS = np.unique([_TYPED, _TYPED.astype(np.float32)])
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


def mask_flags(values: np.ndarray, declared: tuple[float, ...] = ()) -> Masking:
    """Replace infinities and flags by NaN, in place."""
    width = values.shape[1]
    flags: dict[float, np.ndarray] = defaultdict(lambda: np.zeros(width, np.int64))
    if not len(values):
        return Masking(np.full(width, np.nan), np.full(width, np.nan), np.zeros(width, np.int64), {})

    def mask(columns: np.ndarray, flag: np.ndarray) -> None:
        block = values[:, columns]
        hits = block == flag
        values[:, columns] = np.where(hits, np.nan, block)
        counts = hits.sum(0)
        for value in np.unique(flag[counts > 0]):
            flags[float(f"{value:.7g}")][columns] += counts * (flag == value)

    for value in {*declared, *(float(np.float32(value)) for value in declared)}:
        mask(np.arange(width), np.full(width, value))
    low = down_columns(np.minimum, values)
    gappy = np.isnan(low).any()
    low, high = down_columns(np.fmin, values) if gappy else low, down_columns(np.fmax, values)
    while found := _find_flags(values, low, high):
        columns = found[0]
        mask(*found)
        low[columns], high[columns] = np.fmin.reduce(values[:, columns]), np.fmax.reduce(values[:, columns])
    missing = down_columns(np.add, np.isnan(values)) if gappy or flags else np.zeros(width, np.int64)
    return Masking(low, high, missing, dict(flags))


def _find_flags(
    values: np.ndarray, low: np.ndarray, high: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """Some columns, and a flag in each."""
    for extreme in (low, high):
        columns = np.flatnonzero(np.isinf(extreme) | _is_flag(extreme))
        if len(columns) and (apart := _stands_apart(values[:, columns], extreme[columns])).any():
            return columns[apart], extreme[columns[apart]]
    for flag in _AMONG_DATA:
        columns = np.flatnonzero((low <= flag) & (flag < high))
        if len(columns) and (hits := down_columns(np.add, values == flag)[columns]).max() >= 3:
            near = (np.abs(values[:, columns] - flag) <= 10).sum(0) - hits
            varied = np.array([len(np.unique(values[:1000, column])) > 20 for column in columns])
            if (heaped := (hits >= 3) & (hits > 2 * near + 2) & varied).any():
                return columns[heaped], np.full(heaped.sum(), flag)
    return None


def _is_flag(values: np.ndarray) -> np.ndarray:
    return _FLAGS[np.minimum(np.searchsorted(_FLAGS, values), len(_FLAGS) - 1)] == values


def _stands_apart(block: np.ndarray, flag: np.ndarray) -> np.ndarray:
    """Whether each column's extreme, which looks like a flag, is too far from the rest to be a reading."""
    hits = block == flag
    rest = np.where(hits | np.isinf(block), np.nan, block)
    # A second flag must not pass for the edge of the data.
    for edge in (np.fmin, np.fmax):
        other = edge.reduce(rest)
        rest[rest == np.where(_is_flag(other) & (np.abs(other) >= 999), other, np.nan)] = np.nan
    low, high = np.fmin.reduce(rest), np.fmax.reduce(rest)
    gap, spread = np.maximum(low - flag, flag - high), high - low
    repeated, large = hits.sum(0) >= 3, np.abs(flag) >= 99
    below = (gap > spread) | (large & ((low >= 0) | (gap > spread / 4))) | (repeated & (gap > spread / 4))
    above = (gap > 3 * spread) & (repeated | (flag > 100)) | (gap > spread) & repeated & (flag > 100)
    # 999.9 beside readings of 1000.1 is a pressure, however steady they are.
    distant = gap > np.abs(flag) / 5
    alone = np.isnan(low) & ((flag <= -99) | (flag >= 9999))
    return (np.abs(flag) > 9e36) | alone | (np.where(flag < 0, below, above) & distant)
