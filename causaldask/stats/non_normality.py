"""Which of two correlated, standardised variables is the cause, from their shapes (Hyvärinen and
Smith 2013).
"""

from __future__ import annotations

import numpy as np


def standardised(values: np.ndarray) -> np.ndarray:
    values = values - values.mean(dtype=float)
    return values / (values.std() or 1)


def _log_cosh(z: np.ndarray) -> np.ndarray:
    size = np.abs(z)
    return size + np.log((1 + np.exp(-2 * size)) / 2)


def negentropy(z: np.ndarray) -> float:
    """Hyvärinen's (1998) approximation: one term for the tails and one for the skew."""
    return float(
        79.047 * (_log_cosh(z).mean() - 0.37457) ** 2 + 7.4129 * np.mean(z * np.exp(-z * z / 2)) ** 2
    )


def skewness(z: np.ndarray) -> float:
    """As a z-score, were the values normal and independent."""
    return float(np.mean(z * z * z) * np.sqrt(len(z) / 6))


def entropy_log_odds(one: np.ndarray, other: np.ndarray) -> float:
    """Of one -> other: the true order has the less normal errors."""
    slope = np.mean(one * other)
    after_one, after_other = standardised(other - slope * one), standardised(one - slope * other)
    return len(one) * (negentropy(one) + negentropy(after_one) - negentropy(other) - negentropy(after_other))


def skew_statistic(one: np.ndarray, other: np.ndarray) -> float:
    """A z-score of one -> other, if both are skewed to the right: the cause's high values carry over best."""
    differences = np.sign(one @ other) * (_log_cosh(one.clip(0)) * other - one * _log_cosh(other.clip(0)))
    return float(differences.mean() * np.sqrt(len(one)) / (differences.std() or 1))
