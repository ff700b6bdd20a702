"""Which way a link within one time step points, from the baseline's models and errors."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.baseline import Baseline, Model, regress
from causaldask.learners.pooled.record import Record
from causaldask.stats.non_normality import (
    entropy_log_odds,
    negentropy,
    skew_statistic,
    skewness,
    standardised,
)

MOST_ROWS = 16_384


@dataclass(frozen=True)
class Directions:
    """By pair: the log-odds of row -> column against column -> row; and by how much heavy tails inflate the
    variance of the errors' correlation. `misfit` is above one where the errors are large together whichever
    is taken as the cause, so that neither direction describes them."""

    log_odds: np.ndarray
    inflation: np.ndarray
    misfit: np.ndarray

    @classmethod
    def of(cls, record: Record, baseline: Baseline, linked: np.ndarray) -> Directions:
        models, (log_odds, inflation, misfit) = baseline.models, np.zeros((3, *linked.shape), np.float32)
        variables = np.flatnonzero(linked.any(axis=0)).tolist()
        known = {v: models[v].errors != 0 for v in variables}
        errors = _Shapes({v: models[v].errors for v in variables}, known)
        levels = _Shapes(
            dict(zip(variables, record.sample.columns(np.array(variables, int)), strict=True)), known
        )
        for first, second in np.argwhere(np.triu(linked)).tolist():
            pair, both = (
                ([first, second], [second, first]),
                np.flatnonzero(known[first] & known[second])[:MOST_ROWS],
            )
            clues = [
                _from_lags(record, models[first], models[second], baseline.correlation[first, second]),
                0,
                0,
                0,
            ]
            if len(both) >= constants.FEWEST_ROWS:
                inflation[pair], misfit[pair] = _inflation(*errors.pair(first, second, both))
            if len(both) >= constants.SHAPE_ROWS:
                clues[1:] = (
                    errors.by_entropy(first, second, both),
                    errors.by_skew(first, second, both),
                    levels.by_skew(first, second, both),
                )
            # Each clue rests on assumptions, so a strong one counts far less than its own model would have
            # it.
            odds = np.arcsinh(np.divide(clues, constants.CLUE_SCALE)) @ constants.CLUE_WEIGHTS
            log_odds[pair] = odds, -odds
        return cls(log_odds, inflation.clip(1), misfit.clip(1))


class _Shapes:
    """The distributions of some variables.

    They count only as far as they differ from normal ones, taken together.
    """

    def __init__(self, series: dict[int, np.ndarray], known: dict[int, np.ndarray]) -> None:
        self._series = series
        own = {
            v: standardised(values[known[v]][:MOST_ROWS]) for v, values in series.items() if known[v].any()
        }
        skews = np.array([skewness(values) for values in own.values()])
        shared = skews.sum() / np.sqrt(len(own) + 1)
        # Where a variable's own skew is in doubt, that of the others decides.
        self._signs = dict(zip(own, np.sign(skews + np.clip(shared, -2, 2)), strict=True))
        self._skew_trust = _beyond_chance(max(skews @ skews / (len(own) + 1), shared**2 / 2))
        self._entropy_trust = _beyond_chance(
            sum(len(x) * negentropy(x) for x in own.values()) / (len(own) + 1)
        )

    def pair(self, first: int, second: int, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return standardised(self._series[first][steps]), standardised(self._series[second][steps])

    def by_entropy(self, first: int, second: int, steps: np.ndarray) -> float:
        return self._entropy_trust and self._entropy_trust * entropy_log_odds(
            *self.pair(first, second, steps)
        )

    def by_skew(self, first: int, second: int, steps: np.ndarray) -> float:
        one, other = self.pair(first, second, steps)
        return self._skew_trust * skew_statistic(one * self._signs[first], other * self._signs[second])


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
        gram = record.gram_for(effect, np.append(past, cause))
        t_values += [
            regress(gram, np.r_[effect, past, given].astype(int)).t_values[: len(past), 0]
            for given in ([], [cause])
        ]
    one_alone, one_after, other_alone, other_after = (
        np.minimum(np.square(t_values), constants.TERM_COST).sum(axis=1) / 2
    )
    lead = (other_alone + one_after) - (one_alone + other_after)
    # A slow hidden driver makes each seem to lead the other.
    mutual = max(min(np.sign(correlation) * np.array([t_values[0][1], t_values[2][0]])), 0) ** 2
    return float(np.sign(lead) * max(abs(lead) - mutual, 0))
