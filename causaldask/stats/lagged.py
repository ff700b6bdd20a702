"""A series seen as lagged columns, without building them."""

from __future__ import annotations

from functools import cached_property

import numpy as np

SPARE_SAMPLES = 5  # the fewest residual degrees of freedom on which anything is tested
TIE = 1e-9  # scores closer than this, relatively, differ by rounding alone


class LaggedSeries:
    """Column `lag * variables + variable` is that variable, `lag` steps before each sample.

    The samples are the steps from `depth` on that are in season. Values that are `centred` have no gaps,
    and lie so near zero that their products need no mean taken out first.
    """

    def __init__(
        self, values: np.ndarray, depth: int, in_season: np.ndarray | None = None, centred: bool = False
    ) -> None:
        self.values, self.depth, self._centred = values, depth, centred
        self.length, self.variables = values.shape
        self.sampled = np.ones(self.length, bool) if in_season is None else np.array(in_season, bool)
        self.sampled[:depth] = False
        self.count = int(np.count_nonzero(self.sampled))

    @cached_property
    def _totals(self) -> np.ndarray:
        return np.zeros(self.variables) if self._centred else np.dot(np.ones(self.length), self.values)

    @cached_property
    def has_gaps(self) -> bool:
        return bool(np.isnan(self._totals).any())

    @cached_property
    def mean(self) -> np.ndarray:
        if not self.has_gaps:
            return self._totals / self.length
        present = np.maximum(self.length - self._missing.sum(axis=1), 1)
        return np.array([np.nansum(variable) for variable in self.values.T]) / present

    @cached_property
    def _missing(self) -> np.ndarray:
        return np.ascontiguousarray(np.isnan(self.values).T)

    @cached_property
    def gaps(self) -> np.ndarray:
        """How many values each variable lacks."""
        return self._missing.sum(axis=1) if self.has_gaps else np.zeros(self.variables, int)

    def complete(self, columns: np.ndarray) -> np.ndarray:
        """For each time step, whether it is a sample with a value in all of these columns."""
        lacking = ~self.sampled
        for lag, variable in zip(*np.divmod(columns, self.variables), strict=True):
            if self.gaps[variable]:
                lacking[lag:] |= self._missing[variable, : self.length - lag]
        return ~lacking

    def shared_samples(self, lags: int) -> np.ndarray:
        """(cause, effect, lag), for the first `lags` from 0: the number of samples that have both values."""
        counts = np.zeros((self.variables, self.variables, lags))
        for start in range(self.depth, self.length, 8192):
            present = (~self._missing[:, start - self.depth : start + 8192]).astype(np.float32)
            effects = present[:, self.depth :] * self.sampled[start : start + 8192]
            for lag in range(lags):
                counts[:, :, lag] += present[:, self.depth - lag : present.shape[1] - lag] @ effects.T
        return counts

    def standardised(self, variable: int) -> np.ndarray:
        centred = self.values[:, variable] - self.mean[variable]
        return centred / (np.sqrt(np.nansum(centred**2) / self.length) or 1)

    def all_standardised(self) -> np.ndarray:
        """A (time, variable) copy, for libraries that large offsets or unequal scales would upset."""
        return np.column_stack([self.standardised(variable) for variable in range(self.variables)])

    @cached_property
    def rank(self) -> np.ndarray:
        """A place for each variable that follows from its values, not its position, offset or scale."""
        weights = np.sqrt(np.arange(self.length))
        prints = [np.nan_to_num(self.standardised(v)) @ weights for v in range(self.variables)]
        return np.argsort(np.argsort(prints, kind="stable"))

    def best_first(self, columns: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """The order of falling positive score. Ties go to the shorter lag, then by `rank`."""
        order = np.argsort(-scores, kind="stable")
        falling = scores[order]
        lower = falling[1:] < falling[:-1] * (1 - TIE)
        if lower.all():
            return order
        lag, variable = np.divmod(columns[order], self.variables)
        return order[np.lexsort((self.rank[variable], lag, np.r_[0, np.cumsum(lower)]))]
