"""Cross-products of lagged columns, taken in one pass and then shared by every linear test."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from causaldask.stats.lagged import LaggedSeries
from causaldask.stats.least_squares import NEGLIGIBLE
from causaldask.stats.moments import Moments
from causaldask.stats.toeplitz import LaggedScatter

BLOCK_VALUES = 65_536  # stays in the processor's cache
FOLDED_WIDTH = 32


class LaggedProducts:
    """Correlations among any lagged columns, each set on the samples that it has complete."""

    def __init__(self, series: LaggedSeries) -> None:
        self.series = series
        self._sums, self._products = _sums_and_products(series, *_present_with_past(series))

    def moments(self, columns: np.ndarray) -> Moments:
        series = self.series
        count, sums, products = series.count, self._sums[columns], self._products[np.ix_(columns, columns)]
        if series.has_gaps:
            complete = series.complete(columns)
            count = int(np.count_nonzero(complete))
            if 2 * count < series.count:
                sums, products = self._over(complete, columns)
            else:
                lost_sums, lost_products = self._over(series.sampled & ~complete, columns)
                sums, products = sums - lost_sums, products - lost_products
        mean = sums / max(count, 1)
        return Moments(count, mean + series.mean[columns % series.variables], products - sums[:, None] * mean)

    def correlation(self, columns: np.ndarray) -> tuple[np.ndarray, int]:
        """The matrix and its number of samples. A constant column has zeros throughout."""
        moments = self.moments(columns)
        variance, floor = moments.scatter.diagonal(), NEGLIGIBLE * self._products.diagonal()[columns]
        scale = np.where(variance > np.abs(floor), variance, np.inf) ** -0.5
        return moments.scatter * scale * scale[:, None], moments.count

    def _over(self, chosen: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Sums and products over the chosen steps alone, with zero in gaps."""
        lag, variable = np.divmod(columns, self.series.variables)
        sums, products = np.zeros(len(columns)), np.zeros((len(columns), len(columns)))
        steps, size = np.flatnonzero(chosen), max(BLOCK_VALUES // len(columns), 256)
        for start in range(0, len(steps), size):
            block = self.series.values[steps[start : start + size] - lag[:, None], variable[:, None]]
            block -= self.series.mean[variable, None]
            block[np.isnan(block)] = 0
            sums += block.sum(axis=1)
            products += np.dot(block, block.T)
        return sums, products


def lagged_scatter(series: LaggedSeries, strip: np.ndarray | None = None) -> LaggedScatter:
    """The centred cross-products of all lagged columns of a series without gaps.

    `strip` has the products of the samples' lag 0 columns with all, if those have been taken: about zero, so
    the series must be `centred`.
    """
    size, depth, width = series.variables, series.depth, series.variables * (series.depth + 1)
    present, strip = _present_with_past(series) if strip is None else (series.sampled @ series.values, strip)
    # The ends are worth keeping apart while they take less room than the strip.
    if len(_run_ends(series)) * depth > size:
        sums, products = _sums_and_products(series, present, strip)
        for start in range(0, width, size):
            products[start : start + size] -= np.outer(sums[start : start + size], sums / series.count)
        return LaggedScatter.whole(products)
    steps = _run_ends(series)
    rows, ends = _rows_at(series, steps), np.zeros((depth, len(steps), width))
    for lag in range(1, depth + 1):
        ends[lag - 1, :, lag * size :] = rows[:, : width - lag * size]
    gains = (rows[0::2] - rows[1::2]).sum(axis=0).reshape(depth, size)
    centring = np.zeros((2, width))
    centring[1] = np.vstack([present, gains]).cumsum(axis=0).ravel() / np.sqrt(max(series.count, 1))
    scatter = LaggedScatter(strip, np.vstack([*ends, centring]))
    return scatter if size + len(scatter.ends) < width else scatter.expanded()


def _sums_and_products(
    series: LaggedSeries, present: np.ndarray, strip: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Of all columns, from those of the lag 0 columns.

    Lagging both columns by one more step moves each run of samples back by one, so the product gains
    the step before the run and loses the run's last step.
    """
    (size, width), ends = strip.shape, _run_ends(series)
    sums, products = np.zeros(width), np.zeros((width, width))
    sums[:size], products[:size] = present, strip
    for steps in (ends[start : start + 1024] for start in range(0, len(ends), 1024)):
        signs, rows = np.where(series.sampled[steps], -1.0, 1.0), _rows_at(series, steps)
        sums[size:] += signs @ rows
        for start in range(0, width - size, size):
            signed = rows.T[start : start + size] * signs
            products[start + size : start + 2 * size, start + size :] += signed @ rows[:, start:]
    for start in range(size, width, size):
        here, before = slice(start, start + size), slice(start - size, start)
        sums[here] += sums[before]
        products[here, start:] += products[before, start - size : -size]
        products[here, :start] = products[:start, here].T
    return sums, products


def _present_with_past(series: LaggedSeries) -> tuple[np.ndarray, np.ndarray]:
    """The sums of the lag 0 columns, and their products with every column.

    BLAS is slow on a few long columns, so consecutive steps are folded side by side into wider rows.
    """
    size, depth = series.variables, series.depth
    fold = max(FOLDED_WIDTH // size, 1)
    reach = -(-depth // fold)  # earlier folded rows that the lags extend into
    sums, products = np.zeros(fold * size), np.zeros((reach + 1, fold * size, fold * size))
    for block, sampled in _folded_blocks(series, fold, reach):
        present = block[reach:]
        if not sampled.all():
            present = (present.reshape(-1, size) * sampled[:, None]).reshape(present.shape)
        sums += np.dot(np.ones(len(present)), present)
        for back in range(reach + 1):
            products[back] += np.dot(present.T, block[reach - back : len(block) - back])
    place, lag = np.ogrid[:fold, : depth + 1]
    forward, earlier = np.divmod(place - lag, fold)
    by_lag = products.reshape(-1, fold, size, fold, size)[-forward, place, :, earlier].sum(axis=0)
    return sums.reshape(fold, size).sum(axis=0), np.concatenate(by_lag, axis=1)


def _folded_blocks(series: LaggedSeries, fold: int, reach: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Centred rows of `fold` steps, led by `reach` earlier rows; and which of the other steps are samples.

    Gaps, and steps beyond either end, are zero.
    """
    size, lead = series.variables, reach * fold
    steps, mean = fold * max(BLOCK_VALUES // (fold * size), 1024), np.tile(series.mean, fold)
    for start in range(series.depth, series.length, steps):
        values, sampled = series.values[max(start - lead, 0) : start + steps], series.sampled[start:][:steps]
        before, after = max(lead - start, 0), -len(sampled) % fold
        if before or after:
            values = np.vstack([np.tile(series.mean, (before, 1)), values, np.tile(series.mean, (after, 1))])
            sampled = np.append(sampled, np.zeros(after, bool))
        block = values.reshape(-1, fold * size) - mean
        if series.has_gaps:
            block[np.isnan(block)] = 0
        yield block, sampled


def _run_ends(series: LaggedSeries) -> np.ndarray:
    """In turn, the step before a run of samples and its last step."""
    return np.flatnonzero(np.diff(series.sampled, append=False))


def _rows_at(series: LaggedSeries, steps: np.ndarray) -> np.ndarray:
    """The columns of all lags but the longest."""
    rows = series.values[steps[:, None] - np.arange(series.depth)] - series.mean
    return np.nan_to_num(rows.reshape(len(steps), series.depth * series.variables))
