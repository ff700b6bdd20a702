"""Partial correlation tests, many at a time, from cross-products."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from causaldask.stats.lagged import SPARE_SAMPLES, LaggedSeries
from causaldask.stats.least_squares import NEGLIGIBLE, cholesky
from causaldask.stats.products import LaggedProducts

BATCH_VALUES = 262_144


class PartialCorrelation:
    """Student's t-test of x against y, given a linear fit on the conditions."""

    def __init__(self, series: LaggedSeries) -> None:
        self._series, self._products = series, LaggedProducts(series)
        if not series.has_gaps:
            self._whole, _ = self._products.correlation(np.arange(series.variables * (series.depth + 1)))

    def __call__(self, tests: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Strength and p-value for each row of columns (*conditions, x, y); NaN on too few samples."""
        strength, freedom = np.empty(len(tests)), np.empty(len(tests))
        size = max(BATCH_VALUES // tests.shape[1] ** 2, 1)
        for start in range(0, len(tests), size):
            batch = slice(start, start + size)
            matrices, counts = self._correlations(tests[batch])
            strength[batch], rank = _partial_correlations(matrices)
            freedom[batch] = counts - rank - 2
        strength[freedom < SPARE_SAMPLES] = np.nan
        return strength, correlation_p_value(strength, freedom)

    def _correlations(self, tests: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if not self._series.has_gaps:
            cells = tests[:, :, None] * len(self._whole) + tests[:, None, :]
            return self._whole.take(cells), np.full(len(tests), self._series.count)
        matrices, counts = np.empty((*tests.shape, tests.shape[1])), np.empty(len(tests))
        for members in self._with_the_same_samples(tests):
            columns = np.unique(tests[members])
            places = np.searchsorted(columns, tests[members])
            matrix, counts[members] = self._products.correlation(columns)
            matrices[members] = matrix[places[:, :, None], places[:, None, :]]
        return matrices, counts

    def _with_the_same_samples(self, tests: np.ndarray) -> Iterator[list[int]]:
        gappy = np.where(self._series.gaps[tests % self._series.variables] > 0, tests, -1)
        groups = defaultdict(list)
        for index, columns in enumerate(np.sort(gappy)):
            groups[columns.tobytes()].append(index)
        yield from groups.values()


def correlation_p_value(correlation: np.ndarray, freedom: np.ndarray | float) -> np.ndarray:
    from scipy.special import stdtr

    t = np.abs(correlation) * np.sqrt(np.maximum(freedom, 1) / np.maximum(1 - correlation**2, 1e-300))
    return 2 * stdtr(np.maximum(freedom, 1), -t)


def _partial_correlations(matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of the last two columns given the others, and the rank of those others."""
    factor = cholesky(matrices)
    kept = factor.diagonal(axis1=1, axis2=2) > 0
    shared, own = factor[:, -1, -2], factor[:, -1, -1]
    left = shared**2 + own**2
    return shared / np.sqrt(np.where(left > NEGLIGIBLE, left, np.inf)), kept[:, :-2].sum(axis=1)
