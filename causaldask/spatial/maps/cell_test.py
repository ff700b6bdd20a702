"""Test one index against many cells, given the effect's own past and other indices.

The test is Wooldridge's (1990) score test, which holds under changing variance: take the conditions out of
the effect and of each lag of the cause, multiply the residuals, and ask whether the products average zero.
It needs residuals without autocorrelation, so a cell that leaves some is fitted again on a longer past.

Two things make any such test reject too often, and the statistic is divided by a factor for each.
- A persistent cause, as in Dickey and Fuller's test: the statistic's mean grows with the share of the record
  that the cause's memory spans.
- Running means: each shock comes back when it leaves the window, and no finite past takes that echo out.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from causaldask.stats.fdr import adjusted
from causaldask.stats.least_squares import Regression

LEAST_DEPTH = 3
LEAST_DF_RESID = 5
_DEEPER = (10, 34)  # own lags added for the cells that need them
_WHITE = 27.7  # the 1% point of chi-squared on the 13 lags that are checked
_SAMPLES_PER_LAG = 8  # that a longer past must leave
_SAFE_PIVOT = 3e-3  # single precision keeps four digits of a residual with this share of its row's variance
_MOST_ECHOES = 16


@dataclass(frozen=True, eq=False)
class Indices:
    """The series that every cell is tested with. Members follow each other along time."""

    values: np.ndarray  # (index, time), the driver first
    selected: np.ndarray  # the steps at which effects are sampled
    age: np.ndarray  # the steps since the member began
    groups: np.ndarray  # steps with one number, counted from 0, may depend on each other
    echoes: np.ndarray  # see `echo_lags`
    trend_degree: int  # of the polynomial that they and the cells have lost


@dataclass(frozen=True, eq=False)
class CellStatistics:
    """Cells run along the last axis, and lags from 0 along the first of two. NaN where there is no test."""

    p_value: np.ndarray  # of the lags from 1 together
    samples: np.ndarray
    strength: np.ndarray
    coefficient: np.ndarray
    regression: np.ndarray
    lag_p_value: np.ndarray

    @classmethod
    def untested(cls, lags: int, cells: int) -> CellStatistics:
        return cls(*np.full((2, cells), np.nan), *np.full((4, lags + 1, cells), np.nan))

    @property
    def q_value(self) -> np.ndarray:
        return adjusted(self.p_value)

    @property
    def strongest_lag(self) -> np.ndarray:
        """Of those from 1, since lag 0 has no direction."""
        return 1 + np.nan_to_num(np.abs(self.strength[1:])).argmax(axis=0)

    def at_strongest(self, by_lag: np.ndarray) -> np.ndarray:
        return np.take_along_axis(by_lag, self.strongest_lag[None], 0)[0]


def echo_lags(driver: np.ndarray) -> np.ndarray:
    """The lags at which the driver's shocks are autocorrelated, as at the width of a running mean."""
    values = np.nan_to_num(driver - np.nanmean(driver))
    if len(values) < 8 * LEAST_DF_RESID:
        return np.zeros(0, np.int64)
    lagged = np.lib.stride_tricks.sliding_window_view(values, LEAST_DEPTH + 1)
    shocks = (
        lagged[:, -1] - lagged[:, :-1] @ Regression.of_rows(lagged[:, :-1], lagged[:, -1:]).coefficients[:, 0]
    )
    products = np.fft.irfft(np.abs(np.fft.rfft(shocks, 2 * len(shocks))) ** 2)[: len(shocks) // 2]
    lags = 1 + np.argsort(-np.abs(products[1:]))[:_MOST_ECHOES]
    return np.sort(lags[np.abs(products[lags]) > 2.5 * products[0] / len(shocks) ** 0.5])


@dataclass(frozen=True)
class CellTest:
    lags: int
    to_cells: bool = True

    @property
    def depth(self) -> int:
        return max(self.lags, LEAST_DEPTH)

    def samples_needed(self, indices: int) -> int:
        return indices * self.lags + self.depth + 3 + LEAST_DF_RESID

    def sampled(self, indices: Indices, depth: int) -> np.ndarray:
        """The steps at which the indices have all that the test takes from them."""
        sampled = indices.selected & (indices.age >= depth)
        for number, missing in enumerate(np.isnan(indices.values)):
            is_effect = number == 0 and not self.to_cells
            for lag in range(1 + (depth if is_effect else self.lags)):
                sampled[lag:] &= ~missing[: max(len(missing) - lag, 0)]
        return sampled

    def __call__(self, cells: np.ndarray, indices: Indices) -> CellStatistics:
        """Test (time, cell) values."""
        from causaldask.spatial.maps import cell_kernel as kernel

        joint, by_lag = self._score(cells, indices, self.depth)
        for depth in (self.depth + more for more in _DEEPER):
            needed, samples = _SAMPLES_PER_LAG * depth, joint[:, kernel.SAMPLES]
            again = np.flatnonzero((joint[:, kernel.PORTMANTEAU] > _WHITE) & (samples >= needed))
            if len(again):
                deeper, deeper_by_lag = self._score(cells[:, again], indices, depth)
                enough = deeper[:, kernel.SAMPLES] >= np.maximum(samples[again] / 2, needed - depth)
                joint[again[enough]], by_lag[again[enough]] = deeper[enough], deeper_by_lag[enough]
        return _statistics(joint.T, by_lag.T, indices)

    def _score(
        self, cells: np.ndarray, indices: Indices, depth: int, precision: str = "float32"
    ) -> tuple[np.ndarray, np.ndarray]:
        """Single precision is twice as fast. The cells for which it is too coarse are done again."""
        from causaldask.spatial.maps import cell_kernel as kernel
        from causaldask.spatial.maps.cell_algebra import standardise

        rows, shared = np.empty(cells.shape[::-1], precision), np.empty(indices.values.shape, precision)
        scales = standardise(np.ascontiguousarray(cells), rows)
        scales /= standardise(np.ascontiguousarray(indices.values.T, cells.dtype), shared)[0]
        bounds = np.append(np.flatnonzero(indices.age == 0), len(indices.age))
        steps = self.sampled(indices, depth), bounds, indices.groups, int(indices.groups.max()) + 1
        joint, by_lag = kernel.score_cells(
            rows, shared, *steps, indices.echoes, self.lags, depth, self.to_cells
        )
        by_lag[..., [kernel.COEFFICIENT, kernel.REGRESSION]] *= scales[:, None, None] ** (
            2 * self.to_cells - 1
        )
        coarse = np.flatnonzero(~(joint[:, kernel.LEAST_PIVOT] > _SAFE_PIVOT))
        if precision == "float32" and len(coarse):
            joint[coarse], by_lag[coarse] = self._score(cells[:, coarse], indices, depth, "float64")
        return joint, by_lag


def _statistics(joint: np.ndarray, by_lag: np.ndarray, indices: Indices) -> CellStatistics:
    """A share is the uncentred R-squared of a constant on the scores, which has a beta distribution."""
    from scipy.special import betainc, erfc

    from causaldask.spatial.maps import cell_kernel as kernel

    samples, tested = joint[kernel.SAMPLES], joint[kernel.TESTED]
    df_resid = joint[kernel.GROUPS] * (1 - joint[kernel.CONDITIONS] / np.maximum(samples, 1)) - tested
    df_resid = np.where((tested > 0) & (df_resid >= LEAST_DF_RESID), df_resid, np.nan)
    excess = _excess(joint[kernel.MEMORY], np.maximum(samples, 1), indices)
    effective = df_resid / (1 + 2 * np.fmax(joint[kernel.ECHO], 0))
    unexplained = np.clip(1 - joint[kernel.JOINT_SHARE], 0, 1)
    p_value = betainc(effective / (2 + 2 * excess / np.maximum(tested, 1)), tested / 2, unexplained)
    # For one lag, Bartlett's chi-squared form of that distribution is as good, and far quicker.
    is_lagged = np.arange(by_lag.shape[1])[:, None] > 0
    chi_squared = -(effective - 0.5) * np.log(np.clip(1 - by_lag[kernel.SHARE], 1e-300, 1))
    lag_p_value = erfc(np.sqrt(chi_squared / (2 + 2 * excess * is_lagged)))
    sizes = by_lag[[kernel.STRENGTH, kernel.COEFFICIENT, kernel.REGRESSION]]
    return CellStatistics(
        *(np.where(np.isnan(p_value), np.nan, a) for a in (p_value, samples, *sizes, lag_p_value))
    )


def _excess(memory: np.ndarray, samples: np.ndarray, indices: Indices) -> np.ndarray:
    """What a persistent cause adds to the mean of the statistic.

    It grows with the share of the record that the cause's memory spans, and with the degree of the trend that
    was removed. The numbers fit the upper quantiles of unrelated pairs of 120 to 900 steps, from white noise
    to smoothed random walks, for degrees up to 5. The last term is the test's own caution on few samples.
    """
    # A season's samples are spread over the whole record.
    density = np.trim_zeros(indices.selected).mean()
    spanned = np.maximum(memory, 0) * density / samples * (0.6 + 0.4 * indices.trend_degree)
    return np.maximum(4 * spanned + 150 * spanned**2 - 20 / samples, 0)
