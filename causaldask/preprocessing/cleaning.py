"""A record of what cleaning did, which adds up over spans."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from causaldask.io.values.flags import Masking
from causaldask.preprocessing.climatology import Climatology
from causaldask.wording import listed

_REMOVED = ("the annual cycle", "the daily cycle", "a trend")


@dataclass(frozen=True, eq=False)
class Cleaning:
    """Counts, with the variables along the last axis."""

    rows: np.ndarray
    missing: np.ndarray  # flags and absent steps included
    flags: np.ndarray  # the values taken for flags
    flagged: np.ndarray  # a row per flag
    removed: np.ndarray  # rows cleared of the annual cycle, the daily cycle and a trend

    @classmethod
    def of(cls, rows: int, masking: Masking, fitted: Climatology | None) -> Cleaning:
        width, flags = len(masking.missing), sorted(masking.flags)
        flagged = np.array([masking.flags[flag] for flag in flags], np.int64).reshape(-1, width)
        removed = fitted.found * rows if fitted else np.zeros((len(_REMOVED), width), np.int64)
        return cls(np.full(width, rows), masking.missing, np.array(flags), flagged, removed)

    def __add__(self, other: Cleaning) -> Cleaning:
        flags = np.union1d(self.flags, other.flags)
        flagged = np.zeros((len(flags), len(self.missing)), np.int64)
        for part in (self, other):
            flagged[np.searchsorted(flags, part.flags)] += part.flagged
        missing, removed = self.missing + other.missing, self.removed + other.removed
        return Cleaning(self.rows + other.rows, missing, flags, flagged, removed)

    def summed(self) -> Cleaning:
        """The variables taken as one, as the cells of a field are."""
        rows, missing, flagged, removed = (
            counts.sum(-1, keepdims=True) for counts in (self.rows, self.missing, self.flagged, self.removed)
        )
        return Cleaning(rows, missing, self.flags, flagged, removed)

    def describe(self, names: Sequence[str]) -> list[str]:
        def counts(numbers: np.ndarray) -> str:
            return listed(f"{numbers[i]:,} in {names[i]}" for i in np.flatnonzero(numbers).tolist())

        lines = [
            f"took {flag:.7g} for a missing value: {counts(numbers)}"
            for flag, numbers in zip(self.flags, self.flagged, strict=True)
        ]
        if self.missing.any():
            lines.append(f"missing values, left out and never filled: {counts(self.missing)}")
        for what, rows in zip(_REMOVED, self.removed, strict=True):
            shares = {names[i]: rows[i] / self.rows[i] for i in np.flatnonzero(rows).tolist()}
            where = [name + f" ({share:.0%} of its rows)" * int(share < 1) for name, share in shares.items()]
            if where:
                lines.append(f"removed {what} from {listed(where)}")
        return lines
