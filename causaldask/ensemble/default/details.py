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
from causaldask.learners.pooled.opinion import Claim, Pair

POWER = 0.8


def details_of(
    electorate: Electorate,
    decision: Decision,
    claims: dict[Pair, Claim],
    when: dict[Pair, tuple[str, bool]],
    frequency: np.ndarray | None,
) -> Details:
    shape = decision.edges.shape
    kind, signed = np.zeros(shape, np.int8), np.ones(shape, bool)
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
    return Details(
        kind,
        _reasons(electorate, decision),
        np.where(decision.edges & ~decision.oriented | decision.directed.kept, 1, decision.direction).astype(
            np.float32
        ),
        np.full(shape, np.nan, np.float32) if frequency is None else frequency,
        {pair: text for pair, (text, _) in when.items()},
        *_drivers(electorate),
        say=_say(electorate),
        detectable=_detectable(electorate, decision),
        signed=signed,
    )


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
    """By effect: the partial correlation at one lag that the next link would need, to pass four
    times in five.
    """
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
