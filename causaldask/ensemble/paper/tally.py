"""The running count of one learner's ballots over partitions."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from causaldask.ensemble.ballot import Ballot, Total
from causaldask.ensemble.findings import as_votes, at_lag, directed


@dataclass(frozen=True)
class Tally:
    """Votes, strengths and errors by partition; the evidence per lag summed over partitions."""

    partitions: np.ndarray
    votes: np.ndarray
    strengths: np.ndarray
    errors: np.ndarray
    reasons: dict[int, str]
    links: Total
    strength: Total
    log_p: Total
    pair_log_p: Total

    @classmethod
    def of(cls, partition: int, ballot: Ballot) -> Tally:
        in_favour = directed(ballot.links).max(axis=2)
        strongest = np.argmax(np.nan_to_num(np.abs(ballot.strength), nan=-1) + 3 * ballot.links, axis=2)
        return cls(
            partitions=np.array([partition]),
            votes=as_votes(in_favour, ballot.tested)[None],
            strengths=at_lag(ballot.strength, strongest).astype(np.float32)[None],
            errors=np.array([ballot.error]),
            reasons={partition: ballot.reason} if ballot.reason else {},
            links=Total.of(np.where(ballot.tested[..., None], ballot.links, np.nan)),
            strength=Total.of(ballot.strength),
            log_p=Total.of(_negative_log(ballot.p_value)),
            pair_log_p=Total.of(_negative_log(ballot.pair_p_value)),
        )

    def __add__(self, other: Tally) -> Tally:
        order = np.argsort(np.concatenate([self.partitions, other.partitions]), kind="stable")
        stacked = {
            name: np.concatenate([getattr(self, name), getattr(other, name)])[order]
            for name in ("partitions", "votes", "strengths", "errors")
        }
        return Tally(
            **stacked,
            reasons=self.reasons | other.reasons,
            links=self.links + other.links,
            strength=self.strength + other.strength,
            log_p=self.log_p + other.log_p,
            pair_log_p=self.pair_log_p + other.pair_log_p,
        )


def _negative_log(p_value: np.ndarray) -> np.ndarray:
    """What Fisher's method adds up."""
    return -np.log(np.maximum(p_value, np.finfo(float).tiny))
