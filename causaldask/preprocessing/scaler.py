"""Give each variable a mean of 0 and a spread of 1, and find its isolated spikes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from causaldask.preprocessing.baseline import by_column

_FENCE = 3.5  # robust standard deviations: the usual bar for an outlier (Iglewicz and Hoaglin)
_FAR = 6  # no normal sample reaches this far, so such values show that a variable may have spikes
_JUMP = 1.5  # a spike is also this far from the values on both sides
_MEDIAN_ROWS = 8192
_CACHE_VALUES = 1 << 17


@dataclass(frozen=True)
class Scaler:
    """By variable. For one that is `spiky`, the centre and spread are robust ones."""

    centre: np.ndarray
    spread: np.ndarray
    spiky: np.ndarray
    autocorrelation: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray, floor: np.ndarray, spikes: bool) -> Scaler:
        """A variable that spreads less than its `floor` gets an infinite spread, and so becomes constant."""
        step = _CACHE_VALUES // max(len(values), 1) + 8
        parts = (
            cls._of(values[:, at : at + step], floor[at : at + step], spikes)
            for at in range(0, len(floor), step)
        )
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    @classmethod
    def _of(cls, values: np.ndarray, floor: np.ndarray, spikes: bool) -> Scaler:
        columns = np.array(values.T, order="C")
        present = ~np.isnan(columns)
        counts = np.maximum(present.sum(1), 1)
        columns[~present] = 0
        centre = columns.sum(1) / counts
        columns = (columns - centre[:, None]) * present
        spread = np.sqrt(np.vecdot(columns, columns) / counts)
        autocorrelation, spiky = _autocorrelation(columns, present), np.zeros(len(columns), bool)
        # Spikes inflate the mean size less than the spread, so it picks the variables to look at.
        sizes = np.abs(columns)
        for v in np.flatnonzero(sizes.max(1, initial=0) > _FAR * sizes.sum(1) / counts) if spikes else ():
            if robust := _robust(np.where(present[v], columns[v], np.nan), spread[v]):
                spiky[v], centre[v], spread[v], autocorrelation[v] = True, centre[v] + robust[0], *robust[1:]
        return cls(
            centre, np.where(spread < floor, np.inf, np.where(spread > 0, spread, 1)), spiky, autocorrelation
        )

    def drop_spikes(self, values: np.ndarray) -> np.ndarray:
        """Turn them into NaN, in place, and count them by variable."""
        counts = np.zeros(len(self.spiky), np.int64)
        for v in np.flatnonzero(self.spiky):
            standard = np.pad((values[:, v] - self.centre[v]) / self.spread[v], 1)
            far = np.flatnonzero(np.abs(standard) > _FENCE)
            far = far[~(np.abs(standard[[far - 1, far + 1],] - standard[far]) < _JUMP).any(axis=0)]
            values[far - 1, v], counts[v] = np.nan, len(far)
        return counts

    def standardise(self, values: np.ndarray) -> None:
        """In place."""
        by_column(np.subtract, values, self.centre)
        by_column(np.multiply, values, 1 / self.spread)


def _autocorrelation(centred: np.ndarray, present: np.ndarray) -> np.ndarray:
    """At lag 1, along the last axis. Gaps are zero."""
    now, before = centred[..., 1:] * present[..., :-1], centred[..., :-1] * present[..., 1:]
    norm = np.sqrt(np.vecdot(now, now)) * np.sqrt(np.vecdot(before, before))
    return np.vecdot(now, before) / np.where(norm > 0, norm, 1)


def _robust(x: np.ndarray, spread: float) -> tuple[float, float, float] | None:
    """The median, robust spread and autocorrelation, if the variable has spikes.

    Far values are spikes if the next value ignores them, though it follows ordinary ones.
    """
    known = x[~np.isnan(x)]
    known = known[:: len(known) // _MEDIAN_ROWS + 1]
    middle = np.median(known)
    typical = 1.4826 * np.median(np.abs(known - middle))
    if not typical > 1e-6 * spread:
        return None
    z = np.nan_to_num((x - middle) / typical)
    far = np.flatnonzero(np.abs(z[:-1]) > _FAR)
    if not 0 < len(far) < 0.1 * len(z):
        return None
    ordinary = (np.abs(z) <= _FENCE) & ~np.isnan(x)
    memory = float(_autocorrelation(z * ordinary, ordinary))
    if abs(memory) < max(0.1, 3 / np.sqrt(len(z))) or np.median(z[far + 1] / z[far]) / memory >= 0.5:
        return None
    return middle, typical, memory
