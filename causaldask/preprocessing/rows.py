"""Where in time the rows of some spans lie, once they are put end to end."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from causaldask.io.series import Series, Span
from causaldask.preprocessing.baseline import FittedBaseline

_GLANCE_ROWS, _GLANCE_WINDOWS = 65_536, 8


@dataclass(frozen=True)
class Rows:
    """Unbroken stretches of one member each: the clock's position of their first rows, and their lengths."""

    series: Series
    starts: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, series: Series, spans: Sequence[Span]) -> Rows:
        member, start, stop = np.array(spans, np.int64).T
        heads = np.flatnonzero(np.r_[True, (member[1:] != member[:-1]) | (start[1:] != stop[:-1])])
        firsts = np.array([series.members[number].first for number in member[heads].tolist()])
        return cls(series, firsts + start[heads], np.add.reduceat(stop - start, heads))

    @property
    def positions(self) -> np.ndarray:
        shifts = self.starts - np.cumsum(self.lengths) + self.lengths
        return np.arange(self.lengths.sum()) + np.repeat(shifts, self.lengths)

    def stretches(self, values: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """The first position and a view of the values of each."""
        parts = zip(self.starts.tolist(), np.split(values, np.cumsum(self.lengths)[:-1]), strict=True)
        return ((start, part) for start, part in parts if len(part))

    def evaluate(self, baseline: FittedBaseline) -> np.ndarray:
        """Its values at each row. Many short members cover the same few steps, which are worked out once."""
        stops = self.starts + self.lengths
        first, stop = int(self.starts.min()), int(stops.max())
        if stop - first <= 8 * self.lengths.sum():
            return baseline.at(first, stop).take(self.positions - first, axis=0)
        return np.concatenate(
            [baseline.at(*ends) for ends in zip(self.starts.tolist(), stops.tolist(), strict=True)]
        )


def joined(raws: Sequence[np.ndarray]) -> np.ndarray:
    return raws[0] if len(raws) == 1 else np.concatenate(raws)


def apart(values: np.ndarray, lengths: np.ndarray, gap: int) -> np.ndarray:
    """With `gap` rows of NaN, or of False, after each stretch but the last."""
    if len(lengths) == 1 or not gap:
        return values
    shape = (len(values) + gap * (len(lengths) - 1), *values.shape[1:])
    spaced = np.full(shape, False if values.dtype == bool else np.nan, values.dtype)
    spaced[np.arange(len(values)) + gap * np.repeat(np.arange(len(lengths)), lengths)] = values
    return spaced


def glance(values: np.ndarray, lengths: np.ndarray, most: int = _GLANCE_ROWS) -> np.ndarray:
    """A bounded number of rows from all over the values, with an empty row wherever time jumps."""
    if len(values) <= most:
        return apart(values, lengths, 1)
    size = most // _GLANCE_WINDOWS
    rows = np.add.outer(
        np.linspace(0, len(values) - size, _GLANCE_WINDOWS).astype(int), np.arange(size)
    ).ravel()
    jumps = (
        np.flatnonzero(
            (np.diff(rows) != 1) | (np.diff(np.searchsorted(np.cumsum(lengths), rows, side="right")) > 0)
        )
        + 1
    )
    return apart(values.take(rows, axis=0), np.diff(np.r_[0, jumps, len(rows)]), 1)
