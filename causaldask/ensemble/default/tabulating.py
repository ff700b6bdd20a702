"""Lay a decision out as the arrays of a result."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from causaldask.ensemble.default.decision import Decision, Family
from causaldask.ensemble.default.ranking import scores
from causaldask.ensemble.default.rule import shares
from causaldask.ensemble.default.stability import ballots_of
from causaldask.ensemble.default.vote import Electorate
from causaldask.ensemble.findings import (
    ABSTAINS,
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
from causaldask.learners.pooled import constants
from causaldask.learners.pooled.opinion import Claim, Pair
from causaldask.stats.fdr import adjusted
from causaldask.stats.least_squares import f_test, partial_correlation, t_test

POWER = 0.8


def tabulate(
    electorate: Electorate,
    decision: Decision,
    when: dict[Pair, tuple[str, bool]],
    frequency: np.ndarray | None,
) -> Findings:
    """`when` says of some edges when they hold, and whether they keep one sign."""
    within = decision.same_step.kept & ~decision.directed.kept
    claims = _claims(electorate, decision)
    verdicts = _verdicts(electorate, decision, within)
    ballots, strengths, stability = _ballots(electorate, decision, within)
    links, lag = _links(electorate, decision, claims, verdicts, stability)
    by_same_step = (lag == 0) & decision.same_step.kept & ~(decision.directed.kept & ~decision.oriented)
    edges = Estimates(
        decision.edges,
        *(at_lag(values, lag) for values in (links.strength, links.low, links.high)),
        p_value=np.where(by_same_step, decision.same_step.p_value, decision.directed.p_value),
        votes=(verdicts == YES).sum(axis=0, dtype=np.int16),
        stability=stability,
    )
    kind, signed = np.zeros(lag.shape, np.int8), np.ones(lag.shape, bool)
    for cause, effect in np.argwhere(decision.directed.kept).tolist():
        if claim := claims.get((cause, effect)):
            kind[cause, effect], signed[cause, effect] = (
                Kind.VARIANCE if claim.on_variance else Kind.CURVE,
                False,
            )
        elif audited := electorate.audits[effect].causes.get(cause):
            kind[cause, effect], signed[cause, effect] = (
                audited.kind,
                when.get((cause, effect), ("", audited.signed))[1],
            )
    details = Details(
        kind,
        _reasons(electorate, decision),
        np.where(decision.edges & (lag > 0) | decision.directed.kept, 1, decision.direction).astype(
            np.float32
        ),
        np.full(lag.shape, np.nan, np.float32) if frequency is None else frequency,
        {pair: text for pair, (text, _) in when.items()},
        *_drivers(electorate),
        say=_say(electorate),
        detectable=_detectable(electorate, decision),
        signed=signed,
    )
    tested = electorate.testable & electorate.record.assumptions.possible
    score = np.where(tested, scores(electorate, decision), np.nan).astype(np.float32)
    nonlinear = np.isin(kind, (Kind.CURVE, Kind.INTERACTION, Kind.VARYING, Kind.VARIANCE))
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


def _claims(electorate: Electorate, decision: Decision) -> dict[Pair, Claim]:
    """The kept links that a learner measured itself, and that the regression does not show."""
    claims = {}
    for opinion in electorate.opinions:
        for (cause, effect), claim in opinion.claims.items():
            audited = effect in electorate.audits and electorate.audits[effect].causes.get(cause)
            shown = audited and max(link.chi_square for link in audited.links.values()) > constants.TERM_COST
            if decision.directed.kept[cause, effect] and (claim.on_variance or not shown):
                claims[cause, effect] = claim
    return claims


def _verdicts(electorate: Electorate, decision: Decision, within: np.ndarray) -> np.ndarray:
    """A learner is in favour of what its own test finds: at alpha for a kept link, else at the search's level."""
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


def _share_of_periods(family: Family, chosen: np.ndarray, weights: np.ndarray) -> np.ndarray:
    votes = ballots_of(family.typical[:, chosen], family.significant[tuple(family.pairs[chosen].T)])
    return share_in_favour(votes, weights)


def _links(
    electorate: Electorate,
    decision: Decision,
    claims: dict[Pair, Claim],
    verdicts: np.ndarray,
    stability: np.ndarray,
) -> tuple[Estimates, np.ndarray]:
    """The evidence by lag, and each pair's leading lag."""
    record, kept = electorate.record, decision.directed.kept | electorate.record.assumptions.required
    size, near, assumptions = record.terms.variables, record.terms.depth, record.assumptions
    audited = [
        (cause, audit.target, lag, link, audit.df_resid)
        for audit in electorate.audits.values()
        for cause, own in audit.causes.items()
        for lag, link in own.links.items()
        if lag < near or kept[cause, audit.target]
    ]
    shape = size, size, max([near, *(lag + 1 for _, _, lag, _, _ in audited)])
    strength, p_value, chosen = (
        np.full(shape, np.nan, np.float32),
        np.full(shape, np.nan),
        np.zeros(shape, bool),
    )
    df_resid, lags = np.full(size, np.nan, np.float32), np.arange(1, near)
    for target, model in electorate.baseline.models.items():
        t_values, causes = model.t_values.reshape(near, size)[1:].T, np.arange(size)[:, None]
        tested = (assumptions.allows(causes, target, lags) & assumptions.wanted[target]) | (causes == target)
        t_values, df_resid[target] = (
            np.where(tested & electorate.testable[:, [target]], t_values, np.nan),
            model.df_resid,
        )
        strength[:, target, 1:near] = partial_correlation(t_values, model.df_resid)
        p_value[:, target, 1:near] = t_test(
            t_values / np.sqrt(electorate.inflation[:, [target]]), model.df_resid
        )
    for cause, effect, lag, link, df in audited:
        at = cause, effect, lag
        strength[at], chosen[at] = link.strength, True
        p_value[at] = f_test(link.chi_square / electorate.inflation[cause, effect], link.terms, df)
    for pair, claim in claims.items():
        chosen[pair] = False
        strength[(*pair, claim.lag)], chosen[(*pair, claim.lag)] = claim.strength, True
        p_value[(*pair, claim.lag)] = decision.directed.p_value[pair]
    p_value = adjusted(p_value)

    leading = np.argmax(np.nan_to_num(np.abs(strength), nan=-1) + 2 * chosen, axis=2)
    links = chosen & (p_value <= assumptions.alpha) & (kept | np.eye(size, dtype=bool))[..., None]
    named = np.pad(assumptions.required_at, ((0, 0), (0, 0), (0, shape[2])))[..., : shape[2]]
    links |= named | ((kept & ~named.any(axis=2))[..., None] & (np.arange(shape[2]) == leading[..., None]))
    linear = ~chosen[..., 0] & ~np.isnan(decision.same_step.p_value)
    strength[..., 0][linear], p_value[..., 0][linear] = (
        electorate.same_step_strength[linear],
        decision.same_step.p_value[linear],
    )
    links[..., 0] |= decision.oriented

    votes = (verdicts == YES).sum(axis=0, dtype=np.int16)[..., None] * (chosen | links)
    # A 95% interval on Fisher's scale.
    centre = np.arctanh(strength.clip(-1 + 1e-7, 1 - 1e-7))
    reach = np.repeat(np.sqrt(electorate.inflation / df_resid)[..., None], shape[2], axis=2)
    reach[..., 0] = np.sqrt(electorate.directions.inflation / df_resid)
    reach *= -ndtri(0.025)
    by_lag = np.where(chosen | links, stability[..., None], np.float32(np.nan))
    by_lag[..., 0] = np.where(decision.same_step.kept & ~decision.directed.kept, stability, by_lag[..., 0])
    strongest = np.argmax(np.nan_to_num(np.abs(strength)) + 2 * links, axis=2)
    estimates = Estimates(
        links, strength, np.tanh(centre - reach), np.tanh(centre + reach), p_value, votes, by_lag
    )
    return estimates, np.where(links.any(axis=2), strongest, leading).astype(np.int16)


def _reasons(electorate: Electorate, decision: Decision) -> np.ndarray:
    directed, same_step = decision.directed, decision.same_step
    overruled, driven = np.zeros((2, *decision.edges.shape), bool)
    for opinion, evidence in zip(electorate.opinions, electorate.evidence, strict=True):
        if opinion.noisy or opinion.drivers:
            overruled |= (evidence > 0) & ~np.isnan(opinion.p_value)
        for driver in opinion.drivers:
            driven[list(driver)] = driven[:, list(driver)] = True
    outvoted = directed.outvoted | same_step.outvoted
    reasons = {
        Reason.KEPT: decision.edges,
        Reason.RULED_OUT: ~electorate.record.assumptions.possible,
        Reason.UNTESTED: ~electorate.testable | (np.isnan(directed.p_value) & np.isnan(same_step.p_value)),
        Reason.DIRECTION_UNKNOWN: decision.undirected,
        Reason.POINTS_THE_OTHER_WAY: same_step.kept,
        Reason.SHADOW: decision.shadows,
        Reason.PASSING_EPISODE: directed.significant | same_step.significant,
        Reason.HIDDEN_DRIVER: outvoted & overruled & driven,
        Reason.MEASUREMENT_ERROR: outvoted & overruled,
        Reason.OUTVOTED: outvoted,
    }
    return np.select(
        list(reasons.values()), [np.int8(reason) for reason in reasons], np.int8(Reason.NOT_SIGNIFICANT)
    )


def _drivers(electorate: Electorate) -> tuple[np.ndarray, np.ndarray]:
    drivers: Sequence[dict[int, tuple[int, float]]] = [
        driver for opinion in electorate.opinions for driver in opinion.drivers
    ]
    shape = len(drivers), electorate.record.terms.variables
    strength, lag = np.full(shape, np.nan), np.zeros(shape, int)
    for number, driver in enumerate(drivers):
        lag[number, list(driver)], strength[number, list(driver)] = zip(*driver.values(), strict=True)
    return strength, lag


def _say(electorate: Electorate) -> np.ndarray:
    speaks = np.array([~np.isnan(own).all(axis=0) for own in electorate.directed_p_values])
    return shares(np.where(speaks, electorate.log_weights, -np.inf))


def _detectable(electorate: Electorate, decision: Decision) -> np.ndarray:
    """By effect: the partial correlation at one lag that the next link would need, to pass four times in five."""
    record, detectable = electorate.record, np.full(electorate.record.terms.variables, np.nan)
    tests = (
        np.count_nonzero(~np.isnan(decision.directed.p_value))
        + np.count_nonzero(~np.isnan(decision.same_step.p_value)) / 2
    )
    level = (
        record.assumptions.alpha
        * (decision.edges.sum() + 1)
        / max(tests, 1)
        * constants.LINEAR_SHARE
        / max(record.terms.max_lag, 1)
    )
    for target, model in electorate.baseline.models.items():
        detectable[target] = np.tanh((ndtri(POWER) - ndtri(min(level, 0.5) / 2)) / np.sqrt(model.df_resid))
    return detectable
