"""Which links are kept: the vote, the false discovery rate, the partitions' check, and directions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from causaldask.ensemble.default.ballots import Ballots, same_step_by_period
from causaldask.ensemble.default.rule import adjust_together
from causaldask.ensemble.default.shadows import shadowed
from causaldask.ensemble.default.stability import Stability
from causaldask.ensemble.default.vote import Electorate
from causaldask.ensemble.findings import mean_of_known
from causaldask.ensemble.weights import weigh
from causaldask.learners.pooled import constants


@dataclass(frozen=True)
class LinkFamily:
    """The directed links, or the same-step ones. `t_values` and `strengths` are by (learner, period, pair of
    `pairs`), along the whole series' effect, and `typical` is the learners' mean t-value. The masks and
    the adjusted `p_value` are by (cause, effect)."""

    p_value: np.ndarray
    outvoted: np.ndarray
    pairs: np.ndarray
    t_values: np.ndarray
    typical: np.ndarray
    strengths: np.ndarray
    stability: Stability
    significant: np.ndarray
    kept: np.ndarray

    @classmethod
    def of(
        cls,
        p_value: np.ndarray,
        outvoted: np.ndarray,
        pairs: np.ndarray,
        tests: np.ndarray,
        weights: np.ndarray,
        alpha: float,
    ) -> LinkFamily:
        typical = mean_of_known(tests[0])
        stability = Stability.of(typical, weights, alpha)
        significant = p_value <= alpha
        kept = significant.copy()
        kept[tuple(pairs[stability.episodic].T)] = False
        return cls(p_value, outvoted, pairs, tests[0], typical, tests[1], stability, significant, kept)


@dataclass(frozen=True)
class Decision:
    """direction: by pair, the probability that a same-step link runs that way. `oriented` ones get an arrow.

    errors, weights: by (learner, period).
    """

    directed: LinkFamily
    same_step: LinkFamily
    direction: np.ndarray
    oriented: np.ndarray
    edges: np.ndarray
    shadows: np.ndarray
    errors: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, electorate: Electorate, ballots: Sequence[Ballots], heuristic: str) -> Decision:
        record, assumptions = electorate.record, electorate.record.assumptions
        errors = np.array(
            [[own.errors.get(period, np.nan) for period in range(record.periods)] for own in ballots]
        )
        weights = np.array([weigh(own, heuristic) for own in errors])
        votes = electorate.directed(), electorate.same_step()
        p_values = adjust_together(votes[0].p_value, votes[1].p_value)
        tests = (
            _directed_tests(ballots, record.terms.variables, record.periods),
            _same_step_tests(electorate, p_values[1]),
        )
        directed, same_step = (
            LinkFamily.of(p_value, vote.outvoted, *own, weights.mean(axis=0), assumptions.alpha)
            for p_value, vote, own in zip(p_values, votes, tests, strict=True)
        )
        # The partitions refit the mean, so they say nothing of a link that a learner measured in another way.
        for pair in frozenset().union(*(set(o.claims) & o.beyond_linear for o in electorate.opinions)):
            in_the_mean = electorate.audits[pair[1]].causes.get(pair[0])
            if in_the_mean is None or in_the_mean.chi_square < 2 * constants.PLAINLY * in_the_mean.inflation:
                directed.kept[pair] = directed.significant[pair]
        lagged, within = shadowed(electorate, p_values)
        shadows = lagged & directed.kept, within & same_step.kept
        directed.kept[shadows[0]] = same_step.kept[shadows[1]] = False
        known = assumptions.required_at[..., 0]
        same_step.kept[known | known.T] = True
        direction = _direction(electorate, directed.kept, same_step.kept)
        oriented = same_step.kept & (direction >= constants.SURE_DIRECTION) & assumptions.possible
        edges = directed.kept | oriented | (assumptions.required & ~np.eye(len(known), dtype=bool))
        return cls(
            directed,
            same_step,
            direction,
            oriented,
            edges,
            shadows[0] | (shadows[1] & ~directed.significant),
            errors,
            weights,
        )

    @property
    def undirected(self) -> np.ndarray:
        sure = self.direction >= constants.SURE_DIRECTION
        return self.same_step.kept & ~sure & ~sure.T


def _directed_tests(ballots: Sequence[Ballots], size: int, periods: int) -> tuple[np.ndarray, np.ndarray]:
    numbers = np.unique(np.concatenate([own.cause * size + own.effect for own in ballots]))
    tests = np.full((2, len(ballots), periods, len(numbers)), np.nan)
    for learner, own in enumerate(ballots):
        at = own.period, np.searchsorted(numbers, own.cause * size + own.effect)
        np.fmax.at(tests[0, learner], at, own.t_value)
        np.fmax.at(tests[1, learner], at, own.strength)
    return np.column_stack(np.divmod(numbers, size)), tests


def _same_step_tests(electorate: Electorate, p_value: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    pairs = np.argwhere(np.triu(p_value <= electorate.record.assumptions.alpha))
    tests = np.array(same_step_by_period(electorate.record, electorate.baseline, pairs))
    voting = np.array([~np.isnan(own[tuple(pairs.T)]) for own in electorate.same_step_p_values])
    tests = np.where(voting[:, None], tests[:, None], np.nan)
    return np.vstack([pairs, pairs[:, ::-1]]), np.concatenate([tests, tests], axis=3)


def _direction(electorate: Electorate, leads: np.ndarray, linked: np.ndarray) -> np.ndarray:
    assumptions, directions = electorate.record.assumptions, electorate.directions
    log_odds = directions.log_odds.copy()
    # A rule of orientation rests on tests of what the link passes on, which a faint link leaves powerless.
    power = np.minimum(
        electorate.record.gram.count * electorate.baseline.correlation**2 / (2 * constants.PLAINLY), 1
    )
    log_odds += power * sum(
        opinion.direction for opinion in electorate.opinions if opinion.direction is not None
    )
    log_odds += constants.LEAD_LOG_ODDS * (leads.astype(np.float32) - leads.T)
    required = assumptions.required_at[..., 0] | (assumptions.required & ~assumptions.required.T)
    known = required | (assumptions.allowed[..., 0] & ~assumptions.allowed[..., 0].T)
    direction = np.where(known & ~required.T, 1, np.where(known.T, 0, expit(log_odds / directions.misfit**2)))
    return np.where(linked, direction, np.nan).astype(np.float32)
