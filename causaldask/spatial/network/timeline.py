"""Which steps of a record count as effects, and what lies before them. Members follow one another."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Timeline:
    age: np.ndarray  # of each step: how many its member has before it
    sampled: np.ndarray  # whether the step is in the season, and meets `where`
    max_lag: int

    @property
    def steps(self) -> int:
        return len(self.age)

    @property
    def depth(self) -> int:
        """How many of its own last values a series is given. Fewer than three leave it autocorrelated."""
        return max(self.max_lag, 3)

    @property
    def effects(self) -> np.ndarray:
        return self.sampled & (self.age >= self.depth)

    def lagged(self, values: np.ndarray, lag: int) -> np.ndarray:
        """Series along the last axis, `lag` steps before, and NaN where that is outside the member."""
        return np.where(self.age >= lag, np.roll(values, lag, axis=-1), np.nan)

    def recent_mean(self, values: np.ndarray, steps: int) -> np.ndarray:
        """The mean of up to so many steps before each, for a series without gaps."""
        totals, now = np.r_[0, np.cumsum(values, dtype=float)], np.arange(len(values))
        return (totals[now] - totals[now - np.minimum(self.age, steps)]) / steps
