"""The default method's vote. The whole series supplies the evidence; voters and partitions can veto.

A lagged link needs the lead voter's test to pass at the false discovery rate, every other voter's to pass
at the plain level, and to hold outside any one episode.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from causaldask.learners.whole.regression import correlation
from causaldask.learners.whole.search import Prior
from causaldask.learners.whole.tables import WHOLE
from causaldask.learners.whole.voters import Network, Reading
from causaldask.statistics.fdr import adjusted
from causaldask.voting.findings import (
    ABSTAINS,
    YES,
    Estimates,
    Findings,
    as_votes,
    at_lag,
    ratio,
    share_in_favour,
)
from causaldask.voting.significance import Doubt, f_test, lagged_p_values, same_step_p_values
from causaldask.voting.stability import Stability
from causaldask.voting.weights import weigh

LEADERS = ("dbn", "granger", "pcmci")
SURE_DIRECTION = 4.0  # log-odds
LIKELY_DIRECTION = 0.5
Readings = Mapping[int, Reading]


@dataclass(frozen=True)
class Consensus:
    """The findings, and by pair what the diagnostics need."""

    findings: Findings
    episodic: np.ndarray
    partial: np.ndarray
    significant: np.ndarray


@dataclass(frozen=True)
class Lagwise:
    """The fits as arrays by (cause, effect, lag), (cause, effect) and effect."""

    chosen: np.ndarray
    strength: np.ndarray
    chi_square: np.ndarray
    freedom: np.ndarray
    weight: np.ndarray
    nonlinear: np.ndarray
    spare: np.ndarray

    @classmethod
    def of(cls, network: Network, size: int) -> Lagwise:
        def stacked(name: str, elsewhere: float) -> np.ndarray:
            example = np.asarray(getattr(next(iter(network.fits.values())), name))
            blank = np.full(example.shape, elsewhere, type(elsewhere))
            rows = [getattr(network.fits[v], name) if v in network.fits else blank for v in range(size)]
            return np.stack(rows, axis=min(example.ndim, 1))

        numbers = (stacked(name, np.nan) for name in ("strength", "chi_square", "freedom", "weight"))
        strength, chi_square, freedom, weight = numbers
        return cls(
            stacked("chosen", False),
            strength,
            chi_square,
            freedom,
            weight,
            stacked("nonlinear", False),
            stacked("spare", np.nan),
        )


def decide(
    network: Network,
    readings: Mapping[str, Readings],
    prior: Prior,
    testable: np.ndarray,
    memory: np.ndarray,
    alpha: float,
    heuristic: str,
) -> Consensus:
    """`readings` has, for each voter, the WHOLE series and every partition. `testable` is by pair."""
    size, coupling = len(memory), network.coupling
    cross, fits, doubt = ~np.eye(size, dtype=bool), Lagwise.of(network, size), Doubt.of(network, memory)
    tested = testable & prior.possible & ~np.isnan(fits.spare)
    lead = next(name for name in LEADERS if name in readings)
    by_partition = {name: [r[p] for p in sorted(r) if p != WHOLE] for name, r in readings.items()}
    errors = np.array([[_mean(reading.error) for reading in parts] for parts in by_partition.values()])
    weights = dict(zip(readings, (weigh(row, heuristic) for row in errors), strict=True))
    stabilities = {
        n: Stability.of(np.stack([r.z_score for r in parts]), weights[n]) for n, parts in by_partition.items()
    }

    link_p = f_test(fits.chi_square / doubt.lagged[..., None], fits.freedom, fits.spare[:, None])
    link_p[..., 0], link_p[~tested] = np.nan, np.nan
    plain = {name: lagged_p_values(reading[WHOLE], doubt) for name, reading in readings.items()}
    # Dividing by the weight of the terms that were chosen pays for the choice.
    unchosen = np.fmin.reduce(link_p, axis=2) * 2 * (link_p.shape[2] - 1)
    lagged_p = np.minimum(np.where(np.isnan(plain[lead]), unchosen, plain[lead] / fits.weight), 1)
    lagged_p[~(tested & cross)] = np.nan
    same = _SameStep.of(network, readings, by_partition, weights, doubt, testable & (tested | tested.T))
    lagged_q, same_q = adjusted(np.stack([lagged_p, np.where(np.triu(cross), same.p_value, np.nan)]))
    same_q = np.fmin(same_q, same_q.T)

    significant = (lagged_q <= alpha) & ~np.isnan(plain[lead])
    agrees = {name: significant if name == lead else (plain[name] <= alpha) & tested for name in readings}
    objections = [(p_values > alpha) for p_values in plain.values()]
    vetoed = stabilities[lead].vetoes(alpha, heuristic != "equal")
    lagged = (significant & ~np.any(objections, axis=0) & ~vetoed) | (prior.required & tested)
    coupled = (same_q <= alpha) & ~same.stability.vetoes(alpha, heuristic != "equal")
    oriented = _oriented(coupled, network, prior)
    undirected = coupled & ~oriented & ~oriented.T

    strength = np.where(tested[..., None], fits.strength, np.nan)
    strength[..., 0] = np.where(np.isnan(same.p_value), np.nan, same.strength)
    link_q = adjusted(link_p)
    link_q[..., 0] = same_q
    size_by_lag = np.nan_to_num(np.abs(strength), nan=-1)
    leading = 1 + np.argmax((size_by_lag + 2 * fits.chosen)[..., 1:], axis=2)
    links = fits.chosen & (link_q <= alpha) & (lagged | ~cross)[..., None]
    links |= lagged[..., None] & (np.arange(links.shape[2]) == leading[..., None])
    links[..., 0] = oriented
    lag = np.where(links.any(axis=2), np.argmax(size_by_lag + 3 * links, axis=2), leading)
    kept, within = (lagged | oriented | prior.required) & cross, oriented & ~lagged

    verdicts = np.stack(
        [as_votes(agrees[name] | (oriented & (name == "pcmci")), tested & cross) for name in readings]
    )
    lagged_ballots = np.stack([stability.ballots for stability in stabilities.values()])
    same_ballots = np.stack(
        [
            same.stability.ballots if n == "pcmci" else np.full_like(same.stability.ballots, ABSTAINS)
            for n in readings
        ]
    )
    lagged_share = share_in_favour(stabilities[lead].ballots, weights[lead])
    same_share = share_in_favour(same.stability.ballots, weights.get("pcmci"))
    link_stability = np.where(fits.chosen, lagged_share[..., None], np.nan)
    link_votes = fits.chosen * np.sum([(p <= alpha) & tested for p in plain.values()], axis=0)[..., None]
    link_stability[..., 0], link_votes[..., 0] = same_share, coupled
    inflation = np.repeat(doubt.sampling[..., None], links.shape[2], axis=2)
    inflation[..., 0] = coupling.inflation
    low, high = _interval(strength, fits.spare[:, None] / inflation)
    signs = np.sign(at_lag(strength, leading))
    lagged_strengths = np.array(
        [[reading.strength * signs for reading in parts] for parts in by_partition.values()]
    )
    same_rank = np.nan_to_num(np.abs(strength[..., 0])) * np.where(oriented, 1, 0.5 * undirected)
    findings = Findings(
        edges=Estimates(
            kept,
            *(at_lag(values, lag) for values in (strength, low, high)),
            p_value=np.where(within, same_q, np.where(oriented, np.fmin(same_q, lagged_q), lagged_q)),
            votes=(verdicts == YES).sum(axis=0),
            stability=np.where(within, same_share, lagged_share),
        ),
        links=Estimates(links, strength, low, high, link_q, link_votes, link_stability),
        lag=lag,
        score=np.where(tested & cross, kept + np.fmax(at_lag(size_by_lag, leading), same_rank), np.nan) / 2,
        nonlinear=fits.nonlinear & lagged,
        undirected=undirected,
        verdicts=verdicts,
        ballots=np.where(within | (undirected & ~lagged), same_ballots, lagged_ballots),
        ballot_strengths=np.where(
            within | (undirected & ~lagged),
            np.where(same_ballots == ABSTAINS, np.nan, same.by_partition),
            lagged_strengths,
        ).astype(np.float32),
        errors=errors,
        weights=np.stack(list(weights.values())),
    )
    partial = np.where(within, same.stability.partial, stabilities[lead].partial) & kept
    return Consensus(findings, significant & stabilities[lead].episodic & ~kept, partial, significant)


@dataclass(frozen=True)
class _SameStep:
    """PCMCI's evidence on same-step pairs. NaN throughout if they were not asked for."""

    p_value: np.ndarray
    strength: np.ndarray
    by_partition: np.ndarray
    stability: Stability

    @classmethod
    def of(
        cls,
        network: Network,
        readings: Mapping[str, Readings],
        by_partition: Mapping[str, list[Reading]],
        weights: Mapping[str, np.ndarray],
        doubt: Doubt,
        tested: np.ndarray,
    ) -> _SameStep:
        voter = "pcmci" if "pcmci" in readings else next(iter(readings))
        whole, plain = readings[voter][WHOLE], network.coupling.correlation
        z_scores = np.stack([reading.same_step for reading in by_partition[voter]])
        z_scores = (z_scores + z_scores.swapaxes(1, 2)) / 2
        spare = np.stack([reading.spare for reading in by_partition[voter]])[:, None]
        partial = _signed_correlation(whole.same_step, whole.spare)
        asked = tested & ~np.eye(len(plain), dtype=bool) & network.same_step
        return cls(
            np.where(asked, np.nan_to_num(same_step_p_values(whole, network, doubt), nan=1), np.nan),
            np.where(network.coupling.neighbours, (partial + partial.T) / 2, plain),
            _signed_correlation(z_scores, spare),
            Stability.of(z_scores * np.sign(plain), weights[voter]),
        )


def _signed_correlation(z_scores: np.ndarray, spare: np.ndarray) -> np.ndarray:
    return np.sign(z_scores) * correlation(z_scores**2 / spare)


def _oriented(coupled: np.ndarray, network: Network, prior: Prior) -> np.ndarray:
    """Less is asked of one pair's evidence when the record's same-step links as a whole look direct.

    More is asked of a faint link, for which a hidden driver is the likelier story.
    """
    coupling = network.coupling
    typical = coupling.directness[coupled].clip(max=10).sum() / (coupled.sum() + PRIOR_PAIRS)
    needed = np.clip(SURE_DIRECTION - TYP * typical, LIKELY_DIRECTION, SURE_DIRECTION)
    needed = needed + ratio(np.array(0.2), coupling.correlation) ** 2 * FAINT
    shown = coupled & (coupling.direction > needed) & (coupling.directness > -1)
    known = coupled & prior.required & ~prior.required.T
    return (known | (shown & ~known.T)) & prior.possible


PRIOR_PAIRS, TYP, FAINT = 4, 1.5, 0.5


def _interval(strength: np.ndarray, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """At 95%, on Fisher's scale."""
    centre, reach = np.arctanh(strength.clip(-1 + 1e-12, 1 - 1e-12)), 1.96 / np.sqrt(samples)
    return np.tanh(centre - reach), np.tanh(centre + reach)


def _mean(values: np.ndarray) -> float:
    return float(ratio(np.nansum(values), np.sum(~np.isnan(values))))
