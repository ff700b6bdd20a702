"""The test of one link, given all else that predicts its target."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from causaldask.spatial.network.atlas import Atlas, PatchLink
from causaldask.spatial.network.conditioning import FEWEST_SAMPLES, Conditioning, conditions_of
from causaldask.stats.least_squares import f_test

_MEMORY_LAGS = 48
# Two series with a shared memory of m steps have a t squared that is too large by this many times m over the
# samples. It is the most that unrelated pairs needed, from white noise to random walks, after cleaning.
_PERSISTENCE_BIAS = 14.0
# Conditions are picked with the source in the model, and so a little in its favour. Each doubles the p-value,
# up to this many. On rough fields without links, that brings the false alarms from about alpha to below it.
_MOST_CHARGED = 3


class LinkEvidence(NamedTuple):
    strength: float  # the partial correlation
    coefficient: float
    p_value: float  # allowing for the search
    samples: int


def link_evidence(
    atlas: Atlas,
    link: PatchLink,
    into_target: Sequence[PatchLink] = (),
    into_source: Sequence[PatchLink] = (),
) -> LinkEvidence:
    """Test a link given the local conditions of its target and the other links. The largest p-value counts.

    Where other links end at the target, it is tested both with and without them. With them, a chain or a
    common source adds no link. Without them, nor does a source that only cancels part of another, such as a
    pattern that spans the field. Either test must allow for the whole search. The other need allow only for
    the choice of a source, since the target is then settled.

    A common source may also drive the link's source first and its target later. So the link must hold given
    what drove its source, which involves no search.
    """
    lagged = atlas.timeline.lagged
    target, source = atlas.series(link.target), lagged(atlas.series(link.source), link.lag)
    others = [lagged(atlas.series(other.source), other.lag) for other in into_target]
    given = conditions_of(atlas, link, target, into_target, present=np.isfinite(source + sum(others)))
    evidence = alone = _test(given, source, target)
    if into_target:
        alone = _test(conditions_of(atlas, link, target, (), present=np.isfinite(source)), source, target)
    costs = (
        atlas.cost(link.source, link.target) + np.log(2) * bool(into_target),
        atlas.patches.cost(link.source),
    )
    p_value = max(np.sort([evidence.p_value, alone.p_value]) * np.exp(costs))
    if evidence.strength * alone.strength <= 0:
        p_value = 1.0
    if into_source and p_value <= atlas.alpha:
        earlier = np.array(
            [lagged(atlas.series(other.source), other.lag + link.lag) for other in into_source]
        )
        p_value = max(p_value, _test(given.also(earlier), source, target).p_value)
    return evidence._replace(p_value=min(float(p_value), 1.0))


def unequal_variance(x: np.ndarray, y: np.ndarray, samples: np.ndarray | int) -> np.ndarray:
    """The variance of a correlation as the sample's fourth moments have it, over that for normal values."""
    xx, yy = np.square(x), np.square(y)
    scale = np.maximum(xx.sum(axis=-1, dtype=float) * yy.sum(axis=-1, dtype=float), 1e-300)
    return samples * (xx * yy).sum(axis=-1) / (scale + 2 * np.square((x * y).sum(axis=-1), dtype=float))


def _test(given: Conditioning, source: np.ndarray, target: np.ndarray) -> LinkEvidence:
    """A t-test, whose variance is raised for unequal variance, autocorrelated errors and persistence."""
    samples = len(given.steps)
    if samples < FEWEST_SAMPLES:
        return LinkEvidence(0.0, 0.0, 1.0, samples)
    x, y = given.residuals(np.array([source, target]))
    df_resid = samples - len(given.design) - 1
    if (
        df_resid < 1
        or min(x @ x / np.var(source[given.steps]), y @ y / np.var(target[given.steps])) < 1e-6 * samples
    ):
        return LinkEvidence(0.0, 0.0, 1.0, samples)
    coefficient, strength = x @ y / (x @ x), x @ y / np.sqrt((x @ x) * (y @ y))
    lags = min(_MEMORY_LAGS, samples // 8)
    of_source, of_errors = _autocorrelation(x, lags), _autocorrelation(y - coefficient * x, lags)
    inflation = unequal_variance(x, y, samples) * (1 + 2 * of_source @ of_errors)
    memories = (
        _autocorrelation(own[given.steps] - own[given.steps].mean(), lags) for own in (source, target)
    )
    memory = max(1 + 2 * np.dot(*memories), 1)
    inflation = max(inflation, 1) * (1 + _PERSISTENCE_BIAS * memory / samples)
    t_squared = df_resid * strength**2 / max(1 - strength**2, 1e-12) / inflation
    p_value = f_test(t_squared, 1, df_resid) * 2 ** min(given.chosen, _MOST_CHARGED)
    return LinkEvidence(float(strength), float(coefficient), float(p_value), samples)


def _autocorrelation(values: np.ndarray, lags: int) -> np.ndarray:
    """At lags from 1, under a taper whose square is Bartlett's."""
    products = np.correlate(np.r_[values, np.zeros(lags)], values)
    return products[1:] / max(products[0], 1e-300) * np.sqrt(1 - np.arange(1, lags + 1) / (lags + 1))
