"""Compiled least squares for one cell at a time, with each variable a row.

A cell's regression has about a dozen variables, and there are very many cells. So the products, the solve and
the residuals are fused while the cell is in the processor's cache, which NumPy's stacked solves cannot do.
"""

from __future__ import annotations

import numpy as np
from numba import njit

_COLLINEAR = 1e-10  # a row that keeps less of its sum of squares is determined by those before it
_TILE = 16  # series that are transposed together, so that each line of the cache is loaded once

# Sums may be reordered, so that they vectorise. NaN keeps its meaning.
compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})


@compiled
def standardise(columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Copy (time, series) values into (series, time), with mean 0 and variance 1. Return the divisors."""
    steps, width = columns.shape
    scales, tile = np.ones(width), np.empty((_TILE, steps))
    for start in range(0, width, _TILE):
        size = min(_TILE, width - start)
        for t in range(steps):
            line = columns[t, start:]
            for j in range(size):
                tile[j, t] = line[j]
        for j in range(size):
            scales[start + j] = _standardise_one(tile[j], rows[start + j])
    return scales


@compiled
def _standardise_one(values: np.ndarray, out: np.ndarray) -> float:
    count = total = squares = 0.0
    for t in range(len(values)):
        count += 0.0 if np.isnan(values[t]) else 1.0
        total += 0.0 if np.isnan(values[t]) else values[t]
    mean = total / count
    for t in range(len(values)):
        squares += 0.0 if np.isnan(values[t]) else (values[t] - mean) ** 2
    factor = np.sqrt(count / squares) if squares > 0 else 1.0
    for t in range(len(values)):
        out[t] = (values[t] - mean) * factor
    return 1 / factor


@compiled
def dot(a: np.ndarray, b: np.ndarray) -> float:
    total = a.dtype.type(0)
    for t in range(len(a)):
        total += a[t] * b[t]
    return total


@compiled
def products_of(rows: np.ndarray) -> np.ndarray:
    """Two rows by two at a time, which halves the loads."""
    size = len(rows)
    gram = np.empty((size, size))
    for i in range(0, size, 2):
        for j in range(i, size, 2):
            k, m = min(i + 1, size - 1), min(j + 1, size - 1)
            a, b, c, d = rows[i], rows[k], rows[j], rows[m]
            ac = ad = bc = bd = rows.dtype.type(0)
            for t in range(len(a)):
                ac += a[t] * c[t]
                ad += a[t] * d[t]
                bc += b[t] * c[t]
                bd += b[t] * d[t]
            gram[i, j] = gram[j, i] = ac
            gram[i, m] = gram[m, i] = ad
            gram[k, j] = gram[j, k] = bc
            gram[k, m] = gram[m, k] = bd
    return gram


@compiled
def diagonal(gram: np.ndarray) -> np.ndarray:
    return np.array([gram[k, k] for k in range(len(gram))])


@compiled
def eliminate(gram: np.ndarray, squares: np.ndarray, start: int, stop: int) -> int:
    """Regress the later rows on rows `start` to `stop`, and return the rank of those.

    It leaves the coefficients in gram[start:stop, stop:] and the residuals' products in gram[stop:, stop:].
    A row that keeps next to nothing of its first sum of `squares` becomes zero.
    """
    size, rank = len(gram), 0
    for k in range(start, size):
        if gram[k, k] <= _COLLINEAR * squares[k]:
            for j in range(size):
                gram[k, j] = 0.0
        elif k < stop:
            rank += 1
            for j in range(k + 1, size):
                ratio = gram[k, j] / gram[k, k]
                for i in range(start, size):
                    gram[i, j] -= gram[i, k] * ratio
                gram[k, j] = ratio
    return rank


@compiled
def partial_out(design: np.ndarray, gram: np.ndarray, squares: np.ndarray, start: int, stop: int) -> int:
    """As `eliminate`, and the later rows of the design become their residuals."""
    rank, real = eliminate(gram, squares, start, stop), design.dtype.type
    for row in range(stop, len(design)):
        out = design[row]
        if gram[row, row] == 0:
            out[:] = 0
            continue
        for i in range(start, stop, 3):
            j, k = min(i + 1, stop - 1), min(i + 2, stop - 1)
            a, b, c = design[i], design[j], design[k]
            u, v, w = real(gram[i, row]), real(gram[j, row] * (j > i)), real(gram[k, row] * (k > j))
            for t in range(len(out)):
                out[t] -= u * a[t] + v * b[t] + w * c[t]
    return rank
