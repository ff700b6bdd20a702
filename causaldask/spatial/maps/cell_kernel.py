"""The compiled loop of `cells`: one small regression and score test for each cell."""

from __future__ import annotations

import numpy as np
from numba import njit

from causaldask.stats.products import NEGLIGIBLE

MEMORIES = (4.0, 16.0)  # time scales, in steps, of the two running means of the effect's past
CHECKED_LAGS = 13  # of the residual's autocorrelation
# The rows of what `score_cells` returns.
SAMPLES, GROUPS, CONDITIONS, TESTED, EXPLAINED, STRENGTH, LAG, PORTMANTEAU, MEMORY = range(9)

# Sums may be reordered, so that they vectorise. NaN keeps its meaning.
compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})


@compiled
def _gram(rows: np.ndarray) -> np.ndarray:
    """Two rows by two at a time, which halves the loads."""
    size = len(rows)
    gram = np.empty((size, size))
    for i in range(0, size, 2):
        for j in range(i, size, 2):
            k, m = min(i + 1, size - 1), min(j + 1, size - 1)
            a, b, c, d = rows[i], rows[k], rows[j], rows[m]
            ac = ad = bc = bd = 0.0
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
def _eliminate(gram: np.ndarray, count: int) -> int:
    """Regress the later rows on the first `count`, and return the rank of those.

    It leaves the coefficients in gram[:count, count:] and the residuals' products in gram[count:, count:].
    A row that the ones before it determine becomes zero.
    """
    size, rank = len(gram), 0
    floors = np.empty(size)
    for k in range(size):
        floors[k] = NEGLIGIBLE * gram[k, k]
    for k in range(size):
        if gram[k, k] <= floors[k]:
            for j in range(size):
                gram[k, j] = 0.0
        elif k < count:
            rank += 1
            for j in range(k + 1, size):
                ratio = gram[k, j] / gram[k, k]
                for i in range(size):
                    gram[i, j] -= gram[i, k] * ratio
                gram[k, j] = ratio
    return rank


@compiled
def _subtract_fit(design: np.ndarray, gram: np.ndarray, count: int, row: int, out: np.ndarray) -> None:
    source, kept = design[row], gram[row, row] > 0
    for t in range(len(out)):
        out[t] = source[t] if kept else 0.0
    for i in range(0, count * kept, 3):
        j, k = min(i + 1, count - 1), min(i + 2, count - 1)
        a, b, c = design[i], design[j], design[k]
        u, v, w = gram[i, row], gram[j, row] * (j > i), gram[k, row] * (k > j)
        for t in range(len(out)):
            out[t] -= u * a[t] + v * b[t] + w * c[t]


@compiled
def _put_lags(design: np.ndarray, row: int, series: np.ndarray, first: int, last: int) -> int:
    """Fill the design from `row` with lags of a series, zero outside the samples. Return the next row."""
    for lag in range(first, last + 1):
        out, samples = design[row][lag:], design[0][lag:]
        for t in range(len(out)):
            out[t] = series[t] if samples[t] else 0.0
        row += 1
    return row


@compiled
def _put_means(
    design: np.ndarray, row: int, effect: np.ndarray, age: np.ndarray, cause: np.ndarray, persistence: float
) -> float:
    """Fill two rows with exponentially weighted means of the effect's past, which fade through a gap.

    Return the cause's memory: the sum of its autocorrelations at all lags k, each times persistence**|k|.
    The three recurrences share a loop because each alone would leave the processor waiting.
    """
    samples, quicks, slows = design[0], design[row], design[row + 1]
    quick = slow = past = total = 0.0
    for t in range(len(effect)):
        quicks[t], slows[t] = quick * samples[t], slow * samples[t]
        value = 0.0 if np.isnan(effect[t]) else effect[t]
        quick, slow = quick * (1 - 1 / MEMORIES[0]) + value, slow * (1 - 1 / MEMORIES[1]) + value
        total += cause[t] * past
        past = persistence * past + cause[t]
        if t + 1 < len(age) and age[t + 1] == 0:
            quick = slow = 0.0
    return 1 + 2 * persistence * total / _dot(cause, cause)


@compiled
def _drop_gaps(samples: np.ndarray, series: np.ndarray, first: int, last: int) -> None:
    for lag in range(first, last + 1):
        later = samples[lag:]
        for t in range(len(later)):
            later[t] = 0.0 if np.isnan(series[t]) else later[t]


@compiled
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for t in range(len(a)):
        total += a[t] * b[t]
    return total


@compiled
def _pool(scores: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """Add up the scores within each group. The last row says which groups have a sample."""
    pooled = np.zeros((len(scores), count))
    for row in range(len(scores)):
        for t in range(len(groups)):
            pooled[row, groups[t]] += scores[row, t]
    for group in range(count):
        pooled[-1, group] = min(pooled[-1, group], 1.0)
    return pooled


@compiled
def score_cells(
    cells: np.ndarray,
    indices: np.ndarray,
    sampled: np.ndarray,
    age: np.ndarray,
    groups: np.ndarray,
    group_count: int,
    lags: int,
    depth: int,
    to_cells: bool,
) -> np.ndarray:
    """`cells` is (cell, time) and `indices` is (index, time), the driver first. Both are centred.

    The rows of the design are the constant, the given lags, the effect's past, the cause's lags, the effect.
    """
    steps = cells.shape[1]
    count = 1 + (len(indices) - 1) * lags + depth + 2
    design, scores = np.zeros((count + lags + 1, steps)), np.empty((lags + 1, steps))
    residual, out = np.empty(steps), np.zeros((9, len(cells)))
    for cell in range(len(cells)):
        cause, effect = (indices[0], cells[cell]) if to_cells else (cells[cell], indices[0])
        for t in range(steps):
            design[0, t] = sampled[t]
        if np.isnan(_dot(cells[cell], cells[cell])):
            _drop_gaps(design[0], cells[cell], 1 - to_cells, depth if to_cells else lags)
        row = 1
        for given in range(1, len(indices)):
            row = _put_lags(design, row, indices[given], 1, lags)
        _put_lags(design, row, effect, 1, depth)
        last = _put_lags(design, _put_lags(design, count, cause, 1, lags), effect, 0, 0) - 1
        now, before = design[last], design[row]
        persistence = _dot(now, before) / np.sqrt(_dot(now, now) * _dot(before, before))
        persistence = max(persistence, 1 - 1 / MEMORIES[1])
        out[MEMORY, cell] = _put_means(design, count - 2, effect, age, design[count], persistence)

        gram = _gram(design)
        out[SAMPLES, cell] = gram[0, 0]
        out[CONDITIONS, cell] = _eliminate(gram, count)
        if gram[last, last] <= 0:
            continue
        _subtract_fit(design, gram, count, last, residual)
        for lag in range(lags):
            row, score = count + lag, scores[lag]
            _subtract_fit(design, gram, count, row, score)
            for t in range(steps):
                score[t] *= residual[t]
            strength = gram[row, last] / np.sqrt(gram[row, row] * gram[last, last])
            if abs(strength) > abs(out[STRENGTH, cell]):
                out[STRENGTH, cell], out[LAG, cell] = strength, lag + 1
        for lag in range(1, min(CHECKED_LAGS + 1, steps)):
            correlation = _dot(residual[lag:], residual) / gram[last, last]
            out[PORTMANTEAU, cell] += out[SAMPLES, cell] * correlation**2

        for t in range(steps):
            scores[lags, t] = design[0, t]
        spread = _gram(scores if group_count == steps else _pool(scores, groups, group_count))
        out[GROUPS, cell] = spread[lags, lags]
        out[TESTED, cell] = _eliminate(spread, lags)
        out[EXPLAINED, cell] = 1 - spread[lags, lags] / out[GROUPS, cell]
    return out
