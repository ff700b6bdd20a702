"""What the flag rule needs to know of some values, in a form that adds up over tiles."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from causaldask.io.values.flag_rule import (
    AMONG_DATA,
    MANY_VALUES,
    MOST_FLAGS,
    NEAR,
    Tails,
    flags_at_ends,
    is_heaped,
)

_DEPTH = MANY_VALUES + 2 * MOST_FLAGS  # the rule cannot tell more distinct values than this apart


class ValueTally(NamedTuple):
    """How often each value occurs, of those at the ends of the range or near a code within it.

    The extremes of the whole are extremes of each part, so its flags are the same however it was cut.
    """

    values: np.ndarray  # ascending
    counts: np.ndarray
    total: int  # of all values, tallied or not

    @classmethod
    def of(cls, tallied: np.ndarray, total: int) -> ValueTally:
        values, counts = np.unique(tallied, return_counts=True)
        return cls(values.astype(float), counts, total)._trimmed()

    @classmethod
    def merged(cls, parts: Sequence[ValueTally]) -> ValueTally:
        values, counts, totals = zip(*parts, strict=True)
        distinct, which = np.unique(np.concatenate(values), return_inverse=True)
        return cls(distinct, np.bincount(which, np.concatenate(counts)), sum(totals))._trimmed()

    def _trimmed(self) -> ValueTally:
        kept = _near_codes(self.values)
        kept[:_DEPTH] = kept[-_DEPTH:] = True
        return ValueTally(self.values[kept], self.counts[kept], self.total)

    def candidates(self) -> np.ndarray:
        """The values that may turn out to be flags, whatever the other parts hold."""
        kept = np.isin(self.values, AMONG_DATA)
        kept[:MOST_FLAGS] = kept[-MOST_FLAGS:] = True
        return self.values[kept]

    def flags(self) -> list[float]:
        values, counts, total = self
        if not total:
            return []
        low = np.minimum(np.arange(2 * MOST_FLAGS + 1), len(values) - 1)[:, None]
        ends = values[low], counts[low], values[~low], counts[~low]
        found = flags_at_ends(Tails(*ends, np.array([len(values)]), np.array([total])))
        heaped = [code for code in AMONG_DATA if is_heaped(values, counts, code)]
        return sorted({*found[~np.isnan(found)].tolist(), *heaped})


def places_to_tally(flat: np.ndarray) -> np.ndarray:
    """Where a ValueTally's values lie, among few others. The ends of a sample bound those of the whole."""
    few = np.unique(flat[:: math.isqrt(len(flat) // (2 * _DEPTH)) | 1])
    few = few[~np.isnan(few)]
    low, high = (few[_DEPTH - 1], few[-_DEPTH]) if len(few) > _DEPTH else (np.inf, np.inf)
    chosen = flat <= low
    chosen |= flat >= high
    if low < max(AMONG_DATA) + NEAR:
        chosen |= _near_codes(flat)
    return np.flatnonzero(chosen)


def _near_codes(values: np.ndarray) -> np.ndarray:
    return np.any([np.abs(values - code) <= NEAR for code in AMONG_DATA], axis=0)
