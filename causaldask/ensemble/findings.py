"""What a vote comes to, before it is labelled."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

YES, NO, ABSTAINS = 1, 0, -1


@dataclass(frozen=True)
class Estimates:
    """Evidence by (cause, effect), or by (cause, effect, lag). NaN where there is none.

    low, high: the confidence interval of `strength`.
    votes: the number of learners in favour. stability: the share of partitions in favour.
    """

    kept: np.ndarray
    strength: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p_value: np.ndarray
    votes: np.ndarray
    stability: np.ndarray


class Kind(IntEnum):
    """What sort of effect an edge is. Saved results hold these numbers."""

    LINEAR = 0
    CURVE = 1
    INTERACTION = 2
    VARYING = 3
    SPREAD = 4
    VARIANCE = 5


class Reason(IntEnum):
    """Why a pair is not an edge. Saved results hold these numbers."""

    KEPT = 0
    NOT_SIGNIFICANT = 1
    OUTVOTED = 2
    HIDDEN_DRIVER = 3
    MEASUREMENT_ERROR = 4
    PASSING_EPISODE = 5
    DIRECTION_UNKNOWN = 6
    POINTS_THE_OTHER_WAY = 7
    RULED_OUT = 8
    UNTESTED = 9
    SHADOW = 10


@dataclass(frozen=True)
class Details:
    """What the default method adds to a graph. All is by (cause, effect) unless stated.

    kind, reason: the numbers of a Kind and of a Reason.
    signed: the sign of the strength says which way the effect goes.
    direction: the probability that the arrow points the right way; NaN where there is no link.
    frequency: the share of bootstrap replicates that keep the edge; NaN without them.
    when: for the edges that hold only at times, or change sign: when, in words.
    driver_strength, driver_lag: by (hidden driver, variable); NaN and 0 where it has no effect.
    say: by (learner, effect), the learner's weight in the vote on that effect's causes.
    detectable: by effect, the partial correlation that would have been found four times in five.
    """

    kind: np.ndarray
    reason: np.ndarray
    direction: np.ndarray
    frequency: np.ndarray
    when: dict[tuple[int, int], str]
    driver_strength: np.ndarray
    driver_lag: np.ndarray
    say: np.ndarray
    detectable: np.ndarray
    signed: np.ndarray


@dataclass(frozen=True)
class Findings:
    """The graph and the votes behind it.

    lag, score, nonlinear, undirected: by (cause, effect).
    verdicts: YES, NO or ABSTAINS by (learner, cause, effect).
    ballots, ballot_strengths: by (learner, partition, cause, effect).
    errors, weights: by (learner, partition).

    Among very many variables, an array by pair is only made when it is sliced.
    """

    edges: Estimates
    links: Estimates
    lag: np.ndarray
    score: np.ndarray
    nonlinear: np.ndarray
    undirected: np.ndarray
    verdicts: np.ndarray
    ballots: np.ndarray
    ballot_strengths: np.ndarray
    errors: np.ndarray
    weights: np.ndarray
    details: Details | None = None


def as_votes(in_favour: np.ndarray, tested: np.ndarray) -> np.ndarray:
    return np.where(tested, in_favour, ABSTAINS).astype(np.int8)


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """NaN where `whole` is zero."""
    return np.divide(part, whole, out=np.full(np.broadcast(part, whole).shape, np.nan), where=whole != 0)


def mean_of_known(values: np.ndarray) -> np.ndarray:
    """Along the first axis, of the numbers that there are."""
    return ratio(np.nansum(values, axis=0), (~np.isnan(values)).sum(axis=0))


def share_in_favour(votes: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Among the voters along the first axis that did not abstain."""
    if weights is None:
        return ratio((votes == YES).sum(axis=0), (votes != ABSTAINS).sum(axis=0))
    in_favour, voting = (
        np.einsum("v,v...->...", weights, mask) for mask in (votes == YES, votes != ABSTAINS)
    )
    # Rounded, so that a tie is a tie however its weights were summed.
    return ratio(in_favour, voting).round(12)


def at_lag(by_lag: np.ndarray, lag: np.ndarray) -> np.ndarray:
    return np.take_along_axis(by_lag, lag[..., None], axis=-1)[..., 0]


def directed(links: np.ndarray) -> np.ndarray:
    """Without the same-step links that are marked both ways."""
    links = links.copy()
    links[..., 0] &= ~links[..., 0].T
    return links
