"""Turn the values that stand for "missing", although no file says so, into NaN."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from causaldask.io.values.flag_rule import (
    AMONG_DATA,
    REPEATED,
    code_is_apart,
    flags_in,
    is_heaped,
    looks_like_code,
    may_hold_flags,
)
from causaldask.wording import remark

_PRECISION = 2.0**-22  # a flag that went through float32, and perhaps through print, is this near its name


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
        mask(matches(values, value), np.full(width, value))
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
    for flag in AMONG_DATA:
        within = (low <= flag) & (flag < high) & ~(ends == flag).any(0)
        if within.any():
            within &= _count(values == flag) >= REPEATED
        for column in np.flatnonzero(within):
            within[column] = is_heaped(*np.unique_counts(values[~np.isnan(values[:, column]), column]), flag)
        if within.any():
            yield np.where(within, flag, np.nan)


def matches(values: np.ndarray, flag: float) -> np.ndarray:
    low, high = sorted((flag * (1 - _PRECISION), flag * (1 + _PRECISION)))
    with np.errstate(over="ignore"):  # the flag may be too large for single precision
        return (values >= low) & (values <= high)


def remark_on_flags(flags: Iterable[float], where: str) -> None:
    """For flags that go before the values reach a study, which would otherwise count them."""
    for flag in flags:
        remark(f"took {flag:.7g} for a missing value {where}")


def _printed(value: float) -> float:
    return float(f"{value:.7g}")


def mask_known_flags(values: np.ndarray, flags: tuple[float, ...], low: float, high: float) -> list[float]:
    """Judge each value alone, in place, and return the flags that were met.

    A code such as -9999 that is not among `flags` is one if it is far from readings of `low` to `high`.
    """
    beyond = np.unique(values[(values < min(low, -98)) | (values > max(high, 100))])
    apart = looks_like_code(beyond) & code_is_apart(beyond, 1, np.array(low), np.array(high))
    met = []
    for flag in (*flags, *beyond[apart | np.isinf(beyond)].tolist()):
        if (hits := matches(values, flag)).any():
            values[hits] = np.nan
            met.append(flag)
    return met
