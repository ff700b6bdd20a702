"""Put columns on one scale."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

_FARTHEST = 1e6  # standard deviations; squares of this still fit single precision


@dataclass(frozen=True, eq=False)
class ColumnScales:
    """The mean and spread of each column. One that was constant has no spread, and stays at zero."""

    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> ColumnScales:
        present = ~np.isnan(values)
        count = np.maximum(present.sum(axis=0), 1)
        centre = np.ones(len(values)) @ np.where(present, values, 0) / count
        spread = np.sqrt(np.ones(len(values)) @ np.where(present, values - centre, 0) ** 2 / count)
        return cls(centre, np.where(spread > 1e-13 * np.abs(centre), spread, 0))

    @classmethod
    def identity(cls, width: int) -> ColumnScales:
        return cls(np.zeros(width), np.ones(width))

    def apply(self, values: np.ndarray) -> np.ndarray:
        scaled = (values - self.centre) / np.where(self.spread, self.spread, np.inf)
        return np.clip(scaled, -_FARTHEST, _FARTHEST).astype(np.float32, order="C")

    def undo(self, scaled: np.ndarray) -> np.ndarray:
        return scaled * self.spread + self.centre
