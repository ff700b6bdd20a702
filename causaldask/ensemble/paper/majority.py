"""The majority over partitions, and then over learners.

A vote carries when more than the threshold of the voters that did not abstain are in favour: a tie is a no.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from causaldask.ensemble.findings import (
    YES,
    Estimates,
    Findings,
    as_votes,
    at_lag,
    directed,
    mean_of_known,
    ratio,
    share_in_favour,
)
from causaldask.ensemble.paper.tally import Tally
from causaldask.ensemble.weights import weigh


@dataclass(frozen=True)
class Rule:
    """`threshold` is for the vote over partitions. Learners always vote by simple majority."""

    order: str = "data-first"
    heuristic: str = "equal"
    threshold: float = 0.5


@dataclass(frozen=True)
class Verdict:
    """One learner's conclusion from all partitions."""

    tally: Tally
    weights: np.ndarray
    share: np.ndarray
    link_share: np.ndarray
    strength: np.ndarray
    p_value: np.ndarray
    pair_p_value: np.ndarray


def vote_over_partitions(rule: Rule, tally: Tally) -> Verdict:
    weights = weigh(tally.errors, rule.heuristic)
    return Verdict(
        tally=tally,
        weights=weights,
        share=share_in_favour(tally.votes, weights),
        link_share=ratio(tally.links.sum, tally.links.count),
        strength=ratio(tally.strength.sum, tally.strength.count),
        p_value=tally.log_p.fisher(),
        pair_p_value=tally.pair_log_p.fisher(),
    )


def vote_over_learners(
    rule: Rule,
    possible: np.ndarray,
    required: np.ndarray,
    required_at: np.ndarray,
    verdicts: Sequence[Verdict],
) -> Findings:
    """Only `possible` (cause, effect) pairs can be kept, and `required` ones are, whatever the vote:
    at the lags in `required_at`, if it names any."""
    ballots = np.stack([verdict.tally.votes for verdict in verdicts])
    weights = np.stack([verdict.weights for verdict in verdicts])
    shares = np.stack([verdict.share for verdict in verdicts])
    votes = _carried(shares, rule.threshold)
    by_partition = share_in_favour(_carried(share_in_favour(ballots), 0.5), weights.mean(axis=0))
    if rule.order == "data-first":
        kept, stability = (
            share_in_favour(votes) > 0.5,
            mean_of_known(np.where(_backers(votes), shares, np.nan)),
        )
    else:
        kept, stability = _carried(by_partition, rule.threshold) == YES, by_partition
    kept = (kept & possible) | required

    link_shares = np.stack([verdict.link_share for verdict in verdicts])
    link_votes, link_stability = _carried(link_shares, rule.threshold), mean_of_known(link_shares)
    marked = share_in_favour(link_votes) > 0.5
    strength = _pooled_strength(np.stack([verdict.strength for verdict in verdicts]), link_votes)
    links = directed(marked) & kept[..., None]
    named = min(required_at.shape[2], links.shape[2])
    links[..., :named] |= required_at[..., :named]
    lag = _leading_lag(links, link_stability, strength)
    links |= kept[..., None] & (np.arange(links.shape[2]) == lag[..., None])
    cross = ~np.eye(len(kept), dtype=bool)

    link_p = _median(np.stack([verdict.p_value for verdict in verdicts]))
    pair_p = _median(np.stack([verdict.pair_p_value for verdict in verdicts]))
    return Findings(
        edges=_estimates(kept & cross, at_lag(strength, lag), pair_p, votes, stability),
        links=_estimates(links, strength, link_p, link_votes, link_stability),
        lag=lag,
        score=np.where(cross, np.nan_to_num(np.abs(at_lag(strength, lag))) + mean_of_known(shares), np.nan)
        / 2,
        nonlinear=np.zeros_like(kept),
        undirected=marked[..., 0] & marked[..., 0].T & cross,
        verdicts=votes,
        ballots=ballots,
        ballot_strengths=np.stack([verdict.tally.strengths for verdict in verdicts]),
        errors=np.stack([verdict.tally.errors for verdict in verdicts]),
        weights=weights,
    )


def _carried(share: np.ndarray, threshold: float) -> np.ndarray:
    """Both sides are rounded, so that two of three ties with a threshold of 2 / 3."""
    return as_votes(share.round(12) > np.round(threshold, 12), ~np.isnan(share))


def _backers(votes: np.ndarray) -> np.ndarray:
    """The learners in favour or, where there are none, all of them."""
    return (votes == YES) | ~(votes == YES).any(axis=0)


def _pooled_strength(strengths: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """The median size among the backers. The sign is negative if any is, for some learners have no sign."""
    backing = np.where(_backers(votes), strengths, np.nan)
    against = np.where(backing < 0, -backing, 0).max(axis=0)
    size = _median(np.abs(backing))
    return np.where(against > size / 2, -size, size)


def _leading_lag(links: np.ndarray, support: np.ndarray, strength: np.ndarray) -> np.ndarray:
    """The strongest lag that carried its own vote or, failing that, the lag with the most support."""
    size = np.nan_to_num(np.abs(strength))
    rank = np.where(links, 2 + size, np.nan_to_num(support, nan=-1) + 1e-6 * size)
    rank[..., 0] -= 1e-3
    return np.argmax(rank, axis=2)


def _estimates(
    kept: np.ndarray, strength: np.ndarray, p_value: np.ndarray, votes: np.ndarray, stability: np.ndarray
) -> Estimates:
    no_interval = np.full(kept.shape, np.nan)
    return Estimates(kept, strength, no_interval, no_interval, p_value, (votes == YES).sum(axis=0), stability)


def _median(values: np.ndarray) -> np.ndarray:
    if len(values) == 1:
        return values[0]
    ordered, known = np.sort(values, axis=0), (~np.isnan(values)).sum(axis=0, keepdims=True)
    middle = np.concatenate([np.maximum(known - 1, 0) // 2, known // 2])
    return np.take_along_axis(ordered, middle, axis=0).mean(axis=0)
