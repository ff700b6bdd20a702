"""The steps from a record to all that the vote needs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from causaldask.ensemble.default.audit import audit
from causaldask.ensemble.default.ballots import Audited, FittedEffects, cast
from causaldask.ensemble.default.decision import Decision
from causaldask.ensemble.default.vote import Electorate
from causaldask.learners.pooled import constants
from causaldask.learners.pooled.baseline import Baseline, fit_baseline
from causaldask.learners.pooled.directions import weigh_directions
from causaldask.learners.pooled.dispatch import Dispatch, Pending
from causaldask.learners.pooled.opinion import Opinion, PooledLearner
from causaldask.learners.pooled.pairs import Pair, Pairs
from causaldask.learners.pooled.record import Record


class Deliberation(NamedTuple):
    electorate: Electorate
    decision: Decision


def deliberate(
    dispatch: Dispatch, learners: Mapping[str, PooledLearner], periods: int, heuristic: str
) -> Pending:
    """The Deliberation for the Record that is the subject of `dispatch`."""
    baseline = fit_baseline(dispatch)
    opinions = [learner.opine(dispatch, baseline) for learner in learners.values()]
    audited = dispatch.by_target("audit", _audit, baseline, *opinions, join=Audited.joined)
    linked = dispatch.once("orient", _linked_within, baseline, *opinions)
    directions, ballots = weigh_directions(dispatch, baseline, linked), []
    for name, opinion in zip(learners, opinions, strict=True):
        polls = (partial(cast, period=period) for period in range(periods))
        by_period = [dispatch.once(f"learn-{name}", poll, opinion, audited) for poll in polls]
        ballots.append(dispatch.total(f"data-vote-{name}", by_period))
    sees_curves = [learner.nonlinear for learner in learners.values()]
    vote = partial(_vote, sees_curves=sees_curves, heuristic=heuristic)
    return dispatch.once("algorithm-vote", vote, baseline, audited, directions, *opinions, *ballots)


def _audit(record: Record, targets: range, baseline: Baseline, *opinions: Opinion) -> Audited:
    audits = {
        target: audit(record, baseline, opinions, target) for target in targets if target in baseline.models
    }
    return Audited(audits, [FittedEffects.of(record, list(audits.values()))])


def _linked_within(record: Record, baseline: Baseline, *opinions: Opinion) -> list[Pair]:
    """The pairs, each once, that some learner finds linked within the step, or that the user says are."""
    size, assumptions, (causes, effects) = record.terms.variables, record.assumptions, baseline.pairs.at
    found = [own.numbers[own.same_step.p_value <= assumptions.level] for own in opinions if own.same_step]
    mutual = (np.intersect1d(own, own % size * size + own // size, True) for own in found)
    pairs = Pairs.of(size, baseline.pairs.numbers[assumptions.required_at[causes, effects, 0]], *mutual)
    known = assumptions.required_at[*pairs.at, 0]
    linked = (
        (assumptions.same_step[pairs.at] & ~_overruled(pairs, opinions, assumptions.alpha))
        | known
        | known[pairs.reverse]
    )
    linked &= np.isin(pairs.at, list(baseline.models)).all(axis=0) & (pairs.cause < pairs.effect)
    return [pairs[at] for at in np.flatnonzero(linked)]


def _overruled(pairs: Pairs, opinions: Sequence[Opinion], alpha: float) -> np.ndarray:
    """By pair: a learner that outweighs the others at both ends finds no link within the step."""
    overruled, decisive = np.zeros(len(pairs), bool), -np.log(constants.OCCAMS_WINDOW)
    for opinion in opinions:
        sure = [target for target, evidence in opinion.evidence.items() if evidence > decisive]
        if sure and opinion.same_step:
            denied = np.isin(pairs.numbers, opinion.numbers[opinion.same_step.p_value > alpha])
            overruled |= denied & np.isin(pairs.at, sure).all(axis=0)
    return overruled


def _vote(
    record: Record,
    baseline: Baseline,
    audited: Audited,
    directions: dict,
    *heard: Any,
    sees_curves: list[bool],
    heuristic: str,
) -> Deliberation:
    """`heard` has each learner's Opinion, and then each one's Ballots."""
    opinions, ballots = heard[: len(sees_curves)], heard[len(sees_curves) :]
    electorate = Electorate.of(record, baseline, sees_curves, opinions, audited, directions)
    return Deliberation(electorate, Decision.of(electorate, ballots, heuristic))
