"""Cross-products of all terms: on every sample, and on those that have some particular values."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causaldask.stats.least_squares import invert


@dataclass(frozen=True)
class SharedGram:
    """On every sample, with stand-ins in the gaps.

    `extra` holds the extras' rows, so more are cheap to add.
    """

    linear: np.ndarray
    extra: np.ndarray
    count: int

    def rows(self, columns: np.ndarray) -> np.ndarray:
        width = len(self.linear)
        if not len(self.extra):
            return self.linear[columns]
        rows, plain = np.empty((len(columns), self.extra.shape[1])), columns < width
        rows[plain, :width] = self.linear[columns[plain]]
        rows[plain, width:] = self.extra[:, columns[plain]].T
        rows[~plain] = self.extra[columns[~plain] - width]
        return rows

    def band(self, offset: int) -> np.ndarray:
        return self.linear.diagonal(offset) if offset else self._diagonal

    @cached_property
    def _diagonal(self) -> np.ndarray:
        return np.concatenate([self.linear.diagonal(), self.extra.diagonal(len(self.linear))])

    def __add__(self, other: SharedGram) -> SharedGram:
        """Each stays centred on its own mean: stretches are cleaned apart, so their levels may differ."""
        return SharedGram(self.linear + other.linear, self.extra + other.extra, self.count + other.count)


@dataclass(frozen=True)
class Subset:
    """On some of the samples: the rows of the `anchors`, and every column's variance."""

    anchors: np.ndarray
    rows: np.ndarray
    diagonal: np.ndarray
    count: int

    def __add__(self, other: Subset) -> Subset:
        return Subset(
            self.anchors, self.rows + other.rows, self.diagonal + other.diagonal, self.count + other.count
        )


class SubsetGram:
    """A Subset, completed with the partial correlations that the other columns have on every sample.

    A regression on the anchors and one column more is exact. It costs a few rows of a Gram, not a Gram.
    """

    def __init__(self, subset: Subset, shared: SharedGram) -> None:
        self.count, self._subset, self._shared = subset.count, subset, shared
        self._everywhere = shared.rows(subset.anchors)
        self._loadings, self._shared_loadings = (
            invert(rows[:, subset.anchors]) @ rows for rows in (subset.rows, self._everywhere)
        )
        here = subset.diagonal - np.einsum("kd,kd->d", subset.rows, self._loadings)
        there = shared.band(0) - np.einsum("kd,kd->d", self._everywhere, self._shared_loadings)
        self._scale = np.sqrt(here.clip(0) / np.where(there > 1e-9 * shared.band(0), there, np.inf))

    def rows(self, columns: np.ndarray) -> np.ndarray:
        partial = self._shared.rows(columns) - self._everywhere[:, columns].T @ self._shared_loadings
        return (
            self._subset.rows[:, columns].T @ self._loadings
            + partial * self._scale * self._scale[columns, None]
        )

    def band(self, offset: int) -> np.ndarray:
        if not offset:
            return self._subset.diagonal
        shared = self._shared.band(offset)
        one, two = slice(len(shared)), slice(offset, offset + len(shared))
        partial = shared - np.einsum("kd,kd->d", self._everywhere[:, one], self._shared_loadings[:, two])
        explained = np.einsum("kd,kd->d", self._subset.rows[:, one], self._loadings[:, two])
        return explained + partial * self._scale[one] * self._scale[two]
