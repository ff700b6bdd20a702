"""The rule that combines the learners.

A pair's p-value is the weighted harmonic mean of theirs (Wilson 2019), provided that learners with more than
half of the weight find the link at `alpha`. Benjamini and Hochberg's rule then holds the false discovery
rate.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from causaldask.learners.pooled import constants
from causaldask.stats.fdr import adjusted


class Combined(NamedTuple):
    """By pair; NaN where every learner abstains.

    `outvoted`: one learner proved it, and the majority would not.
    """

    p_value: np.ndarray
    outvoted: np.ndarray


def shares(log_weights: np.ndarray) -> np.ndarray:
    """Weights that sum to one along the first axis, or are all zero."""
    weights = np.exp(log_weights - log_weights.max(axis=0).clip(-1e300))
    weights *= weights >= constants.OCCAMS_WINDOW
    return weights / weights.sum(axis=0).clip(1)


def combine(p_values: Sequence[np.ndarray], log_weights: Sequence[np.ndarray], alpha: float) -> Combined:
    """Each learner has p-values by pair, and log-weights that broadcast to them."""
    combined = Combined(np.empty(p_values[0].shape), np.empty(p_values[0].shape, bool))
    log_weights = [np.broadcast_to(own, p_values[0].shape) for own in log_weights]
    for rows in (slice(start, start + 64) for start in range(0, len(p_values[0]), 64)):
        each = np.stack([own[rows] for own in p_values])
        weights = shares(np.where(np.isnan(each), -np.inf, np.stack([own[rows] for own in log_weights])))
        each = np.nan_to_num(each, nan=1).clip(1e-300)
        mean = 1 / np.where(weights.any(axis=0), (weights / each).sum(axis=0), np.nan)
        seconded = (weights * (each <= alpha)).sum(axis=0) > 0.5 + 1e-9
        dissent = np.where((each > alpha) & (weights > 0), each, 1).min(axis=0)
        combined.p_value[rows] = np.minimum(np.where(seconded, mean, np.maximum(mean, dissent)), 1)
        combined.outvoted[rows] = ~seconded & (each.min(axis=0) <= alpha / len(p_values[0]))
    return combined


def adjust_together(directed: np.ndarray, same_step: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One false discovery rate over the ordered pairs and the same-step pairs."""
    upper = np.triu(np.ones(directed.shape, bool))
    directed, same_step = adjusted(np.stack([directed, np.where(upper, same_step, np.nan)]))
    return directed, np.fmin(same_step, same_step.T)
