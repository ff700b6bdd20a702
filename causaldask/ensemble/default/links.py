"""The evidence on each link, lag by lag."""

from __future__ import annotations

import numpy as np
from scipy.special import ndtri

from causaldask.ensemble.default.decision import Decision
from causaldask.ensemble.default.vote import Electorate
from causaldask.ensemble.findings import (
    YES,
    Estimates,
)
from causaldask.learners.pooled import constants
from causaldask.learners.pooled.opinion import Claim, Pair
from causaldask.stats.fdr import adjusted
from causaldask.stats.least_squares import f_test, partial_correlation, t_test


def claims_of(electorate: Electorate, decision: Decision) -> dict[Pair, Claim]:
    """The kept links that a learner measured itself, and that the regression does not show."""
    claims = {}
    for opinion in electorate.opinions:
        for (cause, effect), claim in opinion.claims.items():
            audited = effect in electorate.audits and electorate.audits[effect].causes.get(cause)
            shown = audited and max(link.chi_square for link in audited.links.values()) > constants.TERM_COST
            if decision.directed.kept[cause, effect] and (claim.on_variance or not shown):
                claims[cause, effect] = claim
    return claims


def by_lag(
    electorate: Electorate,
    decision: Decision,
    claims: dict[Pair, Claim],
    verdicts: np.ndarray,
    stability: np.ndarray,
) -> tuple[Estimates, np.ndarray]:
    """The links, and each pair's leading lag."""
    assumptions, same_step = electorate.record.assumptions, decision.same_step
    kept = decision.directed.kept | assumptions.required
    strength, p_value, chosen = _measured(electorate, kept)
    for pair, claim in claims.items():
        chosen[pair], at = False, (*pair, claim.lag)
        strength[at], p_value[at], chosen[at] = claim.strength, decision.directed.p_value[pair], True
    p_value, lags = adjusted(p_value), strength.shape[2]

    leading = np.argmax(np.nan_to_num(np.abs(strength), nan=-1) + np.float32(2) * chosen, axis=2)
    links = chosen & (p_value <= assumptions.alpha) & (kept | np.eye(len(kept), dtype=bool))[..., None]
    named = np.pad(
        assumptions.required_at[..., :lags],
        ((0, 0), (0, 0), (0, max(lags - assumptions.required_at.shape[2], 0))),
    )
    links |= named | ((kept & ~named.any(axis=2))[..., None] & (np.arange(lags) == leading[..., None]))
    linear = ~chosen[..., 0] & ~np.isnan(same_step.p_value)
    strength[linear, 0], p_value[linear, 0] = electorate.same_step_strength[linear], same_step.p_value[linear]
    links[..., 0] |= decision.oriented

    votes = (verdicts == YES).sum(axis=0, dtype=np.int16)[..., None] * (chosen | links)
    steady = np.where(chosen | links, stability[..., None], np.float32(np.nan))
    steady[..., 0] = np.where(same_step.kept & ~decision.directed.kept, stability, steady[..., 0])
    strongest = np.argmax(np.nan_to_num(np.abs(strength)) + np.float32(2) * links, axis=2)
    estimates = Estimates(links, strength, *_interval(electorate, strength), p_value, votes, steady)
    return estimates, np.where(links.any(axis=2), strongest, leading).astype(np.int16)


def _measured(electorate: Electorate, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By (cause, effect, lag): the strength, the plain p-value, and whether a learner put it forward."""
    terms, assumptions = electorate.record.terms, electorate.record.assumptions
    size, near = terms.variables, terms.depth
    audited = [
        ((cause, audit.target, lag), link)
        for audit in electorate.audits.values()
        for cause, own in audit.causes.items()
        for lag, link in own.links.items()
        if lag < near or kept[cause, audit.target]
    ]
    shape = size, size, max([near, *(at[2] + 1 for at, _ in audited)])
    strength, p_value, chosen = (
        np.full(shape, np.nan, np.float32),
        np.full(shape, np.nan),
        np.zeros(shape, bool),
    )
    causes, lags = np.arange(size)[:, None], np.arange(1, near)
    for target, model in electorate.baseline.models.items():
        tested = (assumptions.allows(causes, target, lags) & assumptions.wanted[target]) | (causes == target)
        t_values = np.where(
            tested & electorate.testable[:, [target]], model.t_values.reshape(near, size)[1:].T, np.nan
        )
        strength[:, target, 1:near] = partial_correlation(t_values, electorate.shared_df[:, [target]])
        p_value[:, target, 1:near] = t_test(
            t_values / np.sqrt(electorate.inflation[:, [target]]), model.df_resid
        )
    for at, link in audited:
        shown = partial_correlation(np.sqrt(link.chi_square), electorate.shared_df[at[:2]])
        strength[at], chosen[at] = np.copysign(shown, link.strength), True
        p_value[at] = f_test(
            link.chi_square / electorate.inflation[at[:2]], link.terms, electorate.df_resid[at[1]]
        )
    return strength, p_value, chosen


def _interval(electorate: Electorate, strength: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of 95%, on Fisher's scale."""
    centre, reach = np.arctanh(strength.clip(-1 + 1e-7, 1 - 1e-7)), np.empty_like(strength)
    reach[..., 0], reach[..., 1:] = electorate.directions.inflation, electorate.inflation[..., None]
    reach = np.sqrt(reach / electorate.shared_df[..., None]) * float(ndtri(0.975))
    return np.tanh(centre - reach), np.tanh(centre + reach)
