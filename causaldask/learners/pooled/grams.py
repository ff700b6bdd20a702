"""Cross-products of all terms: on every sample, and on those that have some particular values."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causaldask.stats.least_squares import invert
from causaldask.stats.toeplitz import LaggedScatter


@dataclass(frozen=True)
class SharedGram:
    """On every sample, with stand-ins in the gaps.

    `extra` holds the extras' rows, so more are cheap to add.
    """

    linear: LaggedScatter
    extra: np.ndarray
    count: int

    def rows(self, columns: np.ndarray) -> np.ndarray:
        width = len(self.linear)
        if not len(self.extra):
            return self.linear.rows(columns)
        if (plain := columns < width).all():
            return np.concatenate([self.linear.rows(columns), self.extra[:, columns].T], axis=1)
        rows = self.extra[(columns - width).clip(0)]
        rows[plain] = self.rows(columns[plain])
        return rows

    def block(self, columns: np.ndarray) -> np.ndarray:
        width = len(self.linear)
        block = self.linear.block(np.minimum(columns, width - 1))
        if (extras := columns >= width).any():
            block[extras] = self.extra[columns[extras, None] - width, columns]
            block[:, extras] = block[extras].T
        return block

    def band(self, offset: int) -> np.ndarray:
        if offset not in self._bands:
            of_extras = () if offset else self.extra.diagonal(len(self.linear))
            self._bands[offset] = np.append(self.linear.diagonal(offset), of_extras)
        return self._bands[offset]

    @cached_property
    def _bands(self) -> dict[int, np.ndarray]:
        return {}

    def for_searching(self) -> SharedGram:
        return SharedGram(self.linear.for_searching(), self.extra, self.count)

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

    def block(self, columns: np.ndarray) -> np.ndarray:
        partial = (
            self._shared.block(columns) - self._everywhere[:, columns].T @ self._shared_loadings[:, columns]
        )
        scale = self._scale[columns]
        return self._subset.rows[:, columns].T @ self._loadings[:, columns] + partial * scale * scale[:, None]

    def band(self, offset: int) -> np.ndarray:
        if not offset:
            return self._subset.diagonal
        shared = self._shared.band(offset)
        one, two = slice(len(shared)), slice(offset, offset + len(shared))
        partial = shared - np.einsum("kd,kd->d", self._everywhere[:, one], self._shared_loadings[:, two])
        explained = np.einsum("kd,kd->d", self._subset.rows[:, one], self._loadings[:, two])
        return explained + partial * self._scale[one] * self._scale[two]
