"""Products of many series with many others at several lags, in about half of the multiplications.

Over a run of r steps, the products at L lags are those of a polynomial of r terms with one of L terms. Such a
product is fixed by its values at r + L - 1 points, where it takes one multiplication each in place of r L in
all (Toom-Cook; Winograd 1980). The sum over the runs is then one matrix product for each point. Nothing is
approximated.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

_RUN = 8  # steps. Longer runs save little more, and lose digits.
_MOST_LAGS = 4  # at once: with more points, single precision would keep fewer than four digits


@dataclass(frozen=True)
class CellProducts:
    """The sums of effect[t] * cause[t - lag], for each lag from 1 to `max_lag`."""

    steps: int
    max_lag: int

    @property
    def _lags_at_once(self) -> int:
        return -(-self.max_lag // -(-self.max_lag // _MOST_LAGS))

    @property
    def _points(self) -> int:
        return _RUN + self._lags_at_once - 1

    @property
    def _runs(self) -> int:
        return -(-self.steps // _RUN)

    @property
    def width(self) -> int:
        """Of a row of `causes`."""
        return self._points * self._runs

    def causes(self, series: np.ndarray) -> np.ndarray:
        """Series in rows, as `products` takes them."""
        before = self._lags_at_once - 1
        padded = np.pad(series, ((0, 0), (before, self._runs * _RUN - self.steps)))
        windows = np.lib.stride_tricks.sliding_window_view(padded, self._points, axis=1)[:, ::_RUN]
        interpolation = np.linalg.inv(self._powers(self._points)).T.astype(np.float32)
        return (interpolation @ np.ascontiguousarray(windows.mT)).reshape(len(series), -1)

    def effects(self, series: np.ndarray) -> np.ndarray:
        """Series in rows, as `products` takes them: (group of lags, point, series, run)."""
        groups = []
        for first_lag in range(1, self.max_lag + 1, self._lags_at_once):
            early = np.pad(series[:, first_lag:], ((0, 0), (0, self._runs * _RUN - self.steps + first_lag)))
            groups.append(self._powers(_RUN).astype(np.float32) @ early.reshape(-1, _RUN).T)
        return np.reshape(groups, (len(groups), self._points, len(series), self._runs))

    def products(self, effects: np.ndarray, causes: np.ndarray) -> np.ndarray:
        """By (lag, effect, cause)."""
        at_points = effects @ causes.reshape(len(causes), self._points, -1).transpose(1, 2, 0)
        by_lag = np.ascontiguousarray(self._powers(self._lags_at_once).T[::-1], np.float32)
        products = by_lag @ at_points.reshape(*effects.shape[:2], -1)
        return products.reshape(-1, effects.shape[2], len(causes))[: self.max_lag]

    def _powers(self, terms: int) -> np.ndarray:
        """Evaluates polynomials at the tangents of evenly spread angles, scaled so that none is large."""
        angles, power = np.pi * np.arange(self._points)[:, None] / self._points, np.arange(terms)
        return np.sin(angles) ** power * np.cos(angles) ** (terms - 1 - power)
