"""The rule that combines the learners.

A pair's p-value is the weighted harmonic mean of theirs (Wilson 2019), provided that learners with more than
half of the weight find the link at `alpha`. Benjamini and Hochberg's rule then holds the false discovery
rate.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.pairs import Pairs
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


def combine(p_values: np.ndarray, log_weights: np.ndarray, alpha: float, variables: int) -> Combined:
    """From arrays by (learner, pair)."""
    abstains = np.isnan(p_values)
    weights, each = (
        shares(np.where(abstains, -np.inf, log_weights)),
        np.where(abstains, 1, p_values).clip(1e-300),
    )
    mean = 1 / np.where(weights.any(axis=0), (weights / each).sum(axis=0), np.nan)
    seconded = (weights * (each <= alpha)).sum(axis=0) > 0.5 + 1e-9
    dissent = np.where((each > alpha) & (weights > 0), each, 1).min(axis=0)
    p_value = np.minimum(np.where(seconded, mean, np.maximum(mean, dissent)), 1)
    return Combined(p_value, ~seconded & (each.min(axis=0) <= alpha / variables))


def adjust_together(
    pairs: Pairs, directed: np.ndarray, same_step: np.ndarray, unlisted: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """One false discovery rate over the ordered pairs, the same-step pairs and the `unlisted` tests."""
    once = np.where(pairs.cause <= pairs.effect, same_step, np.nan)
    directed, same_step = adjusted(np.stack([directed, once]), unlisted)
    return directed, np.fmin(same_step, same_step[pairs.reverse])
