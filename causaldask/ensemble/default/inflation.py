"""How far least squares overstates a link's evidence: changing variance, heavy tails and unit roots."""

from __future__ import annotations

import numpy as np

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.sample import Sample
from causaldask.learners.pooled.stretch import BETWEEN
from causaldask.stats.least_squares import invert, solve
from causaldask.stats.stepwise import Gram


def sandwich(sample: Sample, columns: np.ndarray, groups: dict[int, np.ndarray]) -> dict[int, float]:
    """For each group of predictors of the first column: the ratio of the robust (HC3) variance to
    the plain.
    """
    values, observed = sample.columns(columns), sample.observed(columns[0])
    values = values if observed.all() else values.compress(observed, axis=1)
    if values.shape[1] < len(columns) + constants.FEWEST_ROWS // 3:
        return dict.fromkeys(groups, 1.0)
    values -= values.mean(axis=1, keepdims=True)
    inverse = invert(values[1:] @ values[1:].T)
    influence = inverse @ values[1:]
    slopes = influence @ values[0]
    errors = values[0] - slopes @ values[1:]
    left_out = (errors / np.maximum(1 - np.einsum("kn,kn->n", influence, values[1:]), 0.01)) ** 2
    # Each group's part of the fit, that no other term could stand in for.
    parts = {key: solve(inverse[g[:, None], g], slopes[g]) @ influence[g] for key, g in groups.items()}
    return {key: _ratio(part, errors, left_out) for key, part in parts.items()}


def _ratio(part: np.ndarray, errors: np.ndarray, left_out: np.ndarray) -> float:
    explained, without = part @ part, errors + part
    if not (explained > 0 and left_out.any()):
        return 1.0
    squares, total = np.square(part), without @ without
    # The errors without the group stay large where a few points make the whole effect.
    by_score = squares @ np.square(without) * len(part) / (explained * total) / (1 + 2 * explained / total)
    ratio = max(squares @ left_out / (explained * left_out.mean()), by_score, 1)
    if ratio <= constants.BULK_DISCOUNT:
        return float(ratio)
    ceiling = constants.BULK_DISCOUNT * explained / left_out.mean() / _in_the_bulk(part, without)
    return float(np.clip(ceiling, constants.BULK_DISCOUNT, ratio))


def _in_the_bulk(part: np.ndarray, without: np.ndarray) -> float:
    """The chi-square of an effect once the outer twentieths of it and of the errors are pulled in."""
    both = np.array([part, without])
    both = np.clip(both.T, *np.quantile(both, [0.05, 0.95], axis=1))
    products = (both - both.mean(axis=0)).prod(axis=1)
    return max(products.sum(), 0) ** 2 / max(products @ products, 1e-300) + 1e-9


def dickey_fuller(gram: Gram, variables: int) -> np.ndarray:
    """n(1 - rho) by variable, from the cross-products of lagged values."""
    now, before = gram.band(0)[:variables], gram.band(0)[variables : 2 * variables]
    return gram.count * (1 - gram.band(variables)[:variables] / np.sqrt(np.maximum(now * before, 1e-300)))


def wandering(statistic: np.ndarray) -> np.ndarray:
    """From 1 for a variable that cannot be told from a random walk, to 0 at three times that distance."""
    return np.clip(1.5 - statistic / (2 * constants.UNIT_ROOT), 0, 1)


def centring_inflation(sample: Sample, count: int) -> np.ndarray:
    """By effect, if its short members were each centred: that biases its links by about 1 / (2 T)
    (Nickell 1981).
    """
    stretch = sample.stretch
    firsts = np.flatnonzero(np.diff(stretch.start, prepend=-1))
    if len(firsts) < constants.FEWEST_ROWS:
        return np.zeros(len(stretch.values), np.float32)
    sums = np.add.reduceat(np.where(stretch.missing, 0, stretch.values), firsts, axis=1)
    length = np.count_nonzero(stretch.time != BETWEEN) / len(firsts)
    # Left alone, even white noise sums to about the root of the length.
    return ((np.square(sums).mean(axis=1) < length / 100) * count / (2 * length) ** 2).astype(np.float32)
