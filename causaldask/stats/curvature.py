"""A quick look for dependence that a linear model misses."""

from __future__ import annotations

import numpy as np

GLANCE = 4096
PLAIN = 40  # a chi-square on one degree of freedom that chance does not reach


def is_curved(values: np.ndarray, max_lag: int) -> bool:
    """Whether the errors of a VAR depend on the size of some lagged value."""
    size, steps = values.shape[1], np.arange(max_lag, len(values))[:: len(values) // GLANCE + 1]
    rows = np.hstack([values[steps - lag] for lag in range(max_lag + 1)])
    rows = rows[~np.isnan(rows).any(axis=1)]
    if len(rows) < 5 * rows.shape[1]:
        return False
    rows -= rows.mean(axis=0)
    rows /= np.maximum(rows.std(axis=0), 1e-300)
    past = rows[:, size:]
    both = np.hstack([rows[:, :size], 1 / (1 + past**2)])
    both -= both.mean(axis=0)
    both -= past @ np.linalg.solve(past.T @ past + 1e-9 * np.eye(past.shape[1]), past.T @ both)
    errors, bumps = both[:, :size], both[:, size:]
    return bool(((bumps.T @ errors) ** 2 > PLAIN * (bumps**2).T @ errors**2 + 1e-6).any())
