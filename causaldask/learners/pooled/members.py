"""The default method's own learners, by name."""

from __future__ import annotations

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.hidden import HiddenDrivers
from causaldask.learners.pooled.opinion import PooledLearner
from causaldask.learners.pooled.pcmci_plus import PooledPCMCIPlus
from causaldask.learners.pooled.ridge import ShrinkageGranger
from causaldask.learners.pooled.sparse import SparseNetwork
from causaldask.learners.pooled.trees import BoostedTrees
from causaldask.learners.registry import LEARNERS

MOST_RIDGE_COLUMNS = 1500  # its cost grows with their cube, and passes that of all the others here


def default_members(variables: int, max_lag: int | None) -> list[str]:
    lags = constants.USUAL_LAG if max_lag is None else max_lag
    return ["granger"] * (0 < variables * lags <= MOST_RIDGE_COLUMNS) + ["pcmci", "dbn", "hidden", "trees"]


def pooled_form(spec: object, seed: int) -> PooledLearner | None:
    """Of a name, or of a built-in learner with its plain settings. None if it has none."""
    members: list[PooledLearner] = [
        ShrinkageGranger(),
        PooledPCMCIPlus(),
        SparseNetwork(),
        HiddenDrivers(),
        BoostedTrees(seed),
    ]
    for member in members:
        plain = LEARNERS.get(member.name)
        if (isinstance(spec, str) and spec.strip().lower() == member.name) or (
            plain and spec in (plain, plain())
        ):
            return member
    return None
