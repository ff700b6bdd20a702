"""A score for every pair, kept or not."""

from __future__ import annotations

import numpy as np

from causaldask.ensemble.default.decision import Decision
from causaldask.ensemble.default.vote import Electorate
from causaldask.ensemble.findings import mean_of_known


def scores(electorate: Electorate, decision: Decision) -> np.ndarray:
    lagged = np.nan_to_num(mean_of_known(np.array([opinion.size for opinion in electorate.opinions])))
    return (decision.edges + lagged) / 2
