"""Short members are cleaned together: a mean or trend fitted to a few steps would take their signal."""

from __future__ import annotations

import numpy as np

from causaldask.stats.least_squares import Regression

_LONG = 60  # steps; a mean and a line then cost a member a thirtieth of its rows
_LAGS = 2  # the second tells persistence that is measured with noise from an offset
_MOST_GRID_VALUES = 1 << 23


def stand_alone(lengths: tuple[int, ...]) -> bool:
    """Whether each member gets its own fit.

    Such a fit biases correlations by about 1 / steps. That is below their standard error as long as there
    are fewer members than steps.
    """
    return len(lengths) == 1 or float(np.median(lengths)) >= max(_LONG, len(lengths))


def member_means(values: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Each row's member's mean, for members that lie end to end."""
    present, starts = ~np.isnan(values), np.cumsum(lengths) - lengths
    counts = np.add.reduceat(present, starts, dtype=np.int64)
    return np.repeat(
        np.add.reduceat(np.where(present, values, 0), starts) / np.maximum(counts, 1), lengths, 0
    )


def ensemble_mean(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """By step from the first position to the last; a single row if the members lie very far apart."""
    steps = positions - positions.min()
    if (steps.max() + 1) * values.shape[1] > max(_MOST_GRID_VALUES, values.size):
        steps = np.zeros_like(steps)
    sums, counts = (
        np.column_stack([np.bincount(steps, column) for column in array.T])
        for array in (np.nan_to_num(values), ~np.isnan(values))
    )
    return sums / np.where(counts, counts, np.nan)


def have_offsets(values: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """By variable: whether members have levels of their own, beyond what persistence gives them.

    It is the F test for an intercept per member in an autoregression, with a bar that allows for the bias
    of that regression on short members (Nickell 1981).
    """
    age = np.arange(len(values)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    lags = _LAGS if np.median(lengths) > 4 * _LAGS else 1
    return np.array([_has_offsets(column, age, lengths, lags) for column in values.T])


def _has_offsets(column: np.ndarray, age: np.ndarray, lengths: np.ndarray, lags: int) -> bool:
    rows = np.column_stack([np.roll(column, lag) for lag in range(lags + 1)])
    usable = (age >= lags) & ~np.isnan(rows).any(axis=1)
    counts = np.bincount(np.repeat(np.arange(len(lengths)), lengths)[usable])
    rows, counts = rows[usable], counts[counts > 0]
    members, df_resid = len(counts), len(rows) - len(counts) - lags
    if members < 2 or df_resid < 1:
        return False
    pooled, within = (
        Regression.of_rows(centred[:, 1:], centred[:, :1])
        for centred in (rows - rows.mean(0), rows - member_means(rows, counts))
    )
    if not within.residual[0] > 0:
        return bool(pooled.residual[0] > 0)
    f = (pooled.residual[0] / within.residual[0] - 1) * df_resid / (members - 1)
    steps, slope = len(rows) / members, within.coefficients.sum()
    slope = min(slope + lags * (1 + slope) / steps, 1 - 1e-6)
    # By chance F is 1 for white noise, and rises with persistence to about 3 for a random walk.
    expected = 1 + min(lags * (1 + slope) / (1 - slope) / steps, 2)
    return bool(f > expected * (1 + 3 * (2 / (members - 1)) ** 0.5))
