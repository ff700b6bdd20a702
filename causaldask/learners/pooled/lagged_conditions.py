"""The first phase of PCMCI: the lagged values that no few others make independent of a target."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.baseline import Baseline
from causaldask.learners.pooled.record import Record
from causaldask.stats.stepwise import DenseGram, Partialled

FEW_COLUMNS = 128  # whose own cross-products are quicker to search than rows of the whole Gram


class Conditions(NamedTuple):
    """A target's lagged conditions; and by partner in the baseline's pairs, the best t-value of the rest."""

    columns: list[int]
    passed_over: np.ndarray
    df_resid: int


def t_needed(record: Record) -> float:
    """The t-value of a link."""
    return -ndtri(min(record.assumptions.level, 0.05) / 2)


def select_conditions(record: Record, targets: range, baseline: Baseline) -> dict[int, Conditions]:
    return {target: _pc1(record, baseline, target) for target in targets if target in baseline.models}


def _pc1(record: Record, baseline: Baseline, target: int) -> Conditions:
    """Drop each lagged value that the strongest p others make independent, for p = 0, 1, ..."""
    size, needed = record.terms.variables, t_needed(record)
    usable = record.assumptions.usable(target, record.terms.depth)
    usable[0] = False
    left, weakest = np.flatnonzero(usable), np.where(usable.ravel(), np.inf, 0)
    gram = record.gram_for(target, np.array([target + size]))
    first, places = target, left  # in the gram, which shrinks once few columns are left
    for given in range(gram.count // constants.ROWS_PER_TERM):
        if given >= len(left):
            break
        if len(left) <= FEW_COLUMNS < len(gram.band(0)) - 1:
            gram = DenseGram(gram.block(np.append(first, places)), gram.count)
            first, places = 0, 1 + np.arange(len(left))
        state = Partialled.of(gram, first, places[:given])
        t_values = state.t_values[places]
        if t_values[given]:
            state = state.adding(places[given])
        t_values[:given] = state.own_t_values[:given]
        weakest[left] = t_values = np.minimum(weakest[left], np.abs(t_values))
        stay = np.flatnonzero(t_values > needed)
        stay = stay[np.argsort(-t_values[stay], kind="stable")]
        left, places = left[stay], places[stay]
    weakest[left] = 0
    passed_over = weakest.reshape(-1, size)[:, baseline.pairs.partners(target)].max(axis=0)
    return Conditions(left.tolist(), passed_over.astype(np.float32), max(gram.count - len(left) - 2, 1))
