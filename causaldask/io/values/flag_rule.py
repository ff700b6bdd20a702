"""Tell a flag for missing data by how it behaves: one exact value, apart from all the variable's others.

A saturated sensor's limit and zero rain are repeated too, but the other values come right up to them. A class
label is apart, but its variable has few values. The less a value looks like a code, the more is asked of it.
"""

from __future__ import annotations

from itertools import product
from typing import NamedTuple

import numpy as np

MOST_FLAGS = 3  # at each end of a variable's range
REPEATED = 3  # rounding makes ties of two common, even in a tail
OFTEN = 10  # a long tail that reaches a limit this often has values just below it too
MANY_VALUES = 10  # with fewer distinct values, a variable may hold class labels
AMONG_DATA = (-999.0, -9999.0)  # sought within a variable's range too
NEAR = 10  # the values this close to one of those are its neighbours
_FEW_ROWS = 1024
ALWAYS_MISSING = 9e36  # NetCDF's default fill, and the largest float32

# Leading digits: runs of one digit, the limits of the number types, and NetCDF's default fill.
_CODES = [990000, 999000, 999900, 999990, 999999, 888000, 888800, 888880, 777000, 777700, 777770]
_CODES += [327670, 327680, 655350, 214748, 340282, 996921]


def looks_like_code(values: np.ndarray) -> np.ndarray:
    """Whether values are such as people choose for flags: -99.9, 9999, -1000, 1e20 or 32767."""
    size = np.abs(values)
    size = np.where((size > 9.8) & (size < np.inf), size, 2.0)
    digits = size / 10 ** (np.floor(np.log10(size)) - 5)
    nearest = np.rint(digits)
    many_nines = (nearest == 1e6) & (size > 1e6)
    power_of_ten = np.isin(nearest, (1e5, 1e6)) & ((values < -999) | (size > 9e9))
    return (np.isin(nearest, _CODES) & ((size > 98) | (nearest >= 990000))) | many_nines | power_of_ten


def code_is_apart(code: np.ndarray, count: np.ndarray | int, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Whether a code lies too far from readings between `low` and `high` to be one of them."""
    gap, spread = np.maximum(low - code, code - high), high - low
    repeated, large = np.greater_equal(count, REPEATED), np.abs(code) >= 99
    often = np.greater_equal(count, OFTEN) & (spread > 0)
    below = (gap > spread) | ((large | repeated) & ((low >= 0) | (gap > spread / 4)))
    # Readings have long upper tails more often than long lower ones.
    above = np.where(
        repeated, large & (gap > np.where(often, spread / 2, spread)), (code > 100) & (gap > 3 * spread)
    )
    above |= often & (gap > spread)
    above &= (spread > 0) | (code >= 999)
    # 999.9 beside readings of 1000.1 is a pressure, however steady they are.
    return (np.where(code < 0, below, above) & (gap > np.abs(code) / 5)) | (np.abs(code) > ALWAYS_MISSING)


class Tails(NamedTuple):
    """The most extreme distinct values of each column, outermost first, and how often each occurs."""

    lows: np.ndarray
    low_counts: np.ndarray
    highs: np.ndarray
    high_counts: np.ndarray
    distinct: np.ndarray
    total: np.ndarray

    @classmethod
    def of(cls, block: np.ndarray) -> Tails:
        ordered = np.array(block.T, order="C")
        ordered.sort()
        flat, origins = ordered.ravel(), np.arange(len(ordered)) * len(block)
        fresh = np.ones(len(flat) + 1, bool)
        np.not_equal(flat[1:], flat[:-1], out=fresh[1:-1])
        fresh[origins] = True
        starts, total = np.flatnonzero(fresh), len(block) - np.count_nonzero(np.isnan(ordered), axis=1)
        first, end = np.searchsorted(starts, origins), np.searchsorted(starts, origins + total)
        depth = np.minimum(np.arange(2 * MOST_FLAGS + 1)[:, None], np.maximum(end - first - 1, 0))
        low, high = first + depth, np.maximum(end - 1, first) - depth
        counts = [starts[at + 1] - starts[at] for at in (low, high)]
        return cls(flat[starts[low]], counts[0], flat[starts[high]], counts[1], end - first, total)


def flags_in(block: np.ndarray) -> np.ndarray:
    """The flags at the ends of each column's range: rows of candidates, with NaN where there is none."""
    return flags_at_ends(_tails_of_long(block) if len(block) > 16 * _FEW_ROWS else Tails.of(block))


def flags_at_ends(tails: Tails) -> np.ndarray:
    values = np.concatenate([tails.lows[:MOST_FLAGS], tails.highs[:MOST_FLAGS]])
    counts = np.concatenate([tails.low_counts[:MOST_FLAGS], tails.high_counts[:MOST_FLAGS]])
    codes, rank = looks_like_code(values), np.arange(MOST_FLAGS)
    only_codes = (codes & ((values <= -99) | (values >= 9999))).all(0) & (tails.distinct <= MOST_FLAGS)
    found = only_codes | (codes & (np.abs(values) > ALWAYS_MISSING))
    # One flag must not pass for the edge of the data beside another, so several are set aside together.
    possible = codes | (counts >= REPEATED)
    for below, above in product(range(MOST_FLAGS + 1), repeat=2):
        aside = np.concatenate([rank < below, rank < above])
        if not aside.any() or not possible[aside].all(0).any():
            continue
        low, high, distinct = tails.lows[below], tails.highs[above], tails.distinct - below - above
        value, count = values[aside], counts[aside]
        plain = _is_far(value, count / np.maximum(tails.total, 1), low, high) | _is_impossible(
            value, count, tails, below
        )
        apart = codes[aside] & code_is_apart(value, count, low, high)
        apart |= plain & (count >= REPEATED) & (distinct >= MANY_VALUES)
        found[aside] |= apart.all(0) & (distinct > 0)
    return np.where(found, values, np.nan)


def _tails_of_long(block: np.ndarray) -> Tails:
    """Sort only a few rows, and those that lie beyond the tails of these."""
    stride = len(block) // _FEW_ROWS
    few = Tails.of(block[::stride])
    if few.distinct.min() < MANY_VALUES + 2 * MOST_FLAGS:
        return Tails.of(block)
    kept, total = np.zeros(len(block), bool), np.zeros(block.shape[1], int)
    kept[::stride] = True
    for i, column in enumerate(np.ascontiguousarray(block.T)):
        kept |= (column <= few.lows[-1, i]) | (column >= few.highs[-1, i])
        total[i] = np.count_nonzero(column == column)
    return Tails.of(block.compress(kept, axis=0))._replace(total=total)


def _is_far(value: np.ndarray, share: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Twice the readings' range away. A value that fills the record, or zero, may be a resting state."""
    gap = np.maximum(low - value, value - high)
    ranges = np.where(value == 0, np.where(share < 0.25, 5, np.inf), np.where(share < 0.5, 2, 10))
    return (gap / ranges > high - low) & (gap > np.abs(value) / 5)


def _is_impossible(value: np.ndarray, count: np.ndarray, tails: Tails, below: int) -> np.ndarray:
    """A negative whole number among amounts, such as -1 among counts, that is not simply their lower tail."""
    low, (at_low, at_next) = tails.lows[below], tails.low_counts[below : below + 2]
    detached = low - value > tails.lows[below + 3] - low
    heaped = count > 3 * at_low + 5
    floor_at_zero = (low == 0) & (at_low > 1.5 * at_next + 3 * np.sqrt(at_low))
    return (value < 0) & (value % 1 == 0) & (low >= 0) & (detached | heaped | floor_at_zero)


def is_heaped(values: np.ndarray, counts: np.ndarray, code: float) -> bool:
    """Whether, of distinct values, a code is far more frequent than all its neighbours together."""
    hits = counts[values == code].sum()
    near = counts[np.abs(values - code) <= NEAR].sum() - hits
    return bool(hits > 2 * near + 2) and len(values) > 2 * MANY_VALUES + 1


def may_hold_flags(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The columns worth sorting. A few rows bound the gap from above and the range from below, and so clear
    most columns without a pass over them. No column in which `flags_in` would find a flag is cleared."""
    few = Tails.of(values[:: max(len(values) // 32 if len(values) < 4096 else len(values) // 256, 1)])
    inner_low, inner_high = few.lows[MOST_FLAGS], few.highs[MOST_FLAGS]
    reach = np.where(few.distinct > 2 * MOST_FLAGS, 2 * (inner_high - inner_low), -1)
    negative = (low < 0) & (low % 1 == 0) & ~(inner_low < 0)
    suspect = looks_like_code(low) | looks_like_code(high)
    for extreme, near in ((low, (inner_low - low <= reach) & ~negative), (high, high - inner_high <= reach)):
        columns = np.flatnonzero(~(near | suspect) & (low < high))
        suspect[columns] = np.count_nonzero(values[:, columns] == extreme[columns], axis=0) >= REPEATED
    return np.flatnonzero(suspect)
