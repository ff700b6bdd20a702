"""The steps from a record to a decision.

The task graph calls each; a bootstrap replicate calls them in turn.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from causaldask.ensemble.default.audit import Audit, audit
from causaldask.ensemble.default.ballots import Ballots, FittedEffects, cast
from causaldask.ensemble.default.decision import Decision
from causaldask.ensemble.default.vote import Electorate, same_step_candidates
from causaldask.errors import InputError
from causaldask.learners.pooled.baseline import Baseline, Model, fit_models
from causaldask.learners.pooled.directions import Directions
from causaldask.learners.pooled.opinion import Opinion, PooledLearner
from causaldask.learners.pooled.record import Record
from causaldask.preprocessing.cleaning import merge


@dataclass(frozen=True)
class Audited:
    """Of some targets."""

    audits: dict[int, Audit]
    effects: FittedEffects


def within(targets: range, record: Record) -> range:
    """Groups of targets are cut before it is known how many variables are usable."""
    size = record.terms.variables
    return range(min(targets.start, size), min(targets.stop, size))


def search(targets: range, record: Record) -> dict[int, Model]:
    return fit_models(record, within(targets, record))


def couple(record: Record, *groups: dict[int, Model]) -> Baseline:
    models = {target: model for group in groups for target, model in group.items()}
    if len(models) < 2:
        raise InputError(
            f"too few complete rows: with max_lag {record.terms.max_lag} there are {record.gram.count:,} "
            "samples, and no link can be tested on those. Bring more rows, or lower max_lag"
        )
    return Baseline.of(record, models)


def judge(learner: PooledLearner, targets: range, record: Record, baseline: Baseline) -> Opinion:
    return learner.judge(record, baseline, within(targets, record))


def check(targets: range, record: Record, baseline: Baseline, *opinions: Opinion) -> Audited:
    audits = {
        target: audit(record, baseline, opinions, target) for target in targets if target in baseline.models
    }
    return Audited(audits, FittedEffects.of(record, list(audits.values())))


def orient(record: Record, baseline: Baseline, *opinions: Opinion) -> Directions:
    fitted = np.isin(np.arange(record.terms.variables), list(baseline.models))
    return Directions.of(record, baseline, same_step_candidates(record, opinions) & fitted & fitted[:, None])


def poll(period: int, alpha: float, opinion: Opinion, *groups: Audited) -> Ballots:
    return cast(period, alpha, opinion, [group.effects for group in groups])


def convene(
    record: Record,
    baseline: Baseline,
    sees_curves: Sequence[bool],
    opinions: Sequence[Opinion],
    groups: Sequence[Audited],
    directions: Directions,
) -> Electorate:
    audits = {target: own for group in groups for target, own in group.audits.items()}
    silent = {target: count for group in groups for target, count in group.effects.silent_periods()}
    return Electorate(record, baseline, sees_curves, opinions, audits, directions, silent)


def decide(record: Record, learners: Sequence[PooledLearner], heuristic: str) -> tuple[Electorate, Decision]:
    """All of the steps, here and now."""
    everyone, alpha = range(record.terms.variables), record.assumptions.alpha
    baseline = couple(record, search(everyone, record))
    opinions = [judge(learner, everyone, record, baseline) for learner in learners]
    audited = check(everyone, record, baseline, *opinions)
    ballots = [
        merge(*(poll(period, alpha, own, audited) for period in range(record.periods))) for own in opinions
    ]
    sees_curves = [learner.nonlinear for learner in learners]
    electorate = convene(
        record, baseline, sees_curves, opinions, [audited], orient(record, baseline, *opinions)
    )
    return electorate, Decision.of(electorate, ballots, heuristic)
