"""The default method's vote. The whole series supplies the evidence; voters and partitions can veto.

A lagged link needs the lead voter's test to pass at the false discovery rate, every other voter's to pass
at the plain level, and to hold outside any one episode.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from causaldask.ensemble.findings import ABSTAINS, YES, Estimates, Findings, as_votes, at_lag, share_in_favour
from causaldask.ensemble.lagged import Lagged, LaggedTests
from causaldask.ensemble.panel import Panel
from causaldask.ensemble.within_step import VOTER, WithinStep, same_step_p_values
from causaldask.stats.fdr import adjusted

# The first link must clear a higher bar, so that unrelated series stay under alpha with room to spare.
FIRST_LINK = 1.6


@dataclass(frozen=True)
class Consensus:
    """The findings, and by pair what the diagnostics need."""

    findings: Findings
    episodic: np.ndarray
    partial: np.ndarray
    significant: np.ndarray


def decide(panel: Panel) -> Consensus:
    tests = LaggedTests.of(panel)
    lagged_p, same_p = _adjust_together(tests.by_pair, same_step_p_values(panel))
    lagged = Lagged.of(panel, tests, lagged_p)
    same = WithinStep.of(panel, same_p, lagged.significant)
    links, led = _links(panel, lagged, same, same_p), lagged.stability[panel.lead]
    kept = (lagged.kept | same.oriented | panel.prior.required) & panel.cross
    within = (same.oriented | same.undirected) & ~lagged.kept

    strongest = np.argmax(np.nan_to_num(np.abs(links.strength)) + 2 * links.kept, axis=2)
    lag = np.where(links.kept.any(axis=2), strongest, lagged.leading)
    verdicts = np.stack([_verdict(panel, name, lagged, same) for name in panel.readings])
    edges = Estimates(
        kept=kept,
        strength=at_lag(links.strength, lag),
        low=at_lag(links.low, lag),
        high=at_lag(links.high, lag),
        p_value=np.where(lag == 0, same_p, lagged_p),
        votes=(verdicts == YES).sum(axis=0),
        stability=np.where(
            within, links.stability[..., 0], share_in_favour(led.ballots, panel.weights[panel.lead])
        ),
    )
    same_size = np.abs(same.strength) * np.where(same.oriented, 1, 0.5 * same.undirected)
    size = np.fmax(np.abs(lagged.leading_strength), same_size)
    ballots, strengths = zip(
        *(_ballots(panel, name, lagged, same, within) for name in panel.readings), strict=True
    )
    findings = Findings(
        edges=edges,
        links=links,
        lag=lag,
        score=np.where(panel.tested & panel.cross, kept + size, np.nan) / 2,
        nonlinear=panel.of_fits("nonlinear", False) & lagged.kept,
        undirected=same.undirected,
        verdicts=verdicts,
        ballots=np.stack(ballots),
        ballot_strengths=np.stack(strengths),
        errors=np.stack(list(panel.errors.values())),
        weights=np.stack(list(panel.weights.values())),
    )
    partial = np.where(within, same.stability.partial, led.partial) & kept
    return Consensus(findings, lagged.significant & led.episodic & ~kept, partial, lagged.significant)


def _adjust_together(lagged: np.ndarray, same_step: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One false discovery rate over the ordered pairs and the same-step pairs."""
    upper = np.triu(np.ones(lagged.shape, bool))
    both = adjusted(np.stack([lagged, np.where(upper, same_step, np.nan)]))
    lagged, same_step = np.maximum(both, np.minimum(np.fmin.reduce(both, axis=None) * FIRST_LINK, 1))
    return lagged, np.fmin(same_step, same_step.T)


def _links(panel: Panel, lagged: Lagged, same: WithinStep, same_p: np.ndarray) -> Estimates:
    def by_lag(within_step: np.ndarray, later: np.ndarray) -> np.ndarray:
        later = np.broadcast_to(later, lagged.links.shape)
        return np.concatenate([within_step[..., None], later[..., 1:]], axis=2)

    chosen, strength = panel.of_fits("chosen", False), by_lag(same.strength, lagged.strength)
    share = share_in_favour(lagged.stability[panel.lead].ballots, panel.weights[panel.lead])
    inflation = by_lag(panel.network.coupling.inflation, panel.doubt.sampling[..., None])
    # A 95% interval on Fisher's scale.
    centre = np.arctanh(strength.clip(-1 + 1e-12, 1 - 1e-12))
    reach = 1.96 * np.sqrt(inflation / panel.of_fits("spare", np.nan)[:, None])
    return Estimates(
        kept=by_lag(same.oriented, lagged.links),
        strength=strength,
        low=np.tanh(centre - reach),
        high=np.tanh(centre + reach),
        p_value=by_lag(same_p, lagged.link_p_value),
        votes=by_lag(same.coupled, chosen * np.sum(list(lagged.agrees.values()), axis=0)[..., None]),
        stability=by_lag(
            share_in_favour(same.stability.ballots, same.weights), np.where(chosen, share[..., None], np.nan)
        ),
    )


def _verdict(panel: Panel, voter: str, lagged: Lagged, same: WithinStep) -> np.ndarray:
    """A voter that sees only lagged links abstains on an edge that lies within the step."""
    agrees, tested = lagged.agrees[voter], panel.tested & panel.cross
    if voter == VOTER:
        return as_votes(agrees | same.oriented, tested)
    return as_votes(agrees, tested & (agrees | ~same.oriented))


def _ballots(
    panel: Panel, voter: str, lagged: Lagged, same: WithinStep, within: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A voter's votes and strengths by partition. For the pairs `within` a step, they are on that link."""
    strengths = panel.by_partition(voter, "strength") * np.sign(lagged.leading_strength)
    same_votes, same_strengths = (
        (same.stability.ballots, same.by_partition) if voter == VOTER else (ABSTAINS, np.nan)
    )
    votes = np.where(within, same_votes, lagged.stability[voter].ballots)
    return votes, np.where(within, same_strengths, strengths).astype(np.float32)
