"""Links within one time step: between which variables, and which way."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import ndtri

from causaldask.learners.whole.fits import Fit
from causaldask.learners.whole.sample import Gram
from causaldask.learners.whole.search import Prior, stepwise
from causaldask.learners.whole.table import Table

TERM_COST = 9.0  # a term that a model plainly needs costs this much, in twice the log-likelihood
SWEEPS = 30


@dataclass(frozen=True)
class Coupling:
    """How the targets' errors move together. All but `shared` is by pair.

    correlation, inflation: of two variables' errors, with no other same-step condition.
    neighbours: each helps to explain the other's errors.
    shared: by variable, what its neighbours explain, as a multiple of what they leave.
    direction: log-odds of row -> column against column -> row.
    directness: log-odds of a direct link against a hidden common driver, from the lagged terms.
    """

    correlation: np.ndarray
    inflation: np.ndarray
    neighbours: np.ndarray
    shared: np.ndarray
    direction: np.ndarray
    directness: np.ndarray


def couple(table: Table, fits: Mapping[int, Fit], prior: Prior) -> Coupling:
    size, count = table.terms.variables, table.gram.count
    correlation = _error_correlation(table, fits)
    gram, picks, shared = (
        Gram(correlation, np.empty((0, size)), count),
        np.zeros((size, size), bool),
        np.zeros(size),
    )
    cross = ~np.eye(size, dtype=bool)
    open_pairs = (prior.possible | prior.possible.T) & cross
    for target in fits:
        model = stepwise(gram, target, np.where(open_pairs[target], ndtri(prior.level / 4) ** 2, np.inf))
        picks[target, model.columns] = True
        explained = model.slopes @ correlation[target, model.columns]
        shared[target] = explained / max(1 - explained, 1e-9)
    # Two causes of a third are tied only once it is given, so the plain correlation must show too.
    neighbours = picks & picks.T & (count * correlation**2 > ndtri(prior.level / 12) ** 2)
    inflation, direction, directness = np.ones((size, size)), np.zeros((size, size)), np.zeros((size, size))
    trust = _non_normality([fits[v].errors for v in np.flatnonzero(neighbours.any(axis=0)).tolist()])
    for first, second in np.argwhere(np.triu(neighbours)):
        one, other = fits[first], fits[second]
        both = (one.errors != 0) & (other.errors != 0)
        by_lags, direct = _from_lags(table, one, other, correlation[first, second])
        widening, by_shape = _from_shapes(one.errors[both], other.errors[both])
        pair = [first, second], [second, first]
        inflation[pair], directness[pair] = widening, direct
        direction[pair] = np.array([1, -1]) * (by_lags + trust * by_shape)
    direction = _with_triples(direction, correlation, neighbours, count)
    return Coupling(correlation, inflation, neighbours, shared, direction, directness)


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
    collider = np.subtract(*np.minimum(count * np.array([given, alone]) ** 2, TERM_COST)) / 2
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


def _error_correlation(table: Table, fits: Mapping[int, Fit]) -> np.ndarray:
    size = table.terms.variables
    with_columns, scatter = np.zeros((size, len(table.terms.rows))), np.zeros((size, size))
    for target, fit in fits.items():
        with_columns[target] = np.r_[1, -fit.slopes] @ table.gram.rows(fit.needed)
    for target, fit in fits.items():
        scatter[target] = with_columns[:, fit.needed] @ np.r_[1, -fit.slopes]
    varies = scatter.diagonal() > 1e-9 * table.gram.count * table.variances[:size]
    spread = np.sqrt(np.where(varies, scatter.diagonal(), np.inf))
    return (scatter + scatter.T) / 2 / spread / spread[:, None]


def _from_lags(table: Table, one: Fit, other: Fit, correlation: float) -> tuple[float, float]:
    """A cause passes its own causes on to its effect, so the true order needs the fewest lagged terms.

    This is the collider rule of PCMCI+, as a score. Returns the direction and the directness.
    """
    pair = np.array([one.target, other.target])
    past = np.array(list(dict.fromkeys([*(pair + table.terms.variables), *one.columns, *other.columns])))
    needed = np.r_[one.needed, other.needed]
    z_scores = []
    for effect, cause in (pair, pair[::-1]):
        for given in ([], [cause]):
            if (regression := table.regress(np.r_[effect, past, given].astype(int), needed)) is None:
                return 0, 0
            z_scores.append(regression.z_scores[: len(past)])
    one_alone, one_after, other_alone, other_after = (
        np.minimum(np.square(z_scores), TERM_COST).sum(axis=1) / 2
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
