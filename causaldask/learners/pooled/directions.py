"""Which way a link within one time step points, from the baseline's models and errors."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.baseline import Baseline, Model
from causaldask.learners.pooled.record import Record
from causaldask.learners.pooled.sparse import regress

SWEEPS = 30


@dataclass(frozen=True)
class Directions:
    """By pair.

    log_odds: of row -> column against column -> row.
    directness: the log-odds of a direct link against a hidden common driver, from the lagged terms.
    inflation: of the variance of the errors' correlation, by heavy tails.
    """

    log_odds: np.ndarray
    directness: np.ndarray
    inflation: np.ndarray
    parts: dict

    @classmethod
    def of(cls, record: Record, baseline: Baseline, linked: np.ndarray) -> Directions:
        models, correlation = baseline.models, baseline.correlation
        log_odds, directness, inflation = np.zeros((3, *linked.shape), np.float32)
        trust = _non_normality([models[v].errors for v in np.flatnonzero(linked.any(axis=0)).tolist()])
        parts = {}
        for first, second in np.argwhere(np.triu(linked)):
            one, other = models[first], models[second]
            both, pair = (one.errors != 0) & (other.errors != 0), ([first, second], [second, first])
            by_lags, directness[pair] = _from_lags(record, one, other, correlation[first, second])
            inflation[pair], by_shape = _from_shapes(one.errors[both], other.errors[both])
            log_odds[pair] = np.array([1, -1]) * (by_lags + trust * by_shape)
            parts[first, second] = by_lags, by_shape, trust
        return cls(
            _with_triples(log_odds, correlation, linked, record.gram.count),
            directness,
            inflation.clip(1),
            parts,
        )


def _with_triples(
    direction: np.ndarray, correlation: np.ndarray, neighbours: np.ndarray, count: int
) -> np.ndarray:
    """Let the two links of each open triple, a - c - b, inform each other by belief propagation.

    Both point at c if a and b are less related alone than given c. These are the collider and chain rules.
    """
    triples = [
        (a, c, b)
        for c, row in enumerate(neighbours)
        for a, b in combinations(np.flatnonzero(row), 2)
        if not neighbours[a, b]
    ]
    if not triples:
        return direction
    a, c, b = np.array(triples).T
    alone, left, right = correlation[a, b], correlation[a, c], correlation[b, c]
    given = (alone - left * right) / np.sqrt(np.maximum((1 - left**2) * (1 - right**2), 1e-12))
    collider = np.subtract(*np.minimum(count * np.array([given, alone]) ** 2, constants.TERM_COST)) / 2
    ends, messages, belief = np.array([a, b]), np.zeros((2, len(c))), direction
    for _ in range(SWEEPS):
        other = (belief[ends, c] - messages)[::-1]
        fresh = np.logaddexp(0, other + collider) - np.logaddexp(0, other)
        # That a chain has no collider says nothing of one link until the other is known to point inward.
        fresh = np.where(collider > 0, fresh, np.minimum(fresh - np.logaddexp(0, collider) + np.log(2), 0))
        messages = (messages + fresh) / 2
        inward = np.zeros(direction.shape)
        np.add.at(inward, (ends, c), messages)
        belief = direction + inward - inward.T
    return belief


def _from_lags(record: Record, one: Model, other: Model, correlation: float) -> tuple[float, float]:
    """A cause passes its own causes on to its effect, so the true order needs the fewest lagged terms.

    This is the collider rule of PCMCI+, as a score. Returns the direction and the directness.
    """
    pair = np.array([one.target, other.target])
    past = np.array(list(dict.fromkeys([*(pair + record.terms.variables), *one.columns, *other.columns])))
    z_scores = []
    for effect, cause in (pair, pair[::-1]):
        gram = record.gram_for(effect, np.append(past, cause))
        for given in ([], [cause]):
            z_scores.append(regress(gram, np.r_[effect, past, given].astype(int)).t_values[: len(past), 0])
    one_alone, one_after, other_alone, other_after = (
        np.minimum(np.square(z_scores), constants.TERM_COST).sum(axis=1) / 2
    )
    forward, backward = one_alone + other_after, other_alone + one_after
    # A slow hidden driver makes each seem to lead the other.
    mutual = max(min(np.sign(correlation) * np.array([z_scores[0][1], z_scores[2][0]])), 0) ** 2
    direction = np.sign(backward - forward) * max(abs(backward - forward) - mutual, 0)
    return direction, one_alone + other_alone - min(forward, backward)


def _from_shapes(one: np.ndarray, other: np.ndarray) -> tuple[float, float]:
    """The inflation of their correlation's variance; and the log-likelihood ratio of one -> other.

    The ratio is that of Hyvärinen and Smith (2013): the true order has the less normal errors.
    """
    if len(one) < 12:
        return 1, 0
    one, other = _standardised(one), _standardised(other)
    slope = np.mean(one * other)
    after_one, after_other = _standardised(other - slope * one), _standardised(one - slope * other)
    widening = min(np.mean((one * after_one) ** 2), np.mean((other * after_other) ** 2))
    odds = _negentropy(one) + _negentropy(after_one) - _negentropy(other) - _negentropy(after_other)
    return max(widening, np.mean((one * other) ** 2) / (1 + 2 * slope**2), 1), len(one) * odds


def _standardised(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / (values.std() or 1)


def _negentropy(z: np.ndarray) -> float:
    """Hyvärinen's (1998) approximation: one term for the tails and one for the skew."""
    tails = np.mean(np.abs(z) + np.log1p(np.exp(-2 * np.abs(z)))) - np.log(2) - 0.37457
    return float(79.047 * tails**2 + 7.4129 * np.mean(z * np.exp(-z * z / 2)) ** 2)


def _non_normality(errors: list[np.ndarray]) -> float:
    """From 0 where the errors are as normal as chance would leave them, to 1: shapes then say something."""
    known = [values[values != 0] for values in errors]
    observed = sum(len(values) * _negentropy(_standardised(values)) for values in known if len(values) > 1)
    return float(np.clip(2 - 2 * (len(known) + 1) / observed, 0, 1)) if observed > 0 else 0
