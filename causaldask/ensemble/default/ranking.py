"""A score for every pair, kept or not."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from causaldask.ensemble.default.decision import Decision
from causaldask.ensemble.default.vote import Electorate
from causaldask.ensemble.findings import ratio


def scores(electorate: Electorate, decision: Decision) -> np.ndarray:
    """From 0 to 1, and above a half for the edges.

    Pairs rank by the size of their effect: the learners' weighted mean of the lagged one, plus the same-step
    one times the probability that it points this way. Every learner counts here, by its skill alone.
    """
    opinions, pairs = electorate.opinions, electorate.pairs
    skill = np.exp(electorate.log_weights - electorate.evidence).astype(np.float32)
    lagged = _mean(
        zip((opinion.lagged.size for opinion in opinions), skill.take(pairs.effect, axis=1), strict=True)
    )
    within = _mean((opinion.same_step.size, np.float32(1)) for opinion in opinions if opinion.same_step)
    within = within * electorate.record.assumptions.same_step[pairs.at]
    within = (within + within[pairs.reverse]) / 2 * np.nan_to_num(decision.direction, nan=0.5)
    return (decision.edges + np.tanh(lagged + within)) / 2


def _mean(weighted: Iterable[tuple[np.ndarray, np.ndarray | np.float32]]) -> np.ndarray:
    total, weights = np.zeros((), np.float32), np.zeros((), np.float32)
    for sizes, weight in weighted:
        total, weights = total + np.fmax(sizes, 0) * weight, weights + ~np.isnan(sizes) * weight
    return np.nan_to_num(ratio(total, weights))
