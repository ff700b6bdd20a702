"""What the partitions say of a link: whether it holds throughout, in part, or only in a passing episode."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from causaldask.ensemble.findings import as_votes, ratio
from causaldask.learners.pooled.constants import EPISODE_SHARE, SHOWS, STANDS_APART


def ballots_of(t_values: np.ndarray, established: np.ndarray) -> np.ndarray:
    """From (..., period, link) t-values along the whole series' effect, NaN where a period abstains.

    A period is in favour if it shows the effect alone or, for a link that the whole series has `established`,
    if its estimate is nearer to the typical one than to zero.
    """
    known, t_values = ~np.isnan(t_values), np.nan_to_num(t_values)
    typical = t_values.sum(axis=-2, keepdims=True) / known.sum(axis=-2, keepdims=True).clip(1)
    return as_votes(t_values > np.where(established, np.clip(typical / 2, 0, SHOWS), SHOWS), known)


@dataclass(frozen=True)
class Stability:
    """By link. `held` is by (period, link)."""

    held: np.ndarray
    episodic: np.ndarray
    partial: np.ndarray

    @classmethod
    def of(cls, t_values: np.ndarray, weights: np.ndarray, alpha: float) -> Stability:
        """A link that shows only between the periods, as they are weighted, counts as an episode too."""
        known, t = ~np.isnan(t_values), np.nan_to_num(t_values)
        count, held = known.sum(axis=0), ballots_of(t_values, np.array(True)) > 0
        rank = np.argsort(np.argsort(np.where(known, -t, np.inf), axis=0), axis=0)
        top = rank < np.maximum(np.rint(count * EPISODE_SHARE), 1)
        episode, rest = _mean(t, top), _mean(t, known & ~top)
        episodic = (episode - rest > STANDS_APART) & (
            rest * np.sqrt((known & ~top).sum(axis=0)) < STANDS_APART
        )
        within = ratio(weights @ t, np.sqrt(weights**2 @ known))
        lapsed = _mean(t, known & ~held)
        partial = (
            (_mean(t, held) - lapsed > STANDS_APART)
            & (lapsed < 1)
            & (held.sum(axis=0) <= (1 - EPISODE_SHARE) * count)
        )
        return cls(
            held, (episodic & (count * EPISODE_SHARE >= 1)) | (within < -ndtri(alpha)), partial & (count > 1)
        )


def _mean(values: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    return ratio((values * chosen).sum(axis=0), chosen.sum(axis=0))
