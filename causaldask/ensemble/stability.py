"""What the partitions say of a link: whether it holds throughout, in part, or only in a passing episode."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from causaldask.ensemble.findings import as_votes, ratio

FEWEST_PARTITIONS = 5
EPISODE_SHARE = 0.2
STANDS_APART = 3.5  # z-scores between an episode and the rest of the record
SHOWS = 2.5  # a z-score that shows an effect on its own


@dataclass(frozen=True)
class Stability:
    """`ballots` by (partition, cause, effect); the rest by pair."""

    ballots: np.ndarray
    episodic: np.ndarray
    partial: np.ndarray
    weighted_z: np.ndarray

    @classmethod
    def of(cls, z_scores: np.ndarray, weights: np.ndarray, established: np.ndarray) -> Stability:
        """From each partition's z-score along the whole-series effect, NaN where it abstains.

        A partition is in favour if it shows the effect alone or, for a link that the whole series has
        `established`, if its estimate is nearer to the typical one than to zero.
        """
        voting, shape = ~np.isnan(z_scores), z_scores.shape[1:]
        pairs = voting.any(axis=0)
        z, known = np.nan_to_num(z_scores[:, pairs]), voting[:, pairs]
        count = known.sum(axis=0)
        favour = known & (
            z > np.where(established[pairs], np.clip(z.sum(axis=0) / count / 2, 0, SHOWS), SHOWS)
        )

        strongest = np.argsort(np.argsort(np.where(known, -z, np.inf), axis=0), axis=0)
        top = strongest < np.maximum(np.rint(count * EPISODE_SHARE), 1)
        episode, rest = _mean(z, top), _mean(z, known & ~top)
        episodic = (episode - rest > STANDS_APART) & (rest * np.sqrt((known & ~top).sum(axis=0)) < 3)
        held, lapsed = _mean(z, favour), _mean(z, known & ~favour)
        partial = (held - lapsed > STANDS_APART + 0.5) & (lapsed < 1) & (favour.sum(axis=0) <= 0.8 * count)
        weighted = ratio(weights @ z, np.sqrt(weights**2 @ known))

        def by_pair(values: np.ndarray, elsewhere: float) -> np.ndarray:
            spread = np.full((*values.shape[:-1], *shape), elsewhere, values.dtype)
            spread[..., pairs] = values
            return spread

        enough = count >= FEWEST_PARTITIONS
        return cls(
            as_votes(by_pair(favour, False), voting),
            by_pair(episodic & enough, False),
            by_pair(partial & (count > 1), False),
            by_pair(weighted, np.nan),
        )

    def vetoes(self, alpha: float) -> np.ndarray:
        """A link must show within the partitions, as they are weighted, and not only between them."""
        return self.episodic | (self.weighted_z < -ndtri(alpha))


def _mean(values: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    return ratio((values * chosen).sum(axis=0), chosen.sum(axis=0))
