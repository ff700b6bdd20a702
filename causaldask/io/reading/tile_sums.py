"""Weighted sums over a tile of cells, from which flags can still be taken once the whole region is known."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from causaldask.io.values.flags import matches
from causaldask.io.values.tallies import Tally, places_to_tally

_CACHED_VALUES = 1 << 16  # widened to double precision at a time


class HeldBack(NamedTuple):
    """A value that may be a flag, the rows that have it, and its cells' weight by row and region."""

    value: float
    rows: np.ndarray
    weights: np.ndarray


class TileSums(NamedTuple):
    """Of some rows of one member, from `start`. One tile cannot tell a flag that fills it."""

    start: int
    sums: np.ndarray  # the weighted values and the weights that are present, each by row and region
    held_back: list[HeldBack]
    tally: Tally
    declared: list[float]  # the infinities and the user's flags that were met

    @classmethod
    def of(cls, start: int, values: np.ndarray, weights: np.ndarray, missing: tuple[float, ...]) -> TileSums:
        """`values` are by row and cell, and are overwritten. `weights` are by cell and region."""
        flat, declared = values.reshape(-1), []
        for flag in (*missing, *np.unique(flat[np.isinf(flat)]).tolist()):
            if (hits := matches(flat, flag)).any():
                flat[hits] = np.nan
                declared.append(flag)
        places = places_to_tally(flat)
        tally = Tally.of(tallied := flat[places], len(flat) - int(np.count_nonzero(np.isnan(flat))))
        held_back = []
        for value in tally.candidates().tolist():
            own = places[tallied == value]
            rows = np.flatnonzero(np.bincount(own // len(weights)))
            held_back.append(HeldBack(value, start + rows, (values[rows] == value) @ weights))
            flat[own] = np.nan
        return cls(start, _weighted_sums(values, weights), held_back, tally, declared)


def _weighted_sums(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    sums, step = np.empty((2, len(values), weights.shape[1])), max(_CACHED_VALUES // len(weights), 1)
    sums[1] = weights.sum(0)
    for at in range(0, len(values), step):
        part, out = values[at : at + step].astype(float), sums[:, at : at + step]
        out[0] = part @ weights
        if len(gappy := np.flatnonzero(np.isnan(out[0, :, 0]))):
            present = ~np.isnan(part := part[gappy])
            out[:, gappy] = np.where(present, part, 0) @ weights, present @ weights
    return sums
