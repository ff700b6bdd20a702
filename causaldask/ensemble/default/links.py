"""The evidence on each link, lag by lag."""

from __future__ import annotations

import numpy as np
from scipy.special import ndtri

from causaldask.ensemble.default.decision import Decision
from causaldask.ensemble.default.vote import Electorate
from causaldask.ensemble.findings import Estimates
from causaldask.learners.pooled import constants
from causaldask.learners.pooled.opinion import Claim
from causaldask.learners.pooled.pairs import Pair
from causaldask.stats.fdr import adjusted
from causaldask.stats.least_squares import f_test, partial_correlation, t_test

# Of a cause, once the effect's own past is given. That past takes out the slowest swings of its causes.
LONGEST_MEMORY = 0.8


def claims_of(electorate: Electorate, decision: Decision) -> dict[Pair, Claim]:
    """The kept links that a learner measured itself, and that the regression does not show."""
    claims = {}
    for opinion in electorate.opinions:
        for (cause, effect), claim in opinion.claims.items():
            audited = effect in electorate.audits and electorate.audits[effect].causes.get(cause)
            shown = audited and max(link.chi_square for link in audited.links.values()) > constants.TERM_COST
            if decision.directed.kept[electorate.pairs.place(cause, effect)] and (
                claim.on_variance or not shown
            ):
                claims[cause, effect] = claim
    return claims


def by_lag(
    electorate: Electorate,
    decision: Decision,
    claims: dict[Pair, Claim],
    votes: np.ndarray,
    stability: np.ndarray,
) -> tuple[Estimates, np.ndarray]:
    """The links by (pair, lag), and each pair's leading lag."""
    assumptions, pairs, same_step = electorate.record.assumptions, electorate.pairs, decision.same_step
    kept = decision.directed.kept | assumptions.required[pairs.at]
    strength, p_value, chosen = _measured(electorate, kept)
    for pair, claim in zip(pairs.places(claims), claims.values(), strict=True):
        chosen[pair], link = False, (pair, claim.lag)
        strength[link], p_value[link], chosen[link] = claim.strength, decision.directed.p_value[pair], True
    lags, unlisted = strength.shape[1], electorate.unlisted_tests[0] * electorate.record.terms.max_lag
    p_value = adjusted(p_value, unlisted)

    leading = np.argmax(np.fmax(np.abs(strength), -1) + np.float32(2) * chosen, axis=1)
    links = chosen & (p_value <= assumptions.alpha) & (kept | (pairs.cause == pairs.effect))[:, None]
    at = np.flatnonzero(kept)
    named = assumptions.required_at[pairs.cause[at], pairs.effect[at], :lags]
    links[at, : named.shape[1]] |= named
    links[at, leading[at]] |= ~named.any(axis=1)
    linear = ~chosen[:, 0] & ~np.isnan(same_step.p_value)
    strength[linear, 0], p_value[linear, 0] = electorate.same_step_strength[linear], same_step.p_value[linear]
    links[:, 0] |= decision.oriented

    steady = np.where(chosen | links, stability[:, None], np.float32(np.nan))
    steady[:, 0] = np.where(same_step.kept & ~decision.directed.kept, stability, steady[:, 0])
    at = np.unique(np.nonzero(links)[0])
    leading[at] = np.argmax(np.nan_to_num(np.abs(strength[at])) + np.float32(2) * links[at], axis=1)
    estimates = Estimates(
        links, strength, *_interval(electorate, strength), p_value, votes[:, None] * (chosen | links), steady
    )
    return estimates, leading.astype(np.int16)


def _measured(electorate: Electorate, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By (pair, lag): the strength, the plain p-value, and whether a learner put it forward."""
    pairs, near = electorate.pairs, electorate.record.terms.depth
    audited = [
        (cause, audit.target, lag, *link)
        for audit in electorate.audits.values()
        for cause, own in audit.causes.items()
        for lag, link in own.links.items()
    ]
    table = np.array(audited, float).reshape(-1, 6)
    (causes, effects, lags), (signed, chi_square, terms) = table[:, :3].T.astype(int), table[:, 3:].T
    at = pairs.place(causes, effects)
    shown, shape = (lags < near) | kept[at], (len(pairs), max(near, lags[kept[at]].max(initial=0) + 1))
    strength, p_value, chosen = (
        np.full(shape, np.nan, np.float32),
        np.full(shape, np.nan),
        np.zeros(shape, bool),
    )
    t_values, df_resid = _passed_over(electorate)
    strength[:, 1:near] = partial_correlation(t_values, electorate.shared_df[:, None])
    p_value[:, 1:near] = t_test(t_values / np.sqrt(electorate.inflation[:, None]), df_resid[:, None])
    links = at[shown], lags[shown]
    sizes = partial_correlation(np.sqrt(chi_square), electorate.shared_df[at])
    strength[links], chosen[links] = np.copysign(sizes, signed)[shown], True
    p_value[links] = f_test(chi_square / electorate.inflation[at], terms, electorate.df_resid[effects])[shown]
    return strength, p_value, chosen


def _passed_over(electorate: Electorate) -> tuple[np.ndarray, np.ndarray]:
    """By (pair, lag from 1), the t-value that a link would have in the baseline; and its residual df."""
    record, pairs = electorate.record, electorate.pairs
    t_values, df_resid = np.full((len(pairs), record.terms.max_lag), np.nan, np.float32), np.ones(len(pairs))
    for target, model in electorate.baseline.models.items():
        at = pairs.reverse[pairs.out_of(target)]
        t_values[at] = model.t_values.reshape(record.terms.depth, -1)[1:, pairs.cause[at]].T
        df_resid[at] = model.df_resid
    cause, effect = pairs.cause[:, None], pairs.effect[:, None]
    asked = (
        record.assumptions.allows(cause, effect, np.arange(1, record.terms.depth))
        & record.assumptions.wanted[effect]
    )
    t_values[~((asked | (cause == effect)) & electorate.testable[cause, effect])] = np.nan
    return t_values, df_resid


def _interval(electorate: Electorate, strength: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of 95%, on Fisher's scale.

    A strength grows with its cause's variance, which is known less well the longer the cause remembers: by
    the sum of its squared autocorrelations (Bartlett 1946).
    """
    memory = (1 - electorate.unit_root / electorate.record.gram.count).clip(-LONGEST_MEMORY, LONGEST_MEMORY)
    slowness = (memory**2 / (1 - memory**2))[electorate.pairs.cause, None]
    centre, reach = np.arctanh(strength.clip(-1 + 1e-7, 1 - 1e-7)), np.empty_like(strength)
    reach[:, 0], reach[:, 1:] = electorate.tail_inflation, electorate.inflation[:, None]
    reach[:, 1:] += slowness * strength[:, 1:] ** 2
    reach = np.sqrt(reach / electorate.shared_df[:, None]) * float(ndtri(0.975))
    return np.tanh(centre - reach), np.tanh(centre + reach)
