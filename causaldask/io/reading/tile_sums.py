"""Weighted sums over a tile of cells, from which flags can still be taken once the whole region is known."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from causaldask.io.values.flags import matches
from causaldask.io.values.tallies import ValueTally, places_to_tally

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
    tally: ValueTally
    declared: list[float]  # the infinities and the user's flags that were met

    @classmethod
    def of(cls, start: int, values: np.ndarray, weights: np.ndarray, missing: tuple[float, ...]) -> TileSums:
        """`values` are by row and cell, and `weights` by cell and region."""
        declared, sums = [], _weighted_sums(values, weights)
        total = values.size
        if missing or not np.isfinite(sums[0]).all() or (sums[1] != weights.sum(0)).any():
            for flag in (*missing, *np.unique(values[np.isinf(values)]).tolist()):
                if (hits := matches(values, flag)).any():
                    values = np.where(hits, np.nan, values)
                    declared.append(flag)
            sums = _weighted_sums(values, weights) if declared else sums
            total -= int(np.count_nonzero(np.isnan(values)))
        places = places_to_tally(flat := values.reshape(-1))
        tally = ValueTally.of(tallied := flat[places], total)
        # The rows that have a candidate are summed again without it.
        doubtful = np.isin(tallied, candidates := tally.candidates())
        rows = np.flatnonzero(np.bincount(places[doubtful] // len(weights)))
        own, held_back = values[rows], []
        for value in candidates.tolist():
            at = np.flatnonzero((hits := own == value).any(1))
            held_back.append(HeldBack(value, start + rows[at], hits[at] @ weights))
            np.putmask(own, hits, np.nan)
        sums[:, rows] = _weighted_sums(own, weights)
        return cls(start, sums, held_back, tally, declared)


def _weighted_sums(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    sums, step = np.empty((2, len(values), weights.shape[1])), max(_CACHED_VALUES // len(weights), 1)
    sums[1] = weights.sum(0)
    with np.errstate(invalid="ignore"):  # infinities are looked for where a sum shows one
        for at in range(0, len(values), step):
            part, out = values[at : at + step].astype(float), sums[:, at : at + step]
            out[0] = part @ weights
            if len(gappy := np.flatnonzero(np.isnan(out[0, :, 0]))):
                present = ~np.isnan(part := part[gappy])
                out[:, gappy] = np.where(present, part, 0) @ weights, present @ weights
    return sums
