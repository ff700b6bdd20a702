"""The cross-products of lagged columns, held as one block for each difference of lags.

Lagging two columns by one more step only moves the samples back by one. So the matrix is block Toeplitz, but
for a few outer products from the ends of each run of samples.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

# Up to this many columns (32 MB), or from this many ends, the whole matrix is the quicker to take rows from.
NARROW, MANY_ENDS = 2048, 128


@dataclass(frozen=True)
class LaggedScatter:
    """Column `lag * variables + variable` is that variable at that lag.

    strip: the products of the lag 0 columns with all. A square one is the whole matrix.
    ends: rows whose outer products are added to it and taken from it, in turn.
    """

    strip: np.ndarray
    ends: np.ndarray

    @classmethod
    def whole(cls, matrix: np.ndarray) -> LaggedScatter:
        return cls(matrix, matrix[:0])

    def __len__(self) -> int:
        return self.strip.shape[1]

    @property
    def is_whole(self) -> bool:
        return len(self.strip) == len(self)

    def rows(self, columns: np.ndarray) -> np.ndarray:
        if self.is_whole:
            return self.strip[columns]
        size, rows = len(self.strip), self._signed(self.ends[:, columns]).T @ self.ends
        for row, column in zip(rows, columns.tolist(), strict=True):
            lag, variable = divmod(column, size)
            row[lag * size :] += self.strip[variable, : len(row) - lag * size]
            for earlier in range(lag):
                row[earlier * size : (earlier + 1) * size] += self.strip[:, column - earlier * size]
        return rows

    def block(self, columns: np.ndarray) -> np.ndarray:
        """The products of these columns with each other."""
        if self.is_whole:
            return self.strip[columns[:, None], columns]
        (lags, variables), ends = np.divmod(columns, len(self.strip)), self.ends[:, columns]
        later = lags - lags[:, None]
        block = self.strip[variables[:, None], np.abs(later) * len(self.strip) + variables]
        return np.where(later >= 0, block, block.T) + self._signed(ends).T @ ends

    def diagonal(self, offset: int = 0) -> np.ndarray:
        """`offset` is a whole number of lags."""
        length = len(self) - offset
        from_ends = np.einsum("rc,rc->c", self._signed(self.ends[:, :length]), self.ends[:, offset:])
        return np.resize(self.strip.diagonal(offset), length) + from_ends

    def expanded(self) -> LaggedScatter:
        if self.is_whole:
            return self
        size, matrix = len(self.strip), self._signed(self.ends).T @ self.ends
        for start in range(0, len(self), size):
            here, stop = slice(start, start + size), len(self) - start
            matrix[here, start:] += self.strip[:, :stop]
            matrix[here, :start] = matrix[:start, here].T
        return LaggedScatter.whole(matrix)

    def for_searching(self) -> LaggedScatter:
        return self.expanded() if len(self) <= NARROW or len(self.ends) > MANY_ENDS else self

    def __add__(self, other: LaggedScatter) -> LaggedScatter:
        if len(self.strip) + len(self.ends) + len(other.ends) >= len(self) or other.is_whole:
            return LaggedScatter.whole(self.expanded().strip + other.expanded().strip)
        return LaggedScatter(self.strip + other.strip, np.vstack([self.ends, other.ends]))

    @staticmethod
    def _signed(ends: np.ndarray) -> np.ndarray:
        signed = ends.copy()
        signed[1::2] *= -1
        return signed
