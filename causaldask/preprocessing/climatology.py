"""The mean, cycles and trend of each variable."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import repeat

import numpy as np

from causaldask.io.time.clock import Clock
from causaldask.io.values.flags import Masking, down_columns
from causaldask.preprocessing.fitting import block_means, fit_cycle, fit_trend, harmonics, powers

_BLOCK_VALUES = 1 << 17
_BLOCK_ROWS = 8192  # small enough for a basis to stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Climatology:
    """Coefficients, with the variables along the last axis."""

    fitted: np.ndarray  # the first position fitted, and the number of rows
    periods: np.ndarray  # steps in a year and in a day
    annual: np.ndarray  # the cosine and sine of each harmonic
    daily: np.ndarray
    trend: np.ndarray  # powers of time, which runs from -1 to 1; the first row is the level
    # How the amplitudes of the shortest cycle change: with the season if it is daily, and over the years.
    swing_cycle: np.ndarray
    swing_trend: np.ndarray

    @property
    def found(self) -> np.ndarray:
        """Which variables have an annual cycle, a daily cycle and a trend."""
        return np.stack([self.annual.any(0), self.daily.any(0), self.trend[1:].any(0)])

    def at(self, start: int, stop: int) -> np.ndarray:
        """The values at positions of the clock."""
        values = np.zeros((stop - start, self.trend.shape[1]))
        offset = start - int(self.fitted[0])
        _subtract_cycle(values, -self.annual, self.periods[0], offset)
        _subtract_cycle(values, -self.daily, self.periods[1], offset)
        _subtract_trend(values, -self.trend, int(self.fitted[1]), offset)
        if (swing := self.swing(offset, len(values))) is not None:
            values += swing
        return values

    def swing(self, offset: int, rows: int) -> np.ndarray | None:
        """What changing amplitudes add to the shortest cycle, from `offset` rows after the first fitted."""
        if not (self.swing_cycle.any() or self.swing_trend.any()):
            return None
        basis, width = _swing_basis(self.periods), self.trend.shape[1]
        first, skipped = divmod(offset, len(basis))
        amplitudes = np.zeros(((skipped + rows) // len(basis) + 1, basis.shape[1] * width))
        turns = int(self.fitted[1]) // len(basis)
        middle = (_swing_group(turns, self.periods) - 1) / 2
        _subtract_cycle(amplitudes, -self.swing_cycle, self.periods[0] / len(basis), first - middle)
        _subtract_trend(amplitudes, -self.swing_trend, turns, first)
        return (basis @ amplitudes.reshape(len(amplitudes), -1, width)).reshape(-1, width)[skipped:][:rows]


def remove_climatology(
    values: np.ndarray, first: int, clock: Clock, masking: Masking, jointly: bool = False
) -> Climatology:
    """Fit the rows that begin at position `first`, and leave their anomalies in their place."""
    rows, gappy = len(values), bool(masking.missing.any())
    varies = masking.high > masking.low
    spikes, excess = _trim_spikes(values, masking)
    cycles = []
    for period in (clock.steps_per_day, clock.steps_per_year):
        cycles.append(fit_cycle(values, period, varies, gappy))
        _subtract_cycle(values, cycles[-1], period, 0)
    trend = fit_trend(values, varies, gappy, jointly)
    trend[0, ~varies] = np.nan_to_num(masking.low[~varies])
    _subtract_trend(values, trend, rows, 0)
    periods, steady = np.array([clock.steps_per_year, clock.steps_per_day]), np.zeros((0, 0))
    fitted = Climatology(np.array([first, rows]), periods, cycles[1], cycles[0], trend, steady, steady)
    fitted = _with_swing(fitted, values, gappy)
    if (swing := fitted.swing(0, rows)) is not None:
        values -= swing
    values[spikes] += excess
    return fitted


def _swing_basis(periods: np.ndarray) -> np.ndarray:
    """The harmonics that may change, over one turn of the shortest cycle if it takes whole steps."""
    period, most = (periods[1], 3) if periods[1] > 1 else (periods[0], 2)
    steps = int(period) if period.is_integer() and period > 2 else 0
    return harmonics(np.arange(steps), period or 1, min(max(steps - 1, 0) // 2, most))


def _swing_group(turns: int, periods: np.ndarray) -> int:
    """How many turns are averaged before their amplitudes are measured."""
    return min(max(turns // 256, 1), 7) if periods[1] > 1 else max(turns // 25, 1)


def _with_swing(fitted: Climatology, anomalies: np.ndarray, gappy: bool) -> Climatology:
    """Measure what is left of the cycle as time goes by, and seek a cycle and a trend in those amplitudes."""
    basis, cyclic = _swing_basis(fitted.periods), fitted.found[int(fitted.periods[1] > 1)]
    if not basis.size or not cyclic.any():
        return fitted
    steps, count = len(basis), len(anomalies) // len(basis)
    group = _swing_group(count, fitted.periods)
    turns = block_means(anomalies[: count * steps].reshape(count, -1), group, gappy).reshape(
        -1, steps, len(cyclic)
    )
    counts = steps - np.ones((1, steps)) @ np.isnan(turns) if gappy else np.array(steps)
    known = np.nan_to_num(turns) if gappy else turns
    amplitudes = 2 * basis.T @ known / np.where(2 * counts > steps, counts, np.nan)
    amplitudes, varies = amplitudes.reshape(len(turns), -1), np.tile(cyclic, basis.shape[1])
    year = fitted.periods[0] / steps / group
    cycle = fit_cycle(amplitudes, year, varies, gappy)
    _subtract_cycle(amplitudes, cycle, year, 0)
    trend = fit_trend(amplitudes, varies, gappy)
    trend[0] *= trend[1:].any(0)
    return replace(fitted, swing_cycle=cycle, swing_trend=trend)


def _trim_spikes(values: np.ndarray, masking: Masking) -> tuple[tuple[np.ndarray, np.ndarray], np.ndarray]:
    """Pull rare far values in, so that they neither hide nor fake a cycle. Return where, and by how much."""
    sample = values[np.arange(min(len(values), 200)) * 104729 % max(len(values), 1)]
    ordered = np.sort(sample, axis=0) if len(sample) else np.full((1, values.shape[1]), np.nan)
    last = np.maximum(down_columns(np.add, ~np.isnan(ordered)) - 1, 0)
    every = np.arange(values.shape[1])
    low, high = ordered[-(-last // 40), every], ordered[last + (-last // 40), every]
    floor, ceiling = low - 2 * (high - low), high + 2 * (high - low)
    columns = np.flatnonzero((high > low) & ((masking.low < floor) | (masking.high > ceiling)))
    block = values[:, columns]
    rows, which = np.nonzero((block < floor[columns]) | (block > ceiling[columns]))
    # A long tail, as of rain, is part of the cycle: only a few values can be spikes.
    few = np.bincount(which, minlength=len(columns))[which] <= max(len(values) // 1000, 12)
    spikes = rows[few], columns[which[few]]
    trimmed = np.clip(values[spikes], low[spikes[1]], high[spikes[1]])
    excess = values[spikes] - trimmed
    values[spikes] = trimmed
    return spikes, excess


def _subtract_cycle(values: np.ndarray, coefficients: np.ndarray, period: float, offset: float) -> None:
    """Every block uses the first block's basis, with the coefficients turned to its phase."""
    count = len(coefficients) // 2
    if not count or not len(values):
        return
    size = min(len(values), _BLOCK_ROWS // 4, max(_BLOCK_VALUES // values.shape[1], 64))
    repeats = period.is_integer() and period <= size  # then the blocks can all be alike
    size -= size % int(period) if repeats else 0
    starts = np.arange(0, len(values), size)
    turns = harmonics(starts[: 1 if repeats else None] + offset, period, count).view(complex).conj()
    turned = (coefficients[0::2] + 1j * coefficients[1::2]) * turns[:, :, None]
    turned = np.stack([turned.real, turned.imag], 2).reshape(len(turns), 2 * count, -1)
    basis = harmonics(np.arange(size), period, count)
    cycles = repeat(basis @ turned[0]) if repeats else (basis @ own for own in turned)
    for start, cycle in zip(starts.tolist(), cycles, strict=False):
        values[start : start + size] -= cycle[: len(values) - start]


def _subtract_trend(values: np.ndarray, coefficients: np.ndarray, fitted_rows: int, offset: int) -> None:
    size = min(_BLOCK_ROWS, max(_BLOCK_VALUES // values.shape[1], 16))
    level = np.tile(coefficients[0], (min(len(values), size), 1))
    for start in range(0, len(values), size):
        block = values[start : start + size]
        if len(coefficients) == 1:
            block -= level[: len(block)]
        else:
            rows = np.arange(start + offset, start + offset + len(block), dtype=float)
            block -= powers(rows, fitted_rows, len(coefficients) - 1) @ coefficients
