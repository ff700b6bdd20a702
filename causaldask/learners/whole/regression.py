"""Tests of groups of terms in one least-squares fit."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from causaldask.stats.lagged import SPARE_SAMPLES

NEGLIGIBLE = 1e-10  # a share of a column's variance that rounding alone can produce


@dataclass(frozen=True)
class Scatter:
    matrix: np.ndarray
    count: int


class Effect(NamedTuple):
    """`explained` is what a group of `size` terms adds, as a multiple of the residual variance.

    `z_score` is signed: it tests the effect along a given direction.
    """

    explained: float
    size: int
    z_score: float


@dataclass(frozen=True)
class Regression:
    """Column 0 of a scatter on the other columns, each scaled to unit `spread`."""

    slopes: np.ndarray
    inverse: np.ndarray
    spread: np.ndarray
    unexplained: float
    spare: int

    @classmethod
    def of(cls, scatter: Scatter, typical: np.ndarray) -> Regression | None:
        """None if nothing can be tested. `typical` variances tell which columns are constant."""
        variance = scatter.matrix.diagonal()
        varies = variance > NEGLIGIBLE * scatter.count * typical
        spare = scatter.count - len(variance)
        if spare < SPARE_SAMPLES or not varies[0]:
            return None
        spread = np.sqrt(np.where(varies, variance, np.inf))
        correlation = scatter.matrix / spread / spread[:, None]
        np.fill_diagonal(correlation, 1 + NEGLIGIBLE / 100)
        inverse = np.linalg.inv(correlation[1:, 1:])
        slopes = inverse @ correlation[1:, 0]
        return cls(slopes, inverse, spread, max(1 - slopes @ correlation[1:, 0], NEGLIGIBLE), spare)

    @property
    def coefficients(self) -> np.ndarray:
        return self.slopes * self.spread[0] / self.spread[1:]

    @property
    def z_scores(self) -> np.ndarray:
        inflation = self.inverse.diagonal()  # rounding can make that of a redundant column negative
        return self.slopes * np.sqrt(
            self.spare / (self.unexplained * np.where(inflation > 0, inflation, np.inf))
        )

    def effect(self, group: np.ndarray, direction: np.ndarray) -> Effect | None:
        """`direction` has a coefficient for every predictor. None if the group's terms are constant."""
        group = group[np.isfinite(self.spread[1:][group])]
        if not len(group):
            return None
        slopes, toward = self.slopes[group], direction[group] * self.spread[1:][group]
        block, both = self.inverse[group[:, None], group], np.array([slopes, toward]).T
        weighted = both / block if len(group) == 1 else np.linalg.solve(block, both)
        explained, along = slopes @ weighted / self.unexplained
        length = toward @ weighted[:, 1] / self.unexplained
        return Effect(
            max(explained, 0), len(group), along * np.sqrt(self.spare / length) if length > 0 else 0
        )


def correlation(explained: np.ndarray | float) -> np.ndarray:
    """The size of the partial correlation."""
    return np.sqrt(explained / (1 + explained))


def signed_correlation(z_scores: np.ndarray, spare: np.ndarray) -> np.ndarray:
    return np.sign(z_scores) * correlation(z_scores**2 / spare)
