"""From the learners' opinions, and the checks on them, to the links of the graph."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from causaldask.ensemble.default.audit import Audit
from causaldask.ensemble.default.inflation import centring_inflation, dickey_fuller, wandering
from causaldask.ensemble.default.rule import Combined, combine
from causaldask.learners.pooled import constants
from causaldask.learners.pooled.baseline import Baseline
from causaldask.learners.pooled.directions import Directions
from causaldask.learners.pooled.opinion import Opinion
from causaldask.learners.pooled.record import Record
from causaldask.stats.least_squares import f_test, invert


def same_step_candidates(record: Record, opinions: Sequence[Opinion]) -> np.ndarray:
    """By pair: some learner finds a link within the step."""
    found = np.zeros_like(record.assumptions.same_step)
    for p_value in (opinion.same_step_p_value for opinion in opinions):
        found |= p_value is not None and np.maximum(p_value, p_value.T) <= record.assumptions.level
    known = record.assumptions.required_at[..., 0]
    return (found & record.assumptions.same_step) | known | known.T


@dataclass(frozen=True)
class Electorate:
    """The learners, their opinions in the same order, and the checks on those."""

    record: Record
    baseline: Baseline
    sees_curves: Sequence[bool]
    opinions: Sequence[Opinion]
    audits: Mapping[int, Audit]
    directions: Directions
    silent_periods: Mapping[int, int]

    @cached_property
    def testable(self) -> np.ndarray:
        fitted = np.isin(np.arange(self.record.terms.variables), list(self.audits))
        return self.record.testable() & fitted & fitted[:, None]

    @cached_property
    def unit_root(self) -> np.ndarray:
        return dickey_fuller(self.record.gram.linear, self.record.terms.variables, self.record.gram.count)

    @cached_property
    def inflation(self) -> np.ndarray:
        """By pair, of the variance of a lagged effect's estimate."""
        walks = wandering(self.unit_root).astype(np.float32)
        inflation = 1 + (constants.RANDOM_WALK_INFLATION - 1) * np.outer(walks, walks)
        inflation += centring_inflation(self.record.sample, self.record.gram.count)
        np.fill_diagonal(inflation, 1)
        for audit in self.audits.values():
            inflation[list(audit.causes), audit.target] *= [
                cause.inflation for cause in audit.causes.values()
            ]
        return inflation

    @cached_property
    def evidence(self) -> np.ndarray:
        """By (learner, effect), the log Bayes factor of what only that learner's model allows for."""
        evidence = np.zeros((len(self.opinions), self.record.terms.variables))
        for row, opinion in zip(evidence, self.opinions, strict=True):
            row[list(opinion.evidence)] = list(opinion.evidence.values())
        return evidence

    @cached_property
    def log_weights(self) -> np.ndarray:
        """By (learner, effect): that Bayes factor where it has one, and else its skill there."""
        log_weights = self.evidence.copy()
        for target, audit in self.audits.items():
            log_weights[:, target] += np.log(audit.skill) * (self.evidence[:, target] == 0)
        return log_weights

    @cached_property
    def directed_p_values(self) -> list[np.ndarray]:
        """By learner, after the audit. One that cannot see a link of its kind abstains on it.

        A linear learner is credited with no more than the audit shows, which allows for curves and slow
        swings.
        """
        audited = [
            (cause, audit.target, own.share, own.chi_square, own.terms)
            for audit in self.audits.values()
            for cause, own in audit.causes.items()
        ]
        causes, effects, share, chi_square, terms = np.array(audited, float).reshape(-1, 5).T
        at, share = (causes.astype(int), effects.astype(int)), share.clip(1e-30)
        df_resid, inflation = self.df_resid[at[1]], self.inflation[at]
        beyond = np.array(sorted(frozenset().union(*(o.beyond_linear for o in self.opinions))), int).reshape(
            -1, 2
        )
        smallest = np.fmin.reduce([opinion.p_value[tuple(beyond.T)] for opinion in self.opinions])
        plain = smallest < constants.BEYOND_DOUBT
        tested, checked = self.testable & self.record.assumptions.possible, []
        for opinion, sees_curves, evidence in zip(
            self.opinions, self.sees_curves, self.evidence, strict=True
        ):
            p_value = opinion.p_value.copy()
            own = _deflated(p_value[at] * share, inflation, df_resid, chi_square) / share
            if not sees_curves:
                own = np.maximum(
                    own, f_test(chi_square / inflation, terms, df_resid) * (evidence[at[1]] == 0)
                )
            p_value[at] = own.clip(max=1)
            p_value[~tested] = np.nan
            if not sees_curves:
                # A hidden driver's work shows at far lags too, so its finder is heard on all but plain links.
                p_value[tuple(beyond[plain | (evidence[beyond[:, 1]] == 0)].T)] = np.nan
            checked.append(p_value)
        return checked

    @cached_property
    def df_resid(self) -> np.ndarray:
        """By effect."""
        df_resid = np.full(self.record.terms.variables, np.nan)
        df_resid[list(self.audits)] = [max(audit.df_resid, 1) for audit in self.audits.values()]
        return df_resid

    @cached_property
    def shared_df(self) -> np.ndarray:
        """By pair: the effect's degrees of freedom, times the share of its samples that have the cause."""
        overlap = self.record.whole.overlap
        return (self.df_resid * overlap / overlap.diagonal().clip(1)).clip(1).astype(np.float32)

    @cached_property
    def same_step_p_values(self) -> list[np.ndarray]:
        tested, at = (
            self.testable & self.record.assumptions.same_step,
            np.nonzero(self.directions.inflation > 1),
        )
        count, squares = self.record.gram.count, self.baseline.correlation[at] ** 2
        checked = []
        for own in (opinion.same_step_p_value for opinion in self.opinions):
            if own is None:
                checked.append(np.broadcast_to(np.nan, tested.shape))
                continue
            checked.append(np.where(tested, np.maximum(own, own.T), np.nan))
            checked[-1][at] = _deflated(
                checked[-1][at], self.directions.inflation[at], count, count * squares
            )
        return checked

    @cached_property
    def same_step_strength(self) -> np.ndarray:
        """The errors' correlation; for neighbours, given their other neighbours."""
        baseline, record = self.baseline, self.record
        correlation = (baseline.correlation * np.sqrt(record.gram.count / record.whole.overlap.clip(1))).clip(
            -1, 1
        )
        partial = np.zeros(correlation.shape, np.float32)
        for variable in np.flatnonzero(baseline.neighbours.any(axis=0)):
            among = np.append(variable, np.flatnonzero(baseline.neighbours[variable]))
            precision = invert(correlation[np.ix_(among, among)])
            spreads = np.sqrt(precision[0, 0] * precision.diagonal()[1:])
            partial[variable, among[1:]] = -precision[0, 1:] / np.where(spreads > 0, spreads, np.inf)
        return np.where(baseline.neighbours & (partial != 0), (partial + partial.T) / 2, correlation)

    def directed(self) -> Combined:
        return combine(self.directed_p_values, list(self.log_weights), self.record.assumptions.alpha)

    def same_step(self) -> Combined:
        by_pair = [np.minimum.outer(own, own) if own.any() else own for own in self.evidence]
        return combine(self.same_step_p_values, by_pair, self.record.assumptions.alpha)


def _deflated(
    p_value: np.ndarray, inflation: np.ndarray, df_resid: np.ndarray | int, chi_square: np.ndarray
) -> np.ndarray:
    """Divide the statistic behind each p-value. `chi_square` stands in where that has underflowed."""
    behind = np.square(stdtrit(df_resid, p_value.clip(1e-100) / 2))
    behind = np.where(p_value < 1e-100, np.maximum(behind, chi_square), behind)
    return np.where(inflation > 1, np.maximum(f_test(behind / inflation, 1, df_resid), p_value), p_value)
