"""The functions of time that a baseline is made of, and their products with long arrays."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from numpy.polynomial.legendre import legvander

Key = tuple[int, tuple[float, ...], tuple[float, ...]]


@dataclass(frozen=True, eq=False)
class TimeTerms:
    """Legendre polynomials up to `degree`, a cosine and a sine at each frequency, then `drifting` waves.

    Frequencies are in cycles per step, the strongest first. A drifting wave is multiplied by time, so that
    a cycle's amplitude and phase can change along the record.
    """

    degree: int = 0
    frequencies: np.ndarray = field(default_factory=lambda: np.zeros(0))
    drifting: np.ndarray = field(default_factory=lambda: np.zeros(0))

    @property
    def size(self) -> int:
        return self.degree + 1 + 2 * (len(self.frequencies) + len(self.drifting))

    @classmethod
    def of(cls, key: Key) -> TimeTerms:
        return cls(key[0], np.array(key[1]), np.array(key[2]))

    @property
    def key(self) -> Key:
        """The terms as something that a cache can hash."""
        return self.degree, tuple(self.frequencies.tolist()), tuple(self.drifting.tolist())

    def split(self, by_term: np.ndarray) -> list[np.ndarray]:
        """Views of the rows for the polynomials, the waves and the drifting waves."""
        return np.split(by_term, [self.degree + 1, self.degree + 1 + 2 * len(self.frequencies)])

    def matrix(self, first: int, rows: int, length: int) -> np.ndarray:
        """(row, term), from `first` steps into a record of `length`."""
        time = scaled_time(first, rows, length)
        drifts = waves(self.drifting, first, rows) * time[:, None]
        return np.hstack([legvander(time, self.degree), waves(self.frequencies, first, rows), drifts])

    def is_short(self, rows: int, width: int) -> bool:
        """Whether the matrix is worth making and keeping, as for many blocks of a field's cells."""
        return width**2 > rows and rows * self.size <= 1 << 20

    def project(self, values: np.ndarray) -> np.ndarray:
        """matrix.T @ values for a whole record. A long one needs no matrix."""
        rows = len(values)
        if self.is_short(*values.shape):
            return short_matrix(self.key, 0, rows, rows).T @ values
        parts = [polynomials(0, rows, rows, self.degree).T @ values, project_waves(self.frequencies, values)]
        if len(self.drifting):
            parts.append(project_waves(self.drifting, values * scaled_time(0, rows, rows)[:, None]))
        return np.vstack(parts)


@lru_cache(maxsize=4)
def short_matrix(key: Key, first: int, rows: int, length: int) -> np.ndarray:
    return TimeTerms.of(key).matrix(first, rows, length)


def scaled_time(first: int, rows: int, length: int, held: bool = True) -> np.ndarray:
    """Runs from -1 to 1 over a record of `length`. If `held`, it stands still beyond the ends."""
    time = np.arange(first, first + rows) * (2 / max(length - 1, 1)) - 1
    return time.clip(-1, 1) if held else time


@lru_cache(maxsize=4)  # the batches of a long series are alike
def polynomials(first: int, rows: int, length: int, degree: int, held: bool = True) -> np.ndarray:
    return np.ascontiguousarray(legvander(scaled_time(first, rows, length, held), degree))


def _turns(frequencies: np.ndarray, first: int, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """exp(2 pi i f t) as two factors: at the start of each block of rows, and within a block."""
    size = max(int(rows**0.5), 1)
    starts, within = np.arange(first, first + rows, size), np.arange(size)
    outer, inner = (np.exp(2j * np.pi * (np.outer(steps, frequencies) % 1)) for steps in (starts, within))
    return outer, inner


def waves(frequencies: np.ndarray, first: int, rows: int) -> np.ndarray:
    """Columns of cos, sin, cos, sin..."""
    outer, inner = _turns(frequencies, first, rows)
    columns = (outer[:, None] * inner).reshape(len(outer) * len(inner), len(frequencies))[:rows].view(float)
    columns[:, 1::2] *= frequencies != 0.5  # that sine is zero but for rounding
    return columns


def project_waves(frequencies: np.ndarray, values: np.ndarray) -> np.ndarray:
    """waves.T @ values. For narrow values it sums over blocks first, in one well-shaped product."""
    (rows, width), count = values.shape, len(frequencies)
    if not count or width**2 > rows:
        return waves(frequencies, 0, rows).T @ values
    outer, inner = _turns(frequencies, 0, rows)
    blocks, size = rows // len(inner), len(inner)
    sums = (outer[:blocks].view(float).T @ values[: blocks * size].reshape(blocks, -1)).reshape(
        -1, size, width
    )
    turned = (inner.T[:, None] @ (sums[0::2] + 1j * sums[1::2]))[:, 0]
    tail = waves(frequencies, blocks * size, rows - blocks * size).T @ values[blocks * size :]
    return np.stack([turned.real, turned.imag], 1).reshape(-1, width) + tail


def sum_waves(frequencies: np.ndarray, coefficients: np.ndarray, first: int, rows: int) -> np.ndarray:
    """waves @ coefficients, by the same two factors."""
    width = coefficients.shape[1]
    if width**2 > rows:
        return waves(frequencies, first, rows) @ coefficients
    outer, inner = _turns(frequencies, first, rows)
    turned = inner.T[:, :, None] * (coefficients[0::2] - 1j * coefficients[1::2])[:, None]
    block = np.stack([turned.real, -turned.imag], 1).reshape(len(coefficients), len(inner) * width)
    return (outer.view(float) @ block).reshape(-1, width)[:rows]
