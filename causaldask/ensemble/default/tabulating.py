"""Lay a decision out as the arrays of a result."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from causaldask.ensemble.default.decision import Decision, LinkFamily
from causaldask.ensemble.default.details import details_of
from causaldask.ensemble.default.links import by_lag, claims_of
from causaldask.ensemble.default.ranking import scores
from causaldask.ensemble.default.spreading import Layout, among_all
from causaldask.ensemble.default.stability import ballots_of
from causaldask.ensemble.default.vote import Electorate
from causaldask.ensemble.findings import (
    ABSTAINS,
    NO,
    YES,
    Details,
    Estimates,
    Findings,
    Kind,
    Reason,
    as_votes,
    at_lag,
    share_in_favour,
)
from causaldask.learners.pooled.pairs import Pair


def tabulate(electorate: Electorate, decision: Decision, when: dict[Pair, tuple[str, bool]]) -> Findings:
    """By listed pair. `when` says of some edges when they hold, and whether they keep one sign."""
    within = decision.same_step.kept & ~decision.directed.kept
    claims = claims_of(electorate, decision)
    verdicts = _verdicts(electorate, decision, within)
    votes = (verdicts == YES).sum(axis=0, dtype=np.int16)
    ballots, strengths, stability = _ballots(electorate, decision, within)
    links, lag = by_lag(electorate, decision, claims, votes, stability)
    by_same_step = (lag == 0) & decision.same_step.kept & ~(decision.directed.kept & ~decision.oriented)
    edges = Estimates(
        decision.edges,
        at_lag(links.strength, lag),
        at_lag(links.low, lag),
        at_lag(links.high, lag),
        np.where(by_same_step, decision.same_step.p_value, decision.directed.p_value),
        votes,
        stability,
    )
    details = details_of(electorate, decision, claims, when)
    return Findings(
        edges,
        links,
        lag,
        np.where(electorate.tested, scores(electorate, decision), np.nan).astype(np.float32),
        np.isin(details.kind, (Kind.CURVE, Kind.INTERACTION, Kind.VARYING, Kind.VARIANCE)),
        decision.undirected,
        verdicts,
        ballots,
        strengths,
        decision.errors,
        decision.weights,
        details,
    )


def by_cause_and_effect(
    listed: Findings, electorate: Electorate, used: np.ndarray, size: int, frequency: np.ndarray | None
) -> Findings:
    """Among all `size` variables of the input, of which the vote `used` some. `frequency` is among those."""
    reason = np.where(electorate.testable, np.int8(Reason.NOT_SIGNIFICANT), np.int8(Reason.UNTESTED))
    reason[~electorate.record.assumptions.possible] = Reason.RULED_OUT
    reason = among_all(reason, used, size, Reason.UNTESTED)
    layout = Layout(used, tuple(used[end] for end in electorate.pairs.at), reason == Reason.NOT_SIGNIFICANT)
    spread, details = layout.by_pair, listed.details
    assert details is not None
    reason[layout.at] = details.reason

    def estimates(own: Estimates) -> Estimates:
        return Estimates(
            **{
                name: spread(v, nothing_found=1 if name == "p_value" else None)
                for name, v in vars(own).items()
            }
        )

    return replace(
        listed,
        edges=estimates(listed.edges),
        links=estimates(listed.links),
        lag=spread(listed.lag),
        score=spread(listed.score, nothing_found=0),
        nonlinear=spread(listed.nonlinear),
        undirected=spread(listed.undirected),
        verdicts=spread(
            listed.verdicts, 1, ABSTAINS, [NO if len(o.covered) else ABSTAINS for o in electorate.opinions]
        ),
        ballots=spread(listed.ballots, 2, ABSTAINS),
        ballot_strengths=spread(listed.ballot_strengths, 2),
        details=Details(
            kind=spread(details.kind),
            reason=reason,
            direction=spread(details.direction),
            frequency=spread(details.frequency) if frequency is None else _frequencies(layout, frequency),
            when={
                (int(used[cause]), int(used[effect])): text for (cause, effect), text in details.when.items()
            },
            driver_strength=layout.by_variable(details.driver_strength),
            driver_lag=layout.by_variable(details.driver_lag, 0),
            say=layout.by_variable(details.say, 0),
            detectable=layout.by_variable(details.detectable),
            signed=spread(details.signed, nothing_found=True),
        ),
    )


def _frequencies(layout: Layout, frequency: np.ndarray) -> np.ndarray:
    wide = np.full(layout.tested.shape, np.nan)
    wide[np.ix_(layout.used, layout.used)] = frequency
    return wide


def _verdicts(electorate: Electorate, decision: Decision, within: np.ndarray) -> np.ndarray:
    """A learner is in favour of what its own test finds: at alpha for an edge, else at the search's level."""
    assumptions = electorate.record.assumptions
    p_values = np.where(within & decision.edges, electorate.same_step_p_values, electorate.directed_p_values)
    level = np.where(decision.edges, assumptions.alpha, min(assumptions.level, assumptions.alpha) / 10)
    return as_votes(p_values <= level, ~np.isnan(p_values))


def _ballots(
    electorate: Electorate, decision: Decision, within: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Votes and strengths by (learner, period, pair), and each pair's share of periods in favour."""
    shape = (*decision.weights.shape, len(within))
    ballots, strengths = np.full(shape, ABSTAINS, np.int8), np.full(shape, np.nan, np.float32)
    stability, signs = np.full(len(within), np.nan, np.float32), np.sign(electorate.correlation)
    strongest = {
        (cause, audit.target): max((link.strength for link in audited.links.values()), key=abs)
        for audit in electorate.audits.values()
        for cause, audited in audit.causes.items()
    }
    at = electorate.pairs.places(strongest)
    signs[at] = np.where(within[at], signs[at], np.sign(list(strongest.values())))
    for family, shown in ((decision.directed, ~within), (decision.same_step, within)):
        chosen = shown[family.polled]
        at = family.polled[chosen]
        ballots[..., at] = ballots_of(family.t_values[..., chosen], family.significant[at])
        strengths[..., at] = family.strengths[..., chosen] * signs[at]
        stability[at] = _share_of_periods(family, chosen, decision.weights.mean(axis=0))
    return ballots, strengths, stability


def _share_of_periods(family: LinkFamily, chosen: np.ndarray, weights: np.ndarray) -> np.ndarray:
    votes = ballots_of(family.typical[:, chosen], family.significant[family.polled[chosen]])
    return share_in_favour(votes, weights)
