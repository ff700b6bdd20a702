"""What kind each edge is, why each other pair is none, and what the run could have missed."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from causaldask.ensemble.default.decision import Decision
from causaldask.ensemble.default.rule import shares
from causaldask.ensemble.default.vote import Electorate
from causaldask.ensemble.findings import (
    Details,
    Kind,
    Reason,
)
from causaldask.learners.pooled import constants
from causaldask.learners.pooled.opinion import Claim
from causaldask.learners.pooled.pairs import Pair

POWER = 0.8


def details_of(
    electorate: Electorate,
    decision: Decision,
    claims: dict[Pair, Claim],
    when: dict[Pair, tuple[str, bool]],
) -> Details:
    """By listed pair, with no bootstrap's frequencies."""
    pairs = electorate.pairs
    kind, signed = np.zeros(len(pairs), np.int8), np.ones(len(pairs), bool)
    for at in np.flatnonzero(decision.directed.kept).tolist():
        cause, effect = pair = pairs[at]
        if claim := claims.get(pair):
            kind[at], signed[at] = Kind.VARIANCE if claim.on_variance else Kind.CURVE, False
        elif audited := electorate.audits[effect].causes.get(cause):
            kind[at], signed[at] = audited.kind, when[pair][1] if pair in when else audited.signed
    by_its_lag = (decision.edges & ~decision.oriented) | decision.directed.kept
    return Details(
        kind,
        _reasons(electorate, decision),
        np.where(by_its_lag, 1.0, decision.direction.astype(float)),
        np.full(len(pairs), np.nan),
        {pair: text for pair, (text, _) in when.items()},
        *_drivers(electorate),
        say=_say(electorate),
        detectable=_detectable(electorate, decision),
        signed=signed,
    )


def _reasons(electorate: Electorate, decision: Decision) -> np.ndarray:
    pairs, directed, same_step = electorate.pairs, decision.directed, decision.same_step
    overruled, has_a_driver = np.zeros(len(pairs), bool), np.zeros(pairs.size, bool)
    for opinion, evidence in zip(electorate.opinions, electorate.evidence, strict=True):
        if opinion.noisy or opinion.drivers:
            overruled |= (evidence[pairs.effect] > 0) & ~np.isnan(opinion.lagged.p_value)
        has_a_driver[[variable for driver in opinion.drivers for variable in driver]] = True
    outvoted, driven = (
        directed.outvoted | same_step.outvoted,
        has_a_driver[pairs.cause] | has_a_driver[pairs.effect],
    )
    reasons = {
        Reason.KEPT: decision.edges,
        Reason.RULED_OUT: ~electorate.record.assumptions.possible[pairs.at],
        Reason.UNTESTED: ~electorate.tested | (np.isnan(directed.p_value) & np.isnan(same_step.p_value)),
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
    pairs = electorate.pairs
    speaks = [
        np.bincount(pairs.effect, ~np.isnan(own), pairs.size) > 0 for own in electorate.directed_p_values
    ]
    return shares(np.where(speaks, electorate.log_weights, -np.inf))


def _detectable(electorate: Electorate, decision: Decision) -> np.ndarray:
    """By effect: the partial correlation at one lag that the next link would need, to pass four
    times in five.
    """
    record, detectable = electorate.record, np.full(electorate.record.terms.variables, np.nan)
    tests = (
        np.count_nonzero(~np.isnan(decision.directed.p_value))
        + np.count_nonzero(~np.isnan(decision.same_step.p_value)) / 2
        + sum(electorate.unlisted_tests)
    )
    level = (
        record.assumptions.alpha
        * (decision.edges.sum() + 1)
        / max(tests, 1)
        * constants.LINEAR_SHARE
        / max(record.terms.max_lag, 1)
    )
    models, needed = electorate.baseline.models, ndtri(POWER) - ndtri(min(level, 0.5) / 2)
    detectable[list(models)] = np.tanh(needed / np.sqrt([model.df_resid for model in models.values()]))
    return detectable
