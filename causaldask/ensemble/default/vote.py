"""From the learners' opinions, and the checks on them, to the links of the graph."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from causaldask.ensemble.default.audit import Audit
from causaldask.ensemble.default.ballots import Audited
from causaldask.ensemble.default.inflation import centring_inflation, dickey_fuller, wandering
from causaldask.ensemble.default.rule import Combined, combine
from causaldask.learners.pooled import constants
from causaldask.learners.pooled.baseline import Baseline
from causaldask.learners.pooled.directions import Direction
from causaldask.learners.pooled.opinion import Opinion
from causaldask.learners.pooled.pairs import Pair, Pairs
from causaldask.learners.pooled.record import Record
from causaldask.stats.least_squares import f_test, invert


@dataclass(frozen=True)
class Electorate:
    """The learners, their opinions in the same order, and the checks on those, for the listed `pairs`.

    testable: by (cause, effect), of all pairs. log_odds, tail_inflation, misfit: by pair, as in Direction.
    """

    record: Record
    baseline: Baseline
    pairs: Pairs
    sees_curves: Sequence[bool]
    opinions: Sequence[Opinion]
    audits: Mapping[int, Audit]
    silent_periods: Mapping[int, int]
    testable: np.ndarray
    log_odds: np.ndarray
    tail_inflation: np.ndarray
    misfit: np.ndarray

    @classmethod
    def of(
        cls,
        record: Record,
        baseline: Baseline,
        sees_curves: Sequence[bool],
        opinions: Sequence[Opinion],
        audited: Audited,
        directions: Mapping[Pair, Direction],
    ) -> Electorate:
        size, audits = record.terms.variables, audited.audits
        named = [(cause, target) for target, audit in audits.items() for cause in audit.causes]
        named += [pair for opinion in opinions for pair in (*opinion.arrows, *opinion.claims)]
        pairs = baseline.pairs.including(
            np.array(named, int).reshape(-1, 2) @ [size, 1], *(opinion.numbers for opinion in opinions)
        )
        testable, unfitted = record.testable(), np.setdiff1d(np.arange(size), list(audits))
        testable[unfitted] = testable[:, unfitted] = False
        log_odds, tails, at = (
            np.zeros(len(pairs), np.float32),
            np.ones((2, len(pairs)), np.float32),
            pairs.places(directions),
        )
        weighed = np.array(list(directions.values())).reshape(-1, 3).T
        for places, sign in ((at, 1), (pairs.reverse[at], -1)):
            log_odds[places], tails[:, places] = sign * weighed[0], weighed[1:]
        silent = {target: count for group in audited.effects for target, count in group.silent_periods()}
        opinions = [opinion.on(pairs) for opinion in opinions]
        return cls(record, baseline, pairs, sees_curves, opinions, audits, silent, testable, log_odds, *tails)

    @cached_property
    def tested(self) -> np.ndarray:
        """By pair: it may be an edge, and the data can tell."""
        return self.testable[self.pairs.at] & self.record.assumptions.possible[self.pairs.at]

    @cached_property
    def unlisted_tests(self) -> tuple[int, int]:
        """How many directed and same-step links were tested among the pairs that are not listed."""
        if len(self.pairs) == self.pairs.size**2:
            return 0, 0
        # `testable` is symmetric, and its transpose is laid out as the assumptions are.
        masks = (
            self.testable.T & own
            for own in (self.record.assumptions.possible, self.record.assumptions.same_step)
        )
        directed, same_step = (
            int(np.count_nonzero(own) - np.count_nonzero(own[self.pairs.at])) for own in masks
        )
        return directed, same_step // 2 * any(opinion.same_step for opinion in self.opinions)

    @cached_property
    def correlation(self) -> np.ndarray:
        """By pair, of the baseline's errors."""
        correlation = self.baseline.correlation[self.pairs.at]
        return (correlation + correlation[self.pairs.reverse]) / 2

    @cached_property
    def unit_root(self) -> np.ndarray:
        return dickey_fuller(self.record.gram, self.record.terms.variables)

    @cached_property
    def _audited(self) -> tuple[np.ndarray, ...]:
        """The places of the audits' causes; and the share, chi-square, terms and inflation of each."""
        causes = {
            (cause, own.target): found for own in self.audits.values() for cause, found in own.causes.items()
        }
        rows = [(own.share, own.chi_square, own.terms, own.inflation) for own in causes.values()]
        return self.pairs.places(causes), *np.array(rows, float).reshape(-1, 4).T

    @cached_property
    def inflation(self) -> np.ndarray:
        """By pair, of the variance of a lagged effect's estimate."""
        walks, (cause, effect) = wandering(self.unit_root).astype(np.float32), self.pairs.at
        inflation = 1 + (constants.RANDOM_WALK_INFLATION - 1) * walks[cause] * walks[effect]
        inflation += centring_inflation(self.record.sample, self.record.gram.count)[effect]
        inflation[cause == effect] = 1
        inflation[self._audited[0]] *= self._audited[-1]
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
        log_skill = np.zeros_like(self.evidence)
        log_skill[:, list(self.audits)] = np.log([audit.skill for audit in self.audits.values()]).T
        return np.where(self.evidence == 0, log_skill, self.evidence)

    @cached_property
    def directed_p_values(self) -> np.ndarray:
        """By (learner, pair), after the audit. One that cannot see a link of its kind abstains on it.

        A linear learner is credited with no more than the audit shows, which allows for curves and slow
        swings.
        """
        (at, share, chi_square, terms, _), effect = self._audited, self.pairs.effect
        share, df_resid, inflation = share.clip(1e-30), self.df_resid[effect[at]], self.inflation[at]
        checked = np.array([opinion.lagged.p_value for opinion in self.opinions])
        beyond = self.pairs.places(frozenset().union(*(opinion.beyond_linear for opinion in self.opinions)))
        plain = np.fmin.reduce(checked[:, beyond]) < constants.BEYOND_DOUBT
        shown = f_test(chi_square / inflation, terms, df_resid)
        for p_value, sees_curves, evidence in zip(checked, self.sees_curves, self.evidence, strict=True):
            p_value[at] = (_deflated(p_value[at] * share, inflation, df_resid, chi_square) / share).clip(
                max=1
            )
            if not sees_curves:
                p_value[at] = np.maximum(p_value[at], shown * (evidence[effect[at]] == 0))
                # A hidden driver's work shows at far lags too, so its finder is heard on all but plain links.
                p_value[beyond[plain | (evidence[effect[beyond]] == 0)]] = np.nan
        checked[:, ~self.tested] = np.nan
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
        per_sample = self.df_resid / overlap.diagonal().clip(1)
        return (per_sample[self.pairs.effect] * overlap[self.pairs.at]).clip(1).astype(np.float32)

    @cached_property
    def same_step_p_values(self) -> np.ndarray:
        """By (learner, pair): the weaker of what it finds from either end."""
        pairs, count, at = self.pairs, self.record.gram.count, self.tail_inflation > 1
        checked = np.full((len(self.opinions), len(pairs)), np.nan)
        for p_value, tests in zip(checked, (opinion.same_step for opinion in self.opinions), strict=True):
            if tests:
                np.maximum(tests.p_value, tests.p_value[pairs.reverse], out=p_value)
                p_value[at] = _deflated(
                    p_value[at], self.tail_inflation[at], count, count * self.correlation[at] ** 2
                )
        checked[:, ~(self.testable[pairs.at] & self.record.assumptions.same_step[pairs.at])] = np.nan
        return checked

    @cached_property
    def same_step_strength(self) -> np.ndarray:
        """By pair: the errors' correlation; for neighbours, given their other neighbours."""
        record, pairs, partial = self.record, self.pairs, np.zeros(len(self.pairs), np.float32)

        def correlation(at: tuple[np.ndarray, ...]) -> np.ndarray:
            return (
                self.baseline.correlation[at] * np.sqrt(record.gram.count / record.whole.overlap[at].clip(1))
            ).clip(-1, 1)

        linked = np.flatnonzero(self.baseline.neighbours[pairs.at])
        for own in np.split(linked, np.flatnonzero(np.diff(pairs.cause[linked])) + 1) if len(linked) else ():
            among = np.append(pairs.cause[own[0]], pairs.effect[own])
            precision = invert(correlation(np.ix_(among, among)))
            spreads = np.sqrt(precision[0, 0] * precision.diagonal()[1:])
            partial[own] = -precision[0, 1:] / np.where(spreads > 0, spreads, np.inf)
        return np.where(partial != 0, (partial + partial[pairs.reverse]) / 2, correlation(pairs.at))

    def directed(self) -> Combined:
        return self._combined(self.directed_p_values, self.log_weights.take(self.pairs.effect, axis=1))

    def same_step(self) -> Combined:
        weaker_end = np.minimum(*(self.evidence.take(end, axis=1) for end in self.pairs.at))
        return self._combined(self.same_step_p_values, weaker_end)

    def _combined(self, p_values: np.ndarray, log_weights: np.ndarray) -> Combined:
        return combine(p_values, log_weights, self.record.assumptions.alpha, self.pairs.size)


def _deflated(
    p_value: np.ndarray, inflation: np.ndarray, df_resid: np.ndarray | int, chi_square: np.ndarray
) -> np.ndarray:
    """Divide the statistic behind each p-value. `chi_square` stands in where that has underflowed."""
    behind = np.square(stdtrit(df_resid, p_value.clip(1e-100) / 2))
    behind = np.where(p_value < 1e-100, np.maximum(behind, chi_square), behind)
    return np.where(inflation > 1, np.maximum(f_test(behind / inflation, 1, df_resid), p_value), p_value)
