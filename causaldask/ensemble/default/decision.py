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
from causaldask.learners.pooled.pairs import Pairs


@dataclass(frozen=True)
class LinkFamily:
    """The directed links, or the same-step ones. `t_values` and `strengths` are by (learner, period, place in
    `polled`), along the whole series' effect, and `typical` is the learners' mean t-value. The masks and
    the adjusted `p_value` are by pair."""

    p_value: np.ndarray
    outvoted: np.ndarray
    polled: np.ndarray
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
        polled: np.ndarray,
        tests: np.ndarray,
        weights: np.ndarray,
        alpha: float,
    ) -> LinkFamily:
        typical = mean_of_known(tests[0])
        stability = Stability.of(typical, weights, alpha)
        significant = p_value <= alpha
        kept = significant.copy()
        kept[polled[stability.episodic]] = False
        return cls(p_value, outvoted, polled, tests[0], typical, tests[1], stability, significant, kept)


@dataclass(frozen=True)
class Decision:
    """direction: by pair, the probability that a same-step link runs that way. `oriented` ones get an arrow.

    errors, weights: by (learner, period).
    """

    directed: LinkFamily
    same_step: LinkFamily
    direction: np.ndarray
    oriented: np.ndarray
    undirected: np.ndarray
    edges: np.ndarray
    shadows: np.ndarray
    errors: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, electorate: Electorate, ballots: Sequence[Ballots], heuristic: str) -> Decision:
        record, assumptions, pairs = electorate.record, electorate.record.assumptions, electorate.pairs
        errors = np.array(
            [[own.errors.get(period, np.nan) for period in range(record.periods)] for own in ballots]
        )
        weights = np.array([weigh(own, heuristic) for own in errors])
        votes = electorate.directed(), electorate.same_step()
        p_values = adjust_together(pairs, votes[0].p_value, votes[1].p_value, sum(electorate.unlisted_tests))
        tests = (
            _directed_tests(ballots, pairs, record.periods),
            _same_step_tests(electorate, p_values[1]),
        )
        directed, same_step = (
            LinkFamily.of(p_value, vote.outvoted, *own, weights.mean(axis=0), assumptions.alpha)
            for p_value, vote, own in zip(p_values, votes, tests, strict=True)
        )
        # The partitions refit the mean, so they say nothing of a link that a learner measured in another way.
        for cause, effect in frozenset().union(
            *(set(o.claims) & o.beyond_linear for o in electorate.opinions)
        ):
            in_the_mean = electorate.audits[effect].causes.get(cause)
            if in_the_mean is None or in_the_mean.chi_square < 2 * constants.PLAINLY * in_the_mean.inflation:
                at = pairs.place(cause, effect)
                directed.kept[at] = directed.significant[at]
        lagged, within = shadowed(electorate, p_values)
        shadows = lagged & directed.kept, within & same_step.kept
        directed.kept[shadows[0]] = same_step.kept[shadows[1]] = False
        known = assumptions.required_at[*pairs.at, 0]
        same_step.kept[known | known[pairs.reverse]] = True
        direction = _direction(electorate, directed.kept, same_step.kept)
        sure = direction >= constants.SURE_DIRECTION
        oriented = same_step.kept & sure & assumptions.possible[pairs.at]
        return cls(
            directed,
            same_step,
            direction,
            oriented,
            undirected=same_step.kept & ~sure & ~sure[pairs.reverse],
            edges=directed.kept | oriented | assumptions.required[pairs.at],
            shadows=shadows[0] | (shadows[1] & ~directed.significant),
            errors=errors,
            weights=weights,
        )


def _directed_tests(ballots: Sequence[Ballots], pairs: Pairs, periods: int) -> tuple[np.ndarray, np.ndarray]:
    places = [pairs.place(own.cause, own.effect) for own in ballots]
    polled = np.unique(np.concatenate(places))
    tests = np.full((2, len(ballots), periods, len(polled)), np.nan)
    for learner, own in enumerate(ballots):
        at = own.period, np.searchsorted(polled, places[learner])
        np.fmax.at(tests[0, learner], at, own.t_value)
        np.fmax.at(tests[1, learner], at, own.strength)
    return polled, tests


def _same_step_tests(electorate: Electorate, p_value: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    pairs, record = electorate.pairs, electorate.record
    polled = np.flatnonzero((p_value <= record.assumptions.alpha) & (pairs.cause < pairs.effect))
    tests = np.array(same_step_by_period(record, electorate.baseline, [pairs[at] for at in polled]))
    tests = np.where(np.isnan(electorate.same_step_p_values[:, None, polled]), np.nan, tests[:, None])
    return np.append(polled, pairs.reverse[polled]), np.concatenate([tests, tests], axis=3)


def _direction(electorate: Electorate, leads: np.ndarray, linked: np.ndarray) -> np.ndarray:
    assumptions, pairs, reverse = electorate.record.assumptions, electorate.pairs, electorate.pairs.reverse
    # A rule of orientation rests on tests of what the link passes on, which a faint link leaves powerless.
    power = np.minimum(electorate.record.gram.count * electorate.correlation**2 / (2 * constants.PLAINLY), 1)
    arrows = pairs.places(arrow for opinion in electorate.opinions for arrow in opinion.arrows)
    for_it = (
        constants.RULE_LOG_ODDS * power * np.bincount(arrows, minlength=len(pairs))
        + constants.LEAD_LOG_ODDS * leads
    )
    log_odds = electorate.log_odds + for_it - for_it[reverse]
    allowed, somehow = assumptions.allowed[*pairs.at, 0], assumptions.required[pairs.at]
    required = assumptions.required_at[*pairs.at, 0] | (somehow & ~somehow[reverse])
    known = required | (allowed & ~allowed[reverse])
    direction = np.where(
        known & ~required[reverse], 1, np.where(known[reverse], 0, expit(log_odds / electorate.misfit**2))
    )
    return np.where(linked, direction, np.nan).astype(np.float32)
