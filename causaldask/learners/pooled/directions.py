"""Which way a link within one time step points, from the baseline's models and errors."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.baseline import Baseline
from causaldask.learners.pooled.dispatch import Dispatch, Pending
from causaldask.learners.pooled.models import Model, regress
from causaldask.learners.pooled.pairs import Pair
from causaldask.learners.pooled.record import Record
from causaldask.stats.non_normality import (
    entropy_log_odds,
    negentropy,
    skew_statistic,
    skewness,
    standardised,
)

MOST_ROWS = 16_384


class Direction(NamedTuple):
    """The log-odds of first -> second against the reverse; and by how much heavy tails inflate the variance
    of the errors' correlation. `misfit` is above one where the errors are large together whichever is taken
    as the cause, so that neither direction describes them."""

    log_odds: float
    inflation: float
    misfit: float


class _Shape(NamedTuple):
    """How far one variable is from normal. `entropy` is its errors' negentropy times their number."""

    error_skew: float
    level_skew: float
    entropy: float


class _Skews:
    """Of some variables. They count only as far as they differ from zero, taken together."""

    def __init__(self, variables: list[int], skews: np.ndarray) -> None:
        shared = skews.sum() / np.sqrt(len(skews) + 1)
        # Where a variable's own skew is in doubt, that of the others decides.
        self._signs = dict(zip(variables, np.sign(skews + np.clip(shared, -2, 2)).tolist(), strict=True))
        self.trust = _beyond_chance(max(skews @ skews / (len(skews) + 1), shared**2 / 2))

    def clue(self, pair: Pair, values: tuple[np.ndarray, ...]) -> float:
        turned = (own * self._signs[variable] for variable, own in zip(pair, values, strict=True))
        return self.trust and self.trust * skew_statistic(*turned)


def weigh_directions(dispatch: Dispatch, baseline: Pending, linked: Pending) -> Pending:
    """The Direction of each pair in the list `linked`."""
    shapes = dispatch.by_target("orient", _shapes, baseline, linked)
    return dispatch.by_target("orient", _directions, baseline, linked, shapes)


def _shapes(record: Record, targets: range, baseline: Baseline, linked: list[Pair]) -> dict[int, _Shape]:
    shapes = {}
    for variable in sorted({variable for pair in linked for variable in pair if variable in targets}):
        if len(known := np.flatnonzero(baseline.models[variable].errors)[:MOST_ROWS]):
            errors = standardised(baseline.models[variable].errors[known])
            levels = standardised(record.sample.columns(np.array([variable]))[0, known])
            shapes[variable] = _Shape(skewness(errors), skewness(levels), len(errors) * negentropy(errors))
    return shapes


def _directions(
    record: Record, targets: range, baseline: Baseline, linked: list[Pair], shapes: dict[int, _Shape]
) -> dict[Pair, Direction]:
    """A pair goes to either of its ends, so that every group of targets gets its share."""
    error_skew, level_skew, entropy = np.array(list(shapes.values())).reshape(-1, 3).T
    of_errors, of_levels = _Skews(list(shapes), error_skew), _Skews(list(shapes), level_skew)
    entropy_trust, directions = _beyond_chance(entropy.sum() / (len(shapes) + 1)), {}
    for pair in (pair for pair in linked if pair[sum(pair) % 2] in targets):
        one, other = (baseline.models[variable] for variable in pair)
        both = np.flatnonzero((one.errors != 0) & (other.errors != 0))[:MOST_ROWS]
        clues, tails = [_from_lags(record, one, other, baseline.correlation[pair]), 0, 0, 0], (1.0, 1.0)
        if len(both) >= constants.FEWEST_ROWS:
            errors = standardised(one.errors[both]), standardised(other.errors[both])
            tails = _inflation(*errors)
        if len(both) >= constants.SHAPE_ROWS:
            levels = tuple(map(standardised, record.sample.columns(np.array(pair)).take(both, axis=1)))
            by_entropy = entropy_trust and entropy_trust * entropy_log_odds(*errors)
            clues[1:] = by_entropy, of_errors.clue(pair, errors), of_levels.clue(pair, levels)
        # Each clue rests on assumptions, so a strong one counts far less than its own model would have it.
        log_odds = np.arcsinh(np.divide(clues, constants.CLUE_SCALE)) @ constants.CLUE_WEIGHTS
        directions[pair] = Direction(float(log_odds), max(tails[0], 1), max(tails[1], 1))
    return directions


def _beyond_chance(statistic: float) -> float:
    """From 0 for a statistic at its mean under normality, which is one, to 1 at twice that."""
    return float(np.clip(statistic - 1, 0, 1))


def _inflation(one: np.ndarray, other: np.ndarray) -> tuple[float, float]:
    slope = np.mean(one * other)
    after = (
        np.mean((one * standardised(other - slope * one)) ** 2),
        np.mean((other * standardised(one - slope * other)) ** 2),
    )
    return max(min(after), np.mean((one * other) ** 2) / (1 + 2 * slope**2)), min(after)


def _from_lags(record: Record, one: Model, other: Model, correlation: float) -> float:
    """A cause passes its own causes on to its effect, so the true order needs the fewest lagged terms."""
    pair = np.array([one.target, other.target])
    past = np.array(list(dict.fromkeys([*(pair + record.terms.variables), *one.columns, *other.columns])))
    t_values = []
    for effect, cause in (pair, pair[::-1]):
        gram = record.among(np.concatenate([[effect], past, [cause]]))
        t_values += [regress(gram, np.arange(len(past) + more)).t_values[: len(past), 0] for more in (1, 2)]
    one_alone, one_after, other_alone, other_after = (
        np.minimum(np.square(t_values), constants.TERM_COST).sum(axis=1) / 2
    )
    lead = (other_alone + one_after) - (one_alone + other_after)
    # A slow hidden driver makes each seem to lead the other.
    mutual = max(min(np.sign(correlation) * np.array([t_values[0][1], t_values[2][0]])), 0) ** 2
    return float(np.sign(lead) * max(abs(lead) - mutual, 0))
