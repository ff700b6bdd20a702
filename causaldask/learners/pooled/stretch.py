"""Clean rows, laid out for taking lags."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

BETWEEN = np.iinfo(np.int64).min // 2  # the time of an empty row that keeps two realisations apart
_STACKED_ROWS, _STACKED_VALUES = 64, 2**22
_BLOCK_VALUES = 2**17  # stays in the processor's cache


@dataclass(frozen=True)
class Stretch:
    """Standardised (variable, step) values, with a stand-in where `missing`.

    partition: by step; negative where no effect may be sampled. time: by step, the position on the clock.
    """

    values: np.ndarray
    missing: np.ndarray
    partition: np.ndarray
    time: np.ndarray

    @classmethod
    def of(
        cls, values: np.ndarray, partition: np.ndarray, time: np.ndarray, autocorrelation: np.ndarray
    ) -> Stretch:
        """From values with NaN, which are overwritten.

        The last value before a gap fades into it, so a stand-in never knows the future. Before a realisation
        starts, its first value does the same.
        """
        missing, steps = np.isnan(values), np.arange(len(time))
        stretch = cls(values, missing, partition, time)
        for variable in np.flatnonzero(missing.any(axis=1)):
            gaps, own = np.flatnonzero(missing[variable]), values[variable]
            source = np.maximum.accumulate(np.where(missing[variable], -1, steps))[gaps]
            source = np.where(time[gaps] == BETWEEN, stretch.start[gaps], source)
            known = (source >= stretch.start[gaps]) & ~missing[variable, source]
            own[gaps] = np.where(known, own[source] * autocorrelation[variable] ** np.abs(gaps - source), 0)
        return stretch

    def __getitem__(self, steps: slice | np.ndarray) -> Stretch:
        return Stretch(self.values[:, steps], self.missing[:, steps], self.partition[steps], self.time[steps])

    @cached_property
    def start(self) -> np.ndarray:
        """By step, the first step of its realisation: of the next one, for the rows between two."""
        inside = self.time != BETWEEN
        starts = np.flatnonzero(inside & (np.diff(self.time, prepend=BETWEEN) != 1))
        number = np.searchsorted(starts, np.arange(len(inside)), "right") - inside
        return np.append(starts, len(inside) - 1)[number]

    def sampled(self, depth: int) -> np.ndarray:
        """From step `depth` on: whether a step is wanted, and it and the one before have any value."""
        void = np.logical_and.reduce(self.missing)
        return (self.partition[depth:] >= 0) & ~void[depth:] & ~void[depth - 1 : -1]


def against_lags(rows: np.ndarray, values: np.ndarray, lags: range) -> np.ndarray:
    """The products of `rows`, which end where `values` do, with lagged values: (row, lag, variable).

    BLAS is slow on a few rows, so the narrower side is stacked at several lags.
    """
    if len(rows) < len(values) and len(values) > _STACKED_ROWS // 2 and lags:
        return _shifting_rows(rows, values, lags)
    steps, lead, size = rows.shape[1], values.shape[1] - rows.shape[1], len(values)
    together = min(max(_STACKED_ROWS // size, 1), max(len(lags), 1))
    products = np.zeros((len(rows), len(lags), size))
    length = max(_BLOCK_VALUES // (together * size + len(rows)), 4096)
    for start in range(0, steps, length):
        block = rows[:, start : start + length]
        for first in range(0, len(lags), together):
            lagged = [
                values[:, start + lead - lag :][:, : block.shape[1]] for lag in lags[first : first + together]
            ]
            # Unlike @, dot frees Python's lock however small its result; but it copies a slice.
            product = np.dot(block, np.concatenate(lagged).T) if together > 1 else block @ lagged[0].T
            products[:, first : first + together] += product.reshape(len(rows), -1, size)
    return products


def _shifting_rows(rows: np.ndarray, values: np.ndarray, lags: range) -> np.ndarray:
    together, steps = max(_STACKED_VALUES // max(rows.size, 1), 1), values.shape[1]
    products = np.empty((len(rows), len(lags), len(values)))
    for first in range(0, len(lags), together):
        own = lags[first : first + together]
        shifted = np.zeros((len(rows), len(own), steps), rows.dtype)
        for index, lag in enumerate(own):
            shifted[:, index, steps - rows.shape[1] - lag : steps - lag] = rows
        product = np.dot(shifted.reshape(-1, steps), values.T)
        products[:, first : first + together] = product.reshape(len(rows), len(own), len(values))
    return products
