"""Test one index against many cells, given the effect's own past and other indices.

The test is Wooldridge's (1990) score test, which holds under changing variance: take the conditions out of
the effect and of each lag of the cause, multiply the residuals, and ask whether the products average zero.
It needs residuals without autocorrelation, so a cell that leaves some is fitted again on a longer past.

On a persistent cause, any such test rejects too often, as Dickey and Fuller's does: the statistic's mean
grows with the share of the record that the cause's memory spans. A Bartlett correction divides that out.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from causaldask.stats.lagged import SPARE_SAMPLES
from causaldask.stats.moments import column_means

LEAST_DEPTH = 3
_DEEPER = (10, 34)  # own lags added for the cells that need them
_WHITE = 27.7  # the 1% point of chi-squared on the 13 lags that are checked
_SAMPLES_PER_LAG = 8  # that a longer past must leave
_EXCESS = 5.0  # the statistic's excess mean, per share of the record; from simulated AR(1) pairs up to walks


@dataclass(frozen=True, eq=False)
class Indices:
    """The series that every cell is tested with. Members follow each other along time."""

    values: np.ndarray  # (index, time), the driver first
    in_season: np.ndarray
    age: np.ndarray  # the steps since the member began
    groups: np.ndarray  # steps with one number, counted from 0, may depend on each other


@dataclass(frozen=True)
class CellTest:
    lags: int
    to_cells: bool = True

    @property
    def depth(self) -> int:
        return max(self.lags, LEAST_DEPTH)

    def samples_needed(self, indices: int) -> int:
        return indices * self.lags + self.depth + 3 + SPARE_SAMPLES

    def sampled(self, indices: Indices, depth: int) -> np.ndarray:
        """The steps at which the indices have all that the test takes from them."""
        sampled = indices.in_season & (indices.age >= depth)
        for number, missing in enumerate(np.isnan(indices.values)):
            is_effect = number == 0 and not self.to_cells
            for lag in range(depth + 1) if is_effect else range(1, self.lags + 1):
                sampled[lag:] &= ~missing[: max(len(missing) - lag, 0)]
        return sampled

    def __call__(self, cells: np.ndarray, indices: Indices) -> np.ndarray:
        """Rows of strength, lag, p-value and samples, for (time, cell) values. NaN where there is no test.

        The strength is the partial correlation at the lag where it is largest.
        """
        from scipy.special import betainc

        from causaldask.spatial.maps import cell_kernel as kernel

        def score(chosen: np.ndarray, depth: int) -> np.ndarray:
            steps = self.sampled(indices, depth), indices.age, indices.groups, int(indices.groups.max()) + 1
            return kernel.score_cells(chosen, shared, *steps, self.lags, depth, self.to_cells)

        cells, shared = _centred(cells.T), _centred(indices.values)
        found = score(cells, self.depth)
        for depth in (self.depth + more for more in _DEEPER):
            needed = _SAMPLES_PER_LAG * depth
            again = np.flatnonzero((found[kernel.PORTMANTEAU] > _WHITE) & (found[kernel.SAMPLES] >= needed))
            if len(again):
                deeper = score(cells[again], depth)
                enough = deeper[kernel.SAMPLES] >= np.maximum(
                    found[kernel.SAMPLES, again] / 2, needed - depth
                )
                found[:, again[enough]] = deeper[:, enough]

        samples, tested = found[kernel.SAMPLES], found[kernel.TESTED]
        freedom = found[kernel.GROUPS] * (1 - found[kernel.CONDITIONS] / np.maximum(samples, 1)) - tested
        excess = _EXCESS * np.maximum(found[kernel.MEMORY], 0) / np.maximum(samples * tested, 1)
        p_value = betainc(freedom / (2 + 2 * excess), tested / 2, np.clip(1 - found[kernel.EXPLAINED], 0, 1))
        results = np.stack([found[kernel.STRENGTH], found[kernel.LAG], p_value, samples])
        return np.where((tested > 0) & (freedom >= SPARE_SAMPLES), results, np.nan)


def _centred(rows: np.ndarray) -> np.ndarray:
    """A C-ordered copy."""
    rows = np.array(rows, np.float64, order="C")
    rows -= column_means(rows.T)[:, None]
    return rows
