"""Equal-width bins, and the discrete BIC of adding each lagged column to a set of parents."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np

from causaldask.stats.lagged import LaggedSeries

EDGE_MARGIN = 1e-6  # of a bin's width: a value on an edge falls in the upper bin whatever its rounding
SAMPLES_PER_CELL = 4  # columns are counted together while their joint table stays this well filled
BATCH_VALUES = 160_000


def equal_width_bins(values: np.ndarray, bins: int) -> np.ndarray:
    """(variable, time) codes from 0 to `bins - 1`, and `bins` where a value is missing."""
    codes = np.empty(values.shape[::-1], np.uint8)
    for variable, code in enumerate(codes):
        scaled = values[:, variable].copy()
        low, high = np.fmin.reduce(scaled), np.fmax.reduce(scaled)
        scaled -= low
        scaled *= bins / ((high - low) or 1)
        scaled += EDGE_MARGIN
        np.minimum(scaled, bins - 1, out=scaled)
        code[:] = np.fmin(scaled, bins, out=scaled)
    return codes


@dataclass(frozen=True)
class Family:
    """An effect and its parents so far.

    cell: for each sample, `configuration * base + effect's bin`. Only configurations of the parents that
        occur are numbered; samples that lack a value share one further configuration.
    parameters: the free parameters of the effect's table, over all possible configurations.
    unexplained: the most that further parents could add to the log-likelihood.
    """

    cell: np.ndarray
    configurations: int
    parameters: float
    unexplained: float = np.inf


class BinnedSeries:
    """Counts several candidate parents in each pass over the samples, then sums the others out."""

    def __init__(self, series: LaggedSeries, bins: int, candidates: np.ndarray) -> None:
        self._series, self._bins, self._candidates = series, bins, candidates
        self._codes = equal_width_bins(series.values, bins)
        self._base = bins + (self._codes.max() == bins).item()
        self._ones = np.ones(max(series.count, BATCH_VALUES), np.int32)
        self._packs: dict[int, np.ndarray] = {}
        self._lagged = [self._at_lag(lag) for lag in range(series.depth + 1)]
        self._occupied = np.concatenate(
            [sum((codes == state).any(axis=1) for state in range(bins)) for codes in self._lagged]
        )
        self._states = self._occupied[candidates]

    def _at_lag(self, lag: int) -> np.ndarray:
        series = self._series
        codes = self._codes[:, series.depth - lag : series.length - lag]
        return codes if series.count == codes.shape[1] else codes.compress(series.sampled[series.depth :], 1)

    def column(self, column: int) -> np.ndarray:
        lag, variable = divmod(column, self._series.variables)
        return self._lagged[lag][variable]

    def orphan(self, effect: int) -> Family:
        return Family(self.column(effect).astype(np.int32), 1, self._occupied[effect] - 1.0)

    def adopt(self, family: Family, candidate: int, table: np.ndarray) -> Family:
        """The family with one more parent, given that candidate's table."""
        occurs = table.any(axis=1)  # (bin of the parent, configuration)
        count, base, bins = int(np.count_nonzero(occurs)), self._base, self._bins
        number = np.full((base, family.configurations + 1), count)
        number[:bins, :-1][occurs] = np.arange(count)
        cells = number.T[:, None, :] * base + np.arange(base)[:, None]
        index = family.cell * base
        index += self.column(self._candidates[candidate])
        cell = cells.astype(np.int32).take(index)
        return Family(
            cell, count, family.parameters * self._states[candidate], -_log_likelihood(table[None])[0]
        )

    def affordable(self, family: Family, wanted: np.ndarray) -> np.ndarray:
        """Those candidates whose penalty a perfect fit could repay. The others need no counting."""
        penalty = self._penalty(family, wanted, 2 if self._base > self._bins else self._series.count)
        return wanted[(penalty > 0) & (penalty < family.unexplained)]

    def _penalty(self, family: Family, wanted: np.ndarray, samples: np.ndarray | int) -> np.ndarray:
        return 0.5 * np.log(samples) * family.parameters * (self._states[wanted] - 1)

    def tables(self, family: Family, wanted: np.ndarray) -> np.ndarray:
        """Counts (wanted candidate, its bin, effect's bin, configuration) of the complete samples."""
        base, bins, samples = self._base, self._bins, self._series.count
        cells = (family.configurations + (base > bins)) * base
        width = 1
        while cells * base ** (width + 1) * SAMPLES_PER_CELL <= min(samples, 250_000):
            width += 1
        packs, joint = self._packed(width), base**width
        needed, place = np.unique(wanted // width, return_inverse=True)
        size = min(max(BATCH_VALUES // samples, 1), len(needed))
        offsets, cell = np.arange(size, dtype=np.int32)[:, None] * joint, np.tile(family.cell, size)
        tables = np.empty((len(needed), width * bins, cells))
        for start in range(0, len(needed), size):
            rows = packs[needed[start : start + size]].astype(np.int32)
            if size > 1:
                rows += offsets[: len(rows)]
            counts = self._cross_tabulate(rows.ravel(), cell[: rows.size], (len(rows) * joint, cells))
            counts = counts.reshape(-1, joint, cells).astype(np.float64)
            np.matmul(_margins(base, bins, width), counts, out=tables[start : start + size])
        each = tables.reshape(-1, bins, cells // base, base)[place * width + wanted % width]
        return each[:, :, : family.configurations, :bins].transpose(0, 1, 3, 2).copy()

    def _cross_tabulate(self, rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
        """Unlike `np.bincount`, this lets other threads run throughout."""
        from scipy.sparse import coo_array

        return coo_array((self._ones[: len(rows)], (rows, columns)), shape=shape).toarray()

    def _packed(self, width: int) -> np.ndarray:
        """The candidates, `width` to a row, as the digits of one number."""
        if width not in self._packs:
            kind = np.min_scalar_type(self._base**width)
            packs = np.zeros((-(-len(self._candidates) // width), self._series.count), kind)
            for index, column in enumerate(self._candidates):
                packs[index // width] += self.column(column) * kind.type(self._base ** (index % width))
            self._packs[width] = packs
        return self._packs[width]

    def gains(self, family: Family, wanted: np.ndarray, tables: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rise in BIC and in log-likelihood from each candidate, both sides on the same samples."""
        without = tables.sum(axis=1, keepdims=True)
        likelihood = _log_likelihood(tables) - _log_likelihood(without)
        samples = np.maximum(without.sum(axis=(1, 2, 3)), 2)
        return likelihood - self._penalty(family, wanted, samples), likelihood


def _log_likelihood(tables: np.ndarray) -> np.ndarray:
    return _sum_n_log_n(tables) - _sum_n_log_n(tables.sum(axis=2))


def _sum_n_log_n(counts: np.ndarray) -> np.ndarray:
    flat = counts.reshape(len(counts), -1)
    return np.einsum("ij,ij->i", flat, np.log(np.maximum(flat, 1)))


@cache
def _margins(base: int, bins: int, width: int) -> np.ndarray:
    """The 0/1 matrix that sums a joint table of `width` digits down to each digit's own bins."""
    digits = np.arange(base**width) // base ** np.arange(width)[:, None] % base
    return (digits[:, None, :] == np.arange(bins)[:, None]).reshape(width * bins, -1).astype(np.float64)
