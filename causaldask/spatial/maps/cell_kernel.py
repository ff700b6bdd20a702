"""The compiled loop of `CellTest`: one small regression and score test for each cell."""

from __future__ import annotations

import numpy as np

from causaldask.spatial.maps.cell_algebra import compiled, diagonal, dot, eliminate, partial_out, products_of

MEMORIES = (4.0, 16.0)  # time scales, in steps, of the two running means of the effect's past
CHECKED_LAGS = 13  # of the residual's autocorrelation: a year of months, and one more
# What `score_cells` says of all lags together, and of each lag.
SAMPLES, GROUPS, CONDITIONS, TESTED, JOINT_SHARE, PORTMANTEAU, MEMORY, ECHO, LEAST_PIVOT = range(9)
STRENGTH, COEFFICIENT, REGRESSION, SHARE = range(4)
_WALK_DECAY = 10.0  # without its trend, a random walk of n steps has an autocorrelation near 1 - 10 / n


@compiled
def _put_lags(design: np.ndarray, row: int, series: np.ndarray, first: int, last: int) -> int:
    """Fill the design from `row` with lags of a series, zero outside the samples. Return the next row."""
    zero = design.dtype.type(0)
    for lag in range(first, last + 1):
        out, samples = design[row][lag:], design[0][lag:]
        for t in range(len(out)):
            value = series[t]
            out[t] = value if samples[t] else zero
        row += 1
    return row


@compiled
def _put_means(
    design: np.ndarray,
    row: int,
    effect: np.ndarray,
    bounds: np.ndarray,
    cause: np.ndarray,
    persistence: float,
) -> float:
    """Fill two rows with exponentially weighted means of the effect's past, which fade through a gap.

    Return the cause's memory: the sum of its autocorrelations at all lags k, each times persistence**|k|.
    The three recurrences share a loop because each alone would leave the processor waiting.
    """
    samples, quicks, slows, real = design[0], design[row], design[row + 1], design.dtype.type
    quick_decay, slow_decay, decay = real(1 - 1 / MEMORIES[0]), real(1 - 1 / MEMORIES[1]), real(persistence)
    past = total = zero = real(0)
    for member in range(len(bounds) - 1):
        quick = slow = zero
        for t in range(np.uint64(bounds[member]), np.uint64(bounds[member + 1])):
            quicks[t], slows[t] = quick * samples[t], slow * samples[t]
            value = zero if np.isnan(effect[t]) else effect[t]
            quick, slow = quick * quick_decay + value, slow * slow_decay + value
            total += cause[t] * past
            past = decay * past + cause[t]
    return 1 + 2 * persistence * total / dot(cause, cause)


@compiled
def _drop_gaps(samples: np.ndarray, series: np.ndarray, last: int) -> None:
    for lag in range(last + 1):
        later = samples[lag:]
        for t in range(len(later)):
            later[t] = 0 if np.isnan(series[t]) else later[t]


@compiled
def _multiply(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    for t in range(len(out)):
        out[t] = a[t] * b[t]


@compiled
def _pool(scores: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """Add up the scores within each group. The last row says which groups have a sample."""
    pooled = np.zeros((len(scores), count), scores.dtype)
    for row in range(len(scores)):
        for t in range(len(groups)):
            pooled[row, groups[t]] += scores[row, t]
    for group in range(count):
        pooled[-1, group] = min(pooled[-1, group], 1.0)
    return pooled


@compiled
def _slope(gram: np.ndarray, row: int) -> float:
    """Of the last row on `row` and the constant."""
    mean = gram[0, row] / gram[0, 0]
    return (gram[row, -1] - mean * gram[0, -1]) / (gram[row, row] - mean * gram[0, row])


@compiled
def _relate(design: np.ndarray, gram: np.ndarray, row: int, score: np.ndarray, out: np.ndarray) -> None:
    """The last row to `row`, once both are residuals."""
    _multiply(design[row], design[-1], score)
    out[STRENGTH] = gram[row, -1] / np.sqrt(gram[row, row] * gram[-1, -1])
    out[COEFFICIENT] = gram[row, -1] / gram[row, row]


@compiled
def score_cells(
    cells: np.ndarray,
    indices: np.ndarray,
    sampled: np.ndarray,
    bounds: np.ndarray,
    groups: np.ndarray,
    group_count: int,
    echoes: np.ndarray,
    lags: int,
    depth: int,
    to_cells: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Statistics by (cell, statistic), and by (cell, lag, statistic).

    `cells` is (cell, time) and `indices` is (index, time), the driver first. `bounds` part the members.
    The rows of the design are the constant, the given lags and the effect's past; the cause's lags; and
    the given indices, the cause and the effect at lag 0.
    """
    steps, given = cells.shape[1], len(indices) - 1
    count = 1 + given * lags + depth + 2
    now = count + lags + given
    design, scores = np.zeros((now + 2, steps), cells.dtype), np.empty((lags + 2, steps), cells.dtype)
    joint, by_lag = np.zeros((len(cells), 9)), np.full((len(cells), lags + 1, 4), np.nan)
    for cell in range(len(cells)):
        cause, effect = (indices[0], cells[cell]) if to_cells else (cells[cell], indices[0])
        found, each = joint[cell], by_lag[cell]
        for t in range(steps):
            design[0, t] = sampled[t]
        if np.isnan(dot(cells[cell], cells[cell])):
            _drop_gaps(design[0], cells[cell], depth if to_cells else lags)
        for other in range(given):
            _put_lags(design, 1 + other * lags, indices[1 + other], 1, lags)
            _put_lags(design, count + lags + other, indices[1 + other], 0, 0)
        _put_lags(design, 1 + given * lags, effect, 1, depth)
        _put_lags(design, count, cause, 1, lags)
        _put_lags(design, _put_lags(design, now, cause, 0, 0), effect, 0, 0)
        residual, before = design[-1], design[1 + given * lags]
        persistence = dot(residual, before) / np.sqrt(dot(residual, residual) * dot(before, before))
        persistence = min(max(persistence, 1 - 1 / MEMORIES[1]), max(1 - _WALK_DECAY / steps, 0.5))
        found[MEMORY] = _put_means(design, count - 2, effect, bounds, design[count], persistence)

        gram = products_of(design)
        squares = diagonal(gram)
        for lag in range(lags + 1):
            each[lag, REGRESSION] = _slope(gram, count + lag - 1 if lag else now)
        found[SAMPLES], found[CONDITIONS] = gram[0, 0], partial_out(design, gram, squares, 0, count)
        for lag in range(lags):
            _relate(design, gram, count + lag, scores[lag], each[lag + 1])
        for lag in range(1, min(CHECKED_LAGS + 1, steps)):
            found[PORTMANTEAU] += found[SAMPLES] * (dot(residual[lag:], residual) / gram[-1, -1]) ** 2

        partial_out(design, gram, squares, count, now)
        _relate(design, gram, now, scores[lags], each[0])
        for lag in echoes:
            products = dot(residual[lag:], residual) * dot(design[now][lag:], design[now])
            found[ECHO] += products / (gram[-1, -1] * gram[now, now])
        found[LEAST_PIVOT] = 1.0
        for row in range(len(gram)):
            found[LEAST_PIVOT] = min(found[LEAST_PIVOT], gram[row, row] / max(squares[row], 1e-300))

        _multiply(design[0], design[0], scores[-1])
        spread = products_of(scores if group_count == steps else _pool(scores, groups, group_count))
        found[GROUPS] = spread[-1, -1]
        for lag in range(lags + 1):
            row = lag - 1 if lag else lags
            each[lag, SHARE] = spread[row, -1] ** 2 / (spread[row, row] * found[GROUPS])
        found[TESTED] = eliminate(spread, diagonal(spread), 0, lags)
        found[JOINT_SHARE] = 1 - spread[-1, -1] / found[GROUPS]
    return joint, by_lag
