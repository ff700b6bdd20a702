"""Any learner of the public protocol as a member of the default method."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from causaldask.ensemble.ballot import Total, ask, partition_of
from causaldask.ensemble.default.audit import own_terms
from causaldask.ensemble.question import Question
from causaldask.learners.base import Learner
from causaldask.learners.pooled.baseline import Baseline
from causaldask.learners.pooled.dispatch import Dispatch, Pending
from causaldask.learners.pooled.opinion import Claim, Opinion, Tests
from causaldask.learners.pooled.record import Record
from causaldask.learners.pooled.search import MOST_TERMS
from causaldask.learners.pooled.stretch import Stretch
from causaldask.stats.least_squares import f_test


@dataclass(frozen=True)
class Testimony:
    """A learner's evidence, summed over pieces of the series. Among the used variables.

    links, strength: by (cause, effect, lag). lagged, same_step: -log p by pair. reason: why it last
    abstained.
    """

    links: Total
    strength: Total
    lagged: Total
    same_step: Total
    reason: str

    def __add__(self, other: Testimony) -> Testimony:
        return Testimony(
            self.links + other.links,
            self.strength + other.strength,
            self.lagged + other.lagged,
            self.same_step + other.same_step,
            self.reason or other.reason,
        )


def testify(
    learner: Learner,
    job: str,
    piece: int | None,
    used: np.ndarray,
    max_lag: int,
    question: Question,
    stretch: Stretch,
) -> Testimony:
    """Run the learner on the clean values of one piece of the stretch, or of all."""
    wanted = stretch.partition >= 0 if piece is None else stretch.partition == piece
    steps = np.flatnonzero(wanted)
    rows = slice(max(steps[0] - max_lag, 0), steps[-1] + 1) if len(steps) else slice(0)
    # The learner sees the variables in the order in which the user gave them.
    order = np.argsort(used)
    values = np.where(stretch.missing[order, rows], np.nan, stretch.values[order, rows]).T
    allowed = question.allowed(max_lag)[np.ix_(used[order], used[order])]
    in_season = None if wanted[rows][max_lag:].all() else wanted[rows]
    partition = partition_of(
        values, max_lag, question, (int(stretch.time[rows][:1].sum()), piece), allowed, in_season
    )
    ballot, back = (
        ask(learner, partition, np.ones(len(used), bool), allowed, job),
        np.ix_(*[np.argsort(order)] * 2),
    )
    by_lag, given = ballot.p_value[back], ballot.pair_p_value[back]
    best_lag = np.fmin.reduce(by_lag[..., 1:], axis=2, initial=np.nan) * max_lag
    lagged = np.where(given == np.fmin.reduce(by_lag, axis=2), best_lag, given)
    return Testimony(
        Total.of(np.where(ballot.tested[back][..., None], ballot.links[back], np.nan)),
        Total.of(ballot.strength[back]),
        Total.of(-np.log(lagged.clip(1e-300, 1))),
        Total.of(-np.log(by_lag[..., 0].clip(1e-300, 1))),
        ballot.reason,
    )


@dataclass(frozen=True)
class Witness:
    """A learner of the public protocol as a pooled one, with the `testimony` that it has given."""

    name: str
    testimony: Pending
    nonlinear: bool = True

    def opine(self, dispatch: Dispatch, baseline: Pending) -> Pending:
        return dispatch.once(f"learn-{self.name}", _opinion_from, baseline, self.testimony)


def _opinion_from(record: Record, baseline: Baseline, testimony: Testimony) -> Opinion:
    """Its own p-values are combined by Fisher's method.

    Links that come without one are tested by regression.
    """
    size, level, everyone = record.terms.variables, record.assumptions.level, range(record.terms.variables)
    support, strength = (total.sum / total.count.clip(1) for total in (testimony.links, testimony.strength))
    tested, carried = testimony.links.count[..., 0] > 0, support > 0.5
    p_value, same_step_p = testimony.lagged.fisher(), testimony.same_step.fisher()
    rank = (support + np.abs(strength) / 2)[..., 1:]
    best = 1 + rank.argmax(axis=2) if rank.size else np.zeros(tested.shape, int)
    lagged = carried & (np.arange(carried.shape[2]) > 0)
    proven = np.argwhere((p_value <= level) & ~np.eye(size, dtype=bool))
    lagged[(*proven.T, best[tuple(proven.T)])] = True
    lagged &= ~(p_value > level)[..., None] & ~np.eye(size, dtype=bool)[..., None]
    columns, untested = {}, np.isnan(p_value) & tested
    for target in baseline.models:
        causes, lags = np.nonzero(lagged[:, target])
        columns[target] = _with_curves(record, (lags * size + causes)[:MOST_TERMS])
        if untested[:, target].any():
            p_value[untested[:, target], target] = _by_regression(record, baseline, target, columns[target])[
                untested[:, target]
            ]
    within = carried[..., 0] | carried[..., 0].T
    if within.any():
        chance = f_test(record.gram.count * baseline.correlation**2, 1, record.gram.count)
        same_step_p = np.where(
            np.isnan(same_step_p) & (tested | tested.T), np.where(within, chance, 1), same_step_p
        )
    claims = {
        (c, e): Claim(int(best[c, e]), float(strength[c, e, best[c, e]]), on_variance=False)
        for c, e in proven.tolist()
    }
    measured = np.where(testimony.strength.count > 0, np.abs(strength), np.nan).astype(np.float32)
    sizes = np.fmax.reduce(measured[..., 1:], axis=2, initial=np.nan)
    return Opinion.of(
        record,
        baseline,
        everyone,
        Tests(p_value, sizes),
        Tests(np.fmin(same_step_p, same_step_p.T), measured[..., 0]),
        columns=columns,
        arrows=frozenset(
            (cause, effect) for cause, effect in np.argwhere(carried[..., 0] & ~carried[..., 0].T).tolist()
        ),
        claims=claims,
    )


def _with_curves(record: Record, columns: np.ndarray) -> np.ndarray:
    """The lagged values, and the extra terms that are made of them alone."""
    terms = record.terms
    return np.append(
        columns, terms.linear + np.flatnonzero(np.isin(terms.extras[:, :2], columns).all(axis=1))
    )


def _by_regression(record: Record, baseline: Baseline, target: int, columns: np.ndarray) -> np.ndarray:
    """By cause: its terms, given the other ones and the target's own past."""
    terms, model, p_value = record.terms, baseline.models[target], np.ones(record.terms.variables)
    everything = np.r_[target, columns, model.columns[own_terms(record, target, model.columns)]]
    fit = record.regress(everything)
    for cause in np.unique(terms.sources[columns]) if fit.df_resid > 0 else ():
        group = np.flatnonzero((terms.sources[columns] == cause).any(axis=1))
        chi_square, count = fit.wald(group)
        p_value[cause] = min(
            f_test(chi_square[0], count, fit.df_resid) / terms.shares[columns[group]].max(), 1
        )
    return p_value
