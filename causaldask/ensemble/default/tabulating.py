"""Lay a decision out as the arrays of a result."""

from __future__ import annotations

import numpy as np

from causaldask.ensemble.default.decision import Decision, LinkFamily
from causaldask.ensemble.default.details import details_of
from causaldask.ensemble.default.links import by_lag, claims_of
from causaldask.ensemble.default.ranking import scores
from causaldask.ensemble.default.stability import ballots_of
from causaldask.ensemble.default.vote import Electorate
from causaldask.ensemble.findings import (
    ABSTAINS,
    YES,
    Estimates,
    Findings,
    Kind,
    as_votes,
    at_lag,
    share_in_favour,
)
from causaldask.learners.pooled.opinion import Pair


def tabulate(
    electorate: Electorate,
    decision: Decision,
    when: dict[Pair, tuple[str, bool]],
    frequency: np.ndarray | None,
) -> Findings:
    """`when` says of some edges when they hold, and whether they keep one sign."""
    within = decision.same_step.kept & ~decision.directed.kept
    claims = claims_of(electorate, decision)
    verdicts = _verdicts(electorate, decision, within)
    ballots, strengths, stability = _ballots(electorate, decision, within)
    links, lag = by_lag(electorate, decision, claims, verdicts, stability)
    by_same_step = (lag == 0) & decision.same_step.kept & ~(decision.directed.kept & ~decision.oriented)
    edges = Estimates(
        decision.edges,
        at_lag(links.strength, lag),
        at_lag(links.low, lag),
        at_lag(links.high, lag),
        p_value=np.where(by_same_step, decision.same_step.p_value, decision.directed.p_value),
        votes=(verdicts == YES).sum(axis=0, dtype=np.int16),
        stability=stability,
    )
    details = details_of(electorate, decision, claims, when, frequency)
    tested = electorate.testable & electorate.record.assumptions.possible
    score = np.where(tested, scores(electorate, decision), np.nan).astype(np.float32)
    nonlinear = np.isin(details.kind, (Kind.CURVE, Kind.INTERACTION, Kind.VARYING, Kind.VARIANCE))
    by_period = decision.errors, decision.weights
    return Findings(
        edges,
        links,
        lag,
        score,
        nonlinear,
        decision.undirected,
        verdicts,
        ballots,
        strengths,
        *by_period,
        details,
    )


def _verdicts(electorate: Electorate, decision: Decision, within: np.ndarray) -> np.ndarray:
    """A learner is in favour of what its own test finds: at alpha for a kept link, else at the
    search's level.
    """
    assumptions, verdicts = electorate.record.assumptions, []
    for directed, same_step in zip(electorate.directed_p_values, electorate.same_step_p_values, strict=True):
        p_value = np.where(within & decision.edges, same_step, directed)
        level = np.where(decision.edges, assumptions.alpha, min(assumptions.level, assumptions.alpha) / 10)
        verdicts.append(as_votes(p_value <= level, ~np.isnan(p_value)))
    return np.array(verdicts)


def _ballots(
    electorate: Electorate, decision: Decision, within: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Votes and strengths by (learner, period, cause, effect), and each pair's share of periods in favour."""
    shape = (*decision.weights.shape, *within.shape)
    ballots, strengths = np.full(shape, ABSTAINS, np.int8), np.full(shape, np.nan, np.float32)
    stability, signs = np.full(within.shape, np.nan, np.float32), np.sign(electorate.baseline.correlation)
    for audit in electorate.audits.values():
        for cause, audited in audit.causes.items():
            if not within[cause, audit.target]:
                signs[cause, audit.target] = np.sign(
                    max((link.strength for link in audited.links.values()), key=abs)
                )
    for family, shown in ((decision.directed, ~within), (decision.same_step, within)):
        chosen = shown[tuple(family.pairs.T)]
        pairs = tuple(family.pairs[chosen].T)
        ballots[:, :, *pairs] = ballots_of(family.t_values[..., chosen], family.significant[pairs])
        strengths[:, :, *pairs] = family.strengths[..., chosen] * signs[pairs]
        stability[pairs] = _share_of_periods(family, chosen, decision.weights.mean(axis=0))
    return ballots, strengths, stability


def _share_of_periods(family: LinkFamily, chosen: np.ndarray, weights: np.ndarray) -> np.ndarray:
    votes = ballots_of(family.typical[:, chosen], family.significant[tuple(family.pairs[chosen].T)])
    return share_in_favour(votes, weights)
