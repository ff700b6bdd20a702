"""Even out a cycle in the variance.

Two series that are stormy in the same season, or the same hours, seem to drive each other's spread, and
tests of their means reject too often.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from causaldask.preprocessing.baseline import Baseline
from causaldask.preprocessing.terms import Terms

_CALMEST = 0.2  # of the mean spread: a season with less, such as sunshine by night, is not blown up further


def magnitudes(anomalies: np.ndarray) -> np.ndarray:
    """Absolute values follow the spread as squares do, and heed the tails less."""
    return np.abs(anomalies)


def fit_spread(anomalies: np.ndarray, start: int, cycles: Terms, evened: np.ndarray) -> Baseline:
    """Each variable's spread through the cycle, with a root mean square of 1."""
    fitted = Baseline.fit(magnitudes(anomalies), start, replace(cycles, drifting=np.zeros(0)))
    coefficients = fitted.coefficients * (evened & (fitted.coefficients[0] > 0))
    coefficients[0] += coefficients[0] == 0
    size = np.sqrt(coefficients[0] ** 2 + (coefficients[1:] ** 2).sum(0) / 2)
    return replace(fitted, coefficients=coefficients / size)


def floored(spread: np.ndarray) -> np.ndarray:
    return np.maximum(spread, _CALMEST, out=spread)


def fakes_links(spread: Baseline, rows: int) -> bool:
    """Whether the two strongest cycles would correlate two series' squares by two standard errors.

    If the variances vary by a and b of their means, that correlation is at most ab / 2.
    """
    swings = np.sort(2 * np.sqrt((spread.coefficients[1:] ** 2).sum(0) / 2))
    return len(swings) > 1 and bool(swings[-1] * swings[-2] / 2 > 2 / np.sqrt(rows))
