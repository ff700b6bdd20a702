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
    opinions, skill = (
        electorate.opinions,
        np.exp(electorate.log_weights - electorate.evidence).astype(np.float32),
    )
    lagged = _mean(zip((opinion.size for opinion in opinions), skill, strict=True))
    within = _mean(
        (opinion.same_step_size, np.float32(1)) for opinion in opinions if opinion.same_step_size is not None
    )
    within = (
        (within + np.transpose(within))
        / 2
        * np.nan_to_num(decision.direction, nan=0.5)
        * electorate.record.assumptions.same_step
    )
    return (decision.edges + np.tanh(lagged + within)) / 2


def _mean(weighted: Iterable[tuple[np.ndarray, np.ndarray | np.float32]]) -> np.ndarray:
    total, weights = np.zeros((), np.float32), np.zeros((), np.float32)
    for sizes, weight in weighted:
        total, weights = total + np.nan_to_num(sizes) * weight, weights + ~np.isnan(sizes) * weight
    return np.nan_to_num(ratio(total, weights))
